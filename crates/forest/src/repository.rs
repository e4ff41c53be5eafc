use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use acm_base::{Boundary, Cancel, Memo, Warning, WarningCode, lock, paths};
use ignore::gitignore::Gitignore;

use crate::manifest::Manifest;
use crate::walk::{folders_in, list};
use crate::{Layer, Package, RepoKind};

const SUITE_FOLDERS: [&str; 2] = ["e2e-tests", "e2e"];
const PLAYWRIGHT_EXTENSIONS: [&str; 6] = ["ts", "js", "mts", "mjs", "cts", "cjs"];

/// The facts about one folder, which are read once in a call.
#[derive(Debug, Default)]
pub struct Folder {
    /// A manifest that cannot be read still marks a package.
    pub manifest: Option<Manifest>,
    pub manifest_error: Option<String>,
    pub playwright_config: Option<String>,
}

impl Folder {
    /// This is null where the folder has no manifest that can be read.
    pub fn manifest_json(&self) -> &serde_json::Value {
        self.manifest.as_ref().map_or(&serde_json::Value::Null, |manifest| &manifest.0)
    }
}

#[derive(Debug)]
pub struct Repository {
    pub key: String,
    pub root: PathBuf,
    pub kind: RepoKind,
    /// The config states these commands. The key is a folder.
    pub(crate) test_commands: BTreeMap<String, String>,
    /// The config lets a fault spoil the data of these servers.
    pub disposable: Vec<String>,
    pub boundary: Boundary,
    /// The key is a folder, and the value holds its `linguist-generated` patterns.
    pub(crate) generated: Memo<Option<Gitignore>>,
    folders: Memo<Folder>,
    listings: Memo<Vec<String>>,
    /// The walks for `listings` found no file in these folders.
    bare_folders: Mutex<Vec<String>>,
}

impl Repository {
    pub fn new(key: &str, root: &Path, kind: RepoKind) -> Self {
        Self {
            key: key.to_owned(),
            root: root.to_owned(),
            kind,
            test_commands: BTreeMap::new(),
            disposable: Vec::new(),
            boundary: Boundary::default(),
            generated: Memo::default(),
            folders: Memo::default(),
            listings: Memo::default(),
            bare_folders: Mutex::default(),
        }
    }

    pub fn absolute(&self, path: &str) -> PathBuf {
        paths::absolute(&self.root, path)
    }

    pub fn read(&self, path: &str, max_bytes: u64) -> std::io::Result<String> {
        self.boundary.read(&self.absolute(path), max_bytes)
    }

    /// Gives the absolute path as a config's patterns and scripts see it: with `/` on every system.
    pub fn absolute_text(&self, path: &str) -> String {
        self.absolute(path).to_string_lossy().replace('\\', "/")
    }

    /// Lists the files under `dir` that git would not ignore, in path order. No folder is walked twice.
    pub fn files(&self, dir: &str, cancel: &Cancel) -> Arc<Vec<String>> {
        self.listings.get(dir, || {
            let Some(all) = paths::ancestors(dir).find_map(|above| self.listings.known(above))
            else {
                let listing = list(&self.root, dir, usize::MAX, cancel, |_| true);
                lock(&self.bare_folders).extend(listing.bare_folders);
                return listing.files;
            };
            let prefix = format!("{dir}/");
            let inside = all[all.partition_point(|path| *path < prefix)..].iter();
            inside.take_while(|path| path.starts_with(&prefix)).cloned().collect()
        })
    }

    /// Lists `dir` and the folders under it that git would not ignore, empty ones too.
    pub fn folders_under(&self, dir: &str, cancel: &Cancel) -> Vec<String> {
        let files = self.files(dir, cancel);
        let bare_folders = lock(&self.bare_folders);
        let with_files = files.iter().flat_map(|file| paths::ancestors(paths::parent(file)));
        let all: HashSet<&str> =
            with_files.chain(bare_folders.iter().map(String::as_str)).collect();
        all.into_iter().filter(|folder| paths::contains(dir, folder)).map(str::to_owned).collect()
    }

    /// Gives the command that the user has stated for the tests in `dir` and below it.
    pub fn stated_test_command(&self, dir: &str) -> Option<&str> {
        self.test_commands.get(dir).map(String::as_str)
    }

    pub fn has_manifest(&self, dir: &str) -> bool {
        self.folder(dir).manifest.is_some()
    }

    /// Whether the repository may be split into independent `workspaces/<name>` folders.
    pub fn has_workspaces(&self) -> bool {
        self.kind != RepoKind::Generic
    }

    pub fn workspaces(&self) -> Vec<String> {
        if self.has_workspaces() { folders_in(&self.root.join("workspaces")) } else { Vec::new() }
    }

