//! Brings back the files that the base's code imports and the change deletes. No module loader would find them, so
//! each becomes a function in the text of its importer, which gives its exports.

use acm_base::paths;
use acm_source::{Source, Span, with_tree};
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;
use serde_json::json;

use super::modules::Modules;
use crate::Edit;
use crate::bindings::Bindings;
use crate::switch::start_of;

/// `text` is that of the file at `path`. Returns `None` where it imports no deleted file, or one that cannot be
/// brought back.
pub(super) fn with_deleted_files(path: &str, text: &str, modules: &dyn Modules) -> Option<String> {
    let mut revival = Revival { host: path, modules, paths: Vec::new(), prelude: String::new() };
    let edits = with_tree(path, text, |program, _| {
        let mut edits = revival.relink(program, path)?;
        let start = Span::empty(start_of(program.body.first()?));
        edits.insert(0, Edit::new(start, std::mem::take(&mut revival.prelude)));
        Some(edits)
    });
    let edits = edits.ok()?.filter(|_| !revival.paths.is_empty())?;
    Some(Edit::apply_to_whole(&edits, text))
}

struct Revival<'r> {
    host: &'r str,
    modules: &'r dyn Modules,
    /// The files that are brought back. Each is known by its place here.
    paths: Vec<String>,
    /// Their imports and their functions.
    prelude: String,
}

