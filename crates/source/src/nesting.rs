//! Refuses code that nests so deeply that following it would overflow the stack or take minutes. Such a
//! file is read as plain lines.

use crate::{Facts, ParseError};

/// The parser recurses at each open bracket. Code that a person wrote stays far below this depth.
const MOST_BRACKETS: usize = 2_000;
/// Each operator in a chain such as `a + b + c` or `a.b().c()` nests the tree one level deeper.
const MOST_CHAINED: usize = 50_000;
/// These two limit a file's brackets and operators in all. They bound the depth of code that fools the estimate.
const MOST_OPENINGS: usize = 100_000;
const MOST_OPERATORS: usize = 400_000;
const OPERATORS: &[u8] = b"+-*/%!~&|^?.<=`:";
/// Many questions walk all regions around a line, so their cost grows with this depth.
const MOST_REGIONS_DEEP: usize = 1_000;

/// Words that nest without a bracket or an operator.
const NESTING_WORDS: [&str; 8] =
    ["else", "new ", "typeof ", "await ", "void ", "yield ", "do ", "keyof "];

/// Estimates the depth from the bytes alone, because parsing is what overflows.
pub(crate) fn check_text(text: &str) -> Result<(), &'static str> {
    let openings = memchr::memchr3_iter(b'(', b'[', b'{', text.as_bytes()).count();
    if text.len() <= MOST_CHAINED && openings <= MOST_BRACKETS {
        return Ok(());
    }
    if openings > MOST_OPENINGS
        || text.len() > MOST_OPERATORS
            && text.bytes().filter(|byte| OPERATORS.contains(byte)).count() > MOST_OPERATORS
    {
        return Err("it has too many brackets or operators");
    }
    let words: usize = NESTING_WORDS.iter().map(|word| text.matches(word).count()).sum();
    // A bracket in a string may hide real depth, and a stray quote may hide code, so both readings count.
    if words > MOST_CHAINED || is_deep(text.bytes()) || is_deep(outside_strings(text)) {
        return Err("it nests too deeply");
    }
    Ok(())
}

/// The bytes outside strings and comments. A regular expression, which only a parser can tell, counts as code.
fn outside_strings(text: &str) -> impl Iterator<Item = u8> {
    let mut rest = text.as_bytes();
    std::iter::from_fn(move || {
        let (&first, after) = rest.split_first()?;
        let end: &[u8] = match (first, after.first()) {
            (b'/', Some(b'/')) => b"\n",
            (b'/', Some(b'*')) => b"*/",
            (b'"' | b'\'' | b'`', _) => &rest[..1],
            _ => b"",
        };
        let mut length = 0;
        while !end.is_empty() && length < after.len() && !after[length..].starts_with(end) {
            if after[length] == b'\n' && matches!(first, b'"' | b'\'') {
                break;
            }
            length += 1 + usize::from(after[length] == b'\\');
        }
        rest = after.get(length + end.len()..).unwrap_or_default();
        Some(if end.is_empty() { first } else { b' ' })
    })
}

fn is_deep(mut bytes: impl Iterator<Item = u8>) -> bool {
    // The length of the chain at each open bracket.
    let (mut outer, mut chained): (Vec<usize>, usize) = (Vec::new(), 0);
    bytes.any(|byte| {
        match byte {
            b'(' | b'[' | b'{' => {
                chained += 1;
                outer.push(chained);
            }
            b')' | b']' | b'}' => chained = outer.pop().unwrap_or(chained),
            b';' | b',' => chained = outer.last().copied().unwrap_or(0),
            b'a'..=b'z' | b' ' => return false,
            _ => chained += usize::from(OPERATORS.contains(&byte)),
        }
        outer.len() > MOST_BRACKETS || chained > MOST_CHAINED
    })
}

pub(crate) fn check_regions(facts: Facts) -> Result<Facts, ParseError> {
    let mut depths = vec![0; facts.regions.len()];
    for (id, region) in facts.regions.iter().enumerate().skip(1) {
        depths[id] = depths[region.parent] + 1;
        if depths[id] > MOST_REGIONS_DEEP {
            return Err(ParseError {
                line: Some(region.line),
                cause: "it nests too deeply".to_owned(),
            });
        }
    }
    Ok(facts)
}
