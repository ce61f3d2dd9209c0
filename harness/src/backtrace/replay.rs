//! Turns the walks of a core into a scenario, which any unwinder can be given.

use std::collections::{BTreeMap, HashMap};

use super::modules::Module;
use super::report::{Frame, Thread};
use crate::Scenario;
use crate::text::Bytes;
use crate::uwx::Uwx;
use crate::uwx::language::{Call, Record, Setup, Show, Statement};

/// What the steps of the walks depended on, beside registers.
#[derive(Default)]
pub struct Evidence {
    /// The words of the stacks, by address.
    pub words: BTreeMap<u64, u64>,
    pub functions: Functions,
}

/// The statements that describe each function, by its address.
#[derive(Default)]
pub struct Functions(BTreeMap<u64, [Statement; 2]>);

impl Functions {
    /// Notes the function at an address, if it has unwind information.
    pub fn note(&mut self, module: &Module, ip: u64) {
        let image = &module.image;
        if let Some(entry) = image.entry(module.offset_of(ip))
            && let Some((header, area)) = image.unwind_table().info(entry)
        {
            let start = module.base.wrapping_add(entry.start);
            self.0.entry(start).or_insert_with(|| {
                let function = Setup::Function {
                    start,
                    size: entry.end - entry.start,
                    header,
                    name: None,
                };
                let bytes = Bytes(area.into());
                [function.into(), Record::Raw { bytes }.into()]
            });
        }
    }
}

/// A scenario with a stop in every frame that was unwound.
///
/// From an interrupted frame it walks the whole way. From any other it makes one step, so a known
/// divergence that ends the long walk hides no frame but its own.
pub fn scenario(threads: &[Thread], evidence: &Evidence) -> Scenario<Uwx> {
    let everywhere = Setup::Module {
        base: 0,
        size: u64::MAX,
        narrow: false,
        big_endian: false,
        flags: 0,
        gp: None,
        name: None,
    };
    let mut statements = vec![everywhere.into()];
    statements.extend(evidence.functions.0.values().flatten().cloned());
    let words = Vec::from_iter(&evidence.words);
    for run in words.chunk_by(|(low, _), (high, _)| **high - **low == 8) {
        let (address, words) = (*run[0].0, run.iter().map(|(_, word)| **word).collect());
        statements.push(Setup::Memory { address, words }.into());
    }

    let mut registers = HashMap::new();
    let legs = (threads.iter()).flat_map(|it| it.frames.chunk_by(|_, caller| !caller.interrupted));
    for leg in legs {
        let length = leg.iter().take_while(|frame| frame.is_unwound).count();
        for frame in &leg[..length] {
            for reading in frame.registers.iter().flatten() {
                let (register, value) = (reading.register, reading.value);
                if !register.is_stacked() && registers.insert(register, value) != Some(value) {
                    statements.push(Setup::Register { register, value }.into());
                }
            }
            let steps = if frame.interrupted { length } else { 1 };
            statements.extend(stop(frame, steps.try_into().unwrap_or(u16::MAX)));
        }
    }
    Scenario::new(statements)
}

fn stop(frame: &Frame, steps: u16) -> [Statement; 2] {
    let [ip, sp, bsp, cfm] = [frame.ip, frame.sp, frame.bsp, frame.cfm].map(|word| word.0);
    let (show, skip) = (Show::PRESERVED, Vec::new());
    [
        Call::InitContext { ip, sp, bsp, cfm }.into(),
        Call::Walk { steps, show, skip }.into(),
    ]
}
