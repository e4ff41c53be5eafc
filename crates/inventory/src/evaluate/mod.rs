//! Works out what a test file or a runner config declares, by following its code with values that may be
//! unknown. It is no JavaScript engine: it reads no environment, calls no package, and stops at fixed
//! limits. Whatever it cannot know stays [`Value::Unknown`].

mod builtins;
mod calls;
mod configs;
mod expressions;
mod methods;
mod statements;
mod value;

use std::collections::HashMap;
use std::sync::Arc;

use acm_base::{paths, prose};
use acm_runners::Runner;
use acm_source::script::{Expr, Origin, Script};
use acm_source::{Source, Span, is_script};

pub(crate) use self::configs::merged;
pub(crate) use self::value::{List, Object, Value};
use crate::collect::{self, Tree};
use crate::modules::{Modules, read_json};

/// This is far more than a real test file takes, and it ends nested loops that would run for minutes.
const MOST_STEPS: usize = 2_000_000;
/// Calls and imports nest at most this deep, so that endless recursion cannot overflow our own stack.
const MOST_DEPTH: usize = 48;
/// One loop or table is followed for this many rows. A longer one gets a single record, which keeps answers
/// small.
pub(crate) const MOST_PASSES: usize = 1_000;
/// A spread or `concat` may join several full tables. The limit stops a list that doubles in a loop.
const MOST_ITEMS: usize = 10 * MOST_PASSES;
/// No title or path is this long. The limit stops a text that doubles in a loop.
const MOST_TEXT_BYTES: usize = 20_000;

/// Why the code being followed may not run, or may run any number of times.
#[derive(Clone, Debug)]
pub(crate) enum Doubt {
    Condition(Option<String>),
    Loop,
}

#[derive(Clone)]
enum Slot {
    Value(Value),
    Import(Origin),
    /// The constant needs another file, which is read only when the constant is used.
    Deferred(Arc<Expr>),
}

struct Scope {
    parent: Option<usize>,
    module: usize,
    names: HashMap<String, Slot>,
    doubts: usize,
}

struct Module {
    source: Arc<Source>,
    scope: usize,
    /// This is the value of CommonJS's `module`.
    record: Value,
}

pub(crate) struct Machine<'a> {
    pub modules: &'a Modules<'a>,
    pub tree: Tree,
    pub doubts: Vec<Doubt>,
    /// The runner starts in this folder. If it is not known, the folder of the first file stands in.
    pub cwd: Option<String>,
    /// If this is set, it is `process.env`. Otherwise any variable may be set.
    pub variables: Option<Value>,
    scopes: Vec<Scope>,
    loaded: Vec<Module>,
    steps: usize,
    depth: usize,
    /// This counts the changes to lists, objects and the tree. Code that made one must not be evaluated
    /// again.
    pub effects: usize,
    /// This is `Some` while other files must not be read, and turns true once one was needed.
    needs_import: Option<bool>,
}

