//! Results as people and CI systems read them.
//!
//! What comes from a scenario, a file's name or an oracle has lost its control characters by the
//! time it is in a [`Report`]. Each format here escapes its own markup.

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

use crate::check::Report;
use crate::finding::Finding;

/// A kind of file that `check` writes.
pub struct Format {
    /// Makes its text.
    pub render: fn(&Report) -> String,
    /// What every such text has near its start, and a user's file is unlikely to.
    pub mark: &'static str,
}

/// JUnit's XML.
pub const JUNIT: Format = Format {
    render: junit,
    mark: "<testsuites name=\"lockstep\"",
};
/// A summary for a CI job's page.
pub const MARKDOWN: Format = Format {
    render: markdown,
    mark: "## lockstep check ",
};
/// A web page.
pub const HTML: Format = Format {
    render: html,
    mark: "<title>lockstep check ",
};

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
