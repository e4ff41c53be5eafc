//! Finds the repository file that each entry of a report means, and never guesses between two.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use acm_base::paths;
use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use crate::Report;

/// How many entries may each propose a foreign root. All of them vote.
const PROPOSERS: usize = 24;

/// Where a report's paths may start from. All folders are relative to `root`.
pub struct Origin<'a> {
    pub root: &'a Path,
    /// Where the runner probably ran, likeliest first: the report's folder and its ancestors.
    pub likely: Vec<&'a str>,
    /// Where else it may have run: packages and workspaces. These count only when one alone fits.
    pub possible: Vec<&'a str>,
    /// What says that the tests of a folder wrote the report.
    pub claim_of: &'a dyn Fn(&str) -> Option<Claim>,
    /// It lies where a runner puts the report of the folder above, and not deeper.
    pub is_in_usual_place: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// The report's folder is named after it, as `coverage/libs/a` is after `libs/a`.
    ByPlace,
    /// Its runner's config names the report's folder.
    ByConfig,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resolution {
    File(String),
    /// It lies under the report's root, and there is no such file now.
    Missing(String),
    Ambiguous,
    Unmatched,
}

/// One resolution for each entry, in order.
pub fn resolve(report: &Report, origin: &Origin) -> Vec<Resolution> {
    let resolver = Resolver { origin, files: RefCell::default() };
    let written: Vec<String> = report
        .entries
        .iter()
        .map(|entry| resolver.full_path(&entry.path, &report.source_roots))
        .collect();
    let mut resolved: Vec<Option<Resolution>> =
        written.iter().map(|path| resolver.on_this_machine(path)).collect();
    let relative = (0..written.len()).filter(|&index| !is_absolute(&written[index])).collect();
    settle(&written, &mut resolved, relative, |entries| resolver.under_one_folder(entries));
    // A relative path can carry a foreign prefix too, but not in a report whose other paths have none.
    let is_local = resolved.iter().any(Option::is_some);
    let is_foreign =
        |&index: &usize| resolved[index].is_none() && (is_absolute(&written[index]) || !is_local);
    let foreign = (0..written.len()).filter(is_foreign).collect();
    settle(&written, &mut resolved, foreign, |entries| resolver.under_one_foreign_root(entries));
    resolved.into_iter().map(|resolution| resolution.unwrap_or(Resolution::Unmatched)).collect()
}

fn settle(
    written: &[String],
    resolved: &mut [Option<Resolution>],
    open: Vec<usize>,
    step: impl Fn(&[&str]) -> Vec<Option<Resolution>>,
) {
    let found = step(&open.iter().map(|&index| written[index].as_str()).collect::<Vec<_>>());
    open.into_iter().zip(found).for_each(|(index, resolution)| resolved[index] = resolution);
}

fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.as_bytes().get(1..3) == Some(b":/")
}

/// Reads `file://` URLs and Windows paths as plain ones.
fn plain_path(written: &str) -> String {
    let mut path = match written.strip_prefix("file://") {
        Some(url) => paths::normalize(&percent_decode_str(url).decode_utf8_lossy()),
        None => paths::normalize(written),
    };
    if path.starts_with('/') && path.as_bytes().get(2..4) == Some(b":/") {
        path.remove(0);
    }
    if let Some(drive) = path.get_mut(..2).filter(|start| start.ends_with(':')) {
        drive.make_ascii_uppercase();
    }
    path
}

/// Entries that start with `prefix` lie under the local `folder`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Mapping<'a> {
    prefix: &'a str,
    folder: &'a str,
}

impl Mapping<'_> {
    fn apply(&self, entry: &str) -> Option<String> {
        let path = paths::normalize(&paths::join(self.folder, entry.strip_prefix(self.prefix)?));
        (!path.starts_with("..")).then_some(path)
    }

    /// `/ci/plugins/tax/` is not `plugins/cart`, however alike their files are named, and compiled or
    /// installed code is not its source.
    fn is_plausible(&self) -> bool {
        let both = self.prefix.trim_end_matches('/').rsplit('/').zip(self.folder.rsplit('/'));
        let mut from_first_difference = both.skip_while(|(theirs, ours)| theirs == ours);
        let is_sibling = from_first_difference.nth(1).is_some_and(|(theirs, ours)| theirs == ours);
        let is_compiled = self.prefix == "dist/" || self.prefix.ends_with("/dist/");
        !is_sibling && !is_compiled && !self.prefix.contains("node_modules/")
    }
}

struct Resolver<'a> {
    origin: &'a Origin<'a>,
    files: RefCell<HashMap<String, Option<String>>>,
}

