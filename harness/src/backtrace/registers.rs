//! The registers of an interrupted frame, as Linux lays them out in a core and for a signal.

use std::collections::BTreeMap;

use lockstep_uwx::{Context, add_to_bsp};

use super::backing_store::Switch;
use crate::uwx::language::{Reg, Value};

/// The bits of a frame marker. Those above them in ar.pfs and cr.ifs are other things.
pub const CFM_BITS: u64 = (1 << 38) - 1;

/// The words of a `sigcontext`, up to the last that is used.
pub const SIGCONTEXT_WORDS: usize = 316;

/// The registers of a frame that was stopped at any instruction.
#[derive(Clone)]
pub struct Registers {
    pub context: Context,
    /// Where the frame's registers end in the backing store.
    pub frame_end: u64,
    /// All the others that are known.
    pub values: BTreeMap<Reg, Value>,
    /// Bit n is the NaT bit of rn.
    pub nats: u64,
}

impl Registers {
    /// The kernel saves ar.bsp after it has covered the frame, so that is where the frame ends.
    fn new(ip: u64, sp: u64, frame_end: u64, cfm: u64, nats: u64) -> Self {
        let (bsp, cfm) = (add_to_bsp(frame_end, -((cfm & 127) as i32)), cfm & CFM_BITS);
        Self {
            context: Context { ip, sp, bsp, cfm },
            frame_end,
            values: BTreeMap::new(),
            nats,
        }
    }

    /// From the `elf_gregset_t` of an NT_PRSTATUS note.
    pub fn of_thread(words: &[u64; 128]) -> Self {
        let slot = words[44] >> 41 & 3;
        let mut registers = Self::new(words[42] | slot, words[12], words[46], words[43], words[32]);
        let named = [
            (Reg::PREDS, 33),
            (Reg::BSPSTORE, 47),
            (Reg::RNAT, 48),
            (Reg::UNAT, 50),
            (Reg::FPSR, 51),
            (Reg::AR_PFS, 52),
            (Reg::LC, 53),
        ];
        let general = (1..32).map(|n| (Reg::gr(n), usize::from(n)));
        let branch = (0..8).map(|n| (Reg::br(n), 34 + usize::from(n)));
        registers.set_words(words, general.chain(branch).chain(named));
        registers
    }

    /// From a `sigcontext`, which lacks the preserved registers but for the predicates, ar.unat and
    /// ar.fpsr. Also says where the handler moved the frame's dirty registers, if it did.
    pub fn of_signal(words: &[u64; SIGCONTEXT_WORDS]) -> (Self, Option<Switch>) {
        const GENERAL: usize = 25;
        const FLOATS: usize = 58;
        let (sp, nats) = (words[GENERAL + 12], words[1] & !0xf0);
        let mut registers = Self::new(words[5], sp, words[9], words[6], nats);
        let named = [
            (Reg::UNAT, 12),
            (Reg::FPSR, 13),
            (Reg::AR_PFS, 14),
            (Reg::PREDS, 16),
        ];
        let general = (1..4).chain(8..32);
        let general = general.map(|n| (Reg::gr(n), GENERAL + usize::from(n)));
        let branch = [0, 6, 7].map(|n| (Reg::br(n), 17 + usize::from(n)));
        registers.set_words(words, general.chain(branch).chain(named));
        registers.set_floats(6, &words[FLOATS + 2 * 6..FLOATS + 2 * 16]);

        let (rnat, base, loadrs) = (words[10], words[314], words[315]);
        let switch = (base != 0).then(|| Switch::new(registers.frame_end, rnat, base, loadrs));
        (registers, switch)
    }

    fn set_words(&mut self, words: &[u64], indices: impl Iterator<Item = (Reg, usize)>) {
        let values = indices.map(|(register, index)| (register, words[index].into()));
        self.values.extend(values);
    }

    /// Sets floating-point registers from this one upward, each from two words.
    pub fn set_floats(&mut self, first: u8, words: &[u64]) {
        let values = words.as_chunks().0.iter().copied().map(Value);
        self.values.extend((first..128).map(Reg::fr).zip(values));
    }
}
