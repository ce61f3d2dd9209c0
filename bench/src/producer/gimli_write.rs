//! gimli's `write` module, with the same forms and finished ELF relocations.
//!
//! It gets what its API can use: a byte order fixed at compile time, each DIE's number of
//! attributes in advance, and no line program or CIE until one is needed.

use std::ffi::CStr;

use gimli::constants::*;
use gimli::write::{
    Address, AttributeValue, CallFrameInstruction, CieId, CommonInformationEntry, DwarfUnit,
    EndianVec, Expression, FileId, FrameDescriptionEntry, FrameTable, LineProgram, LineString,
    RelocateWriter, Relocation, RelocationTarget, Sections, UnitEntryId,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian, Register, SectionId};

use super::content::{self, Row, Rule, Unit, Value};

const ENCODING: Encoding = Encoding {
    address_size: 8,
    format: Format::Dwarf32,
    version: 2,
};
const R_X86_64_64: u64 = 1;
const R_X86_64_32: u64 = 10;

#[derive(Clone)]
struct Section {
    data: EndianVec<LittleEndian>,
    rela: Vec<[[u8; 8]; 3]>,
}

impl RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.data
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.data
    }

    #[inline]
    fn relocate(&mut self, relocation: Relocation) {
        let symbol = match relocation.target {
            RelocationTarget::Symbol(symbol) => symbol as u64,
            RelocationTarget::Section(_) => content::SECTION,
        };
        let kind = if relocation.size == 8 {
            R_X86_64_64
        } else {
            R_X86_64_32
        };
        self.rela.push(
            [
                relocation.offset as u64,
                symbol << 32 | kind,
                relocation.addend as u64,
            ]
            .map(u64::to_le_bytes),
        );
    }
}

fn text(offset: u64) -> Address {
    Address::Symbol {
        symbol: content::TEXT as usize,
        addend: offset as i64,
    }
}

#[inline(always)]
fn expression(operations: &[(DwOp, u64)]) -> Expression {
    let mut expression = Expression::new();
    for &(opcode, operand) in operations {
        match opcode {
            DW_OP_addr => expression.op_addr(text(operand)),
            DW_OP_fbreg => expression.op_fbreg(operand as i64),
            DW_OP_plus_uconst => expression.op_plus_uconst(operand),
            _ => expression.op(opcode),
        }
    }
    expression
}

pub struct GimliUnit {
    dwarf: DwarfUnit,
    sequence_start: u64,
    frames: Option<(FrameTable, CieId)>,
}

impl GimliUnit {
    #[inline]
    pub fn new() -> Self {
        Self {
            dwarf: DwarfUnit::new(ENCODING),
            sequence_start: 0,
            frames: None,
        }
    }
}

impl Unit for GimliUnit {
    type Die = UnitEntryId;
    type File = FileId;

    fn root(&self) -> UnitEntryId {
        self.dwarf.unit.root()
    }

    #[inline(always)]
    fn die(
        &mut self,
        tag: DwTag,
        parent: UnitEntryId,
        _: Option<UnitEntryId>,
        attribute_count: usize,
    ) -> UnitEntryId {
        let id = self.dwarf.unit.add(parent, tag);
        let entry = self.dwarf.unit.get_mut(id);
        entry.set_sibling(true);
        entry.reserve(attribute_count);
        id
    }

    #[inline(always)]
    fn attribute(&mut self, die: UnitEntryId, name: DwAt, value: Value<'_, UnitEntryId>) {
        let value = match value {
            Value::String(text) => {
                AttributeValue::StringRef(self.dwarf.strings.add(text.to_bytes()))
            }
            Value::Flag(flag) => AttributeValue::Flag(flag),
            Value::Unsigned(number @ ..0x100) => AttributeValue::Data1(number as u8),
            Value::Unsigned(number @ ..0x1_0000) => AttributeValue::Data2(number as u16),
            Value::Unsigned(number @ ..0x1_0000_0000) => AttributeValue::Data4(number as u32),
            Value::Unsigned(number) => AttributeValue::Data8(number),
            Value::Signed(number) => AttributeValue::Sdata(number),
            Value::Address(offset) => AttributeValue::Address(text(offset)),
            Value::Reference(target) => AttributeValue::UnitRef(target),
            Value::Expression(operations) => AttributeValue::Exprloc(expression(operations)),
        };
        self.dwarf.unit.get_mut(die).set(name, value);
    }

