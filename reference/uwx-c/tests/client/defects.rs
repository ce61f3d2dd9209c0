//! Where HP's library is wrong at its C ABI. The tests of `lockstep-uwx` have its other faults.

use crate::client::*;
use crate::heap;
use crate::program::*;
use lockstep_uwx::Register;
use std::ffi::CString;
use std::ptr::null_mut;
use uwx::constants::*;

const MISSING: &std::ffi::CStr = c"/nonexistent/module";

#[test]
fn remap_slot() {
    let client = Client::at("01 b0 a1 21", 0);
    client.answer(UWX_LKUP_REMAP, &[UWX_KEY_NEWIP, FUNCTION + 1]);
    assert_eq!(client.callers_ip(), Ok(stacked(33).mark()));
}

#[test]
fn fdesc_keys() {
    let above = |register: Register, low| low + (u64::from(register.id()) << 4);
    let spill = |register| above(register, UWX_KEY_SPILL);
    let (r4, r5, b1) = (Register::gr(4), Register::gr(5), Register::br(1));
    let client = Client::at("", 0);
    let pairs = [
        [UWX_KEY_FSIZE, 32],
        [spill(Register::RP), above(Register::gr(33), UWX_DISP_REG)],
        [spill(r4), UWX_DISP_SPREL + 16],
        [spill(r5), UWX_DISP_PSPREL + 24],
        [spill(b1), UWX_DISP_SPREL],
        [spill(b1), UWX_DISP_NONE],
    ];
    assert_eq!(
        client
            .answer(UWX_LKUP_FDESC, pairs.as_flattened())
            .callers_ip(),
        Ok(stacked(33).mark())
    );
    let values = [SP + 32, stack(16).mark(), stack(24).mark(), first_value(b1)];
    assert_eq!(
        [Register::SP, r4, r5, b1].map(|register| client.get(register)),
        values.map(Ok)
    );

    for pair in [
        [spill(Register::gr(8)), UWX_DISP_SPREL],
        [spill(r4), UWX_DISP_SPPLUS],
        [spill(r4), UWX_DISP_MSTK],
        [spill(Register::PSP), UWX_DISP_PSPREL],
        [spill(Register::fr(2)), above(r4, UWX_DISP_REG)],
    ] {
        assert_eq!(
            client.answer(UWX_LKUP_FDESC, &pair).step(),
            Err(UWX_ERR_CANTUNWIND)
        );
    }
}

#[test]
fn negative_regid() {
    let client = Client::at("21", 0);
    assert_eq!(client.words(-1), Err(UWX_ERR_BADREGID));
    assert_eq!(client.location(-1), Err(UWX_ERR_BADREGID));
    assert_eq!(call!(uwx_set_reg(client.env, -1, 0)), Err(UWX_ERR_BADREGID));
    assert!(client.state().program.reads.is_empty());
}

#[test]
fn stacked_no_context() {
    let (client, r32) = (Client::new(Program::new("")).unwrap(), id(Register::gr(32)));
    assert_eq!(client.words(r32), Err(UWX_ERR_NOCONTEXT));
    assert_eq!(client.nat(r32), Err(UWX_ERR_NOCONTEXT));
    assert_eq!(client.location(r32), Err(UWX_ERR_NOCONTEXT));
}

#[test]
fn stale_text_base() {
    let client = Client::at("21", 0);
    assert_eq!(client.module().unwrap().1, TEXT);
    client.step().unwrap();
    client.answer(
        UWX_LKUP_FDESC,
        &[UWX_KEY_FSIZE, 16, UWX_KEY_MODULE, name(c"generated")],
    );
    assert_eq!(client.module().unwrap().1, 0);
}

#[test]
fn long_name_overflow() {
    let client = Client::at("21", 0);
    for lengths in [[383, 384], [383, 400], [0, 100_000]] {
        let [module, function] = lengths.map(|length| CString::new(vec![b'n'; length]).unwrap());
        client
            .start(context(FUNCTION, 0))
            .get(Register::RP)
            .unwrap();
        client.answer(
            UWX_LKUP_SYMINFO,
            &[UWX_KEY_MODULE, name(&module), UWX_KEY_FUNC, name(&function)],
        );
        let symbol = client.symbol().unwrap();
        assert_eq!(
            (symbol.0.read(), symbol.1.read()),
            (Some(module), Some(function))
        );
    }
}

