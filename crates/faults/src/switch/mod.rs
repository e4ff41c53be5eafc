//! Versions of a script that tell a run where it has got to, and that hold faults behind switches. Each
//! such *point* has a number and calls one global function, which is true where the point is switched on.
//! Where that function is absent, the script does what the real one does, on the same lines.

mod holders;
mod one_line;
mod probes;
mod template;

use std::collections::HashSet;

use acm_source::{Facts, RegionId, Source, Span, with_tree};
use oxc_ast::ast::{Program, Statement};
use oxc_span::GetSpan;

pub(crate) use self::holders::{Form, Holders};
use crate::{Edit, Fault};

/// Copies of code for faults may add this much to a file. The faults that are left get a load of their own.
const MOST_ADDED_BYTES: usize = 2 << 20;

pub struct Points<'p> {
    /// The point of each region that is to have one.
    pub regions: &'p dyn Fn(RegionId) -> Option<u32>,
    pub switches: &'p [(u32, &'p Edit)],
}

pub struct Instrumented {
    pub text: String,
    /// The regions that have a point. What the others did follows from these.
    pub regions: Vec<RegionId>,
    /// The switches that found a place.
    pub switches: Vec<u32>,
}

/// Files, and the text that a module loader gets for each.
type Served = Vec<(String, String)>;

/// An offset, and the text that goes there.
pub(crate) type Insertion = (u32, Turn, String);

/// What an insertion does, which decides its place among those at the same offset.
#[derive(Clone, Copy)]
pub(crate) enum Turn {
    OpenExpression,
    CloseValue,
    Probe,
    CloseBody,
    /// The holder that comes first in the tree is the outer one.
    Open(usize),
    /// A tap stands around a holder and its switches.
    Tap(usize),
    CloseExpression,
}

impl Turn {
    /// The lower rank stands first. Closing brackets are all alike, so their order among themselves is free.
    fn rank(self) -> (u8, usize) {
        match self {
            Self::OpenExpression => (0, 0),
            Self::CloseValue => (1, 0),
            Self::Probe => (2, 0),
            Self::CloseBody => (3, 0),
            Self::Tap(holder) => (4, 2 * holder),
            Self::Open(holder) => (4, 2 * holder + 1),
            Self::CloseExpression => (5, 0),
        }
    }
}

pub(crate) const POINT: &str = "globalThis.__automationCoverage";

fn point(number: u32) -> String {
    format!("{POINT}?.({number})")
}

/// Returns `None` where the source does not parse.
pub fn instrument(source: &Source, points: &Points) -> Option<Instrumented> {
    instrument_with(source, points, &|_| Vec::new())
}

/// `more` gives further insertions.
pub(crate) fn instrument_with(
    source: &Source,
    points: &Points,
    more: &dyn Fn(&Program) -> Vec<Insertion>,
) -> Option<Instrumented> {
    let (path, text, facts) = (&source.path, &source.text, source.facts());
    if !facts.is_parsed() {
        return None;
    }
    let placed = with_tree(path, text, |program, errors| {
        let mut probes = probes::place(program, source, points.regions);
        let (mut insertions, switches) = switches(source, program, points.switches);
        insertions.extend(probes.insertions.into_iter().map(|(at, text)| (at, Turn::Probe, text)));
        insertions.extend(more(program));
        if let Some(component) = &facts.component {
            let (of_markup, regions) = template::probes(component, facts, points.regions);
            insertions.extend(of_markup);
            probes.regions.extend(regions);
            for (at, _, code) in &mut insertions {
                *code = template::written(component, text, *at, code);
            }
        }
        insertions.sort_by_key(|(at, turn, _)| (*at, turn.rank()));
        let edits: Vec<Edit> =
            insertions.into_iter().map(|(at, _, text)| Edit::new(Span::empty(at), text)).collect();
        let text = Edit::apply_to_whole(&edits, text);
        (Instrumented { text, regions: probes.regions, switches }, errors)
    });
    let (instrumented, usual_errors) = placed.ok()?;
    let checked = with_tree(path, &instrumented.text, |program, errors| {
        (errors <= usual_errors).then(|| {
            // A component's compiler checks no types.
            if facts.component.is_some() {
                program.source_text.to_owned()
            } else {
                unchecked(program)
            }
        })
    });
    match checked.ok().flatten() {
        Some(text) => Some(Instrumented { text, ..instrumented }),
        None if points.switches.is_empty() => None,
        None => instrument(source, &Points { switches: &[], ..*points }),
    }
}

