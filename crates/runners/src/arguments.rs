//! Tells a runner's options, with their values, from the files and patterns among them.

use crate::shell::Word;

#[derive(Clone, Debug, Default)]
pub struct Argument {
    /// This is an option's long name, without dashes. A file or a pattern has none.
    pub name: Option<String>,
    pub values: Vec<String>,
    pub(crate) words: Vec<Word>,
}

/// How a runner reads its command line. Each list is names with spaces between them.
pub(crate) struct Syntax {
    /// This lists short and long names in pairs, such as `c=config`.
    pub short: &'static str,
    pub values: Values,
    /// These options take every word up to the next option.
    pub lists: &'static str,
    /// These options keep the runner waiting, or choose tests by something other than their names.
    pub choosers: &'static str,
}

/// Which options take the next word as their value.
pub(crate) enum Values {
    Only(&'static str),
    AllBut(&'static str),
}

/// `pass-with-no-tests` is `passWithNoTests`, and `coverage.enabled` is among `coverage`.
fn is_among(name: &str, names: &str) -> bool {
    let plain = |name: &str| name.replace('-', "").to_lowercase();
    let name = plain(name);
    let group = name.split('.').next().unwrap_or_default();
    names.split_whitespace().map(plain).any(|known| known == name || known == group)
}

impl Argument {
    pub(crate) fn option(name: &str, value: &str) -> Self {
        Self {
            name: Some(name.to_owned()),
            values: vec![value.to_owned()],
            words: vec![Word::literal(&format!("--{name}={value}"))],
        }
    }

    /// Whether this is one of the named options, or its `--no-` form.
    pub(crate) fn is_one_of(&self, names: &str) -> bool {
        let name = self.name.as_deref().map(|name| name.strip_prefix("no-").unwrap_or(name));
        name.is_some_and(|name| is_among(name, names))
    }
}

impl Syntax {
    pub const PLAIN: Self = Self { short: "", values: Values::AllBut(""), lists: "", choosers: "" };

    pub fn read(&self, words: &[Word]) -> Vec<Argument> {
        let mut arguments = Vec::new();
        let mut rest = words.iter().filter(|word| word.text != "--").peekable();
        while let Some(word) = rest.next() {
            let mut argument = Argument { words: vec![word.clone()], ..Argument::default() };
            if !word.text.starts_with('-') {
                argument.values.push(word.text.clone());
                arguments.push(argument);
                continue;
            }
            let mut parts = word.text.trim_start_matches('-').splitn(2, '=');
            let name = self.long_name(parts.next().unwrap_or_default());
            argument.values.extend(parts.next().map(str::to_owned));
            while let Some(value) = rest.next_if(|next| self.takes(name, &argument, next)) {
                argument.values.push(value.text.clone());
                argument.words.push(value.clone());
            }
            argument.name = Some(name.to_owned());
            arguments.push(argument);
        }
        arguments
    }

    fn long_name<'n>(&self, name: &'n str) -> &'n str {
        let mut pairs = self.short.split_whitespace().filter_map(|pair| pair.split_once('='));
        pairs.find(|(short, _)| *short == name).map_or(name, |(_, long)| long)
    }

    fn takes(&self, name: &str, so_far: &Argument, next: &Word) -> bool {
        if next.text.starts_with('-') {
            return false;
        }
        let takes_one = match self.values {
            Values::Only(names) => is_among(name, names),
            Values::AllBut(switches) => {
                let is_switch = name.starts_with("no-")
                    || is_among(name, switches)
                        && (!name.contains('.') || name.ends_with(".enabled"));
                !is_switch || ["true", "false"].contains(&next.text.as_str())
            }
        };
        takes_one && so_far.values.is_empty() || is_among(name, self.lists)
    }
}
