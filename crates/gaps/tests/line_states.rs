//! Each fixture line starts with its expected state: `+` covered, `~` partial, `-` uncovered.

#![expect(clippy::unwrap_used, reason = "test helpers")]

use acm_coverage::{Record, parse};
use acm_gaps::{Evidence, Gap};
use acm_source::Source;

/// Each run is LCOV records, separated by spaces.
#[track_caller]
fn check(runs: &[&str], marked: &str) -> Gap {
    check_file("a.tsx", runs, marked)
}

#[track_caller]
fn check_file(path: &str, runs: &[&str], marked: &str) -> Gap {
    let lines: Vec<&str> = marked.lines().skip(1).map(|line| &line[1..]).collect();
    let source = Source::new(path, lines.join("\n"));
    let read = |run: &&str| {
        parse(&format!("SF:a\n{}\nend_of_record", run.replace(' ', "\n")), "report")
            .unwrap()
            .entries
            .remove(0)
            .record
    };
    let records: Vec<Record> = runs.iter().map(read).collect();
    let gap = Gap::from_records(
        source.facts(),
        &Vec::from_iter(1..=lines.len() as u32),
        Evidence::Measured,
        &records,
    );
    let mark = |line| {
        [(&gap.covered, '+'), (&gap.partial, '~'), (&gap.uncovered, '-')]
            .iter()
            .find(|(all, _)| all.contains(&line))
            .map_or(' ', |found| found.1)
    };
    let found: String =
        (1..).zip(lines).map(|(line, text)| format!("\n{}{text}", mark(line))).collect();
    assert_eq!(found, marked);
    gap
}

#[test]
fn the_code_after_an_early_return_is_the_implicit_else() {
    check(
        &["FN:1,f FNDA:1,f DA:2,1 BRDA:2,0,0,1 BRDA:2,0,1,0"],
        "
+function f(loading) {
~  if (loading) {
+    return <Spinner />;
   }
-  return (
-    <Table />
   );
 }",
    );
}

#[test]
fn without_branch_data_neither_way_out_is_called_covered() {
    check(
        &["FN:1,f FNDA:1,f DA:2,1"],
        "
+function f(loading) {
+  if (loading) {
~    return <Spinner />;
   }
~  return <Table />;
 }",
    );
}

#[test]
fn what_follows_a_switch_or_a_caught_error_is_not_assumed() {
    check(
        &["FN:1,f FNDA:1,f DA:2,1 DA:4,1 BRDA:2,0,0,1"],
        "
+function f(kind) {
+  switch (kind) {
+    case 'a':
+      return null;
   }
~  return <Other />;
 }",
    );
    check(
        &["FN:1,f FNDA:1,f DA:2,1 DA:3,1 DA:6,1"],
        "
+function f() {
+  try {
+    load();
~    return <Done />;
   } catch {
+    return null;
   }
 }",
    );
}

#[test]
fn a_statement_that_ran_does_not_cover_the_callbacks_in_it() {
    check(
        &["FN:2,(anonymous_0) FNDA:0,(anonymous_0) DA:1,1"],
        "
+register({
~  render: (item) => (
-    <Row item={item} />
   ),
+  title: 'Cart',
 });",
    );
}

#[test]
fn a_line_that_ran_with_unrecorded_markup_on_it_is_partial() {
    let gap = check(
        &["DA:1,1 BRDA:1,0,0,1"],
        "
~const badge = isNew && <Badge />;",
    );
    assert_eq!(gap.unsure, [1]);
}

#[test]
fn a_declaration_is_counted_at_its_value() {
    check(
        &["FN:1,f FNDA:1,f DA:2,1 DA:5,0"],
        "
+function f() {
+  check();
-  const {
-    total,
-  } = load();
 }",
    );
}

#[test]
fn shards_that_each_take_one_arm_cover_the_line_together() {
    let (one, other) = ("DA:1,1 BRDA:1,0,0,1 BRDA:1,0,1,0", "DA:1,2 BRDA:1,0,0,0 BRDA:1,0,1,2");
    check(&[one], "\n~const fee = member ? 0 : 5;");
    check(&[one, other], "\n+const fee = member ? 0 : 5;");
    check(&[one, "DA:1,3"], "\n~const fee = member ? 0 : 5;");
}

