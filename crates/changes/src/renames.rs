//! Pairs deleted files with new ones. As in git, half of the larger file must be shared. Unlike in git, an
//! untracked file can be the new one, and comments do not count, since unrelated files share a licence
//! header.

use std::cmp::Reverse;
use std::collections::HashMap;

use acm_base::paths;

/// Past this many candidates, a line such as `}` is too common to be worth comparing.
const MAX_FILES_PER_LINE: usize = 500;
/// A score is the share of the larger file that both have, in thousandths.
const ALL_SHARED: usize = 1000;
/// An exact copy beats a file that has the same lines in another order, or with other comments.
const IDENTICAL: usize = ALL_SHARED + 1;
/// Git's default threshold for a rename is also one half.
const LEAST_SCORE: usize = ALL_SHARED / 2;

pub(crate) struct Candidate {
    pub path: String,
    pub text: String,
}

/// Counts how many bytes of the file each distinct line takes.
fn weights(text: &str) -> HashMap<&str, usize> {
    let mut weights = HashMap::new();
    for line in text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with(['/', '*', '#']))
    {
        *weights.entry(line).or_default() += line.len() + 1;
    }
    weights
}

/// Gives pairs of indexes into `gone` and `arrived`. Each index is used at most once.
pub(crate) fn pair(gone: &[Candidate], arrived: &[Candidate]) -> Vec<(usize, usize)> {
    let mut by_text: HashMap<&str, Vec<usize>> = HashMap::new();
    let mut by_line: HashMap<&str, Vec<(usize, usize)>> = HashMap::new();
    let mut sizes = Vec::new();
    for (from, file) in gone.iter().enumerate() {
        by_text.entry(&file.text).or_default().push(from);
        let weights = weights(&file.text);
        sizes.push(weights.values().sum::<usize>());
        weights
            .into_iter()
            .for_each(|(line, weight)| by_line.entry(line).or_default().push((from, weight)));
    }

    let mut matches = Vec::new();
    for (to, file) in arrived.iter().enumerate().filter(|(_, file)| !file.text.is_empty()) {
        let weights = weights(&file.text);
        let size: usize = weights.values().sum();
        let mut shared: HashMap<usize, usize> = HashMap::new();
        for (line, weight) in weights {
            let holders = by_line.get(line).filter(|holders| holders.len() <= MAX_FILES_PER_LINE);
            holders
                .into_iter()
                .flatten()
                .for_each(|&(from, theirs)| *shared.entry(from).or_default() += weight.min(theirs));
        }
        let alike = shared
            .into_iter()
            .map(|(from, bytes)| (from, ALL_SHARED * bytes / size.max(sizes[from])));
        let identical =
            by_text.get(file.text.as_str()).into_iter().flatten().map(|&from| (from, IDENTICAL));
        for (from, score) in alike.chain(identical).filter(|&(_, score)| score >= LEAST_SCORE) {
            let keeps_name = paths::file_name(&gone[from].path) == paths::file_name(&file.path);
            matches.push((Reverse((score, keeps_name)), from, to));
        }
    }

    matches.sort_unstable();
    let (mut from_taken, mut to_taken) = (vec![false; gone.len()], vec![false; arrived.len()]);
    let mut pairs = Vec::new();
    for (_, from, to) in matches {
        if !from_taken[from] && !to_taken[to] {
            (from_taken[from], to_taken[to]) = (true, true);
            pairs.push((from, to));
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deleted_file_is_paired_with_the_likest_new_one() {
        let file = |path: &str, text: &str| Candidate { path: path.into(), text: text.into() };
        let old = "// The licence is long.\none\ntwo\n";
        for (arrived, expected) in [
            (vec![file("b.ts", "one\nsix\n")], vec![(0, 0)]),
            (vec![file("b.ts", "one\nsix\nten\n")], vec![]),
            (vec![file("b.ts", "// The licence is long.\nsix\n")], vec![]),
            (vec![file("b.ts", "two\none\n"), file("c.ts", old)], vec![(0, 1)]),
            (vec![file("b.ts", old), file("moved/a.ts", old)], vec![(0, 1)]),
        ] {
            assert_eq!(pair(&[file("a.ts", old)], &arrived), expected, "{}", arrived[0].text);
        }
    }
}
