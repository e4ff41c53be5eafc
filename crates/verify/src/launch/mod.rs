//! Gets a runner for test files by running the user's own command. One command runs at a time, since two might
//! want the same port, and it is held at a runner for as long as any file needs that one.

mod copy;
mod process;
mod running;
mod runs;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use acm_base::process::{Ended, Host, Scratch};
use acm_base::prose::{code, list};
use acm_base::{Memo, Result, Warning, WarningCode, paths};
use acm_runners::TestCommand;
use acm_survey::Workspace;
use serde_json::json;

pub(crate) use self::copy::ProjectCopy;
use self::copy::RunsInCopy;
use self::process::Process;
use self::running::Running;
use self::runs::{Runs, RunsOf};
use crate::job::{Launched, Launcher, Offer, Setup, Spawner, Wish, real_path};
use crate::results::COMPLAINT_CHARS;
use crate::specs::{commands_for, key_of_commands};
use crate::{Failure, Obstacle, Verdict};

const LOOK_EVERY: Duration = Duration::from_millis(5);
/// A command that has started no runner by then waits for something that will not come.
const LONGEST_START: Duration = Duration::from_secs(1800);

type Commands = std::result::Result<Vec<TestCommand>, String>;

struct UsersCommands<'s, 'e> {
    threads: &'s Scope<'s, 'e>,
    workspace: &'s Workspace<'s>,
    runs: &'s Runs<'s>,
    sources: &'s [&'s str],
    copy: Option<&'s ProjectCopy>,
    /// See `key_of_commands`.
    commands: Memo<Commands>,
    /// Whether the first files that were wished for lie in more than one package.
    spans_packages: Option<bool>,
    /// For a test file, how many of its commands have not run it.
    tried: HashMap<String, usize>,
    /// A command is started once more for a file whose runner it has passed, and no oftener.
    restarted: HashSet<String>,
    running: Option<Running<'s>>,
    warnings: Vec<Warning>,
}

/// The next thing to do for the files that wait for the running command.
enum Step {
    /// The place of the runner among those that are held.
    Use(usize),
    Refuse(Vec<String>, Option<Obstacle>),
    Wait,
    LookAgain,
}

/// `sources` are the files that get faults. With a `copy`, the command still runs in the project, and its runner in
/// the copy. Gives the result of `work`, and what the commands left undone.
pub(crate) fn with_launcher<T>(
    workspace: &Workspace,
    host: &dyn Host,
    adapters: &Path,
    sources: &[&str],
    copy: Option<&ProjectCopy>,
    work: impl FnOnce(&mut dyn Launcher) -> Result<T>,
) -> Result<(T, Vec<Warning>)> {
    let (root, cancel) = (&workspace.repo.root, workspace.cancel);
    let disposable = &workspace.repo.disposable;
    let runs = Runs {
        origin: root,
        disposable,
        host,
        cancel,
        adapters,
        scratch: Scratch::new()?,
        count: 0.into(),
    };
    thread::scope(|threads| {
        let mut launcher = UsersCommands {
            threads,
            workspace,
            runs: &runs,
            sources,
            copy,
            commands: Memo::default(),
            spans_packages: None,
            tried: HashMap::new(),
            restarted: HashSet::new(),
            running: None,
            warnings: Vec::new(),
        };
        let done = work(&mut launcher)?;
        launcher.close();
        Ok((done, launcher.warnings))
    })
}

fn refusal(advice: String) -> Option<Obstacle> {
    Some(Obstacle::new(Verdict::SetupRequired, advice))
}

fn files_of(wishes: &[&Wish]) -> Vec<String> {
    wishes.iter().map(|wish| wish.file.clone()).collect()
}

impl UsersCommands<'_, '_> {
    fn commands_of(&self, file: &str) -> Arc<Commands> {
        self.commands.get(key_of_commands(self.workspace, file), || {
            commands_for(self.workspace, file, self.spans_packages == Some(true))
        })
    }

    /// A file that one command has run gets no other, which might lack what the first one sets.
    fn command_of(&self, wish: &Wish) -> Option<TestCommand> {
        let commands = self.commands_of(&wish.file);
        let all = commands.as_ref().as_ref().ok()?;
        match wish.run_by.first() {
            Some(start) => all.iter().find(|it| it.dir == start.dir).cloned(),
            None => all.get(self.tried.get(&wish.file).copied().unwrap_or(0)).cloned(),
        }
    }

