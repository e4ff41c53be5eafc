//! What is left of a script without its layout, comments, types and imports. Two texts of one shape do
//! the same. Text between the nodes of the tree counts as it is written, so no operator can be missed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use oxc_allocator::Vec as ArenaVec;
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use crate::lines::LineIndex;
use crate::{Component, imports};

const MODIFIERS: &[&str] =
    &["const", "let", "override", "private", "protected", "public", "readonly"];

#[derive(Debug)]
struct Token {
    hash: u64,
    first_line: u32,
    last_line: u32,
}

/// A function, class or variable at the top of a module.
#[derive(Debug)]
pub struct Declaration {
    /// The hash is the same whether or not it is exported.
    pub hash: u64,
    pub lines: Range<u32>,
}

#[derive(Debug, Default)]
pub struct Shape {
    /// The tokens are in source order.
    tokens: Vec<Token>,
    pub declarations: Vec<Declaration>,
}

impl Shape {
    /// A shape that also leaves out the pieces that `is_left_out` names, and what only a type checker or a linter
    /// reads: `const` in place of `let`, and words such as `private`.
    pub fn without(
        program: &Program,
        component: Option<&Component>,
        is_left_out: &dyn Fn(Span) -> bool,
    ) -> Self {
        read(program, component, Some(is_left_out))
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.on(&(0..u32::MAX)).eq(other.on(&(0..u32::MAX)))
    }

    /// The part of the shape that touches `lines`.
    pub fn on(&self, lines: &Range<u32>) -> impl Iterator<Item = u64> {
        let first = self.tokens.partition_point(|token| token.last_line < lines.start);
        let end = if lines.is_empty() { 0 } else { lines.end };
        let touching = self.tokens[first..].iter().take_while(move |token| token.first_line < end);
        touching.map(|token| token.hash)
    }
}

pub(crate) fn read(
    program: &Program,
    component: Option<&Component>,
    left_out: Option<&dyn Fn(Span) -> bool>,
) -> Shape {
    let mut reader = Reader {
        text: program.source_text,
        index: LineIndex::new(program.source_text),
        shape: Shape::default(),
        cursor: 0,
        owners: Vec::new(),
        muted: 0,
        left_out,
    };
    program.directives.iter().for_each(|directive| reader.visit_directive(directive));
    // The tree of a component has its blocks in the order in which they run.
    let mut statements = Vec::from_iter(&program.body);
    statements.sort_by_key(|statement| statement.span().start);
    for statement in statements {
        match component.filter(|it| it.is_in_template(statement.span())) {
            Some(component) => reader.template(component),
            None => reader.top_level(statement),
        }
    }
    // White space has a meaning in a language such as Pug.
    for (block, _) in component.into_iter().flat_map(|it| &it.unseen) {
        let lines = (reader.index.line_of(block.start)..)
            .zip(block.source_text(program.source_text).lines());
        let tokens = lines.map(|(line, text)| Token {
            hash: hash_of(text),
            first_line: line,
            last_line: line,
        });
        reader.shape.tokens.extend(tokens);
        reader.shape.tokens.sort_by_key(|token| token.first_line);
    }
    reader.shape
}

