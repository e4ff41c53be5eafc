//! Builds the tree of regions, and notes which region has a token on which line.

mod expressions;
mod statements;

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use oxc_syntax::scope::ScopeFlags;

use crate::lines::LineIndex;
use crate::{Branch, Component, Facts, Guard, Region, RegionId, RegionKind, Span};

pub(crate) fn add_module(program: &Program, facts: &mut Facts) {
    facts.regions.push(Region { end: 1, ..blank_region(RegionKind::Module, program.span, 1) });
}

pub(crate) fn collect(
    program: &Program,
    component: Option<&Component>,
    index: &LineIndex,
    facts: &mut Facts,
) {
    add_module(program, facts);
    let mut builder = Builder {
        text: program.source_text,
        index,
        facts,
        current: Facts::MODULE,
        class_name: None,
    };
    builder.visit_statements(&program.body);
    if let Some(component) = component {
        unchain(component, facts);
    }
    facts.regions[Facts::MODULE].end = facts.regions.len();
    for lines in [&mut facts.decorated_lines, &mut facts.optional_lines] {
        lines.sort_unstable();
        lines.dedup();
    }
    facts.tokens.sort_unstable();
    facts.tokens.dedup();
    facts.branches.sort_by_key(|branch| branch.line);
}

/// One script of a component may run without the other, and no piece of markup keeps the next from rendering.
fn unchain(component: &Component, facts: &mut Facts) {
    let script_of =
        |span: Span| component.scripts.iter().position(|it| it.span.contains_inclusive(span));
    for id in 1..facts.regions.len() {
        let region = &facts.regions[id];
        let is_unchained = |previous: RegionId| {
            let before = facts.regions[previous].span;
            component.is_markup(region.span)
                || component.is_markup(before)
                || script_of(before) != script_of(region.span)
        };
        if region.previous.is_some_and(is_unchained) {
            facts.regions[id].previous = None;
        }
    }
}

fn blank_region(kind: RegionKind, span: Span, line: u32) -> Region {
    Region {
        kind,
        parent: Facts::MODULE,
        previous: None,
        last: None,
        end: 0,
        span,
        line,
        record_line: None,
        may_lack_record: false,
        is_jsx: false,
        is_excluded: false,
        name: None,
        exported_as: None,
        is_value: false,
        guard: None,
    }
}

struct Builder<'b> {
    text: &'b str,
    index: &'b LineIndex,
    facts: &'b mut Facts,
    current: RegionId,
    class_name: Option<String>,
}

impl Builder<'_> {
    fn region(&mut self) -> &mut Region {
        &mut self.facts.regions[self.current]
    }

    /// Runs `fill` with a new child of the current region as the current one.
    fn within(&mut self, kind: RegionKind, span: Span, fill: impl FnOnce(&mut Self)) -> RegionId {
        let (id, parent) = (self.facts.regions.len(), self.current);
        let mut region =
            Region { parent, ..blank_region(kind, span, self.index.line_of(span.start)) };
        if region.is_statement() {
            region.previous = self.region().last.replace(id);
        }
        self.facts.regions.push(region);
        self.current = id;
        fill(self);
        self.facts.regions[id].end = self.facts.regions.len();
        self.current = parent;
        id
    }

    /// Opens a branch, so that it comes before any branch in its own condition.
    fn branch(&mut self, span: Span) -> usize {
        self.facts.branches.push(Branch { line: self.index.line_of(span.start), arms: Vec::new() });
        self.facts.branches.len() - 1
    }

    fn arm(&mut self, branch: usize, span: Span, guard: Guard, fill: impl FnOnce(&mut Self)) {
        let id = self.within(RegionKind::Arm, span, fill);
        self.facts.regions[id].guard = Some(guard);
        self.facts.branches[branch].arms.push(id);
    }

    /// Adds code that may be passed over, and for which no producer records a branch.
    fn skippable(&mut self, span: Span, fill: impl FnOnce(&mut Self)) {
        self.within(RegionKind::Arm, span, fill);
    }

    fn token(&mut self, offset: u32) {
        let token = (self.index.line_of(offset), self.current);
        if self.facts.tokens.last() != Some(&token) {
            self.facts.tokens.push(token);
        }
    }

    /// Marks each line of a literal that holds more than white space.
    fn text_token(&mut self, span: Span) {
        let mut offset = span.start;
        for line in span.source_text(self.text).split_inclusive('\n') {
            if !line.trim().is_empty() {
                self.token(offset);
            }
            offset += line.len() as u32;
        }
    }

    fn note_decorated(&mut self, class: &Class) {
        let is_decorated = !class.decorators.is_empty();
        let first =
            class.decorators.first().map_or(class.span, |first| first.span.merge(class.span));
        let mut heads =
            Vec::from_iter(is_decorated.then(|| Span::new(first.start, class.body.span.start)));
        heads.extend(class.body.body.iter().filter_map(|member| match member {
            ClassElement::MethodDefinition(method) => {
                let has_decorator = !method.decorators.is_empty()
                    || is_decorated && method.kind.is_constructor()
                    || method.value.params.items.iter().any(|it| !it.decorators.is_empty());
                has_decorator
                    .then_some(Span::new(method.span.start, method.value.body.as_ref()?.span.start))
            }
            ClassElement::PropertyDefinition(field) if !field.decorators.is_empty() => {
                Some(Span::new(
                    field.span.start,
                    field.value.as_ref().map_or(field.span.end, |it| it.span().start),
                ))
            }
            _ => None,
        }));
        let lines = heads
            .iter()
            .flat_map(|head| self.index.line_of(head.start)..=self.index.line_of(head.end));
        self.facts.decorated_lines.extend(lines);
    }

    /// A source map may put the start of an expression on the line before.
    fn note_optional(&mut self, span: Span) {
        self.facts
            .optional_lines
            .extend(self.index.line_of(span.start) - 1..=self.index.line_of(span.end));
    }

    fn record_at(&mut self, offset: u32) {
        self.region().record_line = Some(self.index.line_of(offset));
    }
}

