use acm_base::prose::shell_word;
use acm_base::{Error, ErrorCode, Result};

use crate::Git;
use crate::backend::Id;
use crate::ci::Ci;

/// Git abbreviates a commit's id to at least this many digits, so a shorter name is taken for a branch.
const SHORTEST_COMMIT_ID: usize = 7;

/// Where the change starts.
#[derive(Clone, Debug)]
pub struct Base {
    /// This is `None` in a repository without commits, where everything is new.
    pub name: Option<String>,
    /// This says why the base was chosen, if the caller named none.
    pub why: Option<String>,
    pub(crate) merge_base: Option<Id>,
}

impl Base {
    /// The id of the commit at which the change starts.
    pub fn commit(&self) -> Option<&str> {
        self.merge_base.as_deref()
    }

    /// Gives a text such as "origin/develop (the default branch of origin)".
    pub fn described(&self) -> Option<String> {
        let name = self.name.as_ref()?;
        Some(self.why.as_ref().map_or_else(|| name.clone(), |why| format!("{name} ({why})")))
    }
}

pub(crate) fn not_found(message: String, hint: impl Into<String>) -> Error {
    Error::new(ErrorCode::BaseNotFound, message, hint)
}

impl Git {
    pub fn base(&self, asked: Option<&str>) -> Result<Base> {
        self.base_in(&Ci::of_this_process(), asked)
    }

    pub fn base_in(&self, ci: &Ci, asked: Option<&str>) -> Result<Base> {
        let Some(head) = &self.head else {
            return match asked {
                None => Ok(Base { name: None, why: None, merge_base: None }),
                Some(name) => Err(not_found(
                    format!("The base `{name}` cannot be used: this branch has no commit yet."),
                    "Leave `base` out to treat every file as new.",
                )),
            };
        };
        let (name, why, tip) = match asked {
            Some(name) => (name.to_owned(), None, self.named_base(name)?),
            None => {
                let found = self.default_base(ci, head)?;
                (found.name, Some(found.why), found.tip)
            }
        };
        match self.ask(|backend| backend.merge_base(&tip, head))? {
            Some(merge_base) => Ok(Base { name: Some(name), why, merge_base: Some(merge_base) }),
            None if self.ask(|backend| backend.is_shallow())? => Err(not_found(
                format!("This shallow clone holds no history that `{name}` and HEAD share."),
                "Run `git fetch --unshallow`, or check out with `fetch-depth: 0` in GitHub Actions.",
            )),
            None => Err(not_found(
                format!("`{name}` and HEAD share no history."),
                "Pass the branch that this one started from as `base`.",
            )),
        }
    }

    fn named_base(&self, name: &str) -> Result<Id> {
        let message =
            format!("The base `{name}` is not a branch, tag or commit of this repository.");
        if name.starts_with('-') || name.contains("..") || name.contains(char::is_control) {
            return Err(not_found(
                message,
                "Pass one revision, such as `origin/main`: no option and no range.",
            ));
        }
        // Git dies on some revisions that do not exist, such as an upstream that was never set.
        match self.ask(|backend| backend.resolve(name)).ok().flatten() {
            Some(id) => Ok(id),
            None => Err(not_found(
                message,
                format!("Check its name with `git branch -a`, or {}.", self.how_to_fetch(name)?),
            )),
        }
    }

    /// Advises a fetch. It has a full refspec, because a single-branch clone would otherwise not keep what
    /// it fetches.
    pub(crate) fn how_to_fetch(&self, name: &str) -> Result<String> {
        let depth = if self.ask(|backend| backend.is_shallow())? { " --unshallow" } else { "" };
        let is_commit = name.contains(['~', '^'])
            || name.len() >= SHORTEST_COMMIT_ID
                && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_commit {
            return Ok(format!("fetch more history with `git fetch{depth}`"));
        }
        let (remote, branch, local) = match name.split_once('/') {
            Some((remote @ ("origin" | "upstream"), branch)) => {
                (remote, branch, format!("refs/remotes/{name}"))
            }
            _ => ("origin", name, format!("refs/heads/{name}")),
        };
        Ok(format!(
            "fetch it with `git fetch{depth} {remote} {}`",
            shell_word(&format!("{branch}:{local}"))
        ))
    }
}
