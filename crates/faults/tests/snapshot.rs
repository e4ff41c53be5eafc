//! Every fault of the files in `sources`, in words. After a change to an operator, run this with
//! `UPDATE_SNAPSHOT=1` and review the difference.
#![expect(clippy::unwrap_used, reason = "test helpers")]

mod support;

use std::collections::HashSet;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use acm_faults::{Points, instrument};
use acm_source::Source;

use self::support::{all_faults, edit_of};

fn sources() -> Vec<Source> {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sources")).unwrap();
    let read = |path: &Path| {
        Source::new(
            path.file_name().unwrap().to_str().unwrap(),
            fs::read_to_string(path).unwrap().replace("\r\n", "\n"),
        )
    };
    let mut sources: Vec<Source> = files.map(|entry| read(&entry.unwrap().path())).collect();
    sources.sort_by(|one, other| one.path.cmp(&other.path));
    sources
}

#[test]
fn the_faults_are_those_of_the_snapshot() {
    let mut listed = String::new();
    for source in sources() {
        for fault in all_faults(&source) {
            let words = fault.describe().unwrap();
            writeln!(
                listed,
                "{}:{} {} {}: {}",
                source.path,
                words.line,
                words.id,
                words.kind,
                edit_of(&fault)
            )
            .unwrap();
            writeln!(listed, "    {}\n    {}", words.description, fault.hint().unwrap()).unwrap();
        }
    }
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/faults.snap");
    if std::env::var_os("UPDATE_SNAPSHOT").is_some() {
        fs::write(&file, &listed).unwrap();
    }
    let expected = fs::read_to_string(file).unwrap();
    let first_difference = listed.lines().zip(expected.lines()).find(|(is, was)| is != was);
    assert_eq!((first_difference, listed.lines().count()), (None, expected.lines().count()));
}

#[test]
fn each_has_an_id_of_its_own_and_a_switch_that_moves_no_line() {
    for source in sources() {
        let faults = all_faults(&source);
        assert_eq!(
            faults.iter().map(|fault| fault.id()).collect::<HashSet<_>>().len(),
            faults.len()
        );
        let switches: Vec<_> = (1000..).zip(faults.iter().map(|fault| &fault.edit)).collect();
        let done =
            instrument(&source, &Points { regions: &|id| Some(id as u32), switches: &switches })
                .unwrap();
        assert_eq!(
            (done.switches.len(), done.text.lines().count()),
            (faults.len(), source.text.lines().count()),
            "{}",
            source.path
        );
    }
}
