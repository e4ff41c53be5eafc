//! The two ways in which test code can gain something and still catch what it did: a table gains rows, or an object
//! gains a key that no other code heeds.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{Code, TESTS_FOLLOW};

/// Data that is nested deeper than this counts as changed.
const MOST_DEPTH: usize = 64;

/// What some test code has gained. Whether that is harmless depends on the code around it.
#[derive(Clone, Default)]
pub struct Growth {
    /// Each is harmless if no code of the base has that word or that route.
    pub keys: BTreeSet<String>,
    /// The names of the lists with more members. Each is harmless if it is only used as a table.
    pub lists: BTreeSet<String>,
}

impl Growth {
    pub fn add(&mut self, more: Self) {
        self.keys.extend(more.keys);
        self.lists.extend(more.lists);
    }
}

impl Code {
    /// Whether `later` is the same head of a test or a loop, or has more rows in its table.
    pub fn is_head_of(&self, later: &Self) -> bool {
        self == later || self.table().is_some_and(|table| gains_rows(&self.0, &later.0, table))
    }

    /// For a declaration or a file of data, what `later` adds to it. It is `None` after any other edit.
    pub fn growth_into(&self, later: &Self) -> Option<Growth> {
        let mut keys = BTreeSet::new();
        let has_more_keys = gains_keys(&self.0, &later.0, &mut keys, MOST_DEPTH);
        // A row of a table looks like a pair, and never like a route.
        let may_be_rows = !has_more_keys || !keys.iter().all(|key| is_a_route(key));
        if may_be_rows && self.list().is_some_and(|list| gains_rows(&self.0, &later.0, list)) {
            return Some(Growth { lists: [self.0[0].clone()].into(), ..Growth::default() });
        }
        has_more_keys.then(|| Growth { keys, ..Growth::default() })
    }

    /// Whether it names `list` only to run a test or an assertion for each member. Any other list may hold exceptions,
    /// or the values that an assertion accepts.
    pub(super) fn only_loops_over(&self, list: &str, is_a_head: bool) -> bool {
        let is_of_tests = is_a_head || self.is_followed_by_tests() || self.asserts();
        let table = self.table().filter(|_| is_of_tests);
        let mut uses = self.0.iter().enumerate().filter(|(_, word)| *word == list);
        uses.all(|(at, _)| table == Some(at..at + 1))
    }

    pub(super) fn is_followed_by_tests(&self) -> bool {
        self.0.last().is_some_and(|it| it == TESTS_FOLLOW)
    }

    /// The list or the name that this code loops over, as in `each(rows)`, `for (row of rows)` and `rows.forEach`.
    fn table(&self) -> Option<Range<usize>> {
        let all = Vec::from_iter(pieces(&self.0));
        if let [table, [dot], [method], ..] = all[..]
            && dot == "."
            && ["forEach", "map"].contains(&method.as_str())
        {
            return Some(0..table.len());
        }
        let call = all.iter().position(|piece| piece[0] == "(")?;
        let before = all[..call].concat();
        let [_, inner @ .., _] = all[call] else { return None };
        let inner = Vec::from_iter(pieces(inner));
        let at = inner.iter().position(|piece| *piece == ["of"]).map_or(0, |of| of + 1);
        let start = before.len() + 1 + inner[..at].concat().len();
        let is_a_loop = before.iter().any(|it| it == "each" || it == "for");
        (is_a_loop && is_a_whole_value(&inner[at..])).then(|| start..start + inner[at].len())
    }

    /// The value of a declaration, or of a file of data.
    fn list(&self) -> Option<Range<usize>> {
        let all = Vec::from_iter(pieces(&self.0));
        let at = all.iter().position(|piece| *piece == ["="]).map_or(0, |equals| equals + 1);
        let start = all[..at].concat().len();
        is_a_whole_value(&all[at..]).then(|| start..start + all[at].len())
    }
}

/// Nothing but a type follows the first piece.
fn is_a_whole_value(pieces: &[&[String]]) -> bool {
    match pieces {
        [] => false,
        [_] => true,
        [_, next, ..] => *next == ["as"] || *next == ["satisfies"],
    }
}

