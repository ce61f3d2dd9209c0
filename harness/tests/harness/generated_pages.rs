//! The pages of the manual that are made from the code and the corpus.

use std::collections::BTreeMap;
use std::fmt::Write;

use lockstep::text::Statement;
use lockstep::{Api, ApiName, with_api};

use crate::support::{assert_current, catalogue, repository};

const NOTICE: &str = "<!-- Made by harness/tests/harness/generated_pages.rs. Do not edit. -->";

fn cell(text: &str) -> String {
    text.replace('|', "\\|")
}

#[test]
fn the_list_of_statements_is_current() {
    let mut page = format!(
        "# Statements\n\n{NOTICE}\n\nArguments in capitals must be given, in order or by name. \
         Those in brackets may be given by name.\n"
    );
    for api in ApiName::all() {
        page += &format!("\n## {api}\n\n| Statement | Does |\n|---|---|\n");
        for signature in with_api!(api, A => <A as Api>::Statement::SIGNATURES) {
            writeln!(page, "| `{signature}` |{} |", cell(&signature.doc.concat())).unwrap();
        }
    }
    assert_current(&repository().join("docs/statements.md"), &page);
}

#[test]
fn the_table_of_faults_is_current() {
    let mut tables = BTreeMap::<_, Vec<_>>::new();
    for api in ApiName::all() {
        with_api!(api, A => {
            for known in catalogue::<A>().iter() {
                let (name, path, notes) = (&known.name, known.source.name(), &known.notes);
                let row = format!("| [{name}](../{path}) | {} | {} |\n", cell(&notes.reason), cell(&notes.evidence));
                tables.entry((notes.dialect.clone(), api)).or_default().push(row);
            }
        });
    }
    let mut page = format!(
        "# Faults in other libraries\n\n{NOTICE}\n\nEach is a [known divergence](scenarios.md#known-divergences), \
         and links to its smallest example.\n`lockstep export FILE --as c` turns one into a program for a bug report. The program has our ABI, so it does not run on a dialect's library.\n"
    );
    for ((dialect, api), rows) in tables {
        let library = match (dialect, api) {
            (None, ApiName::Dwarf) => "elftoolchain's libdwarf".into(),
            (None, ApiName::Uwx) => "libuwx".into(),
            (Some(dialect), _) => format!("The `{dialect}` dialect of the {api} API"),
        };
        page += &format!(
            "\n## {library} ({})\n\n| Name | Fault | Evidence |\n|---|---|---|\n",
            rows.len()
        );
        page += &rows.concat();
    }
    assert_current(&repository().join("docs/faults.md"), &page);
}
