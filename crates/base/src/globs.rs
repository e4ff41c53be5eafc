use std::sync::{Arc, LazyLock};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Memo;

/// These two limits are far above any real list, and keep the time to compile one short.
const MOST_PATTERNS: usize = 5_000;
const MOST_BYTES: usize = 4_096;
/// The cache holds the lists of several repositories, and stays small in a server that runs for days.
const MOST_REMEMBERED: usize = 256;

/// Case-sensitive patterns over `/`-separated paths. `*` stops at a `/`, and a pattern that starts
/// with `!` takes matches away.
#[derive(Clone, Debug, Default)]
pub struct Globs {
    patterns: Vec<String>,
    set: Arc<GlobSet>,
}

impl Globs {
    /// The error for too many or too long patterns starts with this text.
    pub const PAST_LIMIT: &str = "it is past the limit";

    pub fn new(patterns: Vec<String>) -> Result<Self, String> {
        if patterns.len() > MOST_PATTERNS
            || patterns.iter().any(|pattern| pattern.len() > MOST_BYTES)
        {
            return Err(format!(
                "{} of {MOST_PATTERNS} globs in a list, and {MOST_BYTES} bytes in a glob",
                Self::PAST_LIMIT
            ));
        }
        static COMPILED: LazyLock<Memo<Result<Globs, String>>> =
            LazyLock::new(|| Memo::of_at_most(MOST_REMEMBERED));
        Result::clone(&COMPILED.get(&format!("{patterns:?}"), || Self::compile(patterns)))
    }

    fn compile(patterns: Vec<String>) -> Result<Self, String> {
        let mut set = GlobSetBuilder::new();
        for pattern in &patterns {
            let bare = pattern.trim_start_matches('!').trim_start_matches("./");
            let glob = GlobBuilder::new(&alternatives_as_braces(bare))
                .literal_separator(true)
                .empty_alternates(true)
                .backslash_escape(true)
                .build()
                .map_err(|error| format!("`{pattern}` is not a valid glob: {}", error.kind()))?;
            set.add(glob);
        }
        Ok(Self { patterns, set: Arc::new(set.build().map_err(|error| error.to_string())?) })
    }

    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    pub fn matches(&self, path: &str) -> bool {
        self.set.is_match(path) && self.specificity(path).is_some()
    }

    /// Counts the literal characters of the most specific pattern that matches.
    pub fn specificity(&self, path: &str) -> Option<usize> {
        let hits = self.set.matches(path);
        let patterns = hits.iter().map(|&index| &self.patterns[index]);
        if patterns.clone().any(|pattern| pattern.starts_with('!')) {
            return None;
        }
        patterns.map(|pattern| literal_length(pattern)).max()
    }
}

/// Rewrites the extglobs that runner configs are full of as braces. `+(a)` and `*(a)` then match `a` at
/// most once, which is how they are used. `(a|b)` is a choice too, and `(a)` is part of a name.
fn alternatives_as_braces(pattern: &str) -> String {
    let Some((before, (inner, after))) =
        pattern.split_once('(').and_then(|(before, rest)| Some((before, rest.split_once(')')?)))
    else {
        return pattern.to_owned();
    };
    let rest = alternatives_as_braces(after);
    let start = match before.strip_suffix(['@', '?', '+', '*']) {
        Some(start) => start,
        None if inner.contains('|') && !before.ends_with('!') => before,
        None => return format!("{before}({inner}){rest}"),
    };
    let or_nothing = if before.ends_with(['?', '*']) { "," } else { "" };
    format!("{start}{{{}{or_nothing}}}{rest}", inner.replace('|', ","))
}

fn literal_length(pattern: &str) -> usize {
    let mut depth = 0;
    let is_literal = |&c: &char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0 && !matches!(c, '*' | '}' | '/')
    };
    pattern.chars().filter(is_literal).count()
}

impl Serialize for Globs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.patterns.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Globs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(Vec::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn globs(patterns: &[&str]) -> Globs {
        Globs::new(patterns.iter().map(|&pattern| pattern.to_owned()).collect()).unwrap()
    }

    #[test]
    fn a_star_stops_at_a_slash() {
        assert!(globs(&["src/*.ts"]).matches("src/.a.ts"));
        assert!(!globs(&["src/*.ts"]).matches("src/a/b.ts"));
    }

    #[test]
    fn a_negated_pattern_takes_matches_away() {
        let set = globs(&["**/*.ts", "!**/keep.ts"]);
        assert!(set.matches("a/b.ts") && !set.matches("a/keep.ts"));
    }

    #[test]
    fn extglob_alternatives_work() {
        let set = globs(&["**/*.@(test|spec).ts?(x)"]);
        assert!(set.matches("a.spec.ts") && set.matches("b/a.test.tsx") && !set.matches("a.ts"));
        assert!(globs(&["(shop)/*.(test|spec).ts"]).matches("(shop)/a.spec.ts"));
    }
}
