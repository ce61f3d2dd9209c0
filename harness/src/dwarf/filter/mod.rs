//! Steers scenarios round the defects of elftoolchain's libdwarf and of SGI's.
//!
//! One pass follows what a right producer would do with each call. Wherever a call would trigger a
//! defect, a one-line predicate names it. The files in `corpus/dwarf/known` explain the names.
//! Where SGI's library has a defect of elftoolchain's, its file has that name after `sgi-`.

mod correct;
mod entries;
mod lines;
mod ranges;
mod sgi;
mod target;
mod transform;

use super::sgi::DIALECT;
use super::targets::Targets;
use super::tree::Tree;
use super::{Call, Dwarf, Flags, Isa, Operand, Ref, fits};
use crate::Scenario;
use crate::filter::Filters;
use crate::text::{Handle, Kind, Statement};
pub(super) use correct::correct;

pub(super) fn filter(scenario: &mut Scenario<Dwarf>, filters: &mut Filters) {
    let mut pass = Pass {
        targets: Targets::survey(scenario),
        sgi: filters.applies(DIALECT),
        claimed: sgi::Singles::default(),
        filters,
        objects: Vec::new(),
        producers: Vec::new(),
        owner: 0,
        tree: Tree::default(),
        kept: 0,
        recalled: Vec::new(),
    };
    scenario.retain(|_, call| {
        let keep = match pass.follow(call) {
            Ok(()) => true,
            Err(Stop::Refused) => !pass.filters.catch(DIALECT),
            Err(Stop::Dropped) => false,
        };
        pass.kept += usize::from(keep);
        keep
    });
    if !pass.recalled.is_empty() {
        pass.recalled.sort_unstable();
        scenario.retain(|index, _| pass.recalled.binary_search(&index).is_err());
    }
    if pass.sgi {
        sgi::drop_refused(scenario, filters);
    }
}

/// Why a call has no effect.
#[derive(PartialEq, Eq)]
enum Stop {
    /// Both sides refuse it.
    Refused,
    /// It triggers a defect.
    Dropped,
}

type Flow<T = ()> = Result<T, Stop>;

fn require(condition: bool) -> Flow {
    condition.then_some(()).ok_or(Stop::Refused)
}

struct Pass<'a> {
    filters: &'a mut Filters,
    /// Whether the library has SGI's ABI.
    sgi: bool,
    /// What that ABI allows only once.
    claimed: sgi::Singles,
    targets: Targets,
    /// By handle.
    objects: Vec<Option<Object>>,
    producers: Vec<Producer>,
    /// The producer of the current call, as an index.
    owner: usize,
    tree: Tree,
    /// How many calls have been kept: the index that the current one will have.
    kept: usize,
    /// Calls that were kept, but that their transform has shown to trigger a defect.
    recalled: Vec<usize>,
}

/// What a handle stands for.
#[derive(Clone, Copy, Default)]
struct Object {
    owner: usize,
    /// An expression that has an operation.
    filled: bool,
    /// An expression that was attached, an FDE that was added, or a DIE that was written.
    used: bool,
    /// A DIE with the tag of a unit.
    is_unit: bool,
    /// A DIE whose last child was linked to its left sibling, and not to this one.
    gained_by_sibling: bool,
}

struct Producer {
    flags: Flags,
    /// The ISA that it has at its transform.
    isa: Isa,
    /// Whether its callback stores symbols in an `int`.
    narrow_symbols: bool,
    finished: bool,
    lines: lines::Table,
    cies: u64,
    unit: transform::Unit,
}

