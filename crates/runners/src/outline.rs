//! What a test command is expected to do, as far as its text shows. That says whether a runner is still to come,
//! and what follows the last one. It never decides what the tests get.

use acm_base::paths;
use acm_base::text::MIB;
use acm_forest::Repository;
use serde::Serialize;

use crate::calls::{Call, dispatches, script_of};
use crate::chores::{CHECKS, Chore, chore_of};
use crate::each::node::is_test_file;
use crate::each::playwright;
use crate::parallel::side_by_side;
use crate::script::MOST_STEPS;
use crate::shell::{Step, Word, is_listed, length_up_to, steps_of};
use crate::wrappers::{as_wrappers, from_program, is_shell};
use crate::{Invocation, Runner};

/// One place at which the command starts tests.
#[derive(Clone)]
pub(crate) enum Expected {
    Runner(Box<Invocation>),
    /// It starts the task in other packages, or in a loop, so nobody can count its runners.
    Many,
}

/// The part of a script that follows its last runner, which never runs.
#[derive(Clone, Serialize)]
pub(crate) struct Cut {
    pub script: String,
    pub text: String,
    pub kept: String,
    /// These are the commands that are left out, for a package manager that starts each by itself.
    pub commands: Vec<String>,
}

#[derive(Clone, Default)]
pub(crate) struct Outline {
    /// Only the runners that can be driven are listed.
    pub expected: Vec<Expected>,
    pub undriven: Option<Runner>,
    pub hands_over: bool,
    /// A command is not understood, and so may start a runner.
    pub has_unknown: bool,
    /// Before its last runner, the command may write files for the tests.
    pub prepares: bool,
    /// Before its last runner, the command may set variables, or start something for the tests.
    pub gives: bool,
    pub cuts: Vec<Cut>,
    /// The commands that follow a runner, each with the number of runners before it.
    pub later: Vec<(usize, String)>,
    /// The files that its words name.
    pub files: Vec<String>,
    /// The folders that its words name.
    pub folders: Vec<String>,
}

struct Walk<'w> {
    repo: &'w Repository,
    task: &'w str,
    /// Only the starts of Playwright count.
    wants_specs: bool,
    outline: Outline,
    /// What the commands so far have done. It counts once a runner follows.
    prepares: bool,
    gives: bool,
    steps_left: usize,
}

impl Outline {
    /// `task` is the script whose start in other packages counts as a run of tests.
    pub fn of_script(repo: &Repository, dir: &str, name: &str, task: &str) -> Self {
        Self::walked(repo, task, false, |walk| walk.script(dir, name))
    }

    pub fn of_line(repo: &Repository, dir: &str, line: &str) -> Self {
        Self::walked(repo, "test", false, |walk| walk.text(dir, line, Some("")))
    }

    pub fn of_script_for_specs(repo: &Repository, dir: &str, name: &str) -> Self {
        Self::walked(repo, name, true, |walk| walk.script(dir, name))
    }

    pub fn of_line_for_specs(repo: &Repository, dir: &str, line: &str) -> Self {
        Self::walked(repo, "test", true, |walk| walk.text(dir, line, Some("")))
    }

    fn walked(
        repo: &Repository,
        task: &str,
        wants_specs: bool,
        read: impl FnOnce(&mut Walk),
    ) -> Self {
        let outline = Self::default();
        let mut walk = Walk {
            repo,
            task,
            wants_specs,
            outline,
            prepares: false,
            gives: false,
            steps_left: MOST_STEPS,
        };
        read(&mut walk);
        if walk.outline.expected.is_empty() {
            (walk.outline.prepares, walk.outline.gives) = (walk.prepares, walk.gives);
        }
        walk.outline
    }

    pub fn invocations(&self) -> impl Iterator<Item = &Invocation> {
        self.expected.iter().filter_map(|expected| match expected {
            Expected::Runner(invocation) => Some(&**invocation),
            Expected::Many => None,
        })
    }
}

