//! Works out which files each test file loads, across packages.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use acm_base::{Result, paths};
use acm_source::{Import, is_script_or_component};
use rayon::prelude::*;

use crate::modules::without_extension;
use crate::{ScannedFile, Scanner, is_own_test};

/// A change to a file whose name starts with one of these may change how anything in its folder runs.
const FOLDER_WIDE: &[&str] = &[
    "package.json",
    "package-lock.json",
    "yarn.lock",
    "pnpm-lock.yaml",
    "pnpm-workspace.yaml",
    "bun.lock",
    "npm-shrinkwrap.json",
    "tsconfig.",
    "jsconfig.json",
    "babel.config.",
    ".babelrc",
    ".swcrc",
    ".yarnrc",
    "backstage.json",
    "jest.config.",
    "vitest.config.",
    "vite.config.",
];

#[derive(Default)]
struct Edges {
    files: BTreeSet<String>,
    /// A test imports these of its `files` itself, and not through its config.
    own_files: Vec<String>,
    /// The file asks for these paths, whether or not they exist. They have no extensions.
    wanted: Vec<String>,
    /// The file may load anything whose path starts with one of these.
    prefixes: Vec<String>,
    /// Where an import may mean two files, the one of a config's alias and the other.
    stand_ins: Vec<(String, String)>,
}

pub struct Graph {
    nodes: BTreeMap<String, Edges>,
    /// This maps each file to the files that load it.
    importers: HashMap<String, Vec<String>>,
    /// This maps each path without an extension to the files that ask for it.
    askers: HashMap<String, Vec<String>>,
    /// This maps each start of a path to the files that may load anything with that start.
    by_prefix: HashMap<String, Vec<String>>,
}

impl Scanner<'_> {
    /// Finds everything that `tests` load, with their configs and setup files.
    pub fn graph(&self, tests: &[ScannedFile]) -> Result<Graph> {
        let with_hooks: Vec<&ScannedFile> =
            tests.iter().filter(|test| test.has_root_hooks).collect();
        let mut nodes: BTreeMap<String, Edges> = tests
            .par_iter()
            .map(|test| (test.path.clone(), self.edges_of_test(test, &with_hooks)))
            .collect();
        let mut next: BTreeSet<String> =
            nodes.values().flat_map(|edges| edges.files.iter().cloned()).collect();
        while !next.is_empty() {
            self.modules.cancel.check()?;
            next.retain(|path| !nodes.contains_key(path));
            let level: Vec<(String, Edges)> = next
                .into_par_iter()
                .map(|path| (self.edges_of(&path), path))
                .map(|(edges, path)| (path, edges))
                .collect();
            next = level.iter().flat_map(|(_, edges)| edges.files.iter().cloned()).collect();
            nodes.extend(level);
        }
        Ok(Graph::new(nodes))
    }

    fn edges_of_test(&self, test: &ScannedFile, with_hooks: &[&ScannedFile]) -> Edges {
        let mut edges = self.edges_of(&test.path);
        edges.own_files = edges.files.iter().cloned().collect();
        let (dir, name) = (paths::parent(&test.path), paths::file_name(&test.path));
        edges.prefixes.extend([
            paths::join(dir, &format!("__snapshots__/{name}.snap")),
            format!("{}-snapshots/", test.path),
            format!("{}.snapshot", test.path),
        ]);
        let source = self.modules.store.get(&test.path).ok();
        let environment = source.as_ref().and_then(|source| {
            source.text.split_once("@jest-environment ")?.1.split_whitespace().next()
        });
        for (index, config) in test.configs.iter().map(|&index| (index, &self.configs[index])) {
            environment.iter().for_each(|module| self.add(&config.path, module, &mut edges));
            edges.files.insert(config.path.clone());
            // A hook at the top of any file holds for the whole run.
            let hook_files = with_hooks.iter().filter(|other| other.configs.contains(&index));
            edges.files.extend(hook_files.map(|other| other.path.clone()));
            config.setup.iter().for_each(|setup| self.add(&config.path, setup, &mut edges));
            // A manual mock of a package applies without a call to `jest.mock`.
            edges.prefixes.extend(
                ["__mocks__/", "src/__mocks__/"].map(|folder| paths::join(&config.dir, folder)),
            );
        }
        edges
    }

    fn add(&self, from: &str, specifier: &str, edges: &mut Edges) {
        let resolved = self.modules.resolve(from, specifier);
        for file in &resolved.files {
            let mock =
                paths::join(paths::parent(file), &format!("__mocks__/{}", paths::file_name(file)));
            edges.wanted.push(without_extension(&mock).to_owned());
            if self.modules.repo.absolute(&mock).is_file() {
                edges.files.insert(mock);
            }
        }
        if let [stand_in, .., file] = &resolved.files[..]
            && stand_in != file
        {
            edges.stand_ins.push((stand_in.clone(), file.clone()));
        }
        edges.files.extend(resolved.files);
        edges.wanted.extend(resolved.wanted);
    }

    fn edges_of(&self, path: &str) -> Edges {
        let mut edges = Edges::default();
        if !is_script_or_component(path) {
            return edges;
        }
        let Ok(source) = self.modules.store.get(path) else {
            return edges;
        };
        let own_package = || {
            paths::join(&self.modules.repo.package_of(path).dir, "_")
                .trim_end_matches('_')
                .to_owned()
        };
        for import @ Import { module, is_computed, .. } in source.imports() {
            if !is_computed {
                self.add(path, module, &mut edges);
            } else if module.starts_with('.') {
                edges.prefixes.push(import.known_start(path));
            } else if module.is_empty() {
                edges.prefixes.push(own_package());
            }
        }
        if source.is_broken() {
            edges.prefixes.push(own_package());
        }
        edges
    }
}

