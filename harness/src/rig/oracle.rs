//! The side that is under test.

use std::sync::Arc;

use crate::Implementation;
use crate::recording::Recording;

/// A library, or what one gave before.
#[derive(Clone, Debug)]
pub enum Oracle {
    /// A library.
    Live(Implementation),
    /// What a library gave before, after the name of the recording's file.
    Recorded(String, Arc<Recording>),
}

impl From<Implementation> for Oracle {
    fn from(library: Implementation) -> Self {
        Self::Live(library)
    }
}

impl Oracle {
    /// What reports call it.
    pub fn name(&self) -> &str {
        match self {
            Self::Live(library) => &library.name,
            Self::Recorded(name, _) => name,
        }
    }

    /// The name of its ABI, if that is not ours.
    pub fn dialect(&self) -> Option<&str> {
        match self {
            Self::Live(library) => library.dialect.as_deref(),
            Self::Recorded(_, recording) => recording.dialect.as_deref(),
        }
    }
}
