//! The variables that a package manager gives a script.

use acm_base::paths;
use acm_base::text::MIB;
use acm_forest::Repository;

use crate::TestSetup;

impl TestSetup {
    /// What `npm test` adds to the environment, apart from `PATH`. An empty value takes a variable away.
    pub(crate) fn variables(&self, repo: &Repository) -> Vec<(String, String)> {
        let dir = repo.absolute(&self.dir);
        let mut env = vec![
            ("npm_lifecycle_event".to_owned(), self.script.clone()),
            ("npm_package_json".to_owned(), dir.join("package.json").display().to_string()),
            ("INIT_CWD".to_owned(), dir.display().to_string()),
            // Either would make a runner write files, or take itself for a part of our caller's run.
            ("UPDATE_SNAPSHOT".to_owned(), String::new()),
            ("NODE_TEST_CONTEXT".to_owned(), String::new()),
            ("NODE_V8_COVERAGE".to_owned(), String::new()),
        ];
        if let Some(manifest) = &repo.folder(&self.dir).manifest {
            for key in ["name", "version", "config"] {
                flatten(&format!("npm_package_{key}"), manifest.key(key), &mut env);
            }
        }
        let npmrc = paths::ancestors(&self.dir)
            .find_map(|dir| repo.read(&paths::join(dir, ".npmrc"), MIB).ok());
        for (key, value) in
            npmrc.iter().flat_map(|text| text.lines()).filter_map(|line| line.split_once('='))
        {
            let (key, value) = (key.trim(), value.trim().trim_matches('"').to_owned());
            if key == "node-options" {
                env.push(("NODE_OPTIONS".to_owned(), value));
            } else if key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
                && !key.starts_with('_')
            {
                env.push((format!("npm_config_{}", key.replace('-', "_")), value));
            }
        }
        env
    }
}

fn flatten(name: &str, value: &serde_json::Value, env: &mut Vec<(String, String)>) {
    match value {
        serde_json::Value::Null => {}
        serde_json::Value::Object(keys) => {
            keys.iter().for_each(|(key, value)| flatten(&format!("{name}_{key}"), value, env));
        }
        serde_json::Value::String(text) => env.push((name.to_owned(), text.clone())),
        other => env.push((name.to_owned(), other.to_string())),
    }
}
