//! The calls of a scenario in C, each with the check of what it must give.

use super::expressions as c;
use crate::uwx::language::*;

/// A call that gives only a status, as an expression. `big_endian` is the target's byte order.
pub fn plain(call: &Call, big_endian: bool) -> String {
    match *call {
        Call::Init {
            allocator: Allocator::CLIENT,
        } => "init_env(allocate, release)".into(),
        Call::Init { .. } => "init_env(NULL, NULL)".into(),
        Call::Free {} => "free_env()".into(),
        Call::SetRemote { flag } => {
            format!("uwx_set_remote(env, {})", byte_order_flag(flag, big_endian))
        }
        Call::SetNofr {} => "uwx_set_nofr(env)".into(),
        Call::RegisterCallbacks {
            token,
            copyin,
            lookup,
        } => format!(
            "uwx_register_callbacks(env, token = {token:#x}, {}, {})",
            pointer(copyin, "copy_in"),
            pointer(lookup, "look_up")
        ),
        Call::InitContext { ip, sp, bsp, cfm } => {
            format!("uwx_init_context(env, {})", c::words(&[ip, sp, bsp, cfm]))
        }
        Call::SetReg { register, value } => {
            format!("uwx_set_reg(env, {}, {value:#x})", c::register(register))
        }
        Call::SetFr { register, value } => {
            format!(
                "uwx_set_fr(env, {}, (uint64_t[]){{{}}})",
                c::register(register),
                c::words(&value.0)
            )
        }
        Call::InitHistory {} => "uwx_init_history(env)".into(),
        _ => unreachable!("`{call}` gives more than a status"),
    }
}

fn pointer(given: bool, name: &str) -> &str {
    if given { name } else { "NULL" }
}

pub fn returns(call: &str, status: Status) -> String {
    format!("RETURNS({call}, {});", c::status(status))
}

/// Adds the lines that make the calls behind an event, and check their results.
pub fn check(call: &Call, event: &Event, big_endian: bool, lines: &mut Vec<String>) {
    match *event {
        Event::Returned { status } => lines.push(returns(&plain(call, big_endian), status)),
        Event::Stepped { status } => lines.push(returns("uwx_step(env)", status)),
        Event::Register {
            register,
            value,
            nat,
            at,
        } => {
            let id = c::register(register);
            lines.extend(value.map(|value| check_value(register, value)));
            lines.extend(nat.map(|nat| {
                gives(&format!("uwx_get_nat(env, {id}, out.nat)"), nat, |nat| {
                    format!("nat[0], {nat}")
                })
            }));
            lines.extend(at.map(|at| {
                let call = format!("uwx_get_spill_loc(env, {id}, out.word)");
                gives(&call, at, |at| format!("word[0], {:#x}", at.0))
            }));
        }
        Event::Number { value } => lines.push(match *call {
            Call::AddToBsp { bsp, slots } => {
                format!("EQUALS(uwx_add_to_bsp({bsp:#x}, {slots}), {value:#x});")
            }
            _ => format!("EQUALS(uwx_get_abi_context_code(env), {});", value as i32),
        }),
        Event::Symbol {
            status,
            ref module,
            ref function,
            number,
        } => {
            let whole_frame = matches!(call, Call::Walk { .. } | Call::Frame { .. });
            let call = if whole_frame {
                &Query::Symbol.call()
            } else {
                call
            };
            lines.push(returns(&about_symbols(call), status));
            let names = [("module", module), ("function", function)];
            for ((output, name), given) in names.into_iter().zip(call.outputs()) {
                if given && status == Status::OK {
                    lines.push(format!(
                        "check_name(\"the {output}\", {}, out.{output}[0]);",
                        c::name(name)
                    ));
                }
            }
            lines.extend(number.map(|number| format!("EQUALS(out.word[0], {number:#x});")));
        }
        Event::Asked {
            request,
            ip,
            ref vector,
        } => {
            let (request, vector) = (
                c::constant("UWX_LKUP_", request),
                [&vector[..], &[0]].concat(),
            );
            lines.push(format!("AWAIT({request}, {ip:#x}, {});", c::words(&vector)));
        }
        // The program checks every promise by itself.
        Event::Broke { .. } => {}
    }
}

fn gives<T>(call: &str, outcome: Outcome<T>, output: impl Fn(T) -> String) -> String {
    match outcome {
        Outcome::Ok(value) => format!("GIVES({call}, {});", output(value)),
        Outcome::Failed(status) => returns(call, status),
    }
}

fn check_value(register: Reg, outcome: Outcome<Value>) -> String {
    let buffer = if register.is_float() {
        "pair[0]"
    } else {
        "word"
    };
    let call = format!("uwx_get_reg(env, {}, out.{buffer})", c::register(register));
    let mask = if register == Reg::PRIUNAT {
        " & 15"
    } else {
        ""
    };
    let mut text = gives(&call, outcome, |value| {
        format!("{buffer}[0]{mask}, {:#x}", value.0[0])
    });
    if let Some(Value([_, second])) = outcome.ok().filter(|_| register.is_float()) {
        text += &format!("\n    EQUALS(out.pair[0][1], {second:#x});");
    }
    text
}

fn about_symbols(call: &Call) -> String {
    let [module, function, number] = call.outputs();
    let module = pointer(module, "out.module");
    let (function, number) = (
        pointer(function, "out.function"),
        pointer(number, "out.word"),
    );
    match *call {
        Call::GetFuncstart { .. } => format!("uwx_get_funcstart(env, {number})"),
        Call::GetModuleInfo { .. } => format!("uwx_get_module_info(env, {module}, {number})"),
        Call::FindSymbol {
            file,
            offset,
            cache,
            ..
        } => {
            let cache = pointer(cache, "&cache");
            format!(
                "uwx_find_symbol(env, {cache}, paths[{file}], {offset:#x}, {function}, {number})"
            )
        }
        _ => format!("uwx_get_sym_info(env, {module}, {function}, {number})"),
    }
}
