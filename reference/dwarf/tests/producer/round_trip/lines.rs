use std::num::NonZeroU64;

use proptest::collection::vec;
use proptest::prelude::*;

use super::{config, isa, number, seeded};
use crate::support::*;

#[derive(Clone, Copy, Debug)]
enum Step {
    /// Moves forwards by this much.
    SetAddress(u64),
    /// A row whose address is a distance.
    Row(Row),
    /// Ends the sequence one byte further on than this.
    End(u64),
}

fn step() -> impl Strategy<Value = Step> {
    let distance = || prop_oneof![0..150u64, number(24)];
    let line = prop_oneof![3 => 1..16u64, 1 => number(62)];
    let fields = (
        distance(),
        prop_oneof![1..3u64, number(64)],
        line,
        number(9),
        any::<[bool; 2]>(),
    );
    let row = fields.prop_map(
        |(address, file, line, column, [is_statement, basic_block])| {
            Step::Row(Row {
                address,
                file: FileId(file),
                line,
                column,
                is_statement,
                basic_block,
            })
        },
    );
    prop_oneof![8 => row, 1 => distance().prop_map(Step::SetAddress), 1 => distance().prop_map(Step::End)]
}

/// A row, or the address at which a sequence ends.
type Line = std::result::Result<Row, u64>;

/// Takes the steps from `address` on, and returns the lines that a reader should see.
fn take(producer: &mut Producer, mut address: u64, steps: &[Step]) -> Result<Vec<Line>> {
    let (mut lines, mut previous) = (Vec::new(), None);
    producer.set_line_address(TEXT.plus(address))?;
    for &step in steps {
        match step {
            Step::SetAddress(distance) => {
                address += distance;
                producer.set_line_address(TEXT.plus(address))?;
                previous = None;
            }
            Step::Row(row) => {
                address += row.address;
                let row = Row { address, ..row };
                producer.add_row(row)?;
                if previous.replace(Row {
                    basic_block: false,
                    ..row
                }) != Some(row)
                {
                    lines.push(Ok(row));
                }
            }
            Step::End(distance) => {
                address += distance + 1;
                producer.end_sequence(address)?;
                lines.push(Err(address));
                previous = None;
            }
        }
    }
    Ok(lines)
}

fn read(sections: &Sections) -> gimli::Result<Vec<Line>> {
    let address_size = sections.config().address_size.bytes();
    let section = gimli::DebugLine::from(reader(sections, ".debug_line"));
    let mut rows = section
        .program(gimli::DebugLineOffset(0), address_size, None, None)?
        .rows();
    let mut lines = Vec::new();
    while let Some((_, row)) = rows.next_row()? {
        let column = match row.column() {
            gimli::ColumnType::LeftEdge => 0,
            gimli::ColumnType::Column(column) => column.get(),
        };
        lines.push(if row.end_sequence() {
            Err(row.address())
        } else {
            Ok(Row {
                address: row.address(),
                file: FileId(row.file_index()),
                line: row.line().map_or(0, NonZeroU64::get),
                column,
                is_statement: row.is_stmt(),
                basic_block: row.basic_block(),
            })
        });
    }
    Ok(lines)
}

proptest! {
    #![proptest_config(seeded(192))]

    #[test]
    fn rows_read_back(config in config(), start in number(30), steps in vec(step(), 0..40)) {
        let mut producer = Producer::new(config);
        let expected = take(&mut producer, start, &steps)?;
        prop_assert_eq!(read(&producer.finish()?)?, expected);
    }

    #[test]
    fn only_the_last_isa_counts(config in config(), first in isa(), negative: bool, steps in vec(step(), 0..40)) {
        let start = if negative { i32::MIN as u64 } else { 0 };
        let mut outputs = Vec::new();
        for isa in [first, config.isa] {
            let mut producer = Producer::new(on(isa, config));
            take(&mut producer, start, &steps)?;
            producer.set_isa(config.isa)?;
            let sections = producer.finish()?;
            outputs.push((hex_from(&sections, SectionId::Line, 0), relocations(&sections, SectionId::Line)));
        }
        prop_assert_eq!(&outputs[0], &outputs[1]);
    }
}
