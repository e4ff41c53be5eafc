//! Signs of what a script is, noted while its regions are built.

use oxc_ast::ast::{CallExpression, Expression, FormalParameters, JSXOpeningElement};

const BACKEND_MAKERS: &[&str] = &["createBackendPlugin", "createBackendModule"];
const WIRING_MAKERS: &[&str] = &[
    "createApp",
    "createBackend",
    "createPlugin",
    "createFrontendPlugin",
    "createFrontendModule",
    "createRoutableExtension",
    "createComponentExtension",
];
/// Calls that only declare a value.
const VALUE_MAKERS: &[&str] = &[
    "freeze",
    "Symbol",
    "createApiRef",
    "createContext",
    "createExtensionPoint",
    "createExternalRouteRef",
    "createPermission",
    "createRouteRef",
    "createSubRouteRef",
    "createTranslationMessages",
    "createTranslationRef",
];
pub(crate) const HTTP_METHODS: &[&str] =
    &["get", "post", "put", "patch", "delete", "head", "options", "all"];

#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    pub has_jsx: bool,
    /// It renders a whole page, or a table of routes.
    pub has_page: bool,
    pub calls_hooks: bool,
    pub calls_fetch: bool,
    /// It makes a router, or adds a route to one.
    pub serves_http: bool,
    pub makes_backend_plugin: bool,
    /// It assembles an app, or a frontend plugin or extension.
    pub wires: bool,
    /// It makes an extension from a blueprint.
    pub makes_extension: bool,
    /// It has a call or a regular expression, and so more than plain values.
    pub computes: bool,
}

pub fn is_hook_name(name: &str) -> bool {
    name.strip_prefix("use").is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

fn takes_a_request(parameters: &FormalParameters) -> bool {
    let second = parameters.items.get(1).and_then(|each| each.pattern.get_identifier_name());
    second.is_some_and(|name| matches!(name.as_str(), "res" | "response" | "reply"))
}

/// The method and the path of `router.get('/path', …)`.
pub fn route_of<'c, 'a>(call: &'c CallExpression<'a>) -> Option<(&'c str, &'c Expression<'a>)> {
    let member = call.callee.as_member_expression()?;
    let method = member.static_property_name().filter(|name| HTTP_METHODS.contains(name))?;
    let is_handler = match call.arguments.get(1..)?.last()?.as_expression()? {
        Expression::ArrowFunctionExpression(arrow) => takes_a_request(&arrow.params),
        Expression::FunctionExpression(function) => takes_a_request(&function.params),
        _ => false,
    };
    let is_router = member.object().get_identifier_reference().is_some_and(|object| {
        object.name == "app" || object.name.ends_with("router") || object.name.ends_with("Router")
    });
    (is_handler || is_router).then_some((method, call.arguments[0].as_expression()?))
}

impl Traits {
    pub(crate) fn note_call(&mut self, call: &CallExpression) {
        let name = call.callee_name().unwrap_or_default();
        let owner = call.callee.as_member_expression().map(|member| member.object());
        let owner = owner.and_then(Expression::get_identifier_reference);
        self.calls_hooks |= is_hook_name(name);
        self.calls_fetch |= name == "fetch" || owner.is_some_and(|owner| owner.name == "axios");
        self.serves_http |= matches!(name, "Router" | "PromiseRouter" | "createOpenApiRouter")
            || route_of(call).is_some();
        self.makes_backend_plugin |= BACKEND_MAKERS.contains(&name);
        self.makes_extension |= owner.is_some_and(|owner| owner.name.ends_with("Blueprint"));
        self.wires |= WIRING_MAKERS.contains(&name) || self.makes_extension;
        self.computes |= !VALUE_MAKERS.contains(&name);
    }

    pub(crate) fn note_element(&mut self, element: &JSXOpeningElement) {
        let name = element.name.get_identifier_name();
        self.has_page |=
            name.is_some_and(|name| matches!(name.as_str(), "Page" | "Routes" | "FlatRoutes"));
    }
}
