//! What changed together, and when.

use std::time::{Duration, SystemTime};

use acm_changes::{Git, LaterWrites};

use crate::{AFTER, BEFORE, Clone};

#[test]
fn history_lists_the_paths_of_each_commit_up_to_a_limit() {
    let clone = Clone::new(&[]);
    clone.write("other/b.ts", "c();\n").commit();
    clone.write("app/a.ts", BEFORE).write("app/é t.ts", "").commit();
    let shallow = clone.cloned(&["--depth=1"]);
    for open in [Git::open_with_library_alone, Git::open_with_executable_alone] {
        let git = open(&clone.root).unwrap();
        let expected: [&[&str]; 3] = [&["app/a.ts", "app/é t.ts"], &[], &["app/a.ts"]];
        assert_eq!(git.recent_changes("app", 9).unwrap(), expected);
        assert_eq!(git.recent_changes("", 2).unwrap()[1..], [["other/b.ts"]]);
        assert!(open(&shallow).unwrap().recent_changes("", 9).unwrap().is_empty());
    }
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
            .map(|git| {
                let git = git.unwrap();
                let mut writes = LaterWrites::new(&git, "");
                ["a.ts", "b.ts", "dirty.ts"]
                    .map(|path| writes.may_postdate(path, at(seconds)).unwrap())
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
