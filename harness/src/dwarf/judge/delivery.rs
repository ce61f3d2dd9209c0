//! The transform, its callbacks, and the calls that hand out what it made.

use object::elf;

use super::Judged;
use super::results::{Events, NULL};
use crate::dwarf::meaning::{Kind, Output, Piece, Refusal, Request};
use crate::dwarf::{Call, Event, bindings as c};

const MINUS_1: Event = Event::Returned { value: u64::MAX };
const NOTHING_LEFT: Refusal = Refusal::new(c::DW_DLE_NO_ENTRY, "there is nothing to hand out");
const CALLBACK_FAILED: Refusal = Refusal::new(c::DW_DLE_ELF_SECT_ERR, "the callback failed");
const SYMBOL_TOO_WIDE: Refusal = Refusal::new(c::DW_DLE_ARGUMENT, "a section's symbol is too wide");

/// How far one producer's output has been handed out.
pub struct Delivery<'a> {
    request: &'a Request<'a>,
    output: &'a Output<'a>,
    /// How the first transform must end, once it has: if with an error, with one of these.
    outcome: Option<Result<(), Vec<Refusal>>>,
    read: Counts,
}

/// How much was read since the last rewind.
#[derive(Default)]
struct Counts {
    sections: usize,
    arrays: usize,
}

impl<'a> Delivery<'a> {
    pub fn new(request: &'a Request<'a>, output: &'a Output<'a>) -> Self {
        Self {
            request,
            output,
            outcome: None,
            read: Counts::default(),
        }
    }

    /// Judges a call whose arguments are all there.
    pub fn judge(&mut self, call: &Call, events: &mut Events<'_>) -> Judged {
        match call {
            Call::Transform { read, reenter, .. } => {
                if self.outcome.is_none() {
                    self.outcome = Some(self.callbacks(*reenter, events)?);
                }
                self.transform(*read, events)
            }
            Call::GetSectionBytes { .. } => self.next_section(events),
            Call::GetRelocationInfoCount { .. } => self.count_arrays(events),
            Call::GetRelocationInfo { .. } => self.next_array(events),
            _ => {
                self.read = Counts::default();
                Ok(())
            }
        }
    }

    fn sections(&self) -> impl Iterator<Item = &'a Piece<'a>> + use<'a> {
        self.ready(false)
    }

    fn arrays(&self) -> impl Iterator<Item = &'a Piece<'a>> + use<'a> {
        self.ready(true)
    }

    /// The sections, or else the arrays of relocations, that can be read.
    fn ready(&self, arrays: bool) -> impl Iterator<Item = &'a Piece<'a>> + use<'a> {
        let (target, made) = (self.output.target, self.outcome == Some(Ok(())));
        self.output
            .pieces
            .iter()
            .filter(move |piece| made && piece.is_array(target) == arrays)
    }

    /// Judges the callbacks of the first transform, and decides how that must end.
    fn callbacks(
        &self,
        reenter: bool,
        events: &mut Events<'_>,
    ) -> Judged<Result<(), Vec<Refusal>>> {
        let mut possible = self.request.obstacles.clone();
        for piece in &self.output.pieces {
            events.take("a callback that describes a section", |event| {
                self.describes(event, piece)
            })?;
            if reenter {
                let stored = std::mem::replace(&mut events.report.stored, false);
                events.refused(Refusal::TOO_LATE, &NULL)?;
                events.report.stored = stored;
            }
            if piece.index < 0 {
                possible.push(CALLBACK_FAILED);
                break;
            }
        }
        let must_fail = !possible.is_empty();
        // A symbol that is too wide matters only if it is used, and then the sections show it.
        let Output { target, pieces, .. } = self.output;
        if pieces
            .iter()
            .any(|piece| !target.holds_symbol(piece.symbol))
        {
            possible.push(SYMBOL_TOO_WIDE);
        }
        let failed = matches!(events.peek(), Some(Event::Error { .. } | &MINUS_1));
        Ok(if must_fail || (failed && !possible.is_empty()) {
            Err(possible)
        } else {
            Ok(())
        })
    }

    fn describes(&self, event: &Event, piece: &Piece<'_>) -> bool {
        let &Event::Callback {
            size,
            kind,
            flags: 0,
            link: 0,
            info,
            ..
        } = event
        else {
            return false;
        };
        let header = match piece.explicit_addends {
            None => Some((elf::SHT_PROGBITS, 0)),
            Some(true) => self.relocated(piece).map(|index| (elf::SHT_RELA, index)),
            Some(false) => self.relocated(piece).map(|index| (elf::SHT_REL, index)),
        };
        let is_only = |kind: Kind| {
            let first = self.output.piece(kind, piece.explicit_addends.is_some());
            first.is_some_and(|first| std::ptr::eq(first, piece))
        };
        header.is_some_and(|(right, index)| (kind, info) == (right.0.into(), index as u64))
            && piece.kind.is_some_and(is_only)
            && piece.true_size().is_none_or(|right| size as usize == right)
    }

    /// The index of the section that a table of relocations applies to.
    fn relocated(&self, table: &Piece<'_>) -> Option<i64> {
        Some(self.output.piece(table.kind?, false)?.index)
    }

    fn transform(&mut self, read: bool, events: &mut Events<'_>) -> Judged {
        if let Some(Err(possible)) = &mut self.outcome {
            // The first error that is seen is the one that every later transform must repeat.
            if let Some(Event::Error { code, .. }) = events.peek()
                && let Some(&seen) = possible.iter().find(|refusal| refusal.code == *code)
            {
                *possible = vec![seen];
            }
            return events.refused(possible[0], &MINUS_1);
        }
        self.read = Counts::default();
        let count = self.sections().count();
        events.expect(&Event::Returned {
            value: count as u64,
        })?;
        if read {
            (0..count).try_for_each(|_| self.next_section(events))?;
            if self.output.target.symbolic {
                self.count_arrays(events)?;
                (0..self.arrays().count()).try_for_each(|_| self.next_array(events))?;
            }
        }
        Ok(())
    }

    fn next_section(&mut self, events: &mut Events<'_>) -> Judged {
        let Some(piece) = self.sections().nth(self.read.sections) else {
            return events.refused(NOTHING_LEFT, &NULL);
        };
        self.read.sections += 1;
        events.take(format_args!("section {}, {:?}", piece.index, piece.name), |event| {
            matches!(event, Event::Section { index, bytes } if *index == piece.index && piece.bytes == Some(&bytes.0))
        })
    }

    fn count_arrays(&self, events: &mut Events<'_>) -> Judged {
        if !self.output.target.symbolic {
            return events.refused(NOTHING_LEFT, &MINUS_1);
        }
        let (count, version) = (self.arrays().count() as u64, c::DWARF_DRD_BUFFER_VERSION);
        events.expect(&Event::RelocationCount { count, version })
    }

    fn next_array(&mut self, events: &mut Events<'_>) -> Judged {
        let Some(piece) = self.arrays().nth(self.read.arrays) else {
            return events.refused(NOTHING_LEFT, &MINUS_1);
        };
        self.read.arrays += 1;
        events.take(format_args!("relocations {}, {:?}", piece.index, piece.name), |event| {
            matches!(event, Event::Relocations { index, link, entries }
                if *index == piece.index && Some(*link) == self.relocated(piece) && piece.entries == Some(entries))
        })
    }
}