fn switches(
    source: &Source,
    program: &Program,
    wanted: &[(u32, &Edit)],
) -> (Vec<Insertion>, Vec<u32>) {
    let component = source.facts().component.as_ref();
    let holders = if wanted.is_empty() {
        Holders::default()
    } else {
        Holders::of(program, &source.path, component)
    };
    let language = component.map_or(source.path.as_str(), |it| it.language);
    // The fault takes on the type of the real code, so that no other file notices it.
    let cast = if program.source_type.is_typescript() { " as never" } else { "" };
    let mut openings = vec![String::new(); holders.all.len()];
    let (mut placed, mut added) = (Vec::new(), 0);
    for &(number, edit) in wanted {
        if added >= MOST_ADDED_BYTES {
            break;
        }
        let found = holders.around(edit.span).find_map(|(index, holder)| {
            let faulty = Edit::apply_all(std::slice::from_ref(edit), &source.text, holder.span);
            Some((index, one_line::checked(language, &faulty, holder.form.is_value())?))
        });
        let Some((index, faulty)) = found else { continue };
        openings[index] += &if holders.all[index].form.is_value() {
            format!("{}?({faulty}){cast}:", point(number))
        } else {
            format!("if({}){{{faulty}}}else ", point(number))
        };
        added += faulty.len();
        placed.push(number);
    }

    let (mut insertions, mut opened) = (Vec::new(), HashSet::new());
    let used = holders.all.iter().zip(openings).enumerate().filter(|(_, (_, it))| !it.is_empty());
    for (index, (holder, opening)) in used {
        let (start, end) = (holder.span.start, holder.span.end);
        let (opening, closing) = match holder.form {
            Form::Value => (format!("({opening}("), Some((Turn::CloseValue, "))"))),
            Form::Child => (format!("{{{opening}"), Some((Turn::CloseValue, "}"))),
            Form::Statement => (opening, None),
            Form::Body => (format!(";{opening}{{"), Some((Turn::CloseBody, "}"))),
        };
        // A bracket at the start of a statement would go on from a line without a semicolon.
        let is_first = holder.opens_statement && opened.insert(start);
        let opening = if is_first { format!("void 0,{opening}") } else { opening };
        insertions.push((start, Turn::Open(index), opening));
        insertions.extend(closing.map(|(turn, text)| (end, turn, text.to_owned())));
    }
    (insertions, placed)
}

/// A runner that checks types must not refuse our code, nor a fault. The comment that says so takes a line,
/// so the first two lines of the file become one.
fn unchecked(program: &Program) -> String {
    let text = program.source_text;
    if !program.source_type.is_typescript() {
        return text.to_owned();
    }
    let start =
        program.hashbang.as_ref().map_or(0, |line| (line.span.end + 1).min(text.len() as u32));
    let (hashbang, rest) = text.split_at(start as usize);
    let first_line = rest.lines().next().unwrap_or_default();
    if first_line.is_empty() || first_line.starts_with("//") && !first_line.starts_with("///") {
        return format!("{hashbang}// @ts-nocheck {rest}");
    }
    let first_line = Span::sized(start, (first_line.len() + 1).min(rest.len()) as u32);
    let after = &text[first_line.end as usize..];
    match one_line::joined(program, first_line) {
        Some(joined) => format!("{hashbang}// @ts-nocheck\n{joined}{after}"),
        None => format!("{hashbang}// @ts-nocheck\n{rest}"),
    }
}

/// What a run loads to try one fault: with the point `number` on, and with it off. Where the fault can be a
/// switch the two are the same, so a test can tell them apart only by what the code does. `None` where the
/// fault is no valid code.
pub fn served_alone(fault: &Fault, number: u32) -> Option<(Served, Served)> {
    if fault.can_switch() {
        let points = Points { regions: &|_| None, switches: &[(number, &fault.edit)] };
        if let Some(switched) =
            instrument(fault.source, &points).filter(|it| !it.switches.is_empty())
        {
            let served = vec![(fault.source.path.clone(), switched.text)];
            return Some((served.clone(), served));
        }
    }
    served_as_edited(fault, number)
}

/// Like [`served_alone`], with the edit made and no switch. The point `number` only says that the file was loaded.
pub fn served_as_edited(fault: &Fault, number: u32) -> Option<(Served, Served)> {
    let marked = |source: &Source| {
        let points =
            Points { regions: &|id| (id == Facts::MODULE).then_some(number), switches: &[] };
        Some((source.path.clone(), instrument(source, &points)?.text))
    };
    let both = |source: &Source, edits: &[Edit]| {
        let text = Edit::apply_to_whole(edits, &source.text);
        Some((marked(&Source::new(&source.path, text))?, marked(source)?))
    };
    if let Some(undoing) = fault.undoing.as_ref().filter(|_| !fault.can_switch()) {
        return undoing.files.iter().map(|(source, edits)| both(source, edits)).collect();
    }
    let (source, Edit { span, text }) = (fault.source, &fault.edit);
    let text = match &source.facts().component {
        Some(component) if !component.is_markup(*span) => {
            component.escaped(&source.text, span.start, text)
        }
        _ => text.clone(),
    };
    both(source, &[Edit::new(*span, text)]).map(|(on, off)| (vec![on], vec![off]))
}

/// A decorator may stand before the `export` that a statement starts with.
pub(crate) fn start_of(statement: &Statement) -> u32 {
    use oxc_ast::ast::{Declaration, ExportDefaultDeclarationKind};
    let class = match statement {
        Statement::ClassDeclaration(class) => Some(class),
        Statement::ExportDeclaration(export) => match &export.declaration {
            Declaration::ClassDeclaration(class) => Some(class),
            _ => None,
        },
        Statement::ExportDefaultDeclaration(export) => match &export.declaration {
            ExportDefaultDeclarationKind::ClassDeclaration(class) => Some(class),
            _ => None,
        },
        _ => None,
    };
    let decorator = class.and_then(|class| class.decorators.first());
    decorator.map_or(u32::MAX, |first| first.span.start).min(statement.span().start)
}
