//! `change-undone`: the base's code in place of each hunk of a change.
//!
//! Hunks can depend on each other in ways that no binding shows, as a signature and its call do. Each of them
//! undone alone then breaks any test. So several hunks are also undone together: those of a declaration, of
//! a file, and of the whole change. Tests that passed at the base cannot catch the last of these.

mod apart;
mod excerpt;
mod hunks;
mod links;
mod modules;
mod renames;
mod reversal;
mod revival;
mod version;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use acm_base::prose::{code, count, line_ranges};
use acm_source::{RegionKind, Source, Span};

use self::hunks::Hunk;
pub use self::modules::Modules;
use self::reversal::{Failure, Reversal, Reverser};
use self::version::Version;
use crate::catalog::number_repeats;
use crate::fault::{Detail, Slip};
use crate::{Behaviour, Circumstances, Edit, Fault, FaultEdit, Group, Kind};

/// An undone hunk outweighs every other fault, since it asks what a reviewer asks.
const WEIGHT: i32 = 20;
/// A joint fault comes after all others, since it costs a load of its own.
const JOINT_WEIGHT: i32 = -20;
/// Undoing the whole change comes last, since it needs the tests of every file.
const WHOLE_CHANGE_WEIGHT: i32 = JOINT_WEIGHT - 1;
/// A hunk that does not stand alone is tried with each of this many others, before its whole function.
const MOST_PARTNERS: usize = 6;

/// A changed file, as it was at the base.
pub struct Before<'a> {
    pub now: &'a Arc<Source>,
    pub source: &'a Source,
    /// Where it was, which its relative imports count from.
    pub path: &'a str,
    /// Its lines that are gone and have not moved elsewhere, ascending.
    pub removed: &'a [u32],
}

#[derive(Debug)]
pub(crate) struct Undoing {
    /// The edits of each file, where the fault cannot be a switch.
    pub files: Vec<(Arc<Source>, Vec<Edit>)>,
    /// The new and the old code of its hunks, which its id is made from.
    pub code: String,
    pub shown: FaultEdit,
    /// The base's code in the place of its first hunk.
    pub before: String,
    /// Names the changes that it undoes, where each has a fault of its own.
    pub joint: Option<String>,
    pub obstacle: Option<String>,
}

impl Undoing {
    pub fn is_joint(&self) -> bool {
        self.joint.is_some()
    }
}

/// The faults of each file, or `None` for a file of which either version does not parse.
pub fn undone<'a>(files: &[Before<'a>], modules: &dyn Modules) -> Vec<Option<Vec<Fault<'a>>>> {
    let mut all: Vec<Option<InFile>> =
        files.iter().map(|file| InFile::find(file, modules)).collect();
    let wholes = files
        .iter()
        .zip(&all)
        .filter_map(|(file, found)| Some((Arc::clone(file.now), found.as_ref()?.whole.clone()?)));
    let wholes: Vec<(Arc<Source>, Vec<Edit>)> = wholes.collect();
    if wholes.len() > 1
        && let Some(first) = all.iter_mut().flatten().find(|found| found.whole.is_some())
    {
        first.details.extend(of_whole_change(&first.details, wholes));
    }
    let faults = |(file, found): (&Before<'a>, Option<InFile>)| {
        let mut details = found?.details;
        number_repeats(file.now, &mut details);
        Some(
            details
                .into_iter()
                .map(|detail| Fault { source: file.now, detail: Arc::new(detail) })
                .collect(),
        )
    };
    files.iter().zip(all).map(faults).collect()
}

