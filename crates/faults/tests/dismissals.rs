//! Comments and ids that set faults aside.
#![expect(clippy::unwrap_used, reason = "test helpers")]

mod support;

use acm_faults::{Dismissals, Listed};
use acm_source::Source;

use self::support::{all_faults, edit_of};

/// The edits that are left, and the warnings.
fn left(text: &str, listed: &[Listed]) -> (String, Vec<String>) {
    let source = Source::new("a.js", text.replace(" | ", "\n"));
    let (faults, dismissals) =
        (all_faults(&source), Dismissals::of(&source, listed.iter().copied()));
    let kept: Vec<String> =
        faults.iter().filter(|fault| dismissals.reason(fault).is_none()).map(edit_of).collect();
    (
        kept.join(" ; "),
        dismissals.warnings(&faults).into_iter().map(|warning| warning.message).collect(),
    )
}

#[test]
fn a_comment_dismisses_the_faults_of_one_line() {
    let cases = [
        ("// dismiss-fault: only a cache | // More words. | a(); | b();", "b() → undefined"),
        ("a(); /* dismiss-fault statement: only a cache */ | b();", "b() → undefined"),
        ("// dismiss-fault: standard | /a/.exec(x); | b();", "b() → undefined"),
        ("// dismiss-fault: only a cache | /* Note. */ a(); | b();", "b() → undefined"),
        ("// dismiss-fault argument, number: unused | a(1);", "a(1) → undefined"),
        ("// Stryker disable next-line all | a(); | b();", "b() → undefined"),
        ("// Stryker disable next-line StringLiteral: words | a('x');", "a('x') → undefined"),
        (
            "a(); | // Stryker disable all | b(); | c(); | // Stryker restore all | d();",
            "a() → undefined ; d() → undefined",
        ),
        (
            "// Stryker disable all | a(); | // Stryker restore next-line all | b(); | c();",
            "b() → undefined",
        ),
        (
            "// Stryker disable next-line all | console.log(1); | a('// dismiss-fault: no');",
            "a('// dismiss-fault: no') → undefined ; '// dismiss-fault: no' → 'wrong'",
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(left(text, &[]), (expected.to_owned(), Vec::new()), "{text}");
    }
}

#[test]
fn one_that_dismisses_nothing_is_a_warning() {
    let cases = [
        ("// dismiss-fault | a();", "needs a reason"),
        ("// dismiss-fault statment: typo | a();", "Did you mean `statement`?"),
        ("// dismiss-fault regex: gone | a();", "line 1 dismisses no fault"),
        ("// Stryker disable next-line Regex | a();", "line 1 dismisses no fault"),
    ];
    for (text, part) in cases {
        let (kept, warnings) = left(text, &[]);
        assert!(
            kept == "a() → undefined" && warnings.len() == 1 && warnings[0].contains(part),
            "{text}: {warnings:?}"
        );
    }
}

#[test]
fn an_id_names_one_fault_wherever_its_code_moves() {
    let id = all_faults(&Source::new("a.js", "a();\na();".to_owned()))[1].id();
    let listed = [Listed { id: &id, reason: "idle" }];
    assert_eq!(
        left("b(); |  | a( ); | a();", &listed),
        ("b() → undefined ; a( ) → undefined".to_owned(), Vec::new())
    );
    assert!(left("a();", &listed).1[0].contains(&id));
}

#[test]
fn a_comment_speaks_for_the_head_of_a_statement_and_for_no_block() {
    let cases = [
        ("if ( | a && | b | ) { | c(); | }", "c() → undefined"),
        ("if (a && | b) c();", "c() → undefined"),
        ("a( | b, | c, | );", ""),
        ("a( | b, | () => { | c(); | }, | );", "c() → undefined"),
        ("a({ | b: 1, | });", "1 → 2"),
        ("a(); | b();", "b() → undefined"),
    ];
    for (code, kept) in cases {
        assert_eq!(left(&format!("// dismiss-fault: unused | {code}"), &[]).0, kept, "{code}");
    }
}

/// Users have stored ids, so these may never change. They are those of 0.3.0.
#[test]
fn an_id_is_the_same_in_every_release() {
    let text = "export function größe(n) {\n  save(n);\n  save(n);\n  return n > 18;\n}\n";
    let source = Source::new("src/größe.js", text.to_owned());
    let ids = Vec::from_iter(all_faults(&source).iter().map(|it| it.id()));
    assert_eq!(
        ids.join(" "),
        "fca45a7a9da8 f624457d506b f2babab74bd2 f5d9b36f9b02 fd0cba2da6a6 f501bc198958 fdfc7b37b335 fd6bebee6da2"
    );
}
