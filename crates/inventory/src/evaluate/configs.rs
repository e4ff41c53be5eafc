//! Evaluates the functions with which packages make a runner's config.

use std::rc::Rc;

use super::{List, Machine, Object, Value};

/// This is deep enough for `test.browser.instances`, and it ends the merging of an object that holds
/// itself.
const MOST_MERGED_LEVELS: usize = 4;
/// These functions give back their first argument as the config, whichever package they come from.
const WRAPPERS: &[&str] = &[
    "defineProject",
    "defineWorkspace",
    "defineVitestConfig",
    "defineVitestProject",
    "defineWorkersConfig",
    "defineWorkersProject",
    "getViteConfig",
];
const NEXT_JEST: &[&str] =
    &["next/jest", "next/jest.js", "next/jest.default", "next/jest.js.default"];
/// This name stands for the function that `next/jest` gives back.
const MADE_BY_NEXT_JEST: &str = "next/jest()";

fn last_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

/// The presets of ts-jest only choose a transform.
fn is_ts_jest_preset(name: &str) -> bool {
    name.starts_with("ts-jest.create") && name.ends_with("Preset")
}

pub(super) fn is_known(name: &str) -> bool {
    WRAPPERS.contains(&last_part(name))
        || ["defineConfig", "mergeConfig"].contains(&last_part(name))
        || NEXT_JEST.contains(&name)
        || name == MADE_BY_NEXT_JEST
        || is_ts_jest_preset(name)
}

impl Machine<'_> {
    pub(super) fn config_made_by(&mut self, name: &str, arguments: &[Value]) -> Option<Value> {
        if NEXT_JEST.contains(&name) {
            return Some(Value::Foreign(MADE_BY_NEXT_JEST.into()));
        }
        if name == MADE_BY_NEXT_JEST {
            let own =
                self.called_if_function(arguments.first().cloned().unwrap_or(Value::Undefined));
            let added = Value::object([
                ("testPathIgnorePatterns", Value::texts(&["/.next/"])),
                ("moduleNameMapper", Value::object([])),
            ]);
            return Some(Value::Returning(Rc::new(merged(&added, &own))));
        }
        if is_ts_jest_preset(name) {
            return Some(Value::object([("transform", Value::object([]))]));
        }
        let configs = arguments.iter().cloned();
        match last_part(name) {
            "mergeConfig" => configs.take(2).reduce(|base, patch| merged(&base, &patch)),
            // Only Playwright's `defineConfig` takes more than one config.
            "defineConfig" => configs.reduce(|base, patch| patched(&base, &patch)),
            other if WRAPPERS.contains(&other) => arguments.first().cloned(),
            _ => None,
        }
    }

    /// A config may be a function that gives the config.
    pub fn called_if_function(&mut self, config: Value) -> Value {
        match config {
            Value::Closure(..) => self.invoke(&config, None),
            Value::Returning(result) => Value::clone(&result),
            _ => config,
        }
    }
}

/// Merges as Vite's `mergeConfig` does: objects merge key by key, and lists are joined.
pub(crate) fn merged(base: &Value, patch: &Value) -> Value {
    merged_to_depth(base, patch, MOST_MERGED_LEVELS)
}

fn merged_to_depth(base: &Value, patch: &Value, depth: usize) -> Value {
    let is_list = |value: &Value| match value {
        Value::Foreign(name) => name.starts_with("vitest/config."),
        _ => matches!(value, Value::List(_)),
    };
    let is_object = |value: &Value| matches!(value, Value::Object(_));
    if patch.is_nullish() {
        return base.clone();
    }
    if base.is_nullish() || depth == 0 {
        return patch.clone();
    }
    if is_list(base) || is_list(patch) {
        return joined(base, patch);
    }
    if let Value::Either(either) = patch {
        let with = |side: &Value| merged_to_depth(base, side, depth - 1);
        return Value::either(either.condition.clone(), with(&either.yes), with(&either.no));
    }
    let Value::Object(added) = patch else {
        // An unknown patch may change any key, but what is known of the base is still the best guess.
        let is_unknown_patch = is_object(base) && !patch.is_known();
        return if is_unknown_patch { Value::overlaid([base, patch]) } else { patch.clone() };
    };
    let mut whole = Object::default();
    whole.spread(base);
    whole.spread(patch);
    for (key, value) in &added.borrow().entries {
        whole.set(Rc::clone(key), merged_to_depth(&base.get(key), value, depth - 1));
    }
    whole.into()
}

/// Joins two lists. A side that is no list counts as one item, so that an unknown side is not lost.
fn joined(first: &Value, second: &Value) -> Value {
    let mut whole = List::default();
    for side in [first, second] {
        match side {
            Value::List(list) => {
                whole.items.extend(list.borrow().items.iter().take(super::MOST_PASSES).cloned());
                whole.is_open |=
                    list.borrow().is_open || list.borrow().items.len() > super::MOST_PASSES;
            }
            Value::Undefined | Value::Null => {}
            _ => {
                whole.items.push(side.clone());
                whole.is_open |= !side.is_known();
            }
        }
    }
    whole.into()
}

/// Merges as Playwright's `defineConfig` does: the patch replaces lists, except those of servers and
/// projects.
fn patched(base: &Value, patch: &Value) -> Value {
    let combined = Value::object([
        ("use", Value::overlaid([&base.get("use"), &patch.get("use")])),
        ("webServer", joined(&base.get("webServer"), &patch.get("webServer"))),
        ("projects", patched_projects(&base.get("projects"), &patch.get("projects"))),
    ]);
    Value::overlaid([base, patch, &combined])
}

/// A project of the patch is laid over the one of the same name, or else added.
fn patched_projects(base: &Value, patch: &Value) -> Value {
    let (Some(mut projects), Some(patches)) = (base.items(), patch.items()) else {
        return joined(base, patch);
    };
    for patch in patches {
        let is_namesake = |it: &&mut Value| {
            super::expressions::same(&it.get("name"), &patch.get("name")) == Some(true)
        };
        match projects.iter_mut().find(is_namesake) {
            Some(project) => {
                let options = Value::overlaid([&project.get("use"), &patch.get("use")]);
                *project = Value::overlaid([project, &patch, &Value::object([("use", options)])]);
            }
            None => projects.push(patch),
        }
    }
    Value::list(projects)
}
