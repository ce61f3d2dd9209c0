//! Known divergences: defects of a library, each with an example that tells whether it has them.

mod expectations;
mod learn;
mod pattern;
mod rule;

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::time::Duration;

pub use expectations::Expectations;
pub use learn::{Lesson, learn};
pub use pattern::Pattern;
pub use rule::Rule;

use crate::corpus::{Corpus, Kind, Source};
use crate::filter::Filters;
use crate::rig::{Care, Rig, Test};
use crate::scenario::{self, ANNOTATION};
use crate::text::{self, Document, SyntaxError};
use crate::transcript::Cause;
use crate::{Api, ApiName, Implementation, Scenario};

/// The symptom of a defect that damages memory, which may show as any crash or mismatch.
pub const MEMORY: &str = "memory";

/// What the annotations of a `.known` file say.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    /// What the library does wrong.
    pub reason: String,
    /// What shows that the reference is right.
    pub evidence: String,
    /// What a library with the defect does on the example.
    pub symptom: String,
    /// The ABI of the libraries that it is about, if that is not ours.
    pub dialect: Option<String>,
    /// The filter, unless it is built in.
    pub rules: Vec<Rule>,
}

impl Notes {
    /// The text of a `.known` file.
    pub fn with_example<A: Api>(&self, example: &Scenario<A>) -> String {
        let mut lines = Vec::new();
        for (name, value) in [
            ("reason", self.reason.as_str()),
            ("evidence", &self.evidence),
            ("symptom", &self.symptom),
            ("dialect", self.dialect.as_deref().unwrap_or_default()),
        ] {
            lines.extend(
                value
                    .lines()
                    .map(|line| format!("{ANNOTATION}{name} {}", text::printable(line))),
            );
        }
        lines.extend(self.rules.iter().map(Rule::to_string));
        let notes = format!("\n{}\n\n", lines.join("\n"));
        example.to_string().replacen('\n', &notes, 1)
    }

    fn parse<A: Api>(text: &str) -> Result<Self, SyntaxError> {
        const NAMES: [&str; 6] = ["reason", "evidence", "symptom", "dialect", "drop", "skip"];
        let (document, mut notes) = (Document::open(scenario::FORMAT, text)?, Self::default());
        for line in document.body(A::NAME)? {
            let Some(annotation) = line.text.strip_prefix(ANNOTATION) else {
                continue;
            };
            let (name, value) = annotation
                .split_once(char::is_whitespace)
                .unwrap_or((annotation, ""));
            let (value, error) = (value.trim_start(), |cause| line.error(cause));
            match name.to_ascii_lowercase().as_str() {
                "reason" => append(&mut notes.reason, value),
                "evidence" => append(&mut notes.evidence, value),
                "symptom" => notes.symptom = parse_symptom::<A>(value).map_err(error)?,
                "dialect" => notes.dialect = Some(value.to_ascii_lowercase()),
                "drop" => notes.rules.push(Rule::Drop(
                    Pattern::parse::<A::Statement>(value).map_err(error)?,
                )),
                "skip" => {
                    for query in text::split(value).map_err(error)? {
                        notes.rules.push(Rule::skip::<A>(query).map_err(error)?);
                    }
                }
                _ => return Err(error(text::unknown("annotation", name, NAMES))),
            }
        }
        for (name, value) in [
            ("reason", &notes.reason),
            ("evidence", &notes.evidence),
            ("symptom", &notes.symptom),
        ] {
            if value.is_empty() {
                return Err(document
                    .header
                    .error(format!("a known divergence needs `{ANNOTATION}{name}`")));
            }
        }
        Ok(notes)
    }
}

fn append(text: &mut String, more: &str) {
    *text = format!("{text} {}", text::printable(more))
        .trim()
        .to_owned();
}

