//! The branch that a change would be merged into, where the caller names none.

use acm_base::Result;

use crate::Git;
use crate::backend::Id;
use crate::base::not_found;
use crate::ci::Ci;

/// The usual names of a default branch, the likeliest first.
const TRUNKS: [&str; 4] = ["main", "master", "develop", "trunk"];

pub(crate) struct DefaultBase {
    pub name: String,
    pub why: String,
    pub tip: Id,
}

impl Git {
    pub(crate) fn default_base(&self, ci: &Ci, head: &str) -> Result<DefaultBase> {
        if let Some((branch, variable)) = &ci.pull_request_base {
            return self.pull_request_base(branch, variable);
        }
        let mut unrelated = None;
        for remote in self.remotes_by_rank()? {
            let Some(found) = self.default_of(&remote, ci)? else { continue };
            // A project that was made from a template may keep that as `upstream`.
            if self.ask(|git| git.merge_base(&found.tip, head))?.is_some() {
                return Ok(found);
            }
            unrelated = Some(found);
        }
        let local = TRUNKS.map(|name| (name.to_owned(), "a local branch".to_owned()));
        if let Some(found) = unrelated.map_or_else(|| self.first_of(local), |it| Ok(Some(it)))? {
            return Ok(found);
        }
        Err(not_found(
            format!(
                "No base was given. No remote has a default branch here, and there is no local {}.",
                TRUNKS.join(", ")
            ),
            format!(
                "Pass the branch that this one started from as `base`, or {}.",
                self.how_to_fetch(&format!(
                    "origin/{}",
                    ci.default_branch.as_deref().unwrap_or("main")
                ))?
            ),
        ))
    }

    /// Any other branch would hold the pull request to other people's commits, so there is no fallback.
    fn pull_request_base(&self, branch: &str, variable: &str) -> Result<DefaultBase> {
        let why = format!("the pull request's base, from {variable}");
        let names = [format!("origin/{branch}"), format!("upstream/{branch}"), branch.to_owned()];
        match self.first_of(names.map(|name| (name, why.clone())))? {
            Some(found) => Ok(found),
            None => Err(not_found(
                format!(
                    "{variable} says that this pull request is for `{branch}`, which this clone lacks."
                ),
                format!(
                    "Pass another `base`, or {}.",
                    self.how_to_fetch(&format!("origin/{branch}"))?
                ),
            )),
        }
    }

    /// `upstream`, then `origin`, then a remote of another name if it is the only one.
    fn remotes_by_rank(&self) -> Result<Vec<String>> {
        let mut ranked = vec!["upstream".to_owned(), "origin".to_owned()];
        if let [only] = &self.ask(|git| git.remotes())?[..]
            && !ranked.contains(only)
        {
            ranked.push(only.clone());
        }
        Ok(ranked)
    }

    fn default_of(&self, remote: &str, ci: &Ci) -> Result<Option<DefaultBase>> {
        let mut stated: Vec<String> = Vec::new();
        stated.extend(self.head_of(remote)?);
        stated.extend(ci.default_branch.clone());
        // A fork starts with the default branch of its original, and `git remote add` does not ask for it.
        stated.extend(self.head_of("origin")?);

        // A clone of someone's working copy takes whatever was checked out there for the default.
        let current = self.ask(|git| git.symbolic_target("HEAD"))?;
        let current = current.as_deref().and_then(|name| name.strip_prefix("refs/heads/"));
        let is_own_feature = |branch: &String| {
            Some(branch.as_str()) == current
                && !TRUNKS.contains(&branch.as_str())
                && ci.default_branch.as_ref() != Some(branch)
        };
        let (doubtful, stated): (Vec<_>, Vec<_>) = stated.into_iter().partition(is_own_feature);

        let as_stated = |branch: String| {
            (format!("{remote}/{branch}"), format!("the default branch of {remote}"))
        };
        let as_guessed = |branch: &str| {
            (format!("{remote}/{branch}"), format!("taken for the default branch of {remote}"))
        };
        let stated = stated.into_iter().map(as_stated);
        self.first_of(
            stated.chain(TRUNKS.map(as_guessed)).chain(doubtful.into_iter().map(as_stated)),
        )
    }

    /// The branch that `<remote>/HEAD` stands for.
    fn head_of(&self, remote: &str) -> Result<Option<String>> {
        let prefix = format!("refs/remotes/{remote}/");
        let target = self.ask(|git| git.symbolic_target(&format!("{prefix}HEAD")))?;
        Ok(target.and_then(|target| Some(target.strip_prefix(&prefix)?.to_owned())))
    }

    /// The first that exists, of some names that each come with why it would be the base.
    fn first_of(
        &self,
        candidates: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Option<DefaultBase>> {
        for (name, why) in candidates {
            if let Some(tip) = self.ask(|git| git.resolve(&name))? {
                return Ok(Some(DefaultBase { name, why, tip }));
            }
        }
        Ok(None)
    }
}
