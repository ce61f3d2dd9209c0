//! Telling libraries apart, and finding their entry points.

use anyhow::ensure;

use super::bindings::Functions;
use crate::symbols::{self, exports};

/// One implementation of the producer.
pub struct Library {
    pub(super) functions: Functions,
    /// Whether it is the reference, linked into this program.
    pub(super) linked: bool,
}

impl Library {
    pub(super) fn reference() -> Self {
        Self {
            functions: Functions::linked(),
            linked: true,
        }
    }

    pub(super) fn open(library: libloading::Library) -> anyhow::Result<Self> {
        ensure!(
            !is_sgi(&library),
            "this libdwarf is of the SGI lineage, whose functions have the names of \
             elftoolchain's but another ABI"
        );
        symbols::require(&library, Functions::NAMES)?;
        Ok(Self {
            // SAFETY: it has every function of our header, and no mark of the other ABI.
            functions: unsafe { Functions::from_library(library) }?,
            linked: false,
        })
    }
}

/// Whether the library is some libdwarf, if only one that lacks functions or cannot produce.
pub(super) fn is_libdwarf(library: &libloading::Library) -> bool {
    is_sgi(library) || Functions::NAMES.iter().any(|name| exports(library, name))
}

/// Whether the library descends from SGI's libdwarf. There an error is a pointer, and so
/// `dwarf_errno` is a function; in our ABI it is a macro. Later releases split off the producer.
pub(super) fn is_sgi(library: &libloading::Library) -> bool {
    let marks = ["dwarf_errno", "dwarf_transform_to_disk_form_a"];
    exports(library, "dwarf_producer_init") && marks.iter().any(|name| exports(library, name))
        || exports(library, "dwarf_errmsg_by_number")
}
