//! Says where the evidence falls short, and how to get better.

use std::collections::BTreeSet;

use acm_base::{Warning, WarningCode, paths, prose};
use acm_gaps::{Dated, Evidence, Freshness, Staleness};
use acm_runners::TestSetup;

use crate::missing_report::likely_cause;
use crate::{Project, Survey};

pub fn why_stale(project: &Project, dated: &Dated, staleness: &Staleness) -> String {
    let cause = match staleness {
        Staleness::Newer => "the file was edited, restored or replaced after it was written",
        Staleness::Mismatch(sign) | Staleness::OtherTests(sign) => sign,
    };
    format!(
        "{} is stale for this file: {cause}. {} to renew it.",
        dated.report,
        project.how_to_measure(&dated.home)
    )
}

/// The warning for a file that has only stale reports.
pub(crate) fn stale(project: &Project, path: &str, freshness: &Freshness) -> Option<Warning> {
    if !freshness.current.is_empty() {
        return None;
    }
    let (dated, staleness) = freshness.stale.iter().max_by_key(|(dated, _)| dated.written)?;
    Some(Warning::about(path, WarningCode::ReportStale, why_stale(project, dated, staleness)))
}

pub(crate) fn about_evidence(survey: &Survey) -> Vec<Warning> {
    let (project, folders) = (&survey.project, &survey.report_folders);
    let code = || {
        survey
            .examined()
            .filter(|(subject, examined)| subject.is_code() && examined.gap.has_code())
            .filter(|(_, examined)| examined.proof.is_none())
    };
    let stale: BTreeSet<&str> = code()
        .filter(|(_, examined)| examined.gap.evidence == Evidence::Stale)
        .map(|(subject, _)| subject.path.as_str())
        .collect();
    let mut warnings = survey.stale.clone();
    warnings.retain(|warning| warning.file.as_deref().is_some_and(|file| stale.contains(file)));

    let packages_with = |evidence| -> BTreeSet<&str> {
        code()
            .filter(|(_, examined)| examined.gap.evidence == evidence)
            .map(|(subject, _)| subject.package.dir.as_str())
            .collect()
    };
    let commands = |packages: &BTreeSet<&str>| {
        // One run in a workspace measures all of its packages.
        let dirs = packages.iter().map(|&dir| {
            let workspace = project.repo.workspace_dir(dir).filter(|workspace| {
                packages.len() > 1 && TestSetup::find(&project.repo, workspace).is_some()
            });
            workspace.unwrap_or(dir)
        });
        let commands: BTreeSet<String> = dirs.map(|dir| project.measuring_command(dir)).collect();
        format!("Run {}", prose::list(&Vec::from_iter(commands), 3))
    };
    let unreported = packages_with(Evidence::NoReport);
    if !unreported.is_empty() {
        let (names, mut folders) =
            (&project.config.report_names, Vec::from_iter(folders.iter().map(String::as_str)));
        folders.sort_by_key(|dir| !unreported.iter().any(|package| paths::contains(dir, package)));
        let folders: Vec<String> =
            folders.into_iter().map(|dir| prose::code(paths::display(dir))).collect();
        let causes: BTreeSet<&str> =
            unreported.iter().map(|dir| likely_cause(project, dir)).collect();
        let message = format!(
            "No coverage report was found, so lines count as uncovered. Looked for {} in {}. {} {}, or pass `reportPath`. check_changes and `check` need no report.",
            prose::list(names, 3),
            prose::list(&folders, 6),
            causes.into_iter().collect::<Vec<_>>().join(" "),
            commands(&unreported),
        );
        warnings.push(Warning::new(WarningCode::NoReport, message));
    }
    let absent = packages_with(Evidence::NotInReport);
    if !absent.is_empty() {
        let files =
            code().filter(|(_, examined)| examined.gap.evidence == Evidence::NotInReport).count();
        let message = format!(
            "No report has {}, whose lines count as uncovered: no test loads them, or they were not measured. {} to be sure.",
            prose::count(files, "file"),
            commands(&absent),
        );
        warnings.push(Warning::new(WarningCode::NotInReport, message));
    }

    warnings.extend(code().filter(|(_, examined)| !examined.gap.unexamined.is_empty()).map(|(subject, examined)| {
        let message = format!(
            "The report does not say whether the branches and functions on these lines ran, so they are partial: {}. Istanbul JSON does.",
            prose::line_ranges(&examined.gap.unexamined, 8),
        );
        Warning::about(&subject.path, WarningCode::NoBranchData, message)
    }));
    warnings
}
