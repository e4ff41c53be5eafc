//! What a script does, piece by piece, in the terms that a test asserts. Each piece comes with the edit
//! that makes it wrong. Logging, styling and telemetry are left out.

mod circumstances;
mod incidental;
mod markup;
mod responses;
mod statements;
mod values;

use std::collections::HashSet;

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use crate::lines::LineIndex;
use crate::{Guard, Span};

/// What a piece of code does. The spans are the words that describe it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deed {
    Throws(Span),
    /// With a status, or with a body.
    Responds {
        status: Option<Span>,
        body: Option<Span>,
    },
    /// Hands an error to the next middleware.
    Forwards(Span),
    Returns(Span),
    /// A bare `return`, a `continue` or a `break`.
    Stops,
    Renders(Span),
    Shows(Span),
    /// An attribute, and the element that gets it.
    Passes(Span, Span),
    Calls(Span),
    /// A target, and its value.
    Sets(Span, Span),
    /// One arm of `?:`, a fallback or a default.
    Uses(Span),
    /// An operand settles a condition.
    Decides(Span),
    /// The body of an `if` is passed over.
    Skips,
}

/// What an edit does to the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    GuardRemoved,
    Removed,
    WrongValue,
    WrongStatus,
    OtherBranch,
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub span: Span,
    pub text: String,
    pub flaw: Flaw,
}

/// What sets off the function that holds a piece.
#[derive(Clone, Debug)]
pub enum Trigger {
    /// A method and a path.
    Route(String, Span),
    /// An attribute, and its element.
    Event(Span, Span),
    Effect,
    /// A function inside another.
    Named(Span),
}

#[derive(Clone, Debug)]
pub struct Behaviour {
    pub span: Span,
    pub line: u32,
    pub last_line: u32,
    pub deed: Deed,
    pub edit: Edit,
    pub trigger: Option<Trigger>,
    /// Outermost first.
    pub conditions: Vec<Guard>,
    /// The tests of the early exits that come before it, in source order.
    pub passed: Vec<Span>,
    /// The function that holds it, or the module.
    pub function: Span,
    /// It only feeds other code, so it is worth a test only where nothing better is at hand.
    pub is_minor: bool,
}

pub(crate) fn collect(program: &Program, index: LineIndex) -> Vec<Behaviour> {
    let mut finder = Finder {
        text: program.source_text,
        index,
        is_typescript: program.source_type.is_typescript(),
        has_jsx: program.source_type.is_jsx(),
        ancestors: Vec::new(),
        muted: 0,
        found: Vec::new(),
        constants: Vec::new(),
        used: HashSet::new(),
    };
    finder.visit_program(program);
    // A constant that only a logger reads changes nothing that a test could see.
    let used = finder.constants.into_iter().filter(|(name, _)| finder.used.contains(name));
    finder.found.extend(used.map(|(_, behaviour)| behaviour));
    finder.found.sort_by_key(|behaviour| behaviour.span.start);
    finder.found
}

struct Finder<'a> {
    text: &'a str,
    index: LineIndex,
    is_typescript: bool,
    has_jsx: bool,
    /// Around the node being looked at, outermost first.
    ancestors: Vec<AstKind<'a>>,
    /// How deep inside incidental code.
    muted: usize,
    found: Vec<Behaviour>,
    constants: Vec<(&'a str, Behaviour)>,
    used: HashSet<&'a str>,
}

impl Edit {
    fn new(span: Span, text: impl Into<String>, flaw: Flaw) -> Self {
        Self { span, text: text.into(), flaw }
    }
}

impl<'a> Finder<'a> {
    fn behaviour(&self, span: Span, deed: Deed, edit: Edit) -> Behaviour {
        let mut behaviour = Behaviour {
            span,
            line: self.index.line_of(span.start),
            last_line: self.index.line_of(span.end),
            deed,
            edit,
            trigger: None,
            conditions: Vec::new(),
            passed: Vec::new(),
            function: Span::default(),
            is_minor: false,
        };
        circumstances::fill(&self.ancestors, &mut behaviour);
        behaviour
    }

    fn add(&mut self, span: Span, deed: Deed, edit: Edit) -> &mut Behaviour {
        let behaviour = self.behaviour(span, deed, edit);
        self.found.push_mut(behaviour)
    }

    /// The nodes around the one being looked at, innermost first.
    fn outwards(&self) -> impl Iterator<Item = AstKind<'a>> {
        self.ancestors.iter().rev().skip(1).copied()
    }

    fn look_at(&mut self, node: AstKind<'a>) {
        self.steering(node);
        match node {
            AstKind::ThrowStatement(exit) => self.throw(exit),
            AstKind::ReturnStatement(exit) => self.result(exit.span, exit.argument.as_ref()),
            AstKind::ContinueStatement(_) | AstKind::BreakStatement(_) => self.stop(node.span()),
            AstKind::ExpressionStatement(statement) => self.effect(&statement.expression),
            AstKind::ArrowFunctionExpression(arrow) => self.arrow(arrow),
            AstKind::IfStatement(choice) => self.skipped_body(choice),
            AstKind::VariableDeclarator(declarator) => self.constant(declarator),
            AstKind::ObjectProperty(property) => self.property(property),
            AstKind::ConditionalExpression(choice) => self.choice(choice),
            AstKind::LogicalExpression(logical) => self.logical(logical),
            AstKind::AssignmentPattern(pattern) => self.fallback(&pattern.right),
            AstKind::FormalParameter(parameter) => {
                parameter.initializer.iter().for_each(|value| self.fallback(value))
            }
            AstKind::JSXElement(element) => self.element(element),
            AstKind::JSXFragment(fragment) => self.children(&fragment.children),
            AstKind::IdentifierReference(name) => {
                self.used.insert(name.name.as_str());
            }
            _ => {}
        }
    }
}

impl<'a> Visit<'a> for Finder<'a> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        self.ancestors.push(node);
        if self.muted > 0 || incidental::is_incidental(node) {
            self.muted += 1;
        } else {
            self.look_at(node);
        }
    }

    fn leave_node(&mut self, _: AstKind<'a>) {
        self.ancestors.pop();
        self.muted = self.muted.saturating_sub(1);
    }

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}
}