impl<'a> Machine<'a> {
    /// `framework` is the runner assumed until an import names one.
    pub fn new(modules: &'a Modules<'a>, framework: Option<Runner>) -> Self {
        Self {
            modules,
            tree: Tree::new(framework),
            doubts: Vec::new(),
            cwd: None,
            variables: None,
            scopes: Vec::new(),
            loaded: Vec::new(),
            steps: 0,
            depth: 0,
            effects: 0,
            needs_import: None,
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps > MOST_STEPS
    }

    pub fn exhaust(&mut self) {
        self.steps = MOST_STEPS + 1;
    }

    /// Follows a file's top level, once.
    pub fn load(&mut self, path: &str) -> Value {
        if let Some(known) = self.loaded.iter().position(|module| module.source.path == path) {
            return Value::Module(known);
        }
        if paths::extension(path) == "json" {
            return read_json(self.modules.store, path)
                .as_ref()
                .map_or(Value::Unknown, Value::from);
        }
        if !is_script(path) || self.depth >= MOST_DEPTH {
            return Value::Unknown;
        }
        let Ok(source) = self.modules.store.get(path) else { return Value::Unknown };
        let Ok(script) = source.script() else {
            return Value::Unknown;
        };
        let (module, scope) = (self.loaded.len(), self.scopes.len());
        let (file, exports) = (self.modules.repo.absolute_text(path), Value::object([]));
        let (record, dir) =
            (Value::object([("exports", exports.clone())]), Value::from(paths::parent(&file)));
        // Vitest sets this only in the file whose tests it is collecting.
        let is_collected = module == 0 && self.tree.framework == Some(Runner::Vitest);
        let vitest = if is_collected { collect::module_api(self, "vitest") } else { None };
        let meta = Value::object([
            ("vitest", vitest.unwrap_or(Value::Undefined)),
            ("dirname", dir.clone()),
            ("filename", file.as_str().into()),
            ("url", file.as_str().into()),
        ]);
        let given = [
            ("module", record.clone()),
            ("exports", exports),
            ("__dirname", dir),
            ("__filename", file.as_str().into()),
            ("import.meta", meta),
        ];
        let mut names: HashMap<String, Slot> =
            given.map(|(name, value)| (name.to_owned(), Slot::Value(value))).into();
        names.extend(
            script
                .bindings
                .iter()
                .map(|(name, origin)| (name.clone(), Slot::Import(origin.clone()))),
        );
        self.scopes.push(Scope { parent: None, module, names, doubts: 0 });
        self.loaded.push(Module { source: Arc::clone(&source), scope, record });

        // A module runs once and for certain, even if the code that first needs it is in doubt.
        let doubts = std::mem::take(&mut self.doubts);
        self.depth += 1;
        script.side_effects.iter().for_each(|specifier| drop(self.import(specifier, scope)));
        self.block(&script.body, scope);
        self.depth -= 1;
        self.doubts = doubts;
        Value::Module(module)
    }

    fn import(&mut self, specifier: &str, scope: usize) -> Value {
        if let Some(api) = collect::module_api(self, specifier) {
            return api;
        }
        match self.modules.resolve(&self.source(scope).path, specifier).files.first() {
            None => Value::Foreign(specifier.trim_start_matches("node:").into()),
            Some(_) if self.needs_import.is_some() => {
                self.needs_import = Some(true);
                Value::Unknown
            }
            Some(file) => self.load(file),
        }
    }

    fn origin(&mut self, origin: &Origin, scope: usize) -> Value {
        match origin {
            Origin::Local(name) => self.lookup(name, scope),
            Origin::Module(specifier, name) => {
                match (self.import(specifier, scope), name.as_deref()) {
                    (module @ (Value::Module(_) | Value::Api(_)), Some(name)) => {
                        self.member(&module, name)
                    }
                    (whole, None | Some("default")) => whole,
                    (whole, Some(name)) => whole.get(name),
                }
            }
        }
    }

    /// Gives an export's value, or `None` if the module has no such export.
    fn export(&mut self, module: usize, name: &str, seen: &mut Vec<usize>) -> Option<Value> {
        if seen.contains(&module) || self.depth >= MOST_DEPTH {
            return None;
        }
        seen.push(module);
        let (source, scope) = (Arc::clone(&self.loaded[module].source), self.loaded[module].scope);
        let script: &Script = source.script().ok()?;
        if self.is_common_js(module) {
            let exports = self.loaded[module].record.get("exports");
            let value = if name == "default" { exports } else { self.member(&exports, name) };
            return Some(value).filter(|value| !matches!(value, Value::Undefined));
        }
        self.depth += 1;
        let mut foreign = None;
        let found = match script.exports.iter().find(|(exported, _)| exported == name) {
            Some((_, origin)) => Some(self.origin(origin, scope)),
            None => script.star_exports.iter().find_map(|specifier| {
                match self.import(specifier, scope) {
                    Value::Module(other) => self.export(other, name, seen),
                    package => {
                        foreign = Some(self.member(&package, name));
                        None
                    }
                }
            }),
        };
        self.depth -= 1;
        found.or(foreign)
    }

    pub fn member(&mut self, object: &Value, key: &str) -> Value {
        match object {
            Value::Module(module) => self.export(*module, key, &mut Vec::new()).unwrap_or_default(),
            Value::Api(api) => api.member(key),
            Value::Either(either) => Value::either(
                either.condition.clone(),
                self.member(&either.yes, key),
                self.member(&either.no, key),
            ),
            data => data.get(key),
        }
    }

    pub fn scope_in(&mut self, parent: usize) -> usize {
        self.scopes.push(Scope {
            parent: Some(parent),
            module: self.scopes[parent].module,
            names: HashMap::new(),
            doubts: self.doubts.len(),
        });
        self.scopes.len() - 1
    }

    pub fn define(&mut self, name: &str, value: Value, scope: usize) {
        self.scopes[scope].names.insert(name.to_owned(), Slot::Value(value));
    }

    fn scope_of(&self, name: &str, scope: usize) -> Option<usize> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
            .find(|&scope| self.scopes[scope].names.contains_key(name))
    }

