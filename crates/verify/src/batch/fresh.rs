//! Tries a fault in processes of its own. That is slow, and nothing of one run can reach the next.

use acm_base::paths;
use acm_base::prose::code;
use acm_faults::{Fault, Kind};

use super::hindrances::Rehearsals;
use super::measuring::Measuring;
use super::process::FreshProcess;
use super::{Baseline, Batch, Halt};
use crate::protocol::{Doubt, Finding, try_fault};
use crate::results::TestName;
use crate::sign::Sign;
use crate::stored::Mark;
use crate::{Failure, Obstacle, Remark, StoppedAct, Verdict};

const LEFT_DATA: &str = "A fault's run ended before these tests had cleaned up, and they now fail on the real code. Tell the user, who must remove the test data that they left in their server. Then have the tests clear what they use before they start.";

impl Batch<'_, '_> {
    pub(super) fn try_in_fresh_processes(&self, measuring: &Measuring) -> Result<(), Halt> {
        let mut rehearsals = Rehearsals::new();
        for candidate in &measuring.probing.candidates {
            let (key, fault) = (candidate.key, self.fault(candidate.key));
            let due = measuring
                .files
                .iter()
                .filter(|file| self.standing().waits_for(self.turn_of(file), key));
            let files: Vec<String> = due.cloned().collect();
            if files.is_empty() {
                continue;
            }
            let why = files
                .iter()
                .find_map(|file| self.standing().mark_of(self.turn_of(file), key)?.fallback);
            let fallback =
                why.or(Some(measuring.fallback)).filter(|_| !self.check.settings.is_fresh);
            self.progress(&format!(
                "Trying a fault at {}:{}, in a fresh process",
                paths::file_name(&fault.source.path),
                fault.line
            ));
            let finding = match self.settle(fault, &files, &measuring.baseline, &mut rehearsals) {
                Err(Halt::LeftData(failures)) => {
                    let obstacle =
                        Obstacle { failures, ..Obstacle::new(Verdict::Flaky, LEFT_DATA) };
                    self.block_in_doubt(&files, obstacle);
                    continue;
                }
                other => other?,
            };
            let (decided, mark) = match finding {
                Finding::Doubt(sign, doubt) => {
                    self.block_in_doubt(&files, obstacle_of(fault, &sign, doubt));
                    continue;
                }
                Finding::Caught(_, TestName { ref file, .. }) => {
                    (vec![file.clone()], Mark::of(finding))
                }
                other => (files, Mark::of(other)),
            };
            decided.iter().for_each(|file| self.mark(file, key, Mark { fallback, ..mark.clone() }));
        }
        Ok(())
    }

    fn settle(
        &self,
        fault: &Fault,
        files: &Vec<String>,
        baseline: &Baseline,
        rehearsals: &mut Rehearsals,
    ) -> Result<Finding, Halt> {
        let Some(mut runner) = FreshProcess::new(self, baseline, fault) else {
            return Ok(Finding::Unviable);
        };
        if !rehearsals.contains_key(files) {
            rehearsals.insert(files.clone(), runner.rehearse(files)?);
        }
        runner.hindrances = rehearsals[files].clone();
        if let Some(act) = runner.hindrances.of_every_test() {
            return Ok(Finding::Stopped(act));
        }
        Ok(match try_twice(&mut runner, fault, files)? {
            caught @ Finding::Caught(..) => caught,
            Finding::Stopped(act) => {
                runner.catch_beside_the_stops(files)?.unwrap_or(Finding::Stopped(act))
            }
            Finding::Doubt(_, Doubt::StoppedWhenOff(act)) => {
                Finding::Stopped(StoppedAct { is_the_tests_own: true, ..act })
            }
            Finding::Doubt(Sign::Stopped(act), _) => Finding::Stopped(act),
            doubt @ Finding::Doubt(..) => doubt,
            other => runner.hindrance_in_its_way(files)?.map_or(other, Finding::Stopped),
        })
    }

    /// Blocks the files that the failures name, or else all.
    fn block_in_doubt(&self, files: &[String], obstacle: Obstacle) {
        let names = |failure: &Failure, file: &String| failure.file.as_ref() == Some(file);
        let is_named = |file: &String| obstacle.failures.iter().any(|it| names(it, file));
        let names_any = files.iter().any(is_named);
        for file in files.iter().filter(|file| is_named(file) || !names_any) {
            let mut own = obstacle.clone();
            own.failures.retain(|it| names(it, file) || !names_any);
            self.block(file, own);
        }
    }
}

/// Runs that disagree are made once more before the tests are called flaky.
fn try_twice(
    runner: &mut FreshProcess,
    fault: &Fault,
    files: &Vec<String>,
) -> Result<Finding, Halt> {
    let was_slow = match try_fault(runner, files, false)? {
        // Without its `await` the code is a race, which says nothing against the tests.
        Finding::Doubt(_, Doubt::DoesNotRepeat(_)) if fault.kind == Kind::Await => {
            return Ok(Finding::Missed(None));
        }
        // A compiler plugin may refuse the switch, whether it is on or off.
        Finding::Doubt(sign, Doubt::FailsWhenOff(failures))
            if does_not_load(&sign, &failures) && runner.drop_the_switch() =>
        {
            false
        }
        Finding::Doubt(sign, _) => matches!(sign, Sign::Hung(_)),
        settled => return Ok(settled),
    };
    runner.is_second_round = true;
    Ok(match try_fault(runner, files, true)? {
        Finding::Missed(None) if was_slow => Finding::Missed(Some(Remark::OnlySlow)),
        Finding::Doubt(_, Doubt::DoesNotRepeat(_)) if fault.kind == Kind::Await => {
            Finding::Missed(None)
        }
        other => other,
    })
}

fn does_not_load(when_on: &Sign, when_off: &[Failure]) -> bool {
    matches!(when_on, Sign::Broke | Sign::Unexplained)
        && when_off.iter().any(|it| it.test.is_none())
}

fn obstacle_of(fault: &Fault, first: &Sign, doubt: Doubt) -> Obstacle {
    match doubt {
        Doubt::FailsWhenOff(failures) if does_not_load(first, &failures) => {
            let advice = format!(
                "The tests do not load {} once it holds a fault, even one that is switched off. Make each fault's `edit` yourself, see a test fail, and undo it.",
                code(&fault.source.path)
            );
            Obstacle { failures, ..Obstacle::new(Verdict::SetupRequired, advice) }
        }
        Doubt::FailsWhenOff(failures) => {
            let advice = "The tests passed at first, and now fail on the real code. Take time, order, chance and shared state out of those in `failures`. A fault may have left data in a `disposable` server, so have them clear what they use before they start.";
            Obstacle { failures, ..Obstacle::new(Verdict::Flaky, advice) }
        }
        Doubt::StoppedWhenOff(_) => Obstacle::of_failures(Verdict::Flaky, Vec::new()),
        Doubt::DoesNotRepeat(failures) => Obstacle::of_failures(Verdict::Flaky, failures),
    }
}
