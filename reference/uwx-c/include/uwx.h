/*
 * uwx.h: an IA-64 stack unwinder with the ABI of HP's Unwind Express library.
 *
 * A client creates an environment, registers two callbacks that give access to
 * the program being unwound (the target), supplies the innermost frame with
 * uwx_init_context, and calls uwx_step until it returns UWX_BOTTOM.
 *
 * Unless it says otherwise, a function that returns int returns a status. A
 * null environment gives UWX_ERR_NOENV. Outputs are written only with UWX_OK,
 * and a null output pointer is skipped. Separate environments may be used on
 * separate threads. A callback must return normally. It may pass its own
 * environment to uwx_find_symbol, with a cache, and to uwx_release_symbol_cache;
 * any other use of that environment gives UWX_ERR_NOENV and changes nothing.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef LOCKSTEP_UWX_H
#define LOCKSTEP_UWX_H

#include <inttypes.h>
#include <stdlib.h>

/* The version of the callback protocol, sent as UWX_KEY_VERSION. */
#define UWX_VERSION 3

/* ---- Statuses ----------------------------------------------------------- */

#define UWX_OK               0
#define UWX_BOTTOM           1     /* the frame has no caller */
#define UWX_ABI_FRAME        2     /* see uwx_get_abi_context_code */
#define UWX_ERR_NOENV        (-1)  /* the environment is null, or busy in a callback */
#define UWX_ERR_IPNOTFOUND   (-2)  /* the lookup answered UWX_LKUP_NOTFOUND */
#define UWX_ERR_LOOKUPERR    (-3)  /* the lookup failed, or its answer did not fit */
#define UWX_ERR_BADKEY       (-4)  /* an answer lacks a key or has a foreign one */
#define UWX_ERR_COPYIN_UTBL  (-5)  /* a table entry is unreadable */
#define UWX_ERR_COPYIN_UINFO (-6)  /* an info block is unreadable */
#define UWX_ERR_COPYIN_MSTK  (-7)  /* the memory stack is unreadable */
#define UWX_ERR_COPYIN_RSTK  (-8)  /* the register backing store is unreadable */
#define UWX_ERR_COPYIN_REG   (-9)  /* a register of the first frame is unreadable */
#define UWX_ERR_NOUENTRY     (-10) /* the start of the function is unknown */
#define UWX_ERR_NOUDESC      (-11) /* never returned */
#define UWX_ERR_BADUDESC     (-12) /* a descriptor record is malformed */
#define UWX_ERR_NOMEM        (-13) /* the allocator failed, or a function is too complex */
#define UWX_ERR_PROLOG_UF    (-14) /* an epilogue pops more prologues than are open */
#define UWX_ERR_UNDEFLABEL   (-15) /* a record copies a state that was never labelled */
#define UWX_ERR_BADREGID     (-16) /* the call does not apply to this register */
#define UWX_ERR_CANTUNWIND   (-17) /* a UWX_LKUP_FDESC answer makes no sense */
#define UWX_ERR_NOCALLBACKS  (-18) /* a callback that is needed is null */
#define UWX_ERR_NOCONTEXT    (-19) /* IP, SP, BSP or CFM has not been given */
#define UWX_ERR_UCACCESS     (-20) /* never returned: belongs to self-unwinding */
#define UWX_ERR_NOSYM        (-21) /* no symbol was found */

/* ---- Register ids ------------------------------------------------------- */

#define UWX_REG_IP          0  /* bundle address plus slot number */
#define UWX_REG_SP          1  /* also known as UWX_REG_GR(12) */
#define UWX_REG_BSP         2  /* where the frame's r32 belongs in the backing store */
#define UWX_REG_CFM         3  /* the frame marker and ar.ec, laid out like ar.pfs */
#define UWX_REG_RP          4  /* the caller's IP */
#define UWX_REG_PSP         5  /* the caller's SP */
#define UWX_REG_PFS         6  /* the caller's CFM */
#define UWX_REG_PREDS       7  /* p0-p63 */
#define UWX_REG_PRIUNAT     8  /* bits 0-3 are the NaT bits of r4-r7 */
#define UWX_REG_AR_BSPSTORE 9
#define UWX_REG_AR_RNAT     10
#define UWX_REG_AR_UNAT     11
#define UWX_REG_AR_FPSR     12
#define UWX_REG_AR_LC       13
#define UWX_REG_AR_PFS      14
#define UWX_REG_GP          15 /* the global pointer of the frame's module */
#define UWX_REG_GR(n)       (0x100 | (n))
#define UWX_REG_FR(n)       (0x200 | (n))
#define UWX_REG_BR(n)       (0x300 | (n))

