//! The defects that a call provokes by the state that it finds, or leaves.

use lockstep_uwx::{Place, Register};

use super::descriptors::DEFECTS;
use crate::filter::Filters;
use crate::uwx::bindings::Functions;
use crate::uwx::driver::Session;
use crate::uwx::language::*;
use crate::uwx::regions::Regions;

/// The calls to replace, or with `None` to drop, each after its index.
pub fn edits(statements: &[Statement], filters: &mut Filters) -> Vec<(usize, Option<Call>)> {
    let library = Functions::linked();
    let session = Session::new(&library, statements, &mut drop);
    let mut rehearsal = Rehearsal {
        session,
        filters,
        env: Env::default(),
        stop: Stop::default(),
        starved: false,
    };
    let mut edits = Vec::new();
    for (index, statement) in statements.iter().enumerate() {
        for call in rehearsal.session.prepare(index, statement) {
            rehearsal.session.call(&call, &mut drop);
        }
        match statement {
            _ if statement.is_stop() => rehearsal.stop = Stop::default(),
            Statement::Call(call) => {
                let kept = rehearsal.call(call);
                if kept.as_ref() != Some(call) {
                    edits.push((index, kept));
                }
            }
            _ => {}
        }
    }
    rehearsal.session.finish(&mut drop);
    edits
}

type Defect = &'static str;

struct Rehearsal<'a> {
    session: Session<'a>,
    filters: &'a mut Filters,
    env: Env,
    stop: Stop,
    /// Whether the client's allocator may fail.
    starved: bool,
}

/// What has been done with the current environment.
#[derive(Default)]
struct Env {
    default_allocator: bool,
    nofr: bool,
    /// The file that the symbol cache was last used for.
    cached_file: Option<u8>,
}

/// What has happened since the last stop.
#[derive(Default)]
struct Stop {
    /// The defect that has spoilt the frame, and whether that has been counted.
    spoilt: Option<(Defect, bool)>,
    /// The queries that the library would answer wrongly.
    wrong: Vec<(Query, Defect)>,
    /// The last reply to a lookup of the current frame.
    lookup: Option<Reply>,
    priunat_is_set: bool,
}

