use std::collections::HashSet;

use acm_base::paths;

/// The entries of a report whose records are read. The others keep only their paths, which tell where the
/// report's paths start.
#[derive(Debug)]
pub enum Wanted {
    All,
    /// These are file names only, because an entry's folder is not known until the whole report is read.
    Named(HashSet<String>),
}

impl Wanted {
    pub fn named<'a>(files: impl IntoIterator<Item = &'a str>) -> Self {
        Self::Named(files.into_iter().map(|path| paths::file_name(path).to_owned()).collect())
    }

    pub(crate) fn may_be(&self, written: &str) -> bool {
        let name = written.rsplit(['/', '\\']).next().unwrap_or(written);
        let is_plain = name.is_ascii() && name.contains('.') && !name.contains('%');
        // A link may lead to a file of another name, which then counts as unmeasured.
        !matches!(self, Self::Named(names) if is_plain && !names.contains(name))
    }
}
