/*
 * libdwarf.h: lockstep's DWARF producer, with the names and the ABI of the
 * producer half of elftoolchain's libdwarf. SPDX-License-Identifier: MIT
 *
 * A producer collects one compilation unit and turns it into DWARF 2 sections
 * and their relocations. It writes no file.
 *
 * These rules hold for every function:
 *
 *  - Strings and buffers are copied during the call, and never written to.
 *  - Handles and returned buffers live until dwarf_producer_finish().
 *  - A producer and its handles are for one thread at a time.
 *  - A failed call changes nothing and writes no output argument. It reports
 *    once: in *error if that is not NULL, else to the producer's handler, else
 *    to the global handler, else not at all.
 *  - DW_DLE_ARGUMENT is the code for a NULL, for another producer's handle, for
 *    a number too wide for its field (n bits take -2^(n-1) to 2^n - 1), and for
 *    any change to the output once the transform has begun.
 *  - DW_DLE_MEMORY is the code for a failed allocation.
 */

#ifndef LOCKSTEP_LIBDWARF_H
#define LOCKSTEP_LIBDWARF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Scalars and handles ---------------------------------------------- */

typedef int Dwarf_Bool;
typedef uint8_t Dwarf_Small;
typedef uint16_t Dwarf_Half;
typedef int64_t Dwarf_Signed;
typedef uint64_t Dwarf_Unsigned;
typedef uint64_t Dwarf_Addr;
typedef uint64_t Dwarf_Off;
typedef Dwarf_Unsigned Dwarf_Tag;
typedef void *Dwarf_Ptr;

/** A producer. */
typedef struct _Dwarf_Debug *Dwarf_P_Debug;
/** Another name for a producer. */
typedef struct _Dwarf_Debug *Dwarf_Debug;
/** A debugging information entry (DIE). */
typedef struct _Dwarf_Die *Dwarf_P_Die;
/** A token that is not NULL if an attribute was added. No function takes one. */
typedef struct _Dwarf_Attribute *Dwarf_P_Attribute;
/** A location expression. */
typedef struct _Dwarf_P_Expr *Dwarf_P_Expr;
/** A frame description entry (FDE). */
typedef struct _Dwarf_Fde *Dwarf_P_Fde;

/* ---- Results and errors ----------------------------------------------- */

#define DW_DLV_NO_ENTRY (-1)
#define DW_DLV_OK 0
#define DW_DLV_ERROR 1
#define DW_DLV_BADADDR NULL
#define DW_DLV_NOCOUNT ((Dwarf_Signed)-1)

/** Error codes. The producer raises only those with a comment. */
enum {
    DW_DLE_NONE = 0,
    DW_DLE_ERROR = 1, /**< A bug in this library. */
    DW_DLE_ARGUMENT = 2, /**< The call was refused. */
    DW_DLE_DEBUG_INFO_NULL = 3, /**< Ranges or names, but no root DIE. */
    DW_DLE_NO_ENTRY = 4, /**< Nothing is left to fetch. */
    DW_DLE_MEMORY = 5, /**< An allocation failed. */
    DW_DLE_ELF = 6,
    DW_DLE_CU_LENGTH_ERROR = 7,
    DW_DLE_VERSION_STAMP_ERROR = 8,
    DW_DLE_DEBUG_ABBREV_NULL = 9,
    DW_DLE_DIE_NO_CU_CONTEXT = 10,
    DW_DLE_LOC_EXPR_BAD = 11, /**< An unknown expression opcode. */
    DW_DLE_EXPR_LENGTH_BAD = 12, /**< An empty expression. */
    DW_DLE_DEBUG_LOC_SECTION_SHORT = 13,
    DW_DLE_ATTR_FORM_BAD = 14,
    DW_DLE_DEBUG_LINE_LENGTH_BAD = 15,
    DW_DLE_LINE_FILE_NUM_BAD = 16,
    DW_DLE_DIR_INDEX_BAD = 17,
    DW_DLE_DEBUG_FRAME_LENGTH_BAD = 18,
    DW_DLE_NO_CIE_FOR_FDE = 19,
    DW_DLE_FRAME_AUGMENTATION_UNKNOWN = 20,
    DW_DLE_FRAME_INSTR_EXEC_ERROR = 21, /**< An unknown frame opcode. */
    DW_DLE_FRAME_VERSION_BAD = 22,
    DW_DLE_FRAME_TABLE_COL_BAD = 23,
    DW_DLE_DF_REG_NUM_TOO_HIGH = 24,
    DW_DLE_PC_NOT_IN_FDE_RANGE = 25,
    DW_DLE_ARANGE_OFFSET_BAD = 26,
    DW_DLE_DEBUG_MACRO_INCONSISTENT = 27,
    DW_DLE_ELF_SECT_ERR = 28, /**< The section callback failed. */
    DW_DLE_NUM = 29
};

