//! Small helpers for the sentences in answers, and for keeping users' text inert inside them.

use std::fmt::Display;

/// A message quotes this much of a user's name, path or code: enough to find it, and about two lines.
pub const MOST_QUOTED_CHARS: usize = 200;

/// Writes "1 file" or "2 files".
pub fn count(n: usize, noun: &str) -> String {
    match (n, noun.strip_suffix("ry")) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{n} {stem}ries"),
        (_, None) => format!("{n} {noun}s"),
    }
}

/// Writes "a, b and 3 more".
pub fn list<T: Display>(items: &[T], most: usize) -> String {
    let shown: Vec<String> = items.iter().take(most).map(ToString::to_string).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Writes "3, 7-9" for ascending line numbers.
pub fn line_ranges(lines: &[u32], most: usize) -> String {
    let range = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let ranges: Vec<String> = lines.chunk_by(|a, b| a + 1 == *b).map(range).collect();
    list(&ranges, most)
}

pub fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Gives a program's output without its colours and other terminal controls.
pub fn plain(output: &str) -> String {
    // The library would drop tabs along with the controls.
    let pieces: Vec<String> = output.split('\t').map(strip_ansi_escapes::strip_str).collect();
    let mut text = pieces.join("\t");
    text.retain(|c| !c.is_control() || matches!(c, '\n' | '\t'));
    text.trim().to_owned()
}

/// Works like [`plain`], and also drops stack frames and blank lines.
pub fn without_stack(output: &str) -> String {
    let is_frame = |line: &str| line.starts_with(' ') && line.trim_start().starts_with("at ");
    let text = plain(output);
    let kept: Vec<&str> =
        text.lines().filter(|line| !is_frame(line) && !line.trim().is_empty()).collect();
    kept.join("\n")
}

pub fn nearest<'a>(given: &str, known: &[&'a str]) -> Option<&'a str> {
    let given = shorten(given, MOST_QUOTED_CHARS).to_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&given, &name.to_lowercase());
    known.iter().copied().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// Gives a run of at least `least` backticks that `text` cannot close.
pub fn fence_for(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// Writes `text` as a Markdown code span on one line.
pub fn code(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    let fence = fence_for(&text, 1);
    let pad = if text.starts_with('`') || text.ends_with('`') { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// Writes `text` as one word of a POSIX shell command.
pub fn shell_word(text: &str) -> String {
    // The library would quote every `--name=value`, and cmd.exe does not know those quotes.
    let is_safe = |part: &str| shlex::try_quote(part).is_ok_and(|quoted| quoted == part);
    if text.split('=').all(is_safe) {
        return text.to_owned();
    }
    // No argument of a program can hold a NUL, which is all that the library refuses.
    shlex::try_quote(&text.replace('\0', "")).unwrap_or_default().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_of_lines_become_ranges() {
        assert_eq!(line_ranges(&[1, 2, 3, 7, 9, 10], 5), "1-3, 7, 9-10");
        assert_eq!(line_ranges(&[1, 3, 5], 2), "1, 3 and 1 more");
    }

    #[test]
    fn text_cannot_leave_its_quotes() {
        assert_eq!(code("`a`\n# b"), "`` `a` # b ``");
        assert_eq!(shlex::split(&shell_word("it's $(x).ts")).unwrap(), ["it's $(x).ts"]);
    }
}
