//! libunwind as a live oracle.

use std::path::PathBuf;

use lockstep::uwx::Uwx;

use crate::support::{Ended, Sandbox, catalogue, outside};

/// A folder in which the library is `libunwind.so`.
fn sandbox(test: &str) -> Option<(Sandbox, PathBuf)> {
    let library = outside("LOCKSTEP_LIBUNWIND", &format!("{test} against libunwind"))?;
    let sandbox = Sandbox::new();
    sandbox.link("libunwind.so", &library);
    Some((sandbox, library.canonicalize().unwrap()))
}

/// The share of the stops that a comparison's filters left.
fn compared(tally: &serde_json::Value) -> f64 {
    let [all, dropped] = ["units", "units_filtered"].map(|key| tally[key].as_f64().unwrap());
    1.0 - dropped / all
}

#[test]
fn it_shows_each_of_its_known_divergences_and_no_other() {
    let Some((sandbox, _)) = sandbox("the corpus") else {
        return;
    };
    let ended = sandbox.lockstep("check --oracle libunwind.so --json");
    let report = ended.exits(0).json();
    for known in catalogue::<Uwx>().iter() {
        let catches = report["comparisons"][0]["known"][&known.name].as_u64();
        let is_its_own = known.notes.dialect.as_deref() == Some("libunwind");
        assert_eq!(catches > Some(0), is_its_own, "{}", known.name);
    }
    (sandbox.lockstep("check --oracle libunwind.so --no-known")).exits(1);
}

#[test]
fn a_campaign_compares_most_stops_and_finds_nothing() {
    let Some((sandbox, _)) = sandbox("a campaign") else {
        return;
    };
    let ended = sandbox.lockstep("fuzz uwx --oracle libunwind.so --seed 1 --cases 400 --json");
    let report = ended.exits(0).json();
    assert!(compared(&report) > 0.5, "{report:#}");
}

#[test]
fn a_real_table_agrees() {
    let test = "a real table";
    let (Some((sandbox, _)), Some(material)) = (sandbox(test), outside("LOCKSTEP_MATERIAL", test))
    else {
        return;
    };
    sandbox.unpack_table(&material, "hpux-curl");
    sandbox.lockstep("import hpux-curl --out imports").exits(0);
    let ended = sandbox.lockstep("check imports --oracle libunwind.so --json");
    let report = ended.exits(0).json();
    assert!(compared(&report["comparisons"][0]) > 0.9, "{report:#}");
}

#[test]
fn a_campaign_finds_a_planted_fault() {
    let Some((sandbox, library)) = sandbox("a planted fault") else {
        return;
    };
    // 449 is ar.lc. It is wrong only where a frame has saved it in memory.
    let source = r#"
        #include <dlfcn.h>
        int _Uia64_get_save_loc(void *cursor, int number, int *place);
        int _Uia64_get_reg(void *cursor, int number, unsigned long *value) {
            __typeof__(_Uia64_get_reg) *real = dlsym(RTLD_NEXT, "_Uia64_get_reg");
            _Alignas(8) int place[6] = {0};
            int status = real(cursor, number, value);
            if (number == 449 && !_Uia64_get_save_loc(cursor, number, place) && place[0] == 1)
                *value &= 0xffffffff;
            return status;
        }"#;
    sandbox.write("planted.c", source);
    let mut cc = sandbox.command("cc", "-D_GNU_SOURCE -shared -fPIC planted.c -o planted.so");
    Ended::of(cc.arg("-Wl,--no-as-needed").arg(library)).exits(0);
    let ended =
        sandbox.lockstep("fuzz uwx --oracle planted.so --seed 1 --cases 40 --shrink-seconds 1");
    ended.exits(1).prints("ar.lc = ");
}

#[test]
fn a_libunwind_that_cannot_be_driven_is_refused() {
    let sandbox = Sandbox::new();
    let stubs = |names: &str| -> String {
        let stub = |name| format!("void *_Uia64_{name}(void) {{ return 0; }}\n");
        names.split(' ').map(stub).collect()
    };
    let all =
        "init_remote create_addr_space destroy_addr_space step get_reg get_fpreg get_save_loc";
    for (names, cause) in [
        ("init_remote", "it is only a part of libunwind"),
        (all, "refuses a byte order"),
    ] {
        sandbox.write("stubs.c", stubs(names));
        sandbox.run("cc", "-shared -fPIC stubs.c -o stubs.so");
        sandbox.lockstep("check --oracle stubs.so").refuses(cause);
    }
}