impl Walk<'_> {
    fn count(&self) -> usize {
        self.outline.expected.len()
    }

    fn script(&mut self, dir: &str, name: &str) {
        let before = self.count();
        for hook in ["pre", "", "post"] {
            let script = format!("{hook}{name}");
            let Some(text) = script_of(self.repo, dir, &script) else { continue };
            let earlier = self.count();
            self.text(dir, &text, Some(&script));
            if hook == "post" && earlier > before && self.count() == earlier {
                self.outline.later.push((earlier, text.clone()));
                self.outline.cuts.push(Cut {
                    script,
                    text,
                    kept: String::new(),
                    commands: Vec::new(),
                });
            }
        }
    }

    /// Only the text of a `script` can be cut.
    fn text(&mut self, dir: &str, text: &str, script: Option<&str>) {
        let (steps, before, mut dir, mut last_run) =
            (steps_of(text), self.count(), dir.to_owned(), None);
        for (place, step) in steps.iter().enumerate() {
            let (earlier, follows_a_run) = (self.count(), self.count() > before);
            // After a run, `|` only reads its output, and `||` or `else` is not taken.
            if self.steps_left == 0
                || follows_a_run && (!step.is_in_sequence() || step.is_alternative)
            {
                continue;
            }
            self.steps_left -= 1;
            if follows_a_run && !step.is_apart {
                self.outline.later.push((earlier, step.text.clone()));
            }
            self.note_paths(&dir, &step.words);
            match &step.words[..] {
                [program, folder] if program.text == "cd" && !folder.raw.contains('$') => {
                    dir = paths::normalize(&paths::join(&dir, &folder.text));
                }
                _ => self.step(&dir, step),
            }
            if self.count() > earlier {
                last_run = Some(place);
                if step.is_repeated {
                    self.expect(Expected::Many);
                }
            }
        }
        if let (Some(script), Some(place)) = (script, last_run) {
            self.outline.cuts.extend(cut_after(&steps, place, script, text));
        }
    }

    fn note_paths(&mut self, dir: &str, words: &[Word]) {
        for part in words.iter().flat_map(|word| word.text.split([' ', '='])) {
            let path = paths::normalize(&paths::join(dir, part));
            match self.repo.absolute(&path).metadata() {
                Ok(found) if found.is_dir() => self.outline.folders.push(path),
                Ok(_) if !is_test_file(&path) => self.outline.files.push(path),
                _ => {}
            }
        }
    }

    /// All that follows an earlier runner is needed once a further one comes.
    fn expect(&mut self, expected: Expected) {
        self.outline.expected.push(expected);
        self.outline.cuts.clear();
        (self.outline.prepares, self.outline.gives) = (self.prepares, self.gives);
    }

    fn step(&mut self, dir: &str, step: &Step) {
        let (words, program) = (&step.words[..], from_program(&step.words));
        let mut starts = 0..=words.len() - program.len();
        let leads_on = starts.any(|at| {
            self.wants_specs && playwright::invocation_at(&words[at..], dir).is_some()
                || dispatches(&words[at..], self.task)
                || Call::at(self.repo, dir, &words[at..]).is_some()
        });
        match chore_of(step, program).filter(|_| !leads_on) {
            Some(Chore::Sets) => self.gives = true,
            Some(_) => {
                let only_checks = program.first().is_some_and(|it| is_listed(it.program(), CHECKS));
                self.prepares |= !only_checks && words.iter().all(|word| word.text != "--noEmit");
                self.gives |= self.prepares;
            }
            None => {
                if !(0..words.len()).any(|at| self.follow(dir, &words[..at], &words[at..])) {
                    self.outline.has_unknown = true;
                    (self.prepares, self.gives) = (true, true);
                }
            }
        }
    }

    /// Returns false unless `words` begin with something that can be followed.
    fn follow(&mut self, dir: &str, before: &[Word], words: &[Word]) -> bool {
        let (had_prepared, had_given) = (self.prepares, self.gives);
        let wrappers = as_wrappers(before);
        self.prepares |= wrappers.is_none();
        self.gives |= wrappers.is_none_or(|kept| !kept.is_empty());
        if dispatches(words, self.task) {
            // A task runner may build first, and may read files of variables.
            let is_task_runner = !is_listed(&words[0].text, "npm yarn pnpm bun");
            self.prepares |= is_task_runner;
            self.gives |= is_listed(&words[0].text, "nx lerna moon");
            self.outline.hands_over = true;
            self.expect(Expected::Many);
        } else if let Some(start) =
            playwright::invocation_at(words, dir).filter(|_| self.wants_specs)
        {
            let before = as_wrappers(before).unwrap_or_default();
            self.expect(Expected::Runner(Box::new(Invocation { before, ..start })));
        } else if let Some(commands) = side_by_side(words) {
            self.side_by_side(|walk| commands.iter().for_each(|it| walk.text(dir, it, None)));
        } else if let Some(call) = Call::at(self.repo, dir, words) {
            self.call(dir, &call);
        } else if let Some(invocation) = Invocation::at(words, dir) {
            match invocation.runner.profile().driver {
                _ if self.wants_specs => {}
                Some(_) => self.expect(Expected::Runner(Box::new(invocation))),
                None => self.outline.undriven = Some(invocation.runner),
            }
        } else if let Some(text) = self.shell_text(dir, words) {
            self.outline.has_unknown = true;
            (self.prepares, self.gives) = (true, true);
            let earlier = self.count();
            self.text(dir, &text, None);
            // A script may be a wrapper, which starts the words after it.
            return self.count() > earlier;
        } else {
            (self.prepares, self.gives) = (had_prepared, had_given);
            return false;
        }
        true
    }

    /// What runs beside a runner may be its server, wherever it is listed.
    fn side_by_side(&mut self, read: impl FnOnce(&mut Self)) {
        let before = self.count();
        read(self);
        if self.count() > before {
            (self.outline.prepares, self.outline.gives) = (self.prepares, self.gives);
        }
    }

    fn call(&mut self, dir: &str, call: &Call) {
        if call.is_parallel {
            return self
                .side_by_side(|walk| call.scripts.iter().for_each(|name| walk.script(dir, name)));
        }
        let before = self.count();
        for name in &call.scripts {
            if self.count() > before {
                self.outline.later.push((self.count(), name.clone()));
            }
            self.script(dir, name);
        }
    }

    /// The text of a shell script, of `sh -c`, or of the recipes that `make` is asked for.
    fn shell_text(&self, dir: &str, words: &[Word]) -> Option<String> {
        let read = |file: &str| {
            let text = self.repo.read(&paths::normalize(&paths::join(dir, file)), MIB).ok()?;
            Some(text.replace("\r\n", "\n"))
        };
        let (program, rest) = words.split_first()?;
        let mut operands =
            rest.iter().map(|word| word.text.as_str()).filter(|it| !it.starts_with('-'));
        if program.text == "make" {
            return Some(recipes_of(&read("Makefile")?, operands.collect()));
        }
        if is_shell(program) {
            let operand = operands.next()?;
            return if rest.iter().any(|it| it.text == "-c") {
                Some(operand.to_owned())
            } else {
                read(operand)
            };
        }
        let is_for_a_shell =
            |text: &String| text.lines().next().is_some_and(|it| it.ends_with("sh"));
        let text = if program.is_own_script() { read(&program.text) } else { None };
        text.filter(|text| program.text.ends_with(".sh") || is_for_a_shell(text))
    }
}

