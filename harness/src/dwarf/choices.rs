//! Arguments that are one of a few words.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::{self, Argument, Scope};

macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident { $($(#[$meta:meta])* $variant:ident = $word:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum $name {
            $($(#[$meta])* $variant,)*
        }

        impl Argument for $name {
            fn parse(word: &str, _: &Scope) -> Result<Self, String> {
                match word.to_lowercase().as_str() {
                    $($word => Ok(Self::$variant),)*
                    _ => Err(format!("{} is not one of: {}", text::quote(word), [$($word),*].join(", "))),
                }
            }

            fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(out, "{self}")
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(match self {
                    $(Self::$variant => $word,)*
                })
            }
        }
    )*};
}

choices! {
    /// A pointer through which a function gives a result.
    #[derive(Default)]
    Output {
        /// It points to a variable.
        #[default]
        Given = "given",
        /// It is null.
        Null = "null",
    }

    /// One of the driver's two error handlers.
    Handler {
        /// The first.
        A = "a",
        /// The second.
        B = "b",
    }

    /// What can be said of a returned pointer without giving its address.
    Pointer {
        /// It is null.
        Null = "null",
        /// It is the handle that the call was given.
        Same = "same",
        /// It is no other live handle. Of an attribute, only that it is not null.
        New = "new",
        /// It is a live handle of something else.
        Alias = "alias",
    }

    /// A promise about memory that a library did not keep.
    Breach {
        /// A call that failed wrote an output argument.
        WroteOnFailure = "wrote_on_failure",
        /// A call wrote beside an output argument.
        WroteOutside = "wrote_outside",
        /// A call changed a string or buffer that it was given.
        ChangedInput = "changed_input",
        /// Bytes that were to last until the finish did not.
        ChangedResult = "changed_result",
        /// A callback or a result had a null pointer in place of a variable or of data.
        NullPointer = "null_pointer",
        /// An error had no function name, a libelf error, or a message before it was asked for.
        MalformedError = "malformed_error",
        /// The handler that a call gave back was never installed.
        UnknownHandler = "unknown_handler",
    }
}
