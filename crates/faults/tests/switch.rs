//! Where points and switches go. `P3` stands for the call at point 3.
#![expect(clippy::unwrap_used, reason = "test helpers")]

use acm_faults::{Edit, Points, instrument};
use acm_source::{Source, Span};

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
        (
            "a.js",
            "class A { b = () => {}; c(d = () => {}) {} }",
            ";P0;;P1;class A { b = () => {;P4;}; c(d = () => {;P7;}) {;P5;} }",
        ),
        ("a.ts", "@A export class B {}", "// @ts-nocheck\n;P0;;P1;@A export class B {}"),
        (
            "a.ts",
            "#!/bin/x\nenum A { B = 1 || 2 }",
            "#!/bin/x\n// @ts-nocheck\n;P0;;P1;enum A { B = 1 || 2 }",
        ),
    ];
    for (path, text, expected) in cases {
        let points = Points { regions: &|id| Some(id as u32), switches: &[] };
        let probed = instrument(&Source::new(path, text.to_owned()), &points).unwrap();
        assert_eq!(short(&probed.text), expected);
    }
}

#[test]
fn a_switch_holds_the_smallest_piece_that_can_be_written_twice() {
    let cases = [
        ("a.js", "f(«a», b)", "1", "f((P0?(1):(a)), b)"),
        ("a.js", "x = { «a» }", "a: 1", "x = (P0?({ a: 1 }):({ a }))"),
        ("a.js", "x = <A><B «b»/></A>", "", "x = <A>{P0?(<B />):<B b/>}</A>"),
        // A bracket must not go on from the line before.
        ("a.js", "a\n«b()»", "undefined", "a\nvoid 0,(P0?(undefined):(b()))"),
        // A method keeps its `this`, and a chain its short cut.
        ("a.js", "x = a.«min»(b)", "max", "x = (P0?(a.max(b)):(a.min(b)))"),
        ("a.js", "x = a?.b«.c()».d", "", "x = (P0?(a?.b.d):(a?.b.c().d))"),
        ("a.js", "x = typeof «a»", "b", "x = (P0?(typeof b):(typeof a))"),
        ("a.js", "if (a) «return»; else b", "b()", "if (a) if(P0){b();}else return; else b"),
        (
            "a.js",
            "module.exports = { «a» }",
            "a: 1",
            "void 0,(P0?(module.exports = { a: 1 }):(module.exports = { a }))",
        ),
        (
            "a.js",
            "function f() {'x';«const a = 1»}",
            "let b",
            "function f() {'x';;if(P0){let b}else {const a = 1}}",
        ),
        // A copy takes no line.
        (
            "a.js",
            "x = f(() => {\na // A.\nb(`\n`)\n})«.c»",
            "",
            "x = (P0?(f(() => { a;  b(`\\n`); })):(f(() => {\na // A.\nb(`\n`)\n}).c))",
        ),
        ("a.ts", "// A.\nf(«a»)", "1", "// @ts-nocheck // A.\nf((P0?(1) as never:(a)))"),
        ("a.ts", "b\nf(«a»)\n", "1", "// @ts-nocheck\nb; f((P0?(1) as never:(a)))\n"),
    ];
    for (path, marked, replacement, expected) in cases {
        assert_eq!(switched(path, marked, replacement).as_deref(), Some(expected));
    }
}

#[test]
fn what_cannot_be_written_twice_gets_no_switch() {
    let cases = [("const f = («a») => 1", "b"), ("import «a» from 'a'", "b"), ("f(«a»)", "a +")];
    for (marked, replacement) in cases {
        assert_eq!(switched("a.js", marked, replacement), None, "{marked}");
    }
}

fn switched(path: &str, marked: &str, replacement: &str) -> Option<String> {
    let (start, end) = (marked.find('«').unwrap(), marked.find('»').unwrap() - '«'.len_utf8());
    let edit = Edit::new(Span::new(start as u32, end as u32), replacement);
    let points = Points { regions: &|_| None, switches: &[(0, &edit)] };
    let done = instrument(&Source::new(path, marked.replace(['«', '»'], "")), &points).unwrap();
    (!done.switches.is_empty()).then(|| short(&done.text))
}
