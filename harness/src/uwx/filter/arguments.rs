//! The defects that a statement provokes by its arguments alone.

use crate::filter::Filters;
use crate::uwx::language::{Call, Key, Name, Pair, Reply, Setup, Statement};

/// The longest name that libuwx's string pool always copes with.
const LONGEST_NAME: u16 = 255;

/// Corrects the statement, or returns false to drop it.
pub fn correct(statement: &mut Statement, filters: &mut Filters) -> bool {
    match statement {
        Statement::Setup(Setup::Module { name, .. } | Setup::Function { name, .. }) => {
            shorten(name, filters)
        }
        Statement::Setup(Setup::Answer { reply, keys, .. }) => {
            keys.retain_mut(|pair| correct_pair(*reply, pair, filters));
        }
        Statement::Call(call) => return correct_call(call, filters),
        _ => {}
    }
    true
}

fn shorten(name: &mut Option<Name>, filters: &mut Filters) {
    let is_long = |name: &&mut Name| name.0.count_bytes() > LONGEST_NAME.into();
    if let Some(name) = name.as_mut().filter(is_long)
        && filters.catch("long-name-overflow")
    {
        *name = Name::long(LONGEST_NAME);
    }
}

fn correct_pair(reply: Reply, pair: &mut Pair, filters: &mut Filters) -> bool {
    if let Pair::Name(_, name) = pair {
        shorten(name, filters);
    }
    let describes_frame =
        pair.key() == Key::FSIZE || pair.key().0 & 15 == 2 && !pair.key().is_name();
    !(pair.key().is_name() && pair.word() == 0 && filters.catch("null-arguments")
        || reply == Reply::FDESC && describes_frame && filters.catch("fdesc-keys"))
}

fn correct_call(call: &mut Call, filters: &mut Filters) -> bool {
    if let Call::FindSymbol {
        cache: cache @ false,
        ..
    } = call
    {
        *cache = filters.catch("symbol-without-cache");
    }
    match call {
        Call::FindSymbol {
            offset: u64::MAX, ..
        } if filters.catch("symbol-greatest-offset") => false,
        Call::GetFuncstart { nulls }
        | Call::GetModuleInfo { nulls }
        | Call::GetSymInfo { nulls }
        | Call::FindSymbol { nulls, .. } => {
            if *nulls != 0 && filters.catch("null-arguments") {
                *nulls = 0;
            }
            true
        }
        Call::GetReg { register }
        | Call::GetNat { register }
        | Call::GetSpillLoc { register }
        | Call::SetReg { register, .. }
        | Call::SetFr { register, .. } => !(register.0 < 0 && filters.catch("negative-regid")),
        Call::AddToBsp { bsp, slots } => {
            let slots = (*bsp >> 3 & 63) as i64 + i64::from(*slots);
            let is_near = slots >= -504 && i32::try_from(8 * (slots + slots / 63)).is_ok();
            is_near || !filters.catch("add-to-bsp-far")
        }
        _ => true,
    }
}
