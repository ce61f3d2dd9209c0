//! Makes up a Linux/ia64 process with a known call chain, and writes its core.

use std::collections::{BTreeMap, HashMap};

use lockstep_uwx::add_to_bsp;
use object::{Object, ObjectSection, ObjectSymbol};

use crate::support::Sandbox;

const PAGE: u64 = 0x4000;
const EXECUTABLE: u64 = 0x4000 << 48;
const LIBRARY: u64 = 0x2000_0000_0004_0000;
const GATE: u64 = 0xa000 << 48;
/// The bytes of each backing store and each memory stack.
pub const STACK_SIZE: u64 = 0x10_0000;

/// Each ordinary function has five locals and two outputs.
pub const CFM: u64 = 7 | 5 << 7;

/// A function that keeps rp, ar.pfs and r4 in r32 to r34, and ar.lc in a frame of 32 bytes.
fn function(name: &str) -> String {
    format!(
        ".global {name}; .proc {name}; {name}: .prologue
        .save ar.pfs, r33; alloc r33 = ar.pfs, 0, 5, 2, 0
        .save rp, r32; mov r32 = b0
        .spillreg r4, r34; mov r34 = r4
        .fframe 32; adds sp = -32, sp;;
        .savesp ar.lc, 16; nop.m 0
        .body; .rept 30; nop.m 0; .endr
        .endp {name}\n"
    )
}

/// A function that has at most this directive.
fn bare(name: &str, directive: &str) -> String {
    let body = ".rept 30; nop.m 0; .endr";
    format!(".global {name}; .proc {name}; {name}:\n{directive}\n{body}\n.endp {name}\n")
}

/// The registers of a thread, and the frames that it has entered.
#[derive(Clone)]
pub struct Thread {
    /// The `elf_gregset_t`.
    pub words: [u64; 128],
    /// The ip, sp and bsp of each frame, the outermost first.
    pub frames: Vec<[u64; 3]>,
}

/// Where [`Thread::words`] has some registers.
pub const R4: usize = 4;
const SP: usize = 12;
pub const B0: usize = 34;
pub const IP: usize = 42;
const FRAME_MARKER: usize = 43;
pub const PSR: usize = 44;
const BSP: usize = 46;
pub const BSPSTORE: usize = 47;
pub const RNAT: usize = 48;
const PFS: usize = 52;
const LC: usize = 53;

/// A process whose program is `app`, with the library `root/lib/libm.so`.
#[derive(Clone)]
pub struct Process {
    /// The address of an instruction in the body of each function.
    pub code: HashMap<String, u64>,
    pub threads: Vec<Thread>,
    pub memory: BTreeMap<u64, u64>,
    /// The path by which the core names the library.
    pub library_path: String,
    stacks: Vec<u64>,
    entry: u64,
    gate: Vec<u8>,
    gate_table: (u64, u64),
    /// The headers of the executable and the library.
    first_pages: [(u64, Vec<u8>); 2],
}

/// Assembles and links a file.
pub fn link(sandbox: &Sandbox, name: &str, flags: &str, source: &str) -> Vec<u8> {
    sandbox.write("code.s", source);
    sandbox.write(name, "");
    sandbox.run("ia64-linux-gnu-as", "code.s -o code.o");
    let arguments = format!("--build-id {flags} code.o -o {name}");
    sandbox.run("ia64-linux-gnu-ld", &arguments);
    std::fs::read(sandbox.path(name)).unwrap()
}

/// The source of the program, or with `more` that of another build.
pub fn program(more: &[&str]) -> String {
    let ordinary = ["main", "work", "handler"].iter().chain(more);
    bare("_start", ".prologue; .save rp, r0; .body")
        + &bare("leaf", "")
        + &ordinary.map(|name| function(name)).collect::<String>()
}

