//! Which tests may catch less because a set-up file or a config gives a variable of the environment another value.

use std::collections::{BTreeSet, HashMap};

use acm_base::Result;
use acm_inventory::names_in;
use acm_source::is_script_or_component;
use acm_survey::{Diff, Survey, Workspace};
use rayon::prelude::*;

/// The tests around `path` that load code of the base which reads a variable that the edit from `old` to `now` sets.
pub(super) fn steered(
    (survey, workspace, diff): (&Survey, &Workspace, &Diff),
    path: &str,
    (old, now): (&str, &str),
) -> Result<Vec<String>> {
    let Workspace { repo, inventory, store, .. } = workspace;
    let (was, is) = (settings_in(old), settings_in(now));
    let names = BTreeSet::from_iter(was.symmetric_difference(&is).map(|(name, _)| *name));
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let reads_one = |text: &str| {
        let words = Vec::from_iter(names_in(text));
        words.contains(&"env") && words.iter().any(|word| names.contains(word))
    };
    let earlier = diff.old_files(&survey.project, is_script_or_component)?.into_iter();
    let earlier: HashMap<_, _> = earlier.filter_map(|it| Some((it.now?, it.text))).collect();
    let has_read_one = |file: &&String| match earlier.get(*file) {
        Some(text) => reads_one(text),
        None => {
            store.get(file).is_ok_and(|it| reads_one(&it.text))
                && !diff.paths().any(|it| it == *file)
        }
    };
    let files = inventory.files(repo.workspace_dir(path).unwrap_or(""));
    let scripts = files.par_iter().filter(|it| is_script_or_component(it) && *it != path);
    inventory.loading(&scripts.filter(has_read_one).cloned().collect::<Vec<_>>())
}

/// Each name in capitals that `text` gives a value, with the rest of its line. That covers `env.RATE = 2`,
/// `env: { RATE: 2 }` and `stubEnv('RATE', 2)`.
fn settings_in(text: &str) -> BTreeSet<(&str, &str)> {
    let is_in_capitals =
        |word: &&str| word.contains(char::is_uppercase) && !word.contains(char::is_lowercase);
    let names = text
        .lines()
        .flat_map(|line| names_in(line).filter(is_in_capitals).map(move |it| (it, line)));
    let with_rest = names.filter_map(|(name, line)| {
        let rest = line.split_once(name)?.1.trim_start_matches(['\'', '"', ']', ' ', '|', '?']);
        let is_set = rest.starts_with(['=', ':', ',']) && !rest.starts_with("==");
        is_set.then_some((name, rest.trim_end()))
    });
    with_rest.collect()
}
