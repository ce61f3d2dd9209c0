//! The gate's reports: what they say, and that text from outside stays text in them.

use std::fs;
use std::sync::LazyLock;

use lockstep::ApiName::Dwarf;
use lockstep::campaign::Sample;
use lockstep::check::{Comparison, Coverage, Opponent, Outcome, Report, Status};
use lockstep::finding::Finding;
use lockstep::text::{Statement, printable_line};
use lockstep::{Api, ApiName, report, with_api};
use proptest::prelude::*;
use pulldown_cmark::{Event, Options, Parser};
use roxmltree::Document;

use crate::support::{Ended, Sandbox, UNIT, WRONG_CONSTANT, config};

const REPORTS: &str = "--junit junit.xml --markdown summary.md --html report.html";

/// The attribute `name` of each test case that has a child with this tag.
fn cases_with(xml: &str, tag: &str) -> Vec<String> {
    let document = Document::parse(xml).unwrap();
    let nodes = document.descendants().filter(|node| node.has_tag_name(tag));
    let name = |node: roxmltree::Node| node.parent().unwrap().attribute("name").unwrap().into();
    nodes.map(name).collect()
}

/// The cells of a function's row in the matrix, as HTML.
fn row<'a>(html: &'a str, function: &str) -> &'a str {
    let (_, rest) = html
        .split_once(&format!("<code>{function}</code></th>"))
        .unwrap();
    rest.split_once("</tr>").unwrap().0
}

