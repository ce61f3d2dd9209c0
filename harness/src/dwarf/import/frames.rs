//! `.debug_frame` and `.eh_frame`.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use anyhow::Context;
use gimli::leb128::write::Leb128;
use gimli::{
    CallFrameInstruction, CallFrameInstructionIter, CieOrFde, DebugFrame, DwCfa, EhFrame,
    FrameDescriptionEntry, Range, UnwindOffset, UnwindSection, constants as dw,
};

use super::Script;
use super::image::Image;
use crate::dwarf::meaning::{Address, Operand, Rule, Slice};
use crate::dwarf::{Call, Cfa};
use crate::text::Bytes;

/// An FDE, and whether it is in `.eh_frame`.
pub type Source<'a> = (FrameDescriptionEntry<Slice<'a>>, bool);

/// The FDEs that no scenario has taken yet.
pub struct Frames<'a> {
    debug_frame: DebugFrame<Slice<'a>>,
    eh_frame: EhFrame<Slice<'a>>,
    /// By first address, and then by order in the file.
    fdes: BTreeMap<(u64, usize), Source<'a>>,
}

impl<'a> Frames<'a> {
    pub fn read(image: &'a Image<'_>) -> anyhow::Result<Self> {
        let mut debug_frame = DebugFrame::from(image.slice(".debug_frame"));
        let mut eh_frame = EhFrame::from(image.slice(".eh_frame"));
        debug_frame.set_address_size(image.address_size);
        eh_frame.set_address_size(image.address_size);
        let debug = fdes(&debug_frame, image).context("cannot read .debug_frame")?;
        let eh = fdes(&eh_frame, image).context("cannot read .eh_frame")?;
        let all = debug
            .into_iter()
            .map(|fde| (fde, false))
            .chain(eh.into_iter().map(|fde| (fde, true)));
        let fdes = all
            .enumerate()
            .map(|(nth, source)| ((source.0.initial_address(), nth), source));
        Ok(Self {
            debug_frame,
            eh_frame,
            fdes: fdes.collect(),
        })
    }

    /// Takes the FDEs that start in a range.
    pub fn take(&mut self, Range { begin, end }: Range) -> Vec<Source<'a>> {
        let taken = self
            .fdes
            .extract_if((begin, 0)..(end.max(begin), 0), |_, _| true);
        taken.map(|(_, source)| source).collect()
    }

    pub fn take_rest(&mut self) -> Vec<Source<'a>> {
        std::mem::take(&mut self.fdes).into_values().collect()
    }
}

fn fdes<'a, S: UnwindSection<Slice<'a>>>(
    section: &S,
    image: &Image<'_>,
) -> gimli::Result<Vec<FrameDescriptionEntry<Slice<'a>>>> {
    let (mut entries, mut cies, mut fdes) =
        (section.entries(&image.bases), HashMap::new(), Vec::new());
    while let Some(entry) = entries.next()? {
        match entry {
            CieOrFde::Cie(cie) => _ = cies.insert(cie.offset(), cie),
            CieOrFde::Fde(fde) => fdes.push(fde.parse(|section, bases, offset| {
                let known = cies.get(&UnwindOffset::into(offset)).cloned();
                known.map_or_else(|| section.cie_from_offset(bases, offset), Ok)
            })?),
        }
    }
    Ok(fdes)
}

/// An instruction as a call takes it.
enum Instruction {
    /// For `dwarf_add_fde_inst`: the opcode's byte and the other operands.
    Plain(u8, [u64; 2]),
    /// For `dwarf_fde_cfa_offset`: a register and a factored offset.
    Saved(u64, i64),
}

/// What was lifted, or the kind of omission that the whole FDE is.
type Lifted<T> = Result<T, &'static str>;

