//! The function and module of the current frame.

use super::Unwinder;
use crate::names::Name;
use crate::{Error, SymbolQuery, Target, Wanted};
use allocator_api2::alloc::Allocator;
use core::ffi::CStr;

/// What the target knows about the function of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameSymbol<'a> {
    /// The name of the module.
    pub module: Option<&'a CStr>,
    /// The name of the function.
    pub function: Option<&'a CStr>,
    /// IP minus the start of the function.
    pub offset: Option<u64>,
}

/// What the target knows about the module of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Module<'a> {
    /// Its name.
    pub name: Option<&'a CStr>,
    /// The address of its text segment, or zero.
    pub text_base: u64,
}

/// A name that these return stays at its address until the next step or walk.
impl<T: Target, A: Allocator + Clone> Unwinder<T, A> {
    /// Finds the address of the current frame's function.
    pub fn function_start(&mut self) -> Result<u64, Error> {
        self.identify(None)?;
        self.code.function_start.ok_or(Error::NoFunctionStart)
    }

    /// Names the current frame's function, asking the target if need be.
    pub fn symbol(&mut self) -> Result<FrameSymbol<'_>, Error> {
        self.identify(Some(Wanted::Function))?;
        Ok(FrameSymbol {
            module: self.names.get(self.code.module)?,
            function: self.names.get(self.code.function)?,
            offset: self
                .code
                .function_start
                .map(|start| self.code.ip.wrapping_sub(start)),
        })
    }

    /// Names the current frame's module, asking the target if need be.
    pub fn module(&mut self) -> Result<Module<'_>, Error> {
        self.identify(Some(Wanted::Module))?;
        Ok(Module {
            name: self.names.get(self.code.module)?,
            text_base: self.code.text_base,
        })
    }

    /// Copies `name` to where the names of the current frame are kept.
    pub fn keep_name(&mut self, name: &CStr) -> Result<&CStr, Error> {
        let index = self.names.store(name)?;
        Ok(self.names.stored(index))
    }

    /// Describes the frame, and asks for the wanted name if it is missing.
    fn identify(&mut self, wanted: Option<Wanted>) -> Result<(), Error> {
        self.describe()?;
        let code = &mut self.code;
        let is_missing = |name| !matches!(name, Name::Stored(_));
        let wanted = wanted.filter(|wanted| match wanted {
            Wanted::Function => is_missing(code.function),
            Wanted::Module => is_missing(code.module),
        });
        let Some(wanted) = wanted else { return Ok(()) };

        let function_start = code
            .function_start
            .filter(|&start| code.ip.wrapping_sub(start) as i64 >= 0);
        if let Some(info) = self.target.look_up_symbol(SymbolQuery {
            wanted,
            ip: code.ip,
            function_start,
        }) {
            code.module = self.names.update(code.module, info.module);
            code.function = self.names.update(code.function, info.function);
            code.function_start = info.function_start.or(code.function_start);
            if let (Wanted::Module, Some(text_base)) = (wanted, info.text_base) {
                code.text_base = text_base;
            }
        }
        self.target.release_answer();
        Ok(())
    }
}
