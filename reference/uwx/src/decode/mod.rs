//! Runs a function's descriptors up to one instruction, to find the layout of its frame there.

mod prologue;
mod stack;
mod stream;

use crate::cache::Evidence;
use crate::record::parse::{self, Source};
use crate::record::{BodyRecord, Malformed, Move, PrologueRecord, Region};
use crate::register::{Set, Tracked};
use crate::{ByteOrder, Error, FrameLayout, InfoBlock, Place, Register, Target};
use allocator_api2::alloc::Allocator;
use prologue::Prologue;
use stack::StateStack;
use stream::{Reader, Stream};

/// The most bytes of one function's descriptors that are read.
pub const MAX_DESCRIPTOR_BYTES: u64 = 1 << 20;

/// The most open prologues and labelled states that one function may have at a time.
pub const MAX_STATES: usize = 1 << 14;

/// An error, or a malformed record whose block has yet to be named.
enum Fault {
    Malformed(Malformed),
    Other(Error),
}

impl From<Malformed> for Fault {
    fn from(cause: Malformed) -> Self {
        Self::Malformed(cause)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

/// The working storage of decoding, which is kept from one function to the next.
pub(crate) struct Decoder<A: Allocator> {
    current: FrameLayout,
    stack: StateStack<A>,
    /// The places that the records of a prologue give.
    gathered: FrameLayout,
    moves: Moves,
}

/// The X records of a region that have happened. They take effect after its other records.
struct Moves {
    registers: Set,
    places: FrameLayout,
}

/// What to decode.
pub(crate) struct Request<P> {
    pub block: InfoBlock,
    pub order: ByteOrder,
    pub ip: u64,
    /// Reads the frame's predicates.
    pub predicates: P,
}

impl<A: Allocator + Clone> Decoder<A> {
    pub fn new(allocator: A) -> Result<Self, Error> {
        Ok(Self {
            current: FrameLayout::LEAF,
            stack: StateStack::new(allocator)?,
            gathered: FrameLayout::LEAF,
            moves: Moves {
                registers: Set::EMPTY,
                places: FrameLayout::LEAF,
            },
        })
    }

    /// Finds the layout just before the instruction at the request's IP runs, and adds
    /// the words that this took to `evidence`, whose final count comes back too.
    #[inline(always)]
    pub fn decode<T: Target>(
        &mut self,
        target: &mut T,
        evidence: Evidence<'_>,
        request: Request<impl Fn(&mut T) -> Result<u64, Error>>,
    ) -> Result<(&FrameLayout, Option<usize>), Error> {
        let Request {
            block,
            order,
            ip,
            predicates,
        } = request;
        let mut reader = Reader::open(target, evidence, order, block)?;
        let mut stream = Stream::new(&mut reader, block.slot(ip));
        match self.regions(&mut stream, &predicates) {
            Ok(()) => Ok((&self.current, reader.evidence.count())),
            Err(Fault::Other(error)) => Err(error),
            Err(Fault::Malformed(cause)) => Err(Error::BadDescriptor {
                info_block: block.address,
                cause,
            }),
        }
    }

    #[inline(always)]
    fn regions<T: Target>(
        &mut self,
        stream: &mut Stream<'_, '_, T>,
        predicates: &impl Fn(&mut T) -> Result<u64, Error>,
    ) -> Result<(), Fault> {
        self.current.clear();
        self.stack.clear();
        let mut header = stream.next_byte()?;
        while let Some(first) = header {
            let region = parse::region(first, stream)?;
            self.moves.registers = Set::EMPTY;
            header = if region.is_body {
                self.body(region, stream, predicates)?
            } else {
                self.prologue(region, stream, predicates)?
            };
            match stream.slot.checked_sub(region.length) {
                Some(slot) => stream.slot = slot,
                None => return Ok(()),
            }
        }
        // Compilers leave slots after the last region, where nothing is saved.
        self.current.clear();
        Ok(())
    }

    /// Applies a prologue region, and returns the byte that follows it.
    #[inline(always)]
    fn prologue<T: Target>(
        &mut self,
        region: Region,
        stream: &mut Stream<'_, '_, T>,
        predicates: &impl Fn(&mut T) -> Result<u64, Error>,
    ) -> Result<Option<u8>, Fault> {
        // Nothing is popped unless decoding goes past this region.
        if stream.slot >= region.length {
            self.stack.push(&self.current)?;
        }
        let mut prologue = Prologue::new(&mut self.gathered, region, stream.slot);
        let header = loop {
            let first = match stream.next_byte()? {
                Some(first) if !parse::is_header(first) => first,
                header => break header,
            };
            parse::prologue_record(
                first,
                region.length,
                stream,
                #[inline(always)]
                |record, stream| {
                    match record {
                        PrologueRecord::Spilled { grs, frs, brs } => {
                            prologue.spill(Set::GRS, grs);
                            prologue.spill(Set::FRS, frs);
                            prologue.spill(Set::BRS, brs);
                        }
                        PrologueRecord::BrsInGrs(saves) => prologue.save_in_grs(Set::BRS, saves),
                        PrologueRecord::GrsInGrs(saves) => prologue.save_in_grs(Set::GRS, saves),
                        PrologueRecord::Saved(register, place) => prologue.place(register, place),
                        PrologueRecord::Time(register, time) => prologue.time(register, time),
                        PrologueRecord::PriunatMemoryTime(time) => {
                            prologue.priunat_memory_time(time)
                        }
                        PrologueRecord::ReturnLink(register) => self.current.return_link = register,
                        PrologueRecord::SpillMask(marks) => prologue.marks = marks,
                        PrologueRecord::FixedFrame { time, size } => {
                            prologue.time(Register::PSP, time);
                            prologue.place(Register::PSP, Place::SpPlus(size));
                        }
                        PrologueRecord::SpillBase(offset) => prologue.spill_base = offset,
                        PrologueRecord::AbiFrame { abi, context } => {
                            return Err(
                                Error::AbiFrame(u16::from_be_bytes([abi, context]).into()).into()
                            );
                        }
                        PrologueRecord::Move(record) => {
                            self.moves.add(record, region, stream, predicates)?
                        }
                    }
                    Ok(())
                },
            )?;
        };
        prologue.apply(&mut self.current);
        self.moves.apply(&mut self.current);
        Ok(header)
    }

    /// Applies a body region, and returns the byte that follows it.
    #[inline(always)]
    fn body<T: Target>(
        &mut self,
        region: Region,
        stream: &mut Stream<'_, '_, T>,
        predicates: &impl Fn(&mut T) -> Result<u64, Error>,
    ) -> Result<Option<u8>, Fault> {
        let mut epilogue = None;
        let header = loop {
            let first = match stream.next_byte()? {
                Some(first) if !parse::is_header(first) => first,
                header => break header,
            };
            parse::body_record(
                first,
                stream,
                #[inline(always)]
                |record, stream| {
                    match record {
                        BodyRecord::Label(label) => self.stack.label(label, &self.current)?,
                        BodyRecord::Copy(label) => self.stack.copy(label, &mut self.current)?,
                        BodyRecord::Epilogue { time, count } => epilogue = Some((time, count)),
                        BodyRecord::Move(record) => {
                            self.moves.add(record, region, stream, predicates)?
                        }
                    }
                    Ok(())
                },
            )?;
        };
        self.moves.apply(&mut self.current);
        if let Some((time, count)) = epilogue {
            if stream.slot >= region.length {
                self.stack.pop(count, &mut self.current)?;
            } else if stream.slot >= region.length.saturating_sub(time) {
                self.current.pop_memory_frame();
            }
        }
        Ok(header)
    }
}

impl Moves {
    #[inline(always)]
    fn add<T: Target>(
        &mut self,
        record: Move,
        region: Region,
        stream: &mut Stream<'_, '_, T>,
        predicates: &impl Fn(&mut T) -> Result<u64, Error>,
    ) -> Result<(), Error> {
        if stream.slot <= record.time && stream.slot < region.length {
            return Ok(());
        }
        if record.predicate != 0 {
            stream.reader.evidence.spoil();
            if predicates(stream.reader.target)? >> record.predicate & 1 == 0 {
                return Ok(());
            }
        }
        if let Some(register) = Tracked::of(record.register) {
            self.registers.insert(register);
            self.places.put(register, record.place);
        }
        Ok(())
    }

    #[inline(always)]
    fn apply(&self, layout: &mut FrameLayout) {
        layout.adopt(&self.places, self.registers);
    }
}
