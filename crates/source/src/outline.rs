//! What a browser spec needs to know of a script: how its elements can be found, and the routes that it
//! declares.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use crate::Span;
use crate::lines::LineIndex;

/// HTML elements, and the components of MUI, PatternFly and Backstage that are named for them.
const ROLES: &[(&str, &[&str])] = &[
    ("button", &["button", "Button", "IconButton", "Fab", "ToggleButton"]),
    ("link", &["a", "Link", "LinkButton"]),
    ("heading", &["h1", "h2", "h3", "h4", "h5", "h6", "DialogTitle", "Header"]),
    ("textbox", &["input", "textarea", "TextField", "TextInput", "TextArea"]),
    ("checkbox", &["Checkbox"]),
    ("radio", &["Radio"]),
    ("combobox", &["select", "Autocomplete"]),
    ("dialog", &["dialog", "Dialog", "Modal"]),
    ("tab", &["Tab"]),
    ("table", &["table", "Table"]),
    ("menuitem", &["MenuItem"]),
    ("alert", &["Alert"]),
    ("img", &["img"]),
    ("progressbar", &["Progress", "CircularProgress", "LinearProgress"]),
];
const NAMING: &[&str] = &["aria-label", "label", "title", "alt", "placeholder"];
/// A name is noted only in this many of the latest routes, so that a huge table of routes stays quick to read.
const MOST_RECENT_ROUTES: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Handle {
    /// A role, and the code that gives its name.
    Role(String, Option<Span>),
    Label(Span),
    TestId(Span),
    TranslationKey(String),
}

/// A top-level declaration, or a route, and everything that it names or imports.
#[derive(Debug)]
pub struct Mentions {
    /// The declared name, or the route's path as it is written.
    pub own: String,
    pub line: u32,
    pub names: Vec<String>,
    pub modules: Vec<String>,
    span: Span,
}

#[derive(Debug, Default)]
pub struct Outline {
    /// Each handle comes with its line.
    pub handles: Vec<(u32, Handle)>,
    pub declarations: Vec<Mentions>,
    /// An outer route comes before those inside it.
    pub routes: Vec<Mentions>,
}

impl Mentions {
    pub fn contains(&self, other: &Self) -> bool {
        self.span.contains_inclusive(other.span)
    }
}

pub(crate) fn read(program: &Program, index: LineIndex) -> Outline {
    let mut reader =
        Reader { text: program.source_text, index, outline: Outline::default(), depth: 0 };
    reader.visit_program(program);
    reader.outline
}

struct Reader<'t> {
    text: &'t str,
    index: LineIndex,
    outline: Outline,
    /// How many functions lie around the node.
    depth: usize,
}

fn attribute(element: &JSXOpeningElement, names: &[&str]) -> Option<Span> {
    let given = |name: &&str| {
        let mut all = element.attributes.iter().filter_map(|item| item.as_attribute());
        match all.find(|each| each.is_identifier(name))?.value.as_ref()? {
            JSXAttributeValue::ExpressionContainer(it) => Some(it.expression.span()),
            value => Some(value.span()),
        }
    };
    names.iter().find_map(given)
}

impl Reader<'_> {
    fn mentions(&self, own: &str, span: Span) -> Mentions {
        let own = own.trim_matches(['"', '\'', '`']).to_owned();
        Mentions {
            own,
            line: self.index.line_of(span.start),
            names: Vec::new(),
            modules: Vec::new(),
            span,
        }
    }

    fn declare(&mut self, name: Option<&str>, span: Span) {
        if self.depth == 0
            && let Some(name) = name
        {
            self.outline.declarations.push(self.mentions(name, span));
        }
    }

    fn mention(&mut self, span: Span, note: impl Fn(&mut Mentions)) {
        let Outline { declarations, routes, .. } = &mut self.outline;
        let recent = declarations
            .last_mut()
            .into_iter()
            .chain(routes.iter_mut().rev().take(MOST_RECENT_ROUTES));
        recent.filter(|each| each.span.contains_inclusive(span)).for_each(note);
    }

    fn element(&mut self, element: &JSXElement) {
        let opening = &element.opening_element;
        let name = opening.name.span().source_text(self.text);
        if name.ends_with("Route")
            && let Some(path) = attribute(opening, &["path"])
        {
            self.outline.routes.push(self.mentions(path.source_text(self.text), element.span));
        }
        let text = element.children.iter().find_map(|child| match child {
            JSXChild::Text(text) if !text.value.trim().is_empty() => Some(text.span),
            JSXChild::ExpressionContainer(it) => it.expression.as_expression().map(GetSpan::span),
            _ => None,
        });
        let word = |key| {
            attribute(opening, &[key])
                .map(|span| span.source_text(self.text).trim_matches(['"', '\'']))
        };
        let variant = if name == "Typography" { word("variant") } else { None };
        let tag = word("component").or(variant).unwrap_or(name);
        let implied = [tag, name]
            .into_iter()
            .find_map(|tag| ROLES.iter().find(|(_, names)| names.contains(&tag)));
        let by_type =
            word("type").filter(|kind| name == "input" && ["checkbox", "radio"].contains(kind));
        let label = attribute(opening, NAMING);
        let handles = [
            match word("role").or(by_type).or(implied.map(|(role, _)| *role)) {
                Some(role) => Some(Handle::Role(role.to_owned(), label.or(text))),
                None => label.map(Handle::Label),
            },
            attribute(opening, &["data-testid"]).map(Handle::TestId),
        ];
        let line = self.index.line_of(element.span.start);
        self.outline.handles.extend(handles.into_iter().flatten().map(|handle| (line, handle)));
    }

    /// Notes an object such as `{ path, element }`, as React Router, `addPage` and page blueprints take them.
    fn route_object(&mut self, object: &ObjectExpression) {
        let value = |keys: &[&str]| {
            let mut members = object.properties.iter().filter_map(ObjectPropertyKind::as_property);
            let member = members
                .find(|it| it.key.static_name().is_some_and(|key| keys.contains(&key.as_ref())))?;
            Some(member.value.span())
        };
        let shows = value(&["element", "component", "Component", "loader", "lazy"]);
        if let Some(path) = shows.and(value(&["path", "defaultPath"])) {
            self.outline.routes.push(self.mentions(path.source_text(self.text), object.span));
        }
    }
}

impl<'a> Visit<'a> for Reader<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::VariableDeclarator(it) => {
                self.declare(it.id.get_identifier_name().as_deref(), it.span)
            }
            AstKind::Function(it) => self.declare(it.name().as_deref(), it.span),
            AstKind::Class(it) => self.declare(it.name().as_deref(), it.span),
            AstKind::JSXElement(it) => self.element(it),
            AstKind::ObjectExpression(it) => self.route_object(it),
            AstKind::IdentifierReference(it) => {
                self.mention(it.span, |each| each.names.push(it.name.to_string()))
            }
            AstKind::StaticMemberExpression(it)
                if it.property.name.starts_with(char::is_uppercase) =>
            {
                self.mention(it.span, |each| each.names.push(it.property.name.to_string()))
            }
            AstKind::ImportExpression(ImportExpression {
                source: Expression::StringLiteral(module),
                ..
            }) => self.mention(module.span, |each| each.modules.push(module.value.to_string())),
            AstKind::CallExpression(call) if call.callee_name() == Some("t") => {
                let key = call.arguments.first().and_then(Argument::as_expression);
                if let Some(Expression::StringLiteral(key)) =
                    key.map(Expression::get_inner_expression)
                {
                    let handle = Handle::TranslationKey(key.value.to_string());
                    self.outline.handles.push((self.index.line_of(key.span.start), handle));
                }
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
