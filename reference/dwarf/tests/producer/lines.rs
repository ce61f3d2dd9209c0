//! `.debug_line`, byte by byte.

use crate::support::*;

/// The size of a header with no directories and no files.
const HEADER: usize = 26;

const fn row(address: u64, line: u64) -> Row {
    Row::new(address, FileId(1), line)
}

/// What follows `set_line_address(0)` in a program.
fn program(config: Config, add: impl FnOnce(&mut Producer) -> Result<()>) -> String {
    let mut producer = Producer::new(config);
    producer.set_line_address(TEXT.plus(0)).unwrap();
    add(&mut producer).unwrap();
    let start = HEADER + 3 + usize::from(config.address_size.bytes());
    hex_from(&producer.finish().unwrap(), SectionId::Line, start)
}

fn rows(config: Config, rows: &[Row]) -> String {
    program(config, |producer| {
        rows.iter().try_for_each(|&row| producer.add_row(row))
    })
}

#[test]
fn the_header_lists_every_directory_and_file() {
    let mut producer = Producer::new(on(Isa::Arm, X86));
    assert_eq!(producer.add_directory(""), Err(Error::EmptyName));
    assert_eq!(producer.add_file(File::new("")), Err(Error::EmptyName));
    assert_eq!(
        producer.add_file(File::new("a\0")),
        Err(Error::NulInString(1))
    );
    assert_eq!(
        ["d", "d"].map(|name| producer.add_directory(name).unwrap().0),
        [1, 2]
    );
    let file = File {
        name: b"g",
        directory: DirectoryId(9),
        modified: 128,
        size: 3,
    };
    assert_eq!(
        [File::new("f"), file].map(|file| producer.add_file(file).unwrap().0),
        [1, 2]
    );
    producer.set_line_address(TEXT.plus(0x40)).unwrap();
    let sections = producer.finish().unwrap();
    assert_eq!(
        hex_from(&sections, SectionId::Line, 0),
        "2c 00 00 00 02 00 1f 00 00 00 02 01 fb 0e 0a 00 01 01 01 01 00 00 00 01 \
         64 00 64 00 00 66 00 00 00 00 67 00 09 80 01 03 00 00 05 02 40 00 00 00"
    );
    assert_eq!(
        relocations(&sections, SectionId::Line),
        [absolute(44, 4, TEXT.plus(0x40))]
    );
}

#[test]
fn the_instruction_length_follows_the_isa() {
    use Isa::*;
    for (isas, length) in [
        (&[X86, X86_64][..], 1),
        (&[Arm], 2),
        (&[Ia64, Mips, PowerPc, Sparc, Aarch64, RiscV], 4),
    ] {
        for &isa in isas {
            let mut producer = Producer::new(Config::X86_64);
            producer.set_isa(isa).unwrap();
            producer.end_sequence(0).unwrap();
            assert_eq!(
                producer
                    .finish()
                    .unwrap()
                    .get(SectionId::Line)
                    .unwrap()
                    .data()[10],
                length
            );
        }
    }
}

#[test]
fn a_step_takes_the_first_encoding_that_fits() {
    for (address, line, bytes) in [
        (0, 9, "17"),
        (0, 10, "03 09 01"),
        (1, 1, "1d"),
        (1, -4i64 as u64, "18"),
        (1, -5i64 as u64, "03 7a 02 01 01"),
        (17, 3, "ff"),
        (17, 4, "03 03 08 0f"),
        (16, 20, "03 13 02 10 01"),
        (18, 1, "08 1d"),
        (34, 1, "08 fd"),
    ] {
        assert_eq!(rows(X86, &[row(address, line)]), bytes, "{address} {line}");
    }
}

#[test]
fn registers_are_set_only_when_they_change() {
    let first = Row {
        file: FileId(2),
        column: 128,
        is_statement: false,
        basic_block: true,
        ..row(0, 2)
    };
    let second = Row {
        line: 3,
        basic_block: false,
        ..first
    };
    assert_eq!(
        rows(X86, &[first, second, row(0, 4)]),
        "04 02 05 80 01 06 07 10 10 04 01 05 00 06 10"
    );
}

#[test]
fn defect_line_row_lost_in_place() {
    assert_eq!(
        rows(
            X86,
            &[
                row(0, 1),
                Row {
                    column: 3,
                    ..row(0, 1)
                }
            ]
        ),
        "01 05 03 01"
    );
}

