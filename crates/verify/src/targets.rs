//! The faults of the files in scope: which are tried, and which are set aside.

use std::sync::Arc;

use acm_base::prose::code;
use acm_base::{Warning, WarningCode};
use acm_faults::{Before, Fault, Kind, Modules};
use acm_plan::Planner;
use acm_source::{LineKind, Source};
use acm_survey::{Examined, Mode, Subject, Survey};

use crate::InScope;

/// A source file to verify.
pub struct Target<'a> {
    pub source: &'a Source,
    /// The lines that a test must run.
    pub lines: Vec<u32>,
    pub faults: Vec<Fault<'a>>,
}

/// What a verdict leaves out.
#[derive(Default)]
pub struct SetAside<'a> {
    /// Each fault comes with the reason for its dismissal.
    pub dismissed: Vec<(Fault<'a>, String)>,
    /// The faults that undo the change, where the caller has said that it is a refactor.
    pub undoing: Option<usize>,
    /// Lines of logging, telemetry, styling or wording.
    pub quiet_lines: usize,
    /// Files whose faults are not all known, since a version of them, or a template, cannot be read or served.
    pub unparsed: Vec<&'a str>,
    /// Changed code that no fault can be served for, such as a Helm chart or the wiring of an app.
    pub unserved: Vec<&'a Subject>,
}

struct ChangedModules<'p, 'a> {
    survey: &'p Survey,
    planner: &'p Planner<'a>,
}

impl Modules for ChangedModules<'_, '_> {
    fn resolve(&self, from: &str, module: &str) -> Option<Arc<Source>> {
        self.planner.store.get(&self.planner.inventory.resolve(from, module)?).ok()
    }

    fn is_changed(&self, path: &str) -> bool {
        self.survey.mode == Mode::Diff
            && self.survey.subjects.binary_search_by(|it| it.path.as_str().cmp(path)).is_ok()
    }
}

impl<'a> InScope<'a> {
    /// Each file comes with whether its own lines need a test. If not, only its change is undone.
    pub(crate) fn aim_at(
        &mut self,
        files: &[(&'a Examined, bool)],
        survey: &Survey,
        planner: &Planner,
        is_refactor: bool,
    ) {
        let before = |(examined, _): &(&'a Examined, bool)| {
            let base = examined.base.as_ref()?;
            Some(Before {
                now: &examined.source,
                source: &base.source,
                path: &base.path,
                removed: &base.removed,
            })
        };
        let changed: Vec<Before> = files.iter().filter_map(before).collect();
        let mut undone =
            acm_faults::undone(&changed, &ChangedModules { survey, planner }).into_iter();
        self.set_aside.undoing = is_refactor.then_some(0);
        for &(examined, needs_tests) in files {
            let undoing =
                if examined.base.is_some() { undone.next().flatten() } else { Some(Vec::new()) };
            let facts = examined.source.facts();
            let has_unseen =
                examined.gap.uncovered.iter().any(|line| facts.unseen.contains_key(line));
            if !facts.is_parsed() || has_unseen || undoing.is_none() && !is_refactor {
                self.set_aside.unparsed.push(&examined.source.path);
            }
            self.add_target(examined, needs_tests, undoing.unwrap_or_default(), planner);
        }
        // Where every part of a joint fault is dismissed, the whole is too.
        let faults = self.targets.iter().flat_map(|target| &target.faults);
        let parts: Vec<Fault> = faults
            .filter(|fault| fault.kind == Kind::ChangeUndone && !fault.is_joint())
            .cloned()
            .collect();
        for target in &mut self.targets {
            target
                .faults
                .retain(|fault| !fault.is_joint() || parts.iter().any(|part| fault.joins(part)));
        }
        let is_absent = |file: &str| !planner.repo.absolute(file).is_file();
        let stray = planner.config.dismissed_faults.iter().filter(|entry| is_absent(&entry.file));
        self.warnings.extend(stray.map(|entry| {
            let message = format!("`dismissedFaults` in the config names {}, and there is no such file. Mend or remove that entry.", code(&entry.id));
            Warning::about(&entry.file, WarningCode::DismissalUnused, message)
        }));
    }

    fn add_target(
        &mut self,
        examined: &'a Examined,
        needs_tests: bool,
        undoing: Vec<Fault<'a>>,
        planner: &Planner,
    ) {
        let (source, facts) = (&*examined.source, examined.source.facts());
        let mut lines = if needs_tests {
            [&examined.gap.covered[..], &examined.gap.open_lines()].concat()
        } else {
            Vec::new()
        };
        lines.sort_unstable();
        let has_lines = !lines.is_empty();
        lines.retain(|line| !facts.unseen.contains_key(line));

        let dismissals = planner.dismissals(source);
        let code_lines: Vec<u32> = facts.lines_of_kind(LineKind::Code).collect();
        let all = [acm_faults::on_lines(source, &code_lines), undoing.clone()].concat();
        self.warnings.extend(dismissals.warnings(&all));

        let has_changed =
            !undoing.is_empty() || needs_tests && (has_lines || examined.removes_code);
        let mut found = acm_faults::on_lines(source, &lines);
        match &mut self.set_aside.undoing {
            Some(left_out) => *left_out += undoing.len(),
            None => found.extend(undoing),
        }
        let mut faults = Vec::new();
        for fault in found {
            match dismissals.reason(&fault) {
                Some(reason) => self.set_aside.dismissed.push((fault, reason.to_owned())),
                None => faults.push(fault),
            }
        }
        self.set_aside.quiet_lines += acm_faults::quiet_lines(source, &lines).len();
        if has_changed {
            self.targets.push(Target { source, lines, faults });
        }
    }
}
