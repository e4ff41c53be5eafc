//! Where a test goes, and the command that runs it.

use std::collections::BTreeMap;

use acm_base::paths;
use acm_base::prose::shell_word;
use acm_forest::{Command, Layer, Runner};
use acm_inventory::{TestFile, is_own_test, playwright_command};
use acm_source::is_script;

use crate::{Action, Choice, Planner};

pub(crate) struct Placement {
    pub action: Action,
    pub output: String,
    pub template: Option<String>,
    pub command: Option<Command>,
}

/// How a test's folder relates to its source's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Habit<'a> {
    /// In this folder at the top of the package, mirroring `src`.
    Apart(&'a str),
    /// In this subfolder.
    Below(&'a str),
    Beside,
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
    pub(crate) fn place(&self, choice: &Choice) -> Placement {
        let tests = self.inventory.tests_of(&choice.subject.package, choice.layer);
        let own =
            tests.iter().find(|test| is_own(choice, &test.path)).map(|test| test.path.clone());
        let name = file_name(choice);
        let template = own.clone().or_else(|| self.template(choice, &tests, is_script(&name)));
        let output = own.unwrap_or_else(|| match choice.layer.is_neighbor() {
            true => self.near_source(choice, &name),
            false => self.in_suite(choice, &tests, template.as_deref(), &name),
        });
        let output = self.runnable(choice, output, template.as_deref());
        // Never `create` over a file, whichever layer it belongs to.
        let action =
            if self.repo.absolute(&output).exists() { Action::Extend } else { Action::Create };
        Placement { action, command: self.command(choice, &output), output, template }
    }

    /// `output`, or where the runner's config leaves that out, the first usual place that it takes in.
    fn runnable(&self, choice: &Choice, output: String, template: Option<&str>) -> String {
        let (layer, source, package) =
            (choice.layer, &choice.subject.path, &choice.subject.package);
        let dir = self.repo.tests_dir(package, layer);
        let runs = |path: &str| self.inventory.would_run(&dir, path, layer.needs_browser());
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
        let apart = ["test", "tests", "spec", "__tests__", "e2e"]
            .into_iter()
            .flat_map(|top| [mirrored(top), paths::join(&dir, top)]);
        let stem = paths::stem(paths::stem(&output));
        let names: Vec<String> = [paths::extension(&output), "ts", "js"]
            .iter()
            .flat_map(|ending| ["test", "spec"].map(|mark| format!("{stem}.{mark}.{ending}")))
            .collect();
        let mut places = near
            .into_iter()
            .chain(apart)
            .flat_map(|dir| names.iter().map(move |name| paths::join(&dir, name)));
        // A Playwright config that lists its specs by name runs no new file, so one of them is extended.
        let listed = || {
            template
                .filter(|template| layer.needs_browser() && runs(template) == Some(true))
                .map(str::to_owned)
        };
        places.find(|place| runs(place) == Some(true)).or_else(listed).unwrap_or(output)
    }

    fn near_source(&self, choice: &Choice, name: &str) -> String {
        let (source, package) = (&choice.subject.path, &choice.subject.package);
        let dir = paths::parent(source);
        if choice.layer.is_placed_by_user {
            return paths::join(dir, name);
        }
        let neighbors = self.inventory.paths_under(&package.dir);
        let is_script_test = |test: &&String| {
            [".test.", ".spec."].iter().any(|mark| test.contains(mark))
                && !paths::has_folder(test, &["e2e-tests", "e2e"])
        };
        let neighbors: Vec<&String> = neighbors.iter().filter(is_script_test).collect();
        let closest = neighbors.iter().map(|test| nearness(test, source)).max();
        let neighbors =
            neighbors.into_iter().filter(|test| Some(nearness(test, source)) == closest);

        let inner_dir = package.inner_path(dir);
        let dir = match commonest(neighbors.clone().map(|test| habit_of(package.inner_path(test))))
        {
            Some(Habit::Apart(top)) => paths::join(
                &paths::join(&package.dir, top),
                paths::below("src", inner_dir).unwrap_or(inner_dir),
            ),
            Some(Habit::Below(folder)) => paths::join(dir, folder),
            Some(Habit::Beside) | None => dir.to_owned(),
        };
        let is_backstage = self
            .repo
            .test_setup(&package.dir)
            .is_some_and(|setup| setup.runner == Runner::Backstage);
        if is_backstage && !paths::contains("src", package.inner_path(&dir)) {
            return paths::join(
                &paths::join(&package.dir, "src"),
                &paths::join(package.inner_path(&dir), name),
            );
        }
        let prefers_spec = !is_backstage
            && !choice.layer.is_custom
            && commonest(neighbors.map(|test| !test.contains(".spec."))) == Some(false);
        paths::join(
            &dir,
            &if prefers_spec { name.replace(".test.", ".spec.") } else { name.to_owned() },
        )
    }

    /// In the layer's folder, unless the suite that exists lives elsewhere.
    fn in_suite(
        &self,
        choice: &Choice,
        tests: &[TestFile],
        template: Option<&str>,
        name: &str,
    ) -> String {
        let dir = self.repo.suite_dir(&choice.subject.package, choice.layer);
        let is_used = choice.layer.is_placed_by_user
            || tests.iter().any(|test| paths::parent(&test.path) == dir);
        match template.filter(|_| !is_used) {
            Some(template) if template.contains(".spec.") => {
                paths::join(paths::parent(template), &name.replace(".test.", ".spec."))
            }
            Some(template) => paths::join(paths::parent(template), name),
            None => paths::join(&dir, name),
        }
    }

    fn command(&self, choice: &Choice, output: &str) -> Option<Command> {
        let (layer, package) = (choice.layer, &choice.subject.package);
        if let Some(text) = &layer.run_command {
            let config_dir = package
                .playwright_config
                .as_deref()
                .filter(|_| layer.needs_browser())
                .map(paths::parent);
            let nearest =
                || paths::ancestors(paths::parent(output)).find(|dir| self.repo.has_manifest(dir));
            let dir = config_dir.or_else(nearest).unwrap_or("");
            let text = fill(text, choice, shell_word)
                .replace("{file}", &shell_word(&paths::relative(dir, output)));
            return Some(Command { text, dir: dir.to_owned() });
        }
        if layer.needs_browser() {
            let dir = paths::parent(package.playwright_config.as_deref()?);
            return Some(playwright_command(dir, None, &[output]));
        }
        Some(self.repo.test_setup(paths::parent(output))?.run_files(&[output]))
            .filter(|_| is_script(output))
    }
}

/// A suite's spec belongs to a source when it is named for its feature, its plugin or its workspace.
fn is_own(choice: &Choice, test: &str) -> bool {
    let subject = choice.subject;
    if choice.layer.is_neighbor() {
        return is_own_test(test, &subject.path);
    }
    let name = paths::stem(paths::stem(test));
    let names = [
        Some(paths::stem(&subject.path)),
        Some(paths::file_name(&subject.package.dir)),
        subject.package.workspace.as_deref(),
    ];
    !choice.layer.is_placed_by_user
        && names.into_iter().flatten().any(|own| own.eq_ignore_ascii_case(name))
}

fn habit_of(inner_path: &str) -> Habit<'_> {
    let is_test_folder = |folder: &str| ["__tests__", "tests", "test", "spec"].contains(&folder);
    match (inner_path.split('/').next().unwrap_or(""), paths::file_name(paths::parent(inner_path)))
    {
        (top, _) if is_test_folder(top) => Habit::Apart(top),
        (_, folder) if is_test_folder(folder) => Habit::Below(folder),
        _ => Habit::Beside,
    }
}

