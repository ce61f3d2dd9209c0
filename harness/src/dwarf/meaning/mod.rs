//! What a scenario asks DWARF to say, and what a library's sections do say.
//!
//! Both are lists of [`Fact`]s, one list for each section. A [`Replay`] of the calls gives those
//! that were asked for. An [`Output`] gathers the sections from a transcript, and a [`Reading`]
//! finds the facts in their bytes and pairs them with the first. Nothing here uses the reference.

mod code;
mod fact;
mod output;
mod pairing;
mod read;
mod relocation;
mod request;
mod target;
mod wording;

pub use code::{Factors, Operand, Operation, Rule};
pub use fact::{Address, CodeRange, Die, Fact, LineRow, Text, Value};
pub use output::{Kind, Output, Piece, Section};
pub use pairing::Reading;
pub use read::{Claim, Item, Link, SectionReading};
pub use relocation::{Relocation, Role};
pub use request::{Asked, Expectation, Refusal, Replay, Report, Request, Success};
pub use target::{Target, low_bytes, sign_extend, store};
pub use wording::{Number, attribute_name};

/// Bytes of the target, as gimli reads them.
pub type Slice<'a> = gimli::EndianSlice<'a, gimli::RunTimeEndian>;
