//! Reads `linguist-generated` in `.gitattributes`, with which a repository says that a tool wrote a file.

use std::sync::Arc;

use acm_base::paths;
use acm_base::text::MIB;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::Repository;

/// Compiles the patterns of one file. A negated pattern takes the attribute away again.
pub(crate) fn generated_patterns(text: &str) -> Option<Gitignore> {
    let mut patterns = GitignoreBuilder::new(".");
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with(['#', '!'])) {
        let split = match line.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"'),
            None => line.split_once(char::is_whitespace),
        };
        let Some((pattern, attributes)) = split else { continue };
        let negation = attributes.split_whitespace().rev().find_map(|attribute| match attribute {
            "linguist-generated" | "linguist-generated=true" => Some(""),
            "-linguist-generated" | "!linguist-generated" | "linguist-generated=false" => Some("!"),
            _ => None,
        });
        if let Some(negation) = negation {
            // Git passes over a malformed pattern too.
            drop(patterns.add_line(None, &format!("{negation}{pattern}")));
        }
    }
    patterns.build().ok().filter(|patterns| !patterns.is_empty())
}

impl Repository {
    pub fn is_marked_generated(&self, path: &str) -> bool {
        self.was_marked_generated(path, &|_| None)
    }

    /// `old_text` gives another text for some of the files of attributes. The nearest file with a pattern for `path`
    /// decides, and in it the last such pattern.
    pub fn was_marked_generated(
        &self,
        path: &str,
        old_text: &dyn Fn(&str) -> Option<String>,
    ) -> bool {
        let verdict_of = |dir| {
            let file = paths::join(dir, ".gitattributes");
            let patterns = match old_text(&file) {
                Some(text) => Arc::new(generated_patterns(&text)),
                None => {
                    self.generated.get(dir, || generated_patterns(&self.read(&file, MIB).ok()?))
                }
            };
            let found = Option::as_ref(&patterns)?.matched(paths::below(dir, path)?, false);
            (!found.is_none()).then(|| found.is_ignore())
        };
        paths::ancestors(paths::parent(path)).find_map(verdict_of) == Some(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_in_git() {
        let text = "# api/** linguist-generated\nclient/** linguist-generated=true\n\
            client/own.ts -linguist-generated\n*.pb.js text linguist-generated\nlib/ linguist-generated\n\
            \"a b.ts\" linguist-generated\n*.ts text";
        let patterns = generated_patterns(text).expect("there are patterns");
        for (path, is_generated) in [
            ("client/deep/a.ts", true),
            ("client/own.ts", false),
            ("src/user.pb.js", true),
            ("a b.ts", true),
            ("api/a.ts", false),
            ("lib/a.ts", false),
        ] {
            assert_eq!(patterns.matched(path, false).is_ignore(), is_generated, "{path}");
        }
    }
}
