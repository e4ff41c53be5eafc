//! The options that decide which browser each project launches.

use acm_source::script::{Expr, ExprKind, Stmt};

use super::{Config, Kind, MOST_STEPS, Setting, entry};

/// A list of projects can refer to itself, so reading one takes at most this many steps.
const MOST_PROJECT_STEPS: usize = 2_000;

/// How a project launches its browser. Its own `use` overrides that of the config.
#[derive(Default)]
pub struct Launch {
    pub project: Option<String>,
    pub browser_name: Option<Setting>,
    /// The name in `...devices['…']`.
    pub device: Option<Setting>,
    pub channel: Option<Setting>,
    pub executable_path: Option<Setting>,
    pub headless: Option<Setting>,
    pub connect_options: Option<Setting>,
    /// The code that makes the project or its options, where that cannot be followed.
    pub unread: Option<Setting>,
}

/// Where an option gets its value.
#[derive(Clone, Copy)]
enum Found<'a> {
    Value(&'a Expr),
    Device(&'a Expr),
    /// A condition decides whether this expression sets the option.
    Perhaps(&'a Expr),
}

impl<'a> Config<'a> {
    /// Gives one launch for each project, or a single one for a config without projects.
    pub fn launches(&self) -> Vec<Launch> {
        let projects = self.projects();
        if projects.is_empty() {
            return vec![self.launch(None)];
        }
        projects.into_iter().map(|project| self.launch(Some(project))).collect()
    }

    /// Follows names and members to what this file gives them.
    fn followed(&self, mut value: &'a Expr) -> &'a Expr {
        for _ in 0..MOST_STEPS {
            let path = value.path();
            let Some((name, keys)) = path.split_first() else { break };
            let start = self.declared(name);
            match keys.iter().fold(start, |object, key| entry(object?, key)) {
                Some(next) => value = next,
                None => break,
            }
        }
        value
    }

    /// Every project that it may have, under any condition.
    fn projects(&self) -> Vec<&'a Expr> {
        let lists = self.layers.iter().rev().filter_map(|layer| entry(layer, "projects"));
        let (mut open, mut found): (Vec<&Expr>, _) = (lists.collect(), Vec::new());
        for _ in 0..MOST_PROJECT_STEPS {
            let Some(value) = open.pop().map(|value| self.followed(value)) else { break };
            match &value.kind {
                ExprKind::Array(items) => open.extend(items.iter().rev()),
                ExprKind::Conditional(_, one, other) => open.extend([&**other, one]),
                ExprKind::Binary("&&", _, inner) | ExprKind::Spread(inner) => open.push(inner),
                ExprKind::Null | ExprKind::Bool(_) => {}
                ExprKind::Name(name) if name == "undefined" => {}
                ExprKind::Call(callee, arguments) => match self.made_by(callee, arguments) {
                    Some(made) => open.extend(made),
                    None => found.push(value),
                },
                _ => found.push(value),
            }
        }
        found
    }

    /// The projects that `list.filter(…)`, `list.map(…)` or a function of this file may give.
    fn made_by(&self, callee: &'a Expr, arguments: &'a [Expr]) -> Option<Vec<&'a Expr>> {
        let function = match &callee.kind {
            ExprKind::Member(list, method) => match method.as_text()? {
                "filter" => return Some(vec![list]),
                "concat" => return Some(arguments.iter().rev().chain([&**list]).collect()),
                "map" | "flatMap" => arguments.first()?,
                _ => return None,
            },
            _ => callee,
        };
        match &self.followed(function).as_function()?.body[..] {
            [Stmt::Return(Some(result))] => Some(vec![result]),
            _ => None,
        }
    }

    /// The last entry or spread of an object that sets the key.
    fn lookup(&self, object: &'a Expr, key: &str, depth: usize) -> Option<Found<'a>> {
        // Each level can spread several objects, so the depth is kept small.
        const DEEPEST_SPREAD: usize = 6;
        if depth > DEEPEST_SPREAD {
            return None;
        }
        let object = self.followed(object);
        let inner = |part| self.lookup(part, key, depth + 1);
        match &object.kind {
            ExprKind::Object(entries) => {
                entries.iter().rev().find_map(|(name, value)| match name {
                    Some(name) => (name.as_text() == Some(key)).then_some(Found::Value(value)),
                    None => inner(value),
                })
            }
            ExprKind::Member(list, device) if list.path().last() == Some(&"devices") => {
                (key == "defaultBrowserType").then_some(Found::Device(device))
            }
            ExprKind::Conditional(_, one, other) | ExprKind::Binary(_, one, other) => {
                let is_set = inner(one).is_some() || inner(other).is_some();
                is_set.then_some(Found::Perhaps(object))
            }
            _ => None,
        }
    }

    fn setting_of(&self, found: Found<'a>) -> Setting {
        match found {
            Found::Value(value) | Found::Device(value) => self.describe(self.followed(value)),
            Found::Perhaps(choice) => Setting { kind: Kind::Expression, ..self.describe(choice) },
        }
    }

    fn launch(&self, project: Option<&'a Expr>) -> Launch {
        let given = |object, key| match self.lookup(object, key, 0)? {
            Found::Value(value) if value.path() == ["undefined"] => None,
            found => Some(found),
        };
        let within = |outer: Found<'a>, key| match outer {
            Found::Value(object) | Found::Perhaps(object) => given(object, key),
            Found::Device(_) => None,
        };
        let own = project.and_then(|project| given(project, "use"));
        let shared = self.layers.iter().rev().filter_map(|layer| entry(layer, "use"));
        let levels: Vec<Found> = own.into_iter().chain(shared.map(Found::Value)).collect();
        let option = |key| levels.iter().find_map(|&level| within(level, key));
        // A project's `launchOptions` takes the place of the config's as a whole.
        let launch_option = |key| within(option("launchOptions")?, key);
        let either = |key| option(key).or_else(|| launch_option(key));
        let setting = |found: Option<Found<'a>>| found.map(|found| self.setting_of(found));

        let (device, default_type) = match option("defaultBrowserType") {
            Some(device @ Found::Device(_)) => (Some(device), None),
            other => (None, other),
        };
        let name = setting(project.and_then(|project| given(project, "name")));
        let unread = match own {
            Some(Found::Value(options)) => self.unread_part(options),
            Some(Found::Perhaps(choice) | Found::Device(choice)) => Some(choice),
            None => project.and_then(|project| self.unread_part(project)),
        };
        Launch {
            project: name.and_then(|name| name.literal().map(str::to_owned)),
            browser_name: setting(option("browserName").or(default_type)),
            device: setting(device),
            channel: setting(either("channel")),
            executable_path: setting(launch_option("executablePath")),
            headless: setting(either("headless")),
            connect_options: setting(option("connectOptions")),
            unread: unread.map(|part| self.describe(part)),
        }
    }

    /// The object itself, or something spread into it, that another file or a call makes.
    fn unread_part(&self, object: &'a Expr) -> Option<&'a Expr> {
        let is_foreign = |part: &&'a Expr| {
            let path = self.followed(part).path();
            !path.is_empty() && !path.contains(&"devices")
        };
        match &self.followed(object).kind {
            ExprKind::Object(entries) => {
                let spread = entries.iter().filter(|(key, _)| key.is_none());
                spread.map(|(_, part)| part).find(is_foreign)
            }
            _ => is_foreign(&object).then_some(object),
        }
    }
}
