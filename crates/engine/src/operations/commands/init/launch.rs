//! The command that starts this package.

use std::path::{Path, PathBuf};

use acm_base::paths;
use acm_base::prose::shell_word;
use acm_survey::Project;

use super::client::{Client, OPEN_FOLDER};

pub(super) const PACKAGE: &str = "automation-coverage-mcp";
const INSTALLED_BIN: &str = "node_modules/automation-coverage-mcp/dist/bin.js";

/// Starts the package as Node finds it from the folder in the next argument, or from any folder above that.
const FIND_AND_START: &str = "require(path.join(require.resolve('automation-coverage-mcp', { paths: [process.argv[1]] }), '../bin.js'))";

/// pnpm, Yarn and Bun keep each version under a name of its own in these folders, and npx each request.
const VERSION_STORES: [&str; 5] = ["/.pnpm/", "/.yarn/", "/.store/", "/.bun/", "/_npx/"];

/// Where the server is installed. A `String` is the way from the client's folder, such as `../`.
pub(super) enum Install {
    /// In a `node_modules` at or above the client's folder.
    Above(String),
    /// In a `node_modules` of a folder below it.
    Below(String),
    /// Yarn has it without a `node_modules`, and `root` has the `.pnp.cjs`.
    PlugNPlay { root: String, is_dependency_of_root: bool },
    /// Outside the project, so the entry needs this absolute path of `bin.js`.
    Elsewhere(PathBuf),
}

impl Install {
    /// The project's own copy comes first, because its package manager keeps that one up to date.
    pub fn find(project: &Project, running_bin: &Path) -> Self {
        let (repo, cwd) = (&project.repo, project.cwd.as_str());
        let way_up = |dir: &str| paths::relative(cwd, dir);
        let dependent = paths::ancestors(cwd).find(|dir| repo.depends_on(dir, PACKAGE));
        if let Some(dependent) = dependent
            && let Some(root) = repo.plug_n_play_root(dependent)
        {
            return Self::PlugNPlay {
                root: way_up(root),
                is_dependency_of_root: dependent == root,
            };
        }
        let has_it = |dir: &&str| repo.absolute(&paths::join(dir, INSTALLED_BIN)).is_file();
        if let Some(dir) = paths::ancestors(cwd).find(has_it) {
            return Self::Above(way_up(dir));
        }
        let bin = lasting_path(running_bin);
        let inner = paths::inside(&repo.absolute(cwd), &bin);
        match inner.as_deref().and_then(|inner| inner.strip_suffix(INSTALLED_BIN)) {
            Some(way_down) => Self::Below(way_down.to_owned()),
            None => Self::Elsewhere(bin),
        }
    }

    /// The command and its arguments, for a client that opens `dir`.
    pub fn words(&self, client: Client, dir: &Path) -> Vec<String> {
        let node =
            |args: &[&str]| ["node"].iter().chain(args).map(|&word| word.to_owned()).collect();
        // The other clients start a server wherever they were started themselves, which may be any folder below `dir`.
        match (self, client.knows_the_open_folder()) {
            (Self::Above(_), false) => node(&["-e", FIND_AND_START, "."]),
            (Self::Below(way), false) => {
                node(&[&paths::absolute(dir, &format!("{way}{INSTALLED_BIN}")).to_string_lossy()])
            }
            (Self::PlugNPlay { is_dependency_of_root, .. }, false) => {
                through_shim(&yarn_run(*is_dependency_of_root))
            }
            (Self::Above(way) | Self::Below(way), _) => {
                node(&[&format!("{OPEN_FOLDER}/{way}{INSTALLED_BIN}")])
            }
            (Self::PlugNPlay { root, .. }, _) => {
                let loader = format!("{OPEN_FOLDER}/{root}.pnp.cjs");
                node(&["-r", &loader, "-e", FIND_AND_START, &format!("{OPEN_FOLDER}/")])
            }
            (Self::Elsewhere(bin), _) => node(&[&bin.to_string_lossy()]),
        }
    }
}

/// Any client's shell may read this line, and only double quotes mean the same in all of them.
pub(super) fn line_of(words: &[String]) -> String {
    let quoted = |word: &String| match shell_word(word) {
        same if same == *word => same,
        other if word.contains(['"', '$', '`']) => other,
        _ => format!("\"{word}\""),
    };
    Vec::from_iter(words.iter().map(quoted)).join(" ")
}

/// A link in a `node_modules` that leads to `bin`, if there is one. An upgrade changes `bin` and keeps the link.
fn lasting_path(bin: &Path) -> PathBuf {
    let started_in = std::env::current_dir().unwrap_or_default();
    let dirs = bin.ancestors().chain(started_in.ancestors());
    let mut links = dirs.map(|dir| paths::absolute(dir, INSTALLED_BIN));
    let link = links.find(|link| {
        !is_pinned(&link.to_string_lossy()) && paths::canonical(link).is_ok_and(|real| real == bin)
    });
    link.unwrap_or_else(|| bin.to_owned())
}

/// Whether the path names one version of the package.
pub(super) fn is_pinned(path: &str) -> bool {
    let path = format!("/{}", paths::normalize(path));
    VERSION_STORES.iter().any(|store| path.contains(store))
}

fn yarn_run(is_dependency_of_root: bool) -> Vec<&'static str> {
    if is_dependency_of_root {
        vec!["yarn", "run", "--top-level", "--binaries-only", PACKAGE]
    } else {
        vec!["yarn", "run", "--binaries-only", PACKAGE]
    }
}

/// On Windows `npx` and `yarn` are batch files, which a client cannot start itself.
pub(super) fn through_shim(words: &[&str]) -> Vec<String> {
    let shell: &[&str] = if cfg!(windows) { &["cmd", "/c"] } else { &[] };
    shell.iter().chain(words).map(|&word| word.to_owned()).collect()
}
