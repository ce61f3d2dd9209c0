//! Explains a transcript frame by frame: what each step changed, and by which descriptor.

use std::collections::HashMap;
use std::fmt::Write;

use foldhash::fast::RandomState;

use super::Uwx;
use super::causes::Causes;
use super::client::Client;
use super::language::*;

use crate::listing::{Listing, Part, Row};
use crate::text::Statement as _;
use crate::{Scenario, Transcript};

/// The listing of a transcript. Where a whole frame was read, it leaves out the registers that
/// are as they were, and the stacked ones that are what the backing store holds for them.
pub fn listing(scenario: &Scenario<Uwx>, transcript: &Transcript<Uwx>) -> Listing {
    let mut decoder = Decoder {
        scenario,
        client: Client::new(scenario.statements()),
        parts: vec![Part {
            title: "before any stop".into(),
            rows: Vec::new(),
        }],
        stops: 0,
        frame: 0,
        known: HashMap::default(),
        described: None,
        causes: Causes::default(),
    };
    let statements = scenario.statements();
    for (index, statement) in statements.iter().enumerate() {
        if let Some(context) = decoder.client.apply(index, statement) {
            (decoder.stops, decoder.frame) = (decoder.stops + 1, 0);
            (decoder.causes, decoder.described) = Default::default();
            decoder.known.clear();
            decoder.begin_frame();
            decoder.push(index, format!("stop at {:#x}", context.ip), String::new());
        }
        let machine = decoder.client.target.machine.as_ref();
        if let Some(why) = machine.and_then(|machine| machine.refusal(index)) {
            decoder.push(
                index,
                format!("`{statement}` is left out: {why}"),
                String::new(),
            );
        }
        for event in transcript.events_of(index) {
            decoder.event(index, Some(statement), event);
        }
    }
    decoder.parts.push(Part {
        title: "after the last statement".into(),
        rows: Vec::new(),
    });
    for event in transcript.events_of(statements.len()) {
        decoder.event(statements.len(), None, event);
    }
    decoder.parts.retain(|part| !part.rows.is_empty());
    Listing {
        parts: decoder.parts,
    }
}

/// The value, the NaT bit and the location of a register, as far as they were read.
#[derive(Clone, Copy, Default, PartialEq)]
struct Reading {
    value: Option<Outcome<Value>>,
    nat: Option<Outcome<i32>>,
    at: Option<Outcome<Location>>,
}

impl Reading {
    /// Fills what was not read from another reading.
    fn or(self, other: Self) -> Self {
        Self {
            value: self.value.or(other.value),
            nat: self.nat.or(other.nat),
            at: self.at.or(other.at),
        }
    }

    fn describe(self, register: Reg) -> String {
        let mut text = register.to_string();
        _ = match self.value {
            Some(Outcome::Ok(value)) => write!(text, " = {value}"),
            Some(Outcome::Failed(status)) => write!(text, ": {status}"),
            None => Ok(()),
        };
        _ = match self.nat {
            Some(Outcome::Ok(nat)) => write!(text, ", NaT {nat}"),
            Some(Outcome::Failed(status)) => write!(text, ", NaT: {status}"),
            None => Ok(()),
        };
        _ = match self.at {
            Some(Outcome::Ok(Location::NONE)) => write!(text, ", from nowhere"),
            Some(Outcome::Ok(location)) => write!(text, ", from {location}"),
            Some(Outcome::Failed(status)) => write!(text, ", location: {status}"),
            None => Ok(()),
        };
        text
    }
}

struct Decoder<'a> {
    scenario: &'a Scenario<Uwx>,
    client: Client,
    parts: Vec<Part>,
    stops: usize,
    frame: usize,
    /// The latest reading of each register since the stop.
    known: HashMap<Reg, Reading, RandomState>,
    /// The records of the current frame, once it has been looked up.
    described: Option<Causes>,
    /// The records of the frame that the last step left.
    causes: Causes,
}

