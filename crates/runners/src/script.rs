//! Follows a package script, through the scripts that it calls, to each start of a runner. Every command on
//! the way is kept, left out as harmless, or named as unknown.

use acm_base::{Globs, paths};
use acm_forest::Repository;

use crate::chores::{Chore, chore_of, dispatches};
use crate::invocation::{Doubts, Invocation};
use crate::parallel::side_by_side;
use crate::shell::{Joint, Step, Word, is_listed, line_of, steps_of};
use crate::wrappers::{as_wrappers, from_program, without_coverage};

/// Bounds the work on scripts that call each other.
const MOST_STEPS: usize = 500;

pub(crate) struct Reader<'r> {
    repo: &'r Repository,
    /// The user stated the command, so every part of it is kept.
    keeps_all: bool,
    dir: &'r str,
    steps_left: usize,
    /// Commands whose effect outlives the script that holds them.
    preparations: Vec<String>,
    pub found: Vec<Invocation>,
    pub doubts: Doubts,
    /// Set where the script has other packages run their tests.
    pub handover: Option<Handover>,
}

/// What a script inherits from the one that calls it, and changes only for itself.
#[derive(Clone, Default)]
struct Shell {
    dir: String,
    settings: Vec<String>,
    wrappers: Vec<Word>,
    /// The names of the scripts that led here.
    callers: Vec<String>,
}

/// What a script such as `DB=test turbo test` gives the tests of the packages below it.
pub(crate) enum Handover {
    Variables(Vec<Word>),
    /// More than that, such as a wrapper that reads a file.
    Other {
        command: String,
        /// Set where these words are all of it, and can stand before another command.
        wrappers: Option<Vec<Word>>,
    },
}

/// Scripts that one command starts, and the words that it adds to them.
struct Call {
    scripts: Vec<String>,
    added: String,
}

impl<'r> Reader<'r> {
    pub fn of_script(repo: &'r Repository, dir: &'r str, name: &str) -> Self {
        let mut reader = Self::new(repo, dir, false);
        reader.script(name, "", &Shell { dir: dir.to_owned(), ..Shell::default() });
        reader
    }

    pub fn of_stated(repo: &'r Repository, dir: &'r str, command: &str) -> Self {
        let mut reader = Self::new(repo, dir, true);
        reader.text(command, Shell { dir: dir.to_owned(), ..Shell::default() });
        reader.found.iter_mut().for_each(|each| each.is_whole_script = false);
        reader
    }

    fn new(repo: &'r Repository, dir: &'r str, keeps_all: bool) -> Self {
        let (preparations, found) = (Vec::new(), Vec::new());
        Self {
            repo,
            dir,
            keeps_all,
            steps_left: MOST_STEPS,
            preparations,
            found,
            doubts: Doubts::default(),
            handover: None,
        }
    }

    fn body(&self, dir: &str, name: &str) -> Option<String> {
        Some(self.repo.folder(dir).manifest.as_ref()?.script(name)?.to_owned())
    }

    fn script(&mut self, name: &str, added: &str, caller: &Shell) {
        let mut inner = caller.clone();
        inner.callers.push(name.to_owned());
        if let Some(hook) = self.body(&caller.dir, &format!("pre{name}")) {
            self.text(&hook, inner.clone());
        }
        if let Some(body) = self.body(&caller.dir, name) {
            self.text(&format!("{body} {added}"), inner);
        }
    }

    fn text(&mut self, text: &str, mut shell: Shell) {
        let (steps, earlier) = (steps_of(text), self.found.len());
        for (at, step) in steps.iter().enumerate() {
            if self.steps_left == 0 {
                self.give_up(step);
                return;
            }
            self.steps_left -= 1;
            // After a run, `|` only reads its output, and `||` handles its failure.
            let follows_a_run = self.found.len() > earlier;
            if step.joint != Joint::Then && follows_a_run {
                continue;
            }
            let is_joined = steps.get(at + 1).is_some_and(|next| next.joint != Joint::Then);
            self.step(step, is_joined, &mut shell);
        }
        if let ([step], [only]) = (&steps[..], &mut self.found[earlier..]) {
            only.is_whole_script = shell.callers.len() == 1
                && step.text == line_of(&step.words)
                && only.is_whole_script;
        } else {
            self.found[earlier..].iter_mut().for_each(|each| each.is_whole_script = false);
        }
    }

