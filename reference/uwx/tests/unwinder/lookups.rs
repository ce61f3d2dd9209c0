//! The kinds of answer that a target can give.

use crate::program::*;
use crate::support::*;
use lockstep_uwx::*;

/// A [`Program`] whose lookups are answered by a function.
struct Answering<'a, F> {
    program: Program,
    answer: F,
    symbol: Option<SymbolInfo<'a>>,
    log: Vec<String>,
}

fn answering<'a, F>(descriptors: &str, answer: F) -> Answering<'a, F>
where
    F: FnMut(Query) -> Result<Answer<'a>, Error>,
{
    Answering {
        program: Program::new(descriptors),
        answer,
        symbol: None,
        log: Vec::new(),
    }
}

impl<'a, F: FnMut(Query) -> Result<Answer<'a>, Error>> Target for Answering<'a, F> {
    fn look_up(&mut self, query: Query) -> Result<Answer<'_>, Error> {
        self.log.push(format!("{:#x}", query.ip & 0xffff));
        (self.answer)(query)
    }

    fn look_up_symbol(&mut self, query: SymbolQuery) -> Option<SymbolInfo<'_>> {
        self.log.push(format!("{:?}", query.wanted));
        self.symbol
    }

    fn release_answer(&mut self) {
        self.log.push("release".into());
    }

    fn read_unwind_data<const N: usize>(&mut self, address: u64) -> Option<[u8; N]> {
        self.program.read_unwind_data(address)
    }

    fn read_stack(&mut self, address: u64) -> Option<u64> {
        self.program.read_stack(address)
    }

    fn read_backing_store(&mut self, address: u64) -> Option<u64> {
        self.program.read_backing_store(address)
    }

    fn read_register(&mut self, register: Register) -> Option<u64> {
        self.program.read_register(register)
    }

    fn read_float_register(&mut self, register: Register) -> Option<[u64; 2]> {
        self.program.read_float_register(register)
    }
}

const BLOCK: InfoBlock = InfoBlock {
    address: TEXT + 24,
    function_start: FUNCTION,
    width: Width::Bits64,
};

#[test]
fn a_frame_is_looked_up_once_and_only_when_that_is_needed() {
    let mut unwinder = stop(
        answering("01 b0 a1 21", |_| Ok(Unwind::InfoBlock(BLOCK).into())),
        1,
    );
    observe(&mut unwinder);
    assert!(unwinder.target().log.is_empty());
    assert_eq!(unwinder.function_start(), Ok(FUNCTION));
    assert_eq!(restored_by(&mut unwinder).unwrap(), "ip=r33");
    assert_eq!(unwinder.target().log, ["0x1", "release"]);
}

#[test]
fn a_query_has_the_predicates_once_they_are_set() {
    let mut predicates = Vec::new();
    let answer = |query: Query| {
        predicates.push(query.predicates);
        Err(Error::BadAnswer)
    };
    let mut unwinder = stop(answering("21", answer), 0);
    unwinder.step().unwrap_err();
    unwinder.set_register(Register::PREDS, 5).unwrap();
    unwinder.step().unwrap_err();
    drop(unwinder);
    assert_eq!(predicates, [None, Some(5)]);
}

#[test]
fn a_target_has_no_floating_point_registers_unless_it_says_so() {
    struct Words;
    impl Target for Words {
        fn look_up(&mut self, _: Query) -> Result<Answer<'_>, Error> {
            Err(Error::BadAnswer)
        }
        fn read_unwind_data<const N: usize>(&mut self, _: u64) -> Option<[u8; N]> {
            None
        }
        fn read_stack(&mut self, _: u64) -> Option<u64> {
            None
        }
        fn read_backing_store(&mut self, _: u64) -> Option<u64> {
            None
        }
        fn read_register(&mut self, _: Register) -> Option<u64> {
            Some(1)
        }
    }
    let f2 = Register::fr(2);
    assert_eq!(
        stop(Words, 0).float_register(f2),
        Err(Error::UnreadableRegister(f2))
    );
}

#[test]
fn a_module_has_the_text_base_of_its_table() {
    let mut unwinder = stop(Program::new("21"), 0);
    assert_eq!(unwinder.module().map(|module| module.text_base), Ok(TEXT));
}

#[test]
fn a_failure_is_not_remembered() {
    let mut answers = [
        Err(Error::IpNotFound(0)),
        Ok(Unwind::AbiFrame(0x101)),
        Ok(Unwind::InfoBlock(BLOCK)),
    ]
    .into_iter();
    let mut unwinder = stop(
        answering("21", |_| answers.next().unwrap().map(Answer::from)),
        0,
    );
    assert_eq!(unwinder.step(), Err(Error::IpNotFound(0)));
    assert_eq!(
        (unwinder.step(), unwinder.abi_code()),
        (Err(Error::AbiFrame(0x101)), 0x101)
    );
    assert_eq!(
        (unwinder.step(), unwinder.abi_code()),
        (Ok(Step::Caller), 0)
    );
    assert_eq!(unwinder.target().log, ["0x0", "release"].repeat(3));
}

#[test]
fn a_layout_describes_generated_code() {
    let mut layout = FrameLayout::default();
    layout.set(Register::PSP, Some(Place::SpPlus(32))).unwrap();
    layout
        .set(Register::RP, Some(Place::PspRelative(24)))
        .unwrap();
    layout
        .set(Register::fr(2), Some(Place::Register(Register::fr(40))))
        .unwrap();
    assert_eq!(layout.set(Register::IP, None), Err(Error::BadLayout));
    assert_eq!(
        layout.set(R4, Some(Place::SpPlus(8))),
        Err(Error::BadLayout)
    );
    let mut unwinder = stop(answering("", |_| Ok(Unwind::Layout(&layout).into())), 0);
    assert_eq!(
        restored_by(&mut unwinder).unwrap(),
        "ip=[sp+24] sp=sp+32 f2=f40"
    );
}

#[test]
fn an_address_is_remapped_only_once() {
    let mut unwinder = stop(
        answering("", |query| Ok(Unwind::Remap(query.ip + 16).into())),
        0,
    );
    assert_eq!(unwinder.step(), Err(Error::LookupFailed(FUNCTION + 16)));
    assert_eq!(unwinder.target().log, ["0x0", "release", "0x10", "release"]);
}

#[test]
fn only_a_missing_name_is_asked_for() {
    let symbol = SymbolInfo {
        function: Some(c"main"),
        ..SymbolInfo::default()
    };
    let mut target = answering("25", |_| {
        Ok(Answer {
            symbol,
            ..Unwind::InfoBlock(BLOCK).into()
        })
    });
    target.symbol = Some(SymbolInfo {
        module: Some(c"a.out"),
        text_base: Some(TEXT),
        ..SymbolInfo::default()
    });
    let mut unwinder = stop(target, 4);
    let function = FrameSymbol {
        module: None,
        function: Some(c"main"),
        offset: Some(17),
    };
    assert_eq!(unwinder.symbol(), Ok(function));
    assert_eq!(
        unwinder.module(),
        Ok(Module {
            name: Some(c"a.out"),
            text_base: TEXT
        })
    );
    assert_eq!(
        unwinder.symbol(),
        Ok(FrameSymbol {
            module: Some(c"a.out"),
            ..function
        })
    );
    assert_eq!(
        unwinder.target().log,
        ["0x11", "release", "Module", "release"]
    );
}
