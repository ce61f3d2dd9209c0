//! The encoding of records, read from any source of bytes.

use super::{BodyRecord, GrSaves, Malformed, Move, PrologueRecord, Region};
use crate::register::Tracked;
use crate::{Place, Register};

/// A descriptor area, read from front to back.
pub(crate) trait Source {
    type Error: From<Malformed>;
    /// What the source makes of a spill mask, which can be of any length.
    type Mask;

    /// The next byte, or `None` at the end of the area.
    fn next_byte(&mut self) -> Result<Option<u8>, Self::Error>;

    /// Reads the spill mask of a region of `slots` slots.
    fn spill_mask(&mut self, slots: u64) -> Result<Self::Mask, Self::Error>;

    /// The next byte of a record.
    #[inline(always)]
    fn byte(&mut self) -> Result<u8, Self::Error> {
        Ok(self.next_byte()?.ok_or(Malformed::CutShort)?)
    }

    /// A ULEB128 number, modulo 2^64.
    #[inline(always)]
    fn number(&mut self) -> Result<u64, Self::Error> {
        let (mut value, mut shift) = (0, 0);
        while shift < u64::BITS {
            let byte = self.byte()?;
            value += u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
            shift += 7;
        }
        Err(Malformed::LongNumber.into())
    }
}

/// Whether `first` starts a region header rather than a record.
#[inline]
pub(crate) fn is_header(first: u8) -> bool {
    first < 0x80
}

/// Reads the rest of the region header that starts with `first`.
#[inline(always)]
pub(crate) fn region<S: Source>(first: u8, source: &mut S) -> Result<Region, S::Error> {
    let (is_body, saves, length) = match first {
        0x00..0x40 => (first >= 0x20, None, u64::from(first & 0x1f)),
        0x40..0x60 => (
            false,
            Some(gr_saves(first & 7, source.byte()?)),
            source.number()?,
        ),
        0x60..0x80 => (first & 3 != 0, None, source.number()?),
        _ => return Err(Malformed::FirstByte(first).into()),
    };
    Ok(Region {
        is_body,
        length,
        saves,
    })
}

/// Reads the rest of the record that starts with `first`, in a prologue of `slots` slots.
///
/// The record goes to `then` rather than being returned. Once that is inlined in every arm,
/// its own `match` folds away.
#[inline(always)]
pub(crate) fn prologue_record<S: Source, R>(
    first: u8,
    slots: u64,
    source: &mut S,
    then: impl FnOnce(PrologueRecord<S::Mask>, &mut S) -> Result<R, S::Error>,
) -> Result<R, S::Error> {
    use PrologueRecord::*;
    let low = first & 0xf;
    let spilled = |grs, frs, brs| Spilled { grs, frs, brs };
    match first {
        // Ranges are tested in order, and this one is the commonest by far.
        0xe1..0xf0 => then(p7(low, source.number()?)?, source),
        0x80..0xa0 => then(spilled(None, None, Some(first & 0x1f)), source),
        0xa0..0xb0 => then(BrsInGrs(gr_saves(low, source.byte()?)), source),
        0xb0..0xb8 => then(p3(gr_saves(low, source.byte()?))?, source),
        0xb8 => then(SpillMask(source.spill_mask(slots)?), source),
        0xb9 => {
            let masks = [0, source.byte()?, source.byte()?, source.byte()?];
            let frs = u32::from_be_bytes(masks) & 0xf_ffff;
            then(spilled(Some(masks[1] >> 4), Some(frs), None), source)
        }
        0xc0..0xd0 => then(spilled(None, Some(low.into()), None), source),
        0xd0..0xe0 => then(spilled(Some(low), None, None), source),
        0xe0 => {
            let (time, size) = (source.number()?, source.number()?.wrapping_mul(16));
            then(FixedFrame { time, size }, source)
        }
        0xf0 => then(p8(source.byte()?, source.number()?)?, source),
        0xf1 => {
            let (mask, first) = (source.byte()? & 0xf, source.byte()? & 0x7f);
            then(GrsInGrs(GrSaves { mask, first }), source)
        }
        0xff => {
            let (abi, context) = (source.byte()?, source.byte()?);
            then(AbiFrame { abi, context }, source)
        }
        _ => then(Move(x_record(first, source)?), source),
    }
}

/// Like [`prologue_record`], in a body.
#[inline(always)]
pub(crate) fn body_record<S: Source, R>(
    first: u8,
    source: &mut S,
    then: impl FnOnce(BodyRecord, &mut S) -> Result<R, S::Error>,
) -> Result<R, S::Error> {
    use BodyRecord::*;
    let low = u64::from(first & 0x1f);
    let epilogue = |time, count| Epilogue { time, count };
    match first {
        0x80..0xa0 => then(Label(low), source),
        0xa0..0xc0 => then(Copy(low), source),
        0xc0..0xe0 => then(epilogue(source.number()?, low), source),
        0xe0 => then(epilogue(source.number()?, source.number()?), source),
        0xf0 => then(Label(source.number()?), source),
        0xf8 => then(Copy(source.number()?), source),
        _ => then(Move(x_record(first, source)?), source),
    }
}

/// Splits the layout `mmmm mggggggg`, whose mask spills into the second byte.
#[inline]
fn gr_saves(high: u8, byte: u8) -> GrSaves {
    GrSaves {
        mask: high * 2 + (byte >> 7),
        first: byte & 0x7f,
    }
}

/// The size in bytes of a stack offset, which is written in 4-byte units.
#[inline]
fn offset(units: u64) -> Result<u64, Malformed> {
    match units % 2 {
        0 => Ok(units.wrapping_mul(4)),
        _ => Err(Malformed::OddOffset),
    }
}

