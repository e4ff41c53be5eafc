//! Real repositories, read by both backends.

#![expect(clippy::unwrap_used, reason = "test helpers")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use acm_base::ErrorCode;
use acm_changes::{Ci, Git, Include, LaterWrites, changed_lines};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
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

fn listed(repo: &Git, dir: &str, include: Include) -> Vec<String> {
    let files = repo.changes(&repo.base(None).unwrap(), dir, include).unwrap();
    let files: Vec<_> = files.iter().collect();
    let texts = repo.old_texts(&files).unwrap().into_iter().zip(repo.new_texts(&files).unwrap());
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
    for repo in [Git::open(root), Git::open_with_executable_alone(root)] {
        assert_eq!(listed(&repo.unwrap(), "", Include::EVERYTHING), expected);
    }
}

#[track_caller]
fn check_both(root: &Path, dir: &str, include: Include, expected: &[&str]) {
    for repo in [Git::open_with_library_alone(root), Git::open_with_executable_alone(root)] {
        assert_eq!(listed(&repo.unwrap(), dir, include), expected);
    }
}

#[test]
fn committed_staged_and_untracked_work_is_one_change() {
    let clone = Clone::new(&[]);
    clone
        .write("app/staged.ts", "s();\n")
        .write("app/intent.ts", "i();\n")
        .git(&["add", "app/staged.ts"]);
    clone.git(&["add", "-N", "app/intent.ts"]);
    clone
        .write("app/a.ts", format!("top();\n{AFTER}"))
        .write("app/é \"x\"\n[1].ts", "u();\n")
        .write(".gitignore", "*.log\n")
        .write("app/x.log", "");
    fs::remove_file(clone.root.join("other/b.ts")).unwrap();
    let in_app = [
        "Modified app/a.ts [1, 4]",
        "Added app/intent.ts [1]",
        "Added app/staged.ts [1]",
        "Untracked app/é \"x\"\n[1].ts [1]",
    ];
    check_both(&clone.root, "app", Include::EVERYTHING, &in_app);
    check_both(&clone.root, "other", Include::EVERYTHING, &["Deleted other/b.ts []"]);
    check_both(&clone.root, "app", Include { uncommitted: true, untracked: false }, &in_app[..3]);
    check_both(&clone.root, "", Include { uncommitted: false, untracked: false }, &THE_EDIT);
}

#[test]
fn a_folder_is_no_pattern_and_no_prefix() {
    let clone = Clone::new(&[]);
    clone.write("[ap]pp/c.ts", "c();\n").write("app-backend/d.ts", "d();\n").commit();
    check_both(&clone.root, "[ap]pp", Include::EVERYTHING, &["Added [ap]pp/c.ts [1]"]);
    check_both(&clone.root, "app", Include::EVERYTHING, &THE_EDIT);
}

#[test]
fn one_folder_is_read_from_each_kind_of_index() {
    let expected = [
        "Added app/a-long-name-that-shares-its-start/intended.ts [1]",
        THE_EDIT[0],
        "Modified app/same-size.ts [1]",
        "Deleted app/was-a-file []",
        "Added app/was-a-file/inner.ts [1]",
    ];
    for option in ["--index-version=2", "--index-version=4", "--split-index"] {
        let clone = Clone::empty(&[]);
        clone
            .write("app/a.ts", BEFORE)
            .write("app/same-size.ts", "a();\n")
            .write("app/was-a-file", "x\n");
        clone
            .write(&format!("aaa/{}.ts", "long".repeat(50)), "")
            .write("zzz/b.ts", "b();\n")
            .commit();
        clone.git(&["checkout", "-b", "feature"]);
        clone.git(&["rm", "app/was-a-file"]);
        clone.write("app/a.ts", AFTER).write("app/was-a-file/inner.ts", "i();\n").commit();
        clone
            .write("app/a-long-name-that-shares-its-start/intended.ts", "n();\n")
            .write("zzz/b.ts", "c();\n");
        clone.git(&["add", "--intent-to-add", "app"]);
        clone.git(&["update-index", option]);

        // An edit that only the index's own time gives away.
        let (file, index) = (clone.root.join("app/same-size.ts"), clone.root.join(".git/index"));
        let staged = fs::metadata(&file).unwrap().modified().unwrap();
        clone.write("app/same-size.ts", "b();\n");
        for path in [&file, &index] {
            fs::File::open(path).unwrap().set_modified(staged).unwrap();
        }
        assert_eq!(
            listed(&Git::open(&clone.root).unwrap(), "app", Include::EVERYTHING),
            expected,
            "{option}"
        );
    }
}

#[test]
fn later_work_on_the_trunk_is_not_the_branchs() {
    let clone = Clone::new(&[]);
    clone.git(&["checkout", "main"]);
    clone.write("other/b.ts", "changed();\n").commit();
    clone.git(&["checkout", "feature"]);
    check_both(&clone.root, "", Include::EVERYTHING, &THE_EDIT);
}

