use acm_base::{Error, ErrorCode, Result, paths, prose};
use acm_forest::{Layer, Package, Repository, forest};
use acm_inventory::{Inventory, ScanOptions, ScannedFile, Scanner};
use acm_survey::{Project, root_of};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::discover_packages::PackageRow;
use crate::call::Call;
use crate::operation::Operation;
use crate::paging::{Page, Paging};

pub(super) struct InventoryTests;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Request {
    /// Folder in the repository. Default: the package around it.
    cwd: Option<String>,
    /// An id from discover_packages.
    package_id: Option<String>,
    /// A path in the package, relative to cwd.
    package_path: Option<String>,
    /// Only this layer.
    layer_id: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Answer {
    summary: String,
    package: PackageRow,
    /// The test files of this page, by layer.
    inventory: Vec<Group>,
    #[serde(flatten)]
    page: Page,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Group {
    layer_id: String,
    tests: Vec<Test>,
}

#[derive(Clone, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Test {
    file: String,
    layer_id: String,
    titles: Vec<Title>,
}

#[derive(Clone, Hash, Serialize, JsonSchema)]
struct Title {
    kind: Kind,
    title: String,
}

#[derive(Clone, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Describe,
    Test,
}

impl Operation for InventoryTests {
    const NAME: &'static str = "inventory_tests";
    const TITLE: &'static str = "A package's tests";
    const DESCRIPTION: &'static str = "The test files that serve one package, by layer, with their titles: \
        templates to mirror. Runs nothing. Paged. If it fails, call discover_packages.";

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "packagePath": "plugins/cart" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        let (project, package) = find_package(call, &request)?;
        let layers: Vec<&Layer> = match &request.layer_id {
            Some(id) => vec![project.config.layer(id)?],
            None => project
                .config
                .layers
                .iter()
                .filter(|layer| layer.applies_in(project.repo.kind))
                .collect(),
        };
        let inventory = Inventory::new(&project.repo, &project.config, &project.store, call.cancel);
        let mut tests = Vec::new();
        for dir in folders_serving(&project, &package, &layers) {
            let scanner = Scanner::new(&project.repo, &project.store, call.cancel, &dir);
            for file in
                scanner.scan(&ScanOptions::default())?.iter().filter(|file| !file.tests.is_empty())
            {
                let layer = inventory
                    .layer_of_run(&file.path, file.framework)
                    .filter(|layer| layers.iter().any(|wanted| wanted.id == layer.id));
                let is_own = project.repo.package_of(&file.path).dir == package.dir;
                if let Some(layer) = layer.filter(|layer| is_own || !layer.is_neighbor()) {
                    tests.push(Test {
                        file: file.path.clone(),
                        layer_id: layer.id.clone(),
                        titles: titles(file),
                    });
                }
            }
        }
        tests.sort_by_key(|test| layers.iter().position(|layer| layer.id == test.layer_id));
        let summary = format!("{} for {}.", prose::count(tests.len(), "test file"), package.name);
        request.paging.over(call, tests.len(), &tests)?.fill_from(tests, |tests, page| {
            let group = |layer: &&Layer| Group {
                layer_id: layer.id.clone(),
                tests: tests.iter().filter(|test| test.layer_id == layer.id).cloned().collect(),
            };
            Answer {
                summary: summary.clone(),
                package: PackageRow::new(&project.repo, &package),
                inventory: layers.iter().map(group).collect(),
                page,
            }
        })
    }
}

/// The package and the folders of its suites, without those that lie inside another.
fn folders_serving(project: &Project, package: &Package, layers: &[&Layer]) -> Vec<String> {
    let mut all: Vec<String> =
        layers.iter().map(|layer| project.repo.tests_dir(package, layer)).collect();
    all.sort();
    all.dedup();
    all.iter()
        .filter(|dir| !all.iter().any(|outer| outer != *dir && paths::contains(outer, dir)))
        .cloned()
        .collect()
}

/// The titles of a file's suites and tests, in source order.
fn titles(file: &ScannedFile) -> Vec<Title> {
    let suites = file.suites.iter().map(|suite| (suite.line_start, Kind::Describe, &suite.title));
    let mut all: Vec<_> = suites
        .chain(file.tests.iter().map(|test| (test.line_start, Kind::Test, &test.title)))
        .collect();
    all.sort_by_key(|(line, ..)| *line);
    all.into_iter().map(|(_, kind, title)| Title { kind, title: title.clone() }).collect()
}

/// The package around `given`, which is the argument `packagePath`, or else around `cwd`.
fn package_around(call: &Call, project: &Project, given: Option<&str>) -> Result<Package> {
    let path = given.map_or(Ok(project.cwd.clone()), |given| {
        project.path_argument(call, "packagePath", given)
    })?;
    let (repo, package) = (&project.repo, project.repo.package_around(&path));
    let nearby = repo.packages_near(&package.dir, call.cancel);
    let is_listed = nearby.iter().any(|listed| listed.dir == package.dir);
    let holds_packages = nearby.iter().any(|listed| paths::contains(&package.dir, &listed.dir));
    if repo.absolute(&path).exists()
        && (is_listed || repo.has_manifest(&package.dir) && !holds_packages)
    {
        return Ok(package);
    }
    let ids: Vec<&str> = nearby.iter().map(|package| package.id.as_str()).collect();
    Err(Error::new(
        ErrorCode::NotFound,
        format!("There is no package at {}.", repo.absolute(&path).display()),
        format!("Pass a `packageId` from discover_packages, such as: {}.", prose::list(&ids, 5)),
    ))
}

fn find_package(call: &Call, request: &Request) -> Result<(Project, Package)> {
    let project = Project::open(call, request.cwd.as_deref(), None)?;
    let Some(id) = &request.package_id else {
        let package = package_around(call, &project, request.package_path.as_deref())?;
        return Ok((project, package));
    };

    let cwd = project.repo.absolute(&project.cwd);
    let forest = forest(&cwd, root_of(&cwd), &project.config);
    let named: Vec<&Repository> =
        forest.iter().filter(|repo| id.split(':').next() == Some(&repo.key)).collect();
    let repos = if named.is_empty() { forest.iter().collect() } else { named };
    let mut known: Vec<(&Repository, Package)> = Vec::new();
    for repo in repos {
        // A work item may belong to a folder with a manifest that no monorepo lists.
        let unlisted = id
            .split_once(':')
            .map(|(_, dir)| paths::normalize(dir))
            .filter(|dir| !dir.starts_with("..") && repo.has_manifest(dir));
        let packages = repo
            .packages_near("", call.cancel)
            .into_iter()
            .chain(unlisted.map(|dir| repo.package_at(&dir)));
        known.extend(packages.map(|package| (repo, package)));
    }
    match known.iter().find(|(_, package)| package.id == *id) {
        Some((repo, package)) => {
            Ok((Project::open(call, repo.absolute(&package.dir).to_str(), None)?, package.clone()))
        }
        None => Err(Error::unknown_name(
            "packageId",
            id,
            &known.iter().map(|(_, package)| package.id.as_str()).collect::<Vec<_>>(),
        )),
    }
}
