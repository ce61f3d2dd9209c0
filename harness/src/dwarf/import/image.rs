//! The sections of an ELF file as they are after linking.
//!
//! A relocatable file is linked here: each of its sections gets an address, so that an address in
//! its DWARF can be turned back into a symbol and an offset.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::{Context, ensure};
use gimli::RunTimeEndian;
use object::{
    Object, ObjectKind, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex, SymbolSection,
};

use super::{omit, relocation};
use crate::api::Omissions;
use crate::dwarf::Isa;
use crate::dwarf::meaning::{Address, Slice, Target, low_bytes};
use crate::files::MAX_BINARY_BYTES;

/// The symbol of a linked file's addresses. In a relocatable file the sections have the numbers
/// that follow, and then the undefined symbols. All are clear of the section callback's.
const FIRST_SYMBOL: u64 = 1000;
/// The space on each side of a section, for addresses that lie just outside it.
const MARGIN: u64 = 0x400;
/// The DWARF may be so many times the file's size. It is the most that zlib can achieve.
const MOST_COMPRESSION: usize = 1032;

/// The sections that are lifted, or that those refer to.
const USED: &[&str] = &[
    ".debug_abbrev",
    ".debug_addr",
    ".debug_aranges",
    ".debug_frame",
    ".debug_info",
    ".debug_line",
    ".debug_line_str",
    ".debug_loc",
    ".debug_loclists",
    ".debug_macinfo",
    ".debug_macro",
    ".debug_pubnames",
    ".debug_pubtypes",
    ".debug_ranges",
    ".debug_rnglists",
    ".debug_str",
    ".debug_str_offsets",
    ".debug_types",
    ".eh_frame",
];

pub struct Image<'a> {
    pub address_size: u8,
    pub endian: RunTimeEndian,
    pub isa: Option<Isa>,
    pub bases: gimli::BaseAddresses,
    /// By name. Sections of one name are joined.
    sections: HashMap<&'static str, Cow<'a, [u8]>>,
    layout: Layout,
}

/// Where the parts of a relocatable file were put.
#[derive(Default)]
struct Layout {
    /// The address of each part by its symbol. That of a debug section is its offset in the whole.
    addresses: HashMap<u64, u64>,
    /// The address and symbol of each part that is in memory, in order.
    loaded: Vec<(u64, u64)>,
    end: u64,
    /// What is added to the index of an undefined symbol.
    first_undefined: u64,
}

/// One of the file's sections, and where it starts among those of its name.
struct Part<'a, 'f> {
    section: object::Section<'a, 'f>,
    name: &'static str,
    start: u64,
}

impl Layout {
    fn place(&mut self, symbol: u64, size: u64) -> u64 {
        *self.addresses.entry(symbol).or_insert_with(|| {
            let start = self.end.saturating_add(2 * MARGIN);
            self.end = start.saturating_add(size);
            self.loaded.push((start, symbol));
            start
        })
    }

    /// The address of a relocation's symbol.
    fn value_of(
        &mut self,
        file: &object::File<'_>,
        target: RelocationTarget,
    ) -> anyhow::Result<u64> {
        let RelocationTarget::Symbol(index) = target else {
            return Ok(0);
        };
        let symbol = file.symbol_by_index(index)?;
        Ok(match symbol.section() {
            SymbolSection::Section(section) => self
                .place(symbol_of(section), 0)
                .wrapping_add(symbol.address()),
            SymbolSection::Absolute => symbol.address(),
            _ => self.place(self.first_undefined + index.0 as u64, symbol.size()),
        })
    }
}

fn symbol_of(section: SectionIndex) -> u64 {
    FIRST_SYMBOL + section.0 as u64
}

