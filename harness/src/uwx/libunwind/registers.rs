//! libunwind's numbers for registers.

use super::bindings::*;
use crate::uwx::language::Reg;

/// The special registers that both ABIs have.
const SPECIALS: [(Reg, ia64_regnum_t); 11] = [
    (Reg::IP, UNW_IA64_IP),
    (Reg::SP, UNW_IA64_GR + 12),
    (Reg::BSP, UNW_IA64_AR_BSP),
    (Reg::CFM, UNW_IA64_CFM),
    (Reg::PREDS, UNW_IA64_PR),
    (Reg::BSPSTORE, UNW_IA64_AR_BSPSTORE),
    (Reg::RNAT, UNW_IA64_AR_RNAT),
    (Reg::UNAT, UNW_IA64_AR_UNAT),
    (Reg::FPSR, UNW_IA64_AR_FPSR),
    (Reg::LC, UNW_IA64_AR_LC),
    (Reg::AR_PFS, UNW_IA64_AR_PFS),
];

/// The number under which a frame's register is read, unless it is a scratch one.
pub fn number(register: Reg) -> Option<unw_regnum_t> {
    let number = match register.split() {
        Some(('r', n @ (4..8 | 32..128))) => UNW_IA64_GR + u32::from(n),
        Some(('f', n @ (2..6 | 16..32))) => UNW_IA64_FR + u32::from(n),
        Some(('b', n @ 1..6)) => UNW_IA64_BR + u32::from(n),
        Some(_) => return None,
        // r12 is always the first frame's, and a frame's ar.bsp is the end of its registers.
        None if register == Reg::SP => UNW_IA64_SP,
        None if register == Reg::BSP => UNW_IA64_BSP,
        None => SPECIALS.iter().find(|(known, _)| *known == register)?.1,
    };
    Some(number as unw_regnum_t)
}

/// The number under which a register's NaT bit is read.
pub fn nat_number(register: Reg) -> Option<unw_regnum_t> {
    let general = number(register).filter(|_| matches!(register.split(), Some(('r', _))))?;
    Some(general + (UNW_IA64_NAT - UNW_IA64_GR) as unw_regnum_t)
}

/// Whether a number is that of a NaT bit.
pub fn is_nat(number: unw_regnum_t) -> bool {
    (UNW_IA64_NAT..UNW_IA64_FR).contains(&(number as u32))
}

/// The register of the first frame that has this number.
pub fn register(number: unw_regnum_t) -> Option<Reg> {
    let number = number as u32;
    let special = SPECIALS.iter().find(|(_, known)| *known == number);
    let within = |first, count| {
        Some(number.wrapping_sub(first))
            .filter(|&index| index < count)
            .map(|index| index as u8)
    };
    (special.map(|&(register, _)| register))
        .or_else(|| within(UNW_IA64_GR, 128).map(Reg::gr))
        .or_else(|| within(UNW_IA64_FR, 128).map(Reg::fr))
        .or_else(|| within(UNW_IA64_BR, 8).map(Reg::br))
}
