//! The defects that a call provokes by the frame that it finds, or leaves.

use super::damage::Damage;
use super::descriptors::{DEFECTS, homes};
use super::environment::Environment;
use super::trim::{Edits, Trim};
use crate::filter::Filters;
use crate::uwx::bindings::Functions;
use crate::uwx::driver::{Frames, Served, Session};
use crate::uwx::language::*;
use crate::uwx::regions::Regions;

/// The statuses of a step that may have failed after it had begun to restore registers.
const LATE_FAILURES: [Status; 5] = [
    Status::COPYIN_MSTK,
    Status::COPYIN_RSTK,
    Status::COPYIN_REG,
    Status::BADREGID,
    Status::NOCALLBACKS,
];

/// What the defects leave of the calls.
pub fn edits(statements: &[Statement], filters: &mut Filters) -> Edits {
    let library = Functions::linked();
    let mut rehearsal = Rehearsal {
        session: Session::new(&library, statements, &mut drop),
        damage: Damage::new(filters),
        env: Environment::default(),
        walk: Walk::default(),
    };
    rehearsal.session.keep_answers();
    let mut edits = Vec::new();
    for (index, statement) in statements.iter().enumerate() {
        let failure = rehearsal.session.client(|client| client.failure);
        let refused_registers = failure.is_some_and(|failure| failure.space == Space::REGISTER);
        for call in rehearsal.session.prepare(index, statement) {
            rehearsal.session.call(&call, &mut drop);
        }
        match statement {
            _ if statement.is_stop() => rehearsal.start_walk(),
            Statement::Call(call) => {
                let kept = rehearsal.call(call);
                if kept.as_ref() != Some(call) {
                    edits.push((index, kept));
                }
            }
            Statement::Setup(
                Setup::Fail {
                    space: Space::REGISTER,
                    ..
                }
                | Setup::Register {
                    register: Reg::AR_PFS | Reg::PRIUNAT,
                    ..
                }
                | Setup::Repair {},
            ) => rehearsal.note_client_change(),
            // A new failure ends the old one.
            Statement::Setup(Setup::Fail { .. }) if refused_registers => {
                rehearsal.note_client_change()
            }
            _ => {}
        }
    }
    rehearsal.session.finish(&mut drop);
    edits
}

struct Rehearsal<'a> {
    session: Session<'a>,
    damage: Damage<'a>,
    env: Environment,
    walk: Walk,
}

/// What has happened since the last stop.
#[derive(Default)]
struct Walk {
    priunat_is_set: bool,
    has_stepped: bool,
    /// Whether a step has restored any of r4 to r7.
    has_restored_gr: bool,
}

