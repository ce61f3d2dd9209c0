//! Draws the descriptors of one function.

use super::dice::{Dice, Feature::*};
use crate::text::Bytes;
use crate::uwx::language::*;

/// A function's records, and the slots at which they change something.
#[derive(Default)]
pub struct Descriptors {
    pub records: Vec<Record>,
    pub turns: Vec<u64>,
    /// The slots of all regions.
    pub slots: u64,
    open_prologues: u64,
    /// Each label with the prologues that were open at it.
    labels: Vec<(u64, u64)>,
}

/// The records that give a special register its time, and its place in a register, at an offset
/// from psp, and at one from sp.
type Special = (Subtype, P3Kind, Option<Subtype>, Subtype);

#[derive(Clone, Copy)]
enum Subtype {
    P7(P7Kind),
    P8(P8Kind),
}
use Subtype::{P7, P8};

impl Subtype {
    fn with(self, operand: u64) -> Record {
        match self {
            P7(kind) => Record::P7 {
                kind,
                operand,
                size: 0,
            },
            P8(kind) => Record::P8 { kind, operand },
        }
    }
}

/// rp and pfs come first, and the two that libuwx refuses come last.
#[rustfmt::skip]
const SPECIALS: [Special; 12] = [
    (P7(P7Kind::RP_WHEN), P3Kind::RP_GR, Some(P7(P7Kind::RP_PSPREL)), P8(P8Kind::RP_SPREL)),
    (P7(P7Kind::PFS_WHEN), P3Kind::PFS_GR, Some(P7(P7Kind::PFS_PSPREL)), P8(P8Kind::PFS_SPREL)),
    (P7(P7Kind::MEM_STACK_V), P3Kind::PSP_GR, None, P7(P7Kind::PSP_SPREL)),
    (P7(P7Kind::PREDS_WHEN), P3Kind::PREDS_GR, Some(P7(P7Kind::PREDS_PSPREL)), P8(P8Kind::PREDS_SPREL)),
    (P7(P7Kind::LC_WHEN), P3Kind::LC_GR, Some(P7(P7Kind::LC_PSPREL)), P8(P8Kind::LC_SPREL)),
    (P7(P7Kind::UNAT_WHEN), P3Kind::UNAT_GR, Some(P7(P7Kind::UNAT_PSPREL)), P8(P8Kind::UNAT_SPREL)),
    (P7(P7Kind::FPSR_WHEN), P3Kind::FPSR_GR, Some(P7(P7Kind::FPSR_PSPREL)), P8(P8Kind::FPSR_SPREL)),
    (P8(P8Kind::RNAT_WHEN), P3Kind::RNAT_GR, Some(P8(P8Kind::RNAT_PSPREL)), P8(P8Kind::RNAT_SPREL)),
    (P8(P8Kind::PRIUNAT_WHEN_GR), P3Kind::PRIUNAT_GR, Some(P8(P8Kind::PRIUNAT_PSPREL)), P8(P8Kind::PRIUNAT_SPREL)),
    (P8(P8Kind::PRIUNAT_WHEN_MEM), P3Kind::PRIUNAT_GR, Some(P8(P8Kind::PRIUNAT_PSPREL)), P8(P8Kind::PRIUNAT_SPREL)),
    (P8(P8Kind::BSP_WHEN), P3Kind::BSP_GR, Some(P8(P8Kind::BSP_PSPREL)), P8(P8Kind::BSP_SPREL)),
    (P8(P8Kind::BSPSTORE_WHEN), P3Kind::BSPSTORE_GR, Some(P8(P8Kind::BSPSTORE_PSPREL)), P8(P8Kind::BSPSTORE_SPREL)),
];

/// The longest prologue that gets a spill mask.
const LONGEST_MASK: u64 = 300;

impl Descriptors {
    /// One bundle that keeps rp and pfs from this register upward.
    pub fn plain(gr: u8) -> Self {
        let prologue = Record::R2 {
            mask: 12,
            gr,
            length: 0,
        };
        let records = vec![
            prologue,
            Record::R1 {
                region: Region::BODY,
                length: 3,
            },
        ];
        Self {
            records,
            slots: 3,
            ..Self::default()
        }
    }

