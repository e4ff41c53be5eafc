use std::path::Path;

use acm_base::Boundary;
use acm_base::text::{self, MIB};
use serde_json::Value;

/// A `package.json`. Fields of an unexpected type count as absent.
#[derive(Debug, Default)]
pub struct Manifest(pub(crate) Value);

impl Manifest {
    /// `Ok(None)` where the folder has none.
    pub fn read(dir: &Path) -> Result<Option<Self>, String> {
        Self::read_within(dir, &Boundary::default())
    }

    pub(crate) fn read_within(dir: &Path, boundary: &Boundary) -> Result<Option<Self>, String> {
        match boundary.read(&dir.join("package.json"), 8 * MIB) {
            Ok(text) => serde_json::from_str(&text)
                .map(|json| Some(Self(json)))
                .map_err(|error| error.to_string()),
            Err(error)
                if matches!(
                    error.kind(),
                    std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory
                ) =>
            {
                Ok(None)
            }
            Err(error) => Err(error.to_string()),
        }
    }

    pub fn name(&self) -> Option<&str> {
        self.0["name"].as_str()
    }

    pub fn version(&self) -> Option<&str> {
        self.0["version"].as_str()
    }

    pub fn bin(&self, name: &str) -> Option<&str> {
        self.0["bin"].as_str().or_else(|| self.0["bin"][name].as_str())
    }

    pub fn is_module(&self) -> bool {
        self.0["type"] == "module"
    }

    pub fn role(&self) -> Option<&str> {
        self.0["backstage"]["role"].as_str()
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        self.0["scripts"][name].as_str()
    }

    /// Each name and its text, in the order of the file.
    pub fn scripts(&self) -> impl Iterator<Item = (&str, &str)> {
        let scripts = self.0["scripts"].as_object().into_iter().flatten();
        scripts.filter_map(|(name, text)| Some((name.as_str(), text.as_str()?)))
    }

    pub fn key(&self, name: &str) -> &Value {
        &self.0[name]
    }

    pub fn package_manager(&self) -> Option<&str> {
        self.0["packageManager"].as_str()?.split('@').next()
    }

    pub fn depends_on(&self, package: &str) -> bool {
        ["dependencies", "devDependencies"].iter().any(|list| !self.0[list][package].is_null())
    }

    /// The globs of the member packages of the monorepo in `dir`, for npm, yarn, pnpm and Lerna.
    pub fn member_globs(manifest: Option<&Self>, dir: &Path) -> Vec<String> {
        let strings = |list: &Value| -> Vec<String> {
            list.as_array()
                .into_iter()
                .flatten()
                .filter_map(|glob| Some(glob.as_str()?.to_owned()))
                .collect()
        };
        // YAML reads JSON too.
        let beside = |name: &str| {
            let text = text::read(&dir.join(name), MIB)
                .ok()
                .filter(|text| crate::yaml::excess(text).is_none())?;
            serde_yaml::from_str::<Value>(&text).ok()
        };
        let declared = manifest.into_iter().map(|manifest| &manifest.0["workspaces"]);
        let mut globs: Vec<String> = declared
            .flat_map(|members| [strings(members), strings(&members["packages"])])
            .flatten()
            .collect();
        globs.extend(
            ["pnpm-workspace.yaml", "lerna.json"]
                .into_iter()
                .filter_map(beside)
                .flat_map(|file| strings(&file["packages"])),
        );
        globs
    }
}
