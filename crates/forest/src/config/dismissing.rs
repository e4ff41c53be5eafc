//! Adds dismissals to the text of a config, and leaves all else in it as it is written.

use serde_json::json;
use serde_yaml::Value;

const KEY: &str = "dismissedFaults";

/// Faults of one file that no test needs to catch.
#[derive(Clone, Debug)]
pub struct Dismissal {
    pub file: String,
    pub ids: Vec<String>,
    pub reason: String,
}

fn is_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

/// What follows the key, if this is its line.
fn after_key(line: &str) -> Option<&str> {
    let (key, rest) = line.split_once(':')?;
    (key.trim_end().trim_matches(['\u{feff}', '"', '\'']) == KEY).then_some(rest)
}

impl Dismissal {
    /// Each key with its value. A text in JSON's form is one in YAML too.
    fn fields(&self) -> [String; 3] {
        let ids = match &self.ids[..] {
            [only] => format!("id: {only}"),
            all => format!("ids: [{}]", all.join(", ")),
        };
        [format!("file: {}", json!(self.file)), ids, format!("reason: {}", json!(self.reason))]
    }

    /// The entries as the lines of a list.
    pub fn lines(all: &[Self], indent: &str) -> String {
        let entry =
            |it: &Self| format!("{indent}- {}\n", it.fields().join(&format!("\n{indent}  ")));
        all.iter().map(entry).collect()
    }

    /// Returns `None` where the text is laid out so that more than the list would change.
    pub fn added_to(all: &[Self], text: &str) -> Option<String> {
        let edited = Self::written_into(all, text);
        let read =
            |text: &str| serde_yaml::from_str::<Value>(text.trim_start_matches('\u{feff}')).ok();
        let mut meant = read(text)?;
        let own = meant.get(KEY).and_then(Value::as_sequence).cloned().unwrap_or_default();
        let new = read(&Self::lines(all, ""))?.as_sequence()?.clone();
        let is_as_meant = |list: Vec<Value>| {
            let list = Value::Sequence(list);
            match &mut meant {
                Value::Mapping(keys) => drop(keys.insert(KEY.into(), list)),
                other => *other = Value::Mapping([(KEY.into(), list)].into_iter().collect()),
            }
            read(&edited).as_ref() == Some(&meant)
        };
        // In brackets, the new entries stand first.
        let is_whole =
            [[&own[..], &new].concat(), [new, own].concat()].into_iter().any(is_as_meant);
        is_whole.then_some(edited)
    }

    fn written_into(all: &[Self], text: &str) -> String {
        let as_saved =
            |new: String| if text.contains("\r\n") { new.replace('\n', "\r\n") } else { new };
        let mut lines = Vec::from_iter(text.split_inclusive('\n').map(str::to_owned));
        if let Some(last) = lines.last_mut().filter(|it| !it.ends_with('\n')) {
            *last += &as_saved("\n".to_owned());
        }
        let Some(start) = lines.iter().position(|line| after_key(line).is_some()) else {
            return lines.concat() + &as_saved(format!("{KEY}:\n{}", Self::lines(all, "  ")));
        };
        let value =
            after_key(&lines[start]).unwrap_or_default().split('#').next().unwrap_or_default();
        if value.trim() == "[]" {
            lines[start] = lines[start].replacen(" []", "", 1);
        }
        let is_inside = |at: &usize| lines[*at].starts_with([' ', '-', '#', '\r', '\n']);
        let below = (start + 1..lines.len()).take_while(is_inside);
        let items = Vec::from_iter(below.filter(|&at| is_content(&lines[at])));
        let opens = |at: &usize| {
            let line = &lines[*at];
            after_key(line).unwrap_or(line).trim_start().starts_with('[')
        };
        if let Some(at) = [start].into_iter().chain(items.first().copied()).find(opens) {
            let entries = all.iter().map(|it| format!("{{ {} }}, ", it.fields().join(", ")));
            lines[at] = lines[at].replacen('[', &format!("[{}", String::from_iter(entries)), 1);
            return lines.concat();
        }
        let first = items.first().map_or("  ", |&at| &lines[at]);
        let new =
            as_saved(Self::lines(all, &first[..first.len() - first.trim_start_matches(' ').len()]));
        lines.insert(items.last().unwrap_or(&start) + 1, new);
        lines.concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_list_changes() {
        let new =
            [Dismissal { file: "a.js".into(), ids: vec!["f1".into()], reason: "x: \"y\"".into() }];
        let entry = "  - file: \"a.js\"\n    id: f1\n    reason: \"x: \\\"y\\\"\"\n";
        let old = "  - { file: b.js, id: f2, reason: z } # why\n";
        for (before, after) in [
            (String::new(), Some(format!("dismissedFaults:\n{entry}"))),
            ("# Ours\nversion: 1".into(), Some(format!("# Ours\nversion: 1\ndismissedFaults:\n{entry}"))),
            ("dismissedFaults: [] # none\n".into(), Some(format!("dismissedFaults: # none\n{entry}"))),
            (
                format!("\u{feff}dismissedFaults:\n{old}\n# Next\nversion: 1\n").replace('\n', "\r\n"),
                Some(format!("\u{feff}dismissedFaults:\n{old}{entry}\n# Next\nversion: 1\n").replace('\n', "\r\n")),
            ),
            (
                "dismissedFaults: [{ id: f2 }]\n".into(),
                Some("dismissedFaults: [{ file: \"a.js\", id: f1, reason: \"x: \\\"y\\\"\" }, { id: f2 }]\n".into()),
            ),
            ("{ \"version\": 1 }\n".into(), None),
            (format!("old: &old\n{old}dismissedFaults: *old\n"), None),
        ] {
            assert_eq!(Dismissal::added_to(&new, &before), after, "{before}");
        }
    }
}
