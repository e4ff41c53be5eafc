//! The aliases that a framework sets up by itself. Its generated tsconfig, which would list them, is not in a
//! fresh clone.

use acm_base::paths;
use acm_source::script::{Expr, ExprKind, visit_expressions};

use super::Modules;

/// An alias, and the folders of its package that it may stand for: those of SvelteKit, Nuxt and Vue's tools.
const USUAL: &[(&str, &[&str])] = &[
    ("$lib", &["src/lib"]),
    ("@", &["src", "app", ""]),
    ("~", &["src", "app", ""]),
    ("@@", &[""]),
    ("~~", &[""]),
    ("#shared", &["shared"]),
];
/// Each may have an `alias` object, whose paths count from its folder.
const CONFIGS: &[&str] =
    &["svelte.config.js", "svelte.config.ts", "nuxt.config.ts", "nuxt.config.js"];

impl Modules<'_> {
    pub(super) fn by_framework(&self, dir: &str, specifier: &str) -> Vec<String> {
        let package = paths::ancestors(dir).find(|dir| self.repo.has_manifest(dir)).unwrap_or("");
        let stated = self.framework_aliases.get(package, || self.stated_aliases(package));
        let stated = stated.iter().map(|(alias, folder)| (alias.as_str(), folder.as_str()));
        let usual =
            USUAL.iter().flat_map(|(alias, folders)| folders.iter().map(move |it| (*alias, *it)));
        let apply = |(alias, folder): (&str, &str)| {
            let rest = paths::below(alias.trim_end_matches("/*"), specifier)?;
            Some(paths::join(&paths::join(package, folder.trim_end_matches("/*")), rest))
        };
        stated.chain(usual).filter_map(apply).collect()
    }

    fn stated_aliases(&self, package: &str) -> Vec<(String, String)> {
        let mut aliases = Vec::new();
        for config in CONFIGS.iter().filter_map(|it| self.store.get(&paths::join(package, it)).ok())
        {
            let Ok(script) = config.script() else { continue };
            visit_expressions(&script.body, &mut |object, _| {
                let lists = entries(object).filter(|(key, _)| *key == "alias");
                let pairs = lists.flat_map(|(_, list)| entries(list));
                aliases.extend(pairs.filter_map(|(alias, folder)| {
                    Some((alias.to_owned(), path_in(folder)?.to_owned()))
                }));
            });
        }
        aliases
    }
}

fn entries(object: &Expr) -> impl Iterator<Item = (&str, &Expr)> {
    let entries = if let ExprKind::Object(entries) = &object.kind { &entries[..] } else { &[] };
    entries.iter().filter_map(|(key, value)| Some((key.as_ref()?.as_text()?, value)))
}

/// The text itself, or the one in `resolve(__dirname, 'src')` or `fileURLToPath(new URL('./src', …))`.
fn path_in(value: &Expr) -> Option<&str> {
    match &value.kind {
        ExprKind::Call(_, arguments) => arguments.iter().find_map(path_in),
        _ => value.as_text(),
    }
}
