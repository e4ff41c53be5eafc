//! Versions of a source and of a test file that tell a run which values they work with. They decide no outcome, and
//! only show what a missed fault changes. `src-ts/run/watch/taps.ts` has the functions that they call.

mod exports;
mod test_file;
mod vocabulary;

use acm_source::{Source, Span};
use oxc_ast::AstKind;
use oxc_ast::ast::Program;
use oxc_span::GetSpan;

pub use self::test_file::{Site, watched_test};
pub use self::vocabulary::Vocabulary;
use crate::bindings::Bindings;
use crate::switch::{Form, Holders, Insertion, POINT, Turn, instrument_with};
use crate::{Fault, Kind, Points};

/// Hands the value of a holder to one of the taps. `opening` goes on from the tap's name.
fn tap(holder: usize, span: Span, opening: &str, closing: &str) -> [Insertion; 2] {
    [
        (span.start, Turn::Tap(holder), format!("{POINT}.taps.{opening}(")),
        (span.end, Turn::CloseValue, format!("){closing}")),
    ]
}

/// The whole of the condition that `operand` is a part of.
fn condition_around(operand: Span, bindings: &Bindings) -> Span {
    let nodes = bindings.semantic.nodes();
    let own = nodes.iter().find(|node| node.kind().span() == operand);
    let around = own.into_iter().flat_map(|node| bindings.outwards(node.id()));
    let logic =
        around.take_while(|it| matches!(it, AstKind::LogicalExpression(it) if !it.right.is_jsx()));
    logic.last().map_or(operand, |it| it.span())
}

/// The tap on the value that a fault changes. A statement has none.
fn tap_of(
    fault: &Fault,
    point: u32,
    holders: &Holders,
    bindings: &Bindings,
) -> Option<[Insertion; 2]> {
    // Such code is there for what it does, whatever its value is.
    if matches!(fault.kind, Kind::Statement | Kind::Await) && !fault.forces_a_condition() {
        return None;
    }
    let is_forced = fault.forces_a_condition();
    let own = if is_forced { condition_around(fault.edit.span, bindings) } else { fault.edit.span };
    // A literal that is replaced always differs, so it is the value around it that counts.
    let is_a_part = usize::from(matches!(fault.kind, Kind::Regex | Kind::Number));
    let values = holders.around(fault.edit.span).take_while(|(_, it)| it.form == Form::Value);
    let values = Vec::from_iter(values);
    let mut whole = values.iter().filter(|(_, it)| it.span.contains_inclusive(own));
    let (index, holder) = whole.nth(is_a_part).or(values.last())?;
    let name = if is_forced { "truth" } else { "value" };
    Some(tap(*index, holder.span, &format!("{name}({point},"), ")"))
}

/// `text` with no more than its offers, as for a fault that can be no switch.
pub fn offering(path: &str, text: &str, number: usize) -> Option<String> {
    let source = Source::new(path, text.to_owned());
    let points = Points { regions: &|_| None, switches: &[] };
    let offers = |program: &Program| exports::offers(program, number);
    Some(instrument_with(&source, &points, &offers).filter(|_| source.is_script())?.text)
}

/// The source with a switch and a tap for each of `faults`. It offers what it exports under its `number`, and its
/// regions have the points from `first_point` on.
pub fn watched_source(
    source: &Source,
    number: usize,
    first_point: u32,
    faults: &[(u32, &Fault)],
) -> Option<String> {
    let switches = Vec::from_iter(faults.iter().map(|(point, fault)| (*point, &fault.edit)));
    let component = source.facts().component.as_ref();
    let more = |program: &Program| {
        let (holders, bindings) =
            (Holders::of(program, &source.path, component), Bindings::of(program));
        let taps =
            faults.iter().filter_map(|(point, fault)| tap_of(fault, *point, &holders, &bindings));
        let offers = component.is_none().then(|| exports::offers(program, number));
        taps.flatten().chain(offers.into_iter().flatten()).collect()
    };
    let regions = &|id| Some(first_point + id as u32);
    Some(instrument_with(source, &Points { regions, switches: &switches }, &more)?.text)
}