impl Graph {
    fn new(nodes: BTreeMap<String, Edges>) -> Self {
        let index = |keys_of: fn(&Edges) -> Vec<&String>| {
            let mut index: HashMap<String, Vec<String>> = HashMap::new();
            for (path, edges) in &nodes {
                for key in keys_of(edges) {
                    index.entry(key.clone()).or_default().push(path.clone());
                }
            }
            index
        };
        Self {
            importers: index(|edges| edges.files.iter().collect()),
            askers: index(|edges| edges.wanted.iter().collect()),
            by_prefix: index(|edges| edges.prefixes.iter().collect()),
            nodes,
        }
    }

    /// Gives the files that ask for `file`, even if it is deleted, or is a mock or an index.
    fn asking_for(&self, file: &str) -> BTreeSet<&str> {
        let bare = without_extension(file);
        let names = [Some(bare), bare.strip_suffix("/index")].into_iter().flatten();
        names.filter_map(|name| self.askers.get(name)).flatten().map(String::as_str).collect()
    }

    /// Gives the files that `file` affects without an import. It may be their folder, a folder-wide file
    /// above them, or something that they load by a computed name.
    fn governed_by(&self, file: &str) -> BTreeSet<&str> {
        let dir = if is_folder_wide(file) { paths::parent(file) } else { file };
        let from_dir = self.nodes.range(dir.to_owned()..).map(|(path, _)| path);
        let inside = from_dir
            .take_while(|path| path.starts_with(dir))
            .filter(|path| paths::contains(dir, path));
        let starts = (0..=file.len()).filter_map(|end| file.get(..end));
        let computing = starts.filter_map(|start| self.by_prefix.get(start)).flatten();
        inside.chain(computing).map(String::as_str).collect()
    }

