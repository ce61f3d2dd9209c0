//! Draws what a client does between stops: odd answers, failures, new environments, symbol files.

use super::Case;
use super::descriptors::saved_register;
use super::dice::{Dice, Feature::*};
use crate::uwx::language::*;

/// The name of a module or a function, if the case has names.
pub fn name(dice: &mut Dice) -> Option<Name> {
    (dice.uses(Names) && !dice.one_in(4)).then(|| any_name(dice))
}

fn any_name(dice: &mut Dice) -> Name {
    match dice.below(12) {
        11 if dice.uses(Abuse) => Name::long(dice.edge(13) as u16),
        4.. if dice.uses(LongNames) => Name::long(dice.within(200..=600) as u16),
        10 => Name::long(dice.edge(7) as u16),
        9 => Name::from(&dice.word().to_le_bytes()[..]),
        _ => Name::from(&[b'a' + dice.below(26), b'0' + dice.below(10)][..]),
    }
}

impl Case<'_, '_> {
    /// Changes how the client behaves, or undoes that.
    pub(super) fn disturb(&mut self) {
        if (self.dice.uses(Answers) || self.dice.uses(Failures)) && self.dice.one_in(2) {
            self.push(Setup::Repair {});
        }
        while self.dice.rolls(Answers, 3) {
            self.answer();
        }
        if self.dice.rolls(Failures, 2) {
            self.failure();
        }
        if self.dice.rolls(Environments, 3) {
            self.environment();
        }
        if self.dice.rolls(Abuse, 6) {
            let allocations = self.dice.pick(&[Some(0), Some(0), Some(1), Some(2), None]);
            self.push(Call::LimitMemory { allocations });
        }
        if self.dice.rolls(SymbolFiles, 2) {
            self.symbols();
        }
    }

    fn answer(&mut self) {
        let (request, reply) = match self.dice.below(16) {
            0..3 => (Request::LOOKUP, Reply::UINFO),
            3..5 => (Request::LOOKUP, Reply::UTABLE),
            5..8 => (Request::LOOKUP, Reply::FDESC),
            8 | 9 => (Request::LOOKUP, Reply::REMAP),
            10 | 11 => (Request::SYMBOLS, Reply::SYMINFO),
            12 => (Request::MODULE, Reply::SYMINFO),
            _ => (
                Request(1 + i32::from(self.dice.below(4))),
                Reply(i32::from(self.dice.below(9)) - 1),
            ),
        };
        let mut keys: Vec<_> = (0..self.dice.below(4)).map(|_| self.pair(reply)).collect();
        let (omit, in_place) = (
            self.dice.maybe(8, |dice| Key(1 + u16::from(dice.below(4)))),
            self.dice.one_in(3),
        );
        if reply != Reply::REMAP {
            return self.push(Setup::Answer {
                request,
                reply,
                keys,
                ip: None,
                omit,
                in_place,
            });
        }
        // A remapping that applied everywhere would only ever lead to another.
        let to = self.ip();
        let from = if self.dice.one_in(3) {
            self.ip()
        } else {
            to ^ 1 << self.dice.pick(&[32, 40, 63])
        };
        keys.push(Pair::Number(Key::NEWIP, to));
        let ip = (!self.dice.one_in(8)).then_some(from);
        self.push(Setup::Answer {
            request,
            reply,
            keys,
            ip,
            omit,
            in_place,
        });
        self.start_at(from);
        self.queries();
        self.unwind();
    }

    fn pair(&mut self, reply: Reply) -> Pair {
        let ip = self.ip();
        let dice = &mut self.dice;
        match (reply, dice.below(12)) {
            (_, 11) => match Key(1 + u16::from(dice.below(24))) {
                key if key.is_name() => Pair::Name(key, Some(any_name(dice))),
                key => Pair::Number(key, dice.value()),
            },
            (Reply::UTABLE, _) => Pair::Number(
                dice.pick(&[Key::GP, Key::TBASE, Key::USTART, Key::UEND]),
                dice.value(),
            ),
            (Reply::FDESC, 0..2) if dice.uses(Abuse) => {
                Pair::Number(Key::FSIZE, 16 * dice.operand(20))
            }
            (Reply::FDESC, 2..7) if dice.uses(Abuse) => {
                let location = match dice.below(8) {
                    0..3 => Location::register(saved_register(dice)),
                    3 => Location::register(Reg::gr(dice.below(130))),
                    _ => Location(dice.within(0..=4) | (8 * dice.operand(20))),
                };
                Pair::Spill(saved_register(dice), location)
            }
            (Reply::FDESC, 7) => Pair::Number(Key::CONTEXT, dice.edge(31)),
            (_, choice) => match choice % 5 {
                0 => Pair::Number(dice.pick(&[Key::GP, Key::GP, Key::TBASE]), dice.value()),
                1 => Pair::Number(Key::FUNCSTART, ip & !15),
                _ => {
                    let name = (!dice.rolls(Abuse, 3)).then(|| any_name(dice));
                    Pair::Name(dice.pick(&[Key::MODULE, Key::FUNC]), name)
                }
            },
        }
    }

