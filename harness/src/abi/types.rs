//! Spells types as C does, with every `typedef` resolved, so that equal types read the same.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::c_long;

use anyhow::{bail, ensure};
use syn::{GenericArgument, PathArguments, PointerMutability, ReturnType, Type};

use super::interface::{Interface, integer};

/// The most names, pointers and parameters in one type. It bounds the recursion.
const MAX_PARTS: usize = 256;

/// The type of a function.
pub struct Prototype {
    pub convention: Option<String>,
    pub parameters: Vec<Type>,
    pub is_variadic: bool,
    pub result: ReturnType,
    /// The name that it is linked by, if that is not its own.
    pub symbol: Option<String>,
}

/// Spells the types of one header.
pub struct Speller<'a> {
    interface: &'a Interface,
    /// Our tag for each structure that this header has under another.
    our_tags: BTreeMap<String, String>,
    /// The parts of the current type so far.
    parts: Cell<usize>,
}

impl<'a> Speller<'a> {
    /// Callers know a structure by its `typedef`. So it gets the tag that this leads to in `ours`.
    pub fn new(interface: &'a Interface, ours: &Interface) -> Self {
        let mut our_tags = BTreeMap::new();
        for name in ours.typedefs.keys() {
            if let (Some(tag), Some(our_tag)) =
                (tag_behind(interface, name), tag_behind(ours, name))
                && !ours.structs.contains_key(&tag)
            {
                our_tags.entry(tag).or_insert(our_tag);
            }
        }
        Self {
            interface,
            our_tags,
            parts: Cell::new(0),
        }
    }

    pub fn our_tag<'t>(&'t self, tag: &'t str) -> &'t str {
        self.our_tags.get(tag).map_or(tag, String::as_str)
    }

    pub fn spell(&self, of: &Type) -> anyhow::Result<String> {
        self.parts.set(0);
        self.part(of)
    }

    /// The type that a name stands for.
    pub fn named(&self, name: &str) -> anyhow::Result<String> {
        self.parts.set(0);
        self.resolve(name)
    }

    pub fn function(&self, prototype: &Prototype) -> anyhow::Result<String> {
        self.parts.set(0);
        self.prototype(prototype, "")
    }

    fn part(&self, of: &Type) -> anyhow::Result<String> {
        self.parts.set(self.parts.get() + 1);
        ensure!(
            self.parts.get() <= MAX_PARTS,
            "a type has more than {MAX_PARTS} parts"
        );
        Ok(match of {
            Type::Ptr(pointer) => {
                let target = self.part(&pointer.elem)?;
                let is_const = matches!(pointer.mutability, PointerMutability::Const(_));
                match (is_const, target.ends_with('*')) {
                    (false, false) => format!("{target} *"),
                    (false, true) => format!("{target}*"),
                    (true, false) => format!("const {target} *"),
                    (true, true) => format!("{target}const *"),
                }
            }
            Type::Array(array) => {
                let length = integer(&array.len).unwrap_or_default();
                format!("{}[{length}]", self.part(&array.elem)?)
            }
            Type::FnPtr(function) => {
                let abi = function.abi.as_ref();
                let prototype = Prototype {
                    convention: abi.and_then(|abi| Some(abi.name.as_ref()?.value())),
                    parameters: function
                        .inputs
                        .iter()
                        .map(|input| input.ty.clone())
                        .collect(),
                    is_variadic: function.variadic.is_some(),
                    result: function.output.clone(),
                    symbol: None,
                };
                self.prototype(&prototype, "(*)")?
            }
            Type::Path(_) => match last_segment(of) {
                // A pointer to a function is wrapped in an `Option`.
                Some((name, Some(function))) if name == "Option" => self.part(function)?,
                Some((name, _)) => self.resolve(&name)?,
                None => bail!("bindgen gave a type with no name"),
            },
            Type::Never(_) => "void".to_owned(),
            _ => bail!("bindgen gave a type that C does not have"),
        })
    }

    fn resolve(&self, name: &str) -> anyhow::Result<String> {
        Ok(match self.interface.typedefs.get(name) {
            Some(target) => self.part(target)?,
            None if self.interface.structs.contains_key(name) => {
                format!("struct {}", self.our_tag(name))
            }
            None => primitive(name),
        })
    }

    fn prototype(&self, prototype: &Prototype, declarator: &str) -> anyhow::Result<String> {
        let result = match &prototype.result {
            ReturnType::Default => "void".to_owned(),
            ReturnType::Type(_, result) => self.part(result)?,
        };
        let parameters = prototype.parameters.iter().map(|of| self.part(of));
        let mut parameters = parameters.collect::<Result<Vec<_>, _>>()?;
        parameters.extend(prototype.is_variadic.then(|| "...".to_owned()));
        let mut text = match parameters.is_empty() {
            true => format!("{result} {declarator}(void)"),
            false => format!("{result} {declarator}({})", parameters.join(", ")),
        };
        if let Some(convention) = prototype.convention.as_ref().filter(|&name| name != "C") {
            text += &format!(", called as {convention}");
        }
        if let Some(symbol) = &prototype.symbol {
            // The first character tells LLVM not to mangle it.
            text += &format!(", linked as {}", symbol.trim_start_matches('\u{1}'));
        }
        Ok(text)
    }
}

/// The structure that a name leads to, through any pointers and other names.
fn tag_behind(interface: &Interface, name: &str) -> Option<String> {
    let mut name = name.to_owned();
    for _ in 0..MAX_PARTS {
        let Some(mut target) = interface.typedefs.get(&name) else {
            return interface.structs.contains_key(&name).then_some(name);
        };
        while let Type::Ptr(pointer) = target {
            target = &pointer.elem;
        }
        name = last_segment(target)?.0;
    }
    None
}

/// The last name of a path, and its type argument.
fn last_segment(of: &Type) -> Option<(String, Option<&Type>)> {
    let Type::Path(path) = of else {
        return None;
    };
    let segment = path.path.segments.last()?;
    let argument = match &segment.arguments {
        PathArguments::AngleBracketed(list) => match list.args.first() {
            Some(GenericArgument::Type(argument)) => Some(argument),
            _ => None,
        },
        _ => None,
    };
    Some((segment.ident.to_string(), argument))
}

/// An integer type is named by its sign and width, which is all that the ABI knows of it.
fn primitive(name: &str) -> String {
    let (sign, bits) = match name {
        "c_schar" | "i8" => ("", 8),
        "c_uchar" | "u8" => ("u", 8),
        "c_short" | "i16" => ("", 16),
        "c_ushort" | "u16" => ("u", 16),
        "c_int" | "i32" => ("", 32),
        "c_uint" | "u32" => ("u", 32),
        "c_longlong" | "i64" => ("", 64),
        "c_ulonglong" | "u64" => ("u", 64),
        "c_long" => ("", c_long::BITS),
        "c_ulong" => ("u", c_long::BITS),
        "isize" => ("", usize::BITS),
        "usize" => ("u", usize::BITS),
        "f32" => return "float".to_owned(),
        "f64" => return "double".to_owned(),
        other => return other.trim_start_matches("c_").to_owned(),
    };
    format!("{sign}int{bits}_t")
}
