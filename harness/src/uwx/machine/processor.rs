//! Carries out instructions. It keeps track of values by moving them, and never sees a descriptor.
//!
//! Whatever place a value leaves is overwritten at once, so only the right rule finds the value.

use super::hardware::{
    Content, Memory, Noise, RegisterFrame, Registers, nat_mask, register_addresses, with_nat,
};
use super::place::{Item, PerItem};
use super::program::{Cell, FIRST_STACKED, Move, PRESERVED_PREDICATES, Settings, Shape};

/// The stacks start near these addresses, and grow away from each other.
const STACK_TOP: u64 = 0x6000_0fff_0000_0000;
pub const BACKING_STORE_BOTTOM: u64 = 0x6000_1000_0000_0000;
/// How far above the current backing store another one starts: past any frame.
const BACKING_STORE_GAP: u64 = 0x1000;
/// The fields of ar.pfs beside the frame marker: the epilogue count and the privilege level.
const PFS_EXTRAS: u64 = 0x3f << 52 | 3 << 62;

/// The part of the processor's state that each function has its own of.
#[derive(Clone, Debug)]
pub struct Activation {
    pub sp: u64,
    psp: u64,
    pub registers: RegisterFrame,
    /// Where each of the caller's values is now.
    pub cells: PerItem<Cell>,
    /// The NaT bits of the caller's r4-r7. They count while the value is in a branch or
    /// floating-point register, when the function has to keep them by means of its own.
    nats: [bool; 4],
}

impl Activation {
    fn new(sp: u64, registers: RegisterFrame, link: u8) -> Self {
        Self {
            sp,
            psp: sp,
            registers,
            cells: PerItem::new(|item| Cell::home(item, link)),
            nats: [false; 4],
        }
    }

    /// Whether psp is nowhere, because the frame has a fixed size.
    pub fn has_fixed_frame(&self) -> bool {
        self.cells[Item::Psp] == Cell::Special(Item::Psp)
    }
}

#[derive(Clone, Debug)]
pub struct Processor {
    pub registers: Registers,
    pub memory: Memory,
    pub current: Activation,
    noise: Noise,
    /// Which word of a floating-point register is its significand.
    pub significand: usize,
}

impl Processor {
    pub fn new(settings: Settings) -> Self {
        let mut noise = Noise::new(settings.seed);
        let sp = STACK_TOP + (noise.word() & 0xfff0);
        let base = fresh_base(BACKING_STORE_BOTTOM, &mut noise);
        Self {
            registers: Registers::new(&mut noise),
            memory: Memory::default(),
            current: Activation::new(sp, RegisterFrame::new(base, Shape::default()), 0),
            noise,
            significand: settings.big_endian.into(),
        }
    }

    pub fn alloc(&mut self, shape: Shape) {
        let frame = &mut self.current.registers;
        frame.alloc(shape, &mut self.memory, &mut self.noise);
    }

    /// Calls through the branch register `link`, and gives the caller's activation.
    pub fn call(&mut self, link: u8, return_address: u64) -> Activation {
        let Activation { sp, registers, .. } = &self.current;
        let special = &mut self.registers.special;
        self.registers.br[usize::from(link)] = return_address.into();
        special[Item::Pfs] = registers.marker() | self.noise.word() & PFS_EXTRAS;
        special[Item::Preds] ^= self.noise.word() & !PRESERVED_PREDICATES;
        let callee = Activation::new(*sp, registers.for_callee(), link);
        std::mem::replace(&mut self.current, callee)
    }

    /// Puts every value back where the caller left it.
    pub fn restore_all(&mut self, link: u8) {
        let home = |item| Move {
            item,
            predicate: 0,
            to: Cell::home(item, link),
        };
        self.settle(0, &Item::ALL.map(home));
    }

    /// Sets the stack pointer `depth` bytes below the caller's, and makes the moves all at once.
    pub fn settle(&mut self, depth: i64, moves: &[Move]) {
        let predicates = self.predicates_after(moves);
        let (old, mut new) = (self.current.cells, self.current.cells);
        for step in moves
            .iter()
            .filter(|step| predicates >> step.predicate & 1 == 1)
        {
            new[step.item] = step.to;
        }
        let moved = Item::ALL.into_iter().filter(|&item| old[item] != new[item]);
        let moved: Vec<_> = moved.map(|item| (item, self.value(item))).collect();
        let nats = Item::GRS.map(|item| self.value(item).nat);

        (self.current.cells, self.current.nats) = (new, nats);
        for &(item, _) in &moved {
            self.overwrite(item, old[item], depth);
        }
        for (item, content) in moved {
            if item != Item::Priunat {
                self.write(item, new[item], content);
            } else if new[item] != Cell::Special(item) {
                let bits = self.noise.word();
                self.write(item, new[item], bits.into());
            }
        }
        for (item, nat) in Item::GRS.into_iter().zip(nats) {
            if let Cell::Stack(offset) = new[item] {
                let bits = with_nat(self.primary_unat(), self.stack_address(offset), nat);
                self.write(Item::Priunat, new[Item::Priunat], bits.into());
            }
        }
        self.registers.special[Item::Preds] = predicates;
        self.current.sp = self.current.psp.wrapping_add_signed(-depth);
    }