fn of_whole_change(details: &[Detail], files: Vec<(Arc<Source>, Vec<Edit>)>) -> Option<Detail> {
    let first = details.first()?;
    let joint = Some(format!("the changes in all {}", count(files.len(), "file")));
    let code = files.iter().flat_map(|(_, edits)| edits).map(|edit| edit.text.as_str()).collect();
    Some(Detail {
        edit: first.edit.clone(),
        circumstances: Circumstances::default(),
        region: acm_source::Facts::MODULE,
        group: Group::Case(Span::default()),
        weight: WHOLE_CHANGE_WEIGHT,
        case: Some("this branch behaves otherwise than its base".to_owned()),
        undoing: Some(Undoing {
            files,
            code,
            shown: first.undoing.as_ref()?.shown.clone(),
            before: String::new(),
            joint,
            obstacle: None,
        }),
        ..*first
    })
}

struct InFile {
    details: Vec<Detail>,
    /// The edits that undo all of its hunks, where they change something and load.
    whole: Option<Vec<Edit>>,
}

/// Hunks by their place in the list.
type Choice = BTreeSet<usize>;

impl InFile {
    fn find(file: &Before, modules: &dyn Modules) -> Option<Self> {
        let new = Version::read(&file.now.path, &file.now.text)?;
        let old = Version::read(&file.now.path, &file.source.text)?;
        let old = renames::aligned(file, old, &new, modules);
        let hunks = hunks::between(file, &old, &new, modules);
        let reverser = Reverser::new(file, (&old, &new), &hunks, modules);
        let mut search = Search { reverser, seen: HashSet::new(), details: Vec::new() };
        let live: Vec<usize> = (0..hunks.len()).filter(|&index| !hunks[index].is_inert).collect();
        live.iter().for_each(|&index| search.alone(index));
        for together in live.chunk_by(|&one, &next| hunks[one].unit == hunks[next].unit) {
            if together.len() > 1 {
                search.jointly(together, search.in_unit(together[0]));
            }
        }
        let all: Choice = (0..hunks.len()).collect();
        search.jointly(&live, all.clone());
        let whole = if search.details.is_empty() {
            None
        } else {
            search.reverser.reverse(live[0], &all).ok()
        };
        Some(Self { details: search.details, whole: whole.map(|reversal| reversal.edits) })
    }
}

struct Search<'s> {
    reverser: Reverser<'s>,
    /// The live hunks of each fault so far.
    seen: HashSet<Choice>,
    details: Vec<Detail>,
}

