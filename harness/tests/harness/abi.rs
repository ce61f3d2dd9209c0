//! `lockstep abi` on our headers with differences planted in them, and on the originals' headers.

use lockstep::Api;
use lockstep::dwarf::Dwarf;
use lockstep::uwx::Uwx;

use crate::support::{Ended, Sandbox, outside};

/// Runs the command on a header in which each text has been replaced.
fn edited(header: &str, edits: &[(&str, &str)]) -> Ended {
    let mut text = header.to_owned();
    for (old, new) in edits {
        assert!(text.contains(old), "no `{old}` in the header");
        text = text.replace(old, new);
    }
    let sandbox = Sandbox::new();
    sandbox.write("theirs.h", text);
    sandbox.lockstep("abi theirs.h --json")
}

/// Each difference as `KIND NAME: THEIRS`.
fn differences(ended: Ended) -> Vec<String> {
    let report = ended.exits(1).json();
    let describe = |finding: &serde_json::Value| {
        let [kind, name, theirs] =
            ["kind", "name", "theirs"].map(|key| finding[key].as_str().unwrap_or("missing"));
        format!("{kind} {name}: {theirs}")
    };
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

#[test]
fn the_originals_declare_what_we_do() {
    for variable in ["LOCKSTEP_ELFTOOLCHAIN_HEADER", "LOCKSTEP_LIBUWX_HEADER"] {
        if let Some(header) = outside(variable, "an original's header against ours") {
            let sandbox = Sandbox::new();
            sandbox.link("original.h", &header);
            sandbox
                .lockstep("abi original.h")
                .exits(0)
                .prints(" 0 differences");
        }
    }
}

#[test]
fn another_spelling_is_no_difference() {
    let edits = [
        (
            "#include <stdint.h>",
            "#include <libelf.h>\nint dwarf_elf_init(Elf *);",
        ),
        (
            "typedef uint64_t Dwarf_Unsigned",
            "typedef unsigned long long Dwarf_Unsigned",
        ),
        ("struct _Dwarf_Die", "struct entry"),
        ("typedef struct _Dwarf_Error {", "typedef struct {"),
        (
            "#define DW_DLC_RDWR 0x00000004",
            "enum { DW_DLC_RDWR = 1 << 2 };",
        ),
        ("Dwarf_Half attr", "unsigned short name"),
    ];
    assert_eq!(
        edited(Dwarf::HEADER, &edits).exits(0).json()["api"],
        "dwarf"
    );
}

#[test]
fn planted_signatures_are_found() {
    let edits = [
        ("uint64_t bsp, int nslots", "uint64_t bsp, long nslots"),
        (
            "int uwx_step(struct uwx_env *env)",
            "int uwx_step(struct uwx_env *env, ...)",
        ),
        ("int uwx_set_nofr(struct uwx_env *env);", ""),
        (
            "int uwx_free(struct uwx_env *env)",
            "int uwx_free(struct uwx_symbol_cache *env)",
        ),
        ("*uwx_init(void)", "*uwx_init(void) __asm__(\"uwx_init2\")"),
        (
            "void (*free_cb)(void *ptr)",
            "int (*free_cb)(const void *ptr)",
        ),
    ];
    assert_eq!(
        differences(edited(Uwx::HEADER, &edits)),
        [
            "type free_cb: int32_t (*)(const void *)",
            "signature uwx_add_to_bsp: uint64_t (uint64_t, int64_t)",
            "signature uwx_free: int32_t (struct uwx_symbol_cache *)",
            "signature uwx_init: struct uwx_env * (void), linked as uwx_init2",
            "signature uwx_register_alloc_cb: int32_t (void * (*)(uint64_t), int32_t (*)(const void *))",
            "signature uwx_set_nofr: missing",
            "signature uwx_step: int32_t (struct uwx_env *, ...)",
        ]
    );
}

#[test]
fn planted_constants_and_layouts_are_found() {
    let edits = [
        ("DW_ISA_RISCV = 8", "DW_ISA_RISCV = 18"),
        (
            "DW_DLV_NOCOUNT ((Dwarf_Signed)-1)",
            "DW_DLV_NOCOUNT ((uint32_t)-1)",
        ),
        ("#define dwarf_errno(", "#define dwarf_error_number("),
        ("char err_msg[1024]", "char err_msg[512]"),
        (
            "unsigned char drd_length;",
            "unsigned char spare, drd_length;",
        ),
    ];
    assert_eq!(
        differences(edited(Dwarf::HEADER, &edits)),
        [
            "layout struct Dwarf_Relocation_Data_s.drd_length: uint8_t at offset 2",
            "layout struct Dwarf_Relocation_Data_s.spare: uint8_t at offset 1",
            "layout struct _Dwarf_Error: 536 bytes, aligned to 8",
            "layout struct _Dwarf_Error.err_msg: char[512] at offset 20",
            "constant DW_DLV_NOCOUNT: 0xffffffff",
            "constant DW_ISA_RISCV: 18",
            "constant dwarf_errno: missing",
        ]
    );
}

#[test]
fn a_macro_is_tried_on_arguments() {
    let found = differences(edited(
        Uwx::HEADER,
        &[("(5 | (address))", "(5 | (int)(address))")],
    ));
    let last = "-1985229329 for 0x7123456789abcdef";
    assert_eq!(
        found,
        [format!(
            "constant UWX_DISP_MSTK: 5 for 5, 0x7fd for 0x7f8, {last}"
        )]
    );
}

#[test]
fn a_header_that_cannot_be_compared_is_refused_with_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("outer.h", "#ifdef WANTED\n#include <inner.h>\n#endif\n");
    sandbox.write("more/inner.h", Uwx::HEADER);
    sandbox
        .lockstep("abi absent.h")
        .refuses("cannot read absent.h");
    sandbox.lockstep("abi more").refuses("it is not a file");
    sandbox
        .lockstep("abi outer.h")
        .refuses("declares no function of an API");
    sandbox
        .lockstep("abi outer.h -DWANTED")
        .refuses("outer.h:2:10: fatal error: 'inner.h'");
    sandbox.lockstep("abi outer.h -DWANTED -I more").exits(0);

    let mut command = sandbox.command(env!("CARGO_BIN_EXE_lockstep"), "abi outer.h");
    Ended::of(command.env("LIBCLANG_PATH", sandbox.path("more"))).refuses("needs libclang");
}

#[test]
fn a_type_that_doubles_with_each_name_is_refused() {
    let mut text = "typedef void (*f0)(void);\n".to_owned();
    for n in 0..12 {
        text += &format!("typedef void (*f{})(f{n}, f{n});\n", n + 1);
    }
    edited(&(text + "int uwx_step(f12);"), &[]).refuses("a type has more than 256 parts");
}
