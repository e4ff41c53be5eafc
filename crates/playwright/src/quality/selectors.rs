//! Locators, and what makes a selector brittle.

use acm_source::{CallSite, Given};

use super::Rule;
use super::vocabulary::NARROWING;

/// On a page, each of these takes a selector first.
const SHORTCUTS: &[&str] = &[
    "click",
    "dblclick",
    "fill",
    "check",
    "uncheck",
    "hover",
    "selectOption",
    "isVisible",
    "textContent",
    "innerText",
];
/// A styling library makes these class names, and changes them between versions or builds.
const STYLE_CLASSES: &[&str] = &["Mui", ".css-", ".jss", "makeStyles-", ".sc-"];
/// A container and an element in it are fine. A longer chain spells out the markup.
const MOST_CSS_STEPS: usize = 2;

pub(super) fn makes_locator(site: &CallSite) -> bool {
    let is_maker = |name: &str| name == "locator" || name.starts_with("getBy");
    let narrows = NARROWING.contains(&&*site.name);
    is_maker(&site.name) || narrows && site.receiver.iter().any(|name| is_maker(name))
}

pub(super) fn selector_of(site: &CallSite) -> Option<&Given> {
    let is_on_page = site.receiver.last().is_some_and(|last| last == "page");
    let takes_one =
        matches!(&*site.name, "locator" | "waitForSelector" | "$" | "$$" | "$eval" | "$$eval")
            && !site.receiver.is_empty()
            || is_on_page && SHORTCUTS.contains(&&*site.name);
    if takes_one { site.arguments.first() } else { None }
}

/// The selector without what stands in quotes, brackets and parentheses.
fn outline(selector: &str) -> String {
    let (mut depth, mut quote) = (0, None);
    let is_outer = |&c: &char| {
        match (c, quote) {
            (_, Some(open)) => quote = (c != open).then_some(open),
            ('"' | '\'', _) => quote = Some(c),
            ('[' | '(', _) => depth += 1,
            (']' | ')', _) => depth -= 1,
            _ => {}
        }
        depth == 0 && quote.is_none()
    };
    selector.chars().filter(is_outer).collect()
}

pub(super) fn rule_broken_by(selector: &str) -> Option<Rule> {
    let selector = selector.trim();
    let is_nested = |choice: &str| {
        let steps = choice.split([' ', '>', '+', '~']).filter(|step| !step.is_empty()).count();
        steps > MOST_CSS_STEPS
    };
    let starts_with_any = |starts: &[&str]| starts.iter().any(|start| selector.starts_with(start));
    if starts_with_any(&["//", "(//", "./", "..", "xpath="]) {
        Some(Rule::Xpath)
    } else if starts_with_any(&["text=", "role=", "\""]) {
        None
    } else if outline(selector).split(',').any(is_nested) {
        Some(Rule::NestedCss)
    } else if STYLE_CLASSES.iter().any(|class| selector.contains(class)) {
        Some(Rule::StyleClass)
    } else if selector.contains(":nth-") {
        Some(Rule::IndexLocator)
    } else {
        None
    }
}
