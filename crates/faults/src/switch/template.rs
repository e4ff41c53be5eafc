//! Points in a component. A template has no room for a statement, and more markup would change what it renders.
//! So its points go into the expressions that are worked out whenever their part of it is rendered.

use std::collections::HashSet;

use acm_source::{Component, Dialect, Facts, Freedom, Guard, RegionId, RegionKind, Span};

use super::{Insertion, Turn, point};

/// The insertions, and the regions that get a point by them.
pub(super) fn probes(
    component: &Component,
    facts: &Facts,
    number_of: &dyn Fn(RegionId) -> Option<u32>,
) -> (Vec<Insertion>, Vec<RegionId>) {
    let (mut insertions, mut regions) = (Vec::new(), HashSet::new());
    for expression in component.expressions.iter().filter(|it| it.freedom == Freedom::Eager) {
        let span = expression.span;
        let mut around = facts.enclosing(facts.region_around(span));
        let Some(statement) = around.find(|&id| component.is_markup(facts.regions[id].span)) else {
            continue;
        };
        let mut point_of = |id: RegionId| {
            let number = number_of(id)?;
            regions.insert(id).then(|| point(number))
        };
        let Some(own) = point_of(statement) else { continue };
        let is_arm = |&id: &RegionId| {
            let region = &facts.regions[id];
            region.parent == statement
                && component.is_markup(region.span)
                && matches!(region.guard, Some(Guard::Truthy(_) | Guard::Falsy(_)))
        };
        let is_choice = facts.regions[statement].kind == RegionKind::If;
        let inside = if is_choice { statement + 1..facts.regions[statement].end } else { 0..0 };
        let closing = match &Vec::from_iter(inside.filter(is_arm).filter_map(point_of))[..] {
            [then, otherwise] => format!(")?({then},true):({otherwise},false))"),
            _ => "))".to_owned(),
        };
        insertions.push((span.start, Turn::OpenExpression, format!("({own},(")));
        insertions.push((span.end, Turn::CloseExpression, closing));
    }
    (insertions, Vec::from_iter(regions))
}

/// Where the point of the module goes, and its text. A component without a script gets one.
pub(super) fn module_probe(component: &Component, text: &str, number: u32) -> (u32, String) {
    let point = point(number);
    match (component.scripts.first(), component.dialect) {
        (Some(script), _) => (script.span.start, format!(";{point};")),
        (None, Dialect::Vue) => {
            (text.len() as u32, format!("<script>{point};export default {{}}</script>"))
        }
        (None, Dialect::Svelte) => (text.len() as u32, format!("<script>{point}</script>")),
    }
}

/// `code` as it must be written at `offset`. Vue lets a template see `Math`, and not `globalThis`.
pub(super) fn written(component: &Component, text: &str, offset: u32, code: &str) -> String {
    let code = component.escaped(text, offset, code);
    if component.dialect == Dialect::Vue && component.is_in_template(Span::empty(offset)) {
        return code.replace(super::POINT, "Math.__automationCoverage");
    }
    code
}
