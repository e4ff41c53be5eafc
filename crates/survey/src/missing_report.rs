//! Why a test run may have left no report.

use acm_base::paths;
use acm_runners::{Runner, TestSetup};

use crate::Project;

/// Runners also write these outputs, which say nothing of single lines.
const POOR_OUTPUTS: &[&str] = &["index.html", "lcov-report", "coverage-summary.json"];

/// Says in one sentence why the tests of the package in `dir` may have left no report.
pub(crate) fn likely_cause(project: &Project, dir: &str) -> &'static str {
    let Some(setup) = TestSetup::find(&project.repo, dir) else {
        return "No script or dependency names a test runner.";
    };
    let folder = project.repo.absolute(&paths::join(&setup.dir, "coverage"));
    if POOR_OUTPUTS.iter().any(|name| folder.join(name).exists()) {
        return "The `coverage` folder has only a page or a summary: turn on the `json` or `lcov` reporter.";
    }
    match setup.runner() {
        Runner::Vitest => {
            "Vitest writes none when a test fails, unless `coverage.reportOnFailure` is set."
        }
        Runner::Jest => {
            "Jest writes one only with `--coverage`, and elsewhere if `coverageDirectory` is set."
        }
        Runner::Node => "node:test writes one only with its `lcov` reporter.",
        Runner::Bun => "Bun writes one only with `--coverage-reporter=lcov`.",
        _ => "This runner writes none without c8 or nyc and their `json` or `lcov` reporter.",
    }
}
