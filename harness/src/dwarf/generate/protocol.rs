//! A producer's life: its start, its errors, the transform and what follows.

use super::swarm::Topic;
use super::{Generator, Unit, emit};
use crate::dwarf::bindings as c;
use crate::dwarf::{Dbg, ErrorCode, Flags, Handler, Isa, Output};
use crate::text::Handle;

/// The most sections that a transform makes.
const MOST_SECTIONS: usize = 21;

impl Generator<'_, '_> {
    /// Makes the producer that the next steps build on.
    pub(super) fn start(&mut self) {
        if self.swarm.topics.contains(&Topic::Protocol) && self.draw.one_in(2) {
            emit!(
                self,
                Seterrhand {
                    dbg: None,
                    handler: self.handler()
                }
            );
            emit!(self, PassErr { err: Output::Null });
        }
        let flags = self.flags();
        let dbg = Some(self.init(flags, true));
        self.unit = Unit {
            dbg,
            flags,
            isa: flags.isa(),
            ..Unit::default()
        };
        if self.draw.one_in(4) {
            return;
        }
        let isa = Isa(self.draw.below(c::DW_ISA_MAX as usize) as u32);
        let usable = flags.relocates_addresses(isa) || self.swarm.misfits;
        self.unit.isa = if usable { isa } else { Isa(c::DW_ISA_X86_64) };
        self.unit.late_isa = self.draw.one_in(8);
        if !self.unit.late_isa {
            emit!(
                self,
                ProducerSetIsa {
                    dbg,
                    isa: self.unit.isa
                }
            );
        }
    }

    fn flags(&mut self) -> Flags {
        let mut flags = Flags::WRITE;
        for [default, other] in Flags::CHOICES {
            flags = flags | self.draw.pick(&[Flags(0), default, other, other]);
        }
        if self.draw.one_in(16) {
            flags = flags
                | self.draw.pick(&[
                    Flags::OFFSET_SIZE_64,
                    Flags(8),
                    Flags(1 << 23),
                    Flags(1 << 32),
                    Flags(1 << 63),
                ]);
        }
        flags
    }

    fn init(&mut self, flags: Flags, callback: bool) -> Handle<Dbg> {
        let (handler, errarg, dbg) = (self.handler(), self.draw.rarely_nonzero(), self.define());
        match self.draw.one_in(2) {
            true => emit!(
                self,
                ProducerInit {
                    flags,
                    handler,
                    errarg,
                    callback,
                    dbg
                }
            ),
            false => emit!(
                self,
                ProducerInitB {
                    flags,
                    handler,
                    errarg,
                    callback,
                    dbg
                }
            ),
        }
        dbg
    }

    fn handler(&mut self) -> Option<Handler> {
        self.draw.pick(&[None, Some(Handler::A), Some(Handler::B)])
    }

    /// A call about errors, or one that is bound to fail.
    pub(super) fn protocol_step(&mut self) {
        let dbg = self.unit.dbg.filter(|_| !self.draw.one_in(3));
        match self.draw.below(10) {
            0 | 1 => emit!(
                self,
                Seterrhand {
                    dbg,
                    handler: self.handler()
                }
            ),
            2 => emit!(
                self,
                Seterrarg {
                    dbg,
                    errarg: self.draw.number()
                }
            ),
            3 | 4 => emit!(
                self,
                PassErr {
                    err: self.draw.pick(&[Output::Null, Output::Null, Output::Given])
                }
            ),
            5 => {
                // The message for `DW_DLE_ELF` may quote libelf, which not every library uses.
                let code = Some(self.draw.below(33) as i32 - 2)
                    .filter(|&code| code != c::DW_DLE_ELF as i32);
                let (function, line) = (self.draw.string(), self.draw.number() as i32);
                emit!(
                    self,
                    Errmsg {
                        code: code.map(ErrorCode),
                        function,
                        line
                    }
                );
            }
            6 => {
                let isa = self
                    .draw
                    .pick(&[c::DW_ISA_MAX, 10, 0x100, 0x7fff_ffff, u32::MAX]);
                let isa = if dbg.is_some() {
                    Isa(isa)
                } else {
                    self.unit.isa
                };
                emit!(self, ProducerSetIsa { dbg, isa });
            }
            7 => {
                let (flags, [one, other]) = (self.flags(), self.draw.pick(&Flags::CHOICES));
                let unwritable = Flags(flags.0 & !Flags::WRITE.0);
                let refused = [
                    flags | one | other,
                    flags | one | other,
                    flags | Flags::READ,
                    flags | Flags::RDWR,
                    unwritable,
                    flags,
                ];
                let refused = self.draw.pick(&refused);
                self.init(refused, refused != flags);
            }
            8 if dbg.is_none() => match self.draw.one_in(2) {
                true => emit!(self, ProducerFinish { dbg }),
                false => emit!(
                    self,
                    Transform {
                        dbg,
                        read: true,
                        indices: Vec::new(),
                        symbols: Vec::new(),
                        reenter: false,
                        finish: true
                    }
                ),
            },
            _ => self.read(),
        }
    }

