//! The machine runs only programs that keep the conventions, whatever it is given.

use lockstep::api::Verdict;
use lockstep::uwx::Uwx;
use lockstep::uwx::language::Statement;
use lockstep::uwx::machine::Machine;
use lockstep::{Api, Scenario, Transcript};
use proptest::prelude::*;
use proptest::sample::Index;

use super::{cases, verdict_on_reference};
use crate::support::{config, one_line};

#[test]
fn a_statement_that_breaks_a_convention_is_left_out_with_its_reason() {
    let guarded = (1..=33).map(|predicate| format!("move b1 r2 predicate={predicate}"));
    let guarded = guarded.collect::<Vec<_>>().join(";");
    for (program, reason) in [
        (guarded.as_str(), "over 32 saves"),
        ("move b1 b2", "two values"),
        ("move b1 b0", "two values"),
        ("call", "a call would overwrite"),
        (
            "alloc 1 outputs=1;save rp r32;save pfs r33;call",
            "a call would overwrite",
        ),
        ("return", "has no `call`"),
        ("save rp r32", "outside the frame"),
        ("save rp r12", "have other uses"),
        ("save rp r2;save pfs r2", "two values"),
        ("save rp sp+16", "outside the frame"),
        ("save rp sp+8;save pfs psp+8", "two values"),
        ("plan [r4] psp+16", "ar.unat"),
        ("move f2 r2", "does not fit"),
        ("body;save rp r2", "belong in a prologue"),
        ("body copy=1", "no such label"),
        ("lower_sp 8", "multiple of 16"),
        ("lower_sp 0xfffffffffffffff0", "at most 2^40"),
        ("alloc 255 outputs=255", "at most 96"),
        ("alloc 8 rotating=8;save rp r32;rotate 1", "would rename"),
        ("plan [rp pfs] r127", "last register"),
        ("plan [f2] psp-9223372036854775808", "outside the frame"),
        ("nop slots=4294967295", "limits"),
        ("alloc 2;save rp r32;save pfs r33;recurse 65535", "limits"),
    ] {
        let scenario: Scenario<Uwx> = one_line(&format!("{program};stop;walk"));
        let last = scenario.statements().len() - 3;
        let refusal = Machine::new(scenario.statements()).refusal(last);
        assert!(
            refusal.is_some_and(|refusal| refusal.contains(reason)),
            "{program}: {refusal:?}"
        );

        let transcript = Transcript::of_reference(&scenario);
        let verdict = Uwx::judge(&scenario, &transcript);
        assert!(
            matches!(&verdict, Verdict::NotJudged(why) if why.contains(reason)),
            "{program}: {verdict:?}"
        );
        assert!(
            Uwx::decode(&scenario, &transcript)
                .to_string()
                .contains(reason),
            "{program}"
        );
    }
}

#[test]
fn nothing_is_judged_that_the_machine_does_not_know() {
    for program in [
        "init_context 0x100;walk",
        "stop",
        "stop;set_reg rp 1;walk",
        "stop;get_reg r100",
    ] {
        let verdict = verdict_on_reference(&one_line(program));
        assert!(
            matches!(verdict, Verdict::NotJudged(_)),
            "{program}: {verdict:?}"
        );
    }
}

#[test]
fn a_word_in_a_spilled_floating_point_register_is_found_in_its_significand() {
    for order in ["false", "true"] {
        let program = format!(
            "machine big_endian={order};alloc 2;save rp r32;save pfs r33;lower_sp 32;\
             move f2 psp-16;move b4 f2;body;recurse 1;stop;walk"
        );
        assert_eq!(verdict_on_reference(&one_line(&program)), Verdict::Right);
    }
}

/// The instructions of some generated programs.
fn instructions() -> Vec<Statement> {
    let statements = cases(200).flat_map(|case| case.statements().to_vec());
    let is_slow = |statement: &Statement| {
        statement
            .to_string()
            .strip_prefix("recurse ")
            .is_some_and(|depth| depth.len() > 2)
    };
    let is_wanted = |statement: &_| {
        matches!(statement, Statement::Machine(_)) && !statement.is_stop() && !is_slow(statement)
    };
    statements.filter(is_wanted).collect()
}

/// Runs of instructions are spliced at random, with a stop after each instruction.
#[test]
fn no_sequence_of_instructions_convicts_the_reference() {
    let (pool, question) = (instructions(), one_line::<Uwx>("stop;walk"));
    proptest!(config(100), |(runs in prop::collection::vec((any::<Index>(), 1..12usize), 1..12))| {
        let spliced = runs.iter().flat_map(|(start, length)| pool.iter().skip(start.index(pool.len())).take(*length));
        let stopped = spliced.flat_map(|instruction| [instruction].into_iter().chain(question.statements()));
        let scenario = Scenario::<Uwx>::new(stopped.cloned().collect());
        let verdict = verdict_on_reference(&scenario);
        prop_assert!(!matches!(verdict, Verdict::Wrong { .. }), "{verdict:?}\n{scenario}");
    });
}
