//! A statement's fields as C expressions.

use super::variables::Variables;
use crate::c_source::string_literal;
use crate::dwarf::{At, Cfa, Flags, Handler, Isa, Op, Output, Ref, Tag, Text};
use crate::text::Kind;

/// A field that can be written as an argument.
pub(super) trait Spell {
    fn spell(&self, variables: &Variables) -> String;
}

macro_rules! spellings {
    ($($field:ty: |$value:ident| $body:expr;)*) => {$(
        impl Spell for $field {
            fn spell(&self, _: &Variables) -> String {
                let $value = self;
                $body
            }
        }
    )*};
}

spellings! {
    u8: |number| number.to_string();
    i32: |number| signed((*number).into());
    i64: |number| signed(*number);
    u64: |number| signed(number.cast_signed());
    // These names are in `dwarf.h`, which not every library has.
    Tag: |tag| commented(tag.0, tag.name());
    At: |attr| commented(attr.0.into(), attr.name());
    Op: |op| commented(op.0.into(), op.name());
    Cfa: |op| commented(op.0.into(), op.name());
    Isa: |isa| isa.name().map_or_else(|| format!("(enum Dwarf_ISA){}", isa.0), String::from);
    Flags: |flags| if flags.0 == 0 { "0".into() } else { flags.terms("DW_DLC_").join(" | ") };
    Option<Handler>: |handler| handler.map_or("NULL".into(), |name| format!("handler_{name}"));
    Output: |output| if *output == Output::Given { "GIVEN" } else { "NOT_GIVEN" }.into();
    Text: |text| match text {
        Some(text) => format!("text({})", string_literal(text.as_bytes())),
        None => "NULL".into(),
    };
}

impl<K: Kind> Spell for Ref<K> {
    fn spell(&self, variables: &Variables) -> String {
        self.and_then(|handle| variables.name(handle))
            .unwrap_or("NULL".into())
    }
}

/// A number that converts to the same bits as any 64-bit parameter, signed or not.
fn signed(number: i64) -> String {
    match number {
        -0xfff..=0xfff => number.to_string(),
        0x1000.. => format!("{number:#x}"),
        i64::MIN => "-0x7fffffffffffffffLL - 1".into(),
        _ => format!("-{:#x}LL", -number),
    }
}

fn commented(value: u64, name: Option<&str>) -> String {
    let comment = name.map(|name| format!(" /* {name} */"));
    format!("{value:#x}{}", comment.unwrap_or_default())
}

/// A number as an error handler's argument.
pub(super) fn opaque(errarg: u64) -> String {
    match errarg {
        0 => "NULL".into(),
        _ => format!("(Dwarf_Ptr)(size_t){errarg:#x}"),
    }
}
