//! Which repository file an import means. Installed packages are never entered, and need not be there.

mod tsconfig;

use std::collections::HashMap;
use std::sync::Arc;

use acm_base::{Cancel, Memo, paths};
use acm_forest::Repository;
use acm_source::Store;
use oxc_resolver::{ResolveOptions, Resolver};

use self::tsconfig::TsPaths;
pub(crate) use self::tsconfig::read_json;
use crate::Pattern;

const EXTENSIONS: [&str; 9] =
    [".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".json"];
const OUTPUT_FOLDERS: [&str; 4] = ["dist", "lib", "build", "out"];

/// A runner config's way of renaming imports.
#[derive(Clone, Debug)]
pub(crate) enum Alias {
    /// Vite: the specifier is this, or starts with it and a slash.
    Prefix(String, String),
    /// Vite: the matching part is replaced.
    Part(Pattern, String),
    /// Jest: the whole specifier is replaced.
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
    /// The paths that were tried, without extensions. A deleted file is recognised by them.
    pub wanted: Vec<String>,
}

pub(crate) struct Modules<'a> {
    pub repo: &'a Repository,
    pub store: &'a Store<'a>,
    pub cancel: &'a Cancel,
    /// Each applies to the files under its folder.
    pub aliases: Vec<(String, Alias)>,
    resolver: Resolver,
    for_require: Resolver,
    tsconfigs: Memo<Option<TsPaths>>,
    /// For each workspace, its packages' folders by name.
    members: Memo<HashMap<String, String>>,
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
        }
    }

    pub fn resolve(&self, from: &str, specifier: &str) -> Resolved {
        let mut resolved = Resolved::default();
        let aliases = self.aliases.iter().filter(|(dir, _)| paths::contains(dir, from));
        // All count, because a file may be run by several configs.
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
            mapped.into_iter().flatten().chain(self.by_manifest(dir, specifier)).collect()
        };
        for candidate in candidates
            .iter()
            .map(|candidate| paths::normalize(candidate))
            .filter(|path| !path.starts_with(".."))
        {
            let file = self.lookup("", &format!("./{candidate}"));
            resolved.wanted.push(without_extension(&candidate).to_owned());
            if let Some(file) = file {
                return resolved.files.push(file);
            }
        }
    }

    fn lookup(&self, dir: &str, specifier: &str) -> Option<String> {
        let found = self.resolver.resolve(self.repo.absolute(dir), specifier).ok()?;
        paths::inside(&self.repo.root, found.path())
            .filter(|path| !paths::has_folder(path, &["node_modules"]))
    }

    /// `#imports`, and the packages of the same workspace by name. Their source comes before their build.
    fn by_manifest(&self, dir: &str, specifier: &str) -> Vec<String> {
        if specifier.starts_with('#') {
            return self.lookup(dir, specifier).into_iter().collect();
        }
        let Some((package, subpath)) = self.package_named(dir, specifier) else {
            return Vec::new();
        };
        let manifest =
            read_json(self.store, &paths::join(&package, "package.json")).unwrap_or_default();
        let mut declared = Vec::new();
        let key = if subpath.is_empty() { ".".to_owned() } else { format!("./{subpath}") };
        match manifest["exports"].get(&key) {
            Some(targets) => texts_in(targets, &mut declared),
            None if subpath.is_empty() => ["exports", "source", "main", "module"]
                .iter()
                .for_each(|key| texts_in(&manifest[key], &mut declared)),
            None => declared.push(subpath.to_owned()),
        }
        // A package can import itself by name, which has the resolver apply patterns in its `exports`.
        let exported = self
            .lookup(&package, specifier)
            .and_then(|file| Some(paths::below(&package, &file)?.to_owned()));
        let targets: Vec<String> = exported
            .into_iter()
            .chain(declared.iter().map(|target| paths::normalize(target)))
            .collect();
        let sources = targets.iter().filter_map(|target| {
            target.split_once('/').filter(|(top, _)| OUTPUT_FOLDERS.contains(top))
        });
        let sources = sources.map(|(_, rest)| paths::join("src", without_extension(rest)));
        let (built, plain): (Vec<_>, Vec<_>) = targets
            .iter()
            .cloned()
            .partition(|target| OUTPUT_FOLDERS.iter().any(|top| paths::contains(top, target)));
        let guesses = [paths::join("src", subpath), subpath.to_owned()];
        sources
            .chain(plain)
            .chain(guesses)
            .chain(built)
            .map(|inner| paths::join(&package, &inner))
            .collect()
    }

    /// The folder of the workspace's package that `specifier` names, and the path within it.
    fn package_named<'s>(&self, dir: &str, specifier: &'s str) -> Option<(String, &'s str)> {
        let mut slashes = specifier.match_indices('/').map(|(at, _)| at);
        let (name, subpath) = specifier.split_at(
            slashes.nth(usize::from(specifier.starts_with('@'))).unwrap_or(specifier.len()),
        );
        Some((self.members_near(dir).get(name)?.clone(), subpath.trim_start_matches('/')))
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

/// The targets of an `exports` entry under every condition but `types`.
fn texts_in(value: &serde_json::Value, texts: &mut Vec<String>) {
    texts.extend(value.as_str().map(str::to_owned));
    let conditions = value
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(condition, _)| *condition != "types" && !condition.starts_with('.'));
    conditions.for_each(|(_, inner)| texts_in(inner, texts));
}
