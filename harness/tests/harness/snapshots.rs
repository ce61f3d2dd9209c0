//! The snapshots of the corpus, and what a reviewer sees when an encoding or a value changes.

use std::collections::BTreeSet;
use std::fs;
use std::panic::catch_unwind;
use std::path::Path;

use lockstep::corpus::{Corpus, Source};
use lockstep::diff::Change;
use lockstep::dwarf::Dwarf;
use lockstep::listing::{Listing, Row};
use lockstep::recording::Recording;
use lockstep::{Api, ApiName, Scenario, Transcript, files, with_api};
use similar::{ChangeTag, TextDiff};

use crate::support::{Sandbox, our_library};

/// What starts the line that changes only if the meaning does.
const MEANING: &str = "meaning   ";

/// A listing without its offsets, so that a diff holds only the rows that changed. Two digests
/// stand first: of what a consumer learns, and of everything.
fn snapshot(listing: &Listing) -> String {
    let (mut meaning, mut lines) = (String::new(), Vec::new());
    for part in &listing.parts {
        for row in part.rows.iter().filter(|row| !row.meaning.is_empty()) {
            meaning += &format!("{}: {}\n", part.title, row.meaning);
        }
        lines.push(part.title.clone());
        let rows = part.rows.iter().flat_map(Row::lines_without_layout);
        lines.extend(rows.map(|line| format!("  {line}")));
    }
    let [meaning, encoding] = [meaning, listing.to_string()].map(files::sha256);
    let rows = abridge(&lines);
    format!("{MEANING}{meaning:.16}\nencoding  {encoding:.16}\n\n{rows}\n")
}

/// Keeps only the two ends of what is too long to review.
fn abridge(lines: &[String]) -> String {
    const LONGEST: usize = 1000;
    const ENDS: usize = 30;
    if lines.len() <= LONGEST {
        return lines.join("\n");
    }
    let [start, end] = [&lines[..ENDS], &lines[lines.len() - ENDS..]].map(|end| end.join("\n"));
    format!("{start}\n... {} lines in all ...\n{end}", lines.len())
}

/// What kind of change leads from an old snapshot, or its file, to one that differs from it.
fn change(old: &str, new: &str) -> Change {
    let [old, new] = [old, new].map(|text| text.lines().find(|line| line.starts_with(MEANING)));
    match old == new {
        true => Change::Encoding,
        false => Change::Meaning,
    }
}

/// Holds a scenario's snapshot against its file. If they differ, insta prints the diff and keeps
/// the new one for review, and this says what kind of change it is.
fn review(source: &Source, file: &Path) -> Option<&'static str> {
    let new = with_api!(source.api, A => {
        let scenario = source.scenario::<A>().unwrap();
        snapshot(&A::decode(&scenario, &Transcript::of_reference(&scenario)))
    });
    let old = fs::read_to_string(file);
    let mark = old.map_or("new scenario", |old| change(&old, &new).describe());
    let held = catch_unwind(|| {
        insta::with_settings!({
            snapshot_path => file.parent().unwrap(),
            prepend_module_to_snapshot => false,
            omit_expression => true,
            description => format!("{}, latest: {mark}", source.name()),
        }, { insta::assert_snapshot!(&*source.stem(), new) });
    });
    held.is_err().then_some(mark)
}

#[test]
fn are_current_and_none_is_an_orphan() {
    let corpus = Corpus::built_in().unwrap();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("snapshots");
    let (mut files, mut faults) = (BTreeSet::new(), Vec::new());
    for source in ApiName::all().flat_map(|api| corpus.scenarios(api)) {
        let inner = source.path.strip_prefix("corpus").unwrap();
        if inner.parent().unwrap().ends_with("imports") {
            continue;
        }
        let file = folder.join(inner).with_extension("snap");
        faults.extend(review(source, &file).map(|mark| format!("{}: {mark}", source.name())));
        assert!(
            files.insert(file),
            "two scenarios are named as {inner:?} is"
        );
    }
    for entry in walkdir::WalkDir::new(folder) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|found| found == "snap") && !files.contains(&path) {
            faults.push(format!("{}: no scenario has this snapshot", path.display()));
        }
    }
    assert!(
        faults.is_empty(),
        "snapshots to review:\n{}",
        faults.join("\n")
    );
}