/* Older names. */
#define UWX_REG_BSPSTORE UWX_REG_AR_BSPSTORE
#define UWX_REG_RNAT     UWX_REG_AR_RNAT
#define UWX_REG_UNAT     UWX_REG_AR_UNAT
#define UWX_REG_FPSR     UWX_REG_AR_FPSR
#define UWX_REG_LC       UWX_REG_AR_LC

/* ---- Dispositions: where a value is. Offsets are multiples of 8. --------- */

#define UWX_DISP_NONE           0                    /* nowhere, or not saved */
#define UWX_DISP_SPPLUS(size)   (1 | (size))         /* the value is SP + size */
#define UWX_DISP_SPREL(offset)  (2 | (offset))       /* in memory at SP + offset */
#define UWX_DISP_PSPREL(offset) (3 | (offset))       /* in memory at PSP + 16 - offset */
#define UWX_DISP_REG(regid)     (4 | ((regid) << 4)) /* in a register */
#define UWX_DISP_MSTK(address)  (5 | (address))      /* on the memory stack */
#define UWX_DISP_RSTK(address)  (6 | (address))      /* in the backing store */

/* The code compares equal to the macro above with an argument of 0. */
#define UWX_GET_DISP_CODE(disp)   ((int)(disp) & 7)
#define UWX_GET_DISP_OFFSET(disp) ((disp) & ~(uint64_t)7)
#define UWX_GET_DISP_ADDR(disp)   ((disp) & ~(uint64_t)7)
#define UWX_GET_DISP_REGID(disp)  ((int)(disp) >> 4)

/* ---- The copy-in callback ----------------------------------------------- */

#define UWX_COPYIN_UINFO  1 /* 4 or 8 bytes of a table or info block, in target order */
#define UWX_COPYIN_MSTACK 2 /* 8 bytes of the memory stack, or 16 for an FR */
#define UWX_COPYIN_RSTACK 3 /* 8 bytes of the backing store */
#define UWX_COPYIN_REG    4 /* 8 bytes of a register of the first frame, or 16 for an FR */

/*
 * Copies `len` bytes from the address or register id `rem` to `loc`, which is
 * aligned for that length, and returns `len`. Any other result is a failure.
 * Stack and register words are delivered in the byte order of the host.
 */
typedef int (*copyin_cb)(int request, char *loc, uint64_t rem, int len, intptr_t tok);

/* ---- The lookup callback ------------------------------------------------ */

/* Requests. */
#define UWX_LKUP_LOOKUP  1 /* how is the frame at `ip` unwound? */
#define UWX_LKUP_FREE    2 /* `*vecp`, an earlier answer, is no longer needed */
#define UWX_LKUP_SYMBOLS 3 /* what is the function at `ip` called? */
#define UWX_LKUP_MODULE  4 /* what is the module at `ip` called? */

/* Results, with the keys of the answer; those in brackets are optional. */
#define UWX_LKUP_NOTFOUND 0
#define UWX_LKUP_ERR      1
#define UWX_LKUP_UTABLE   2 /* TBASE USTART UEND [UFLAGS GP] */
#define UWX_LKUP_FDESC    3 /* [FSIZE SPILL CONTEXT GP MODULE FUNC FUNCSTART] */
#define UWX_LKUP_SYMINFO  4 /* [MODULE FUNC FUNCSTART TBASE] */
#define UWX_LKUP_REMAP    5 /* NEWIP */
#define UWX_LKUP_UINFO    6 /* UINFO FUNCSTART [UFLAGS GP MODULE FUNC TBASE] */

#define UWX_KEY_END 0

