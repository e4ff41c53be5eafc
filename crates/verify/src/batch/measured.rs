//! A run on the real code, file by file: what each test file ran, loaded and read.

use std::collections::BTreeSet;

use acm_base::{Warning, WarningCode};
use acm_gaps::Reach;
use acm_runners::{Affected, Aspect, Effect, Reading};
use acm_source::Facts;

use super::{Batch, Halt};
use crate::probing::Probing;
use crate::results::Results;
use crate::stored::{Entry, Present, Record, now_in_millis, today};
use crate::{Tally, compiled};

pub(crate) struct Measured {
    pub tally: Tally,
    /// There is one entry for each target that has points, with that target's place.
    pub entries: Vec<(usize, Entry)>,
    pub loaded: BTreeSet<String>,
    pub readings: Vec<Reading>,
    /// The runner loads all its files into one process, so any of them bears on this one.
    pub shares_modules: bool,
    /// It talked to a server that the run did not start, itself or through a program.
    pub asks_a_server: bool,
    /// See `Results::unserved`.
    pub unserved: Option<String>,
    has_points: bool,
    has_effects: bool,
}

impl Measured {
    /// `files` are all that were run.
    pub fn of(test: &String, files: &[String], run: &Results, probing: Option<&Probing>) -> Self {
        // Where modules are shared, or a point was passed outside any file, what one file did may be another's doing.
        let is_entangled =
            run.shares_modules || run.hits.iter().any(|(_, place)| place.file.is_none());
        let is_own =
            |file: &Option<String>| is_entangled || file.as_ref().is_none_or(|file| file == test);
        let points = |is_wanted: &dyn Fn(&Option<String>) -> bool| -> BTreeSet<u32> {
            run.hits.iter().filter(|(_, place)| is_wanted(&place.file)).map(|it| it.0).collect()
        };
        let (hits, own_hits) = (points(&is_own), points(&|file| file.as_ref() == Some(test)));

        // A runner loads a module once for all files, so only sources and tests can be told apart.
        let mut foreign: BTreeSet<&String> = files.iter().filter(|other| *other != test).collect();
        let mut entries = Vec::new();
        for probed in probing.iter().flat_map(|probing| &probing.targets) {
            let reach = probed.observed(&hits);
            if reach.get(Facts::MODULE) == Some(&Reach::NotRun) {
                foreign.insert(&probed.source.path);
            }
            let own = probed.observed(&own_hits).into_iter().enumerate();
            let passed = own.filter(|it| it.1 == Reach::Ran).map(|it| it.0).collect();
            entries.push((probed.target, Entry { passed, ..Entry::new(probed.source, &reach) }));
        }
        let loaded = if is_entangled {
            run.loaded.iter().chain(files).cloned().collect()
        } else {
            run.loaded.iter().filter(|it| !foreign.contains(it)).cloned().collect()
        };
        let may_be_a_client =
            |effect: &Effect| effect.on == Affected::Program && !effect.subject.is_empty();
        Self {
            unserved: run.unserved.clone(),
            has_points: probing.is_some(),
            has_effects: run.effects_of(test).next().is_some(),
            asks_a_server: run
                .readings
                .iter()
                .any(|it| it.aspect == Aspect::Server && is_own(&it.file))
                || run.effects.iter().any(|it| may_be_a_client(it) && is_own(&it.file)),
            tally: Tally::of(run.tests.iter().filter(|it| it.name.file == *test)),
            entries,
            loaded,
            readings: run
                .readings
                .iter()
                .filter(|reading| is_own(&reading.file))
                .cloned()
                .collect(),
            shares_modules: run.shares_modules,
        }
    }
}

impl Batch<'_, '_> {
    /// Notes a run that the file has passed.
    pub(super) fn record(
        &self,
        file: &str,
        mut measured: Measured,
        now: &Present,
    ) -> Result<(), Halt> {
        let (turn, workspace) = (self.turn_of(file), self.check.settings.workspace);
        let earlier = self.standing().records.get(turn).cloned();
        let mut record =
            earlier.unwrap_or_else(|| Record { turn: turn.clone(), ..Record::default() });
        // A run with points tells apart what each file has loaded, which a plain one cannot.
        if measured.has_points {
            record.inputs.clear();
        }
        let adds_inputs = measured.has_points || !record.has_passed_with_points;
        for (target, mut entry) in std::mem::take(&mut measured.entries) {
            let source = self.targets().list[target].source;
            entry.refusal =
                compiled::why_no_evidence(workspace, source, file, &measured, &self.offer.setup);
            record.measure(&self.targets().list[target], entry);
        }
        let was_for_one_check = record.is_for_one_check;
        self.recorder
            .seal(&mut record, adds_inputs.then_some(&measured), now)
            .map_err(Halt::Edited)?;
        if record.is_for_one_check && !was_for_one_check {
            let message = "Its results serve only this check, because a file that it reads was written while it ran.";
            self.check.warn([Warning::about(file, WarningCode::NotStored, message)]);
        }
        record.is_for_one_check |= measured.asks_a_server;
        record.start = self.offer.name.clone();
        record.may_run_again = self.offer.files.iter().any(|(it, again)| it == file && *again);
        record.passed_on = (!measured.has_points).then(today).or(record.passed_on);
        record.has_passed_with_points |= measured.has_points;
        record.has_effects |= measured.has_effects;
        (record.tally, record.made) = (measured.tally, now_in_millis());
        self.standing().records.insert(record);
        Ok(())
    }
}
