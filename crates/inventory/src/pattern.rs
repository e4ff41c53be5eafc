use fancy_regex::{Regex, RegexBuilder};

/// A pattern for paths or titles needs far fewer steps. The limit stops one that would run for minutes.
const MOST_BACKTRACKS: usize = 100_000;

/// A JavaScript regular expression. A match that takes too long counts as none.
#[derive(Clone, Debug)]
pub struct Pattern(pub(crate) Regex);

impl Pattern {
    pub fn new(source: &str, flags: &str) -> Result<Self, String> {
        let flags: String = flags.chars().filter(|flag| "ims".contains(*flag)).collect();
        let source =
            if flags.is_empty() { source.to_owned() } else { format!("(?{flags}){source}") };
        RegexBuilder::new(&source)
            .backtrack_limit(MOST_BACKTRACKS)
            .build()
            .map(Self)
            .map_err(|error| error.to_string())
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.0.is_match(text).unwrap_or(false)
    }
}