    fn failure(&mut self) {
        let register = self.register();
        let dice = &mut self.dice;
        let space = Space(dice.pick(&[0, 1, 2, 3, 3, 4, 4, 5, 5, 5]));
        let at = dice.maybe(2, |dice| match space {
            Space::REGISTER => {
                dice.pick(&[register, Reg::br(0), Reg::AR_PFS, Reg::UNAT, Reg::PREDS])
                    .0 as u64
            }
            Space::STACK => SP + 8 * dice.within(0..=64),
            _ => (BSP + 8 * dice.within(0..=64)) | dice.pick(&[0, 0x1f8]),
        });
        let result = dice.pick(&[0, 0, -1, 1, 4, 8, 16, 17]);
        self.push(Setup::Fail { space, at, result });
    }

    fn environment(&mut self) {
        let token = self.dice.value() as i64;
        let callbacks = Call::RegisterCallbacks {
            token,
            copyin: true,
            lookup: true,
        };
        match self.dice.below(8) {
            0 => return self.push(Call::SetNofr {}),
            1 => return self.cancel_nofr(),
            2 => {
                let (copyin, lookup) = (self.dice.one_in(2), self.dice.one_in(2));
                self.push(Call::RegisterCallbacks {
                    token,
                    copyin,
                    lookup,
                });
                self.probe();
                return self.push(callbacks);
            }
            3 => {
                self.push(Call::Free {});
                let calls = [
                    Call::SetNofr {},
                    Call::SetRemote { flag: 1 },
                    callbacks.clone(),
                    Call::Free {},
                ];
                let call = calls[usize::from(self.dice.below(4))].clone();
                self.push(call);
                self.probe();
            }
            _ => {}
        }
        let allocator = Allocator(self.dice.below(2));
        self.push(Call::Init { allocator });
        let flag = self.dice.pick(&[1, 1, 2, -1, 256, i32::MIN]);
        let mut steps = [callbacks, Call::SetRemote { flag }];
        self.dice.shuffle(&mut steps);
        for step in steps {
            if self.dice.one_in(2) {
                self.probe();
            }
            self.push(step);
        }
        if self.dice.one_in(3) {
            // A context can also be made by hand, or only in part.
            let ip = self.ip();
            for (register, value) in [
                (Reg::IP, ip),
                (Reg::SP, SP),
                (Reg::BSP, BSP),
                (Reg::CFM, CFM),
            ] {
                if !self.dice.one_in(6) {
                    self.push(Call::SetReg { register, value });
                }
            }
            self.queries();
            self.unwind();
        }
    }

    /// Describes a frame without its floating-point registers, and then sets one of them.
    fn cancel_nofr(&mut self) {
        self.push(Call::SetNofr {});
        let ip = self.ip();
        self.start_at(ip);
        self.push(Call::GetReg { register: Reg::RP });
        let register = Reg::fr(self.dice.pick(&[2, 5, 16, 31, 6]));
        let value = Value([self.dice.word(), self.dice.word()]);
        self.push(Call::SetFr { register, value });
        self.unwind();
    }

    /// Stops at an address, with the usual stacks and frame.
    fn start_at(&mut self, ip: u64) {
        let (sp, bsp, cfm) = (SP, BSP, CFM);
        self.push(Call::InitContext { ip, sp, bsp, cfm });
    }

    /// Uses an environment that may not be ready.
    fn probe(&mut self) {
        if self.dice.one_in(2) {
            let ip = self.ip();
            self.start_at(ip);
        }
        self.set_register();
        self.queries();
        self.unwind();
    }

    fn symbols(&mut self) {
        let mut offsets = vec![0];
        if self.files == 0 || self.dice.one_in(2) {
            let dice = &mut self.dice;
            let (base, size) = (
                dice.pick(&[0, 0x0400_0000, 0xc000_0000, 0x4000 << 48]),
                0x1000 << dice.below(8),
            );
            let flaw = Flaw(if dice.one_in(6) { dice.below(5) } else { 0 });
            let (narrow, big_endian) = (dice.one_in(2), dice.one_in(2));
            let dynamic_odds = dice.pick(&[255, 3, 1]);
            self.push(Setup::File {
                base,
                size,
                narrow,
                big_endian,
                flaw,
            });
            self.files += 1;
            for _ in 0..self.dice.below(12) {
                let dice = &mut self.dice;
                let offset = match dice.below(8) {
                    7 => dice.pick(&[-16, i64::from(size) - 1, size.into()]),
                    6 => dice.pick(&offsets),
                    _ => 16 * i64::from(dice.below(256)),
                };
                offsets.push(offset);
                let kind = SymbolKind(dice.pick(&[2, 2, 2, 1, 12, 0, 3, 4, 10]));
                let (name, undefined, dynamic) =
                    (any_name(dice), dice.one_in(8), dice.one_in(dynamic_odds));
                self.push(Setup::Symbol {
                    name,
                    offset,
                    kind,
                    undefined,
                    dynamic,
                });
            }
        }
        for _ in 0..self.dice.within(1..=5) {
            let dice = &mut self.dice;
            let file = if dice.one_in(4) {
                dice.below(u16::from(self.files) + 1)
            } else {
                self.files - 1
            };
            let offset = match dice.below(6) {
                5 => dice.value(),
                4 => dice.within(0..=0x1000),
                _ => (dice.pick(&offsets) + dice.pick(&[0, -1, 1])) as u64,
            };
            let nulls = if dice.rolls(Abuse, 3) {
                dice.below(4)
            } else {
                0
            };
            let cache = !dice.one_in(6);
            self.push(Call::FindSymbol {
                file,
                offset,
                cache,
                nulls,
            });
            if self.dice.one_in(8) {
                self.push(Call::ReleaseSymbolCache {});
            }
        }
    }
}
