//! What the defects have done to the walk since its stop.

use super::Defect;
use crate::filter::Filters;
use crate::uwx::language::{Query, Reg};

/// The results that a library with the defects would get wrong.
pub struct Damage<'a> {
    pub filters: &'a mut Filters,
    /// The defect that has spoilt the whole frame, and whether that has been counted.
    spoilt: Option<(Defect, bool)>,
    /// The single queries that are spoilt.
    wrong: Vec<(Query, Defect)>,
}

impl<'a> Damage<'a> {
    pub fn new(filters: &'a mut Filters) -> Self {
        Self {
            filters,
            spoilt: None,
            wrong: Vec::new(),
        }
    }

    /// Starts a new walk.
    pub fn forget(&mut self) {
        self.spoilt = None;
        self.wrong.clear();
    }

    pub fn is_total(&self) -> bool {
        self.spoilt.is_some()
    }

    /// Gives up on the walk, if the defect is provoked and applies.
    pub fn spoil_if(&mut self, provoked: bool, defect: Defect) {
        if provoked && self.spoilt.is_none() && self.filters.applies(defect) {
            self.spoilt = Some((defect, false));
        }
    }

    /// Counts a spoilt walk, the first time that it costs a call.
    pub fn count_loss(&mut self) {
        if let Some((defect, counted @ false)) = &mut self.spoilt {
            *counted = self.filters.catch(defect);
        }
    }

    /// Gives up on a query for the rest of the walk, if the defect applies.
    pub fn distrust(&mut self, query: Query, defect: Defect) {
        if self.defect_of(query).is_none() && self.filters.applies(defect) {
            self.wrong.push((query, defect));
            if query == Query::Location(Reg::SP) {
                self.wrong.push((Query::Location(Reg::gr(12)), defect));
            }
        }
    }

    pub fn defect_of(&self, query: Query) -> Option<Defect> {
        let found = self.wrong.iter().find(|(wrong, _)| *wrong == query);
        found.map(|&(_, defect)| defect)
    }

    /// Adds to `skip` the spoilt queries that would be `made`.
    pub fn skip_wrong(&mut self, skip: &mut Vec<Query>, made: impl Fn(Query) -> bool) {
        for &(query, defect) in &self.wrong {
            if !skip.contains(&query) && made(query) && self.filters.catch(defect) {
                skip.push(query);
            }
        }
    }
}
