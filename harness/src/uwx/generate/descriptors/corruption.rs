//! Makes drawn descriptors malformed.

use crate::text::Bytes;
use crate::uwx::generate::dice::Dice;
use crate::uwx::language::Record;

/// Damages one record: changes a bit, cuts it short, pads its last number, or replaces it.
pub fn corrupt(dice: &mut Dice, records: &mut Vec<Record>) {
    let index = dice.within(0..=records.len() as u64 - 1) as usize;
    let mut bytes = Vec::new();
    records[index].encode(&mut bytes);
    let at = dice.within(0..=bytes.len() as u64 - 1) as usize;
    match dice.below(5) {
        0 => bytes[at] ^= 1 << dice.below(8),
        1 => {
            bytes.truncate(at + 1);
            bytes.resize(at + 1 + usize::from(dice.below(8)), 0x80);
            records.truncate(index + 1);
        }
        2 => {
            let last = bytes.len() - 1;
            bytes[last] |= 0x80;
            bytes.extend((0..dice.pick(&[0, 3, 7, 8, 9])).map(|_| 0x80));
            bytes.push(dice.pick(&[0, 0, 0, 2]));
        }
        3 => bytes = vec![0x80 | dice.below(128), dice.below(24), dice.below(4) * 2],
        _ => bytes = (0..dice.within(1..=6)).map(|_| dice.below(256)).collect(),
    }
    records[index] = Record::Raw {
        bytes: Bytes(bytes),
    };
}
