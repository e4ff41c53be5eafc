//! Works out which tests exist and what they reach, without running anything. This crate knows nothing of
//! git or coverage.

mod affinity;
mod candidates;
mod collect;
mod commands;
mod config;
mod diagnostic;
mod diff;
mod evaluate;
mod flatten;
mod graph;
mod importers;
mod layered;
mod mentions;
mod modules;
mod names;
mod pattern;
mod ranking;
mod records;
mod scan;
mod summary;

pub use acm_base::test_paths::is_named_as_test;
pub use affinity::{Affinity, Topic, names_in, words_of};
pub use candidates::Candidate;
pub use commands::RunCommand;
pub use config::{App, RunnerConfig};
pub use diagnostic::{Diagnostic, Level};
pub use diff::{Change, ChangeKind, diff};
pub use graph::{Graph, is_folder_wide};
pub use importers::Importers;
pub use layered::{Inventory, TestFile};
pub use names::{is_namesake, is_own_test, is_test_of_its_module, is_test_support, subject_of};
pub use pattern::Pattern;
pub use ranking::Vocabularies;
pub use records::{Annotation, State, Suite, Test};
pub use scan::{ScanOptions, ScannedFile, Scanner};
pub use summary::Summary;
