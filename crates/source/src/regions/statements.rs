use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use super::Builder;
use crate::{Facts, Guard, RegionKind, Span, imports};

impl<'a> Builder<'_> {
    pub(super) fn statement(&mut self, statement: &Statement<'a>) {
        if let Some(declaration) = statement.as_declaration() {
            return self.declaration(statement.span(), declaration);
        }
        match statement {
            Statement::BlockStatement(block) => self.visit_statements(&block.body),
            Statement::EmptyStatement(_) => {}
            Statement::ExportDeclaration(export) => {
                self.facts.export_lines.push(self.index.line_of(export.span.start));
                self.declaration(export.span, &export.declaration);
            }
            Statement::ExportDefaultDeclaration(export) => self.default_export(export),
            Statement::TSExportAssignment(export) => {
                self.plain(export.span, |this| this.visit_expression(&export.expression))
            }
            _ => {
                if !statement.is_module_declaration() {
                    self.action(statement);
                }
            }
        }
    }

    /// Adds a statement that Istanbul does not count.
    fn plain(&mut self, span: Span, fill: impl FnOnce(&mut Self)) {
        self.within(RegionKind::Statement, span, fill);
    }

    fn declaration(&mut self, span: Span, declaration: &Declaration<'a>) {
        match declaration {
            Declaration::FunctionDeclaration(function) => self.function(span, function),
            Declaration::VariableDeclaration(variables) if !variables.declare => {
                self.variables(span, variables)
            }
            Declaration::ClassDeclaration(class) if !class.declare => self.class(span, class),
            Declaration::TSEnumDeclaration(enumeration) if !enumeration.declare => {
                self.plain(span, |this| {
                    this.region().name = Some(enumeration.id.name.to_string());
                    this.visit_ts_enum_declaration(enumeration);
                })
            }
            Declaration::TSNamespaceDeclaration(namespace) if !namespace.declare => {
                let mut body = &namespace.body;
                while let TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) = body {
                    body = &inner.body;
                }
                if let TSNamespaceDeclarationBody::TSModuleBlock(block) = body {
                    self.visit_statements(&block.body);
                }
            }
            _ => {}
        }
    }

    fn default_export(&mut self, export: &ExportDefaultDeclaration<'a>) {
        self.facts.export_lines.push(self.index.line_of(export.span.start));
        match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => {
                self.function(export.span, function)
            }
            ExportDefaultDeclarationKind::ClassDeclaration(class) => self.class(export.span, class),
            // Like `export { name }`, these only name something.
            ExportDefaultDeclarationKind::TSInterfaceDeclaration(_)
            | ExportDefaultDeclarationKind::Identifier(_) => {}
            value => self.plain(export.span, |this| this.visit_expression(value.to_expression())),
        }
    }

    fn class(&mut self, span: Span, class: &Class<'a>) {
        self.plain(span, |this| {
            this.region().name = class.id.as_ref().map(|id| id.name.to_string());
            this.visit_class(class);
        });
    }

    fn variables(&mut self, span: Span, variables: &VariableDeclaration<'a>) {
        let is_top_level = self.current == Facts::MODULE;
        if is_top_level
            && variables
                .declarations
                .iter()
                .all(|declarator| imports::required(declarator).is_some())
        {
            return;
        }
        self.plain(span, |this| {
            this.token(span.start);
            let initialised = variables
                .declarations
                .iter()
                .find_map(|each| Some((&each.id, each.init.as_ref()?)));
            if let Some((pattern, value)) = initialised {
                this.counted_at(value);
                if is_top_level {
                    this.region().name = pattern.get_identifier_name().map(|name| name.to_string());
                }
            }
            this.visit_variable_declaration(variables);
        });
    }

    /// Adds a statement that is not a declaration.
    fn action(&mut self, statement: &Statement<'a>) {
        let kind = match statement {
            Statement::IfStatement(_) => RegionKind::If,
            Statement::ReturnStatement(_)
            | Statement::ThrowStatement(_)
            | Statement::BreakStatement(_)
            | Statement::ContinueStatement(_) => RegionKind::Exit,
            _ => RegionKind::Statement,
        };
        let span = statement.span();
        let is_top_level = self.current == Facts::MODULE;
        self.within(kind, span, |this| {
            if is_top_level {
                this.region().exported_as = exported_name(statement);
            }
            this.record_at(span.start);
            if !matches!(statement, Statement::ExpressionStatement(_)) {
                this.token(span.start);
            }
            this.parts(statement);
        });
    }

    fn parts(&mut self, statement: &Statement<'a>) {
        match statement {
            Statement::IfStatement(choice) => self.if_statement(choice),
            Statement::SwitchStatement(switch) => self.switch(switch),
            Statement::TryStatement(attempt) => self.try_statement(attempt),
            Statement::ReturnStatement(exit) => {
                if let Some(value) = &exit.argument {
                    self.note_jsx(value);
                    self.visit_expression(value);
                }
            }
            Statement::ForStatement(repeat) => {
                repeat.init.iter().for_each(|init| self.visit_for_statement_init(init));
                repeat.test.iter().for_each(|test| self.visit_expression(test));
                self.skippable(repeat.body.span(), |this| {
                    repeat.update.iter().for_each(|update| this.visit_expression(update));
                    this.statement(&repeat.body);
                });
            }
            Statement::ForInStatement(repeat) => {
                self.for_each(&repeat.left, &repeat.right, &repeat.body)
            }
            Statement::ForOfStatement(repeat) => {
                self.for_each(&repeat.left, &repeat.right, &repeat.body)
            }
            Statement::WhileStatement(repeat) => {
                self.visit_expression(&repeat.test);
                self.loop_body(&repeat.body);
            }
            _ => walk::walk_statement(self, statement),
        }
    }

    fn if_statement(&mut self, choice: &IfStatement<'a>) {
        let (branch, test) = (self.branch(choice.span), choice.test.span());
        self.visit_expression(&choice.test);
        let then = &choice.consequent;
        self.arm(branch, then.span(), Guard::Truthy(test), |this| this.statement(then));
        let span = choice.alternate.as_ref().map_or(Span::empty(choice.span.start), GetSpan::span);
        self.arm(branch, span, Guard::Falsy(test), |this| match &choice.alternate {
            Some(otherwise) => this.statement(otherwise),
            None => this.region().may_lack_record = true,
        });
    }

    fn switch(&mut self, switch: &SwitchStatement<'a>) {
        let branch = self.branch(switch.span);
        self.visit_expression(&switch.discriminant);
        for case in &switch.cases {
            let guard = Guard::Case {
                subject: switch.discriminant.span(),
                value: case.test.as_ref().map(GetSpan::span),
            };
            self.arm(branch, case.span, guard, |this| {
                this.token(case.span.start);
                walk::walk_switch_case(this, case);
            });
        }
    }

    fn try_statement(&mut self, attempt: &TryStatement<'a>) {
        self.visit_statements(&attempt.block.body);
        if let Some(handler) = &attempt.handler {
            self.within(RegionKind::Arm, handler.span, |this| {
                this.region().guard = Some(Guard::Caught(None));
                this.visit_statements(&handler.body.body);
            });
        }
        if let Some(finalizer) = &attempt.finalizer {
            // A `finally` runs however the block above ends, so it follows none of its statements.
            self.region().last = None;
            self.visit_statements(&finalizer.body);
        }
    }

    fn for_each(
        &mut self,
        left: &ForStatementLeft<'a>,
        right: &Expression<'a>,
        body: &Statement<'a>,
    ) {
        self.visit_for_statement_left(left);
        self.visit_expression(right);
        self.loop_body(body);
    }

    fn loop_body(&mut self, body: &Statement<'a>) {
        self.skippable(body.span(), |this| this.statement(body));
    }
}

fn exported_name(statement: &Statement) -> Option<String> {
    let Statement::ExpressionStatement(statement) = statement else { return None };
    let Expression::AssignmentExpression(assignment) = &statement.expression else { return None };
    let member = assignment.left.as_member_expression()?;
    let holder = member.object();
    let is_export =
        holder.is_specific_id("exports") || holder.is_specific_member_access("module", "exports");
    member.static_property_name().filter(|_| is_export).map(|name| name.to_string())
}
