//! The judge of producers, and the decoded listing that rests on the same reading.

use std::collections::BTreeSet;
use std::fs;

use lockstep::api::{Focus, Verdict};
use lockstep::cases::generate;
use lockstep::diff::{Change, hunks};
use lockstep::dwarf::{Dwarf, Event};
use lockstep::listing::{Listing, Row};
use lockstep::{Api, Scenario, Transcript};
use proptest::prelude::*;

use crate::support::{Sandbox, config, outside, repository};

const UNIT: &str = r#"lockstep dwarf 1
dbg = producer_init flags=[WRITE SIZE_64 TARGET_LITTLEENDIAN]
root = new_die dbg compile_unit
add_die_to_debug dbg root
int = new_die dbg base_type parent=root
add_AT_unsigned_const dbg int const_value 200
add_AT_name int "int"
variable = new_die dbg variable parent=root
add_AT_reference dbg variable type int
add_AT_signed_const dbg variable lower_bound -1
add_AT_targ_address_b dbg variable low_pc 64 symbol=2
place = new_expr dbg
add_expr_gen place fbreg val1=-8
add_AT_location_expr dbg variable location place
add_file_decl dbg "a.c" mtime=7
lne_set_address dbg 0 symbol=3
add_line_entry dbg 4 10 column=2
lne_end_sequence dbg 40
add_frame_cie dbg 4 -8 31
fde = new_fde dbg
fde_cfa_offset fde 6 2
add_frame_fde dbg fde 0 44
add_arange dbg 0 48
add_pubname dbg variable "v"
def_macro dbg 5 "N" value="1"
transform_to_disk_form dbg
"#;

/// `UNIT`, and what a library gives that acts as if it had read `instead` for `asked`.
fn misread(asked: &str, instead: &str) -> (Scenario<Dwarf>, Transcript<Dwarf>) {
    assert!(UNIT.contains(asked), "{asked}");
    let other = UNIT.replacen(asked, instead, 1).parse().unwrap();
    (UNIT.parse().unwrap(), Transcript::of_reference(&other))
}

fn line_of(text: &str) -> usize {
    1 + UNIT.lines().position(|line| line.contains(text)).unwrap()
}

fn sections(transcript: &mut Transcript<Dwarf>) -> Vec<&mut Vec<u8>> {
    let sections = transcript
        .events
        .iter_mut()
        .filter_map(|(_, event)| match event {
            Event::Section { bytes, .. } => Some(&mut bytes.0),
            _ => None,
        });
    sections.filter(|bytes| !bytes.is_empty()).collect()
}

fn rows<'a>(listing: &'a Listing, title: &str) -> &'a [Row] {
    let part = listing.parts.iter().find(|part| part.title == title);
    &part.unwrap().rows
}

#[test]
fn a_wrong_value_is_convicted_and_decoded_at_its_line() {
    for (asked, instead) in [
        ("dbg base_type", "dbg typedef"),
        ("const_value 200", "const_value 201"),
        ("\"int\"", "\"inT\""),
        ("variable type int", "variable type root"),
        (
            "_signed_const dbg variable lower_bound -1",
            "_signed_const dbg variable lower_bound 255",
        ),
        ("64 symbol=2", "64 symbol=9"),
        ("64 symbol=2", "0x100000040 symbol=2"),
        ("val1=-8", "val1=-9"),
        ("mtime=7", "mtime=8"),
        ("dbg 4 10", "dbg 8 10"),
        ("column=2", "column=2 is_stmt=0"),
        ("dbg 40", "dbg 36"),
        ("4 -8 31", "4 -4 31"),
        ("fde 6 2", "fde 6 -2"),
        ("0 44", "0 45"),
        ("0 48", "0 48 symbol=2"),
        ("variable \"v\"", "int \"v\""),
        ("value=\"1\"", ""),
    ] {
        let (scenario, wrong) = misread(asked, instead);
        let Verdict::Wrong { statement, .. } = Dwarf::judge(&scenario, &wrong) else {
            panic!("`{instead}` passes for `{asked}`");
        };
        assert_eq!(scenario.line(statement), line_of(asked), "{instead}");

        let right = Dwarf::decode(&scenario, &Transcript::of_reference(&scenario));
        let wrong = Dwarf::decode(&scenario, &wrong);
        let first = &hunks(&right, &wrong)[0];
        assert_eq!(first.change, Change::Meaning, "{instead}");
        assert_eq!(first.statement(), Some(statement), "{instead}");
    }
}