impl<'a> Trim<'a> for Rehearsal<'a> {
    fn damage(&mut self) -> &mut Damage<'a> {
        &mut self.damage
    }

    fn frame(&mut self, show: Show, skip: &mut Vec<Query>) -> bool {
        if show.is_all() {
            let markers = Reg::MARKERS.into_iter();
            let markers = markers.flat_map(|id| [Query::Value(id), Query::Location(id)]);
            for query in markers.chain([Query::Symbol]) {
                if !skip.contains(&query) && !self.query(&query.call()) {
                    skip.push(query);
                }
            }
        }
        self.damage.skip_wrong(skip, |query| {
            show.registers(0)
                .any(|shown| Some(shown) == query.register())
        });
        let shows_stacked = show.0 >= Show::PRESERVED.0;
        self.damage
            .spoil_if(shows_stacked && self.lacks_context(), "stacked-no-context");
        !self.damage.is_total()
    }

    fn query(&mut self, call: &Call) -> bool {
        let query = call.query();
        let asks_for_names = matches!(call, Call::GetSymInfo { .. } | Call::GetModuleInfo { .. });
        if asks_for_names && self.env.starved && self.damage.filters.catch("name-no-memory") {
            return false;
        }
        let (event, asked_client) = self.watch(call);
        let register = query.and_then(Query::register);
        let is_marker = register.is_some_and(|register| Reg::MARKERS.contains(&register));
        let resolves_markers = is_marker && !matches!(query, Some(Query::Nat(_)));
        if resolves_markers {
            self.check_pfs();
        }

        let defect = match (call, event) {
            (
                Call::GetFuncstart { .. },
                Event::Symbol {
                    status: Status::NOUENTRY,
                    ..
                },
            ) => Some("funcstart-unknown"),
            (
                Call::GetModuleInfo { .. },
                Event::Symbol {
                    number: Some(_), ..
                },
            ) => self.env.text_base_defect(),
            _ if register.is_some_and(Reg::is_stacked) && self.lacks_context() => {
                Some("stacked-no-context")
            }
            _ => query.and_then(|query| self.damage.defect_of(query)),
        };
        match defect {
            // The rehearsal has felt the effects of a call that the library will not get.
            Some(defect) if asked_client || resolves_markers => self.damage.spoil_if(true, defect),
            Some(defect) if self.damage.filters.catch(defect) => return false,
            _ => {}
        }
        !self.damage.is_total()
    }

    fn step(&mut self) -> Option<Status> {
        let value = |session: &Session, register| session.value(register, &mut drop);
        let old_pfs = (
            value(&self.session, Reg::AR_PFS),
            self.location(Reg::AR_PFS),
        );
        let old_priunat = value(&self.session, Reg::PRIUNAT);
        let (Event::Stepped { status }, _) = self.watch(&Call::Step {}) else {
            unreachable!("a step ends with its status");
        };
        if status != Status::OK {
            self.check_pfs();
            let kept = (!self.damage.is_total()).then_some(status);
            let is_late = LATE_FAILURES.contains(&status) && self.env.description.is_some();
            self.damage.spoil_if(is_late, "failed-step-mutates");
            return kept;
        }
        (self.env.description, self.walk.has_stepped) = (None, true);

        let took_stale_pfs = self.has_stale_pfs() && self.location(Reg::CFM) == old_pfs.1;
        self.damage.spoil_if(took_stale_pfs, "ar-pfs-stale");
        if value(&self.session, Reg::AR_PFS) != old_pfs.0 || self.location(Reg::AR_PFS) != old_pfs.1
        {
            self.distrust_pfs();
        }
        if !self.walk.priunat_is_set && value(&self.session, Reg::PRIUNAT) != old_priunat {
            self.damage
                .distrust(Query::Value(Reg::PRIUNAT), "priunat-stale");
        }
        self.check_restored_registers();
        (!self.damage.is_total()).then_some(status)
    }
}

