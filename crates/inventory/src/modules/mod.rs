//! Finds the repository file that an import means. Installed packages are never entered, and need not be
//! there.

mod frameworks;
mod packages;
mod tsconfig;

use std::collections::HashMap;
use std::sync::Arc;

use acm_base::{Cancel, Memo, paths};
use acm_forest::{Manifest, Repository};
use acm_runners::major_version;
use acm_source::Store;
use oxc_resolver::{ResolveOptions, Resolver};

use self::tsconfig::TsPaths;
pub(crate) use self::tsconfig::read_json;
use crate::Pattern;

const EXTENSIONS: [&str; 9] =
    [".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".json"];

/// A runner config's way of renaming imports.
#[derive(Clone, Debug)]
pub(crate) enum Alias {
    /// Vite replaces a specifier that equals the first text, or starts with it and a slash.
    Prefix(String, String),
    /// Vite replaces the part of a specifier that matches.
    Part(Pattern, String),
    /// Jest replaces the whole of a specifier that matches.
    Whole(Pattern, String),
}

impl Alias {
    fn apply(&self, specifier: &str) -> Option<String> {
        match self {
            Self::Prefix(find, replacement) => {
                Some(paths::join(replacement, paths::below(find.trim_end_matches('/'), specifier)?))
            }
            Self::Part(pattern, replacement) | Self::Whole(pattern, replacement) => {
                let groups = pattern.0.captures(specifier).ok()??;
                let fill = |text: String, group: usize| {
                    text.replace(
                        &format!("${group}"),
                        groups.get(group).map_or("", |found| found.as_str()),
                    )
                };
                let (filled, matched) =
                    ((1..groups.len()).fold(replacement.clone(), fill), groups.get(0)?);
                let is_part = matches!(self, Self::Part(..));
                Some(if is_part {
                    format!(
                        "{}{filled}{}",
                        &specifier[..matched.start()],
                        &specifier[matched.end()..]
                    )
                } else {
                    filled
                })
            }
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Resolved {
    pub files: Vec<String>,
    /// These paths were tried, and have no extensions. A deleted file is recognised by them.
    pub wanted: Vec<String>,
}

pub(crate) struct Modules<'a> {
    pub repo: &'a Repository,
    pub store: &'a Store<'a>,
    pub cancel: &'a Cancel,
    /// Each alias applies to the files under its folder.
    pub aliases: Vec<(String, Alias)>,
    resolver: Resolver,
    for_require: Resolver,
    tsconfigs: Memo<Option<TsPaths>>,
    /// The key is a workspace's folder, and the value maps the names of its packages to their folders.
    members: Memo<HashMap<String, String>>,
    /// The key is a package's folder, and the value lists the aliases that its framework's config states.
    framework_aliases: Memo<Vec<(String, String)>>,
}

impl<'a> Modules<'a> {
    pub fn new(repo: &'a Repository, store: &'a Store<'a>, cancel: &'a Cancel) -> Self {
        let strings =
            |items: &[&str]| items.iter().map(|&item| item.to_owned()).collect::<Vec<_>>();
        let compiled_from = [
            (".js", &[".ts", ".tsx", ".js", ".jsx"][..]),
            (".jsx", &[".tsx", ".jsx"]),
            (".mjs", &[".mts", ".mjs"]),
            (".cjs", &[".cts", ".cjs"]),
        ];
        let options = |condition: &str| ResolveOptions {
            extensions: strings(&EXTENSIONS),
            extension_alias: compiled_from
                .map(|(output, sources)| (output.to_owned(), strings(sources)))
                .into(),
            condition_names: strings(&["source", "development", "node", condition]),
            main_fields: strings(&["source", "main", "module"]),
            modules: Vec::new(),
            node_path: false,
            ..ResolveOptions::default()
        };
        let resolver = Resolver::new(options("import"));
        let for_require = resolver.clone_with_options(options("require"));
        Self {
            repo,
            store,
            cancel,
            aliases: Vec::new(),
            resolver,
            for_require,
            tsconfigs: Memo::default(),
            members: Memo::default(),
            framework_aliases: Memo::default(),
        }
    }

    pub fn resolve(&self, from: &str, specifier: &str) -> Resolved {
        let mut resolved = Resolved::default();
        let aliases = self.aliases.iter().filter(|(dir, _)| paths::contains(dir, from));
        // Every alias counts, because a file may be run by several configs.
        for renamed in aliases.filter_map(|(_, alias)| alias.apply(specifier)) {
            self.find(paths::parent(from), &renamed, &mut resolved);
        }
        self.find(paths::parent(from), specifier, &mut resolved);
        // The same name may mean another file to `require`.
        if !specifier.starts_with(['.', '/']) && !resolved.files.is_empty() {
            let dir = self
                .package_named(paths::parent(from), specifier)
                .map_or(paths::parent(from).to_owned(), |(dir, _)| dir);
            let required = self.for_require.resolve(self.repo.absolute(&dir), specifier).ok();
            resolved
                .files
                .extend(required.and_then(|found| paths::inside(&self.repo.root, found.path())));
        }
        resolved
    }

    fn find(&self, dir: &str, specifier: &str, resolved: &mut Resolved) {
        let specifier = specifier.split('?').next().unwrap_or(specifier);
        let candidates = if specifier.starts_with('.') {
            vec![paths::join(dir, specifier)]
        } else if std::path::Path::new(specifier).is_absolute() {
            // Vite reads `/src/x` from the root of its project.
            let from_package = || paths::join(&self.repo.package_around(dir).dir, &specifier[1..]);
            vec![paths::inside(&self.repo.root, specifier.as_ref()).unwrap_or_else(from_package)]
        } else {
            let tsconfig = paths::ancestors(dir)
                .map(|dir| self.tsconfigs.get(dir, || TsPaths::read(self.store, dir)))
                .find(|found| found.is_some());
            let mapped = tsconfig
                .as_deref()
                .and_then(Option::as_ref)
                .map(|tsconfig| tsconfig.candidates(specifier));
            let named = mapped.into_iter().flatten().chain(self.by_manifest(dir, specifier));
            named.chain(self.by_framework(dir, specifier)).collect()
        };
        let mut found = self.first_file(&candidates, resolved);
        if found.is_none() && specifier.starts_with('.') {
            found = self.first_file(&self.unbuilt(&paths::normalize(&candidates[0])), resolved);
        }
        resolved.files.extend(found);
    }

    fn first_file(&self, candidates: &[String], resolved: &mut Resolved) -> Option<String> {
        let candidates = candidates.iter().map(|candidate| paths::normalize(candidate));
        candidates.filter(|path| !path.starts_with("..")).find_map(|candidate| {
            resolved.wanted.push(without_extension(&candidate).to_owned());
            self.lookup("", &format!("./{candidate}"))
        })
    }

    /// Gives the sources that `require('..')` or `../dist/fee` may mean when nothing has been built.
    fn unbuilt(&self, path: &str) -> Vec<String> {
        if path.starts_with("..") {
            return Vec::new();
        }
        let package = self.repo.package_around(path).dir;
        match paths::below(&package, path).unwrap_or(path) {
            "" => self.entries_of(&package, ""),
            inner => {
                packages::sources_of(inner).iter().map(|it| paths::join(&package, it)).collect()
            }
        }
    }

    fn lookup(&self, dir: &str, specifier: &str) -> Option<String> {
        let found = self.resolver.resolve(self.repo.absolute(dir), specifier).ok()?;
        paths::inside(&self.repo.root, found.path())
            .filter(|path| !paths::has_folder(path, &["node_modules"]))
    }

    /// Resolves `#imports`, and the names of packages in the same workspace. A source comes before its
    /// build.
    fn by_manifest(&self, dir: &str, specifier: &str) -> Vec<String> {
        if specifier.starts_with('#') {
            return self.lookup(dir, specifier).into_iter().collect();
        }
        let named = self.package_named(dir, specifier);
        named.map_or_else(Vec::new, |(package, subpath)| self.entries_of(&package, subpath))
    }

    /// Gives the folder of the workspace's package that `specifier` names, and the path within it.
    pub fn package_named<'s>(&self, dir: &str, specifier: &'s str) -> Option<(String, &'s str)> {
        let mut slashes = specifier.match_indices('/').map(|(at, _)| at);
        let (name, subpath) = specifier.split_at(
            slashes.nth(usize::from(specifier.starts_with('@'))).unwrap_or(specifier.len()),
        );
        let is_named = |dir: &&str| {
            self.repo.folder(dir).manifest.as_ref().is_some_and(|it| it.name() == Some(name))
        };
        // A package can import itself by its name, whether or not a workspace lists it.
        let own = || paths::ancestors(dir).find(is_named).map(str::to_owned);
        let package = self.members_near(dir).get(name).cloned().or_else(own)?;
        (!self.gets_a_release_of(dir, &package, name))
            .then(|| (package, subpath.trim_start_matches('/')))
    }

    /// A project inside a package, such as an example, may install that package by its version. Without workspaces
    /// nothing links the two.
    fn gets_a_release_of(&self, dir: &str, package: &str, name: &str) -> bool {
        let Some(own) = paths::ancestors(dir).find(|it| self.repo.has_manifest(it)) else {
            return false;
        };
        let asks_for_a_version = || {
            let folder = self.repo.folder(own);
            let ranges =
                ["dependencies", "devDependencies"].map(|list| &folder.manifest_json()[list][name]);
            ranges.iter().any(|range| range.as_str().and_then(major_version).is_some())
        };
        let has_workspaces = |dir: &str| {
            !Manifest::member_globs(
                self.repo.folder(dir).manifest.as_ref(),
                &self.repo.absolute(dir),
            )
            .is_empty()
        };
        own != package
            && paths::contains(package, own)
            && asks_for_a_version()
            && !paths::ancestors(package).any(has_workspaces)
    }

    fn members_near(&self, dir: &str) -> Arc<HashMap<String, String>> {
        let workspace = self.repo.workspace_dir(dir).unwrap_or("");
        self.members.get(workspace, || {
            let packages = self.repo.packages_near(workspace, self.cancel).into_iter();
            // Another workspace's package is installed from the registry, not linked.
            let linked = packages
                .filter(|package| self.repo.workspace_dir(&package.dir).unwrap_or("") == workspace);
            linked.map(|package| (package.name, package.dir)).collect()
        })
    }
}

pub(crate) fn without_extension(path: &str) -> &str {
    EXTENSIONS.iter().find_map(|extension| path.strip_suffix(extension)).unwrap_or(path)
}