/// Two small constants, with strings, references, a larger constant and relocations round them.
const TYPES: &str = "lockstep dwarf 1
dbg = producer_init
unit = new_die dbg compile_unit
add_die_to_debug dbg unit
int = new_die dbg base_type parent=unit
add_AT_unsigned_const dbg int byte_size 4
add_AT_name int \"int\"
array = new_die dbg array_type parent=unit
add_AT_unsigned_const dbg array byte_size 400
add_AT_reference dbg array type int
add_AT_unsigned_const dbg array decl_line 7
table = new_die dbg variable parent=unit
add_AT_name table \"table\"
add_AT_reference dbg table type array
add_pubname dbg table \"table\"
transform_to_disk_form dbg
";

/// A producer whose `dwarf_add_AT_unsigned_const` has been changed, under the gate and in review.
struct Edited {
    /// What the gate prints, with the producer as it was for a baseline.
    gate: String,
    change: Change,
    /// The lines that the snapshot loses and gains.
    diff: Vec<String>,
}

impl Edited {
    fn new(statement: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("types.scenario", TYPES);
        sandbox.link("old.so", &our_library(ApiName::Dwarf));
        let source = format!(
            "Dwarf_P_Attribute dwarf_add_AT_unsigned_const(Dwarf_P_Debug dbg, Dwarf_P_Die die,
                    Dwarf_Half attr, Dwarf_Unsigned value, Dwarf_Error *err) {{
                {statement}
                return REAL(dwarf_add_AT_unsigned_const)(dbg, die, attr, value, err);
            }}"
        );
        sandbox.plant("new.so", ApiName::Dwarf, &source);
        let gate = sandbox.lockstep("check types.scenario --oracle new.so --baseline old.so");

        let scenario: Scenario<Dwarf> = TYPES.parse().unwrap();
        let [old, new] = ["old", "new"].map(|name| {
            let record = format!("record types.scenario --oracle {name}.so --no-known");
            sandbox.lockstep(&record).exits(0);
            let text = sandbox.read(&format!("{name}.recording"));
            let recording = Recording::parse::<Dwarf>(&text).unwrap();
            let transcript = recording.get(&scenario).unwrap().transcript();
            snapshot(&Dwarf::decode(&scenario, &transcript))
        });
        let diff = TextDiff::from_lines(&old, &new);
        let lines = diff
            .iter_all_changes()
            .filter(|line| line.tag() != ChangeTag::Equal);
        let lines = lines.map(|line| format!("{}{}", line.tag(), line.value()));
        Self {
            gate: gate.exits(1).stdout,
            change: change(&old, &new),
            diff: lines.map(|line| squeeze(&line)).collect(),
        }
    }

    /// The snapshot's diff, with each digest cut from its line.
    fn rows(&self) -> Vec<&str> {
        let cut = |line: &'_ str| line.starts_with(['-', '+']) && !line[1..].starts_with(' ');
        let lines = self.diff.iter().map(String::as_str);
        lines
            .map(|line| {
                if cut(line) {
                    line.split(' ').next().unwrap()
                } else {
                    line
                }
            })
            .collect()
    }
}

fn squeeze(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_wider_form_is_a_change_of_encoding_only() {
    let edited =
        Edited::new("if (value < 256) return dwarf_add_AT_dataref(dbg, die, attr, value, 0, err);");
    let gate = &edited.gate;
    assert!(
        gate.starts_with("types.scenario:6: add_AT_unsigned_const: change of encoding only")
            && !gate.contains("change of meaning"),
        "{gate}"
    );
    assert_eq!(edited.change, Change::Encoding);
    assert_eq!(
        edited.rows(),
        [
            "-encoding",
            "+encoding",
            "- 04 DW_AT_byte_size 4 (data1)",
            "+ 04 00 00 00 DW_AT_byte_size 4 (data4)",
            "- 07 DW_AT_decl_line 7 (data1)",
            "+ 07 00 00 00 DW_AT_decl_line 7 (data4)",
            "- 0b 0b (DW_AT_byte_size as data1)",
            "+ 0b 06 (DW_AT_byte_size as data4)",
            "- 3b 0b (DW_AT_decl_line as data1)",
            "+ 3b 06 (DW_AT_decl_line as data4)",
        ]
    );
}

#[test]
fn another_value_is_a_change_of_meaning() {
    let edited = Edited::new("value += value == 400;");
    let gate = &edited.gate;
    assert!(
        gate.starts_with("types.scenario:9: add_AT_unsigned_const: change of meaning"),
        "{gate}"
    );
    assert_eq!(edited.change, Change::Meaning);
    assert_eq!(
        edited.rows(),
        [
            "-meaning",
            "-encoding",
            "+meaning",
            "+encoding",
            "- 90 01 DW_AT_byte_size 400 (data2)",
            "+ 91 01 DW_AT_byte_size 401 (data2)",
        ]
    );
}
