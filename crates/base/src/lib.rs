//! The vocabulary that every other crate shares. It knows nothing of git, coverage or tests.

mod boundary;
mod cancel;
mod digest;
mod error;
mod globs;
mod memo;
pub mod paths;
pub mod process;
pub mod prose;
mod rank;
mod templates;
pub mod test_paths;
pub mod text;
mod warning;

pub use boundary::Boundary;
pub use cancel::Cancel;
pub use digest::{digest, lasting_digest};
pub use error::{Error, ErrorCode, Result};
pub use globs::Globs;
pub use memo::{Memo, lock};
pub use process::cores;
pub use templates::Templates;
pub use warning::{Warning, WarningCode};
