//! What a name in a script stands for: an import, a global, a value or a declared type.

use acm_source::{Source, with_tree};
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_semantic::{NodeId, Semantic, SemanticBuilder, SymbolId};
use oxc_span::GetSpan;

/// Bounds how far a name is followed through others.
pub(crate) const MOST_STEPS: usize = 8;
/// One step of a chain, such as `await a.b()`, is up to three links.
const MOST_LINKS: usize = 3 * MOST_STEPS;

pub(crate) struct Bindings<'a> {
    pub semantic: Semantic<'a>,
    pub text: &'a str,
    /// Redeclarations, and other errors that keep a module from loading.
    pub errors: usize,
}

/// A name that comes from another module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Imported {
    pub module: String,
    /// `None` is the whole module.
    pub name: Option<String>,
}

impl<'a> Bindings<'a> {
    pub fn of(program: &'a Program<'a>) -> Self {
        Self::built(program, SemanticBuilder::new())
    }

    /// Also looks for the errors that only bindings show.
    pub fn checked(program: &'a Program<'a>) -> Self {
        Self::built(program, SemanticBuilder::new().with_check_syntax_error(true))
    }

    fn built(program: &'a Program<'a>, builder: SemanticBuilder<'a>) -> Self {
        let built = builder.with_build_nodes(true).build(program);
        Self {
            semantic: built.semantic,
            text: program.source_text,
            errors: built.diagnostics.len(),
        }
    }

    /// The nodes around one, innermost first.
    pub fn outwards(&self, id: NodeId) -> impl Iterator<Item = AstKind<'a>> + Clone {
        self.semantic.nodes().ancestor_kinds(id)
    }

    /// Returns `None` for a global.
    pub fn symbol(&self, name: &IdentifierReference) -> Option<SymbolId> {
        self.semantic.scoping().get_reference(name.reference_id.get()?).symbol_id()
    }

    pub fn is_global(&self, value: &Expression) -> bool {
        value.get_identifier_reference().is_some_and(|name| self.symbol(name).is_none())
    }

    pub fn declaration(&self, symbol: SymbolId) -> AstKind<'a> {
        self.semantic.symbol_declaration(symbol).kind()
    }

    /// The value of `const name = value`.
    pub fn initial_value(&self, symbol: SymbolId) -> Option<&'a Expression<'a>> {
        match self.declaration(symbol) {
            AstKind::VariableDeclarator(it) if it.id.is_binding_identifier() => it.init.as_ref(),
            _ => None,
        }
    }

    /// The parameters and the body of a function that is declared under this name.
    pub fn function(&self, symbol: SymbolId) -> Option<(&'a FormalParameters<'a>, Span)> {
        let function = match (self.declaration(symbol), self.initial_value(symbol)) {
            (AstKind::Function(function), _) => function,
            (_, Some(Expression::FunctionExpression(function))) => function,
            (_, Some(Expression::ArrowFunctionExpression(arrow))) => {
                return Some((&arrow.params, arrow.body.span()));
            }
            _ => return None,
        };
        Some((&function.params, function.body.as_ref()?.span))
    }

    /// Where a symbol is imported from, by `import` or by `const … = require(…)`.
    pub fn import(&self, symbol: SymbolId) -> Option<Imported> {
        let node = self.semantic.symbol_declaration(symbol);
        let name = match node.kind() {
            AstKind::ImportSpecifier(it) => Some(it.imported.name().to_string()),
            AstKind::ImportDefaultSpecifier(_) => Some("default".to_owned()),
            AstKind::ImportNamespaceSpecifier(_) => None,
            AstKind::VariableDeclarator(it) => {
                let Some(Expression::CallExpression(call)) = &it.init else { return None };
                let module = call.common_js_require()?.value.to_string();
                let name = key_of(&it.id, symbol).map(|key| key.to_string());
                let is_plain = name.is_some() || it.id.is_binding_identifier();
                return is_plain.then_some(Imported { module, name });
            }
            _ => return None,
        };
        let AstKind::ImportDeclaration(import) = self.outwards(node.id()).next()? else {
            return None;
        };
        Some(Imported { module: import.source.value.to_string(), name })
    }

    /// The import that a chain such as `a.b().c` starts with.
    pub fn import_at_root(&self, value: &Expression<'a>) -> Option<Imported> {
        for link in links(value) {
            match link {
                Expression::Identifier(name) => return self.import(self.symbol(name)?),
                Expression::CallExpression(call) if call.is_require_call() => {
                    let module = call.common_js_require()?.value.to_string();
                    return Some(Imported { module, name: None });
                }
                _ => {}
            }
        }
        None
    }

    /// The type of a value, as far as this file's own annotations tell.
    pub fn declared_type(&self, value: &Expression<'a>, steps: usize) -> Option<&'a TSType<'a>> {
        let steps = steps.checked_sub(1)?;
        let (object, key) = match value.get_inner_expression() {
            Expression::Identifier(name) => return self.type_of_symbol(self.symbol(name)?, steps),
            Expression::PrivateFieldExpression(it) => (&it.object, it.field.name.as_str()),
            Expression::StaticMemberExpression(it) => (&it.object, it.property.name.as_str()),
            _ => return None,
        };
        match object {
            Expression::ThisExpression(this) => self.type_of_field(this.node_id.get(), key),
            _ => self.type_of_member(self.declared_type(object, steps)?, key, steps),
        }
    }

    fn type_of_symbol(&self, symbol: SymbolId, steps: usize) -> Option<&'a TSType<'a>> {
        let (pattern, annotation, value) = match self.declaration(symbol) {
            AstKind::FormalParameter(it) => (&it.pattern, &it.type_annotation, None),
            AstKind::VariableDeclarator(it) => (&it.id, &it.type_annotation, it.init.as_ref()),
            _ => return None,
        };
        let annotated = annotation.as_ref().map(|it| &it.type_annotation);
        let whole = annotated.or_else(|| self.declared_type(value?, steps))?;
        if pattern.is_binding_identifier() {
            return Some(whole);
        }
        self.type_of_member(whole, &key_of(pattern, symbol)?, steps)
    }

    /// The type of a field of the class around `id`, which a parameter of its constructor may declare.
    fn type_of_field(&self, id: NodeId, key: &str) -> Option<&'a TSType<'a>> {
        let class = self.outwards(id).find_map(AstKind::as_class)?;
        let annotation = class.body.body.iter().find_map(|member| match member {
            ClassElement::PropertyDefinition(it)
                if it.key.name().is_some_and(|name| name == key) =>
            {
                it.type_annotation.as_ref()
            }
            ClassElement::MethodDefinition(it) if it.kind.is_constructor() => {
                let is_it = |each: &&FormalParameter| {
                    each.pattern.get_identifier_name().is_some_and(|name| name == key)
                };
                it.value.params.items.iter().find(is_it)?.type_annotation.as_ref()
            }
            _ => None,
        });
        Some(&annotation?.type_annotation)
    }

    fn type_of_member(
        &self,
        of: &'a TSType<'a>,
        key: &str,
        steps: usize,
    ) -> Option<&'a TSType<'a>> {
        let members = match of {
            TSType::TSTypeLiteral(it) => &it.members,
            TSType::TSTypeReference(it) => match self.declaration(self.symbol_of_type(it)?) {
                AstKind::TSInterfaceDeclaration(it) => &it.body.body,
                AstKind::TSTypeAliasDeclaration(it) => {
                    return self.type_of_member(&it.type_annotation, key, steps.checked_sub(1)?);
                }
                _ => return None,
            },
            _ => return None,
        };
        members.iter().find_map(|member| match member {
            TSSignature::TSPropertySignature(it) if it.key.is_specific_static_name(key) => {
                Some(&it.type_annotation.as_ref()?.type_annotation)
            }
            _ => None,
        })
    }

    fn symbol_of_type(&self, named: &TSTypeReference) -> Option<SymbolId> {
        self.symbol(named.type_name.get_identifier_reference()?)
    }

    /// The import that a type is, or is a part of.
    pub fn import_of_type(&self, of: &TSType) -> Option<Imported> {
        let TSType::TSTypeReference(named) = of else { return None };
        self.import(self.symbol_of_type(named)?)
    }
}

