//! The two ABIs through which an unwinder is driven.

use super::bindings::Functions;
use super::driver::Session;
use super::language::{Event, Statement};
use super::libunwind;
use crate::symbols;
use crate::transcript::Recorder;

/// The entry points of an unwinder.
pub enum Library {
    /// Those of `uwx.h`.
    Uwx(Functions),
    /// Those of `libunwind-ia64.h`.
    Libunwind(libunwind::Functions),
}

impl Library {
    /// Whether the library has the marks of either ABI.
    pub fn recognises(library: &libloading::Library) -> bool {
        has_uwx_function(library) || libunwind::recognises(library)
    }

    /// Finds the entry points of a recognised library.
    pub fn open(library: libloading::Library) -> anyhow::Result<Self> {
        if !has_uwx_function(&library) {
            return libunwind::open(library).map(Self::Libunwind);
        }
        symbols::require(&library, Functions::NAMES)?;
        // SAFETY: a library that exports all these names has the signatures of `uwx.h`.
        Ok(Self::Uwx(unsafe { Functions::from_library(library) }?))
    }

    /// Makes the calls of a scenario.
    pub fn run(&self, statements: &[Statement], recorder: &mut Recorder<'_, Event>) {
        let library = match self {
            Self::Uwx(library) => library,
            Self::Libunwind(library) => return libunwind::run(library, statements, recorder),
        };
        let mut session = Session::new(library, statements, &mut |event| recorder.record(&event));
        for (index, statement) in statements.iter().enumerate() {
            session.run(index, statement, &mut |event| recorder.record(&event));
            recorder.end_statement();
        }
        session.finish(&mut |event| recorder.record(&event));
    }
}

fn has_uwx_function(library: &libloading::Library) -> bool {
    (Functions::NAMES.iter()).any(|name| symbols::exports(library, name))
}
