//! The anti-patterns that one call shows.

use acm_source::{CallSite, Fate};

use super::call_graph::{CallGraph, is_on_test};
use super::selectors::{rule_broken_by, selector_of};
use super::vocabulary::{ACTIONS, COMMON_ACTIONS, READS};
use super::{File, Rule};

/// Matchers that a retrying one can stand in for.
const PLAIN_MATCHERS: &[&str] =
    &["toBe", "toEqual", "toStrictEqual", "toContain", "toMatch", "toBeTruthy", "toBeFalsy"];
/// These hold on to one element, which the page may replace.
const HANDLES: &[&str] = &["$", "$$", "$eval", "$$eval", "elementHandle", "elementHandles"];
/// The callbacks of these methods run in the browser, or are tried again.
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

fn around<'f>(file: &'f File, site: &'f CallSite) -> impl Iterator<Item = &'f CallSite> {
    std::iter::successors(Some(site), |site| Some(&file.calls.sites[site.within?])).skip(1)
}

fn is_promise(site: &CallSite, graph: &CallGraph) -> bool {
    let name = site.name.as_str();
    if COMMON_ACTIONS.contains(&name) {
        return graph.is_on_locator(site);
    }
    if is_on_test(site) {
        return name == "step";
    }
    ACTIONS.contains(&name) && !site.receiver.is_empty() || graph.is_async_helper(site)
}

fn is_sleep(file: &File, site: &CallSite) -> bool {
    let is_named = |name: &str| matches!(name, "sleep" | "delay");
    let is_timer = site.name == "setTimeout"
        && site.receiver.is_empty()
        && match &site.arguments[..] {
            [_] => site.fate == Fate::Awaited,
            // A timer that resolves a promise is a pause. One that rejects it is a time limit.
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

/// Whether a value is read once from the page, and then compared with a fixed one.
fn is_read_once(file: &File, site: &CallSite) -> bool {
    let (sites, text) = (&file.calls.sites, &file.source.text);
    let is_compared = |expect: &CallSite| {
        let matcher = sites.iter().find(|other| {
            other.span.start == expect.span.start && file.judgement(other).is_assertion
        });
        expect.name != "poll"
            && !file.judgement(expect).is_assertion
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

pub(super) fn is_always_skipped(site: &CallSite, text: &str) -> bool {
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

pub(super) fn broken_by(
    file: &File,
    index: usize,
    graph: &CallGraph,
) -> impl Iterator<Item = Rule> {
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
    let of_selector =
        selector_of(site).and_then(|selector| rule_broken_by(selector.text.as_deref()?));
    let takes_selector =
        selector_of(site).is_some() && name != "locator" && !HANDLES.contains(&name);
    let rules = [
        (site.fate == Fate::Dropped && is_promise(site, graph), Rule::MissingAwait),
        (is_on_test(site) && name == "only", Rule::FocusedTest),
        (is_sleep(file, site), Rule::FixedWait),
        (name == "pause" && graph.is_on_locator(site), Rule::PagePause),
        (name == "waitForNavigation", Rule::WaitForNavigation),
        (HANDLES.contains(&name) && !site.receiver.is_empty(), Rule::ElementHandle),
        (takes_selector && of_selector.is_none(), Rule::SelectorCall),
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
    let is_broken = move |&(is_broken, _): &(bool, Rule)| is_broken && !is_elsewhere;
    rules
        .into_iter()
        .filter(is_broken)
        .map(|(_, rule)| rule)
        .chain(of_selector)
        .chain(file.judgement(site).broken_rule)
}
