use oxc_ast::ast::{
    BindingPattern, Expression, ImportDeclarationSpecifier, Program, Statement, VariableDeclarator,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    pub module: String,
    /// The exported names that are taken from it.
    pub names: Vec<String>,
}

impl Import {
    pub fn is_package(&self) -> bool {
        !self.module.starts_with('.')
    }
}

/// The top-level `import` declarations and `require` bindings.
pub(crate) fn collect(program: &Program) -> Vec<Import> {
    let mut imports = Vec::new();
    for statement in &program.body {
        match statement {
            Statement::ImportDeclaration(import) if import.import_kind.is_value() => {
                let names =
                    import.specifiers.iter().flatten().filter_map(|specifier| match specifier {
                        ImportDeclarationSpecifier::ImportSpecifier(named) => {
                            Some(named.imported.name().to_string())
                        }
                        _ => None,
                    });
                imports.push(Import {
                    module: import.source.value.to_string(),
                    names: names.collect(),
                });
            }
            Statement::VariableDeclaration(declaration) => {
                imports.extend(declaration.declarations.iter().filter_map(required))
            }
            _ => {}
        }
    }
    imports
}

/// The import in `const x = require('x')`.
pub(crate) fn required(declarator: &VariableDeclarator) -> Option<Import> {
    let Some(Expression::CallExpression(call)) = &declarator.init else { return None };
    let module = call.common_js_require()?.value.to_string();
    let names = match &declarator.id {
        BindingPattern::ObjectPattern(pattern) => pattern
            .properties
            .iter()
            .filter_map(|property| Some(property.key.static_name()?.into_owned()))
            .collect(),
        _ => Vec::new(),
    };
    Some(Import { module, names })
}
