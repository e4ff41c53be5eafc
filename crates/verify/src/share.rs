//! Divides a check among machines. Each works out the same division from the checkout alone, and never from what it
//! has stored, so that every source and every test has exactly one owner.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use acm_base::{Error, Result, paths};
use acm_faults::Fault;
use acm_survey::Workspace;

use crate::related::related_by;
use crate::{Target, Targets};

/// The load of a test file costs as much as this many faults, and one more for each module that it loads.
const FAULTS_FOR_A_LOAD: usize = 30;
/// The other tests of a source run only for the faults that these miss.
const NEAREST_TESTS: usize = 4;
const MOST_SHARDS: usize = 1000;

#[derive(Clone, Copy)]
pub struct Shard {
    /// It counts from 0.
    place: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text.split_once('/').and_then(|(number, count)| {
            Some((number.trim().parse::<usize>().ok()?, count.trim().parse().ok()?))
        });
        match numbers {
            Some((number, count)) if (1..=count).contains(&number) && count <= MOST_SHARDS => {
                Ok(Self { place: number - 1, count })
            }
            _ => Err(Error::invalid_input(
                format!(
                    "`shard` is {text}, which is no K/N with K from 1 to N, and N up to {MOST_SHARDS}."
                ),
                "Pass 2/3 for the second of three machines.",
            )),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.place + 1, self.count)
    }
}

/// What one shard has been given so far.
#[derive(Clone, Default)]
struct Load<'l> {
    cost: usize,
    tests: BTreeSet<&'l String>,
}

pub struct Share {
    pub shard: Shard,
    /// The place of the shard that each source and each test belongs to.
    owners: BTreeMap<String, usize>,
}

/// Gives each piece of work to the shard that would then end first, the largest piece first. A piece is a file, the
/// cost of its faults, and the tests that it needs. A shard pays for each test once.
fn divide(
    mut pieces: Vec<(&str, usize, &[String])>,
    cost_of: impl Fn(&String) -> usize,
    count: usize,
) -> BTreeMap<String, usize> {
    pieces.sort_by_cached_key(|&(path, cost, tests)| {
        (Reverse(cost + tests.iter().map(&cost_of).sum::<usize>()), path)
    });
    let (mut loads, mut owners) = (vec![Load::default(); count], BTreeMap::new());
    for (path, cost, tests) in pieces {
        if owners.contains_key(path) && cost == 0 {
            continue;
        }
        let added_to = |load: &Load| {
            let new = tests.iter().filter(|test| !load.tests.contains(test));
            cost + new.map(&cost_of).sum::<usize>()
        };
        // What is added counts twice, since a load that is repeated also takes the room of later pieces.
        let weight = |&place: &usize| loads[place].cost + 2 * added_to(&loads[place]);
        let place = (0..count).min_by_key(weight).unwrap_or_default();
        loads[place].cost += added_to(&loads[place]);
        loads[place].tests.extend(tests);
        for file in tests.iter().map(String::as_str).chain([path]) {
            owners.entry(file.to_owned()).or_insert(place);
        }
    }
    owners
}

impl Share {
    /// `targets` are those of the whole change, and `more` the further tests that must pass.
    pub fn new(
        shard: Shard,
        workspace: &Workspace,
        targets: &Targets,
        more: &[String],
    ) -> Result<Self> {
        let related = related_by(workspace, targets, &[])?;
        let tests: BTreeSet<&String> = related.iter().flatten().chain(more).collect();
        let mut costs = BTreeMap::new();
        for &test in &tests {
            costs.insert(test, FAULTS_FOR_A_LOAD + workspace.inventory.dependencies(test)?.len());
        }
        let sources = targets.list.iter().zip(&related).map(|(target, tests)| {
            let cost = 1 + if tests.is_empty() { 0 } else { target.faults.len() };
            (target.source.path.as_str(), cost, &tests[..tests.len().min(NEAREST_TESTS)])
        });
        let passes = tests.iter().map(|&test| (test.as_str(), 0, std::slice::from_ref(test)));
        let owners = divide(sources.chain(passes).collect(), |test| costs[test], shard.count);
        Ok(Self { shard, owners })
    }

    /// A file that was not divided goes with the first one in the nearest folder that has any.
    pub fn owns(&self, path: &str) -> bool {
        let first_in = |dir: &str| {
            let start = if dir.is_empty() { String::new() } else { format!("{dir}/") };
            self.owners.range(start.clone()..).next().filter(|it| it.0.starts_with(&start))
        };
        let nearest = || paths::ancestors(paths::parent(path)).find_map(first_in).map(|it| it.1);
        self.owners.get(path).or_else(nearest).copied().unwrap_or_default() == self.shard.place
    }

    /// Leaves what this shard answers for. Another's source stays, with nothing to try, where a fault spans it.
    pub fn narrow(&self, targets: &mut Targets) {
        let own = targets.list.iter().filter(|target| self.owns(&target.source.path));
        let faults = own.flat_map(|target| &target.faults);
        let spanned: BTreeSet<String> =
            faults.flat_map(Fault::other_files).map(str::to_owned).collect();
        targets.list.retain(|it| self.owns(&it.source.path) || spanned.contains(&it.source.path));
        for target in targets.list.iter_mut().filter(|it| !self.owns(&it.source.path)) {
            *target = Target::of(target.source);
        }
        let aside = &mut targets.set_aside;
        aside.dismissed.retain(|(fault, _)| self.owns(&fault.source.path));
        aside.unparsed.retain(|path| self.owns(path));
        aside.unserved.retain(|subject| self.owns(&subject.path));
        aside.wholly_dismissed.retain(|path| self.owns(path));
        targets.warnings.retain(|warning| warning.file.as_ref().is_none_or(|path| self.owns(path)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_are_even_and_keep_a_costly_test_in_one_place() {
        let [slow, one, two] = ["slow", "one", "two"].map(|name| [name.to_owned()]);
        let pieces: Vec<(&str, usize, &[String])> = vec![
            ("a", 10, &slow),
            ("b", 10, &slow),
            ("c", 50, &one),
            ("d", 50, &two),
            ("slow", 0, &slow),
        ];
        let owners = divide(pieces, |test| if test == "slow" { 100 } else { 10 }, 2);
        let of = |names: [&str; 3]| names.map(|name| owners[name]);
        assert_eq!((of(["a", "b", "slow"]), of(["c", "d", "two"])), ([0; 3], [1; 3]));
    }

    #[test]
    fn a_shard_counts_from_one() {
        assert_eq!("3/3".parse::<Shard>().unwrap().to_string(), "3/3");
        for text in ["0/3", "4/3", "1/0", "2", "a/b", "-1/2", "1/99999"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