#[test]
fn defect_line_row_lost_far() {
    assert_eq!(rows(X86, &[row(0, 2), row(35, 2)]), "10 02 23 01");
}

#[test]
fn defect_line_row_doubled() {
    assert_eq!(rows(X86, &[row(20, 2)]), "03 01 08 39");
}

#[test]
fn defect_line_address_unaligned() {
    let mips = on(Isa::Mips, X86);
    assert_eq!(rows(mips, &[row(6, 2)]), "09 02 00 1e");
    assert_eq!(
        program(big(mips), |producer| producer.end_sequence(7)),
        "09 00 03 02 01 00 01 01"
    );
    assert_eq!(
        program(mips, |producer| producer.end_sequence(1)),
        "09 01 00 00 01 01"
    );
}

#[test]
fn defect_line_advance_wraps() {
    assert_eq!(
        rows(X86_64, &[row(0x1249_2492_4924_924a, 2)]),
        "03 01 02 ca a4 92 c9 a4 92 c9 a4 12 01"
    );
}

#[test]
fn defect_line_sequence_unrelocated() {
    let bytes = program(X86, |producer| {
        producer.add_row(row(0, 2))?;
        producer.end_sequence(4)?;
        producer.add_row(row(8, 3))
    });
    assert_eq!(bytes, "10 02 04 00 01 01 00 05 02 08 00 00 00 11");

    let mut producer = Producer::new(X86);
    producer.end_sequence(4).unwrap();
    assert_eq!(
        producer.add_row(row(8, 3)),
        Err(Error::RowWithoutAddress(8))
    );
}

#[test]
fn quirk_repeat_row_elided() {
    let block = Row {
        basic_block: true,
        ..row(0, 2)
    };
    assert_eq!(
        rows(X86, &[row(0, 2), row(0, 2), block, row(0, 2), block]),
        "10 07 01 07 01"
    );
    let bytes = program(X86, |producer| {
        producer.add_row(row(0, 2))?;
        producer.set_line_address(TEXT.plus(0))?;
        producer.add_row(row(0, 2))
    });
    assert_eq!(bytes, "10 00 05 02 00 00 00 00 01");
}

#[test]
fn quirk_end_must_advance() {
    let bytes = program(X86, |producer| {
        producer.add_row(row(4, 1))?;
        assert_eq!(producer.end_sequence(4), Err(Error::AddressOutOfOrder(4)));
        assert_eq!(
            producer.add_row(row(3, 1)),
            Err(Error::AddressOutOfOrder(3))
        );
        Ok(())
    });
    assert_eq!(bytes, "47");
}

#[test]
fn quirk_address_outlives_its_sequence() {
    let bytes = program(X86, |producer| {
        producer.end_sequence(8)?;
        assert_eq!(
            [producer.add_row(row(7, 1)), producer.end_sequence(8)],
            [7, 8].map(|address| Err(Error::AddressOutOfOrder(address)))
        );
        Ok(())
    });
    assert_eq!(bytes, "02 08 00 01 01");
}

#[test]
fn a_sequence_may_end_with_the_address_space() {
    assert_eq!(
        program(X86, |producer| producer.end_sequence(1 << 32)),
        "02 80 80 80 80 10 00 01 01"
    );
}

#[test]
fn the_longest_row_has_room() {
    let longest = Row {
        address: u64::MAX,
        file: FileId(u64::MAX),
        line: (1 << 63) + 1,
        column: u64::MAX,
        is_statement: false,
        basic_block: true,
    };
    let (ones, zeros) = ("ff ".repeat(8), "80 ".repeat(9));
    assert_eq!(
        rows(on(Isa::Arm, Config::X86_64), &[longest]),
        format!("04 {ones}ff 01 05 {ones}ff 01 06 07 09 01 00 03 {zeros}7f 02 {ones}7f 01")
    );
}

#[test]
fn quirk_no_rows_no_files() {
    let (mut producer, _) = unit(X86);
    producer.add_file(File::new("a.c")).unwrap();
    let sections = producer.finish().unwrap();
    assert_eq!(
        ids(&sections),
        [SectionId::Info, SectionId::Abbrev, SectionId::Str]
    );
    assert!(entries(&sections)[0].attrs().is_empty());
}
