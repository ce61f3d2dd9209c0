//! Draws the descriptors of one function.

mod body;
mod corruption;
mod prologue;

use super::dice::{Dice, Feature::*};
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
            corruption::corrupt(dice, &mut function.records);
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
                Record::spill(predicate, register, base, offset, time)
            } else {
                let target = match dice.below(16) {
                    0..3 => Reg::gr(0),
                    3 => Reg(dice.below(16).into()),
                    4..7 => Reg::br(dice.below(9)),
                    7 => Reg::fr(dice.below(128)),
                    8..15 if register.is_float() => Reg::fr(dice.below(128)),
                    _ => Reg::gr(Self::gr(dice)),
                };
                Record::copy(predicate, register, target, time)
            });
        }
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
