use std::any::{Any, TypeId};
use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use acm_base::text::MIB;
use acm_base::{Boundary, lock, paths};
use oxc_ast::ast::Program;

use crate::lines::LineIndex;
use crate::parse::{self, ParseError, parse, with_component};
use crate::script::{self, Script};
use crate::{
    Calls, Cases, Component, Facts, Import, Outline, RegionId, Shape, Span, Usages, assertions,
    calls, cases, imports, is_component, logic, outline, shape, usages,
};

pub const MAX_SOURCE_BYTES: u64 = 8 * MIB;
/// No answer shows more of one piece of code, so the rest need not be put on one line.
const MOST_EXCERPT_BYTES: usize = 2_000;
/// Each of the cache's two generations holds this much source text.
const GENERATION_BYTES: usize = 24 << 20;

type AnyView = Arc<dyn Any + Send + Sync>;

/// A file's text, with views that are each worked out when first asked for.
#[derive(Debug, Default)]
pub struct Source {
    pub path: String,
    pub text: String,
    facts: OnceLock<Facts>,
    script: OnceLock<Result<Script, ParseError>>,
    /// This holds `None` for a script that does not parse.
    imports: OnceLock<Option<Vec<Import>>>,
    foreign_views: Mutex<HashMap<TypeId, Arc<OnceLock<AnyView>>>>,
    shape: OnceLock<Option<Shape>>,
    lines: OnceLock<LineIndex>,
    calls: OnceLock<Result<Arc<Calls>, ParseError>>,
    outline: OnceLock<Outline>,
    usages: OnceLock<Usages>,
    holds_logic: OnceLock<bool>,
}

impl Source {
    pub fn new(path: &str, text: String) -> Self {
        Self { path: path.to_owned(), text, ..Self::default() }
    }

    pub fn facts(&self) -> &Facts {
        self.facts.get_or_init(|| parse::facts(&self.path, &self.text))
    }

    pub fn script(&self) -> Result<&Script, &ParseError> {
        self.script
            .get_or_init(|| parse(&self.path, &self.text, |program, _| script::lower(program)))
            .as_ref()
    }

    /// A view that another crate works out, kept for as long as this text is. Its type tells it from the others.
    pub fn view<T: Any + Send + Sync>(&self, make: impl Fn() -> T) -> Arc<T> {
        // One view may need another, so the lock is not held while it is made.
        let slot =
            Arc::clone(acm_base::lock(&self.foreign_views).entry(TypeId::of::<T>()).or_default());
        let kept = slot.get_or_init(|| Arc::new(make()));
        Arc::clone(kept).downcast().unwrap_or_else(|_| Arc::new(make()))
    }

    /// Returns `None` where the file is not a script, or does not parse.
    pub fn shape(&self) -> Option<&Shape> {
        let shape_of = |program: &Program, _, component: Option<Component>| {
            shape::read(program, component.as_ref(), None)
        };
        if !self.is_script() && !is_component(&self.path) {
            return None;
        }
        self.shape.get_or_init(|| with_component(&self.path, &self.text, shape_of).ok()).as_ref()
    }

    /// The regions that hold an assertion. `is_product` says whether an import leads to the code under test.
    pub fn assertions(&self, is_product: &dyn Fn(&str) -> bool) -> HashSet<RegionId> {
        let facts = self.facts();
        if !facts.is_parsed() {
            return HashSet::new();
        }
        let spans =
            parse(&self.path, &self.text, |program, _| assertions::find(program, is_product));
        let around = |span| {
            facts
                .enclosing(facts.region_around(span))
                .find(|&id| facts.regions[id].guard != Some(crate::Guard::Always))
        };
        spans.into_iter().flatten().filter_map(around).collect()
    }

    /// Whether it is JavaScript or TypeScript by its name, or a program that Node runs by its first line.
    pub fn is_script(&self) -> bool {
        parse::is_script(&self.path) || parse::is_node_program(&self.path, &self.text)
    }

