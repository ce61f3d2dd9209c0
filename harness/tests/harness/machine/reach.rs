//! What generated programs reach. A thing is reached if getting it wrong is convicted.

use std::collections::{BTreeSet, HashSet};

use lockstep::api::Verdict;
use lockstep::uwx::Uwx;
use lockstep::uwx::language::*;
use lockstep::uwx::machine::{Entry, Instruction, Machine};
use lockstep::{Api, Scenario, Transcript};

use super::{all_kinds, cases, convicts, kind, verdict_on_reference};
use crate::support::{Sandbox, one_line};

fn settings(statement: &Statement) -> Option<(bool, bool)> {
    match *statement {
        Statement::Machine(Instruction::Machine {
            big_endian, narrow, ..
        }) => Some((big_endian, narrow)),
        _ => None,
    }
}

/// Generated cases with one program, and no deep stack.
fn quick_cases() -> impl Iterator<Item = Scenario<Uwx>> {
    cases(3000).filter(|case| {
        let is_deep = |statement: &_| {
            matches!(
                statement,
                Statement::Machine(Instruction::Recurse { depth: 100.. })
            )
        };
        case.statements().iter().filter_map(settings).count() == 1
            && !case.statements().iter().any(is_deep)
    })
}

#[test]
fn the_reference_is_right_in_both_byte_orders_and_table_widths() {
    let mut seen = BTreeSet::new();
    for case in cases(150) {
        assert_eq!(verdict_on_reference(&case), Verdict::Right, "{case}");
        seen.extend(case.statements().iter().filter_map(settings));
    }
    assert_eq!(seen.len(), 4);
}

/// What the reference gives when it is shown other descriptors than the machine wrote.
fn misled(case: &Scenario<Uwx>, entry: Entry<'_>, records: &[Record]) -> Transcript<Uwx> {
    let function = Setup::Function {
        start: entry.start,
        size: entry.size,
        header: INFO_VERSION,
        name: None,
    };
    let (mut statements, mut origins) = (Vec::new(), Vec::new());
    for (index, statement) in case.statements().iter().enumerate() {
        statements.push(statement.clone());
        if statement.is_stop() {
            statements.push(function.clone().into());
            statements.extend(records.iter().cloned().map(Statement::from));
        }
        origins.resize(statements.len(), index);
    }
    origins.push(case.statements().len());
    let mut transcript = Transcript::of_reference(&Scenario::new(statements));
    transcript
        .events
        .iter_mut()
        .for_each(|(at, _)| *at = origins[*at]);
    transcript
}

/// The records with one left out, or if it starts a region, with that a slot longer.
fn spoil(records: &[Record], index: usize) -> Vec<Record> {
    let mut records = records.to_vec();
    match &mut records[index] {
        Record::R1 { length, .. } => *length += 1,
        Record::R2 { length, .. } | Record::R3 { length, .. } => *length += 1,
        _ => _ = records.remove(index),
    }
    records
}

#[test]
fn every_kind_of_record_decides_a_verdict() {
    let mut missing = all_kinds();
    for case in quick_cases() {
        for entry in Machine::new(case.statements()).entries() {
            for (index, record) in entry.records.iter().enumerate() {
                if missing.contains(&kind(record))
                    && convicts(&case, &misled(&case, entry, &spoil(entry.records, index)))
                {
                    assert!(
                        !convicts(&case, &misled(&case, entry, entry.records)),
                        "{case}"
                    );
                    missing.remove(&kind(record));
                }
            }
        }
        if missing.is_empty() {
            return;
        }
    }
    panic!("nothing depends on {missing:?}");
}

/// Each answer in an event, with the event as it would be if that answer were wrong.
fn falsehoods(event: &Event) -> Vec<(Query, Event)> {
    let &Event::Register {
        register,
        value,
        nat,
        at,
    } = event
    else {
        return Vec::new();
    };
    let with = |value, nat, at| Event::Register {
        register,
        value,
        nat,
        at,
    };
    let mut wrong = Vec::new();
    if let Some(Outcome::Ok(Value([first, second]))) = value {
        let value = Some(Outcome::Ok(Value([first ^ 2, second])));
        wrong.push((Query::Value(register), with(value, nat, at)));
    }
    if let Some(Outcome::Ok(bit)) = nat {
        wrong.push((
            Query::Nat(register),
            with(value, Some(Outcome::Ok(bit ^ 1)), at),
        ));
    }
    if let Some(Outcome::Ok(Location(location))) = at {
        let at = Some(Outcome::Ok(Location(location ^ 16)));
        wrong.push((Query::Location(register), with(value, nat, at)));
    }
    wrong
}

/// Falsifies each of the answers, in the innermost frame or a caller's, until it is convicted.
fn assert_judged(mut missing: Vec<Query>, in_caller: bool) {
    for case in quick_cases() {
        let (transcript, mut tried) = (Transcript::of_reference(&case), HashSet::new());
        let (mut stop, mut stepped) = (None, false);
        for (position, (at, event)) in transcript.events.iter().enumerate() {
            let latest = case.statements()[..*at]
                .iter()
                .rposition(Statement::is_stop);
            stepped &= std::mem::replace(&mut stop, latest) == latest;
            stepped |= *event == Event::Stepped { status: Status::OK };
            for (query, wrong) in falsehoods(event) {
                if stepped == in_caller
                    && missing.contains(&query)
                    && tried.insert(format!("{query:?}"))
                {
                    let altered = Transcript {
                        events: [&transcript.events[..position], &[(*at, wrong)]].concat(),
                        death: None,
                    };
                    if convicts(&case, &altered) {
                        missing.retain(|&other| other != query);
                    }
                }
            }
        }
        if missing.is_empty() {
            return;
        }
    }
    panic!("nothing convicts a wrong {missing:?}");
}

