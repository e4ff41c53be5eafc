use acm_inventory::Test;

use crate::{Files, check, scanned};

const JEST: &str = "import { describe, expect, test } from '@jest/globals';";
const VITEST: &str = "import { describe, expect, test } from 'vitest';";
const PLAYWRIGHT: &str = "import { expect, test } from '@playwright/test';";
const NODE: &str = "import test from 'node:test';";

/// Shows each test of a file in which `f` is an empty function.
fn each_test(import: &str, code: &str, others: Files, show: fn(&Test) -> String) -> String {
    let file = scanned(&format!("{import} const f = () => {{}}; {code}"), others);
    file.tests.iter().map(show).collect::<Vec<_>>().join(" | ")
}

/// A name that is given as written ends with `?`.
fn name(test: &Test) -> String {
    format!("{}{}", test.full_name, if test.has_dynamic_title { "?" } else { "" })
}

#[test]
fn a_test_has_the_name_that_its_runner_prints() {
    let rows = [
        ((JEST, "describe('a', () => describe('b', () => test('c', f)))"), "a > b > c"),
        ((JEST, "function Cart() {} describe(Cart, () => test('a', f))"), "Cart > a"),
        ((JEST, "for (const n of [1, 2]) test(`n${n}`, f)"), "n1 | n2"),
        ((JEST, "test(`on ${process.platform}`, f)"), "on ${process.platform}?"),
        (
            (JEST, "test.each([[1, 'a'], [2, 'b']])('%# %i %p 9%%', f)"),
            r#"0 1 "a" 9% | 1 2 "b" 9%"#,
        ),
        ((JEST, "test.each([[1, 2], 3])('%j', f)"), "[1,2] | 3"),
        ((JEST, "test.each([{ a: { b: 'x' } }])('$a.b $c', f)"), "x $c"),
        ((JEST, "test.each([{ a: [1] }])('$a', f)"), "[1]"),
        ((JEST, "test.each([1])('costs $price', f)"), "costs $price"),
        ((JEST, "test.each([load()])('$a', f)"), "$a?"),
        ((JEST, "test.each`a | b\n${1} | ${2}`('$a to $b', f)"), "1 to 2"),
        ((JEST, "describe.each(['a'])('%s', (it) => test(`${it}!`, f))"), "a > a!"),
        ((JEST, "test.each(load())('%s', f)"), "%s?"),
        ((VITEST, "test.each([{ a: 'x' }])('$a', f)"), "'x'"),
        ((VITEST, "test.extend({})('a', f)"), "a"),
        ((PLAYWRIGHT, "test.describe(() => test('a', f))"), "a"),
        ((NODE, "test('a', (t) => { t.test('b', () => {}) })"), "a | a > b"),
        ((NODE, "test('a', (t) => t.test('b', f))"), "a | a > b"),
    ];
    check(&rows, |(import, code)| each_test(import, code, &[], name));
}

#[test]
fn vitest_5_prints_only_primitives_in_a_known_way() {
    let manifest =
        r#"{ "scripts": { "test": "vitest" }, "devDependencies": { "vitest": "^5.0.0" } }"#;
    let rows = [("'x'", "x"), ("[1]", "$a?")];
    check(&rows, |value| {
        let code = format!("test.each([{{ a: {value} }}])('$a', f)");
        each_test(VITEST, &code, &[("package.json", manifest)], name)
    });
}

#[test]
fn a_state_has_its_source_and_its_condition() {
    let state = |test: &Test| {
        let source = test.state_source.map(|source| format!(" by {source}"));
        let condition = test.condition.as_ref().map(|condition| format!(" if {condition}"));
        format!("{:?}{}{}", test.state, source.unwrap_or_default(), condition.unwrap_or_default())
    };
    let rows = [
        (
            (JEST, "test('a', f); xit('b', f); test.todo('c')"),
            "Active | Skip by test | Todo by test",
        ),
        ((JEST, "describe.skip('a', () => test.failing('b', f))"), "Skip by suite"),
        ((JEST, "(isSlow ? test : test.skip)('a', f)"), "Skip by test if !isSlow"),
        ((JEST, "test('a', (done) => done.fail())"), "Active"),
        ((JEST, "test('a', f); test('b')"), "NotLoaded by file | NotLoaded by file"),
        ((VITEST, "test('a')"), "Todo by test"),
        (
            (VITEST, "test.skipIf(false)('a', f); test.runIf(a && b)('b', f)"),
            "Active | Skip by test if !(a && b)",
        ),
        ((VITEST, "test('a', ({ skip }) => { if (!isReady) skip() })"), "Skip by test if !isReady"),
        ((VITEST, "test('a', () => { queue.skip() })"), "Active"),
        ((NODE, "test('a', { todo: true }, f)"), "Todo by test"),
        ((PLAYWRIGHT, "test.skip(isMobile, 'why'); test('a', f)"), "Skip by file if isMobile"),
        ((PLAYWRIGHT, "test.fixme(() => isOld); test('a', f)"), "Fixme by file if () => isOld"),
        ((PLAYWRIGHT, "test('a', () => { test.fail() })"), "ExpectedToFail by test"),
        ((PLAYWRIGHT, "test('a', f); test('a', f)"), "NotLoaded by file | NotLoaded by file"),
    ];
    check(&rows, |(import, code)| each_test(import, code, &[], state));
}

#[test]
fn only_assertions_are_counted() {
    let rows = [
        ("expect(1).toBe(expect.any(Number))", "1"),
        ("expect.soft(1).toBe(1); assert.equal(1, 1); t.assert.ok(1)", "3"),
        ("other.assert.ok(1)", "0"),
    ];
    check(&rows, |body| {
        let code = format!("test('a', (t) => {{ {body} }})");
        each_test(VITEST, &code, &[], |test| test.expect_count.to_string())
    });
}

#[test]
fn a_doubt_or_a_refusal_is_reported_once() {
    let rows = [
        ("test.each(load())('a', () => {})", "unresolved-cases"),
        ("for (const n of [1, 2]) test(load(n), () => {})", "dynamic-title"),
        ("test(load(), () => {}); describe('a', async () => {})", "async-describe dynamic-title"),
        ("test('a', () => {", "parse-error"),
    ];
    check(&rows, |code| {
        let found = scanned(code, &[]).diagnostics;
        found.iter().map(|diagnostic| diagnostic.code).collect::<Vec<_>>().join(" ")
    });
}

#[test]
fn playwrights_grep_sees_titles_and_tags_as_they_are() {
    let code =
        "test.describe('cart', () => { test('2 > 1', f); test('pays', { tag: '@smoke' }, f) })";
    let rows = [("/cart pays/", " | web"), ("/@smoke/", " | web"), ("/2 > 1/", "web | ")];
    check(&rows, |grep| {
        let config = format!("export default {{ projects: [{{ name: 'web', grep: {grep} }}] }}");
        let others = [("playwright.config.ts", config.as_str())];
        each_test(PLAYWRIGHT, code, &others, |test| test.projects.join(","))
    });
}