    /// `is_joined` says that `||` or `|` follows it.
    fn step(&mut self, step: &Step, is_joined: bool, shell: &mut Shell) {
        let words = &step.words[..];
        if let Some(at) = (0..words.len()).find(|&at| dispatches(&words[at..], "test")) {
            self.hand_over(step, &words[..at], shell);
        }
        let program = from_program(words);
        if let Some(commands) = side_by_side(program) {
            return self.each_of(step, &words[..words.len() - program.len()], &commands, shell);
        }
        let own_call =
            (0..=words.len() - program.len()).any(|at| self.call(&words[at..], shell).is_some());
        if let Some(chore) = chore_of(step, program).filter(|_| !own_call) {
            return self.chore(step, chore, is_joined, shell);
        }
        for at in 0..words.len() {
            if let Some(call) = self.call(&words[at..], shell) {
                return self.follow(step, &words[..at], &call, shell);
            }
            if let Some(invocation) = Invocation::at(&words[at..], &shell.dir) {
                return self.start(step, &words[..at], invocation, shell);
            }
        }
        self.pass_over(step, is_joined, shell);
    }

    /// A run that goes on beside something unknown, such as a server, cannot be taken out of its script.
    fn each_of(&mut self, step: &Step, before: &[Word], commands: &[String], shell: &Shell) {
        let inner = Shell { wrappers: self.wrappers(step, before, shell), ..shell.clone() };
        let mut apart = Self::new(self.repo, self.dir, false);
        apart.steps_left = self.steps_left;
        commands.iter().for_each(|command| apart.text(command, inner.clone()));
        self.steps_left = apart.steps_left;
        self.handover = apart.handover.or(self.handover.take());
        if apart.found.is_empty() && (apart.doubts.unknown.is_some() || self.keeps_all) {
            return self.pass_over(step, false, shell);
        }
        if apart.doubts.unknown.is_some() {
            self.give_up(step);
        }
        for mut invocation in apart.found {
            invocation.prelude.splice(..0, self.preparations.iter().cloned());
            invocation.doubts = self.doubts.clone();
            invocation.is_whole_script = false;
            self.found.push(invocation);
        }
    }

    fn hand_over(&mut self, step: &Step, before: &[Word], shell: &Shell) {
        let own = as_wrappers(before);
        let is_alone = shell.settings.is_empty() && self.doubts.unknown.is_none();
        let is_copyable = own.is_some() && is_alone;
        let mut given = [&shell.wrappers[..], &own.unwrap_or(before.to_vec())].concat();
        given.retain(|word| word.text != "cross-env");
        let is_variable = |word: &Word| word.assigns().is_some() && !word.raw.contains('$');
        self.handover = Some(if shell.settings.is_empty() && given.iter().all(is_variable) {
            Handover::Variables(given)
        } else {
            let commands = [&shell.settings[..], std::slice::from_ref(&step.text)].concat();
            Handover::Other {
                command: commands.join(" && "),
                wrappers: is_copyable.then_some(given),
            }
        });
    }

    /// A command that is not understood is copied as it is, where that means the same.
    fn pass_over(&mut self, step: &Step, is_joined: bool, shell: &Shell) {
        if step.is_apart || is_joined || step.joint != Joint::Then || !shell.wrappers.is_empty() {
            return self.give_up(step);
        }
        self.doubt(step);
        self.preparations.push(in_order(&shell.settings, &step.text));
    }

    fn doubt(&mut self, step: &Step) {
        if !self.keeps_all {
            self.doubts.unknown.get_or_insert_with(|| step.text.clone());
        }
    }

    fn give_up(&mut self, step: &Step) {
        self.doubts.unknown.get_or_insert_with(|| step.text.clone());
        self.doubts.needs_script_in = Some(self.dir.to_owned());
    }

    fn chore(&mut self, step: &Step, chore: Chore, is_joined: bool, shell: &mut Shell) {
        let is_conditional = is_joined || step.joint != Joint::Then;
        match chore {
            Chore::Harmless if !self.keeps_all => {}
            Chore::Harmless => self.pass_over(step, is_joined, shell),
            Chore::Prepares => self.preparations.push(in_order(&shell.settings, &step.text)),
            Chore::Sets if step.is_apart || is_conditional || !shell.wrappers.is_empty() => {
                self.give_up(step);
            }
            Chore::Sets => {
                if let [program, folder] = &step.words[..]
                    && program.text == "cd"
                {
                    shell.dir = paths::normalize(&paths::join(&shell.dir, &folder.text));
                }
                shell.settings.push(step.text.clone());
            }
        }
    }

