//! Splits a package script into commands and words, as a shell does. Nothing is expanded.

use std::iter::Peekable;
use std::str::Chars;

use acm_base::paths;
use acm_base::prose::shell_word;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Word {
    /// This is the word without its quotes.
    pub text: String,
    /// This is the word as it was written, so that a shell expands it as it would in the script.
    pub raw: String,
}

impl Word {
    /// Makes a word that is quoted so that no shell expands it.
    pub fn literal(text: &str) -> Self {
        Self { text: text.to_owned(), raw: shell_word(text) }
    }

    /// Gives the `NAME` of `NAME=value`.
    pub fn assigns(&self) -> Option<&str> {
        let (name, _) = self.text.split_once('=')?;
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        (is_name && !name.is_empty()).then_some(name)
    }

    /// Gives `jest` for both `jest` and `./node_modules/jest/bin/jest.js`.
    pub fn program(&self) -> &str {
        let name = paths::file_name(&self.text);
        let endings = [".js", ".mjs", ".cjs", ".cmd"];
        endings.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
    }

    /// A file of the project is no tool that we know, whatever its name.
    pub fn is_own_script(&self) -> bool {
        self.is_path() && !self.text.contains("node_modules") && !self.text.starts_with('/')
    }

    pub fn is_path(&self) -> bool {
        self.text.contains(['/', '\\'])
    }
}

pub(crate) fn line_of<'w>(words: impl IntoIterator<Item = &'w Word>) -> String {
    words.into_iter().map(|word| word.raw.as_str()).collect::<Vec<_>>().join(" ")
}

/// What joins a command to the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Joint {
    /// The joint is `&&`, `;` or a new line.
    #[default]
    Then,
    Or,
    Pipe,
}

/// One command of a script.
#[derive(Clone, Debug, Default)]
pub(crate) struct Step {
    pub joint: Joint,
    /// The words leave out the command's redirections.
    pub words: Vec<Word>,
    /// The text keeps the command's redirections.
    pub text: String,
    pub writes_a_file: bool,
    /// The command is in brackets or in the background, so later commands may not see what it sets.
    pub is_apart: bool,
}

pub(crate) fn steps_of(script: &str) -> Vec<Step> {
    let mut chars = script.chars().peekable();
    let (mut steps, mut step, mut depth) = (Vec::new(), Step::default(), 0_usize);
    let mut finish = |step: &mut Step, next: Joint| {
        let done = std::mem::replace(step, Step { joint: next, ..Step::default() });
        if !done.words.is_empty() {
            steps.push(Step { text: done.text.trim().to_owned(), ..done });
        }
    };
    while let Some(&c) = chars.peek() {
        if !ends_a_word(c) && c != '#' {
            let word = read_word(&mut chars);
            step.text += &word.raw;
            step.is_apart |= depth > 0;
            let names_a_stream =
                ["1", "2"].contains(&word.raw.as_str()) && chars.peek() == Some(&'>');
            if !names_a_stream {
                step.words.push(word);
            }
            continue;
        }
        chars.next();
        match c {
            '#' => while chars.next_if(|&c| c != '\n').is_some() {},
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            ';' | '\n' => finish(&mut step, Joint::Then),
            '|' if chars.next_if_eq(&'|').is_some() => finish(&mut step, Joint::Or),
            '|' => finish(&mut step, Joint::Pipe),
            '&' if chars.peek() == Some(&'>') => step.text.push(c),
            '&' => {
                step.is_apart |= chars.next_if_eq(&'&').is_none();
                finish(&mut step, Joint::Then);
            }
            '<' | '>' => read_redirection(c, &mut chars, &mut step),
            _ => step.text.push(' '),
        }
    }
    finish(&mut step, Joint::Then);
    steps
}

fn ends_a_word(c: char) -> bool {
    c.is_whitespace() || "&|;()<>".contains(c)
}

fn read_redirection(arrow: char, chars: &mut Peekable<Chars>, step: &mut Step) {
    let mut operator = arrow.to_string();
    while let Some(c) = chars.next_if(|c| ">& ".contains(*c)) {
        operator.push(c);
    }
    let target = read_word(chars);
    step.writes_a_file |= arrow == '>' && !operator.contains('&') && target.text != "/dev/null";
    step.text += &(operator + &target.raw);
}

fn read_word(chars: &mut Peekable<Chars>) -> Word {
    let mut word = Word::default();
    // This stack holds the closing character of each open quote or substitution.
    let mut open: Vec<char> = Vec::new();
    while let Some(c) = chars
        .next_if(|&c| !open.is_empty() || !ends_a_word(c) || c == '(' && word.raw.ends_with('$'))
    {
        word.raw.push(c);
        let inside = open.last().copied();
        if inside == Some(c) {
            open.pop();
            continue;
        }
        if inside == Some('\'') {
            word.text.push(c);
            continue;
        }
        match c {
            '\\' => {
                let escaped = chars.next();
                word.raw.extend(escaped);
                word.text.extend(escaped);
            }
            '\'' if inside == Some('"') => word.text.push(c),
            '\'' | '"' | '`' => open.push(c),
            '(' if word.raw.ends_with("$(") || inside == Some(')') => open.push(')'),
            _ => word.text.push(c),
        }
    }
    word
}

/// Whether `name` is in `names`, a list with spaces between its entries.
pub(crate) fn is_listed(name: &str, names: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_split_as_a_shell_splits_it() {
        for (script, expected) in [
            ("a b && c; d | e", "a,b c d e"),
            (r#"a 'b && \c' "it's" d\;e"#, r"a,b && \c,it's,d;e"),
            ("a $(b; c) d", "a,$b; c,d"),
            ("a > out.txt 2>&1 # b", "a"),
        ] {
            let words = |step: Step| step.words.into_iter().map(|word| word.text).collect();
            let steps: Vec<Vec<String>> = steps_of(script).into_iter().map(words).collect();
            let steps: Vec<String> = steps.iter().map(|words| words.join(",")).collect();
            assert_eq!(steps.join(" "), expected);
        }
    }
}
