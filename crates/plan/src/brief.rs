use std::collections::BTreeSet;
use std::sync::Arc;

use acm_base::prose::{fence_for, line_ranges, list};
use acm_base::{Result, paths};
use acm_faults::Fault;
use acm_source::{Calls, LineKind, Source, Span};
use minijinja::context;

use crate::access::Access;
use crate::approach::Approaches;
use crate::browser::Browser;
use crate::faults::Task;
use crate::parts::{Mirror, parts_of};
use crate::settings::value_of;
use crate::window::{Window, around_faults, around_lines};
use crate::{Action, Choice, Planner, WorkItem, wording};

const MOST_RANGES: usize = 12;
const MOST_OTHER_PARTS: usize = 6;
/// A longer function or route goes on in a further section, so that each fits a page.
const MOST_TASKS_IN_A_SECTION: usize = 25;
const MOST_LINES_IN_A_SECTION: usize = 80;
/// A brief already names the test to extend or mirror, so it adds only a few related ones.
const MOST_OTHER_TESTS: usize = 2;

fn language_of(path: &str) -> String {
    paths::extension(path).replace(|c: char| !c.is_alphanumeric(), "")
}

/// Keeps `mirror` only where the item extends it. A test of other code may call a method of the same name on
/// another class.
fn extended<'m>(item: &WorkItem, mirror: Option<Mirror<'m>>) -> Option<Mirror<'m>> {
    if item.action == Action::Extend { mirror } else { None }
}

fn window_of(choice: &Choice, tasks: &[Task]) -> Window {
    let faults: Vec<Fault> = tasks.iter().map(|task| task.fault.clone()).collect();
    around_faults(&choice.examined.source, &choice.examined.work_lines(), &faults)
}