impl Rehearsal<'_> {
    /// What is left of a call.
    fn call(&mut self, call: &Call) -> Option<Call> {
        if !call.is_about_frame() {
            return self.other_call(call).then(|| call.clone());
        }
        let kept = match *call {
            _ if self.stop.spoilt.is_some() => None,
            Call::Step {} => self.step().map(|_| call.clone()),
            Call::Walk {
                steps,
                show,
                ref skip,
            } => self.walk(steps, show, skip.clone()),
            Call::Frame { show, ref skip } => {
                let mut skip = skip.clone();
                self.frame(show, &mut skip)
                    .then_some(Call::Frame { show, skip })
            }
            _ => self.query(call).then(|| call.clone()),
        };
        if kept.is_none() {
            self.count_spoilt();
        }
        kept
    }

    fn count_spoilt(&mut self) {
        if let Some((defect, counted @ false)) = &mut self.stop.spoilt {
            *counted = self.filters.catch(defect);
        }
    }

    fn spoil_if(&mut self, provoked: bool, defect: Defect) {
        if provoked && self.stop.spoilt.is_none() && self.filters.applies(defect) {
            self.stop.spoilt = Some((defect, false));
        }
    }

    fn distrust(&mut self, queries: impl IntoIterator<Item = Query>, defect: Defect) {
        if self.filters.applies(defect) {
            for query in queries {
                if !self.stop.wrong.contains(&(query, defect)) {
                    self.stop.wrong.push((query, defect));
                }
            }
        }
    }

    fn defect_of(&self, query: Query) -> Option<Defect> {
        // r12 is another name of sp.
        let query = if query == Query::Location(Reg::gr(12)) {
            Query::Location(Reg::SP)
        } else {
            query
        };
        self.stop
            .wrong
            .iter()
            .find(|(wrong, _)| *wrong == query)
            .map(|&(_, defect)| defect)
    }

    /// Whether a call that does not read the frame is kept.
    fn other_call(&mut self, call: &Call) -> bool {
        let (null, env) = (self.session.is_null(), &self.env);
        let provoked: &[(bool, Defect)] = match *call {
            Call::SetFr { .. } => &[
                (null, "null-arguments"),
                (env.nofr && self.stop.lookup.is_some(), "set-fr-after-nofr"),
            ],
            Call::ReleaseSymbolCache {} => &[(env.cached_file.is_none(), "null-arguments")],
            Call::FindSymbol { file, .. } => {
                let unusable = !self.session.client(|client| client.has_sound_file(file));
                &[
                    (null, "null-arguments"),
                    (env.default_allocator, "symbol-default-allocator"),
                    (self.starved, "name-no-memory"),
                    (unusable && env.cached_file.is_some(), "symbol-stale-cache"),
                    (unusable, "symbol-leak"),
                ]
            }
            _ => &[],
        };
        if provoked
            .iter()
            .any(|&(provoked, defect)| provoked && self.filters.catch(defect))
        {
            return false;
        }
        let mut succeeded = false;
        self.session.call(call, &mut |event| {
            succeeded = event == Event::Returned { status: Status::OK }
        });
        match *call {
            Call::Init { .. } | Call::Free {} => {
                let default_allocator = !matches!(
                    call,
                    Call::Init {
                        allocator: Allocator::CLIENT
                    }
                );
                (self.env, self.stop) = (
                    Env {
                        default_allocator,
                        ..Env::default()
                    },
                    Stop::default(),
                );
            }
            Call::SetNofr {} => self.env.nofr = true,
            Call::SetFr { .. } => self.env.nofr &= !succeeded,
            Call::SetReg {
                register: Reg::PRIUNAT,
                ..
            } => self.stop.priunat_is_set = true,
            Call::LimitMemory { allocations } => self.starved = allocations.is_some(),
            Call::FindSymbol {
                file, cache: true, ..
            } if !null => self.env.cached_file = Some(file),
            Call::ReleaseSymbolCache {} => self.env.cached_file = None,
            _ => {}
        }
        true
    }

    fn walk(&mut self, steps: u16, show: Show, mut skip: Vec<Query>) -> Option<Call> {
        for taken in 0..steps {
            let status = self.step();
            if status.is_none() || status == Some(Status::OK) && !self.frame(show, &mut skip) {
                self.count_spoilt();
                return (taken > 0).then_some(Call::Walk {
                    steps: taken,
                    show,
                    skip,
                });
            }
            if status != Some(Status::OK) {
                break;
            }
        }
        Some(Call::Walk { steps, show, skip })
    }

    /// Whether the frame can be read, once `skip` has grown.
    fn frame(&mut self, show: Show, skip: &mut Vec<Query>) -> bool {
        if show.is_all() {
            let symbol = Call::GetSymInfo { nulls: 0 };
            for register in Reg::MARKERS {
                for (query, call) in [
                    (Query::Value(register), Call::GetReg { register }),
                    (Query::Location(register), Call::GetSpillLoc { register }),
                ] {
                    if !skip.contains(&query) && !self.query(&call) {
                        skip.push(query);
                    }
                }
            }
            if !skip.contains(&Query::Symbol) && !self.query(&symbol) {
                skip.push(Query::Symbol);
            }
        }
        let shown = |query: &Query| match *query {
            Query::Value(register) | Query::Nat(register) | Query::Location(register) => {
                show.registers(0).any(|shown| shown == register)
            }
            Query::Symbol => false,
        };
        let alias = self
            .defect_of(Query::Location(Reg::SP))
            .map(|defect| (Query::Location(Reg::gr(12)), defect));
        for &(query, defect) in self.stop.wrong.iter().chain(&alias) {
            if !skip.contains(&query) && shown(&query) && self.filters.catch(defect) {
                skip.push(query);
            }
        }
        let first_stacked = self.session.location(Reg::gr(32), &mut drop);
        self.spoil_if(
            show.0 >= Show::PRESERVED.0 && first_stacked.status() == Status::NOCONTEXT,
            "stacked-no-context",
        );
        self.stop.spoilt.is_none()
    }

    /// Whether a single query is kept.
    fn query(&mut self, call: &Call) -> bool {
        let query = match *call {
            Call::GetReg { register } => Query::Value(register),
            Call::GetNat { register } => Query::Nat(register),
            Call::GetSpillLoc { register } => Query::Location(register),
            _ => Query::Symbol,
        };
        let asks_for_names = matches!(call, Call::GetSymInfo { .. } | Call::GetModuleInfo { .. });
        if asks_for_names && self.starved && self.filters.catch("name-no-memory") {
            return false;
        }
        let was_described = self.stop.lookup.is_some();
        let last = self.watch(call);
        if matches!(query, Query::Value(register) | Query::Location(register) if Reg::MARKERS.contains(&register))
        {
            self.check_pfs();
        }

        let from_table = matches!(self.stop.lookup, Some(Reply::UTABLE));
        let defect = match (call, last) {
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
                    number: Some(0), ..
                },
            ) if !from_table => Some("stale-text-base"),
            (
                _,
                Event::Register {
                    register,
                    value,
                    nat,
                    at,
                },
            ) if register.is_stacked()
                && [
                    value.map(|value| value.status()),
                    nat.map(|nat| nat.status()),
                    at.map(|at| at.status()),
                ]
                .contains(&Some(Status::NOCONTEXT)) =>
            {
                Some("stacked-no-context")
            }
            _ => self.defect_of(query),
        };
        // The rehearsal has felt the effects of a call that the library will not get.
        let has_effects = query == Query::Symbol && asks_for_names
            || !was_described && self.stop.lookup.is_some();
        match defect {
            Some(defect) if has_effects => self.spoil_if(true, defect),
            Some(defect) if self.filters.catch(defect) => return false,
            _ => {}
        }
        self.stop.spoilt.is_none()
    }

    /// The status of a step, if it is kept.
    fn step(&mut self) -> Option<Status> {
        let watched = [Reg::AR_PFS, Reg::PRIUNAT];
        let read = |session: &Session, register| {
            (
                session.value(register, &mut drop),
                session.location(register, &mut drop),
            )
        };
        let [pfs, priunat] = watched.map(|register| read(&self.session, register));
        let Event::Stepped { status } = self.watch(&Call::Step {}) else {
            unreachable!("a step ends with its status");
        };
        if status != Status::OK {
            self.check_pfs();
            let kept = self.stop.spoilt.is_none().then_some(status);
            let may_be_late = [
                Status::COPYIN_MSTK,
                Status::COPYIN_RSTK,
                Status::COPYIN_REG,
                Status::BADREGID,
                Status::NOCALLBACKS,
            ];
            self.spoil_if(
                may_be_late.contains(&status) && self.stop.lookup.is_some(),
                "failed-step-mutates",
            );
            return kept;
        }
        self.stop.lookup = None;

        let is_stale = self.defect_of(Query::Value(Reg::AR_PFS)).is_some();
        self.spoil_if(
            is_stale && self.session.location(Reg::CFM, &mut drop) == pfs.1,
            "ar-pfs-stale",
        );
        if read(&self.session, Reg::AR_PFS) != pfs {
            self.distrust(
                [Query::Value(Reg::AR_PFS), Query::Location(Reg::AR_PFS)],
                "ar-pfs-stale",
            );
        }
        if !self.stop.priunat_is_set && self.session.value(Reg::PRIUNAT, &mut drop) != priunat.0 {
            self.distrust([Query::Value(Reg::PRIUNAT)], "priunat-stale");
        }
        for register in (4..8).map(Reg::gr) {
            let address = self
                .session
                .location(register, &mut drop)
                .ok()
                .and_then(Location::stack_address);
            if address.is_some_and(|address| address & 0x100 != 0) {
                self.distrust(
                    [Query::Nat(register), Query::Value(Reg::PRIUNAT)],
                    "nat-high-bit",
                );
            }
        }
        for register in (1..6).map(Reg::br) {
            if self.session.location(register, &mut drop).ok() != Some(Location::register(register))
            {
                self.distrust([Query::Location(register)], "br-spill-loc");
            }
        }
        self.stop.spoilt.is_none().then_some(status)
    }

    /// Spoils a frame that takes its caller's marker from a stale ar.pfs.
    fn check_pfs(&mut self) {
        if self.stop.lookup.is_some() && self.defect_of(Query::Value(Reg::AR_PFS)).is_some() {
            let [marker, register] =
                [Reg::PFS, Reg::AR_PFS].map(|register| self.session.location(register, &mut drop));
            self.spoil_if(marker == register, "ar-pfs-stale");
        }
    }

    /// Makes a call, checks the frame that it looks up, and gives its last event.
    fn watch(&mut self, call: &Call) -> Event {
        let mut last = None;
        self.session.call(call, &mut |event| last = Some(event));
        if let Some((first, ip)) = self.session.take_lookups() {
            self.check_lookup(first, ip);
        }
        last.expect("a query has an event")
    }

    /// Checks a frame that was looked up under the address `first`, and in the end under `ip`.
    fn check_lookup(&mut self, first: u64, ip: u64) {
        let (answer, unreadable, place) = self.session.client(|client| {
            let unreadable = client
                .failure
                .is_some_and(|failure| failure.space == Space::DESCRIPTORS);
            (
                client.answer(Request::LOOKUP, ip),
                unreadable,
                client.place(ip).map(|place| (place.area(), place.slot)),
            )
        });
        self.stop.lookup = Some(answer.reply);
        self.spoil_if(
            self.starved && answer.pairs.iter().any(|pair| pair.key().is_name()),
            "name-no-memory",
        );
        let Some((area, slot)) = place else { return };
        self.spoil_if(first as u32 != ip as u32, "remap-slot");
        self.spoil_if(unreadable && !area.is_empty(), "descriptor-read-error");

        let regions = Regions::read(&area, slot);
        for (defect, provokes) in DEFECTS {
            self.spoil_if(provokes(&regions), defect);
        }
        for (register, place) in regions.in_force().flat_map(|span| span.saves()) {
            if place == Some(Place::Register(Register::gr(0))) {
                let heirs: &[Reg] = match register {
                    Reg::RP => &[Reg::IP],
                    Reg::PSP => &[Reg::SP],
                    Reg::PFS => &[Reg::CFM, Reg::AR_PFS],
                    Reg::UNAT => &[Reg::PRIUNAT],
                    _ => &[],
                };
                self.distrust(
                    heirs
                        .iter()
                        .chain([&register])
                        .map(|&heir| Query::Location(heir)),
                    "r0-spill-loc",
                );
            }
        }
    }
}
