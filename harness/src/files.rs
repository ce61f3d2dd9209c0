//! Reading files within limits, and writing them whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use sha2::{Digest, Sha256};

use crate::scenario::MAX_BYTES;

/// The most bytes in an ELF file.
pub const MAX_BINARY_BYTES: usize = 4 << 30;

/// Reads a file of at most `limit` bytes.
pub fn read(path: &Path, limit: usize) -> anyhow::Result<Vec<u8>> {
    let read = || {
        let too_large = || format!("it is larger than the limit of {} MiB", limit >> 20);
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        let length = file.metadata()?.len();
        ensure!(length <= limit as u64, too_large());
        bytes.try_reserve_exact(length as usize)?;
        // A pipe has no length to ask for.
        file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() <= limit, too_large());
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Reads a text file.
pub fn read_text(path: &Path) -> anyhow::Result<String> {
    String::from_utf8(read(path, MAX_BYTES)?).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        anyhow!("{}:{line}: this is not UTF-8 text", path.display())
    })
}

/// What to do about a file that is in the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// Fail, unless it already holds the same bytes.
    Keep,
    /// Replace it.
    Replace,
}

/// Writes a file, and any folder above it. A kill or a full disk leaves what was there before.
pub fn write(path: &Path, contents: impl AsRef<[u8]>, existing: Existing) -> anyhow::Result<()> {
    let contents = contents.as_ref();
    let write = || {
        if existing == Existing::Keep && path.exists() {
            let same = path.is_file() && fs::read(path)? == contents;
            ensure!(same, "it exists; give --force to replace it");
            return Ok(());
        }
        if path.exists() && !path.is_file() {
            // A device or a pipe must be written to, not renamed over.
            return Ok(fs::write(path, contents)?);
        }
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().context("it is not a file's name")?;
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        let mut file = (builder.permissions(Permissions::from_mode(0o666))).tempfile_in(folder)?;
        file.as_file_mut().write_all(contents)?;
        match existing {
            Existing::Keep => file.persist_noclobber(&path)?,
            Existing::Replace => file.persist(&path)?,
        };
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// The SHA-256 digest of some bytes, in hexadecimal.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    crate::text::hex(&Sha256::digest(bytes)).replace(' ', "")
}
