//! Attributes, and the form that each kind of value takes.

use std::ffi::CStr;

use super::Unit;
use crate::constants::*;
use crate::expression::Snapshot;
use crate::store::{Bytes, Grown};
use crate::{Address, AddressSize, DieId, ExpressionId, Producer, Result};

/// The value of an attribute. Strings, flags, ids and addresses convert into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value<'a> {
    /// `DW_FORM_strp`. The string goes to `.debug_str` at once, even if it is there already.
    String(&'a [u8]),
    /// The same, for a string that need not be searched for a NUL.
    CString(&'a CStr),
    /// `DW_FORM_flag`.
    Flag(bool),
    /// The smallest `DW_FORM_dataN` that holds the number.
    Unsigned(u64),
    /// The smallest `DW_FORM_dataN` whose signed range holds the number.
    Signed(i64),
    /// `DW_FORM_udata`.
    Udata(u64),
    /// `DW_FORM_sdata`.
    Sdata(i64),
    /// `DW_FORM_ref4`. If the attribute's DIE ends up in the tree, so must this one.
    Reference(DieId),
    /// `DW_FORM_addr`.
    Address(Address),
    /// `DW_FORM_ref_addr`, which in DWARF 2 has the size of an address.
    RefAddress(Address),
    /// A place in another section: `DW_FORM_data4` or `DW_FORM_data8`, by the size of an address.
    DataRef(Address),
    /// The smallest `DW_FORM_blockN` that holds the expression as it is now. It must not be empty.
    Expression(ExpressionId),
}

impl<'a> From<&'a str> for Value<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Self::String(text.as_bytes())
    }
}

impl<'a> From<&'a CStr> for Value<'a> {
    #[inline]
    fn from(text: &'a CStr) -> Self {
        Self::CString(text)
    }
}

impl From<bool> for Value<'_> {
    #[inline]
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<DieId> for Value<'_> {
    #[inline]
    fn from(die: DieId) -> Self {
        Self::Reference(die)
    }
}

impl From<Address> for Value<'_> {
    #[inline]
    fn from(address: Address) -> Self {
        Self::Address(address)
    }
}

impl From<ExpressionId> for Value<'_> {
    #[inline]
    fn from(expression: ExpressionId) -> Self {
        Self::Expression(expression)
    }
}

/// The size of a fixed-size field.
#[derive(Clone, Copy, Debug)]
pub(super) enum Width {
    One = 1,
    Two = 2,
    Four = 4,
    Eight = 8,
}

impl Width {
    /// The narrowest that holds `value`.
    #[inline]
    pub fn of(value: u64) -> Self {
        match value {
            0..=0xff => Self::One,
            0x100..=0xffff => Self::Two,
            0x1_0000..=0xffff_ffff => Self::Four,
            _ => Self::Eight,
        }
    }

    #[inline]
    fn data_form(self) -> DwForm {
        match self {
            Self::One => DW_FORM_data1,
            Self::Two => DW_FORM_data2,
            Self::Four => DW_FORM_data4,
            Self::Eight => DW_FORM_data8,
        }
    }

    #[inline]
    fn block_form(self) -> DwForm {
        match self {
            Self::One => DW_FORM_block1,
            Self::Two => DW_FORM_block2,
            Self::Four | Self::Eight => DW_FORM_block4,
        }
    }
}

/// What an attribute's 64 bits mean.
#[derive(Clone, Copy, Debug)]
pub(super) enum Meaning {
    Fixed(Width),
    Uleb,
    Sleb,
    /// An offset in `.debug_str`.
    String,
    /// The index of a DIE.
    Reference,
    /// An index in the unit's addresses.
    Address,
    /// Nothing: the value is the start of `.debug_line`.
    LineTable,
    /// A [`Snapshot`].
    Expression,
}

/// An attribute as it is kept until the unit is written: 12 bytes, and no allocation.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
pub(super) struct Attribute {
    pub name: DwAt,
    pub form: u8,
    pub meaning: Meaning,
    pub bits: u64,
}

const _: () = assert!(size_of::<Attribute>() == 12);

impl Attribute {
    #[inline]
    const fn new(name: DwAt, form: DwForm, meaning: Meaning, bits: u64) -> Self {
        Self {
            name,
            form: form.0 as u8,
            meaning,
            bits,
        }
    }

    #[inline]
    fn data(name: DwAt, width: Width, bits: u64) -> Self {
        Self::new(name, width.data_form(), Meaning::Fixed(width), bits)
    }

    #[inline]
    pub const fn reference(name: DwAt, die: u32) -> Self {
        Self::new(name, DW_FORM_ref4, Meaning::Reference, die as u64)
    }

    pub fn line_table(address_size: AddressSize) -> Self {
        Self::new(
            DW_AT_stmt_list,
            data_ref_form(address_size),
            Meaning::LineTable,
            0,
        )
    }

