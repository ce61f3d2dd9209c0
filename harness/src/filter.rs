//! The known divergences that apply to a library, as an API's filter sees them.

use std::collections::BTreeMap;

/// The names of the divergences that apply, each with the number of times that it has acted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filters {
    catches: BTreeMap<String, u64>,
}

impl Filters {
    /// Filters for the named divergences.
    pub fn new(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let catches = names.into_iter().map(|name| (name.into(), 0)).collect();
        Self { catches }
    }

    /// Whether the divergence applies.
    pub fn applies(&self, name: &str) -> bool {
        self.catches.contains_key(name)
    }

    /// Reports a statement that triggers the divergence. If that applies, this counts the catch
    /// and returns true, and the caller must drop or correct the statement.
    pub fn catch(&mut self, name: &str) -> bool {
        self.catches
            .get_mut(name)
            .map(|count| *count += 1)
            .is_some()
    }

    /// Each divergence with its catches, in order of name.
    pub fn catches(&self) -> impl Iterator<Item = (&str, u64)> {
        self.catches
            .iter()
            .map(|(name, &count)| (name.as_str(), count))
    }
}
