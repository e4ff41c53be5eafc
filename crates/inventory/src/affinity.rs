//! How much a test file is about some code, by the words that they share. It tells tests apart where one
//! entry file leads from all of them to all of the code.

use std::collections::{BTreeSet, HashMap};

use acm_base::paths;
use acm_source::{Facts, RegionKind, Source, Store};

use crate::ScannedFile;

/// The two constants of BM25, at their usual values: how soon a repeated word stops counting, and how much a
/// long text is held back.
const SATURATION: f64 = 1.2;
const LENGTH_PENALTY: f64 = 0.5;
/// It takes about two rare words to score this. Less must not pass for a strong match, even where it is the best.
const LEAST_BEST_SCORE: f64 = 4.0;
/// What each sign is worth. They were fitted to the tests that maintainers extended (docs/accuracy.md).
const FOR_THE_FUNCTION: f64 = 0.75;
const FOR_THE_LINES: f64 = 1.8;
const FOR_THE_FOLDER: f64 = 1.8;
const FOR_TITLES: f64 = 2.0;
const FOR_CODE: f64 = 1.1;
const FOR_NEARBY_CODE: f64 = 2.1;
/// A fix is often a word or two, and this many lines on each side say what it is about.
const NEARBY_LINES: u32 = 4;
/// More lines than this say no more about the topic, and a scan asks about whole files.
const MOST_LINES: usize = 200;

/// These say nothing about a change, and yet are rare enough in tests to pass for its topic.
const KEYWORDS: &[&str] = &[
    "break",
    "case",
    "class",
    "continue",
    "else",
    "export",
    "extends",
    "if",
    "implements",
    "instanceof",
    "private",
    "protected",
    "public",
    "readonly",
    "return",
    "static",
    "super",
    "switch",
    "this",
    "typeof",
];

/// The words of a name in any case style, in lower case and in the singular.
pub fn words_of(name: &str) -> impl Iterator<Item = String> + use<> {
    let mut spaced = String::new();
    for (previous, c) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
    }
    let singular = |word: &str| {
        word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word).to_owned()
    };
    Vec::from_iter(spaced.split_whitespace().map(singular)).into_iter()
}

pub fn names_in(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && !"_$".contains(c)).filter(|word| !word.is_empty())
}

/// `date-field` for `date-field.svelte.ts`, `res.send` for `res.send.js`, and the folder's name for an index.
fn name_words(path: &str) -> BTreeSet<String> {
    const MARKS: &[&str] = &["test", "spec", "e2e", "browser", "svelte", "index", "integration"];
    let significant = |name| words_of(name).filter(|word| !MARKS.contains(&word.as_str()));
    let own: BTreeSet<String> = significant(paths::stem(path)).collect();
    if own.is_empty() { significant(paths::file_name(paths::parent(path))).collect() } else { own }
}

/// What some lines of a source are about.
#[derive(Default)]
pub struct Topic {
    file_words: BTreeSet<String>,
    /// Of the declarations around the lines.
    declaration_words: BTreeSet<String>,
    /// On the lines, and of those declarations.
    names: BTreeSet<String>,
    words: BTreeSet<String>,
    /// On the lines, and near them.
    nearby_names: BTreeSet<String>,
    /// The name of the file and of each declaration around the lines, in lower case.
    subjects: BTreeSet<String>,
}

fn telling_names<'t>(texts: impl Iterator<Item = &'t str>) -> BTreeSet<String> {
    texts.flat_map(names_in).filter(|name| !KEYWORDS.contains(name)).map(str::to_owned).collect()
}

impl Topic {
    pub fn of(source: &Source, lines: &[u32]) -> Self {
        let (facts, lines) = (source.facts(), &lines[..lines.len().min(MOST_LINES)]);
        let texts: Vec<&str> = source.text.lines().collect();
        let text_of = |line: u32| texts.get(line as usize - 1).copied().unwrap_or_default();
        let innermost = lines.iter().filter_map(|&line| facts.regions_on(line).last());
        let around: BTreeSet<usize> = innermost.flat_map(|id| facts.enclosing(id)).collect();
        let mut declared: Vec<&str> = Vec::new();
        let named = around.iter().filter_map(|&id| facts.regions[id].name.as_deref());
        let subjects = named.chain([paths::stem(&source.path)]).map(str::to_lowercase).collect();
        for region in
            around.into_iter().filter(|&id| id != Facts::MODULE).map(|id| &facts.regions[id])
        {
            declared.extend(region.name.as_deref());
            // `res.send = function` and `define(req, 'fresh', function` name a function before it starts.
            if region.kind == RegionKind::Function {
                let line = text_of(region.line);
                let start = ["function", "=>", "{"].iter().filter_map(|it| line.find(it)).min();
                declared.push(&line[..start.unwrap_or(line.len())]);
            }
        }
        let all = lines.iter().map(|&line| text_of(line)).chain(declared.iter().copied());
        let names = telling_names(all);
        let near = |&line: &u32| line.saturating_sub(NEARBY_LINES).max(1)..=line + NEARBY_LINES;
        let nearby: BTreeSet<u32> = lines.iter().flat_map(near).collect();
        Self {
            file_words: name_words(&source.path),
            declaration_words: declared.into_iter().flat_map(words_of).collect(),
            words: names.iter().flat_map(|name| words_of(name)).collect(),
            names,
            nearby_names: telling_names(nearby.into_iter().map(text_of)),
            subjects,
        }
    }

