//! Which repositories, packages, runners and layers exist. This crate reads manifests and configs, and
//! never source code or git history.

mod config;
mod detect;
mod installed;
mod kinds;
mod manifest;
mod packages;
mod repository;
mod runner;
mod script;
mod walk;
mod yaml;

pub use config::{Config, Layer, LayerMatch, Locate, PlaywrightMcp};
pub use detect::{forest, repository_at};
pub use installed::{Installed, declares_members};
pub use kinds::{Cost, FileKind, Ladder, LayerKind, RepoKind};
pub use packages::Package;
pub use repository::Repository;
pub use runner::{Command, Runner, TestSetup, add_command};
pub use script::commands_of;
pub use walk::files_under;