/// Which of the text between a node's children counts.
#[derive(Clone, Copy, PartialEq)]
enum Words {
    None,
    AllBut(&'static str),
    /// This is like `AllBut`, and also drops `let`, `const` and TypeScript's modifiers.
    NoModifiers(&'static str),
}

struct Reader<'t> {
    text: &'t str,
    index: LineIndex,
    shape: Shape,
    /// All text before this offset is accounted for.
    cursor: u32,
    owners: Vec<Words>,
    /// How deep the reader is inside a node that does not run.
    muted: usize,
    left_out: Option<&'t dyn Fn(Span) -> bool>,
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Reader<'_> {
    fn is_left_out(&self, span: Span) -> bool {
        self.left_out.is_some_and(|is_left_out| is_left_out(span))
    }

    fn words_of(&self, node: AstKind) -> Words {
        let is_lenient = self.left_out.is_some();
        let is_live = |statement: &&Statement| !self.is_left_out(statement.span());
        match node {
            AstKind::TSAsExpression(_)
            | AstKind::TSSatisfiesExpression(_)
            | AstKind::TSTypeAssertion(_)
            | AstKind::TSNonNullExpression(_)
            | AstKind::TSInstantiationExpression(_) => Words::None,
            AstKind::BlockStatement(block) if block.body.iter().filter(is_live).count() == 1 => {
                Words::None
            }
            AstKind::ForStatement(_) => Words::AllBut("()"),
            AstKind::FormalParameter(_) if is_lenient => Words::NoModifiers("(),;?"),
            AstKind::FormalParameter(_) => Words::AllBut("(),;?"),
            AstKind::VariableDeclaration(_)
            | AstKind::MethodDefinition(_)
            | AstKind::PropertyDefinition(_)
                if is_lenient =>
            {
                Words::NoModifiers("(),;?!")
            }
            _ => Words::AllBut("(),;"),
        }
    }

    /// Markup counts word for word, apart from its comments and white space.
    fn template(&mut self, component: &Component) {
        let is_mark = |c: char| "<>{}".contains(c);
        let mut at = component.template.start;
        while at < component.template.end {
            let rest = &self.text[at as usize..component.template.end as usize];
            let starts_here = |spans: &[Span]| {
                spans.binary_search_by_key(&at, |it| it.start).ok().map(|index| spans[index])
            };
            if let Some(skipped) =
                starts_here(&component.comments).or(starts_here(&component.blocks))
            {
                at = skipped.end;
                continue;
            }
            let length =
                rest.find(|c: char| c.is_ascii_whitespace() || is_mark(c)).unwrap_or(rest.len());
            let word = Span::sized(at, length.max(1) as u32);
            if !rest.starts_with(|c: char| c.is_ascii_whitespace()) && !self.is_left_out(word) {
                self.push(word.source_text(self.text), word);
            }
            at = word.end;
        }
    }

    fn top_level(&mut self, statement: &Statement) {
        let declaration = match statement {
            Statement::ExportDeclaration(export) => Some(&export.declaration),
            _ => statement.as_declaration(),
        };
        let Some(declaration) = declaration else { return self.visit_statement(statement) };
        if let oxc_ast::ast::Declaration::VariableDeclaration(variables) = declaration
            && variables.declarations.iter().all(|each| imports::required(each).is_some())
        {
            return;
        }
        let (start, span) = (self.shape.tokens.len(), statement.span());
        self.visit_declaration(declaration);
        let hashes: Vec<u64> = self.shape.tokens[start..].iter().map(|token| token.hash).collect();
        if !hashes.is_empty() {
            let lines = self.index.line_of(span.start)..self.index.line_of(span.end) + 1;
            self.shape.declarations.push(Declaration { hash: hash_of(hashes), lines });
        }
    }

    fn push(&mut self, value: impl Hash, span: Span) {
        // Lines never step back, so that they can be searched.
        let least = self.shape.tokens.last().map_or(1, |last| last.last_line);
        let first_line = self.index.line_of(span.start).max(least);
        let last_line = self.index.line_of(span.end).max(first_line);
        self.shape.tokens.push(Token { hash: hash_of(value), first_line, last_line });
    }

    fn words_until(&mut self, end: u32) {
        let (start, owner) = (self.cursor, self.owners.last().copied());
        self.cursor = self.cursor.max(end);
        let (Some(words @ (Words::AllBut(dropped) | Words::NoModifiers(dropped))), Some(gap)) =
            (owner, self.text.get(start as usize..end as usize))
        else {
            return;
        };
        let mut rest = gap;
        while let Some(next) = rest.chars().next() {
            let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
            let length = if rest.starts_with("//") {
                rest.find('\n').unwrap_or(rest.len())
            } else if let Some(comment) = rest.strip_prefix("/*") {
                comment.find("*/").map_or(rest.len(), |at| at + "/**/".len())
            } else if next.is_whitespace() || dropped.contains(next) {
                next.len_utf8()
            } else {
                let word = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
                let length = word.max(next.len_utf8());
                if words == Words::AllBut(dropped) || !MODIFIERS.contains(&&rest[..length]) {
                    self.push(&rest[..length], Span::empty(end - rest.len() as u32));
                }
                length
            };
            rest = &rest[length..];
        }
    }

    /// Adds a piece whose value counts, however it is spelt.
    fn leaf(&mut self, value: impl Hash, span: Span) {
        if self.muted == 0 {
            self.words_until(span.start);
            if !self.is_left_out(span) {
                self.push(("leaf", value), span);
            }
            self.cursor = self.cursor.max(span.end);
        }
    }
}

/// A decorator may stand before the `export` that a class starts with.
fn start_of(node: AstKind) -> u32 {
    let class = match node {
        AstKind::Class(class) => Some(class),
        AstKind::ExportDefaultDeclaration(export) => match &export.declaration {
            ExportDefaultDeclarationKind::ClassDeclaration(class) => Some(&**class),
            _ => None,
        },
        _ => None,
    };
    let decorator = class.and_then(|class| class.decorators.first());
    decorator.map_or(u32::MAX, |first| first.span.start).min(node.span().start)
}

fn never_runs(node: AstKind) -> bool {
    match node {
        AstKind::Function(function) => function.body.is_none(),
        AstKind::MethodDefinition(method) => method.value.body.is_none(),
        AstKind::PropertyDefinition(field) => field.value.is_none() && field.decorators.is_empty(),
        AstKind::VariableDeclaration(variables) => variables.declare,
        AstKind::Class(class) => class.declare,
        AstKind::TSNamespaceDeclaration(namespace) => namespace.declare,
        AstKind::ExportDefaultDeclaration(export) => {
            matches!(export.declaration, ExportDefaultDeclarationKind::Identifier(_))
        }
        AstKind::EmptyStatement(_)
        | AstKind::ImportDeclaration(_)
        | AstKind::ExportNamedDeclaration(_)
        | AstKind::ExportFromDeclaration(_)
        | AstKind::ExportAllDeclaration(_)
        | AstKind::TSImportEqualsDeclaration(_)
        | AstKind::TSTypeAnnotation(_)
        | AstKind::TSTypeParameterDeclaration(_)
        | AstKind::TSTypeParameterInstantiation(_)
        | AstKind::TSTypeAliasDeclaration(_)
        | AstKind::TSInterfaceDeclaration(_)
        | AstKind::TSIndexSignature(_)
        | AstKind::TSThisParameter(_)
        | AstKind::TSGlobalDeclaration(_)
        | AstKind::TSExternalModuleDeclaration(_) => true,
        _ => false,
    }
}

/// JSX drops the white space around a line break.
pub fn jsx_text(text: &str) -> String {
    let last = text.matches('\n').count();
    let lines = text.split('\n').enumerate().map(|(at, line)| {
        let line = if at > 0 { line.trim_start_matches([' ', '\t']) } else { line };
        if at < last { line.trim_end_matches([' ', '\t']) } else { line }
    });
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The text that a child adds, where it is nothing but text.
fn child_text(child: &JSXChild) -> Option<String> {
    match child {
        JSXChild::Text(text) => Some(jsx_text(&text.value)),
        JSXChild::ExpressionContainer(container) => match &container.expression {
            JSXExpression::EmptyExpression(_) => Some(String::new()),
            JSXExpression::StringLiteral(text) if text.value == " " => Some(" ".to_owned()),
            _ => None,
        },
        _ => None,
    }
}

impl<'a> Visit<'a> for Reader<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        let start = start_of(node);
        if self.muted == 0 {
            self.words_until(start);
        }
        if self.muted > 0 || never_runs(node) || self.is_left_out(node.span()) {
            self.muted += 1;
            return;
        }
        let words = self.words_of(node);
        self.owners.push(words);
        if words != Words::None {
            self.push(node.ty() as u8, Span::empty(start));
        }
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        let end = node.span().end;
        if self.muted > 0 {
            self.muted -= 1;
            self.cursor = self.cursor.max(end);
            return;
        }
        self.words_until(end);
        if self.owners.pop() != Some(Words::None) {
            self.push((), Span::empty(end));
        }
    }

