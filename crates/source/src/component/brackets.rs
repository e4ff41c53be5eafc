//! Finds the outermost level of JavaScript that is not parsed yet, since a template must be cut up first.

/// After one of these, a slash starts a regular expression.
const BEFORE_A_PATTERN: &[u8] = b"(,=:[!&|?{;";

/// The bytes outside all brackets, strings and comments, with their offsets. The outermost opening brackets are
/// among them, and so is a closing bracket that nothing opened.
pub(super) fn outermost(code: &str) -> impl Iterator<Item = (usize, u8)> {
    let bytes = code.as_bytes();
    let (mut open, mut at, mut last) = (Vec::new(), 0, b'(');
    std::iter::from_fn(move || {
        loop {
            let (start, byte, is_outside) = (at, *bytes.get(at)?, open.is_empty());
            at += 1;
            if open.last() == Some(&b'`') {
                match byte {
                    b'\\' => at += 1,
                    b'`' => drop(open.pop()),
                    b'$' if bytes.get(at) == Some(&b'{') => {
                        open.push(b'{');
                        at += 1;
                    }
                    _ => {}
                }
                last = byte;
                continue;
            }
            let end_of =
                |mark: &str| code[at..].find(mark).map_or(code.len(), |it| at + it + mark.len());
            match (byte, bytes.get(at)) {
                (b'/', Some(b'/')) => at = end_of("\n"),
                (b'/', Some(b'*')) => at = end_of("*/"),
                _ => {
                    let is_pattern = byte == b'/' && BEFORE_A_PATTERN.contains(&last);
                    match byte {
                        b'(' | b'[' | b'{' | b'`' => open.push(byte),
                        b')' | b']' | b'}' => drop(open.pop()),
                        _ => {}
                    }
                    if is_pattern || matches!(byte, b'"' | b'\'') {
                        at = end_of_literal(bytes, start);
                    }
                    if !byte.is_ascii_whitespace() {
                        last = byte;
                    }
                    if is_outside {
                        return Some((start, byte));
                    }
                }
            }
        }
    })
}

/// The end of a string or a regular expression. One that its line does not close is taken for a single character.
fn end_of_literal(bytes: &[u8], start: usize) -> usize {
    let (mut at, mut is_in_class) = (start + 1, false);
    while let Some(&byte) = bytes.get(at).filter(|byte| **byte != b'\n') {
        if byte == bytes[start] && !is_in_class {
            return at + 1;
        }
        if bytes[start] == b'/' && matches!(byte, b'[' | b']') {
            is_in_class = byte == b'[';
        }
        at += 1 + usize::from(byte == b'\\');
    }
    start + 1
}

/// The offsets at which `word` stands on the outermost level, after white space.
pub(super) fn keyword<'c>(code: &'c str, word: &'c str) -> impl Iterator<Item = usize> + 'c {
    let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let gaps = outermost(code).filter(|(_, byte)| byte.is_ascii_whitespace());
    gaps.map(|(at, _)| at + 1).filter(move |&at| {
        code[at..].strip_prefix(word).is_some_and(|rest| !rest.starts_with(is_name))
    })
}

/// Whether all of `code` is one function.
pub(super) fn is_function(code: &str) -> bool {
    let first_operator = outermost(code).find(|(_, byte)| b"=?&|;".contains(byte));
    first_operator.is_some_and(|(at, _)| code[at..].starts_with("=>"))
        || ["function ", "function(", "async function"].iter().any(|start| code.starts_with(start))
}

/// Whether it is a name, or a member such as `a.b[c]`.
pub(super) fn is_path(code: &str) -> bool {
    let is_of_a_path = |(at, byte): (usize, u8)| {
        byte.is_ascii_alphanumeric()
            || !byte.is_ascii()
            || b"_$.[(".contains(&byte)
            || code[at..].starts_with("?.")
    };
    !code.ends_with(')') && outermost(code).all(is_of_a_path)
}
