//! What libunwind's ABI cannot say: in a statement, in a frame, and in a transcript.

use lockstep_uwx::add_to_bsp;

use super::accessors::FRAME_ROOM;
use super::registers;
use crate::Transcript;
use crate::uwx::Uwx;
use crate::uwx::filter::descriptors::homes;
use crate::uwx::language::*;
use crate::uwx::regions::Regions;
use crate::uwx::target::Context;

/// Whether libunwind has the like of a statement. It has no environments and no symbol files, it
/// sets a register by writing to the target, and it reads at other times than libuwx.
pub fn can_say(statement: &Statement) -> bool {
    match statement {
        Statement::Setup(setup) => matches!(
            setup,
            Setup::Module { .. }
                | Setup::Function { .. }
                | Setup::Register { .. }
                | Setup::Memory { .. }
        ),
        Statement::Call(
            Call::InitContext { .. } | Call::Step {} | Call::Walk { .. } | Call::Frame { .. },
        ) => true,
        Statement::Call(call) => call.query().is_some_and(can_ask),
        Statement::Record(_) | Statement::Machine(_) => true,
    }
}

fn can_ask(query: Query) -> bool {
    match query {
        Query::Location(Reg::SP | Reg::BSP) | Query::Symbol => false,
        Query::Value(register) | Query::Location(register) => registers::number(register).is_some(),
        Query::Nat(register) => registers::nat_number(register).is_some(),
    }
}

/// Whether a register is one of the rotating general ones of a frame with this marker.
pub fn rotates(register: Reg, cfm: u64) -> bool {
    matches!(register.split(), Some(('r', number @ 32..)) if u64::from(number - 32) < rotating(cfm))
}

fn rotating(cfm: u64) -> u64 {
    8 * (cfm >> 14 & 15)
}

/// Whether a frame marker that no processor can have leaves a register's place open.
pub fn is_undefined(register: Reg, cfm: u64) -> bool {
    rotates(register, cfm) && cfm >> 18 & 127 >= rotating(cfm)
}

/// Whether libunwind can address a frame's stacks. Its addresses are aligned, and never null.
pub fn can_address(frame: Context) -> bool {
    let is_near_null = frame.bsp.wrapping_add(FRAME_ROOM) < 2 * FRAME_ROOM;
    (frame.sp | frame.bsp).is_multiple_of(8) && !is_near_null
}

/// Whether both ABIs promise the same about a step from `old` to `new`.
pub fn can_step(old: Context, new: Context) -> bool {
    // libunwind refuses a slot that no bundle has, and a frame that is its own caller.
    let is_refused = new.ip & 0xc != 0 || (old.ip, old.sp, old.bsp) == (new.ip, new.sp, new.bsp);
    // It follows a switch of backing stores by itself. libuwx leaves that to its client.
    let switches = new.bsp != add_to_bsp(old.bsp, -((new.cfm >> 7 & 127) as i32));
    !is_refused && !switches && can_address(new)
}

/// The registers that are saved where the two ABIs read different things.
pub fn unreadable_saves(regions: &Regions<'_>, cfm: u64) -> impl Iterator<Item = Reg> {
    // libuwx's client undoes the rotation of floating-point registers. libunwind does it itself.
    let floats_rotate = cfm >> 25 & 127 != 0;
    let unreadable = homes(regions).filter(move |&(_, home)| match home.split() {
        // Nothing can be saved in these.
        Some(('f', 0 | 1) | ('r', 12)) => true,
        Some(('f', 32..)) => floats_rotate,
        _ => is_undefined(home, cfm),
    });
    unreadable.map(|(register, _)| register)
}

/// What libunwind's ABI can say of an event.
pub fn reduce(mut event: Event) -> Option<Event> {
    match &mut event {
        Event::Asked { .. } | Event::Symbol { .. } => None,
        Event::Register { register, at, .. } => {
            *at = at.filter(|_| can_ask(Query::Location(*register)));
            if let Some(Outcome::Ok(location)) = at {
                *location = common_location(*location);
            }
            can_ask(Query::Value(*register)).then_some(event)
        }
        _ => Some(event),
    }
}

/// Reduces the transcript of either side to what both ABIs promise.
pub fn project(transcript: &mut Transcript<Uwx>) {
    // The statement that last read a frame marker, and that marker.
    let mut marker = (usize::MAX, 0);
    let events = std::mem::take(&mut transcript.events).into_iter();
    let projected = events.filter_map(|(statement, event)| {
        let mut event = reduce(event)?;
        if let Event::Register {
            register,
            value,
            nat,
            ..
        } = &mut event
        {
            if let (Reg::CFM, Some(Outcome::Ok(cfm))) = (*register, *value) {
                marker = (statement, cfm.0[0]);
            }
            if marker.0 == statement && is_undefined(*register, marker.1) {
                return None;
            }
            // A NaT bit of the first frame is unknown, and counts as clear once it is copied.
            if *nat == Some(Outcome::Failed(Status::BADREGID)) && !register.is_stacked() {
                *nat = Some(Outcome::Ok(0));
            }
        }
        Some((statement, event))
    });
    transcript.events = projected.collect();
}

/// libunwind does not tell the two stacks apart, and takes r0 for a place.
fn common_location(location: Location) -> Location {
    let address = location.0 & !7;
    if location == Location::backing_store(address) {
        Location::stack(address)
    } else if location == Location::register(Reg::gr(0)) {
        Location::NONE
    } else {
        location
    }
}
