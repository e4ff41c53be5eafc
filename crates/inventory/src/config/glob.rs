//! Turns the globs of runner configs into regular expressions, for what [`acm_base::Globs`] cannot say:
//! groups, repeats, `!(…)` and matching in any case.

use std::sync::{Arc, LazyLock};

use acm_base::Memo;

use crate::Pattern;

/// Each `!(…)` doubles the expression after it, and each group is one more level of recursion.
const MOST_NEGATIONS: usize = 4;
const MOST_GROUPS: usize = 64;
/// The cache holds the globs of several repositories, and stays small in a server that runs for days.
const MOST_REMEMBERED: usize = 256;
const ANY_NAME: &str = "[^/]*";

/// The library that a runner matches with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    /// Jest and Vitest use this one, in which `(a|b)` is a group.
    Picomatch,
    /// Mocha and most others use this one, in which a bracket with no sign before it is part of a name.
    Minimatch,
    /// Playwright uses this one, which ignores case.
    MinimatchInAnyCase,
}

pub(super) fn compiled(glob: &str, dialect: Dialect) -> Result<Arc<Pattern>, String> {
    static COMPILED: LazyLock<Memo<Result<Arc<Pattern>, String>>> =
        LazyLock::new(|| Memo::of_at_most(MOST_REMEMBERED));
    let compile = || {
        if glob.matches("!(").count() > MOST_NEGATIONS
            || glob.matches(['(', '{']).count() > MOST_GROUPS
        {
            return Err(format!("`{glob}` has too many groups"));
        }
        let flags = if dialect == Dialect::MinimatchInAnyCase { "i" } else { "" };
        let pattern = Pattern::new(&format!("^{}$", dialect.translate(glob, true)), flags);
        pattern.map(Arc::new).map_err(|_| format!("`{glob}` is not a valid glob"))
    };
    Result::clone(&COMPILED.get(&format!("{dialect:?} {glob}"), compile))
}

impl Dialect {
    /// `is_whole` is false inside a group, where more of the path may follow.
    fn translate(self, glob: &str, is_whole: bool) -> String {
        let (mut regex, mut rest) = (String::new(), glob);
        while !rest.is_empty() {
            if let Some((choices, after)) = rest.strip_prefix('!').and_then(|it| group(it, '(')) {
                return regex + &self.all_but(&choices, after, is_whole);
            }
            let before = &glob[..glob.len() - rest.len()];
            let (part, after) = self.first_part(rest, before.is_empty() || before.ends_with('/'));
            regex += &part;
            rest = after;
        }
        regex
    }

    /// Translates the first part of `glob`, and also gives the text after that part.
    fn first_part(self, glob: &str, starts_a_name: bool) -> (String, &str) {
        let mut chars = glob.chars();
        let (first, rest) = (chars.next().unwrap_or_default(), chars.as_str());
        if "@?+*".contains(first)
            && let Some((choices, after)) = group(rest, '(')
        {
            let repeat = first.to_string().replace('@', "");
            return (self.one_of(&choices) + &repeat, after);
        }
        if self == Self::Picomatch
            && let Some((choices, after)) = group(glob, '(')
        {
            // As in a regular expression, a `?` or a `+` after the group repeats it.
            let repeats = after.starts_with(['?', '+']) && !after[1..].starts_with('(');
            let (repeat, after) = after.split_at(usize::from(repeats));
            return (self.one_of(&choices) + repeat, after);
        }
        if let Some((choices, after)) = group(glob, '{').filter(|(choices, _)| choices.len() > 1) {
            return (self.one_of(&choices), after);
        }
        if let Some(class) = class(glob) {
            return class;
        }
        if starts_a_name && let Some(after) = glob.strip_prefix("**/") {
            return ("(?:[^/]*/)*".to_owned(), after);
        }
        match (first, rest) {
            ('*', "*") if starts_a_name => (".*".to_owned(), ""),
            ('*', _) => (ANY_NAME.to_owned(), rest),
            ('?', _) => ("[^/]".to_owned(), rest),
            _ => (fancy_regex::escape(&first.to_string()).into_owned(), rest),
        }
    }

