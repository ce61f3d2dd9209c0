//! Asking a loaded library what it exports.

use anyhow::ensure;
use libloading::Library;

/// Whether the library, or one that it depends on, exports the symbol.
pub fn exports(library: &Library, name: &str) -> bool {
    // SAFETY: the address is never used, so its type does not matter.
    unsafe { library.get::<*const ()>(name) }.is_ok()
}

/// Fails with the names of the functions that the library lacks.
pub fn require(library: &Library, names: &[&str]) -> anyhow::Result<()> {
    let missing = names.iter().filter(|name| !exports(library, name));
    let missing: Vec<_> = missing.copied().collect();
    ensure!(missing.is_empty(), "missing symbol: {}", missing.join(", "));
    Ok(())
}
