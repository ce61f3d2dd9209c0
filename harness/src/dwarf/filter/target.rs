//! Defects of whole relocation formats.

use super::Pass;
use crate::dwarf::bindings as c;
use crate::dwarf::sgi::{DIALECT, abi::isa_name};
use crate::dwarf::{Flags, Isa};

impl Pass<'_> {
    /// If the library writes the ISA's ELF relocations wrongly, this asks for symbolic ones, so
    /// that all else is still compared.
    pub(super) fn choose_relocations(&mut self, isa: Isa, flags: &mut Flags) {
        let (wide, big) = (flags.address_size() == 8, flags.big_endian());
        let uses_rel = matches!(isa.0, c::DW_ISA_ARM | c::DW_ISA_MIPS | c::DW_ISA_X86);
        // SGI's library has no separate defect there.
        let is_ilp32 = isa.0 == c::DW_ISA_AARCH64 && !wide && !self.sgi;
        let defects = [
            (DIALECT, isa_name(isa, *flags).is_none()),
            ("reloc-aarch64-ilp32", is_ilp32),
            ("reloc-ia64-big", isa.0 == c::DW_ISA_IA64 && big),
            (
                "reloc-mips64-little",
                isa.0 == c::DW_ISA_MIPS && wide && !big,
            ),
            ("reloc-rel-for-rela-isa", !uses_rel && !is_ilp32 && !wide),
            ("sgi-reloc-rel-for-64-bits", wide),
            ("sgi-reloc-byte-order", big != cfg!(target_endian = "big")),
        ];
        let mut defects = defects.into_iter();
        if !flags.symbolic() && defects.any(|(name, triggered)| self.corrects(name, triggered)) {
            *flags = Flags(flags.0 & !Flags::STREAM_RELOCATIONS.0) | Flags::SYMBOLIC_RELOCATIONS;
        }
    }
}
