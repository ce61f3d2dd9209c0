//! The attribute codes that each of SGI's functions takes.

use std::ops::RangeInclusive;

use crate::dwarf::{At, Call, Die, Ref};

/// The codes that vendors may define, which every function takes.
const VENDOR_CODES: RangeInclusive<u16> = 0x2000..=0x3fff;
/// Those of them to which the library gives no meaning.
pub(in crate::dwarf) const PLAIN_CODES: RangeInclusive<u16> = 0x3000..=0x3fff;
/// Attributes that it relocates against one of its sections, whatever symbol it is given.
const SECTION_OFFSETS: &[u16] = &[
    0x03, 0x10, 0x1b, 0x1c, 0x25, 0x43, 0x6e, 0x2001, 0x2007, 0x2009,
];

// The other codes that each function takes.
const STRINGS: &[u16] = &[0x03, 0x1b, 0x1c, 0x25, 0x6e];
const SIGNED: &[u16] = &[
    0x0b, 0x0c, 0x0d, 0x1c, 0x22, 0x2e, 0x2f, 0x37, 0x4e, 0x4f, 0x51,
];
const UNSIGNED: &[u16] = &[
    0x09, 0x0b, 0x0c, 0x0d, 0x12, 0x13, 0x17, 0x1c, 0x20, 0x22, 0x2c, 0x2e, 0x2f, 0x32, 0x33, 0x36,
    0x37, 0x38, 0x39, 0x3a, 0x3b, 0x3e, 0x42, 0x4c, 0x4e, 0x4f, 0x56, 0x58, 0x59,
];
const REFERENCES: &[u16] = &[
    0x01, 0x0b, 0x0c, 0x0d, 0x15, 0x18, 0x1a, 0x1d, 0x1e, 0x22, 0x2e, 0x2f, 0x31, 0x35, 0x37, 0x41,
    0x44, 0x45, 0x47, 0x49, 0x4e, 0x4f, 0x51, 0x54, 0x56, 0x5d, 0x64, 0x69,
];
const ADDRESSES: &[u16] = &[
    0x02, 0x11, 0x12, 0x19, 0x1c, 0x2a, 0x40, 0x46, 0x48, 0x4a, 0x4d, 0x52,
];
const GLOBAL_REFERENCES: &[u16] = &[0x18, 0x49];
const EXPRESSIONS: &[u16] = &[
    0x02, 0x0b, 0x0d, 0x19, 0x1c, 0x22, 0x2a, 0x2e, 0x2f, 0x37, 0x38, 0x40, 0x48, 0x4a, 0x4d, 0x4e,
    0x4f, 0x50, 0x51,
];

/// Of a call that is given an attribute's code: the DIE, the code, and whether the call takes it.
pub(in crate::dwarf) fn of(call: &mut Call) -> Option<(Ref<Die>, &mut At, bool)> {
    let (die, attr, codes, relocates) = match call {
        Call::AtFlag { die, attr, .. } => (die, attr, None, false),
        Call::AtString { die, attr, .. } => (die, attr, Some(STRINGS), false),
        Call::AtSignedConst { die, attr, .. } => (die, attr, Some(SIGNED), false),
        Call::AtUnsignedConst { die, attr, .. } => (die, attr, Some(UNSIGNED), false),
        Call::AtReference { die, attr, .. } => (die, attr, Some(REFERENCES), false),
        Call::AtDataref { die, attr, .. } => (die, attr, None, true),
        Call::AtTargAddress { die, attr, .. } | Call::AtTargAddressB { die, attr, .. } => {
            (die, attr, Some(ADDRESSES), true)
        }
        Call::AtRefAddress { die, attr, .. } => (die, attr, Some(GLOBAL_REFERENCES), true),
        Call::AtLocationExpr { die, attr, .. } => (die, attr, Some(EXPRESSIONS), true),
        _ => return None,
    };
    // Two functions take any code, but 0 would end the abbreviation.
    let listed = codes.map_or(attr.0 != 0, |codes| codes.contains(&attr.0));
    let taken = (listed || VENDOR_CODES.contains(&attr.0))
        && !(relocates && SECTION_OFFSETS.contains(&attr.0));
    Some((*die, attr, taken))
}
