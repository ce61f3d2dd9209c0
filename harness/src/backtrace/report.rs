//! Threads and frames, as text and as JSON.

use std::fmt;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::modules::Code;
use crate::text::printable_line;
use crate::uwx::language::{Reg, Value};

/// The call chain of one thread.
#[derive(Serialize)]
pub struct Thread {
    /// The kernel's number for it.
    pub id: u32,
    /// The signal that it had taken, or 0.
    pub signal: u16,
    /// The innermost is first.
    pub frames: Vec<Frame>,
    /// Why the walk ended before the outermost frame, if it did.
    pub stopped: Option<String>,
}

/// One activation of a function.
#[derive(Default, Serialize)]
pub struct Frame {
    /// The function's name, if its file has one.
    pub function: Option<String>,
    /// How far `ip` is into that function.
    pub offset: Option<Hex>,
    /// The file that the code came from.
    pub module: Option<String>,
    /// The return address, or in an interrupted frame the next instruction's bundle plus its slot.
    pub ip: Hex,
    /// The stack pointer.
    pub sp: Hex,
    /// The address of r32 in the backing store.
    pub bsp: Hex,
    /// The frame marker.
    pub cfm: Hex,
    /// Whether the kernel stopped it, and not a call.
    pub interrupted: bool,
    /// Whether the kernel made it, to call a signal's handler.
    pub signal_frame: bool,
    #[serde(flatten, serialize_with = "serialize_registers")]
    pub(super) registers: Option<Vec<Reading>>,
    /// Whether its caller was found, or it has none.
    #[serde(skip)]
    pub(super) is_unwound: bool,
}

/// A word that is written in hexadecimal. JSON's numbers are too short for one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hex(pub u64);

impl Serialize for Hex {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(&format_args!("{:#x}", self.0))
    }
}

/// A register of a frame.
pub(super) struct Reading {
    pub register: Reg,
    pub value: Value,
    pub nat: bool,
}

impl Reading {
    /// The value in hexadecimal. That of a floating-point register is its 16 bytes as one number.
    fn number(&self) -> String {
        let [low, high] = self.value.0.map(u128::from);
        format!("{:#x}", high << 64 | low)
    }
}

/// Adds `registers`, a map in the order of their ids, and `nat`, a list of names.
fn serialize_registers<S: Serializer>(
    readings: &Option<Vec<Reading>>,
    out: S,
) -> Result<S::Ok, S::Error> {
    struct Values<'a>(&'a [Reading]);
    impl Serialize for Values<'_> {
        fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
            let readings = self.0.iter();
            out.collect_map(readings.map(|it| (it.register.to_string(), it.number())))
        }
    }
    let mut map = out.serialize_map(None)?;
    if let Some(readings) = readings {
        let nats = readings.iter().filter(|reading| reading.nat);
        let nats: Vec<_> = nats.map(|reading| reading.register.to_string()).collect();
        map.serialize_entry("registers", &Values(readings))?;
        map.serialize_entry("nat", &nats)?;
    }
    map.end()
}

impl Frame {
    pub(super) fn name(&mut self, code: &Code) {
        match code {
            Code::In(module) => {
                let symbol = module.image.symbol(module.offset_of(self.ip.0));
                (self.function, self.offset) = symbol.map(|(name, at)| (name, Hex(at))).unzip();
                self.module = Some(module.name.to_string());
            }
            Code::Opaque(name, _) => self.module = name.as_deref().map(String::from),
            Code::Absent => {}
        }
    }

    /// Forgets the registers, which were read for another purpose than to show them.
    pub fn hide_registers(&mut self) {
        self.registers = None;
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#018x} in ", self.ip.0)?;
        match (&self.function, self.offset) {
            _ if self.signal_frame => write!(out, "<signal handler called>")?,
            (Some(name), Some(Hex(offset))) => write!(out, "{}+{offset:#x}", printable_line(name))?,
            _ => write!(out, "??")?,
        }
        if let Some(module) = &self.module {
            write!(out, " ({})", printable_line(module))?;
        }
        writeln!(out)?;

        let Some(readings) = &self.registers else {
            return Ok(());
        };
        let context = [("sp", self.sp), ("bsp", self.bsp), ("cfm", self.cfm)];
        let context = context.map(|(name, Hex(value))| format!("{name:>7} {value:#x}"));
        let others = readings.iter().map(|reading| {
            let nat = if reading.nat { " NaT" } else { "" };
            format!(
                "{:>7} {}{nat}",
                reading.register.to_string(),
                reading.number()
            )
        });
        for row in Vec::from_iter(context.into_iter().chain(others)).chunks(3) {
            let row: String = row.iter().map(|cell| format!("{cell:<32}")).collect();
            writeln!(out, "    {}", row.trim_end())?;
        }
        Ok(())
    }
}

impl fmt::Display for Thread {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.signal {
            0 => writeln!(out, "thread {}", self.id)?,
            signal => writeln!(out, "thread {}, signal {signal}", self.id)?,
        }
        for (number, frame) in self.frames.iter().enumerate() {
            write!(out, "#{number:<3} {frame}")?;
        }
        let stopped = self.stopped.as_deref().map(printable_line);
        stopped.map_or(Ok(()), |reason| writeln!(out, "stopped early: {reason}"))
    }
}