/// The key under which an object pattern takes out this symbol.
fn key_of<'a>(pattern: &BindingPattern<'a>, symbol: SymbolId) -> Option<std::borrow::Cow<'a, str>> {
    let BindingPattern::ObjectPattern(object) = pattern else { return None };
    let binds = |each: &&BindingProperty| {
        each.value.get_binding_identifier().is_some_and(|it| it.symbol_id.get() == Some(symbol))
    };
    object.properties.iter().find(binds)?.key.static_name()
}

/// Whether a script uses `name` without declaring or importing it.
pub fn uses_global(source: &Source, name: &str) -> bool {
    let uses = with_tree(&source.path, &source.text, |program, _| {
        let bindings = Bindings::of(program);
        bindings.semantic.scoping().root_unresolved_references().keys().any(|it| *it == name)
    });
    uses.unwrap_or(false)
}

/// The links of a chain: `a.b().c`, then `a.b()`, `a.b` and `a`.
pub(crate) fn links<'e, 'a>(start: &'e Expression<'a>) -> impl Iterator<Item = &'e Expression<'a>> {
    let all = std::iter::successors(Some(start.get_inner_expression()), |link| {
        let next = match link {
            Expression::CallExpression(call) => &call.callee,
            Expression::NewExpression(made) => &made.callee,
            Expression::AwaitExpression(wait) => &wait.argument,
            Expression::TaggedTemplateExpression(tagged) => &tagged.tag,
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => &call.callee,
                other => other.as_member_expression()?.object(),
            },
            _ => link.as_member_expression()?.object(),
        };
        Some(next.get_inner_expression())
    });
    all.take(MOST_LINKS)
}

/// The name of a variable, or the last one of `a.b.c`.
pub(crate) fn last_name<'a>(value: &Expression<'a>) -> Option<&'a str> {
    match value.get_inner_expression() {
        Expression::Identifier(name) => Some(name.name.as_str()),
        Expression::PrivateFieldExpression(member) => Some(member.field.name.as_str()),
        Expression::StaticMemberExpression(member) => Some(member.property.name.as_str()),
        Expression::ChainExpression(chain) => {
            chain.expression.as_member_expression()?.static_property_name()
        }
        _ => None,
    }
}

/// The call that a value is, also behind `await`, `void` or `?.`.
pub(crate) fn as_call<'e, 'a>(value: &'e Expression<'a>) -> Option<&'e CallExpression<'a>> {
    match value.get_inner_expression() {
        Expression::CallExpression(call) => Some(call),
        Expression::AwaitExpression(wait) => as_call(&wait.argument),
        Expression::UnaryExpression(unary) if unary.operator.is_void() => as_call(&unary.argument),
        Expression::ChainExpression(chain) => match &chain.expression {
            ChainElement::CallExpression(call) => Some(call),
            _ => None,
        },
        _ => None,
    }
}