impl Script<'_> {
    pub(super) fn frames(
        &mut self,
        frames: &Frames<'_>,
        fdes: Vec<Source<'_>>,
    ) -> anyhow::Result<()> {
        let (bases, dbg) = (&self.image.bases, self.dbg);
        let (mut cies, mut cie_count) = (HashMap::new(), 0);
        for (fde, eh) in fdes {
            let cie = fde.cie();
            let (initial, own) = if eh {
                (
                    cie.instructions(&frames.eh_frame, bases),
                    fde.instructions(&frames.eh_frame, bases),
                )
            } else {
                (
                    cie.instructions(&frames.debug_frame, bases),
                    fde.instructions(&frames.debug_frame, bases),
                )
            };
            let place = || format!("cannot read the FDE at {:#x}", fde.offset());
            let key = (eh, cie.offset());
            if let Entry::Vacant(slot) = cies.entry(key) {
                let initial = self
                    .instructions(initial, cie.data_alignment_factor())
                    .with_context(place)?;
                let number = initial
                    .and_then(|initial| self.cie(cie, &initial))
                    .map(|()| cie_count);
                cie_count += u64::from(number.is_ok());
                slot.insert(number);
            }
            let own = self
                .instructions(own, cie.data_alignment_factor())
                .with_context(place)?;
            let (cie, instructions) = match (cies[&key], own) {
                (Ok(cie), Ok(instructions)) => (cie, instructions),
                (Err(kind), _) | (_, Err(kind)) => {
                    self.omit(kind);
                    continue;
                }
            };
            let augmented =
                fde.lsda().is_some() || fde.personality().is_some() || fde.is_signal_trampoline();
            self.omit_many(
                "exception handlers and signal marks of FDEs",
                augmented.into(),
            );
            let (Address { symbol, offset }, length) =
                (self.image.locate(fde.initial_address()), fde.len());
            let handle = self.handle();
            self.add(Call::NewFde { dbg, fde: handle });
            let fde = Some(handle);
            self.calls.extend(
                instructions
                    .into_iter()
                    .map(|instruction| match instruction {
                        Instruction::Plain(op, [val1, val2]) => Call::AddFdeInst {
                            fde,
                            op: Cfa(op),
                            val1,
                            val2,
                        },
                        Instruction::Saved(register, offset) => Call::FdeCfaOffset {
                            fde,
                            register,
                            offset,
                        },
                    }),
            );
            self.add(Call::AddFrameFde {
                dbg,
                fde,
                start: offset,
                length,
                cie,
                symbol,
                die: None,
            });
        }
        Ok(())
    }

    fn cie(
        &mut self,
        cie: &gimli::CommonInformationEntry<Slice<'_>>,
        initial: &[Instruction],
    ) -> Lifted<()> {
        const TOO_WIDE: &str = "FDEs whose CIE has a factor or a return register wider than a byte";
        self.add(Call::AddFrameCie {
            dbg: self.dbg,
            code_align: cie.code_alignment_factor().try_into().or(Err(TOO_WIDE))?,
            data_align: cie.data_alignment_factor().try_into().or(Err(TOO_WIDE))?,
            return_register: cie
                .return_address_register()
                .0
                .try_into()
                .or(Err(TOO_WIDE))?,
            augmentation: None,
            instructions: Some(Bytes(encode(initial)?)),
            stray_length: 0,
        });
        Ok(())
    }

    fn instructions(
        &mut self,
        source: CallFrameInstructionIter<'_, Slice<'_>>,
        data_factor: i64,
    ) -> gimli::Result<Lifted<Vec<Instruction>>> {
        let mut lifted = Vec::new();
        for instruction in source {
            match instruction {
                Ok(CallFrameInstruction::Nop) => {}
                Ok(CallFrameInstruction::ArgsSize { .. }) => {
                    self.omit("DW_CFA_GNU_args_size instructions")
                }
                Err(gimli::Error::UnknownCallFrameInstruction(_)) => return Ok(Err(VENDOR)),
                other => match lift(other?, data_factor) {
                    Ok(instruction) => lifted.push(instruction),
                    Err(kind) => return Ok(Err(kind)),
                },
            }
        }
        Ok(Ok(lifted))
    }
}

const VENDOR: &str = "FDEs with a vendor's instructions";

