//! Looks at what the missed faults of a loaded file change, once all of its outcomes are known. Nothing that is seen
//! here decides an outcome. `src-ts/run/watch/watcher.ts` is the other end.

use std::collections::{BTreeMap, BTreeSet};

use acm_faults::{
    Fault, Kind, Site, Vocabulary, offering, served_alone, watched_source, watched_test,
};
use serde::Serialize;

use super::loaded::LoadedFile;
use super::session::Silence;
use crate::batch::Batch;
use crate::probing::{Candidate, Probed, Probing};
use crate::sight::Sight;
use crate::{FaultState, Outcome, listed};

/// The watched tests take about this long together, unless it takes more for each fault to have one.
const MOST_MILLIS: f64 = 1000.0;
/// Of the faults that share a row, this many are searched for.
const MOST_OF_A_ROW: usize = 6;

/// What a pass is for.
#[derive(Serialize)]
#[serde(tag = "stage", rename_all = "camelCase")]
pub(super) enum Watch<'w> {
    /// These two are on the real code. What differs between them is never shown.
    First {
        sites: &'w [Site],
    },
    Again {
        sites: &'w [Site],
    },
    Faulty {
        sites: &'w [Site],
    },
    /// The module of `source` is loaded with the fault on, and kept for the search.
    Keep {
        source: usize,
    },
    Search {
        rows: Vec<Vec<Quest>>,
    },
}

/// A fault to find an input for.
#[derive(Serialize)]
pub(super) struct Quest {
    point: u32,
    source: usize,
    vocabulary: Vocabulary,
}

/// The faults of one row. The first stands for the others.
type Row<'r> = Vec<&'r Candidate>;

/// The rows that an answer would show of `missed`, if no other test file caught any.
fn rows_of<'r>(batch: &Batch, file: &str, missed: &[&'r Candidate]) -> Vec<Row<'r>> {
    let candidates: BTreeMap<_, _> = missed.iter().map(|it| (it.key, *it)).collect();
    let state = |it: &&Candidate| FaultState {
        outcome: Outcome::Missed,
        ..FaultState::untried(batch.targets(), it.key)
    };
    let states = Vec::from_iter(missed.iter().map(state));
    let (standing, mut counts) = (batch.standing(), BTreeMap::new());
    let mut rows = listed(states.iter());
    rows.retain(|row| {
        let count = counts.entry(row.head.target).or_insert(0);
        *count += 1;
        *count <= batch.check.settings.most_watched && standing.wants_a_sight(file, row.head.key())
    });
    let row_of =
        |row: &crate::Row| row.all().map(|it| candidates[&it.key()]).take(MOST_OF_A_ROW).collect();
    rows.iter().map(row_of).collect()
}

struct Watching<'w, 'l, 's, 'c> {
    batch: &'w Batch<'w, 'c>,
    probing: &'w Probing<'c>,
    loaded: &'w mut LoadedFile<'l, 's, 'c>,
    file: &'w str,
    rows: Vec<Row<'w>>,
}

/// `missed` are the faults that this file has just missed, the most telling first.
pub(super) fn watch<'c>(
    batch: &Batch<'_, 'c>,
    probing: &Probing<'c>,
    loaded: &mut LoadedFile<'_, '_, 'c>,
    file: &str,
    missed: &[&Candidate],
    has_time: &dyn Fn() -> bool,
) -> Result<(), Silence> {
    let rows = rows_of(batch, file, missed);
    if rows.is_empty() || !loaded.can_reload() || !has_time() {
        return Ok(());
    }
    let mut watching = Watching { batch, probing, loaded, file, rows };
    if watching.loaded.is_in_browser() {
        watching.ask_about_pages()
    } else {
        watching.run(has_time)
    }
}

impl Watching<'_, '_, '_, '_> {
    /// The sources of the rows, each with its switches and taps.
    fn sources(&self) -> Vec<(String, String)> {
        let mut by_target: BTreeMap<usize, Vec<(u32, &Fault)>> = BTreeMap::new();
        for candidate in self.rows.iter().flatten() {
            let switch = candidate
                .own_load
                .is_none()
                .then(|| (candidate.switch, self.batch.fault(candidate.key)));
            by_target.entry(candidate.key.0).or_default().extend(switch);
        }
        let text_of = |(target, faults): (usize, Vec<(u32, &Fault)>)| {
            let Probed { source, first_point, .. } =
                self.probing.targets.iter().find(|it| it.target == target)?;
            Some((source.path.clone(), watched_source(source, target, *first_point, &faults)?))
        };
        by_target.into_iter().filter_map(text_of).collect()
    }

    /// Every pass runs the same tests from the first on, so that each finds what it found on the real code.
    fn tests(&self) -> BTreeSet<usize> {
        let (tests, mut chosen) = (self.loaded.tests(), BTreeSet::new());
        let reaching = Vec::from_iter(self.rows.iter().map(|row| self.loaded.tests_for(row[0])));
        for own in &reaching {
            if !own.iter().any(|test| chosen.contains(test)) {
                chosen.extend(own.first());
            }
        }
        let mut millis = tests.millis(&Vec::from_iter(chosen.iter().copied()));
        for test in reaching.concat().into_iter().chain(tests.all()) {
            let more = tests.millis(&[test]);
            if millis + more <= MOST_MILLIS && chosen.insert(test) {
                millis += more;
            }
        }
        chosen
    }