/* The names that SGI's libdwarf has for those codes. */
#define DW_DLE_ABBREV_ALLOC DW_DLE_MEMORY
#define DW_DLE_ADDR_ALLOC DW_DLE_MEMORY
#define DW_DLE_ALLOC_FAIL DW_DLE_MEMORY
#define DW_DLE_ATTR_ALLOC DW_DLE_MEMORY
#define DW_DLE_CHUNK_ALLOC DW_DLE_MEMORY
#define DW_DLE_CIE_ALLOC DW_DLE_MEMORY
#define DW_DLE_CIE_OFFS_ALLOC DW_DLE_MEMORY
#define DW_DLE_DBG_ALLOC DW_DLE_MEMORY
#define DW_DLE_DEBUG_MACRO_MALLOC_SPACE DW_DLE_MEMORY
#define DW_DLE_DF_ALLOC_FAIL DW_DLE_MEMORY
#define DW_DLE_DIE_ALLOC DW_DLE_MEMORY
#define DW_DLE_FDE_ALLOC DW_DLE_MEMORY
#define DW_DLE_FILE_ENTRY_ALLOC DW_DLE_MEMORY
#define DW_DLE_FPGM_ALLOC DW_DLE_MEMORY
#define DW_DLE_INCDIR_ALLOC DW_DLE_MEMORY
#define DW_DLE_LINE_ALLOC DW_DLE_MEMORY
#define DW_DLE_MACINFO_MALLOC_FAIL DW_DLE_MEMORY
#define DW_DLE_RELOC_SECTION_MALLOC_FAIL DW_DLE_MEMORY
#define DW_DLE_REL_ALLOC DW_DLE_MEMORY
#define DW_DLE_SECT_ALLOC DW_DLE_MEMORY
#define DW_DLE_STRING_ALLOC DW_DLE_MEMORY
#define DW_DLE_ARANGES_NULL DW_DLE_ARGUMENT
#define DW_DLE_ARANGE_NULL DW_DLE_ARGUMENT
#define DW_DLE_ATTR_NULL DW_DLE_ARGUMENT
#define DW_DLE_CIE_NULL DW_DLE_ARGUMENT
#define DW_DLE_DBG_NULL DW_DLE_ARGUMENT
#define DW_DLE_DIE_NULL DW_DLE_ARGUMENT
#define DW_DLE_EXPR_NULL DW_DLE_ARGUMENT
#define DW_DLE_FDE_NULL DW_DLE_ARGUMENT
#define DW_DLE_FUNC_NULL DW_DLE_ARGUMENT
#define DW_DLE_GLOBAL_NULL DW_DLE_ARGUMENT
#define DW_DLE_TYPE_NULL DW_DLE_ARGUMENT
#define DW_DLE_VAR_NULL DW_DLE_ARGUMENT
#define DW_DLE_WEAK_NULL DW_DLE_ARGUMENT
#define DW_DLE_ELF_BEGIN_ERROR DW_DLE_ELF
#define DW_DLE_ELF_GETEHDR_ERROR DW_DLE_ELF
#define DW_DLE_ELF_GETIDENT_ERROR DW_DLE_ELF
#define DW_DLE_ELF_GETSHDR_ERROR DW_DLE_ELF
#define DW_DLE_ELF_SECT_ERROR DW_DLE_ELF
#define DW_DLE_ELF_STRPTR_ERROR DW_DLE_ELF

/** The report of one failed call. */
typedef struct _Dwarf_Error {
    int err_error; /**< One of the DW_DLE_ codes. */
    int err_elferror; /**< Always 0. */
    const char *err_func; /**< The function that failed; a static string. */
    int err_line; /**< A line of this library's source. */
    char err_msg[1024]; /**< Empty until dwarf_errmsg() fills it. */
} Dwarf_Error;

