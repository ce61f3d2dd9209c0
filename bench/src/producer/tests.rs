//! The contenders are given the same content.

use gimli::{BaseAddresses, DebugFrame, EndianSlice, LittleEndian, SectionId, UnwindSection};

use super::content::Unit;
use super::*;

fn sections<U: Unit>(workload: &Workload, start: impl Fn() -> U) -> Vec<Vec<u8>> {
    let mut sections = Vec::new();
    workload.write(start, |bytes| sections.push(bytes.to_vec()));
    sections
}

#[test]
fn our_two_interfaces_write_the_same_bytes() {
    let ours = Functions::linked();
    let library = std::env::current_exe()
        .unwrap()
        .with_file_name("libdwarf.so");
    let made = COMPARED.iter().chain(&SHAPES).map(|(_, make)| make(100));
    for workload in made.chain([imported(&library).unwrap()]) {
        assert!(sections(&workload, || CUnit::new(&ours)) == sections(&workload, RustUnit::new));
    }
}

/// The entries, rows and frames of a unit that has them all, and how many relocations each takes.
fn meaning(sections: &[Vec<u8>]) -> gimli::Result<Vec<String>> {
    let [
        info,
        info_rela,
        abbrev,
        line,
        line_rela,
        frame,
        frame_rela,
        strings,
    ] = sections
    else {
        panic!("{} sections", sections.len());
    };
    let slice = |bytes| EndianSlice::new(bytes, LittleEndian);
    let dwarf = gimli::Dwarf::load(|id| {
        gimli::Result::Ok(slice(match id {
            SectionId::DebugInfo => info,
            SectionId::DebugAbbrev => abbrev,
            SectionId::DebugLine => line,
            _ => &[],
        }))
    })?;
    let header = dwarf.units().next()?.unwrap();
    let abbreviations = dwarf.abbreviations(&header)?;
    let mut meaning = vec![format!(
        "{:?}",
        [info_rela, line_rela, frame_rela, strings].map(Vec::len)
    )];
    let mut entries = header.entries(&abbreviations);
    while let Some(entry) = entries.next_dfs()? {
        let attributes = entry
            .attrs()
            .iter()
            .filter(|it| it.name() != gimli::DW_AT_sibling);
        let attributes: Vec<_> = attributes
            .map(|it| {
                (
                    it.name(),
                    it.udata_value().filter(|&value| value > 0),
                    it.exprloc_value(),
                )
            })
            .collect();
        meaning.push(format!("{} {} {attributes:?}", entry.depth(), entry.tag()));
    }
    let mut rows = dwarf
        .debug_line
        .program(gimli::DebugLineOffset(0), 8, None, None)?
        .rows();
    while let Some((_, row)) = rows.next_row()? {
        meaning.push(format!("{row:?}"));
    }
    let (frame, bases) = (DebugFrame::from(slice(frame)), BaseAddresses::default());
    let mut frames = frame.entries(&bases);
    while let Some(entry) = frames.next()? {
        if let gimli::CieOrFde::Fde(fde) = entry {
            let instructions = fde
                .parse(DebugFrame::cie_from_offset)?
                .instructions(&frame, &bases);
            meaning.push(format!("{:?}", instructions.take(5).collect::<Vec<_>>()));
        }
    }
    Ok(meaning)
}

#[test]
fn gimli_writes_what_we_write() {
    let workload = Workload::Mixed(names(48));
    let ours = meaning(&sections(&workload, RustUnit::new)).unwrap();
    assert_eq!(ours.len(), 1 + 50 + 49 + 3);
    assert_eq!(meaning(&sections(&workload, GimliUnit::new)).unwrap(), ours);
}
