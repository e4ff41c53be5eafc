//! The anti-patterns.

use acm_source::{CallSite, Fate};
use schemars::JsonSchema;
use serde::Serialize;

use super::File;
use super::reach::{Reach, is_assertion, is_on_test};
use super::selectors::{flaw_of, selector_of};

/// Only Playwright has methods of these names.
const ACTIONS: &[&str] = &[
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
/// Lists and sets have these too.
const COMMON_ACTIONS: &[&str] = &[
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
const READS: &[&str] = &[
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
/// Matchers that a retrying one can stand in for.
const PLAIN_MATCHERS: &[&str] =
    &["toBe", "toEqual", "toStrictEqual", "toContain", "toMatch", "toBeTruthy", "toBeFalsy"];
/// Their callbacks run in the browser, or are tried again.
const OTHER_WORLDS: &[&str] = &[
    "evaluate",
    "evaluateAll",
    "$eval",
    "$$eval",
    "addInitScript",
    "waitForFunction",
    "route",
    "poll",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    MissingAwait,
    NoAssertion,
    FocusedTest,
    FixedWait,
    NetworkIdle,
    ManualTextExtraction,
    NestedCss,
    Xpath,
    StyleClass,
    SkippedTest,
    IndexLocator,
    ForcedAction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

impl Severity {
    pub(super) fn weight(self) -> f64 {
        match self {
            Self::Error => 10.0,
            Self::Warning => 4.0,
            Self::Info => 1.0,
        }
    }
}

impl Rule {
    pub(super) fn severity(self) -> Severity {
        match self {
            _ if self <= Self::FixedWait => Severity::Error,
            _ if self <= Self::SkippedTest => Severity::Warning,
            _ => Severity::Info,
        }
    }

    pub(super) fn remedy(self) -> &'static str {
        match self {
            Self::MissingAwait => "Await it, or the test goes on and may end before it settles.",
            Self::NoAssertion => "Assert what the user then sees, here or in a page object.",
            Self::FocusedTest => "Remove `.only`, which leaves every other test out.",
            Self::FixedWait => "Wait for the outcome, with a web-first assertion or `expect.poll`.",
            Self::NetworkIdle => {
                "Wait for an element or a response. An app that polls is never idle."
            }
            Self::ManualTextExtraction => {
                "Assert on the locator, with `toHaveText`, `toBeVisible`, `toHaveCount` or the like, which retry."
            }
            Self::NestedCss | Self::Xpath => {
                "Find it by role, label or text, and narrow with `filter`. This breaks when the markup changes."
            }
            Self::StyleClass => {
                "Find it by role, label or test id. The styling library changes this class name."
            }
            Self::SkippedTest => {
                "Mend the test or delete it. If it depends on something, give `test.skip` that condition."
            }
            Self::IndexLocator => {
                "Tell it from its like by name or with `filter`, and not by its place."
            }
            Self::ForcedAction => {
                "Wait until a user could act on it. `force` hides what covers or disables it."
            }
        }
    }
}

fn around<'f>(file: &'f File, site: &'f CallSite) -> impl Iterator<Item = &'f CallSite> {
    std::iter::successors(Some(site), |site| Some(&file.calls.sites[site.within?])).skip(1)
}

fn is_promise(site: &CallSite, reach: &Reach) -> bool {
    let name = site.name.as_str();
    if is_assertion(site) {
        let is_of_page = name.starts_with("toHave")
            && !["toHaveLength", "toHaveProperty", "toHaveBeen"]
                .iter()
                .any(|plain| name.starts_with(plain));
        return is_of_page
            || RETRYING_MATCHERS.contains(&name)
            || site.receiver.iter().any(|link| matches!(&**link, "poll" | "resolves" | "rejects"));
    }
    match COMMON_ACTIONS.contains(&name) {
        true => reach.is_on_locator(site),
        false => {
            ACTIONS.contains(&name) && !site.receiver.is_empty()
                || is_on_test(site) && name == "step"
                || !is_on_test(site) && reach.is_async_helper(site)
        }
    }
}

fn is_sleep(file: &File, site: &CallSite) -> bool {
    let is_named = |name: &str| matches!(name, "sleep" | "delay");
    let is_timer = site.name == "setTimeout"
        && site.receiver.is_empty()
        && match &site.arguments[..] {
            [_] => site.fate == Fate::Awaited,
            // `new Promise((resolve) => setTimeout(resolve, 100))`, and not a time limit that rejects.
            [callback, ..] => {
                let callback = callback.span.source_text(&file.source.text);
                matches!(callback, "r" | "res" | "resolve" | "done" | "f")
                    || callback.contains("=> resolve(")
            }
            [] => false,
        };
    // Between two tries of a loop, a pause is how polling works.
    let is_pause = is_timer && !site.owner.as_deref().is_some_and(is_named)
        || is_named(&site.name) && site.receiver.is_empty() && site.fate == Fate::Awaited;
    site.name == "waitForTimeout" || is_pause && !site.is_in_loop
}

/// A value that is read once from the page, and then compared with a fixed one.
fn is_read_once(file: &File, site: &CallSite) -> bool {
    let (sites, text) = (&file.calls.sites, &file.source.text);
    let is_compared = |expect: &CallSite| {
        let matcher =
            sites.iter().find(|other| other.span.start == expect.span.start && is_assertion(other));
        matches!(&*expect.name, "expect" | "soft")
            && matcher.is_some_and(|it| PLAIN_MATCHERS.contains(&&*it.name))
    };
    let is_direct = site
        .within
        .is_some_and(|index| is_compared(&sites[index]) && !sites[index].arguments[0].is_function);
    let later = sites.iter().filter(|other| {
        other.span.start > site.span.end
            && (other.within, &other.owner) == (site.within, &site.owner)
    });
    let mut later = later.filter(|other| {
        let subject = other.arguments.first().map(|first| {
            first.span.source_text(text).trim_end_matches(".trim()").trim_end_matches('?')
        });
        subject.is_some() && subject == site.stored_as.as_deref()
    });
    let is_retried =
        around(file, site).any(|outer| outer.name == "expect" && outer.arguments[0].is_function);
    READS.contains(&&*site.name)
        && site.fate == Fate::Awaited
        && !is_retried
        && (is_direct || later.any(is_compared))
}

fn is_by_place(file: &File, index: usize) -> bool {
    let (sites, site) = (&file.calls.sites, &file.calls.sites[index]);
    // The first of several is the usual way to ask whether there is any.
    let asks_for_any = || {
        let next = index
            .checked_sub(1)
            .map(|outer| &sites[outer])
            .filter(|outer| outer.span.start == site.span.start);
        let user = next.or(site.within.map(|outer| &sites[outer]));
        user.is_some_and(|user| matches!(&*user.name, "expect" | "soft" | "waitFor" | "isVisible"))
    };
    match (site.name.as_str(), &site.arguments[..]) {
        // In a loop, `nth(i)` visits each one.
        ("nth", [place]) => place.span.source_text(&file.source.text).parse::<i32>().is_ok(),
        ("last", []) => !site.receiver.is_empty(),
        ("first", []) => !site.receiver.is_empty() && !asks_for_any(),
        _ => false,
    }
}

fn is_always_skipped(site: &CallSite, text: &str) -> bool {
    let is_unconditional = match &site.arguments[..] {
        [] => true,
        [first, .., last] if last.is_function && !first.is_function => true,
        [first, ..] => first.span.source_text(text) == "true",
    };
    is_on_test(site)
        && matches!(&*site.name, "skip" | "fixme")
        && is_unconditional
        && !site.is_conditional
}

pub(super) fn broken_by(file: &File, index: usize, reach: &Reach) -> impl Iterator<Item = Rule> {
    let (site, text) = (&file.calls.sites[index], &file.source.text);
    let name = site.name.as_str();
    let is_elsewhere = around(file, site).any(|outer| OTHER_WORLDS.contains(&&*outer.name));
    let has_option = |words: &str| {
        let mut options = site
            .arguments
            .iter()
            .map(|each| each.span.source_text(text))
            .filter(|code| code.starts_with('{'));
        options.any(|code| {
            code.lines().any(|line| line.split("//").next().unwrap_or_default().contains(words))
        })
    };
    let first = site.arguments.first();
    let waits_for_idle = name == "waitForLoadState"
        && first.and_then(|it| it.text.as_deref()) == Some("networkidle")
        || matches!(name, "goto" | "reload" | "waitForURL" | "waitForNavigation" | "goBack")
            && has_option("networkidle");
    let rules = [
        (site.fate == Fate::Dropped && is_promise(site, reach), Rule::MissingAwait),
        (is_on_test(site) && name == "only", Rule::FocusedTest),
        (is_sleep(file, site), Rule::FixedWait),
        (waits_for_idle, Rule::NetworkIdle),
        (READS.contains(&name) && is_read_once(file, site), Rule::ManualTextExtraction),
        (is_always_skipped(site, text), Rule::SkippedTest),
        (is_by_place(file, index), Rule::IndexLocator),
        (
            (ACTIONS.contains(&name) || COMMON_ACTIONS.contains(&name))
                && has_option("force: true"),
            Rule::ForcedAction,
        ),
    ];
    let of_selector = selector_of(site).and_then(|selector| flaw_of(selector.text.as_deref()?));
    let is_broken = move |&(is_broken, _): &(bool, Rule)| is_broken && !is_elsewhere;
    rules.into_iter().filter(is_broken).map(|(_, rule)| rule).chain(of_selector)
}
