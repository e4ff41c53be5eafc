//! Which helpers a spec calls, and what they assert. Calls are matched to functions by name alone.

use std::collections::{BTreeSet, HashMap};

use acm_source::CallSite;

use super::File;
use super::judge::{Judgement, Outcome};
use super::rules::is_always_skipped;
use super::selectors::makes_locator;
use super::vocabulary::{claims_to_assert, is_wait};

const MODIFIERS: &[&str] = &["only", "skip", "fixme", "fail", "slow"];

#[derive(Clone, Copy)]
struct Step<'a> {
    site: &'a CallSite,
    judgement: Judgement,
}

fn steps_of(file: &File) -> impl Iterator<Item = Step<'_>> {
    file.calls.sites.iter().map(|site| Step { site, judgement: file.judgement(site) })
}

pub(super) struct CallGraph<'a> {
    files: &'a [File],
    bodies: HashMap<&'a str, Vec<Step<'a>>>,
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
    pub checks: Checks,
}

pub(super) struct Checks {
    /// How many assertions it has, without those that cannot fail.
    pub assertions: usize,
    /// Whether the test asserts, or waits for something that may not come.
    pub can_fail: bool,
    /// Where the test cannot fail, the finding on this assertion already says why.
    pub has_flawed_assertion: bool,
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

impl<'a> CallGraph<'a> {
    pub fn new(files: &'a [File]) -> Self {
        let steps = || files.iter().flat_map(steps_of);
        let mut graph = Self {
            files,
            bodies: HashMap::new(),
            is_async: HashMap::new(),
            locator_names: steps()
                .map(|step| step.site)
                .filter(|site| makes_locator(site))
                .filter_map(|site| site.stored_as.as_deref())
                .collect(),
            reached: BTreeSet::new(),
        };
        for (name, is_async) in files.iter().flat_map(|file| &file.calls.functions) {
            *graph.is_async.entry(name).or_insert(true) &= is_async;
        }
        for (owner, step) in steps().filter_map(|step| Some((step.site.owner.as_deref()?, step))) {
            graph.bodies.entry(owner).or_default().push(step);
        }
        let always = steps_of(&files[0]).chain(steps().filter(|step| step.site.owner.is_none()));
        graph.reached = graph.with_helpers(always.collect(), |_| true).1;
        graph
    }

    /// `steps` and those of every helper that they lead to, and the names of those helpers. A step
    /// whose outcome is not kept is left out, and leads nowhere.
    fn with_helpers(
        &self,
        mut steps: Vec<Step<'a>>,
        keeps: fn(Outcome) -> bool,
    ) -> (Vec<Step<'a>>, BTreeSet<&'a str>) {
        let is_kept = |step: &Step| keeps(step.judgement.outcome);
        steps.retain(is_kept);
        let (mut names, mut next) = (BTreeSet::new(), 0);
        while let Some(&Step { site, .. }) = steps.get(next) {
            next += 1;
            if !self.is_on_locator(site) && names.insert(site.name.as_str()) {
                let body = self.bodies.get(site.name.as_str()).into_iter().flatten();
                steps.extend(body.copied().filter(is_kept));
            }
        }
        // A helper that is declared inside a test is there twice.
        steps.sort_by_key(|step| std::ptr::from_ref(step.site));
        steps.dedup_by_key(|step| std::ptr::from_ref(step.site));
        (steps, names)
    }

    /// Whether this calls a method of Playwright's, whatever helper has the same name.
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

    /// The spec's tests, with those that it declares by calling a helper.
    pub fn tests(&self) -> Vec<Test> {
        (0..self.files.len()).flat_map(|file| self.tests_in(file)).collect()
    }

    /// What a test checks, in its own calls and in the helpers that they lead to.
    fn checks_in(&self, own: Vec<Step<'a>>) -> Checks {
        let is_foreign = |site: &CallSite| !self.is_async.contains_key(site.name.as_str());
        let asserts = |step: &&Step| {
            step.judgement.is_assertion
                || is_foreign(step.site) && claims_to_assert(&step.site.name)
        };
        let waits = |Step { site, .. }: &Step| {
            is_wait(&site.name)
                || is_foreign(site) && site.name.starts_with("check") && site.name != "check"
        };
        let run = |keeps: fn(Outcome) -> bool| self.with_helpers(own.clone(), keeps).0;
        let written = run(|_| true);
        let running = run(|outcome| {
            matches!(outcome, Outcome::FailsTest | Outcome::Unawaited | Outcome::Optional)
        });
        let failing = run(|outcome| outcome == Outcome::FailsTest);
        let has_flawed_assertion = written.iter().any(|Step { judgement, .. }| {
            judgement.is_meant_to_assert && judgement.broken_rule.is_some()
        }) || running.iter().any(|step| asserts(&step));
        Checks {
            assertions: running.iter().filter(asserts).count(),
            // A wait stands in for an assertion only in a test that did not set out to assert.
            can_fail: failing.iter().any(|step| asserts(&step))
                || !has_flawed_assertion && failing.iter().any(waits),
            has_flawed_assertion,
        }
    }

    fn tests_in(&self, index: usize) -> Vec<Test> {
        let file = &self.files[index];
        let sites = &file.calls.sites;
        let is_off = |site: &CallSite| is_on_test(site) && matches!(&*site.name, "skip" | "fixme");
        let steps: Vec<Step> = steps_of(file).collect();
        let test = |(at, site): (usize, &CallSite)| {
            let inside: Vec<Step> = steps
                .iter()
                .copied()
                .filter(|it| site.span.contains_inclusive(it.site.span))
                .collect();
            let skips_itself = inside.iter().any(|step| {
                step.site.within == Some(at) && is_always_skipped(step.site, &file.source.text)
            });
            let mut around = std::iter::successors(Some(site), |site| Some(&sites[site.within?]));
            let is_active = !skips_itself && !around.any(is_off);
            Test { file: index, site: at, is_active, checks: self.checks_in(inside) }
        };
        sites
            .iter()
            .enumerate()
            .filter(|(_, site)| declares_test(site) && self.is_reached(site))
            .map(test)
            .collect()
    }
}
