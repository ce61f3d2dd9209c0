//! The list of APIs: the one place where a new one is registered.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::Api;
use crate::text::{self, Document, SyntaxError};

/// An API that is chosen at run time. [`with_api!`](crate::with_api) turns it into a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ApiName {
    /// The DWARF producer of elftoolchain's libdwarf
    Dwarf,
    /// HP's IA-64 unwinder, libuwx
    Uwx,
}

/// Evaluates an expression with `A` as the [`Api`] that an [`ApiName`] stands for.
#[macro_export]
macro_rules! with_api {
    ($name:expr, $api:ident => $body:expr) => {
        match $name {
            $crate::ApiName::Dwarf => {
                type $api = $crate::dwarf::Dwarf;
                $body
            }
            $crate::ApiName::Uwx => {
                type $api = $crate::uwx::Uwx;
                $body
            }
        }
    };
}

impl ApiName {
    /// Every API.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    /// The name of the API `A`.
    pub fn of<A: Api>() -> Self {
        Self::from_str(A::NAME, false).expect("every API is registered")
    }

    /// The API that the first line of a text of this format names.
    pub fn of_text(format: &str, text: &str) -> Result<Self, SyntaxError> {
        let document = Document::open(format, text)?;
        Self::from_str(document.api, true).map_err(|_| {
            let cause = text::unknown("API", document.api, Self::all().map(Self::as_str));
            document.header.error(cause)
        })
    }

    /// The name as it is typed.
    pub fn as_str(self) -> &'static str {
        with_api!(self, A => A::NAME)
    }
}

impl fmt::Display for ApiName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.as_str())
    }
}