    /// A call that reads what the transform has made, or has not made yet.
    fn read(&mut self) {
        let dbg = self.or_null(self.unit.dbg);
        match self.draw.below(8) {
            0 => emit!(self, ResetSectionBytes { dbg }),
            1 => emit!(
                self,
                GetRelocationInfoCount {
                    dbg,
                    count: self.output(),
                    version: self.output()
                }
            ),
            2..=4 => emit!(
                self,
                GetRelocationInfo {
                    dbg,
                    index: self.output(),
                    link: self.output(),
                    count: self.output(),
                    entries: self.output()
                }
            ),
            _ => emit!(
                self,
                GetSectionBytes {
                    dbg,
                    ignored: self.draw.rarely_nonzero().cast_signed(),
                    index: self.output(),
                    length: self.output()
                }
            ),
        }
    }

    pub(super) fn transform(&mut self) {
        let Unit { dbg, isa, .. } = self.unit;
        if self.unit.late_isa {
            emit!(self, ProducerSetIsa { dbg, isa });
        }
        let careless = self.swarm.misuse;
        if !(careless && self.draw.one_in(16)) {
            self.call_transform();
        }
        if self.draw.one_in(4) {
            (0..self.draw.below(12)).for_each(|_| self.read());
        }
        if careless && self.draw.one_in(4) {
            for _ in 0..=self.draw.below(3) {
                match self.draw.below(8) {
                    0 => self.call_transform(),
                    1 => emit!(self, ProducerSetIsa { dbg, isa }),
                    2 => self.read(),
                    _ => self.step(),
                }
            }
        }
        if self.draw.one_in(4) {
            emit!(self, ProducerFinish { dbg });
        }
    }

    fn call_transform(&mut self) {
        let (mut indices, mut symbols) = (Vec::new(), Vec::new());
        if self.swarm.odd_callback {
            indices = self.section_indices();
            symbols = (0..self.draw.below(MOST_SECTIONS))
                .map(|_| self.section_symbol())
                .collect();
        }
        if self.swarm.misuse && self.draw.one_in(6) {
            let before = self.draw.pick(&[0, 1, 2, 3, 4, 5, 7, 9]);
            indices = (1..=before)
                .chain([self.draw.pick(&[-1, -1, -2, i32::MIN])])
                .collect();
        }
        let (dbg, read, reenter) = (self.unit.dbg, !self.misuse(), self.misuse());
        emit!(
            self,
            Transform {
                dbg,
                read,
                indices,
                symbols,
                reenter,
                finish: true
            }
        );
    }

    fn section_indices(&mut self) -> Vec<i32> {
        let (first, step) = match self.draw.below(4) {
            _ if self.malformed() => (self.draw.pick(&[0, 1]), 0),
            0 => (0, 1),
            1 => (i32::MAX, -1),
            _ => (
                self.draw.pick(&[0x7d, 0xfd, 0xfefd, 0xfffd, 0xff_fffd]),
                self.draw.pick(&[1, 3, -1]),
            ),
        };
        (0..MOST_SECTIONS as i32)
            .map(|nth| first + nth * step)
            .collect()
    }

    fn section_symbol(&mut self) -> Option<u64> {
        if self.draw.one_in(48) {
            return self.draw.pick(&[None, Some(0)]);
        }
        // An `int` with its top bit set is sign-extended, and then fits no ELF relocation.
        let any = self.unit.flags.symbolic() || self.swarm.misfits;
        Some(if any {
            self.symbol()
        } else {
            self.symbol().min(i32::MAX as u64)
        })
    }
}