    /// Of whole files, by the names that they declare.
    pub fn of_files<'s>(files: impl IntoIterator<Item = (&'s str, Option<&'s Source>)>) -> Self {
        let mut topic = Self::default();
        for (path, source) in files {
            topic.file_words.extend(name_words(path));
            let regions = source.into_iter().flat_map(|source| &source.facts().regions);
            let declared = regions.filter_map(|region| region.name.as_deref());
            topic.names.extend(declared.flat_map(names_in).map(str::to_owned));
        }
        topic.words = topic.names.iter().flat_map(|name| words_of(name)).collect();
        topic.nearby_names = topic.names.clone();
        topic
    }
}

/// How often each word occurs in a text.
#[derive(Default)]
struct Counts {
    by_word: HashMap<String, u32>,
    total: u32,
}

impl<W: AsRef<str>> FromIterator<W> for Counts {
    fn from_iter<I: IntoIterator<Item = W>>(words: I) -> Self {
        let mut counts = Self::default();
        for word in words {
            counts.total += 1;
            match counts.by_word.get_mut(word.as_ref()) {
                Some(count) => *count += 1,
                None => drop(counts.by_word.insert(word.as_ref().to_owned(), 1)),
            }
        }
        counts
    }
}

/// The words of one test file.
pub(crate) struct Vocabulary {
    name: BTreeSet<String>,
    /// The name of its folder, in lower case.
    folder: String,
    titles: Counts,
    code: Counts,
}

impl Vocabulary {
    pub fn of(test: &ScannedFile, store: &Store) -> Self {
        let source = store.get(&test.path).unwrap_or_default();
        Self {
            name: name_words(&test.path),
            folder: paths::file_name(paths::parent(&test.path)).to_lowercase(),
            titles: test.tests.iter().flat_map(|test| words_of(&test.full_name)).collect(),
            code: names_in(&source.text).collect(),
        }
    }
}

/// Each sign runs from 0 to 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Affinity {
    /// The share of the test file's name that is in the source's name, or in those of the declarations around
    /// the lines.
    pub named_for_function: f64,
    /// The share that is in any of those, or on the lines.
    pub named_for_lines: f64,
    /// It is 1 where the test's folder has the name of the source, or of one of those declarations.
    pub in_its_folder: f64,
    /// Beside the test file whose titles share most with the lines.
    pub titles: f64,
    /// Beside the test file whose code shares most with the lines.
    pub code: f64,
    /// The same, with the lines near those.
    pub nearby_code: f64,
}

impl Affinity {
    pub fn score(&self) -> f64 {
        FOR_THE_FUNCTION * self.named_for_function
            + FOR_THE_LINES * self.named_for_lines
            + FOR_TITLES * self.titles
            + FOR_THE_FOLDER * self.in_its_folder
            + FOR_CODE * self.code
            + FOR_NEARBY_CODE * self.nearby_code
    }

    /// One for each of `tests`, in order. A word counts for less the more of them have it.
    pub(crate) fn of_each(topic: &Topic, tests: &[&Vocabulary]) -> Vec<Self> {
        let title_words = &(&topic.words | &topic.file_words);
        let titles = relevance(title_words, &Vec::from_iter(tests.iter().map(|it| &it.titles)));
        let codes = Vec::from_iter(tests.iter().map(|it| &it.code));
        let [code, nearby_code] =
            [&topic.names, &topic.nearby_names].map(|names| relevance(names, &codes));
        let names: Counts = tests.iter().flat_map(|test| &test.name).collect();
        let share = |test: &Vocabulary, known: &[&BTreeSet<String>]| {
            let weight = |word: &String| rarity(names.by_word[word] as usize, tests.len());
            let is_known = |word: &&String| {
                // `res` stands for `response`.
                let shortens = |long: &String| word.len() >= 3 && long.starts_with(*word);
                known.iter().any(|words| words.contains(*word))
                    || topic.file_words.iter().any(shortens)
            };
            let all: f64 = test.name.iter().map(weight).sum();
            if all > 0.0 {
                test.name.iter().filter(is_known).map(weight).sum::<f64>() / all
            } else {
                0.0
            }
        };
        let Topic { file_words, declaration_words, words, .. } = topic;
        let affinity = |(place, test): (usize, &&Vocabulary)| Self {
            named_for_function: share(test, &[file_words, declaration_words]),
            named_for_lines: share(test, &[file_words, words]),
            titles: titles[place],
            in_its_folder: f64::from(topic.subjects.contains(&test.folder)),
            code: code[place],
            nearby_code: nearby_code[place],
        };
        tests.iter().enumerate().map(affinity).collect()
    }
}

fn rarity(having: usize, all: usize) -> f64 {
    (1.0 + (all as f64 - having as f64 + 0.5) / (having as f64 + 0.5)).ln()
}

/// The BM25 score of each text, over that of the best.
fn relevance(query: &BTreeSet<String>, texts: &[&Counts]) -> Vec<f64> {
    let usual_length =
        texts.iter().map(|text| f64::from(text.total)).sum::<f64>() / texts.len() as f64;
    let mut scores = vec![0.0; texts.len()];
    for word in query {
        let having = texts.iter().filter(|text| text.by_word.contains_key(word)).count();
        for (score, text) in scores.iter_mut().zip(texts) {
            let Some(&count) = text.by_word.get(word) else { continue };
            let length =
                1.0 - LENGTH_PENALTY + LENGTH_PENALTY * f64::from(text.total) / usual_length;
            let count = f64::from(count);
            *score += rarity(having, texts.len()) * count / (count + SATURATION * length);
        }
    }
    let best = scores.iter().copied().fold(LEAST_BEST_SCORE, f64::max);
    scores.into_iter().map(|score| score / best).collect()
}
