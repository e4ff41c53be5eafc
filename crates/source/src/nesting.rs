//! Refuses code that nests so deeply that following it would overflow the stack or take minutes. Such a
//! file is read as plain lines.

use crate::Facts;

const MOST_BRACKETS: usize = 2_000;
/// Each operator in a chain such as `a + b + c` or `a.b().c()` nests the tree one level deeper.
const MOST_CHAINED: usize = 50_000;
const MOST_REGIONS_DEEP: usize = 1_000;

/// An estimate from the bytes alone, strings and comments included, because parsing is what overflows.
pub(crate) fn check_text(text: &str) -> Result<(), String> {
    // The length of the chain at each open bracket.
    let mut outer: Vec<usize> = Vec::new();
    let (mut chained, mut elses) = (0, 0);
    for (offset, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b'[' | b'{' => {
                chained += 1;
                outer.push(chained);
            }
            b')' | b']' | b'}' => chained = outer.pop().unwrap_or(chained),
            b';' | b',' => chained = outer.last().copied().unwrap_or(0),
            b'e' => elses += usize::from(text[offset..].starts_with("else")),
            _ => chained += usize::from(b"+-*/%!~&|^?.<=`".contains(&byte)),
        }
        if outer.len() > MOST_BRACKETS || chained.max(elses) > MOST_CHAINED {
            return Err("it nests too deeply".to_owned());
        }
    }
    Ok(())
}

pub(crate) fn check_regions(facts: Facts) -> Result<Facts, String> {
    let mut depths = vec![0; facts.regions.len()];
    for (id, region) in facts.regions.iter().enumerate().skip(1) {
        depths[id] = depths[region.parent] + 1;
        if depths[id] > MOST_REGIONS_DEEP {
            return Err(format!("line {}: it nests too deeply", region.line));
        }
    }
    Ok(facts)
}