#[test]
fn an_undone_edit_is_no_change() {
    let clone = Clone::new(&[]);
    clone.write("app/a.ts", BEFORE).git(&["rm", "--cached", "other/b.ts"]);
    check_both(&clone.root, "", Include::EVERYTHING, &[]);
}

#[test]
fn a_move_is_followed_whether_or_not_git_was_told() {
    let clone = Clone::new(&[]);
    fs::rename(clone.root.join("app/a.ts"), clone.root.join("other/moved.ts")).unwrap();
    let moved = ["Modified app/a.ts -> other/moved.ts [3]"];
    check_both(&clone.root, "", Include::EVERYTHING, &moved);
    clone.commit();
    check_both(&clone.root, "other", Include::EVERYTHING, &moved);
}

#[test]
fn a_shared_licence_header_is_no_rename() {
    let header = format!(
        "/*\n{} */\n",
        " * Licensed under the terms of a rather long licence.\n".repeat(12)
    );
    let clone = Clone::empty(&[]);
    clone.write("a.ts", format!("{header}one();\n")).commit();
    fs::remove_file(clone.root.join("a.ts")).unwrap();
    clone.write("b.ts", format!("{header}two();\n"));
    let repo = Git::open(&clone.root).unwrap();
    assert_eq!(listed(&repo, "", Include::EVERYTHING)[0], "Deleted a.ts []");
}

