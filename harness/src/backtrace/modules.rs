//! Finds the code at an address: in the executable, a shared library or the gate page.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, anyhow, ensure};
use object::read::elf::FileHeader;
use object::{LittleEndian as LE, elf};

use super::core_file::{self, Core};
use super::image::Image;
use super::notes::Mapping;
use crate::files::{self, MAX_BINARY_BYTES};

/// An image where it was loaded.
#[derive(Clone)]
pub struct Module {
    pub name: Rc<str>,
    pub base: u64,
    pub image: Rc<Image>,
}

impl Module {
    pub fn offset_of(&self, address: u64) -> u64 {
        address.wrapping_sub(self.base)
    }

    fn contains(&self, address: u64) -> bool {
        self.offset_of(address) < self.image.text.len() as u64
    }
}

/// What is at an instruction address.
#[derive(Clone)]
pub enum Code {
    /// Code that can be unwound.
    In(Module),
    /// Code that cannot: the name of its file, if it has one, and the reason.
    Opaque(Option<Rc<str>>, Rc<str>),
    /// No code at all.
    Absent,
}

/// The modules of a process. A library is read when a frame is first found in it.
pub struct Modules<'a> {
    core: &'a Core,
    sysroot: &'a Path,
    executable: Module,
    gate: Option<Module>,
    /// By the index of the mapping.
    libraries: HashMap<usize, Code>,
    /// By the path on this host, which many names in a core may lead to.
    images: HashMap<PathBuf, Result<Rc<Image>, Rc<str>>>,
    pub warnings: Vec<String>,
}

impl<'a> Modules<'a> {
    pub fn new(core: &'a Core, path: &Path, sysroot: &'a Path) -> anyhow::Result<Self> {
        let file = read(path)?;
        let (image, header) = (Image::of_file(&file)?, core_file::header(&file[..])?);
        let entry = core.notes.entry;
        let bias = entry.map_or(0, |entry| entry.wrapping_sub(header.e_entry(LE)));
        let base = image.linked_at.wrapping_add(bias);
        // No page is smaller than 4 KiB.
        let may_move = header.e_type(LE) == elf::ET_DYN && bias.is_multiple_of(4096);
        ensure!(
            (bias == 0 || may_move) && image.agrees_with(core, base),
            "the core is of another program, or of another build"
        );

        let mapping = entry.and_then(|entry| core.notes.mapping_at(entry));
        let named = mapping.map(|index| &core.notes.mappings[index].path);
        let other = named.filter(|named| named.file_name() != path.file_name());
        let warning = other.map(|named| format!("the core is of {}", named.display()));
        let module = |name: &str, base, image| Module {
            name: name.into(),
            base,
            image: Rc::new(image),
        };
        Ok(Self {
            core,
            sysroot,
            executable: module(&path.to_string_lossy(), base, image),
            gate: Image::of_gate(core).map(|gate| module("[gate]", gate.linked_at, gate)),
            libraries: HashMap::new(),
            images: HashMap::new(),
            warnings: warning.into_iter().collect(),
        })
    }

    pub fn find(&mut self, ip: u64) -> Code {
        let in_gate = |gate: &&Module| gate.offset_of(ip) < Image::GATE_SIZE;
        let in_executable = Some(&self.executable).filter(|module| module.contains(ip));
        if let Some(module) = in_executable.or(self.gate.as_ref().filter(in_gate)) {
            return Code::In(module.clone());
        }
        let is_executable = self.core.segment(ip).map(|segment| segment.is_executable);
        let index = match (is_executable, self.core.notes.mapping_at(ip)) {
            (Some(false), _) | (None, None) => return Code::Absent,
            (Some(true), None) => {
                return Code::Opaque(None, "the core names no file for its code".into());
            }
            (_, Some(index)) => index,
        };
        if !self.libraries.contains_key(&index) {
            let library = self.load(&self.core.notes.mappings[index]);
            self.libraries.insert(index, library);
        }
        match &self.libraries[&index] {
            Code::In(module) if !module.contains(ip) => Code::Absent,
            code => code.clone(),
        }
    }

    fn load(&mut self, mapping: &Mapping) -> Code {
        let name: Rc<str> = mapping.path.to_string_lossy().into();
        let path = self.locate(mapping);
        let image = match self.images.get(&path).cloned() {
            Some(image) => image,
            None => (self.image(mapping, &path).map(Rc::new))
                .map_err(|error| format!("{error:#}").into()),
        };
        self.images.insert(path.clone(), image.clone());
        let start_of_file = mapping.addresses.start.wrapping_sub(mapping.offset);
        let module = image.and_then(|image| {
            let base = start_of_file.wrapping_add(image.file_offset);
            if !image.agrees_with(self.core, base) {
                return Err(format!("{} is not the build that was loaded", path.display()).into());
            }
            let name = name.clone();
            Ok(Module { name, base, image })
        });
        module.map_or_else(|reason| Code::Opaque(Some(name), reason), Code::In)
    }

    /// A library from its file, or else from the core, if that holds all of its text.
    fn image(&mut self, mapping: &Mapping, path: &Path) -> anyhow::Result<Image> {
        let image = match path.exists() {
            true => read(path).and_then(|file| Image::of_file(&file)),
            false => Err(anyhow!("there is no such file; is --sysroot right?")),
        };
        let image = image.with_context(|| format!("cannot use {}", path.display()));
        image.or_else(|error| {
            let (start, end) = (mapping.addresses.start, mapping.addresses.end);
            let size = Some(end - start).filter(|&size| size <= MAX_BINARY_BYTES as u64);
            let dumped = size.and_then(|size| self.core.bytes(start, size));
            let Some(image) = dumped.and_then(|bytes| Image::of_file(&bytes).ok()) else {
                return Err(error);
            };
            let warning = format!("{error:#} The core has its unwind table, but perhaps no names.");
            self.warnings.push(warning);
            Ok(image)
        })
    }

    /// Where a mapped file is on this host. No name in a core leads above the sysroot.
    fn locate(&self, mapping: &Mapping) -> PathBuf {
        let parts = mapping.path.components();
        let names = parts.filter(|part| matches!(part, Component::Normal(_)));
        self.sysroot.join(names.collect::<PathBuf>())
    }
}

/// Reads an ELF file. A core may name a device or a huge file, so its header is checked first.
fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    ensure!(path.metadata()?.is_file(), "it is not a regular file");
    let start = object::ReadCache::new(std::fs::File::open(path)?);
    let is_core = core_file::header(&start)?.e_type(LE) == elf::ET_CORE;
    ensure!(!is_core, "it is a core file");
    files::read_elf(path)
}