impl Search<'_> {
    fn hunks(&self) -> &[Hunk] {
        self.reverser.hunks
    }

    fn those(&self, is_wanted: impl Fn(&Hunk) -> bool) -> Choice {
        (0..self.hunks().len()).filter(|&index| is_wanted(&self.hunks()[index])).collect()
    }

    fn in_unit(&self, index: usize) -> Choice {
        self.those(|other| other.unit == self.hunks()[index].unit)
    }

    /// The ever wider choices to try: the hunk with one other, then each function around it, its declaration and
    /// its file.
    fn widenings(&self, index: usize) -> Vec<Choice> {
        let (unit, facts) = (self.in_unit(index), self.reverser.file.now.facts());
        let mut partners: Vec<usize> =
            unit.iter().copied().filter(|&other| other != index).collect();
        partners.sort_by_key(|other| other.abs_diff(index));
        let pairs =
            partners.into_iter().take(MOST_PARTNERS).map(|other| Choice::from([index, other]));
        let around = facts
            .enclosing(facts.region_around(self.hunks()[index].span))
            .map(|id| &facts.regions[id]);
        let functions =
            around.filter(|region| region.kind == RegionKind::Function).map(|function| {
                self.those(|hunk| {
                    hunk.span.start <= function.span.end && function.span.start <= hunk.span.end
                })
            });
        let file: Choice = (0..self.hunks().len()).collect();
        pairs.chain(functions).chain([unit, file]).collect()
    }

    fn alone(&mut self, index: usize) {
        let own = Choice::from([index]);
        let obstacle = match self.reverser.reverse(index, &own) {
            Ok(reversal) => return self.add(index, &own, reversal, None),
            Err(Failure::NoChange) => return,
            // This hunk declares what another uses, and the fault of that other hunk covers both.
            Err(Failure::Undeclared(_)) if self.hunks()[index].only_adds() => return,
            Err(failure) => failure,
        };
        for choice in self.widenings(index) {
            match self.reverser.reverse(index, &choice) {
                Ok(reversal) => return self.add(index, &choice, reversal, None),
                Err(Failure::NoChange) => return,
                Err(_) => {}
            }
        }
        let reversal = self.reverser.untried(index);
        self.add(index, &own, reversal, None);
        if let Some(undoing) = self.details.last_mut().and_then(|detail| detail.undoing.as_mut()) {
            undoing.obstacle = Some(obstacle.to_string());
        }
    }

    /// `live` are those of `choice` that change what the code does.
    fn jointly(&mut self, live: &[usize], choice: Choice) {
        if live.len() < 2 {
            return;
        }
        let source = self.reverser.file.now;
        let lines: BTreeSet<u32> =
            live.iter().map(|&index| source.line_of(self.hunks()[index].span.start)).collect();
        let changes = format!("the changes on lines {}", line_ranges(&Vec::from_iter(lines), 6));
        // Where only one of them had a fault, undoing them all is no second question.
        let with_faults = self.seen.iter().filter(|seen| seen.is_subset(&choice)).count();
        let covered: Choice =
            self.seen.iter().flatten().copied().filter(|it| choice.contains(it)).collect();
        if let Ok(reversal) = self.reverser.reverse(live[0], &choice)
            && (with_faults != 1 || covered.len() < live.len())
        {
            self.add(live[0], &choice, reversal, (with_faults > 0).then_some(changes));
        }
    }

    fn add(&mut self, index: usize, choice: &Choice, reversal: Reversal, joint: Option<String>) {
        let live: Choice =
            choice.iter().copied().filter(|&each| !self.hunks()[each].is_inert).collect();
        if !self.seen.insert(live.clone()) {
            return;
        }
        let (source, hunk) = (self.reverser.file.now, &self.reverser.hunks[index]);
        let facts = source.facts();
        let all = live.iter().fold(hunk.span, |all, &each| all.merge(self.hunks()[each].span));
        let versions = live.iter().map(|&each| &self.hunks()[each]);
        let both_versions = versions
            .map(|it| format!("{}\n{}\n", it.span.source_text(&source.text), it.before))
            .collect();
        let (edit, files) = match reversal.switch {
            Some(edit) => (edit, Vec::new()),
            None => {
                (Edit::new(hunk.span, &hunk.before), vec![(Arc::clone(source), reversal.edits)])
            }
        };
        // A hunk that is all of one statement is undone also for the tests that do not get as far as it.
        let region = facts.region_around(if files.is_empty() { edit.span.merge(all) } else { all });
        let region = facts
            .enclosing(region)
            .find(|&id| files.is_empty() || facts.regions[id].kind == RegionKind::Function)
            .unwrap_or_default();
        let function = facts
            .enclosing(region)
            .map(|id| &facts.regions[id])
            .find(|it| it.kind == RegionKind::Function);
        let case = match &joint {
            Some(_) => format!(
                "{} behaves otherwise than at the base",
                code(facts.symbol(region).unwrap_or(&source.path))
            ),
            None => reversal.case,
        };
        self.details.push(Detail {
            kind: Kind::ChangeUndone,
            span: if joint.is_some() { all } else { hunk.span },
            line: source.line_of(hunk.span.start),
            last_line: source.line_of(hunk.span.end),
            behaviour: Behaviour::Changed,
            edit,
            circumstances: Circumstances {
                function: function.map(|it| it.span).unwrap_or_default(),
                ..Circumstances::default()
            },
            region,
            group: Group::Case(hunk.span),
            weight: if joint.is_some() { JOINT_WEIGHT } else { WEIGHT },
            slip: Slip::Replaced,
            case: Some(case),
            repeat: 0,
            undoing: Some(Undoing {
                files,
                code: both_versions,
                shown: reversal.shown,
                before: hunk.before.clone(),
                joint,
                obstacle: None,
            }),
        });
    }
}
