//! The code that a branch has itself taken out of the check. The user may mean that, and must get to see it.

use std::collections::BTreeMap;

use acm_base::prose::{code, list};
use acm_base::text::MIB;
use acm_base::{Cancel, Result, Warning, WarningCode, paths};
use acm_faults::Dismissals;
use acm_forest::{Config, IgnoreList};
use acm_runners::TestCommand;
use acm_source::{LineKind, is_code};
use serde_json::Value;

use crate::leaving::{Judge, has_marker};
use crate::{Cause, Diff, Examination, Examined, OldFile, Subject, Survey, classify};

const CHOOSING_OPTIONS: &str =
    "-t --testNamePattern --test-name-pattern --test-skip-pattern --test-only -g --grep --fgrep";
const RUNNER_WORDS: &str = "--test backstage-cli jest mocha react-scripts vitest";

/// How a branch has taken one file, or a part of it, out of the check.
#[derive(Clone, PartialEq)]
pub struct Exemption {
    pub file: String,
    /// These words go on from "by".
    pub means: &'static str,
}

impl Exemption {
    /// The sentence that a summary starts with, and a space. It is empty where there are none.
    pub fn lead(all: &[Self]) -> String {
        let mut by_means: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        all.iter().for_each(|it| by_means.entry(it.means).or_default().push(code(&it.file)));
        let clauses =
            by_means.iter().map(|(means, files)| format!("{}, by {means}", list(files, 3)));
        let clauses = Vec::from_iter(clauses).join("; ");
        if all.is_empty() { clauses } else { format!("Exempted by this branch: {clauses}. ") }
    }

    pub fn warning(&self) -> Warning {
        let message = format!(
            "This branch takes code out of the check, by {}. Tell the user, who must agree.",
            self.means
        );
        Warning::about(&self.file, WarningCode::ExemptedByBranch, message)
    }
}

impl Survey {
    /// Whether the branch changes a `test` script or a stated command, which may then leave tests out.
    pub fn changes_a_test_command(&self) -> Result<bool> {
        let (Some(diff), repo) = (&self.diff, &self.project.repo) else { return Ok(false) };
        let config =
            self.project.config.path.as_ref().and_then(|path| paths::inside(&repo.root, path));
        let states_commands =
            |path: &String| repo.read(path, MIB).is_ok_and(|text| text.contains("testCommands"));
        let has_other_script = |old: &OldFile| {
            let (was, folder) = (
                serde_json::from_str::<Value>(&old.text).unwrap_or_default(),
                repo.folder(paths::parent(&old.path)),
            );
            let mut scripts = folder.manifest.iter().flat_map(|manifest| manifest.scripts());
            scripts.any(|(name, script)| {
                name.starts_with("test")
                    && was["scripts"][name].as_str().is_some_and(|it| it != script)
            })
        };
        let manifests =
            diff.old_files(&self.project, |path| paths::file_name(path) == "package.json")?;
        Ok(manifests.iter().any(has_other_script)
            || config
                .is_some_and(|it| diff.paths().any(|path| *path == it) && states_commands(&it)))
    }
}

pub(crate) fn of(survey: &Survey, diff: &Diff, cancel: &Cancel) -> Result<Vec<Exemption>> {
    let project = &*survey.project;
    let config =
        project.config.path.as_ref().and_then(|path| paths::inside(&project.repo.root, path));
    // The config and the attributes may lie above the scope.
    let is_above = !project.scope.is_empty();
    let may_hide = |subject: &Subject| matches!(&subject.examination, Examination::Excluded(skip) if matches!(skip.cause, Cause::IgnoredByConfig | Cause::GeneratedByAttribute));
    let whole = (is_above && survey.subjects.iter().any(may_hide))
        .then(|| diff.within(project, ""))
        .transpose()?;
    let search =
        Search { survey, diff: whole.as_ref().unwrap_or(diff), judge: Judge::new(project, cancel) };
    let mut found = Vec::new();
    for subject in &survey.subjects {
        let means = match &subject.examination {
            Examination::Examined(examined) => by_a_comment(examined),
            Examination::Excluded(skip) => search.by_its_place(subject, skip.cause)?,
            Examination::Unreadable(_) => None,
        };
        found.extend(means.map(|means| Exemption { file: subject.path.clone(), means }));
    }
    found.extend(search.by_a_script()?);
    let ignored = config.map(|config| search.newly_ignored(&config, cancel)).transpose()?;
    let ignored = ignored.into_iter().flatten();
    found.extend(ignored.map(|file| Exemption { file, means: "`coverage.ignore`" }));
    Ok(found)
}

fn by_a_comment(examined: &Examined) -> Option<&'static str> {
    let (source, base) = (&examined.source, examined.base.as_ref().map(|it| &it.source));
    let excluded =
        |source: &acm_source::Source| source.facts().lines_of_kind(LineKind::Excluded).count();
    let hints = |text: &str| {
        text.lines()
            .filter(|it| {
                ["istanbul", "c8", "v8", "node:coverage"]
                    .iter()
                    .any(|tool| it.contains(&format!("{tool} ")))
            })
            .count()
    };
    let blankets = |source| Dismissals::of(source, [].into_iter()).blankets().count();
    let was_excluded = base.map_or(0, |it| excluded(it));
    if excluded(source) > was_excluded
        && (hints(&source.text) > base.map_or(0, |it| hints(&it.text))
            || examined
                .lines
                .iter()
                .all(|&line| source.facts().line_kind(line) != LineKind::Excluded))
    {
        Some("a coverage ignore comment")
    } else if blankets(source) > base.map_or(0, |it| blankets(it)) {
        Some("a blanket dismissal")
    } else {
        None
    }
}