    pub fn lookup(&mut self, name: &str, scope: usize) -> Value {
        let Some(home) = self.scope_of(name, scope) else {
            return builtins::global(name, self.variables.as_ref());
        };
        let slot = self.scopes[home].names[name].clone();
        let value = match &slot {
            Slot::Value(value) => return value.clone(),
            Slot::Deferred(_) if self.needs_import.is_some() => {
                self.needs_import = Some(true);
                return Value::Unknown;
            }
            Slot::Import(origin) if self.needs_import.is_some() => {
                return self.origin(origin, home);
            }
            Slot::Import(origin) => {
                // The name is unknown while its import is followed, which ends a cycle.
                self.define(name, Value::Unknown, home);
                self.origin(origin, home)
            }
            Slot::Deferred(initial) => {
                self.define(name, Value::Unknown, home);
                self.evaluate(initial, home)
            }
        };
        self.define(name, value.clone(), home);
        value
    }

    /// Looks a name up like `lookup`, but gives an unknown value where that would read another file.
    pub fn peek(&mut self, name: &str, scope: usize) -> Value {
        let outer = self.needs_import.replace(false);
        let value = self.lookup(name, scope);
        self.needs_import = outer;
        value
    }

    /// Whether `name` is imported, and not a global or declared here.
    pub fn is_imported(&self, name: &str, scope: usize) -> bool {
        self.source(scope)
            .script()
            .is_ok_and(|script| script.bindings.iter().any(|(local, _)| local == name))
    }

    pub fn source(&self, scope: usize) -> &Arc<Source> {
        &self.loaded[self.scopes[scope].module].source
    }

    /// Whether `scope` lies in the file that was loaded first.
    pub fn is_in_entry(&self, scope: usize) -> bool {
        self.scopes[scope].module == 0
    }

    pub fn excerpt(&self, span: Span, scope: usize) -> String {
        prose::shorten(&self.source(scope).excerpt(span), prose::MOST_QUOTED_CHARS)
    }

    pub fn doubting<T>(&mut self, doubt: Doubt, follow: impl FnOnce(&mut Self) -> T) -> T {
        self.doubts.push(doubt);
        let result = follow(self);
        self.doubts.pop();
        result
    }

    fn text_value(text: Option<String>) -> Value {
        text.filter(|text| text.len() <= MOST_TEXT_BYTES)
            .map_or(Value::Unknown, |text| text.as_str().into())
    }
}

/// Negates the text of a condition: `a && b` becomes `!(a && b)`, `a` becomes `!a`, and `!a` becomes `a`.
pub(crate) fn negated(condition: &str) -> String {
    if condition.contains(' ') {
        return format!("!({condition})");
    }
    match condition.strip_prefix('!') {
        Some(positive) => positive.to_owned(),
        None => format!("!{condition}"),
    }
}