/// The DWARF 2 instruction with the same effect.
fn lift(instruction: CallFrameInstruction<usize>, data_factor: i64) -> Lifted<Instruction> {
    use CallFrameInstruction as I;
    const NEGATIVE: &str = "FDEs with a negative offset that DWARF 2 cannot hold";
    let plain =
        |opcode: DwCfa, first: u64, second: u64| Instruction::Plain(opcode.0, [first, second]);
    let inside =
        |opcode: DwCfa, operand: u64, next| Instruction::Plain(opcode.0 | operand as u8, [next, 0]);
    let unfactored =
        |offset: i64| u64::try_from(offset.saturating_mul(data_factor)).or(Err(NEGATIVE));
    let number = |register: gimli::Register| u64::from(register.0);
    Ok(match instruction {
        I::AdvanceLoc { delta } => match delta.into() {
            delta @ ..0x40 => inside(dw::DW_CFA_advance_loc, delta, 0),
            delta @ ..0x100 => plain(dw::DW_CFA_advance_loc1, delta, 0),
            delta @ ..0x1_0000 => plain(dw::DW_CFA_advance_loc2, delta, 0),
            delta => plain(dw::DW_CFA_advance_loc4, delta, 0),
        },
        I::DefCfa { register, offset } => plain(dw::DW_CFA_def_cfa, number(register), offset),
        I::DefCfaSf {
            register,
            factored_offset,
        } => plain(
            dw::DW_CFA_def_cfa,
            number(register),
            unfactored(factored_offset)?,
        ),
        I::DefCfaRegister { register } => plain(dw::DW_CFA_def_cfa_register, number(register), 0),
        I::DefCfaOffset { offset } => plain(dw::DW_CFA_def_cfa_offset, offset, 0),
        I::DefCfaOffsetSf { factored_offset } => {
            plain(dw::DW_CFA_def_cfa_offset, unfactored(factored_offset)?, 0)
        }
        I::Undefined { register } => plain(dw::DW_CFA_undefined, number(register), 0),
        I::SameValue { register } => plain(dw::DW_CFA_same_value, number(register), 0),
        I::Offset {
            register,
            factored_offset,
        } => match (number(register), factored_offset.try_into()) {
            (register @ ..0x40, Ok(offset)) => Instruction::Saved(register, offset),
            (register, _) => plain(dw::DW_CFA_offset_extended, register, factored_offset),
        },
        I::OffsetExtendedSf {
            register,
            factored_offset,
        } => match number(register) {
            register @ ..0x40 => Instruction::Saved(register, factored_offset),
            register => plain(
                dw::DW_CFA_offset_extended,
                register,
                factored_offset.try_into().or(Err(NEGATIVE))?,
            ),
        },
        I::Register {
            dest_register,
            src_register,
        } => plain(
            dw::DW_CFA_register,
            number(dest_register),
            number(src_register),
        ),
        I::Restore { register } => match number(register) {
            register @ ..0x40 => inside(dw::DW_CFA_restore, register, 0),
            register => plain(dw::DW_CFA_restore_extended, register, 0),
        },
        I::RememberState => plain(dw::DW_CFA_remember_state, 0, 0),
        I::RestoreState => plain(dw::DW_CFA_restore_state, 0, 0),
        I::SetLoc { .. } => return Err("FDEs with DW_CFA_set_loc, which the API cannot relocate"),
        I::ValOffset { .. } | I::ValOffsetSf { .. } => return Err("FDEs with DW_CFA_val_offset"),
        I::DefCfaExpression { .. } | I::Expression { .. } | I::ValExpression { .. } => {
            return Err("FDEs with expressions");
        }
        I::NegateRaState | I::ArgsSize { .. } | I::Nop => return Err(VENDOR),
    })
}

/// The bytes of a CIE's initial instructions.
fn encode(instructions: &[Instruction]) -> Lifted<Vec<u8>> {
    let mut bytes = Vec::new();
    for instruction in instructions {
        let (byte, values) = match *instruction {
            Instruction::Plain(byte, values) => (byte, values),
            Instruction::Saved(register, offset @ 0..) => {
                (dw::DW_CFA_offset.0 | register as u8, [offset as u64, 0])
            }
            Instruction::Saved(register, offset) => {
                (dw::DW_CFA_offset_extended_sf.0, [register, offset as u64])
            }
        };
        bytes.push(byte);
        let kinds = Rule::operands_of(Rule::opcode_of(byte)).unwrap_or_default();
        for (kind, value) in kinds
            .iter()
            .filter(|&&kind| kind != Operand::InOpcode)
            .zip(values)
        {
            bytes.extend_from_slice(
                match kind {
                    Operand::Uleb => Leb128::unsigned(value),
                    Operand::Sleb => Leb128::signed(value as i64),
                    _ => return Err("FDEs whose CIE advances the location"),
                }
                .bytes(),
            );
        }
    }
    Ok(bytes)
}
