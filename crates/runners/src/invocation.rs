//! One start of a runner in a package script, with all that the script gives it.

use acm_base::{Globs, paths};
use acm_forest::Repository;
use fancy_regex::Regex;

use crate::each::borp;
use crate::parallel::side_by_side;
use crate::shell::{Step, Word, steps_of};
use crate::wrappers::from_program;
use crate::{Argument, Runner};

#[derive(Clone, Debug)]
pub struct Invocation {
    pub runner: Runner,
    /// The runner starts in this folder, after any `cd`.
    pub dir: String,
    pub arguments: Vec<Argument>,
    /// These are the arguments of `borp`, if that stands in front of node:test.
    pub borp_arguments: Option<Vec<Argument>>,
    /// These earlier commands of the script are kept, each with the joint after it.
    pub(crate) prelude: Vec<String>,
    /// These variables and wrappers stand before the program.
    pub(crate) before: Vec<Word>,
    /// These words start the runner, such as `vitest run` or `backstage-cli package test`.
    pub(crate) program: Vec<Word>,
    pub(crate) doubts: Doubts,
    /// The script holds nothing but this command, so a package manager can add arguments to it.
    pub(crate) is_whole_script: bool,
    /// The user stated a command in which the runner cannot be seen. `program` holds all of it.
    pub(crate) is_opaque: bool,
    /// The pair holds the wrappers of a script further up, such as `dotenv -- turbo test`, and that
    /// script's folder.
    pub(crate) outer: Option<(Vec<Word>, String)>,
}

/// The parts of a script that come before a run and whose effect is not known.
#[derive(Clone, Debug, Default)]
pub(crate) struct Doubts {
    pub has_unknown: bool,
    /// This is the script's folder, if a part cannot even be copied and only the script itself runs it
    /// correctly.
    pub needs_script_in: Option<String>,
    /// This is the script's name, if it is not `test`.
    pub script: Option<String>,
}

impl Invocation {
    /// Makes the invocation of a runner that no script starts.
    pub(crate) fn bare(runner: Runner, dir: &str) -> Self {
        let program = runner.profile().program.split(' ').map(Word::literal).collect();
        Self::new(runner, dir, program, &[])
    }

    pub(crate) fn new(runner: Runner, dir: &str, program: Vec<Word>, rest: &[Word]) -> Self {
        Self {
            runner,
            dir: dir.to_owned(),
            arguments: runner.profile().syntax.read(rest),
            borp_arguments: None,
            prelude: Vec::new(),
            before: Vec::new(),
            program,
            doubts: Doubts::default(),
            is_whole_script: false,
            is_opaque: false,
            outer: None,
        }
    }

    /// Reads an invocation, if `words` begin with a runner's program.
    pub(crate) fn at(words: &[Word], dir: &str) -> Option<Self> {
        let direct = Runner::ALL.into_iter().find_map(|runner| {
            let (program, rest) = words.split_at((runner.profile().program_length)(words)?);
            Some(Self::new(runner, dir, program.to_vec(), rest))
        });
        direct.or_else(|| borp::as_node(words, dir))
    }

    /// Finds the invocations in the text of one script, without following it into others.
    pub fn all_in(script: &str, dir: &str) -> Vec<Self> {
        let find = |words: &[Word]| (0..words.len()).find_map(|at| Self::at(&words[at..], dir));
        let in_step = |step: &Step| match side_by_side(from_program(&step.words)) {
            Some(commands) => commands.iter().flat_map(|each| Self::all_in(each, dir)).collect(),
            None => Vec::from_iter(find(&step.words)),
        };
        steps_of(script).iter().flat_map(in_step).collect()
    }

    /// Whether this is Jest behind `backstage-cli` or one of its wrappers, which run only
    /// `src/**/*.test.*`.
    pub fn is_backstage(&self) -> bool {
        crate::each::jest::is_backstage(&self.program)
    }

    /// Whether this is Jest behind `react-scripts` or one of its wrappers, which make the config
    /// themselves.
    pub fn is_react_scripts(&self) -> bool {
        crate::each::jest::is_react_scripts(&self.program)
    }

    /// Whether the command runs the tests of the packages below its folder, and none of its own.
    pub fn is_for_members(&self) -> bool {
        self.is_backstage() && self.program.iter().any(|word| word.text == "repo")
    }

    /// Where no lock file names one, a Backstage project is taken to use Yarn.
    pub(crate) fn package_manager(&self, repo: &Repository, dir: &str) -> &'static str {
        repo.package_manager(dir).unwrap_or(if self.is_backstage() { "yarn" } else { "npm" })
    }

    pub fn title(&self) -> &'static str {
        if self.is_backstage() { "Backstage" } else { self.runner.title() }
    }

    /// Gives the files and patterns among the arguments.
    pub(crate) fn patterns(&self) -> impl Iterator<Item = &str> {
        let unnamed = self.arguments.iter().filter(|argument| argument.name.is_none());
        unnamed.flat_map(|argument| &argument.values).map(String::as_str)
    }

    /// Gives the path of the `--config` option.
    pub fn config(&self) -> Option<String> {
        let named = self.arguments.iter().find(|argument| argument.is_one_of("config"))?;
        Some(paths::normalize(&paths::join(&self.dir, named.values.first()?)))
    }

    /// Whether one of its patterns names `test`, as a glob, a folder or a part of the path.
    pub(crate) fn names(&self, test: &str) -> bool {
        let path = paths::relative(&self.dir, test);
        self.patterns().map(paths::normalize).any(|pattern| {
            path.contains(&pattern)
                || Globs::new(vec![pattern]).is_ok_and(|glob| glob.matches(&path))
        })
    }

    /// This is false if its patterns surely leave `test` out. Jest reads them as regular expressions.
    pub(crate) fn may_run(&self, test: &str) -> bool {
        let may_match = |pattern: &str| {
            let as_regex = || Regex::new(pattern).is_ok_and(|it| it.is_match(test).unwrap_or(true));
            pattern.contains('$')
                || matches!(self.runner, Runner::Jest | Runner::Playwright) && as_regex()
        };
        self.patterns().next().is_none() || self.names(test) || self.patterns().any(may_match)
    }

    /// Whether the runner is given only the output of a compiler, so that no source file can be named.
    pub(crate) fn runs_compiled(&self) -> bool {
        let is_output = |pattern: &str| {
            let path = paths::normalize(pattern);
            let top = path.split('/').next().unwrap_or_default();
            ["dist", "build", "out"].contains(&top) || top.starts_with("dist-")
        };
        self.patterns().next().is_some() && self.patterns().all(is_output)
    }
}
