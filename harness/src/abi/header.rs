//! Runs bindgen on a header.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use bindgen::{BindgenError, Builder, Formatter};
use tempfile::TempDir;

use super::interface::Interface;
use super::{Preprocessor, macros};

/// elftoolchain's header includes `libelf.h` for its consumer, and that needs a generated file.
/// This is all that it takes from there. A real `libelf.h` on the search path comes first.
const LIBELF: &str = "#include <stdint.h>\n#include <sys/types.h>\ntypedef struct _Elf Elf;\n";
/// How many of clang's errors are shown.
const MAX_ERRORS: usize = 10;

/// libclang, and a folder for the files that it is given.
pub struct Workshop(TempDir);

impl Workshop {
    pub fn new() -> anyhow::Result<Self> {
        // bindgen would load it too, but panics if it cannot.
        clang_sys::load().map_err(|cause| {
            anyhow!(
                "reading a header needs libclang: install it (Debian's package is libclang-dev), \
                 or set LIBCLANG_PATH to its folder\n{cause}"
            )
        })?;
        let workshop = Self(TempDir::new().context("cannot make a temporary folder")?);
        workshop.write("libelf.h", LIBELF)?;
        Ok(workshop)
    }

    /// Reads our own header from its text.
    pub fn read_ours(&self, text: &str) -> anyhow::Result<Interface> {
        let header = self.write("lockstep-ours.h", text)?;
        let builder = Builder::default().allowlist_file(".*/lockstep-[a-z]*\\.h");
        self.generate(builder, &header, text).context(
            "clang cannot read lockstep's own header; are the C library's headers installed?",
        )
    }

    /// Reads a header, with the values of the macros that the text of ours defines.
    pub fn read(
        &self,
        header: &Path,
        preprocessor: &Preprocessor,
        ours: &str,
    ) -> anyhow::Result<Interface> {
        let mut builder = Builder::default();
        let folders = preprocessor.include.iter().map(PathBuf::as_path);
        for folder in folders.chain(header.parent()) {
            builder = builder.clang_args(["-I", utf8(folder)?]);
        }
        for definition in &preprocessor.define {
            builder = builder.clang_args(["-D", definition]);
        }
        self.generate(builder, header, ours)
    }

    fn generate(&self, builder: Builder, header: &Path, ours: &str) -> anyhow::Result<Interface> {
        let probes = self.write("lockstep-probes.h", &macros::probes(ours))?;
        let bindings = builder
            .header(utf8(header)?)
            .header(utf8(&probes)?)
            .clang_args(["-w", "-idirafter", utf8(self.0.path())?])
            .prepend_enum_name(false)
            .generate_comments(false)
            .formatter(Formatter::None)
            .generate();
        match bindings {
            Err(BindgenError::ClangDiagnostic(errors)) => {
                let errors: Vec<_> = errors.lines().take(MAX_ERRORS).collect();
                bail!(
                    "clang refuses it; it may need -I or -D\n{}",
                    errors.join("\n")
                )
            }
            bindings => Ok(Interface::new(syn::parse_file(&bindings?.to_string())?)),
        }
    }

    fn write(&self, name: &str, text: &str) -> anyhow::Result<PathBuf> {
        let path = self.0.path().join(name);
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}

fn utf8(path: &Path) -> anyhow::Result<&str> {
    (path.to_str()).with_context(|| format!("bindgen needs a UTF-8 path, not {}", path.display()))
}
