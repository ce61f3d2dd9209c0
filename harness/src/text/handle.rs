//! Names for what one statement makes and later ones use.

use std::collections::HashMap;
use std::fmt::{self, Debug};
use std::marker::PhantomData;

use foldhash::fast::RandomState;
use serde::{Deserialize, Serialize};

use super::{Argument, quote, unknown};

/// The number of a handle. Each is defined once in a scenario, and all kinds share one series
/// from 0, so a driver can keep them in a vector.
pub type HandleId = u32;

/// A kind of handle.
pub trait Kind: Copy + Debug + Eq {
    /// The kind's name in messages, and the stem of printed handles.
    const NAME: &'static str;
}

/// Stands for the result of an earlier statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Handle<K>(HandleId, PhantomData<K>);

impl<K: Kind> Handle<K> {
    /// The handle with this number.
    pub fn new(id: HandleId) -> Self {
        Self(id, PhantomData)
    }

    /// Its number, as an index.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl<K: Kind> fmt::Display for Handle<K> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(K::NAME)?;
        out.write_str(itoa::Buffer::new().format(self.0))
    }
}

/// The kind of a handle, from its printed name: all that comes before its number.
pub fn kind_of_handle(name: &str) -> &str {
    &name[..name
        .find(|c: char| c.is_ascii_digit())
        .unwrap_or(name.len())]
}

impl<K: Kind> Argument for Handle<K> {
    fn parse(word: &str, scope: &Scope) -> Result<Self, String> {
        match scope.names.get(word) {
            Some(&(id, kind)) if kind == K::NAME => Ok(Self::new(id)),
            Some((_, kind)) => Err(format!(
                "{} is a handle of kind {kind}, not {}",
                quote(word),
                K::NAME
            )),
            None => {
                let mut names: Vec<_> = scope.names.keys().map(Box::as_ref).collect();
                names.sort_unstable();
                Err(unknown("handle", word, names))
            }
        }
    }

    fn print(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }

    fn handle(&self) -> Option<HandleId> {
        Some(self.0)
    }
}

/// The handles that a text has named so far. A name that is given again means the newer handle.
#[derive(Debug, Default)]
pub struct Scope {
    names: HashMap<Box<str>, (HandleId, &'static str), RandomState>,
    count: HandleId,
}

impl Scope {
    pub(super) fn define<K: Kind>(&mut self, name: Option<&str>) -> Handle<K> {
        let id = self.count;
        self.count += 1;
        if let Some(name) = name {
            self.names.insert(name.into(), (id, K::NAME));
        }
        Handle::new(id)
    }
}