    /// A script that does not parse may hold anything.
    pub fn holds_logic(&self) -> bool {
        let read = || parse(&self.path, &self.text, |program, _| logic::is_in(program));
        *self.holds_logic.get_or_init(|| read().unwrap_or(true))
    }

    /// Returns `None` where the file does not parse.
    pub fn cases(&self) -> Option<Cases> {
        parse(&self.path, &self.text, |program, _| cases::read(program)).ok()
    }

    pub fn outline(&self) -> &Outline {
        self.outline
            .get_or_init(|| parse(&self.path, &self.text, outline::read).unwrap_or_default())
    }

    pub fn usages(&self) -> &Usages {
        let read = || parse(&self.path, &self.text, |program, _| usages::read(program));
        self.usages.get_or_init(|| read().unwrap_or_default())
    }

    pub fn calls(&self) -> Result<Arc<Calls>, ParseError> {
        self.calls.get_or_init(|| parse(&self.path, &self.text, calls::read).map(Arc::new)).clone()
    }

    /// Takes the imports from a view that exists already, to save a parse.
    fn known_imports(&self) -> Option<&[Import]> {
        if !self.is_script() && !is_component(&self.path) {
            return Some(&[]);
        }
        match (self.script.get(), self.facts.get()) {
            (Some(script), _) => script.as_ref().ok().map(|script| &script.imports[..]),
            (_, Some(facts)) if facts.parse_error.is_none() => Some(&facts.imports),
            _ => {
                let read = || parse(&self.path, &self.text, |program, _| imports::collect(program));
                self.imports.get_or_init(|| read().ok()).as_deref()
            }
        }
    }

    pub fn imports(&self) -> &[Import] {
        self.known_imports().unwrap_or_default()
    }

    /// Whether it is a script that does not parse, so that its imports are not known.
    pub fn is_broken(&self) -> bool {
        self.known_imports().is_none()
    }

    /// Whether the file imports a module, or a binding, of this name.
    pub fn imports_name(&self, name: &str) -> bool {
        self.imports()
            .iter()
            .any(|import| import.module == name || import.names.iter().any(|found| found == name))
    }

    /// The paths of the HTML files that its Angular components take as templates.
    pub fn template_files(&self) -> impl Iterator<Item = String> {
        let is_of_angular = self.imports_name("@angular/core");
        let templates = self
            .imports()
            .iter()
            .filter(move |it| is_of_angular && paths::extension(&it.module) == "html");
        templates.map(|it| paths::normalize(&paths::join(paths::parent(&self.path), &it.module)))
    }

    pub fn line_of(&self, offset: u32) -> u32 {
        self.line_index().line_of(offset)
    }

    /// The line, and the column in UTF-16 units, both from 1.
    pub fn position(&self, offset: u32) -> (u32, u32) {
        let line = self.line_of(offset);
        let before = self.text.get(self.line_index().start_of(line) as usize..offset as usize);
        (line, before.unwrap_or_default().encode_utf16().count() as u32 + 1)
    }

    fn line_index(&self) -> &LineIndex {
        self.lines.get_or_init(|| LineIndex::new(&self.text))
    }

    /// The start of the text of `span`, on one line.
    pub fn excerpt(&self, span: Span) -> String {
        let text = span.source_text(&self.text);
        // Only the ends of lines are tidied, since a space within one may be part of a text or a regex.
        let lines = text[..text.floor_char_boundary(MOST_EXCERPT_BYTES)].lines().map(str::trim);
        let lines: Vec<&str> = lines.filter(|line| !line.is_empty()).collect();
        let tidied = [("\n.", "."), ("(\n", "("), (",\n)", ")"), ("\n)", ")"), ("\n", " ")];
        tidied.iter().fold(lines.join("\n"), |text, (from, to)| text.replace(from, to))
    }
}

