//! A fault that a caller has thought of.

use std::sync::Arc;

use acm_base::prose::{MOST_QUOTED_CHARS, code, list, shorten};
use acm_base::{Error, Result};
use acm_source::{Source, Span, with_tree};
use oxc_span::GetSpan;

use crate::bindings::Bindings;
use crate::fault::{Detail, Slip};
use crate::quiet::Quiet;
use crate::{Behaviour, Circumstances, Edit, Fault, Group, Kind};

/// This outweighs any fault of our own.
const WEIGHT: i32 = 100;
const MOST_LINES_NAMED: usize = 8;

fn place_of(source: &Source, original: &str, line: Option<u32>) -> Result<Span> {
    // A caller writes a line break in one way, however the file is saved.
    let as_saved = original.replace("\r\n", "\n").replace('\n', "\r\n");
    let original = if source.text.contains(original) { original } else { &as_saved };
    let all =
        source.text.match_indices(original).map(|(at, it)| Span::sized(at as u32, it.len() as u32));
    let found =
        Vec::from_iter(all.filter(|it| line.is_none_or(|line| source.line_of(it.start) == line)));
    let (quoted, path) = (code(&shorten(original, MOST_QUOTED_CHARS)), &source.path);
    match found[..] {
        [only] => Ok(only),
        [] => Err(Error::invalid_input(
            format!(
                "`slips` names {quoted}, which is not in {path}{}.",
                line.map_or(String::new(), |it| format!(" on line {it}"))
            ),
            "Copy `original` from the file as it is now.",
        )),
        _ => {
            let lines = Vec::from_iter(found.iter().map(|it| source.line_of(it.start)));
            Err(Error::invalid_input(
                format!(
                    "`slips` names {quoted}, which {path} has on lines {}.",
                    list(&lines, MOST_LINES_NAMED)
                ),
                "Make `original` longer, or add its `line`.",
            ))
        }
    }
}

fn circumstances_of(source: &Source, span: Span) -> Circumstances {
    let found = with_tree(&source.path, &source.text, |program, _| {
        let bindings = Bindings::of(program);
        let nodes = bindings.semantic.nodes().iter().map(|it| it.kind());
        let around = Vec::from_iter(nodes.filter(|it| it.span().contains_inclusive(span)));
        Circumstances::of(&around, span, &Quiet::default())
    });
    found.unwrap_or_default()
}

/// `original` must be in the source once, or once on `line`.
pub fn proposed<'a>(
    source: &'a Source,
    original: &str,
    replacement: &str,
    line: Option<u32>,
) -> Result<Fault<'a>> {
    let span = place_of(source, original, line)?;
    let edit = Edit::new(span, replacement);
    let text = Edit::apply_to_whole(std::slice::from_ref(&edit), &source.text);
    if text == source.text || Source::new(&source.path, text).is_broken() {
        let quoted = code(&shorten(replacement, MOST_QUOTED_CHARS));
        return Err(Error::invalid_input(
            format!(
                "With the replacement {quoted}, {} is the same as before or does not parse.",
                source.path
            ),
            "Give a `replacement` that is other code, and valid in the place of `original`.",
        ));
    }
    let detail = Detail {
        kind: Kind::Proposed,
        span,
        line: source.line_of(span.start),
        last_line: source.line_of(span.end),
        behaviour: Behaviour::Computes(span),
        edit,
        circumstances: circumstances_of(source, span),
        region: source.facts().region_around(span),
        group: Group::Case(span),
        weight: WEIGHT,
        slip: Slip::Replaced,
        case: None,
        repeat: source.text[..span.start as usize].matches(span.source_text(&source.text)).count(),
        undoing: None,
    };
    Ok(Fault { source, detail: Arc::new(detail) })
}
