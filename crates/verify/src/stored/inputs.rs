//! All that a test file's results depend on, and how each of those things stands now.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;
use std::{env, fs, io};

use acm_base::test_paths::TEST_FOLDERS;
use acm_base::text::{self, MIB};
use acm_base::{Cancel, Memo, lock, paths};
use acm_faults::is_only_a_dismissal;
use acm_forest::{Repository, files_under};
use acm_inventory::{is_folder_wide, is_named_as_test};
use acm_runners::Runner;
use acm_source::{MAX_SOURCE_BYTES, is_script};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// These are the starts of file names. Tools read such files unasked, some of them outside Node.
const MORE_SETTINGS: [&str; 7] =
    [".env", ".mocharc", ".npmrc", ".browserslistrc", ".pnp.", "vitest.workspace.", "jest-preset."];
/// Each package manager rewrites one of these when it installs.
const INSTALL_RECORDS: [&str; 4] =
    [".package-lock.json", ".yarn-state.yml", ".yarn-integrity", ".pnpm/lock.yaml"];
/// This record of pnpm holds the time of the install, and the place of its store.
const LOCAL_INSTALL_RECORD: &str = ".modules.yaml";
const RUNNER_PACKAGES: [&str; 4] = ["jest", "vitest", "mocha", "@backstage/cli"];
/// These change how any code runs.
pub(super) const COMMON_VARIABLES: [&str; 3] = ["NODE_ENV", "NODE_OPTIONS", "TZ"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Input {
    /// A file's text, and which other files an import of it could mean.
    Module(String),
    Content(String),
    Listing(String),
    Presence(String),
    /// All files in a folder and below it, apart from tests.
    Tree(String),
    /// Which test files there are in a folder and below it.
    Tests(String),
    /// The configs, lock files and installed packages of a folder.
    Settings(String),
    /// All files of an installed package.
    Package(String),
    Variable(String),
    /// Which variables are set.
    VariableNames,
    /// The `node` on the `PATH`.
    Node,
}

/// An input as it is now.
#[derive(Clone)]
pub(super) struct Sight {
    pub digest: String,
    /// When the last of its files was written.
    pub written: Option<SystemTime>,
}

pub(crate) fn hash(bytes: impl AsRef<[u8]>) -> String {
    short(Sha256::new_with_prefix(bytes))
}

fn short(hasher: Sha256) -> String {
    format!("{:.32x}", hasher.finalize())
}

#[derive(Default)]
struct Look {
    hasher: Sha256,
    written: Option<SystemTime>,
}

impl Look {
    fn word(&mut self, word: impl AsRef<[u8]>) {
        self.hasher.update(word);
        self.hasher.update([0]);
    }

    /// A line that only dismisses a fault changes nothing that runs, and an agent adds many.
    fn module(&mut self, file: &Path) {
        let Ok(text) = text::read(file, MAX_SOURCE_BYTES) else { return self.file(file) };
        if !text.lines().any(is_only_a_dismissal) {
            return self.file(file);
        }
        let rest: String =
            text.split_inclusive('\n').filter(|line| !is_only_a_dismissal(line)).collect();
        self.written = self.written.max(file.metadata().and_then(|it| it.modified()).ok());
        self.hasher.update(&rest);
        self.word(rest.len().to_string());
    }

    /// Reading every installed file would take longer than many a test, so on one machine the size and times of each
    /// stand for it. The packages inside it are inputs of their own.
    fn package(&mut self, dir: &Path, is_portable: bool) {
        let mut entries = Vec::from_iter(dir.read_dir().into_iter().flatten().flatten());
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        for entry in entries {
            let name = entry.file_name();
            if name == "node_modules" || is_never_run(&name.to_string_lossy()) {
                continue;
            }
            self.word(name.as_encoded_bytes());
            match entry.metadata() {
                Ok(metadata) if metadata.is_dir() => self.package(&entry.path(), is_portable),
                Ok(_) if is_portable => self.file(&entry.path()),
                Ok(metadata) => {
                    self.written = self.written.max(metadata.modified().ok());
                    self.word(format!("{} {:?}", metadata.len(), last_change(&metadata)));
                }
                Err(_) => {}
            }
        }
    }

    /// Only a regular file is opened, because opening a FIFO would block.
    fn file(&mut self, file: &Path) {
        let Some(metadata) = file.metadata().ok().filter(fs::Metadata::is_file) else {
            return self.word("absent");
        };
        self.written = self.written.max(metadata.modified().ok());
        let copied = fs::File::open(file).and_then(|mut it| io::copy(&mut it, &mut self.hasher));
        self.word(copied.map_or("unreadable".to_owned(), |bytes| bytes.to_string()));
    }
}

/// The project at one moment: each input is looked at once.
pub(crate) struct Present<'p> {
    repo: &'p Repository,
    sights: Mutex<HashMap<Input, Sight>>,
    listings: Memo<Vec<String>>,
    installed: Installed,
    /// Its digests are the same in another checkout on another machine.
    is_portable: bool,
}

