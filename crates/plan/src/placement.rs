//! Where a test goes, learnt from where its neighbours are.

use std::collections::HashMap;

use acm_base::paths;
use acm_base::test_paths::{BROWSER_FOLDERS, TEST_FOLDERS};
use acm_inventory::{is_named_as_test, is_own_test};
use acm_runners::{Command, TestSetup};
use acm_source::{Source, is_script};

use crate::naming::file_name;
use crate::{Action, Choice, Planner};

const NAMED_FOR_IT: &str = "it is named for the source";

pub struct Placement {
    pub action: Action,
    pub output: String,
    pub template: Option<String>,
    pub command: Option<Command>,
    pub reason: String,
}

/// The file for a test, the test to mirror where that file is new, and why that file.
pub(crate) struct Site {
    pub output: String,
    pub template: Option<String>,
    pub reason: String,
}

impl Site {
    pub fn extending(output: String, reason: impl Into<String>) -> Self {
        Self { output, template: None, reason: reason.into() }
    }
}

/// How a test's folder relates to its source's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Layout<'a> {
    /// Tests lie in this folder at the top of the package, which mirrors `src`.
    Apart(&'a str),
    /// Tests lie in this subfolder of their source's folder.
    Below(&'a str),
    Beside,
}

impl<'a> Layout<'a> {
    /// Of equally common layouts, the one with the largest rank wins, which is the nearest to the source.
    fn rank(self) -> (u8, &'a str) {
        match self {
            Self::Apart(folder) => (0, folder),
            Self::Below(folder) => (1, folder),
            Self::Beside => (2, ""),
        }
    }
}

/// The number of leading folders that two paths share.
pub(crate) fn nearness(one: &str, other: &str) -> usize {
    paths::parent(one)
        .split('/')
        .zip(paths::parent(other).split('/'))
        .take_while(|(a, b)| a == b)
        .count()
}

impl Planner<'_> {
    pub(crate) fn site(&self, choice: &Choice) -> Site {
        if choice.layer.is_neighbor() {
            return self.beside_source(choice);
        }
        let (output, template) = self.in_layer_folder(choice);
        Site { output, template, reason: "the layer keeps its tests in this folder".to_owned() }
    }

    /// A file that exists is always extended, whichever layer it belongs to.
    pub(crate) fn action_for(&self, output: &str) -> Action {
        if self.repo.absolute(output).exists() { Action::Extend } else { Action::Create }
    }

    pub fn place(&self, choice: &Choice) -> Placement {
        let Site { output, template, reason } = self.site(choice);
        let action = self.action_for(&output);
        let exists = action == Action::Extend;
        Placement {
            action,
            template: if exists && is_script(&output) { Some(output.clone()) } else { template },
            command: self.command(choice, &output),
            output,
            reason,
        }
    }

    fn beside_source(&self, choice: &Choice) -> Site {
        let (subject, layer) = (choice.subject, choice.layer);
        if let Some(test) = self.test_of_component(choice) {
            return Site::extending(test, NAMED_FOR_IT);
        }
        let name = file_name(choice);
        let mut own = self.inventory.namesakes(&subject.package.dir, &subject.path);
        own.retain(|test| {
            (is_own_test(test, &subject.path) || self.is_misnamed_test_of(test, &subject.path))
                && (subject.package.is_backstage || self.would_run(choice, test) != Some(false))
        });
        let is_at_this_layer = |test: &&String| {
            self.inventory.test_at(test).is_some_and(|it| it.layer.id == layer.id)
                && self.repo.package_of(test).dir == subject.package.dir
        };
        let at_this_layer = own.iter().find(is_at_this_layer);
        // A hook's test may render a component, and is its test all the same.
        let by_name =
            own.iter().find(|own| !layer.is_custom && paths::stem(own) == paths::stem(&name));
        let named = at_this_layer.or(by_name);
        // A namesake in another folder is only one of the contenders.
        if !named.is_some_and(|test| is_own_test(test, &subject.path))
            && let Some(site) = self.site_by_habit(choice)
        {
            return site;
        }
        if let Some(own) = named {
            return Site::extending(own.clone(), NAMED_FOR_IT);
        }
        let may_move = own.is_empty() && !layer.is_placed_by_user && !layer.is_custom;
        if may_move && let Some(site) = self.site_by_exception(choice) {
            return site;
        }
        if may_move && let Some(test) = self.test_to_extend(choice) {
            return Site::extending(test, "it loads the source, and is named for no other");
        }
        let template = if is_script(&name) { self.template(choice) } else { None };
        let name = if layer.is_placed_by_user || layer.is_custom {
            name
        } else {
            self.usual_name(choice, &name, template.as_deref(), own.is_empty())
        };
        let output = self.runnable(choice, self.near_source(choice, &name));
        Site { output, template, reason: "tests here are named for their source".to_owned() }
    }

    /// Whether a test is named nearly as its source. `routers.ts` may be tested by `router.test.ts`, where no
    /// `router.ts` exists.
    fn is_misnamed_test_of(&self, test: &str, source: &str) -> bool {
        let bare = |name: &str| name.trim_end_matches('s').to_lowercase();
        let imports_it = |test: &Source| {
            let mut modules =
                test.imports().iter().filter(|each| !each.is_package() && !each.is_mocked);
            modules.any(|each| {
                self.inventory.resolve(&test.path, &each.module).as_deref() == Some(source)
            })
        };
        bare(paths::stem(paths::stem(test))) == bare(paths::stem(source))
            && !self.has_subject(test)
            && self.store.get(test).is_ok_and(|test| imports_it(&test))
    }

    /// Drops a layer's own mark, such as `.integration`, where the tests of such code go without it. A
    /// template with JSX cannot be copied into a `.ts` file.
    fn usual_name(
        &self,
        choice: &Choice,
        name: &str,
        template: Option<&str>,
        is_free: bool,
    ) -> String {
        let is_marked = |path: &str| paths::stem(paths::stem(path)).ends_with(".integration");
        let examples = self.examples(choice);
        let alike = examples.iter().filter(|example| example.kind == Some(choice.subject.kind));
        let workspace = |path| self.repo.workspace_dir(path);
        let near =
            alike.clone().filter(|it| workspace(&it.path) == workspace(&choice.subject.path));
        let marks = majority(near.map(|example| is_marked(&example.path)))
            .or_else(|| majority(alike.map(|example| is_marked(&example.path))));
        let name = match marks.or(template.map(is_marked)) {
            Some(false) if is_free && is_marked(name) => {
                name.replace(".integration.test.", ".test.")
            }
            _ => name.to_owned(),
        };
        let needs_jsx = template
            .is_some_and(|path| paths::extension(path) == format!("{}x", paths::extension(&name)));
        if needs_jsx { name + "x" } else { name }
    }

    /// Keeps `output` if the runner's config takes it in, and else gives the first usual place that it does take
    /// in.
    pub(crate) fn runnable(&self, choice: &Choice, output: String) -> String {
        let (layer, source, package) =
            (choice.layer, &choice.subject.path, &choice.subject.package);
        let dir = self.repo.tests_dir(package, layer);
        let runs = |path: &str| self.would_run(choice, path);
        if layer.is_placed_by_user
            || layer.is_custom
            || !is_script(&output)
            || runs(&output) != Some(false)
        {
            return output;
        }
        let inner = package.inner_path(paths::parent(source));
        let mirrored = |top: &str| {
            paths::join(&paths::join(&dir, top), paths::below("src", inner).unwrap_or(inner))
        };
        let near =
            [paths::parent(&output).to_owned(), paths::join(paths::parent(&output), "__tests__")];
        let apart = TEST_FOLDERS
            .iter()
            .chain(&["e2e"])
            .flat_map(|top| [mirrored(top), paths::join(&dir, top)]);
        let stem = paths::stem(paths::stem(&output));
        let others = [paths::extension(&output), "ts", "js"].into_iter();
        let others = others
            .flat_map(|ending| ["test", "spec"].map(|mark| format!("{stem}.{mark}.{ending}")));
        let names =
            Vec::from_iter([paths::file_name(&output).to_owned()].into_iter().chain(others));
        let above =
            paths::ancestors(paths::parent(&output)).take_while(|it| paths::contains(&dir, it));
        let mut places = near
            .into_iter()
            .chain(apart)
            .chain(above.map(str::to_owned))
            .flat_map(|dir| names.iter().map(move |name| paths::join(&dir, name)));
        places.find(|place| runs(place) == Some(true)).unwrap_or_else(|| output.clone())
    }

    /// Whether the runner's config takes in `path`, or `None` where no config can say.
    pub(crate) fn would_run(&self, choice: &Choice, path: &str) -> Option<bool> {
        let (package, layer) = (&choice.subject.package, choice.layer);
        let playwright = self.repo.config_of_specs(package, layer);
        if playwright.is_none() && layer.needs_browser() {
            return None;
        }
        self.inventory.would_run(&self.repo.tests_dir(package, layer), path, playwright)
    }

    fn near_source(&self, choice: &Choice, name: &str) -> String {
        let (source, package) = (&choice.subject.path, &choice.subject.package);
        let dir = paths::parent(source);
        if choice.layer.is_placed_by_user {
            return paths::join(dir, name);
        }
        let neighbors = self.inventory.paths_under(&package.dir);
        let is_script_test =
            |test: &&String| is_named_as_test(test) && !paths::has_folder(test, BROWSER_FOLDERS);
        let neighbors: Vec<&String> = neighbors.iter().filter(is_script_test).collect();
        let closest = neighbors.iter().map(|test| nearness(test, source)).max();
        let neighbors =
            neighbors.into_iter().filter(|test| Some(nearness(test, source)) == closest);

        let inner_dir = package.inner_path(dir);
        let dir = match usual_layout(neighbors.clone().map(|test| package.inner_path(test))) {
            Some(Layout::Apart(top)) => paths::join(
                &paths::join(&package.dir, top),
                paths::below("src", inner_dir).unwrap_or(inner_dir),
            ),
            Some(Layout::Below(folder)) => paths::join(dir, folder),
            Some(Layout::Beside) | None => dir.to_owned(),
        };
        // Next would serve a test under `pages` as a page.
        let from_src =
            paths::below("src", package.inner_path(&dir)).unwrap_or(package.inner_path(&dir));
        let dir =
            if paths::contains("pages", from_src) && self.repo.depends_on(&package.dir, "next") {
                paths::join(&paths::join(&package.dir, "__tests__"), from_src)
            } else {
                dir.clone()
            };
        let is_backstage =
            TestSetup::find(self.repo, &package.dir).is_some_and(|setup| setup.is_backstage());
        if is_backstage && !paths::contains("src", package.inner_path(&dir)) {
            return paths::join(
                &paths::join(&package.dir, "src"),
                &paths::join(package.inner_path(&dir), name),
            );
        }
        let prefers_spec = !is_backstage
            && !choice.layer.is_custom
            && majority(neighbors.map(|test| !test.contains(".spec."))) == Some(false);
        paths::join(
            &dir,
            &if prefers_spec { name.replace(".test.", ".spec.") } else { name.to_owned() },
        )
    }
}

fn layout_of(inner_path: &str) -> Layout<'_> {
    let is_test_folder = |folder: &str| TEST_FOLDERS.contains(&folder);
    match (inner_path.split('/').next().unwrap_or(""), paths::file_name(paths::parent(inner_path)))
    {
        (top, _) if is_test_folder(top) => Layout::Apart(top),
        (_, folder) if is_test_folder(folder) => Layout::Below(folder),
        _ => Layout::Beside,
    }
}

/// The layout that most of these tests have. Their paths count from their package.
fn usual_layout<'a>(tests: impl Iterator<Item = &'a str>) -> Option<Layout<'a>> {
    let mut counts: HashMap<Layout, usize> = HashMap::new();
    for test in tests {
        *counts.entry(layout_of(test)).or_default() += 1;
    }
    counts
        .into_iter()
        .max_by_key(|&(layout, count)| (count, layout.rank()))
        .map(|(layout, _)| layout)
}

/// What most of the answers say. A tie counts as yes.
fn majority(answers: impl Iterator<Item = bool>) -> Option<bool> {
    let (yes, no): (Vec<bool>, Vec<bool>) = answers.partition(|&answer| answer);
    if yes.is_empty() && no.is_empty() { None } else { Some(yes.len() >= no.len()) }
}
