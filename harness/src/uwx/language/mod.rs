//! The statements of a scenario, and the events of a transcript.
//!
//! A scenario describes a target ([`Setup`], [`Record`]) and calls the library on it ([`Call`]).

mod call;
mod event;
mod key;
mod record;
mod register;
mod saves;
mod setup;
mod words;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use call::*;
pub use event::*;
pub use key::*;
pub use record::*;
pub use register::*;
pub use saves::*;
pub use setup::*;
pub use words::*;

use super::machine::Instruction;
use crate::text::{self, Arguments, Field, Signature};

/// Joins enums of statements into one.
macro_rules! groups {
    ($($(#[doc = $doc:literal])* $group:ident($type:ty),)*) => {
        /// One line of a scenario.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub enum Statement {
            $($(#[doc = $doc])* $group($type),)*
        }

        $(impl From<$type> for Statement {
            fn from(statement: $type) -> Self {
                Self::$group(statement)
            }
        })*

        impl text::Statement for Statement {
            const SIGNATURES: &'static [Signature] =
                &concatenate::<{ 0 $(+ <$type>::SIGNATURES.len())* }>(&[$(<$type>::SIGNATURES),*]);

            fn keyword(&self) -> &'static str {
                match self {
                    $(Self::$group(statement) => statement.keyword(),)*
                }
            }

            fn build(keyword: &str, arguments: &mut Arguments<'_>) -> Result<Self, String> {
                $(if <$type>::SIGNATURES.iter().any(|known| known.keyword == keyword) {
                    return <$type>::build(keyword, arguments).map(Self::$group);
                })*
                unreachable!("`{keyword}` has a signature")
            }

            fn fields(&self, visit: &mut dyn FnMut(Field<'_>)) {
                match self {
                    $(Self::$group(statement) => statement.fields(visit),)*
                }
            }
        }
    };
}

groups! {
    /// Describes the target, or how its client answers.
    Setup(Setup),
    /// Adds to the descriptors of the newest function.
    Record(Record),
    /// Calls the library.
    Call(Call),
    /// Adds to a program for the machine.
    Machine(Instruction),
}

impl Statement {
    /// Whether the statement starts a walk: [`Target::apply`] gives a context for it.
    ///
    /// [`Target::apply`]: super::target::Target::apply
    pub fn is_stop(&self) -> bool {
        matches!(
            self,
            Self::Call(Call::InitContext { .. }) | Self::Machine(Instruction::Stop {})
        )
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        text::print(self, out)
    }
}

const fn concatenate<const N: usize>(groups: &[&[Signature]]) -> [Signature; N] {
    let mut all = [const {
        Signature {
            keyword: "",
            required: &[],
            optional: &[],
            result: &[],
            doc: &[],
        }
    }; N];
    let (mut filled, mut group, mut index) = (0, 0, 0);
    while filled < N {
        if index == groups[group].len() {
            (group, index) = (group + 1, 0);
        } else {
            all[filled] = Signature {
                ..groups[group][index]
            };
            (filled, index) = (filled + 1, index + 1);
        }
    }
    all
}