impl Process {
    /// Links the files. A program that is `movable` is loaded away from its linked address.
    pub fn new(sandbox: &Sandbox, movable: bool) -> Self {
        let (flags, bias) = if movable {
            ("-pie", EXECUTABLE)
        } else {
            ("", 0)
        };
        let executable = link(sandbox, "app", flags, &program(&[]));
        let library = link(sandbox, "root/lib/libm.so", "-shared", &function("sine"));
        let trampoline = bare("sigtramp", ".prologue; .unwabi 3, 's'; .body");
        let gate = link(sandbox, "gate.so", "-shared", &trampoline);

        let mut code = HashMap::new();
        let [_, _, gate_file] =
            [(&executable, bias), (&library, LIBRARY), (&gate, GATE)].map(|(bytes, bias)| {
                let file = object::File::parse(&bytes[..]).unwrap();
                for symbol in file.symbols().filter(|symbol| symbol.size() > 0) {
                    code.insert(
                        symbol.name().unwrap().into(),
                        bias + symbol.address() + 0x60,
                    );
                }
                file
            });
        let table = gate_file.section_by_name(".IA_64.unwind").unwrap();
        Self {
            entry: code["_start"] - 0x60,
            code,
            threads: Vec::new(),
            memory: BTreeMap::new(),
            library_path: "/lib/libm.so".into(),
            stacks: Vec::new(),
            gate_table: (GATE + table.address(), table.size()),
            gate: gate.clone(),
            first_pages: [(EXECUTABLE, executable), (LIBRARY, library)]
                .map(|(base, file)| (base, file[..0x240].into())),
        }
    }

    fn new_stack(&mut self) -> u64 {
        let start = 0x6000_0f00_0000_0000 + 2 * STACK_SIZE * self.stacks.len() as u64;
        self.stacks.push(start);
        start
    }

    /// Starts a thread in `_start`, and calls the functions one from another.
    pub fn spawn(&mut self, calls: &[&str]) {
        let (bsp, sp) = (self.new_stack(), self.new_stack() + STACK_SIZE - 0x100);
        let mut thread = Thread {
            words: [0; 128],
            frames: Vec::new(),
        };
        thread.enter([self.code["_start"], sp, bsp], CFM);
        self.threads.push(thread);
        calls.iter().for_each(|name| self.call(name));
    }

    /// The thread that was started last.
    pub fn thread(&mut self) -> &mut Thread {
        self.threads.last_mut().unwrap()
    }

    /// Runs a function up to its body. In frame n from the outermost, r4 and ar.lc are n.
    pub fn call(&mut self, name: &str) {
        let (ip, thread) = (self.code[name], self.threads.last_mut().unwrap());
        let [caller, sp, bsp] = *thread.frames.last().unwrap();
        let (words, depth) = (&mut thread.words, thread.frames.len() as u64);
        let bsp = add_to_bsp(bsp, (words[FRAME_MARKER] >> 7 & 127) as i32);
        // The top bits of ar.pfs hold the privilege level.
        (words[B0], words[PFS]) = (caller, words[FRAME_MARKER] | 3 << 62);
        if name == "leaf" {
            return thread.enter([ip, sp, bsp], 2);
        }
        let saved = (0..).zip([B0, PFS, R4]);
        (self.memory).extend(saved.map(|(n, word)| (add_to_bsp(bsp, n), words[word])));
        self.memory.insert(sp - 16, words[LC]);
        (words[R4], words[LC]) = (depth, depth);
        thread.enter([ip, sp - 32, bsp], CFM);
    }