    fn start(&mut self, wishes: &[(&Wish, TestCommand)], attempt: usize) -> Result<()> {
        self.close();
        let (repo, command) = (self.workspace.repo, &wishes[0].1);
        let own = wishes.iter().filter(|(_, it)| it.is_same(command));
        let homes: BTreeSet<&str> = own.clone().map(|(_, it)| it.home()).collect();
        let mut orders = command.orders(repo, &homes);
        orders["tests"] =
            json!(Vec::from_iter(own.map(|(wish, _)| real_path(&repo.root, &wish.file))));
        orders["sources"] =
            json!(Vec::from_iter(self.sources.iter().map(|it| real_path(&repo.root, it))));
        orders["enginePid"] = json!(std::process::id());
        let line = &command.lines(repo)[attempt];
        self.runs.host.progress(&format!(
            "Starting {} in {}",
            code(line),
            code(paths::display(&command.dir))
        ));
        let process =
            Process::start(self.threads, self.runs, line, repo.absolute(&command.dir), &orders)?;
        self.running = Some(Running::new(command.clone(), process, attempt));
        Ok(())
    }

    fn close(&mut self) {
        let Some(running) = self.running.take() else { return };
        let skipped = Vec::from_iter(running.skipped().iter().map(|step| code(step)));
        if !skipped.is_empty() {
            let command = running.command.pasted(self.workspace.repo);
            let message = format!("Of {command}, these steps were not run: {}.", list(&skipped, 6));
            self.warnings.push(Warning::new(WarningCode::StepsSkipped, message));
        }
    }

    /// `wishes` are those for the running command.
    fn next_step(&mut self, wishes: &[(&Wish, TestCommand)], is_late: bool) -> Result<Step> {
        let repo = self.workspace.repo;
        let Some(running) = &mut self.running else { return Ok(Step::LookAgain) };
        let has_ended = running.process.has_ended();
        running.take_in_starts(repo, self.copy)?;
        if has_ended || is_late {
            let ended = running.end()?;
            self.workspace.cancel.check()?;
            return self.give_up(wishes, Some(&ended));
        }
        let expects_more = wishes.iter().any(|(wish, command)| running.expects_more(wish, command));
        for (place, held) in running.held.iter().enumerate() {
            let fitting = wishes.iter().filter(|(wish, _)| held.fits(repo, wish));
            let fitting: Vec<&Wish> = fitting.map(|it| it.0).collect();
            match held.start.refusal(&held.dir) {
                _ if fitting.is_empty() => {}
                None => return Ok(Step::Use(place)),
                Some(_) if held.start.runner.is_none() && expects_more => {}
                Some(advice) => return Ok(Step::Refuse(files_of(&fitting), refusal(advice))),
            }
        }
        if running.held.is_empty() || expects_more {
            running.release();
            return Ok(Step::Wait);
        }
        self.give_up(wishes, None)
    }

    /// The running command has no more runners for `wishes`.
    fn give_up(&mut self, wishes: &[(&Wish, TestCommand)], ended: Option<&Ended>) -> Result<Step> {
        let repo = self.workspace.repo;
        let Some(running) = &self.running else { return Ok(Step::LookAgain) };
        let has_failed = ended.is_some_and(|it| it.exit_code != Some(0));
        if has_failed
            && !running.has_begun()
            && running.attempt + 1 < running.command.lines(repo).len()
        {
            self.start(wishes, running.attempt + 1)?;
            return Ok(Step::LookAgain);
        }
        let passed = wishes.iter().filter(|(wish, _)| running.has_passed(repo, wish));
        if passed.filter(|(wish, _)| self.restarted.insert(wish.file.clone())).count() > 0 {
            self.start(wishes, running.attempt)?;
            return Ok(Step::LookAgain);
        }
        let (wish, command) = &wishes[0];
        let alike = wishes.iter().filter(|(other, it)| {
            it.home() == command.home() && other.run_by.is_empty() == wish.run_by.is_empty()
        });
        let files = files_of(&Vec::from_iter(alike.map(|it| it.0)));
        let has_met_a_runner = running.count_for(&wish.file) > 0;
        let is_lost = running.has_passed(repo, wish);
        let count = self.commands_of(&wish.file).as_ref().as_ref().map_or(0, Vec::len);
        let has_nearer = self.tried.get(&wish.file).copied().unwrap_or(0) + 1 < count;
        let step = if !wish.run_by.is_empty() {
            Step::Refuse(files, None)
        } else if has_nearer && !is_lost && !command.is_needed(has_failed) {
            files.into_iter().for_each(|file| *self.tried.entry(file).or_default() += 1);
            Step::LookAgain
        } else if has_met_a_runner && !has_failed && !is_lost && !has_nearer {
            Step::Refuse(files, None)
        } else {
            Step::Refuse(files, Some(self.no_runner(command, ended.filter(|_| has_failed))))
        };
        Ok(step)
    }

