//! `.debug_line`: which source line each address comes from.

mod program;
mod replay;

use std::mem::replace;

use crate::output::Writer;
use crate::store::Bytes;
use crate::{Address, Config, Error, Isa, Producer, Result, SectionId, Sections, Symbol};
use program::Program;

/// The number of a directory. It is written as given, declared or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DirectoryId(pub u64);

impl DirectoryId {
    /// The directory of the compilation, which is the default.
    pub const COMPILATION: Self = Self(0);
}

/// The number of a file. It is written as given, declared or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(pub u64);

/// A source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct File<'a> {
    /// Its path, which must not be empty.
    pub name: &'a [u8],
    /// What a relative path starts from.
    pub directory: DirectoryId,
    /// When it was last changed, or 0.
    pub modified: u64,
    /// Its size in bytes, or 0.
    pub size: u64,
}

impl<'a> File<'a> {
    /// A file in the directory of the compilation, of unknown time and size.
    pub fn new(name: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self {
            name: name.as_ref(),
            ..Self::default()
        }
    }
}

/// A row of the line table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    /// The offset of the code from the symbol of the latest [`Producer::set_line_address`].
    pub address: u64,
    /// The source file.
    pub file: FileId,
    /// The line, from 1.
    pub line: u64,
    /// The column, from 1, or 0 for the whole line.
    pub column: u64,
    /// Whether a statement begins here.
    pub is_statement: bool,
    /// Whether a basic block begins here.
    pub basic_block: bool,
}

impl Row {
    /// The start of a statement, with no column.
    #[inline]
    pub const fn new(address: u64, file: FileId, line: u64) -> Self {
        Self {
            address,
            file,
            line,
            column: 0,
            is_statement: true,
            basic_block: false,
        }
    }
}

/// The header's list of directories or of files.
#[derive(Debug, Default)]
struct Paths {
    encoded: Bytes,
    count: u64,
}

impl Paths {
    /// Adds a path and the numbers that follow it, and returns its own number.
    fn add(&mut self, name: &[u8], numbers: &[u64]) -> Result<u64> {
        if name.is_empty() {
            return Err(Error::EmptyName);
        }
        self.encoded.atomically(|out| -> Result<()> {
            out.string(name)?;
            Ok(numbers.iter().try_for_each(|&number| out.uleb(number))?)
        })?;
        self.count += 1;
        Ok(self.count)
    }
}

#[derive(Debug)]
pub(crate) struct LineTable {
    directories: Paths,
    files: Paths,
    program: Program,
}

/// Line numbers. There is a `.debug_line` only if an address, a row or an end of sequence is given.
impl Producer {
    /// Declares a directory, even if it has been declared before.
    pub fn add_directory(&mut self, name: impl AsRef<[u8]>) -> Result<DirectoryId> {
        self.check_open()?;
        self.lines
            .directories
            .add(name.as_ref(), &[])
            .map(DirectoryId)
    }

    /// Declares a file, even if it has been declared before.
    pub fn add_file(&mut self, file: File<'_>) -> Result<FileId> {
        self.check_open()?;
        self.lines
            .files
            .add(file.name, &[file.directory.0, file.modified, file.size])
            .map(FileId)
    }

    /// Moves to `address`, forwards or backwards. It needs a symbol, from which later rows are measured.
    ///
    /// ```
    /// # use lockstep_dwarf::{Config, File, Producer, Row, Symbol};
    /// # let mut producer = Producer::new(Config::X86_64);
    /// let file = producer.add_file(File::new("hello.c"))?;
    /// producer.set_line_address(Symbol(1).plus(0x100))?;
    /// producer.add_row(Row::new(0x100, file, 3))?;
    /// producer.add_row(Row { column: 5, ..Row::new(0x108, file, 4) })?;
    /// producer.end_sequence(0x120)?;
    /// # Ok::<(), lockstep_dwarf::Error>(())
    /// ```
    pub fn set_line_address(&mut self, address: Address) -> Result<()> {
        self.check_open()?;
        self.config.check_address(address.offset)?;
        if address.symbol == Symbol::NONE {
            return Err(Error::MissingSymbol(address.offset));
        }
        Ok(self.lines.program.set_address(address)?)
    }

    /// Adds a row, at or after the latest address. A repeat of the previous row adds nothing, unless
    /// it begins a basic block.
    #[inline(always)]
    pub fn add_row(&mut self, row: Row) -> Result<()> {
        self.check_open()?;
        self.config.check_address(row.address)?;
        self.lines.program.add_row(row)
    }

    /// Ends the sequence of rows at `address`, which lies after the latest one. No sequence is ever
    /// ended for the caller.
    pub fn end_sequence(&mut self, address: u64) -> Result<()> {
        self.check_open()?;
        // Code may reach the very end of a 32-bit address space.
        if address != 1 << 32 {
            self.config.check_address(address)?;
        }
        self.lines.program.end_sequence(address)
    }
}

impl LineTable {
    #[inline(always)]
    pub fn new(config: Config) -> Self {
        Self {
            directories: Paths::default(),
            files: Paths::default(),
            program: Program::new(config),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.program.out.data.is_empty()
    }

    /// Encodes for `isa` if no row is encoded yet. Otherwise [`write`](Self::write) encodes them again.
    #[inline]
    pub fn expect_isa(&mut self, isa: Isa) {
        if self.is_empty() {
            self.program.set_isa(isa);
        }
    }

    /// Makes the section, and frees the table.
    pub fn write(&mut self, sections: &mut Sections) -> Result<()> {
        let config = sections.config();
        let Self {
            directories,
            files,
            mut program,
        } = replace(self, Self::new(config));
        let instruction_length = config.isa.minimum_instruction_length();
        if program.instruction_length() != instruction_length {
            program = replay::encode_again(&program, config)?;
        }

        let mut out = Writer::new(config);
        out.header()?;
        let header_length = out.data.begin_length()?;
        out.data.push(instruction_length)?;
        out.data.extend(&program::PARAMETERS)?;
        for paths in [directories, files] {
            out.data.extend(paths.encoded.as_slice())?;
            out.data.push(0)?;
        }
        out.data.end_length(header_length, config.endian);
        out.append(&program.out)?;
        Ok(sections.add_with_header(SectionId::Line, &mut out)?)
    }
}
