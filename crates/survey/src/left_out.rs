//! The files that a gate does not count, by cause. Every output of a gate names them.

use std::collections::BTreeMap;

use acm_source::LineKind;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Examination, Examined, Subject, Survey};

/// In JSON, a name also costs two quotes and a comma.
const CHARS_AROUND_A_NAME: usize = 3;

/// Why a file, or a part of it, is left out. Answers list the causes in this order, so that those most worth a look
/// come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    NoFaultCanBeServed,
    IgnoreComment,
    IgnoredByConfig,
    GeneratorMarker,
    GeneratedByAttribute,
    GeneratorOutput,
    Tooling,
    Wiring,
    HostApp,
    DevApp,
    Story,
    Built,
    Link,
    Submodule,
    OnlyRemoves,
    Moved,
    ToolConfig,
    NoCodeChange,
    Deleted,
    NotCode,
    Test,
    /// These four only keep a file from getting a work item. A gate still counts it.
    NoLayer,
    HasTest,
    Covered,
    Unreadable,
}

impl Cause {
    fn reason(self) -> &'static str {
        match self {
            Self::NoFaultCanBeServed => "no fault can be tried in it",
            Self::IgnoreComment => "lines under a coverage ignore comment",
            Self::IgnoredByConfig => "in coverage.ignore",
            Self::GeneratorMarker => "generated, as its marker says",
            Self::GeneratedByAttribute => "generated, as .gitattributes says",
            Self::GeneratorOutput => "generated, as its package's scripts say",
            Self::Tooling => "scripts or docs that no product code imports",
            Self::Wiring => "plugin wiring or messages without logic",
            Self::HostApp => "the app that a workspace develops plugins in",
            Self::DevApp => "a plugin's dev app",
            Self::Story => "stories",
            Self::Built => "built, minified or installed code",
            Self::Link => "symbolic links",
            Self::Submodule => "submodules, which are repositories of their own",
            Self::OnlyRemoves => "code was only removed or regrouped",
            Self::Moved => "moved without a change",
            Self::ToolConfig => "the config of a known tool",
            Self::NoCodeChange => "no line that runs",
            Self::Deleted => "deleted",
            Self::NotCode => "not code that coverage measures",
            Self::Test => "tests and their helpers",
            Self::NoLayer | Self::HasTest | Self::Covered | Self::Unreadable => "no work item",
        }
    }

    /// Whether only the name of the file or its folder shows this cause, so that other evidence overrules it.
    pub(crate) fn rests_on_a_name(self) -> bool {
        matches!(self, Self::Tooling | Self::DevApp | Self::Story | Self::ToolConfig | Self::Test)
    }

    /// Whether code that runs has changed in such a file, so that a summary should count it.
    pub fn hides_code(self) -> bool {
        use Cause::{Deleted, Moved, NoCodeChange, NotCode, OnlyRemoves, Test, ToolConfig};
        !matches!(self, OnlyRemoves | Moved | ToolConfig | NoCodeChange | Deleted | NotCode | Test)
    }
}

/// The files that are left out for one cause.
#[derive(Clone, Serialize, JsonSchema)]
pub struct LeftOut {
    // A plain string in the schema, so that a new cause breaks no client that validates.
    #[schemars(with = "String")]
    pub cause: Cause,
    pub reason: &'static str,
    pub total: usize,
    /// The first few, where all would not fit.
    pub files: Vec<String>,
}

impl LeftOut {
    pub fn by_cause<'f>(files: impl IntoIterator<Item = (Cause, &'f str)>) -> Vec<Self> {
        let mut grouped: BTreeMap<Cause, Vec<String>> = BTreeMap::new();
        for (cause, path) in files {
            grouped.entry(cause).or_default().push(path.to_owned());
        }
        let group = |(cause, files): (Cause, Vec<String>)| Self {
            cause,
            reason: cause.reason(),
            total: files.len(),
            files,
        };
        grouped.into_iter().map(group).collect()
    }

    /// Keeps the names that fit in `chars`, taking one from each cause in turn.
    pub fn within(mut all: Vec<Self>, mut chars: usize) -> Vec<Self> {
        let mut kept = vec![0; all.len()];
        let longest = all.iter().map(|group| group.files.len()).max().unwrap_or(0);
        for turn in 0..longest {
            for (group, kept) in all.iter().zip(&mut kept).filter(|(_, kept)| **kept == turn) {
                let cost = group.files.get(turn).map(|name| name.len() + CHARS_AROUND_A_NAME);
                if let Some(left) = cost.and_then(|cost| chars.checked_sub(cost)) {
                    (chars, *kept) = (left, turn + 1);
                }
            }
        }
        all.iter_mut().zip(kept).for_each(|(group, kept)| group.files.truncate(kept));
        all
    }
}

impl Survey {
    /// The files in scope that the patch leaves out, wholly or in part.
    pub fn left_out(&self) -> impl Iterator<Item = (Cause, &str)> {
        let of_subjects = self.subjects.iter().filter_map(|subject| {
            let cause = match &subject.examination {
                Examination::Excluded(skip) => Some(skip.cause),
                Examination::Unreadable(_) => None,
                Examination::Examined(examined) => cause_of(subject, examined),
            };
            Some((cause?, subject.path.as_str()))
        });
        of_subjects.chain(self.passed_over.iter().map(|(cause, path)| (*cause, path.as_str())))
    }
}

fn cause_of(subject: &Subject, examined: &Examined) -> Option<Cause> {
    let facts = examined.source.facts();
    if examined.is_unchanged {
        None
    } else if !subject.is_code() {
        Some(Cause::NotCode)
    } else if examined.lines.iter().any(|&line| facts.line_kind(line) == LineKind::Excluded) {
        Some(Cause::IgnoreComment)
    } else if examined.gap.has_code() {
        None
    } else if examined.removes_code {
        Some(Cause::OnlyRemoves)
    } else if examined.is_moved {
        Some(Cause::Moved)
    } else {
        Some(Cause::NoCodeChange)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn causes_that_hide_code_come_first_and_each_gets_a_name_in_turn() {
        let files = [(Cause::Test, "t1"), (Cause::Tooling, "s1"), (Cause::Tooling, "s2")];
        for (chars, names) in [(4, "|"), (5, "s1|"), (10, "s1|t1"), (15, "s1 s2|t1")] {
            let groups = LeftOut::within(LeftOut::by_cause(files), chars);
            let kept: Vec<String> = groups.iter().map(|group| group.files.join(" ")).collect();
            assert_eq!((kept.join("|").as_str(), groups[0].total), (names, 2), "{chars}");
        }
    }
}