    /// The caller's value of an item.
    pub fn value(&self, item: Item) -> Content {
        let cell = self.current.cells[item];
        let mut content = self.read(item, cell);
        content.nat = match (item, cell) {
            (Item::Gr(_), Cell::Gr(_)) => content.nat,
            (Item::Gr(_), Cell::Stack(offset)) => {
                self.primary_unat() & nat_mask(self.stack_address(offset)) != 0
            }
            (Item::Gr(n), _) => self.current.nats[usize::from(n - 4)],
            _ => false,
        };
        content
    }

    /// What a cell holds, taken as a value of the item's size.
    pub fn read(&self, item: Item, cell: Cell) -> Content {
        let wide = item.bytes() > 8;
        match cell {
            Cell::Gr(n @ FIRST_STACKED..) => self.memory.fill(self.current.registers.address(n)),
            Cell::Gr(n) => self.registers.gr[usize::from(n)],
            Cell::Br(n) => self.registers.br[usize::from(n)],
            Cell::Fr(n) => {
                let content = self.registers.fr[usize::from(n)];
                if wide {
                    content
                } else {
                    content.words[self.significand].into()
                }
            }
            Cell::Stack(offset) => {
                let word = |at| self.memory.load(self.stack_address(at));
                let words = [word(offset), if wide { word(offset + 8) } else { 0 }];
                Content { words, nat: false }
            }
            Cell::Special(Item::Psp) => self.current.psp.into(),
            Cell::Special(Item::Bsp) => self.current.registers.base().into(),
            Cell::Special(Item::Priunat) => self.registers.special[Item::Unat].into(),
            Cell::Special(other) => self.registers.special[other].into(),
        }
    }

    fn write(&mut self, item: Item, cell: Cell, content: Content) {
        let (wide, word) = (item.bytes() > 8, content.words[0]);
        match cell {
            Cell::Gr(n @ FIRST_STACKED..) => {
                self.memory
                    .flush(self.current.registers.address(n), content);
            }
            Cell::Gr(n) => self.registers.gr[usize::from(n)] = content,
            Cell::Br(n) => self.registers.br[usize::from(n)] = word.into(),
            Cell::Fr(n) => {
                let mut words = content.words;
                if !wide {
                    words = self.noise.float().words;
                    words[self.significand] = word;
                }
                self.registers.fr[usize::from(n)] = Content { words, nat: false };
            }
            Cell::Stack(offset) if wide => self
                .memory
                .store_float(self.stack_address(offset), content.words),
            Cell::Stack(offset) => self.memory.store(self.stack_address(offset), word),
            Cell::Special(Item::Psp) => {}
            Cell::Special(Item::Bsp) => {
                let frame = &mut self.current.registers;
                frame.switch(word, &mut self.memory, &mut self.noise);
            }
            Cell::Special(Item::Priunat) => self.registers.special[Item::Unat] = word,
            Cell::Special(other) => self.registers.special[other] = word,
        }
    }

    /// Fills a cell that an item has left with another value.
    fn overwrite(&mut self, item: Item, cell: Cell, depth: i64) {
        let content = match cell {
            // The caller's scratch area outlives the frame, and an unwinder may go on reading it.
            Cell::Stack(0..) if depth == 0 && self.is_home(item) => return,
            Cell::Special(Item::Priunat) if self.is_home(Item::Unat) => return,
            Cell::Special(Item::Bsp) => {
                let above = self.current.registers.base() + BACKING_STORE_GAP;
                fresh_base(above, &mut self.noise).into()
            }
            _ if item.bytes() > 8 => self.noise.float(),
            Cell::Gr(_) => self.noise.integer(),
            _ => self.noise.word().into(),
        };
        self.write(item, cell, content);
    }

    fn is_home(&self, item: Item) -> bool {
        match self.current.cells[item] {
            Cell::Br(_) if item == Item::Rp => true,
            cell => cell == Cell::home(item, 0),
        }
    }

    /// The predicates once the moves are made: a function that has saved them sets its own.
    fn predicates_after(&mut self, moves: &[Move]) -> u64 {
        match moves.iter().find(|step| step.item == Item::Preds) {
            Some(step) if step.to == Cell::Special(Item::Preds) => self.value(Item::Preds).words[0],
            Some(_) if self.is_home(Item::Preds) => self.noise.word() | 1,
            _ => self.registers.special[Item::Preds],
        }
    }

    fn primary_unat(&self) -> u64 {
        self.value(Item::Priunat).words[0]
    }

    fn stack_address(&self, offset: i64) -> u64 {
        self.current.psp.wrapping_add_signed(offset)
    }
}

/// An address for r32, a little above another.
fn fresh_base(above: u64, noise: &mut Noise) -> u64 {
    let mut addresses = register_addresses(above + (noise.word() & 0x1f8));
    addresses.next().expect("addresses do not end")
}
