//! In each fixture, `>` starts the lines that count as code that runs.

use acm_source::{LineKind, Source};

fn source(path: &str, text: &str) -> Source {
    Source::new(path, text.to_owned())
}

#[track_caller]
fn check(path: &str, marked: &str) {
    let lines: Vec<&str> = marked.lines().skip(1).map(|line| line.get(1..).unwrap_or("")).collect();
    let source = source(path, &lines.join("\n"));
    let mark = |line: u32| if source.facts().line_kind(line) == LineKind::Code { '>' } else { ' ' };
    let found: Vec<String> =
        (1..).zip(lines).map(|(line, text)| format!("{}{text}", mark(line))).collect();
    assert_eq!(
        found.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n"),
        marked[1..].trim_end()
    );
}

#[test]
fn comments_types_imports_and_punctuation_do_not_run() {
    check(
        "a.ts",
        "
 'use strict';
 import {
   a,
 } from './a';
 const fs = require('fs');
 export * from './b';
 export { a };
 /** Doc. */
 export interface Money {
   cents: number;
 }
 declare const flag: boolean;
 export function price(total: string): Money;
>export function price(
>  total: {
     gross: number;
   },
 ): Money {
>  if (flag) {
>    return a(
>      total,
     );
   } else {
>    try {
>      return [];
     } catch (error) {
>      throw error;
     }
   }
 }",
    );
}

#[test]
fn a_class_runs_its_values_and_not_its_declarations() {
    check(
        "a.ts",
        "
>export abstract class Cart
   implements Basket {
   private readonly owner: string;
>  items = [];
   abstract clear(): void;
>  constructor(
>    private readonly api: Api,
   ) {}
 }
>enum Size {
>  Small,
 }",
    );
}

#[test]
fn markup_and_text_run_and_closing_tags_do_not() {
    check(
        "a.js",
        "
>const Note = ({ open }) => (
>  <p>
     {/* why */}
>    Hello
>    {open
>      ? `one

>         two`
>      : []}
   </p>
 );",
    );
}

#[test]
fn ignore_comments_exclude_what_they_name() {
    check(
        "a.ts",
        "
 /* istanbul ignore next -- only in production */
 export function a() {
   return 1;
 }
>function b(x) {
   /* istanbul ignore if */
>  if (x) {
     crash();
   }
   // istanbul ignore else
>  if (x) {
>    run();
   } else {
     crash();
   }
   /* c8 ignore next 2 */
   one();
   two();
>  three();
   four(); /* c8 ignore next */
   /* v8 ignore start */
   five();
   /* v8 ignore stop */
>  six('/* istanbul ignore next */');
>  seven();
 }",
    );
    check(
        "a.ts",
        "
 /* istanbul ignore file */
 run();",
    );
}

#[test]
fn an_ignore_comment_does_not_reach_past_what_it_stands_before() {
    check(
        "a.ts",
        "
>const options = {
   /* istanbul ignore next */
>  retries: 1,
 };
>run(options);
>if (a) { b(); /* istanbul ignore next */ }
>c();",
    );
}

#[test]
fn a_broken_script_counts_whatever_may_be_code() {
    let marked = "
 /*
  * Licence
  */
>function a( {
   // why
>  return 1;
 }";
    check("a.ts", marked);
    assert!(
        source("a.ts", "ok();\nlet = = 1")
            .facts()
            .parse_error
            .as_ref()
            .is_some_and(|error| error.starts_with("line 2"))
    );
}

#[test]
fn deep_nesting_is_refused_before_it_overflows_the_stack() {
    for link in ["[", "a+", "!", "a=>", "a.b()."] {
        let deep = source("a.ts", &format!("x = {}a", link.repeat(60_000)));
        assert_eq!(deep.facts().parse_error.as_deref(), Some("it nests too deeply"), "{link}");
    }
    let long = source("a.ts", &"total += item.price * 2;\n".repeat(60_000));
    assert_eq!(long.facts().parse_error, None);
}

#[test]
fn symbols_name_the_declaration_around_a_line() {
    let file = source(
        "a.ts",
        "class Cart {\n  add() {\n    const n = 1;\n  }\n}\nexport const total = () => {\n  function inner() {}\n};\n",
    );
    assert_eq!(file.facts().symbols_on(&[3, 7]), ["Cart.add", "total"]);
    let file = source(
        "a.js",
        "exports.a = () => 1;\nmodule.exports.b = function () {\n  function inner() {}\n};\nother.c = 1;\n",
    );
    assert_eq!(file.facts().symbols_on(&[1, 3, 5]), ["a", "b"]);
}

#[test]
fn every_way_to_load_a_module_is_an_import() {
    let text = "import a from 'a'; import type T from 'types'; export * from 'b'; import c = require('c');\
        jest.mock('d'); vi.mock(import('e')); const f = () => import('f'); require(`./g/${name}`);";
    let file = source("a.ts", text);
    let found: Vec<_> =
        file.imports().iter().map(|import| (import.module.as_str(), import.is_computed)).collect();
    assert_eq!(
        found,
        [
            ("a", false),
            ("b", false),
            ("c", false),
            ("d", false),
            ("e", false),
            ("f", false),
            ("./g/", true)
        ]
    );
}