/* Keys of a request. SYMBOLS and MODULE requests may carry UWX_KEY_FUNCSTART. */
#define UWX_KEY_PREDS   1 /* the predicates, if the environment holds them */
#define UWX_KEY_VERSION 2

/* Keys of an answer. */
#define UWX_KEY_TBASE     1  /* the address that table entries are relative to */
#define UWX_KEY_UFLAGS    2  /* bit 63 is set for a table of 32-bit words */
#define UWX_KEY_USTART    3  /* the address of the table */
#define UWX_KEY_UEND      4  /* the address just past it */
#define UWX_KEY_NEWIP     5  /* the address to look up instead */
#define UWX_KEY_UINFO     6  /* the address of an info block */
#define UWX_KEY_GP        7  /* the global pointer of the module */
#define UWX_KEY_MODULE    17 /* the name of the module, a `char *` */
#define UWX_KEY_FUNC      18 /* the name of the function, a `char *` */
#define UWX_KEY_FUNCSTART 19 /* the address of the function */

/* Keys that only a UWX_LKUP_FDESC answer has. */
#define UWX_KEY_FSIZE        1                    /* PSP is SP plus this */
#define UWX_KEY_SPILL(regid) (2 | ((regid) << 4)) /* the register's disposition */
#define UWX_KEY_CONTEXT      3                    /* an ABI frame, with this code */

/*
 * Answers a request and returns one of the results above. `*vecp` points to 20
 * writable words: pairs of key and value, up to UWX_KEY_END. The callback
 * writes its answer there in the same form, or points `*vecp` at its own.
 * Each UTABLE, FDESC, UINFO or SYMINFO answer to the request it fits is handed
 * back once, with UWX_LKUP_FREE.
 */
typedef int (*lookupip_cb)(int request, uint64_t ip, intptr_t tok, uint64_t **vecp);

/* ---- Functions ---------------------------------------------------------- */

/* An allocator, which behaves like malloc and free. */
typedef void *(*alloc_cb)(size_t size);
typedef void (*free_cb)(void *ptr);

struct uwx_env;          /* the state of one walk */
struct uwx_symbol_cache; /* the symbols of one module */

#ifdef __cplusplus
extern "C" {
#endif

/* Sets the allocator of environments created from now on. Null means malloc or free. */
int uwx_register_alloc_cb(alloc_cb alloc, free_cb free);

/*
 * Creates an environment, or returns null without memory. It starts in local
 * mode, where tables and the memory stack are read from this very process.
 */
struct uwx_env *uwx_init(void);

/* Frees an environment, but no symbol cache. Null is accepted. */
int uwx_free(struct uwx_env *env);

/* Leaves local mode for good: everything is read through the copy-in callback. */
int uwx_set_remote(struct uwx_env *env, int is_big_endian_target);

/* Makes steps ignore floating-point registers, until the next uwx_set_fr. */
int uwx_set_nofr(struct uwx_env *env);

/* Sets the callbacks, and the token that is passed to them. */
int uwx_register_callbacks(struct uwx_env *env, intptr_t tok, copyin_cb copyin,
                           lookupip_cb lookupip);

/* Starts a walk at the given frame, and forgets every other register. */
int uwx_init_context(struct uwx_env *env, uint64_t ip, uint64_t sp, uint64_t bsp, uint64_t cfm);

/* Sets a register of the current frame: ids 0-15, r4-r7, r12 or b1-b5. */
int uwx_set_reg(struct uwx_env *env, int regid, uint64_t val);

/*
 * Sets f2-f5 or f16-f31 from the 16 bytes at `val`, in spill format. A null
 * `val` gives UWX_ERR_BADREGID.
 */
int uwx_set_fr(struct uwx_env *env, int regid, uint64_t *val);

/* Resets the spill location of every register to the register itself. */
int uwx_init_history(struct uwx_env *env);

/* Moves to the caller's frame. With any status but UWX_OK the frame stays. */
int uwx_step(struct uwx_env *env);

/*
 * Reads a register of the current frame: 16 bytes for an FR, otherwise 8.
 * A scratch register has the value it had in the first frame.
 */
int uwx_get_reg(struct uwx_env *env, int regid, uint64_t *valp);

/* Reads the NaT bit, 0 or 1, of r0, r32-r127, or an r4-r7 that was set or restored. */
int uwx_get_nat(struct uwx_env *env, int regid, int *natp);

/* Finds where a register's value lives: UWX_DISP_NONE, _REG, _MSTK or _RSTK. */
int uwx_get_spill_loc(struct uwx_env *env, int regid, uint64_t *dispp);

/*
 * After UWX_ABI_FRAME, returns the kind of frame, `abi << 8 | context`, and
 * otherwise 0. The client reads the interrupted registers from such a frame
 * itself, and goes on with uwx_init_context. 0x0101 is an HP-UX signal frame.
 */
int uwx_get_abi_context_code(struct uwx_env *env);

/* Finds the address of the current frame's function. */
int uwx_get_funcstart(struct uwx_env *env, uint64_t *funcstart);

/*
 * Finds the name (or null) and text base (or 0) of the current frame's module.
 * The name lasts until the next uwx_step, uwx_init_context or uwx_free.
 */
int uwx_get_module_info(struct uwx_env *env, char **modp, uint64_t *text_base);

/*
 * Finds the names (or null) of the current frame's module and function, and
 * the offset of IP in the function (or all ones). The names last as above.
 */
int uwx_get_sym_info(struct uwx_env *env, char **modp, char **symp, uint64_t *offsetp);

/*
 * Finds the nearest symbol at or below the offset `relip` in the text segment
 * of the ELF file `mod`, and the distance from it. `*cachep` starts as null and
 * receives a cache, which owns the name until it is released or used for
 * another file. With a null `cachep`, the name lasts as above.
 */
int uwx_find_symbol(struct uwx_env *env, struct uwx_symbol_cache **cachep, char *mod,
                    uint64_t relip, char **symp, uint64_t *offsetp);

/* Frees a cache made by uwx_find_symbol. Null is accepted. */
void uwx_release_symbol_cache(struct uwx_env *env, struct uwx_symbol_cache *symbol_cache);

/* Moves a backing store address by `nslots` registers, skipping NaT collections. */
uint64_t uwx_add_to_bsp(uint64_t bsp, int nslots);

#ifdef __cplusplus
}

