//! Statements: a keyword and its arguments.

use std::fmt::{self, Debug, Display};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::words::{is_name, split_at_equals};
use super::{Argument, Handle, Kind, Scope, quote, split_name, unknown};

/// One line of a scenario or a transcript. [`statements!`](crate::statements) implements this.
pub trait Statement:
    Clone + Debug + Display + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static
{
    /// Every kind of statement.
    const SIGNATURES: &'static [Signature];

    /// The word that this statement starts with.
    fn keyword(&self) -> &'static str;

    /// Builds the statement with this keyword, which is one of [`Statement::SIGNATURES`].
    fn build(keyword: &str, arguments: &mut Arguments<'_>) -> Result<Self, String>;

    /// Visits the fields: those that are required, those that are optional, then the result.
    fn fields(&self, visit: &mut dyn FnMut(Field<'_>));
}

/// How one kind of statement is written, and what it does.
#[derive(Debug)]
pub struct Signature {
    /// The first word.
    pub keyword: &'static str,
    /// The arguments that must be given, in order or by name.
    pub required: &'static [&'static str],
    /// The arguments that may be given by name.
    pub optional: &'static [&'static str],
    /// The handle that it defines, if any.
    pub result: &'static [&'static str],
    /// The lines of its documentation.
    pub doc: &'static [&'static str],
}

impl Display for Signature {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for result in self.result {
            write!(out, "{} = ", result.to_uppercase())?;
        }
        out.write_str(self.keyword)?;
        for name in self.required {
            write!(out, " {}", name.to_uppercase())?;
        }
        self.optional
            .iter()
            .try_for_each(|name| write!(out, " [{name}=]"))
    }
}

/// One field of a statement.
pub struct Field<'a> {
    /// Its name.
    pub name: &'static str,
    /// Its place in the statement.
    pub role: Role,
    /// Its value.
    pub value: &'a dyn Argument,
}

/// The place of a field in a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An argument that is always written.
    Required,
    /// An optional argument that differs from its default.
    Given,
    /// An optional argument that has its default.
    Default,
    /// The handle that the statement defines.
    Result,
}

/// The words after a keyword, while a statement is built from them.
pub struct Arguments<'a> {
    result: Option<&'a str>,
    /// Each value after its name, if it has one.
    words: &'a [(Option<&'a str>, &'a str)],
    /// Those that are past the last that was taken for want of a name.
    rest: std::slice::Iter<'a, (Option<&'a str>, &'a str)>,
    scope: &'a mut Scope,
}

impl<'a> Arguments<'a> {
    /// Takes an argument that is given by name, or else is the next one without a name.
    pub fn required<T: Argument>(&mut self, name: &str) -> Result<T, String> {
        if let Some(value) = self.optional(name)? {
            return Ok(value);
        }
        let word = self.next_without_name();
        self.read(name, word.ok_or_else(|| format!("`{name}` is missing"))?)
    }

    /// Takes an argument that may be given by name.
    pub fn optional<T: Argument>(&mut self, name: &str) -> Result<Option<T>, String> {
        let is_it = |key: &str| key.eq_ignore_ascii_case(name);
        let mut given = self.words.iter().filter(|(key, _)| key.is_some_and(is_it));
        match (given.next(), given.next()) {
            (_, Some(_)) => Err(format!("`{name}` is given twice")),
            (first, None) => first.map(|(_, word)| self.read(name, word)).transpose(),
        }
    }

    /// Makes the handle that the statement defines.
    pub fn result<K: Kind>(&mut self) -> Handle<K> {
        self.scope.define(self.result.take())
    }

    fn next_without_name(&mut self) -> Option<&'a str> {
        Some(self.rest.find(|(name, _)| name.is_none())?.1)
    }

    fn read<T: Argument>(&self, name: &str, word: &str) -> Result<T, String> {
        T::parse(word, self.scope).map_err(|cause| format!("{name}: {cause}"))
    }
}

/// The signature of the statement with this keyword, in any letter case.
pub fn signature<S: Statement>(keyword: &str) -> Result<&'static Signature, String> {
    let mut signatures = S::SIGNATURES.iter();
    let found = signatures.find(|signature| signature.keyword.eq_ignore_ascii_case(keyword));
    found.ok_or_else(|| {
        unknown(
            "statement",
            keyword,
            S::SIGNATURES.iter().map(|s| s.keyword),
        )
    })
}

/// Reads one statement from its words.
pub fn parse<S: Statement>(words: &[&str], scope: &mut Scope) -> Result<S, String> {
    let (result, keyword, rest) = split_head(words)?;
    let signature = signature::<S>(keyword)?;
    let with_usage = |cause: String| format!("{cause}\n  usage: {signature}");

    let names = || signature.required.iter().chain(signature.optional).copied();
    let words: Vec<_> = rest.iter().map(|word| split_name(word)).collect();
    let mut given = words.iter().filter_map(|&(name, _)| name);
    if let Some(name) = given.find(|name| !names().any(|known| known.eq_ignore_ascii_case(name))) {
        return Err(with_usage(unknown("argument", name, names())));
    }
    let mut arguments = Arguments {
        result,
        words: &words,
        rest: words.iter(),
        scope,
    };
    let statement = S::build(signature.keyword, &mut arguments).map_err(with_usage)?;
    match (arguments.next_without_name(), arguments.result) {
        (Some(word), _) => Err(with_usage(format!(
            "{} is one argument too many",
            quote(word)
        ))),
        (_, Some(name)) => Err(with_usage(format!(
            "there is no handle to name {}",
            quote(name)
        ))),
        _ => Ok(statement),
    }
}