    /// Gives `workspaces/<name>` for a path in or under that folder.
    pub fn workspace_dir<'a>(&self, path: &'a str) -> Option<&'a str> {
        const PARENT: &str = "workspaces/";
        let name = path.strip_prefix(PARENT)?.split('/').next()?;
        self.has_workspaces().then(|| &path[..PARENT.len() + name.len()])
    }

    /// Finds the nearest Playwright config at or above `dir`, or in an `e2e-tests` or `e2e` folder there.
    pub fn playwright_config(&self, dir: &str) -> Option<String> {
        paths::ancestors(dir).find_map(|dir| self.folder(dir).playwright_config.clone())
    }

    /// Works like [`Self::playwright_config`], and also looks in folders without a manifest.
    pub fn nearest_playwright_config(&self, dir: &str) -> Option<String> {
        paths::ancestors(dir).find_map(|dir| {
            self.config_in(dir).or_else(|| self.folder(dir).playwright_config.clone())
        })
    }

    fn config_in(&self, dir: &str) -> Option<String> {
        let mut configs = PLAYWRIGHT_EXTENSIONS
            .iter()
            .map(|ending| paths::join(dir, &format!("playwright.config.{ending}")));
        configs.find(|config| self.absolute(config).is_file())
    }

    pub fn depends_on(&self, dir: &str, package: &str) -> bool {
        self.folder(dir).manifest.as_ref().is_some_and(|manifest| manifest.depends_on(package))
    }

    /// Whether an import in the file `from` names a dependency of its package, or a file of one.
    pub fn is_dependency(&self, from: &str, module: &str) -> bool {
        let package = self.package_of(from);
        paths::ancestors(module).any(|name| self.depends_on(&package.dir, name))
    }

    /// Whether the `.js` and `.ts` files in `dir` are ES modules.
    pub fn is_module(&self, dir: &str) -> bool {
        paths::ancestors(dir)
            .find_map(|dir| self.folder(dir).manifest.as_ref().map(Manifest::is_module))
            == Some(true)
    }

    /// Gives the Playwright config that runs the specs of `layer` for `package`.
    pub fn config_of_specs<'a>(&self, package: &'a Package, layer: &'a Layer) -> Option<&'a str> {
        if !layer.needs_browser() {
            return None;
        }
        let own = layer.playwright_config.as_deref().filter(|path| self.absolute(path).is_file());
        own.or(package.playwright_config.as_deref())
    }

    /// Gives the folder of a layer whose tests do not lie beside their sources. An `e2e-tests` folder
    /// belongs to the workspace or project that has the Playwright config. Any other counts from the root.
    pub fn layer_dir(&self, package: &Package, layer: &Layer) -> String {
        let directory = layer
            .locate
            .as_ref()
            .and_then(|locate| locate.directory.as_deref())
            .unwrap_or("e2e-tests");
        let directory = paths::normalize(directory);
        if !directory.starts_with("e2e-tests") {
            return directory;
        }
        let beside_config =
            package.playwright_config.as_deref().map(|config| match paths::parent(config) {
                dir if SUITE_FOLDERS.contains(&paths::file_name(dir)) => paths::parent(dir),
                dir => dir,
            });
        let owner = self.workspace_dir(&package.dir).or(beside_config);
        paths::join(owner.unwrap_or(""), &directory)
    }

    /// Gives the folder that holds the tests of `layer` for `package`.
    pub fn tests_dir(&self, package: &Package, layer: &Layer) -> String {
        if layer.is_neighbor() {
            return package.dir.clone();
        }
        match self.config_of_specs(package, layer) {
            Some(config) => paths::parent(config).to_owned(),
            None => self.layer_dir(package, layer),
        }
    }

    /// Warns of each manifest that was needed so far and could not be read.
    pub fn warnings(&self) -> Vec<Warning> {
        let warn = |(dir, folder): (String, Arc<Folder>)| {
            let message = format!(
                "Its name, role and scripts are unknown until it is mended: {}.",
                folder.manifest_error.as_ref()?
            );
            Some(Warning::about(
                paths::join(&dir, "package.json"),
                WarningCode::ManifestUnreadable,
                message,
            ))
        };
        self.folders.entries().into_iter().filter_map(warn).collect()
    }

    pub fn folder(&self, dir: &str) -> Arc<Folder> {
        self.folders.get(dir, || self.read_folder(dir))
    }

    fn read_folder(&self, dir: &str) -> Folder {
        let (manifest, manifest_error) =
            match Manifest::read_within(&self.absolute(dir), &self.boundary) {
                Ok(manifest) => (manifest, None),
                Err(error) => (Some(Manifest::default()), Some(error)),
            };
        let can_have_config =
            manifest.is_some() || dir.is_empty() || self.workspace_dir(dir) == Some(dir);
        let homes: Vec<String> =
            [""].iter().chain(&SUITE_FOLDERS).map(|inner| paths::join(dir, inner)).collect();
        let mut homes = homes.iter().filter(|home| can_have_config && self.absolute(home).is_dir());
        Folder {
            manifest,
            manifest_error,
            playwright_config: homes.find_map(|home| self.config_in(home)),
        }
    }
}
