//! What a Playwright config says, as it is written. Nothing is evaluated: a computed value is shown as its
//! code.

mod projects;

use acm_base::prose::{code, shorten};
use acm_base::{Error, ErrorCode, Result};
use acm_source::Source;
use acm_source::script::{Expr, ExprKind, Origin, Pattern, Script, Stmt, visit_expressions};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::projects::Launch;

/// Names can refer to each other in a circle, so they are followed only this far.
const MOST_STEPS: usize = 20;
const KNOWN_REPORTERS: &[&str] =
    &["list", "line", "dot", "html", "json", "junit", "blob", "github", "null"];
/// Each reporter and each condition in the list takes a step, so this bound is wider.
const MOST_REPORTER_STEPS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Literal,
    Expression,
    Missing,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Setting {
    pub kind: Kind,
    /// A literal as text, or the code of an expression.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

impl Setting {
    pub fn literal(&self) -> Option<&str> {
        if self.kind == Kind::Literal { self.value.as_deref() } else { None }
    }
}

pub struct Config<'a> {
    source: &'a Source,
    script: &'a Script,
    /// The objects that make up the config. Each overrides those before it.
    layers: Vec<&'a Expr>,
    /// What may set or change a value unseen.
    pub limitations: Vec<String>,
}

fn is_literal(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Null | ExprKind::Bool(_) | ExprKind::Number(_) | ExprKind::Text(_) => true,
        ExprKind::Array(items) => items.iter().all(is_literal),
        ExprKind::Object(entries) => {
            entries.iter().all(|(key, value)| key.is_some() && is_literal(value))
        }
        _ => false,
    }
}

fn entry<'e>(object: &'e Expr, key: &str) -> Option<&'e Expr> {
    let ExprKind::Object(entries) = &object.kind else { return None };
    let found =
        entries.iter().rev().find(|(name, _)| name.as_ref().and_then(Expr::as_text) == Some(key));
    found.map(|(_, value)| value)
}

impl<'a> Config<'a> {
    pub fn read(source: &'a Source) -> Result<Self> {
        let script = source.script().map_err(|cause| {
            Error::new(
                ErrorCode::ConfigInvalid,
                format!("{} cannot be parsed: {cause}.", source.path),
                "Mend that line.",
            )
        })?;
        let mut config = Self { source, script, layers: Vec::new(), limitations: Vec::new() };
        let assigned = script.body.iter().find_map(|statement| match statement {
            Stmt::Expr(Expr { kind: ExprKind::Assign(_, target, value), .. })
                if target.path() == ["module", "exports"] =>
            {
                Some(&**value)
            }
            _ => None,
        });
        match config.declared("default").or(assigned) {
            Some(exported) => config.unfold(exported, 0),
            None => {
                config.limitations.push("It has no default export that can be read.".to_owned())
            }
        }
        for options in config.layers.clone().into_iter().filter_map(|layer| entry(layer, "use")) {
            let spread = match &options.kind {
                ExprKind::Object(entries) => entries
                    .iter()
                    .filter(|(key, _)| key.is_none())
                    .map(|(_, value)| value)
                    .collect(),
                _ => vec![options],
            };
            // A device sets only how the browser looks.
            let spread = spread.into_iter().filter(|part: &&Expr| {
                !source.excerpt(part.span).trim_start_matches('.').starts_with("devices[")
            });
            spread.for_each(|part| config.cannot_follow(part, "may set more of `use`"));
        }
        Ok(config)
    }

