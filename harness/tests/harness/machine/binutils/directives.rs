//! Writes descriptor records again as the assembler's unwind directives.

use std::collections::BTreeMap;
use std::fmt::Write;

use lockstep::uwx::language::*;

/// The assembler keeps 32 bits of an offset or a size.
const WIDEST_OFFSET: u64 = 1 << 28;

/// One region in the assembler's terms.
#[derive(Default)]
pub struct Source {
    opening: String,
    slots: u64,
    /// The directives before each slot.
    directives: BTreeMap<u64, String>,
    /// The records that they stand for, the header first.
    pub records: Vec<Record>,
}

fn header_of(record: &Record) -> Option<(Region, u64)> {
    match *record {
        Record::R1 { region, length } => Some((region, length.into())),
        Record::R2 { length, .. } => Some((Region::PROLOGUE, length)),
        Record::R3 { region, length } => Some((region, length)),
        _ => None,
    }
}

/// The assembler uses a long format only where it must.
fn shortest(record: &Record) -> Record {
    match *record {
        Record::R3 {
            region,
            length: length @ ..32,
        } => Record::R1 {
            region,
            length: length as u8,
        },
        Record::B3 {
            time,
            count: count @ ..32,
        } => Record::B2 {
            time,
            count: count as u8,
        },
        Record::B4 {
            action,
            label: label @ ..32,
        } => Record::B1 {
            action,
            label: label as u8,
        },
        ref other => other.clone(),
    }
}

/// The assembler's name for a register, or for the subject of a kind of record.
fn operand(name: &str) -> String {
    match name {
        "pfs" | "unat" | "lc" | "fpsr" | "rnat" | "bsp" | "bspstore" => format!("ar.{name}"),
        "preds" => "pr".into(),
        "priunat" => "@priunat".into(),
        other => other.into(),
    }
}

/// The ending of a directive and its last operand, for a place in memory.
fn in_memory(base: Base, offset: u64) -> Option<(&'static str, i64)> {
    let bytes = 4 * offset as i64;
    (offset < WIDEST_OFFSET).then_some(if base == Base::SPREL {
        ("sp", bytes)
    } else {
        ("psp", bytes - 16)
    })
}

/// The subject, the rest of the name and the operand of a P3, P7 or P8 record.
fn parts(record: &Record) -> Option<(String, String, u64)> {
    let (name, number) = match *record {
        Record::P3 { kind, register } => (kind.to_string(), register.into()),
        Record::P7 {
            kind: P7Kind::MEM_STACK_V,
            operand,
            ..
        } => ("psp_when".into(), operand),
        Record::P7 { kind, operand, .. } => (kind.to_string(), operand),
        Record::P8 { kind, operand } => (kind.to_string(), operand),
        _ => return None,
    };
    name.split_once('_')
        .map(|(subject, rest)| (subject.into(), rest.into(), number))
}

impl Source {
    /// A region, without the records that no directive gives.
    fn of(records: &[Record]) -> Self {
        let header = shortest(&records[0]);
        let (region, slots) = header_of(&header).unwrap();
        let opening = match header {
            Record::R2 { mask, gr, .. } => format!(".prologue {mask}, r{gr}"),
            _ => format!(".{region}"),
        };
        let mut source = Self {
            opening,
            slots,
            records: vec![header],
            ..Self::default()
        };
        for record in &records[1..] {
            source.single(record);
            source.special_save(record, records);
        }
        source.class_saves(records);
        source
    }

    fn add(&mut self, slot: u64, directive: String, records: impl IntoIterator<Item = Record>) {
        writeln!(self.directives.entry(slot).or_default(), "{directive}").unwrap();
        self.records.extend(records);
    }

    /// A record that has a directive to itself.
    fn single(&mut self, record: &Record) -> Option<()> {
        let record = shortest(record);
        let restore = |time, count: u64| (self.slots - 1 - time, format!(".restore sp, {count}"));
        let guard = match record {
            Record::X3 { predicate, .. } | Record::X4 { predicate, .. } => {
                format!(".p p{predicate},")
            }
            _ => String::new(),
        };
        let (slot, directive) = match record {
            Record::P3 {
                kind: P3Kind::RP_BR,
                register,
            } => (0, format!(".altrp b{register}")),
            Record::P7 {
                kind: P7Kind::MEM_STACK_F,
                operand,
                size,
            } if 4 * size < WIDEST_OFFSET => (operand, format!(".fframe {}", 16 * size)),
            Record::P7 {
                kind: P7Kind::SPILL_BASE,
                operand,
                ..
            } => (0, format!(".spill {}", in_memory(Base::PSPREL, operand)?.1)),
            Record::P10 { abi, context } => (0, format!(".unwabi {abi}, {context}")),
            Record::B1 { action, label } => (0, format!(".{action}_state {label}")),
            Record::B4 { action, label } => (0, format!(".{action}_state {label}")),
            Record::B2 { time, count } => restore(time, count.into()),
            Record::B3 { time, count } => restore(time, count),
            Record::X1 {
                register,
                base,
                offset,
                time,
            }
            | Record::X3 {
                register,
                base,
                offset,
                time,
                ..
            } => {
                let (ending, bytes) = in_memory(base, offset)?;
                (
                    time,
                    format!(".spill{ending}{guard} {}, {bytes}", x_operand(register)),
                )
            }
            Record::X2 {
                register,
                target,
                time,
            }
            | Record::X4 {
                register,
                target,
                time,
                ..
            } => match target == Reg::gr(0) {
                true => (time, format!(".restorereg{guard} {}", x_operand(register))),
                false => (
                    time,
                    format!(".spillreg{guard} {}, {target}", x_operand(register)),
                ),
            },
            _ => return None,
        };
        self.add(slot, directive, [record]);
        Some(())
    }

