//! Reads the commands that `concurrently` starts side by side.

use crate::arguments::{Syntax, Values};
use crate::shell::{Word, is_listed};

const SYNTAX: Syntax = Syntax {
    short: "c=prefix-colors n=names s=success m=max-processes p=prefix l=prefix-length \
        t=timestamp-format",
    values: Values::Only(
        "prefix-colors names name-separator success max-processes prefix prefix-length hide teardown \
        timestamp-format restart-tries restart-after kill-signal kill-timeout default-input-target",
    ),
    lists: "",
    choosers: "",
};

/// Gives `None` unless `words` begin with `concurrently`.
pub(crate) fn side_by_side(words: &[Word]) -> Option<Vec<String>> {
    let (program, rest) = words.split_first()?;
    if !is_listed(&program.text, "concurrently conc") {
        return None;
    }
    let unnamed = SYNTAX.read(rest).into_iter().filter(|argument| argument.name.is_none());
    Some(unnamed.flat_map(|argument| argument.values).map(spelt_out).collect())
}

/// `npm:unit` is short for `npm run unit`.
fn spelt_out(command: String) -> String {
    match command.split_once(':') {
        Some((manager, script)) if is_listed(manager, "npm yarn pnpm bun") => {
            format!("{manager} run {script}")
        }
        _ => command,
    }
}
