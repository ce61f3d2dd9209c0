//! Small producers, and ways to look at what they made.

pub use lockstep_dwarf::constants::*;
pub use lockstep_dwarf::*;

pub const X86: Config = Config {
    address_size: AddressSize::Bits32,
    isa: Isa::X86,
    ..Config::X86_64
};
pub const X86_64: Config = Config::X86_64;
pub const TEXT: Symbol = Symbol(5);

/// The size of a unit's header.
pub const UNIT_HEADER: usize = 11;

pub const fn symbolic(config: Config) -> Config {
    Config {
        relocations: RelocationStyle::Symbolic,
        ..config
    }
}

pub const fn big(config: Config) -> Config {
    Config {
        endian: Endian::Big,
        ..config
    }
}

pub const fn on(isa: Isa, config: Config) -> Config {
    Config { isa, ..config }
}

/// A producer with a root.
pub fn unit(config: Config) -> (Producer, DieId) {
    let mut producer = Producer::new(config);
    let root = producer.new_die(DW_TAG_compile_unit, None).unwrap();
    producer.set_root(root).unwrap();
    (producer, root)
}

/// Bytes as in `0a ff`.
pub fn hex(bytes: &[u8]) -> String {
    let bytes: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    bytes.join(" ")
}

/// A section from byte `start` on.
#[track_caller]
pub fn hex_from(sections: &Sections, id: SectionId, start: usize) -> String {
    hex(&sections.get(id).unwrap().data()[start..])
}

#[track_caller]
pub fn relocations(sections: &Sections, id: SectionId) -> Vec<Relocation> {
    sections.get(id).unwrap().relocations().collect()
}

pub fn absolute(offset: u32, size: u8, address: Address) -> Relocation {
    let (target, addend) = (address.symbol.into(), address.offset);
    Relocation {
        offset,
        size,
        kind: RelocationKind::Absolute,
        target,
        addend,
    }
}

pub fn against(offset: u32, size: u8, section: SectionId, addend: u64) -> Relocation {
    let target = RelocationTarget::Section(section);
    Relocation {
        offset,
        size,
        kind: RelocationKind::Absolute,
        target,
        addend,
    }
}

pub fn too_wide<T>(value: u64, size: u8) -> Result<T> {
    Err(Error::ValueTooWide { value, size })
}

pub fn ids(sections: &Sections) -> Vec<SectionId> {
    sections.iter().map(Section::id).collect()
}

/// Places the sections at indices 1, 2, 3... with the symbols 0x11, 0x12, 0x13...
pub fn place(sections: Sections) -> Result<Placed> {
    let mut index = 0;
    sections.place(|_| {
        index += 1;
        Some(Placement {
            index,
            symbol: Symbol(0x10 + u64::from(index)),
        })
    })
}

pub type Reader<'a> = gimli::EndianSlice<'a, gimli::RunTimeEndian>;

/// A section for gimli to read, which is empty if it was not made.
pub fn reader<'a>(sections: &'a Sections, name: &str) -> Reader<'a> {
    let section = sections.iter().find(|section| section.id().name() == name);
    let endian = match sections.config().endian {
        Endian::Little => gimli::RunTimeEndian::Little,
        Endian::Big => gimli::RunTimeEndian::Big,
    };
    Reader::new(section.map_or(&[], Section::data), endian)
}

/// The unit's entries in order, as gimli reads them.
pub fn entries(sections: &Sections) -> Vec<gimli::DebuggingInformationEntry<Reader<'_>>> {
    let info = gimli::DebugInfo::from(reader(sections, ".debug_info"));
    let header = info.units().next().unwrap().unwrap();
    let abbreviations = header
        .abbreviations(&reader(sections, ".debug_abbrev").into())
        .unwrap();
    let (mut cursor, mut entries) = (header.entries(&abbreviations), Vec::new());
    while let Some(entry) = cursor.next_dfs().unwrap() {
        entries.push(entry.clone());
    }
    entries
}
