//! Puts a point at the start of regions, so that a run shows which of them it reached.

use std::collections::HashMap;

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use acm_source::{Component, Facts, Freedom, Guard, Region, RegionId, RegionKind, Source, Span};

use super::{point, start_of, template};
use crate::macros;

#[derive(Default)]
pub(super) struct Probes {
    /// Those at one offset are in the order in which they must stand.
    pub insertions: Vec<(u32, String)>,
    /// The regions that have a point. What the others did follows from these.
    pub regions: Vec<RegionId>,
}

/// `number_of` gives the point of each region that is to have one.
pub(super) fn place(
    program: &Program,
    source: &Source,
    number_of: &dyn Fn(RegionId) -> Option<u32>,
) -> Probes {
    let (facts, has_macros) = (source.facts(), macros::are_in(&source.path));
    let component = facts.component.as_ref();
    let mut waiting: HashMap<(Span, Sort), (RegionId, u32)> = HashMap::new();
    for (id, region) in facts.regions.iter().enumerate().skip(1) {
        // The first operand of a chain runs when the chain does.
        if let Some(number) = number_of(id)
            && region.guard != Some(Guard::Always)
            && component.is_none_or(|it| has_room(it, region))
        {
            waiting.insert((region.span, Sort::of(region.kind)), (id, number));
        }
    }
    let is_needed = !waiting.is_empty();
    let mut placer = Placer {
        waiting,
        insertions: Vec::new(),
        regions: Vec::new(),
        owner: None,
        component,
        has_macros,
    };
    if let Some(number) = number_of(Facts::MODULE) {
        let start = program.body.first().map_or(program.source_text.len() as u32, start_of);
        // A file without statements may end in a comment.
        let line_break = if program.body.is_empty() { "\n" } else { "" };
        placer.regions.push(Facts::MODULE);
        placer.insertions.push(match component {
            Some(component) => template::module_probe(component, &source.text, number),
            None => (start, format!("{line_break};{};", point(number))),
        });
    }
    if is_needed {
        placer.visit_program(program);
    }
    Probes { insertions: placer.insertions, regions: placer.regions }
}

/// In a template, a point fits into a function or an arm that is written as JavaScript.
fn has_room(component: &Component, region: &Region) -> bool {
    let around = component.expression_around(region.span);
    let is_inside = around
        .is_some_and(|it| it.freedom != Freedom::Fixed && region.kind == RegionKind::Function);
    component.can_replace(region.span)
        || is_inside
        || region.span.is_empty() && around.is_some_and(|it| it.span.start < region.span.start)
}

/// One piece of text can be a region of each sort at once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sort {
    Function,
    Arm,
    Statement,
}

impl Sort {
    fn of(kind: RegionKind) -> Self {
        match kind {
            RegionKind::Function | RegionKind::Module => Self::Function,
            RegionKind::Arm => Self::Arm,
            RegionKind::Statement | RegionKind::If | RegionKind::Exit => Self::Statement,
        }
    }
}

struct Placer<'c> {
    component: Option<&'c Component>,
    has_macros: bool,
    waiting: HashMap<(Span, Sort), (RegionId, u32)>,
    /// Those at one offset are in the order in which they must stand.
    insertions: Vec<(u32, String)>,
    regions: Vec<RegionId>,
    /// The method or export that was entered last. A function's region may have its span.
    owner: Option<Span>,
}

impl Placer<'_> {
    fn insert(&mut self, offset: u32, text: impl Into<String>) {
        self.insertions.push((offset, text.into()));
    }

    /// Returns the point of a region, the first time that it is asked for.
    fn take(&mut self, span: Span, sort: Sort) -> Option<String> {
        let (id, number) = self.waiting.remove(&(span, sort))?;
        self.regions.push(id);
        Some(point(number))
    }

    fn statement_at(&mut self, offset: u32, span: Span, sort: Sort) {
        if let Some(point) = self.take(span, sort) {
            // The statement before may have ended without a semicolon.
            self.insert(offset, format!(";{point};"));
        }
    }

    /// The body of an `if` or a loop gets braces, so that there is room for more than one statement.
    fn body<'a>(&mut self, body: &Statement<'a>) {
        self.insert(body.span().start, "{");
        self.statement_at(body.span().start, body.span(), Sort::Arm);
        self.visit_statement(body);
        self.insert(body.span().end, "}");
    }

    fn function_body(&mut self, body: &FunctionBody, spans: [Option<Span>; 2]) {
        let offset = body.statements.first().map_or(body.span.end - 1, start_of);
        spans
            .into_iter()
            .flatten()
            .for_each(|span| self.statement_at(offset, span, Sort::Function));
    }

    fn value<'a>(&mut self, value: &Expression<'a>, points: Vec<String>) {
        if points.is_empty() {
            return walk::walk_expression(self, value);
        }
        self.insert(value.span().start, format!("({}, ", points.join(", ")));
        walk::walk_expression(self, value);
        self.insert(value.span().end, ")");
    }

    /// Behind a comma, a function would lose the name that it takes from its place, and a macro would be unknown.
    fn must_stand_alone(&self, value: &Expression) -> bool {
        value.is_anonymous_function_definition() || self.has_macros && macros::is_call(value)
    }

    fn keep_name(&mut self, default: &Expression) {
        if self.must_stand_alone(default) {
            self.waiting.remove(&(default.span(), Sort::Arm));
        }
    }

    fn field<'a>(&mut self, span: Span, value: Option<&Expression<'a>>) {
        let Some(value) = value else { return };
        if self.must_stand_alone(value) {
            return walk::walk_expression(self, value);
        }
        let points = [Sort::Arm, Sort::Statement].map(|sort| self.take(span, sort));
        self.value(value, points.into_iter().flatten().collect());
    }
}

