use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use super::Builder;
use crate::{Guard, RegionKind, Span};

impl<'a> Builder<'_> {
    pub(super) fn function(&mut self, span: Span, function: &Function<'a>) {
        if function.body.is_none() {
            return;
        }
        self.within(RegionKind::Function, span, |this| {
            this.region().name = function.id.as_ref().map(|id| id.name.to_string());
            this.function_parts(function.span.start, function);
        });
    }

    pub(super) fn method(&mut self, span: Span, key: &PropertyKey<'a>, function: &Function<'a>) {
        if function.body.is_none() {
            return;
        }
        self.within(RegionKind::Function, span, |this| {
            this.region().name = this.member_name(key);
            this.visit_property_key(key);
            this.function_parts(key.span().start, function);
        });
    }

    fn function_parts(&mut self, start: u32, function: &Function<'a>) {
        self.token(start);
        self.record_at(start);
        self.visit_formal_parameters(&function.params);
        function.body.iter().for_each(|body| self.visit_statements(&body.statements));
    }

    fn member_name(&self, key: &PropertyKey<'a>) -> Option<String> {
        let name = key.name()?;
        Some(
            self.class_name
                .as_ref()
                .map_or_else(|| name.to_string(), |class| format!("{class}.{name}")),
        )
    }

    pub(super) fn arrow(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        self.within(RegionKind::Function, arrow.span, |this| {
            this.record_at(arrow.span.start);
            this.visit_formal_parameters(&arrow.params);
            match &arrow.body {
                ArrowFunctionBody::FunctionBody(body) => this.visit_statements(&body.statements),
                body => {
                    let value = body.to_expression();
                    this.within(RegionKind::Exit, value.span(), |this| {
                        this.counted_at(value);

                        this.visit_expression(value);
                    });
                }
            }
        });
    }

    /// A field without a value is only a type. One with a value runs when an instance is made.
    pub(super) fn field(
        &mut self,
        span: Span,
        key: &PropertyKey<'a>,
        value: Option<&Expression<'a>>,
    ) {
        let Some(value) = value else { return };
        self.within(RegionKind::Arm, span, |this| {
            this.region().name = this.member_name(key);
            this.within(RegionKind::Statement, span, |this| {
                this.counted_at(value);
                this.visit_property_key(key);
                this.visit_expression(value);
            });
        });
    }

    /// `a?.(b)` does not evaluate `b` when `a` is nullish.
    pub(super) fn call(&mut self, call: &CallExpression<'a>) {
        self.visit_expression(&call.callee);
        if let Some(first) = call.arguments.first()
            && (call.optional || is_optional(&call.callee))
        {
            self.skippable(first.span(), |this| this.visit_arguments(&call.arguments));
        } else {
            self.visit_arguments(&call.arguments);
        }
    }

    pub(super) fn counted_at(&mut self, value: &Expression<'a>) {
        self.record_at(value.span().start);
        self.note_jsx(value);
    }

    pub(super) fn note_jsx(&mut self, value: &Expression<'a>) {
        let is_jsx = value.get_inner_expression().is_jsx();
        self.region().is_jsx = is_jsx;
        self.region().may_lack_record = is_jsx;
    }

    fn value_arm(&mut self, branch: usize, value: &Expression<'a>, guard: Guard) {
        self.arm(branch, value.span(), guard, |this| {
            this.note_jsx(value);
            this.region().is_value = guard != Guard::Always;
            this.visit_expression(value);
        });
    }

    pub(super) fn default_value(&mut self, target: &BindingPattern<'a>, value: &Expression<'a>) {
        let branch = self.branch(target.span());
        self.value_arm(branch, value, Guard::Omitted(target.span()));
    }

    pub(super) fn conditional(&mut self, conditional: &ConditionalExpression<'a>) {
        let (branch, test) = (self.branch(conditional.span), conditional.test.span());
        self.visit_expression(&conditional.test);
        self.value_arm(branch, &conditional.consequent, Guard::Truthy(test));
        self.value_arm(branch, &conditional.alternate, Guard::Falsy(test));
    }

    /// Every operand of a chain is an arm of one branch.
    pub(super) fn logical(&mut self, branch: usize, logical: &LogicalExpression<'a>, guard: Guard) {
        let right_guard = Guard::of_right_operand(logical);
        for (operand, guard) in [(&logical.left, guard), (&logical.right, right_guard)] {
            match operand {
                Expression::LogicalExpression(inner) => self.logical(branch, inner, guard),
                _ => self.value_arm(branch, operand, guard),
            }
        }
    }
}

fn is_optional(link: &Expression) -> bool {
    match link {
        Expression::CallExpression(call) => call.optional || is_optional(&call.callee),
        _ => link
            .as_member_expression()
            .is_some_and(|member| member.optional() || is_optional(member.object())),
    }
}
