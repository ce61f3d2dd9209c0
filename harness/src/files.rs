//! Reading files within limits, and writing them whole or not at all.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use sha2::{Digest, Sha256};

use crate::scenario::MAX_BYTES;

/// The most bytes in an ELF file.
pub const MAX_BINARY_BYTES: usize = 4 << 30;
/// How much of a file shows what kind it is.
const START_BYTES: u64 = 4 << 10;

/// Reads an ELF file.
pub fn read_elf(path: &Path) -> anyhow::Result<Vec<u8>> {
    read(path, MAX_BINARY_BYTES, "an ELF file", |start| {
        start.starts_with(&object::elf::ELFMAG)
    })
}

/// Reads a text file.
pub fn read_text(path: &Path) -> anyhow::Result<String> {
    let bytes = read(path, MAX_BYTES, "UTF-8 text", |start| !start.contains(&0))?;
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        anyhow!("{}:{line}: this is not UTF-8 text", path.display())
    })
}

/// Reads a file of at most `limit` bytes. Of one that is of another kind, it reads only the start.
fn read(
    path: &Path,
    limit: usize,
    kind: &str,
    is_of_kind: fn(&[u8]) -> bool,
) -> anyhow::Result<Vec<u8>> {
    let read = || {
        let too_large = || format!("it is larger than the limit of {} GiB", limit >> 30);
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        ensure!(length <= limit as u64, too_large());
        // A pipe has no length to ask for.
        let mut file = file.take(limit as u64 + 1);
        let mut bytes = start_of(&mut file)?;
        ensure!(is_of_kind(&bytes), "it is not {kind}");
        bytes.try_reserve_exact((length as usize).saturating_sub(bytes.len()))?;
        file.read_to_end(&mut bytes)?;
        ensure!(bytes.len() <= limit, too_large());
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn start_of(file: impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    file.take(START_BYTES).read_to_end(&mut start)?;
    Ok(start)
}

/// What to do about a file that is in the way. An empty one never is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// Fail, unless it already holds the same bytes.
    Keep,
    /// Replace it if this text near its start shows that we wrote it, and otherwise fail.
    ReplaceIfMarked(&'static str),
    /// Replace it.
    Replace,
}

impl Existing {
    fn gives_way(self, path: &Path, old: &Metadata, contents: &[u8]) -> io::Result<bool> {
        Ok(match self {
            _ if old.len() == 0 => true,
            Self::Keep => old.len() == contents.len() as u64 && fs::read(path)? == contents,
            Self::ReplaceIfMarked(mark) => {
                String::from_utf8_lossy(&start_of(File::open(path)?)?).contains(mark)
            }
            Self::Replace => true,
        })
    }
}

/// Writes a file, and any folder above it. A kill or a full disk leaves what was there before.
pub fn write(path: &Path, contents: impl AsRef<[u8]>, existing: Existing) -> anyhow::Result<()> {
    let contents = contents.as_ref();
    let write = || {
        let Ok(old) = path.metadata() else {
            let path = std::path::absolute(path)?;
            let draft = draft(&path, contents)?;
            match existing {
                Existing::Replace => draft.persist(path)?,
                _ => draft.persist_noclobber(path)?,
            };
            return Ok(());
        };
        if old.file_type().is_char_device() || old.file_type().is_fifo() {
            return Ok(fs::write(path, contents)?);
        }
        ensure!(old.is_file(), "it is not a file");
        let gives_way = existing.gives_way(path, &old, contents)?;
        ensure!(gives_way, "it exists; give --force to replace it");
        // A link stays one, and the file keeps its permissions.
        let path = path.canonicalize()?;
        let draft = draft(&path, contents)?;
        draft.as_file().set_permissions(old.permissions())?;
        draft.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// A hidden file with these contents, beside `path`. It is removed unless it is renamed.
fn draft(path: &Path, contents: &[u8]) -> anyhow::Result<tempfile::NamedTempFile> {
    let folder = path.parent().context("it is not a file's name")?;
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new()
        .prefix(".lockstep-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    draft.as_file_mut().write_all(contents)?;
    Ok(draft)
}

/// The SHA-256 digest of some bytes, in hexadecimal.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    crate::text::hex(&Sha256::digest(bytes)).replace(' ', "")
}
