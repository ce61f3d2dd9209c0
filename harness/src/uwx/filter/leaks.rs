//! The leaks of `uwx_find_symbol`. They spoil no result, so the calls stay and the leak is excused.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use super::Defect;
use crate::Transcript;
use crate::filter::Filters;
use crate::uwx::Uwx;
use crate::uwx::client::Client;
use crate::uwx::language::{Breach, Call, Event, Statement};

/// Removes the report of a leak from each environment in which a known leak was provoked.
pub fn excuse(statements: &[Statement], filters: &mut Filters, transcript: &mut Transcript<Uwx>) {
    let (provoked, breach) = (provoked(statements), Breach::LEAKED);
    transcript.events.retain(|(index, event)| {
        let mut defects = provoked.get(index).into_iter().flatten();
        *event != Event::Broke { breach } || !defects.any(|defect| filters.catch(defect))
    });
}

/// The leaks that each environment provokes, by the index of the statement that ends it.
fn provoked(statements: &[Statement]) -> BTreeMap<usize, BTreeSet<Defect>> {
    let (mut client, mut cached_file) = (Client::default(), None);
    let (mut ended, mut defects) = (BTreeMap::new(), BTreeSet::new());
    for (index, statement) in statements.iter().enumerate() {
        client.apply(index, statement);
        match *statement {
            Statement::Call(Call::Init { .. } | Call::Free {}) => {
                cached_file = None;
                ended.insert(index, take(&mut defects));
            }
            Statement::Call(Call::ReleaseSymbolCache {}) => cached_file = None,
            Statement::Call(Call::FindSymbol { file, cache, .. }) => {
                if !client.has_usable_file(file) {
                    defects.insert("symbol-leak");
                }
                if cache && cached_file.replace(file).is_some_and(|old| old != file) {
                    defects.insert("symbol-switch-leak");
                }
            }
            _ => {}
        }
    }
    ended.insert(statements.len(), defects);
    ended
}