/// Cuts `words` after each word that lies outside all brackets and quotes.
fn pieces(words: &[String]) -> impl Iterator<Item = &[String]> {
    let (mut depth, mut is_quoted) = (0_usize, false);
    words.split_inclusive(move |word| {
        match word.as_str() {
            "'" | "`" => is_quoted = !is_quoted,
            "(" | "[" | "{" if !is_quoted => depth += 1,
            ")" | "]" | "}" if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && !is_quoted
    })
}

fn members(words: &[String]) -> Vec<Vec<String>> {
    let all = Vec::from_iter(pieces(words));
    all.split(|piece| *piece == [","]).map(<[_]>::concat).filter(|it| !it.is_empty()).collect()
}

/// Whether `new` differs from `old` only in the list at `list`, and has all of its members.
fn gains_rows(old: &[String], new: &[String], list: Range<usize>) -> bool {
    let rows = |words: &[String]| match pieces(words).collect::<Vec<_>>()[..] {
        [[opening, inner @ .., _]] if opening == "[" => Some(BTreeSet::from_iter(members(inner))),
        _ => None,
    };
    let later =
        new.strip_prefix(&old[..list.start]).and_then(|it| it.strip_suffix(&old[list.end..]));
    rows(&old[list]).zip(later.and_then(rows)).is_some_and(|(was, is)| was.is_subset(&is))
}

/// Whether `new` is `old` with more members and providers. Their names are added to `keys`.
fn gains_keys(old: &[String], new: &[String], keys: &mut BTreeSet<String>, depth: usize) -> bool {
    if old == new || depth == 0 {
        return old == new;
    }
    let (was, is) = (Vec::from_iter(pieces(old)), without_new_providers(old, new, keys));
    was.len() == is.len()
        && was.into_iter().zip(is).all(|pair| match pair {
            (old, new) if old == new => true,
            ([opening, old @ .., _], [same, new @ .., _]) if opening == same => match &**opening {
                "(" => gains_keys(old, new, keys, depth - 1),
                "[" | "{" => gains_members(opening, old, new, keys, depth - 1),
                _ => false,
            },
            _ => false,
        })
}

fn gains_members(
    opening: &str,
    old: &[String],
    new: &[String],
    keys: &mut BTreeSet<String>,
    depth: usize,
) -> bool {
    let mut waiting = members(old).into_iter().peekable();
    let is_explained = |member: &Vec<String>| {
        waiting.next_if(|old| gains_keys(old, member, keys, depth)).is_some()
            || key_of(opening, member).map(|key| keys.insert(key)).is_some()
    };
    members(new).iter().all(is_explained) && waiting.next().is_none()
}

/// The key of a member of an object. In a list, that of a pair such as `[feeApiRef, api]`, or of a mock's handler.
fn key_of(opening: &str, member: &[String]) -> Option<String> {
    let words = Vec::from_iter(member.iter().map(String::as_str));
    let key = match (opening, &words[..]) {
        ("{", [key] | [key, ":" | "(", ..] | ["'", key, "'", ":", ..]) => key.to_string(),
        ("[", ["[", key, ",", ..]) => key.to_string(),
        ("[", [_, ".", _, "(", "'" | "`", address @ ..]) => route_in(address)?,
        _ => return None,
    };
    (!Code(member.to_vec()).patches()).then_some(key)
}

/// `/v1/fees` for the text `${host}/v1/fees/:id`.
fn route_in(address: &[&str]) -> Option<String> {
    let text = address.split(|it| ["'", "`"].contains(it)).next()?.concat();
    let path = text.rsplit('}').next()?.split([':', '*']).next()?.trim_end_matches('/');
    is_a_route(path).then(|| path.to_owned())
}

pub fn is_a_route(key: &str) -> bool {
    key.starts_with('/')
}

/// The pieces of `new`, apart from the tags of each provider that `old` lacks.
fn without_new_providers<'n>(
    old: &[String],
    new: &'n [String],
    keys: &mut BTreeSet<String>,
) -> Vec<&'n [String]> {
    let (all, mut kept, mut is_in_a_tag) = (Vec::from_iter(pieces(new)), Vec::new(), false);
    for (at, piece) in all.iter().enumerate() {
        let name = all[at + 1..].iter().map(|it| &it[0]).find(|it| *it != "/");
        let is_new =
            |name: &&String| *piece == ["<"] && name.ends_with("Provider") && !old.contains(name);
        if let Some(name) = name.filter(is_new) {
            keys.insert(name.clone());
            is_in_a_tag = true;
        }
        kept.extend((!is_in_a_tag).then_some(*piece));
        is_in_a_tag &= *piece != [">"];
    }
    kept
}
