//! The calls that have outputs. Each output is followed by guard words.

use std::ffi::{CStr, CString, c_char, c_int};
use std::io::Write;
use std::os::fd::AsRawFd;
use std::ptr::null_mut;

use super::{Frames, Observer, Session};
use crate::uwx::language::{Breach, Call, Event, Location, Name, Outcome, Reg, Status, Value};

/// An output, and the guard that follows it.
#[repr(C, align(16))]
struct Output<T>([T; 4]);

impl<T: Copy + PartialEq> Output<T> {
    fn pointer_if(&mut self, given: bool) -> *mut T {
        if given {
            self.0.as_mut_ptr()
        } else {
            null_mut()
        }
    }

    fn check(&self, used: usize, unwritten: T, observe: Observer<'_>) {
        if self.0[used..].iter().any(|&item| item != unwritten) {
            observe(Event::Broke {
                breach: Breach::WROTE_PAST_OUTPUT,
            });
        }
    }
}

/// What outputs hold before a call.
const UNWRITTEN: u64 = 0x5a5a_5a5a_5a5a_5a5a;
const UNWRITTEN_NAME: *mut c_char = c"(not written)".as_ptr().cast_mut();

impl Frames for Session<'_> {
    fn step(&mut self, observe: Observer<'_>) -> Status {
        // SAFETY: the environment is null or live.
        let status = self.persist(|| unsafe { self.library.uwx_step(self.env) });
        self.report(observe);
        observe(Event::Stepped { status });
        status
    }

    fn value(&self, register: Reg, observe: Observer<'_>) -> Outcome<Value> {
        let used = if register.is_float() { 2 } else { 1 };
        // SAFETY: the environment is null or live, and the output has room for two words.
        let call = |output| unsafe { self.library.uwx_get_reg(self.env, register.0, output) };
        let (status, [first, second, ..]) = self.read((used, UNWRITTEN), observe, call);
        Outcome::of(status, || register.significant(Value([first, second])))
    }

    fn nat(&self, register: Reg, observe: Observer<'_>) -> Outcome<i32> {
        // SAFETY: the environment is null or live, and the output is an `int`.
        let call = |output| unsafe { self.library.uwx_get_nat(self.env, register.0, output) };
        let (status, [nat, ..]) = self.read((1, UNWRITTEN as i32), observe, call);
        Outcome::of(status, || nat)
    }

    fn location(&self, register: Reg, observe: Observer<'_>) -> Outcome<Location> {
        // SAFETY: the environment is null or live, and the output is a word.
        let call = |output| unsafe { self.library.uwx_get_spill_loc(self.env, register.0, output) };
        let (status, [location, ..]) = self.read((1, UNWRITTEN), observe, call);
        Outcome::of(status, || Location(location))
    }

    fn name(&mut self, observe: Observer<'_>) {
        self.query(&Call::GetSymInfo { nulls: 0 }, observe);
    }
}

impl Session<'_> {
    pub(super) fn query(&mut self, call: &Call, observe: Observer<'_>) {
        if self.visit(call, observe) {
            return;
        }
        let (library, env) = (self.library, self.env);
        let number = |value| Event::Number { value };
        let event = match *call {
            Call::GetAbiContextCode {} => {
                // SAFETY: the environment is null or live.
                number(unsafe { library.uwx_get_abi_context_code(env) } as u64)
            }
            // SAFETY: the function takes any numbers.
            Call::AddToBsp { bsp, slots } => number(unsafe { library.uwx_add_to_bsp(bsp, slots) }),
            Call::ReleaseSymbolCache {} => {
                self.release_cache();
                return self.report(observe);
            }
            _ => self.symbol(call, observe),
        };
        observe(event);
    }

    /// Makes a call that fills the first `used` items of an output.
    fn read<T: Copy + PartialEq>(
        &self,
        (used, unwritten): (usize, T),
        observe: Observer<'_>,
        call: impl Fn(*mut T) -> c_int,
    ) -> (Status, [T; 4]) {
        let mut output = Output([unwritten; 4]);
        let status = self.persist(|| call(output.0.as_mut_ptr()));
        self.report(observe);
        output.check(used, unwritten, observe);
        (status, output.0)
    }

    /// Makes one of the four calls about symbols.
    fn symbol(&mut self, call: &Call, observe: Observer<'_>) -> Event {
        let (library, env) = (self.library, self.env);
        let path = match *call {
            Call::FindSymbol { file, .. } => self.path(file),
            _ => null_mut(),
        };
        let mut own_cache = self.cache;
        let (mut module, mut function) = (Output([UNWRITTEN_NAME; 4]), Output([UNWRITTEN_NAME; 4]));
        let mut number = Output([UNWRITTEN; 4]);
        let [written_module, written_function, written_number] = call.outputs();
        // SAFETY: the environment and the cache are null or live, the path is a C string, and each
        // output is null or has its type.
        let status = self.persist(|| unsafe {
            let module = module.pointer_if(written_module);
            let function = function.pointer_if(written_function);
            let number = number.pointer_if(written_number);
            match *call {
                Call::GetFuncstart { .. } => library.uwx_get_funcstart(env, number),
                Call::GetModuleInfo { .. } => library.uwx_get_module_info(env, module, number),
                Call::GetSymInfo { .. } => library.uwx_get_sym_info(env, module, function, number),
                Call::FindSymbol { offset, cache, .. } => {
                    let cache = if cache {
                        &raw mut own_cache
                    } else {
                        null_mut()
                    };
                    library.uwx_find_symbol(env, cache, path, offset, function, number)
                }
                _ => unreachable!("`{call}` is not about symbols"),
            }
        });
        self.cache = own_cache;
        self.report(observe);
        module.check(1, UNWRITTEN_NAME, observe);
        function.check(1, UNWRITTEN_NAME, observe);
        number.check(1, UNWRITTEN, observe);

        let defined = status == Status::OK;
        let name = |output: Output<*mut c_char>, written: bool| {
            let pointer = Some(output.0[0]).filter(|name| defined && written && !name.is_null())?;
            // SAFETY: after `ok` the output is a string that lasts until the next call.
            Some(Name(unsafe { CStr::from_ptr(pointer) }.into()))
        };
        Event::Symbol {
            status,
            module: name(module, written_module),
            function: name(function, written_function),
            number: (defined && written_number).then_some(number.0[0]),
        }
    }

    /// The path of a symbol file. It is written when it is first asked for, and never changes.
    fn path(&mut self, number: u8) -> *mut c_char {
        if !self.files.contains_key(&number) {
            let bytes = self.client(|client| Some(client.files.get(usize::from(number))?.bytes()));
            let file = bytes.map(|bytes| {
                let mut file = tempfile::tempfile().expect("a temporary file can be made");
                file.write_all(&bytes)
                    .expect("a temporary file can be written");
                file
            });
            let path = match &file {
                Some(file) => format!("/proc/self/fd/{}", file.as_raw_fd()),
                None => format!("/proc/self/fd/missing-{number}"),
            };
            self.files.insert(
                number,
                (CString::new(path).expect("the path holds no NUL"), file),
            );
        }
        self.files[&number].0.as_ptr().cast_mut()
    }
}
