//! The faults of Vue and Svelte files, and the text that serves them. Edits stand between ` ; `, in any order.
#![expect(clippy::unwrap_used, reason = "test helpers")]

mod support;

use std::sync::Arc;

use acm_faults::{Before, Dismissals, Edit, Modules, Points, instrument, served_alone, undone};
use acm_source::Source;

use self::support::{all_faults, edit_of};

fn check(path: &str, wrap: fn(&str) -> String, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let source = Source::new(path, wrap(text));
        let faults = all_faults(&source);
        assert!(faults.iter().all(|fault| served_alone(fault, 0).is_some()), "{text}");
        let mut found = Vec::from_iter(faults.iter().map(edit_of));
        let mut expected = Vec::from_iter(expected.split(" ; ").filter(|it| !it.is_empty()));
        found.sort();
        expected.sort_unstable();
        assert_eq!(found, expected, "{text}");
    }
}

fn in_template(markup: &str) -> String {
    format!("<template>{markup}</template>")
}

#[test]
fn vue_templates() {
    check(
        "a.vue",
        in_template,
        &[
            (r#"<p v-if="a" /><p v-else-if="b" />"#, "a → false ; a → true ; b → false ; b → true"),
            (r#"<p v-for="a in list" :key="a.id + 1" />"#, "list → []"),
            (r#"<p v-show="a" />"#, "a → false ; a → true"),
            ("<p>Hi {{ a }} &times;</p>", "Hi → ; a → ''"),
            (
                r#"<p :title="a" :class="{ on: a > 1 }" :width="a" id="b" :rows="3" />"#,
                "a → undefined",
            ),
            (r#"<p @click="save" />"#, r#"@click="save" →"#),
            (r#"<p @click="save(a)" />"#, r#"@click="save(a)" → ; a → undefined"#),
            (r#"<p @click="() => save()" />"#, "save() → undefined"),
            (r#"<input v-model="a">"#, r#"<input v-model="a"> → ; v-model="a" →"#),
            ("<Row /><hr><CloseIcon />", "<Row /> →"),
            ("<Row><hr></Row>", "<hr> →"),
        ],
    );
}

#[test]
fn svelte_templates() {
    check(
        "a.svelte",
        str::to_owned,
        &[
            ("{#if a}<p />{:else}<p />{/if}", "a → false ; a → true"),
            ("{#each list as a (a.id + 1)}<p />{:else}None{/each}", "list → [] ; None →"),
            ("{#await a}<hr>{:then b}{b}{/await}", "<hr> → ; b → ''"),
            ("{@render row(a)}", "{@render row(a)} → ; a → undefined"),
            ("<p {title} class:on={a > 1} bind:value />", "{title} → ; bind:value →"),
            (
                "<a href=\"/{a}/{b}\" onclick={go} />",
                "a → undefined ; b → undefined ; onclick={go} →",
            ),
        ],
    );
}

#[test]
fn what_only_declares_has_no_fault() {
    check(
        "a.vue",
        |script| format!("<script setup>{script}</script>"),
        &[
            ("defineProps({ a: { type: Number, required: true, default: 1 } })", "1 → 2"),
            ("const emit = defineEmits(['save'])", ""),
            ("export default { name: 'A', components: { B }, props: ['a'] }", ""),
        ],
    );
}

fn served(path: &str, text: &str) -> String {
    let source = Source::new(path, text.to_owned());
    let faults = all_faults(&source);
    let switches: Vec<(u32, &Edit)> = (100..).zip(faults.iter().map(|fault| &fault.edit)).collect();
    let text = instrument(&source, &Points { regions: &|id| Some(id as u32), switches: &switches })
        .unwrap()
        .text;
    text.replace(".__automationCoverage?.", "")
}

#[test]
fn what_a_compiler_reads_stays_as_it_is_written() {
    let cases = [
        (
            "a.vue",
            "<script setup>const p = withDefaults(defineProps(), { a: 1 })</script>",
            "= withDefaults(defineProps(), { a: (",
        ),
        (
            "a.vue",
            r#"<template><p @click="a.save" v-model="b" /></template>"#,
            r#"@click="a.save" v-model="b""#,
        ),
        ("a.vue", r#"<template><p v-if="a" /></template>"#, r#"v-if="(Math("#),
        ("a.vue", "<template><p :a='f(\"b\")' /></template>", "&#39;wrong&#39;"),
        ("a.svelte", "<script>let { a = $bindable(1) } = $props()</script>", "{ a = $bindable(("),
        ("a.svelte", "<script>$: b = a * 2</script>", ";$: b = ("),
        ("a.svelte", "{@render row(a)}", "{@render row(("),
        ("a.svelte.ts", "class A { n = $state(0) }", "n = $state(("),
    ];
    for (path, text, kept) in cases {
        assert!(served(path, text).contains(kept), "{}", served(path, text));
    }
}

#[test]
fn a_comment_of_markup_speaks_for_the_whole_tag_below_it() {
    let source = Source::new(
        "a.svelte",
        "<!-- dismiss-fault markup: a slogan -->\n<p\n  {title}\n>\nHi</p>".to_owned(),
    );
    let dismissals = Dismissals::of(&source, std::iter::empty());
    let reasons = Vec::from_iter(all_faults(&source).iter().map(|fault| dismissals.reason(fault)));
    assert_eq!(reasons, [Some("a slogan"), None]);
}

struct Project;

impl Modules for Project {
    fn resolve(&self, _: &str, module: &str) -> Option<Arc<Source>> {
        Some(Arc::new(Source::new(&module[2..], "<p />".to_owned())))
    }

    fn deleted(&self, _: &str, _: &str) -> Option<Arc<Source>> {
        None
    }

    fn is_changed(&self, _: &str) -> bool {
        false
    }
}

/// A case is the text before, the text after, and a part of what each fault serves.
#[test]
fn a_change_is_undone_in_markup_and_in_scripts() {
    let cases: [(&str, &str, &[&str]); 6] = [
        ("<p>Add</p>", "<p>More</p>", &["<p>Add</p>"]),
        ("<p>{n > 1}</p>", "<p>{n > 2}</p>", &["?(1):(2)"]),
        ("<p class=\"a\">Add</p>", "<p class=\"b\">Add</p>", &[]),
        ("<p>\nAdd\n</p>", "{#if a}\n<p>\nAdd\n</p>\n{/if}", &["<p>\nAdd\n</p>"]),
        (
            "<script>\nconst a = 1;\n</script>\n{a}",
            "<script>\n</script>\n{2}",
            &["const a = 1;;</script>\n{a}"],
        ),
        (
            "<script>import A from './A.svelte';</script><A />",
            "<script>import A from './B.svelte';</script><A />",
            &["./A.svelte"],
        ),
    ];
    for (before, after, expected) in cases {
        let [source, now] =
            [before, after].map(|text| Arc::new(Source::new("a.svelte", text.to_owned())));
        let file = Before { now: &now, source: &source, path: "a.svelte", removed: &[] };
        let faults = undone(&[file], &Project).remove(0).unwrap();
        let served = Vec::from_iter(
            faults.iter().map(|fault| served_alone(fault, 0).unwrap().0.remove(0).1),
        );
        let is_as_expected = served.len() == expected.len()
            && served.iter().zip(expected).all(|(text, part)| text.contains(part));
        assert!(is_as_expected, "{after}: {served:?}");
    }
}

#[test]
fn the_value_of_an_exported_variable_is_a_default() {
    let source = Source::new("a.svelte", "<script>export let n = 1;</script>{n}".to_owned());
    assert_eq!(all_faults(&source)[0].when().unwrap(), "`n` is not given");
}