impl<'a> Visit<'a> for Builder<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        let traits = &mut self.facts.traits;
        traits.computes |= matches!(node, AstKind::RegExpLiteral(_));
        match node {
            AstKind::JSXElement(element) => {
                traits.has_jsx = true;
                traits.note_element(&element.opening_element);
            }
            AstKind::ChainExpression(chain) => self.note_optional(chain.span),
            AstKind::Class(class) => self.note_decorated(class),
            AstKind::JSXFragment(_) => traits.has_jsx = true,
            AstKind::StringLiteral(_) | AstKind::TemplateElement(_) | AstKind::JSXText(_) => {
                self.text_token(node.span())
            }
            AstKind::ArrayExpression(array) if array.elements.is_empty() => {
                self.token(array.span.start)
            }
            AstKind::ObjectExpression(object) if object.properties.is_empty() => {
                self.token(object.span.start)
            }
            AstKind::IdentifierName(_)
            | AstKind::IdentifierReference(_)
            | AstKind::BindingIdentifier(_)
            | AstKind::PrivateIdentifier(_)
            | AstKind::JSXIdentifier(_)
            | AstKind::ThisExpression(_)
            | AstKind::Super(_)
            | AstKind::BooleanLiteral(_)
            | AstKind::NullLiteral(_)
            | AstKind::NumericLiteral(_)
            | AstKind::BigIntLiteral(_)
            | AstKind::RegExpLiteral(_)
            | AstKind::TemplateLiteral(_)
            | AstKind::AwaitExpression(_)
            | AstKind::YieldExpression(_)
            | AstKind::NewExpression(_)
            | AstKind::UnaryExpression(_)
            | AstKind::ImportExpression(_)
            | AstKind::ImportMeta(_) => self.token(node.span().start),
            _ => {}
        }
    }

    fn visit_statement(&mut self, statement: &Statement<'a>) {
        self.statement(statement);
    }

    fn visit_class(&mut self, class: &Class<'a>) {
        let name = class.id.as_ref().map(|id| id.name.to_string());
        let outer = std::mem::replace(&mut self.class_name, name);
        walk::walk_class(self, class);
        self.class_name = outer;
    }

    fn visit_method_definition(&mut self, method: &MethodDefinition<'a>) {
        self.method(method.span, &method.key, &method.value);
    }

    fn visit_property_definition(&mut self, property: &PropertyDefinition<'a>) {
        self.field(property.span, &property.key, property.value.as_ref());
    }

    fn visit_accessor_property(&mut self, property: &AccessorProperty<'a>) {
        self.field(property.span, &property.key, property.value.as_ref());
    }

    fn visit_object_property(&mut self, property: &ObjectProperty<'a>) {
        match &property.value {
            Expression::FunctionExpression(function)
                if property.method || property.kind != PropertyKind::Init =>
            {
                self.method(property.span, &property.key, function);
            }
            _ => walk::walk_object_property(self, property),
        }
    }

    fn visit_function(&mut self, function: &Function<'a>, _: ScopeFlags) {
        self.function(function.span, function);
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        self.arrow(arrow);
    }

    fn visit_formal_parameter(&mut self, parameter: &FormalParameter<'a>) {
        self.visit_binding_pattern(&parameter.pattern);
        if let Some(value) = &parameter.initializer {
            self.default_value(&parameter.pattern, value);
        }
    }

    fn visit_assignment_pattern(&mut self, pattern: &AssignmentPattern<'a>) {
        self.visit_binding_pattern(&pattern.left);
        self.default_value(&pattern.left, &pattern.right);
    }

    fn visit_conditional_expression(&mut self, conditional: &ConditionalExpression<'a>) {
        self.conditional(conditional);
    }

    fn visit_logical_expression(&mut self, logical: &LogicalExpression<'a>) {
        let branch = self.branch(logical.span);
        self.logical(branch, logical, Guard::Always);
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        self.facts.traits.note_call(call);
        self.call(call);
    }

    fn visit_assignment_expression(&mut self, assignment: &AssignmentExpression<'a>) {
        if !assignment.operator.is_logical() {
            return walk::walk_assignment_expression(self, assignment);
        }
        self.note_optional(assignment.span);
        self.visit_assignment_target(&assignment.left);
        self.skippable(assignment.right.span(), |this| this.visit_expression(&assignment.right));
    }

    fn visit_jsx_closing_element(&mut self, _: &JSXClosingElement<'a>) {}
    fn visit_directive(&mut self, _: &Directive<'a>) {}
    fn visit_ts_type(&mut self, _: &TSType<'a>) {}
    fn visit_ts_type_parameter_declaration(&mut self, _: &TSTypeParameterDeclaration<'a>) {}
    fn visit_ts_class_implements(&mut self, _: &TSClassImplements<'a>) {}
    fn visit_ts_index_signature(&mut self, _: &TSIndexSignature<'a>) {}
}
