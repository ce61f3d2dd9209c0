//! The coverage counters inside a library that clang has instrumented.

use std::fs::File;
use std::path::Path;
use std::ptr::NonNull;

use anyhow::Context;
use object::{Object, ObjectSection, ObjectSymbol, ReadCache, SymbolKind};

/// Where `-fsanitize=fuzzer-no-link` puts one byte for each edge.
const SECTION: &str = "__sancov_cntrs";

/// The counters of a library that stays loaded. There may be none.
#[derive(Clone, Copy)]
pub struct Counters(NonNull<[u8]>);

impl Counters {
    pub const NONE: Self = Self(NonNull::slice_from_raw_parts(NonNull::dangling(), 0));

    /// Finds them by the section table of the library's file.
    pub fn find(path: &Path, library: &libloading::Library) -> anyhow::Result<Self> {
        let cache = ReadCache::new(File::open(path)?);
        let file = object::File::parse(&cache)?;
        let Some(section) = file.section_by_name(SECTION) else {
            return Ok(Self::NONE);
        };
        let function = file
            .dynamic_symbols()
            .find(|symbol| symbol.is_definition() && symbol.kind() == SymbolKind::Text)
            .context("it exports no function")?;
        // SAFETY: only the symbol's address is used.
        let loaded = *unsafe { library.get::<*mut u8>(function.name()?) }?;
        let distance = section.address().wrapping_sub(function.address());
        let start = NonNull::new(loaded.wrapping_add(distance as usize));
        let start = start.context("its coverage counters are not loaded")?;
        Ok(Self(NonNull::slice_from_raw_parts(
            start,
            section.size() as usize,
        )))
    }

    /// Moves the counts to `counts`, and leaves zeros.
    pub fn take(mut self, counts: &mut Vec<u8>) {
        // SAFETY: the section is mapped and writable, and the library is not running.
        let counters = unsafe { self.0.as_mut() };
        counts.clear();
        counts.extend_from_slice(counters);
        counters.fill(0);
    }
}
