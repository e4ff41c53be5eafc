//! The facts that a browser spec starts from.

mod handles;
mod routes;
mod siblings;
mod start;

use acm_base::{paths, prose};
use acm_source::Source;
use serde::Serialize;

use self::handles::Handles;
pub(crate) use self::routes::Route;
use self::siblings::Elsewhere;
use crate::layer_folder::{topic, words};
use crate::{Choice, Planner};

const MOST_PAGE_OBJECTS: usize = 4;
/// A config can have dozens of projects and folders, and a brief needs only a sample of each.
const MOST_PROJECTS: usize = 6;
const MOST_TEST_FOLDERS: usize = 3;

#[derive(Default, Serialize)]
pub(crate) struct Browser {
    config: Option<String>,
    /// Whether a command must name the config, because Playwright does not find it by itself.
    is_named: bool,
    base_urls: Vec<String>,
    pub servers: Vec<(String, Option<String>)>,
    /// The line that starts the first of those by hand, with the variables of the command.
    start: Option<String>,
    /// The addresses at which the spec to mirror starts.
    visited: Vec<String>,
    projects: String,
    test_dirs: Vec<String>,
    title_filter: Option<String>,
    /// No project runs the spec until the config names it.
    is_left_out: bool,
    pub routes: Vec<Route>,
    handles: Handles,
    page_objects: Vec<String>,
    elsewhere: Elsewhere,
}

fn is_page_object(source: &Source) -> bool {
    ["getBy", ".locator("].iter().any(|sign| source.text.contains(sign))
}

impl Planner<'_> {
    pub(crate) fn browser(&self, choice: &Choice, output: &str, template: Option<&str>) -> Browser {
        let config_path = self.repo.config_of_specs(&choice.subject.package, choice.layer);
        let mut browser = Browser {
            config: config_path.map(str::to_owned),
            is_named: config_path.is_some_and(|path| paths::stem(path) != "playwright.config"),
            routes: self.routes(choice.subject),
            handles: self.handles(choice),
            page_objects: template.map(|spec| self.page_objects(choice, spec)).unwrap_or_default(),
            visited: template.map(|spec| self.visited_by(spec)).unwrap_or_default(),
            elsewhere: self.elsewhere(choice.subject),
            ..Browser::default()
        };
        let configs =
            config_path.map(|path| self.inventory.configs(paths::parent(path))).unwrap_or_default();
        if let Some(config) =
            configs.iter().find(|config| Some(config.path.as_str()) == config_path)
        {
            let absolute = self.repo.absolute_text(output);
            let projects = config.projects_running(output, &absolute);
            let names: Vec<String> =
                projects.iter().flatten().map(|name| prose::code(name)).collect();
            let start = self.start_for(&choice.subject.path, &config.path, output);
            let variables = start.map(|it| it.variables).unwrap_or_default();
            let known =
                (!variables.is_empty()).then(|| self.inventory.app_under(&config.path, &variables));
            let app = known.as_ref().unwrap_or(&config.app);
            browser.base_urls.clone_from(&app.base_urls);
            // The config is read with the folders of this machine.
            let folder = format!("{}/", self.repo.absolute_text(&config.dir).trim_end_matches('/'));
            let shortened = |(line, url): &(String, Option<String>)| {
                (line.replace(&folder, "$PWD/"), url.clone())
            };
            browser.servers = app.servers.iter().map(shortened).collect();
            let settings = variables
                .iter()
                .map(|(name, value)| format!("{name}={} ", prose::shell_word(value)));
            let line = browser.servers.first().map(|it| &it.0).filter(|line| !line.contains('…'));
            browser.start = line.map(|line| settings.collect::<String>() + line);
            browser.projects = prose::list(&names, MOST_PROJECTS);
            browser.test_dirs = config
                .test_dirs()
                .iter()
                .take(MOST_TEST_FOLDERS)
                .map(|dir| paths::display(dir).to_owned())
                .collect();
            browser.title_filter = config.title_filter(output, &absolute);
            browser.is_left_out = self.would_run(choice, output) == Some(false);
        }
        browser
    }

    fn imported_by(&self, path: &str) -> Vec<String> {
        let imports =
            self.store.get(path).map(|source| source.imports().to_vec()).unwrap_or_default();
        imports.iter().filter_map(|import| self.inventory.resolve(path, &import.module)).collect()
    }

    /// The paths that a spec and its helpers spell out for `goto`.
    fn visited_by(&self, spec: &str) -> Vec<String> {
        let files = [vec![spec.to_owned()], self.imported_by(spec)].concat();
        let mut found = Vec::new();
        for source in files.iter().filter_map(|path| self.store.get(path).ok()) {
            let arguments =
                source.text.split(".goto(").skip(1).filter_map(|rest| rest.split(')').next());
            let paths = arguments.filter_map(|text| text.split(['\'', '"']).nth(1));
            found.extend(paths.filter(|it| it.starts_with('/')).map(str::to_owned));
        }
        found.sort();
        found.dedup();
        found.truncate(MOST_TEST_FOLDERS);
        found
    }

    /// The files with locators that a spec imports, itself or through its fixtures. Files named like the source
    /// come first.
    fn page_objects(&self, choice: &Choice, spec: &str) -> Vec<String> {
        let mut files = self.imported_by(spec);
        let further: Vec<String> = files.iter().flat_map(|it| self.imported_by(it)).collect();
        for file in further {
            if !files.contains(&file) {
                files.push(file);
            }
        }
        files.retain(|path| self.store.get(path).is_ok_and(|source| is_page_object(&source)));
        let ours = topic(&choice.subject.path);
        files.sort_by_key(|path| {
            let is_page = path.to_lowercase().contains("page");
            (std::cmp::Reverse(words(paths::stem(path)).intersection(&ours).count()), !is_page)
        });
        files.dedup();
        files.truncate(MOST_PAGE_OBJECTS);
        files
    }
}
