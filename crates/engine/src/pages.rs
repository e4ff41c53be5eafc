//! Reports for people. Every value in them is escaped for where it goes.

use acm_base::{Error, Result, prose};
use minijinja::{AutoEscape, Environment, HtmlEscape, Value};
use serde::Serialize;

macro_rules! templates {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../templates/", $name)))),*] };
}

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

/// Also keeps a name from mentioning someone on GitHub.
fn markdown_text(text: &str) -> String {
    let escape = |c: char| match c {
        '@' => "@\u{200B}".to_owned(),
        _ if "\\`*_[]<>|&#~$".contains(c) => format!("\\{c}"),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

fn annotation_text(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

pub(crate) fn render(name: &str, values: impl Serialize) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|name| {
        if name.ends_with(".html") { AutoEscape::Html } else { AutoEscape::None }
    });
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.add_filter("code", |text: &str| prose::code(text));
    environment.add_filter("cell", |text: &str| prose::code(text).replace('|', "\\|"));
    environment.add_filter("markdown", |text: &str| by_spans(text, markdown_text, prose::code));
    environment.add_filter("prose", |text: &str| {
        let html = by_spans(
            text,
            |text| HtmlEscape(text).to_string(),
            |code| format!("<code>{}</code>", HtmlEscape(code)),
        );
        Value::from_safe_string(html)
    });
    environment.add_filter("message", annotation_text);
    environment.add_filter("property", |text: &str| {
        annotation_text(text).replace(':', "%3A").replace(',', "%2C")
    });
    environment.add_filter("percent", |pct: Option<f64>| {
        pct.map_or("–".to_owned(), |pct| format!("{pct}%"))
    });
    let all = templates!(
        "page.html",
        "page.css",
        "quality.html",
        "report.html",
        "report.css",
        "report.js",
        "report.md",
        "annotations.txt"
    );
    for (name, text) in all {
        environment.add_template(name, text).map_err(Error::internal)?;
    }
    environment.get_template(name).and_then(|page| page.render(values)).map_err(Error::internal)
}
