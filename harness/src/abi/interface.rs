//! What a header declares, read from bindgen's output.

use std::collections::BTreeMap;

use syn::{BinOp, Expr, ExprLit, Field, FnArg, ForeignItem, Item, Lit, Stmt, Type, UnOp};

use super::types::{Prototype, Speller};
use super::{Kind, macros};

/// What bindgen calls a type that has no name in C.
const ANONYMOUS: &str = "_bindgen_ty_";
const NO_NUMBER: &str = "no number";

/// Declarations in words, so that two which mean the same are equal.
pub type Descriptions = BTreeMap<(Kind, String), String>;

/// The declarations of a header, by name.
#[derive(Default)]
pub struct Interface {
    pub typedefs: BTreeMap<String, Type>,
    pub structs: BTreeMap<String, Vec<Field>>,
    functions: BTreeMap<String, Prototype>,
    constants: BTreeMap<String, String>,
    /// What the probes say about each macro.
    macros: BTreeMap<String, Vec<String>>,
    /// Sizes, alignments and offsets, under the labels of bindgen's layout tests.
    layout: BTreeMap<String, i128>,
}

impl Interface {
    pub fn new(bindings: syn::File) -> Self {
        let mut interface = Self::default();
        for item in bindings.items {
            interface.add(item);
        }
        for (name, values) in &interface.macros {
            interface.constants.insert(name.clone(), values.join(", "));
        }
        interface
    }