    fn visit_string_literal(&mut self, text: &StringLiteral<'a>) {
        self.leaf(text.value.as_str(), text.span);
    }

    fn visit_numeric_literal(&mut self, number: &NumericLiteral<'a>) {
        self.leaf(number.value.to_bits(), number.span);
    }

    fn visit_reg_exp_literal(&mut self, regex: &RegExpLiteral<'a>) {
        self.leaf((regex.span.source_text(self.text), "regex"), regex.span);
    }

    fn visit_template_literal(&mut self, template: &TemplateLiteral<'a>) {
        let node = AstKind::TemplateLiteral(self.alloc(template));
        self.enter_node(node);
        for (at, part) in template.quasis.iter().enumerate() {
            self.leaf(part.value.raw.as_str(), part.span);
            template.expressions.get(at).into_iter().for_each(|value| self.visit_expression(value));
        }
        self.leave_node(node);
    }

    fn visit_property_key(&mut self, key: &PropertyKey<'a>) {
        match key {
            PropertyKey::StaticIdentifier(name) => self.leaf(name.name.as_str(), name.span),
            _ => walk::walk_property_key(self, key),
        }
    }

    fn visit_jsx_children(&mut self, children: &ArenaVec<'a, JSXChild<'a>>) {
        let is_text = |child: &JSXChild| child_text(child).is_some();
        for run in children.chunk_by(|one, next| is_text(one) && is_text(next)) {
            let Some(text) = run.iter().map(child_text).collect::<Option<String>>() else {
                self.visit_jsx_child(&run[0]);
                continue;
            };
            let span = run[0].span().merge(run[run.len() - 1].span());
            if text.is_empty() {
                self.cursor = self.cursor.max(span.end);
            } else {
                self.leaf(text, span);
            }
        }
    }

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}
}