/** Receives a report, by value. It may call back into the library. */
typedef void (*Dwarf_Handler)(Dwarf_Error error, Dwarf_Ptr errarg);

/** The code of a Dwarf_Error. */
#define dwarf_errno(error) ((error).err_error)
/** The message of a Dwarf_Error. */
#define dwarf_errmsg(error) dwarf_errmsg_(&(error))

/** Returns "TEXT [FUNCTION(LINE)]", kept in error->err_msg; static text for
 *  code 0 and for an unknown code; or NULL for NULL. */
const char *dwarf_errmsg_(Dwarf_Error *error);

/** Sets the handler of dbg, or the global one if dbg is NULL. Returns the old one. */
Dwarf_Handler dwarf_seterrhand(Dwarf_Debug dbg, Dwarf_Handler handler);

/** Sets the argument of that handler. Returns the old one. */
Dwarf_Ptr dwarf_seterrarg(Dwarf_Debug dbg, Dwarf_Ptr errarg);

/* ---- Starting and finishing ------------------------------------------- */

/* Access: WRITE is required and the others are refused. */
#define DW_DLC_READ 0x00000001
#define DW_DLC_WRITE 0x00000002
#define DW_DLC_RDWR 0x00000004
/* At most one flag of each pair. The first is the default, */
#define DW_DLC_SIZE_32 0x20000000
#define DW_DLC_SIZE_64 0x40000000
#define DW_DLC_ISA_MIPS 0x80000000
#define DW_DLC_ISA_IA64 0x01000000
#define DW_DLC_STREAM_RELOCATIONS 0x02000000
#define DW_DLC_SYMBOLIC_RELOCATIONS 0x04000000
/* but byte order defaults to the host's. */
#define DW_DLC_TARGET_LITTLEENDIAN 0x00100000
#define DW_DLC_TARGET_BIGENDIAN 0x08000000
/* Ignored: section offsets have 32 bits. */
#define DW_DLC_OFFSET_SIZE_64 0x10000000

/** Decides the ELF relocation types and the line table's instruction length. */
enum Dwarf_ISA {
    DW_ISA_ARM = 0,
    DW_ISA_IA64 = 1,
    DW_ISA_MIPS = 2,
    DW_ISA_PPC = 3,
    DW_ISA_SPARC = 4,
    DW_ISA_X86 = 5,
    DW_ISA_X86_64 = 6,
    DW_ISA_AARCH64 = 7,
    DW_ISA_RISCV = 8,
    DW_ISA_MAX = 9
};

/** Announces one section during the transform, with its ELF header fields.
 *  Returns the index it gives the section, or a negative number to fail, and
 *  stores the section's symbol in *symbol. *error is ignored. It may call back
 *  into the library. */
typedef int (*Dwarf_Callback_Func)(char *name, int size, Dwarf_Unsigned type,
    Dwarf_Unsigned flags, Dwarf_Unsigned link, Dwarf_Unsigned info, int *symbol, int *error);

/** Dwarf_Callback_Func with a 64-bit symbol. */
typedef int (*Dwarf_Callback_Func_b)(char *name, int size, Dwarf_Unsigned type,
    Dwarf_Unsigned flags, Dwarf_Unsigned link, Dwarf_Unsigned info, Dwarf_Unsigned *symbol,
    int *error);

/** Makes a producer from DW_DLC_ flags; handler may be NULL. NULL on failure. */
Dwarf_P_Debug dwarf_producer_init(Dwarf_Unsigned flags, Dwarf_Callback_Func callback,
    Dwarf_Handler handler, Dwarf_Ptr errarg, Dwarf_Error *error);

/** dwarf_producer_init() for a callback with 64-bit symbols. */
Dwarf_P_Debug dwarf_producer_init_b(Dwarf_Unsigned flags, Dwarf_Callback_Func_b callback,
    Dwarf_Handler handler, Dwarf_Ptr errarg, Dwarf_Error *error);

/** Sets the instruction set. Returns DW_DLV_OK or DW_DLV_ERROR. */
int dwarf_producer_set_isa(Dwarf_P_Debug dbg, enum Dwarf_ISA isa, Dwarf_Error *error);

