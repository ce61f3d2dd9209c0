//! Draws a body region: its labels, copied states and epilogues.

use super::Descriptors;
use crate::uwx::generate::dice::{Dice, Feature::*};
use crate::uwx::language::*;

impl Descriptors {
    /// Adds a body, and gives its length.
    pub(super) fn body(&mut self, dice: &mut Dice) -> u64 {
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
}