/// Gives a symptom the spelling of [`Seen::symptom`](crate::difference::Seen::symptom).
fn parse_symptom<A: Api>(text: &str) -> Result<String, String> {
    let words = text::split(text)?;
    let plain = words.join(" ").to_ascii_lowercase();
    match &words[..] {
        _ if matches!(&*plain, "crash" | "hang" | MEMORY | "gives nothing") => Ok(plain),
        _ if plain.starts_with("gives sha256:") => Ok(plain),
        [gives, event @ ..] if gives.eq_ignore_ascii_case("gives") => {
            let event = text::parse(event, &mut text::Scope::default())?;
            Ok(crate::difference::Seen::<A>::Event(event).symptom())
        }
        _ => Err("a symptom is `gives EVENT`, `gives nothing`, `crash`, `hang` or `memory`".into()),
    }
}

/// One known divergence.
pub struct Known {
    /// The stem of its file's name.
    pub name: String,
    /// Its file, whose scenario is the smallest that shows it.
    pub source: Source,
    /// What the file says about it.
    pub notes: Notes,
}

impl Known {
    /// Reads a `.known` file.
    fn read<A: Api>(source: &Source) -> anyhow::Result<Self> {
        Ok(Self {
            name: text::printable_line(&source.stem()),
            source: source.clone(),
            notes: source.parse(Notes::parse::<A>)?,
        })
    }

    /// Whether the oracle of a rig shows the symptom, on the example alone in a fresh worker.
    fn shows_in<A: Api>(&self, rig: &mut Rig<A>) -> anyhow::Result<bool> {
        let example = self.source.scenario()?;
        let mut filters = Filters::new(&self.notes.dialect);
        let mut death = |care| rig.oracle_death(&filters.apply(&example), care);
        match self.notes.symptom.as_str() {
            "crash" => return Ok(death(Care::Confirm)? == Some(Cause::Crash)),
            "hang" => return Ok(death(Care::Alone)? == Some(Cause::Hang)),
            _ => {}
        }
        let failure = rig.examine(&example, &Test::Compare(filters), Care::Confirm)?;
        let seen = failure.and_then(|failure| Some(failure.difference()?.actual.symptom()));
        Ok(seen.is_some_and(|seen| seen == self.notes.symptom || self.notes.symptom == MEMORY))
    }
}

/// The known divergences of one API.
pub struct Catalogue<A: Api>(BTreeMap<String, Known>, PhantomData<A>);

impl<A: Api> Catalogue<A> {
    /// Those of the corpora. One in a later corpus replaces one of the same name.
    pub fn read(corpora: &[&Corpus]) -> anyhow::Result<Self> {
        let sources = corpora
            .iter()
            .flat_map(|corpus| corpus.of_kind(Kind::Known, ApiName::of::<A>()));
        let known =
            sources.map(|source| Known::read::<A>(source).map(|known| (known.name.clone(), known)));
        Ok(Self(known.collect::<Result<_, _>>()?, PhantomData))
    }

    /// Each of them, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = &Known> {
        self.0.values()
    }

    /// The one with this name.
    pub fn get(&self, name: &str) -> Option<&Known> {
        self.0.get(name)
    }

    /// The names of those that a library shows.
    pub fn probe(
        &self,
        library: &Implementation,
        timeout: Duration,
    ) -> anyhow::Result<Vec<String>> {
        let mut rig = Rig::<A>::new(None, Some(library.clone().into()), timeout);
        let mut shown = Vec::new();
        for known in self
            .iter()
            .filter(|known| known.notes.dialect == library.dialect)
        {
            if known.shows_in(&mut rig)? {
                shown.push(known.name.clone());
            }
        }
        Ok(shown)
    }

    /// The filters of the named divergences.
    pub fn filters(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Filters {
        let mut filters = Filters::default();
        for name in names {
            let rules = self.get(name.as_ref()).map(|known| &known.notes.rules[..]);
            filters.add(name.as_ref(), rules.unwrap_or_default());
        }
        filters
    }
}
