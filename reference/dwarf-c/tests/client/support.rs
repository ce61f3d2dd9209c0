//! A place to compile and run C programs.

use std::env::current_exe;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub const STRICT: &str = "-Wall -Wextra -Wpedantic -Werror";

/// An empty folder, but for `crate`, this crate, and `lib`, where cargo put its libraries.
pub struct Workshop(TempDir);

impl Workshop {
    pub fn new() -> Self {
        let workshop = Self(TempDir::new().unwrap());
        workshop.link("crate", Path::new(env!("CARGO_MANIFEST_DIR")));
        workshop.link("lib", current_exe().unwrap().parent().unwrap());
        workshop
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn link(&self, name: &str, target: &Path) {
        symlink(target, self.path(name)).unwrap();
    }

    /// Runs a shell command that must succeed, and returns its output.
    #[track_caller]
    pub fn run(&self, command: &str) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).current_dir(&self.0);
        // gdb is to look for nothing on the network.
        shell
            .env("LD_LIBRARY_PATH", "lib")
            .env_remove("DEBUGINFOD_URLS");
        let output = shell.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
        assert!(
            output.status.success(),
            "{command}: {}\n{stdout}{stderr}",
            output.status
        );
        stdout
    }

    /// Makes `program` from a C99 source file.
    #[track_caller]
    pub fn compile(&self, compiler: &str, source: &str, libraries: &str) {
        self.run(&format!(
            "{compiler} -std=c99 {STRICT} -pthread -Icrate/include {source} {libraries} -o program"
        ));
    }
}
