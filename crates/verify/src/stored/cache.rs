//! The folder of records, with one file for each.

use std::fs;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use acm_base::text::MIB;
use rayon::prelude::*;
use serde::Serialize;

use super::inputs::hash;
use super::record::{Record, Turn};
use super::sealed::{self, DRAFT_ENDING, read};
use crate::protection::Catches;

const ENDING: &str = "result";
const CATCHES_ENDING: &str = "catches";
const MOST_BYTES: u64 = 64 * MIB;
/// A small file takes this much of the disk, which also bounds how many there are.
const BLOCK_BYTES: u64 = 16 << 10;
/// A draft this old was left by a process that was killed.
const DRAFT_LIFE: Duration = Duration::from_secs(600);

pub struct Cache {
    /// This is `None` where the project has no place for a cache.
    dir: Option<PathBuf>,
    has_failed: AtomicBool,
}

impl Cache {
    /// `git_dir` is that of the working tree.
    pub fn within(git_dir: Option<PathBuf>) -> Self {
        Self { dir: git_dir.map(|dir| dir.join("automation-coverage")), has_failed: false.into() }
    }

    pub fn dir(&self) -> Option<PathBuf> {
        self.dir.clone()
    }

    fn file_of(&self, Turn { file, number }: &Turn) -> Option<PathBuf> {
        Some(self.dir.as_ref()?.join(hash(format!("{number} {file}"))).with_extension(ENDING))
    }

    fn files(&self, ending: &str) -> Vec<PathBuf> {
        let entries = self.dir.iter().filter_map(|dir| dir.read_dir().ok()).flatten().flatten();
        let files = entries.map(|entry| entry.path());
        files.filter(|file| file.extension().is_some_and(|it| it == ending)).collect()
    }

    /// Every record, including those that no longer hold.
    pub(crate) fn all(&self) -> Vec<Record> {
        self.files(ENDING).par_iter().filter_map(|file| read(file)).collect()
    }

    pub(crate) fn get(&self, turn: &Turn) -> Option<Record> {
        read(&self.file_of(turn)?)
    }

    /// Whether a record could not be written.
    pub(crate) fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }

    pub(crate) fn put(&self, record: &Record) -> io::Result<()> {
        let written = self.write(self.file_of(&record.turn), record);
        written.inspect_err(|_| self.has_failed.store(true, Ordering::Relaxed))
    }

    /// A cache of its own, for the records of the base's tests.
    pub(crate) fn of_the_base(&self) -> Self {
        Self { dir: self.dir.as_ref().map(|dir| dir.join("base")), has_failed: false.into() }
    }

    fn file_of_catches(&self, key: &str) -> Option<PathBuf> {
        Some(self.dir.as_ref()?.join(hash(key)).with_extension(CATCHES_ENDING))
    }

    pub(crate) fn has_catches(&self) -> bool {
        !self.files(CATCHES_ENDING).is_empty()
    }

    /// What a test file of the base has caught.
    pub(crate) fn catches(&self, key: &str) -> Option<Catches> {
        read(&self.file_of_catches(key)?)
    }

    pub(crate) fn put_catches(&self, key: &str, catches: &Catches) -> io::Result<()> {
        self.write(self.file_of_catches(key), catches)
    }

    fn write(&self, file: Option<PathBuf>, value: &impl Serialize) -> io::Result<()> {
        let none = || io::Error::other("there is no git folder that this call may write to");
        sealed::write(&file.ok_or_else(none)?, &sealed::text_of(value)?)
    }

    pub(crate) fn prune(&self) {
        self.prune_to(MOST_BYTES);
    }

    /// Removes the oldest records until the rest fit.
    fn prune_to(&self, most_bytes: u64) {
        keep_the_newest([ENDING, CATCHES_ENDING].map(|it| self.files(it)).concat(), most_bytes);
        let drafts = self.files(DRAFT_ENDING).into_iter().filter_map(dated);
        let abandoned = drafts.filter(|(written, ..)| *written + DRAFT_LIFE < SystemTime::now());
        abandoned.for_each(|(.., file)| drop(fs::remove_file(file)));
    }
}

fn dated(file: PathBuf) -> Option<(SystemTime, u64, PathBuf)> {
    let metadata = file.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len().max(BLOCK_BYTES), file))
}

pub(super) fn keep_the_newest(files: Vec<PathBuf>, most_bytes: u64) {
    let mut files: Vec<_> = files.into_iter().filter_map(dated).collect();
    files.sort_by(|a, b| b.cmp(a));
    let mut total = 0;
    for (_, bytes, file) in files {
        total += bytes;
        if total > most_bytes {
            fs::remove_file(file).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use acm_base::process::Scratch;

    use super::*;

    fn turn(file: &str) -> Turn {
        Turn { file: file.to_owned(), number: 0 }
    }

    fn cache_of(folder: &Scratch, tests: &[&str]) -> Cache {
        let cache = Cache::within(Some(folder.path().to_owned()));
        for (age, test) in (0..).zip(tests) {
            cache.put(&Record { turn: turn(test), ..Record::default() }).unwrap();
            let file =
                fs::File::options().write(true).open(cache.file_of(&turn(test)).unwrap()).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        cache
    }

    #[test]
    fn a_damaged_record_is_none() {
        let folder = Scratch::new().unwrap();
        let cache = cache_of(&folder, &["a.test.js"]);
        let file = cache.file_of(&turn("a.test.js")).unwrap();
        let whole = fs::read_to_string(&file).unwrap();
        assert!(cache.get(&turn("a.test.js")).is_some());
        for damaged in ["", &whole[..whole.len() / 2], &whole.replace(":0", ":1")] {
            fs::write(&file, damaged).unwrap();
            assert!(cache.all().is_empty(), "{damaged}");
        }
    }

    #[test]
    fn the_oldest_records_give_way_and_other_files_stay() {
        let folder = Scratch::new().unwrap();
        let cache = cache_of(&folder, &["new", "newer than old", "old"]);
        folder.write("automation-coverage/notes.txt", "mine").unwrap();
        cache.prune_to(2 * BLOCK_BYTES);
        assert!(cache.get(&turn("old")).is_none());
        assert_eq!((cache.all().len(), cache.files("txt").len()), (2, 1));
    }
}