    fn one_of(self, choices: &[&str]) -> String {
        let each: Vec<String> = choices.iter().map(|it| self.translate(it, false)).collect();
        format!("(?:{})", each.join("|"))
    }

    /// Translates `!(choices)after`. Picomatch mostly refuses every name that only starts with one of the
    /// choices.
    fn all_but(self, choices: &[&str], after: &str, is_whole: bool) -> String {
        let (refused, tail) = (self.one_of(choices), self.translate(after, is_whole));
        let is_extension = after.strip_prefix('.').is_some_and(|it| !it.contains(['.', '/']));
        let has_star = choices.iter().any(|choice| choice.contains('*'));
        let end = if is_whole { "$" } else { "" };
        let ahead = if self != Self::Picomatch || after.is_empty() {
            format!("{tail}{end}")
        } else if has_star && is_extension {
            tail.clone()
        } else {
            String::new()
        };
        format!("(?!{refused}{ahead}){ANY_NAME}{tail}")
    }
}

/// Splits the `(a|b)` or `{a,b}` at the start of `text` into its choices, and also gives what follows it.
fn group(text: &str, opening: char) -> Option<(Vec<&str>, &str)> {
    let (closing, separator) = if opening == '(' { (')', '|') } else { ('}', ',') };
    let inner = text.strip_prefix(opening)?;
    let (mut choices, mut start, mut depth, mut is_in_class) = (Vec::new(), 0, 0_usize, false);
    for (at, c) in inner.char_indices() {
        if is_in_class || c == '[' {
            is_in_class = c != ']';
        } else if depth == 0 && (c == separator || c == closing) {
            choices.push(&inner[start..at]);
            start = at + 1;
            if c == closing {
                return Some((choices, &inner[start..]));
            }
        } else if c == '(' || c == '{' {
            depth += 1;
        } else if c == ')' || c == '}' {
            depth = depth.saturating_sub(1);
        }
    }
    None
}

/// Translates the `[a-z]` or `[!a]` at the start of `text`. A `]` that comes first is a member.
fn class(text: &str) -> Option<(String, &str)> {
    let inner = text.strip_prefix('[')?;
    let (negation, inner) = inner.strip_prefix(['!', '^']).map_or(("", inner), |it| ("^/", it));
    let (end, _) = inner.char_indices().skip(1).find(|&(_, c)| c == ']')?;
    let members = inner[..end].replace('[', "\\[").replace(']', "\\]");
    Some((format!("[{negation}{members}]"), &inner[end + 1..]))
}

#[cfg(test)]
mod tests {
    use super::Dialect::{Minimatch, MinimatchInAnyCase, Picomatch};
    use super::*;

    #[test]
    fn each_dialect_matches_as_its_library_does() {
        let cases = [
            (Picomatch, "**/*.(test|spec).js", "a/b.spec.js", "b.unit.js"),
            (Picomatch, "*.ts(x)?", "a.ts", "a.tsxx"),
            (Picomatch, "+(*.)+(spec|test).@(j|t)s", "a.b.test.ts", "test.ts"),
            (Picomatch, "(a/*.(j|t)s|**/b/*.{c,d})", "x/b/y.d", "x/a/y.js"),
            (Picomatch, "!(old).js", "new.js", "older.js"),
            (Picomatch, "!(*.d).ts", "a.db.ts", "a.d.ts"),
            (Minimatch, "!(old).js", "older.js", "old.js"),
            (Minimatch, "(shop)/[!a]*/**", "(shop)/b/c/d", "shop/b/c"),
            (Minimatch, "[[]id[]]/?(é)", "[id]/é", "i/é"),
            (Minimatch, "a(/{b}", "a(/{b}", "a/b"),
            (MinimatchInAnyCase, "**/*.spec.ts", "A.Spec.ts", "a.spec.tsx"),
        ];
        for (dialect, glob, matched, other) in cases {
            let pattern = compiled(glob, dialect).unwrap();
            assert!(pattern.is_match(matched) && !pattern.is_match(other), "{glob}");
        }
    }

    #[test]
    fn a_glob_that_would_take_too_long_is_refused() {
        assert!(compiled(&"!(a)".repeat(40), Minimatch).is_err());
        assert!(compiled(&"(".repeat(4000), Picomatch).is_err());
    }
}
