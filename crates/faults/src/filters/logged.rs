//! Arguments that a function of the project only logs, where that is in another file, is a private method, or takes
//! them out of an object. The plain case within one file is quiet code.

use std::collections::HashSet;

use acm_source::script::Origin;
use acm_source::{Source, Span, with_tree};
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use crate::bindings::{Bindings, Imported, MOST_STEPS, last_name};
use crate::quiet::{Quiet, may_act, only_feeds};
use crate::{Fault, Modules};

/// The place of a parameter, and the key that it is taken out under, if any.
type Slot = (usize, Option<String>);

enum Callee {
    /// The parameters of a function of the same file start here.
    Own(u32),
    Imported(Imported),
}

#[derive(Default)]
struct Flows {
    /// What is only logged, with the start of its function's parameters.
    logged: HashSet<(u32, Slot)>,
    /// The functions at the top of the file, each with the start of its parameters.
    functions: Vec<(String, u32)>,
    /// The arguments that do nothing as they are worked out.
    given: Vec<(Span, Callee, Slot)>,
}

fn private_method(bindings: &Bindings, call: &CallExpression) -> Option<u32> {
    let (name, owner) = (last_name(&call.callee)?, call.callee.as_member_expression()?.object());
    let Expression::ThisExpression(this) = owner else { return None };
    let class = bindings.outwards(this.node_id.get()).find_map(AstKind::as_class)?;
    class.body.body.iter().find_map(|member| {
        let ClassElement::MethodDefinition(it) = member else { return None };
        let is_private = it.key.is_private_identifier()
            || it.accessibility.is_some_and(TSAccessibility::is_private);
        let is_it =
            is_private && it.key.name().is_some_and(|own| own == name) && it.value.body.is_some();
        is_it.then_some(it.value.params.span.start)
    })
}

fn callee_of(bindings: &Bindings, call: &CallExpression) -> Option<Callee> {
    let Some(symbol) = call.callee.get_identifier_reference().and_then(|it| bindings.symbol(it))
    else {
        return private_method(bindings, call).map(Callee::Own);
    };
    let is_constant = !bindings.semantic.scoping().symbol_is_mutated(symbol);
    let own =
        bindings.function(symbol).filter(|_| is_constant).map(|it| Callee::Own(it.0.span.start));
    own.or_else(|| bindings.import(symbol).map(Callee::Imported))
}

impl Flows {
    fn of(source: &Source) -> Self {
        let mut flows = Self::default();
        let read = with_tree(&source.path, &source.text, |program, _| {
            let bindings = Bindings::of(program);
            let quiet = Quiet::find(&bindings, source.facts().component.as_ref());
            let scoping = bindings.semantic.scoping();
            // With `arguments`, a function can read a parameter without naming it.
            let is_plain =
                !scoping.root_unresolved_references().keys().any(|it| *it == "arguments");
            for node in bindings.semantic.nodes().iter() {
                match node.kind() {
                    AstKind::FormalParameters(all) if is_plain => {
                        flows.note_logged(&bindings, &quiet, all)
                    }
                    AstKind::CallExpression(call) => flows.note_given(&bindings, &quiet, call),
                    _ => {}
                }
            }
            for symbol in scoping.iter_bindings_in(scoping.root_scope_id()) {
                let start = bindings.function(symbol).map(|it| it.0.span.start);
                flows
                    .functions
                    .extend(start.map(|it| (scoping.symbol_name(symbol).to_owned(), it)));
            }
        });
        read.map_or_else(|_| Self::default(), |()| flows)
    }

    fn note_logged(&mut self, bindings: &Bindings, quiet: &Quiet, all: &FormalParameters) {
        let is_logged = |pattern: &BindingPattern| {
            let symbol = pattern.get_binding_identifier().and_then(|it| it.symbol_id.get());
            symbol.is_some_and(|it| only_feeds(bindings, quiet, it))
        };
        for (place, parameter) in
            all.items.iter().enumerate().filter(|it| it.1.accessibility.is_none())
        {
            let keys = match &parameter.pattern {
                BindingPattern::ObjectPattern(object) => {
                    let logged = object.properties.iter().filter(|it| is_logged(&it.value));
                    logged.filter_map(|it| Some(Some(it.key.static_name()?.to_string()))).collect()
                }
                other => Vec::from_iter(is_logged(other).then_some(None)),
            };
            self.logged.extend(keys.into_iter().map(|key| (all.span.start, (place, key))));
        }
    }

    fn note_given<'a>(
        &mut self,
        bindings: &Bindings<'a>,
        quiet: &Quiet,
        call: &CallExpression<'a>,
    ) {
        for (place, value) in call.arguments.iter().map_while(Argument::as_expression).enumerate() {
            let members = match value {
                Expression::ObjectExpression(it) => &it.properties[..],
                _ => &[],
            };
            let members = members.iter().filter_map(ObjectPropertyKind::as_property);
            let members = members.filter_map(|it| {
                Some((it.span, &it.value, Some(it.key.static_name()?.to_string())))
            });
            for (span, value, key) in members.chain([(value.span(), value, None)]) {
                let callee = callee_of(bindings, call)
                    .filter(|_| !value.is_function() && !may_act(bindings, quiet, value));
                self.given.extend(callee.map(|it| (span, it, (place, key))));
            }
        }
    }
}

/// Whether the export `name` of the file that `module` leads to only logs what it gets in `slot`.
fn only_logs(
    modules: &dyn Modules,
    from: &str,
    import: &Imported,
    slot: &Slot,
    steps: usize,
) -> Option<bool> {
    let (file, steps) = (modules.resolve(from, &import.module)?, steps.checked_sub(1)?);
    let (script, name) = (file.script().ok()?, import.name.as_ref()?);
    let further = |module: &String, name: &Option<String>| {
        only_logs(
            modules,
            &file.path,
            &Imported { module: module.clone(), name: name.clone() },
            slot,
            steps,
        )
    };
    match script.exports.iter().find(|it| it.0 == *name).map(|it| &it.1) {
        Some(Origin::Local(local)) => {
            let flows = file.view(|| Flows::of(&file));
            let (_, start) = flows.functions.iter().find(|it| it.0 == *local)?;
            Some(flows.logged.contains(&(*start, slot.clone())))
        }
        Some(Origin::Module(module, name)) => further(module, name),
        None => script.star_exports.iter().find_map(|module| further(module, &import.name)),
    }
}

pub(super) fn holds(fault: &Fault, modules: &dyn Modules) -> bool {
    let flows = fault.source.view(|| Flows::of(fault.source));
    let mut around = flows.given.iter().filter(|it| it.0.contains_inclusive(fault.edit.span));
    around.any(|(_, callee, slot)| match callee {
        Callee::Own(start) => flows.logged.contains(&(*start, slot.clone())),
        Callee::Imported(import) => {
            only_logs(modules, &fault.source.path, import, slot, MOST_STEPS) == Some(true)
        }
    })
}
