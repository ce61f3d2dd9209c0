//! A check's results as JUnit XML: a suite for each oracle, and a case for each scenario.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{plain, words};
use crate::check::{Comparison, Outcome, Report, Status};

const NAME: &str = "lockstep";

/// The XML. It holds a failure or an error whenever the check does not pass.
pub fn junit(report: &Report) -> String {
    let mut xml = quick_junit::Report::new(NAME);
    for comparison in &report.comparisons {
        let mut suite = TestSuite::new(comparison.title());
        let outcomes = comparison.scenarios.iter();
        suite.add_test_cases(outcomes.map(|outcome| case(report, comparison, outcome)));
        suite.set_system_out(words::notes(comparison, true));
        xml.add_test_suite(suite);
    }
    if let Err(error) = report.ensure_complete() {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(error.to_string());
        let mut case = TestCase::new("every scenario is compared", status);
        case.set_classname(NAME);
        let mut suite = TestSuite::new(NAME);
        suite.add_test_case(case);
        xml.add_test_suite(suite);
    }
    xml.to_string().expect("XML can be written to memory")
}

fn case(report: &Report, comparison: &Comparison, outcome: &Outcome) -> TestCase {
    let mut status = match outcome.status {
        Status::Agrees | Status::Known => TestCaseStatus::success(),
        Status::Fails => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::NotJudged => TestCaseStatus::skipped(),
        Status::Stale | Status::Unrecorded => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    status.set_message(outcome.status.describe());
    if let Some(index) = outcome.finding {
        let finding = &report.findings[index];
        status.set_message(&finding.summary);
        status.set_description(plain(finding));
    }
    let mut case = TestCase::new(&outcome.scenario, status);
    case.set_classname(comparison.title());
    case
}
