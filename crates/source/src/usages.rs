//! Who sets off a piece of a script, and where its names are used. A brief needs both to say how a test gets
//! at code that it cannot call.

use std::collections::HashMap;

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use crate::{Span, is_hook_name, route_of};

/// A hook's list of dependencies is read right after its callback, so only the latest few can hold a name.
const MOST_RECENT_LISTS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Holder {
    Route {
        method: String,
        path: Span,
    },
    /// `label` is the code of the element's text, or of its own name for users.
    Attribute {
        name: Span,
        element: Span,
        label: Option<Span>,
        is_function: bool,
    },
    /// An expression among the children of an element, and the first element in it.
    Markup {
        element: Option<Span>,
    },
    Effect,
    Function {
        name: String,
        visibility: Visibility,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// The function is declared at the top of the module, which may export it.
    Top,
    Method,
    /// A function inside another, or a private method.
    Inner,
    /// Its object is handed to someone, who calls it.
    Property,
}

#[derive(Debug, Default)]
pub struct Usages {
    /// Each holder comes before those inside it.
    pub holders: Vec<(Span, Holder)>,
    /// Where each variable and each member of `this` is used, apart from in a hook's list of dependencies.
    pub mentions: HashMap<String, Vec<Span>>,
    /// For the setter of a React state, the name of that state.
    pub states: HashMap<String, String>,
}

impl Usages {
    /// The holders around `span`, the innermost first.
    pub fn around(&self, span: Span) -> impl Iterator<Item = &(Span, Holder)> {
        let before = self.holders.partition_point(|(holder, _)| holder.start <= span.start);
        self.holders[..before].iter().rev().filter(move |(it, _)| it.contains_inclusive(span))
    }
}

pub(crate) fn read(program: &Program) -> Usages {
    let mut reader = Reader::default();
    reader.visit_program(program);
    reader.usages.holders.sort_by_key(|(span, _)| span.start);
    reader.usages
}

#[derive(Default)]
struct Reader {
    usages: Usages,
    /// How many functions lie around the node.
    depth: usize,
    dependency_lists: Vec<Span>,
}

/// Whether the value is a function, even inside a wrapper such as `useCallback` or `memo`.
fn makes_function(value: &Expression) -> bool {
    match value.get_inner_expression() {
        Expression::CallExpression(call) => {
            let first = call.arguments.first().and_then(Argument::as_expression);
            let is_wrapper =
                matches!(call.callee_name(), Some("useCallback" | "memo" | "forwardRef"));
            is_wrapper && first.is_some_and(Expression::is_function)
        }
        other => other.is_function(),
    }
}

fn label_of(element: &JSXElement) -> Option<Span> {
    let mut attributes =
        element.opening_element.attributes.iter().filter_map(|it| it.as_attribute());
    let naming = ["aria-label", "label", "title"];
    let named = attributes.find(|it| naming.iter().any(|name| it.is_identifier(name)));
    named.and_then(|it| Some(it.value.as_ref()?.span())).or_else(|| {
        element.children.iter().find_map(|child| match child {
            JSXChild::Text(text) if !text.value.trim().is_empty() => Some(text.span),
            JSXChild::ExpressionContainer(it) => match &it.expression {
                JSXExpression::CallExpression(call) => Some(call.span),
                _ => None,
            },
            _ => None,
        })
    })
}

fn first_element(value: &Expression) -> Option<Span> {
    match value.get_inner_expression() {
        Expression::JSXElement(it) => Some(it.opening_element.name.span()),
        Expression::LogicalExpression(it) => first_element(&it.right),
        Expression::ConditionalExpression(it) => {
            first_element(&it.consequent).or_else(|| first_element(&it.alternate))
        }
        _ => None,
    }
}

impl Reader {
    fn function(&mut self, name: Option<impl Into<String>>, span: Span, visibility: Visibility) {
        let holder = name.map(|name| Holder::Function { name: name.into(), visibility });
        self.usages.holders.extend(holder.map(|holder| (span, holder)));
    }

    fn declared(&self) -> Visibility {
        if self.depth == 0 { Visibility::Top } else { Visibility::Inner }
    }

    fn member(&mut self, key: &PropertyKey, access: Option<TSAccessibility>, span: Span) {
        let is_public =
            !key.is_private_identifier() && access.is_none_or(|it| it == TSAccessibility::Public);
        self.function(
            key.name(),
            span,
            if is_public { Visibility::Method } else { Visibility::Inner },
        );
    }

    fn mention(&mut self, name: &str, span: Span) {
        let mut recent_lists = self.dependency_lists.iter().rev().take(MOST_RECENT_LISTS);
        if !recent_lists.any(|list| list.contains_inclusive(span)) {
            self.usages.mentions.entry(name.to_owned()).or_default().push(span);
        }
    }

    fn element(&mut self, element: &JSXElement) {
        let opening = &element.opening_element;
        for attribute in opening.attributes.iter().filter_map(|it| it.as_attribute()) {
            let Some(JSXAttributeValue::ExpressionContainer(value)) = &attribute.value else {
                continue;
            };
            let holder = Holder::Attribute {
                name: attribute.name.span(),
                element: opening.name.span(),
                label: label_of(element),
                is_function: value.expression.as_expression().is_some_and(Expression::is_function),
            };
            self.usages.holders.push((value.span, holder));
        }
        self.children(&element.children);
    }

    fn children(&mut self, children: &[JSXChild]) {
        for child in children {
            if let JSXChild::ExpressionContainer(it) = child {
                let element = it.expression.as_expression().and_then(first_element);
                self.usages.holders.push((it.span, Holder::Markup { element }));
            }
        }
    }

    fn call(&mut self, call: &CallExpression) {
        let name = call.callee_name().unwrap_or_default();
        if let Some((method, path)) = route_of(call) {
            let holder = Holder::Route { method: method.to_uppercase(), path: path.span() };
            self.usages.holders.push((Span::new(path.span().start, call.span.end), holder));
        } else if matches!(name, "useEffect" | "useLayoutEffect") {
            self.usages.holders.push((call.span, Holder::Effect));
        }
        if let [_, Argument::ArrayExpression(list)] = &call.arguments[..]
            && is_hook_name(name)
        {
            self.dependency_lists.push(list.span);
        }
    }

    fn declarator(&mut self, declarator: &VariableDeclarator) {
        let Some(value) = &declarator.init else { return };
        if makes_function(value) {
            let name = declarator.id.get_identifier_name().map(|name| name.to_string());
            self.function(name, declarator.span, self.declared());
        }
        if let Expression::CallExpression(call) = value
            && call.callee_name() == Some("useState")
            && let [state, setter] = declarator.id.get_binding_identifiers()[..]
        {
            self.usages.states.insert(setter.name.to_string(), state.name.to_string());
        }
    }
}

impl<'a> Visit<'a> for Reader {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::VariableDeclarator(it) => self.declarator(it),
            AstKind::Function(it) if it.is_declaration() => {
                self.function(it.name().map(|name| name.to_string()), it.span, self.declared());
            }
            AstKind::MethodDefinition(it) => self.member(&it.key, it.accessibility, it.span),
            AstKind::PropertyDefinition(it) if it.value.as_ref().is_some_and(makes_function) => {
                self.member(&it.key, it.accessibility, it.span);
            }
            AstKind::ObjectProperty(it) if it.value.is_function() => {
                self.function(it.key.name(), it.span, Visibility::Property);
            }
            AstKind::JSXElement(it) => self.element(it),
            AstKind::JSXFragment(it) => self.children(&it.children),
            AstKind::CallExpression(it) => self.call(it),
            AstKind::IdentifierReference(it) => self.mention(&it.name, it.span),
            AstKind::PrivateFieldExpression(it) => self.mention(&it.field.name, it.span),
            AstKind::StaticMemberExpression(it)
                if matches!(it.object, Expression::ThisExpression(_)) =>
            {
                self.mention(&it.property.name, it.span);
            }
            _ => {}
        }
        self.depth += usize::from(node.is_function_like());
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        self.depth -= usize::from(node.is_function_like());
    }

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}
}
