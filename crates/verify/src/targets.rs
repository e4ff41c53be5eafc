//! The faults of the files in scope: which are tried, and which are set aside.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use acm_base::prose::{code, list};
use acm_base::{Warning, WarningCode, digest, text};
use acm_faults::{Before, Fault, Filter, Kind, Modules};
use acm_forest::{FileKind, Repository};
use acm_source::{MAX_SOURCE_BYTES, RegionId, Source};
use acm_survey::{Diff, Examination, Examined, Protected, Subject, Survey, Workspace};

use crate::dangling::dangling;

pub const COMPONENT_LIMIT: &str =
    "Faults of Vue and Svelte files are tried only under Vitest, and an Angular template has none.";

/// A change with fewer faults than this may well have none that a caller could see.
const FEWEST_FOR_A_BLANKET: usize = 3;

/// The code that a verdict is about. None of it depends on a coverage report or on the time of a file.
#[derive(Default)]
pub struct Targets<'a> {
    pub list: Vec<Target<'a>>,
    pub set_aside: SetAside<'a>,
    pub warnings: Vec<Warning>,
}

/// A source file to verify.
pub struct Target<'a> {
    pub source: &'a Source,
    /// If not, it is there only for faults that the base's tests caught.
    pub has_changed: bool,
    /// The lines that a test must run.
    pub lines: Vec<u32>,
    /// Those of `lines` that need not run after all, since all of their faults are dismissed.
    pub excused: Vec<u32>,
    pub faults: Vec<Fault<'a>>,
    /// For the last of `faults`, which are of unchanged code, the test that caught each at the base.
    pub protectors: Vec<&'a Protected>,
}

impl<'a> Target<'a> {
    pub fn of(source: &'a Source) -> Self {
        Self {
            source,
            has_changed: true,
            lines: Vec::new(),
            excused: Vec::new(),
            faults: Vec::new(),
            protectors: Vec::new(),
        }
    }

    /// `place` is that of a fault.
    pub fn protector_of(&self, place: usize) -> Option<&'a Protected> {
        self.protectors
            .get((place + self.protectors.len()).checked_sub(self.faults.len())?)
            .copied()
    }
}

/// What a verdict leaves out.
#[derive(Default)]
pub struct SetAside<'a> {
    /// Each fault comes with the reason for its dismissal.
    pub dismissed: Vec<(Fault<'a>, String)>,
    /// The faults that undo the change, where the caller has said that it is a refactor.
    pub undoing: Option<usize>,
    /// How many faults each filter has left out.
    pub filtered: BTreeMap<Filter, usize>,
    /// Lines of logging, telemetry, styling or wording.
    pub quiet_lines: usize,
    /// Files whose faults are not all known, since a version of them, or a template, cannot be read or served.
    /// Those that are still imported after their removal are among them.
    pub unparsed: Vec<&'a str>,
    /// Changed code that no fault can be served for, such as a Helm chart or the wiring of an app.
    pub unserved: Vec<&'a Subject>,
    /// Files whose change has faults, all of which are dismissed.
    pub wholly_dismissed: Vec<&'a str>,
}

struct ChangedModules<'p, 'a> {
    survey: &'p Survey,
    workspace: &'p Workspace<'a>,
}

impl Modules for ChangedModules<'_, '_> {
    fn resolve(&self, from: &str, module: &str) -> Option<Arc<Source>> {
        self.workspace.store.get(&self.workspace.inventory.resolve(from, module)?).ok()
    }

    fn deleted(&self, from: &str, module: &str) -> Option<Arc<Source>> {
        let is_meant =
            |old: &&Arc<Source>| self.workspace.inventory.would_resolve(from, module, &old.path);
        self.survey.gone.iter().find(is_meant).cloned()
    }

    fn is_changed(&self, path: &str) -> bool {
        let is_listed =
            |diff: &Arc<Diff>| diff.files.binary_search_by(|it| it.path.as_str().cmp(path)).is_ok();
        self.survey.diff.as_ref().is_some_and(is_listed)
    }
}

pub(crate) fn is_as_read(repo: &Repository, source: &Source) -> bool {
    text::read(&repo.absolute(&source.path), MAX_SOURCE_BYTES).is_ok_and(|text| text == source.text)
}

