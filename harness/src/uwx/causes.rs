//! Which descriptor records account for each register of a frame.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use lockstep_uwx::record::{BodyRecord, Item, PrologueRecord, Record};

use super::client::{Answer, Client};
use super::language::{Key, Pair, Reg, Reply, Request};
use super::regions::{Regions, Span, saves};
use crate::text::Argument;

/// The most nested regions whose records are named.
const NESTING_SHOWN: usize = 16;

/// What accounts for one frame.
#[derive(Default)]
pub struct Causes {
    /// Where in its function the frame stands.
    pub position: String,
    records: HashMap<Reg, Vec<String>>,
}

impl Causes {
    /// Those of the frame that a lookup of `ip` describes.
    pub fn at(client: &Client, ip: u64) -> Self {
        let (mut causes, answer) = (Self::default(), client.answer(Request::LOOKUP, ip));
        if answer.reply == Reply::FDESC {
            causes.note_keys(&answer);
        } else if let Some(place) = client.place(ip).filter(|_| answer.has_descriptors()) {
            let area = place.area();
            let regions = Regions::read(&area, place.slot);
            causes.note_records(&regions);
            let (slot, start) = (place.slot, place.function.start);
            causes.position = format!("slot {slot} of function {start:#x}{}", remark(&regions));
        }
        causes
    }

    /// The records that bear on the caller's value of a register, the innermost first.
    pub fn of(&self, register: Reg) -> String {
        let records = self.records.get(&register);
        records.map(|all| all.join("; ")).unwrap_or_default()
    }

    fn note(&mut self, register: Reg, record: &dyn Display) {
        let records = self.records.entry(register).or_default();
        records.push(record.to_string());
    }

    fn note_keys(&mut self, answer: &Answer) {
        for pair in &answer.pairs {
            match *pair {
                Pair::Spill(register, _) => self.note(register, &(pair as &dyn Argument)),
                Pair::Number(Key::FSIZE, size) => self.note(Reg::PSP, &format!("fsize:{size}")),
                _ => {}
            }
        }
    }

    fn note_records(&mut self, regions: &Regions<'_>) {
        let restored = regions.current().filter(|span| span.has_restored_sp());
        let is_epilogue =
            |item: &&Item<'_>| matches!(item.record, Record::Body(BodyRecord::Epilogue { .. }));
        if let Some(epilogue) = restored.and_then(|span| span.items.iter().rfind(is_epilogue)) {
            self.note(Reg::PSP, epilogue);
        }
        // A region that has ended hides what outer ones say about the registers that it places.
        let mut hidden = HashSet::new();
        for span in regions.in_force().take(NESTING_SHOWN) {
            for item in &span.items {
                for register in mentioned(&item.record) {
                    if !hidden.contains(&register) {
                        self.note(register, item);
                    }
                }
            }
            if !span.is_current() {
                hidden.extend(span.saves().map(|(register, _)| register));
            }
        }
    }
}

fn mentioned(record: &Record<'_>) -> Vec<Reg> {
    match *record {
        Record::Prologue(PrologueRecord::Time(register, _)) => vec![register.into()],
        Record::Prologue(PrologueRecord::PriunatMemoryTime(_)) => vec![Reg::PRIUNAT],
        Record::Prologue(PrologueRecord::ReturnLink(_)) => vec![Reg::RP],
        _ => saves(record).iter().map(|save| save.0).collect(),
    }
}

/// Why the regions do not describe the slot, if they do not.
fn remark(regions: &Regions<'_>) -> String {
    let mut records = regions.spans.last().into_iter().flat_map(Span::prologue);
    match regions.error {
        Some((error, _)) => format!(", {error}"),
        _ if records.any(|record| matches!(record, PrologueRecord::AbiFrame { .. })) => {
            ", an ABI frame".into()
        }
        _ if regions.current().is_none() => ", past its regions".into(),
        _ => String::new(),
    }
}
