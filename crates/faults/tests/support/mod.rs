use acm_faults::{Fault, on_lines};
use acm_source::Source;

pub fn all_faults(source: &Source) -> Vec<Fault<'_>> {
    assert_eq!(source.facts().parse_error, None, "{}", source.text);
    on_lines(source, &Vec::from_iter(1..=source.facts().line_count()))
}

/// `original → replacement`.
pub fn edit_of(fault: &Fault) -> String {
    let edit = fault.describe().unwrap().edit;
    format!("{} → {}", edit.original, edit.replacement).trim().to_owned()
}
