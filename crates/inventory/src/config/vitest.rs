use super::Project;
use super::reader::{Reader, usual};
use crate::Pattern;
use crate::evaluate::{Object, Value};
use crate::modules::Alias;

pub(super) fn read(reader: &mut Reader, config: &Value) {
    let (dir, test) = (reader.config.dir.clone(), config.get("test"));
    // A `vitest.workspace` file exports the list itself.
    let owner = if matches!(config, Value::List(_)) {
        Value::object([("projects", config.clone())])
    } else {
        test.clone()
    };
    let listed =
        [reader.possible(&owner, "projects"), reader.possible(&owner, "workspace")].concat();
    if listed.is_empty() {
        return project(reader, config, &dir);
    }
    reader.add_setup(&test, &dir, &["setupFiles", "globalSetup"]);
    aliases(reader, config, &dir);
    for entry in listed {
        let Some(glob) = entry.as_text() else {
            project(reader, &inheriting(config, &entry), &dir);
            continue;
        };
        let folders = reader.files.repo.folders_matching("", &reader.path(&dir, glob)).into_iter();
        for folder in folders
            .filter(|folder| !super::discover::has_vitest_config(reader.files, folder))
            .collect::<Vec<_>>()
        {
            let name = reader.files.repo.package_at(&folder).name;
            project(
                reader,
                &Value::object([("test", Value::object([("name", name.as_str().into())]))]),
                &folder,
            );
        }
    }
}

/// `extends: true` takes the root's options.
fn inheriting(root: &Value, entry: &Value) -> Value {
    if !matches!(entry.get("extends"), Value::Bool(true)) {
        return entry.clone();
    }
    let mut test = Object::default();
    [root, entry].iter().for_each(|config| test.spread(&config.get("test")));
    Value::object([
        ("test", test.into()),
        ("root", entry.get("root")),
        ("resolve", entry.get("resolve")),
    ])
}

fn project(reader: &mut Reader, config: &Value, dir: &str) {
    let test = config.get("test");
    let folder = |reader: &Reader, base: &str, value: Value| {
        value.as_text().map(|given| reader.path(base, given))
    };
    let root = folder(reader, dir, test.get("root"))
        .or_else(|| folder(reader, dir, config.get("root")))
        .unwrap_or_else(|| dir.to_owned());
    let base = folder(reader, &root, test.get("dir")).unwrap_or_else(|| root.clone());
    let (include, mut exclude) = reader.globs(&test, "include", &base, &["**/*.{test,spec}.{ext}"]);
    for glob in Reader::certain(&test, "exclude").iter().filter_map(Value::as_text) {
        // Excluding a folder excludes what is in it.
        exclude
            .extend(reader.matchers(&base, &[glob.into(), format!("{glob}/**").as_str().into()]));
    }
    if test.get("exclude").is_nullish() && reader.config.major.is_some_and(|major| major < 4) {
        exclude.push(usual(&base, "**/{dist,cypress}/**"));
    }
    let name = [test.get("name"), test.get("name").get("label")]
        .iter()
        .find_map(|name| name.as_text().map(str::to_owned));
    reader.config.projects.push(Project {
        name,
        roots: vec![String::new()],
        include,
        exclude,
        ..Project::default()
    });
    reader.config.forbids_only |= matches!(test.get("allowOnly"), Value::Bool(false));
    reader.add_setup(&test, &root, &["setupFiles", "globalSetup"]);
    aliases(reader, config, &root);
}

fn aliases(reader: &mut Reader, config: &Value, root: &str) {
    for given in [config.get("test").get("alias"), config.get("resolve").get("alias")] {
        let pairs: Vec<(Value, Value)> = match &given {
            Value::Object(object) => object
                .borrow()
                .entries
                .iter()
                .map(|(from, to)| (Value::Text(from.clone()), to.clone()))
                .collect(),
            Value::List(list) => list
                .borrow()
                .items
                .iter()
                .map(|alias| (alias.get("find"), alias.get("replacement")))
                .collect(),
            _ => Vec::new(),
        };
        for (from, to) in pairs {
            let Some(to) = to.as_text() else { continue };
            // Vite reads `/src` from the project's root.
            let is_local = to.starts_with("./")
                || to.starts_with('/')
                    && !std::path::Path::new(to).starts_with(&reader.files.repo.root);
            let to = if is_local {
                reader.absolute(root, to.trim_start_matches('/'))
            } else {
                to.to_owned()
            };
            reader.config.aliases.extend(match &from {
                Value::Regex(regex) => {
                    Pattern::new(&regex.0, &regex.1).ok().map(|pattern| Alias::Part(pattern, to))
                }
                _ => from.as_text().map(|from| Alias::Prefix(from.to_owned(), to)),
            });
        }
    }
}
