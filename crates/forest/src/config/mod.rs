//! Lays the user's config over the defaults. The config is read anew on every call.

mod dismissing;
mod file;
mod ignore;
mod layer;
mod search;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use acm_base::text::{self, MIB};
use acm_base::{Boundary, Error, Globs, Result, Warning, WarningCode, paths, prose};
use encoding_rs::{UTF_8, WINDOWS_1252};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde::{Deserialize, Serialize};
use serde_yaml::Value;

pub use self::dismissing::Dismissal;
use self::file::{DismissedFault, Document, ForestRow};
use self::ignore::DefaultIgnore;
pub use self::ignore::IgnoreList;
pub use self::layer::{Layer, LayerMatch, Locate};
pub(crate) use self::search::MAX_FOLDERS_UP;
use crate::RepoKind;

static DEFAULTS: LazyLock<Result<(Document, DefaultIgnore)>> = LazyLock::new(|| {
    let ignore = serde_yaml::from_str(include_str!("../../../../config/default-ignore.yaml"))
        .map_err(Error::internal)?;
    Ok((file::parse(include_str!("../../../../config/defaults.yaml"), "defaults.yaml")?, ignore))
});

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlaywrightMcp {
    pub enabled: bool,
    pub server_name: String,
    pub testing_caps: bool,
}

#[derive(Debug)]
pub(crate) struct ListedRepository {
    pub key: String,
    pub root: PathBuf,
    pub kind: RepoKind,
}

#[derive(Debug)]
pub struct Config {
    /// This is `None` if there is no config file, and only the defaults apply.
    pub path: Option<PathBuf>,
    /// This is empty if the forest is to be detected.
    pub(crate) forest: Vec<ListedRepository>,
    pub(crate) test_commands: BTreeMap<String, String>,
    pub(crate) disposable: Vec<String>,
    pub dismissed_faults: Vec<Dismissal>,
    pub patch_target: f64,
    pub report_names: Vec<String>,
    ignore: Option<Globs>,
    default_ignore: &'static DefaultIgnore,
    pub playwright_mcp: PlaywrightMcp,
    pub disabled_layers: Vec<String>,
    /// These are the enabled layers: first the built-in ones, then the user's.
    pub layers: Vec<Layer>,
    pub warnings: Vec<Warning>,
}

impl Config {
    pub fn load(cwd: &Path, boundary: &Boundary) -> Result<Self> {
        let Some(path) = search::find(cwd) else { return Self::parse("", &cwd.join("none")) };
        let bytes = boundary.read_bytes(&path, MIB).map_err(|error| {
            if error.kind() == std::io::ErrorKind::FileTooLarge {
                return file::past_limit(&path.display().to_string(), &error.to_string());
            }
            let hint =
                format!("Make it a readable YAML file, or point {} at one.", search::VARIABLE);
            file::invalid(
                &path.display().to_string(),
                None,
                &format!("it cannot be read: {error}"),
                &hint,
            )
        })?;
        let (mut text, is_malformed) = text::decode_as(UTF_8, &bytes);
        let mut warnings = Vec::new();
        // Version 0.2 opened a config in this encoding, and a stored config must open in every later one.
        if is_malformed {
            text = text::decode_as(WINDOWS_1252, &bytes).0;
            let message = "It is not UTF-8, so it was read as Windows-1252. Save it as UTF-8.";
            warnings.push(Warning::about(
                path.display().to_string(),
                WarningCode::ConfigNotUtf8,
                message,
            ));
        }
        let mut config = Self { path: Some(path.clone()), ..Self::parse(&text, &path)? };
        config.warnings.extend(warnings);
        Ok(config)
    }

    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let (defaults, default_ignore) = DEFAULTS.as_ref().map_err(Clone::clone)?;
        if let Some(cause) = crate::yaml::excess(text) {
            return Err(file::past_limit(&name, &cause));
        }
        let mut user = file::parse(text, &name)?;
        let mut layers = merged_layers(defaults, &user, text, &name)?;
        let mut dropped = |message| {
            user.warnings.push(Warning::about(&name, WarningCode::ConfigEntryDropped, message))
        };

