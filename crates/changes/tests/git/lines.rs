//! Our changed lines, beside those of `git diff`.

use acm_changes::Include;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Clone, check_both};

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
