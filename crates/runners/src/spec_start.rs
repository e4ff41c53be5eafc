//! The ways in which a project's scripts start Playwright, and the apps that its servers then start.

use acm_forest::Repository;

use crate::calls::{Call, script_of};
use crate::shell::{Word, steps_of};
use crate::{Invocation, TestSetup};

/// Scripts that call each other in a circle end here.
const MOST_CALLS: usize = 6;

pub struct SpecStart {
    /// The variables that the script sets, each a name and a value.
    pub variables: Vec<(String, String)>,
    pub setup: TestSetup,
}

impl SpecStart {
    pub(crate) fn new(repo: &Repository, invocation: &Invocation) -> Self {
        let pair = |word: &Word| {
            let name = word.assigns()?;
            Some((name.to_owned(), word.text[name.len() + 1..].to_owned()))
        };
        Self {
            variables: invocation.before.iter().filter_map(pair).collect(),
            setup: TestSetup::new(repo, &invocation.dir, "test", vec![invocation.clone()]),
        }
    }
}

/// The names of the packages that `line` serves through `backstage-cli repo start`.
pub fn backstage_apps_of(repo: &Repository, dir: &str, line: &str) -> Vec<String> {
    apps_within(repo, dir, line, MOST_CALLS)
}

fn apps_within(repo: &Repository, dir: &str, line: &str, calls_left: usize) -> Vec<String> {
    let of_words = |words: &[Word]| -> Vec<String> {
        if let Some(call) = Call::at(repo, dir, words).filter(|_| calls_left > 0) {
            let texts = call.scripts.iter().filter_map(|name| script_of(repo, dir, name));
            let lines = texts.map(|text| format!("{text} {}", call.added));
            return lines.flat_map(|line| apps_within(repo, dir, &line, calls_left - 1)).collect();
        }
        match Vec::from_iter(words.iter().map(|word| word.text.as_str()))[..] {
            ["backstage-cli", "repo", "start", ref rest @ ..] => {
                let named =
                    Vec::from_iter(rest.iter().copied().take_while(|it| !it.starts_with('-')));
                (if named.is_empty() { vec!["app"] } else { named })
                    .into_iter()
                    .map(str::to_owned)
                    .collect()
            }
            ["yarn", "workspace", name, "start", ..] => vec![name.to_owned()],
            _ => Vec::new(),
        }
    };
    // Variables and wrappers may stand before the program.
    let of_step = |words: &[Word]| {
        (0..words.len()).map(|at| of_words(&words[at..])).find(|it| !it.is_empty())
    };
    steps_of(line).iter().filter_map(|step| of_step(&step.words)).flatten().collect()
}
