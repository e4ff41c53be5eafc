//! Versions of a script that tell a run where it has got to. Each such *point* has a number and calls one
//! global function. Where that function is absent, the script does what the real one does.

mod probes;
mod switch;

use oxc_ast::ast::{Program, Statement};
use oxc_span::GetSpan;

pub use self::probes::{Probed, with_probes};
pub use self::switch::with_switch;

/// It is true where the point is switched on.
fn point(number: u32) -> String {
    format!("globalThis.__automationCoverage?.({number})")
}

/// A runner that checks types must not refuse our code, nor a fault.
fn unchecked(program: &Program, mut text: String) -> String {
    if program.source_type.is_typescript() {
        let start = program.hashbang.as_ref().map_or(0, |line| line.span.end as usize + 1);
        text.insert_str(start.min(text.len()), "// @ts-nocheck\n");
    }
    text
}

/// A decorator may stand before the `export` that a statement starts with.
fn start_of(statement: &Statement) -> u32 {
    use oxc_ast::ast::{Declaration, ExportDefaultDeclarationKind};
    let class = match statement {
        Statement::ClassDeclaration(class) => Some(class),
        Statement::ExportDeclaration(export) => match &export.declaration {
            Declaration::ClassDeclaration(class) => Some(class),
            _ => None,
        },
        Statement::ExportDefaultDeclaration(export) => match &export.declaration {
            ExportDefaultDeclarationKind::ClassDeclaration(class) => Some(class),
            _ => None,
        },
        _ => None,
    };
    let decorator = class.and_then(|class| class.decorators.first());
    decorator.map_or(u32::MAX, |first| first.span.start).min(statement.span().start)
}
