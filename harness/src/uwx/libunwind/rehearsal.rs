//! Rehearses a scenario on the reference, to find the frames that libunwind cannot be compared in.

use super::faults::{self, Site};
use super::{DIALECT, dialect};
use crate::filter::Filters;
use crate::uwx::bindings::Functions;
use crate::uwx::driver::{Frames, Session};
use crate::uwx::filter::Defect;
use crate::uwx::filter::damage::Damage;
use crate::uwx::filter::descriptors::homes;
use crate::uwx::filter::trim::{Edits, Trim};
use crate::uwx::language::*;
use crate::uwx::regions::Regions;
use crate::uwx::target::Context;

/// What the dialect and the faults leave of the calls.
pub fn edits(statements: &[Statement], filters: &mut Filters) -> Edits {
    let library = Functions::linked();
    let mut rehearsal = Rehearsal {
        session: Session::new(&library, statements, &mut drop),
        damage: Damage::new(filters),
    };
    // libunwind has no frame before the first stop.
    rehearsal.damage.spoil_if(true, DIALECT);
    let mut edits = Vec::new();
    for (index, statement) in statements.iter().enumerate() {
        match statement {
            Statement::Call(call) if call.is_about_frame() => {
                let kept = rehearsal.trim(call);
                edits.extend((kept.as_ref() != Some(call)).then_some((index, kept)));
                continue;
            }
            _ if statement.is_stop() => rehearsal.damage.forget(),
            // libunwind reads a register when it is asked for it, and would see the change.
            Statement::Setup(_) | Statement::Record(_) => rehearsal.damage.spoil_if(true, DIALECT),
            _ => {}
        }
        let mut has_started = false;
        for call in rehearsal.session.prepare(index, statement) {
            rehearsal.session.call(&call, &mut drop);
            has_started |= matches!(call, Call::InitContext { .. });
        }
        if statement.is_stop() {
            let has_frame = has_started && dialect::can_address(rehearsal.context());
            rehearsal.damage.spoil_if(!has_frame, DIALECT);
        }
    }
    rehearsal.session.finish(&mut drop);
    edits
}

struct Rehearsal<'a> {
    session: Session<'a>,
    damage: Damage<'a>,
}

impl<'a> Trim<'a> for Rehearsal<'a> {
    fn damage(&mut self) -> &mut Damage<'a> {
        &mut self.damage
    }

    fn step(&mut self) -> Option<Status> {
        let old = self.context();
        let place = (self.session)
            .client(|client| client.place(old.ip).map(|place| (place.area(), place.slot)));
        if let Some((area, slot)) = place {
            self.check(&Site {
                area: &area,
                regions: Regions::read(&area, slot),
                cfm: old.cfm,
                big_endian: self.session.client(|client| client.target.big_endian),
            });
        }
        self.check_addresses(Reg::MARKERS.into_iter());
        let status = self.session.step(&mut drop);
        match status {
            Status::OK => {
                let can_step = dialect::can_step(old, self.context());
                self.damage.spoil_if(!can_step, DIALECT);
                self.check_addresses(Show::PRESERVED.registers(0));
            }
            Status::BOTTOM | Status::IPNOTFOUND => {}
            Status::BADUDESC | Status::UNDEFLABEL | Status::PROLOG_UF | Status::BADREGID => {
                self.damage.spoil_if(true, faults::MALFORMED);
            }
            // libunwind goes through a signal frame by itself.
            _ => self.damage.spoil_if(true, DIALECT),
        }
        (!self.damage.is_total()).then_some(status)
    }

    fn frame(&mut self, show: Show, skip: &mut Vec<Query>) -> bool {
        // Reading the markers changes nothing that is compared, so they need no rehearsal.
        let is_shown = |query: Query| show.registers(0).any(|id| Some(id) == query.register());
        self.damage.skip_wrong(skip, is_shown);
        true
    }

    fn query(&mut self, call: &Call) -> bool {
        let Some(query) = call.query() else {
            return true;
        };
        let cfm = self.context().cfm;
        let is_undefined = |register| dialect::is_undefined(register, cfm);
        let defect = (query.register().is_some_and(is_undefined))
            .then_some(DIALECT)
            .or(self.damage.defect_of(query));
        !defect.is_some_and(|defect| self.damage.filters.catch(defect))
    }
}

impl Rehearsal<'_> {
    fn context(&self) -> Context {
        let [ip, sp, bsp, cfm] = [Reg::IP, Reg::SP, Reg::BSP, Reg::CFM].map(|register| {
            let value = self.session.value(register, &mut drop);
            value.ok().unwrap_or_default().0[0]
        });
        Context { ip, sp, bsp, cfm }
    }

    /// Gives up on a frame that has one of the registers at the null address.
    fn check_addresses(&mut self, mut registers: impl Iterator<Item = Reg>) {
        let null = Outcome::Ok(Location::stack(0));
        let is_null = registers.any(|id| self.session.location(id, &mut drop) == null);
        self.damage.spoil_if(is_null, DIALECT);
    }

    /// Notes what libunwind would get wrong in a step from a frame.
    fn check(&mut self, site: &Site<'_>) {
        for (register, defect) in self.inherited(&site.regions) {
            self.lose(register, defect);
        }
        for register in dialect::unreadable_saves(&site.regions, site.cfm) {
            self.lose(register, DIALECT);
        }
        for (fault, victims) in faults::WRONG_REGISTERS {
            for register in victims(site) {
                self.lose(register, fault);
            }
        }
        for register in faults::spilled_without_priunat(&site.regions) {
            self.damage.distrust(Query::Nat(register), faults::LOST_NAT);
        }
    }

    /// The registers that are found by way of one that is already wrong.
    fn inherited(&mut self, regions: &Regions<'_>) -> Vec<(Reg, Defect)> {
        let mut heirs = Vec::new();
        for (register, home) in homes(regions) {
            let defect = self.damage.defect_of(Query::Value(home));
            heirs.extend(defect.map(|defect| (register, defect)));
            // Neither ABI says what a copy in a floating-point register does to a NaT bit.
            let nat_defect = self.damage.defect_of(Query::Nat(home));
            if let Some(defect) = nat_defect.or(home.is_float().then_some(DIALECT)) {
                self.damage.distrust(Query::Nat(register), defect);
            }
        }
        if let Some(defect) = self.damage.defect_of(Query::Value(Reg::PREDS)) {
            let moves = regions.in_force().flat_map(faults::moves);
            let predicated = moves.filter(|record| record.predicate != 0);
            heirs.extend(predicated.map(|record| (record.register.into(), defect)));
        }
        heirs
    }

    /// Gives up on the caller's value of a register, and on all that follows from it.
    fn lose(&mut self, register: Reg, defect: Defect) {
        let is_vital = Reg::MARKERS.contains(&register) || register == Reg::BSP;
        self.damage.spoil_if(is_vital, defect);
        for query in [Query::Value, Query::Nat, Query::Location] {
            self.damage.distrust(query(register), defect);
        }
        if matches!(register, Reg::UNAT | Reg::PRIUNAT) {
            (4..8).for_each(|number| self.damage.distrust(Query::Nat(Reg::gr(number)), defect));
        }
    }
}
