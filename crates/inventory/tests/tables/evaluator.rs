use crate::{Files, check, scanned};

/// Gives the JSON of the variable `x` after `code`, or `unknown`. A test's title shows the value.
fn x_after(code: &str, others: Files) -> String {
    let file = scanned(&format!("{code};\ntest(JSON.stringify(x), () => {{}});"), others);
    let test = &file.tests[0];
    if test.has_dynamic_title { "unknown".to_owned() } else { test.title.clone() }
}

#[test]
fn an_expression_has_its_value_in_javascript_or_is_unknown() {
    let rows = [
        ("1 + 2 * 3 ** 2", "19"),
        ("'a' + 1", r#""a1""#),
        ("true + 1", "unknown"),
        ("`${1e21} ${1e-7} ${[1, null, 2]}`", r#""1e+21 1e-7 1,,2""#),
        ("[null == undefined, null === undefined, 0 == null, 1 != 2]", "[true,false,false,true]"),
        ("1 == '1'", "unknown"),
        ("[0 || 1, 0 ?? 1, 2 && 3]", "[1,0,3]"),
        ("typeof (() => 1)", r#""function""#),
        ("({ b: 1, 2: 2, ...{ b: 3, 1: 4 } })", r#"{"1":4,"2":2,"b":3}"#),
        ("[({}).missing]", "[null]"),
        ("[({}).missing.deeper]", "unknown"),
        ("[1, 2, 3].filter((n) => n > 1).map((n, i) => n * i)", "[0,3]"),
        ("[[1], 2].flat().concat([3]).slice(-2)", "[2,3]"),
        ("Array(2).fill('a').join('-')", r#""a-a""#),
        ("Array.from({ length: 2 }, (_, i) => i)", "[0,1]"),
        ("[...new Set([1, 1, 2])]", "[1,2]"),
        ("Object.fromEntries(Object.entries({ a: 1 }))", r#"{"a":1}"#),
        ("' a-b-c '.trim().replace(/-/g, '+').toUpperCase()", r#""A+B+C""#),
        ("(255).toString()", r#""255""#),
        ("(255).toString(16)", "unknown"),
        ("process.env.CI ? 1 : 2", "unknown"),
        ("[1, ...load()]", "unknown"),
    ];
    check(&rows, |expression| x_after(&format!("const x = {expression}"), &[]));
}

#[test]
fn statements_are_followed_until_something_is_in_doubt() {
    let rows = [
        ("let x = 0; for (let i = 0; i < 4; i++) x += i", "6"),
        ("const x = []; for (const key in { a: 1, b: 2 }) x.push(key)", r#"["a","b"]"#),
        (
            "const x = []; for (const n of [1, 2, 3, 4]) { if (n === 1) continue; if (n > 2) break; x.push(n) }",
            "[2]",
        ),
        (
            "const { a, b = 2, ...rest } = { a: 1, c: 3 }; const x = [a, b, rest]",
            r#"[1,2,{"c":3}]"#,
        ),
        ("const x = twice(2); function twice(n) { return n * 2 }", "4"),
        ("let x = 1; if (process.env.CI) x = 2", "unknown"),
        ("const x = [1]; if (process.env.CI) x.push(2)", "unknown"),
        ("const x = [2, 1]; x.sort()", "unknown"),
        ("const x = (() => { if (process.env.CI) return 1; return 2 })()", "unknown"),
        ("const x = (() => { if (process.env.CI) throw new Error(); return 2 })()", "2"),
        ("const forever = () => forever(); const x = forever()", "unknown"),
        ("let x = 'a'; for (let i = 0; i < 40; i++) x += x", "unknown"),
        ("let x = [1]; for (let i = 0; i < 40; i++) x = x.concat(x)", "unknown"),
    ];
    check(&rows, |code| x_after(code, &[]));
}

#[test]
fn values_come_from_other_files() {
    let others = [
        ("values.ts", "export const one = 1; export default 2;"),
        ("barrel.ts", "export * from './values'; export * from './barrel';"),
        ("common.js", "module.exports = { three: 3 };"),
        ("data.json", "[4]"),
        ("data.txt", "[5]"),
    ];
    let rows = [
        ("import { one as x } from './barrel'", "1"),
        ("import x from './values.js'", "2"),
        ("const x = require('./common').three", "3"),
        ("import x from './data.json'", "[4]"),
        ("import x from './data.txt'", "unknown"),
        ("import { absent as x } from './barrel'", "unknown"),
        ("import x from 'a-package'", "unknown"),
    ];
    check(&rows, |code| x_after(code, &others));
}
