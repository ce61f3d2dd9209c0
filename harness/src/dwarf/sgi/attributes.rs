//! The attribute codes that each of SGI's functions takes.

use crate::dwarf::{At, Call, Die, Ref};

/// The codes that vendors may define, which every function takes.
pub(in crate::dwarf) const VENDOR_CODES: std::ops::RangeInclusive<u16> = 0x2000..=0x3fff;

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
    let (die, attr, codes) = match call {
        Call::AtString { die, attr, .. } => (die, attr, STRINGS),
        Call::AtSignedConst { die, attr, .. } => (die, attr, SIGNED),
        Call::AtUnsignedConst { die, attr, .. } => (die, attr, UNSIGNED),
        Call::AtReference { die, attr, .. } => (die, attr, REFERENCES),
        Call::AtTargAddress { die, attr, .. } | Call::AtTargAddressB { die, attr, .. } => {
            (die, attr, ADDRESSES)
        }
        Call::AtRefAddress { die, attr, .. } => (die, attr, GLOBAL_REFERENCES),
        Call::AtLocationExpr { die, attr, .. } => (die, attr, EXPRESSIONS),
        // These take any code, but 0 would end the abbreviation.
        Call::AtFlag { die, attr, .. } | Call::AtDataref { die, attr, .. } => {
            let taken = attr.0 != 0;
            return Some((*die, attr, taken));
        }
        _ => return None,
    };
    let taken = codes.contains(&attr.0) || VENDOR_CODES.contains(&attr.0);
    Some((*die, attr, taken))
}
