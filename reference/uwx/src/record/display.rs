//! Records in words, one line each.

use super::{BodyRecord, GrSaves, Item, Move, PrologueRecord, Record, Region, SpillMask};
use crate::register::Set;
use crate::{Place, Register};
use core::fmt::{Display, Formatter, Result, Write};

impl Display for Item<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{:?} {}", self.format, self.record)
    }
}

impl Display for Record<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Region(region) => region.fmt(f),
            Self::Prologue(record) => record.fmt(f),
            Self::Body(record) => record.fmt(f),
        }
    }
}

impl Display for Region {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let kind = if self.is_body { "body" } else { "prologue" };
        let plural = if self.length == 1 { "" } else { "s" };
        write!(f, "{kind} of {} slot{plural}", self.length)?;
        self.saved_registers()
            .try_for_each(|(register, home)| write!(f, ", {register} in {home}"))
    }
}

impl<M: Display> Display for PrologueRecord<M> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Spilled { grs, frs, brs } => {
                f.write_str("spill area holds")?;
                write_class(f, "GR", Set::GRS, grs.map(u32::from))?;
                write_class(f, "FR", Set::FRS, *frs)?;
                write_class(f, "BR", Set::BRS, brs.map(u32::from))
            }
            Self::BrsInGrs(saves) => write_gr_saves(f, Set::BRS, *saves),
            Self::GrsInGrs(saves) => write_gr_saves(f, Set::GRS, *saves),
            Self::Saved(register, place) => write!(f, "{register} in {place}"),
            Self::Time(register, time) => write!(f, "{register} saved at slot {time}"),
            Self::PriunatMemoryTime(time) => write!(f, "priunat saved to memory at slot {time}"),
            Self::ReturnLink(register) => write!(f, "return link is {register}"),
            Self::SpillMask(mask) => write!(f, "spill mask {mask}"),
            Self::FixedFrame { time, size } => write!(f, "frame of {size} bytes at slot {time}"),
            Self::SpillBase(offset) => {
                write!(f, "spill area ends at {}", Place::PspRelative(*offset))
            }
            Self::AbiFrame { abi, context } => write!(f, "frame of ABI {abi}, context {context}"),
            Self::Move(record) => record.fmt(f),
        }
    }
}

impl Display for BodyRecord {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match *self {
            Self::Label(label) => write!(f, "label state {label}"),
            Self::Copy(label) => write!(f, "copy state {label}"),
            Self::Epilogue { time, count } => {
                let pops = u128::from(count) + 1;
                write!(
                    f,
                    "epilogue pops {pops}, sp restored {time} before the last slot"
                )
            }
            Self::Move(record) => record.fmt(f),
        }
    }
}

impl Display for Move {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.place {
            Some(place) => write!(f, "{} in {place} at slot {}", self.register, self.time)?,
            None => write!(f, "{} restored at slot {}", self.register, self.time)?,
        }
        match self.predicate {
            0 => Ok(()),
            predicate => write!(f, " if p{predicate}"),
        }
    }
}

impl Display for SpillMask<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.marks()
            .try_for_each(|mark| f.write_char(['-', 'f', 'r', 'b'][usize::from(mark)]))
    }
}

fn write_class(f: &mut Formatter<'_>, name: &str, class: Set, mask: Option<u32>) -> Result {
    match mask {
        None => Ok(()),
        Some(0) => write!(f, " no {name}"),
        Some(mask) => class
            .select(mask)
            .try_for_each(|r| write!(f, " {}", r.register())),
    }
}

fn write_gr_saves(f: &mut Formatter<'_>, class: Set, saves: GrSaves) -> Result {
    if saves.mask == 0 {
        return f.write_str("nothing saved");
    }
    for (register, n) in class.select(saves.mask.into()).zip(0..) {
        let comma = if n == 0 { "" } else { ", " };
        let home = Register::gr(saves.first.wrapping_add(n));
        write!(f, "{comma}{} in {home}", register.register())?;
    }
    Ok(())
}
