//! Placing sections, and the ELF relocations of each instruction set.

use object::elf;

use crate::support::*;

/// A root whose one attribute, at offset 12, is an address.
fn with_address(config: Config, address: Address) -> Sections {
    let (mut producer, root) = unit(config);
    producer.add_attribute(root, DW_AT_low_pc, address).unwrap();
    producer.finish().unwrap()
}

/// The field that holds `TEXT` + 0x34, and its relocation.
fn field_and_entry(config: Config) -> (String, String) {
    let placed = place(with_address(config, TEXT.plus(0x34))).unwrap();
    let (info, entries) = (&placed.sections[0].data, &placed.sections[1].data);
    (
        hex(&info[12..info.len() - 1]),
        hex(&entries[entries.len() / 2..]),
    )
}

fn entry(config: Config) -> String {
    field_and_entry(config).1
}

/// The headers of a unit with one relocation, as in `.name size type info`.
fn headers(config: Config) -> Vec<String> {
    let mut headers = Vec::new();
    let place = |header: &Header| {
        assert_eq!(header.c_name().to_str(), Ok(header.name()));
        headers.push(format!(
            "{} {} {} {}",
            header.name(),
            header.size,
            header.kind.elf_type(),
            header.info
        ));
        Some(Placement {
            index: 20 + headers.len() as u32,
            symbol: TEXT,
        })
    };
    unit(config).0.finish().unwrap().place(place).unwrap();
    headers
}

#[test]
fn each_section_is_announced_and_then_its_relocations() {
    assert_eq!(
        headers(X86),
        [
            ".debug_info 13 1 0",
            ".rel.debug_info 8 9 21",
            ".debug_abbrev 6 1 0",
            ".debug_str 0 1 0"
        ]
    );
    assert_eq!(headers(X86_64)[1], ".rela.debug_info 24 4 21");
}

#[test]
fn a_section_with_no_place_stops_the_placing() {
    let mut asked = 0;
    let placed = unit(X86).0.finish().unwrap().place(|header| {
        asked += 1;
        (header.id == SectionId::Info).then_some(Placement {
            index: 1,
            symbol: TEXT,
        })
    });
    assert_eq!(
        (placed.unwrap_err(), asked),
        (Error::NotPlaced(SectionId::Abbrev), 3)
    );
}

#[test]
fn rel_leaves_the_addend_in_its_field_and_rela_takes_it() {
    assert_eq!(
        field_and_entry(X86),
        ("34 00 00 00".into(), "0c 00 00 00 01 05 00 00".into())
    );
    assert_eq!(entry(big(on(Isa::Arm, X86))), "00 00 00 0c 00 00 05 02");
    assert_eq!(entry(on(Isa::Mips, X86)), "0c 00 00 00 02 05 00 00");
    assert_eq!(
        entry(X86_64),
        "0c 00 00 00 00 00 00 00 01 00 00 00 05 00 00 00 34 00 00 00 00 00 00 00"
    );
    let placed = place(with_address(X86_64, TEXT.plus(u64::MAX))).unwrap();
    assert_eq!(
        hex(&placed.sections[0].data[10..]),
        "08 01 00 00 00 00 00 00 00 00 00"
    );
    // The header's field is relocated against the symbol of the third section.
    assert_eq!(
        hex(&placed.sections[1].data[..16]),
        "06 00 00 00 00 00 00 00 0a 00 00 00 13 00 00 00"
    );
}

#[test]
fn the_types_are_those_of_the_elf_supplements() {
    for (isa, four, eight) in [
        (Isa::Arm, elf::R_ARM_ABS32, None),
        (Isa::X86, elf::R_386_32, None),
        (Isa::X86_64, elf::R_X86_64_32, Some(elf::R_X86_64_64)),
        (
            Isa::Aarch64,
            elf::R_AARCH64_ABS32,
            Some(elf::R_AARCH64_ABS64),
        ),
        (Isa::Mips, elf::R_MIPS_32, Some(elf::R_MIPS_64)),
        (Isa::PowerPc, elf::R_PPC_ADDR32, Some(elf::R_PPC64_ADDR64)),
        (Isa::Sparc, elf::R_SPARC_UA32, Some(elf::R_SPARC_UA64)),
        (Isa::RiscV, elf::R_RISCV_32, Some(elf::R_RISCV_64)),
        (Isa::Ia64, elf::R_IA64_DIR32LSB, Some(elf::R_IA64_DIR64LSB)),
    ] {
        let kind = |size| on(isa, X86_64).elf_relocation_type(size).ok();
        assert_eq!(
            [kind(4), kind(8), kind(2)],
            [Some(four), eight, None].map(|kind| kind.map(|kind| kind.0)),
            "{isa:?}"
        );
    }
}

