//! Unwinder scenarios, before the judge and against `LOCKSTEP_ORACLE`.

#![no_main]

lockstep_fuzz::differential!(lockstep::uwx::Uwx);
