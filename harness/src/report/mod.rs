//! Results as people and CI systems read them.
//!
//! What comes from a scenario, a file's name or an oracle has lost its control characters by the
//! time it is in a [`Report`](crate::check::Report). Each format here escapes its own markup.

mod html;
mod junit;
mod markdown;
mod plot;
mod text;
mod words;

pub use html::html;
pub use junit::junit;
pub use markdown::markdown;
pub use plot::progress;
pub use text::text;
pub use words::{count, describe_filtering, share};

use crate::finding::Finding;

/// How many lines of a finding's diff are shown where there may be many findings.
pub const DIFF_LINES: usize = 24;

/// Puts crashes and convictions first, and changes of encoding last, where they can bury nothing.
fn by_weight<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<&'a Finding> {
    let mut findings = Vec::from_iter(findings);
    findings.sort_by_key(|finding| finding.change);
    findings
}

/// A finding as it is on a terminal, but for the styles.
fn plain(finding: &Finding) -> String {
    anstream::adapter::strip_str(&format!("{finding:.DIFF_LINES$}")).to_string()
}