/// The installed packages, each as it was when it was first looked at. They are most of the cost of a look.
#[derive(Clone, Default)]
pub(crate) struct Installed(Arc<Memo<Sight>>);

impl<'p> Present<'p> {
    pub fn new(repo: &'p Repository) -> Self {
        Self::with(repo, Installed::default())
    }

    pub fn with(repo: &'p Repository, installed: Installed) -> Self {
        Self {
            repo,
            sights: Mutex::default(),
            listings: Memo::default(),
            installed,
            is_portable: false,
        }
    }

    pub fn portable(repo: &'p Repository) -> Self {
        Self { is_portable: true, ..Self::new(repo) }
    }

    /// This digest differs whenever one of `inputs` does.
    pub fn state(&self, inputs: &BTreeSet<Input>) -> String {
        self.look_at_all(inputs);
        hash(inputs.iter().map(|input| self.sight(input).digest).collect::<String>())
    }

    /// A test may load hundreds of packages, which are quicker to look at side by side.
    pub(super) fn look_at_all(&self, inputs: &BTreeSet<Input>) {
        let packages = inputs.par_iter().filter(|input| matches!(input, Input::Package(_)));
        packages.for_each(|input| drop(self.sight(input)));
    }

    pub(super) fn sight(&self, input: &Input) -> Sight {
        let look_now = || {
            let mut look = Look::default();
            self.look_at(input, &mut look);
            Sight { digest: short(look.hasher), written: look.written }
        };
        if let Input::Package(dir) = input {
            return Sight::clone(&self.installed.0.get(dir, look_now));
        }
        if let Some(known) = lock(&self.sights).get(input) {
            return known.clone();
        }
        let sight = look_now();
        lock(&self.sights).entry(input.clone()).or_insert(sight).clone()
    }

    fn look_at(&self, input: &Input, look: &mut Look) {
        // A path outside the repository is absolute, and `join` keeps it so.
        let absolute = |path: &str| self.repo.root.join(path);
        match input {
            Input::Module(path) => {
                look.module(&absolute(path));
                self.namesakes(path).iter().for_each(|name| look.word(name));
            }
            Input::Content(path) => look.file(&absolute(path)),
            Input::Listing(dir) => self.names_in(dir).iter().for_each(|name| look.word(name)),
            Input::Presence(path) => look.word([u8::from(absolute(path).exists())]),
            Input::Tree(dir) => {
                look.file(&absolute(dir));
                let is_input =
                    |path: &str| !is_named_as_test(path) && !paths::is_carried_result(path);
                for path in files_under(&self.repo.root, dir, &Cancel::default(), is_input) {
                    look.word(&path);
                    if is_script(&path) {
                        look.module(&absolute(&path))
                    } else {
                        look.file(&absolute(&path))
                    }
                }
            }
            Input::Tests(dir) => {
                let tests = files_under(&self.repo.root, dir, &Cancel::default(), is_test_file);
                tests.iter().for_each(|path| look.word(path));
            }
            Input::Settings(dir) => self.look_at_settings(dir, look),
            Input::Variable(name) if self.is_portable => {
                let root = self.repo.root.to_string_lossy();
                let value =
                    env::var_os(name).map(|it| it.to_string_lossy().replace(&*root, "<root>"));
                look.word(format!("{value:?}"));
            }
            Input::Variable(name) => look.word(format!("{:?}", env::var_os(name))),
            Input::Package(dir) => look.package(&absolute(dir), self.is_portable),
            Input::VariableNames => {
                let names = env::vars_os().map(|(name, _)| name.to_string_lossy().into_owned());
                let names: BTreeSet<String> = names.filter(|it| !is_of_one_start(it)).collect();
                names.iter().for_each(|name| look.word(name));
            }
            Input::Node => look.word(format!("{:?}", size_of_node())),
        }
    }

