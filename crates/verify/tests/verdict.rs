//! The verdict that outcomes lead to, and the rows that an answer gives them.

use acm_faults::on_lines;
use acm_source::Source;
use acm_verify::Outcome::{self, Caught, Missed, NotReached, NotTried, Stopped, Timeout, Unviable};
use acm_verify::{Findings, Target, Targets, Verdict, listed};

/// It has one fault in each of `count` functions.
fn functions(count: usize) -> Source {
    let lines = (0..count).map(|at| format!("export const f{at} = (n) => n.size;\n"));
    Source::new("a.js", lines.collect())
}

/// The faults of `source` get `outcomes`, one each.
fn findings<'a>(source: &'a Source, outcomes: &[Outcome]) -> Findings<'a> {
    let lines = Vec::from_iter(1..=source.facts().line_count());
    let target = Target { faults: on_lines(source, &lines), lines, ..Target::of(source) };
    let mut findings = Findings::of(&Targets { list: vec![target], ..Targets::default() });
    assert_eq!(findings.faults.len(), outcomes.len());
    for (state, &outcome) in findings.faults.iter_mut().zip(outcomes) {
        state.outcome = outcome;
    }
    findings
}

fn rows(findings: &Findings) -> Vec<(Outcome, usize)> {
    listed(findings.faults.iter())
        .into_iter()
        .map(|row| (row.head.outcome, row.others.len()))
        .collect()
}

#[test]
fn proven_takes_a_catch_and_leaves_nothing_open() {
    // Each row has the outcomes, the verdict, and the verdict where the runs were cut short.
    let cases: [(&[Outcome], Verdict, Verdict); 9] = [
        (&[Caught, Unviable], Verdict::Proven, Verdict::Incomplete),
        (&[Timeout], Verdict::Proven, Verdict::Incomplete),
        (&[Caught, Missed], Verdict::Weak, Verdict::Weak),
        (&[Caught, NotReached], Verdict::Weak, Verdict::Weak),
        (&[NotTried, Missed], Verdict::Weak, Verdict::Weak),
        (&[Caught, NotTried], Verdict::Incomplete, Verdict::Incomplete),
        (&[Caught, Stopped], Verdict::Incomplete, Verdict::Incomplete),
        (&[Unviable], Verdict::NoFaults, Verdict::Incomplete),
        (&[], Verdict::NoFaults, Verdict::Incomplete),
    ];
    for (outcomes, verdict, when_cut_short) in cases {
        let source = functions(outcomes.len());
        let mut findings = findings(&source, outcomes);
        assert_eq!(findings.verdict(), verdict, "{outcomes:?}");
        findings.is_cut_short = true;
        assert_eq!(findings.verdict(), when_cut_short, "{outcomes:?}, cut short");
    }
}

#[test]
fn missed_faults_are_listed_first_and_stopped_ones_before_catches() {
    let source = functions(7);
    let findings =
        findings(&source, &[Unviable, NotTried, Timeout, Caught, Stopped, NotReached, Missed]);
    let order = [Missed, NotReached, Stopped, Caught, Timeout, Unviable, NotTried];
    assert_eq!(rows(&findings), order.map(|outcome| (outcome, 0)));
}

#[test]
fn faults_that_one_assertion_would_catch_share_a_row() {
    // The first fault replaces the whole object, and the others one member each.
    let source = Source::new("a.js", "export const f = (n) => ({ a: n.a, b: n.b });\n".to_owned());
    let cases = [
        ([Missed, Missed, Missed], vec![(Missed, 2)]),
        ([Caught, Missed, Missed], vec![(Missed, 1), (Caught, 0)]),
        ([NotReached, NotReached, NotReached], vec![(NotReached, 2)]),
        ([Caught, Caught, Missed], vec![(Missed, 0), (Caught, 0), (Caught, 0)]),
    ];
    for (outcomes, expected) in cases {
        assert_eq!(rows(&findings(&source, &outcomes)), expected, "{outcomes:?}");
    }
}
