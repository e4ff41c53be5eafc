//! Which files a change holds, in each kind of repository.

use std::fs;
use std::time::{Duration, SystemTime};

use acm_changes::{Git, Include};

use crate::{AFTER, BEFORE, Clone, THE_EDIT, check, check_both, listed};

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
    let git = Git::open(&clone.root).unwrap();
    assert_eq!(listed(&git, "", Include::EVERYTHING)[0], "Deleted a.ts []");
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
