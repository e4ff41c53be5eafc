//! Whether a file that is named as a plugin's entry or its messages does more than declare things.

use acm_source::{Facts, Region, RegionKind, Source, Span};

/// The spaces tell these operators from the brackets of JSX and of types.
const OPERATORS: &[&str] =
    &[" === ", " !== ", " == ", " != ", " < ", " > ", " <= ", " >= ", " + ", " - ", " / ", " % "];

/// A branch is logic, and so is a function that computes or that is declared in its own right. A callback
/// such as `loader: () => import('./Page')` is not.
pub(crate) fn holds_logic(source: &Source) -> bool {
    let facts = source.facts();
    let is_logic = |region: &Region| match region.kind {
        RegionKind::Arm | RegionKind::If => true,
        RegionKind::Function => {
            let text = region.span.source_text(&source.text);
            !is_argument(source, region) || OPERATORS.iter().any(|operator| text.contains(operator))
        }
        _ => false,
    };
    !facts.is_parsed() || facts.regions.iter().any(is_logic)
}

/// Whether a call has opened before the function does, within its top-level declaration.
fn is_argument(source: &Source, function: &Region) -> bool {
    let facts = source.facts();
    let around = facts.enclosing(function.parent).filter(|&id| id != Facts::MODULE);
    let Some(declaration) = around.last() else { return false };
    let start = facts.regions[declaration].span.start.min(function.span.start);
    Span::new(start, function.span.start).source_text(&source.text).contains('(')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn callbacks_that_only_load_or_construct_are_no_logic() {
        for (text, expected) in [
            ("export * from './a';", false),
            ("export default messages({ ref, messages: { title: 'Titel' } });", false),
            ("export const p = make({ page: () => import('./P').then(m => m.P) });", false),
            ("export const p = make({ factory: ({ api }) => new Client({ api }) });", false),
            ("export const isOn = (entity) => Boolean(entity.on);", true),
            ("export function isOn(entity) { return Boolean(entity.on); }", true),
            ("export class Client { get() { return load(); } }", true),
            ("export const p = make({ filter: entity => entity.kind === 'API' });", true),
            ("export const p = make({ url: config.url ?? '/' });", true),
            ("export const p = make({", true),
        ] {
            assert_eq!(holds_logic(&Source::new("a.ts", text.to_owned())), expected, "{text}");
        }
    }
}
