//! Finds the npm packages that are installed for a folder.

use std::path::{Path, PathBuf};

use crate::manifest::Manifest;

#[derive(Debug)]
pub struct Installed {
    /// The package lies in the `node_modules` of this folder.
    pub home: PathBuf,
    pub dir: PathBuf,
    manifest: Manifest,
}

impl Installed {
    /// Finds the copy that Node would load from `dir`.
    pub fn find(dir: &Path, package: &str) -> Option<Self> {
        dir.ancestors().find_map(|home| {
            let dir = home.join("node_modules").join(package);
            Some(Self { manifest: Manifest::read(&dir).ok()??, home: home.to_owned(), dir })
        })
    }

    pub fn version(&self) -> Option<&str> {
        self.manifest.version()
    }

    /// Gives the script behind one of the package's commands.
    pub fn bin(&self, name: &str) -> Option<PathBuf> {
        Some(self.dir.join(self.manifest.bin(name)?)).filter(|script| script.is_file())
    }
}

/// Whether `dir` is the top of an npm, yarn, pnpm or Lerna monorepo.
pub fn declares_members(dir: &Path) -> bool {
    !Manifest::member_globs(Manifest::read(dir).ok().flatten().as_ref(), dir).is_empty()
}

/// Whether a script that runs in `dir` finds `program` in a `node_modules/.bin`.
pub fn has_bin(dir: &Path, program: &str) -> bool {
    dir.ancestors().any(|home| home.join("node_modules/.bin").join(program).is_file())
}