impl<'a> Visit<'a> for Placer<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::MethodDefinition(_)
            | AstKind::ObjectProperty(_)
            | AstKind::ExportDeclaration(_)
            | AstKind::ExportDefaultDeclaration(_) => self.owner = Some(node.span()),
            AstKind::AssignmentPattern(it) => self.keep_name(&it.right),
            AstKind::FormalParameter(it) => {
                it.initializer.iter().for_each(|value| self.keep_name(value))
            }
            AstKind::SwitchCase(case) => {
                let offset = case.consequent.first().map_or(case.span.end, start_of);
                self.statement_at(offset, case.span, Sort::Arm);
            }
            AstKind::CatchClause(clause) => {
                self.statement_at(clause.body.span.start + 1, clause.span, Sort::Arm);
            }
            _ => {}
        }
    }

    fn visit_statement(&mut self, statement: &Statement<'a>) {
        if self.component.is_some_and(|it| it.is_markup(statement.span())) {
            return walk::walk_statement(self, statement);
        }
        self.statement_at(start_of(statement), statement.span(), Sort::Statement);
        match statement {
            Statement::IfStatement(choice) => {
                self.visit_expression(&choice.test);
                self.body(&choice.consequent);
                if let Some(otherwise) = &choice.alternate {
                    self.body(otherwise);
                } else if let Some(point) = self.take(Span::empty(choice.span.start), Sort::Arm) {
                    self.insert(choice.span.end, format!(" else {{{point}}}"));
                }
            }
            Statement::ForStatement(repeat) => {
                repeat.init.iter().for_each(|init| self.visit_for_statement_init(init));
                repeat
                    .test
                    .iter()
                    .chain(&repeat.update)
                    .for_each(|part| self.visit_expression(part));
                self.body(&repeat.body);
            }
            Statement::ForInStatement(repeat) => {
                self.visit_for_statement_left(&repeat.left);
                self.visit_expression(&repeat.right);
                self.body(&repeat.body);
            }
            Statement::ForOfStatement(repeat) => {
                self.visit_for_statement_left(&repeat.left);
                self.visit_expression(&repeat.right);
                self.body(&repeat.body);
            }
            Statement::WhileStatement(repeat) => {
                self.visit_expression(&repeat.test);
                self.body(&repeat.body);
            }
            Statement::DoWhileStatement(repeat) => {
                self.body(&repeat.body);
                self.visit_expression(&repeat.test);
            }
            Statement::WithStatement(with) => self.body(&with.body),
            Statement::LabeledStatement(labeled) => {
                // Nothing may stand between a label and its loop.
                self.waiting.remove(&(labeled.body.span(), Sort::Statement));
                self.visit_statement(&labeled.body);
            }
            _ => walk::walk_statement(self, statement),
        }
    }

    fn visit_expression(&mut self, value: &Expression<'a>) {
        let point = self.take(value.span(), Sort::Arm);
        self.value(value, point.into_iter().collect());
    }

    fn visit_function(&mut self, function: &Function<'a>, _: oxc_semantic::ScopeFlags) {
        let owner = self.owner.filter(|owner| owner.end == function.span.end);
        self.visit_formal_parameters(&function.params);
        if let Some(body) = &function.body {
            self.function_body(body, [Some(function.span), owner]);
            self.visit_function_body(body);
        }
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        self.visit_formal_parameters(&arrow.params);
        if let ArrowFunctionBody::FunctionBody(body) = &arrow.body {
            self.function_body(body, [Some(arrow.span), None]);
            return self.visit_function_body(body);
        }
        let value = arrow.body.to_expression();
        let points =
            [self.take(arrow.span, Sort::Function), self.take(value.span(), Sort::Statement)];
        self.value(value, points.into_iter().flatten().collect());
    }

    fn visit_property_definition(&mut self, property: &PropertyDefinition<'a>) {
        self.field(property.span, property.value.as_ref());
    }

    fn visit_accessor_property(&mut self, property: &AccessorProperty<'a>) {
        self.field(property.span, property.value.as_ref());
    }

    // A compiler works these out, and would not know a point.
    fn visit_ts_enum_declaration(&mut self, _: &TSEnumDeclaration<'a>) {}
    fn visit_ts_type(&mut self, _: &TSType<'a>) {}
}