impl Pass<'_> {
    fn follow(&mut self, call: &mut Call) -> Flow {
        if self.sgi {
            self.speak_sgi(call)?;
        }
        let narrow_symbols = matches!(call, Call::ProducerInit { .. });
        match call {
            Call::ProducerInit {
                flags,
                callback,
                dbg,
                ..
            }
            | Call::ProducerInitB {
                flags,
                callback,
                dbg,
                ..
            } => {
                require(flags.valid() && *callback)?;
                let isa = self.targets.isa(*dbg, *flags);
                self.choose_relocations(isa, flags);
                self.owner = self.producers.len();
                self.producers.push(Producer {
                    flags: *flags,
                    isa,
                    narrow_symbols,
                    finished: false,
                    lines: lines::Table::default(),
                    cies: 0,
                    unit: transform::Unit::default(),
                });
                self.define(*dbg)
            }
            Call::ResetSectionBytes { dbg } if self.live(*dbg).is_err() => {
                self.defect("reset-null", true)
            }
            Call::Errmsg { .. }
            | Call::Seterrhand { .. }
            | Call::Seterrarg { .. }
            | Call::PassErr { .. } => Ok(()),
            _ => {
                self.find_owner(call)?;
                self.follow_output(call)
                    .or_else(|| self.follow_expression(call))
                    .unwrap_or_else(|| self.follow_building(call))
            }
        }
    }

    /// Follows a call that adds to the output.
    fn follow_building(&mut self, call: &Call) -> Flow {
        let late = self.producer().unit.transformed;
        self.refusal("call-after-transform", late)?;
        match call {
            Call::DefMacro { name: None, .. }
            | Call::UndefMacro { name: None, .. }
            | Call::VendorExt { string: None, .. } => Err(Stop::Refused),
            Call::DefMacro { .. }
            | Call::UndefMacro { .. }
            | Call::StartMacroFile { .. }
            | Call::EndMacroFile { .. }
            | Call::VendorExt { .. } => self.defect("macro-heap-overflow", true),
            _ => {
                self.follow_entries(call)?;
                self.follow_lines(call)?;
                self.follow_ranges(call)
            }
        }
    }

    /// Finds the producer of the call's first argument, and holds its other handles to that.
    fn find_owner(&mut self, call: &Call) -> Flow {
        let (mut first, mut foreign) = (None, false);
        call.fields(&mut |field| {
            let owner = field
                .value
                .handle()
                .and_then(|id| self.owner_of(id as usize));
            let expected = *first.get_or_insert(owner);
            foreign |= owner.is_some() && owner != expected;
        });
        self.owner = first.flatten().ok_or(Stop::Refused)?;
        // These two ignore their DIE, and check their FDE.
        let careful = matches!(call, Call::AddFrameFde { .. } | Call::AddFrameFdeB { .. });
        self.refusal("foreign-handle", foreign && !careful)
    }

    /// Whether a defect that applies is triggered, so that the call has to be changed.
    fn corrects(&mut self, name: &str, triggered: bool) -> bool {
        triggered
            && (self.filters.catch(name)
                || self.sgi && self.filters.catch(&format!("{DIALECT}-{name}")))
    }

    /// Drops a call that is valid, if it triggers a defect that applies.
    fn defect(&mut self, name: &str, triggered: bool) -> Flow {
        match self.corrects(name, triggered) {
            true => Err(Stop::Dropped),
            false => Ok(()),
        }
    }

    /// Stops at a call that ought to be refused, and drops it if the library has the defect.
    fn refusal(&mut self, name: &str, triggered: bool) -> Flow {
        self.defect(name, triggered)?;
        require(!triggered)
    }

    /// Drops a call that ought to fail the transform, unless the library does that as we do.
    fn obstacle(&mut self, name: &str, triggered: bool) -> Flow {
        self.defect(name, triggered)?;
        self.defect(DIALECT, triggered)
    }

    fn address(&mut self, address: u64) -> Flow {
        let size = self.producer().flags.address_size();
        self.refusal("address-truncated", !fits(address, size))
    }

    fn operand(&mut self, operands: &[Operand], val1: u64) -> Flow {
        match operands {
            [Operand::Addr] => self.address(val1),
            &[Operand::Unsigned(size) | Operand::Signed(size)] => {
                self.refusal("operand-truncated", !fits(val1, size))
            }
            _ => Ok(()),
        }
    }

    /// An address that is relocated against the symbol.
    fn relocation(&mut self, symbol: u64) -> Flow {
        let &mut Producer { flags, isa, .. } = self.producer();
        self.obstacle("reloc-symbol-truncated", symbol > flags.highest_symbol())?;
        self.obstacle("reloc-64-on-32-bit-isa", !flags.relocates_addresses(isa))
    }

    /// An address that is relocated unless the symbol is 0.
    fn optional_relocation(&mut self, address: u64, symbol: u64) -> Flow {
        self.address(address)?;
        if symbol == 0 {
            Ok(())
        } else {
            self.relocation(symbol)
        }
    }

    fn producer(&mut self) -> &mut Producer {
        &mut self.producers[self.owner]
    }

    fn owner_of(&self, handle: usize) -> Option<usize> {
        let owner = self.objects.get(handle)?.as_ref()?.owner;
        (!self.producers[owner].finished).then_some(owner)
    }

    /// The handle, unless it is passed as null.
    fn live<K: Kind>(&self, handle: Ref<K>) -> Flow<Handle<K>> {
        let live = handle.filter(|handle| self.owner_of(handle.index()).is_some());
        live.ok_or(Stop::Refused)
    }

    fn peek<K: Kind>(&self, handle: Ref<K>) -> Option<Object> {
        self.objects[self.live(handle).ok()?.index()]
    }

    fn object<K: Kind>(&mut self, handle: Ref<K>) -> Flow<&mut Object> {
        let index = self.live(handle)?.index();
        self.objects[index].as_mut().ok_or(Stop::Refused)
    }

    fn define<K: Kind>(&mut self, handle: Handle<K>) -> Flow {
        if self.objects.len() <= handle.index() {
            self.objects.resize(handle.index() + 1, None);
        }
        let owner = self.owner;
        self.objects[handle.index()] = Some(Object {
            owner,
            ..Object::default()
        });
        Ok(())
    }
}