#[test]
fn one_more_byte_for_the_same_value_is_one_change_of_encoding() {
    let (scenario, wider) = misread(
        "unsigned_const dbg int const_value",
        "const_value_unsignedint int",
    );
    assert_eq!(Dwarf::judge(&scenario, &wider), Verdict::Right);
    let narrow = Dwarf::decode(&scenario, &Transcript::of_reference(&scenario));
    let wider = Dwarf::decode(&scenario, &wider);
    let mut changed = Vec::new();
    for hunk in hunks(&narrow, &wider) {
        assert_eq!(hunk.change, Change::Encoding);
        assert_eq!(scenario.line(hunk.statement().unwrap()), line_of("200"));
        changed.extend(
            hunk.changed()
                .map(|(_, row)| format!("{}|{}", row.meaning.trim(), row.detail)),
        );
    }
    let expected = [
        "DW_AT_const_value 200|data1",
        "DW_AT_const_value 200|udata",
        "|DW_AT_const_value as data1",
        "|DW_AT_const_value as udata",
    ];
    assert_eq!(changed, expected);
}

#[test]
fn attributes_may_come_in_any_order() {
    let [first, second] = [
        "add_AT_unsigned_const dbg int const_value 200\n",
        "add_AT_name int \"int\"\n",
    ];
    let (scenario, swapped) = misread(&[first, second].concat(), &[second, first].concat());
    assert_eq!(Dwarf::judge(&scenario, &swapped), Verdict::Right);
}

#[test]
fn equal_sections_may_share_an_index() {
    let names = "add_typename dbg int \"t\"\nadd_varname dbg int \"t\"\n";
    let transform = "transform_to_disk_form dbg indices=[1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1]\n";
    let again = "reset_section_bytes dbg\nget_section_bytes dbg\n";
    let text = UNIT.replace(
        "transform_to_disk_form dbg\n",
        &[names, transform, again].concat(),
    );
    let scenario = text.parse().unwrap();
    let transcript = Transcript::of_reference(&scenario);
    assert_eq!(Dwarf::judge(&scenario, &transcript), Verdict::Right);
}

#[test]
fn a_callback_that_stores_a_negative_int_may_fail_the_transform() {
    let text = UNIT.replace("disk_form dbg", "disk_form dbg symbols=[0x80000000]");
    let scenario = text.parse().unwrap();
    let mut transcript = Transcript::of_reference(&scenario);
    assert!(sections(&mut transcript).is_empty());
    assert_eq!(Dwarf::judge(&scenario, &transcript), Verdict::Right);
}

#[test]
fn malformed_dwarf_on_request_excuses_only_its_own_section() {
    let text = UNIT.replace("dbg base_type", "dbg 0");
    let verdict = |run: &str| {
        Dwarf::judge(
            &text.parse().unwrap(),
            &Transcript::of_reference(&run.parse().unwrap()),
        )
    };
    assert!(matches!(verdict(&text), Verdict::NotJudged(why) if why.contains("a tag is 0")));
    assert!(matches!(
        verdict(&text.replace("0 48", "0 49")),
        Verdict::Wrong { .. }
    ));
}

#[test]
fn a_malformed_section_is_decoded_as_far_as_it_goes() {
    let scenario: Scenario<Dwarf> = UNIT.parse().unwrap();
    let mut transcript = Transcript::of_reference(&scenario);
    let whole = Dwarf::decode(&scenario, &transcript);
    let whole = rows(&whole, ".debug_info");
    let broken = whole
        .iter()
        .position(|row| row.meaning.contains("DW_TAG_variable"))
        .unwrap();
    let (info, offset) = (
        sections(&mut transcript).remove(0),
        whole[broken].offset.unwrap() as usize,
    );
    info[offset] = 99;
    let rest = info[offset..].to_vec();

    let listing = Dwarf::decode(&scenario, &transcript);
    let (last, before) = rows(&listing, ".debug_info").split_last().unwrap();
    assert_eq!(before, &whole[..broken]);
    assert!(last.meaning.starts_with("MALFORMED"), "{last:?}");
    assert_eq!(last.bytes, rest);
}

#[test]
fn the_reference_is_right_and_nine_cases_in_ten_are_judged() {
    let mut judged = 0;
    for number in 0..1500 {
        let scenario = generate::<Dwarf>(3, number, Focus::Judgeable).unwrap();
        match Dwarf::judge(&scenario, &Transcript::of_reference(&scenario)) {
            Verdict::Right => judged += 1,
            Verdict::NotJudged(_) => {}
            wrong => panic!("{wrong:?}\n{scenario}"),
        }
    }
    assert!(judged > 1350, "{judged}");
}

