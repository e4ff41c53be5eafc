//! Reads the commands by which one script starts others: those of its own package, or of other packages.

use acm_base::Globs;
use acm_forest::Repository;
use fancy_regex::Regex;

use crate::shell::{Word, is_listed, line_of};

/// These programs only start the scripts of other packages.
const DISPATCHERS: &str = "turbo nx lerna lage moon wsrun ultra";
/// A package manager with one of these words works on other packages.
const FOR_MEMBERS: &str = "-r --recursive recursive -F --filter -w -ws --ws --workspace --workspaces \
    workspace workspaces --prefix --cwd -C --dir";

/// Scripts of its own package that one command starts.
pub(crate) struct Call {
    pub scripts: Vec<String>,
    /// The command adds these words to each.
    pub added: String,
    pub is_parallel: bool,
}

pub(crate) fn script_of(repo: &Repository, dir: &str, name: &str) -> Option<String> {
    Some(repo.folder(dir).manifest.as_ref()?.script(name)?.to_owned())
}

pub(crate) fn scripts_where(
    repo: &Repository,
    dir: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<String> {
    let folder = repo.folder(dir);
    let names = folder.manifest.iter().flat_map(|manifest| manifest.scripts()).map(|it| it.0);
    names.filter(|name| is_wanted(name)).map(str::to_owned).collect()
}

/// Gives `test`, and then the scripts that may stand in for it, such as `test:unit`.
pub(crate) fn test_scripts(repo: &Repository, dir: &str) -> Vec<String> {
    let is_for_tests = |name: &str| name.starts_with("test:") || is_listed(name, "test unit");
    let mut names = scripts_where(repo, dir, |name| is_for_tests(name) && !name.contains("e2e"));
    names.sort_by_key(|name| (name != "test", !name.ends_with("unit")));
    names
}

/// Whether `words` start one of `tasks` in other packages, as `turbo run test` does.
pub(crate) fn dispatches(words: &[Word], tasks: &str) -> bool {
    let Some(first) = words.first() else { return false };
    let own = || words.iter().map(|word| word.text.as_str()).take_while(|text| *text != "--");
    let option = |text: &str| is_listed(text.split('=').next().unwrap_or(text), FOR_MEMBERS);
    let is_for_members = is_listed(&first.text, "npm yarn pnpm bun") && own().any(option);
    // A task may follow a project or an option, as in `api:test` or `--target=test`.
    let names_task = |text: &str| {
        let is_named = |task: &str| {
            text.split([',', '=', '#'])
                .any(|part| part == task || part.ends_with(&format!(":{task}")))
        };
        tasks.split_whitespace().any(is_named)
    };
    (is_for_members || is_listed(&first.text, DISPATCHERS)) && own().any(names_task)
}

impl Call {
    /// Reads a call of the scripts in `dir`, if `words` begin with one.
    pub fn at(repo: &Repository, dir: &str, words: &[Word]) -> Option<Self> {
        let (program, rest) = words.split_first()?;
        if is_listed(&program.text, "run-s run-p npm-run-all npm-run-all2") {
            let is_parallel = words.iter().any(|it| is_listed(&it.text, "run-p -p --parallel"));
            let patterns = rest.iter().filter(|word| !word.text.starts_with('-'));
            let scripts: Option<Vec<_>> =
                patterns.map(|word| matching(repo, dir, &word.text)).collect();
            return Some(Self { scripts: scripts?.concat(), added: String::new(), is_parallel });
        }
        let is_quiet = |word: &&Word| {
            is_listed(&word.text, "-s --silent --if-present --color --stream --sequential")
        };
        let mut rest = rest.iter().skip_while(is_quiet).peekable();
        let has_verb = rest.next_if(|word| is_listed(&word.text, "run run-script --run")).is_some();
        let mut rest = rest.skip_while(is_quiet);
        let name = &rest.next()?.text;
        let is_call = match program.text.as_str() {
            "yarn" | "pnpm" => true,
            "npm" => has_verb || name == "test",
            "bun" | "node" => has_verb,
            _ => false,
        };
        let rest: Vec<&Word> = rest.skip_while(is_quiet).collect();
        let added = match rest.split_first() {
            Some((first, added)) if first.text == "--" => added,
            // npm keeps these options for itself, and `--workspaces` or `--prefix` would mean another
            // script.
            Some((first, _)) if program.text == "npm" && first.text.starts_with('-') => {
                return None;
            }
            _ => &rest[..],
        };
        // pnpm takes `/^test:/` for a pattern, and `concurrently` takes `test:*`.
        let regex = name.strip_prefix('/').and_then(|it| Regex::new(it.strip_suffix('/')?).ok());
        let start = name.strip_suffix('*');
        let scripts = scripts_where(repo, dir, |script| match (&regex, start) {
            (Some(regex), _) => regex.is_match(script).unwrap_or(false),
            (None, Some(start)) => script.starts_with(start),
            (None, None) => script == name,
        });
        let (added, is_parallel) = (line_of(added.iter().copied()), scripts.len() > 1);
        (is_call && !scripts.is_empty()).then_some(Self { scripts, added, is_parallel })
    }
}

/// Finds the scripts that a pattern of `npm-run-all` names, such as `test:*`. The result is `None` if there are none.
fn matching(repo: &Repository, dir: &str, pattern: &str) -> Option<Vec<String>> {
    let glob = Globs::new(vec![pattern.replace(':', "/")]).ok()?;
    let names = scripts_where(repo, dir, |name| glob.matches(&name.replace(':', "/")));
    (!names.is_empty()).then_some(names)
}
