//! Finds the folders and config files that a list of `projects` names. Each file is a config of its own, so
//! that its aliases and setup files stay with its tests, but its runner starts at the config that lists it.

use acm_base::paths;

use super::Root;
use super::reader::Reader;
use crate::Diagnostic;
use crate::evaluate::Value;

pub(super) enum Member {
    /// The folder has no config.
    Folder(String),
    File(String),
}

impl Reader<'_> {
    /// Finds what the texts among `entries` name, counted from `base`. `config_in` finds a folder's config.
    pub fn members_named(
        &mut self,
        entries: &[Value],
        base: &str,
        config_in: impl Fn(&str) -> Option<String>,
    ) -> Vec<Member> {
        let texts = || entries.iter().filter_map(Value::as_text);
        let negated: Vec<Value> =
            texts().filter_map(|text| Some(text.strip_prefix('!')?.into())).collect();
        let left_out = self.matchers(base, &negated);
        let globs = texts().filter(|text| !text.starts_with('!'));
        let globs: Vec<String> = globs.map(|glob| self.path(base, glob)).collect();
        let mut found: Vec<String> = globs.iter().flat_map(|glob| self.entries(glob)).collect();
        found.retain(|path| !left_out.iter().any(|matcher| matcher.matches(path, "")));
        found.sort();
        found.dedup();
        let member = |path: String| {
            if self.modules.repo.absolute(&path).is_dir() {
                return Some(config_in(&path).map_or(Member::Folder(path), Member::File));
            }
            let is_config = acm_source::is_script(&path) || paths::extension(&path) == "json";
            is_config.then_some(Member::File(path))
        };
        found.into_iter().filter_map(member).collect()
    }

    /// Finds the files and folders that a glob names.
    fn entries(&mut self, glob: &str) -> Vec<String> {
        let repo = self.modules.repo;
        if glob.starts_with("..") || glob.starts_with('/') {
            return Vec::new();
        }
        if repo.absolute(glob).exists() {
            return vec![glob.to_owned()];
        }
        let Some(matcher) = self.matcher("", &glob.into()) else { return Vec::new() };
        let parent = paths::parent(glob);
        let mut folders = repo.folders_matching("", parent);
        if paths::file_name(parent) == "**" {
            folders.extend(repo.folders_matching("", paths::parent(parent)));
        }
        let names =
            folders.iter().flat_map(|folder| super::discover::names_in(self.modules, folder));
        let mut found: Vec<String> = names.filter(|path| matcher.matches(path, "")).collect();
        found.extend(repo.folders_matching("", glob));
        found.retain(|path| paths::file_name(path) != "node_modules");
        found
    }

    /// Reads the config at `path` with `read`, which gives the folder that its tests count from.
    pub fn add_member(&mut self, path: &str, read: impl FnOnce(&mut Reader) -> String) {
        let (config, folder) = (&self.config, paths::parent(path));
        // A package's own config says nothing of the folders beside that package.
        let is_apart = !paths::contains(folder, self.scope) && !paths::contains(self.scope, folder);
        if is_apart && self.modules.repo.has_manifest(folder) {
            return;
        }
        let mut member = Reader::new(self.modules, self.scope, config.framework, path, &config.dir);
        member.config.root = Some(config.root.clone().unwrap_or_else(|| Root {
            path: config.path.clone(),
            dir: config.dir.clone(),
            is_default: config.is_default,
        }));
        member.config.setup.push(self.absolute("", &config.path));
        member.config.setup.extend(config.setup.iter().cloned());
        member.listers = [&self.listers[..], std::slice::from_ref(&config.path)].concat();
        let tests_dir = read(&mut member);
        let shared = paths::ancestors(folder).find(|dir| paths::contains(dir, &tests_dir));
        member.config.dir = shared.unwrap_or_default().to_owned();
        self.members.extend(member.finish());
    }

    /// Reports a list of projects that names nothing. Either the runner would stop, or the list was
    /// misread.
    pub fn report_no_project(&mut self) {
        let message =
            "Its `projects` name no config or folder, so the runner's default files are listed.";
        let config = &mut self.config;
        config.diagnostics.push(Diagnostic::warning("config-value-unknown", &config.path, message));
        (config.is_certain, config.is_lost) = (false, true);
    }
}
