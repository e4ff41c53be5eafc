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
