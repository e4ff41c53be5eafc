use std::path::{Path, PathBuf};

use acm_base::{Boundary, Cancel, Result, Warning};

/// What a survey needs of the request that it serves.
pub trait Inquiry: Sync {
    fn cancel(&self) -> &Cancel;

    fn warn(&self, warnings: impl IntoIterator<Item = Warning>);

    /// The folder that the request is about.
    fn cwd(&self, given: Option<&str>) -> Result<PathBuf>;

    fn boundary(&self) -> Boundary;

    /// Refuses a path that the request may not reach. The path itself need not exist.
    fn confine(&self, argument: &str, path: &Path) -> Result<()>;
}

/// For a survey that we make for ourselves. It takes no path from a caller, and its warnings concern nobody.
pub(crate) struct Silent<'s>(pub &'s Cancel);

impl Inquiry for Silent<'_> {
    fn cancel(&self) -> &Cancel {
        self.0
    }

    fn warn(&self, _: impl IntoIterator<Item = Warning>) {}

    fn cwd(&self, given: Option<&str>) -> Result<PathBuf> {
        Ok(given.unwrap_or_default().into())
    }

    fn boundary(&self) -> Boundary {
        Boundary::default()
    }

    fn confine(&self, _: &str, _: &Path) -> Result<()> {
        Ok(())
    }
}