#[inline(always)]
fn p3<M>(
    GrSaves {
        mask: subtype,
        first,
    }: GrSaves,
) -> Result<PrologueRecord<M>, Malformed> {
    let register = match subtype {
        0 => Register::PSP,
        1 => Register::RP,
        2 => Register::PFS,
        3 => Register::PREDS,
        4 => Register::AR_UNAT,
        5 => Register::AR_LC,
        6 => return Ok(PrologueRecord::ReturnLink(Register::br(first))),
        7 => Register::AR_RNAT,
        8 => Register::BSP,
        9 => Register::AR_BSPSTORE,
        10 => Register::AR_FPSR,
        11 => Register::PRIUNAT,
        _ => return Err(Malformed::Subtype(subtype)),
    };
    Ok(PrologueRecord::Saved(
        register,
        Place::Register(Register::gr(first)),
    ))
}

/// The registers whose times and PSP offsets P7 gives, and whose SP offsets P8 gives.
const COMMON: [Register; 6] = [
    Register::RP,
    Register::PFS,
    Register::PREDS,
    Register::AR_LC,
    Register::AR_UNAT,
    Register::AR_FPSR,
];

#[inline(always)]
fn p7<M>(subtype: u8, operand: u64) -> Result<PrologueRecord<M>, Malformed> {
    use PrologueRecord::*;
    let common = || COMMON[usize::from(subtype / 2 - 2)];
    Ok(match subtype {
        4.. if subtype.is_multiple_of(2) => Time(common(), operand),
        1 => Time(Register::PSP, operand),
        2 => SpillBase(offset(operand)?),
        3 => Saved(Register::PSP, Place::SpRelative(offset(operand)?)),
        _ => Saved(common(), Place::PspRelative(offset(operand)?)),
    })
}

#[inline(always)]
fn p8<M>(subtype: u8, operand: u64) -> Result<PrologueRecord<M>, Malformed> {
    use PrologueRecord::*;
    let register = match subtype {
        1..7 => COMMON[usize::from(subtype - 1)],
        7..10 => Register::BSP,
        10..13 => Register::AR_BSPSTORE,
        13..16 => Register::AR_RNAT,
        16..19 => Register::PRIUNAT,
        19 => return Ok(PriunatMemoryTime(operand)),
        _ => return Err(Malformed::Subtype(subtype)),
    };
    Ok(match subtype {
        7 | 10 | 13 | 16 => Time(register, operand),
        8 | 11 | 14 | 17 => Saved(register, Place::PspRelative(offset(operand)?)),
        _ => Saved(register, Place::SpRelative(offset(operand)?)),
    })
}

#[inline(always)]
fn x_record<S: Source>(first: u8, source: &mut S) -> Result<Move, S::Error> {
    core::hint::cold_path();
    let guard = match first {
        0xf9 | 0xfa => None,
        0xfb | 0xfc => Some(source.byte()?),
        _ => return Err(Malformed::FirstByte(first).into()),
    };
    let code = source.byte()?;
    let register = x_register(code & 0x7f)?;
    let (time, place);
    if matches!(first, 0xf9 | 0xfb) {
        time = source.number()?;
        let offset = offset(source.number()?)?;
        place = Some(match guard.unwrap_or(code) >> 7 {
            0 => Place::PspRelative(offset),
            _ => Place::SpRelative(offset),
        });
    } else {
        let home = source.byte()?;
        time = source.number()?;
        place = match (code >> 7, home >> 7, home & 0x7f) {
            (0, 0, 0) => None,
            (0, 0, number) => Some(Place::Register(Register::gr(number))),
            (0, _, number) => Some(Place::Register(Register::fr(number))),
            (_, 0, number) => Some(Place::Register(Register::br(number))),
            _ => return Err(Malformed::Unsuitable(register).into()),
        };
    }
    if place.is_some_and(|place| !place.suits(register)) {
        return Err(Malformed::Unsuitable(register).into());
    }
    Ok(Move {
        register,
        place,
        time,
        predicate: guard.unwrap_or(0) & 0x3f,
    })
}

/// The registers that X records name by the codes from 0x60 up.
const SPECIAL: [Register; 11] = [
    Register::PREDS,
    Register::PSP,
    Register::PRIUNAT,
    Register::RP,
    Register::BSP,
    Register::AR_BSPSTORE,
    Register::AR_RNAT,
    Register::AR_UNAT,
    Register::AR_FPSR,
    Register::PFS,
    Register::AR_LC,
];

fn x_register(code: u8) -> Result<Register, Malformed> {
    let number = code & 0x1f;
    let register = match code >> 5 {
        0 => Some(Register::gr(number)),
        1 => Some(Register::fr(number)),
        2 => Some(Register::br(number)),
        _ => SPECIAL.get(usize::from(number)).copied(),
    };
    register
        .filter(|&register| saveable(register).is_some())
        .ok_or(Malformed::RegisterCode(code))
}

/// The index of `register`, if it is one that a function can save for its caller.
pub(crate) fn saveable(register: Register) -> Option<Tracked> {
    let preserved = register.is_numbered() && register != Register::gr(12);
    Tracked::of(register).filter(|_| preserved || SPECIAL.contains(&register))
}

/// The mark of `slot`, from the byte of a spill mask that holds it.
#[inline]
pub(crate) fn mark(byte: u8, slot: u64) -> u8 {
    byte >> (6 - 2 * (slot % 4)) & 3
}