    fn declared(&self, wanted: &str) -> Option<&'a Expr> {
        self.script.body.iter().find_map(|statement| match statement {
            Stmt::Declare(Pattern::Name(name), value) if name == wanted => value.as_deref(),
            _ => None,
        })
    }

    fn cannot_follow(&mut self, part: &Expr, effect: &str) {
        let (line, text) =
            (self.source.line_of(part.span.start), shorten(&self.source.excerpt(part.span), 60));
        self.limitations
            .push(format!("Line {line}: {} is not followed, and {effect}.", code(&text)));
    }

    fn unfold(&mut self, part: &'a Expr, depth: usize) {
        if depth > MOST_STEPS
            || self.layers.len() > MOST_STEPS
            || self.limitations.len() > MOST_STEPS
        {
            return;
        }
        let local = part.path().first().and_then(|name| self.declared(name));
        match (&part.kind, local) {
            (ExprKind::Object(entries), _) => {
                entries
                    .iter()
                    .filter(|(key, _)| key.is_none())
                    .for_each(|(_, spread)| self.unfold(spread, depth + 1));
                self.layers.push(part);
            }
            (ExprKind::Spread(inner), _) => self.unfold(inner, depth + 1),
            (ExprKind::Name(_), Some(value)) => self.unfold(value, depth + 1),
            (ExprKind::Call(callee, arguments), _) => {
                let name = callee.path().last().copied();
                let origin =
                    self.script.bindings.iter().find(|(local, _)| Some(local.as_str()) == name);
                let is_wrapped = origin.is_some_and(|(_, origin)| !matches!(origin, Origin::Module(module, _) if module.contains("playwright/test")));
                if name != Some("defineConfig") || is_wrapped {
                    self.cannot_follow(callee, "may add or change any value");
                }
                let objects = arguments.iter().filter(|each| each.as_text().is_none());
                objects.for_each(|argument| self.unfold(argument, depth + 1));
            }
            _ => self.cannot_follow(part, "may set any value"),
        }
    }

    fn find(&self, path: &[&str]) -> Option<&'a Expr> {
        self.layers
            .iter()
            .rev()
            .find_map(|&layer| path.iter().try_fold(layer, |object, key| entry(object, key)))
    }

    fn describe(&self, value: &Expr) -> Setting {
        let text = value.as_text().map_or_else(|| self.source.excerpt(value.span), str::to_owned);
        Setting {
            kind: if is_literal(value) { Kind::Literal } else { Kind::Expression },
            value: Some(shorten(&text, 200)),
            line: Some(self.source.line_of(value.span.start)),
        }
    }

    pub fn setting(&self, path: &[&str]) -> Setting {
        self.find(path).map_or(Setting { kind: Kind::Missing, value: None, line: None }, |value| {
            self.describe(value)
        })
    }

    /// Every value of a key anywhere in the file, so also in each project.
    pub fn everywhere(&self, key: &str) -> Vec<Setting> {
        let mut found = Vec::new();
        visit_expressions(&self.script.body, &mut |object, _| {
            found.extend(entry(object, key).map(|value| self.describe(value)))
        });
        found
    }

    /// Each reporter that it may use, with its options.
    fn reporter_entries(&self) -> Vec<(&'a str, Option<&'a Expr>)> {
        let (mut open, mut found) = (Vec::from_iter(self.find(&["reporter"])), Vec::new());
        for _ in 0..MOST_REPORTER_STEPS {
            let Some(value) = open.pop() else { break };
            match &value.kind {
                ExprKind::Text(name) => found.push((name.as_str(), None)),
                ExprKind::Array(items) => match items.first().and_then(Expr::as_text) {
                    Some(name) => found.push((name, items.get(1))),
                    None => open.extend(items.iter().rev()),
                },
                ExprKind::Conditional(_, one, other) => open.extend([&**other, one]),
                ExprKind::Binary(_, _, inner) | ExprKind::Spread(inner) => open.push(inner),
                ExprKind::Name(name) => open.extend(self.declared(name)),
                _ => {}
            }
        }
        found.retain(|(name, _)| KNOWN_REPORTERS.contains(name) || name.contains(['-', '/', '.']));
        found
    }

    pub fn reporters(&self) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        for (name, _) in self.reporter_entries() {
            if !names.iter().any(|known| known == name) {
                names.push(name.to_owned());
            }
        }
        names
    }

    /// An option of a reporter, where it is a literal text.
    pub fn reporter_option(&self, reporter: &str, key: &str) -> Option<&'a str> {
        let named = self.reporter_entries().into_iter().filter(|(name, _)| *name == reporter);
        named.filter_map(|(_, options)| entry(options?, key)?.as_text()).next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_is_read_as_written_and_the_unread_is_named() {
        for (text, kind, value, limitations) in [
            ("export default { retries: 2 };", Kind::Literal, Some("2"), 0),
            ("module.exports = { retries: ci ? 2 : 0 };", Kind::Expression, Some("ci ? 2 : 0"), 0),
            (
                "const base = { retries: 1 };\nexport default defineConfig({ ...base });",
                Kind::Literal,
                Some("1"),
                0,
            ),
            (
                "export default defineConfig({ retries: 1 }, { retries: 3 });",
                Kind::Literal,
                Some("3"),
                0,
            ),
            ("import base from './base';\nexport default { ...base };", Kind::Missing, None, 1),
            ("const a = b, b = a;\nexport default a;", Kind::Missing, None, 0),
        ] {
            let source = Source::new("playwright.config.ts", text.to_owned());
            let config = Config::read(&source).unwrap();
            let retries = config.setting(&["retries"]);
            let found = (retries.kind, retries.value.as_deref(), config.limitations.len());
            assert_eq!(found, (kind, value, limitations), "{text}");
        }
    }
}