fn cut_after(steps: &[Step], place: usize, script: &str, text: &str) -> Option<Cut> {
    let end = length_up_to(text, &steps[place])?;
    let rest = steps[place..].iter().filter(|step| step.end > end);
    let command = |step: &Step| {
        let words = step.words.iter().skip_while(|word| word.assigns().is_some());
        words.map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
    };
    let (commands, kept) = (Vec::from_iter(rest.map(command)), text.chars().take(end).collect());
    (!commands.is_empty()).then(|| Cut {
        script: script.to_owned(),
        text: text.to_owned(),
        kept,
        commands,
    })
}

/// The recipes of `goals` in a Makefile, each after those of its prerequisites.
fn recipes_of<'m>(makefile: &'m str, mut goals: Vec<&'m str>) -> String {
    let (mut lines, mut done) = (Vec::new(), Vec::new());
    while let Some(goal) = goals.pop() {
        let mut rule = makefile.lines().skip_while(|line| !line.starts_with(&format!("{goal}:")));
        let Some(head) = rule.next().filter(|_| !done.contains(&goal)) else { continue };
        done.push(goal);
        let recipe = rule.take_while(|line| line.starts_with('\t'));
        lines.splice(..0, recipe.map(|line| line.trim_start_matches(['\t', '@', '-'])));
        goals.extend(head[goal.len() + 1..].split_whitespace());
    }
    lines.join("\n")
}