        let (given, default) = (user.file, &defaults.file);
        let ids: Vec<&str> = layers.iter().map(|layer| layer.id.as_str()).collect();
        for unknown in given.disabled_layers.iter().filter(|id| !ids.contains(&id.as_str())) {
            let nearest = prose::nearest(unknown, &ids).unwrap_or_default();
            dropped(format!(
                "`disabledLayers` names `{unknown}`, which is no layer. Did you mean `{nearest}`?"
            ));
        }
        layers.retain(|layer| !given.disabled_layers.contains(&layer.id));
        let folder = path.parent().unwrap_or(path);
        let forest = given
            .forest
            .iter()
            .filter_map(|row| listed_repository(row, folder, &mut dropped))
            .collect();

        let (mcp, default_mcp) = (given.playwright_mcp, &default.playwright_mcp);
        Ok(Self {
            path: None,
            forest,
            test_commands: test_commands(given.test_commands, &name)?,
            disposable: disposable(given.disposable, &name)?,
            dismissed_faults: dismissed_faults(given.dismissed_faults, &name)?,
            patch_target: given
                .coverage
                .targets
                .patch
                .or(default.coverage.targets.patch)
                .unwrap_or_default(),
            report_names: given
                .coverage
                .report_names
                .or_else(|| default.coverage.report_names.clone())
                .unwrap_or_default(),
            ignore: given.coverage.ignore,
            default_ignore,
            playwright_mcp: PlaywrightMcp {
                enabled: mcp.enabled.or(default_mcp.enabled).unwrap_or_default(),
                server_name: mcp
                    .server_name
                    .or_else(|| default_mcp.server_name.clone())
                    .unwrap_or_default(),
                testing_caps: mcp.testing_caps.or(default_mcp.testing_caps).unwrap_or_default(),
            },
            disabled_layers: given.disabled_layers,
            layers,
            warnings: user.warnings,
        })
    }

    /// Gives the schema of the YAML file, for editors.
    pub fn schema() -> schemars::Schema {
        let without_format =
            RecursiveTransform(|schema: &mut schemars::Schema| drop(schema.remove("format")));
        SchemaSettings::draft07()
            .with_transform(without_format)
            .into_generator()
            .into_root_schema_for::<file::File>()
    }

    pub fn layer(&self, id: &str) -> Result<&Layer> {
        if self.disabled_layers.iter().any(|disabled| disabled == id) {
            return Err(Error::invalid_input(
                format!("The layer `{id}` is disabled."),
                "Take it out of `disabledLayers` in the config.",
            ));
        }
        let ids: Vec<&str> = self.layers.iter().map(|layer| layer.id.as_str()).collect();
        self.layers
            .iter()
            .find(|layer| layer.id == id)
            .ok_or_else(|| Error::unknown_name("layerId", id, &ids))
    }

    /// Whether this layer's tests are explored with Playwright MCP before they are written.
    pub fn uses_playwright_mcp(&self, layer: &Layer) -> bool {
        layer.playwright_mcp && self.playwright_mcp.enabled
    }
}

fn dismissed_faults(given: Vec<DismissedFault>, name: &str) -> Result<Vec<Dismissal>> {
    let entry = |(index, entry): (usize, DismissedFault)| {
        let mut ids = entry.ids;
        ids.extend(Some(entry.id).filter(|id| !id.is_empty()));
        let keys = [("file", &entry.file), ("id", &ids.concat()), ("reason", &entry.reason)];
        if let Some((key, _)) = keys.iter().find(|(_, value)| value.trim().is_empty()) {
            let cause = format!("entry {} of `dismissedFaults` has no `{key}`", index + 1);
            let hint =
                "Give the fault's `file` and `id`, and the `reason` why no test needs to catch it.";
            return Err(file::invalid(name, None, &cause, hint));
        }
        Ok(Dismissal { file: paths::normalize(&entry.file), ids, reason: entry.reason })
    };
    given.into_iter().enumerate().map(entry).collect()
}

