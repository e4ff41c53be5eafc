//! Evaluates the globals and package functions whose results are known.

use std::rc::Rc;

use acm_base::paths;

use super::expressions::same;
use super::{MOST_PASSES, Machine, Object, Value, configs};
use crate::collect;

const BACKSTAGE_PROJECTS: &str = "@backstage/e2e-test-utils/playwright.generateProjects";
const KNOWN: &[&str] = &[
    "Array",
    "Array.from",
    "Array.isArray",
    "Boolean",
    "JSON.stringify",
    "Object.assign",
    "Object.entries",
    "Object.freeze",
    "Object.fromEntries",
    "Object.keys",
    "Object.values",
    "RegExp",
    "Set",
    "String",
    "URL",
    "path.dirname",
    "path.join",
    "path.resolve",
    "process.cwd",
    "require.resolve",
    "url.fileURLToPath",
    BACKSTAGE_PROJECTS,
];

pub(super) fn global(name: &str, variables: Option<&Value>) -> Value {
    match name {
        "process" if variables.is_some() => {
            let cwd = ("cwd", Value::Foreign("process.cwd".into()));
            Value::object(variables.map(|it| ("env", it.clone())).into_iter().chain([cwd]))
        }
        "undefined" => Value::Undefined,
        "NaN" => Value::Number(f64::NAN),
        "Infinity" => Value::Number(f64::INFINITY),
        _ => collect::named_api(name).unwrap_or_else(|| Value::Foreign(name.into())),
    }
}

pub(super) fn is_known(name: &str) -> bool {
    KNOWN.contains(&name) || configs::is_known(name)
}

impl Machine<'_> {
    pub(super) fn builtin(
        &mut self,
        name: &str,
        arguments: &[Value],
        scope: usize,
    ) -> Option<Value> {
        let first = arguments.first().unwrap_or(&Value::Undefined);
        let holes = |length: Value| {
            Some(vec![
                Value::Undefined;
                length.as_number().filter(|length| *length <= MOST_PASSES as f64)? as usize
            ])
        };
        let file = self.modules.repo.absolute_text(&self.source(scope).path);
        let entry_dir = paths::parent(&self.loaded[0].source.path);
        let cwd = self.modules.repo.absolute_text(self.cwd.as_deref().unwrap_or(entry_dir));
        Some(match name {
            "Array" if arguments.len() == 1 => Value::list(holes(first.clone())?),
            "Array.from" => {
                let items = first.items().or_else(|| holes(first.get("length")));
                Value::list(
                    arguments
                        .get(1)
                        .map_or(items.clone(), |callback| self.mapped(items, callback))?,
                )
            }
            "Array.isArray" if first.is_known() => Value::Bool(matches!(first, Value::List(_))),
            "Boolean" => Value::Bool(first.truth()?),
            "String" => Self::text_value(first.text()),
            "JSON.stringify" if arguments.len() == 1 => Self::text_value(collect::json_text(first)),
            "Object.freeze" | "url.fileURLToPath" => first.clone(),
            "Object.keys" => {
                Value::list(first.entries()?.into_iter().map(|(key, _)| Value::Text(key)))
            }
            "Object.values" => Value::list(first.entries()?.into_iter().map(|(_, value)| value)),
            "Object.entries" => Value::list(
                first
                    .entries()?
                    .into_iter()
                    .map(|(key, value)| Value::list([Value::Text(key), value])),
            ),
            "Object.fromEntries" => {
                let pairs = first
                    .items()?
                    .iter()
                    .map(|pair| Some((pair.get("0").text()?, pair.get("1"))))
                    .collect::<Option<Vec<_>>>()?;
                Value::object(pairs.iter().map(|(key, value)| (key.as_str(), value.clone())))
            }
            "Object.assign" => {
                let (Value::Object(target), mut merged) = (first, Object::default()) else {
                    return None;
                };
                arguments.iter().for_each(|source| merged.spread(source));
                self.effects += 1;
                target.replace(Object {
                    is_open: merged.is_open || !self.doubts.is_empty(),
                    ..merged
                });
                first.clone()
            }
            "Set" => {
                let items = first.items().filter(|items| {
                    items.len() <= MOST_PASSES && items.iter().all(Value::is_primitive)
                })?;
                let is_first = |&(index, item): &(usize, &Value)| {
                    items[..index].iter().all(|earlier| same(earlier, item) == Some(false))
                };
                Value::list(items.iter().enumerate().filter(is_first).map(|(_, item)| item.clone()))
            }
            "RegExp" => Value::Regex(Rc::new((
                first.as_text()?.to_owned(),
                arguments.get(1).and_then(Value::text).unwrap_or_default(),
            ))),
            "URL" => resolved(paths::parent(arguments.get(1)?.as_text()?), &arguments[..1])?,
            "require.resolve" if first.as_text()?.starts_with('.') => {
                resolved(paths::parent(&file), &arguments[..1])?
            }
            "require.resolve" => first.clone(),
            "path.resolve" => resolved(&cwd, arguments)?,
            "path.join" => paths::normalize(&Value::list(arguments.iter().cloned()).joined("/")?)
                .as_str()
                .into(),
            "path.dirname" => paths::parent(first.as_text()?).into(),
            "process.cwd" => cwd.as_str().into(),
            BACKSTAGE_PROJECTS => self.backstage_projects(),
            _ => self.config_made_by(name, arguments)?,
        })
    }

    /// Backstage makes a Playwright project of each package that has an `e2e-tests` folder.
    fn backstage_projects(&self) -> Value {
        let (repo, dir) = (self.modules.repo, paths::parent(&self.loaded[0].source.path));
        let packages = repo
            .packages_near(dir, self.modules.cancel)
            .into_iter()
            .filter(|package| paths::contains(dir, &package.dir));
        let suites = packages
            .map(|package| (repo.absolute(&package.dir).join("e2e-tests"), package.name))
            .filter(|(suite, _)| suite.is_dir());
        Value::list(suites.map(|(suite, name)| {
            Value::object([
                ("name", name.as_str().into()),
                ("testDir", (*suite.to_string_lossy()).into()),
            ])
        }))
    }
}

fn resolved(start: &str, steps: &[Value]) -> Option<Value> {
    let step = |path: String, next: &Value| {
        next.as_text().map(|next| {
            if next.starts_with('/') { next.to_owned() } else { paths::join(&path, next) }
        })
    };
    Some(paths::normalize(&steps.iter().try_fold(start.to_owned(), step)?).as_str().into())
}
