//! Ways to stop a [`Program`] and to say what a step restores.

use crate::program::*;
use lockstep_uwx::*;
use proptest::test_runner::{Config, RngSeed};

pub const R4: Register = Register::gr(4);

/// The same cases in every run.
pub fn cases(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// An unwinder that stands before a slot of the program's first function.
pub fn stop<T: Target>(program: T, slot: u64) -> Unwinder<T> {
    let mut unwinder = Unwinder::new(program, ByteOrder::Little).unwrap();
    unwinder.start(context(FUNCTION, slot));
    unwinder
}

/// An unwinder that stands in the caller of that function.
#[track_caller]
pub fn caller<T: Target>(program: T, slot: u64) -> Unwinder<T> {
    let mut unwinder = stop(program, slot);
    assert_eq!(unwinder.step(), Ok(Step::Caller));
    unwinder
}

/// Every register that a function can save for its caller, but for BSP and PRIUNAT.
fn restorable() -> impl Iterator<Item = Register> {
    let named = [0, 1, 3, 7, 9, 10, 11, 12, 13].map(|id| Register::from_id(id).unwrap());
    (named.into_iter())
        .chain((4..8).map(Register::gr))
        .chain((1..6).map(Register::br))
        .chain((2..6).chain(16..32).map(Register::fr))
}

fn first_word(unwinder: &mut Unwinder<impl Target>, register: Register) -> Result<u64, Error> {
    if register.is_float() {
        Ok(unwinder.float_register(register)?[0])
    } else {
        unwinder.register(register)
    }
}

/// Where a value of the first frame came from.
fn origin(value: u64) -> String {
    let address = value << 8 >> 28;
    match value >> 56 {
        0 => format!("sp+{}", value - SP),
        2 => format!("[sp{:+}]", address as i64 - SP as i64),
        3 => format!("r{}", 32 + (address - BSP) / 8),
        _ => Register::from_id(address as i32).unwrap().to_string(),
    }
}

/// Takes a step, and lists the registers that come from elsewhere than they would in a leaf.
pub fn restored_by(unwinder: &mut Unwinder<impl Target>) -> Result<String, Error> {
    assert_eq!(unwinder.step()?, Step::Caller);
    let mut list = Vec::new();
    for register in restorable() {
        let in_leaf = match register {
            Register::IP => first_value(Register::br(0)),
            Register::SP => SP,
            Register::CFM => first_value(Register::AR_PFS),
            _ => first_value(register),
        };
        let value = first_word(unwinder, register)?;
        if value != in_leaf {
            list.push(format!("{register}={}", origin(value)));
        }
    }
    Ok(list.join(" "))
}

pub fn restored(descriptors: &str, slot: u64) -> Result<String, Error> {
    restored_by(&mut stop(Program::new(descriptors), slot))
}

/// Checks what is restored at each slot from the first on.
#[track_caller]
pub fn assert_slots(descriptors: &str, expected: &[&str]) {
    let found: Vec<_> = (0..expected.len() as u64)
        .map(|slot| restored(descriptors, slot).unwrap())
        .collect();
    assert_eq!(found, expected, "{descriptors}");
}

/// A register with its value, location and NaT bit.
pub type Observation = (
    Register,
    Result<u64, Error>,
    Result<Location, Error>,
    Result<bool, Error>,
);

/// All that can be seen of the current frame without a lookup.
pub fn observe(unwinder: &mut Unwinder<impl Target>) -> Vec<Observation> {
    let observe = |r| {
        (
            r,
            first_word(unwinder, r),
            unwinder.location(r),
            unwinder.nat(r),
        )
    };
    restorable()
        .chain([Register::BSP, Register::PRIUNAT, Register::AR_PFS])
        .map(observe)
        .collect()
}
