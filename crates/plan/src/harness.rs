//! How the test to mirror sets things up: its helpers, its mocks, and the lines before its first assertion.

use std::collections::BTreeSet;

use acm_base::paths;
use acm_base::prose::{fence_for, shorten};
use acm_source::script::Origin;
use acm_source::{CallSite, Calls, Source, Span};
use acm_survey::classify;
use serde::Serialize;

use crate::Planner;
use crate::snippet::{as_seen_from, snippet_of};

const MOST_HELPERS: usize = 6;
const MOST_MOCKS: usize = 8;
const MOST_KITS: usize = 4;
const MOST_NAMES: usize = 6;
const MOCK_CHARS: usize = 110;
const PARAMETERS_CHARS: usize = 500;
const NOTE_CHARS: usize = 110;
/// Re-exports are followed this far.
const MOST_HOPS: usize = 3;
/// A package with one of these in its name is there to set up tests.
const KIT_WORDS: [&str; 6] = ["test", "mock", "msw", "nock", "sinon", "fixture"];
/// Every test imports one of these packages, so they say nothing of how it is set up.
const RUNNERS: [&str; 4] = ["vitest", "node:test", "@jest/globals", "@testing-library/jest-dom"];

#[derive(Default, Serialize)]
pub(crate) struct Harness {
    /// The project's own helpers, by their module as the new test would name it.
    helpers: Vec<(String, Vec<Helper>)>,
    /// Packages for tests, with the names that the test or its helpers take from each.
    kits: Vec<(String, BTreeSet<String>)>,
    mocks: Vec<Mock>,
    excerpt: String,
    fence: String,
}

#[derive(Serialize)]
struct Helper {
    signature: String,
    /// The first sentence of its comment.
    note: Option<String>,
}

#[derive(Serialize)]
struct Mock {
    module: String,
    /// An automatic mock has no factory.
    factory: Option<String>,
}

fn is_kit(module: &str) -> bool {
    !RUNNERS.contains(&module) && KIT_WORDS.iter().any(|word| module.contains(word))
}

/// Describes `name`, if it is a function of this file.
fn helper_in(source: &Source, name: &str) -> Option<Helper> {
    let regions = source.facts().regions.iter();
    let function = regions
        .filter(|it| it.kind == acm_source::RegionKind::Function)
        .find(|it| it.name.as_deref() == Some(name))?;
    let text = function.span.source_text(&source.text);
    let parameters = &text[text.find('(')?..];
    let mut depth = 0;
    let end = parameters.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    })?;
    let start = function.span.start + (text.len() - parameters.len()) as u32;
    let parameters = source.excerpt(Span::new(start, start + end as u32 + 1));
    let above: Vec<&str> = source.text.lines().take(function.line as usize - 1).collect();
    let comment =
        above.iter().rev().map(|line| line.trim()).take_while(|line| line.starts_with(['/', '*']));
    let words = comment.map(|line| line.trim_matches(['/', '*', ' '])).filter(|it| !it.is_empty());
    Some(Helper {
        signature: format!("{name}{}", shorten(&parameters, PARAMETERS_CHARS)),
        note: words.last().map(|first| shorten(first, NOTE_CHARS)),
    })
}