    fn add(&mut self, item: Item) {
        match item {
            Item::Type(item) => _ = self.typedefs.insert(item.ident.to_string(), *item.ty),
            // `typedef enum e name;` becomes `use self::e as name;`.
            Item::Use(item) => self.typedefs.extend(renaming(&item.tree)),
            Item::Struct(item) => {
                let fields = item.fields.into_iter().collect();
                self.structs.insert(item.ident.to_string(), fields);
            }
            Item::Const(item) => match *item.expr {
                Expr::Block(tests) => {
                    let tests = tests.block.stmts.iter();
                    self.layout.extend(tests.filter_map(layout_test));
                }
                value => self.add_constant(&item.ident.to_string(), integer(&value)),
            },
            Item::ForeignMod(block) => {
                for item in block.items {
                    match item {
                        ForeignItem::Fn(function) => self.add_function(function, &block.abi),
                        ForeignItem::Static(item) => {
                            self.add_constant(&item.ident.to_string(), None);
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }

    fn add_constant(&mut self, name: &str, value: Option<i128>) {
        let value = match value {
            Some(large @ 256..) => format!("{large:#x}"),
            Some(small) => small.to_string(),
            None => NO_NUMBER.to_owned(),
        };
        match macros::read_probe(name, &value) {
            Some((name, text)) => self.macros.entry(name.to_owned()).or_default().push(text),
            None => _ = self.constants.insert(name.to_owned(), value),
        }
    }

    fn add_function(&mut self, function: syn::ForeignItemFn, abi: &syn::Abi) {
        let signature = function.sig;
        let parameters = signature
            .inputs
            .into_iter()
            .filter_map(|input| match input {
                FnArg::Typed(parameter) => Some(*parameter.ty),
                FnArg::Receiver(_) => None,
            });
        let attributes = function.attrs.iter();
        let symbol = attributes
            .filter(|attribute| attribute.path().is_ident("link_name"))
            .find_map(|attribute| string(&attribute.meta.require_name_value().ok()?.value));
        let prototype = Prototype {
            convention: abi.name.as_ref().map(syn::LitStr::value),
            parameters: parameters.collect(),
            is_variadic: signature.variadic.is_some(),
            result: signature.output,
            symbol,
        };
        self.functions
            .insert(signature.ident.to_string(), prototype);
    }

    /// How many of these functions the other declares too.
    pub fn functions_also_in(&self, other: &Self) -> usize {
        let names = self.functions.keys();
        names
            .filter(|&name| other.functions.contains_key(name))
            .count()
    }

    /// Describes what it declares under the names that are in `ours`.
    pub fn describe(&self, ours: &Self) -> anyhow::Result<Descriptions> {
        let (speller, mut all) = (Speller::new(self, ours), Descriptions::new());
        let names = ours.typedefs.keys();
        for name in names.filter(|name| !name.starts_with(ANONYMOUS)) {
            if self.typedefs.contains_key(name) || self.structs.contains_key(name) {
                all.insert((Kind::Type, name.clone()), speller.named(name)?);
            }
        }
        for name in ours.functions.keys() {
            if let Some(prototype) = self.functions.get(name) {
                all.insert(
                    (Kind::Signature, name.clone()),
                    speller.function(prototype)?,
                );
            }
        }
        for name in ours.constants.keys() {
            let function = self.functions.get(name).map(|_| "a function".to_owned());
            if let Some(value) = self.constants.get(name).cloned().or(function) {
                all.insert((Kind::Constant, name.clone()), value);
            }
        }
        for tag in self.structs.keys() {
            // A structure that our header leaves opaque is each library's own affair.
            if ours.size_of(speller.our_tag(tag)).is_some() {
                self.describe_layout(tag, &speller, &mut all)?;
            }
        }
        Ok(all)
    }

    fn size_of(&self, tag: &str) -> Option<&i128> {
        self.layout.get(&format!("Size of {tag}"))
    }

    fn describe_layout(
        &self,
        tag: &str,
        speller: &Speller<'_>,
        all: &mut Descriptions,
    ) -> anyhow::Result<()> {
        let alignment = self.layout.get(&format!("Alignment of {tag}"));
        let (Some(size), Some(alignment)) = (self.size_of(tag), alignment) else {
            return Ok(());
        };
        let name = format!("struct {}", speller.our_tag(tag));
        for field in &self.structs[tag] {
            let label = |field| format!("Offset of field: {tag}::{field}");
            let Some((field_name, offset)) = (field.ident.as_ref())
                .and_then(|field| Some((field, self.layout.get(&label(field))?)))
            else {
                continue;
            };
            let text = format!("{} at offset {offset}", speller.spell(&field.ty)?);
            all.insert((Kind::Layout, format!("{name}.{field_name}")), text);
        }
        let text = format!("{size} bytes, aligned to {alignment}");
        all.insert((Kind::Layout, name), text);
        Ok(())
    }
}

/// Reads `self::old as new`.
fn renaming(tree: &syn::UseTree) -> Option<(String, Type)> {
    let syn::UseTree::Path(path) = tree else {
        return None;
    };
    let syn::UseTree::Rename(names) = &*path.tree else {
        return None;
    };
    let old = syn::parse_str(&names.ident.to_string()).ok()?;
    Some((names.rename.to_string(), old))
}

/// Reads `["LABEL"][QUERY - NUMBER];`, which is how bindgen states a layout.
fn layout_test(statement: &Stmt) -> Option<(String, i128)> {
    let Stmt::Expr(Expr::Index(test), _) = statement else {
        return None;
    };
    match (&*test.expr, &*test.index) {
        (Expr::Array(label), Expr::Binary(index)) if matches!(index.op, BinOp::Sub(_)) => {
            Some((string(label.elems.first()?)?, integer(&index.right)?))
        }
        _ => None,
    }
}

pub fn integer(expression: &Expr) -> Option<i128> {
    match expression {
        Expr::Lit(ExprLit {
            lit: Lit::Int(number),
            ..
        }) => number.base10_parse().ok(),
        Expr::Unary(minus) if matches!(minus.op, UnOp::Neg(_)) => Some(-integer(&minus.expr)?),
        _ => None,
    }
}

fn string(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Lit(ExprLit {
            lit: Lit::Str(text),
            ..
        }) => Some(text.value()),
        _ => None,
    }
}
