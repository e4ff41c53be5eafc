use serde_json::{Value, json};

use crate::{check, scanned};

fn records(code: &str) -> Vec<Value> {
    scanned(code, &[]).tests.iter().map(|test| json!(test)).collect()
}

#[test]
fn an_edit_of_a_test_is_named() {
    let rows = [
        (("it('a', () => one())", "\n\nit(\"a\", () => one( ));"), ""),
        (("it('a', () => one())", "it('a', () => two())"), "[BodyChanged]"),
        (("it('a', () => one())", "it('b', () => one())"), "[Renamed]"),
        (("it('a', () => {})", "it('b', () => {})"), "[Added][Removed]"),
        (("it('a', () => one())", "describe('b', () => it('a', () => one()))"), "[Moved]"),
        (("it('a', () => {})", "it.skip('a', () => {})"), "[NewlySkipped]"),
        (("it.skipIf(x)('a', () => {})", "it.skip('a', () => {})"), "[NewlySkipped]"),
        (("it.skip('a', () => {})", "it.skipIf(x)('a', () => {})"), "[StateChanged]"),
        (("it.skip('a', () => {})", "it('a', () => {})"), "[ReEnabled]"),
        (("it('a', () => {})", "it.only('a', () => {})"), "[MetadataChanged]"),
    ];
    check(&rows, |(before, after)| {
        let changes = acm_inventory::diff(&records(before), &records(after), true);
        changes.iter().map(|change| format!("{:?}", change.kinds)).collect()
    });
}
