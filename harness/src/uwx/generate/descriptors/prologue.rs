//! Draws a prologue region: where it saves registers, and when.

use super::Descriptors;
use crate::uwx::generate::dice::{Dice, Feature::*};
use crate::uwx::language::*;

/// The special registers. Those of an R2 header come first, and the two that libuwx refuses come
/// last. The primary UNaT has two times: for a register, then for memory.
const SPECIALS: [Reg; 12] = [
    Reg::RP,
    Reg::PFS,
    Reg::PSP,
    Reg::PREDS,
    Reg::LC,
    Reg::UNAT,
    Reg::FPSR,
    Reg::RNAT,
    Reg::PRIUNAT,
    Reg::PRIUNAT,
    Reg::BSP,
    Reg::BSPSTORE,
];
/// The place of the second of those.
const PRIUNAT_IN_MEMORY: usize = 9;

/// The longest prologue that gets a spill mask.
const LONGEST_MASK: u64 = 300;

impl Descriptors {
    /// Adds a prologue, and gives its length.
    pub(super) fn prologue(&mut self, dice: &mut Dice) -> u64 {
        let length = Self::length(dice);
        let mut records = Vec::new();
        let mut header_mask = 0;
        if dice.one_in(3) {
            header_mask = dice.below(16);
            self.records.push(Record::R2 {
                mask: header_mask,
                gr: Self::gr(dice),
                length,
            });
        } else {
            self.records
                .push(Self::header(dice, Region::PROLOGUE, length));
        }

        if dice.one_in(2) {
            let (operand, size) = (self.time(dice, length), dice.operand(40));
            records.push(Record::P7 {
                kind: P7Kind::MEM_STACK_F,
                operand,
                size,
            });
        }
        for (index, &register) in SPECIALS.iter().enumerate() {
            let in_header = index < 4 && header_mask & 8 >> index != 0;
            let saved = match index {
                0 | 1 => dice.one_in(2),
                10.. => dice.rolls(RareRecords, 6),
                _ => in_header && dice.one_in(2) || dice.rolls(SpecialSaves, 5),
            };
            if saved {
                let mut kinds = SaveKinds::of(register).expect("the register is special");
                if index == PRIUNAT_IN_MEMORY {
                    kinds.time = Subtype::P8(P8Kind::PRIUNAT_WHEN_MEM);
                }
                self.save_special(dice, kinds, in_header, length, &mut records);
            }
        }
        self.save_preserved(dice, length, &mut records);
        if dice.rolls(Oddities, 4) || self.open_prologues == 0 && dice.one_in(24) {
            let register = if dice.one_in(8) {
                dice.below(128)
            } else {
                dice.below(8)
            };
            records.push(Record::P3 {
                kind: P3Kind::RP_BR,
                register,
            });
        }
        if dice.rolls(Answers, 24) {
            records.push(Record::P10 {
                abi: dice.edge(8) as u8,
                context: dice.edge(8) as u8,
            });
        }
        self.general_records(dice, length, &mut records);
        if dice.one_in(2) {
            dice.shuffle(&mut records);
        }
        self.records.append(&mut records);
        self.open_prologues += 1;
        length
    }

    fn save_special(
        &mut self,
        dice: &mut Dice,
        kinds: SaveKinds,
        in_header: bool,
        length: u64,
        records: &mut Vec<Record>,
    ) {
        let SaveKinds {
            time: when,
            in_register: kind,
            from_psp,
            from_sp,
        } = kinds;
        let places = match dice.below(12) {
            _ if dice.rolls(Oddities, 3) => 0,
            11 => 2,
            0..8 if in_header => 0,
            _ => 1,
        };
        // Compilers keep rp and pfs in registers.
        let in_memory = if matches!(kind, P3Kind::RP_GR | P3Kind::PFS_GR) {
            5
        } else {
            2
        };
        for _ in 0..places {
            records.push(match (dice.one_in(in_memory), from_psp) {
                (false, _) => Record::P3 {
                    kind,
                    register: Self::gr(dice),
                },
                (true, Some(from_psp)) if dice.one_in(2) => from_psp.with(Self::offset(dice)),
                (true, _) => from_sp.with(Self::offset(dice)),
            });
        }
        // The primary UNaT goes to memory after the spills, which may be after the prologue.
        let is_late = matches!(when, Subtype::P8(P8Kind::PRIUNAT_WHEN_MEM)) && dice.one_in(4);
        let reach = length.saturating_add(if is_late { 16 } else { 0 });
        for _ in 0..dice.pick(&[1, 1, 1, 1, 0, 0, 2]) {
            records.push(when.with(self.time(dice, reach)));
        }
    }

    fn save_preserved(&mut self, dice: &mut Dice, length: u64, records: &mut Vec<Record>) {
        if length > LONGEST_MASK && !dice.uses(Oddities) {
            return;
        }
        // Unless the case is odd, the spill mask has a slot for every save.
        let mut marks = Vec::new();
        let mut mask = |dice: &mut Dice, bits: u32, mark: Mark| {
            let mut mask = (dice.word() & if dice.one_in(2) { dice.word() } else { !0 }) as u32;
            mask &= (1 << bits) - 1;
            while !dice.uses(Oddities)
                && (marks.len() as u64 + u64::from(mask.count_ones())) > length
            {
                mask &= !(1 << dice.pick(&[mask.trailing_zeros(), mask.ilog2()]));
            }
            marks.extend((0..mask.count_ones()).map(|_| mark));
            mask
        };
        let before = records.len();
        if dice.rolls(SpillArea, 3) {
            records.push(Record::P5 {
                grs: mask(dice, 4, Mark::GR) as u8,
                frs: mask(dice, 20, Mark::FR),
            });
        }
        for (kind, mark) in [(P6Kind::GR_MEM, Mark::GR), (P6Kind::FR_MEM, Mark::FR)] {
            if dice.rolls(SpillArea, 4) {
                records.push(Record::P6 {
                    kind,
                    mask: mask(dice, 4, mark) as u8,
                });
            }
        }
        if dice.rolls(SpillArea, 3) {
            records.push(Record::P1 {
                brs: mask(dice, 5, Mark::BR) as u8,
            });
        }
        while dice.rolls(RegisterRuns, 3) && records.len() < before + 8 {
            records.push(match dice.one_in(2) {
                true => Record::P2 {
                    brs: mask(dice, 5, Mark::BR) as u8,
                    gr: Self::gr(dice),
                },
                false => Record::P9 {
                    grs: mask(dice, 4, Mark::GR) as u8,
                    gr: Self::gr(dice),
                },
            });
        }
        if records.len() == before {
            return;
        }
        if dice.one_in(3) {
            records.push(Subtype::P7(P7Kind::SPILL_BASE).with(Self::offset(dice)));
        }
        if length <= LONGEST_MASK && !dice.rolls(Oddities, 3) {
            while dice.one_in(6) {
                marks.push(Mark(dice.below(4)));
            }
            marks.resize(length as usize, Mark::NONE);
            dice.shuffle(&mut marks);
            self.turns
                .extend((1..length.min(8)).map(|slot| self.slots.saturating_add(slot)));
            marks.extend((length..length.next_multiple_of(4)).map(|_| Mark(dice.below(4))));
            records.push(Record::P4 { marks });
        }
    }
}
