//! What the ABI of SGI's libdwarf cannot be asked. It has errors of its own and checks little, so
//! it is only given calls that ought to succeed.

use gimli::constants as dw;

use super::{Flow, Pass, require};
use crate::Scenario;
use crate::dwarf::meaning::{Replay, Rule, Slice};
use crate::dwarf::sgi::DIALECT;
use crate::dwarf::{At, Call, Dwarf};
use crate::filter::Filters;

/// The codes that vendors may define, which every function takes.
const VENDOR_CODES: std::ops::RangeInclusive<u16> = 0x2000..=0x3fff;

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

/// Drops the refused calls that a [`Pass`] has no need to tell from the others.
pub(super) fn drop_refused(scenario: &mut Scenario<Dwarf>, filters: &mut Filters) {
    let expectations = Replay::new(scenario).expectations;
    scenario.retain(|index, _| expectations[index].outcome.is_ok() || !filters.catch(DIALECT));
}

impl Pass<'_> {
    /// Drops a call that this ABI has no word for, or changes it into one that it has.
    pub(super) fn speak_sgi(&mut self, call: &mut Call) -> Flow {
        let changed = adapt(call);
        self.corrects(DIALECT, changed);
        require(self.is_sayable(call))
    }

    fn is_sayable(&self, call: &Call) -> bool {
        match call {
            Call::GetSectionBytes { .. }
            | Call::ResetSectionBytes { .. }
            | Call::GetRelocationInfoCount { .. }
            | Call::GetRelocationInfo { .. }
            | Call::Errmsg { .. }
            | Call::Seterrhand { .. }
            | Call::Seterrarg { .. }
            | Call::PassErr { .. } => false,
            Call::NewDie { tag, .. } => (1..=u16::MAX.into()).contains(&tag.0),
            Call::AddDieToDebug { die, .. } => self.peek(*die).is_some_and(|die| die.is_unit),
            Call::AddExprGen { op, .. } => op.0 != dw::DW_OP_GNU_push_tls_address.0,
            Call::AddFdeInst { op, .. } => {
                !matches!(op.0, 0x00 | 0x01 | 0x06 | 0x0a | 0x0b | 0xc0..)
            }
            Call::AddFrameCie {
                instructions: Some(code),
                ..
            } => are_instructions(&code.0),
            _ => true,
        }
    }
}

/// Changes the arguments that this ABI does not take, and says whether there were any.
fn adapt(call: &mut Call) -> bool {
    match call {
        // It makes its sections in another order, and takes index 0 to mean "leave this one out".
        Call::Transform {
            read,
            indices,
            symbols,
            reenter,
            ..
        } => {
            let plain = *read && indices.is_empty() && symbols.is_empty() && !*reenter;
            (*read, *indices, *symbols, *reenter) = (true, Vec::new(), Vec::new(), false);
            !plain
        }
        Call::AtString { attr, .. } => among(STRINGS, attr),
        Call::AtSignedConst { attr, .. } => among(SIGNED, attr),
        Call::AtUnsignedConst { attr, .. } => among(UNSIGNED, attr),
        Call::AtReference { attr, .. } => among(REFERENCES, attr),
        Call::AtTargAddress { attr, .. } | Call::AtTargAddressB { attr, .. } => {
            among(ADDRESSES, attr)
        }
        Call::AtRefAddress { attr, .. } => among(GLOBAL_REFERENCES, attr),
        Call::AtLocationExpr { attr, .. } => among(EXPRESSIONS, attr),
        // These take any code, but 0 would end the abbreviation.
        Call::AtFlag { attr, .. } | Call::AtDataref { attr, .. } => attr.0 == 0 && among(&[], attr),
        _ => false,
    }
}

/// Makes a vendor's code of one that the function does not take.
fn among(taken: &[u16], attr: &mut At) -> bool {
    let refused = !taken.contains(&attr.0) && !VENDOR_CODES.contains(&attr.0);
    if refused {
        attr.0 = VENDOR_CODES.start() | attr.0 & VENDOR_CODES.end();
    }
    refused
}

/// Whether a CIE's bytes have a meaning to compare, whatever padding follows them.
fn are_instructions(code: &[u8]) -> bool {
    [4, 8].into_iter().all(|address_size| {
        let mut code = Slice::new(code, gimli::RunTimeEndian::Little);
        std::iter::from_fn(|| (!code.is_empty()).then(|| Rule::read(&mut code, address_size)))
            .all(|rule| rule.is_ok())
    })
}