impl<'a> Image<'a> {
    pub fn load(bytes: &'a [u8], omissions: &mut Omissions) -> anyhow::Result<Self> {
        let file = object::File::parse(bytes).context("cannot read the file as ELF")?;
        let mut image = Self {
            address_size: if file.is_64() { 8 } else { 4 },
            endian: if file.is_little_endian() {
                RunTimeEndian::Little
            } else {
                RunTimeEndian::Big
            },
            isa: Target::isa_of(file.architecture()).map(Isa),
            bases: gimli::BaseAddresses::default(),
            sections: HashMap::new(),
            layout: Layout {
                first_undefined: FIRST_SYMBOL + file.sections().count() as u64,
                ..Layout::default()
            },
        };
        let address_of = |name| {
            file.section_by_name(name)
                .map_or(0, |section| section.address())
        };
        image.bases = (image.bases)
            .set_eh_frame(address_of(".eh_frame"))
            .set_text(address_of(".text"))
            .set_got(address_of(".got"));
        let limit = MAX_BINARY_BYTES.min(bytes.len().saturating_mul(MOST_COMPRESSION));
        let parts = image.gather(&file, limit, omissions)?;
        if file.kind() == ObjectKind::Relocatable {
            for part in parts {
                image.relocate(&file, &part, omissions)?;
            }
        }
        Ok(image)
    }

    /// Reads the sections that are used, and gives the others of a relocatable file an address.
    fn gather<'f>(
        &mut self,
        file: &'f object::File<'a>,
        limit: usize,
        omissions: &mut Omissions,
    ) -> anyhow::Result<Vec<Part<'a, 'f>>> {
        let (mut parts, mut size) = (Vec::new(), 0u64);
        for section in file.sections() {
            let name = section
                .name()
                .unwrap_or_default()
                .replace(".zdebug_", ".debug_");
            let Some(&name) = USED.iter().find(|used| **used == name) else {
                if name.starts_with(".debug_") {
                    omit(
                        omissions,
                        &format!("sections named {}", name.escape_default()),
                        1,
                    );
                } else if file.kind() == ObjectKind::Relocatable
                    && section.kind() != object::SectionKind::Metadata
                {
                    self.layout
                        .place(symbol_of(section.index()), section.size());
                }
                continue;
            };
            let unreadable = || format!("cannot read {name}");
            let packed = section.compressed_data().with_context(unreadable)?;
            size = size.saturating_add(packed.uncompressed_size);
            ensure!(
                size <= limit as u64,
                "too large: with {name} the DWARF has {size} bytes, and this file's limit is {limit}"
            );
            let data = packed.decompress().with_context(unreadable)?;
            if name == ".debug_info" && data.iter().all(|&byte| byte == 0) {
                omit(omissions, "sections of entries that hold only zeros", 1);
                continue;
            }
            let whole = self.sections.entry(name).or_default();
            let start = whole.len() as u64;
            if start == 0 {
                *whole = data;
            } else {
                whole.to_mut().extend_from_slice(&data);
            }
            self.layout
                .addresses
                .insert(symbol_of(section.index()), start);
            parts.push(Part {
                section,
                name,
                start,
            });
        }
        Ok(parts)
    }

    fn relocate(
        &mut self,
        file: &object::File<'_>,
        part: &Part<'_, '_>,
        omissions: &mut Omissions,
    ) -> anyhow::Result<()> {
        let bytes = self.sections.entry(part.name).or_default().to_mut();
        for (offset, relocation) in part.section.relocations() {
            let place = part.start.saturating_add(offset);
            let known = (self.layout.value_of(file, relocation.target()))
                .and_then(|value| {
                    relocation::apply(file, &relocation, value, bytes, place, self.endian)
                })
                .with_context(|| format!("cannot relocate {}+{offset:#x}", part.name))?;
            omit(
                omissions,
                "relocations that are not of an address or an offset",
                (!known).into(),
            );
        }
        Ok(())
    }

    /// The size of all the sections that are used.
    pub fn size(&self) -> usize {
        self.sections.values().map(|bytes| bytes.len()).sum()
    }

    /// The bytes of a section, which are empty if there is none.
    pub fn slice(&self, name: &str) -> Slice<'_> {
        Slice::new(
            self.sections.get(name).map_or(&[], |bytes| bytes),
            self.endian,
        )
    }

    /// An address as a symbol and an offset.
    pub fn locate(&self, address: u64) -> Address {
        let loaded = &self.layout.loaded;
        let below = loaded.partition_point(|&(start, _)| start - MARGIN <= address);
        let (start, symbol) = loaded[..below].last().copied().unwrap_or((0, FIRST_SYMBOL));
        Address::new(
            symbol,
            low_bytes(address.wrapping_sub(start), self.address_size),
        )
    }
}