#[test]
fn the_reports_agree_on_what_fails() {
    let sandbox = Sandbox::new();
    sandbox.plant("bad.so", Dwarf, WRONG_CONSTANT);
    sandbox.write(
        "mine/fails.scenario",
        UNIT.replace("add_AT_name", "add_AT_producer"),
    );
    sandbox.write("mine/passes.scenario", UNIT.replace("256", "255"));
    let arguments = format!("check mine --oracle bad.so {REPORTS}");
    sandbox.lockstep(&arguments).exits(1);

    let xml = sandbox.read("junit.xml");
    assert_eq!(cases_with(&xml, "failure"), ["mine/fails.scenario"]);
    assert!(
        xml.contains(r#"tests="4""#) && xml.contains("DW_AT_byte_size 257"),
        "{xml}"
    );

    let markdown = sandbox.read("summary.md");
    for part in [
        "## lockstep check failed: 2 scenarios compared, 1 finding\n",
        "| `dwarf: the reference against bad.so` | 1 | 0 | 1 | 0 |\n",
        "### `mine/fails.scenario:5`\n",
        "\n+++ bad.so\n",
    ] {
        assert!(markdown.contains(part), "no `{part}` in:\n{markdown}");
    }

    let html = sandbox.read("report.html").replace("<wbr>", "");
    for (function, start) in [
        (
            "dwarf_add_AT_unsigned_const",
            r##"<td class="failed"><a href="#findings-0-"##,
        ),
        (
            "dwarf_add_AT_name",
            r#"<td class="passed">agrees <small>1/1"#,
        ),
        ("dwarf_add_AT_producer", r#"<td class="note">undecided"#),
        ("dwarf_add_arange", r#"<td class="note">not exercised"#),
    ] {
        assert!(row(&html, function).starts_with(start), "{function}");
    }
    assert!(html.contains(r#"id="findings-0-dwarf_add_AT_unsigned_const""#));
    assert!(html.contains("DW_AT_byte_size 257") && !html.contains("src="));
}

#[test]
fn a_check_that_is_incomplete_does_not_look_passed() {
    let sandbox = Sandbox::new();
    sandbox.write("new.scenario", UNIT);
    sandbox
        .lockstep(&format!("check new.scenario {REPORTS}"))
        .exits(2);
    assert_eq!(
        cases_with(&sandbox.read("junit.xml"), "error"),
        ["new.scenario", "every scenario is compared"]
    );
    assert!(
        sandbox
            .read("summary.md")
            .starts_with("## lockstep check incomplete")
    );
    assert!(
        sandbox
            .read("report.html")
            .contains("<title>lockstep check incomplete")
    );
}

#[test]
fn every_function_is_called_by_some_statement() {
    for api in ApiName::all() {
        with_api!(api, A => {
            let signatures = <A as Api>::Statement::SIGNATURES.iter();
            let called: Vec<_> = signatures.flat_map(|one| A::functions(one.keyword)).collect();
            for function in A::FUNCTIONS {
                assert!(called.contains(function), "{function}");
            }
        });
    }
}

/// Markup of each format, terminal escapes, a reordering mark and what XML cannot hold.
const HOSTILE: &str = "<img>]]>&lt;\"```|*a*\x1b[31m\r\u{9b}\u{202e}\u{ffff}\n::x";

/// Fails if the Markdown holds anything but plain words, code, and our own structure.
fn assert_no_markup(markdown: &str) {
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        use pulldown_cmark::Tag::{
            CodeBlock, Heading, Item, List, Table, TableCell, TableHead, TableRow,
        };
        assert!(
            matches!(
                event,
                Event::Text(_)
                    | Event::Code(_)
                    | Event::End(_)
                    | Event::Start(Heading { .. } | CodeBlock(_) | List(_) | Item)
                    | Event::Start(Table(_) | TableHead | TableRow | TableCell)
            ),
            "{event:?} in:\n{markdown}"
        );
    }
}

#[test]
fn hostile_strings_names_and_output_stay_text() {
    let sandbox = Sandbox::new();
    let escaped: String = HOSTILE
        .bytes()
        .map(|byte| format!("\\x{byte:02x}"))
        .collect();
    let source = format!(
        "{WRONG_CONSTANT}
        Dwarf_P_Attribute dwarf_add_AT_producer(Dwarf_P_Die die, char *text, Dwarf_Error *err) {{
            fputs(\"{escaped}\", stderr);
            abort();
        }}"
    );
    sandbox.plant("bad.so", Dwarf, &source);
    let library = format!("{HOSTILE}.so");
    fs::rename(sandbox.path("bad.so"), sandbox.path(&library)).unwrap();
    let differs = UNIT.replace("a.c", &escaped);
    sandbox.write(&format!("mine/{HOSTILE}.scenario"), &differs);
    sandbox.write(
        "mine/crashes.scenario",
        differs.replace("AT_name", "AT_producer"),
    );

    let run = |arguments: &str| {
        let mut command = sandbox.command(env!("CARGO_BIN_EXE_lockstep"), arguments);
        Ended::of(command.args(["--oracle", &library]))
            .exits(1)
            .stdout
    };
    let (text, json) = (
        run(&format!("check mine {REPORTS}")),
        run("check mine --json"),
    );
    let [xml, markdown, html] = ["junit.xml", "summary.md", "report.html"].map(|f| sandbox.read(f));
    for output in [&text, &json, &xml, &markdown, &html] {
        assert_eq!(*output, lockstep::text::printable(output));
        assert!(
            output.contains("u{1b}[31m") && !output.contains("\n::x"),
            "{output}"
        );
    }
    let name = format!("mine/{}.scenario", printable_line(HOSTILE));
    assert_eq!(
        cases_with(&xml, "failure"),
        [&name, "mine/crashes.scenario"]
    );
    assert!(text.starts_with("mine/crashes"), "a crash comes first");
    assert_no_markup(&markdown);
    assert!(html.contains("| &lt;img&gt;]]&gt;&amp;lt;") && !html.contains("<img"));
}

static FINDING: LazyLock<Finding> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    sandbox.plant("bad.so", Dwarf, WRONG_CONSTANT);
    sandbox.write("unit.scenario", UNIT);
    let mut shown = sandbox
        .lockstep("show unit.scenario --oracle bad.so --json")
        .json();
    serde_json::from_value(shown["findings"][0].take()).unwrap()
});

/// A report of so many findings, where this is each name and each row.
fn report_of(findings: usize, text: &str) -> Report {
    let mut finding = FINDING.clone();
    (finding.scenario, finding.summary) = (text.to_owned(), format!("in {text}"));
    finding.diff[0]
        .rows
        .iter_mut()
        .for_each(|row| row.1 = text.to_owned());
    let outcome = |index| Outcome {
        scenario: text.to_owned(),
        status: Status::Fails,
        finding: Some(index),
    };
    let comparison = Comparison {
        api: Dwarf,
        name: text.to_owned(),
        opponent: Opponent::Live,
        expected: text.to_owned(),
        unit: "calls",
        tally: Default::default(),
        fixed: vec![text.to_owned()],
        functions: Coverage(Default::default()),
        scenarios: (0..findings).map(outcome).collect(),
    };
    Report {
        comparisons: vec![comparison],
        findings: vec![finding; findings],
        ..Report::default()
    }
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn any_name_comes_back_from_markdown_and_xml(name in r#"([`|\\<>&*_\[\]"' \n\x1b]|\PC|.){1,12}"#) {
        let name = printable_line(&name);
        let report = report_of(12, &name);
        prop_assert_eq!(cases_with(&report::junit(&report), "failure"), vec![name.clone(); 12]);

        let markdown = report::markdown(&report);
        assert_no_markup(&markdown);
        let events: Vec<_> = Parser::new_ext(&markdown, Options::ENABLE_TABLES).collect();
        for code in [report.comparisons[0].title(), format!("{name}:5"), format!("in {name}")] {
            prop_assert!(events.contains(&Event::Code(code.into())), "{}", markdown);
        }
    }
}

#[test]
fn many_findings_make_a_short_summary_and_a_whole_page() {
    let report = report_of(1000, &"long ".repeat(48));
    let markdown = report::markdown(&report);
    assert!(markdown.len() < 100_000 && markdown.ends_with("- and 900 that `--html` shows\n"));
    assert_eq!(
        report::html(&report).matches(r#"class="finding""#).count(),
        1000
    );
    assert_eq!(report::text(&report, false).matches("replay: ").count(), 20);
    assert_eq!(
        report::text(&report, true).matches("replay: ").count(),
        1000
    );
}

#[test]
fn a_campaign_plots_its_progress() {
    let sandbox = Sandbox::new();
    sandbox
        .lockstep("fuzz dwarf --cases 20 --seed 1 --jobs 1 --out plot")
        .exits(0);
    let svg = sandbox.read("plot/progress.svg");
    assert!(
        svg.contains("cases: 20") && svg.contains("findings: 0"),
        "{svg}"
    );

    let last = Sample {
        seconds: 3e7,
        cases: 1 << 40,
        findings: 1000,
    };
    for samples in [&[][..], &[Sample::default()], &[last]] {
        let svg = report::progress(samples);
        assert!(
            Document::parse(&svg)
                .unwrap()
                .root_element()
                .has_tag_name("svg")
        );
    }
}
