//! Lifts the DWARF of a real ELF file into producer calls: one scenario for each unit.

mod entries;
mod expression;
mod frames;
mod image;
mod lines;
mod relocation;
mod tables;

use std::collections::HashSet;
use std::ffi::CString;

use anyhow::{Context, ensure};
use gimli::{AbbreviationsCacheStrategy, SectionId, UnitHeader, UnitRef};

use super::meaning::Slice;
use super::{Call, Dbg, Dwarf, Flags, Ref, Text};
use crate::Scenario;
use crate::api::Omissions;
use crate::scenario::{MAX_BYTES, MAX_STATEMENTS};
use crate::text::{Handle, HandleId, Kind};
use frames::Frames;
use image::Image;

type Unit<'u, 'a> = UnitRef<'u, Slice<'a>>;
type Save<'a> = &'a mut dyn FnMut(&str, Scenario<Dwarf>) -> anyhow::Result<()>;

/// About how many bytes of a scenario one call takes, apart from its strings.
const CALL_BYTES: usize = 32;
/// Scenarios spell out what DWARF shares. They may be so many times its size, and `SLACK` more.
const MOST_GROWTH: usize = 256;
const SLACK: usize = 16 << 20;

/// Saves a scenario for each unit, and one for the frames of code that no unit covers.
pub fn import(file: &[u8], save: Save<'_>) -> anyhow::Result<Omissions> {
    let mut omissions = Omissions::new();
    let image = Image::load(file, &mut omissions)?;
    let mut dwarf = gimli::Dwarf::load(|id| anyhow::Ok(image.slice(id.name())))?;
    dwarf.populate_abbreviations_cache(AbbreviationsCacheStrategy::Duplicates);
    let (mut frames, mut names) = (Frames::read(&image)?, tables::index_names(&image)?);
    let mut shared = Shared {
        omissions,
        room: image
            .size()
            .saturating_mul(MOST_GROWTH)
            .saturating_add(SLACK),
        taken: HashSet::new(),
    };

    for (header, number) in dwarf.units().chain(dwarf.type_units()).zip(1..) {
        let header = header.with_context(|| format!("cannot read the header of unit {number}"))?;
        let (section, offset) = (header.section().name(), header.offset().0);
        let own_names = header
            .debug_info_offset()
            .and_then(|_| names.remove(&offset));
        let mut script = Script::new(&image, &mut shared);
        let name = script
            .unit(&dwarf, header, own_names.unwrap_or_default(), &mut frames)
            .with_context(|| format!("cannot read the unit at {section}+{offset:#x}"))?;
        script.save(&format!("{number}-{name}"), save)?;
    }
    let rest = frames.take_rest();
    if !rest.is_empty() {
        let mut script = Script::new(&image, &mut shared);
        script.frames(&frames, rest)?;
        script.save("frames", save)?;
    }
    omit(
        &mut shared.omissions,
        tables::NAMELESS,
        names.values().map(Vec::len).sum(),
    );
    let tables = lines::table_offsets(image.slice(".debug_line"));
    let orphans = tables.filter(|&offset| !shared.taken.contains(&(SectionId::DebugLine, offset)));
    omit(
        &mut shared.omissions,
        "line tables of no compilation unit",
        orphans.count(),
    );
    Ok(shared.omissions)
}

/// What outlasts one unit.
struct Shared {
    omissions: Omissions,
    /// How many more bytes all the scenarios may take.
    room: usize,
    /// The places of the line programs and the lists of macros that a unit has taken.
    taken: HashSet<(SectionId, usize)>,
}

/// One scenario, while it is written.
struct Script<'a> {
    image: &'a Image<'a>,
    shared: &'a mut Shared,
    calls: Vec<Call>,
    dbg: Ref<Dbg>,
    handles: HandleId,
    /// About how many bytes it takes.
    size: usize,
}

impl<'a> Script<'a> {
    fn new(image: &'a Image<'a>, shared: &'a mut Shared) -> Self {
        let mut script = Self {
            image,
            shared,
            calls: Vec::new(),
            dbg: None,
            handles: 0,
            size: 0,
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

    /// Lifts one unit, and gives the name of its source file.
    fn unit(
        &mut self,
        dwarf: &gimli::Dwarf<Slice<'_>>,
        header: UnitHeader<Slice<'_>>,
        names: Vec<tables::Name<'_>>,
        frames: &mut Frames<'_>,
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
        let has_lines = self.lines(unit).context("in its line table")?;
        let dies = self.entries(unit, has_lines)?;
        self.names(names, &dies)?;
        if !dies.is_empty() {
            self.macros(unit).context("in its macros")?;
            let ranges = self.ranges(unit).context("in its ranges")?;
            let fdes = ranges
                .into_iter()
                .flat_map(|range| frames.take(range))
                .collect();
            self.frames(frames, fdes)?;
        }
        let path = unit
            .name
            .map_or("unit".into(), |path| path.to_string_lossy());
        Ok(path.rsplit(['/', '\\']).next().unwrap_or_default().into())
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
        self.grow(CALL_BYTES)?;
        save(name, Scenario::new(self.calls))
    }

    fn add(&mut self, call: Call) {
        self.calls.push(call);
    }

    /// Accounts for bytes that the scenario is about to take, and stops at a limit.
    fn grow(&mut self, bytes: usize) -> anyhow::Result<()> {
        self.size = self.size.saturating_add(bytes);
        ensure!(
            self.size <= MAX_BYTES && self.calls.len() <= MAX_STATEMENTS,
            "too large: a scenario has at most {MAX_STATEMENTS} calls and {} MiB",
            MAX_BYTES >> 20
        );
        self.shared.room = self.shared.room.checked_sub(bytes).with_context(|| {
            format!("too large: the scenarios would be over {MOST_GROWTH} times the DWARF's size")
        })?;
        Ok(())
    }

    /// A string as an argument.
    fn text(&mut self, bytes: &[u8]) -> anyhow::Result<Text> {
        self.grow(bytes.len())?;
        Ok(Some(CString::new(bytes)?))
    }

    fn handle<K: Kind>(&mut self) -> Handle<K> {
        self.handles += 1;
        Handle::new(self.handles - 1)
    }

    fn omit(&mut self, kind: &str) {
        self.omit_many(kind, 1);
    }

    fn omit_many(&mut self, kind: &str, count: usize) {
        omit(&mut self.shared.omissions, kind, count);
    }
}

fn omit(omissions: &mut Omissions, kind: &str, count: usize) {
    if let Some(total) = omissions.get_mut(kind) {
        *total += count;
    } else if count > 0 {
        omissions.insert(kind.into(), count);
    }
}
