//! Walks one thread, through signal frames, as far as its stacks can be trusted.

use std::collections::HashSet;

use anyhow::{Context as _, anyhow, bail, ensure};
use lockstep_uwx::{ByteOrder, Error, Location, Register, Step, Unwinder};

use super::Detail;
use super::backing_store::BackingStore;
use super::core_file::{Core, words};
use super::modules::{Code, Modules};
use super::notes::ThreadNote;
use super::registers::{CFM_BITS, Registers, SIGCONTEXT_WORDS};
use super::replay::Evidence;
use super::report::{Frame, Hex, Reading, Thread};
use super::stack::Stack;
use crate::uwx::language::{Reg, Show, Value};

/// The codes of Linux's signal frames: the ABI is 3 or 0, and the context is `s`.
const SIGNAL_FRAMES: [u32; 2] = [0x0373, 0x0073];
/// The most signal handlers of a thread that run on backing stores of their own.
const MAX_SWITCHES: usize = 16;

/// Walks a thread. If registers are read, `evidence` gets what the steps depend on.
pub fn thread(
    core: &Core,
    modules: &mut Modules<'_>,
    note: &ThreadNote,
    detail: Detail,
    evidence: &mut Evidence,
) -> anyhow::Result<Thread> {
    let stack = Stack {
        core,
        registers: note.registers.clone(),
        backing_store: BackingStore::new(&note.registers),
        module: None,
        log: detail.registers.then_some(&mut evidence.words),
    };
    let mut walk = Walk {
        unwinder: Unwinder::new(stack, ByteOrder::Little)?,
        is_interrupted: true,
        links: HashSet::new(),
    };
    walk.start()?;

    let mut frames: Vec<Frame> = Vec::new();
    let stopped = loop {
        let context = [Register::IP, Register::SP, Register::BSP, Register::CFM];
        let [ip, sp, bsp, cfm] = context.map(|id| walk.unwinder.register(id).unwrap_or(0));
        let code = modules.find(ip);
        if !walk.is_interrupted && (matches!(code, Code::Absent) || ip % 16 != 0) {
            break Some(format!(
                "the return address {ip:#x} is not that of any code"
            ));
        } else if frames.len() >= detail.max_frames.max(1) {
            break Some("there are more frames than --max-frames allows".into());
        }
        let mut frame = Frame {
            ip: Hex(ip),
            sp: Hex(sp),
            bsp: Hex(bsp),
            cfm: Hex(cfm & CFM_BITS),
            interrupted: walk.is_interrupted,
            registers: detail.registers.then(|| walk.registers(cfm)),
            ..Frame::default()
        };
        frame.name(&code);
        if let (Code::In(module), true) = (&code, detail.registers) {
            evidence.functions.note(module, ip);
        }
        let outcome = walk.leave(&mut frame, code);
        frame.is_unwound = outcome.is_ok();
        frames.push(frame);
        match outcome {
            Ok(Step::Caller) => {}
            Ok(Step::Bottom) => break None,
            Err(reason) => break Some(format!("{reason:#}")),
        }
    };
    Ok(Thread {
        id: note.id,
        signal: note.signal,
        frames,
        stopped,
    })
}

struct Walk<'a> {
    unwinder: Unwinder<Stack<'a>>,
    /// Whether the current frame was stopped by the kernel, and not by a call.
    is_interrupted: bool,
    /// The places that return addresses have come from. No two frames share one, so no walk loops.
    links: HashSet<Link>,
}

#[derive(PartialEq, Eq, Hash)]
enum Link {
    Memory(u64),
    /// A register of the interrupted frame with this stack pointer.
    Register(Reg, u64),
}