impl Decoder<'_> {
    fn begin_frame(&mut self) {
        let title = format!("stop {}, frame {}", self.stops, self.frame);
        self.parts.push(Part {
            title,
            rows: Vec::new(),
        });
    }

    fn rows(&mut self) -> &mut Vec<Row> {
        &mut self
            .parts
            .last_mut()
            .expect("a listing starts with a part")
            .rows
    }

    fn push(&mut self, index: usize, meaning: String, detail: String) {
        let statement = Some(index).filter(|&index| index < self.scenario.statements().len());
        self.rows().push(Row {
            meaning,
            detail,
            statement,
            ..Row::default()
        });
    }

    fn event(&mut self, index: usize, statement: Option<&Statement>, event: &Event) {
        let call = statement.map_or("free", Statement::keyword);
        let whole_frame = matches!(
            statement,
            Some(Statement::Call(Call::Walk { .. } | Call::Frame { .. }))
        );
        let mut detail = String::new();
        let meaning = match *event {
            Event::Returned { status } => format!("{call}: {status}"),
            Event::Number { value } => format!("{call} = {value:#x}"),
            Event::Broke { breach } => format!("broken promise: {breach}"),
            Event::Stepped { status: Status::OK } => {
                self.push(index, "step: ok".into(), detail);
                self.causes = self.described.take().unwrap_or_default();
                self.frame += 1;
                return self.begin_frame();
            }
            Event::Stepped { status } => format!("step: {status}"),
            Event::Asked {
                request: Request::FREE,
                ip: 0,
                ..
            } if let Some(row) = self
                .rows()
                .last_mut()
                .filter(|row| row.meaning.starts_with("asked")) =>
            {
                return row.meaning.push_str(", freed");
            }
            Event::Asked {
                request,
                ip,
                ref vector,
            } => {
                if request == Request::LOOKUP {
                    detail
                        .clone_from(&self.described.insert(Causes::at(&self.client, ip)).position);
                }
                format!(
                    "asked {request} {ip:#x} {}",
                    vector as &dyn crate::text::Argument
                )
            }
            Event::Symbol {
                status: Status::OK,
                ref module,
                ref function,
                number,
            } => {
                let mut text = format!("{}:", if whole_frame { "symbol" } else { call });
                for (what, name) in [("module", module), ("function", function)] {
                    if let Some(name) = name {
                        _ = write!(text, " {what} {}", name as &dyn crate::text::Argument);
                    }
                }
                _ = number.map_or(Ok(()), |number| write!(text, " {number:#x}"));
                text
            }
            Event::Symbol { status, .. } => {
                format!("{}: {status}", if whole_frame { "symbol" } else { call })
            }
            Event::Register {
                register,
                value,
                nat,
                at,
            } => {
                let reading = Reading { value, nat, at };
                let before = self.expectation(register);
                self.known.insert(register, reading.or(before));
                if whole_frame && reading.or(before) == before && register > Reg::CFM {
                    return;
                }
                detail = self.cause(register);
                reading.describe(register)
            }
        };
        self.push(index, meaning, detail);
    }

    /// What a register reads if nothing has happened to it.
    fn expectation(&self, register: Reg) -> Reading {
        let target = &self.client.target;
        let known = |register| Some(self.known.get(&register)?.value?.ok()?.0[0]);
        if let (Some(('r', number @ 32..128)), Some(bsp), Some(cfm)) =
            (register.split(), known(Reg::BSP), known(Reg::CFM))
        {
            let (mut number, rotating) = (u64::from(number - 32), 8 * (cfm >> 14 & 15));
            if number < rotating {
                number = (number + (cfm >> 18 & 127)) % rotating;
            }
            let address = bsp.wrapping_add(8 * (number + ((bsp >> 3 & 63) + number) / 63));
            let nat = target.word(address | 0x1f8) >> (address >> 3 & 63) & 1;
            return Reading {
                value: Some(Outcome::Ok(target.word(address).into())),
                nat: Some(Outcome::Ok(nat as i32)),
                at: Some(Outcome::Ok(Location::backing_store(address))),
            };
        }
        match self.known.get(&register) {
            Some(&reading) if !Reg::MARKERS.contains(&register) => reading,
            _ => Reading {
                value: Some(Outcome::Ok(register.significant(target.register(register)))),
                nat: Some(Outcome::Failed(Status::BADREGID)),
                at: Some(Outcome::Ok(Location::register(register))),
            },
        }
    }

    fn cause(&self, register: Reg) -> String {
        let (causes, saved) = match register {
            Reg::RP | Reg::PSP | Reg::PFS => (self.described.as_ref(), register),
            Reg::IP => (Some(&self.causes), Reg::RP),
            Reg::SP => (Some(&self.causes), Reg::PSP),
            Reg::CFM | Reg::AR_PFS => (Some(&self.causes), Reg::PFS),
            _ => (Some(&self.causes), register),
        };
        causes.map(|causes| causes.of(saved)).unwrap_or_default()
    }
}
