//! Gives a record its inputs: those that are known before its test file runs, and those that the run showed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use acm_base::{Memo, Result, paths};
use acm_inventory::is_named_as_test;
use acm_runners::{Aspect, TestCommand};
use acm_source::is_script_or_component;
use acm_survey::Workspace;

use super::inputs::{COMMON_VARIABLES, Input, Present, is_of_one_start};
use super::record::Record;
use crate::batch::Measured;
use crate::specs::{commands_for, key_of_commands};

/// A recorder is made before the runs, so that it can tell what was edited meanwhile.
pub(crate) struct Recorder<'r> {
    workspace: &'r Workspace<'r>,
    pub started: SystemTime,
    pub before: Present<'r>,
    /// For each test, the inputs that are known without a run.
    foreseen: BTreeMap<String, BTreeSet<Input>>,
    prepared_from: BTreeMap<String, (BTreeSet<Input>, String)>,
    /// The variables that each module names.
    variables: Memo<Vec<String>>,
}

fn snapshots_of(test: &str) -> [String; 2] {
    let name = format!("__snapshots__/{}.snap", paths::file_name(test));
    [paths::join(paths::parent(test), &name), format!("{test}.snapshot")]
}

/// A build or a generator may read any file, and no record can wait for it to run.
fn inputs_of(command: &TestCommand) -> impl Iterator<Item = Input> {
    let named = command.files().iter().cloned().map(Input::Content);
    named.chain(command.prepares().then(|| Input::Tree(command.dir.clone())))
}

impl<'r> Recorder<'r> {
    pub fn new(
        workspace: &'r Workspace<'r>,
        tests: &[String],
        before: Present<'r>,
    ) -> Result<Self> {
        let started = SystemTime::now();
        let (mut foreseen, mut prepared_from) = (BTreeMap::new(), BTreeMap::new());
        let commands = Memo::default();
        for test in tests {
            let dir = paths::parent(test);
            let modules = workspace.inventory.dependencies(test)?.into_iter().chain([test.clone()]);
            let commands = commands.get(key_of_commands(workspace, test), || {
                commands_for(workspace, test, false).unwrap_or_default()
            });
            let inputs: BTreeSet<Input> = modules
                .map(Input::Module)
                .chain(snapshots_of(test).map(Input::Content))
                .chain(paths::ancestors(dir).map(|dir| Input::Settings(dir.to_owned())))
                .chain(COMMON_VARIABLES.map(|name| Input::Variable(name.to_owned())))
                .chain([Input::Node])
                .collect();
            before.state(&inputs);
            foreseen.insert(test.clone(), inputs);
            let inputs = commands.iter().flat_map(inputs_of).collect();
            let state = before.state(&inputs);
            prepared_from.insert(test.clone(), (inputs, state));
        }
        Ok(Self { workspace, started, before, foreseen, prepared_from, variables: Memo::default() })
    }

    /// `now` is the project after the run. The error names the modules that were edited meanwhile.
    pub fn seal(
        &self,
        record: &mut Record,
        seen: Option<&Measured>,
        now: &Present,
    ) -> std::result::Result<(), Vec<String>> {
        let none = BTreeSet::new();
        let foreseen = self.foreseen.get(&record.turn.file).unwrap_or(&none);
        let has_changed =
            |input: &Input| self.before.sight(input).digest != now.sight(input).digest;
        let edited = foreseen.iter().filter_map(|input| match input {
            Input::Module(path) if has_changed(input) => Some(path.clone()),
            _ => None,
        });
        let edited: Vec<String> = edited.collect();
        if !edited.is_empty() {
            return Err(edited);
        }
        if record.preparation.is_none() {
            record.preparation = self.prepared_from.get(&record.turn.file).cloned();
        }
        record.inputs.extend(foreseen.iter().cloned());
        record
            .inputs
            .extend(seen.into_iter().flat_map(|seen| self.inputs_seen(&record.turn.file, seen)));
        for input in record.inputs.clone() {
            let Input::Module(path) = input else { continue };
            let named = self.variables.get(&path, || now.variables_in(&path));
            record.inputs.extend(named.iter().cloned().map(Input::Variable));
        }
        // Nobody can tell which text of such a file the tests saw. They mostly write it themselves.
        now.look_at_all(&record.inputs);
        let is_unsteady = |input: &Input| {
            if foreseen.contains(input) {
                return has_changed(input);
            }
            let written = now.sight(input).written;
            written.is_some_and(|time| (self.started..=SystemTime::now()).contains(&time))
        };
        record.is_for_one_check |= record.inputs.extract_if(.., is_unsteady).count() > 0;
        record.state = now.state(&record.inputs);
        Ok(())
    }

    fn inputs_seen(&self, test: &str, measured: &Measured) -> Vec<Input> {
        let modules = measured.loaded.iter().cloned().map(Input::Module);
        // A compiler may read every file of the project, and no test depends on that of another test.
        let readings =
            measured.readings.iter().filter(|it| it.path == test || !is_named_as_test(&it.path));
        let read = readings.filter_map(|reading| {
            let path = reading.path.clone();
            Some(match reading.aspect {
                Aspect::Content if is_script_or_component(&path) => Input::Module(path),
                Aspect::Content => Input::Content(path),
                Aspect::Listing => Input::Listing(path),
                Aspect::Presence => Input::Presence(path),
                Aspect::Tree => Input::Tree(path),
                Aspect::Package => Input::Package(path),
                Aspect::Variable if !is_of_one_start(&path) => Input::Variable(path),
                Aspect::Variables => Input::VariableNames,
                Aspect::Variable | Aspect::Server => return None,
            })
        });
        // A new file would share the process too, and may hold an `only`.
        let others =
            measured.shares_modules.then(|| Input::Tests(self.workspace.repo.package_of(test).dir));
        modules.chain(read).chain(others).collect()
    }
}
