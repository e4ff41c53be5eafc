//! Which layers a file is planned at.

use acm_forest::{Config, FileKind, Layer, LayerMatch, RepoKind};

use crate::{Examination, Subject};

/// The cheapest layer that fits, then the user's own layers and those that see other failures, by cost.
pub fn choose<'a>(config: &'a Config, repo: RepoKind, subject: &Subject) -> Vec<LayerMatch<'a>> {
    let layers = config.layers.iter().filter(|layer| layer.applies_in(repo));
    let mut matches: Vec<LayerMatch> =
        layers.filter_map(|layer| layer.matching(&subject.path, subject.kind)).collect();
    // A built-in layer's globs are only a fallback, for source that no layer claims by its kind.
    let is_claimed = matches.iter().any(|found| found.by_kind && !found.layer.is_custom);
    let only_wires =
        matches!(&subject.examination, Examination::Examined(it) if it.source.facts().traits.wires);
    let has_behaviour =
        subject.kind.is_source() && subject.kind != FileKind::Constants && !only_wires;
    matches.retain(|found| found.by_kind || found.layer.is_custom || !is_claimed && has_behaviour);
    matches.sort_by_key(|found| {
        (found.layer.cost, found.layer.is_custom, !found.by_kind, !found.by_glob)
    });

    let has_left = matches!(&subject.examination, Examination::Examined(it) if it.proof.is_some() && it.needs_work());
    if has_left && matches.iter().all(|found| found.layer.needs_browser()) {
        matches.splice(..0, fallback(config, repo, subject));
    }

    let can_run =
        |layer: &Layer| !layer.needs_browser() || subject.package.playwright_config.is_some();
    let is_extra =
        |layer: &Layer| layer.is_custom || layer.also_for.contains(&subject.kind) && can_run(layer);
    let mut ranked = matches.into_iter();
    ranked.next().into_iter().chain(ranked.filter(|found| is_extra(found.layer))).collect()
}

/// The layer for a file of constants, types or wiring. Such a file has none of its own short of a browser, and yet it
/// can have faults that no test notices.
pub fn fallback<'a>(
    config: &'a Config,
    repo: RepoKind,
    subject: &Subject,
) -> Option<LayerMatch<'a>> {
    let has_jsx = matches!(&subject.examination, Examination::Examined(it) if it.source.facts().traits.has_jsx);
    let kind = match subject.kind {
        FileKind::PluginWiring if has_jsx => FileKind::ReactComponent,
        FileKind::Constants | FileKind::Types | FileKind::PluginWiring => FileKind::UnitLogic,
        _ => return None,
    };
    let layers =
        config.layers.iter().filter(|layer| layer.applies_in(repo) && !layer.needs_browser());
    let matches = layers.filter_map(|layer| layer.matching(&subject.path, kind));
    matches.min_by_key(|found| (found.layer.cost, !found.by_kind))
}