    fn file(&mut self, name: &CStr) -> FileId {
        let (program, name) = (&mut self.dwarf.unit.line_program, || {
            LineString::String(name.to_bytes().into())
        });
        if program.is_none() {
            let directory = LineString::String(b".".into());
            *program = LineProgram::new(
                ENCODING,
                LineEncoding::default(),
                directory,
                None,
                name(),
                None,
            );
        }
        program.add_file(name(), program.default_directory(), None)
    }

    fn begin_sequence(&mut self, address: u64) {
        self.sequence_start = address;
        self.dwarf.unit.line_program.set_address(text(address));
    }

    #[inline(always)]
    fn row(
        &mut self,
        file: FileId,
        Row {
            address,
            line,
            column,
            is_statement,
        }: Row,
    ) {
        let row = self.dwarf.unit.line_program.row();
        (row.address_offset, row.file, row.line) = (address - self.sequence_start, file, line);
        (row.column, row.is_statement) = (column, is_statement);
        self.dwarf.unit.line_program.generate_row();
    }

    fn end_sequence(&mut self, address: u64) {
        self.dwarf
            .unit
            .line_program
            .end_sequence(address - self.sequence_start);
    }

    #[inline(always)]
    fn frame(&mut self, start: u64, length: u32, rules: &[Rule]) {
        use CallFrameInstruction as To;
        let factor = i32::from(content::DATA_ALIGNMENT);
        let (table, cie) = self.frames.get_or_insert_with(|| {
            let return_register = Register(content::RETURN_REGISTER.into());
            let mut cie = CommonInformationEntry::new(
                Encoding {
                    version: 1,
                    ..ENCODING
                },
                1,
                content::DATA_ALIGNMENT,
                return_register,
            );
            cie.add_instruction(To::Cfa(gimli::X86_64::RSP, 8));
            cie.add_instruction(To::Offset(return_register, factor));
            let mut table = FrameTable::default();
            let cie = table.add_cie(cie);
            (table, cie)
        });
        let (mut fde, mut place) = (FrameDescriptionEntry::new(text(start), length), 0);
        for &rule in rules {
            let instruction = match rule {
                Rule::Advance(distance) => {
                    place += distance;
                    continue;
                }
                Rule::Cfa(register, offset) => To::Cfa(Register(register), offset as i32),
                Rule::CfaRegister(register) => To::CfaRegister(Register(register)),
                Rule::CfaOffset(offset) => To::CfaOffset(offset as i32),
                Rule::Saved(register, offset) => {
                    To::Offset(Register(register.into()), offset as i32 * factor)
                }
                Rule::Restore(register) => To::Restore(Register(register.into())),
                Rule::RememberState => To::RememberState,
                Rule::RestoreState => To::RestoreState,
            };
            fde.add_instruction(place, instruction);
        }
        table.add_fde(*cie, fde);
    }

    #[inline]
    fn finish(mut self, mut take: impl FnMut(&[u8])) {
        let mut sections = Sections::new(Section {
            data: EndianVec::new(LittleEndian),
            rela: Vec::new(),
        });
        self.dwarf.write(&mut sections).unwrap();
        if let Some((table, _)) = &self.frames {
            table.write_debug_frame(&mut sections.debug_frame).unwrap();
        }
        use SectionId::*;
        for section in [DebugInfo, DebugAbbrev, DebugLine, DebugFrame, DebugStr]
            .map(|id| sections.get(id).unwrap())
        {
            let parts = [
                section.data.slice(),
                section.rela.as_flattened().as_flattened(),
            ];
            parts
                .into_iter()
                .filter(|bytes| !bytes.is_empty())
                .for_each(&mut take);
        }
    }
}
