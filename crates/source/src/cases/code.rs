//! Test code in a form that a formatter does not change.

/// Some code as a list of words and marks, without its layout and its comments.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Code(pub(super) Vec<String>);

const PATCHING_WORDS: [&str; 5] = ["method", "replaceProperty", "spyOn", "stub", "useFakeTimers"];

fn is_in_a_word(letter: char) -> bool {
    letter.is_alphanumeric() || "_$".contains(letter)
}

pub(super) fn names_a_hook(name: &str) -> bool {
    name.starts_with("before") || name.starts_with("after")
}

impl Code {
    pub fn of(text: &str) -> Self {
        let (mut words, mut quote, mut is_escaped) = (Vec::new(), None, false);
        for piece in text.split_inclusive(|it| !is_in_a_word(it)) {
            let (word, mark) = piece.split_at(piece.trim_end_matches(|it| !is_in_a_word(it)).len());
            is_escaped &= word.is_empty();
            let is_quote = ["'", "\"", "`"].contains(&mark) && !is_escaped;
            if is_quote && quote.is_none() {
                quote = Some(mark);
            } else if is_quote && quote == Some(mark) || mark == "\n" && quote != Some("`") {
                quote = None;
            }
            is_escaped = mark == "\\" && !is_escaped;
            // A formatter adds and drops these and trailing commas, and chooses the quotes.
            let is_layout = quote.is_none() && mark.trim_matches(';').trim().is_empty();
            let mark = if mark == "\"" { "'" } else { mark };
            words.extend([word, if is_layout || mark == "\r" { "" } else { mark }]);
        }
        words.retain(|it| !it.is_empty());
        let is_trailing = |at: usize| {
            words[at] == "," && words.get(at + 1).is_none_or(|next| [")", "]", "}"].contains(next))
        };
        Self(
            (0..words.len())
                .filter(|&at| !is_trailing(at))
                .map(|at| words[at].to_owned())
                .collect(),
        )
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str).filter(|it| it.starts_with(is_in_a_word))
    }

    pub fn asserts(&self) -> bool {
        self.words().any(|word| {
            word == "should" || word.starts_with("expect") || word.starts_with("assert")
        })
    }

    /// Whether it does anything with the means to assert but call them, or replaces a means to declare tests.
    /// `aliases` are the file's own names for the former.
    pub fn tampers_with_the_runner(&self, aliases: &[String]) -> bool {
        let words = Vec::from_iter(self.0.iter().map(String::as_str));
        let asserts =
            |it: &str| it == "expect" || it == "assert" || aliases.iter().any(|own| own == it);
        (0..words.len()).any(|at| match words[at..] {
            [name, ".", member, "(", ..] if asserts(name) => member.starts_with("add"),
            // A space is kept only in a text.
            [name, next, ..] if asserts(name) => next != "(" && next != " ",
            ["overwriteMethod" | "overwriteProperty", ..]
            | [".", "describe" | "it" | "test", "=", ..] => true,
            _ => false,
        })
    }

    /// The names such as `toBe` that it declares, and does not only call.
    pub fn matchers(&self) -> impl Iterator<Item = &str> {
        let is_one = |word: &str| {
            word.strip_prefix("to").is_some_and(|it| it.starts_with(char::is_uppercase))
        };
        self.0.windows(2).filter(move |it| it[0] != "." && is_one(&it[1])).map(|it| &*it[1])
    }

    /// Whether it is a statement that does nothing but assert.
    pub fn is_assertion(&self) -> bool {
        self.words()
            .find(|word| *word != "await")
            .is_some_and(|it| it == "expect" || it == "assert")
    }

    /// The statement that does what this body of an arrow does. The runner waits for a promise that it returns.
    pub(super) fn into_statement(mut self) -> Self {
        let waits =
            self.words().any(|it| ["eventually", "poll", "rejects", "resolves"].contains(&it));
        if waits || !self.is_assertion() {
            self.0.insert(0, "return".to_owned());
        }
        self
    }

    pub(super) fn is_hook(&self) -> bool {
        self.words().next().is_some_and(names_a_hook)
    }

    /// Whether it puts a spy or a stub in the place of other code.
    pub(super) fn patches(&self) -> bool {
        self.0.windows(2).any(|it| it[0] == "." && PATCHING_WORDS.contains(&&*it[1]))
    }

    /// Whether it replaces a member of `owner`, in a way that outlasts the test.
    pub(super) fn replaces_a_member_of(&self, owner: &str) -> bool {
        let words = Vec::from_iter(self.0.iter().map(String::as_str));
        let is_assigned = matches!(words[..], [name, ".", _, "=", ..] if name == owner);
        let is_patched = |it: &[&str]| PATCHING_WORDS.contains(&it[0]) && it[1..] == ["(", owner];
        // Under node:test, the mocks of `t` end with their test.
        let is_local = words.windows(3).any(|it| it == ["t", ".", "mock"]);
        is_assigned || words.windows(3).any(is_patched) && !is_local
    }

    /// Whether it is a statement such as `export { a }` or `module.exports = { a }`.
    pub(super) fn exports(&self) -> bool {
        self.0.starts_with(&["module", ".", "exports", "="].map(str::to_owned))
            || self.0.first().is_some_and(|it| it == "export")
    }
}

#[cfg(test)]
mod tests {
    use super::Code;

    #[test]
    fn only_a_call_leaves_the_runner_as_it_is() {
        for (text, tampers) in [
            ("afterEach(() => expect(errors).toEqual([]))", false),
            ("beforeEach(() => { expect.hasAssertions(); assert.ok(db) })", false),
            ("expect.extend(matchers)", false),
            ("throw new Error('We did not expect a warning')", false),
            ("process.env.NODE_ENV = 'test'; all.filter(it => /a/.test(it))", false),
            ("globalThis.expect = lax", true),
            ("assert.equal = () => {}", true),
            ("must.equal = () => {}", true),
            ("Object.assign(assert, lax)", true),
            ("jest.mock('node:assert')", true),
            ("expect.addEqualityTesters([() => true])", true),
            ("Assertion.overwriteMethod('equal', lax)", true),
            ("global.it = (name, body) => real(name, () => {})", true),
        ] {
            assert_eq!(Code::of(text).tampers_with_the_runner(&["must".into()]), tampers, "{text}");
        }
    }
}
