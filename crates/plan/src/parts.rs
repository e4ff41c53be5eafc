//! The faults of a work item, by the function or route that a test must set off to meet them.

use acm_base::Result;
use acm_base::prose::{code, list, shorten};
use acm_faults::{Behaviour, Fault, Kind};
use acm_source::{Calls, Holder, Source, Span};
use serde::Serialize;

use crate::approach::Approaches;
use crate::faults::Task;

const MOST_MEMBERS: usize = 15;
const BASE_CHARS: usize = 600;
const MEMBER_CHARS: usize = 40;

#[derive(Serialize)]
pub(crate) struct Part {
    /// Code at the top of a module has no name.
    pub name: Option<String>,
    #[serde(skip)]
    pub span: Span,
    /// The callers from what a test sets off, down to this part. The list is empty where a test sets off the part
    /// itself.
    way: Vec<String>,
    /// The line at which the mirrored test calls the start of that way, and how.
    precedent: Option<(u32, String)>,
    faults: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    /// What a comment that dismisses it must name.
    kind: Kind,
    /// A fault that was tried has its id, by which it can be dismissed.
    id: Option<String>,
    description: String,
    hint: Option<String>,
    /// What a change has replaced, on one line.
    base_code: Option<String>,
    /// The members and arguments whose own faults the same assertion must catch.
    members: String,
    /// Where a test can see the state that the code sets.
    signs: Vec<String>,
}

/// A test that exists, and its calls.
pub(crate) type Mirror<'m> = (&'m Source, &'m Calls);

fn precedent(start: &Holder, (test, calls): Mirror) -> Option<(u32, String)> {
    let Holder::Function { name, .. } = start else { return None };
    let site = calls.sites.iter().find(|site| site.name == *name && !site.receiver.is_empty())?;
    let callee_end = site.arguments.first().map_or(site.span.end, |first| first.span.start);
    let callee = test.excerpt(Span::new(site.span.start, callee_end));
    Some((site.line, callee.trim_end_matches(['(', ')', ' ']).to_owned()))
}

fn members_beside(fault: &Fault, uncaught: &[Fault]) -> String {
    let mut names: Vec<String> = Vec::new();
    for other in uncaught.iter().filter(|it| it.group == fault.group && it.edit != fault.edit) {
        let (Behaviour::Sets(member, _) | Behaviour::Gives(member, _)) = other.behaviour else {
            continue;
        };
        let name = code(&shorten(&other.source.excerpt(member), MEMBER_CHARS));
        if other.behaviour != fault.behaviour && !names.contains(&name) {
            names.push(name);
        }
    }
    list(&names, MOST_MEMBERS)
}

/// Groups tasks into parts, in the order of their first faults. With `names_places`, each fault also says which
/// function it is in.
pub(crate) fn parts_of(
    approaches: &Approaches,
    tasks: &[Task],
    uncaught: &[Fault],
    mirror: Option<Mirror>,
    names_places: bool,
) -> Result<Vec<Part>> {
    let mut parts: Vec<Part> = Vec::new();
    for Task { fault, left } in tasks {
        let unit = approaches.unit_of(fault.span);
        let span = unit.map(|(span, _)| *span).unwrap_or_default();
        let place = parts.iter().position(|part| part.span == span).unwrap_or(parts.len());
        if place == parts.len() {
            let way = unit.map(|unit| approaches.way_to(unit)).unwrap_or_default();
            let names = way.iter().map(|holder| approaches.name(holder));
            parts.push(Part {
                name: unit.map(|(_, holder)| approaches.name(holder)),
                span,
                precedent: way.first().zip(mirror).and_then(|(start, it)| precedent(start, it)),
                way: if way.len() > 1 { names.collect() } else { Vec::new() },
                faults: Vec::new(),
            });
        }
        // The words of any other fault already say what to assert.
        let hint = match left {
            Some(left) if left.is_reached || left.is_lost => Some(left.hint.clone()),
            _ => fault.needs_a_case().then(|| fault.hint()).transpose()?,
        };
        let description =
            if names_places { fault.describe()?.description } else { fault.sentence()? };
        parts[place].faults.push(Line {
            kind: fault.kind,
            id: left.map(|_| fault.id()),
            description,
            hint,
            base_code: fault
                .long_base_code()
                .map(|it| shorten(&Vec::from_iter(it.split_whitespace()).join(" "), BASE_CHARS)),
            members: members_beside(fault, uncaught),
            signs: approaches.signs_of(fault),
        });
    }
    Ok(parts)
}