/** Frees the producer and all it handed out. Returns 1 or DW_DLV_NOCOUNT. */
Dwarf_Unsigned dwarf_producer_finish(Dwarf_P_Debug dbg, Dwarf_Error *error);

/* ---- Output ----------------------------------------------------------- */

/** What a symbolic relocation asks for. */
enum Dwarf_Rel_Type {
    dwarf_drt_none = 0, /**< Never produced. */
    dwarf_drt_data_reloc = 1, /**< Add the symbol to the field. */
    dwarf_drt_segment_rel = 2, /**< Never produced. */
    dwarf_drt_first_of_length_pair = 3, /**< The symbol at which a length starts. */
    dwarf_drt_second_of_length_pair = 4 /**< The symbol at which it ends. */
};

/** One symbolic relocation. The field itself holds the addend. */
typedef struct Dwarf_Relocation_Data_s {
    unsigned char drd_type; /**< A Dwarf_Rel_Type. */
    unsigned char drd_length; /**< The size of the field: 4 or 8. */
    Dwarf_Unsigned drd_offset; /**< Where the field is in its section. */
    Dwarf_Unsigned drd_symbol_index; /**< The caller's symbol, all 64 bits. */
} *Dwarf_Relocation_Data;

/** The version of that layout. */
#define DWARF_DRD_BUFFER_VERSION 2

/** Makes the sections and announces each to the callback. Returns how many
 *  dwarf_get_section_bytes() will give, or DW_DLV_NOCOUNT. A second call
 *  rewinds both cursors and repeats the outcome. */
Dwarf_Signed dwarf_transform_to_disk_form(Dwarf_P_Debug dbg, Dwarf_Error *error);

/** Returns the next section's bytes and stores its index and size. Past the
 *  last, returns NULL with DW_DLE_NO_ENTRY. */
Dwarf_Ptr dwarf_get_section_bytes(Dwarf_P_Debug dbg, Dwarf_Signed ignored, Dwarf_Signed *index,
    Dwarf_Unsigned *length, Dwarf_Error *error);

/** Rewinds the section cursor and the relocation cursor. Ignores NULL. */
void dwarf_reset_section_bytes(Dwarf_P_Debug dbg);

/** Stores the number of symbolic relocation arrays and their version. Returns
 *  DW_DLV_OK, DW_DLV_ERROR, or DW_DLV_NO_ENTRY with stream relocations. */
int dwarf_get_relocation_info_count(Dwarf_P_Debug dbg, Dwarf_Unsigned *count, int *version,
    Dwarf_Error *error);

/** Stores the next array of symbolic relocations, the index of its section and
 *  (link) that of the section it applies to. Returns as above, and
 *  DW_DLV_NO_ENTRY past the last. */
int dwarf_get_relocation_info(Dwarf_P_Debug dbg, Dwarf_Signed *index, Dwarf_Signed *link,
    Dwarf_Unsigned *count, Dwarf_Relocation_Data *entries, Dwarf_Error *error);

/* ---- DIEs ------------------------------------------------------------- */

/** Makes a DIE, linked as by dwarf_die_link(). NULL on failure. */
Dwarf_P_Die dwarf_new_die(Dwarf_P_Debug dbg, Dwarf_Tag tag, Dwarf_P_Die parent, Dwarf_P_Die child,
    Dwarf_P_Die left, Dwarf_P_Die right, Dwarf_Error *error);

/** Gives die at most one new neighbour. A DIE moves with the siblings on its
 *  right; a new child or right sibling displaces the old ones. Returns die, or
 *  NULL on failure, as when a DIE would become its own ancestor or sibling. */
Dwarf_P_Die dwarf_die_link(Dwarf_P_Die die, Dwarf_P_Die parent, Dwarf_P_Die child,
    Dwarf_P_Die left, Dwarf_P_Die right, Dwarf_Error *error);

/** Makes die the root of the unit. Returns 0 or DW_DLV_NOCOUNT. */
Dwarf_Unsigned dwarf_add_die_to_debug(Dwarf_P_Debug dbg, Dwarf_P_Die die, Dwarf_Error *error);

/* ---- Attributes: each call appends one, and returns NULL on failure ---- */

/** DW_AT_name, as DW_FORM_strp. */
Dwarf_P_Attribute dwarf_add_AT_name(Dwarf_P_Die die, char *name, Dwarf_Error *error);