#[test]
fn a_report_of_lines_alone_says_that_it_saw_no_branch() {
    assert_eq!(check(&["DA:1,1"], "\n~const fee = member ? 0 : 5;").unexamined, [1]);
}

#[test]
fn an_excluded_arm_leaves_its_if_covered() {
    check(
        &["DA:2,1 DA:3,0 BRDA:2,0,0,0 BRDA:2,0,1,1"],
        "
 /* istanbul ignore if */
+if (debug) {
   trace();
 }",
    );
}

#[test]
fn a_line_whose_record_was_malformed_is_not_called_covered() {
    check(&["DA:1,1 DA:2,undefined"], "\n+start();\n~finish();");
}

#[test]
fn a_function_for_which_v8_has_no_range_is_not_called_covered() {
    check(
        &["DA:1,1 DA:2,1 DA:3,1 DA:4,1 DA:5,1 DA:6,1 BRDA:2,0,0,1"],
        "
+register(
+  () => open(),
+  'cart',
~  () => close(),
 );
+done();",
    );
}

#[test]
fn what_an_optional_call_or_a_logical_assignment_may_skip_is_not_called_covered() {
    check(
        &["DA:1,1 DA:4,1"],
        "
+options?.onError({
~  code: 2,
 });
+cache ??= {
~  size: 1,
 };",
    );
}

#[test]
fn a_record_without_lines_proves_nothing() {
    check(&["LF:0"], "\n~start();");
}

#[test]
fn a_vue_branch_takes_only_a_record_that_must_be_its_own() {
    let marked = |arm: char| {
        format!(
            "
 <template>
+  <div>
~    <p v-if=\"a\">
{arm}      Yes
     </p>
   </div>
 </template>"
        )
    };
    check_file("a.vue", &["DA:2,1 BRDA:3,0,0,0 BRDA:3,0,1,1"], &marked('-'));
    check_file("a.vue", &["DA:2,1 BRDA:3,0,0,1 BRDA:3,0,1,0"], &marked('+'));
    // The second is Vue's cache of constant markup, and the first has lost an arm.
    check_file("a.vue", &["DA:2,1 BRDA:2,0,0,1 BRDA:2,0,1,1 BRDA:3,1,0,0"], &marked('~'));
}

#[test]
fn v8_counts_every_line_of_a_component_that_was_only_imported() {
    check_file(
        "a.svelte",
        &["DA:1,1 DA:2,1 DA:3,1 DA:4,1"],
        "
 <script>
~  const total = load();
 </script>
~<p>{total}</p>",
    );
}

#[test]
fn a_svelte_block_goes_by_the_lines_that_it_has_to_itself() {
    check_file(
        "a.svelte",
        &["FN:1,(anonymous_0) FNDA:0,(anonymous_0) DA:1,1 DA:2,0 DA:4,1 DA:6,1"],
        "
+{#each rows as row}
-  <li>{row}</li>
 {:else}
+  <li>None</li>
 {/each}
~{#if a}<b>Maybe</b>{/if}",
    );
}

#[test]
fn a_helper_of_the_compiler_is_no_gap_unless_a_real_branch_has_lost_its_record() {
    let marked = |first: char, second: char| {
        format!("\n{first}start();\n{second}use(a ? b : c);\n+end();\n ;")
    };
    let helper = "FN:1,h FNDA:1,h DA:1,1 DA:2,1 DA:3,1 BRDA:1,0,0,1 BRDA:1,0,1,0";
    check(&[&format!("{helper} BRDA:2,1,0,1 BRDA:2,1,1,1")], &marked('+', '+'));
    check(&[&format!("{helper} BRDA:2,1,0,1 BRDA:2,1,1,0")], &marked('+', '~'));
    check(&[helper], &marked('~', '+'));
}
