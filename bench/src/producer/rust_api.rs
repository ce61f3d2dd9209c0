//! Our producer, through its Rust API.

use std::ffi::CStr;

use lockstep_dwarf::constants::*;
use lockstep_dwarf::{
    self as ours, Cie, CieId, Config, DieId, File, FileId, Link, Placement, Producer, Range, Symbol,
};

use super::content::{self, Row, Rule, Unit, Value};

const TEXT: Symbol = Symbol(content::TEXT);

pub struct RustUnit {
    producer: Producer,
    root: DieId,
    cie: Option<CieId>,
}

impl RustUnit {
    #[inline]
    pub fn new() -> Self {
        let mut producer = Producer::new(Config::X86_64);
        let root = producer.new_die(DW_TAG_compile_unit, None).unwrap();
        producer.set_root(root).unwrap();
        Self {
            producer,
            root,
            cie: None,
        }
    }
}

impl Unit for RustUnit {
    type Die = DieId;
    type File = FileId;

    fn root(&self) -> DieId {
        self.root
    }

    #[inline(always)]
    fn die(&mut self, tag: DwTag, parent: DieId, left: Option<DieId>, _: usize) -> DieId {
        self.producer
            .new_die(tag, left.map_or(Link::Parent(parent), Link::Left))
            .unwrap()
    }

    #[inline(always)]
    fn attribute(&mut self, die: DieId, name: DwAt, value: Value<'_, DieId>) {
        let value = match value {
            Value::String(text) => text.into(),
            Value::Flag(flag) => flag.into(),
            Value::Unsigned(number) => ours::Value::Unsigned(number),
            Value::Signed(number) => ours::Value::Signed(number),
            Value::Address(offset) => TEXT.plus(offset).into(),
            Value::Reference(target) => target.into(),
            Value::Expression(operations) => {
                let expression = self.producer.new_expression().unwrap();
                for &(opcode, operand) in operations {
                    match opcode {
                        DW_OP_addr => self
                            .producer
                            .add_address_operation(expression, TEXT.plus(operand)),
                        _ => self.producer.add_operation(expression, opcode, operand),
                    }
                    .unwrap();
                }
                expression.into()
            }
        };
        self.producer.add_attribute(die, name, value).unwrap();
    }

    fn file(&mut self, name: &CStr) -> FileId {
        self.producer.add_file(File::new(name.to_bytes())).unwrap()
    }

    fn begin_sequence(&mut self, address: u64) {
        self.producer.set_line_address(TEXT.plus(address)).unwrap();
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
        self.producer
            .add_row(ours::Row {
                column,
                is_statement,
                ..ours::Row::new(address, file, line)
            })
            .unwrap();
    }

    fn end_sequence(&mut self, address: u64) {
        self.producer.end_sequence(address).unwrap();
    }

    #[inline(always)]
    fn frame(&mut self, start: u64, length: u32, rules: &[Rule]) {
        let producer = &mut self.producer;
        let cie = Cie {
            augmentation: b"",
            code_alignment: 1,
            data_alignment: content::DATA_ALIGNMENT,
            return_register: content::RETURN_REGISTER,
            instructions: &content::CIE_INSTRUCTIONS,
        };
        let cie = *self
            .cie
            .get_or_insert_with(|| producer.add_cie(&cie).unwrap());
        let fde = producer.new_fde().unwrap();
        for &rule in rules {
            let (opcode, first, second) = rule.encoded();
            producer
                .add_instruction(fde, opcode, (first, second))
                .unwrap();
        }
        producer
            .add_fde(fde, cie, Range::new(TEXT.plus(start), length.into()))
            .unwrap();
    }

    #[inline]
    fn finish(mut self, mut take: impl FnMut(&[u8])) {
        let place = |_: &ours::Header| {
            Some(Placement {
                index: 1,
                symbol: Symbol(content::SECTION),
            })
        };
        for section in self
            .producer
            .finish()
            .unwrap()
            .place(place)
            .unwrap()
            .sections
        {
            take(&section.data);
        }
    }
}
