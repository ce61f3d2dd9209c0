//! `.debug_frame`: how to unwind each function.

use crate::address::CheckedRange;
use crate::constants::*;
use crate::lists::{List, Lists};
use crate::operand::Layout;
use crate::output::Writer;
use crate::store::{Bytes, Grown, Store};
use crate::{CieId, Config, Error, FdeId, Operands, Producer, Range, Result, SectionId, Sections};

/// The bits of `DW_CFA_advance_loc`, `DW_CFA_offset` and `DW_CFA_restore` that hold an operand.
const OPERAND_BITS: u8 = 0x3f;

/// What tells a CIE from an FDE.
const CIE_MARK: [u8; 4] = [0xff; 4];

/// The version of CIEs in DWARF 2.
const CIE_VERSION: u8 = 1;

/// A common information entry: what the frames of many functions share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cie<'a> {
    /// The augmentation string, which is not interpreted.
    pub augmentation: &'a [u8],
    /// The unit of address advances.
    pub code_alignment: u8,
    /// The unit of the offsets of saved registers.
    pub data_alignment: i8,
    /// The column that holds the return address.
    pub return_register: u8,
    /// The encoded initial instructions, which are not interpreted.
    pub instructions: &'a [u8],
}

#[derive(Clone, Copy, Debug, Default)]
struct Fde {
    instructions: List,
    added: bool,
}

/// An FDE's part in the output.
#[derive(Debug)]
struct AddedFde {
    fde: u32,
    cie_offset: u32,
    range: CheckedRange,
}

#[derive(Debug, Default)]
pub(crate) struct Frames {
    /// The start of the section: every CIE, encoded.
    cies: Bytes,
    cie_offsets: Store<u32>,
    fdes: Store<Fde>,
    instructions: Lists<u8>,
    added: Store<AddedFde>,
}

/// Call frames.
impl Producer {
    /// Adds a CIE.
    pub fn add_cie(&mut self, cie: &Cie<'_>) -> Result<CieId> {
        self.check_open()?;
        let Frames {
            cies, cie_offsets, ..
        } = &mut self.frames;
        let id = self.owner.id(cie_offsets.len());
        cies.atomically(|out| -> Result<()> {
            let entry = out.begin_length()?;
            out.extend(&CIE_MARK)?;
            out.push(CIE_VERSION)?;
            out.string(cie.augmentation)?;
            out.uleb(cie.code_alignment.into())?;
            out.sleb(cie.data_alignment.into())?;
            out.push(cie.return_register)?;
            end_entry(out, entry, cie.instructions, self.config)?;
            Ok(cie_offsets.push(entry)?)
        })?;
        Ok(id)
    }

    /// The CIE with this [index](crate::Id::index).
    #[inline]
    pub fn cie(&self, index: u64) -> Result<CieId> {
        let exists = index < self.frames.cie_offsets.len().into();
        exists
            .then(|| self.owner.id(index as u32))
            .ok_or(Error::NoSuchCie(index))
    }

    /// Makes an FDE with no instructions. It is written only if it is given to [`add_fde`](Self::add_fde).
    ///
    /// ```
    /// # use lockstep_dwarf::{Cie, Config, Producer, Range, Symbol, constants::*};
    /// # let mut producer = Producer::new(Config::X86_64);
    /// let cie = producer.add_cie(&Cie {
    ///     code_alignment: 1,
    ///     data_alignment: -8,
    ///     return_register: 16,
    ///     ..Cie::default()
    /// })?;
    /// let fde = producer.new_fde()?;
    /// producer.add_instruction(fde, DW_CFA_advance_loc1, 1)?; // After `push %rbp`,
    /// producer.add_instruction(fde, DW_CFA_def_cfa, (7, 16))?; // the CFA is rsp + 16
    /// producer.add_saved_register(fde, 6, 2)?; // and rbp is at CFA - 16.
    /// producer.add_fde(fde, cie, Range::new(Symbol(1).plus(0), 0x40))?;
    /// # Ok::<(), lockstep_dwarf::Error>(())
    /// ```
    #[inline]
    pub fn new_fde(&mut self) -> Result<FdeId> {
        self.check_open()?;
        let id = self.owner.id(self.frames.fdes.len());
        self.frames.fdes.push(Fde::default())?;
        Ok(id)
    }

    /// Appends a DWARF 2 instruction, before or after the FDE is added.
    ///
    /// `DW_CFA_advance_loc`, `DW_CFA_offset` and `DW_CFA_restore` carry their first operand in the
    /// low 6 bits of `opcode`, as they do in the section.
    #[inline(always)]
    pub fn add_instruction(
        &mut self,
        fde: FdeId,
        opcode: DwCfa,
        operands: impl Into<Operands>,
    ) -> Result<()> {
        let fde = self.fde_index(fde)?;
        let operands = operands.into();
        self.append_instruction(
            fde,
            opcode,
            layout(opcode, operands, self.config)?,
            operands,
        )
    }

