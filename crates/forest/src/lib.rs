//! Finds which repositories, packages and layers exist. This crate reads manifests and configs, and never
//! source code or git history.

mod attributes;
mod config;
mod detect;
mod installed;
mod kinds;
mod manifest;
mod package_manager;
mod packages;
mod repository;
mod walk;
mod yaml;

pub use config::{Config, Dismissal, IgnoreList, Layer, LayerMatch, Locate, PlaywrightMcp};
pub use detect::{forest, repository_at};
pub use installed::{Installed, declares_members, has_bin};
pub use kinds::{Cost, FileKind, Ladder, LayerKind, RepoKind};
pub use manifest::Manifest;
pub use package_manager::add_command;
pub use packages::Package;
pub use repository::{Folder, Repository};
pub use walk::{files_under, git_dir};
