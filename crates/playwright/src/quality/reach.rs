//! Which helpers a spec calls, and what they assert. Calls are matched to functions by name alone.

use std::collections::{BTreeSet, HashMap};

use acm_source::{CallSite, Span};

use super::File;
use super::selectors::makes_locator;

const MODIFIERS: &[&str] = &["only", "skip", "fixme", "fail", "slow"];
/// A helper from a package that starts with one of these is taken at its word.
const ASSERTING: &[&str] = &["expect", "assert", "verify", "validate", "ensure"];

pub(super) struct Reach<'a> {
    files: &'a [File],
    bodies: HashMap<&'a str, Vec<&'a CallSite>>,
    /// Whether every function of a name is `async`.
    is_async: HashMap<&'a str, bool>,
    /// The variables and fields that are given a locator.
    locator_names: BTreeSet<&'a str>,
    reached: BTreeSet<&'a str>,
}

pub(super) struct Test {
    pub file: usize,
    pub site: usize,
    pub is_active: bool,
    pub assertions: usize,
    /// It asserts, or waits for something that may not come.
    pub can_fail: bool,
}

pub(super) fn is_on_test(site: &CallSite) -> bool {
    site.receiver
        .first()
        .is_some_and(|first| first == "it" || first == "test" || first.ends_with("Test"))
}

fn declares_test(site: &CallSite) -> bool {
    let is_plain = site.receiver.is_empty()
        && (matches!(&*site.name, "test" | "it") || site.name.ends_with("Test"));
    let is_modified =
        site.receiver.len() == 1 && is_on_test(site) && MODIFIERS.contains(&&*site.name);
    (is_plain || is_modified)
        && matches!(&site.arguments[..], [title, .., body] if !title.is_function && body.is_function)
}

/// The call of a matcher, such as `toBeVisible`.
pub(super) fn is_assertion(site: &CallSite) -> bool {
    let is_matcher =
        site.name.strip_prefix("to").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    site.receiver.first().is_some_and(|first| {
        first == "assert" || is_matcher && first.to_lowercase().ends_with("expect")
    })
}

impl<'a> Reach<'a> {
    pub fn new(files: &'a [File]) -> Self {
        let sites = || files.iter().flat_map(|file| &file.calls.sites);
        let mut reach = Self {
            files,
            bodies: HashMap::new(),
            is_async: HashMap::new(),
            locator_names: sites()
                .filter(|site| makes_locator(site))
                .filter_map(|site| site.stored_as.as_deref())
                .collect(),
            reached: BTreeSet::new(),
        };
        for (name, is_async) in files.iter().flat_map(|file| &file.calls.functions) {
            *reach.is_async.entry(name).or_insert(true) &= is_async;
        }
        for (owner, site) in sites().filter_map(|site| Some((site.owner.as_deref()?, site))) {
            reach.bodies.entry(owner).or_default().push(site);
        }
        let always = files[0].calls.sites.iter().chain(sites().filter(|site| site.owner.is_none()));
        reach.reached = reach.with_helpers(always.collect()).1;
        reach
    }

    /// `sites` and those of every helper that they lead to, and the names of those helpers.
    fn with_helpers(&self, mut sites: Vec<&'a CallSite>) -> (Vec<&'a CallSite>, BTreeSet<&'a str>) {
        let (mut names, mut next) = (BTreeSet::new(), 0);
        while let Some(&site) = sites.get(next) {
            next += 1;
            if !self.is_on_locator(site) && names.insert(site.name.as_str()) {
                sites.extend(self.bodies.get(site.name.as_str()).into_iter().flatten());
            }
        }
        // A helper that is declared inside a test is there twice.
        sites.sort_by_key(|&site| std::ptr::from_ref(site));
        sites.dedup_by_key(|site| std::ptr::from_ref(*site));
        (sites, names)
    }

    /// It is a method of Playwright's, whatever helper has the same name.
    pub fn is_on_locator(&self, site: &CallSite) -> bool {
        site.receiver.last().is_some_and(|last| {
            ["page", "locator", "first", "last", "nth", "keyboard", "mouse"]
                .contains(&last.as_str())
                || last.starts_with("getBy")
                || self.locator_names.contains(last.as_str())
        })
    }

    pub fn is_async_helper(&self, site: &CallSite) -> bool {
        self.is_async.get(site.name.as_str()) == Some(&true)
    }

    pub fn is_reached(&self, site: &CallSite) -> bool {
        site.owner.as_deref().is_none_or(|owner| self.reached.contains(owner))
    }

    /// Also those that the spec declares by calling a helper.
    pub fn tests(&self) -> Vec<Test> {
        (0..self.files.len()).flat_map(|file| self.tests_in(file)).collect()
    }

    fn tests_in(&self, file: usize) -> Vec<Test> {
        let sites = &self.files[file].calls.sites;
        let inside =
            |span: Span| sites.iter().filter(move |site| span.contains_inclusive(site.span));
        let is_off = |site: &CallSite| is_on_test(site) && matches!(&*site.name, "skip" | "fixme");
        let test = |(index, site): (usize, &CallSite)| {
            let (run, _) = self.with_helpers(inside(site.span).collect());
            let is_foreign = |call: &CallSite| !self.is_async.contains_key(call.name.as_str());
            let claims = |call: &CallSite| {
                let rest = ASSERTING.iter().find_map(|verb| call.name.strip_prefix(verb));
                is_foreign(call) && rest.is_some_and(|rest| rest.starts_with(char::is_uppercase))
            };
            let assertions = run.iter().filter(|call| is_assertion(call) || claims(call)).count();
            let waits = |call: &&CallSite| {
                let is_wait = call.name.starts_with("waitFor")
                    && !matches!(&*call.name, "waitForTimeout" | "waitForLoadState");
                is_wait
                    || is_foreign(call) && call.name.starts_with("check") && call.name != "check"
            };
            let mut around = std::iter::successors(Some(site), |site| Some(&sites[site.within?]));
            Test {
                file,
                site: index,
                is_active: !around.any(is_off),
                assertions,
                can_fail: assertions > 0 || run.iter().any(waits),
            }
        };
        sites
            .iter()
            .enumerate()
            .filter(|(_, site)| declares_test(site) && self.is_reached(site))
            .map(test)
            .collect()
    }
}