    #[inline]
    fn expression(name: DwAt, Snapshot { index, len }: Snapshot) -> Self {
        let bits = (u64::from(index) << 32) + u64::from(len);
        Self::new(
            name,
            Width::of(len.into()).block_form(),
            Meaning::Expression,
            bits,
        )
    }

    /// The name and the form, as one number.
    #[inline]
    pub fn specification(&self) -> u32 {
        u32::from(self.name.0) + (u32::from(self.form) << 16)
    }

    #[inline]
    pub fn snapshot(self) -> Snapshot {
        Snapshot {
            index: (self.bits >> 32) as u32,
            len: self.bits as u32,
        }
    }
}

#[inline]
fn data_ref_form(address_size: AddressSize) -> DwForm {
    match address_size {
        AddressSize::Bits32 => DW_FORM_data4,
        AddressSize::Bits64 => DW_FORM_data8,
    }
}

impl Unit {
    #[inline(always)]
    pub(super) fn push_attribute(&mut self, die: u32, attribute: Attribute) -> Grown {
        self.attributes
            .push(&mut self.dies[die].attributes, attribute)
    }
}

impl Producer {
    /// Appends an attribute to a DIE. Any name may have any value, and repeats are kept.
    ///
    /// ```
    /// # use lockstep_dwarf::{Config, Producer, Symbol, Value, constants::*};
    /// # let mut producer = Producer::new(Config::X86_64);
    /// let main = producer.new_die(DW_TAG_subprogram, None)?;
    /// producer.add_attribute(main, DW_AT_name, "main")?;
    /// producer.add_attribute(main, DW_AT_external, true)?;
    /// producer.add_attribute(main, DW_AT_decl_line, Value::Unsigned(12))?;
    /// producer.add_attribute(main, DW_AT_low_pc, Symbol(1).plus(0x40))?;
    /// # Ok::<(), lockstep_dwarf::Error>(())
    /// ```
    // A caller nearly always knows the kind of value, and inlining leaves only that arm.
    #[inline(always)]
    pub fn add_attribute<'a>(
        &mut self,
        die: DieId,
        name: DwAt,
        value: impl Into<Value<'a>>,
    ) -> Result<()> {
        let die = self.die_index(die)?;
        let attribute = match value.into() {
            Value::String(text) => return self.add_string(die, name, |out| out.string(text)),
            Value::CString(text) => {
                return self.add_string(die, name, |out| Ok(out.extend(text.to_bytes_with_nul())?));
            }
            Value::Flag(flag) => {
                Attribute::new(name, DW_FORM_flag, Meaning::Fixed(Width::One), flag.into())
            }
            Value::Unsigned(number) => Attribute::data(name, Width::of(number), number),
            Value::Signed(number) => {
                // The bits that differ from the sign, and one more for the sign itself.
                let significant = (number ^ (number >> 63)) as u64 * 2;
                Attribute::data(name, Width::of(significant), number as u64)
            }
            Value::Udata(number) => Attribute::new(name, DW_FORM_udata, Meaning::Uleb, number),
            Value::Sdata(number) => {
                Attribute::new(name, DW_FORM_sdata, Meaning::Sleb, number as u64)
            }
            Value::Reference(target) => Attribute::reference(name, self.die_index(target)?),
            Value::Address(address) => self.address_attribute(name, DW_FORM_addr, address)?,
            Value::RefAddress(address) => {
                self.address_attribute(name, DW_FORM_ref_addr, address)?
            }
            Value::DataRef(address) => {
                self.address_attribute(name, data_ref_form(self.config.address_size), address)?
            }
            Value::Expression(id) => Attribute::expression(name, self.snapshot(id)?),
        };
        Ok(self.unit.push_attribute(die, attribute)?)
    }

    #[inline(always)]
    fn add_string(
        &mut self,
        die: u32,
        name: DwAt,
        write: impl FnOnce(&mut Bytes) -> Result<()>,
    ) -> Result<()> {
        let attribute = Attribute::new(
            name,
            DW_FORM_strp,
            Meaning::String,
            self.strings.len().into(),
        );
        self.strings.atomically(
            #[inline(always)]
            |strings| {
                write(strings)?;
                self.unit.push_attribute(die, attribute)?;
                self.unit.strings += 1;
                Ok(())
            },
        )
    }

    #[inline]
    fn address_attribute(
        &mut self,
        name: DwAt,
        form: DwForm,
        address: Address,
    ) -> Result<Attribute> {
        self.config.check_address(address.offset)?;
        let index = self.unit.addresses.len();
        self.unit.addresses.push(address)?;
        Ok(Attribute::new(name, form, Meaning::Address, index.into()))
    }
}