    fn names_in(&self, dir: &str) -> Arc<Vec<String>> {
        self.listings.get(dir, || {
            let entries = self.repo.root.join(dir).read_dir().into_iter().flatten().flatten();
            let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
            Vec::from_iter(names.collect::<BTreeSet<String>>())
        })
    }

    /// A new `fee.js` or `__mocks__/fee.ts` may be loaded in place of `fee.ts`, and `cart.ts` of `cart/index.ts`.
    fn namesakes(&self, path: &str) -> Vec<String> {
        let (dir, stem) = (paths::parent(path), paths::stem(path));
        let mut places = vec![(dir.to_owned(), stem), (paths::join(dir, "__mocks__"), stem)];
        if stem == "index" {
            places.push((paths::parent(dir).to_owned(), paths::file_name(dir)));
        }
        let mut found = Vec::new();
        for (dir, stem) in places {
            let names = self.names_in(&dir);
            let from_stem = &names[names.partition_point(|name| name.as_str() < stem)..];
            let alike = from_stem.iter().take_while(|name| name.starts_with(stem));
            let same = alike.filter(|name| paths::stem(name) == stem);
            found.extend(same.map(|name| paths::join(&dir, name)));
        }
        found
    }

    fn look_at_settings(&self, dir: &str, look: &mut Look) {
        let folder = self.repo.absolute(dir);
        let is_setting = |name: &&String| {
            is_folder_wide(name)
                || MORE_SETTINGS.iter().any(|start| name.starts_with(start))
                || Runner::of_config(name).is_some_and(|(runner, _)| !runner.drives_a_browser())
        };
        // Vite and the compiler write these beside their configs.
        let is_lasting =
            |name: &&String| !name.contains(".timestamp-") && !name.ends_with(".tsbuildinfo");
        for name in self.names_in(dir).iter().filter(is_setting).filter(is_lasting) {
            look.word(name);
            look.file(&folder.join(name));
        }
        look.word(self.repo.stated_test_command(dir).unwrap_or_default());
        look.word(self.repo.disposable.join(" "));
        // A manual mock of a package applies without a call to `jest.mock`.
        for mocks in ["__mocks__", "src/__mocks__"] {
            self.names_in(&paths::join(dir, mocks)).iter().for_each(|name| look.word(name));
        }
        let installed = folder.join("node_modules");
        INSTALL_RECORDS.iter().for_each(|name| look.file(&installed.join(name)));
        if !self.is_portable {
            look.file(&installed.join(LOCAL_INSTALL_RECORD));
        }
        for package in RUNNER_PACKAGES {
            look.file(&installed.join(package).join("package.json"));
        }
    }

    /// The environment variables that a file names.
    pub(super) fn variables_in(&self, path: &str) -> Vec<String> {
        let text = text::read(&self.repo.root.join(path), MIB).unwrap_or_default();
        variables_named_in(&text).map(str::to_owned).collect()
    }
}

fn is_never_run(name: &str) -> bool {
    [".map", ".d.ts", ".d.mts", ".d.cts", ".md"].iter().any(|ending| name.ends_with(ending))
}