#[test]
fn name_no_memory() {
    let client = Client::at("21", 0);
    heap::exhaust();
    client.answer(UWX_LKUP_FDESC, &[UWX_KEY_FUNC, name(c"generated")]);
    assert_eq!(client.symbol().err(), Some(UWX_ERR_NOMEM));
    assert_eq!(client.step(), Ok(()));
}

#[test]
fn null_arguments() {
    let (client, file) = (Client::at("21", 0), SymbolFile::new());
    let (f2, path) = (id(Register::fr(2)), file.path.as_ptr().cast_mut());
    assert_eq!(
        call!(uwx_set_fr(null_mut(), f2, [0; 2].as_mut_ptr())),
        Err(UWX_ERR_NOENV)
    );
    assert_eq!(
        find_symbol(null_mut(), None, &file.path, 0x100).err(),
        Some(UWX_ERR_NOENV)
    );
    drop(Cache(null_mut()));

    let env = client.env;
    assert_eq!(
        call!(uwx_set_fr(env, f2, null_mut())),
        Err(UWX_ERR_BADREGID)
    );
    assert_eq!(
        call!(uwx_find_symbol(
            env,
            null_mut(),
            null_mut(),
            0x100,
            null_mut(),
            null_mut()
        )),
        Err(UWX_ERR_NOSYM)
    );
    let statuses = [
        call!(uwx_get_reg(env, f2, null_mut())),
        call!(uwx_get_nat(env, id(Register::gr(32)), null_mut())),
        call!(uwx_get_spill_loc(env, f2, null_mut())),
        call!(uwx_get_funcstart(env, null_mut())),
        call!(uwx_get_module_info(env, null_mut(), null_mut())),
        call!(uwx_get_sym_info(env, null_mut(), null_mut(), null_mut())),
        call!(uwx_find_symbol(
            env,
            null_mut(),
            path,
            0x100,
            null_mut(),
            null_mut()
        )),
    ];
    assert_eq!(statuses, [Ok(()); 7]);
    assert_eq!(
        client
            .answer(UWX_LKUP_SYMINFO, &[UWX_KEY_FUNC, 0])
            .symbol()
            .unwrap()
            .1
            .read(),
        None
    );
}

#[test]
fn symbol_default_allocator() {
    let client = Client::unconnected(Program::new(""), (None, None)).unwrap();
    let (file, mut cache) = (SymbolFile::new(), Cache(null_mut()));
    assert_eq!(
        found(find_symbol(client.env, Some(&mut cache), &file.path, 0x110)).unwrap(),
        "one+16"
    );
    assert_eq!(heap::books(|books| books.requests), 0);
}

#[test]
fn symbol_without_cache() {
    let (client, file) = (Client::at("", 0), SymbolFile::new());
    let outcomes = [0x110, 0x200].map(|offset| find_symbol(client.env, None, &file.path, offset));
    assert_eq!(outcomes.map(found).map(Result::unwrap), ["one+16", "two+0"]);
}

#[test]
fn symbol_stale_cache() {
    let (client, file, mut cache) = (Client::at("", 0), SymbolFile::new(), Cache(null_mut()));
    let mut find = |path| found(find_symbol(client.env, Some(&mut cache), path, 0x201));
    assert_eq!(find(&file.path).unwrap(), "two+1");
    assert_eq!(find(MISSING), Err(UWX_ERR_NOSYM));
    assert_eq!(find(&file.path).unwrap(), "two+1");
    // While the name is the same, the file is not read again.
    file.file.close().unwrap();
    assert_eq!(find(&file.path).unwrap(), "two+1");
}

#[test]
fn symbol_leak() {
    let client = Client::at("", 0);
    let before = heap::bytes_in_use();
    for path in [MISSING, c"", c"/", c"/dev/null"] {
        assert_eq!(
            find_symbol(client.env, None, path, 0).err(),
            Some(UWX_ERR_NOSYM)
        );
    }
    assert_eq!(heap::bytes_in_use(), before);
}
