//! A file as a small owned syntax tree, without types, for working out statically what it declares. oxc's
//! own tree cannot outlive its parse or cross threads.
//!
//! Hashing a tree ignores positions, so it ignores formatting and comments.

mod lower_expressions;
mod lower_statements;
mod walk;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub(crate) use lower_statements::lower;
pub use walk::{Condition, visit_expressions};

use crate::{Import, Span};

#[derive(Debug, Default)]
pub struct Script {
    pub body: Vec<Stmt>,
    /// Local names that are imported.
    pub bindings: Vec<(String, Origin)>,
    /// Modules that are imported only for what they do.
    pub side_effects: Vec<String>,
    /// Exported names, and where each comes from.
    pub exports: Vec<(String, Origin)>,
    /// The modules of `export * from`.
    pub star_exports: Vec<String>,
    pub imports: Vec<Import>,
}

#[derive(Clone, Debug)]
pub enum Origin {
    Local(String),
    /// `None` is the whole module.
    Module(String, Option<String>),
}

#[derive(Debug, Hash)]
pub enum Stmt {
    Expr(Expr),
    Declare(Pattern, Option<Arc<Expr>>),
    /// A function declaration, which is hoisted.
    Function(Arc<Function>),
    Block(Vec<Stmt>),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    /// `for…of`, or with `is_keys`, `for…in`.
    Each {
        item: Pattern,
        over: Expr,
        is_keys: bool,
        body: Vec<Stmt>,
    },
    Loop {
        test: Option<Expr>,
        update: Option<Expr>,
        body: Vec<Stmt>,
    },
    /// The block of a `try`.
    Try(Vec<Stmt>),
    /// A `case` or a `catch`: it may run, and nothing here says when.
    Maybe(Vec<Stmt>),
    Return(Option<Expr>),
    Throw(Expr),
    Break,
    Continue,
}

#[derive(Debug, Hash)]
pub enum Pattern {
    Name(String),
    /// `Rest` may come last in an array or an object.
    Array(Vec<Option<Pattern>>),
    Object(Vec<(Option<Expr>, Pattern)>),
    Rest(Box<Pattern>),
    Default(Box<Pattern>, Expr),
}

#[derive(Debug, Hash)]
pub struct Function {
    pub name: Option<String>,
    pub parameters: Vec<Pattern>,
    pub body: Vec<Stmt>,
    pub is_async: bool,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kind.hash(state);
    }
}

#[derive(Debug, Hash)]
pub enum ExprKind {
    Null,
    Bool(bool),
    /// The bits of an `f64`.
    Number(u64),
    Text(String),
    Regex(String, String),
    /// A template has one more text than it has values.
    Template(Vec<String>, Vec<Expr>),
    /// `this`, `import` and `import.meta` count as names too.
    Name(String),
    Array(Vec<Expr>),
    /// An entry without a key is spread.
    Object(Vec<(Option<Expr>, Expr)>),
    Spread(Box<Expr>),
    Member(Box<Expr>, Box<Expr>),
    /// `new` counts as a call too.
    Call(Box<Expr>, Vec<Expr>),
    /// A tag and a `Template`.
    Tagged(Box<Expr>, Box<Expr>),
    Function(Arc<Function>),
    Unary(&'static str, Box<Expr>),
    Binary(&'static str, Box<Expr>, Box<Expr>),
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    Assign(&'static str, Box<Expr>, Box<Expr>),
    /// Anything else, such as JSX: its own words, and the expressions inside it.
    Other(String, Vec<Expr>),
}

impl Expr {
    pub fn as_text(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_function(&self) -> Option<&Arc<Function>> {
        match &self.kind {
            ExprKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// `["test", "info", "()", "skip"]` for `test.info().skip`; empty where it does not start with a name.
    pub fn path(&self) -> Vec<&str> {
        let (start, step) = match &self.kind {
            ExprKind::Name(name) => return vec![name],
            ExprKind::Member(object, key) => (object, key.as_text().unwrap_or("[]")),
            ExprKind::Call(callee, _) | ExprKind::Tagged(callee, _) => (callee, "()"),
            _ => return Vec::new(),
        };
        let mut path = start.path();
        if !path.is_empty() {
            path.push(step);
        }
        path
    }
}