impl<'a> Resolver<'a> {
    /// `path` as the disk spells it, where it is a file. macOS may write an accent as two characters.
    fn on_disk(&self, path: &str) -> Option<String> {
        let find = || {
            let composed = (!path.is_ascii()).then(|| [path.nfc().collect(), path.nfd().collect()]);
            let mut spellings = composed.into_iter().flatten().chain([path.to_owned()]);
            spellings.find(|path: &String| paths::absolute(self.origin.root, path).is_file())
        };
        self.files.borrow_mut().entry(path.to_owned()).or_insert_with(find).clone()
    }

    fn is_file(&self, path: &str) -> bool {
        self.on_disk(path).is_some()
    }

    fn file(&self, mapping: Mapping, entry: &str) -> Option<String> {
        self.on_disk(&mapping.apply(entry)?)
    }

    fn votes(&self, mapping: Mapping, entries: &[&str]) -> usize {
        entries.iter().filter(|entry| self.file(mapping, entry).is_some()).count()
    }

    fn located(&self, path: String) -> Resolution {
        self.on_disk(&path).map_or(Resolution::Missing(path), Resolution::File)
    }

    /// Joins a relative path with the one source root that it can start from.
    fn full_path(&self, written: &str, source_roots: &[String]) -> String {
        let path = plain_path(written);
        if is_absolute(&path) {
            return path;
        }
        let mut joined: Vec<String> =
            source_roots.iter().map(|root| plain_path(&paths::join(root, &path))).collect();
        if joined.len() > 1 {
            let exists = |path: &String| {
                Path::new(path).is_file()
                    || self.origin.likely.iter().any(|dir| self.is_file(&paths::join(dir, path)))
            };
            joined.retain(exists);
        }
        <[String; 1]>::try_from(joined).map_or(path, |[only]| only)
    }

    fn on_this_machine(&self, entry: &str) -> Option<Resolution> {
        let file = Some(Path::new(entry)).filter(|file| file.is_absolute())?;
        let path = paths::inside(self.origin.root, file)
            .or_else(|| paths::inside(self.origin.root, &paths::canonical(file).ok()?))?;
        Some(self.located(path))
    }

    /// Relative paths all start where the runner ran, so one folder is chosen for the whole report.
    fn under_one_folder(&self, entries: &[&str]) -> Vec<Option<Resolution>> {
        let under = |folder| Mapping { prefix: "", folder };
        let mut best: Option<(usize, Mapping)> = None;
        for mapping in self.origin.likely.iter().copied().map(under) {
            let most = best.map_or(0, |(votes, _)| votes);
            if most < entries.len() {
                best = Some((self.votes(mapping, entries), mapping))
                    .filter(|&(votes, _)| votes > most)
                    .or(best);
            }
        }
        let rivals = self.rivals(entries);
        match self.writers(&rivals, entries, best.map_or(0, |(votes, _)| votes))[..] {
            [] => {}
            [writer] => {
                let locate = |entry: &&str| Some(self.located(under(writer).apply(entry)?));
                return entries.iter().map(locate).collect();
            }
            ref several => {
                let folders = || several.iter().copied();
                return entries.iter().map(|entry| self.in_exactly_one(entry, folders())).collect();
            }
        }
        if best.is_none_or(|(votes, _)| votes < entries.len()) {
            best =
                self.only_folder_with_all(entries).map(|mapping| (entries.len(), mapping)).or(best);
        }
        let Some((_, mapping)) = best else {
            let resolve_one =
                |entry: &&str| self.in_exactly_one(entry, self.origin.possible.iter().copied());
            return entries.iter().map(resolve_one).collect();
        };
        let contested = self.contested(mapping, &rivals, entries);
        let resolve_one = |entry: &&str| {
            if contested.contains(entry) {
                return Some(Resolution::Ambiguous);
            }
            let path = mapping.apply(entry)?;
            let top = paths::join(mapping.folder, entry.split('/').next()?);
            // Concatenated reports mix starting folders. A deleted file is told apart by its top folder.
            if self.is_file(&path) || paths::absolute(self.origin.root, &top).is_dir() {
                return Some(self.located(path));
            }
            self.in_exactly_one(
                entry,
                self.origin.likely.iter().chain(&self.origin.possible).copied(),
            )
        };
        entries.iter().map(resolve_one).collect()
    }