    fn no_runner(&self, command: &TestCommand, failed: Option<&Ended>) -> Obstacle {
        let repo = self.workspace.repo;
        let (pasted, other_way) = (command.pasted(repo), command.other_way(repo));
        let advice = match failed {
            Some(_) => command.problem(repo).unwrap_or_else(|| {
                format!("{pasted} stopped before it came to these tests, so none of them ran. Run it yourself, and mend the step that `failures` shows. {other_way}")
            }),
            None if command.is_for_specs() => format!("{pasted} does not start Playwright for these specs, on this machine."),
            None => format!("{pasted} starts neither Jest, Vitest, Mocha nor node:test for these tests, on this machine. {other_way}"),
        };
        let printed = failed.map(|ended| Failure::of_run(ended.last_words(COMPLAINT_CHARS)));
        Obstacle {
            failures: Vec::from_iter(printed),
            ..Obstacle::new(Verdict::SetupRequired, advice)
        }
    }
}

impl Launcher for UsersCommands<'_, '_> {
    fn launch(&mut self, wishes: &[Wish], has_time: &dyn Fn() -> bool) -> Result<Launched<'_>> {
        let package_of = |wish: &Wish| self.workspace.repo.package_of(&wish.file).dir;
        self.spans_packages.get_or_insert_with(|| {
            wishes.iter().any(|it| package_of(it) != package_of(&wishes[0]))
        });
        let mut since = Instant::now();
        let (place, own) = loop {
            let (mut known, mut unknown) = (Vec::new(), Vec::new());
            for wish in wishes {
                match self.command_of(wish) {
                    Some(command) => known.push((wish, command)),
                    None => unknown.push(wish),
                }
            }
            if let Some(first) = unknown.first() {
                let advice = self.commands_of(&first.file).as_ref().clone().err();
                return Ok(Launched::Nothing(vec![first.file.clone()], advice.and_then(refusal)));
            }
            let is_running = |it: &TestCommand| {
                self.running.as_ref().is_some_and(|running| running.command.is_same(it))
            };
            if !known.iter().any(|(_, command)| is_running(command)) {
                self.start(&known, 0)?;
                since = Instant::now();
                continue;
            }
            known.retain(|(_, command)| is_running(command));
            let step = loop {
                match self.next_step(&known, since.elapsed() > LONGEST_START)? {
                    Step::Wait if has_time() => thread::sleep(LOOK_EVERY),
                    other => break other,
                }
            };
            match step {
                Step::Use(place) => break (place, known),
                Step::Refuse(files, obstacle) => return Ok(Launched::Nothing(files, obstacle)),
                Step::Wait => return Ok(Launched::OutOfTime),
                Step::LookAgain => {}
            }
        };
        let (repo, running) = (self.workspace.repo, self.running.as_ref());
        let running = running.ok_or_else(|| acm_base::Error::internal("no command runs"))?;
        let held = &running.held[place];
        let fitting = own.iter().filter(|(wish, _)| held.fits(repo, wish));
        let with_later = |(wish, command): &(&Wish, TestCommand)| {
            let has_another = running.held[place + 1..]
                .iter()
                .any(|other| other.start.runner.is_some() && other.fits(repo, wish));
            (
                wish.file.clone(),
                has_another || command.runs_again(running.count_for(&wish.file), &wish.file),
            )
        };
        let here = RunsOf { runs: self.runs, start: &held.start, root: &repo.root };
        let spawner: Box<dyn Spawner> = match self.copy.zip(held.moved.as_ref()) {
            Some((copy, (root, start))) => {
                Box::new(RunsInCopy { copy, there: RunsOf { start, root, ..here }, here })
            }
            None => Box::new(here),
        };
        Ok(Launched::Runner(Offer {
            spawner,
            name: held.name.clone(),
            files: fitting.map(with_later).collect(),
            // Nothing that the command has made is in the copy.
            setup: if self.copy.is_some() {
                Setup::default()
            } else {
                running.setup(repo, &held.start)
            },
        }))
    }
}
