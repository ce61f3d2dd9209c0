//! Linking DIEs. Each has a letter for its tag, and `r(a b)` is `r` with two children.

use std::collections::HashMap;

use proptest::prelude::*;

use crate::support::*;

struct Letters {
    producer: Producer,
    dies: HashMap<char, DieId>,
}

fn resolve<A, B>(link: Link<A>, find: impl Fn(A) -> B) -> Link<B> {
    match link {
        Link::Parent(die) => Link::Parent(find(die)),
        Link::Child(die) => Link::Child(find(die)),
        Link::Left(die) => Link::Left(find(die)),
        Link::Right(die) => Link::Right(find(die)),
    }
}

impl Letters {
    /// Builds trees such as `r(a b) x`. Those at the top are not siblings, and `r` is the root.
    fn new(forest: &str) -> Self {
        let mut letters = Self {
            producer: Producer::new(X86),
            dies: HashMap::new(),
        };
        let (mut parents, mut latest) = (Vec::new(), ' ');
        for letter in forest.chars() {
            match letter {
                '(' => parents.push(latest),
                ')' => _ = parents.pop(),
                ' ' => {}
                _ => {
                    letters = letters.with(letter, parents.last().copied().map(Link::Parent));
                    latest = letter;
                }
            }
        }
        letters.producer.set_root(letters.dies[&'r']).unwrap();
        letters
    }

    fn with(mut self, letter: char, link: impl Into<Option<Link<char>>>) -> Self {
        let link = link
            .into()
            .map(|link| resolve(link, |other| self.dies[&other]));
        self.dies.insert(
            letter,
            self.producer.new_die(Tag(letter.into()), link).unwrap(),
        );
        self
    }

    fn try_link(&mut self, letter: char, link: Link<char>) -> Result<()> {
        self.producer
            .link(self.dies[&letter], resolve(link, |other| self.dies[&other]))
    }

    fn link(mut self, letter: char, link: Link<char>) -> Self {
        self.try_link(letter, link).unwrap();
        self
    }

    fn shape(mut self) -> String {
        let sections = self.producer.finish().unwrap();
        let (mut shape, mut depth) = (String::new(), 0);
        for entry in entries(&sections) {
            match usize::try_from(depth - entry.depth()) {
                Ok(closed) => shape += &(")".repeat(closed) + " "),
                Err(_) => shape += "(",
            }
            shape.push(entry.tag().0 as u8 as char);
            depth = entry.depth();
        }
        shape[1..].to_owned() + &")".repeat(depth as usize)
    }
}

#[test]
fn defect_link_left_drops_siblings() {
    assert_eq!(
        Letters::new("r(a c)").with('b', Link::Left('a')).shape(),
        "r(a b c)"
    );
}

#[test]
fn defect_link_right_loses_die() {
    assert_eq!(
        Letters::new("r(b)").with('a', Link::Right('b')).shape(),
        "r(a b)"
    );
    assert_eq!(
        Letters::new("r(a c)").with('b', Link::Right('c')).shape(),
        "r(a b c)"
    );
}

#[test]
fn defect_link_move_duplicates() {
    assert_eq!(
        Letters::new("r(p(a b) q)")
            .link('b', Link::Parent('q'))
            .shape(),
        "r(p(a) q(b))"
    );
}

#[test]
fn defect_link_same_parent() {
    assert_eq!(
        Letters::new("r(a)").link('a', Link::Parent('r')).shape(),
        "r(a)"
    );
}

#[test]
fn defect_link_cycle() {
    let mut letters = Letters::new("r(a b(c))");
    let cycles = [
        ('r', Link::Parent('a')),
        ('a', Link::Left('c')),
        ('c', Link::Child('a')),
        ('b', Link::Right('b')),
    ];
    for (letter, link) in cycles {
        assert_eq!(
            letters.try_link(letter, link),
            Err(Error::Cycle(letters.dies[&letter]))
        );
    }
    assert_eq!(letters.shape(), "r(a b(c))");
}

#[test]
fn quirk_link_replaces() {
    assert_eq!(
        Letters::new("r(a b) x").link('r', Link::Child('x')).shape(),
        "r(x)"
    );
    assert_eq!(
        Letters::new("r(a b) x").link('a', Link::Right('x')).shape(),
        "r(a x)"
    );
    assert_eq!(
        Letters::new("r(a) x(b c d)")
            .link('c', Link::Parent('r'))
            .shape(),
        "r(a c d)"
    );
}