    /// The wrappers of the calling scripts, and then those of `step`.
    fn wrappers(&mut self, step: &Step, before: &[Word], shell: &Shell) -> Vec<Word> {
        let own = as_wrappers(before).unwrap_or_else(|| {
            self.doubt(step);
            before.to_vec()
        });
        // A variable would be expanded before the caller's wrapper has set it.
        let is_expanded_early = !shell.wrappers.is_empty() && step.text.contains('$');
        if is_expanded_early || step.is_apart || step.joint == Joint::Pipe {
            self.give_up(step);
        }
        let own = without_coverage(&own, self.repo, &shell.dir);
        let is_assignment = |word: &Word| word.assigns().is_some();
        let needs_env =
            own.first().is_some_and(is_assignment) && !shell.wrappers.iter().all(is_assignment);
        let env = needs_env.then(|| Word::literal("env"));
        shell.wrappers.iter().cloned().chain(env).chain(own).collect()
    }

    fn start(&mut self, step: &Step, before: &[Word], invocation: Invocation, shell: &Shell) {
        let before = self.wrappers(step, before, shell);
        self.found.push(Invocation {
            before,
            prelude: [&self.preparations[..], &shell.settings].concat(),
            doubts: self.doubts.clone(),
            is_whole_script: true,
            ..invocation
        });
    }

    fn follow(&mut self, step: &Step, before: &[Word], call: &Call, shell: &Shell) {
        let inner = Shell { wrappers: self.wrappers(step, before, shell), ..shell.clone() };
        for name in &call.scripts {
            if shell.callers.contains(name) {
                self.give_up(step);
            } else {
                self.script(name, &call.added, &inner);
            }
        }
    }

    /// Where `words` begin with a call of this package's own scripts.
    fn call(&self, words: &[Word], shell: &Shell) -> Option<Call> {
        let (program, rest) = words.split_first()?;
        let is_quiet =
            |word: &&Word| ["-s", "--silent", "--if-present"].contains(&word.text.as_str());
        let mut rest = rest.iter().skip_while(is_quiet).peekable();
        if is_listed(&program.text, "run-s run-p npm-run-all npm-run-all2") {
            let patterns = rest.filter(|word| !word.text.starts_with('-'));
            let scripts: Option<Vec<_>> =
                patterns.map(|word| self.scripts_matching(&word.text, shell)).collect();
            return Some(Call { scripts: scripts?.concat(), added: String::new() });
        }
        let has_verb = rest
            .next_if(|word| ["run", "run-script", "--run"].contains(&word.text.as_str()))
            .is_some();
        let mut rest = rest.skip_while(is_quiet);
        let name = &rest.next()?.text;
        let is_call = match program.text.as_str() {
            "yarn" | "pnpm" => true,
            "npm" => has_verb || name == "test",
            "bun" | "node" => has_verb,
            _ => false,
        };
        let rest: Vec<&Word> = rest.skip_while(is_quiet).collect();
        let added = match rest.split_first() {
            Some((first, added)) if first.text == "--" => added,
            // npm keeps these for itself, and `--workspaces` or `--prefix` would mean another script.
            Some((first, _)) if program.text == "npm" && first.text.starts_with('-') => {
                return None;
            }
            _ => &rest[..],
        };
        let exists = is_call && self.body(&shell.dir, name).is_some();
        exists.then(|| Call { scripts: vec![name.clone()], added: line_of(added.iter().copied()) })
    }

    /// As `npm-run-all` reads `test:*`. `None` where there is none.
    fn scripts_matching(&self, pattern: &str, shell: &Shell) -> Option<Vec<String>> {
        let glob = Globs::new(vec![pattern.replace(':', "/")]).ok()?;
        let folder = self.repo.folder(&shell.dir);
        let names = folder.manifest.as_ref()?.scripts().map(|(name, _)| name);
        let matching: Vec<String> =
            names.filter(|name| glob.matches(&name.replace(':', "/"))).map(str::to_owned).collect();
        (!matching.is_empty()).then_some(matching)
    }
}

/// `command` after `settings`, in a shell of its own.
fn in_order(settings: &[String], command: &str) -> String {
    if settings.is_empty() {
        return command.to_owned();
    }
    format!("({} && {command})", settings.join(" && "))
}
