//! The texts, numbers, keys and classes that a source names. An input that tells a fault is mostly made of these.

use std::collections::HashSet;

use acm_source::{Source, with_tree};
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;
use serde::Serialize;

use crate::catalog::Catalog;
use crate::{Fault, Kind};

const MOST_OF_A_SORT: usize = 60;
const MOST_WORD_BYTES: usize = 60;
/// A larger number would make a call take long, where it is a count.
const LARGEST: f64 = 1e9;
const ABOUT_FRACTIONS: [&str; 5] = ["Integer(", ".ceil(", ".floor(", ".round(", ".trunc("];
const REGEX_MARKS: &str = "^$*+?()[]{}|";
/// These describe a value, and are no keys of its own.
const MEASURES: [&str; 3] = ["length", "prototype", "size"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sort {
    Text,
    Number,
    Key,
    Class,
}

/// Each word comes with its offset.
#[derive(Default)]
struct Words {
    all: Vec<(Sort, String, u32)>,
    /// The members that are called, by their ends.
    methods: HashSet<u32>,
}

/// The nearest to the fault come first.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Vocabulary {
    texts: Vec<String>,
    numbers: Vec<f64>,
    keys: Vec<String>,
    classes: Vec<String>,
    /// The source rounds, or asks whether a number is whole.
    has_fractions: bool,
    /// The fault is about a value that is absent, in one of these ways.
    absences: Vec<&'static str>,
}

/// The stretches of a pattern that stand for themselves, and the letters of each.
fn pieces_of(pattern: &str) -> Vec<String> {
    let (mut words, mut letters) = (vec![String::new()], pattern.chars());
    while let Some(letter) = letters.next() {
        let plain = match letter {
            '\\' => letters.next().filter(|it| !it.is_alphanumeric()),
            other => Some(other).filter(|it| !REGEX_MARKS.contains(*it)),
        };
        match (plain, words.last_mut()) {
            (Some(plain), Some(word)) => word.push(plain),
            _ => words.push(String::new()),
        }
    }
    let marks = words.concat().replace(char::is_alphanumeric, "");
    words.into_iter().chain(marks.chars().map(String::from)).collect()
}

impl Words {
    fn add(&mut self, sort: Sort, word: impl ToString, at: &impl GetSpan) {
        let word = word.to_string();
        if !word.is_empty() && word.len() <= MOST_WORD_BYTES {
            self.all.push((sort, word, at.span().start));
        }
    }
}

impl<'a> Visit<'a> for Words {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::StringLiteral(it) => self.add(Sort::Text, it.value, it),
            AstKind::TemplateElement(it) => self.add(Sort::Text, it.value.raw, it),
            AstKind::RegExpLiteral(it) => {
                let pieces = pieces_of(&it.regex.pattern.text);
                pieces.iter().for_each(|piece| self.add(Sort::Text, piece, it));
            }
            AstKind::NumericLiteral(it) if it.value < LARGEST => {
                self.add(Sort::Number, it.value, it)
            }
            AstKind::CallExpression(call) => drop(self.methods.insert(call.callee.span().end)),
            AstKind::StaticMemberExpression(it)
                if !self.methods.contains(&it.span.end)
                    && !MEASURES.contains(&&*it.property.name) =>
            {
                self.add(Sort::Key, it.property.name, it);
            }
            AstKind::BindingProperty(it) => {
                it.key.static_name().into_iter().for_each(|key| self.add(Sort::Key, key, it));
            }
            AstKind::IdentifierReference(it) if it.name.starts_with(char::is_uppercase) => {
                self.add(Sort::Class, it.name, it);
            }
            _ => {}
        }
    }

    fn visit_import_declaration(&mut self, _: &ImportDeclaration<'a>) {}
}

impl Words {
    fn of(source: &Source) -> Self {
        let mut words = Self::default();
        with_tree(&source.path, &source.text, |program, _| words.visit_program(program)).ok();
        let quiet = &Catalog::of(source).quiet;
        words.all.retain(|(.., at)| !quiet.iter().any(|it| (it.start..it.end).contains(at)));
        words
    }
}

impl Vocabulary {
    pub fn of(fault: &Fault) -> Self {
        let words = fault.source.view(|| Words::of(fault.source));
        let is_regex = fault.kind == Kind::Regex;
        let nearest = |sort: Sort| {
            let mut own = Vec::from_iter(words.all.iter().filter(|it| it.0 == sort));
            // Of the words of one pattern, that which the fault takes out comes first.
            let stays = |word: &str| pieces_of(&fault.edit.text).iter().any(|it| it == word);
            own.sort_by_cached_key(|it| {
                (it.2.abs_diff(fault.edit.span.start), is_regex && stays(&it.1))
            });
            let mut seen = HashSet::new();
            let unique = own.into_iter().map(|it| &it.1).filter(move |it| seen.insert(*it));
            unique.take(MOST_OF_A_SORT).cloned()
        };
        let original = fault.edit.span.source_text(&fault.source.text);
        let allows_none = matches!(fault.kind, Kind::Fallback | Kind::OptionalChain);
        Self {
            texts: nearest(Sort::Text).collect(),
            numbers: nearest(Sort::Number).filter_map(|it| it.parse().ok()).collect(),
            keys: nearest(Sort::Key).collect(),
            classes: nearest(Sort::Class).collect(),
            has_fractions: ABOUT_FRACTIONS.iter().any(|it| fault.source.text.contains(it)),
            absences: [("undefined", allows_none), ("null", false)]
                .into_iter()
                .filter_map(|(word, is_meant)| {
                    (is_meant || original.contains(word)).then_some(word)
                })
                .collect(),
        }
    }
}
