//! The facts that a browser spec starts from.

mod handles;
mod routes;
mod siblings;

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
    servers: Vec<(String, Option<String>)>,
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
            browser.base_urls.clone_from(&config.app.base_urls);
            browser.servers.clone_from(&config.app.servers);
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

    /// The files with locators that a spec imports, itself or through its fixtures. Files named like the source
    /// come first.
    fn page_objects(&self, choice: &Choice, spec: &str) -> Vec<String> {
        let imported = |path: &String| {
            let imports =
                self.store.get(path).map(|source| source.imports().to_vec()).unwrap_or_default();
            imports
                .iter()
                .filter_map(|import| self.inventory.resolve(path, &import.module))
                .collect::<Vec<_>>()
        };
        let mut files = imported(&spec.to_owned());
        let further: Vec<String> = files.iter().flat_map(imported).collect();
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
