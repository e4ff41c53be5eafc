//! Whether a script does more than declare things and hand them on, as a plugin's entry does.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::Visit;

/// These methods work something out of a list or a text.
const COMPUTING_METHODS: &str = "at concat endsWith every filter find findIndex flatMap forEach has includes indexOf \
    join map match reduce replace replaceAll reverse slice some sort split startsWith test toLowerCase toSorted \
    toUpperCase trim";

/// An operator is logic, and so is a branch, a loop or a function that is declared in its own right. A callback such
/// as `loader: () => import('./Page')` is not.
pub(crate) fn is_in(program: &Program) -> bool {
    let mut search = Search::default();
    search.visit_program(program);
    search.is_found
}

#[derive(Default)]
struct Search {
    /// How many calls and elements lie around the node.
    calls: usize,
    is_found: bool,
}

fn hands_on(node: AstKind) -> bool {
    matches!(node, AstKind::CallExpression(_) | AstKind::NewExpression(_) | AstKind::JSXElement(_))
}

impl<'a> Visit<'a> for Search {
    fn enter_node(&mut self, node: AstKind<'a>) {
        self.calls += usize::from(hands_on(node));
        self.is_found |= match node {
            AstKind::Function(_) | AstKind::ArrowFunctionExpression(_) => self.calls == 0,
            AstKind::CallExpression(call) => {
                call.callee.as_member_expression().is_some_and(|member| {
                    let method = member.static_property_name();
                    member.object().is_specific_id("Math")
                        || COMPUTING_METHODS.split_whitespace().any(|it| Some(it) == method)
                })
            }
            // A long message is written in parts.
            AstKind::BinaryExpression(it) => {
                !it.right.is_string_literal() || it.operator != BinaryOperator::Addition
            }
            AstKind::UnaryExpression(it) => !it.argument.is_literal(),
            AstKind::AssignmentExpression(it) => !it.operator.is_assign(),
            AstKind::AssignmentPattern(_)
            | AstKind::ConditionalExpression(_)
            | AstKind::IfStatement(_)
            | AstKind::LogicalExpression(_)
            | AstKind::RegExpLiteral(_)
            | AstKind::SwitchStatement(_)
            | AstKind::ThrowStatement(_)
            | AstKind::TryStatement(_)
            | AstKind::UpdateExpression(_) => true,
            other => other.is_iteration_statement(),
        };
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        self.calls -= usize::from(hands_on(node));
    }
}

#[cfg(test)]
mod tests {
    use crate::Source;

    #[test]
    fn callbacks_that_only_load_or_construct_are_no_logic() {
        for (text, expected) in [
            ("export * from './a';", false),
            ("export default messages({ ref, messages: { title: 'Ti' + 'tel' } });", false),
            ("export const p = make({ page: () => import('./P').then(m => m.P) });", false),
            ("export const p = make({ factory: ({ api }) => new Client({ api }) });", false),
            ("export const isOn = (entity) => Boolean(entity.on);", true),
            ("export function isOn(entity) { return Boolean(entity.on); }", true),
            ("export class Client { get() { return load(); } }", true),
            ("export const p = make({ filter: entity => entity.kind === 'API' });", true),
            ("export const p = make({ filter: entity => !entity.isHidden });", true),
            ("export const p = make({ cards: (all) => all.map(wrap).sort(byRank) });", true),
            ("export const p = make({ limit: (n) => n*2 });", true),
            ("export const p = make({ url: config.url ?? '/' });", true),
            ("export const p = make({", true),
        ] {
            assert_eq!(Source::new("a.ts", text.to_owned()).holds_logic(), expected, "{text}");
        }
    }
}