    /// Delivers a signal in slot 1, with r8 at 0x88, and runs the handler. If some registers are
    /// `dirty`, they go to another backing store, with a NaT in each.
    pub fn signal(&mut self, dirty: i32) {
        let thread = self.thread();
        thread.frames.last_mut().unwrap()[0] += 1;
        let ([ip, sp, _], words) = (*thread.frames.last().unwrap(), thread.words);
        let (context, mut bsp) = (sp - 0x1000, words[BSP]);
        let fields = [
            (40, ip),
            (48, words[FRAME_MARKER] | 1 << 63),
            (72, bsp),
            (112, words[PFS]),
            (136, words[B0]),
            (200 + 8 * 8, 0x88),
            (200 + 8 * 12, sp),
        ];
        (self.memory).extend(fields.map(|(offset, word)| (context + offset, word)));
        if dirty > 0 {
            let base = self.new_stack() + 0x1e0;
            for n in 0..dirty {
                let word = self.memory.remove(&add_to_bsp(bsp, n - dirty));
                self.memory.insert(add_to_bsp(base, n), word.unwrap_or(0));
                self.memory.insert(add_to_bsp(base, n) | 0x1f8, !0);
            }
            bsp = add_to_bsp(base, dirty);
            self.memory.insert(context + 2512, base);
            self.memory.insert(context + 2520, (bsp - base) << 16);
        }
        self.memory.insert(context - 0x100 + 32, context);
        let trampoline = [self.code["sigtramp"], context - 0x100, bsp];
        self.thread().enter(trampoline, CFM);
        self.call("handler");
    }

    fn notes(&self) -> Vec<u8> {
        let mut notes = Vec::new();
        let mut add = |kind: u32, contents: &[u8]| {
            notes.extend(
                [5, contents.len() as u32, kind]
                    .map(u32::to_le_bytes)
                    .concat(),
            );
            notes.extend([b"CORE\0\0\0\0", contents].concat());
            notes.resize(notes.len().next_multiple_of(4), 0);
        };
        for (index, thread) in self.threads.iter().enumerate() {
            let mut status = [0; 143];
            (status[1], status[4]) = (11 << 32, 100 + index as u64);
            status[14..142].copy_from_slice(&thread.words);
            add(1, &bytes(&status));
            if index == 0 {
                add(6, &bytes(&[9, self.entry, 0, 0]));
                let [executable, library] = [EXECUTABLE, LIBRARY].map(|at| [at, at + PAGE, 0]);
                let numbers = bytes(&[&[2, PAGE][..], &executable, &library].concat());
                let names = format!("/bin/app\0{}\0", self.library_path);
                add(0x4649_4c45, &[numbers, names.into()].concat());
            }
            add(2, &bytes(&[index as u64 + 1; 256]));
        }
        notes
    }

    /// The core file. The stacks come last, in the order in which they were made.
    pub fn core(&self) -> Vec<u8> {
        const LOAD: u64 = 1;
        let [code, data] = [5, 6].map(|flags: u64| flags << 32 | LOAD);
        let mut segments = vec![(4, 0, 0, self.notes())];
        for (base, headers) in &self.first_pages {
            segments.push((code, *base, PAGE, headers.clone()));
        }
        segments.push((code, GATE, self.gate.len() as u64, self.gate.clone()));
        segments.push((0x7000_0001, self.gate_table.0, self.gate_table.1, vec![]));
        for &start in &self.stacks {
            let mut contents = vec![0; STACK_SIZE as usize];
            for (address, word) in self.memory.range(start..start + STACK_SIZE) {
                contents[(address - start) as usize..][..8].copy_from_slice(&word.to_le_bytes());
            }
            segments.push((data, start, STACK_SIZE, contents));
        }

        let count = segments.len() as u64;
        let identity = u64::from_le_bytes(*b"\x7fELF\x02\x01\x01\0");
        let kind = 4 | 50 << 16 | 1 << 32;
        let mut file = bytes(&[identity, 0, kind, 0, 64, 0, 64 << 32 | 56 << 48, count]);
        let mut offset = 64 + 56 * count;
        for (kind, address, size, contents) in &segments {
            let dumped = contents.len() as u64;
            file.extend(bytes(&[*kind, offset, *address, 0, dumped, *size, 0]));
            offset += dumped;
        }
        (segments.iter()).for_each(|segment| file.extend_from_slice(&segment.3));
        file
    }
}

impl Thread {
    fn enter(&mut self, [ip, sp, bsp]: [u64; 3], cfm: u64) {
        self.frames.push([ip, sp, bsp]);
        (self.words[IP], self.words[SP], self.words[FRAME_MARKER]) = (ip, sp, cfm);
        self.words[BSP] = add_to_bsp(bsp, (cfm & 127) as i32);
    }
}

fn bytes(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