#[test]
fn encodings_and_attributes_hide_no_line() {
    let clone = Clone::new(&[]);
    let utf16: Vec<u8> = format!("\u{FEFF}{}", AFTER.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    clone.write("app/a.ts", utf16).write(".git/info/attributes", "*.ts -diff\n");
    check_both(&clone.root, "", Include::EVERYTHING, &THE_EDIT);
}

#[test]
fn a_conflicted_file_has_its_lines() {
    let clone = Clone::new(&[]);
    clone.git(&["checkout", "-b", "theirs", "main"]);
    clone.write("app/a.ts", AFTER.replace("new", "their")).commit();
    clone.git(&["checkout", "feature"]);
    assert!(!clone.try_git(&["merge", "theirs"], None).status.success());
    check_both(&clone.root, "", Include::EVERYTHING, &["Modified app/a.ts [3, 4, 5, 6, 7]"]);
}

#[test]
fn a_repository_without_commits_is_all_new() {
    let clone = Clone::empty(&[]);
    clone.write("a.ts", "a();\n").write("b.ts", "b();\n").git(&["add", "a.ts"]);
    check_both(&clone.root, "", Include::EVERYTHING, &["Added a.ts [1]", "Untracked b.ts [1]"]);
}

#[test]
fn a_worktree_and_a_submodule_are_repositories_of_their_own() {
    let (clone, inner) = (Clone::new(&[]), Clone::new(&[]));
    clone.git(&["worktree", "add", "--detach", "../tree"]);
    check_both(&clone.root.with_file_name("tree"), "", Include::EVERYTHING, &THE_EDIT);

    clone.git(&["submodule", "add", inner.root.to_str().unwrap(), "app/vendor"]);
    clone.write("app/vendor/dirty.ts", "d();\n");
    check_both(&clone.root, "app", Include::EVERYTHING, &THE_EDIT);
    check_both(
        &clone.root.join("app/vendor"),
        "",
        Include::EVERYTHING,
        &[THE_EDIT[0], "Untracked dirty.ts [1]"],
    );
}

#[test]
fn formats_that_libgit2_cannot_open_are_read() {
    for option in ["--ref-format=reftable", "--object-format=sha256"] {
        let clone = Clone::new(&[option]);
        for (key, value) in [
            ("diff.noprefix", "true"),
            ("color.ui", "always"),
            ("diff.external", "false"),
            ("status.showUntrackedFiles", "no"),
            ("status.branch", "true"),
        ] {
            clone.git(&["config", key, value]);
        }
        clone.write("new.ts", "n();\n");
        check(&clone.root, &[THE_EDIT[0], "Untracked new.ts [1]"]);
    }
    let clone = Clone::new(&[]);
    clone.git(&["update-index", "--split-index"]);
    check(&clone.root, &THE_EDIT);
}

#[test]
fn a_sparse_checkout_deletes_nothing() {
    for index in ["--sparse-index", "--no-sparse-index"] {
        let clone = Clone::new(&[]);
        clone.git(&["sparse-checkout", "set", index, "app"]);
        check(&clone.root, &THE_EDIT);
    }
}

#[test]
fn a_partial_clone_fetches_the_base() {
    let clone = Clone::new(&[]);
    clone.git(&["config", "uploadpack.allowFilter", "true"]);
    check(&clone.cloned(&["--filter=blob:none"]), &THE_EDIT);
}

#[test]
fn filters_are_applied() {
    let clone = Clone::empty(&[]);
    for direction in ["filter.rot.clean", "filter.rot.smudge"] {
        clone.git(&["config", direction, "tr a-z n-za-m"]);
    }
    clone
        .write(".gitattributes", "*.ts filter=rot\n")
        .write("app/a.ts", BEFORE)
        .write("same.ts", BEFORE)
        .commit();
    clone.write("app/a.ts", AFTER);
    let touched = fs::File::options().write(true).open(clone.root.join("same.ts")).unwrap();
    touched.set_modified(SystemTime::now() + Duration::from_secs(5)).unwrap();
    let index = fs::read(clone.root.join(".git/index")).unwrap();
    check(&clone.root, &THE_EDIT);
    assert_eq!(fs::read(clone.root.join(".git/index")).unwrap(), index, "the index was rewritten");
}

#[test]
fn a_nested_rule_brings_an_ignored_file_back() {
    let clone = Clone::empty(&[]);
    clone.write(".gitignore", "lib\n").write("app/.gitignore", "!lib\n").commit();
    clone.write("app/lib/a.ts", "a();\n").write("lib/built.js", "b();\n");
    check(&clone.root, &["Untracked app/lib/a.ts [1]"]);
}

#[test]
fn the_command_for_a_shallow_clone_mends_it() {
    let clone = Clone::new(&[]);
    for options in [&["--depth=1"][..], &["--depth=1", "--no-single-branch"]] {
        let shallow = clone.cloned(options);
        let error = Git::open(&shallow).unwrap().base(Some("origin/main")).unwrap_err();
        assert_eq!(error.code, ErrorCode::BaseNotFound);
        let command =
            error.hint.split('`').find_map(|part| part.strip_prefix("git fetch")).unwrap();
        clone.git(
            &[&["-C", "../clone", "fetch"][..], &command.split_whitespace().collect::<Vec<_>>()]
                .concat(),
        );
        check_both(&shallow, "", Include::EVERYTHING, &THE_EDIT);
        fs::remove_dir_all(shallow).unwrap();
    }
}

/// The base that both backends take, where the clone has these refs and CI sets these variables.
fn default_base(commands: &[&str], variables: &[(&str, &str)]) -> String {
    let clone = Clone::new(&[]);
    commands.iter().for_each(|command| drop(clone.git(&Vec::from_iter(command.split(' ')))));
    let value = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
    let ci = Ci::from_variables(value);
    let [one, other] =
        [Git::open_with_library_alone(&clone.root), Git::open_with_executable_alone(&clone.root)]
            .map(|repo| match repo.unwrap().base_in(&ci, None) {
                Ok(base) => base.described().unwrap(),
                Err(error) => error.hint,
            });
    assert_eq!(one, other);
    one
}

#[test]
fn the_default_base_is_the_branch_that_a_change_is_merged_into() {
    const MAIN: &str = "update-ref refs/remotes/origin/main main";
    const NEXT: &str = "update-ref refs/remotes/origin/next main";
    const ON_NEXT: &str = "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/next";
    const UPSTREAM: &str = "update-ref refs/remotes/upstream/main main";
    const UPSTREAM_NEXT: &str = "update-ref refs/remotes/upstream/next main";
    const PUSHED: &str = "update-ref refs/remotes/origin/feature feature";
    const ON_FEATURE: &str = "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/feature";
    let by_refs: [(&[&str], &str); 7] = [
        (&[], "main (a local branch)"),
        (&[MAIN], "origin/main (taken for the default branch of origin)"),
        (&[MAIN, NEXT, ON_NEXT], "origin/next (the default branch of origin)"),
        (&[MAIN, UPSTREAM], "upstream/main (taken for the default branch of upstream)"),
        (
            &[NEXT, ON_NEXT, UPSTREAM, UPSTREAM_NEXT],
            "upstream/next (the default branch of upstream)",
        ),
        (&[MAIN, PUSHED, ON_FEATURE], "origin/main (taken for the default branch of origin)"),
        (
            &["remote add hub ../hub", "update-ref refs/remotes/hub/master main"],
            "hub/master (taken for the default branch of hub)",
        ),
    ];
    for (commands, expected) in by_refs {
        assert_eq!(default_base(commands, &[]), expected);
    }
    let by_variables = [
        ("GITHUB_BASE_REF", "next", "origin/next (the pull request's base, from GITHUB_BASE_REF)"),
        ("SYSTEM_PULLREQUEST_TARGETBRANCH", "refs/heads/next", "origin/next (the pull request's"),
        ("CI_DEFAULT_BRANCH", "next", "origin/next (the default branch of origin)"),
        ("GITHUB_BASE_REF", "", "origin/main"),
        ("TRAVIS_BRANCH", "next", "origin/main"),
        ("GITHUB_BASE_REF", "v2", "git fetch origin v2:refs/remotes/origin/v2"),
    ];
    for (name, value, expected) in by_variables {
        let found = default_base(&[MAIN, NEXT], &[(name, value)]);
        assert!(found.contains(expected), "{name}={value}: {found}");
    }
}

#[test]
fn history_lists_the_paths_of_each_commit_up_to_a_limit() {
    let clone = Clone::new(&[]);
    clone.write("other/b.ts", "c();\n").commit();
    clone.write("app/a.ts", BEFORE).write("app/é t.ts", "").commit();
    let shallow = clone.cloned(&["--depth=1"]);
    for open in [Git::open_with_library_alone, Git::open_with_executable_alone] {
        let repo = open(&clone.root).unwrap();
        let expected: [&[&str]; 3] = [&["app/a.ts", "app/é t.ts"], &[], &["app/a.ts"]];
        assert_eq!(repo.recent_changes("app", 9).unwrap(), expected);
        assert_eq!(repo.recent_changes("", 2).unwrap()[1..], [["other/b.ts"]]);
        assert!(open(&shallow).unwrap().recent_changes("", 9).unwrap().is_empty());
    }
}

#[test]
fn a_base_is_never_an_option() {
    let clone = Clone::new(&["--ref-format=reftable"]);
    for base in ["--output=made", "-h", "main..feature", "@{upstream}", "nope"] {
        assert_eq!(
            Git::open(&clone.root).unwrap().base(Some(base)).unwrap_err().code,
            ErrorCode::BaseNotFound,
            "{base}"
        );
    }
    assert!(!clone.root.join("made").exists());
}

#[test]
fn edits_after_a_moment_are_told_from_those_before() {
    let at = |seconds| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
    let clone = Clone::empty(&[]);
    let git_at = |seconds: u64, args: &[&str]| {
        assert!(clone.try_git(args, Some(&format!("@{seconds} +0000"))).status.success())
    };
    clone.write("a.ts", BEFORE).write("b.ts", BEFORE).write("dirty.ts", BEFORE).git(&["add", "-A"]);
    git_at(1_000_000_000, &["commit", "-m", "First"]);
    clone.write("a.ts", AFTER);
    git_at(1_000_000_200, &["commit", "-am", "Second"]);
    clone.write("dirty.ts", AFTER);
    let edited = |seconds| {
        [Git::open_with_library_alone(&clone.root), Git::open_with_executable_alone(&clone.root)]
            .map(|repo| {
                let repo = repo.unwrap();
                let mut edits = LaterWrites::new(&repo, "");
                ["a.ts", "b.ts", "dirty.ts"]
                    .map(|path| edits.may_postdate(path, at(seconds)).unwrap())
            })
    };
    assert_eq!(edited(1_000_000_100), [[true, false, true]; 2]);
    assert_eq!(edited(1_000_000_300), [[false, false, true]; 2]);

    git_at(1_000_000_400, &["checkout", "HEAD~1"]);
    assert_eq!(
        edited(1_000_000_300),
        [[true, false, true]; 2],
        "a checkout changes a file without a later commit"
    );
}

/// The added lines in the hunk headers of `git diff -U0`.
fn added_by_git(diff: &str) -> Vec<u32> {
    let hunks = diff
        .lines()
        .filter(|line| line.starts_with("@@"))
        .map(|header| header.split(' ').nth(2).unwrap());
    let lines = hunks.flat_map(|range| {
        let (start, count) = range[1..].split_once(',').unwrap_or((&range[1..], "1"));
        (start.parse::<u32>().unwrap()..).take(count.parse().unwrap())
    });
    lines.collect()
}

fn line() -> impl Strategy<Value = String> {
    prop_oneof![
        6 => (0..3_usize, 0..400).prop_map(|(depth, n)| format!("{}call({n});\n", "  ".repeat(depth))),
        1 => Just("}\n".to_owned()),
        1 => Just("\n".to_owned()),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn changed_lines_agree_with_git_diff(
        old in prop::collection::vec(line(), 1..60),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..4_usize, prop::collection::vec(line(), 0..4)), 1..6),
    ) {
        let mut new = old.clone();
        for (place, removed, inserted) in edits {
            let start = place.index(new.len() + 1);
            new.splice(start..new.len().min(start + removed), inserted);
        }
        let clone = Clone::empty(&[]);
        clone.write("a.ts", old.concat()).commit();
        clone.write("a.ts", new.concat());
        let expected = format!("Modified a.ts {:?}", added_by_git(&clone.git(&["diff", "-U0", "main"])));
        check_both(&clone.root, "", Include::EVERYTHING, &[expected.as_str()][..usize::from(old != new)]);
    }
}