/** DW_AT_comp_dir, as DW_FORM_strp. */
Dwarf_P_Attribute dwarf_add_AT_comp_dir(Dwarf_P_Die die, char *directory, Dwarf_Error *error);

/** DW_AT_producer, as DW_FORM_strp. */
Dwarf_P_Attribute dwarf_add_AT_producer(Dwarf_P_Die die, char *producer, Dwarf_Error *error);

/** DW_AT_const_value, as DW_FORM_strp. */
Dwarf_P_Attribute dwarf_add_AT_const_value_string(Dwarf_P_Die die, char *string,
    Dwarf_Error *error);

/** DW_AT_const_value, as DW_FORM_sdata. */
Dwarf_P_Attribute dwarf_add_AT_const_value_signedint(Dwarf_P_Die die, Dwarf_Signed value,
    Dwarf_Error *error);

/** DW_AT_const_value, as DW_FORM_udata. */
Dwarf_P_Attribute dwarf_add_AT_const_value_unsignedint(Dwarf_P_Die die, Dwarf_Unsigned value,
    Dwarf_Error *error);

/** A string, as DW_FORM_strp. */
Dwarf_P_Attribute dwarf_add_AT_string(Dwarf_P_Debug dbg, Dwarf_P_Die die, Dwarf_Half attr,
    char *string, Dwarf_Error *error);

/** DW_FORM_flag: 1 unless flag is 0. */
Dwarf_P_Attribute dwarf_add_AT_flag(Dwarf_P_Debug dbg, Dwarf_P_Die die, Dwarf_Half attr,
    Dwarf_Small flag, Dwarf_Error *error);

/** The smallest DW_FORM_dataN whose signed range holds value. */
Dwarf_P_Attribute dwarf_add_AT_signed_const(Dwarf_P_Debug dbg, Dwarf_P_Die die, Dwarf_Half attr,
    Dwarf_Signed value, Dwarf_Error *error);

/** The smallest DW_FORM_dataN that holds value. */
Dwarf_P_Attribute dwarf_add_AT_unsigned_const(Dwarf_P_Debug dbg, Dwarf_P_Die die, Dwarf_Half attr,
    Dwarf_Unsigned value, Dwarf_Error *error);

/** DW_FORM_ref4. If die is in the tree at the transform, target must be too. */
Dwarf_P_Attribute dwarf_add_AT_reference(Dwarf_P_Debug dbg, Dwarf_P_Die die, Dwarf_Half attr,
    Dwarf_P_Die target, Dwarf_Error *error);

/** dwarf_add_AT_targ_address_b() with a signed symbol. */
Dwarf_P_Attribute dwarf_add_AT_targ_address(Dwarf_P_Debug dbg, Dwarf_P_Die die, Dwarf_Half attr,
    Dwarf_Unsigned value, Dwarf_Signed symbol, Dwarf_Error *error);

/** DW_FORM_addr, relocated against symbol unless that is 0. */
Dwarf_P_Attribute dwarf_add_AT_targ_address_b(Dwarf_P_Debug dbg, Dwarf_P_Die die, Dwarf_Half attr,
    Dwarf_Unsigned value, Dwarf_Unsigned symbol, Dwarf_Error *error);

/** DW_FORM_ref_addr, of the address size, relocated likewise. */
Dwarf_P_Attribute dwarf_add_AT_ref_address(Dwarf_P_Debug dbg, Dwarf_P_Die die, Dwarf_Half attr,
    Dwarf_Unsigned value, Dwarf_Unsigned symbol, Dwarf_Error *error);

/** DW_FORM_data4 or DW_FORM_data8, by the address size, relocated likewise. */
Dwarf_P_Attribute dwarf_add_AT_dataref(Dwarf_P_Debug dbg, Dwarf_P_Die die, Dwarf_Half attr,
    Dwarf_Unsigned value, Dwarf_Unsigned symbol, Dwarf_Error *error);

/** A block with a copy of expr as it is now. It must not be empty. */
Dwarf_P_Attribute dwarf_add_AT_location_expr(Dwarf_P_Debug dbg, Dwarf_P_Die die, Dwarf_Half attr,
    Dwarf_P_Expr expr, Dwarf_Error *error);

/* ---- Expressions: these go on working after the transform -------------- */