    pub fn draw(dice: &mut Dice) -> Self {
        let mut function = Self::default();
        let many = dice.uses(NestedPrologues) || dice.uses(Labels);
        let regions = match dice.below(16) {
            15 if many => dice.within(8..=48),
            _ if many => dice.within(2..=7),
            _ => 2,
        };
        let prologue_odds = dice.pick(&[2, 2, 1, 4]);
        for region in 0..regions {
            let nested = region + 1 < regions && dice.rolls(NestedPrologues, prologue_odds);
            let length = if region == 0 && !dice.one_in(16) || nested {
                function.prologue(dice)
            } else {
                function.body(dice)
            };
            function.slots = function.slots.saturating_add(length);
            function.turns.push(function.slots);
        }
        if dice.rolls(Corruption, 2) {
            function.corrupt(dice);
        }
        function
    }

    fn length(dice: &mut Dice) -> u64 {
        match dice.below(8) {
            7 if dice.uses(LongRegions) => dice.operand(200),
            6 => dice.pick(&[0, 1, 30, 31, 32, 33]),
            _ => dice.within(1..=12),
        }
    }

    fn header(dice: &mut Dice, region: Region, length: u64) -> Record {
        if length < 32 && !dice.one_in(8) {
            return Record::R1 {
                region,
                length: length as u8,
            };
        }
        let any_body = region == Region::BODY && dice.one_in(8);
        Record::R3 {
            region: if any_body {
                Region(2 + dice.below(2))
            } else {
                region
            },
            length,
        }
    }

    /// A time in the current region, or at times past it.
    fn time(&mut self, dice: &mut Dice, length: u64) -> u64 {
        let time = match dice.one_in(16) {
            true => dice.operand(length.saturating_add(2)),
            false => dice.within(0..=length.saturating_sub(1)),
        };
        self.turns
            .push(self.slots.saturating_add(time).saturating_add(1));
        time
    }

    fn offset(dice: &mut Dice) -> u64 {
        dice.operand(80) & if dice.rolls(WildOperands, 8) { !0 } else { !1 }
    }

    /// The number of a general register that holds a saved value.
    fn gr(dice: &mut Dice) -> u8 {
        match dice.below(32) {
            24.. if dice.uses(Oddities) => dice.pick(&[0, 1, 3, 4, 5, 6, 7, 12, 127]),
            23 => 8 + dice.below(24),
            20..23 => 32 + dice.below(92),
            _ => 32 + dice.below(12),
        }
    }