/// Splits words into the result's name, the keyword and the arguments. The `=` after the name
/// needs no spaces.
fn split_head<'w, 'a>(
    words: &'w [&'a str],
) -> Result<(Option<&'a str>, &'a str, &'w [&'a str]), String> {
    let (name, keyword, rest) = match words {
        [name, "=", keyword, rest @ ..] => (*name, *keyword, rest),
        [name, keyword, rest @ ..] if name.ends_with('=') => {
            (&name[..name.len() - 1], *keyword, rest)
        }
        [name, keyword, rest @ ..] if keyword.len() > 1 && keyword.starts_with('=') => {
            (*name, &keyword[1..], rest)
        }
        [] | [_, "="] => return Err("a statement is missing".into()),
        [first, rest @ ..] => match split_at_equals(first) {
            Some((name, keyword)) => (name, keyword, rest),
            None => return Ok((None, first, rest)),
        },
    };
    if !is_name(name) || name.eq_ignore_ascii_case("null") {
        return Err(format!("{} cannot be the name of a handle", quote(name)));
    }
    Ok((Some(name), keyword, rest))
}

/// Writes one statement, leaving out the arguments that have their default.
pub fn print(statement: &impl Statement, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    let mut outcome = Ok(());
    statement.fields(&mut |field| {
        if field.role == Role::Result {
            outcome = field.value.print(out).and_then(|()| out.write_str(" = "));
        }
    });
    outcome = outcome.and_then(|()| out.write_str(statement.keyword()));
    statement.fields(&mut |Field { name, role, value }| {
        let before: &[&str] = match role {
            Role::Required => &[" "],
            Role::Given => &[" ", name, "="],
            Role::Default | Role::Result => return,
        };
        outcome = outcome
            .and_then(|()| before.iter().try_for_each(|text| out.write_str(text)))
            .and_then(|()| value.print(out));
    });
    outcome
}

/// Declares an enum of [`Statement`]s.
///
/// Each variant has a keyword, `(required arguments)`, and perhaps `[optional arguments]` and
/// `-> the handle` that it defines. All become named fields.
///
/// ```
/// use lockstep::text::{self, Handle, Kind, Scope};
///
/// #[derive(Clone, Copy, Debug, PartialEq, Eq)]
/// pub enum File {}
/// impl Kind for File {
///     const NAME: &'static str = "file";
/// }
///
/// lockstep::statements! {
///     /// Calls of a small API.
///     pub enum Call {
///         /// Opens a file.
///         Open = "open" (path: std::ffi::CString) [mode: u32 = 0o644, create: bool] -> file: Handle<File>,
///         /// Closes it.
///         Close = "close" (file: Option<Handle<File>>),
///     }
/// }
///
/// let words = text::split(r#"log = open "a.txt" create=true"#).unwrap();
/// let call: Call = text::parse(&words, &mut Scope::default()).unwrap();
/// assert_eq!(call.to_string(), r#"file0 = open "a.txt" create=true"#);
/// ```
#[macro_export]
macro_rules! statements {
    (
        $(#[$attribute:meta])*
        $visibility:vis enum $name:ident {$(
            $(#[doc = $doc:literal])*
            $variant:ident = $keyword:literal
                ($($required:ident: $required_type:ty),* $(,)?)
                $([$($optional:ident: $optional_type:ty $(= $default:expr)?),* $(,)?])?
                $(-> $result:ident: $result_type:ty)?
        ),* $(,)?}
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, PartialEq, ::serde::Serialize, ::serde::Deserialize)]
        #[allow(missing_docs, reason = "each variant's text describes its fields")]
        $visibility enum $name {$(
            $(#[doc = $doc])*
            $variant {
                $($required: $required_type,)*
                $($($optional: $optional_type,)*)?
                $($result: $result_type,)?
            },
        )*}

        impl $crate::text::Statement for $name {
            const SIGNATURES: &'static [$crate::text::Signature] = &[$(
                $crate::text::Signature {
                    keyword: $keyword,
                    required: &[$(stringify!($required)),*],
                    optional: &[$($(stringify!($optional)),*)?],
                    result: &[$(stringify!($result))?],
                    doc: &[$($doc),*],
                },
            )*];

            fn keyword(&self) -> &'static str {
                match self {
                    $(Self::$variant { .. } => $keyword,)*
                }
            }

            fn build(
                keyword: &str,
                arguments: &mut $crate::text::Arguments<'_>,
            ) -> ::std::result::Result<Self, String> {
                Ok(match keyword {
                    $($keyword => Self::$variant {
                        $($required: arguments.required(stringify!($required))?,)*
                        $($($optional: arguments
                            .optional(stringify!($optional))?
                            .unwrap_or($crate::statements!(@default $optional_type $(= $default)?)),)*)?
                        $($result: arguments.result(),)?
                    },)*
                    _ => unreachable!("`{keyword}` has a signature"),
                })
            }

            fn fields(&self, visit: &mut dyn FnMut($crate::text::Field<'_>)) {
                use $crate::text::{Field, Role};
                match self {$(
                    Self::$variant { $($required,)* $($($optional,)*)? $($result,)? } => {
                        $(visit(Field { name: stringify!($required), role: Role::Required, value: $required });)*
                        $($(
                            let default: $optional_type = $crate::statements!(@default $optional_type $(= $default)?);
                            let role = if *$optional == default { Role::Default } else { Role::Given };
                            visit(Field { name: stringify!($optional), role, value: $optional });
                        )*)?
                        $(visit(Field { name: stringify!($result), role: Role::Result, value: $result });)?
                    }
                )*}
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, out: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                $crate::text::print(self, out)
            }
        }
    };
    (@default $type:ty = $default:expr) => { $default };
    (@default $type:ty) => { <$type>::default() };
}
