//! Whether some data of a test only gains members. A new row or a new field takes nothing from what the test catches.

use super::Code;

/// What may be added to a list.
#[derive(Clone, Copy, PartialEq)]
enum Gains {
    AnyRow,
    /// A further plain value may be one more that an assertion accepts.
    Records,
}

impl Code {
    /// Whether this declares data and no function, and `later` has all of its members.
    pub(super) fn is_data_that_grows_into(&self, later: &Self) -> bool {
        !self.0.iter().any(|it| it == ">" || it == "function")
            && grows(&self.0, &later.0, Gains::Records)
    }

    /// Whether `later` is the same head of a test or a loop, or has more rows in its table.
    pub fn is_head_of(&self, later: &Self) -> bool {
        let has_a_table = self.words().any(|it| ["each", "for", "forEach"].contains(&it));
        self == later || has_a_table && grows(&self.0, &later.0, Gains::AnyRow)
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

fn grows(old: &[String], new: &[String], gains: Gains) -> bool {
    let mut later = pieces(new);
    pieces(old).all(|piece| later.next().is_some_and(|it| piece_grows(piece, it, gains)))
        && later.next().is_none()
}

fn piece_grows(old: &[String], new: &[String], gains: Gains) -> bool {
    if old == new {
        return true;
    }
    let ([opening, old @ .., _], [same, new @ .., _]) = (old, new) else { return false };
    let (was, is) = (members(old), members(new));
    let mut added = is.iter().filter(|it| !was.contains(it));
    match opening.as_str() {
        _ if opening != same => false,
        "(" => grows(old, new, gains),
        "[" => {
            was.iter().all(|it| is.contains(it))
                && added.all(|it| gains == Gains::AnyRow || it[0] == "[" || it[0] == "{")
        }
        // A spread or a second key of the same name could replace a member.
        "{" => {
            let lives_on = |member: &Vec<String>| {
                let last = is.iter().rfind(|it| it.get(..2) == member.get(..2) || it[0] == ".");
                is.contains(member) && last.is_none_or(|it| was.contains(it))
                    || last.is_some_and(|it| grows(member, it, gains))
            };
            was.iter().all(lives_on)
        }
        _ => false,
    }
}
