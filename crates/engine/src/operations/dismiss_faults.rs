use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::ErrorKind;
use std::sync::Mutex;

use acm_base::prose::{MOST_QUOTED_CHARS, code, count, list, shorten};
use acm_base::{Error, ErrorCode, Result, lock, paths};
use acm_changes::Include;
use acm_faults::{Description, Fault};
use acm_forest::Dismissal;
use acm_survey::{Project, ScopeArguments, Survey};
use acm_verify::Targets;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::evidence::survey_with_evidence;
use super::planning::with_planner;
use crate::call::Call;
use crate::operation::Operation;
use crate::output;

const USUAL_CONFIG: &str = ".automation-coverage.yaml";

/// An agent makes several calls at once, and each must find what the others have written.
static WRITING: Mutex<()> = Mutex::new(());

pub(super) struct DismissFaults;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Request {
    /// A row's id stands for all of its ids.
    ids: Vec<String>,
    /// Why no caller could see these faults.
    reason: String,
    #[serde(flatten)]
    scope: ScopeArguments,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Answer {
    summary: String,
    /// Counted from the repository's root.
    config_path: String,
    dismissed: Vec<Dismissed>,
}

#[derive(Serialize, JsonSchema)]
struct Dismissed {
    file: String,
    #[serde(flatten)]
    fault: Description,
}

/// For each id, the faults that it stands for.
fn faults_by_id<'s>(survey: &'s Survey, targets: &Targets<'s>) -> HashMap<String, Vec<Fault<'s>>> {
    let live = targets.list.iter().flat_map(|target| &target.faults);
    let all = live.chain(targets.set_aside.dismissed.iter().map(|(fault, _)| fault));
    let mut by_id = HashMap::from_iter(all.map(|fault| (fault.id(), vec![fault.clone()])));
    for (_, examined) in survey.examined() {
        // A row of code that no test runs may be a whole function, which is too much for one id to speak for.
        let rows = examined.proof.iter().flat_map(|proof| &proof.left).filter(|it| it.is_reached);
        for row in rows {
            let faults = [&row.fault].into_iter().chain(&row.others);
            let faults = Vec::from_iter(faults.map(|it| it.within(&examined.source)));
            by_id.insert(faults[0].id(), faults);
        }
    }
    by_id
}

fn refusal(why: String, entries: &[Dismissal]) -> Error {
    let lines = Dismissal::lines(entries, "  ");
    let hint = format!("Add this under `dismissedFaults` there yourself:\n{lines}");
    Error::new(ErrorCode::InvalidPath, format!("{why}, so nothing was written."), hint)
}

/// Gives the path of the config.
fn store(call: &Call, project: &Project, entries: &[Dismissal]) -> Result<String> {
    // A new file in the repository would hide all settings of the one that is in force.
    let path = match &project.config.path {
        Some(file) => paths::inside(&project.repo.root, file).ok_or_else(|| {
            refusal(format!("The config, {}, lies outside the repository", file.display()), entries)
        })?,
        None => USUAL_CONFIG.to_owned(),
    };
    if entries.is_empty() {
        return Ok(path);
    }
    let _alone = lock(&WRITING);
    let text = match fs::read_to_string(output::writable(call, project, &path)?) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => String::new(),
        other => {
            other.map_err(|cause| refusal(format!("{path} cannot be read ({cause})"), entries))?
        }
    };
    let edited = Dismissal::added_to(entries, &text)
        .ok_or_else(|| refusal(format!("{path} has no plain list to add to"), entries))?;
    output::write(call, project, &path, &edited).map(|()| path)
}

impl Operation for DismissFaults {
    const NAME: &'static str = "dismiss_faults";
    const TITLE: &'static str = "Set faults aside for good";
    const DESCRIPTION: &'static str = "Adds faults that no caller could see to the config, with a true reason. Never \
        use it in place of a test, and tell the user. Pass the check's scope. If it fails, call check_changes.";
    const READ_ONLY: bool = false;

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "ids": ["f3b5f70f1002"], "reason": "The loop gives 0 too" })
    }

    fn run(call: &Call, Request { ids, reason, scope }: Request) -> Result<Answer> {
        if ids.is_empty() || reason.trim().is_empty() {
            let hint = "Pass the ids of the faults, and say why no caller could see them.";
            return Err(Error::invalid_input("`ids` or `reason` is empty.", hint));
        }
        let survey = survey_with_evidence(call, &scope, None, Include::EVERYTHING)?;
        call.retract(|warning| warning.code.is_about_evidence());
        with_planner(call, &survey, |survey, planner| {
            let targets = Targets::of_sources(survey, &planner, &|_| true, false);
            let by_id = faults_by_id(survey, &targets);
            let unknown = ids.iter().filter(|id| !by_id.contains_key(*id));
            let unknown = Vec::from_iter(unknown.map(|id| code(&shorten(id, MOST_QUOTED_CHARS))));
            if !unknown.is_empty() {
                return Err(Error::new(
                    ErrorCode::NotFound,
                    format!(
                        "No fault among {} has the id {}, so nothing was written.",
                        survey.description,
                        list(&unknown, 5)
                    ),
                    "Pass the `cwd`, `base` and `mode` of the check that gave it. An id changes with the code at fault.",
                ));
            }
            let (mut seen, mut faults) =
                (BTreeSet::new(), Vec::from_iter(ids.iter().flat_map(|id| &by_id[id])));
            faults.retain(|it| {
                planner.dismissals(it.source).reason(it).is_none() && seen.insert(it.id())
            });
            faults.sort_by_key(|it| (&it.source.path, it.span.start));
            let entry = |own: &[&Fault]| Dismissal {
                file: own[0].source.path.clone(),
                ids: own.iter().map(|it| it.id()).collect(),
                reason: reason.trim().to_owned(),
            };
            let entries =
                Vec::from_iter(faults.chunk_by(|a, b| a.source.path == b.source.path).map(entry));
            let config_path = store(call, &survey.project, &entries)?;
            let summary = match faults.len() {
                0 => "These faults are dismissed already.".to_owned(),
                some => format!("Dismissed {} in {}.", count(some, "fault"), code(&config_path)),
            };
            let row =
                |it: &&Fault| Ok(Dismissed { file: it.source.path.clone(), fault: it.describe()? });
            Ok(Answer {
                summary,
                config_path,
                dismissed: faults.iter().map(row).collect::<Result<_>>()?,
            })
        })
    }
}
