//! What the tests share: the command, the libraries, and things from outside the repository.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use lockstep::api::Omissions;
use lockstep::corpus::Corpus;
use lockstep::filter::Filters;
use lockstep::known::Catalogue;
use lockstep::pairing::Settings;
use lockstep::{Api, ApiName, Scenario};
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

/// The root of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The path in an environment variable. Without one, the test says that it was skipped.
pub fn outside(variable: &str, test: &str) -> Option<PathBuf> {
    let path = std::env::var_os(variable).map(PathBuf::from);
    if path.is_none() {
        eprintln!("skipped: {test} ({variable} is not set)");
    }
    path
}

/// A reference as a shared library, which cargo builds beside the tests.
pub fn our_library(api: ApiName) -> PathBuf {
    std::env::current_exe()
        .unwrap()
        .with_file_name(format!("lib{api}.so"))
}

/// So many cases of a property, the same in every run.
pub fn config(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// The known divergences that are built in.
pub fn catalogue<A: Api>() -> Catalogue<A> {
    Settings::default().catalogue(&Corpus::default()).unwrap()
}

/// The filters of all the known divergences of one ABI.
pub fn filters<A: Api>(dialect: Option<&str>) -> Filters {
    let catalogue = catalogue::<A>();
    let known = catalogue.iter();
    let known = known.filter(|known| known.notes.dialect.as_deref() == dialect);
    catalogue.filters(dialect.into_iter().chain(known.map(|known| &*known.name)))
}

/// A scenario whose statements are separated by semicolons.
pub fn one_line<A: Api>(statements: &str) -> Scenario<A> {
    let text = format!("lockstep {} 1\n{}", A::NAME, statements.replace(';', "\n"));
    text.parse().unwrap()
}

/// The scenarios in an ELF file, and what was left out.
pub fn import<A: Api>(file: &[u8]) -> anyhow::Result<(Vec<Scenario<A>>, Omissions)> {
    let mut scenarios = Vec::new();
    let omissions = A::import(file, &mut |_, scenario| {
        scenarios.push(scenario);
        Ok(())
    })?;
    Ok((scenarios, omissions))
}

/// How a program ended.
#[derive(Debug)]
pub struct Ended {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    pub fn of(command: &mut Command) -> Self {
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Self {
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(
            self.status,
            Some(status),
            "\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "no `{text}` in:\n{}",
            self.stdout
        );
        self
    }

    /// It exits with 2 and this in its message.
    #[track_caller]
    pub fn refuses(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "no `{text}` in:\n{}",
            self.stderr
        );
        self.exits(2)
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// An empty folder to run things in.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Gives a file from elsewhere a short name here.
    pub fn link(&self, name: &str, target: &Path) {
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    /// Unpacks one of the real unwind tables in `material` under its own name.
    pub fn unpack_table(&self, material: &Path, name: &str) {
        let packed = material.join(format!("samples/ia64-tables/{name}.elf.xz"));
        fs::copy(packed, self.path(&format!("{name}.xz"))).unwrap();
        self.run("xz", &format!("--decompress {name}.xz"));
    }

    /// A program, with arguments that are separated by spaces.
    pub fn command(&self, program: impl AsRef<OsStr>, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .args(arguments.split_whitespace());
        command
    }

    /// Runs a program that must succeed.
    #[track_caller]
    pub fn run(&self, program: impl AsRef<OsStr>, arguments: &str) -> Ended {
        Ended::of(&mut self.command(program, arguments)).exits(0)
    }

    pub fn lockstep(&self, arguments: &str) -> Ended {
        Ended::of(&mut self.command(env!("CARGO_BIN_EXE_lockstep"), arguments))
    }

    /// Runs the command through another, such as one that sets limits.
    pub fn lockstep_under(&self, wrapper: &str, arguments: &str) -> Ended {
        let (program, options) = wrapper.split_once(' ').unwrap();
        let mut command = self.command(program, options);
        command.arg(env!("CARGO_BIN_EXE_lockstep"));
        Ended::of(command.args(arguments.split_whitespace()))
    }

    /// Builds a library that is our reference but for the functions in `source`, which reach the
    /// ones that they replace as `REAL(name)`.
    pub fn plant(&self, name: &str, api: ApiName, source: &str) {
        self.plant_with("cc", name, api, source);
    }

    /// Builds a library with the named faults of the detection benchmark.
    pub fn plant_named(&self, name: &str, api: ApiName, fault: &str) {
        self.plant(
            name,
            api,
            &format!("#define FAULT \"{fault}\"\n#include \"{api}.c\""),
        );
    }

    /// Plants with a compiler and its flags.
    pub fn plant_with(&self, compiler: &str, name: &str, api: ApiName, source: &str) {
        let header = match api {
            ApiName::Dwarf => "libdwarf.h",
            ApiName::Uwx => "uwx.h",
        };
        let includes =
            ["stdio.h", "unistd.h", "planted.h", header].map(|name| format!("#include <{name}>\n"));
        self.write("planted.c", format!("{}{source}\n", includes.concat()));
        let arguments = format!(
            "{compiler} -D_GNU_SOURCE -shared -fPIC -Wl,--no-as-needed planted.c -o {name}"
        );
        let (program, arguments) = arguments.split_once(' ').unwrap();
        let (mut cc, library) = (self.command(program, arguments), our_library(api));
        for folder in ["harness/include", "harness/benches/detection"] {
            cc.arg("-I").arg(repository().join(folder));
        }
        cc.arg(&library)
            .args(["-Xlinker", "-rpath", "-Xlinker"])
            .arg(library.parent().unwrap());
        Ended::of(&mut cc).exits(0);
    }
}

/// Holds a committed file to what it is made from.
pub fn assert_current(committed: &Path, fresh: &str) {
    if std::env::var_os("LOCKSTEP_UPDATE").is_some() {
        fs::write(committed, fresh).unwrap();
    }
    let is_current = fs::read_to_string(committed).is_ok_and(|text| text == fresh);
    assert!(
        is_current,
        "{} is out of date: run this test with LOCKSTEP_UPDATE=1",
        committed.display()
    );
}

/// A producer that gets one constant wrong: 256 comes out as 257.
pub const WRONG_CONSTANT: &str = "
    Dwarf_P_Attribute dwarf_add_AT_unsigned_const(Dwarf_P_Debug dbg, Dwarf_P_Die die,
            Dwarf_Half attr, Dwarf_Unsigned value, Dwarf_Error *err) {
        return REAL(dwarf_add_AT_unsigned_const)(dbg, die, attr, value + (value == 256), err);
    }";

/// A unit whose constant, on line 5, is 256.
pub const UNIT: &str = "lockstep dwarf 1
dbg = producer_init
root = new_die dbg compile_unit
add_AT_name root \"a.c\"
add_AT_unsigned_const dbg root byte_size 256
add_die_to_debug dbg root
transform_to_disk_form dbg
";
