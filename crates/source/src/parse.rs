use acm_base::paths;
use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};

use crate::lines::{LineIndex, kind_by_look};
use crate::{Facts, LineKind, ignore_comments, imports, nesting, regions, unparsed};

/// oxc recurses on nested code, and a stack overflow ends the process. Threads that parse need this much.
pub const PARSER_STACK_BYTES: usize = 256 << 20;

const SCRIPTS: &[&str] = &["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"];
const OTHER_CODE: &[&str] = &[
    "astro", "c", "cc", "cpp", "cs", "dart", "ex", "go", "java", "kt", "php", "py", "rb", "rs",
    "scala", "svelte", "swift", "vue",
];

/// JavaScript or TypeScript.
pub fn is_script(path: &str) -> bool {
    SCRIPTS.contains(&paths::extension(path))
}

/// A script, or a language that is not parsed but that coverage tools measure.
pub fn is_code(path: &str) -> bool {
    is_script(path) || OTHER_CODE.contains(&paths::extension(path))
}

pub(crate) fn facts(path: &str, text: &str) -> Facts {
    match is_script(path).then(|| {
        parse(path, text, |program, index| describe(program, &index))
            .and_then(nesting::check_regions)
    }) {
        Some(Ok(facts)) => facts,
        failed => {
            Facts { parse_error: failed.and_then(Result::err), ..unparsed::facts(path, text) }
        }
    }
}

pub(crate) fn parse<T>(
    path: &str,
    text: &str,
    read: impl FnOnce(&Program, LineIndex) -> T,
) -> Result<T, String> {
    with_tree(path, text, |program, _| read(program, LineIndex::new(text)))
}

fn parser<'a>(allocator: &'a Allocator, path: &str, text: &'a str) -> Result<Parser<'a>, String> {
    let source_type = SourceType::from_path(path).map_err(|error| error.to_string())?;
    // Plenty of `.js` files hold JSX, and allowing it misreads nothing else.
    let source_type =
        if source_type.is_javascript() { source_type.with_jsx(true) } else { source_type };
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens: false,
        ..ParseOptions::default()
    };
    Ok(Parser::new(allocator, text, source_type).with_options(options))
}

/// Hands over the syntax tree, and how many errors the parser got past. The error says why there is no tree.
pub fn with_tree<T>(
    path: &str,
    text: &str,
    read: impl FnOnce(&Program, usize) -> T,
) -> Result<T, String> {
    nesting::check_text(text)?;
    let allocator = Allocator::default();
    let parsed = parser(&allocator, path, text)?.parse();
    // At a character that it cannot read, oxc stops as if the file had ended, and does not call that fatal.
    let end = parsed.program.body.last().map_or(0, |last| last.span().end);
    let has_stopped = parsed
        .diagnostics
        .iter()
        .any(|error| error.labels.iter().all(|label| label.offset() >= end));
    if parsed.panicked || has_stopped {
        let Some(error) = parsed.diagnostics.iter().next() else {
            return Err("a syntax error".to_owned());
        };
        let offset = error.labels.iter().next().map_or(0, |label| label.offset());
        return Err(format!("line {}: {}", LineIndex::new(text).line_of(offset), error.message));
    }
    Ok(read(&parsed.program, parsed.diagnostics.len()))
}

fn describe(program: &Program, index: &LineIndex) -> Facts {
    let mut facts = Facts {
        lines: program.source_text.lines().map(kind_by_look).collect(),
        imports: imports::collect(program),
        ..Facts::default()
    };
    if program.source_type.is_typescript_definition() {
        regions::add_module(program, &mut facts);
        return facts;
    }
    regions::collect(program, index, &mut facts);
    for &(line, _) in &facts.tokens {
        if let Some(kind) = facts.lines.get_mut(line as usize - 1) {
            *kind = LineKind::Code;
        }
    }
    ignore_comments::apply(program, index, &mut facts);
    facts
}
