//! The `git` executable. Only plumbing and porcelain v2 are used, with every option that the user's
//! config could change pinned, and none of them writes the index.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use super::{Answer, Backend, Commit, Difference, Id};

/// A hook that starts the server passes these on, and they would name another repository.
const LOCATION_VARIABLES: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
];
const PATHSPEC_VARIABLES: &[&str] =
    &["GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"];
const GLOBAL_OPTIONS: &[&str] =
    &["--no-pager", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false"];
const RAW_DIFF: &[&str] = &[
    "--raw",
    "-r",
    "-z",
    "--no-abbrev",
    "--no-renames",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
];
const SUBMODULE_MODE: &str = "160000";

pub(crate) struct Executable {
    root: PathBuf,
}

impl Executable {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned() }
    }

    fn spawn(&self, args: &[&str], input: &[u8]) -> Answer<Output> {
        let mut command = Command::new("git");
        command
            .args(GLOBAL_OPTIONS)
            .args(args)
            .current_dir(&self.root)
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("LC_ALL", "C");
        for name in LOCATION_VARIABLES.iter().chain(PATHSPEC_VARIABLES) {
            command.env_remove(name);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command
            .spawn()
            .map_err(|error| format!("the git executable could not be started: {error}"))?;
        let stdin = child.stdin.take();
        std::thread::scope(|scope| {
            // Git answers while it reads, so one thread doing both would block on a full pipe.
            scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output().map_err(|error| error.to_string())
        })
    }

    fn bytes(&self, args: &[&str], input: &[u8]) -> Answer<Vec<u8>> {
        succeeded(self.spawn(args, input)?)
    }

    fn text(&self, args: &[&str]) -> Answer<String> {
        Ok(String::from_utf8_lossy(&self.bytes(args, b"")?).into_owned())
    }

    /// For commands whose exit code 1 means "there is none".
    fn optional_id(&self, args: &[&str]) -> Answer<Option<Id>> {
        let output = self.spawn(args, b"")?;
        if output.status.code() == Some(1) {
            return Ok(None);
        }
        let id = String::from_utf8_lossy(&succeeded(output)?).trim().to_owned();
        Ok(id.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(id))
    }

    fn raw_diff(&self, command: &str, sides: &[&str], dir: &str) -> Answer<Vec<Difference>> {
        let listing = self.text(&[&[command], RAW_DIFF, sides, &["--", pathspec(dir)]].concat())?;
        let fields: Vec<&str> = listing.split('\0').collect();
        let entries = fields.chunks_exact(2).filter_map(|entry| {
            let words: Vec<&str> = entry[0].trim_start_matches(':').split(' ').collect();
            let [old_mode, new_mode, old, new, _] = words[..] else { return None };
            let difference = Difference {
                path: entry[1].to_owned(),
                old: blob(old),
                new: blob(new),
                is_untracked: false,
            };
            (![old_mode, new_mode].contains(&SUBMODULE_MODE)).then_some(difference)
        });
        Ok(entries.collect())
    }

    /// Whether each path passes through a filter on its way to the working tree.
    fn filtered(&self, blobs: &[(&str, &str)]) -> Answer<Vec<bool>> {
        let input: String = blobs.iter().flat_map(|(_, path)| [path, "\0"]).collect();
        let listing = self.bytes(&["check-attr", "-z", "--stdin", "filter"], input.as_bytes())?;
        let values = listing.split(|&byte| byte == 0).skip(2).step_by(3);
        Ok(values.map(|value| value != b"unspecified" && value != b"unset").collect())
    }
}

fn succeeded(output: Output) -> Answer<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(String::from_utf8_lossy(&output.stderr).split_whitespace().collect::<Vec<_>>().join(" "))
}

fn pathspec(dir: &str) -> &str {
    acm_base::paths::display(dir)
}

fn blob(id: &str) -> Option<Id> {
    id.bytes().any(|digit| digit != b'0').then(|| id.to_owned())
}

/// One entry of `git status --porcelain=v2`, where the working tree differs from the index.
fn unstaged_entry(entry: &str) -> Option<Difference> {
    let difference = |path: &str, old, is_untracked| {
        Some(Difference { path: path.to_owned(), old, new: None, is_untracked })
    };
    match entry.split_once(' ')? {
        ("?", path) => difference(path, None, true),
        ("u", rest) => difference(rest.splitn(10, ' ').last()?, None, false),
        ("1", rest) => match rest.splitn(8, ' ').collect::<Vec<_>>()[..] {
            [state, "N...", _, _, _, _, index, path] if !state.ends_with('.') => {
                difference(path, blob(index), false)
            }
            _ => None,
        },
        _ => None,
    }
}

/// Takes one object off the output of `git cat-file --batch`; `None` where it is missing.
fn next_object<'a>(batch: &mut &'a [u8]) -> Option<&'a [u8]> {
    let header_end = batch.iter().position(|&byte| byte == b'\n')?;
    let header = String::from_utf8_lossy(&batch[..header_end]);
    *batch = &batch[header_end + 1..];
    let (content, rest) = batch.split_at_checked(header.rsplit(' ').next()?.parse().ok()?)?;
    *batch = rest.get(1..).unwrap_or_default();
    Some(content)
}