impl Walk<'_> {
    /// Stands in the interrupted frame whose registers the target has.
    fn start(&mut self) -> Result<(), Error> {
        let Registers { context, nats, .. } = self.unwinder.target().registers;
        self.unwinder.start(context);
        // The unwinder keeps the NaT bits of the registers that it holds.
        for register in (4..8).map(Register::gr) {
            if let Ok(value) = self.unwinder.register(register) {
                self.unwinder.set_register(register, value)?;
            }
        }
        self.is_interrupted = true;
        self.unwinder
            .set_register(Register::PRIUNAT, nats >> 4 & 15)
    }

    /// Goes to the frame's caller, or says why that cannot be done.
    fn leave(&mut self, frame: &mut Frame, code: Code) -> anyhow::Result<Step> {
        self.unwinder.target_mut().module = match code {
            Code::In(module) => Some(module),
            Code::Opaque(_, reason) => bail!("{reason}"),
            // A call through a wild pointer faults before the callee has done anything.
            Code::Absent => None,
        };
        let return_address = match self.unwinder.register(Register::RP) {
            Err(Error::AbiFrame(code)) if SIGNAL_FRAMES.contains(&code) => {
                frame.signal_frame = true;
                return self.leave_signal_frame(frame.sp.0).map(|()| Step::Caller);
            }
            other => other?,
        };
        let link = self.location_in_core(Register::RP, "the return address")?;
        if return_address == 0 {
            return self.check_bottom(frame, link).map(|()| Step::Bottom);
        }
        self.location_in_core(Register::PFS, "the caller's frame marker")?;
        self.location_in_core(Register::PSP, "the caller's stack pointer")?;
        self.check_link(link)?;
        self.is_interrupted = false;
        Ok(self.unwinder.step()?)
    }

    fn location_in_core(&mut self, marker: Register, what: &str) -> anyhow::Result<Location> {
        let location = self.unwinder.location(marker)?;
        match self.unwinder.target().absence(location, 8) {
            Some((address, why)) => bail!("cannot read {what} at {address:#x}: {why}"),
            None => Ok(location),
        }
    }

    /// Tells the end of a chain from a stack that has been wiped.
    fn check_bottom(&self, frame: &Frame, link: Location) -> anyhow::Result<()> {
        let stack = self.unwinder.target();
        let segment = stack.core.segment(frame.bsp.0);
        let is_first = segment.is_some_and(|segment| segment.addresses.start == frame.bsp.0);
        ensure!(
            link == Location::Nowhere || is_first,
            "the return address is zero, but the register stack holds more frames"
        );
        Ok(())
    }

    fn check_link(&mut self, location: Location) -> anyhow::Result<()> {
        let b0 = Location::Register(Register::br(0));
        if location == b0 && !self.is_interrupted {
            // Only a call through another branch register leaves b0 as it was.
            let callee = self.unwinder.location(Register::IP)?;
            ensure!(
                (1..8).any(|n| callee == Location::Register(Register::br(n))),
                "no unwind information says where this frame keeps its return address"
            );
        }
        let stack = self.unwinder.target();
        let link = match location {
            Location::Register(id) => Link::Register(id.into(), stack.registers.context.sp),
            _ => Link::Memory(stack.address(location).unwrap_or(0)),
        };
        self.visit(link)
    }

    fn visit(&mut self, link: Link) -> anyhow::Result<()> {
        ensure!(self.links.insert(link), "the stack leads back to itself");
        Ok(())
    }

    /// Goes to the frame that a signal interrupted.
    fn leave_signal_frame(&mut self, sp: u64) -> anyhow::Result<()> {
        let core = self.unwinder.target().core;
        let read = |address: u64, count: usize| {
            let size = 8 * count as u64;
            let bytes = core.find(address, size).map(|_| core.bytes(address, size));
            let bytes = bytes.and_then(|bytes| bytes.ok_or("the core cannot be read"));
            (bytes.map(|bytes| words(&bytes)))
                .map_err(|why| anyhow!("cannot read the signal's context at {address:#x}: {why}"))
        };
        let address = read(sp.wrapping_add(32), 1)?[0];
        let context = read(address, SIGCONTEXT_WORDS)?;
        self.visit(Link::Memory(address))?;
        let (mut registers, switch) =
            Registers::of_signal(context.first_chunk().context("it is cut short")?);
        for register in Reg::preserved().chain([Reg::LC]) {
            if let Some(Reading { value, nat, .. }) = self.read(register) {
                registers.values.insert(register, value);
                registers.nats |= u64::from(nat) << (register.0 & 31);
            }
        }

        let stack = self.unwinder.target_mut();
        stack.registers = registers;
        stack.backing_store.switches.extend(switch);
        ensure!(
            stack.backing_store.switches.len() <= MAX_SWITCHES,
            "more than {MAX_SWITCHES} signal handlers have backing stores of their own"
        );
        Ok(self.start()?)
    }

    /// The registers that the current frame still has, beside its context.
    fn registers(&mut self, cfm: u64) -> Vec<Reading> {
        // A caller's output registers have become its callee's.
        let (show, size) = match self.is_interrupted {
            true => (Show::ALL, cfm & 127),
            false => (Show::PRESERVED, cfm >> 7 & 127),
        };
        let is_wanted = |register: &Reg| match register.split() {
            Some(('r', n)) => n != 0 && n != 12 && u64::from(n) < 32 + size,
            Some(('f', n)) => (2..32).contains(&n),
            Some(_) => true,
            None => matches!(
                *register,
                Reg::PREDS | Reg::UNAT | Reg::FPSR | Reg::LC | Reg::AR_PFS
            ),
        };
        let wanted = show.registers(size).filter(is_wanted);
        let mut readings: Vec<_> = wanted.filter_map(|register| self.read(register)).collect();
        readings.sort_by_key(|reading| reading.register);
        readings
    }

    /// A register of the current frame, if the core has it.
    fn read(&mut self, register: Reg) -> Option<Reading> {
        let id = Register::from_id(register.0)?;
        let (value, size) = match id.is_float() {
            true => (Value(self.unwinder.float_register(id).ok()?), 16),
            false => (self.unwinder.register(id).ok()?.into(), 8),
        };
        let location = self.unwinder.location(id).ok()?;
        let nat = self.unwinder.nat(id);
        let stack = self.unwinder.target();
        let scratch_nat =
            matches!(register.split(), Some(('r', n @ ..32)) if stack.registers.nats >> n & 1 == 1);
        stack.absence(location, size).is_none().then_some(Reading {
            register,
            value,
            nat: nat.unwrap_or(scratch_nat),
        })
    }
}