impl Planner<'_> {
    /// The test that the item extends or mirrors, where that is a script with faults to catch.
    fn mirror_of(&self, choice: &Choice, item: &WorkItem) -> Option<(Arc<Source>, Arc<Calls>)> {
        if !choice.has_faults() {
            return None;
        }
        let test = self.store.get(item.template.as_ref()?).ok()?;
        let calls = test.calls().ok()?;
        Some((test, calls))
    }

    /// The brief, and for a Playwright MCP item its explore-then-write prompt.
    pub(crate) fn briefs(
        &self,
        choice: &Choice,
        item: &WorkItem,
        tasks: &[Task],
        browser: Option<Browser>,
    ) -> Result<(String, Option<String>)> {
        let (layer, gap, source) = (choice.layer, &choice.examined.gap, &choice.examined.source);
        let is_sure = |line: &u32| gap.unsure.binary_search(line).is_err();
        let half_run: Vec<u32> = gap.partial.iter().copied().filter(is_sure).collect();
        let is_named =
            |test: &&String| **test == item.output_path || Some(*test) == item.template.as_ref();
        let (mirror, approaches) = (self.mirror_of(choice, item), Approaches::of(source));
        let mirror = mirror.as_ref().map(|(test, calls)| (&**test, &**calls));
        let names: BTreeSet<&str> =
            item.symbols.iter().filter_map(|it| it.rsplit('.').next()).collect();
        let further = self.further_tasks(choice);
        let mut others: Vec<String> = Vec::new();
        for (_, holder) in further.iter().filter_map(|task| approaches.unit_of(task.fault.span)) {
            let name = approaches.name(holder);
            if !others.contains(&name) {
                others.push(name);
            }
        }
        let window = window_of(choice, tasks);
        let faults: Vec<Fault> = tasks.iter().map(|task| task.fault.clone()).collect();
        let has_a_server = browser.as_ref().is_some_and(|it| !it.servers.is_empty());
        let facts = context! {
            item,
            browser,
            access => Access::of(choice, &faults, &item.symbols, &item.output_path),
            harness => mirror.map(|it| self.harness(it, source, &item.output_path, &names)),
            parts => parts_of(&approaches, tasks, &self.uncaught(choice), extended(item, mirror), true)?,
            further => further.len(),
            others => list(&others, MOST_OTHER_PARTS),
            caught => choice.examined.proof.as_ref().map(|proof| proof.caught),
            related => item.related_tests.iter().filter(|test| !is_named(test)).take(MOST_OTHER_TESTS).map(|test| choice.subject.package.inner_path(test)).collect::<Vec<_>>(),
            artifact => value_of(source, "dynamicArtifact"),
            generator => layer.generator,
            is_learnt => !self.contenders(choice).is_empty(),
            kind => choice.subject.kind,
            libraries => (!layer.is_custom && layer.is_neighbor()).then(|| self.libraries(choice, &item.output_path)),
            is_generic => !layer.is_custom && layer.test_imports.iter().all(|name| mirror.is_none_or(|(test, _)| !test.imports_name(name))),
            needs_cluster => layer.cluster,
            beside => choice.beside.map(|cheaper| &cheaper.title),
            can_verify => (!layer.needs_browser() || has_a_server && !layer.cluster) && self.can_serve(&item.source_file),
            is_code => choice.subject.is_code(),
            patch_target => self.config.patch_target.to_string(),
            pct => item.file_pct.map(|pct| pct.to_string()),
            uncovered => line_ranges(&bridged(source, &gap.uncovered), MOST_RANGES),
            partial => line_ranges(&half_run, MOST_RANGES),
            unsure => line_ranges(&gap.unsure, MOST_RANGES),
            mcp => self.config.playwright_mcp,
            language => language_of(&item.source_file),
            test_language => item.template.as_deref().map(language_of),
            fence => fence_for(&window.text, 3),
            window => window.text,
            omitted => window.omitted.len(),
        };
        let render = |template: &str| wording::render(template, &facts);
        Ok((render("brief.md")?, item.playwright_mcp.then(|| render("playwright.md")).transpose()?))
    }

    /// What the brief of `item` has no room for: a Markdown section for each function or route.
    pub fn rest_of(&self, choice: &Choice, item: &WorkItem) -> Result<Vec<String>> {
        let (source, mut shown) = (&choice.examined.source, self.tasks_of(choice));
        shown.truncate(crate::faults::MOST_IN_A_BRIEF);
        let (mirror, approaches) = (self.mirror_of(choice, item), Approaches::of(source));
        let mirror = mirror.as_ref().map(|(test, calls)| (&**test, &**calls));
        let (work, mut omitted) = (choice.examined.work_lines(), window_of(choice, &shown).omitted);
        let section = |part, lines: &[u32]| {
            let window = around_lines(source, &work, lines);
            let (fence, language) = (fence_for(&window, 3), language_of(&source.path));
            wording::render("rest.md", context! { part, window, fence, language })
        };
        let mut tasks = self.further_tasks(choice);
        let unit_of = |task: &Task| approaches.unit_of(task.fault.span).map(|(span, _)| *span);
        tasks.sort_by_key(|task| unit_of(task));
        let (mut sections, uncaught) = (Vec::new(), self.uncaught(choice));
        let units = tasks.chunk_by(|one, next| unit_of(one) == unit_of(next));
        for tasks in units.flat_map(|tasks| tasks.chunks(MOST_TASKS_IN_A_SECTION)) {
            let all =
                tasks.iter().fold(tasks[0].fault.span, |all: Span, it| all.merge(it.fault.span));
            let range = source.line_of(all.start)..=source.line_of(all.end);
            let inside = omitted.extract_if(.., |line| range.contains(line));
            let lines: Vec<u32> = inside.take(MOST_LINES_IN_A_SECTION).collect();
            sections.push(section(
                parts_of(&approaches, tasks, &uncaught, extended(item, mirror), false)?.pop(),
                &lines,
            )?);
        }
        for lines in omitted.chunks(MOST_LINES_IN_A_SECTION) {
            sections.push(section(None, lines)?);
        }
        Ok(sections)
    }
}

/// Adds the lines without code that lie between `lines`, so that they read as few ranges.
fn bridged(source: &Source, lines: &[u32]) -> Vec<u32> {
    let is_code = |line| source.facts().line_kind(line) == LineKind::Code;
    let runs = lines.chunk_by(|&one, &next| !(one + 1..next).any(is_code));
    runs.flat_map(|run| run[0]..=run[run.len() - 1]).collect()
}
