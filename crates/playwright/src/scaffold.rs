//! The page-object skeleton of a feature.

use acm_base::{Error, ErrorCode, Result, Templates, paths, prose};
use minijinja::context;

pub(crate) const SKELETON_MARK: &str = "@mcp-skeleton";
pub(crate) const TODO_MARK: &str = "TODO(scaffold)";
pub const SHARED_FIXTURE: &str = "support/diagnostics.fixture.ts";

/// Each path has the feature's name for `*`.
const TEMPLATES: &[(&str, &str)] = &[
    ("domain/*/pages/*.page.ts", include_str!("../templates/page.ts.txt")),
    ("domain/*/*.mock.ts", include_str!("../templates/mock.ts.txt")),
    ("domain/*/*.api.ts", include_str!("../templates/api.ts.txt")),
    ("domain/*/*.fixture.ts", include_str!("../templates/fixture.ts.txt")),
    ("factory/*.factory.ts", include_str!("../templates/factory.ts.txt")),
    (SHARED_FIXTURE, include_str!("../templates/diagnostics.ts.txt")),
];
/// The name stands twice in some paths, and Windows limits the length of a path.
const MOST_NAME_CHARS: usize = 60;

pub struct Feature<'a>(&'a str);

impl<'a> Feature<'a> {
    pub fn new(name: &'a str) -> Result<Self> {
        let is_word =
            |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric());
        if name.len() <= MOST_NAME_CHARS
            && name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.split(['-', '_']).all(is_word)
        {
            return Ok(Self(name));
        }
        Err(Error::new(
            ErrorCode::InvalidIdentifier,
            format!("`feature` is no identifier: {}", prose::code(&prose::shorten(name, 80))),
            format!(
                "Use up to {MOST_NAME_CHARS} letters and digits that start with a letter, with `-` between words, such as `user-profile`."
            ),
        ))
    }

    /// The path and the text of each file, the spec first. In an ES module an import needs its extension.
    pub fn files(&self, dir: &str, spec: &str, is_module: bool) -> Result<Vec<(String, String)>> {
        let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
        let class: String = self.0.split(['-', '_']).map(capitalised).collect();
        let to_dir = paths::relative(paths::parent(spec), &paths::join(dir, "domain"));
        let values = context! {
            feature => self.0,
            name => class[..1].to_lowercase() + &class[1..],
            class,
            domain => if to_dir.starts_with("..") { to_dir } else { format!("./{to_dir}") },
            js => if is_module { ".js" } else { "" },
            skeleton => SKELETON_MARK,
            todo => TODO_MARK,
        };
        let others = TEMPLATES
            .iter()
            .map(|(path, text)| (paths::join(dir, &path.replace('*', self.0)), *text));
        let render = |(path, text)| {
            Ok((path, Templates::new(&[("file", text)]).render("file", &values)? + "\n"))
        };
        std::iter::once((spec.to_owned(), include_str!("../templates/spec.ts.txt")))
            .chain(others)
            .map(render)
            .collect()
    }
}
