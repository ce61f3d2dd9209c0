//! Lifts the DWARF of a real ELF file into producer calls: one scenario for each unit.

mod entries;
mod expression;
mod frames;
mod image;
mod lines;
mod tables;

use std::collections::{HashMap, HashSet};
use std::ffi::CString;

use anyhow::{Context, ensure};
use gimli::{AbbreviationsCacheStrategy, UnitHeader, UnitRef};

use super::meaning::{Address, Slice};
use super::{Call, Dbg, Dwarf, Flags, Ref, Text};
use crate::Scenario;
use crate::api::Omissions;
use crate::scenario::MAX_STATEMENTS;
use crate::text::{Handle, HandleId, Kind};
use frames::Frames;
use image::Image;

type Unit<'u, 'a> = UnitRef<'u, Slice<'a>>;
type Save<'a> = &'a mut dyn FnMut(&str, Scenario<Dwarf>) -> anyhow::Result<()>;

/// Saves a scenario for each unit, and one for the frames of code that no unit covers.
pub fn import(file: &[u8], save: Save<'_>) -> anyhow::Result<Omissions> {
    let mut omissions = Omissions::new();
    let image = Image::load(file, &mut omissions)?;
    let mut dwarf = gimli::Dwarf::load(|id| anyhow::Ok(image.slice(id.name())))?;
    dwarf.populate_abbreviations_cache(AbbreviationsCacheStrategy::Duplicates);
    let mut frames = Frames::read(&image)?;
    let mut shared = Shared {
        names: tables::index_names(&image)?,
        line_programs: HashSet::new(),
    };

    for (header, number) in dwarf.units().chain(dwarf.type_units()).zip(1..) {
        let header = header.with_context(|| format!("cannot read the header of unit {number}"))?;
        let place = format!(
            "cannot read the unit at {}+{:#x}",
            header.section().name(),
            header.offset().0
        );
        let mut script = Script::new(&image, &mut omissions);
        let stem = script
            .unit(&dwarf, header, &mut frames, &mut shared)
            .context(place)?;
        script.save(&format!("{number}-{stem}"), save)?;
    }
    let rest = frames.take_rest();
    if !rest.is_empty() {
        let mut script = Script::new(&image, &mut omissions);
        script.frames(&frames, rest)?;
        script.save("frames", save)?;
    }
    Ok(omissions)
}

/// What outlasts one unit.
struct Shared<'a> {
    /// The public names and types that no unit has taken, by the offset of their unit.
    names: HashMap<usize, Vec<tables::Name<'a>>>,
    /// The offsets of the line programs whose rows a unit has taken.
    line_programs: HashSet<usize>,
}

/// One scenario, while it is written.
struct Script<'a> {
    image: &'a Image<'a>,
    omissions: &'a mut Omissions,
    calls: Vec<Call>,
    dbg: Ref<Dbg>,
    handles: HandleId,
}

impl<'a> Script<'a> {
    fn new(image: &'a Image<'a>, omissions: &'a mut Omissions) -> Self {
        let mut script = Self {
            image,
            omissions,
            calls: Vec::new(),
            dbg: None,
            handles: 0,
        };
        let size = if image.address_size == 8 {
            Flags::SIZE_64
        } else {
            Flags::SIZE_32
        };
        let order = match image.endian {
            gimli::RunTimeEndian::Little => Flags::TARGET_LITTLEENDIAN,
            gimli::RunTimeEndian::Big => Flags::TARGET_BIGENDIAN,
        };
        // Only symbolic relocations suit a machine that the API does not know.
        let mode = image
            .isa
            .map_or(Flags::SYMBOLIC_RELOCATIONS, |_| Flags::STREAM_RELOCATIONS);
        let (flags, dbg) = (Flags::WRITE | size | order | mode, script.handle());
        script.dbg = Some(dbg);
        script.add(Call::ProducerInitB {
            flags,
            handler: None,
            errarg: 0,
            callback: true,
            dbg,
        });
        script
            .calls
            .extend(image.isa.map(|isa| Call::ProducerSetIsa {
                dbg: Some(dbg),
                isa,
            }));
        script
    }

    /// Lifts one unit, and gives a stem for the scenario's name.
    fn unit(
        &mut self,
        dwarf: &gimli::Dwarf<Slice<'_>>,
        header: UnitHeader<Slice<'_>>,
        frames: &mut Frames<'_>,
        shared: &mut Shared<'_>,
    ) -> anyhow::Result<String> {
        ensure!(
            header.address_size() == self.image.address_size,
            "its addresses are not of the file's size"
        );
        let unit = dwarf.unit(header)?;
        let unit = unit.unit_ref(dwarf);
        if unit.dwo_id.is_some() {
            self.omit("units whose entries are in a split DWARF file");
        }
        let has_lines = self.lines(unit, &mut shared.line_programs)?;
        let dies = self.entries(unit, has_lines)?;
        let names = unit
            .header
            .debug_info_offset()
            .and_then(|offset| shared.names.remove(&offset.0));
        self.names(names.unwrap_or_default(), &dies);
        if !dies.is_empty() {
            self.macros(unit)?;
            let ranges = self.ranges(unit)?;
            let fdes = ranges
                .into_iter()
                .flat_map(|range| frames.take(range))
                .collect();
            self.frames(frames, fdes)?;
        }
        Ok(file_stem(unit.name.map_or(b"unit", |name| name.slice())))
    }

    fn save(mut self, name: &str, save: Save<'_>) -> anyhow::Result<()> {
        let (indices, symbols) = (Vec::new(), Vec::new());
        self.add(Call::Transform {
            dbg: self.dbg,
            read: true,
            indices,
            symbols,
            reenter: false,
            finish: true,
        });
        let count = self.calls.len();
        ensure!(
            count <= MAX_STATEMENTS,
            "{name} takes {count} calls, and a scenario may have {MAX_STATEMENTS}"
        );
        save(name, Scenario::new(self.calls))
    }

    fn add(&mut self, call: Call) {
        self.calls.push(call);
    }

    fn handle<K: Kind>(&mut self) -> Handle<K> {
        self.handles += 1;
        Handle::new(self.handles - 1)
    }

    fn omit(&mut self, kind: &str) {
        omit(self.omissions, kind, 1);
    }

    /// An address of the image as a symbol and an offset.
    fn locate(&self, address: u64) -> Address {
        self.image.locate(address)
    }
}

fn omit(omissions: &mut Omissions, kind: &str, count: usize) {
    if let Some(total) = omissions.get_mut(kind) {
        *total += count;
    } else if count > 0 {
        omissions.insert(kind.into(), count);
    }
}

/// A string of DWARF, which cannot hold a NUL.
fn text(bytes: &[u8]) -> Text {
    CString::new(bytes).ok()
}

/// The last part of a path, with nothing that is unsafe in a file's name.
fn file_stem(path: &[u8]) -> String {
    const LONGEST: usize = 60;
    let name = path
        .rsplit(|byte| b"/\\".contains(byte))
        .next()
        .unwrap_or_default();
    let safe = |&byte: &u8| {
        if byte.is_ascii_alphanumeric() || byte == b'_' {
            byte.into()
        } else {
            '-'
        }
    };
    name.iter().take(LONGEST).map(safe).collect()
}
