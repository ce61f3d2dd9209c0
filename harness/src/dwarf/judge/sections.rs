//! Whether the sections say what was asked for, all of it and nothing else.

use gimli::{BaseAddresses, CieOrFde, DebugFrame, UnwindSection};

use super::brief;
use crate::api::Verdict;
use crate::dwarf::meaning::{
    Asked, Fact, Kind, Output, Piece, Reading, Relocation, Request, SectionReading,
};

/// A statement, if one is to blame, and what is wrong.
type Objection = (Option<usize>, String);

/// Judges the sections of a producer whose calls all ended as they must.
pub fn judge(request: &Request<'_>, output: &Output<'_>) -> Verdict {
    let was_read = output.pieces.iter().any(Piece::was_read);
    let Some(transform) = request.transform.filter(|_| was_read) else {
        return Verdict::Right;
    };
    let reading = Reading::new(request, output, false);
    let mut verdict = Verdict::Right;
    for &kind in Kind::ALL {
        if output.lacks(kind) && output.section(kind).is_none() {
            continue;
        }
        if let Some(doubt) = doubt(kind, request, output) {
            verdict = Verdict::NotJudged(doubt.into());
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

/// Why a section need not be valid DWARF, if it need not.
fn doubt(kind: Kind, request: &Request<'_>, output: &Output<'_>) -> Option<&'static str> {
    // Abbreviations and names can be no better than the entries.
    let of_entries = matches!(kind, Kind::Info | Kind::Abbrev) || Kind::NAMES.contains(&kind);
    let needed: &[_] = if of_entries {
        &[Kind::Info, Kind::Abbrev, Kind::Str]
    } else {
        &[]
    };
    needed.iter().chain([&kind]).find_map(|&kind| {
        let partial = output
            .lacks(kind)
            .then_some("the caller read only part of the output");
        request.malformed(kind).or(partial)
    })
}

fn compare(asked: &[Asked<'_>], reading: &SectionReading<'_>) -> Result<(), Objection> {
    // The statement of the first fact that is answered at an offset or after it.
    let statement_at = |offset: u64| {
        let mut later = reading
            .items
            .iter()
            .filter(|item| item.span.end as u64 > offset);
        Some(asked.get(later.find_map(|item| item.answers)?)?.statement)
    };
    for (index, &Relocation { offset, .. }) in reading.section.relocations.iter().enumerate() {
        if let Some(fault) = reading.relocation_fault(index) {
            let reason = format!("the relocation at {offset:#x} is wrong: {fault}");
            return Err((statement_at(offset), reason));
        }
    }
    let mut next = 0usize;
    for item in reading.in_order() {
        let offset = item.span.start as u64;
        if let Some(fault) = &item.fault {
            return Err((statement_at(offset), format!("at {offset:#x}, {fault}")));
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
            let [fact, found] = [fact, found].map(brief);
            let reason = format!("`{fact}` was asked for, but {offset:#x} has `{found}`");
            return Err((Some(*statement), reason));
        }
        next = index + 1;
    }
    all_answered(&asked[next..])
}

fn all_answered(unanswered: &[Asked<'_>]) -> Result<(), Objection> {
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
fn gimli_reads_frames(reading: &SectionReading<'_>, output: &Output<'_>) -> Result<(), Objection> {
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
