//! Many growing lists in one allocation.

use crate::store::{Full, Grown, Store};

/// The place of one list in its [`Lists`]. The default is the empty list.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct List {
    start: u32,
    end: u32,
    /// How many items after the end are set aside for the list.
    spare: u32,
}

impl List {
    #[inline]
    pub fn len(self) -> u32 {
        self.end - self.start
    }
}

/// An arena of append-only lists, each contiguous.
///
/// A list that is built in one go grows in place and wastes nothing. One that is extended after
/// another has begun moves to the end with room to double, so any order of calls takes linear time.
#[derive(Debug)]
pub(crate) struct Lists<T>(Store<T>);

impl<T> Default for Lists<T> {
    #[inline]
    fn default() -> Self {
        Self(Store::default())
    }
}

impl<T: Copy> Lists<T> {
    #[inline]
    pub fn get(&self, list: List) -> &[T] {
        self.0.slice(list.start..list.end)
    }

    /// Extends `list` by what `append` appends, which is nothing if it fails. A copy of `list` stays valid.
    #[inline(always)]
    pub fn extend<E: From<Full>>(
        &mut self,
        list: &mut List,
        append: impl FnOnce(&mut Store<T>) -> Result<(), E>,
    ) -> Result<(), E> {
        let added = self.0.len();
        append(&mut self.0)?;
        if list.end != added {
            if list.len() != 0 {
                return Ok(self.join(list, added)?);
            }
            list.start = added;
        }
        list.end = self.0.len();
        Ok(())
    }

    #[inline(always)]
    pub fn push(&mut self, list: &mut List, item: T) -> Grown {
        self.extend(
            list,
            #[inline(always)]
            |items| items.push(item),
        )
    }

    /// Joins the items from `added` on to a list that lies further back.
    #[cold]
    fn join(&mut self, list: &mut List, added: u32) -> Grown {
        let new = added..self.0.len();
        let (old, count) = (list.len(), new.end - new.start);
        if count <= list.spare {
            self.0.copy_within(new, list.end);
            self.0.truncate(added);
            list.end += count;
            list.spare -= count;
            return Ok(());
        }
        self.0.fill(self.0[list.start], 2 * old)?;
        self.0.copy_within(new, added + old);
        self.0.copy_within(list.start..list.end, added);
        *list = List {
            start: added,
            end: added + old + count,
            spare: old,
        };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The size of the arena after pushing to two lists in the order that `choose` gives.
    fn size_after(count: u32, choose: impl Fn(u32) -> usize) -> u32 {
        let mut arena = Lists::default();
        let mut lists = [List::default(); 2];
        for item in 0..count {
            arena.push(&mut lists[choose(item)], item).unwrap();
        }
        for (which, list) in lists.into_iter().enumerate() {
            let expected: Vec<_> = (0..count).filter(|&item| choose(item) == which).collect();
            assert_eq!(arena.get(list), expected);
        }
        arena.0.len()
    }

    #[test]
    fn lists_built_in_turn_waste_nothing() {
        assert_eq!(size_after(1000, |item| usize::from(item >= 400)), 1000);
    }

    #[test]
    fn interleaved_lists_double() {
        let each = 1 + 3 + 7 + 15;
        assert_eq!(size_after(30, |item| item as usize % 2), 2 * each);
    }
}
