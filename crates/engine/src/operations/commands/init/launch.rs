//! The command that starts this server, and the repair of one that an earlier `init` wrote.

use std::ops::Range;
use std::path::{Path, PathBuf};

use acm_base::paths;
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

/// Puts `args` in place of the `stale` ones of an entry.
#[derive(Debug, PartialEq)]
pub(super) struct Repair {
    pub command: Option<String>,
    pub stale: Range<usize>,
    pub args: Vec<String>,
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
        // Claude Code starts a server wherever it was started itself, which may be any folder below `dir`.
        match (self, client) {
            (Self::Above(_), Client::Claude) => node(&["-e", FIND_AND_START, "."]),
            (Self::Below(way), Client::Claude) => {
                node(&[&paths::absolute(dir, &format!("{way}{INSTALLED_BIN}")).to_string_lossy()])
            }
            (Self::PlugNPlay { is_dependency_of_root, .. }, Client::Claude) => {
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

/// How to turn the words of an entry into `wanted`. Only a form that `init` writes is replaced, so a user's
/// own way to start the server stays, and so do their options before and after ours.
pub(super) fn repair(words: &[String], wanted: &[String], dir: &Path) -> Option<Repair> {
    let ((command, args), (new_command, new_args)) = (words.split_first()?, wanted.split_first()?);
    let is_node = paths::stem(&paths::normalize(command)) == "node";
    let stale = if is_node {
        script_in(args).or_else(|| outdated_path_in(args, new_args, dir))?
    } else {
        let mut forms = [true, false].map(|is_root| through_shim(&yarn_run(is_root))).into_iter();
        0..forms.find(|form| words.starts_with(form))?.len() - 1
    };
    // An entry that a team shares must not come to name one person's copy, just because nothing is installed yet.
    let old_args = &args[stale.clone()];
    let is_shared = !old_args.iter().any(|arg| Path::new(arg).is_absolute() || is_pinned(arg));
    if old_args == new_args || (is_shared && Path::new(&new_args[0]).is_absolute()) {
        return None;
    }
    let keeps_command = is_node && new_command == "node";
    let has_users_node = is_node && (command != "node" || stale.start > 0);
    if has_users_node && !keeps_command {
        return None;
    }
    let command = if keeps_command { None } else { Some(new_command.clone()) };
    Some(Repair { command, stale, args: new_args.to_vec() })
}

/// The arguments that run `FIND_AND_START`, unless the user has given it another folder.
fn script_in(args: &[String]) -> Option<Range<usize>> {
    let words: Vec<&str> = args.iter().map(String::as_str).collect();
    let script = words.iter().position(|word| *word == FIND_AND_START)?;
    match words.get(..script + 2)? {
        [.., "-e", _, "."] => Some(script - 1..script + 2),
        [.., "-r", loader, "-e", _, folder] => {
            let is_ours =
                loader.ends_with("/.pnp.cjs") && folder.strip_prefix(OPEN_FOLDER) == Some("/");
            is_ours.then(|| script - 3..script + 2)
        }
        _ => None,
    }
}

/// The path of an installed `bin.js` that names a version, is gone, or works from one folder only.
fn outdated_path_in(args: &[String], new_args: &[String], dir: &Path) -> Option<Range<usize>> {
    let at = args.iter().position(|arg| paths::normalize(arg).ends_with(INSTALLED_BIN))?;
    let path = args[at].replace(OPEN_FOLDER, &dir.to_string_lossy());
    if path.contains("${") {
        // Only a user writes other variables, and only the client knows their values.
        return None;
    }
    let is_found_from_subfolders = new_args.iter().any(|arg| arg == FIND_AND_START);
    let needs_one_folder = path == INSTALLED_BIN && is_found_from_subfolders;
    (is_pinned(&path) || !dir.join(&path).is_file() || needs_one_folder).then(|| at..at + 1)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_what_init_wrote_is_repaired() {
        let words = |line: &str| -> Vec<String> {
            let spelt_out =
                |word: &str| word.replace("BIN", INSTALLED_BIN).replace("FIND", FIND_AND_START);
            line.split(' ').map(spelt_out).collect()
        };
        let (find, yarn) = ("node -e FIND .", "yarn run --binaries-only automation-coverage-mcp");
        let pinned = "node node_modules/.pnpm/a@1/BIN";
        let cases = [
            (pinned, find, Some(0..1)),
            (pinned, "node /global/BIN", Some(0..1)),
            (pinned, yarn, Some(0..1)),
            ("/opt/node --no-warnings .yarn/unplugged/a/BIN --read-only", find, Some(1..2)),
            ("node /gone/BIN", "node /global/BIN", Some(0..1)),
            ("node -e FIND . --read-only", yarn, Some(0..3)),
            (
                "node -r ${workspaceFolder}/.pnp.cjs -e FIND ${workspaceFolder}/",
                "node x/BIN",
                Some(0..5),
            ),
            (yarn, find, Some(0..3)),
            (yarn, yarn, None),
            (find, find, None),
            (find, "node /global/BIN", None),
            ("node BIN", "node /global/BIN", None),
            ("node -e FIND tools", find, None),
            ("node FIND", find, None),
            ("node ${HOME}/BIN", find, None),
            ("node /fork/dist/bin.js", find, None),
            ("/opt/node BIN", yarn, None),
            ("docker run image node /app/BIN", find, None),
            ("npx automation-coverage-mcp", find, None),
        ];
        for (old, wanted, stale) in cases {
            let found = repair(&words(old), &words(wanted), Path::new("/no/such/project"));
            assert_eq!(found.map(|repair| repair.stale), stale, "{old} to {wanted}");
        }
    }
}
