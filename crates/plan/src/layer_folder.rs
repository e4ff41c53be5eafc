//! Where a test goes whose layer keeps its tests in a folder of their own, as browser specs are.

use std::collections::BTreeSet;

use acm_base::paths;
use acm_inventory::{TestFile, is_named_as_test, words_of};
use acm_source::is_script;

use crate::naming::file_name;
use crate::{Choice, Planner};

/// Nearly every path has these words, so they say nothing of a topic.
const FILLER: &[&str] =
    &["page", "index", "plugin", "backstage", "component", "test", "spec", "app", "src"];
/// Shorter words, such as "to" and "ui", say nothing of a topic.
const SHORTEST_WORD: usize = 3;

/// The words of a name in any case style, in the singular.
pub(crate) fn words(name: &str) -> BTreeSet<String> {
    words_of(name)
        .filter(|word| word.len() >= SHORTEST_WORD && !FILLER.contains(&word.as_str()))
        .collect()
}

/// What a source is about: its name, or its folder's where it has none to speak of.
pub(crate) fn topic(path: &str) -> BTreeSet<String> {
    let own = words(paths::stem(path));
    if own.is_empty() { words(paths::file_name(paths::parent(path))) } else { own }
}

impl Planner<'_> {
    /// The spec to write in, and the one to mirror.
    pub(crate) fn in_layer_folder(&self, choice: &Choice) -> (String, Option<String>) {
        let (subject, layer) = (choice.subject, choice.layer);
        let name = file_name(choice);
        let mut specs = self.inventory.tests_under(&self.repo.tests_dir(&subject.package, layer));
        // Two layers may share a folder, and then the config tells their specs apart.
        specs.retain(|spec| {
            let is_fit = spec.layer.id == layer.id
                || spec.layer.needs_browser() && layer.test_globs.matches(&spec.path);
            let is_alike = is_script(&name) == is_named_as_test(&spec.path);
            is_fit && is_alike && self.would_run(choice, &spec.path) != Some(false)
        });
        let usual = paths::join(&self.repo.layer_dir(&subject.package, layer), &name);
        let Some(neighbor) = specs.iter().rev().max_by_key(|spec| closeness(choice, spec)) else {
            return (self.runnable(choice, usual), None);
        };
        let template = Some(neighbor.path.clone());
        if layer.is_placed_by_user || layer.is_custom || !is_script(&name) {
            return (usual, template);
        }
        let ending = format!(
            "{}.{}",
            paths::extension(paths::stem(&neighbor.path)),
            paths::extension(&neighbor.path)
        );
        let beside = paths::join(
            paths::parent(&neighbor.path),
            &format!("{}.{ending}", paths::stem(paths::stem(&name))),
        );
        // A deployment costs too much to repeat for a new file, and some configs list their specs by name.
        let extends = layer.cluster
            || closeness(choice, neighbor).is_own
            || self.would_run(choice, &beside) == Some(false);
        (if extends { neighbor.path.clone() } else { beside }, template)
    }
}

/// How well a spec fits a source. The fields are compared in turn, so each outweighs all below it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Closeness {
    /// Whether the spec is named for the source's feature, its plugin or its workspace.
    is_own: bool,
    shared_words: usize,
    is_hinted: bool,
    mentions: usize,
}

fn closeness(choice: &Choice, spec: &TestFile) -> Closeness {
    let (subject, name) = (choice.subject, words(paths::stem(paths::stem(&spec.path))));
    let ours = if is_script(&subject.path) { topic(&subject.path) } else { BTreeSet::new() };
    let owners =
        [Some(paths::file_name(&subject.package.dir)), subject.package.workspace.as_deref()];
    let text = spec.source.text.to_lowercase();
    Closeness {
        is_own: !name.is_empty()
            && (name == ours || owners.into_iter().flatten().any(|owner| words(owner) == name)),
        shared_words: name.intersection(&ours).count(),
        is_hinted: choice.layer.template_hints.iter().any(|hint| spec.path.contains(hint)),
        mentions: ours.iter().filter(|word| text.contains(*word)).count(),
    }
}
