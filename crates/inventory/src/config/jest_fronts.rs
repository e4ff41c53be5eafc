//! Rebuilds the configs that `backstage-cli` and `react-scripts` make for Jest.

use acm_base::paths;

use super::jest;
use super::reader::Reader;
use crate::evaluate::{Value, merged};

/// Merges the root's `jest` key, what Backstage sets, and the package's own `jest` key. The last one wins.
pub(super) fn backstage(reader: &mut Reader, manifest: &Value) -> Value {
    let workspace = paths::ancestors(&reader.config.dir).find_map(|dir| {
        let folder = reader.modules.repo.folder(dir);
        let manifest = folder.manifest.as_ref()?;
        (!manifest.key("workspaces").is_null()).then(|| Value::from(manifest.key("jest")))
    });
    let inherited = workspace.unwrap_or(Value::Undefined);
    let setup = [inherited.get("setupFilesAfterEnv"), "<rootDir>/setupTests".into()];
    let fixed = Value::object([
        ("displayName", manifest.get("name")),
        ("rootDir", "src".into()),
        ("moduleNameMapper", Value::Undefined),
        ("testMatch", "**/*.test.{js,jsx,ts,tsx,mjs,cjs,mts,cts}".into()),
        ("setupFilesAfterEnv", Value::list(setup)),
        ("projects", Value::Undefined),
    ]);
    Value::overlaid([&inherited, &fixed, &manifest.get("jest")])
}

/// No `jest.config.*` counts here. The `jest` key replaces the defaults, and CRACO's config adds to them.
pub(super) fn react_scripts(reader: &mut Reader, manifest: &Value) -> Value {
    let globs = [
        "<rootDir>/src/**/__tests__/**/*.{js,jsx,ts,tsx}",
        "<rootDir>/src/**/*.{spec,test}.{js,jsx,ts,tsx}",
    ];
    let defaults = Value::object([
        ("roots", Value::texts(&["<rootDir>/src"])),
        ("testMatch", Value::texts(&globs)),
        ("setupFilesAfterEnv", Value::texts(&["<rootDir>/src/setupTests"])),
        ("moduleFileExtensions", Value::texts(&["js", "jsx", "ts", "tsx"])),
    ]);
    let config = Value::overlaid([&defaults, &manifest.get("jest")]);
    let names = super::discover::names_in(reader.modules, &reader.config.dir);
    let Some(path) = names.iter().find(|path| paths::stem(path) == "craco.config") else {
        return config;
    };
    reader.config.setup.push(reader.absolute("", path));
    match jest::load(reader, path).get("jest").get("configure") {
        Value::Undefined => config,
        added @ Value::Object(_) => merged(&config, &added),
        _ => {
            reader.note_unknown("jest.configure");
            config
        }
    }
}
