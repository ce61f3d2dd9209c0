//! The cores of simulated runs, each beside a file that lists its true frames.

use std::path::Path;

use serde_json::Value;

use super::number;
use crate::support::{Ended, Sandbox, outside};

/// p1 to p5, and p16 to p63.
const PRESERVED_PREDICATES: u128 = !0xffc1;

/// A field of a true frame, as the report has it.
fn field(frame: &Value, key: &str) -> u128 {
    let registers = &frame["registers"];
    match key {
        "ip" | "sp" | "bsp" | "cfm" | "offset" => number(&frame[key]),
        "lc" | "unat" => number(&registers[format!("ar.{key}")]),
        "pr" => number(&registers["preds"]) & PRESERVED_PREDICATES,
        "nat" => {
            let nats = frame["nat"].as_array().unwrap();
            let marked = (4..8).filter(|n| nats.contains(&format!("r{n}").into()));
            marked.map(|n| 1 << n).sum()
        }
        _ => number(&registers[key]),
    }
}

fn check(sandbox: &Sandbox, core: &Path) {
    let folder = core.parent().unwrap();
    let mut command = sandbox.command(env!("CARGO_BIN_EXE_lockstep"), "backtrace --json -r");
    command.arg(folder.join(folder.file_name().unwrap()));
    let report = Ended::of(command.arg(core)).exits(0).json();
    let truth = std::fs::read_to_string(core.with_extension("expected")).unwrap();
    let truth: Vec<_> = truth.lines().filter(|it| !it.starts_with('#')).collect();
    let frames = report["frames"].as_array().unwrap();
    assert_eq!(frames.len(), truth.len(), "{core:?}");
    for (index, (frame, line)) in frames.iter().zip(truth).enumerate() {
        for pair in line.split(' ').skip(1) {
            let (key, value) = pair.split_once('=').unwrap();
            let is_true = match key {
                "func" => frame["function"] == value,
                _ => field(frame, key) == number(&value.into()),
            };
            assert!(is_true, "{core:?}: frame {index} has {pair}, not {frame:#}");
        }
    }
}

#[test]
fn every_register_of_every_frame_is_true() {
    let Some(material) = outside("LOCKSTEP_MATERIAL", "the cores of simulated runs") else {
        return;
    };
    let sandbox = Sandbox::new();
    let archive = material.join("samples/ia64-cores.tar.xz");
    Ended::of(sandbox.command("tar", "-xf").arg(archive)).exits(0);
    let files = walkdir::WalkDir::new(sandbox.path("ia64-cores")).into_iter();
    let cores = (files.map(|entry| entry.unwrap().into_path()))
        .filter(|path| path.extension().is_some_and(|it| it == "core"));
    assert_eq!(cores.map(|core| check(&sandbox, &core)).count(), 154);
}
