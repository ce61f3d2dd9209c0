//! Our unwinder through its Rust API.

use lockstep_uwx::*;

use super::Walker;
use super::program::{FILLER, Memory, Program};

impl Target for Memory {
    #[inline]
    fn look_up(&mut self, _: Query) -> Result<Answer<'_>, Error> {
        Ok(Unwind::Table(self.table).into())
    }

    fn read_unwind_data<const N: usize>(&mut self, address: u64) -> Option<[u8; N]> {
        self.bytes(address)
    }

    fn read_stack(&mut self, address: u64) -> Option<u64> {
        Some(self.word(address))
    }

    fn read_backing_store(&mut self, address: u64) -> Option<u64> {
        Some(self.word(address))
    }

    fn read_register(&mut self, _: Register) -> Option<u64> {
        Some(FILLER)
    }
}

pub fn walker(program: &Program, policy: CachePolicy) -> impl Walker + use<> {
    let mut unwinder = Unwinder::new(program.memory, program.memory.order).unwrap();
    unwinder.set_cache_policy(policy);
    unwinder
}

impl Walker for Unwinder<Memory> {
    fn start(&mut self, context: Context) {
        self.start(context);
    }

    #[inline]
    fn step(&mut self) -> Option<u64> {
        let step = self.step().unwrap();
        (step == Step::Caller).then(|| self.register(Register::IP).unwrap())
    }
}
