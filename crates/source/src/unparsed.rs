//! The fallback for other languages and broken scripts: whatever may be code counts as code.

use acm_base::paths;

use crate::lines::kind_by_look;
use crate::unseen::is_idle_markup;
use crate::{Facts, LineKind, is_component};

pub(crate) fn facts(path: &str, text: &str) -> Facts {
    let has_hash_comments = matches!(paths::extension(path), "rb" | "py" | "sh" | "yaml" | "yml");
    let is_markup = is_component(path) || paths::extension(path) == "html";
    let (mut in_block_comment, mut in_style) = (false, false);
    let kind_of = |line: &str| {
        let line = line.trim();
        let is_inert = if has_hash_comments {
            line.starts_with('#') || line == "end"
        } else if is_markup {
            let is_style = in_style || line.starts_with("<style");
            in_style = is_style && !line.contains("</style") && !line.ends_with("/>");
            is_style || is_idle_markup(line)
        } else {
            !has_code_outside_comments(line, &mut in_block_comment)
        };
        match kind_by_look(line) {
            LineKind::Inert if !is_inert => LineKind::Code,
            kind => kind,
        }
    };
    Facts { lines: text.lines().map(kind_of).collect(), ..Facts::default() }
}

/// Only a comment that starts a line is recognised; one after code cannot hide that code.
fn has_code_outside_comments(line: &str, in_block_comment: &mut bool) -> bool {
    *in_block_comment |= line.starts_with("/*");
    if !*in_block_comment {
        return !line.starts_with("//");
    }
    line.split_once("*/").is_some_and(|(_, rest)| {
        *in_block_comment = false;
        !rest.trim().is_empty()
    })
}
