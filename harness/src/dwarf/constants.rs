//! Numbers that a scenario may write by their C names.

use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

use foldhash::fast::RandomState;
use serde::{Deserialize, Serialize};

use super::bindings as c;
use crate::text::{self, Argument, Scope};

/// The names of one family of constants.
struct Family {
    prefix: &'static str,
    name_of: fn(u16) -> Option<&'static str>,
    /// By name, in lower case and without the prefix.
    values: HashMap<String, u16, RandomState>,
}

impl Family {
    fn new(prefix: &'static str, name_of: fn(u16) -> Option<&'static str>) -> Self {
        let entry = |value| Some((name_of(value)?[prefix.len()..].to_ascii_lowercase(), value));
        let values = (0..=u16::MAX).filter_map(entry).collect();
        Self {
            prefix,
            name_of,
            values,
        }
    }

    /// Reads a number, a name, or `NAME+NUMBER`.
    fn parse<T: Argument + TryFrom<u32>>(&self, word: &str, scope: &Scope) -> Result<T, String> {
        if !word.starts_with(char::is_alphabetic) {
            return T::parse(word, scope);
        }
        let (name, addend) = word.split_once('+').unwrap_or((word, "0"));
        let Some(&value) = self.values.get(&stem(name, self.prefix)) else {
            let mut known: Vec<_> = self.values.values().copied().collect();
            known.sort_unstable();
            let known = known.into_iter().filter_map(self.name_of);
            return Err(text::unknown("constant", name, known));
        };
        T::try_from(u32::from(value) + u32::from(text::number::<u16>(addend)?))
            .map_err(|_| format!("{} is out of range", text::quote(word)))
    }
}

/// A name in lower case, and without the prefix if it has that.
fn stem(name: &str, prefix: &str) -> String {
    let start = name.split_at_checked(prefix.len());
    let prefixed = start.filter(|(start, _)| start.eq_ignore_ascii_case(prefix));
    prefixed.map_or(name, |(_, rest)| rest).to_ascii_lowercase()
}

macro_rules! families {
    ($($(#[$doc:meta])* $name:ident($number:ty), $prefix:literal, $name_of:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub struct $name(pub $number);

        impl $name {
            const NAME_OF: fn(u16) -> Option<&'static str> = $name_of;

            /// The constant's name in C, if it has one.
            pub fn name(self) -> Option<&'static str> {
                Self::NAME_OF(self.0.try_into().ok()?)
            }
        }

        impl Argument for $name {
            fn parse(word: &str, scope: &Scope) -> Result<Self, String> {
                static FAMILY: LazyLock<Family> =
                    LazyLock::new(|| Family::new($prefix, $name::NAME_OF));
                FAMILY.parse(word, scope).map(Self)
            }

            fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.name() {
                    Some(name) => out.write_str(name),
                    None => write!(out, "{:#x}", self.0),
                }
            }
        }
    )*};
}

families! {
    /// The tag of a DIE.
    Tag(u64), "DW_TAG_", |value| gimli::DwTag(value).static_string();
    /// The code of an attribute.
    At(u16), "DW_AT_", |value| gimli::DwAt(value).static_string();
    /// An opcode of a location expression.
    Op(u8), "DW_OP_", |value| gimli::DwOp(value.try_into().ok()?).static_string();
    /// An opcode of a frame program. `DW_CFA_offset+6` has 6 in its low bits.
    Cfa(u8), "DW_CFA_", |value| gimli::DwCfa(value.try_into().ok()?).static_string();
    /// An instruction set.
    Isa(u32), "DW_ISA_", isa_name;
    /// The code of an error. Only those that a producer raises have names.
    ErrorCode(i32), "DW_DLE_", error_name;
}

/// The name of whichever of the header's constants has the value.
macro_rules! name_among {
    ($value:expr, $($name:ident)*) => {
        match u32::from($value) {
            $(c::$name => Some(stringify!($name)),)*
            _ => None,
        }
    };
}

fn isa_name(value: u16) -> Option<&'static str> {
    name_among!(value, DW_ISA_ARM DW_ISA_IA64 DW_ISA_MIPS DW_ISA_PPC DW_ISA_SPARC DW_ISA_X86
        DW_ISA_X86_64 DW_ISA_AARCH64 DW_ISA_RISCV DW_ISA_MAX)
}

fn error_name(value: u16) -> Option<&'static str> {
    name_among!(value, DW_DLE_NONE DW_DLE_ARGUMENT DW_DLE_DEBUG_INFO_NULL DW_DLE_NO_ENTRY
        DW_DLE_MEMORY DW_DLE_LOC_EXPR_BAD DW_DLE_EXPR_LENGTH_BAD DW_DLE_FRAME_INSTR_EXEC_ERROR
        DW_DLE_ELF_SECT_ERR)
}

impl Isa {
    /// The line table's minimum instruction length.
    pub fn instruction_size(self) -> u64 {
        match self.0 {
            c::DW_ISA_X86 | c::DW_ISA_X86_64 => 1,
            c::DW_ISA_ARM => 2,
            _ => 4,
        }
    }
}

/// The flags of a producer, written as a list of `DW_DLC_` names and numbers: `[WRITE SIZE_64]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Flags(pub u64);

macro_rules! flags {
    ($($name:ident = $constant:ident,)*) => {
        impl Flags {
            $(
                #[doc = concat!("`", stringify!($constant), "`.")]
                pub const $name: Self = Self(c::$constant as u64);
            )*
            const NAMED: &[(&str, Self)] = &[$((stringify!($name), Self::$name)),*];
        }
    };
}

