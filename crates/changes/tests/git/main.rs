//! Real repositories, read by both backends.

#![expect(clippy::unwrap_used, reason = "test helpers")]

mod base;
mod history;
mod lines;
mod listing;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use acm_changes::{Git, Include, changed_lines};
use tempfile::TempDir;

const BEFORE: &str = "one();\ntwo();\nthree();\nfour();\n";
const AFTER: &str = "one();\ntwo();\nnew();\nthree();\nfour();\n";
const THE_EDIT: [&str; 1] = ["Modified app/a.ts [3]"];

struct Clone {
    root: PathBuf,
    _scratch: TempDir,
}

impl Clone {
    fn empty(init: &[&str]) -> Self {
        let scratch = TempDir::new().unwrap();
        let clone = Self { root: scratch.path().join("repo"), _scratch: scratch };
        fs::create_dir(&clone.root).unwrap();
        clone.git(&[&["init", "-b", "main"], init].concat());
        clone
    }

    /// On a branch that has committed [`THE_EDIT`].
    fn new(init: &[&str]) -> Self {
        let clone = Self::empty(init);
        clone.write("app/a.ts", BEFORE).write("other/b.ts", "b();\n").commit();
        clone.git(&["checkout", "-b", "feature"]);
        clone.write("app/a.ts", AFTER).commit();
        clone
    }

    fn try_git(&self, args: &[&str], date: Option<&str>) -> std::process::Output {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "protocol.file.allow=always",
        ]);
        git.envs(date.map(|date| ("GIT_COMMITTER_DATE", date)))
            .env("GIT_CONFIG_GLOBAL", "/dev/null");
        git.args(args).current_dir(&self.root).output().expect("these tests need git on the PATH")
    }

    fn git(&self, args: &[&str]) -> String {
        let output = self.try_git(args, None);
        assert!(
            output.status.success(),
            "git {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.root.join(path).parent().unwrap()).unwrap();
        fs::write(self.root.join(path), content).unwrap();
        self
    }

    fn commit(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-m", "Change"]);
    }

    fn cloned(&self, options: &[&str]) -> PathBuf {
        self.git(
            &[&["clone"], options, &[&format!("file://{}", self.root.display()), "../clone"]]
                .concat(),
        );
        self.root.with_file_name("clone")
    }
}

fn listed(git: &Git, dir: &str, include: Include) -> Vec<String> {
    let files = git.changes(&git.base(None).unwrap(), dir, include).unwrap();
    let files: Vec<_> = files.iter().collect();
    let texts = git.old_texts(&files).unwrap().into_iter().zip(git.new_texts(&files).unwrap());
    let row =
        |(file, (old, new)): (&&acm_changes::ChangedFile, (Option<String>, Option<String>))| {
            let from =
                file.renamed_from.as_ref().map_or(String::new(), |from| format!("{from} -> "));
            format!(
                "{:?} {from}{} {:?}",
                file.status,
                file.path,
                changed_lines(old.as_deref(), &new.unwrap_or_default()).unwrap().added
            )
        };
    files.iter().zip(texts).map(row).collect()
}

/// For repositories that libgit2 declines: the fallback must be taken, and be right.
#[track_caller]
fn check(root: &Path, expected: &[&str]) {
    for git in [Git::open(root), Git::open_with_executable_alone(root)] {
        assert_eq!(listed(&git.unwrap(), "", Include::EVERYTHING), expected);
    }
}

#[track_caller]
fn check_both(root: &Path, dir: &str, include: Include, expected: &[&str]) {
    for git in [Git::open_with_library_alone(root), Git::open_with_executable_alone(root)] {
        assert_eq!(listed(&git.unwrap(), dir, include), expected);
    }
}