/// Of equally common values, the largest.
fn commonest<T: Ord>(values: impl Iterator<Item = T>) -> Option<T> {
    let mut counts: BTreeMap<T, usize> = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(value, _)| value)
}

fn file_name(choice: &Choice) -> String {
    let naming = choice.layer.locate.as_ref().and_then(|locate| locate.naming.clone());
    let naming = naming
        .or_else(|| naming_from_globs(choice.layer))
        .unwrap_or_else(|| "{basename}.test.{ext}".to_owned());
    fill(&naming, choice, str::to_owned)
}

/// `**/*.contract.test.ts` says how its tests are named.
fn naming_from_globs(layer: &Layer) -> Option<String> {
    let mut endings = layer
        .test_globs
        .patterns()
        .iter()
        .filter_map(|glob| paths::file_name(glob).strip_prefix('*'));
    endings
        .find(|ending| ending.starts_with('.') && !ending.contains(['*', '?', '[', '{', '(']))
        .map(|ending| format!("{{basename}}{ending}"))
}

/// Fills placeholders in one pass, so that a file's name is never read as one.
fn fill(pattern: &str, choice: &Choice, quote: fn(&str) -> String) -> String {
    let (path, package) = (&choice.subject.path, &choice.subject.package);
    let value_of = |name: &str| match name {
        "basename" | "feature" => Some(paths::stem(path)),
        "plugin" => Some(paths::file_name(&package.name)),
        "workspace" => Some(package.workspace.as_deref().unwrap_or("")),
        "ext" => Some(if is_script(path) { paths::extension(path) } else { "ts" }),
        _ => None,
    };
    let mut parts = pattern.split('{');
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once('}').and_then(|(name, rest)| Some((value_of(name)?, rest))) {
            Some((value, rest)) => filled += &(quote(value) + rest),
            None => filled += &format!("{{{part}"),
        }
    }
    filled
}
