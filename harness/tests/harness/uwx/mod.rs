//! The unwinder's side of the harness.

mod driver;
mod filters;
mod imports;
mod reproducers;

/// A function that keeps its return address in r33 and r4 in the spill area, and a stop in it.
const FUNCTION: &str = "lockstep uwx 1
function 0x1000 name=\"f\"
R1 prologue 2
P3 rp_gr 33
P6 gr_mem 1
P4 [gr]
R1 body 4
init_context 0x1010
walk steps=1
get_sym_info
";

/// Libraries with one fault each that `FUNCTION` shows: what the diff says, what the reproducer
/// says, and the source.
const FAULTS: [(&str, &str, &str); 7] = [
    (
        "P6 spill area holds r4",
        "uwx_get_reg(env, UWX_REG_GR(4), out.word)\n    expected 0x",
        "int uwx_get_reg(struct uwx_env *env, int id, uint64_t *value) {
            int status = REAL(uwx_get_reg)(env, id, value);
            if (id == UWX_REG_GR(4)) *value &= 0xffffffff;
            return status;
        }",
    ),
    (
        "wrote_past_output",
        "wrote past its output",
        "int uwx_get_nat(struct uwx_env *env, int id, int *nat) {
            nat[1] = 0;
            return REAL(uwx_get_nat)(env, id, nat);
        }",
    ),
    (
        "leaked",
        "leaked memory",
        "int uwx_free(struct uwx_env *env) { return UWX_OK; }",
    ),
    (
        "ignored_allocator",
        "ignored the allocator",
        "int uwx_register_alloc_cb(alloc_cb a, free_cb f) { return UWX_OK; }",
    ),
    (
        "wrong_token",
        "given_token",
        "int uwx_register_callbacks(struct uwx_env *env, intptr_t token, copyin_cb c, lookupip_cb l) {
            return REAL(uwx_register_callbacks)(env, token + 1, c, l);
        }",
    ),
    (
        "asked lookup 0x1010",
        "one request too many",
        "int uwx_init_context(struct uwx_env *env, uint64_t ip, uint64_t sp, uint64_t bsp, uint64_t cfm) {
            REAL(uwx_init_context)(env, ip, sp, bsp, cfm);
            return uwx_get_funcstart(env, &ip);
        }",
    ),
    (
        "get_sym_info: nosym",
        "expected -2 (UWX_ERR_IPNOTFOUND), actual -21",
        "int uwx_get_sym_info(struct uwx_env *env, char **module, char **name, uint64_t *offset) {
            REAL(uwx_get_sym_info)(env, module, name, offset);
            return UWX_ERR_NOSYM;
        }",
    ),
];
