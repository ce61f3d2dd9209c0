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

/// Those of `functions` that are `prefix` and one of `names`, in the order of `names`.
pub fn with_prefix(prefix: &str, names: &[&str], functions: &[&'static str]) -> Vec<&'static str> {
    let find = |&name| (functions.iter()).find(|full| full.strip_prefix(prefix) == Some(name));
    names.iter().filter_map(find).copied().collect()
}
