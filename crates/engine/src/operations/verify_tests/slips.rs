//! The faults that the caller proposes.

use std::sync::Arc;

use acm_base::{Error, Result};
use acm_faults::Fault;
use acm_source::Source;
use acm_survey::{Survey, Workspace, classify};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::Call;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Slip {
    /// Relative to cwd.
    file: String,
    /// Text that the file has once.
    original: String,
    /// Default: nothing.
    #[serde(default)]
    replacement: String,
    /// Where the file has that text more than once.
    line: Option<u32>,
}

impl Slip {
    pub fn source(
        &self,
        call: &Call,
        survey: &Survey,
        workspace: &Workspace,
    ) -> Result<Arc<Source>> {
        let path = survey.project.path_argument(call, "slips", &self.file)?;
        let is_test = classify(&path, &workspace.repo.package_of(&path), workspace.store).is_test();
        let source =
            workspace.store.get(&path).ok().filter(|_| workspace.can_serve(&path) && !is_test);
        source.ok_or_else(|| {
            Error::invalid_input(
                format!(
                    "`slips` names {}, which is no source that a fault can be tried in.",
                    self.file
                ),
                "Pass a JavaScript or TypeScript source, relative to `cwd`.",
            )
        })
    }

    pub fn fault_in<'s>(&self, source: &'s Source) -> Result<Fault<'s>> {
        acm_faults::proposed(source, &self.original, &self.replacement, self.line)
    }
}
