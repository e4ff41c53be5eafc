//! What is known of the command that runs: the runners that it has started, and what it did before them.

use std::path::PathBuf;

use acm_base::process::Ended;
use acm_base::{Result, paths};
use acm_forest::Repository;
use acm_runners::{Start, TestCommand};

use super::ProjectCopy;
use super::process::{Note, Process, Waiting};
use crate::job::{EarlyRun, Setup, StartName, Wish, real_path};

pub(super) struct Held {
    pub start: Start,
    /// The same start in the copy of the project, where the tests are to run in one.
    pub moved: Option<(PathBuf, Start)>,
    pub name: StartName,
    /// The folder of the package whose tests it runs.
    pub dir: String,
    waiting: Waiting,
}

pub(super) struct Running<'s> {
    pub command: TestCommand,
    pub process: Process<'s>,
    /// Which of the command's lines this is.
    pub attempt: usize,
    pub held: Vec<Held>,
    passed: Vec<Held>,
    ended: Option<Ended>,
}

impl Held {
    fn is_for(&self, file: &str) -> bool {
        paths::contains(&self.dir, file)
    }

    /// Whether it may run the file, and has not had its turn.
    pub fn fits(&self, repo: &Repository, wish: &Wish) -> bool {
        let is_new = !wish.run_by.contains(&self.name) && !wish.left_by.contains(&self.name);
        let (root, start) =
            self.moved.as_ref().map_or((&repo.root, &self.start), |it| (&it.0, &it.1));
        is_new && self.is_for(&wish.file) && start.may_run(&real_path(root, &wish.file))
    }
}

impl<'s> Running<'s> {
    pub fn new(command: TestCommand, process: Process<'s>, attempt: usize) -> Self {
        Self { command, process, attempt, held: Vec::new(), passed: Vec::new(), ended: None }
    }

    fn starts(&self) -> impl Iterator<Item = &Held> {
        self.passed.iter().chain(&self.held)
    }

    pub fn take_in_starts(&mut self, repo: &Repository, copy: Option<&ProjectCopy>) -> Result<()> {
        for (start, waiting) in self.process.new_starts()? {
            let digest = start.name_within(&repo.root);
            let twins = self.starts().filter(|it| it.name.digest.starts_with(&digest)).count();
            let name =
                StartName { dir: self.command.dir.clone(), digest: format!("{digest}.{twins}") };
            let folder = paths::inside(&repo.root, &start.folder).unwrap_or_default();
            // A project of Nx may have no manifest.
            let is_project = start.folder.join("project.json").is_file();
            let dir = if is_project { folder } else { repo.package_around(&folder).dir };
            let moved =
                copy.map(|it| (it.root.clone(), start.moved(&repo.root, &it.root, &it.revived)));
            self.held.push(Held { start, moved, name, dir, waiting });
        }
        Ok(())
    }

    /// Lets the command go on, as if the tests of the held runners had passed.
    pub fn release(&mut self) {
        self.held.iter().for_each(|held| held.waiting.release());
        self.passed.append(&mut self.held);
    }

    pub fn end(&mut self) -> Result<Ended> {
        self.passed.append(&mut self.held);
        if self.ended.is_none() {
            self.ended = Some(self.process.end()?);
        }
        Ok(self.ended.clone().unwrap_or_default())
    }

    /// How many runners that can be driven have started for the package of `file`.
    pub fn count_for(&self, file: &str) -> usize {
        self.starts().filter(|it| it.start.runner.is_some() && it.is_for(file)).count()
    }

    /// Whether the command is known to start a runner that may still run the file.
    pub fn expects_more(&self, wish: &Wish, command: &TestCommand) -> bool {
        let started = self.count_for(&wish.file);
        let goes_through_others =
            |held: &Held| held.start.is_one_of_many || started == 0 && !held.is_for(&wish.file);
        command.may_run_later(started, &wish.file)
            || wish.run_by.is_empty() && self.held.iter().any(goes_through_others)
    }

    /// Whether a runner for the file has come and gone without running it.
    pub fn has_passed(&self, repo: &Repository, wish: &Wish) -> bool {
        self.passed.iter().any(|it| it.start.runner.is_some() && it.fits(repo, wish))
    }

    /// This is false where the package manager itself has refused to start.
    pub fn has_begun(&self) -> bool {
        self.starts().next().is_some()
            || self.process.notes().iter().any(|it| matches!(it, Note::Began))
    }

    pub fn setup(&self, repo: &Repository, start: &Start) -> Setup {
        let ran = self.process.notes().into_iter().filter_map(|note| match note {
            Note::Ran { path, program, variables } => Some(EarlyRun {
                source: paths::shown(&repo.root, &path),
                program: paths::shown(&repo.root, &program),
                later_variables: start.computed_variables_beyond(&variables),
            }),
            _ => None,
        });
        Setup { began: Some(self.process.began), ran: ran.collect() }
    }

    /// The chores that were ended, and the steps after the last runner that started.
    pub fn skipped(&self) -> Vec<String> {
        let started = self.starts().filter(|it| it.start.runner.is_some()).count();
        let chores = self.process.notes().into_iter().filter_map(|note| match note {
            Note::Skipped { command } => Some(command),
            _ => None,
        });
        let later = self.command.steps_after(started).filter(|_| started > 0);
        let mut steps: Vec<String> = chores.chain(later.map(str::to_owned)).collect();
        let mut seen = std::collections::HashSet::new();
        steps.retain(|step| seen.insert(step.clone()));
        steps
    }
}