/** Makes an empty expression. NULL on failure. */
Dwarf_P_Expr dwarf_new_expr(Dwarf_P_Debug dbg, Dwarf_Error *error);

/** Appends a DWARF 2 operation. Returns the new length or DW_DLV_NOCOUNT. */
Dwarf_Unsigned dwarf_add_expr_gen(Dwarf_P_Expr expr, Dwarf_Small opcode, Dwarf_Unsigned val1,
    Dwarf_Unsigned val2, Dwarf_Error *error);

/** dwarf_add_expr_addr_b() with a signed symbol. */
Dwarf_Unsigned dwarf_add_expr_addr(Dwarf_P_Expr expr, Dwarf_Unsigned address, Dwarf_Signed symbol,
    Dwarf_Error *error);

/** Appends DW_OP_addr, relocated against symbol unless that is 0. Returns the
 *  new length or DW_DLV_NOCOUNT. */
Dwarf_Unsigned dwarf_add_expr_addr_b(Dwarf_P_Expr expr, Dwarf_Unsigned address,
    Dwarf_Unsigned symbol, Dwarf_Error *error);

/** Returns the length in bytes, or DW_DLV_NOCOUNT. */
Dwarf_Unsigned dwarf_expr_current_offset(Dwarf_P_Expr expr, Dwarf_Error *error);

/** Stores the length and returns the address of the bytes, which are valid
 *  until expr is next extended or attached. 0 on failure. */
Dwarf_Addr dwarf_expr_into_block(Dwarf_P_Expr expr, Dwarf_Unsigned *length, Dwarf_Error *error);

/* ---- Line numbers: DW_DLV_NOCOUNT on failure --------------------------- */

/** Declares a directory. Returns its number, from 1. */
Dwarf_Unsigned dwarf_add_directory_decl(Dwarf_P_Debug dbg, char *name, Dwarf_Error *error);

/** Declares a file. Returns its number, from 1. */
Dwarf_Unsigned dwarf_add_file_decl(Dwarf_P_Debug dbg, char *name, Dwarf_Unsigned directory,
    Dwarf_Unsigned mtime, Dwarf_Unsigned size, Dwarf_Error *error);

/** Moves to address, relocated against symbol, which must not be 0. Returns 0. */
Dwarf_Unsigned dwarf_lne_set_address(Dwarf_P_Debug dbg, Dwarf_Addr address, Dwarf_Unsigned symbol,
    Dwarf_Error *error);

/** Adds a row, measured from the latest symbol and not before the latest
 *  address. Returns 0. */
Dwarf_Unsigned dwarf_add_line_entry(Dwarf_P_Debug dbg, Dwarf_Unsigned file, Dwarf_Addr address,
    Dwarf_Unsigned line, Dwarf_Signed column, Dwarf_Bool is_stmt, Dwarf_Bool basic_block,
    Dwarf_Error *error);

/** Ends the sequence at an address after the latest one. Returns 0. */
Dwarf_Unsigned dwarf_lne_end_sequence(Dwarf_P_Debug dbg, Dwarf_Addr address, Dwarf_Error *error);

/* ---- Call frames ------------------------------------------------------ */

/** Adds a CIE. data_align is read as a signed byte; augmentation and
 *  instructions may be NULL. Returns its index, from 0, or DW_DLV_NOCOUNT. */
Dwarf_Unsigned dwarf_add_frame_cie(Dwarf_P_Debug dbg, char *augmentation, Dwarf_Small code_align,
    Dwarf_Small data_align, Dwarf_Small return_register, Dwarf_Ptr instructions,
    Dwarf_Unsigned length, Dwarf_Error *error);

/** Makes an empty FDE, to be written only once it is added. NULL on failure. */
Dwarf_P_Fde dwarf_new_fde(Dwarf_P_Debug dbg, Dwarf_Error *error);

/** Appends a DWARF 2 instruction. DW_CFA_advance_loc, DW_CFA_offset and
 *  DW_CFA_restore carry their first operand in the low 6 bits of opcode.
 *  Returns fde, or NULL on failure. */
Dwarf_P_Fde dwarf_add_fde_inst(Dwarf_P_Fde fde, Dwarf_Small opcode, Dwarf_Unsigned val1,
    Dwarf_Unsigned val2, Dwarf_Error *error);

/** Says that reg (0 to 63) is saved at CFA + offset * the CIE's data_align.
 *  Returns fde, or NULL on failure. */