    fn run(&mut self, has_time: &dyn Fn() -> bool) -> Result<(), Silence> {
        let own = self.batch.code.sources.iter().find(|it| it.path == self.file);
        let Some((text, sites)) = own.and_then(|it| watched_test(it)) else { return Ok(()) };
        let (sites, tests) = (&sites[..], Vec::from_iter(self.tests()));
        let served = [self.sources(), vec![(self.file.to_owned(), text)]].concat();
        self.batch.progress(&format!(
            "Looking at what the missed faults change, in {}",
            acm_base::paths::file_name(self.file)
        ));
        for stage in [Watch::First { sites }, Watch::Again { sites }] {
            if !self.loaded.watch(&stage, None, &served, &tests)?.failures().is_empty() {
                return Ok(());
            }
        }
        let mut sights = BTreeMap::new();
        for head in Vec::from_iter(self.rows.iter().map(|row| row[0])) {
            if !has_time() {
                return Ok(());
            }
            // Of two texts for one file, the later counts.
            let served = [served.clone(), self.own_texts(head)].concat();
            if self.loaded.is_outside(head) {
                self.loaded.watch(
                    &Watch::Keep { source: head.key.0 },
                    Some(head.switch),
                    &served,
                    &[],
                )?;
            }
            if let Some(sight) = self.compare(head, sites, &served, &tests)? {
                self.batch.note_sight(self.file, head.key, sight.clone());
                sights.insert(head.switch, sight);
            }
        }
        let rows = Vec::from_iter(self.rows.iter().map(|row| self.quests(row)));
        for find in self.loaded.watch(&Watch::Search { rows }, None, &served, &[])?.finds {
            let Some(candidate) = self.rows.iter().flatten().find(|it| it.switch == find.point)
            else {
                continue;
            };
            let known = sights
                .remove(&find.point)
                .or_else(|| find.witness.as_ref().map(|_| Sight::unwatched()));
            if let Some(sight) = known {
                self.batch.note_sight(self.file, candidate.key, sight.with(find));
            }
        }
        Ok(())
    }

    /// The runner has kept what the pages showed in its earlier passes, so it mostly runs nothing for this.
    fn ask_about_pages(&mut self) -> Result<(), Silence> {
        let tests = self.loaded.tests().all();
        self.loaded.watch(&Watch::Again { sites: &[] }, None, &[], &tests)?;
        for candidate in self.rows.concat() {
            if let Some(sight) = self.compare(candidate, &[], &[], &tests)? {
                self.batch.note_sight(self.file, candidate.key, sight);
            }
        }
        Ok(())
    }

    /// What a fault needs served, where it has no switch.
    fn own_texts(&self, candidate: &Candidate) -> Vec<(String, String)> {
        let fault = self.batch.fault(candidate.key);
        let own = candidate.own_load.as_ref().and_then(|_| served_alone(fault, candidate.switch));
        let with_offers = |(path, text): (String, String)| {
            let offered =
                (path == fault.source.path).then(|| offering(&path, &text, candidate.key.0));
            (path, offered.flatten().unwrap_or(text))
        };
        own.into_iter().flat_map(|(on, _)| on).map(with_offers).collect()
    }

    /// Gives `None` where no test got to the fault.
    fn compare(
        &mut self,
        head: &Candidate,
        sites: &[Site],
        served: &[(String, String)],
        tests: &[usize],
    ) -> Result<Option<Sight>, Silence> {
        let reaching = self.loaded.tests_for(head);
        let last = tests.iter().rposition(|test| reaching.contains(test));
        let tests = &tests[..last.map_or(0, |it| it + 1)];
        let run = self.loaded.watch(&Watch::Faulty { sites }, Some(head.switch), served, tests)?;
        let mut comparisons = run.comparisons;
        // Without a switch, a point says only that its file was loaded. A list of dependencies always differs, and
        // what it needs is a second render.
        let is_telling =
            head.own_load.is_none() && self.batch.fault(head.key).kind != Kind::Dependency;
        comparisons
            .iter_mut()
            .for_each(|it| it.differs = it.differs.map(|differs| differs && is_telling));
        let is_whole = head.own_load.is_none() && reaching.iter().all(|it| tests.contains(it));
        let title_of = |place: usize| {
            self.loaded.tests().spent.iter().find(|it| it.place == Some(place))?.title.clone()
        };
        Ok((!comparisons.is_empty()).then(|| Sight::of(&comparisons, is_whole, title_of)))
    }

    fn quests(&self, row: &Row) -> Vec<Quest> {
        let quest = |candidate: &&Candidate| Quest {
            point: candidate.switch,
            source: candidate.key.0,
            vocabulary: Vocabulary::of(self.batch.fault(candidate.key)),
        };
        // Only the first has had a module kept for it.
        let others = row[1..].iter().filter(|it| it.own_load.is_none());
        row[..1].iter().chain(others).map(quest).collect()
    }
}
