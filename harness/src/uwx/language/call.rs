//! Statements that call the library.
//!
//! Until a scenario calls `init`, the driver supplies an environment: remote, with the client's
//! allocator and both callbacks. After `free`, or an `init` that fails, the environment is null.

use super::{Reg, Value, named};
use crate::statements;

/// The stack pointer of a stop, unless it is given.
pub const SP: u64 = 0x6000_0fff_0000_0000;
/// The backing store pointer of a stop, unless it is given.
pub const BSP: u64 = 0x6000_0800_0001_0000;
/// The frame marker of a stop, unless it is given: four registers, all local.
pub const CFM: u64 = 4 | 4 << 7;
/// The most steps of a walk, unless it is given.
pub const WALK_STEPS: u16 = 16;

named! {
    /// Which registers of a frame are read. `context` is ip, sp, bsp and cfm. `preserved` adds the
    /// other special registers but the markers, the preserved ones, and the stacked ones up to the
    /// frame's size. `all` adds the markers, the symbol, and every other register.
    Show(u8) { NOTHING = 0, CONTEXT = 1, PRESERVED = 2, ALL = 3 }

    /// Whose allocator an environment uses.
    Allocator(u8) { CLIENT = 0, DEFAULT = 1 }
}

statements! {
    /// One call of the library, or a series of them.
    pub enum Call {
        /// Frees any environment, and makes a new one with `uwx_register_alloc_cb` and `uwx_init`.
        Init = "init" () [allocator: Allocator],
        /// `uwx_free`.
        Free = "free" (),
        /// `uwx_set_remote`, with `flag` if the target is big-endian and 0 if not.
        SetRemote = "set_remote" () [flag: i32 = 1],
        /// `uwx_set_nofr`.
        SetNofr = "set_nofr" (),
        /// `uwx_register_callbacks`. A callback that is `false` is null.
        RegisterCallbacks = "register_callbacks" () [
            token: i64, copyin: bool = true, lookup: bool = true,
        ],
        /// Lets the client's allocator succeed so many more times, or always if `null`. The API
        /// does not say when a library allocates, so a call that reports the lack is made again
        /// with memory to spare, and only an `init` with no allocation left is seen to fail.
        LimitMemory = "limit_memory" (allocations: Option<u8>),
        /// `uwx_init_context`: a stop. The low bits of `ip` are the slot.
        InitContext = "init_context" (ip: u64) [sp: u64 = SP, bsp: u64 = BSP, cfm: u64 = CFM],
        /// `uwx_set_reg`.
        SetReg = "set_reg" (register: Reg, value: u64),
        /// `uwx_set_fr`.
        SetFr = "set_fr" (register: Reg, value: Value),
        /// `uwx_init_history`.
        InitHistory = "init_history" (),
        /// `uwx_step`.
        Step = "step" (),
        /// Steps until the status is not `ok`, at most `steps` times, and reads each frame that it
        /// reaches as `frame` does.
        Walk = "walk" () [steps: u16 = WALK_STEPS, show: Show = Show::PRESERVED, skip: Vec<Query>],
        /// Reads the value, the NaT bit and the location of the current frame's registers, but for
        /// the queries in `skip`.
        Frame = "frame" () [show: Show = Show::PRESERVED, skip: Vec<Query>],
        /// `uwx_get_reg`.
        GetReg = "get_reg" (register: Reg),
        /// `uwx_get_nat`.
        GetNat = "get_nat" (register: Reg),
        /// `uwx_get_spill_loc`.
        GetSpillLoc = "get_spill_loc" (register: Reg),
        /// `uwx_get_abi_context_code`.
        GetAbiContextCode = "get_abi_context_code" (),
        /// `uwx_get_funcstart`. Each set bit of `nulls` makes an output pointer null, from the first.
        GetFuncstart = "get_funcstart" () [nulls: u8],
        /// `uwx_get_module_info`.
        GetModuleInfo = "get_module_info" () [nulls: u8],
        /// `uwx_get_sym_info`.
        GetSymInfo = "get_sym_info" () [nulls: u8],
        /// `uwx_find_symbol` in the file of this number, which is missing if there is none.
        FindSymbol = "find_symbol" (file: u8, offset: u64) [cache: bool = true, nulls: u8],
        /// `uwx_release_symbol_cache`, on the cache that `find_symbol` made, or on null.
        ReleaseSymbolCache = "release_symbol_cache" (),
        /// `uwx_add_to_bsp`.
        AddToBsp = "add_to_bsp" (bsp: u64, slots: i32),
    }
}

