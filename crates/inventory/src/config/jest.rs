use acm_base::paths;

use super::reader::Reader;
use super::{Matcher, Project};
use crate::Pattern;
use crate::evaluate::{Object, Value};
use crate::modules::Alias;

const USUAL: [&str; 2] = ["**/__tests__/**/*.{ext}", "**/{*.,}{spec,test}.{ext}"];
pub(super) const SETUP_KEYS: [&str; 7] = [
    "setupFiles",
    "setupFilesAfterEnv",
    "globalSetup",
    "globalTeardown",
    "testEnvironment",
    "snapshotSerializers",
    "resolver",
];

pub(super) fn read(reader: &mut Reader, config: &Value) {
    let dir = reader.config.dir.clone();
    let listed = reader.possible(config, "projects");
    if listed.is_empty() {
        return project(reader, config, &dir);
    }
    let root = root_of(reader, config, &dir);
    reader.add_setup(config, &root, &SETUP_KEYS);
    for entry in listed {
        let Some(glob) = entry.as_text() else {
            project(reader, &entry, &root);
            continue;
        };
        // A folder with a config of its own is discovered by itself; one without has the defaults.
        let folders = reader.files.repo.folders_matching("", &reader.path(&root, glob)).into_iter();
        for folder in folders
            .filter(|folder| !super::discover::has_jest_config(reader.files, folder))
            .collect::<Vec<_>>()
        {
            project(reader, &Value::object([]), &folder);
        }
    }
}

/// What `backstage-cli` gives Jest for a package, under the `jest` key of its manifest.
pub(super) fn read_backstage(reader: &mut Reader, manifest: &Value) {
    let mut config = Object::default();
    config.spread(&Value::object([
        ("displayName", manifest.get("name")),
        ("rootDir", "src".into()),
        ("setupFilesAfterEnv", "<rootDir>/setupTests".into()),
    ]));
    config.spread(&manifest.get("jest"));
    let config = Value::from(config);
    project(reader, &config, &reader.config.dir.clone());
    if let Some(project) = reader
        .config
        .projects
        .last_mut()
        .filter(|_| ["testMatch", "testRegex"].iter().all(|key| config.get(key).is_nullish()))
    {
        project.include = vec![super::reader::usual("", "**/*.test.{ext}")];
    }
}

fn root_of(reader: &mut Reader, config: &Value, dir: &str) -> String {
    reader.texts(config, "rootDir").first().map_or(dir.to_owned(), |root| reader.path(dir, root))
}

fn project(reader: &mut Reader, config: &Value, dir: &str) {
    let root = root_of(reader, config, dir);
    let absolute_root = reader.absolute(&root, "");
    let regex = |value: &Value| match value {
        Value::Regex(regex) => Pattern::new(&regex.0, &regex.1).ok(),
        _ => Pattern::new(
            &value.as_text()?.replace("<rootDir>", &fancy_regex::escape(&absolute_root)),
            "",
        )
        .ok(),
    };
    let by_regex: Vec<Matcher> =
        reader.possible(config, "testRegex").iter().filter_map(regex).map(Matcher::Regex).collect();
    let (include, mut exclude) = match by_regex.is_empty() {
        // Jest matches the whole path, so `**/src/*.ts` also sees the folders above its root.
        true => {
            let globs = reader.texts(config, "testMatch");
            let base = if globs.iter().all(|glob| glob.trim_start_matches('!').starts_with("**")) {
                ""
            } else {
                &root
            };
            reader.globs(config, "testMatch", base, &USUAL)
        }
        false => (by_regex, Vec::new()),
    };
    for key in ["testPathIgnorePatterns", "modulePathIgnorePatterns"] {
        exclude.extend(Reader::certain(config, key).iter().filter_map(regex).map(Matcher::Regex));
    }
    let mut roots: Vec<String> =
        reader.texts(config, "roots").iter().map(|given| reader.path(&root, given)).collect();
    roots.extend(roots.is_empty().then(|| root.clone()));
    let name = [config.get("displayName"), config.get("displayName").get("name")]
        .iter()
        .find_map(|name| name.as_text().map(str::to_owned));
    reader.config.projects.push(Project { name, roots, include, exclude, ..Project::default() });
    reader.add_setup(config, &root, &SETUP_KEYS);

    if let Value::Object(mappings) = config.get("moduleNameMapper") {
        for (from, to) in &mappings.borrow().entries {
            for target in to.one_or_many().iter().filter_map(Value::as_text) {
                let target = target.replace("<rootDir>", &absolute_root);
                reader
                    .config
                    .aliases
                    .extend(Pattern::new(from, "").ok().map(|from| Alias::Whole(from, target)));
            }
        }
    }
    let transforms =
        config.get("transform").entries().into_iter().flatten().map(|(_, transform)| transform);
    reader.add_setup(
        &Value::object([("transform", Value::list(transforms))]),
        &root,
        &["transform"],
    );
    let folders =
        ["modulePaths", "moduleDirectories"].iter().flat_map(|key| Reader::certain(config, key));
    for folder in folders
        .filter(|folder| folder.as_text() != Some("node_modules"))
        .filter_map(|folder| Some(reader.absolute(&root, folder.as_text()?)))
        .collect::<Vec<_>>()
    {
        reader.config.aliases.extend(
            Pattern::new("^([^./].*)$", "")
                .ok()
                .map(|bare| Alias::Whole(bare, paths::join(&folder, "$1"))),
        );
    }
}