#[test]
fn defect_reloc_rel_for_rela_isa() {
    for (isa, kind) in [
        (Isa::PowerPc, 1),
        (Isa::Sparc, 23),
        (Isa::RiscV, 1),
        (Isa::X86_64, 10),
        (Isa::Ia64, 0x25),
    ] {
        let entry = format!("0c 00 00 00 {kind:02x} 05 00 00 34 00 00 00");
        assert_eq!(field_and_entry(on(isa, X86)), ("00 00 00 00".into(), entry));
        assert_eq!(headers(on(isa, X86))[1], ".rela.debug_info 12 4 21");
    }
}

#[test]
fn defect_reloc_aarch64_ilp32() {
    assert_eq!(
        entry(on(Isa::Aarch64, X86)),
        "0c 00 00 00 01 05 00 00 34 00 00 00"
    );
}

#[test]
fn defect_reloc_mips64_little() {
    let mips = on(Isa::Mips, X86_64);
    assert_eq!(&entry(mips)[24..47], "05 00 00 00 00 00 00 12");
    assert_eq!(&entry(big(mips))[24..47], "00 00 00 05 00 00 00 12");
}

#[test]
fn defect_reloc_ia64_big() {
    assert_eq!(
        entry(big(on(Isa::Ia64, X86))),
        "00 00 00 0c 00 00 05 24 00 00 00 34"
    );
    assert_eq!(
        &entry(big(on(Isa::Ia64, X86_64)))[24..47],
        "00 00 00 05 00 00 00 26"
    );
}

#[test]
fn defect_reloc_64_on_32_bit_isa() {
    for isa in [Isa::X86, Isa::Arm] {
        let placed = |address| place(with_address(on(isa, X86_64), address));
        assert_eq!(
            placed(TEXT.plus(0)).unwrap_err(),
            Error::NoRelocationType { isa, size: 8 }
        );
        placed(Address::absolute(0)).unwrap();
    }
}

#[test]
fn defect_reloc_symbol_truncated() {
    for (config, limit) in [(X86, 1 << 24), (X86_64, 1 << 32)] {
        let placed = |symbol| place(with_address(config, Symbol(symbol).plus(0)));
        assert_eq!(
            placed(limit).unwrap_err(),
            Error::SymbolTooWide(Symbol(limit))
        );
        placed(limit - 1).unwrap();
    }
}

#[test]
fn defect_section_symbol_zero() {
    let nowhere = |_: &Header| {
        Some(Placement {
            index: 0,
            symbol: Symbol::NONE,
        })
    };
    let placed = unit(X86).0.finish().unwrap().place(nowhere).unwrap();
    assert_eq!(hex(&placed.sections[1].data), "06 00 00 00 01 00 00 00");
}

#[test]
fn quirk_symbolic_rel_name() {
    assert_eq!(
        headers(symbolic(on(Isa::Sparc, X86)))[1],
        ".rel.debug_info 8 9 21"
    );
    assert_eq!(
        headers(symbolic(on(Isa::X86, X86_64)))[1],
        ".rela.debug_info 24 4 21"
    );
}

#[test]
fn symbolic_relocations_keep_whole_symbols_and_leave_addends_in_place() {
    let address = Symbol(u64::MAX).plus(0x34);
    let placed = place(with_address(symbolic(X86_64), address)).unwrap();
    let indices: Vec<_> = placed
        .sections
        .iter()
        .map(|section| section.index)
        .collect();
    assert_eq!(
        (indices, placed.sections[0].data[12]),
        (vec![1, 3, 4], 0x34)
    );
    let [list] = &placed.relocations[..] else {
        panic!("{:?}", placed.relocations)
    };
    assert_eq!((list.index, list.applies_to), (2, 1));
    assert_eq!(
        list.iter().collect::<Vec<_>>(),
        [
            (against(6, 4, SectionId::Abbrev, 0), Symbol(0x13)),
            (absolute(12, 8, address), address.symbol)
        ]
    );
}