impl Rehearsal<'_> {
    fn start_walk(&mut self) {
        self.damage.forget();
        (self.env.description, self.walk) = Default::default();
    }

    /// What is left of a call.
    fn call(&mut self, call: &Call) -> Option<Call> {
        if !call.is_about_frame() {
            return self.other_call(call).then(|| call.clone());
        }
        self.trim(call)
    }

    /// Whether a call that does not read the frame is kept.
    fn other_call(&mut self, call: &Call) -> bool {
        let has_strayed = self.damage.is_total();
        let defects = self.env.defects(call, &self.session, has_strayed);
        if (defects.iter()).any(|defect| self.damage.filters.catch(defect)) {
            return false;
        }
        self.session.call(call, &mut drop);
        self.env.note_call(call);
        match *call {
            Call::Init { .. } | Call::Free {} => self.start_walk(),
            Call::RegisterCallbacks { .. } => self.note_client_change(),
            Call::SetReg {
                register: Reg::PRIUNAT,
                ..
            } => self.walk.priunat_is_set = true,
            _ => {}
        }
        true
    }

    fn lacks_context(&self) -> bool {
        self.location(Reg::gr(32)).status() == Status::NOCONTEXT
    }

    fn location(&self, register: Reg) -> Outcome<Location> {
        self.session.location(register, &mut drop)
    }

    fn check_restored_registers(&mut self) {
        for register in (4..8).map(Reg::gr) {
            // The low bits of a misaligned address mix with the code of its location.
            let upper_half = Location::stack(0x100).0;
            let location = self.location(register).ok();
            self.walk.has_restored_gr |= location != Some(Location::register(register));
            if location.is_some_and(|location| location.0 & upper_half == upper_half) {
                self.damage.distrust(Query::Nat(register), "nat-high-bit");
                self.damage
                    .distrust(Query::Value(Reg::PRIUNAT), "nat-high-bit");
            }
        }
        for register in (1..6).map(Reg::br) {
            if self.location(register).ok() != Some(Location::register(register)) {
                self.damage
                    .distrust(Query::Location(register), "br-spill-loc");
            }
        }
    }

    /// libuwx asks the client again for what a step should have kept, and may get another answer.
    fn note_client_change(&mut self) {
        if self.walk.has_stepped {
            self.distrust_pfs();
        }
        if self.walk.has_restored_gr && !self.walk.priunat_is_set {
            self.damage
                .distrust(Query::Value(Reg::PRIUNAT), "priunat-stale");
        }
    }

    fn distrust_pfs(&mut self) {
        for query in [Query::Value, Query::Location] {
            self.damage.distrust(query(Reg::AR_PFS), "ar-pfs-stale");
        }
    }

    fn has_stale_pfs(&self) -> bool {
        self.damage.defect_of(Query::Value(Reg::AR_PFS)).is_some()
    }

    /// Spoils a frame that takes its caller's marker from a stale ar.pfs.
    fn check_pfs(&mut self) {
        if self.env.description.is_some() && self.has_stale_pfs() {
            let marker = self.location(Reg::PFS);
            // Asking may describe a frame that the library has not, and whose defects go unseen.
            let got_ahead = !self.session.take_answers().is_empty() && marker.ok().is_some();
            let is_at_home = marker == self.location(Reg::AR_PFS);
            self.damage
                .spoil_if(is_at_home || got_ahead, "ar-pfs-stale");
        }
    }

    /// Makes a call and checks the frame that it looks up. Gives its last event, and whether it
    /// used the lookup callback.
    fn watch(&mut self, call: &Call) -> (Event, bool) {
        let mut last = None;
        self.session.call(call, &mut |event| last = Some(event));
        let answers = self.session.take_answers();
        let mut remapped_from = None;
        for served in &answers {
            self.env.note_answer(served);
            match (served.request, served.answer.reply) {
                (Request::LOOKUP, Reply::REMAP) => remapped_from = Some(served.ip),
                (Request::LOOKUP, _) => self.check_lookup(served, remapped_from),
                _ => {}
            }
        }
        (last.expect("a query has an event"), !answers.is_empty())
    }

    fn check_lookup(&mut self, served: &Served, remapped_from: Option<u64>) {
        let damage = &mut self.damage;
        let has_names = served.answer.pairs.iter().any(|pair| pair.key().is_name());
        damage.spoil_if(self.env.starved && has_names, "name-no-memory");
        self.session.client(|client| {
            let place = client.place(served.ip);
            let Some(place) = place.filter(|_| served.answer.has_descriptors()) else {
                return;
            };
            let area = place.area();
            let moves = remapped_from.is_some_and(|from| from as u32 != served.ip as u32);
            damage.spoil_if(moves, "remap-slot");
            let unreadable = client.refusal(Space::DESCRIPTORS, 0, 8).is_some();
            damage.spoil_if(unreadable && !area.is_empty(), "descriptor-read-error");

            let regions = Regions::read(&area, place.slot);
            for (defect, provokes) in DEFECTS {
                damage.spoil_if(provokes(&regions), defect);
            }
            for (register, home) in homes(&regions) {
                let in_r0 = (home == Reg::gr(0)).then_some("r0-spill-loc");
                if let Some(defect) = in_r0.or(damage.defect_of(Query::Location(home))) {
                    for &heir in heirs(register).iter().chain([&register]) {
                        damage.distrust(Query::Location(heir), defect);
                    }
                }
            }
        });
    }
}

/// The other registers that take a register's location in a step.
fn heirs(register: Reg) -> &'static [Reg] {
    match register {
        Reg::RP => &[Reg::IP],
        Reg::PSP => &[Reg::SP],
        Reg::PFS => &[Reg::CFM, Reg::AR_PFS],
        Reg::UNAT => &[Reg::PRIUNAT],
        _ => &[],
    }
}
