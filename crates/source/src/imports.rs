//! Every module that a file loads, by any syntax.

use acm_base::paths;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};

use crate::unseen::written_option;

/// Calls on `jest`, `vi` or Bun's `mock` whose first argument is a module.
const MOCK_CALLS: &[&str] = &[
    "mock",
    "doMock",
    "unmock",
    "doUnmock",
    "module",
    "requireActual",
    "requireMock",
    "importActual",
    "importMock",
    "createMockFromModule",
    "unstable_mockModule",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    /// For a computed import, the part that is known before the first variable.
    pub module: String,
    /// The exported names that are taken from it.
    pub names: Vec<String>,
    /// The names that `export … from` hands on. `*` stands for all.
    pub handed_on: Vec<String>,
    pub is_computed: bool,
    /// A mock replaces the module, so its code does not run.
    pub is_mocked: bool,
}

impl Import {
    fn of(module: &str, names: Vec<String>) -> Self {
        Self {
            module: module.to_owned(),
            names,
            handed_on: Vec::new(),
            is_computed: false,
            is_mocked: false,
        }
    }

    /// For a computed import in `from` with a relative path, the start of each path that it may mean.
    pub fn known_start(&self, from: &str) -> String {
        // The `_` stands for the computed part, and keeps a closing slash from being dropped.
        let pattern = paths::join(paths::parent(from), &format!("{}_", self.module));
        paths::normalize(&pattern).trim_end_matches('_').to_owned()
    }

    pub fn is_package(&self) -> bool {
        !self.module.starts_with('.')
    }
}

/// Type-only imports are left out: nothing loads them.
pub(crate) fn collect(program: &Program) -> Vec<Import> {
    let mut collector = Collector::default();
    collector.visit_program(program);
    collector.found
}

/// The import in `const x = require('x')`.
pub(crate) fn required(declarator: &VariableDeclarator) -> Option<Import> {
    let Some(Expression::CallExpression(call)) = &declarator.init else { return None };
    let names = match &declarator.id {
        BindingPattern::ObjectPattern(pattern) => pattern
            .properties
            .iter()
            .filter_map(|property| Some(property.key.static_name()?.into_owned()))
            .collect(),
        _ => Vec::new(),
    };
    Some(Import::of(&call.common_js_require()?.value, names))
}

#[derive(Default)]
struct Collector {
    found: Vec<Import>,
    /// What `createRequire` was assigned to.
    require_names: Vec<String>,
}

impl Collector {
    fn load(&mut self, module: &Expression, is_mocked: bool) {
        fn known_start<'a>(module: &'a Expression) -> (&'a str, bool) {
            match module {
                Expression::StringLiteral(text) => (text.value.as_str(), false),
                Expression::TemplateLiteral(text) => {
                    (text.quasis[0].value.raw.as_str(), !text.expressions.is_empty())
                }
                Expression::BinaryExpression(joined) => (known_start(&joined.left).0, true),
                _ => ("", true),
            }
        }
        // `vi.mock(import('./x'))` is found as the import inside it.
        if !matches!(module, Expression::ImportExpression(_)) {
            let (module, is_computed) = known_start(module);
            self.found.push(Import { is_computed, is_mocked, ..Import::of(module, Vec::new()) });
        }
    }
}

impl<'a> Visit<'a> for Collector {
    fn visit_import_declaration(&mut self, import: &ImportDeclaration<'a>) {
        let names = import.specifiers.iter().flatten().filter_map(|specifier| match specifier {
            ImportDeclarationSpecifier::ImportSpecifier(named) => {
                Some(named.imported.name().to_string())
            }
            _ => None,
        });
        if import.import_kind.is_value() {
            self.found.push(Import::of(&import.source.value, names.collect()));
        }
    }

    fn visit_export_from_declaration(&mut self, export: &ExportFromDeclaration<'a>) {
        if export.export_kind.is_value() {
            let handed_on =
                export.specifiers.iter().map(|it| it.local.name().to_string()).collect();
            self.found.push(Import { handed_on, ..Import::of(&export.source.value, Vec::new()) });
        }
    }

    fn visit_export_all_declaration(&mut self, export: &ExportAllDeclaration<'a>) {
        if export.export_kind.is_value() {
            let handed_on = Vec::from_iter(export.exported.is_none().then(|| "*".to_owned()));
            self.found.push(Import { handed_on, ..Import::of(&export.source.value, Vec::new()) });
        }
    }

    fn visit_ts_external_module_reference(&mut self, reference: &TSExternalModuleReference<'a>) {
        self.found.push(Import::of(&reference.expression.value, Vec::new()));
    }

    fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
        self.load(&import.source, false);
    }

    fn visit_variable_declarator(&mut self, declarator: &VariableDeclarator<'a>) {
        if matches!(&declarator.init, Some(Expression::CallExpression(call)) if call.callee_name() == Some("createRequire"))
        {
            self.require_names
                .extend(declarator.id.get_identifier_name().map(|name| name.to_string()));
        }
        match required(declarator) {
            Some(import) => self.found.push(import),
            None => walk::walk_variable_declarator(self, declarator),
        }
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        if let Expression::StaticMemberExpression(member) = &call.callee
            && matches!(member.object, Expression::ImportMeta(_))
            && member.property.name == "glob"
        {
            let start = match call.arguments.first() {
                Some(Argument::StringLiteral(glob)) if glob.value.starts_with('.') => {
                    glob.value.split(['*', '{', '[', '?']).next()
                }
                _ => None,
            };
            self.found.push(Import {
                is_computed: true,
                ..Import::of(start.unwrap_or_default(), Vec::new())
            });
        }
        let loads = match &call.callee {
            Expression::StaticMemberExpression(member) => {
                let is_on = |owners: &[&str]| {
                    owners.iter().any(|owner| member.object.is_specific_id(owner))
                };
                is_on(&["jest", "vi", "mock"])
                    && MOCK_CALLS.contains(&member.property.name.as_str())
            }
            callee => {
                callee.is_specific_id("require")
                    || self.require_names.iter().any(|name| callee.is_specific_id(name))
            }
        };
        if loads && let Some(module) = call.arguments.first().and_then(Argument::as_expression) {
            self.load(module, matches!(call.callee_name(), Some("mock" | "doMock")));
        }
        walk::walk_call_expression(self, call);
    }

    /// Angular's compiler makes an import of a component's template.
    fn visit_decorator(&mut self, decorator: &Decorator<'a>) {
        if let Some((_, url)) = written_option(decorator, "templateUrl") {
            let start = if url.starts_with('.') { "" } else { "./" };
            self.found.push(Import::of(&format!("{start}{url}"), Vec::new()));
        }
        walk::walk_decorator(self, decorator);
    }

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}
}
