//! Whether the sections say what was asked for, all of it and nothing else.

use gimli::{BaseAddresses, CieOrFde, DebugFrame, UnwindSection};

use super::brief;
use crate::api::Verdict;
use crate::dwarf::meaning::{Asked, Fact, Kind, Output, Piece, Reading, Request, SectionReading};

/// A statement, if one is to blame, and what is wrong.
type Blame = (Option<usize>, String);

/// Judges the sections of a producer whose calls all ended as they must.
pub fn judge(request: &Request<'_>, output: &Output<'_>) -> Verdict {
    let Some(transform) = request
        .transform
        .filter(|_| output.pieces.iter().any(Piece::was_read))
    else {
        return Verdict::Right;
    };
    if !output.pieces.iter().all(Piece::was_read) {
        return Verdict::NotJudged("only some of the sections were read".into());
    }
    let reading = Reading::new(request, output, false);
    let mut verdict = Verdict::Right;
    for &kind in Kind::ALL {
        // Abbreviations and names can be no better than the entries.
        let source = if kind == Kind::Abbrev || Kind::NAMES.contains(&kind) {
            Kind::Info
        } else {
            kind
        };
        if let Some((_, how)) = request
            .malformed
            .iter()
            .find(|(malformed, _)| *malformed == source)
        {
            verdict = Verdict::NotJudged((*how).into());
            continue;
        }
        let asked = if kind == Kind::Str {
            &[]
        } else {
            request.facts(kind)
        };
        let found = match reading.section(kind) {
            Some(section) => {
                compare(asked, section).and_then(|()| gimli_reads_frames(section, output))
            }
            None => all_answered(asked),
        };
        if let Err((statement, reason)) = found {
            let (statement, reason) = (
                statement.unwrap_or(transform),
                format!("{}: {reason}", kind.name()),
            );
            return Verdict::Wrong { statement, reason };
        }
    }
    verdict
}

fn compare(asked: &[Asked<'_>], reading: &SectionReading<'_>) -> Result<(), Blame> {
    // The statement of the first fact that an item or one after it answers.
    let statement_at = |item: usize| {
        let index = reading.items[item..].iter().find_map(|item| item.answers)?;
        asked.get(index).map(|asked| asked.statement)
    };
    for (index, relocation) in reading.section.relocations.iter().enumerate() {
        if let Some(fault) = reading.relocation_fault(index) {
            let item = reading
                .items
                .iter()
                .position(|item| item.span.end as u64 > relocation.offset);
            let reason = format!(
                "the relocation at {:#x} is wrong: {fault}",
                relocation.offset
            );
            return Err((item.and_then(statement_at), reason));
        }
    }
    let mut next = 0usize;
    for (position, item) in reading.items.iter().enumerate() {
        let offset = item.span.start;
        if let Some(fault) = &item.fault {
            return Err((statement_at(position), format!("at {offset:#x}, {fault}")));
        }
        let Some(found) = item.meaning() else {
            continue;
        };
        let Some(index) = item.answers else {
            let statement = asked
                .get(next.saturating_sub(1))
                .map(|asked| asked.statement);
            return Err((
                statement,
                format!("`{}` at {offset:#x} was not asked for", brief(found)),
            ));
        };
        all_answered(&asked[next..index])?;
        let Asked { fact, statement } = &asked[index];
        if fact != found {
            let reason = format!(
                "`{}` was asked for, but {offset:#x} has `{}`",
                brief(fact),
                brief(found)
            );
            return Err((Some(*statement), reason));
        }
        next = index + 1;
    }
    all_answered(&asked[next..])
}

fn all_answered(unanswered: &[Asked<'_>]) -> Result<(), Blame> {
    unanswered
        .first()
        .map_or(Ok(()), |Asked { fact, statement }| {
            Err((
                Some(*statement),
                format!("`{}` was asked for, but is missing", brief(fact)),
            ))
        })
}

/// Has gimli parse `.debug_frame` as well, unless an augmentation gives it a layout of its own.
fn gimli_reads_frames(reading: &SectionReading<'_>, output: &Output<'_>) -> Result<(), Blame> {
    let augmented = |fact: &Fact<'_>| matches!(fact, Fact::Cie { augmentation, .. } if !augmentation.0.is_empty());
    let mut facts = reading.items.iter().filter_map(|item| item.fact.as_ref());
    if reading.section.kind != Kind::Frame || facts.any(augmented) {
        return Ok(());
    }
    let mut section = DebugFrame::from(output.slice(Kind::Frame));
    section.set_address_size(output.target.address_size);
    section.set_vendor(gimli::Vendor::AArch64);
    let bases = BaseAddresses::default();
    let parsed = section.entries(&bases).try_for_each(|entry| {
        let mut instructions = match entry? {
            CieOrFde::Cie(cie) => cie.instructions(&section, &bases),
            CieOrFde::Fde(fde) => fde
                .parse(DebugFrame::cie_from_offset)?
                .instructions(&section, &bases),
        };
        match instructions.find_map(Result::err) {
            // gimli's registers have 16 bits.
            None | Some(gimli::Error::UnsupportedRegister(_)) => Ok(()),
            Some(error) => Err(error),
        }
    });
    parsed.map_err(|error| (None, format!("gimli refuses it: {error}")))
}
