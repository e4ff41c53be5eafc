//! The names of Playwright's methods and matchers, by what they do.

/// Only Playwright has methods of these names.
pub(super) const ACTIONS: &[&str] = &[
    "click",
    "dblclick",
    "goto",
    "hover",
    "selectOption",
    "setInputFiles",
    "pressSequentially",
    "dragTo",
    "uncheck",
    "waitFor",
    "waitForURL",
    "waitForSelector",
    "waitForLoadState",
    "waitForTimeout",
    "waitForResponse",
    "waitForFunction",
    "scrollIntoViewIfNeeded",
];
/// Other objects, such as lists and sets, have methods of these names too.
pub(super) const COMMON_ACTIONS: &[&str] = &[
    "fill",
    "clear",
    "check",
    "press",
    "type",
    "focus",
    "tap",
    "reload",
    "goBack",
    "route",
    "screenshot",
];
const RETRYING_MATCHERS: &[&str] = &[
    "toBeAttached",
    "toBeChecked",
    "toBeDisabled",
    "toBeEditable",
    "toBeEmpty",
    "toBeEnabled",
    "toBeFocused",
    "toBeHidden",
    "toBeInViewport",
    "toBeOK",
    "toBeVisible",
    "toContainText",
    "toContainClass",
    "toMatchAriaSnapshot",
    "toPass",
];
pub(super) const READS: &[&str] = &[
    "textContent",
    "innerText",
    "innerHTML",
    "inputValue",
    "allTextContents",
    "allInnerTexts",
    "isVisible",
    "isHidden",
    "isEnabled",
    "isDisabled",
    "isChecked",
    "getAttribute",
    "count",
];
/// On a locator, each of these gives another.
pub(super) const NARROWING: &[&str] = &["first", "last", "nth", "filter", "or", "and", "describe"];
/// Besides the actions and the reads, these give a promise on a page or a locator.
const QUERIES: &[&str] = &[
    "$",
    "$eval",
    "$$eval",
    "evaluate",
    "evaluateAll",
    "boundingBox",
    "elementHandle",
    "isEditable",
];
/// A helper from a package is taken to assert where its name starts with one of these.
const ASSERTING: &[&str] = &["expect", "assert", "verify", "validate", "ensure"];
const SEMANTIC: &[&str] = &["Role", "Label", "Placeholder", "Text", "AltText", "Title", "TestId"];

pub(super) fn is_semantic(name: &str) -> bool {
    name.strip_prefix("getBy").is_some_and(|what| SEMANTIC.contains(&what))
}

pub(super) fn is_locator_maker(name: &str) -> bool {
    matches!(name, "locator" | "frameLocator") || is_semantic(name)
}

/// Whether a method of a page or a locator gives a promise.
pub(super) fn is_page_promise(name: &str) -> bool {
    [ACTIONS, COMMON_ACTIONS, READS, QUERIES].iter().any(|names| names.contains(&name))
}

pub(super) fn is_matcher(name: &str) -> bool {
    ["toBe", "toHave", "toContain", "toMatch", "toEqual", "toStrictEqual", "toPass"]
        .iter()
        .any(|start| name.starts_with(start))
}

pub(super) fn is_retrying_matcher(name: &str) -> bool {
    let is_of_value = ["toHaveLength", "toHaveProperty", "toHaveBeen"]
        .iter()
        .any(|plain| name.starts_with(plain));
    name.starts_with("toHave") && !is_of_value || RETRYING_MATCHERS.contains(&name)
}

pub(super) fn claims_to_assert(name: &str) -> bool {
    let rest = ASSERTING.iter().find_map(|verb| name.strip_prefix(verb));
    rest.is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

/// Whether it waits for something that may not come.
pub(super) fn is_wait(name: &str) -> bool {
    name.starts_with("waitFor") && !matches!(name, "waitForTimeout" | "waitForLoadState")
}
