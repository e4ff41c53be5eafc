use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use acm_base::Result;

use crate::Git;
use crate::backend::{Commit, Id};

/// Tells whether a file may have had another text at some moment. It asks git only when the times of the
/// file leave that open, and remembers the answers.
pub struct LaterWrites<'a> {
    git: &'a Git,
    dir: &'a str,
    /// This is when the working tree was created, if the file system says so.
    created: Option<SystemTime>,
    uncommitted: Option<HashSet<String>>,
    /// This maps a moment to the commits that HEAD stood for then, or to `None` if all of the history is
    /// later.
    earlier_heads: HashMap<SystemTime, Option<Vec<Id>>>,
    changed_since: HashMap<Id, HashSet<String>>,
}

impl<'a> LaterWrites<'a> {
    /// Only files under `dir` may be asked about.
    pub fn new(git: &'a Git, dir: &'a str) -> Self {
        Self {
            git,
            dir,
            created: git.ask(|backend| backend.git_dir()).ok().and_then(|dir| creation_of(&dir)),
            uncommitted: None,
            earlier_heads: HashMap::new(),
            changed_since: HashMap::new(),
        }
    }

    /// Whether the working tree was there at `moment`.
    pub fn is_older_than(&self, moment: SystemTime) -> bool {
        self.created.is_some_and(|created| created <= moment)
    }

    /// Whether `path`, which was written after `moment`, may have had another text then.
    ///
    /// In a working tree that is older than the moment, any later write counts, since git keeps no trace of
    /// an edit that was stashed or restored. A younger one is a clone or a copy, in which every file is later.
    /// There a file counts if it has uncommitted changes, or a later commit or checkout changed it.
    pub fn may_postdate(&mut self, path: &str, moment: SystemTime) -> Result<bool> {
        if self.is_older_than(moment) {
            return Ok(true);
        }
        Ok(self.known_since(moment)?.is_none_or(|changed| changed.contains(path)))
    }

    /// Gives the paths that differ from a commit that was checked out at `moment`, deleted ones too. The
    /// result is `None` if all of the history is later.
    pub fn known_since(&mut self, moment: SystemTime) -> Result<Option<Changed<'_>>> {
        let (git, dir) = (self.git, self.dir);
        let Some(head) = &git.head else { return Ok(None) };
        if self.uncommitted.is_none() {
            let files = git.to_working_tree(Some(head), dir)?;
            self.uncommitted = Some(files.into_iter().map(|file| file.path).collect());
        }
        if let Entry::Vacant(unknown) = self.earlier_heads.entry(moment) {
            unknown.insert(heads_at(git, head, moment)?);
        }
        let Some(commits) = &self.earlier_heads[&moment] else { return Ok(None) };
        for commit in commits {
            if let Entry::Vacant(unknown) = self.changed_since.entry(commit.clone()) {
                let differences = git.ask(|backend| backend.between(commit, head, dir))?;
                unknown.insert(differences.into_iter().map(|each| each.path).collect());
            }
        }
        let committed = commits.iter().map(|commit| &self.changed_since[commit]);
        Ok(Some(Changed(committed.chain(&self.uncommitted).collect())))
    }

    /// Gives the committed text that `path` had at `moment`.
    pub fn text_at(&self, path: &str, moment: SystemTime) -> Result<Option<String>> {
        let Some(head) = &self.git.head else { return Ok(None) };
        let commit = heads_at(self.git, head, moment)?.and_then(|all| all.into_iter().next());
        let blob = self.git.ask(|backend| backend.entry(commit.as_ref().unwrap_or(head), path))?;
        Ok(self.git.texts(&[blob.as_deref().map(|blob| (blob, path))])?.pop().flatten())
    }
}

/// Paths that git knows to have changed.
pub struct Changed<'e>(Vec<&'e HashSet<String>>);

impl Changed<'_> {
    pub fn contains(&self, path: &str) -> bool {
        self.0.iter().any(|paths| paths.contains(path))
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.0.iter().copied().flatten()
    }
}

/// Where a file system keeps no time of creation, the oldest file that git writes only once stands in.
fn creation_of(git_dir: &Path) -> Option<SystemTime> {
    let written_once = || {
        let files = ["description", "commondir", "config"].map(|name| git_dir.join(name));
        files.iter().filter_map(|file| file.metadata().ok()?.modified().ok()).min()
    };
    git_dir.metadata().ok()?.created().ok().or_else(written_once)
}

fn whole_seconds(moment: SystemTime) -> i64 {
    moment.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() as i64)
}

/// Gives the last commit of this branch before `moment`, and the commit that was checked out then.
fn heads_at(git: &Git, head: &str, moment: SystemTime) -> Result<Option<Vec<Id>>> {
    let seconds = whole_seconds(moment);
    let history = git.ask(|backend| backend.history_since(head, seconds))?;
    let Some(last) = history.into_iter().find(|commit| !is_later(git, commit, moment)) else {
        return Ok(None);
    };
    // The reflog is a bonus: it may be absent, or name a commit that has been pruned.
    let checked_out = git
        .ask(|backend| backend.checked_out_at(seconds)?.map_or(Ok(None), |id| backend.resolve(&id)))
        .unwrap_or(None);
    Ok(Some(std::iter::once(last.id).chain(checked_out).collect()))
}

/// A commit's date has whole seconds. Within the same second, its object file tells which came first.
fn is_later(git: &Git, commit: &Commit, moment: SystemTime) -> bool {
    if commit.seconds != whole_seconds(moment) {
        return commit.seconds > whole_seconds(moment);
    }
    let (fan_out, rest) = commit.id.split_at(2);
    let object =
        git.ask(|backend| backend.objects_dir()).map(|objects| objects.join(fan_out).join(rest));
    let written = object.ok().and_then(|file| file.metadata().ok()?.modified().ok());
    written.is_some_and(|written| written > moment && whole_seconds(written) <= commit.seconds + 1)
}
