//! In each fixture, `>` starts the lines that count as code that runs.

use acm_source::{LineKind, Source};

#[track_caller]
fn check(path: &str, marked: &str) {
    let lines: Vec<&str> = marked.lines().skip(1).map(|line| &line[1..]).collect();
    let source = Source::new(path, lines.join("\n"));
    assert_eq!(source.facts().parse_error, None);
    let mark = |line: u32| if source.facts().line_kind(line) == LineKind::Code { '>' } else { ' ' };
    let found: String =
        (1..).zip(lines).map(|(line, text)| format!("\n{}{text}", mark(line))).collect();
    assert_eq!(found, marked);
}

#[test]
fn vue() {
    check(
        "a.vue",
        r#"
 <template>
   <!-- <p v-if="old"> -->
>  <ul
>    v-if="a &amp;&amp; b < 2"
>    @click="one(); two()"
   >
>    <li v-for="({ id }, at) of rows">
>      {{ `é ${id}` }} < 3
     </li>
>    <br>
   </ul>
>  <my-list v-else #row="{ id }: Row">
>    <b v-pre>{{ not code ( }}</b>
   </my-list>
 </template>
 <script setup lang="ts" generic="T extends Array<string>">
 import MyList from './MyList.vue'
>const rows = <Row[]>load()
 </script>
 <i18n>{ "a": "<b" }</i18n>
 <style>
 p > b { color: red }
 </style>"#,
    );
}

#[test]
fn svelte() {
    check(
        "a.svelte",
        r#"
 <script module>
>  export const size = 2;
 </script>
>{#each rows as { id }, at (id)}
>  {@const text = id.replace(/['}]/g, "}")}
>  <li class:on {id} {...rest} title="a {at > 1 ? "}" : `{${at}}`}">{text}
 {:else}
>  None
 {/each}
>{#await load().then(parse) then rows}
>  {@render row?.(rows)}
 {/await}
>{#if a}
>  {@html a}
>{:else if b}
>  <Row onpick={() => {
     // It's a } in a comment.
>    pick();
   }} />
 {/if}
 <style>
   li { color: red }
 </style>"#,
    );
}

#[test]
fn what_cannot_be_read_says_where_and_why() {
    let deep = "<b>".repeat(1_000);
    let cases = [
        ("a.vue", "<template>\n<p>\n</template>", "line 2: `<p>` is not closed"),
        ("a.vue", "<template>\n<p v-else /></template>", "line 2: `v-else` follows no `v-if`"),
        ("a.vue", "<template><p v-for=\"a\" /></template>", "line 1: `v-for` lacks `in` or `of`"),
        ("a.vue", "<template>\n\n{{ a + }}</template>", "line 3: Unexpected token"),
        ("a.svelte", "\n{#if a}<p>", "line 2: `<p>` is not closed"),
        ("a.svelte", "{#if a}b", "line 1: this block is not closed"),
        ("a.svelte", "{/if}", "line 1: this closes nothing that is open"),
        ("a.svelte", "<p title={'é>", "line 1: `}` is missing"),
        ("a.svelte", &deep, "line 1: it nests too deeply"),
    ];
    for (path, text, error) in cases {
        assert_eq!(Source::new(path, text.to_owned()).facts().parse_error.as_deref(), Some(error));
    }
}

#[test]
fn only_markup_and_scripts_give_a_component_its_shape() {
    let cases = [
        ("<p a=\"b\">c d</p>", "<p\n  a=\"b\"\n>\n  c\n  d <!-- e -->\n</p>", true),
        ("<p />\n<style>a {}</style>", "<p />\n<style>b {}</style>", true),
        ("<a href=\"//a\" />", "<a href=\"//b\" />", false),
        ("<p>a, b</p>", "<p>a b</p>", false),
        ("<p><b /></p>", "<p></p><b />", false),
    ];
    for (one, other, is_same) in cases {
        let [one, other] = [one, other].map(|text| Source::new("a.svelte", text.to_owned()));
        assert_eq!(
            one.shape().zip(other.shape()).map(|(one, other)| one.is_same(other)),
            Some(is_same),
            "{}",
            one.text
        );
    }
}
