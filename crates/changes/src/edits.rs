use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::time::{SystemTime, UNIX_EPOCH};

use acm_base::Result;

use crate::Repo;
use crate::backend::{Commit, Id};

/// Tells whether git knows of an edit to a file after some moment. It asks git only when asked itself,
/// and remembers the answers.
pub struct Edits<'a> {
    repo: &'a Repo,
    dir: &'a str,
    uncommitted: Option<HashSet<String>>,
    /// The commits that HEAD stood for at a moment; `None` where all of its history is later.
    earlier_heads: HashMap<SystemTime, Option<Vec<Id>>>,
    changed_since: HashMap<Id, HashSet<String>>,
}

impl<'a> Edits<'a> {
    /// Only files under `dir` may be asked about.
    pub fn new(repo: &'a Repo, dir: &'a str) -> Self {
        Self {
            repo,
            dir,
            uncommitted: None,
            earlier_heads: HashMap::new(),
            changed_since: HashMap::new(),
        }
    }

    /// Whether `path` has uncommitted changes, or a commit or checkout after `moment` changed it.
    pub fn may_postdate(&mut self, path: &str, moment: SystemTime) -> Result<bool> {
        let (repo, dir) = (self.repo, self.dir);
        let Some(head) = &repo.head else { return Ok(true) };
        if self.uncommitted.is_none() {
            self.uncommitted = Some(
                repo.to_working_tree(Some(head), dir)?.into_iter().map(|file| file.path).collect(),
            );
        }
        if self.uncommitted.as_ref().is_some_and(|paths| paths.contains(path)) {
            return Ok(true);
        }
        if let Entry::Vacant(unknown) = self.earlier_heads.entry(moment) {
            unknown.insert(heads_at(repo, head, moment)?);
        }
        let Some(commits) = &self.earlier_heads[&moment] else { return Ok(true) };
        for commit in commits.iter().filter(|commit| *commit != head) {
            if !self.changed_since.contains_key(commit) {
                let differences = repo.ask(|git| git.between(commit, head, dir))?;
                self.changed_since.insert(
                    commit.clone(),
                    differences.into_iter().map(|each| each.path).collect(),
                );
            }
            if self.changed_since[commit].contains(path) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn whole_seconds(moment: SystemTime) -> i64 {
    moment.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() as i64)
}

/// The last commit of this branch by then, and whatever was checked out then.
fn heads_at(repo: &Repo, head: &str, moment: SystemTime) -> Result<Option<Vec<Id>>> {
    let seconds = whole_seconds(moment);
    let history = repo.ask(|git| git.history_since(head, seconds))?;
    let Some(last) = history.into_iter().find(|commit| !is_later(repo, commit, moment)) else {
        return Ok(None);
    };
    // The reflog is a bonus: it may be absent, or name a commit that has been pruned.
    let checked_out = repo
        .ask(|git| git.checked_out_at(seconds)?.map_or(Ok(None), |id| git.resolve(&id)))
        .unwrap_or(None);
    Ok(Some(std::iter::once(last.id).chain(checked_out).collect()))
}

/// A commit's date has whole seconds. Within the same second, its object file tells which came first.
fn is_later(repo: &Repo, commit: &Commit, moment: SystemTime) -> bool {
    if commit.seconds != whole_seconds(moment) {
        return commit.seconds > whole_seconds(moment);
    }
    let (fan_out, rest) = commit.id.split_at(2);
    let object = repo.ask(|git| git.objects_dir()).map(|objects| objects.join(fan_out).join(rest));
    let written = object.ok().and_then(|file| file.metadata().ok()?.modified().ok());
    written.is_some_and(|written| written > moment && whole_seconds(written) <= commit.seconds + 1)
}
