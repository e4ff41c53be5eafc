//! `borp` finds files and hands them to node:test. It adds the files of its config to any that it is given,
//! so one file is run by Node itself.

use crate::arguments::{Syntax, Values};
use crate::shell::Word;
use crate::{Argument, Invocation, Runner};

const SYNTAX: Syntax = Syntax {
    short: "p=pattern c=concurrency t=timeout X=coverage-exclude i=ignore r=reporter P=post-compile",
    values: Values::Only(
        "pattern concurrency timeout coverage-exclude ignore reporter post-compile lines branches \
        functions statements",
    ),
    lists: "",
    choosers: "",
};

/// Gives the start of node:test that `words` stand for, if they begin with `borp`.
pub(crate) fn as_node(words: &[Word], dir: &str) -> Option<Invocation> {
    let (program, rest) = words.split_first()?;
    if program.program() != "borp" {
        return None;
    }
    let mut invocation = Invocation::bare(Runner::Node, dir);
    let given = SYNTAX.read(rest);
    let is_for_node = |it: &&Argument| it.name.is_none() || it.is_one_of("expose-gc");
    invocation.arguments.extend(given.iter().filter(is_for_node).cloned());
    invocation.borp_arguments = Some(given);
    Some(invocation)
}

/// Before version 1, borp compiles TypeScript, and Node may not be able to run such a file.
pub(crate) fn is_needed_for(invocation: &Invocation, files: &[&str]) -> bool {
    let is_typescript = |file: &&str| [".ts", ".mts", ".cts"].iter().any(|it| file.ends_with(it));
    invocation.borp_arguments.is_some() && files.iter().any(is_typescript)
}