/// Keeps facts between calls. An entry is used only when the file's whole text is the same, so no answer
/// depends on it.
#[derive(Default)]
pub struct Cache(Mutex<Generations>);

#[derive(Default)]
struct Generations {
    young: HashMap<PathBuf, Arc<Source>>,
    young_bytes: usize,
    old: HashMap<PathBuf, Arc<Source>>,
}

impl Cache {
    fn share(&self, file: PathBuf, fresh: Source) -> Arc<Source> {
        // This is declared first, so that it is freed after the lock is released.
        let mut _evicted = HashMap::new();
        let mut cache = lock(&self.0);
        let is_current = |known: &Arc<Source>| known.path == fresh.path && known.text == fresh.text;
        if let Some(known) = cache.young.get(&file).filter(|known| is_current(known)) {
            return Arc::clone(known);
        }
        let source = cache.old.remove(&file).filter(is_current).unwrap_or_else(|| Arc::new(fresh));
        cache.young_bytes += source.text.len();
        if cache.young_bytes > GENERATION_BYTES {
            let young = std::mem::take(&mut cache.young);
            _evicted = std::mem::replace(&mut cache.old, young);
            cache.young_bytes = source.text.len();
        }
        cache.young.insert(file, Arc::clone(&source));
        source
    }
}

/// The files of one repository, as one call sees them: each is read and parsed at most once.
pub struct Store<'a> {
    root: PathBuf,
    boundary: Boundary,
    cache: &'a Cache,
    seen: Mutex<HashMap<String, Arc<Source>>>,
}

impl<'a> Store<'a> {
    pub fn new(root: &Path, boundary: Boundary, cache: &'a Cache) -> Self {
        Self { root: root.to_owned(), boundary, cache, seen: Mutex::default() }
    }

    /// A store for another repository, with the same cache.
    pub fn beside(&self, root: &Path) -> Self {
        Self::new(root, self.boundary.clone(), self.cache)
    }

    /// Another version of a file, whose views are kept between calls too.
    pub fn earlier(&self, path: &str, text: String) -> Arc<Source> {
        self.cache.share(paths::absolute(&self.root, path).join("earlier"), Source::new(path, text))
    }

    /// The Angular component whose `templateUrl` is `path`. It is looked for beside it, and one folder up.
    pub fn owner_of_template(&self, path: &str) -> Option<Arc<Source>> {
        if paths::extension(path) != "html" {
            return None;
        }
        let scripts_in = |dir: &str| {
            let entries =
                paths::absolute(&self.root, dir).read_dir().into_iter().flatten().flatten();
            let mut scripts = Vec::from_iter(
                entries.map(|it| paths::join(dir, &it.file_name().to_string_lossy())),
            );
            scripts.retain(|script| paths::extension(script) == "ts");
            scripts.sort_by_cached_key(|script| {
                (paths::stem(script) != paths::stem(path), script.clone())
            });
            scripts
        };
        let near = [paths::parent(path), paths::parent(paths::parent(path))]
            .into_iter()
            .flat_map(scripts_in);
        near.filter_map(|script| self.get(&script).ok()).find(|it| {
            it.text.contains(paths::file_name(path)) && it.template_files().any(|file| file == path)
        })
    }

    /// Like [`Source::is_script`]. A file is read only where its name leaves that open.
    pub fn is_script(&self, path: &str) -> bool {
        parse::is_script(path)
            || paths::extension(path).is_empty() && self.get(path).is_ok_and(|it| it.is_script())
    }

    pub fn get(&self, path: &str) -> io::Result<Arc<Source>> {
        if let Some(source) = lock(&self.seen).get(path) {
            return Ok(Arc::clone(source));
        }
        let file = paths::absolute(&self.root, path);
        let fresh = Source::new(path, self.boundary.read(&file, MAX_SOURCE_BYTES)?);
        let source = self.cache.share(file, fresh);
        Ok(Arc::clone(lock(&self.seen).entry(path.to_owned()).or_insert(source)))
    }
}
