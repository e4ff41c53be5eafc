//! What shows that a generator wrote a file.

use acm_base::paths;
use acm_forest::Package;

use super::{Judge, banner};
use crate::Cause;

const GENERATED_FOLDERS: &[&str] = &["generated", "__generated__"];
const GENERATED_NAMES: &[&str] = &[".generated.", ".gen."];

impl Judge<'_> {
    pub(super) fn generated(&self, path: &str, package: &Package) -> Option<Cause> {
        let source = self.project.store.get(path).ok()?;
        if banner::has_marker(&source.text) {
            Some(Cause::GeneratorMarker)
        } else if self.project.repo.is_marked_generated(path) {
            Some(Cause::GeneratedByAttribute)
        } else {
            self.is_output(path, package).then_some(Cause::GeneratorOutput)
        }
    }

    /// Some generators write no marker. Then the path must say "generated", and the package must name it
    /// where it says how to generate something.
    fn is_output(&self, path: &str, package: &Package) -> bool {
        let inner = package.inner_path(path);
        let folder = paths::ancestors(paths::parent(inner))
            .find(|folder| GENERATED_FOLDERS.contains(&paths::file_name(folder)));
        let is_named = GENERATED_NAMES.iter().any(|mark| paths::file_name(path).contains(mark));
        let Some(output) = folder.or(is_named.then_some(inner)) else { return false };
        let dir = paths::join(&package.dir, output);
        if self.project.repo.absolute(&dir).join(".openapi-generator").is_dir() {
            return true;
        }
        // A folder at the top has no slash in its path, and the bare word is in too many scripts.
        let spellings = if output.contains(['/', '.']) {
            vec![output.to_owned()]
        } else {
            vec![format!("./{output}"), format!(" {output}/")]
        };
        let recipes = self.recipes.get(&package.dir, || self.read_recipes(package));
        recipes.iter().any(|recipe| spellings.iter().any(|spelling| recipe.contains(spelling)))
    }

    /// The package's scripts, and the configs of its generators.
    fn read_recipes(&self, package: &Package) -> Vec<String> {
        let folder = self.project.repo.folder(&package.dir);
        let scripts = folder.manifest.iter().flat_map(|manifest| manifest.scripts());
        let is_recipe = |path: &&String| {
            let inner = package.inner_path(path);
            let configures_a_generator = ["codegen.", "openapi", "orval.", "kubb.", "buf.gen."]
                .iter()
                .any(|start| inner.starts_with(start) && !inner.contains('/'));
            configures_a_generator || paths::contains("scripts", inner)
        };
        let files = self.inventory.files(&package.dir);
        let texts = files.iter().filter(is_recipe).filter_map(|it| self.project.store.get(it).ok());
        scripts.map(|(_, text)| text.to_owned()).chain(texts.map(|it| it.text.clone())).collect()
    }
}