fn disposable(given: Vec<String>, name: &str) -> Result<Vec<String>> {
    let is_host = |host: &str| {
        let is_bracketed = host.starts_with('[') && host.ends_with(']');
        is_bracketed || !host.is_empty() && !host.contains([':', '/', '@', '*', ' '])
    };
    let is_server = |entry: &str| {
        let has_port = |(host, port): (&str, &str)| {
            is_host(host) && (port == "*" || port.parse::<u16>().is_ok())
        };
        entry.starts_with(['/', '\\']) || entry.rsplit_once(':').is_some_and(has_port)
    };
    // The entry is not quoted, since it may be an address with a password in it.
    let Some(index) = given.iter().position(|entry| !is_server(entry)) else { return Ok(given) };
    let cause = format!("entry {} of `disposable` names no server", index + 1);
    let hint = "Write `host:port` as in `localhost:5432`, `host:*` for any port, or the whole path of a socket.";
    Err(file::invalid(name, None, &cause, hint))
}

fn test_commands(given: BTreeMap<String, String>, name: &str) -> Result<BTreeMap<String, String>> {
    let entry = |(folder, command): (String, String)| {
        let dir = paths::normalize(&folder);
        if dir.starts_with('/') || dir.starts_with("..") || command.trim().is_empty() {
            let cause = format!("`testCommands` cannot use its entry for `{folder}`");
            let hint =
                "Give a folder relative to the repository's root, or `.`, and a command for it.";
            return Err(file::invalid(name, None, &cause, hint));
        }
        Ok((dir, command))
    };
    given.into_iter().map(entry).collect()
}

fn merged_layers(
    defaults: &Document,
    user: &Document,
    text: &str,
    name: &str,
) -> Result<Vec<Layer>> {
    let mut layers = defaults.file.layers.clone();
    let mut trees: Vec<Value> =
        (0..layers.len()).map(|index| defaults.tree["layers"][index].clone()).collect();
    for (index, given) in user.file.layers.iter().enumerate() {
        let patch = &user.tree["layers"][index];
        if given.id.is_empty() {
            let line =
                text.lines().position(|line| line.starts_with("layers")).map(|index| index + 1);
            return Err(file::invalid(
                name,
                line,
                &format!("layers[{index}] has no `id`"),
                "Give every layer an `id`.",
            ));
        }
        let directory = given
            .locate
            .as_ref()
            .and_then(|locate| locate.directory.as_deref())
            .map(paths::normalize);
        if directory
            .is_some_and(|directory| directory.starts_with('/') || directory.starts_with(".."))
        {
            let cause =
                format!("the `locate.directory` of layer `{}` leaves the repository", given.id);
            return Err(file::invalid(
                name,
                None,
                &cause,
                "Give a folder relative to the repository's root.",
            ));
        }
        let is_placed_by_user = given.locate.is_some();
        match layers.iter().position(|layer| layer.id == given.id) {
            Some(known) => {
                file::overlay(&mut trees[known], patch);
                let patched = Layer::deserialize(&trees[known]).map_err(Error::internal)?;
                layers[known] =
                    Layer { is_custom: layers[known].is_custom, is_placed_by_user, ..patched };
            }
            None => {
                trees.push(patch.clone());
                layers.push(Layer { is_custom: true, is_placed_by_user, ..given.clone() });
            }
        }
    }
    for layer in layers.iter_mut().filter(|layer| layer.title.is_empty()) {
        layer.title = layer.id.clone();
    }
    Ok(layers)
}

fn listed_repository(
    row: &ForestRow,
    folder: &Path,
    dropped: &mut impl FnMut(String),
) -> Option<ListedRepository> {
    let found = search::expand(&row.path).and_then(|path| {
        let root = paths::canonical(&folder.join(&path))
            .ok()
            .filter(|root| root.is_dir() && !row.path.is_empty());
        root.ok_or_else(|| "there is no such folder".to_owned())
    });
    let root = found
        .map_err(|why| dropped(format!("The forest path `{}` is left out: {why}.", row.path)))
        .ok()?;
    let kind = row.kind.as_deref().map_or(RepoKind::Generic, |kind| {
        RepoKind::deserialize(Value::from(kind)).unwrap_or_else(|error| {
            dropped(format!("`{}` counts as generic: {error}.", row.path));
            RepoKind::Generic
        })
    });
    let key = row.key.clone().or_else(|| Some(root.file_name()?.to_string_lossy().into_owned()))?;
    Some(ListedRepository { key, root, kind })
}