impl Backend for Executable {
    fn resolve(&self, revision: &str) -> Answer<Option<Id>> {
        self.optional_id(&[
            "rev-parse",
            "--quiet",
            "--verify",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
    }

    fn symbolic_target(&self, name: &str) -> Answer<Option<String>> {
        let output = self.spawn(&["symbolic-ref", "--quiet", name], b"")?;
        let target = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        Ok(output.status.success().then_some(target))
    }

    fn remotes(&self) -> Answer<Vec<String>> {
        Ok(self.text(&["remote"])?.lines().map(str::to_owned).collect())
    }

    fn entry(&self, commit: &str, path: &str) -> Answer<Option<Id>> {
        self.optional_id(&["rev-parse", "--quiet", "--verify", &format!("{commit}:{path}")])
    }

    fn merge_base(&self, one: &str, other: &str) -> Answer<Option<Id>> {
        self.optional_id(&["merge-base", one, other])
    }

    fn is_shallow(&self) -> Answer<bool> {
        Ok(self.text(&["rev-parse", "--is-shallow-repository"])?.trim() == "true")
    }

    fn between(&self, from: &str, to: &str, dir: &str) -> Answer<Vec<Difference>> {
        self.raw_diff("diff-tree", &[from, to], dir)
    }

    fn staged(&self, from: Option<&str>, dir: &str) -> Answer<Vec<Difference>> {
        let from = match from {
            Some(commit) => commit.to_owned(),
            None => self.text(&["hash-object", "-t", "tree", "--stdin"])?,
        };
        self.raw_diff("diff-index", &["--cached", from.trim()], dir)
    }

    fn unstaged(&self, dir: &str) -> Answer<Vec<Difference>> {
        let options = [
            "--porcelain=v2",
            "-z",
            "--no-renames",
            "--untracked-files=all",
            "--ignored=no",
            "--ignore-submodules=all",
        ];
        let listing = self.text(&[&["status"], &options[..], &["--", pathspec(dir)]].concat())?;
        Ok(listing.split('\0').filter_map(unstaged_entry).collect())
    }

    fn read(&self, blobs: &[(&str, &str)], max_bytes: u64) -> Answer<Vec<Option<Vec<u8>>>> {
        let ids: String = blobs.iter().flat_map(|(id, _)| [id, "\n"]).collect();
        let batch = self.bytes(&["cat-file", "--batch"], ids.as_bytes())?;
        let mut rest = batch.as_slice();
        let read_one = |(&(id, path), is_filtered): (&(&str, &str), bool)| {
            let Some(stored) = next_object(&mut rest) else { return Ok(None) };
            // A batch cannot serve filtered content: its headers give the size before the filter.
            let content = match is_filtered {
                true => {
                    self.bytes(&["cat-file", "--filters", &format!("--path={path}"), id], b"")?
                }
                false => stored.to_vec(),
            };
            Ok((content.len() as u64 <= max_bytes).then_some(content))
        };
        blobs.iter().zip(self.filtered(blobs)?).map(read_one).collect()
    }

    fn history_since(&self, head: &str, seconds: i64) -> Answer<Vec<Commit>> {
        let list = |limit: &[&str]| -> Answer<Vec<Commit>> {
            let listing = self.text(
                &[&["rev-list", "--first-parent", "--timestamp"], limit, &[head, "--"]].concat(),
            )?;
            let commits = listing.lines().filter_map(|line| line.split_once(' '));
            Ok(commits
                .map(|(made, id)| Commit { id: id.to_owned(), seconds: made.parse().unwrap_or(0) })
                .collect())
        };
        let newer = list(&[&format!("--max-age={seconds}")])?.len();
        list(&[&format!("--max-count={}", newer + 1)])
    }

    fn recent_changes(&self, head: &str, dir: &str, most: usize) -> Answer<Vec<Vec<String>>> {
        let count = format!("--max-count={most}");
        let commits =
            self.bytes(&["rev-list", "--min-parents=1", "--no-merges", &count, head, "--"], b"")?;
        let options =
            ["diff-tree", "--stdin", "--always", "-r", "-z", "--no-renames", "--name-status"];
        let listing = self.bytes(&[&options[..], &["--", pathspec(dir)]].concat(), &commits)?;
        let listing = String::from_utf8_lossy(&listing);
        // A commit's id is followed by a letter and a path for each of its files.
        let (mut fields, mut changes) = (listing.split_terminator('\0'), Vec::<Vec<String>>::new());
        while let Some(field) = fields.next() {
            if field.len() > 1 {
                changes.push(Vec::new());
            } else if let Some(paths) = changes.last_mut() {
                paths.extend(fields.next().map(str::to_owned));
            }
        }
        Ok(changes)
    }

    fn checked_out_at(&self, seconds: i64) -> Answer<Option<Id>> {
        let log = self.text(&[
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            "--no-color",
            "--date=unix",
            "--format=%H %gd",
            "HEAD",
            "--",
        ])?;
        Ok(log.lines().find_map(|line| {
            let (id, selector) = line.split_once(" HEAD@{")?;
            (selector.trim_end_matches('}').parse::<i64>().ok()? <= seconds).then(|| id.to_owned())
        }))
    }

    fn objects_dir(&self) -> Answer<PathBuf> {
        Ok(self
            .root
            .join(self.text(&["rev-parse", "--git-path", "objects"])?.trim_end_matches('\n')))
    }

    fn git_dir(&self) -> Answer<PathBuf> {
        Ok(self.root.join(self.text(&["rev-parse", "--git-dir"])?.trim_end_matches('\n')))
    }
}
