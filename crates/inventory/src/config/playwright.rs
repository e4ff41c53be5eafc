use super::reader::Reader;
use super::{App, Matcher, RunnerProject};
use crate::Pattern;
use crate::evaluate::{Machine, Value};
use crate::modules::Modules;

const USUAL: &str = "**/*.@(spec|test).?(c|m)[jt]s?(x)";

pub(super) fn read(reader: &mut Reader, config: &Value) {
    let dir = reader.config.dir.clone();
    let mut listed = reader.possible(config, "projects");
    if listed.is_empty() {
        listed.push(Value::object([]));
    }
    reader.config.app = app(config, &listed[0]);
    for entry in listed {
        // A project's own value replaces the config's.
        let owner = |key: &str| if entry.has_own(key) { &entry } else { config };
        let mut roots: Vec<String> = reader
            .texts(owner("testDir"), "testDir")
            .iter()
            .map(|given| reader.path(&dir, given))
            .collect();
        if roots.is_empty() {
            roots.push(dir.clone());
        }
        let mut wanted = reader.possible(owner("testMatch"), "testMatch");
        if wanted.is_empty() || owner("testMatch").get("testMatch").may_be_unset() {
            wanted.push(USUAL.into());
        }
        let include = anywhere(reader, &wanted);
        let exclude = anywhere(reader, &Reader::certain(owner("testIgnore"), "testIgnore"));
        let patterns = |key: &str| -> Vec<Pattern> {
            let regex = |value: Value| {
                if let Value::Regex(regex) = value {
                    Pattern::new(&regex.0, &regex.1).ok()
                } else {
                    None
                }
            };
            Reader::certain(owner(key), key).into_iter().filter_map(regex).collect()
        };
        let name = entry.get("name").as_text().map(str::to_owned);
        reader.config.projects.push(RunnerProject {
            name,
            roots,
            include,
            exclude,
            grep: patterns("grep"),
            grep_invert: patterns("grepInvert"),
            ..RunnerProject::default()
        });
    }
    reader.config.forbids_only = matches!(config.get("forbidOnly"), Value::Bool(true));
    reader.add_setup(config, &dir, &["globalSetup", "globalTeardown"]);
}

/// The app of the config at `path`, where just these variables are set.
pub(crate) fn app_under(modules: &Modules, path: &str, variables: &[(String, String)]) -> App {
    let mut machine = Machine::new(modules, None);
    let entries = variables.iter().map(|(name, value)| (name.as_str(), value.as_str().into()));
    machine.variables = Some(Value::object(entries));
    let module = machine.load(path);
    let config = machine.member(&module, "default");
    app(&config, config.get("projects").one_or_many().first().unwrap_or(&Value::Undefined))
}

/// Playwright puts `**/` before a glob.
fn anywhere(reader: &mut Reader, values: &[Value]) -> Vec<Matcher> {
    let widened = |value: &Value| match value.as_text() {
        Some(glob) if !glob.starts_with("**/") && !glob.starts_with('/') => {
            format!("**/{}", glob.trim_start_matches("./")).as_str().into()
        }
        _ => value.clone(),
    };
    reader.matchers("", &values.iter().map(widened).collect::<Vec<_>>())
}

fn app(config: &Value, project: &Value) -> App {
    let urls = |owner: &Value| {
        let mut urls = texts(&owner.get("use").get("baseURL"));
        urls.sort_by_key(|url| !url.starts_with('$'));
        urls
    };
    let server = |server: &Value| {
        let port = || Some(format!("http://localhost:{}", texts(&server.get("port")).pop()?));
        let command = texts(&server.get("command")).into_iter().next();
        (command.unwrap_or_else(|| "…".to_owned()), texts(&server.get("url")).pop().or_else(port))
    };
    let servers = alternatives(&config.get("webServer"));
    let own_urls = urls(project);
    App {
        base_urls: if own_urls.is_empty() { urls(config) } else { own_urls },
        servers: servers.iter().flat_map(Value::one_or_many).map(|each| server(&each)).collect(),
    }
}

fn alternatives(value: &Value) -> Vec<Value> {
    match value {
        Value::Either(either) => [alternatives(&either.yes), alternatives(&either.no)].concat(),
        Value::Undefined | Value::Null => Vec::new(),
        _ => vec![value.clone()],
    }
}

fn texts(value: &Value) -> Vec<String> {
    let text = |value: &Value| match value {
        Value::Foreign(name) => Some(format!("${}", name.strip_prefix("process.env.")?)),
        _ => value.text(),
    };
    alternatives(value).iter().filter_map(text).collect()
}