#[test]
fn every_register_is_judged_in_the_innermost_frame() {
    let values = Show::ALL.registers(0).map(Query::Value);
    let nats = [0].into_iter().chain(32..128).map(Reg::gr).map(Query::Nat);
    assert_judged(values.chain(nats).collect(), false);
}

#[test]
fn every_register_that_a_call_preserves_is_judged_in_a_caller() {
    let stacked = (32..128).map(Reg::gr);
    let registers = || {
        (0..16)
            .map(Reg)
            .chain(Reg::preserved())
            .chain(stacked.clone())
    };
    let located = registers().filter(|register| ![Reg::BSP, Reg::PRIUNAT].contains(register));
    let nats = (4..8).map(Reg::gr).chain(stacked.clone()).map(Query::Nat);
    let queries = registers()
        .map(Query::Value)
        .chain(located.map(Query::Location));
    assert_judged(queries.chain(nats).collect(), true);
}

#[test]
fn generated_stacks_are_judged_thousands_of_frames_deep() {
    let is_deep = |statement: &_| {
        matches!(
            statement,
            Statement::Machine(Instruction::Recurse { depth: 2000.. })
        )
    };
    let stepped = |event: &&(usize, Event)| event.1 == Event::Stepped { status: Status::OK };
    let (case, mut transcript) = cases(3000)
        .filter(|case| case.statements().iter().any(is_deep))
        .map(|case| (Transcript::of_reference(&case), case))
        .find_map(|(transcript, case)| {
            (transcript.events.iter().filter(stepped).count() > 2000).then_some((case, transcript))
        })
        .unwrap();
    assert_eq!(Uwx::judge(&case, &transcript), Verdict::Right);

    let steps = transcript
        .events
        .iter()
        .filter(stepped)
        .map(|event| event.0);
    let steps: Vec<_> = steps.collect();
    let walk = steps
        .chunk_by(|one, other| one == other)
        .find(|walk| walk.len() > 1990)
        .unwrap()[0];
    let last_bsp = transcript.events.iter_mut().rfind(|(at, event)| {
        *at == walk
            && matches!(
                event,
                Event::Register {
                    register: Reg::BSP,
                    ..
                }
            )
    });
    let (_, event) = last_bsp.unwrap();
    *event = falsehoods(event).remove(0).1;
    assert!(convicts(&case, &transcript));
}

#[test]
fn answers_that_are_not_registers_are_judged() {
    let program = "alloc 2;save rp r32;save pfs r33;body;call;nop slots=4;stop;add_to_bsp 0x1f0 -700;\
        step;get_funcstart;get_sym_info;get_abi_context_code;walk show=nothing;return;nop;\
        prologue abi=0x101;nop;stop;step;get_abi_context_code";
    let case: Scenario<Uwx> = one_line(program);
    let transcript = Transcript::of_reference(&case);
    assert_eq!(Uwx::judge(&case, &transcript), Verdict::Right);
    let mut convictions = 0;
    for position in 0..transcript.events.len() {
        let mut altered = transcript.clone();
        match &mut altered.events[position].1 {
            Event::Stepped { status } => status.0 ^= 1,
            Event::Number { value: number }
            | Event::Symbol {
                number: Some(number),
                ..
            }
            | Event::Asked {
                request: Request::LOOKUP,
                ip: number,
                ..
            } => *number ^= 1,
            _ => continue,
        }
        assert!(convicts(&case, &altered), "{}", altered.events[position].1);
        convictions += 1;
    }
    assert_eq!(convictions, 13);
}

#[test]
fn a_planted_fault_is_convicted_on_a_short_program() {
    let sandbox = Sandbox::new();
    // Only a walk that the machine sets up has a backing store at such addresses.
    let fault = "
        int uwx_get_nat(struct uwx_env *env, int regid, int *natp) {
            uint64_t bsp = 0;
            int status = REAL(uwx_get_nat)(env, regid, natp);
            uwx_get_reg(env, UWX_REG_BSP, &bsp);
            if (status == UWX_OK && regid == UWX_REG_GR(5) && bsp >> 40 == 0x600010) *natp = 0;
            return status;
        }";
    sandbox.plant("planted.so", lockstep::ApiName::Uwx, fault);
    let ended = sandbox
        .lockstep("fuzz uwx --oracle planted.so --seed 1 --cases 32 --jobs 1 --out out --json");
    let report = ended.exits(1).json();
    let shrunk = sandbox.read(report["findings"][0]["scenario"].as_str().unwrap());
    let case: Scenario<Uwx> = shrunk.parse().unwrap();
    assert!(case.statements().len() <= 10, "{shrunk}");
    assert_eq!(verdict_on_reference(&case), Verdict::Right, "{shrunk}");
    let path = report["findings"][0]["scenario"].as_str().unwrap();
    sandbox
        .lockstep(&format!("show {path} --oracle planted.so"))
        .exits(1)
        .prints("the NaT bit of r5 is 1");
}
