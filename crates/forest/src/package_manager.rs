use acm_base::paths;

use crate::Repository;

const LOCK_FILES: &[(&str, &str)] = &[
    ("yarn.lock", "yarn"),
    ("pnpm-lock.yaml", "pnpm"),
    ("pnpm-workspace.yaml", "pnpm"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
];

impl Repository {
    /// Finds the folder at or above `dir` in which Yarn has installed packages without a `node_modules`.
    pub fn plug_n_play_root<'d>(&self, dir: &'d str) -> Option<&'d str> {
        paths::ancestors(dir).find(|dir| self.absolute(dir).join(".pnp.cjs").exists())
    }

    /// Gives the package manager that the nearest manifest or lock file at or above `dir` names.
    pub fn package_manager(&self, dir: &str) -> Option<&'static str> {
        let found = paths::ancestors(dir).find_map(|dir| {
            let folder = self.folder(dir);
            let named = folder.manifest.as_ref().and_then(|manifest| manifest.package_manager());
            let by_name = LOCK_FILES.iter().find(|(_, manager)| Some(*manager) == named);
            by_name.or_else(|| {
                LOCK_FILES.iter().find(|(lock, _)| self.absolute(dir).join(lock).exists())
            })
        });
        found.map(|&(_, manager)| manager)
    }
}

/// Writes the command that adds development packages to a project.
pub fn add_command(package_manager: &str, packages: &str) -> String {
    let verb = if package_manager == "npm" { "install" } else { "add" };
    format!("{package_manager} {verb} -D {packages}")
}