proptest! {
    #![proptest_config(config(600))]

    /// Whatever happens to a section's bytes, the listing has them all, and the judge copes.
    #[test]
    fn a_damaged_section_is_listed_in_full(number: u64, section: usize, place: usize, byte: u8, how in 0..4) {
        let scenario = generate::<Dwarf>(0, number, Focus::Everything).unwrap();
        let mut transcript = Transcript::of_reference(&scenario);
        let mut all = sections(&mut transcript);
        prop_assume!(!all.is_empty());
        let bytes = all.remove(section % all.len());
        let place = place % bytes.len();
        match how {
            0 => bytes.truncate(place),
            1 => bytes.insert(place, byte),
            _ => bytes[place] = byte,
        }
        let bytes = bytes.clone();

        Dwarf::judge(&scenario, &transcript);
        let listing = Dwarf::decode(&scenario, &transcript);
        let in_rows = |rows: &[Row]| rows.iter().flat_map(|row| &row.bytes).eq(&bytes);
        let listed = listing.parts.iter().any(|part| in_rows(&part.rows) || part.rows.chunks(1).any(in_rows));
        prop_assert!(listed, "{scenario}\n{listing}");
    }
}

#[test]
fn the_judge_and_the_diff_agree_on_which_bytes_matter() {
    let scenario: Scenario<Dwarf> = UNIT.parse().unwrap();
    let original = Transcript::of_reference(&scenario);
    let right = Dwarf::decode(&scenario, &original);
    for (section, bytes) in sections(&mut original.clone()).into_iter().enumerate() {
        for place in 0..bytes.len() {
            let mut transcript = original.clone();
            sections(&mut transcript)[section][place] ^= 1 << (place % 8);
            let listing = Dwarf::decode(&scenario, &transcript);
            let change = hunks(&right, &listing).first().map(|hunk| hunk.change);
            let verdict = Dwarf::judge(&scenario, &transcript);
            let expected = if verdict == Verdict::Right {
                Change::Encoding
            } else {
                Change::Meaning
            };
            assert_eq!(
                change,
                Some(expected),
                "section {section}, byte {place}: {verdict:?}"
            );
        }
    }
}

/// The defects of elftoolchain that are not crashes, and what the judge must say of each.
const CONVICTIONS: &[(&str, &str)] = &[
    ("address-truncated", "a number does not fit its field"),
    ("call-after-transform", "the transform has been made"),
    (
        "cfa-offset-negative",
        "`r6 is saved at cfa-8` was asked for",
    ),
    ("failed-transform-exposed", "there is nothing to hand out"),
    (
        "fde-operand-dropped",
        "the first operand belongs in the opcode",
    ),
    ("fde-stray-opcode", "unknown call frame instruction"),
    ("foreign-handle", "a handle belongs to another producer"),
    ("length-truncated", "a number does not fit its field"),
    ("line-address-unaligned", "has `symbol 1 + 0x4:"),
    ("line-advance-wraps", "has `symbol 1 + 0x1:"),
    ("line-row-doubled", "was not asked for"),
    ("line-row-lost-far", "is missing"),
    ("line-row-lost-in-place", "is missing"),
    ("line-sequence-unrelocated", "has `0x8:"),
    ("link-left-drops-siblings", "is missing"),
    ("link-move-duplicates", "was not asked for"),
    ("link-right-loses-die", "is missing"),
    ("names-outside-tree", "points outside the tree"),
    ("names-unit-size", "the size of .debug_info is"),
    ("operand-truncated", "a number does not fit its field"),
    ("reference-null", "an argument is null"),
    ("reference-outside-tree", "points outside the tree"),
    ("reloc-64-on-32-bit-isa", "no ELF relocation has room"),
    ("reloc-aarch64-ilp32", "the relocation at"),
    ("reloc-ia64-big", "does not relocate data on this machine"),
    (
        "reloc-mips64-little",
        "does not relocate data on this machine",
    ),
    ("reloc-rel-for-rela-isa", "this machine's ABI uses RELA"),
    ("reloc-symbol-truncated", "no ELF relocation has room"),
    ("stmt-list-duplicated", "was not asked for"),
];

#[test]
fn the_judge_alone_convicts_elftoolchain() {
    let Some(original) = outside("LOCKSTEP_ELFTOOLCHAIN", "the judge against elftoolchain") else {
        return;
    };
    let sandbox = Sandbox::new();
    sandbox.link("original.so", &original);
    for (name, _) in CONVICTIONS {
        let example = repository().join(format!("corpus/dwarf/known/{name}.known"));
        sandbox.write(&format!("{name}.scenario"), fs::read(example).unwrap());
    }
    let report = sandbox
        .lockstep("check . --oracle original.so --no-known --json")
        .exits(1)
        .json();
    let mut missed: BTreeSet<_> = CONVICTIONS.iter().collect();
    for finding in report["findings"].as_array().unwrap() {
        assert_eq!(finding["wrong"], "oracle", "{finding}");
        let [scenario, verdict] = ["scenario", "verdict"].map(|key| finding[key].as_str().unwrap());
        missed.retain(|(name, reason)| !(scenario.contains(name) && verdict.contains(reason)));
    }
    assert!(missed.is_empty(), "{missed:?}");
}
