//! Where points and switches go. `P3` stands for the call at point 3.
#![expect(clippy::unwrap_used, reason = "test helpers")]

use acm_source::{Source, Span, with_probes, with_switch};

fn short(text: &str) -> String {
    let mut parts = text.split("globalThis.__automationCoverage?.(");
    let start = parts.next().unwrap().to_owned();
    parts.fold(start, |text, part| format!("{text}P{}", part.replacen(')', "", 1)))
}

#[test]
fn each_region_gets_a_point_where_one_can_stand() {
    let cases = [
        (
            "a.js",
            "'use client'\nif (a) b()\n",
            "'use client'\n;P0;;P1;if (a) {;P2;;P3;b()} else {P4}\n",
        ),
        ("a.js", "a ? b : c && d", ";P0;;P1;a ? (P2, b) : (P3, c && (P5, d))"),
        ("a.js", "x: for (;;) continue x", ";P0;;P1;x: for (;;) {;P3;;P4;continue x}"),
        (
            "a.js",
            "f(() => ({}), function () { 'use strict' })",
            ";P0;;P1;f(() => ((P2, P3, {})), function () { 'use strict' ;P4;})",
        ),
        (
            "a.js",
            "switch (a) { case 1: default: b }",
            ";P0;;P1;switch (a) { case 1:;P2; default: ;P3;;P4;b }",
        ),
        ("a.js", "try {} catch { a }", ";P0;;P1;try {} catch {;P2; ;P3;a }"),
        (
            "a.js",
            "class A { b = 1; c(d = 2) {} }",
            ";P0;;P1;class A { b = (P2, P3, 1); c(d = (P5, 2)) {;P4;} }",
        ),
        ("a.ts", "@A export class B {}", "// @ts-nocheck\n;P0;;P1;@A export class B {}"),
        (
            "a.ts",
            "#!/bin/x\nenum A { B = 1 || 2 }",
            "#!/bin/x\n// @ts-nocheck\n;P0;;P1;enum A { B = 1 || 2 }",
        ),
    ];
    for (path, text, expected) in cases {
        let probed =
            with_probes(&Source::new(path, text.to_owned()), |id| Some(id as u32)).unwrap();
        assert_eq!(short(&probed.text), expected);
    }
}

#[test]
fn a_switch_holds_the_smallest_piece_that_can_be_written_twice() {
    let cases = [
        ("a.js", "f(«a», b)", "1", "f((!P0 ? (a) : (1)), b)"),
        ("a.ts", "f(«a»)", "1", "// @ts-nocheck\nf((!P0 ? (a) : (1) as never))"),
        ("a.js", "x = f(«a»)", "", "x = (!P0 ? (f(a)) : (f()))"),
        ("a.js", "x = { «a» }", "a: 1", "x = (!P0 ? ({ a }) : ({ a: 1 }))"),
        ("a.js", "x = <A «b»/>", "", "x = (!P0 ? (<A b/>) : (<A />))"),
        ("a.js", "a\n«b()»", "undefined", "a\n{if (!P0) {b()} else {undefined}}"),
        (
            "a.js",
            "module.exports = «{ a }»",
            "{}",
            "{if (!P0) {module.exports = { a }} else {module.exports = {}}}",
        ),
    ];
    for (path, marked, replacement, expected) in cases {
        let start = marked.find('«').unwrap();
        let span = Span::new(start as u32, (marked.find('»').unwrap() - '«'.len_utf8()) as u32);
        let source = Source::new(path, marked.replace(['«', '»'], ""));
        assert_eq!(short(&with_switch(&source, span, replacement, 0).unwrap()), expected);
    }
}

#[test]
fn a_fault_that_is_no_code_gets_no_switch() {
    assert_eq!(
        with_switch(&Source::new("a.js", "f(a)".to_owned()), Span::new(2, 3), "+*", 0),
        None
    );
}

#[test]
fn assertions_are_known_under_the_names_that_tests_give_them() {
    let cases = [
        ("expect(a).toBe(1)", true),
        ("await request(app).get('/').expect(200)", true),
        ("t.assert.ok(a)", true),
        ("a.should.be.empty", true),
        ("screen.getByRole('button')", true),
        ("import { equal as same } from 'node:assert/strict'; same(a, b)", true),
        ("const same = require('assert').deepEqual; same(a, b)", true),
        ("expect(a)", false),
        ("assert.ok(true); expect(1).not.toBe(2)", false),
        ("expect(1).toBe(a)", true),
        ("expect.assertions(0)", false),
        ("users.findById(1)", false),
        ("const assert = require('assert'); run('should expect')", false),
    ];
    for (text, asserts) in cases {
        assert_eq!(
            !Source::new("a.mjs", text.to_owned()).assertions().is_empty(),
            asserts,
            "{text}"
        );
    }
}