flags! {
    READ = DW_DLC_READ,
    WRITE = DW_DLC_WRITE,
    RDWR = DW_DLC_RDWR,
    SIZE_32 = DW_DLC_SIZE_32,
    SIZE_64 = DW_DLC_SIZE_64,
    OFFSET_SIZE_64 = DW_DLC_OFFSET_SIZE_64,
    ISA_IA64 = DW_DLC_ISA_IA64,
    ISA_MIPS = DW_DLC_ISA_MIPS,
    TARGET_LITTLEENDIAN = DW_DLC_TARGET_LITTLEENDIAN,
    TARGET_BIGENDIAN = DW_DLC_TARGET_BIGENDIAN,
    STREAM_RELOCATIONS = DW_DLC_STREAM_RELOCATIONS,
    SYMBOLIC_RELOCATIONS = DW_DLC_SYMBOLIC_RELOCATIONS,
}

impl Flags {
    /// The pairs of flags that exclude each other. On a little-endian host the first of each is the
    /// default.
    pub const CHOICES: [[Self; 2]; 4] = [
        [Self::SIZE_32, Self::SIZE_64],
        [Self::TARGET_LITTLEENDIAN, Self::TARGET_BIGENDIAN],
        [Self::STREAM_RELOCATIONS, Self::SYMBOLIC_RELOCATIONS],
        [Self::ISA_MIPS, Self::ISA_IA64],
    ];

    /// Whether all of `flags` are set.
    pub fn has(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }

    /// The size of the target's addresses, in bytes.
    pub fn address_size(self) -> u8 {
        if self.has(Self::SIZE_64) { 8 } else { 4 }
    }

    /// Whether the target is big-endian. Without a flag it is like the host.
    pub fn big_endian(self) -> bool {
        self.has(Self::TARGET_BIGENDIAN)
            || (cfg!(target_endian = "big") && !self.has(Self::TARGET_LITTLEENDIAN))
    }

    /// Whether relocations come as arrays, and not as ELF sections.
    pub fn symbolic(self) -> bool {
        self.has(Self::SYMBOLIC_RELOCATIONS)
    }

    /// The instruction set until `dwarf_producer_set_isa` is called.
    pub fn isa(self) -> Isa {
        let ia64 = self.has(Self::ISA_IA64);
        Isa(if ia64 { c::DW_ISA_IA64 } else { c::DW_ISA_MIPS })
    }

    /// Whether `dwarf_producer_init` accepts these flags.
    pub fn valid(self) -> bool {
        let conflicts = Self::CHOICES
            .iter()
            .any(|&[one, other]| self.has(one | other));
        self.has(Self::WRITE) && !self.has(Self::READ) && !self.has(Self::RDWR) && !conflicts
    }

    /// The highest symbol that a relocation has room for.
    pub fn highest_symbol(self) -> u64 {
        match self.address_size() {
            _ if self.symbolic() => u64::MAX,
            4 => 0xff_ffff,
            _ => 0xffff_ffff,
        }
    }

    /// Whether there is a relocation as wide as an address. A 32-bit ISA has none of 8 bytes.
    pub fn relocates_addresses(self, isa: Isa) -> bool {
        let narrow = matches!(isa.0, c::DW_ISA_X86 | c::DW_ISA_ARM);
        self.symbolic() || self.address_size() == 4 || !narrow
    }

    /// The name of each flag after the prefix, and then the bits that have no name.
    pub(super) fn terms(self, prefix: &str) -> Vec<String> {
        let (mut terms, mut unnamed) = (Vec::new(), self.0);
        for &(name, flag) in Self::NAMED.iter().filter(|(_, flag)| self.has(*flag)) {
            terms.push(format!("{prefix}{name}"));
            unnamed &= !flag.0;
        }
        terms.extend((unnamed != 0).then(|| format!("{unnamed:#x}")));
        terms
    }

    fn parse_one(word: &str, scope: &Scope) -> Result<Self, String> {
        if !word.starts_with(char::is_alphabetic) {
            return u64::parse(word, scope).map(Self);
        }
        let (stem, mut named) = (stem(word, "DW_DLC_"), Self::NAMED.iter());
        let found = named.find(|(name, _)| name.eq_ignore_ascii_case(&stem));
        let known = Self::NAMED.iter().map(|&(name, _)| name);
        found
            .map(|&(_, flag)| flag)
            .ok_or_else(|| text::unknown("flag", word, known))
    }
}

impl std::ops::BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Argument for Flags {
    fn parse(word: &str, scope: &Scope) -> Result<Self, String> {
        let list = word.strip_prefix('[').and_then(|w| w.strip_suffix(']'));
        let mut words = list.unwrap_or(word).split_whitespace();
        words.try_fold(Self(0), |all, word| Ok(all | Self::parse_one(word, scope)?))
    }

    fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "[{}]", self.terms("").join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read<T: Argument>(word: &str) -> Result<T, String> {
        T::parse(word, &Scope::default())
    }

    #[test]
    fn a_constant_is_a_name_a_stem_or_a_number() {
        for word in ["DW_TAG_compile_unit", "COMPILE_UNIT", "0x11", "17"] {
            assert_eq!(read(word), Ok(Tag(0x11)));
        }
        assert_eq!(read("DW_CFA_offset+6"), Ok(Cfa(0x86)));
        assert!(read::<Cfa>("DW_CFA_restore+64").is_err());
        let error = read::<At>("DW_AT_lowpc").unwrap_err();
        assert!(error.ends_with("did you mean `DW_AT_low_pc`?"), "{error}");
    }

    #[test]
    fn flags_keep_bits_that_have_no_name() {
        let flags: Flags = read("[DW_DLC_WRITE isa_mips 0x100]").unwrap();
        assert_eq!(flags, Flags(0x8000_0102));
        let printed = (&flags as &dyn Argument).to_string();
        assert_eq!(printed, "[WRITE ISA_MIPS 0x100]");
    }
}