    /// The folders below the report's own project in which its paths could start too.
    fn rivals(&self, entries: &[&str]) -> Vec<&'a str> {
        let tops: BTreeSet<&str> = entries.iter().filter_map(|it| it.split('/').next()).collect();
        let has_a_top = |folder: &&str| {
            let dir = paths::absolute(self.origin.root, folder);
            tops.iter().any(|top| *top != ".." && dir.join(top).exists())
        };
        self.origin.possible.iter().copied().filter(has_a_top).collect()
    }

    /// The rivals that wrote the report, as far as anything says so. A name alone must not fit worse than the
    /// `votes` of the report's own project: `coverage/e2e` may be what the tests in `e2e` ran of the app.
    fn writers(&self, rivals: &[&'a str], entries: &[&str], votes: usize) -> Vec<&'a str> {
        let wrote_it = |&folder: &&'a str| match (self.origin.claim_of)(folder) {
            Some(Claim::ByConfig) => true,
            Some(Claim::ByPlace) => self.votes(Mapping { prefix: "", folder }, entries) >= votes,
            None => false,
        };
        rivals.iter().copied().filter(wrote_it).collect()
    }

    /// The entries that may as well be a rival's: all, where the report lies in a folder of its own and fits
    /// a rival as well, and else those that come twice, as in the joined reports of several packages.
    fn contested<'e>(
        &self,
        chosen: Mapping,
        rivals: &[&str],
        entries: &[&'e str],
    ) -> BTreeSet<&'e str> {
        let rivals = rivals.iter().filter(|folder| **folder != chosen.folder);
        let rivals: Vec<Mapping> = rivals.map(|&folder| Mapping { prefix: "", folder }).collect();
        let fits_as_well =
            |&rival: &Mapping| self.votes(rival, entries) >= self.votes(chosen, entries);
        if !self.origin.is_in_usual_place
            && rivals.iter().any(fits_as_well)
            && (self.origin.claim_of)(chosen.folder) != Some(Claim::ByConfig)
        {
            return entries.iter().copied().collect();
        }
        let mut seen = BTreeSet::new();
        let repeated = entries.iter().copied().filter(|entry| !seen.insert(*entry));
        repeated.filter(|entry| rivals.iter().any(|&it| self.file(it, entry).is_some())).collect()
    }

    /// A path that comes twice may be from two packages' reports, joined into one.
    fn only_folder_with_all(&self, entries: &[&str]) -> Option<Mapping<'a>> {
        let mappings = self.origin.possible.iter().map(|&folder| Mapping { prefix: "", folder });
        let has_all =
            |&mapping: &Mapping| entries.iter().all(|entry| self.file(mapping, entry).is_some());
        let has_repeats = entries.iter().collect::<BTreeSet<_>>().len() < entries.len();
        match mappings.filter(has_all).collect::<Vec<_>>()[..] {
            [only] if !has_repeats => Some(only),
            _ => None,
        }
    }

    fn in_exactly_one(
        &self,
        entry: &str,
        folders: impl Iterator<Item = &'a str>,
    ) -> Option<Resolution> {
        let mut files: BTreeSet<String> =
            folders.filter_map(|folder| self.file(Mapping { prefix: "", folder }, entry)).collect();
        let first = files.pop_first()?;
        Some(if files.is_empty() { Resolution::File(first) } else { Resolution::Ambiguous })
    }

    /// The root that matches most entries wins, and of those the one that keeps most of each path.
    fn under_one_foreign_root(&self, entries: &[&str]) -> Vec<Option<Resolution>> {
        let mut winners = self.best_mappings(entries, &self.origin.likely);
        // Among likely folders the nearest is the answer; among possible ones a tie is a doubt.
        winners.truncate(1);
        let votes =
            |winners: &[Mapping]| winners.first().map_or(0, |&first| self.votes(first, entries));
        if votes(&winners) < entries.len() {
            let others = self.best_mappings(entries, &self.origin.possible);
            winners = if votes(&others) > votes(&winners) { others } else { winners };
        }
        let resolve_one = |entry: &&str| match winners[..] {
            [only] => only.apply(entry).map(|path| self.located(path)),
            _ => winners
                .iter()
                .any(|&mapping| self.file(mapping, entry).is_some())
                .then_some(Resolution::Ambiguous),
        };
        entries.iter().map(resolve_one).collect()
    }

    fn best_mappings<'e>(&self, entries: &[&'e str], folders: &[&'e str]) -> Vec<Mapping<'e>> {
        let mut proposed: Vec<Mapping> = Vec::new();
        for entry in entries.iter().step_by(entries.len().div_ceil(PROPOSERS).max(1)) {
            for &folder in folders {
                let mut mappings = entry
                    .match_indices('/')
                    .map(|(end, _)| Mapping { prefix: &entry[..=end], folder });
                let fitting = mappings.find(|&mapping| self.file(mapping, entry).is_some());
                proposed.extend(
                    fitting.filter(|mapping| mapping.is_plausible() && !proposed.contains(mapping)),
                );
            }
        }
        let scores: Vec<_> = proposed
            .iter()
            .map(|&mapping| (self.votes(mapping, entries), Reverse(mapping.prefix.len())))
            .collect();
        let best = scores.iter().max();
        proposed
            .iter()
            .zip(&scores)
            .filter(|(_, score)| Some(*score) == best)
            .map(|(&mapping, _)| mapping)
            .collect()
    }
}
