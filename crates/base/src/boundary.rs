use std::io;
use std::path::{Path, PathBuf};

use crate::{Error, ErrorCode, paths, text};

/// The folder of `--root`, which no link may lead out of. The default has none, and lets all through.
#[derive(Clone, Debug, Default)]
pub struct Boundary(Option<PathBuf>);

impl Boundary {
    pub fn around(root: Option<&Path>) -> Self {
        Self(root.map(|root| paths::canonical(root).unwrap_or_else(|_| root.to_owned())))
    }

    /// The error for an `argument` whose `path` it does not hold.
    pub fn refusal(&self, argument: &str, path: &Path) -> Error {
        Error::new(
            ErrorCode::InvalidPath,
            format!("`{argument}` leads outside the server's root: {}", path.display()),
            format!("Pass a path inside {}.", self.0.clone().unwrap_or_default().display()),
        )
    }

    /// Whether `path` resolves inside. It need not exist, but a link that leads nowhere is refused, since
    /// a write would follow it.
    pub fn holds(&self, path: &Path) -> bool {
        let Some(root) = &self.0 else { return true };
        let Some(existing) = path.ancestors().find(|start| start.symlink_metadata().is_ok()) else {
            return false;
        };
        let climbs_again =
            path.strip_prefix(existing).is_ok_and(|rest| rest.iter().any(|part| part == ".."));
        !climbs_again && paths::canonical(existing).is_ok_and(|real| real.starts_with(root))
    }

    /// As [`text::read`], unless a link on the way leads outside. A plain file of the same repository may lie
    /// outside, because a workspace cannot be understood without the manifests and configs above it.
    pub fn read(&self, path: &Path, max_bytes: u64) -> io::Result<String> {
        Ok(text::decode(&self.read_bytes(path, max_bytes)?))
    }

    pub fn read_bytes(&self, path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
        if let Some(root) = &self.0 {
            let real = paths::canonical(path)?;
            if !real.starts_with(root) && real != path {
                let message = "a link on its way leads outside the server's root";
                return Err(io::Error::new(io::ErrorKind::PermissionDenied, message));
            }
        }
        text::read_bytes(path, max_bytes)
    }
}
