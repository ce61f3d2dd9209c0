//! What a shrunk failure is put down to.

use crate::Api;
use crate::failure::Failure;

/// Names for the cause of a shrunk failure, the most telling first. Failures that share a name
/// are one finding.
pub fn causes<A: Api>(failure: &Failure<A>) -> Vec<String> {
    let culprit = failure.with_hunks(|hunks| failure.culprit(hunks));
    vec![failure.keyword(culprit).to_owned()]
}
