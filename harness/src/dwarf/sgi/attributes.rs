//! The attribute codes that each of SGI's functions takes.

use std::ops::RangeInclusive;

use gimli::constants::*;

use crate::dwarf::{At, Call, Die, Ref};

/// The codes that vendors may define, which every function takes.
const VENDOR_CODES: RangeInclusive<u16> = 0x2000..=0x3fff;
/// Those of them to which the library gives no meaning.
pub(in crate::dwarf) const PLAIN_CODES: RangeInclusive<u16> = 0x3000..=0x3fff;
/// Attributes that it relocates against one of its sections, whatever symbol it is given.
#[rustfmt::skip]
const SECTION_OFFSETS: &[DwAt] = &[
    DW_AT_name, DW_AT_stmt_list, DW_AT_comp_dir, DW_AT_const_value, DW_AT_producer,
    DW_AT_macro_info, DW_AT_linkage_name, DW_AT_MIPS_fde, DW_AT_MIPS_linkage_name,
    DW_AT_MIPS_abstract_name,
];

// The other codes that each function takes.
#[rustfmt::skip]
const STRINGS: &[DwAt] = &[
    DW_AT_name, DW_AT_comp_dir, DW_AT_const_value, DW_AT_producer, DW_AT_linkage_name,
];
#[rustfmt::skip]
const SIGNED: &[DwAt] = &[
    DW_AT_byte_size, DW_AT_bit_offset, DW_AT_bit_size, DW_AT_const_value, DW_AT_lower_bound,
    DW_AT_bit_stride, DW_AT_upper_bound, DW_AT_count, DW_AT_allocated, DW_AT_associated,
    DW_AT_byte_stride,
];
#[rustfmt::skip]
const UNSIGNED: &[DwAt] = &[
    DW_AT_ordering, DW_AT_byte_size, DW_AT_bit_offset, DW_AT_bit_size, DW_AT_high_pc,
    DW_AT_language, DW_AT_visibility, DW_AT_const_value, DW_AT_inline, DW_AT_lower_bound,
    DW_AT_start_scope, DW_AT_bit_stride, DW_AT_upper_bound, DW_AT_accessibility,
    DW_AT_address_class, DW_AT_calling_convention, DW_AT_count, DW_AT_data_member_location,
    DW_AT_decl_column, DW_AT_decl_file, DW_AT_decl_line, DW_AT_encoding, DW_AT_identifier_case,
    DW_AT_virtuality, DW_AT_allocated, DW_AT_associated, DW_AT_trampoline, DW_AT_call_file,
    DW_AT_call_line,
];
#[rustfmt::skip]
const REFERENCES: &[DwAt] = &[
    DW_AT_sibling, DW_AT_byte_size, DW_AT_bit_offset, DW_AT_bit_size, DW_AT_discr, DW_AT_import,
    DW_AT_common_reference, DW_AT_containing_type, DW_AT_default_value, DW_AT_lower_bound,
    DW_AT_bit_stride, DW_AT_upper_bound, DW_AT_abstract_origin, DW_AT_base_types, DW_AT_count,
    DW_AT_friend, DW_AT_namelist_item, DW_AT_priority, DW_AT_specification, DW_AT_type,
    DW_AT_allocated, DW_AT_associated, DW_AT_byte_stride, DW_AT_extension, DW_AT_trampoline,
    DW_AT_small, DW_AT_object_pointer, DW_AT_signature,
];
#[rustfmt::skip]
const ADDRESSES: &[DwAt] = &[
    DW_AT_location, DW_AT_low_pc, DW_AT_high_pc, DW_AT_string_length, DW_AT_const_value,
    DW_AT_return_addr, DW_AT_frame_base, DW_AT_segment, DW_AT_static_link, DW_AT_use_location,
    DW_AT_vtable_elem_location, DW_AT_entry_pc,
];
#[rustfmt::skip]
const GLOBAL_REFERENCES: &[DwAt] = &[
    DW_AT_import, DW_AT_type,
];
#[rustfmt::skip]
const EXPRESSIONS: &[DwAt] = &[
    DW_AT_location, DW_AT_byte_size, DW_AT_bit_size, DW_AT_string_length, DW_AT_const_value,
    DW_AT_lower_bound, DW_AT_return_addr, DW_AT_bit_stride, DW_AT_upper_bound, DW_AT_count,
    DW_AT_data_member_location, DW_AT_frame_base, DW_AT_static_link, DW_AT_use_location,
    DW_AT_vtable_elem_location, DW_AT_allocated, DW_AT_associated, DW_AT_data_location,
    DW_AT_byte_stride,
];

/// Of a call that is given an attribute's code: the DIE, the code, and whether the call takes it.
pub(in crate::dwarf) fn of(call: &mut Call) -> Option<(Ref<Die>, &mut At, bool)> {
    let (die, attr, codes, relocates) = match call {
        Call::AtFlag { die, attr, .. } => (die, attr, None, false),
        Call::AtString { die, attr, .. } => (die, attr, Some(STRINGS), false),
        Call::AtSignedConst { die, attr, .. } => (die, attr, Some(SIGNED), false),
        Call::AtUnsignedConst { die, attr, .. } => (die, attr, Some(UNSIGNED), false),
        Call::AtReference { die, attr, .. } => (die, attr, Some(REFERENCES), false),
        Call::AtDataref { die, attr, .. } => (die, attr, None, true),
        Call::AtTargAddress { die, attr, .. } | Call::AtTargAddressB { die, attr, .. } => {
            (die, attr, Some(ADDRESSES), true)
        }
        Call::AtRefAddress { die, attr, .. } => (die, attr, Some(GLOBAL_REFERENCES), true),
        Call::AtLocationExpr { die, attr, .. } => (die, attr, Some(EXPRESSIONS), true),
        _ => return None,
    };
    // Two functions take any code, but 0 would end the abbreviation.
    let listed = codes.map_or(attr.0 != 0, |codes| codes.contains(&DwAt(attr.0)));
    let taken = (listed || VENDOR_CODES.contains(&attr.0))
        && !(relocates && SECTION_OFFSETS.contains(&DwAt(attr.0)));
    Some((*die, attr, taken))
}
