//! The coverage counters inside a library that clang has instrumented.

use std::fs::File;
use std::path::Path;
use std::ptr::NonNull;

use anyhow::Context;
use object::{Object, ObjectSection, ObjectSymbol, ReadCache, SymbolKind};

/// The sections of `inline-8bit-counters`, which `-fsanitize=fuzzer-no-link` turns on, and of
/// `trace-pc-guard`, each with its bytes for one edge.
const SECTIONS: [(&str, usize); 2] = [("__sancov_cntrs", 1), ("__sancov_guards", 4)];

/// The counters of a library that stays loaded. There may be none.
#[derive(Clone, Copy)]
pub struct Counters {
    bytes: NonNull<[u8]>,
    stride: usize,
}

impl Counters {
    pub const NONE: Self = Self {
        bytes: NonNull::slice_from_raw_parts(NonNull::dangling(), 0),
        stride: 1,
    };

    /// Finds them by the section table of the library's file.
    pub fn find(path: &Path, library: &libloading::Library) -> anyhow::Result<Self> {
        let cache = ReadCache::new(File::open(path)?);
        let file = object::File::parse(&cache)?;
        let found = |(name, stride)| Some((file.section_by_name(name)?, stride));
        let Some((section, stride)) = SECTIONS.into_iter().find_map(found) else {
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
        let bytes = NonNull::slice_from_raw_parts(start, section.size() as usize);
        Ok(Self { bytes, stride })
    }

    /// Moves the counts to `counts`, and leaves zeros.
    pub fn take(mut self, counts: &mut Vec<u8>) {
        // SAFETY: the section is mapped and writable, and the library is not running.
        let counters = unsafe { self.bytes.as_mut() };
        counts.clear();
        counts.extend(counters.iter().step_by(self.stride));
        counters.fill(0);
    }
}
