//! Reports for people. Every value in them is escaped for where it goes.

use std::sync::LazyLock;

use acm_base::{Result, Templates, prose, templates};
use minijinja::{HtmlEscape, Value};
use serde::Serialize;

/// Splits prose into its text and its code spans, and joins what `text` and `code` make of them.
fn by_spans(
    mut rest: &str,
    text: impl Fn(&str) -> String,
    code: impl Fn(&str) -> String,
) -> String {
    let mut made = String::new();
    while let Some(start) = rest.find('`') {
        let inner = rest[start..].trim_start_matches('`');
        let fence = &rest[start..rest.len() - inner.len()];
        let Some((span, after)) = inner.split_once(fence) else { break };
        made += &(text(&rest[..start]) + &code(span.trim()));
        rest = after;
    }
    made + &text(rest)
}

/// Escapes text for Markdown, and keeps a name from mentioning someone on GitHub.
fn markdown_text(text: &str) -> String {
    let escape = |c: char| {
        if c == '@' {
            "@\u{200B}".to_owned()
        } else if "\\`*_[]<>|&#~$".contains(c) {
            format!("\\{c}")
        } else if c.is_control() {
            " ".to_owned()
        } else {
            c.to_string()
        }
    };
    text.chars().map(escape).collect()
}

fn annotation_text(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn html_prose(text: &str) -> Value {
    let as_code = |code: &str| format!("<code>{}</code>", HtmlEscape(code));
    Value::from_safe_string(by_spans(text, |text| HtmlEscape(text).to_string(), as_code))
}

static PAGES: LazyLock<Templates> = LazyLock::new(|| {
    templates!(
        "page.html",
        "page.css",
        "quality.html",
        "report.html",
        "report.css",
        "report.js",
        "report.md",
        "annotations.txt",
        "check.md",
        "check-annotations.txt",
        "left-out.md",
        "left-out.txt",
        "review.html",
        "hold.md"
    )
    .with_filter("cell", |text: &str| prose::code(text).replace('|', "\\|"))
    .with_filter("markdown", |text: &str| by_spans(text, markdown_text, prose::code))
    .with_filter("prose", html_prose)
    .with_filter("message", annotation_text)
    .with_filter("property", |text: &str| {
        annotation_text(text).replace(':', "%3A").replace(',', "%2C")
    })
    .with_filter("percent", |pct: Option<f64>| {
        pct.map_or("–".to_owned(), |pct| format!("{pct}%"))
    })
});

pub(crate) fn render(name: &str, values: impl Serialize) -> Result<String> {
    PAGES.render(name, values)
}