    fn prologue(&mut self, dice: &mut Dice) -> u64 {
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
        for (index, &special) in SPECIALS.iter().enumerate() {
            let in_header = index < 4 && header_mask & 8 >> index != 0;
            let saved = match index {
                0 | 1 => dice.one_in(2),
                10.. => dice.rolls(RareRecords, 6),
                _ => in_header && dice.one_in(2) || dice.rolls(SpecialSaves, 5),
            };
            if saved {
                self.save_special(dice, special, in_header, length, &mut records);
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
        special: Special,
        in_header: bool,
        length: u64,
        records: &mut Vec<Record>,
    ) {
        let (when, kind, from_psp, from_sp) = special;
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
        let is_late = matches!(when, P8(P8Kind::PRIUNAT_WHEN_MEM)) && dice.one_in(4);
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
            records.push(P7(P7Kind::SPILL_BASE).with(Self::offset(dice)));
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

    fn body(&mut self, dice: &mut Dice) -> u64 {
        let length = Self::length(dice);
        self.records.push(Self::header(dice, Region::BODY, length));
        let mut records = Vec::new();
        while dice.rolls(Labels, 2) && records.len() < 6 {
            let copy = !self.labels.is_empty() && dice.one_in(2);
            let (action, label) = if copy {
                let (label, open) = dice.pick(&self.labels);
                self.open_prologues = open;
                (StateAction::COPY, label)
            } else if dice.one_in(40) {
                (StateAction::COPY, dice.operand(3))
            } else {
                let label = if dice.one_in(4) {
                    dice.operand(40)
                } else {
                    dice.within(0..=3)
                };
                self.labels.retain(|&(old, _)| old != label);
                self.labels.push((label, self.open_prologues));
                (StateAction::LABEL, label)
            };
            records.push(match label < 32 && !dice.one_in(4) {
                true => Record::B1 {
                    action,
                    label: label as u8,
                },
                false => Record::B4 { action, label },
            });
        }
        let mut popped = 0;
        for odds in [2, 16] {
            if (self.open_prologues > 0 || dice.one_in(16)) && dice.rolls(Epilogues, odds) {
                let time = self.time(dice, length);
                let restored = self.slots.saturating_add(length).saturating_sub(time);
                self.turns.push(restored.saturating_add(1));
                let count = match dice.one_in(24) {
                    true => dice.operand(33),
                    false => dice.within(0..=self.open_prologues.saturating_sub(1)),
                };
                popped = count.saturating_add(1);
                records.push(match count < 32 && !dice.one_in(4) {
                    true => Record::B2 {
                        time,
                        count: count as u8,
                    },
                    false => Record::B3 { time, count },
                });
            }
        }
        self.open_prologues = self.open_prologues.saturating_sub(popped);
        self.general_records(dice, length, &mut records);
        self.records.append(&mut records);
        length
    }

    /// X records, which either kind of region may have.
    fn general_records(&mut self, dice: &mut Dice, length: u64, records: &mut Vec<Record>) {
        let count = if dice.rolls(RareRecords, 2) {
            dice.within(1..=4)
        } else {
            0
        };
        let mut register = saved_register(dice);
        for _ in 0..count {
            if !dice.one_in(3) {
                register = saved_register(dice);
            }
            let time = self.time(dice, length);
            let predicate = dice.maybe(2, |dice| dice.below(64));
            records.push(if dice.one_in(2) {
                let (base, offset) = (Base(dice.below(2)), Self::offset(dice));
                match predicate {
                    None => Record::X1 {
                        register,
                        base,
                        offset,
                        time,
                    },
                    Some(predicate) => Record::X3 {
                        predicate,
                        register,
                        base,
                        offset,
                        time,
                    },
                }
            } else {
                let target = match dice.below(16) {
                    0..3 => Reg::gr(0),
                    3 => Reg(dice.below(16).into()),
                    4..7 => Reg::br(dice.below(9)),
                    7 => Reg::fr(dice.below(128)),
                    8..15 if register.is_float() => Reg::fr(dice.below(128)),
                    _ => Reg::gr(Self::gr(dice)),
                };
                match predicate {
                    None => Record::X2 {
                        register,
                        target,
                        time,
                    },
                    Some(predicate) => Record::X4 {
                        predicate,
                        register,
                        target,
                        time,
                    },
                }
            });
        }
    }

    /// Damages one record: changes a bit, cuts it short, pads its last number, or replaces it.
    fn corrupt(&mut self, dice: &mut Dice) {
        let index = dice.within(0..=self.records.len() as u64 - 1) as usize;
        let mut bytes = Vec::new();
        self.records[index].encode(&mut bytes);
        let at = dice.within(0..=bytes.len() as u64 - 1) as usize;
        match dice.below(5) {
            0 => bytes[at] ^= 1 << dice.below(8),
            1 => {
                bytes.truncate(at + 1);
                bytes.resize(at + 1 + usize::from(dice.below(8)), 0x80);
                self.records.truncate(index + 1);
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
        self.records[index] = Record::Raw {
            bytes: Bytes(bytes),
        };
    }
}

/// A register that a frame can save, or at times its neighbour, which it cannot.
pub fn saved_register(dice: &mut Dice) -> Reg {
    let register = match dice.below(4) {
        0 => Reg::gr(4 + dice.below(4)),
        1 => dice.pick(&X_SPECIALS),
        _ => Reg::preserved()
            .nth(dice.below(29).into())
            .unwrap_or(Reg::RP),
    };
    Reg(register.0
        + if dice.one_in(32) {
            dice.pick(&[1, -1])
        } else {
            0
        })
}