#[test]
fn no_link_changes_nothing() {
    let mut letters = Letters::new("r(a b)");
    letters.producer.link(letters.dies[&'a'], None).unwrap();
    assert_eq!(letters.shape(), "r(a b)");
}

#[test]
fn the_unit_is_the_run_of_the_latest_root() {
    let mut letters = Letters::new("r(a b(x) c)");
    letters.producer.set_root(letters.dies[&'b']).unwrap();
    assert_eq!(letters.shape(), "b(x) c");
}

/// The same rules on plain lists of siblings, each with its parent if it has one.
#[derive(Clone)]
struct Model(Vec<(Option<char>, Vec<char>)>);

impl Model {
    /// The list that holds a DIE, and its position there.
    fn find(&self, die: char) -> (usize, usize) {
        let mut lists = self.0.iter().enumerate();
        lists
            .find_map(|(list, (_, dies))| Some((list, dies.iter().position(|&it| it == die)?)))
            .unwrap()
    }

    fn children(&self, die: char) -> &[char] {
        self.0
            .iter()
            .find(|list| list.0 == Some(die))
            .map_or(&[], |list| &list.1)
    }

    fn has_predecessor(&self, die: char) -> bool {
        let (list, position) = self.find(die);
        position > 0 || self.0[list].0.is_some()
    }

    fn run(&self, die: char) -> String {
        let (list, position) = self.find(die);
        let show = |&die: &char| match self.children(die) {
            [] => die.to_string(),
            [first, ..] => format!("{die}({})", self.run(*first)),
        };
        self.0[list].1[position..]
            .iter()
            .map(show)
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Applies a link, unless it makes a cycle.
    fn link(&mut self, die: char, link: Link<char>) -> bool {
        let alone = !self.has_predecessor(die) && self.0[self.find(die).0].1.len() == 1;
        let goes_before =
            matches!(link, Link::Right(right) if alone && self.has_predecessor(right));
        let (moved, anchor) = match link {
            Link::Right(other) if goes_before => (die, other),
            Link::Parent(other) | Link::Left(other) => (die, other),
            Link::Child(other) | Link::Right(other) => (other, die),
        };
        if self.run(moved).contains(anchor) {
            return false;
        }
        let (list, position) = self.find(moved);
        let run = self.0[list].1.split_off(position);
        let (list, position) = self.find(anchor);
        let children = self.0.iter().position(|list| list.0 == Some(anchor));
        match (link, children) {
            (Link::Parent(_), Some(children)) => self.0[children].1.extend(run),
            (Link::Parent(_) | Link::Child(_), _) => {
                children.into_iter().for_each(|old| self.0[old].0 = None);
                self.0.push((Some(anchor), run));
            }
            (Link::Left(_), _) => _ = self.0[list].1.splice(position + 1..position + 1, run),
            _ if goes_before => self.0[list].1.insert(position, die),
            _ => {
                let dropped = self.0[list].1.splice(position + 1.., run).collect();
                self.0.push((None, dropped));
            }
        }
        true
    }
}

fn any_link() -> impl Strategy<Value = (char, Link<char>)> {
    let letter = || prop::char::range('k', 'r');
    let kinds = [Link::Parent, Link::Child, Link::Left, Link::Right];
    (letter(), 0..4usize, letter()).prop_map(move |(die, kind, other)| (die, kinds[kind](other)))
}

proptest! {
    #![proptest_config(crate::round_trip::seeded(400))]

    #[test]
    fn links_do_what_they_do_to_plain_lists(links in prop::collection::vec(any_link(), 0..40), root in prop::char::range('k', 'r')) {
        let mut letters = Letters::new("k l m n o p q r");
        let mut model = Model(('k'..='r').map(|die| (None, vec![die])).collect());
        for (die, link) in links {
            prop_assert_eq!(letters.try_link(die, link).is_ok(), model.link(die, link));
        }
        letters.producer.set_root(letters.dies[&root]).unwrap();
        prop_assert_eq!(letters.shape(), model.run(root));
    }
}
