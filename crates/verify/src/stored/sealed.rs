//! A file that is replaced whole and starts with its own checksum, so that neither a second process nor a kill can
//! leave one that is wrong.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use acm_base::text::{self, MIB};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::inputs::hash;

/// This is part of each checksum, so that another release's records are ignored.
const FORMAT: &str = concat!(env!("CARGO_PKG_VERSION"), "/7");
const MOST_BYTES: u64 = 8 * MIB;
pub(super) const DRAFT_ENDING: &str = "draft";

fn checksum(body: &str) -> String {
    hash(format!("{FORMAT}{body}"))
}

pub(super) fn read<T: DeserializeOwned>(file: &Path) -> Option<T> {
    let text = text::read(file, MOST_BYTES).ok()?;
    let (sum, body) = text.split_once('\n')?;
    if sum != checksum(body) {
        return None;
    }
    serde_json::from_str(body).ok()
}

pub(super) fn text_of(value: &impl Serialize) -> io::Result<String> {
    let body = serde_json::to_string(value)?;
    Ok(format!("{}\n{body}", checksum(&body)))
}

pub(super) fn write(file: &Path, text: &str) -> io::Result<()> {
    let dir = file.parent().unwrap_or(file);
    fs::create_dir_all(dir)?;
    let suffix = format!(".{DRAFT_ENDING}");
    // A file that is made this way gets the usual rights, so another user's step of a CI job can read it.
    let mut draft =
        tempfile::Builder::new().suffix(&suffix).make_in(dir, |path| fs::File::create_new(path))?;
    draft.write_all(text.as_bytes())?;
    draft.persist(file)?;
    Ok(())
}