    /// One directive gives both the time and the place of a special register.
    fn special_save(&mut self, time: &Record, region: &[Record]) -> Option<()> {
        let (subject, when, slot) =
            parts(time).filter(|parts| parts.1.starts_with("when") && parts.2 < self.slots)?;
        let forms: &[&str] = match when.as_str() {
            "when_gr" => &["gr"],
            "when_mem" => &["sprel", "psprel"],
            _ => &["gr", "sprel", "psprel"],
        };
        let is_its_place = |place: &&Record| {
            parts(place)
                .is_some_and(|(other, form, _)| other == subject && forms.contains(&form.as_str()))
        };
        let place = region.iter().find(is_its_place);
        let (form, number) = match (place.and_then(parts), &region[0]) {
            (Some((_, form, number)), _) => (form, number),
            (None, &Record::R2 { mask, gr, .. }) => {
                let bit = ["preds", "psp", "pfs", "rp"]
                    .iter()
                    .position(|name| *name == subject)?;
                let earlier = (mask >> bit & 1 == 1).then_some((mask >> bit >> 1).count_ones())?;
                ("gr".into(), u64::from(gr) + u64::from(earlier))
            }
            _ => return None,
        };
        let (ending, last) = match form.as_str() {
            "gr" => ("", format!("r{number}")),
            "sprel" => {
                in_memory(Base::SPREL, number).map(|(ending, bytes)| (ending, bytes.to_string()))?
            }
            _ => in_memory(Base::PSPREL, number)
                .map(|(ending, bytes)| (ending, bytes.to_string()))?,
        };
        let directive = match subject.as_str() {
            "psp" => format!(".vframe{ending} {last}"),
            _ => format!(".save{ending} {}, {last}", operand(&subject)),
        };
        self.add(slot, directive, [time].into_iter().chain(place).cloned());
        Some(())
    }

    /// The saves of general, branch and floating-point registers, if each has a time. The
    /// assembler gives a P2 or P9 record to each directive, so those may name one register.
    fn class_saves(&mut self, region: &[Record]) -> Option<()> {
        let (mut saves, mut records, mut marks) = (
            BTreeMap::<char, BTreeMap<u32, String>>::new(),
            Vec::new(),
            None,
        );
        for record in region {
            let masks = match *record {
                Record::P1 { brs } => vec![('b', brs.into(), None)],
                Record::P2 { brs, gr } if brs.is_power_of_two() => {
                    vec![('b', brs.into(), Some(gr))]
                }
                Record::P9 { grs, gr } if grs.is_power_of_two() => {
                    vec![('g', grs.into(), Some(gr))]
                }
                Record::P2 { .. } | Record::P9 { .. } => return None,
                Record::P5 { grs, frs } if frs >= 16 => {
                    vec![('g', grs.into(), None), ('f', frs, None)]
                }
                Record::P5 { .. } => return None,
                Record::P6 { kind, mask } => vec![(
                    if kind == P6Kind::GR_MEM { 'g' } else { 'f' },
                    mask.into(),
                    None,
                )],
                Record::P4 { marks: ref all } => {
                    marks = Some(all);
                    Vec::new()
                }
                _ => continue,
            };
            records.push(record.clone());
            for (class, mask, gr) in masks {
                let target = gr.map_or(String::new(), |gr| format!(", r{gr}"));
                let bits = (0..20).map(|bit| 1 << bit).filter(|bit| mask & bit != 0);
                saves
                    .entry(class)
                    .or_default()
                    .extend(bits.map(|bit| (bit, format!(".save.{class} {bit}{target}"))));
            }
        }
        let mut timed = Vec::new();
        for (slot, mark) in (0..).zip(marks?).filter(|(_, mark)| **mark != Mark::NONE) {
            let class = ['f', 'g', 'b'][usize::from(mark.0) - 1];
            timed.push((slot, saves.get_mut(&class)?.pop_first()?.1));
        }
        saves.values().all(BTreeMap::is_empty).then_some(())?;
        timed
            .into_iter()
            .for_each(|(slot, directive)| self.add(slot, directive, []));
        self.records.extend(records);
        Some(())
    }
}

fn x_operand(register: Reg) -> String {
    operand(&register.to_string())
}

/// The regions of a function. The assembler wants a body between two prologues.
pub fn sources(records: &[Record]) -> Vec<Source> {
    let mut sources: Vec<Source> = Vec::new();
    for region in records
        .chunk_by(|_, next| header_of(next).is_none())
        .map(Source::of)
    {
        let is_prologue = |source: &Source| source.opening.starts_with(".prologue");
        if is_prologue(&region) && sources.last().is_some_and(is_prologue) {
            sources.push(Source::of(&[Record::R1 {
                region: Region::BODY,
                length: 0,
            }]));
        }
        sources.push(region);
    }
    sources
}

pub fn assembly(name: usize, regions: &[Source]) -> String {
    let (mut text, mut slots) = (format!(".proc fn{name}\nfn{name}:\n"), 0);
    for region in regions {
        writeln!(text, "{}", region.opening).unwrap();
        for slot in 0..region.slots.max(1) {
            text.extend(region.directives.get(&slot).map(String::as_str));
            if slot < region.slots {
                text.push_str(["{ .mii\nnop.m 0\n", "nop.i 0\n", "nop.i 0\n}\n"][slots % 3]);
                slots += 1;
            }
        }
    }
    text + &format!(".endp fn{name}\n")
}
