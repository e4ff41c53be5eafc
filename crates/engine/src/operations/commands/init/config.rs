//! A client's config as a syntax tree, so that an edit keeps its comments, order and layout.

use std::path::Path;

use acm_base::text::{self, MIB};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};

use super::launch::Repair;

const BYTE_ORDER_MARK: &str = "\u{FEFF}";
const MOST_BYTES: u64 = 8 * MIB;

/// No client reads more than JSON with comments and trailing commas.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) struct Config {
    has_mark: bool,
    root: CstRootNode,
    servers: CstObject,
    added: usize,
}

/// One server of a config.
pub(super) struct Entry(CstObjectProp);

impl Config {
    /// A missing file reads as an empty one. An error is the cause, as part of a sentence.
    pub fn read(file: &Path, servers_key: &str) -> Result<Self, String> {
        if !file.exists() {
            return Self::parse("", servers_key);
        }
        let decoded = text::read(file, MOST_BYTES).map_err(|error| error.to_string())?;
        // Decoding evens out line ends and drops the mark, so UTF-8 is edited as it was saved.
        let bytes = std::fs::read(file).map_err(|error| error.to_string())?;
        if bytes.starts_with(&[0xFF, 0xFE]) || bytes.starts_with(&[0xFE, 0xFF]) {
            return Self::parse(&decoded, servers_key);
        }
        let saved = String::from_utf8(bytes).map_err(|_| "it is not saved as UTF-8")?;
        Self::parse(&saved, servers_key)
    }

    fn parse(text: &str, servers_key: &str) -> Result<Self, String> {
        let unmarked = text.strip_prefix(BYTE_ORDER_MARK);
        let root = CstRootNode::parse(unmarked.unwrap_or(text), &JSONC)
            .map_err(|error| error.to_string())?;
        let top = root.object_value_or_create().ok_or("it is no JSON object")?;
        let servers = member(&top, servers_key)
            .unwrap_or_else(|| top.insert(0, servers_key, CstInputValue::Object(Vec::new())))
            .object_value()
            .ok_or_else(|| format!("`{servers_key}` is no object"))?;
        Ok(Self { has_mark: unmarked.is_some(), root, servers, added: 0 })
    }

    /// The server called `name`, or else one that starts `package` under a name of the user's.
    pub fn find(&self, name: &str, package: &str) -> Option<Entry> {
        member(&self.servers, name).map(Entry).or_else(|| {
            let mut entries = self.servers.properties().into_iter().map(Entry);
            entries.find(|entry| entry.words().iter().any(|word| word.contains(package)))
        })
    }

    /// New servers go first, because a last one would need a comma on one of the user's lines.
    pub fn add(&mut self, name: &str, words: &[String], env: Option<(&str, &str)>) {
        let mut members = vec![
            ("type".to_owned(), "stdio".into()),
            ("command".to_owned(), words[0].as_str().into()),
            ("args".to_owned(), words[1..].to_vec().into()),
        ];
        if let Some((variable, value)) = env {
            let variables = vec![(variable.to_owned(), value.into())];
            members.push(("env".to_owned(), CstInputValue::Object(variables)));
        }
        self.servers.insert(self.added, name, CstInputValue::Object(members));
        self.added += 1;
    }

    pub fn text(&self) -> String {
        format!("{}{}", if self.has_mark { BYTE_ORDER_MARK } else { "" }, self.root)
    }
}

impl Entry {
    pub fn name(&self) -> String {
        self.0.decoded_name().unwrap_or_default()
    }

    fn member(&self, name: &str) -> Option<CstObjectProp> {
        member(&self.0.object_value()?, name)
    }

    /// The command and then its arguments. Whatever is no string reads as an empty one.
    pub fn words(&self) -> Vec<String> {
        let command = self.member("command").and_then(|command| command.value());
        let args = self.member("args").and_then(|args| args.array_value());
        let args = args.map(|args| args.elements()).unwrap_or_default();
        let nodes = std::iter::once(command).chain(args.into_iter().map(Some));
        nodes
            .map(|node| node?.as_string_lit()?.decoded_value().ok())
            .map(Option::unwrap_or_default)
            .collect()
    }

    /// Changes the words that `repair` names, and leaves all around them.
    pub fn apply(&self, repair: &Repair) -> Option<()> {
        let args = self.member("args")?.array_value()?;
        if let Some(command) = &repair.command {
            self.member("command")?.set_value(command.as_str().into());
        }
        let mut old = args.elements().into_iter().take(repair.stale.end).skip(repair.stale.start);
        for (at, word) in (repair.stale.start..).zip(&repair.args) {
            match old.next() {
                Some(node) => node.as_string_lit()?.replace_with(word.as_str().into())?,
                None => args.insert(at, word.as_str().into()),
            };
        }
        old.for_each(|node| node.remove());
        Some(())
    }
}

/// Of two members with one name, a client reads the last.
fn member(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|member| member.decoded_name().as_deref() == Some(name))
}