impl Revival<'_> {
    /// The code that gives the exports of a deleted file, if `module` names one.
    fn call_for(&mut self, from: &str, module: &str) -> Option<String> {
        let file = self.modules.deleted(from, module)?;
        let known = self.paths.iter().position(|path| *path == file.path);
        let name = format!("deleted${}", known.unwrap_or(self.paths.len()));
        if known.is_none() {
            self.paths.push(file.path.clone());
            // The text then does not parse, which its caller finds out.
            let body = self.body_of(&file).unwrap_or_else(|| "?".to_owned());
            self.prelude += &format!(
                ";function {name}() {{ if ({name}.module) return {name}.module.exports;\n\
                 const module = {name}.module = {{ exports: {{}} }}; let exports = module.exports;\n\
                 {{\n{body}\n}}\nreturn module.exports; }}\n"
            );
        }
        Some(format!("{name}()"))
    }

    /// `module`, which counts from the file `from`, as the host must write it.
    fn specifier(&self, from: &str, module: &str) -> String {
        let target = paths::normalize(&paths::join(paths::parent(from), module));
        let rebased = format!("./{}", paths::relative(paths::parent(self.host), &target));
        json!(if module.starts_with('.') { &rebased } else { module }).to_string()
    }

    /// The edits that let the code of `from` find its modules from within the host.
    fn relink(&mut self, program: &Program, from: &str) -> Option<Vec<Edit>> {
        let (bindings, mut edits) = (Bindings::of(program), Vec::new());
        for node in bindings.semantic.nodes().iter() {
            let (span, module, is_awaited) = match node.kind() {
                AstKind::ImportDeclaration(import) => {
                    edits.extend(self.import(&bindings, import, from));
                    continue;
                }
                AstKind::ExportFromDeclaration(export) if from == self.host => {
                    edits.extend(self.export_of_the_host(export));
                    continue;
                }
                AstKind::ImportExpression(it) => match &it.source {
                    Expression::StringLiteral(module) => (it.span, &**module, true),
                    _ => continue,
                },
                AstKind::CallExpression(call) => match call.common_js_require() {
                    Some(module) => (call.span, module, false),
                    None => continue,
                },
                _ => continue,
            };
            edits.extend(match self.call_for(from, &module.value) {
                Some(call) if is_awaited => {
                    Some(Edit::new(span, format!("Promise.resolve().then(() => {call})")))
                }
                Some(call) => Some(Edit::new(span, call)),
                None if from == self.host => None,
                None => Some(Edit::new(module.span, self.specifier(from, &module.value))),
            });
        }
        Some(edits)
    }

    /// The code for `name` of a module, or for all of it. An import is only valid at the top of the host.
    fn value_from(&mut self, from: &str, module: &str, name: Option<&str>) -> String {
        if let Some(call) = self.call_for(from, module) {
            return match name {
                Some("default") => {
                    format!("((all) => ('default' in Object(all) ? all.default : all))({call})")
                }
                Some(name) => format!("{call}[{}]", json!(name)),
                None => call,
            };
        }
        let alias = format!("imported${}", self.prelude.len());
        let taken = name.map_or(format!("* as {alias}"), |name| format!("{{ {name} as {alias} }}"));
        self.prelude += &format!(";import {taken} from {};\n", self.specifier(from, module));
        alias
    }

    fn import(
        &mut self,
        bindings: &Bindings,
        import: &ImportDeclaration,
        from: &str,
    ) -> Option<Edit> {
        let module = import.source.value.as_str();
        let call = self.call_for(from, module);
        if from == self.host && call.is_none() {
            return None;
        }
        let mut code = String::new();
        match (&import.specifiers, call) {
            (None, Some(call)) => code = format!(";{call};"),
            (None, None) => self.prelude += &format!(";import {};\n", self.specifier(from, module)),
            _ => {}
        }
        for local in import.specifiers.iter().flatten().map(|it| it.local()) {
            let symbol = local.symbol_id.get()?;
            // A type has no value to take, and JSX may need `React` without naming it.
            let is_value = bindings.semantic.symbol_references(symbol).any(|it| it.is_value());
            if import.import_kind.is_value() && (is_value || local.name == "React") {
                let value = self.value_from(from, module, bindings.import(symbol)?.name.as_deref());
                code += &format!(";const {} = {value};", local.name);
            }
        }
        Some(Edit::new(import.span, code))
    }

    fn export_of_the_host(&mut self, export: &ExportFromDeclaration) -> Option<Edit> {
        self.call_for(self.host, &export.source.value)?;
        let values = export
            .specifiers
            .iter()
            .filter(|it| it.export_kind.is_value() && export.export_kind.is_value());
        let code = values.map(|each| {
            let value = self.value_from(self.host, &export.source.value, Some(&each.local.name()));
            let name = each.exported.name();
            format!(";const {name}$old = {value}; export {{ {name}$old as {name} }};")
        });
        Some(Edit::new(export.span, code.collect::<String>()))
    }

    /// The file's code, with an assignment to `exports` for each of its exports.
    fn body_of(&mut self, file: &Source) -> Option<String> {
        if paths::extension(&file.path) == "json" {
            return Some(format!("module.exports = {};", file.text));
        }
        let edits = with_tree(&file.path, &file.text, |program, _| {
            let mut edits = self.relink(program, &file.path)?;
            edits.extend(program.hashbang.iter().map(|line| Edit::new(line.span, "")));
            let mut last = String::new();
            for statement in &program.body {
                edits.extend(self.export(statement, &file.path, &mut last));
            }
            edits.push(Edit::new(Span::empty(file.text.len() as u32), format!("\n;{last}")));
            Some(edits)
        });
        Some(Edit::apply_to_whole(&edits.ok()??, &file.text))
            .filter(|_| acm_source::is_script(&file.path))
    }

    /// Takes `export` out of a statement. `last` gets the assignments that follow all the code.
    fn export(&mut self, statement: &Statement, from: &str, last: &mut String) -> Option<Edit> {
        let mut offer = |name: &str, value: &str| {
            // A type has no value, and `typeof` is the one way to ask without an error.
            let is_name = value.chars().all(|c| c.is_alphanumeric() || "_$".contains(c));
            let check = if is_name {
                format!("if (typeof {value} !== 'undefined') ")
            } else {
                String::new()
            };
            *last += &format!("{check}exports[{}] = {value};", json!(name));
        };
        let up_to =
            |code: Span, text| Some(Edit::new(Span::new(statement.span().start, code.start), text));
        match statement {
            Statement::ExportDeclaration(export) => {
                let names = match &export.declaration {
                    Declaration::VariableDeclaration(all) => all
                        .declarations
                        .iter()
                        .flat_map(|it| it.id.get_binding_identifiers())
                        .collect(),
                    other => Vec::from_iter(other.id()),
                };
                names.iter().for_each(|it| offer(&it.name, &it.name));
                return up_to(export.declaration.span(), "");
            }
            Statement::ExportDefaultDeclaration(export) => {
                let name = match &export.declaration {
                    ExportDefaultDeclarationKind::FunctionDeclaration(it) => it.id.as_ref(),
                    ExportDefaultDeclarationKind::ClassDeclaration(it) => it.id.as_ref(),
                    _ => None,
                };
                name.iter().for_each(|it| offer("default", &it.name));
                return up_to(
                    export.declaration.span(),
                    if name.is_some() { "" } else { ";exports.default = " },
                );
            }
            Statement::ExportNamedDeclaration(export) => {
                export
                    .specifiers
                    .iter()
                    .for_each(|it| offer(&it.exported.name(), &it.local.name()));
            }
            Statement::ExportFromDeclaration(export) => {
                for each in export
                    .specifiers
                    .iter()
                    .filter(|it| it.export_kind.is_value() && export.export_kind.is_value())
                {
                    offer(
                        &each.exported.name(),
                        &self.value_from(from, &export.source.value, Some(&each.local.name())),
                    );
                }
            }
            Statement::ExportAllDeclaration(export) if export.export_kind.is_value() => {
                let all = self.value_from(from, &export.source.value, None);
                match &export.exported {
                    Some(name) => offer(&name.name(), &all),
                    None => *last += &format!("Object.assign(exports, {all});"),
                }
            }
            Statement::ExportAllDeclaration(_) => {}
            _ => return None,
        }
        Some(Edit::new(statement.span(), ""))
    }
}