/// Unlike the time of the last write, this one cannot be set back.
#[cfg(unix)]
fn last_change(metadata: &fs::Metadata) -> (i64, i64) {
    use std::os::unix::fs::MetadataExt;
    (metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn last_change(metadata: &fs::Metadata) -> Option<SystemTime> {
    metadata.modified().ok()
}

/// A shell or a package manager sets these for each program that it starts, so ours are not those of the tests.
pub(super) fn is_of_one_start(name: &str) -> bool {
    ["_", "OLDPWD", "PWD", "SHLVL", "INIT_CWD"].contains(&name)
        || ["npm_lifecycle_", "npm_package_"].iter().any(|start| name.starts_with(start))
}

fn is_test_file(path: &str) -> bool {
    is_named_as_test(path) || is_script(path) && paths::has_folder(path, TEST_FOLDERS)
}

/// Finds names written as in `process.env.TZ`, `env['TZ']` and `const { TZ } = process.env`.
fn variables_named_in(text: &str) -> impl Iterator<Item = &str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let pieces = text.match_indices("env").flat_map(move |(at, word)| {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        let key = [".", "?.", "['", "[\""].iter().find_map(|start| after.strip_prefix(start));
        let pattern = before.strip_suffix("} = process.").and_then(|it| it.rsplit('{').next());
        let key = key.and_then(|rest| rest.split(|c| !is_in_name(c)).next());
        key.into_iter()
            .chain(pattern.into_iter().flat_map(move |it| it.split(move |c| !is_in_name(c))))
    });
    pieces.filter(|name| !name.is_empty())
}

/// The size of the file tells versions apart without starting the program.
fn size_of_node() -> Option<u64> {
    let name = format!("node{}", env::consts::EXE_SUFFIX);
    let mut folders = env::split_paths(&env::var_os("PATH")?).collect::<Vec<_>>().into_iter();
    folders.find_map(|folder| Some(folder.join(&name).metadata().ok()?.len()))
}

#[cfg(test)]
mod tests {
    use acm_base::process::Scratch;
    use acm_forest::RepoKind;

    use super::*;

    #[test]
    fn variables_are_found_in_each_form() {
        let text = "const { A, B: b } = process.env;\nif (process.env.CI || env['DB_URL']) venv();";
        assert_eq!(Vec::from_iter(variables_named_in(text)), ["A", "B", "b", "CI", "DB_URL"]);
    }

    #[test]
    fn an_input_changes_with_what_could_change_a_run_and_with_nothing_else() {
        let module = || Input::Module("src/fee.ts".to_owned());
        let settings = || Input::Settings(String::new());
        let cases = [
            (module(), "src/fee.ts", true),
            (module(), "src/fee.js", true),
            (module(), "src/__mocks__/fee.ts", true),
            (module(), "src/fee.test.ts", false),
            (module(), "src/fees.ts", false),
            (settings(), "jest.config.js", true),
            (settings(), ".env.test", true),
            (settings(), "node_modules/.package-lock.json", true),
            (settings(), "README.md", false),
            (Input::Listing("src".to_owned()), "src/new.json", true),
            (Input::Listing("src".to_owned()), "src/fee.ts", false),
            (Input::Tree(String::new()), "src/fee.ts", true),
            (Input::Tree(String::new()), "src/fee.test.ts", false),
            (Input::Tests(String::new()), "src/fee.test.ts", true),
            (Input::Tests(String::new()), "src/fee.ts", false),
            (Input::Presence("src/flag".to_owned()), "src/flag", true),
            (Input::Package("src".to_owned()), "src/fee.ts", true),
            (Input::Package("src".to_owned()), "src/__mocks__/rates.json", true),
            (Input::Package("src".to_owned()), "src/fee.d.ts", false),
        ];
        for (input, written, is_changed) in cases {
            let project = Scratch::new().unwrap();
            for folder in ["src", "src/__mocks__", "node_modules"] {
                project.folder(folder).unwrap();
            }
            project.write("src/fee.ts", "one").unwrap();
            let repo = Repository::new("cwd", project.path(), RepoKind::Generic);
            let before = Present::new(&repo).sight(&input).digest;
            project.write(written, "two").unwrap();
            let after = Present::new(&repo).sight(&input).digest;
            assert_eq!(before != after, is_changed, "{input:?} after {written}");
        }
    }
}
