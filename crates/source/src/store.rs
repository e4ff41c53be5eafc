use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use acm_base::paths;
use acm_base::text::{self, MIB};

use crate::script::Script;
use crate::{Facts, Import, Span, parse};

const MAX_SOURCE_BYTES: u64 = 8 * MIB;
const MOST_EXCERPT_BYTES: usize = 2_000;
/// Source text held by each of the cache's two generations.
const GENERATION_BYTES: usize = 24 << 20;

/// A file's text, with two views that are each worked out when first asked for: the facts of code under
/// test, and the script of a test or a config.
#[derive(Debug)]
pub struct Source {
    pub path: String,
    pub text: String,
    facts: OnceLock<Facts>,
    script: OnceLock<Result<Script, String>>,
}

impl Source {
    pub fn new(path: &str, text: String) -> Self {
        Self { path: path.to_owned(), text, facts: OnceLock::new(), script: OnceLock::new() }
    }

    pub fn facts(&self) -> &Facts {
        self.facts.get_or_init(|| parse::facts(&self.path, &self.text))
    }

    /// The error says why it does not parse.
    pub fn script(&self) -> Result<&Script, &str> {
        self.script
            .get_or_init(|| parse::script(&self.path, &self.text))
            .as_ref()
            .map_err(String::as_str)
    }

    /// From whichever view there is already.
    pub fn imports(&self) -> &[Import] {
        match self.script.get() {
            Some(script) => script.as_ref().map_or(&[], |script| &script.imports),
            None => &self.facts().imports,
        }
    }

    /// Whether it is a script that does not parse, so that its imports are not known.
    pub fn is_broken(&self) -> bool {
        self.script.get().map_or_else(|| self.facts().parse_error.is_some(), Result::is_err)
    }

    /// Whether the file imports a module, or a binding, of this name.
    pub fn imports_name(&self, name: &str) -> bool {
        self.imports()
            .iter()
            .any(|import| import.module == name || import.names.iter().any(|found| found == name))
    }

    /// The start of the text of `span`, on one line.
    pub fn excerpt(&self, span: Span) -> String {
        let text = span.source_text(&self.text);
        let words: Vec<&str> =
            text[..text.floor_char_boundary(MOST_EXCERPT_BYTES)].split_whitespace().collect();
        words.join(" ").replace(" .", ".").replace("( ", "(").replace(", )", ")").replace(" )", ")")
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
        let mut cache = lock(&self.0);
        let is_current = |known: &Arc<Source>| known.text == fresh.text;
        if let Some(known) = cache.young.get(&file).filter(|known| is_current(known)) {
            return Arc::clone(known);
        }
        let source = cache.old.remove(&file).filter(is_current).unwrap_or_else(|| Arc::new(fresh));
        cache.young_bytes += source.text.len();
        if cache.young_bytes > GENERATION_BYTES {
            cache.old = std::mem::take(&mut cache.young);
            cache.young_bytes = source.text.len();
        }
        cache.young.insert(file, Arc::clone(&source));
        source
    }
}

/// The files of one repository, as one call sees them: each is read and parsed at most once.
pub struct Store<'a> {
    root: PathBuf,
    cache: &'a Cache,
    seen: Mutex<HashMap<String, Arc<Source>>>,
}

impl<'a> Store<'a> {
    pub fn new(root: &Path, cache: &'a Cache) -> Self {
        Self { root: root.to_owned(), cache, seen: Mutex::default() }
    }

    pub fn get(&self, path: &str) -> io::Result<Arc<Source>> {
        if let Some(source) = lock(&self.seen).get(path) {
            return Ok(Arc::clone(source));
        }
        let file = paths::absolute(&self.root, path);
        let fresh = Source::new(path, text::read(&file, MAX_SOURCE_BYTES)?);
        let source = self.cache.share(file, fresh);
        Ok(Arc::clone(lock(&self.seen).entry(path.to_owned()).or_insert(source)))
    }
}

/// A panic in one request must not lock out the next.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