impl<'a> Targets<'a> {
    /// Takes every changed line of the files that are wanted.
    pub fn of_sources(
        survey: &'a Survey,
        workspace: &Workspace,
        is_wanted: &dyn Fn(&str) -> bool,
        is_refactor: bool,
    ) -> Self {
        let has_a_layer = |subject: &Subject| workspace.can_be_verified(subject);
        // A file of constants, re-exports or wiring needs no test of its own, and yet a change to it can be undone.
        let can_be_served = |&(subject, _): &(&'a Subject, &'a Examined)| {
            let only_declares = matches!(
                subject.kind,
                FileKind::Constants | FileKind::Types | FileKind::PluginWiring
            );
            workspace.can_serve(&subject.path) && (only_declares || has_a_layer(subject))
        };
        let (files, mut others): (Vec<_>, Vec<_>) = survey
            .examined()
            .filter(|(subject, _)| is_wanted(&subject.path))
            .partition(can_be_served);
        let aims: Vec<_> =
            files.iter().map(|&(subject, examined)| (examined, has_a_layer(subject))).collect();
        let mut targets = Self::default();
        targets.aim_at(&aims, survey, workspace, is_refactor);
        let aimed = BTreeSet::from_iter(targets.paths());
        others.extend(files.into_iter().filter(|(subject, _)| !aimed.contains(&*subject.path)));
        others.retain(|(_, examined)| examined.gap.has_code() || examined.removes_code);

        let unread = survey.subjects.iter().filter(|subject| {
            is_wanted(&subject.path) && matches!(subject.examination, Examination::Unreadable(_))
        });
        targets.set_aside.unserved =
            others.iter().map(|(subject, _)| *subject).chain(unread).collect();
        // A test could judge these, so the change as a whole is not proven without them.
        let holds_logic = |(subject, examined): &&(&Subject, &Examined)| {
            let is_tried = workspace.can_serve(&subject.path) && has_a_layer(subject);
            subject.is_code()
                && !is_tried
                && (!examined.source.is_script() || examined.source.holds_logic())
        };
        let with_logic = Vec::from_iter(others.iter().filter(holds_logic).map(|it| it.0));
        let has_component = with_logic.iter().any(|subject| subject.kind == FileKind::Component);
        let why = if has_component { format!(" {COMPONENT_LIMIT}") } else { String::new() };
        targets.set_aside.unparsed.extend(with_logic.iter().map(|subject| subject.path.as_str()));
        for (path, warning) in dangling(survey, workspace).into_iter().filter(|it| is_wanted(it.0))
        {
            targets.set_aside.unparsed.push(path);
            targets.warnings.push(warning);
        }
        let unserved =
            Vec::from_iter(targets.set_aside.unserved.iter().map(|subject| &subject.path));
        if !unserved.is_empty() {
            let message = format!(
                "The verdict leaves out changed code in which no fault can be tried, or that no layer of the config takes: {}.{why}",
                list(&unserved, 5)
            );
            targets.warnings.push(Warning::new(WarningCode::NotVerified, message));
        }
        targets
    }

