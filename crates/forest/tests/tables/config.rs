use acm_base::{ErrorCode, WarningCode};
use acm_forest::{Cost, IgnoreList};

use crate::{config, defaults, with_repository};

#[test]
fn a_mistake_is_refused_with_its_cause() {
    for (text, cause) in [
        ("layers:\n  - title: Own", "layers[0] has no `id`"),
        ("layers:\n  - id: own\n    cost: hours", "line 3"),
        ("layers: [{ id: own, locate: { directory: ../out } }]", "leaves the repository"),
        ("coverage:\n  ignore:\n    - !keep.ts", "as a tag"),
        ("coverage: { ignore: ['a{'] }", "not a valid glob"),
        ("testCommands: { ../out: jest }", "`../out`"),
        ("disposable: ['db:*', '[::1]:80', /run/db.sock, localhost]", "entry 4 of `disposable`"),
        ("disposable: ['postgres://ann:secret@db:5432']", "entry 1 of `disposable`"),
        ("disposable: ['*:*']", "names no server"),
        ("dismissedFaults: [{ file: a.ts, id: b }]", "has no `reason`"),
    ] {
        let error = config(text).unwrap_err();
        assert_eq!(error.code, ErrorCode::ConfigInvalid, "{text}");
        assert!(error.message.contains(cause), "{}", error.message);
    }
}

#[test]
fn a_config_past_a_limit_is_refused() {
    let long_glob = format!("coverage: {{ ignore: [{}] }}", "a".repeat(5_000));
    for text in [long_glob, "[".repeat(200), "[]".repeat(6_000)] {
        assert_eq!(config(&text).unwrap_err().code, ErrorCode::LimitExceeded);
    }
}

#[test]
fn an_entry_without_effect_gets_a_warning() {
    for (text, code, advice) in [
        ("coverage: { ignor: [a] }", WarningCode::ConfigUnknownKey, "`ignore`?"),
        ("layers: [{ id: own, titel: a }]", WarningCode::ConfigUnknownKey, "`layers[0].titel`"),
        ("disabledLayers: [unti]", WarningCode::ConfigEntryDropped, "`unit`?"),
        ("forest: [{ path: <your clone> }]", WarningCode::ConfigEntryDropped, "placeholder"),
    ] {
        let warnings = config(text).unwrap().warnings;
        assert_eq!(warnings.iter().map(|warning| warning.code).collect::<Vec<_>>(), [code]);
        assert!(warnings[0].message.contains(advice), "{}", warnings[0].message);
    }
}

#[test]
fn a_users_layers_are_laid_over_the_built_in_ones() {
    let text = "disabledLayers: [ui]\nlayers: [{ id: unit, cost: min, title: }, { id: own }]";
    let config = config(text).unwrap();
    for (id, title, cost, is_custom) in
        [("unit", "Unit", Cost::Min, false), ("own", "own", Cost::S, true)]
    {
        let layer = config.layer(id).unwrap();
        assert_eq!((layer.title.as_str(), layer.cost, layer.is_custom), (title, cost, is_custom));
    }
    assert!(config.layer("ui").unwrap_err().message.contains("disabled"));
}

#[test]
fn costs_rise_from_milliseconds_to_a_cluster() {
    assert!([Cost::Ms, Cost::S, Cost::Min, Cost::Cluster].is_sorted_by(|a, b| a < b));
}

#[test]
fn a_list_says_that_a_file_needs_no_test() {
    let files = [
        r#"plugin/package.json { "backstage": { "role": "frontend-plugin" } }"#,
        r#"app/package.json { "backstage": { "role": "frontend" } }"#,
        "plain/package.json",
    ];
    let (usual, own) = (defaults(), config("coverage: { ignore: ['**/old/**'] }").unwrap());
    with_repository(&files, |repo| {
        for (config, path, list) in [
            (&usual, "plain/dist/a.js", Some(IgnoreList::BuiltOrInstalled)),
            (&usual, "plain/src/dist/a.js", None),
            (&usual, "plain/src/a.stories.tsx", Some(IgnoreList::Stories)),
            (&usual, "plain/scripts/a.js", Some(IgnoreList::Tooling)),
            (&usual, "plain/src/scripts/a.js", None),
            (&usual, "plugin/dev/a.tsx", Some(IgnoreList::DevApp)),
            (&usual, "plugin/src/index.ts", Some(IgnoreList::Wiring)),
            (&usual, "app/src/index.ts", None),
            (&usual, "plain/src/index.ts", None),
            (&own, "plain/src/old/a.js", Some(IgnoreList::User)),
            (&own, "plain/dist/a.js", None),
        ] {
            assert_eq!(config.list_that_ignores(path, &repo.package_of(path)), list, "{path}");
        }
    });
}
