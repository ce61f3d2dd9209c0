/* Faults for the unwinder. */

#include <uwx.h>

#include "planted.h"

/* The steps that have succeeded since the last stop. */
static int depth;

struct uwx_env *uwx_init(void)
{
    depth = 0;
    return REAL(uwx_init)();
}

int uwx_init_context(struct uwx_env *env, uint64_t ip, uint64_t sp, uint64_t bsp, uint64_t cfm)
{
    depth = 0;
    if (PLANTED(slot_2_taken_for_slot_1) && (ip & 3) == 2)
        ip--;
    return REAL(uwx_init_context)(env, ip, sp, bsp, cfm);
}

int uwx_step(struct uwx_env *env)
{
    if (PLANTED(crash_in_the_fourth_step) && depth == 3)
        abort();
    int status = REAL(uwx_step)(env);
    depth += status == UWX_OK;
    if (PLANTED(wrong_status_for_an_unknown_label) && status == UWX_ERR_UNDEFLABEL)
        return UWX_ERR_BADUDESC;
    if (PLANTED(hang_at_an_abi_frame) && status == UWX_ABI_FRAME)
        hang();
    return status;
}

/* Whether the register has been saved in this place: a code of UWX_GET_DISP_CODE. */
static int is_saved(struct uwx_env *env, int id, uint64_t place)
{
    uint64_t found = 0;
    return REAL(uwx_get_spill_loc)(env, id, &found) == UWX_OK && (found & 7) == place;
}

int uwx_get_reg(struct uwx_env *env, int id, uint64_t *value)
{
    int status = REAL(uwx_get_reg)(env, id, value);
    if (PLANTED(wrong_status_for_a_bad_id) && status == UWX_ERR_BADREGID && id >= UWX_REG_BR(0))
        return UWX_ERR_NOCONTEXT;
    if (status != UWX_OK || depth == 0)
        return status;
    if (PLANTED(loop_count_cut_to_32_bits) && id == UWX_REG_AR_LC)
        *value = (uint32_t)*value;
    if (PLANTED(r7_from_memory_loses_a_bit) && id == UWX_REG_GR(7) &&
        is_saved(env, id, UWX_DISP_MSTK(0)))
        *value &= ~(1ULL << 33);
    if (PLANTED(b5_from_the_backing_store_misaligned) && id == UWX_REG_BR(5) &&
        is_saved(env, id, UWX_DISP_RSTK(0)))
        *value ^= 8;
    if (PLANTED(saved_floats_lose_their_exponent) && (id & ~0x7f) == UWX_REG_FR(0) &&
        is_saved(env, id, UWX_DISP_MSTK(0)))
        value[1] = 0;
    if (PLANTED(last_stacked_register_is_zero) && id == UWX_REG_GR(127))
        *value = 0;
    if (PLANTED(p63_lost_in_the_third_frame) && id == UWX_REG_PREDS && depth == 3)
        *value &= ~(1ULL << 63);
    if (PLANTED(bsp_lands_on_a_collection_word) && id == UWX_REG_BSP && (*value & 0x1ff) == 0)
        *value -= 8;
    if (PLANTED(large_frame_marker_cut) && id == UWX_REG_CFM && (*value & 0x7f) > 64)
        *value &= ~0x40ULL;
    if (PLANTED(write_past_the_output) && id == UWX_REG_AR_FPSR)
        value[1] = 0;
    return status;
}

int uwx_get_nat(struct uwx_env *env, int id, int *nat)
{
    int status = REAL(uwx_get_nat)(env, id, nat);
    if (PLANTED(nat_lost_in_a_spill) && status == UWX_OK && is_saved(env, id, UWX_DISP_MSTK(0)))
        *nat = 0;
    if (PLANTED(stacked_nat_lost) && status == UWX_OK && id >= UWX_REG_GR(96) && depth > 0)
        *nat = 0;
    return status;
}

int uwx_get_spill_loc(struct uwx_env *env, int id, uint64_t *place)
{
    int status = REAL(uwx_get_spill_loc)(env, id, place);
    if (PLANTED(stack_location_cut_to_32_bits) && status == UWX_OK &&
        UWX_GET_DISP_CODE(*place) == UWX_DISP_MSTK(0))
        *place = (uint32_t)*place;
    return status;
}

int uwx_get_abi_context_code(struct uwx_env *env)
{
    int code = REAL(uwx_get_abi_context_code)(env);
    return PLANTED(abi_context_cut_to_8_bits) && code > 0 ? code & 0xff : code;
}

int uwx_get_sym_info(struct uwx_env *env, char **module, char **name, uint64_t *offset)
{
    int status = REAL(uwx_get_sym_info)(env, module, name, offset);
    if (PLANTED(symbol_offset_loses_its_slot) && status == UWX_OK && offset)
        *offset &= ~3ULL;
    return status;
}

int uwx_set_reg(struct uwx_env *env, int id, uint64_t value)
{
    if (PLANTED(branch_register_not_set) && env && id == UWX_REG_BR(1))
        return UWX_OK;
    return REAL(uwx_set_reg)(env, id, value);
}

uint64_t uwx_add_to_bsp(uint64_t bsp, int slots)
{
    uint64_t sum = REAL(uwx_add_to_bsp)(bsp, slots);
    return PLANTED(63_slots_back_skip_no_collection) && slots == -63 ? sum + 8 : sum;
}