    /// Takes every changed line of one file.
    pub fn of_file(
        survey: &Survey,
        workspace: &Workspace,
        (subject, examined): (&Subject, &'a Examined),
        is_refactor: bool,
    ) -> Self {
        let mut targets = Self::default();
        targets.aim_at(
            &[(examined, workspace.can_be_verified(subject))],
            survey,
            workspace,
            is_refactor,
        );
        targets
    }

    /// Adds faults of the caller's own, whose files need be no part of the change.
    pub fn propose(&mut self, faults: &[Fault<'a>]) {
        for fault in faults.iter().rev() {
            let known = self.list.iter().position(|it| it.source.path == fault.source.path);
            let place = known.unwrap_or_else(|| {
                self.list.push(Target::of(fault.source));
                self.list.len() - 1
            });
            // The faults that have protectors must stay last.
            self.list[place].faults.insert(0, fault.clone());
        }
    }

    pub fn paths(&self) -> Vec<&'a str> {
        self.list.iter().map(|target| target.source.path.as_str()).collect()
    }

    /// This digest changes whenever the code or the faults do.
    pub(crate) fn fingerprint(&self) -> String {
        let of_target = |it: &Target| {
            digest((&it.source.text, &it.lines, Vec::from_iter(it.faults.iter().map(Fault::id))))
        };
        self.list.iter().map(of_target).collect()
    }

    /// Each file comes with whether its own lines need a test. If not, only its change is undone.
    fn aim_at(
        &mut self,
        files: &[(&'a Examined, bool)],
        survey: &Survey,
        workspace: &Workspace,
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
        let modules = ChangedModules { survey, workspace };
        let mut undone = acm_faults::undone(&changed, &modules).into_iter();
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
            self.add_target(examined, needs_tests, undoing.unwrap_or_default(), &modules);
        }
        // Where every part of a joint fault is dismissed, the whole is too.
        let faults = self.list.iter().flat_map(|target| &target.faults);
        let parts: Vec<Fault> = faults
            .filter(|fault| fault.kind == Kind::ChangeUndone && !fault.is_joint())
            .cloned()
            .collect();
        for target in &mut self.list {
            target
                .faults
                .retain(|fault| !fault.is_joint() || parts.iter().any(|part| fault.joins(part)));
        }
        // A config above the repository may serve others too.
        let is_own =
            workspace.config.path.as_ref().is_some_and(|it| it.starts_with(&workspace.repo.root));
        let is_absent = |file: &str| is_own && !workspace.repo.absolute(file).is_file();
        let stray = workspace.config.dismissed_faults.iter().filter(|entry| is_absent(&entry.file));
        self.warnings.extend(stray.map(|entry| {
            let message = format!("`dismissedFaults` in the config names {}, and there is no such file. Mend or remove that entry.", code(&entry.ids.join(", ")));
            Warning::about(&entry.file, WarningCode::DismissalUnused, message)
        }));
    }

    /// The faults on `lines` that no filter leaves out.
    fn filtered(
        &mut self,
        examined: &'a Examined,
        lines: &[u32],
        modules: &ChangedModules,
    ) -> Vec<Fault<'a>> {
        let mut count = |filter| *self.set_aside.filtered.entry(filter).or_default() += 1;
        let moved = acm_faults::on_lines(&examined.source, &examined.moved_lines);
        moved.iter().for_each(|_| count(Filter::OnlyMoved));
        let mut faults = acm_faults::on_lines(&examined.source, lines);
        faults.retain(|fault| Filter::of(fault, modules).map(&mut count).is_none());
        faults
    }

    fn add_target(
        &mut self,
        examined: &'a Examined,
        needs_tests: bool,
        undoing: Vec<Fault<'a>>,
        modules: &ChangedModules,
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

        let dismissals = modules.workspace.dismissals(source);
        let all = [acm_faults::in_all_of(source), undoing.clone()].concat();
        if !examined.is_unchanged {
            self.warnings.extend(dismissals.warnings(&all));
        }

        let has_changed =
            !undoing.is_empty() || needs_tests && (has_lines || examined.removes_code);
        let mut found = self.filtered(examined, &lines, modules);
        match &mut self.set_aside.undoing {
            Some(left_out) => *left_out += undoing.len(),
            None => found.extend(undoing),
        }
        let is_of_the_change = |it: &&Protected| found.iter().any(|fault| it.fault.is(fault));
        let protected =
            Vec::from_iter(examined.protected.iter().filter(|it| !is_of_the_change(it)));
        let (mut faults, mut dismissed) = (Vec::new(), Vec::new());
        for fault in found {
            match dismissals.reason(&fault) {
                Some(reason) => dismissed.push((fault, reason.to_owned())),
                None => faults.push(fault),
            }
        }
        self.set_aside.quiet_lines += acm_faults::quiet_lines(source, &lines).len();
        let mut excused = excused_lines(source, &lines, &faults, &dismissed);
        excused.extend(lines.iter().filter(|&&line| dismissals.speak_for_all_of(line)));
        if faults.is_empty() && dismissed.len() >= FEWEST_FOR_A_BLANKET {
            self.set_aside.wholly_dismissed.push(&source.path);
        }
        let mut protectors = Vec::new();
        for protector in protected {
            let fault = protector.fault.within(source);
            match dismissals.reason(&fault) {
                Some(reason) => dismissed.push((fault, reason.to_owned())),
                None => {
                    faults.push(fault);
                    protectors.push(protector);
                }
            }
        }
        self.set_aside.dismissed.extend(dismissed);
        if has_changed || !protectors.is_empty() {
            self.list.push(Target { source, has_changed, lines, excused, faults, protectors });
        }
    }
}

/// The lines of each function, arm or statement that has dismissed faults and no other, such as the code for another
/// platform. A test that ran them could catch nothing.
fn excused_lines(
    source: &Source,
    lines: &[u32],
    live: &[Fault],
    dismissed: &[(Fault, String)],
) -> Vec<u32> {
    let facts = source.facts();
    let regions_of = |faults: &mut dyn Iterator<Item = &Fault>| -> HashSet<RegionId> {
        let own = faults.filter(|fault| fault.kind != Kind::ChangeUndone);
        own.flat_map(|fault| facts.enclosing(fault.region)).collect()
    };
    let with_dismissed = regions_of(&mut dismissed.iter().map(|it| &it.0));
    if with_dismissed.is_empty() {
        return Vec::new();
    }
    let with_live = regions_of(&mut live.iter());
    let is_excused = |&line: &u32| {
        let around = facts.regions_on(line).last().into_iter().flat_map(|id| facts.enclosing(id));
        let mut with_faults =
            around.filter(|id| with_dismissed.contains(id) || with_live.contains(id));
        with_faults.next().is_some_and(|id| !with_live.contains(&id))
    };
    lines.iter().copied().filter(is_excused).collect()
}