/* Owns an environment. Each method is the function of that name with the prefix uwx_. */
class UnwindExpress {
public:
    UnwindExpress() : env(uwx_init()) {}
    ~UnwindExpress() { uwx_free(env); }

    struct uwx_env *get_env() { return env; }

    int init_context(uint64_t ip, uint64_t sp, uint64_t bsp, uint64_t cfm)
    {
        return uwx_init_context(env, ip, sp, bsp, cfm);
    }
    int init_history() { return uwx_init_history(env); }
    int set_reg(int regid, uint64_t val) { return uwx_set_reg(env, regid, val); }
    int set_fr(int regid, uint64_t *val) { return uwx_set_fr(env, regid, val); }
    int step() { return uwx_step(env); }
    int get_reg(int regid, uint64_t *valp) { return uwx_get_reg(env, regid, valp); }
    int get_nat(int regid, int *natp) { return uwx_get_nat(env, regid, natp); }
    int get_spill_loc(int regid, uint64_t *dispp) { return uwx_get_spill_loc(env, regid, dispp); }
    int get_abi_context_code() { return uwx_get_abi_context_code(env); }
    int get_funcstart(uint64_t *funcstart) { return uwx_get_funcstart(env, funcstart); }
    int get_module_info(char **modp, uint64_t *text_base)
    {
        return uwx_get_module_info(env, modp, text_base);
    }
    int get_sym_info(char **modp, char **symp, uint64_t *offsetp)
    {
        return uwx_get_sym_info(env, modp, symp, offsetp);
    }
    int find_symbol(struct uwx_symbol_cache **cachep, char *mod, uint64_t relip, char **symp,
                    uint64_t *offsetp)
    {
        return uwx_find_symbol(env, cachep, mod, relip, symp, offsetp);
    }
    void release_symbol_cache(struct uwx_symbol_cache *symbol_cache)
    {
        uwx_release_symbol_cache(env, symbol_cache);
    }

protected:
    struct uwx_env *env;
};
#endif /* __cplusplus */

#endif /* LOCKSTEP_UWX_H */
