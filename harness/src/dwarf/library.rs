//! Telling libraries apart, and finding their entry points.

use super::bindings::Functions;
use super::sgi;
use crate::symbols::{self, exports};

/// One implementation of the producer.
pub struct Library {
    pub(super) abi: Abi,
    /// Whether it is the reference, linked into this program.
    pub(super) linked: bool,
}

/// A library's entry points. The two ABIs give most functions the same name.
pub(super) enum Abi {
    Ours(Functions),
    Sgi(sgi::abi::Functions),
}

impl Library {
    pub(super) fn reference() -> Self {
        let abi = Abi::Ours(Functions::linked());
        Self { abi, linked: true }
    }

    pub(super) fn open(library: libloading::Library) -> anyhow::Result<Self> {
        let abi = if sgi::abi::recognises(&library) {
            Abi::Sgi(sgi::abi::Functions::open(library)?)
        } else {
            symbols::require(&library, Functions::NAMES)?;
            // SAFETY: it has every function of our header, and no mark of the other ABI.
            Abi::Ours(unsafe { Functions::from_library(library) }?)
        };
        Ok(Self { abi, linked: false })
    }

    pub(super) fn dialect(&self) -> Option<&'static str> {
        matches!(self.abi, Abi::Sgi(_)).then_some(sgi::DIALECT)
    }
}

/// Whether the library is some libdwarf, if only one that lacks functions or cannot produce.
pub(super) fn is_libdwarf(library: &libloading::Library) -> bool {
    sgi::abi::recognises(library) || Functions::NAMES.iter().any(|name| exports(library, name))
}
