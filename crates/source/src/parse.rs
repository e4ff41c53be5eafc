use std::fmt;

use acm_base::paths;
use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};

use crate::lines::{LineIndex, kind_by_look};
use crate::{
    Component, Dialect, Facts, LineKind, component, ignore_comments, imports, is_component,
    nesting, regions, unparsed, unseen,
};

/// oxc recurses on nested code, and a stack overflow ends the process. Threads that parse need this much.
pub const PARSER_STACK_BYTES: usize = 256 << 20;

const SCRIPTS: &[&str] = &["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"];
const OTHER_CODE: &[&str] = &[
    "astro", "c", "cc", "cpp", "cs", "dart", "ex", "go", "java", "kt", "php", "py", "rb", "rs",
    "scala", "swift",
];

/// Why a file has no syntax tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// This is `None` where the file as a whole is refused.
    pub line: Option<u32>,
    pub(crate) cause: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(formatter, "line {line}: {}", self.cause),
            None => formatter.write_str(&self.cause),
        }
    }
}

/// Whether the file is JavaScript or TypeScript.
pub fn is_script(path: &str) -> bool {
    SCRIPTS.contains(&paths::extension(path))
}

/// Whether a file without an extension starts with a line such as `#!/usr/bin/env node`.
pub(crate) fn is_node_program(path: &str, text: &str) -> bool {
    let first_line = text.strip_prefix("#!").and_then(|rest| rest.lines().next());
    let mut programs = first_line.unwrap_or_default().split([' ', '/']);
    paths::extension(path).is_empty()
        && programs.any(|it| ["node", "nodejs", "tsx", "ts-node", "bun", "zx"].contains(&it))
}

/// Whether the file has a syntax tree, and so imports and faults.
pub fn is_script_or_component(path: &str) -> bool {
    is_script(path) || is_component(path)
}

/// Whether the file is a script, a component, or in a language that is not parsed but that coverage tools measure.
pub fn is_code(path: &str) -> bool {
    is_script_or_component(path) || OTHER_CODE.contains(&paths::extension(path))
}

pub(crate) fn facts(path: &str, text: &str) -> Facts {
    let mut facts = if is_script_or_component(path) || is_node_program(path, text) {
        with_component(path, text, |program, _, component| describe(program, component))
            .and_then(nesting::check_regions)
            .unwrap_or_else(|error| Facts {
                parse_error: Some(error.to_string()),
                ..unparsed::facts(path, text)
            })
    } else {
        unparsed::facts(path, text)
    };
    facts.is_markup = is_component(path) || paths::extension(path) == "html";
    facts
}

pub(crate) fn parse<T>(
    path: &str,
    text: &str,
    read: impl FnOnce(&Program, LineIndex) -> T,
) -> Result<T, ParseError> {
    with_tree(path, text, |program, _| read(program, LineIndex::new(text)))
}

/// Returns the tree, and how many errors the parser got past. The error is an offset and a cause.
pub(crate) fn parse_script<'a>(
    allocator: &'a Allocator,
    path: &str,
    text: &'a str,
) -> Result<(Program<'a>, usize), (u32, String)> {
    let source_type = match SourceType::from_path(path) {
        Err(_) if paths::extension(path).is_empty() => SourceType::unambiguous(),
        known => known.map_err(|error| (0, error.to_string()))?,
    };
    // Plenty of `.js` files hold JSX, and allowing it misreads nothing else.
    let source_type =
        if source_type.is_javascript() { source_type.with_jsx(true) } else { source_type };
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens: false,
        ..ParseOptions::default()
    };
    let parsed = Parser::new(allocator, text, source_type).with_options(options).parse();
    // At a character that it cannot read, oxc stops as if the file had ended, and does not call that fatal.
    let end = parsed.program.body.last().map_or(0, |last| last.span().end);
    let has_stopped = parsed
        .diagnostics
        .iter()
        .any(|error| error.labels.iter().all(|label| label.offset() >= end));
    if parsed.panicked || has_stopped {
        let Some(error) = parsed.diagnostics.iter().next() else {
            return Err((0, "a syntax error".to_owned()));
        };
        let offset = error.labels.iter().next().map_or(0, |label| label.offset());
        return Err((offset, error.message.to_string()));
    }
    Ok((parsed.program, parsed.diagnostics.len()))
}

/// Hands over the syntax tree, and how many errors the parser got past.
pub fn with_tree<T>(
    path: &str,
    text: &str,
    read: impl FnOnce(&Program, usize) -> T,
) -> Result<T, ParseError> {
    with_component(path, text, |program, errors, _| read(program, errors))
}

/// Works like [`with_tree`], and also hands over the [`Component`] of a Vue or Svelte file.
pub fn with_component<T>(
    path: &str,
    text: &str,
    read: impl FnOnce(&Program, usize, Option<Component>) -> T,
) -> Result<T, ParseError> {
    nesting::check_text(text)
        .map_err(|cause| ParseError { line: None, cause: cause.to_owned() })?;
    let allocator = Allocator::default();
    let parsed = match Dialect::of(path) {
        Some(dialect) => component::parse(&allocator, dialect, text)
            .map(|(program, errors, component)| (program, errors, Some(component))),
        None => {
            parse_script(&allocator, path, text).map(|(program, errors)| (program, errors, None))
        }
    };
    let (program, errors, component) = parsed.map_err(|(offset, cause)| ParseError {
        line: Some(LineIndex::new(text).line_of(offset)),
        cause,
    })?;
    Ok(read(&program, errors, component))
}

fn describe(program: &Program, component: Option<Component>) -> Facts {
    let index = &LineIndex::new(program.source_text);
    let mut facts = Facts {
        lines: index.lines(program.source_text).map(kind_by_look).collect(),
        imports: imports::collect(program),
        ..Facts::default()
    };
    if program.source_type.is_typescript_definition() {
        regions::add_module(program, &mut facts);
        return facts;
    }
    regions::collect(program, component.as_ref(), index, &mut facts);
    for &(line, _) in &facts.tokens {
        if let Some(kind) = facts.lines.get_mut(line as usize - 1) {
            *kind = LineKind::Code;
        }
    }
    unseen::note(program, component.as_ref(), index, &mut facts);
    ignore_comments::apply(program, index, &mut facts);
    Facts { component, ..facts }
}