struct Search<'s> {
    survey: &'s Survey,
    diff: &'s Diff,
    judge: Judge<'s>,
}

impl Search<'_> {
    /// The text of a file at the base, if the branch changes it. That of a new file is empty.
    fn old_text(&self, path: &str) -> Result<Option<String>> {
        let Some(file) = self.diff.files.iter().find(|it| it.path == path) else { return Ok(None) };
        let was_at = file.renamed_from.as_deref().unwrap_or(path);
        let old = self.diff.old_files(&self.survey.project, |it| it == was_at)?.pop();
        Ok(Some(old.map(|OldFile { text, .. }| text).unwrap_or_default()))
    }

    fn by_its_place(&self, subject: &Subject, cause: Cause) -> Result<Option<&'static str>> {
        let (repo, path) = (&self.survey.project.repo, subject.path.as_str());
        let means = match cause {
            Cause::GeneratorMarker => {
                self.old_text(path)?.filter(|old| !has_marker(old)).map(|_| "a generator's banner")
            }
            Cause::GeneratedByAttribute => {
                let files = paths::ancestors(paths::parent(path))
                    .map(|dir| paths::join(dir, ".gitattributes"));
                let old = files
                    .map(|file| Ok((self.old_text(&file)?, file)))
                    .collect::<Result<Vec<_>>>()?;
                let old_text = |file: &str| old.iter().find(|it| it.1 == file)?.0.clone();
                (!repo.was_marked_generated(path, &old_text)).then_some("`.gitattributes`")
            }
            Cause::GeneratorOutput => {
                let manifest = self.old_text(&paths::join(&subject.package.dir, "package.json"))?;
                manifest
                    .filter(|old| !old.contains("generated") && !old.contains(".gen."))
                    .map(|_| "naming it as a generator's output")
            }
            _ => None,
        };
        let was_product =
            |old: &String| self.judge.judge(old, &repo.package_of(old)).1.is_none() && is_code(old);
        let moved_from = self
            .diff
            .files
            .iter()
            .find(|it| it.path == path)
            .and_then(|it| it.renamed_from.as_ref());
        let is_moved_away = cause.rests_on_a_name() && moved_from.is_some_and(was_product);
        Ok(means.or(is_moved_away.then_some("moving it out of the product")))
    }

    /// The manifests whose test script no longer starts a runner, or has it choose among the tests of a file. One that
    /// leaves out whole files only shows in a run.
    fn by_a_script(&self) -> Result<Vec<Exemption>> {
        let project = &self.survey.project;
        let is_in_scope = |path: &str| paths::contains(&project.scope, path);
        let is_manifest =
            |path: &str| paths::file_name(path) == "package.json" && is_in_scope(path);
        let exempt = |old: OldFile| {
            let (file, before) = (old.now?, serde_json::from_str::<Value>(&old.text).ok()?);
            let (dir, was) = (paths::parent(&file), before["scripts"]["test"].as_str()?);
            let folder = project.repo.folder(dir);
            let is = folder.manifest_json()["scripts"]["test"].as_str().unwrap_or_default();
            let has = |script: &str, words: &str| {
                script.split([' ', '=']).any(|word| words.split_whitespace().any(|it| it == word))
            };
            let chooses = |script| has(script, RUNNER_WORDS) && has(script, CHOOSING_OPTIONS);
            let means = if chooses(is) && !chooses(was) {
                "a test script that runs only some of the tests"
            } else if has(was, RUNNER_WORDS)
                && was != is
                && TestCommand::all_for(&project.repo, dir).is_err()
            {
                "a test script that starts no known runner"
            } else {
                return None;
            };
            Some(Exemption { file: file.clone(), means })
        };
        Ok(self.diff.old_files(project, is_manifest)?.into_iter().filter_map(exempt).collect())
    }

    /// The sources that only the branch's config ignores. The changed ones come first.
    fn newly_ignored(&self, config: &str, cancel: &Cancel) -> Result<Vec<String>> {
        let project = &*self.survey.project;
        let Some(text) = self.old_text(config)? else { return Ok(Vec::new()) };
        let file = project.repo.absolute(config);
        let old = Config::parse(&text, &file).or_else(|_| Config::parse("", &file))?;
        let is_newly_ignored = |path: &&String| {
            let package = project.repo.package_of(path);
            let is_source = || {
                let kind = classify(path, &package, &project.store);
                kind.is_source() || kind == acm_forest::FileKind::Other
            };
            is_code(path)
                && project.config.list_that_ignores(path, &package) == Some(IgnoreList::User)
                && old.list_that_ignores(path, &package).is_none_or(|it| it == IgnoreList::Wiring)
                && is_source()
        };
        let mut files: Vec<String> = project
            .repo
            .files(&project.scope, cancel)
            .iter()
            .filter(is_newly_ignored)
            .cloned()
            .collect();
        files.sort_by_cached_key(|path| self.diff.paths().all(|it| it != path));
        Ok(files)
    }
}