impl Planner<'_> {
    /// The file that declares what `module` exports as `name`.
    fn declaring(
        &self,
        from: &str,
        module: &str,
        name: &str,
        hops: usize,
    ) -> Option<std::sync::Arc<Source>> {
        let source = self.store.get(&self.inventory.resolve(from, module)?).ok()?;
        let (script, hops) = (source.script().ok()?, hops.checked_sub(1)?);
        match script.exports.iter().find(|(exported, _)| exported == name) {
            Some((_, Origin::Module(inner, _))) => self.declaring(&source.path, inner, name, hops),
            Some(_) => Some(source.clone()),
            None => script
                .star_exports
                .iter()
                .find_map(|it| self.declaring(&source.path, it, name, hops)),
        }
    }

    fn is_helper_module(&self, test: &str, module: &str, subject: &str) -> bool {
        self.inventory.resolve(test, module).is_some_and(|path| {
            let kind = classify(&path, &self.repo.package_of(&path), self.store);
            // `helpers.ts` is as often product code, and `testHelpers.ts` never.
            let is_named_for_tests = paths::file_name(module).to_lowercase().starts_with("test");
            path != subject && (kind.is_test() || is_named_for_tests)
        })
    }

    /// Describes how `test` sets things up. `names` are the functions of the source that the new test is about.
    pub(crate) fn harness(
        &self,
        (test, calls): (&Source, &Calls),
        subject: &Source,
        output: &str,
        names: &BTreeSet<&str>,
    ) -> Harness {
        let mut harness = Harness::default();
        let uses = |name: &str| calls.sites.iter().filter(|site| site.name == name).count();
        let mut kit_users = Vec::new();
        let mut room = MOST_HELPERS;
        for import in test.imports().iter().filter(|it| !it.is_mocked && !it.is_package()) {
            if !self.is_helper_module(&test.path, &import.module, &subject.path) {
                continue;
            }
            let mut taken: Vec<&String> = import.names.iter().collect();
            taken.sort_by_key(|name| std::cmp::Reverse(uses(name)));
            let describe = |name: &String| {
                let source = self.declaring(&test.path, &import.module, name, MOST_HOPS);
                let helper = source.as_deref().and_then(|source| helper_in(source, name));
                kit_users.extend(source);
                helper.unwrap_or_else(|| Helper { signature: name.clone(), note: None })
            };
            let helpers: Vec<Helper> = taken.into_iter().take(room).map(describe).collect();
            if helpers.is_empty() {
                continue;
            }
            room -= helpers.len();
            harness.helpers.push((as_seen_from(output, &test.path, &import.module), helpers));
        }

        let imports = test.imports().iter().chain(kit_users.iter().flat_map(|it| it.imports()));
        for import in imports.filter(|it| it.is_package() && !it.is_mocked && is_kit(&it.module)) {
            let place = harness.kits.iter().position(|(module, _)| *module == import.module);
            let place = place.unwrap_or_else(|| {
                harness.kits.push((import.module.clone(), BTreeSet::new()));
                harness.kits.len() - 1
            });
            let names = &mut harness.kits[place].1;
            names.extend(import.names.iter().take(MOST_NAMES.saturating_sub(names.len())).cloned());
        }
        harness.kits.truncate(MOST_KITS);

        let is_mock = |site: &&CallSite| {
            ["mock", "doMock", "unstable_mockModule", "module"].contains(&site.name.as_str())
                && matches!(&site.receiver[..], [owner] if ["jest", "vi", "mock"].contains(&owner.as_str()))
        };
        // A new test needs only the mocks of what its own source imports.
        let identity = |from: &str, module: &str| {
            self.inventory.resolve(from, module).unwrap_or_else(|| module.to_owned())
        };
        let imported: BTreeSet<String> =
            subject.imports().iter().map(|it| identity(&subject.path, &it.module)).collect();
        let is_needed = |site: &&CallSite| {
            let module = site.arguments.first().and_then(|it| it.text.as_ref());
            test.path == output
                || module.is_some_and(|it| imported.contains(&identity(&test.path, it)))
        };
        let mock = |site: &CallSite| {
            Some(Mock {
                module: as_seen_from(output, &test.path, site.arguments.first()?.text.as_ref()?),
                factory: site
                    .arguments
                    .get(1)
                    .map(|it| shorten(&test.excerpt(it.span), MOCK_CHARS)),
            })
        };
        harness.mocks = calls
            .sites
            .iter()
            .filter(is_mock)
            .filter(is_needed)
            .filter_map(mock)
            .take(MOST_MOCKS)
            .collect();
        harness.excerpt = snippet_of(test, calls, names, output);
        harness.fence = fence_for(&harness.excerpt, 3);
        harness
    }
}
