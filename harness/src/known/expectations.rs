//! The known divergences that a library is allowed to have: one name on each line of a file.

use std::collections::{BTreeMap, BTreeSet};

use crate::text::{self, SyntaxError};

/// The names in an `--expect` file.
#[derive(Clone, Debug, Default)]
pub struct Expectations(BTreeSet<String>);

impl Expectations {
    /// Reads the file's text, where each name must be one of `known`, in any letter case.
    pub fn parse(text: &str, known: &[String]) -> Result<Self, SyntaxError> {
        let mut names = BTreeSet::new();
        for line in text::significant_lines(text) {
            for word in text::split(line.text).map_err(|cause| line.error(cause))? {
                let name = known.iter().find(|name| name.eq_ignore_ascii_case(word));
                let unknown =
                    || text::unknown("divergence", word, known.iter().map(String::as_str));
                names.insert(name.ok_or_else(|| line.error(unknown()))?.clone());
            }
        }
        Ok(Self(names))
    }

    /// The text of a file that allows these divergences, each given with its reason.
    pub fn list(reasons: &BTreeMap<String, String>) -> String {
        let mut text =
            "# The known divergences that `lockstep check --expect` allows.\n".to_owned();
        for (name, reason) in reasons {
            text += &format!("\n# {reason}\n{name}\n");
        }
        text
    }

    /// Whether the file names this divergence.
    pub fn allows(&self, name: &str) -> bool {
        self.0.contains(name)
    }
}