    /// Gives the tests that reach one of `changed`, each with the chain of files that leads there. A file's
    /// own test comes first, then the shortest chains, then the tests that are affected without an import.
    /// `tests` must be in path order.
    pub fn related<'f>(
        &self,
        tests: &'f [ScannedFile],
        changed: &[String],
    ) -> Vec<(&'f ScannedFile, Vec<String>)> {
        let place_of = |path: &str| tests.binary_search_by(|test| test.path.as_str().cmp(path));
        let mut found: Vec<_> = self
            .reaching(changed)
            .into_iter()
            .filter_map(|(path, chain)| Some((&tests[place_of(path).ok()?], chain)))
            .collect();
        found.sort_by_cached_key(|(test, (is_widened, chain))| {
            (
                *is_widened,
                !changed.iter().any(|file| *file == test.path || is_own_test(&test.path, file)),
                chain.len(),
                &test.path,
            )
        });
        found.into_iter().map(|(test, (_, chain))| (test, chain)).collect()
    }

    /// Gives the tests whose own imports lead to `source`. A setup file that loads it does not count.
    pub(crate) fn importing<'f>(
        &self,
        tests: &'f [ScannedFile],
        source: &str,
    ) -> Vec<&'f ScannedFile> {
        let chains = self.reaching(&[source.to_owned()]);
        let leads_there =
            |file: &String| chains.get(file.as_str()).is_some_and(|(is_widened, _)| !is_widened);
        let imports_it = |test: &&ScannedFile| {
            self.nodes.get(&test.path).is_some_and(|edges| edges.own_files.iter().any(leads_there))
        };
        tests.iter().filter(imports_it).collect()
    }

    /// Gives every affected file its shortest chain. The flag is true if the chain is not made of imports
    /// alone.
    fn reaching(&self, changed: &[String]) -> HashMap<&str, (bool, Vec<String>)> {
        let mut chains: HashMap<&str, (bool, Vec<String>)> = HashMap::new();
        for is_widened in [false, true] {
            let mut queue: VecDeque<(&str, Vec<String>)> = VecDeque::new();
            let seeds = |file: &String| {
                if is_widened { self.governed_by(file) } else { self.asking_for(file) }
            };
            queue.extend(
                changed
                    .iter()
                    .filter_map(|file| self.nodes.get_key_value(file))
                    .map(|(path, _)| (path.as_str(), vec![path.clone()])),
            );
            queue.extend(changed.iter().flat_map(|file| {
                seeds(file).into_iter().map(move |path| (path, vec![path.to_owned(), file.clone()]))
            }));
            while let Some((path, chain)) = queue.pop_front() {
                if chains.contains_key(path) {
                    continue;
                }
                for importer in self
                    .importers
                    .get(path)
                    .into_iter()
                    .flatten()
                    .filter(|importer| !chains.contains_key(importer.as_str()))
                {
                    queue.push_back((importer, [std::slice::from_ref(importer), &chain].concat()));
                }
                chains.insert(path, (is_widened, chain));
            }
        }
        chains
    }

    /// Gives the tests, and all that they load.
    pub(crate) fn files(&self) -> impl Iterator<Item = &String> {
        self.nodes.keys()
    }

    pub(crate) fn stand_ins(&self) -> BTreeSet<(String, String)> {
        self.nodes.values().flat_map(|edges| &edges.stand_ins).cloned().collect()
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.nodes.contains_key(path)
    }

    /// Gives every file that `test` loads, sorted.
    pub fn dependencies(&self, test: &str) -> Vec<String> {
        let (mut seen, mut stack) = (BTreeSet::new(), vec![test]);
        while let Some(path) = stack.pop() {
            stack.extend(
                self.nodes
                    .get(path)
                    .into_iter()
                    .flat_map(|edges| &edges.files)
                    .map(String::as_str)
                    .filter(|file| seen.insert(*file)),
            );
        }
        seen.into_iter().map(str::to_owned).collect()
    }
}

pub fn is_folder_wide(path: &str) -> bool {
    FOLDER_WIDE.iter().any(|start| paths::file_name(path).starts_with(start))
}
