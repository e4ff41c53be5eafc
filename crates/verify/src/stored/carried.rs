//! A folder of results that CI carries from one machine to another. A check takes those that hold into its cache
//! before it starts, and puts back all that it knows when it ends. Each file is named after its content, so two
//! checks never write to the same one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use acm_base::paths::RESULT_ENDING;
use acm_forest::Repository;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cache::keep_the_newest;
use super::inputs::hash;
use super::{Cache, Present, Record, Turn, now_in_millis, sealed};
use crate::protection::Catches;

/// A folder that holds the results of each shard has them one or two levels down.
const DEEPEST: usize = 4;
const MOST_FOREIGN_BYTES: u64 = 32 << 20;

#[derive(Serialize, Deserialize)]
enum Parcel {
    /// Its states are portable ones. One that serves only one check names the commit of that check.
    Record(Box<Record>, Option<String>),
    /// What a test file of the base has caught, under its key.
    Catches(String, Catches),
}

pub struct Carried<'c> {
    folder: PathBuf,
    repo: &'c Repository,
    cache: &'c Cache,
    commit: Option<String>,
    is_shard: bool,
    /// The files that say nothing more once this check has put back its own.
    superseded: BTreeSet<PathBuf>,
    /// The files that do not hold here. They may for another branch.
    foreign: Vec<PathBuf>,
}

fn files_in(dir: &Path, depth: usize) -> Vec<PathBuf> {
    let of_entry = |entry: fs::DirEntry| match (entry.path(), entry.file_type()) {
        (path, Ok(kind)) if kind.is_dir() && depth > 0 => files_in(&path, depth - 1),
        (path, Ok(kind)) if kind.is_file() && path.extension() == Some(RESULT_ENDING.as_ref()) => {
            vec![path]
        }
        _ => Vec::new(),
    };
    dir.read_dir().into_iter().flatten().flatten().flat_map(of_entry).collect()
}

/// Gives the record the states that `to` sees, if it holds for `from`.
fn restated(mut record: Record, from: &Present, to: &Present) -> Option<Record> {
    record.holds(from).then(|| {
        record.state = to.state(&record.inputs);
        record.preparation.iter_mut().for_each(|(inputs, state)| *state = to.state(inputs));
        record
    })
}

impl<'c> Carried<'c> {
    /// `commit` is the one that is checked out.
    pub fn new(
        folder: PathBuf,
        repo: &'c Repository,
        cache: &'c Cache,
        commit: Option<String>,
        is_shard: bool,
    ) -> Self {
        Self {
            folder,
            repo,
            cache,
            commit,
            is_shard,
            superseded: BTreeSet::new(),
            foreign: Vec::new(),
        }
    }

    /// A record that cannot be stored is done again, and the check then says why.
    pub fn take_in(&mut self) {
        let (portable, local) = (Present::portable(self.repo), Present::new(self.repo));
        let mut files = files_in(&self.folder, DEEPEST);
        files.sort();
        let parcels: Vec<Option<Parcel>> = files.par_iter().map(|it| sealed::read(it)).collect();
        let mut records: BTreeMap<Turn, Record> = BTreeMap::new();
        for (file, parcel) in files.into_iter().zip(parcels) {
            let record = match parcel {
                Some(Parcel::Catches(key, catches)) => {
                    let whole = self.cache.catches(&key).into_iter().fold(catches, Catches::join);
                    self.cache.put_catches(&key, &whole).ok();
                    None
                }
                // The shards of one commit and their merge are one check.
                Some(Parcel::Record(_, commit @ Some(_)))
                    if self.is_shard || commit != self.commit =>
                {
                    None
                }
                Some(Parcel::Record(record, _)) => restated(*record, &portable, &local),
                None => None,
            };
            let Some(record) = record else {
                self.foreign.push(file);
                continue;
            };
            self.superseded.insert(file);
            let stored = || self.cache.get(&record.turn).filter(|it| it.can_be_reused(&local));
            let whole = match records.remove(&record.turn).or_else(stored) {
                Some(mut known) => {
                    known.join(record, &local);
                    known
                }
                None => record,
            };
            records.insert(whole.turn.clone(), whole);
        }
        for mut record in records.into_values() {
            record.made = now_in_millis();
            self.cache.put(&record).ok();
        }
    }

    /// `began` is when this check did, and `keys` are those of the catches that it rests on.
    pub fn put_back(mut self, began: u64, keys: &[String]) -> io::Result<()> {
        let (portable, local) = (Present::portable(self.repo), Present::new(self.repo));
        let is_for_the_merge =
            |it: &Record| self.is_shard && self.commit.is_some() && it.made >= began;
        let mut records = self.cache.all();
        records
            .retain(|it| it.obstacle.is_none() && (!it.is_for_one_check || is_for_the_merge(it)));
        let parcel_of = |record: Record| {
            let commit = self.commit.clone().filter(|_| record.is_for_one_check);
            // Without its time, the same knowledge makes the same file.
            let record = Record { made: 0, ..restated(record, &local, &portable)? };
            Some(Parcel::Record(Box::new(record), commit))
        };
        let catches = keys
            .iter()
            .filter_map(|key| Some(Parcel::Catches(key.clone(), self.cache.catches(key)?)));
        let parcels: Vec<Parcel> =
            records.into_iter().filter_map(parcel_of).chain(catches).collect();
        for parcel in parcels {
            let text = sealed::text_of(&parcel)?;
            let file = self.folder.join(hash(&text)).with_extension(RESULT_ENDING);
            sealed::write(&file, &text)?;
            self.superseded.remove(&file);
        }
        if !self.cache.has_failed() {
            // Another check may have removed it already.
            self.superseded.iter().for_each(|file| drop(fs::remove_file(file)));
        }
        keep_the_newest(self.foreign, MOST_FOREIGN_BYTES);
        Ok(())
    }
}
