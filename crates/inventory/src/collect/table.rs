//! Works out the title and the arguments that `.each` gives a row.

use acm_runners::Runner;

use super::Tree;
use super::display::{Style, json_text, show};
use crate::evaluate::Value;

const PLACEHOLDERS: &str = "sdifjoOp";
/// Vitest 5 shortens a value at 40 characters, which may include two quotes.
const VITEST_5_WIDTH: usize = 38;

/// Gives the arguments of one row, or `None` if they are unknown. Rows are spread only if every one is a
/// list.
pub(super) fn arguments(rows: &[Value], index: usize) -> Option<Vec<Value>> {
    let is_list = |row: &Value| matches!(row, Value::List(_));
    if rows.iter().all(is_list) {
        rows[index].items()
    } else if rows.iter().any(|row| row.is_known() && !is_list(row)) {
        Some(vec![rows[index].clone()])
    } else {
        None
    }
}

pub(super) fn title(tree: &Tree, pattern: &str, rows: &[Value], index: usize) -> Option<String> {
    let is_vitest = tree.is(Runner::Vitest);
    let has_placeholder = pattern
        .replace("%%", "")
        .split('%')
        .skip(1)
        .any(|rest| rest.starts_with(|c| PLACEHOLDERS.contains(c) || c == '#'));
    let row = &rows[index];
    // Jest fills in `$name` only in a title without placeholders.
    let has_variables =
        is_vitest || !has_placeholder && (matches!(row, Value::Object(_)) || !row.is_known());
    // For its title, Vitest spreads a list whatever the other rows are.
    let values =
        if is_vitest { arguments(&rows[index..=index], 0) } else { arguments(rows, index) };
    let mut next = 0;
    let (mut title, mut rest) = (String::new(), pattern);
    while let Some(start) = rest.find(['%', '$']) {
        title += &rest[..start];
        let (sign, after) = rest[start..].split_at(1);
        let (text, length) = match (sign, after.chars().next()) {
            // Some versions of Vitest print a value after `%%`.
            ("%", Some('%')) if is_vitest => return None,
            ("%", Some('%')) => (Some("%".to_owned()), 1),
            ("%", Some('#')) => (Some(index.to_string()), 1),
            ("%", Some('$')) => (Some((index + 1).to_string()), 1),
            ("%", Some(kind)) if PLACEHOLDERS.contains(kind) && !(is_vitest && kind == 'p') => {
                next += 1;
                match values.as_ref()?.get(next - 1) {
                    // Vitest 5 no longer prints zero with a sign.
                    Some(value) => (
                        Some(
                            placeholder(kind, value, is_vitest)
                                .filter(|text| !is_vitest || !text.contains("+0"))?,
                        ),
                        1,
                    ),
                    None if is_vitest => return None,
                    None => (None, 0),
                }
            }
            ("$", Some('#')) if has_variables && !is_vitest => (Some(index.to_string()), 1),
            ("$", Some(_)) if has_variables => variable(tree, after, row)?,
            _ => (None, 0),
        };
        title += text.as_deref().unwrap_or(sign);
        rest = &after[length..];
    }
    Some(title + rest)
}

fn placeholder(kind: char, value: &Value, is_vitest: bool) -> Option<String> {
    let number = || match value {
        Value::Number(number) => Some(*number),
        Value::Text(text) => text.parse().ok().filter(|number: &f64| number.is_finite()),
        Value::Undefined => Some(f64::NAN),
        _ => None,
    };
    let inspected = if is_vitest { Style::Vitest } else { Style::Node };
    match kind {
        's' if value.is_primitive()
            && value
                .as_number()
                .is_none_or(|number| number != 0.0 || number.is_sign_positive()) =>
        {
            value.text()
        }
        's' if is_vitest => value.text(),
        's' => show(value, Style::Node, 1),
        'd' | 'f' => Value::Number(number()?).text(),
        'i' => Value::Number(number()?.trunc()).text(),
        'j' if matches!(value, Value::Undefined) => value.text(),
        'j' => json_text(value),
        'p' => show(value, Style::Jest, 1),
        // Node's `%o` also shows a list's hidden length.
        _ => {
            show(value, inspected, 2).filter(|text| is_vitest || kind == 'O' || !text.contains('['))
        }
    }
}

/// Gives the text for `$user.name` at the start of `after`, and how many bytes of `after` it replaces.
fn variable(tree: &Tree, after: &str, row: &Value) -> Option<(Option<String>, usize)> {
    let written = after
        .split(|c: char| !(c.is_alphanumeric() || c == '_' || c == '.'))
        .next()
        .unwrap_or_default();
    let is_vitest = tree.is(Runner::Vitest);
    if !row.is_known() {
        return None;
    }
    let applies = match row {
        Value::Object(_) if is_vitest => true,
        // Jest replaces only the row's own keys, and also where one is just the start of a longer word.
        Value::Object(_) => {
            let keys = row.entries()?;
            let first = written.split('.').next().unwrap_or_default();
            match keys.iter().find(|(key, _)| first.starts_with(&**key)) {
                Some((key, _)) if **key != *first => return None,
                found => found.is_some(),
            }
        }
        Value::List(_) => is_vitest && written.starts_with(|c: char| c.is_ascii_digit()),
        _ => false,
    };
    if !applies || written.is_empty() {
        return Some((None, 0));
    }
    if written.ends_with('.') {
        return None;
    }
    let value = written.split('.').fold(row.clone(), |value, key| value.get(key));
    let text = if !is_vitest {
        if value.is_primitive() { value.text() } else { show(&value, Style::Jest, 1) }
    } else if tree.framework_major.is_some_and(|major| major >= 5) {
        // Vitest 5 prints values in a way of its own, which is known only for short primitives.
        if !value.is_primitive() {
            return None;
        }
        value.text().filter(|text| text.len() < VITEST_5_WIDTH)
    } else {
        show(&value, Style::Vitest, 2)
    };
    Some((Some(text?), written.len()))
}