    /// Says that `register`, at most 63, is saved at CFA + `factored_offset` × the CIE's data alignment.
    ///
    /// This is `DW_CFA_offset`. That cannot hold a negative offset, which takes DWARF 3's
    /// `DW_CFA_offset_extended_sf`.
    #[inline]
    pub fn add_saved_register(
        &mut self,
        fde: FdeId,
        register: u64,
        factored_offset: i64,
    ) -> Result<()> {
        let fde = self.fde_index(fde)?;
        if register > OPERAND_BITS.into() {
            Err(Error::RegisterTooHigh(register))
        } else if factored_offset < 0 {
            let operands = (register, factored_offset).into();
            self.append_instruction(fde, DW_CFA_offset_extended_sf, Layout::UlebSleb, operands)
        } else {
            let opcode = DwCfa(DW_CFA_offset.0 + register as u8);
            self.append_instruction(fde, opcode, Layout::Uleb, factored_offset.into())
        }
    }

    /// Adds an FDE to the output, once, for the code in `range`. Returns how many were added before it.
    #[inline(always)]
    pub fn add_fde(&mut self, id: FdeId, cie: CieId, range: Range) -> Result<usize> {
        let fde = self.fde_index(id)?;
        let frames = &mut self.frames;
        let cie_offset = frames.cie_offsets[self.owner.index(cie, frames.cie_offsets.len())?];
        if frames.fdes[fde].added {
            return Err(Error::FdeAddedTwice(id));
        }
        let position = frames.added.len();
        frames.added.push(AddedFde {
            fde,
            cie_offset,
            range: range.check(self.config)?,
        })?;
        frames.fdes[fde].added = true;
        Ok(position as usize)
    }

    #[inline]
    fn fde_index(&self, id: FdeId) -> Result<u32> {
        self.check_open()?;
        self.owner.index(id, self.frames.fdes.len())
    }

    #[inline(always)]
    fn append_instruction(
        &mut self,
        fde: u32,
        opcode: DwCfa,
        layout: Layout,
        operands: Operands,
    ) -> Result<()> {
        self.frames.instructions.extend(
            &mut self.frames.fdes[fde].instructions,
            #[inline(always)]
            |out| layout.write(opcode.0, operands, self.config, out),
        )
    }
}

#[inline(always)]
fn layout(opcode: DwCfa, Operands(first, second): Operands, config: Config) -> Result<Layout> {
    let misplaced = Err(Error::OperandOutsideOpcode(opcode));
    Ok(match opcode {
        DW_CFA_nop | DW_CFA_remember_state | DW_CFA_restore_state => Layout::Nothing,
        DW_CFA_set_loc => Layout::address(config),
        DW_CFA_advance_loc1 => Layout::Fixed(1),
        DW_CFA_advance_loc2 => Layout::Fixed(2),
        DW_CFA_advance_loc4 => Layout::Fixed(4),
        DW_CFA_offset_extended | DW_CFA_register | DW_CFA_def_cfa => Layout::UlebUleb,
        DW_CFA_restore_extended
        | DW_CFA_undefined
        | DW_CFA_same_value
        | DW_CFA_def_cfa_register
        | DW_CFA_def_cfa_offset => Layout::Uleb,
        DW_CFA_advance_loc | DW_CFA_restore if first != 0 => return misplaced,
        DW_CFA_offset if second != 0 => return misplaced,
        _ => match DwCfa(opcode.0 & !OPERAND_BITS) {
            DW_CFA_advance_loc | DW_CFA_restore => Layout::Nothing,
            DW_CFA_offset => Layout::Uleb,
            _ => return Err(Error::UnknownInstruction(opcode)),
        },
    })
}

/// Ends the CIE or FDE at `entry`. DWARF 2 pads its length, not its whole size, to the address size.
#[inline(always)]
fn end_entry(out: &mut Bytes, entry: u32, instructions: &[u8], config: Config) -> Grown {
    out.extend(instructions)?;
    let length = out.len() - entry - 4;
    let padding = length.wrapping_neg() & (u32::from(config.address_size.bytes()) - 1);
    out.zeros(padding as u8)?;
    out.end_length(entry, config.endian);
    Ok(())
}

impl Frames {
    pub fn is_empty(&self) -> bool {
        self.cies.is_empty()
    }

    pub fn write(self, sections: &mut Sections) -> Grown {
        let config = sections.config();
        let mut out = Writer::new(config);
        out.data = self.cies;
        // Each FDE has at least two offsets and two addresses, and two of those are relocated.
        let count = self.added.as_slice().len();
        out.reserve(
            count.saturating_mul(8 + 2 * usize::from(config.address_size.bytes())),
            2 * count,
        )?;
        for added in self.added.as_slice() {
            let entry = out.data.begin_length()?;
            out.section_offset(SectionId::Frame, added.cie_offset, 4)?;
            added.range.write(&mut out)?;
            let instructions = self.instructions.get(self.fdes[added.fde].instructions);
            end_entry(&mut out.data, entry, instructions, config)?;
        }
        sections.add(SectionId::Frame, &mut out)
    }
}