/// One thing that can be asked about a frame: `r4`, `nat(r4)`, `loc(r4)` or `symbol`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Query {
    /// A register's value.
    Value(Reg),
    /// Its NaT bit.
    Nat(Reg),
    /// Its location.
    Location(Reg),
    /// The names of the module and the function, and the offset in that.
    Symbol,
}

impl Query {
    /// The register that it is about.
    pub fn register(self) -> Option<Reg> {
        match self {
            Self::Value(register) | Self::Nat(register) | Self::Location(register) => {
                Some(register)
            }
            Self::Symbol => None,
        }
    }

    /// The call that asks it.
    pub fn call(self) -> Call {
        match self {
            Self::Value(register) => Call::GetReg { register },
            Self::Nat(register) => Call::GetNat { register },
            Self::Location(register) => Call::GetSpillLoc { register },
            Self::Symbol => Call::GetSymInfo { nulls: 0 },
        }
    }
}

impl crate::text::Argument for Query {
    fn parse(word: &str, scope: &crate::text::Scope) -> Result<Self, String> {
        let word = word.to_ascii_lowercase();
        match word.strip_suffix(')').and_then(|word| word.split_once('(')) {
            Some(("nat", register)) => Reg::parse(register, scope).map(Self::Nat),
            Some(("loc", register)) => Reg::parse(register, scope).map(Self::Location),
            _ if word == "symbol" => Ok(Self::Symbol),
            _ => Reg::parse(&word, scope).map(Self::Value),
        }
    }

    fn print(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Value(register) => write!(out, "{register}"),
            Self::Nat(register) => write!(out, "nat({register})"),
            Self::Location(register) => write!(out, "loc({register})"),
            Self::Symbol => out.write_str("symbol"),
        }
    }
}

impl Call {
    /// What the call asks about a register.
    pub fn query(&self) -> Option<Query> {
        match *self {
            Self::GetReg { register } => Some(Query::Value(register)),
            Self::GetNat { register } => Some(Query::Nat(register)),
            Self::GetSpillLoc { register } => Some(Query::Location(register)),
            _ => None,
        }
    }

    /// Whether the call is given outputs for a module's name, a function's name and a number.
    pub fn outputs(&self) -> [bool; 3] {
        let (nulls, bits) = match *self {
            Self::GetFuncstart { nulls } => (nulls, [None, None, Some(0)]),
            Self::GetModuleInfo { nulls } => (nulls, [Some(0), None, Some(1)]),
            Self::GetSymInfo { nulls } => (nulls, [Some(0), Some(1), Some(2)]),
            Self::FindSymbol { nulls, .. } => (nulls, [None, Some(0), Some(1)]),
            _ => (0, [None; 3]),
        };
        bits.map(|bit| bit.is_some_and(|bit: u8| nulls >> bit & 1 == 0))
    }

    /// Whether the call steps or reads the current frame. No later stop depends on such a call.
    pub fn is_about_frame(&self) -> bool {
        matches!(
            self,
            Self::Step {}
                | Self::Walk { .. }
                | Self::Frame { .. }
                | Self::GetReg { .. }
                | Self::GetNat { .. }
                | Self::GetSpillLoc { .. }
                | Self::GetAbiContextCode {}
                | Self::GetFuncstart { .. }
                | Self::GetModuleInfo { .. }
                | Self::GetSymInfo { .. }
        )
    }
}

/// The argument of `uwx_set_remote`: 0 for a little-endian target, and else never.
pub fn byte_order_flag(flag: i32, big_endian: bool) -> i32 {
    match (big_endian, flag) {
        (false, _) => 0,
        (true, 0) => 1,
        (true, _) => flag,
    }
}

impl Show {
    /// Whether everything is read.
    pub fn is_all(self) -> bool {
        self.0 >= Self::ALL.0
    }

    /// The registers that are read, in order, from a frame with this marker.
    pub fn registers(self, cfm: u64) -> impl Iterator<Item = Reg> {
        let size = (cfm & 127).min(96) as u8;
        let (specials, files, stacked) = match self {
            Self::NOTHING => (0, 0, 0),
            Self::CONTEXT => (4, 0, 0),
            Self::PRESERVED => (16, usize::MAX, size),
            _ => (16, usize::MAX, 96),
        };
        let all = self.is_all();
        let specials = (0..specials)
            .map(Reg)
            .filter(move |id| all || !Reg::MARKERS.contains(id));
        let scratch = (0..4)
            .chain(8..32)
            .map(Reg::gr)
            .chain([0, 6, 7].map(Reg::br));
        let scratch = scratch.chain((0..2).chain(6..16).chain(32..128).map(Reg::fr));
        specials
            .chain(Reg::preserved().take(files))
            .chain((32..32 + stacked).map(Reg::gr))
            .chain(scratch.take(if all { usize::MAX } else { 0 }))
    }
}