Dwarf_P_Fde dwarf_fde_cfa_offset(Dwarf_P_Fde fde, Dwarf_Unsigned reg, Dwarf_Signed offset,
    Dwarf_Error *error);

/** dwarf_add_frame_fde_b() with no end symbol. */
Dwarf_Unsigned dwarf_add_frame_fde(Dwarf_P_Debug dbg, Dwarf_P_Fde fde, Dwarf_P_Die ignored,
    Dwarf_Unsigned cie, Dwarf_Addr start, Dwarf_Unsigned length, Dwarf_Unsigned symbol,
    Dwarf_Error *error);

/** Adds fde, once, for the code at symbol + start. That has length bytes if
 *  end_symbol is 0, and otherwise (symbolic relocations only) ends at
 *  end_symbol + end_offset. Returns its index, from 0, or DW_DLV_NOCOUNT. */
Dwarf_Unsigned dwarf_add_frame_fde_b(Dwarf_P_Debug dbg, Dwarf_P_Fde fde, Dwarf_P_Die ignored,
    Dwarf_Unsigned cie, Dwarf_Addr start, Dwarf_Unsigned length, Dwarf_Unsigned symbol,
    Dwarf_Unsigned end_symbol, Dwarf_Addr end_offset, Dwarf_Error *error);

/* ---- Address ranges and names: 1 on success, 0 on failure -------------- */

/** dwarf_add_arange_b() with a signed symbol and no end symbol. */
Dwarf_Unsigned dwarf_add_arange(Dwarf_P_Debug dbg, Dwarf_Addr start, Dwarf_Unsigned length,
    Dwarf_Signed symbol, Dwarf_Error *error);

/** Adds to .debug_aranges a range given as to dwarf_add_frame_fde_b(). */
Dwarf_Unsigned dwarf_add_arange_b(Dwarf_P_Debug dbg, Dwarf_Addr start, Dwarf_Unsigned length,
    Dwarf_Unsigned symbol, Dwarf_Unsigned end_symbol, Dwarf_Addr end_offset, Dwarf_Error *error);

/** Names die in .debug_pubnames. A named DIE must be in the tree at the transform. */
Dwarf_Unsigned dwarf_add_pubname(Dwarf_P_Debug dbg, Dwarf_P_Die die, char *name,
    Dwarf_Error *error);

/** Names die in .debug_weaknames. */
Dwarf_Unsigned dwarf_add_weakname(Dwarf_P_Debug dbg, Dwarf_P_Die die, char *name,
    Dwarf_Error *error);

/** Names die in .debug_funcnames. */
Dwarf_Unsigned dwarf_add_funcname(Dwarf_P_Debug dbg, Dwarf_P_Die die, char *name,
    Dwarf_Error *error);

/** Names die in .debug_typenames. */
Dwarf_Unsigned dwarf_add_typename(Dwarf_P_Debug dbg, Dwarf_P_Die die, char *name,
    Dwarf_Error *error);

/** Names die in .debug_varnames. */
Dwarf_Unsigned dwarf_add_varname(Dwarf_P_Debug dbg, Dwarf_P_Die die, char *name,
    Dwarf_Error *error);

/* ---- Macros: DW_DLV_OK or DW_DLV_ERROR --------------------------------- */

/** Records a definition. value may be NULL. */
int dwarf_def_macro(Dwarf_P_Debug dbg, Dwarf_Unsigned line, char *name, char *value,
    Dwarf_Error *error);

/** Records the removal of a definition. */
int dwarf_undef_macro(Dwarf_P_Debug dbg, Dwarf_Unsigned line, char *name, Dwarf_Error *error);

/** Records that file is included at line. */
int dwarf_start_macro_file(Dwarf_P_Debug dbg, Dwarf_Unsigned line, Dwarf_Unsigned file,
    Dwarf_Error *error);

/** Records the end of an included file. */
int dwarf_end_macro_file(Dwarf_P_Debug dbg, Dwarf_Error *error);

/** Records a vendor's own entry. */
int dwarf_vendor_ext(Dwarf_P_Debug dbg, Dwarf_Unsigned constant, char *string, Dwarf_Error *error);

#ifdef __cplusplus
}
#endif

#endif /* LOCKSTEP_LIBDWARF_H */
