//! Compares two commits' trees. Unlike libgit2, it does not open a folder that is the same in both.

use std::collections::BTreeMap;

use acm_base::paths;
use git2::{ObjectType, Oid, Repository};

use super::Difference;

/// The key is a name and whether it is a folder, because one side may have a file and the other a folder of
/// that name.
type Entries = BTreeMap<(String, bool), [Option<(Oid, i32)>; 2]>;

/// Lists the paths under `dir` that differ, in order.
pub(super) fn compare(
    repo: &Repository,
    trees: [Oid; 2],
    dir: &str,
) -> Result<Vec<Difference>, git2::Error> {
    let (mut open, mut found) = (vec![(String::new(), trees.map(Some))], Vec::new());
    while let Some((folder, trees)) = open.pop() {
        let mut entries = Entries::new();
        for (side, id) in trees.into_iter().enumerate().filter_map(|(side, id)| Some((side, id?))) {
            for entry in
                repo.find_tree(id)?.iter().filter(|entry| entry.kind() != Some(ObjectType::Commit))
            {
                let key = (
                    String::from_utf8_lossy(entry.name_bytes()).into_owned(),
                    entry.kind() == Some(ObjectType::Tree),
                );
                entries.entry(key).or_default()[side] = Some((entry.id(), entry.filemode()));
            }
        }
        for ((name, is_folder), sides) in entries.into_iter().filter(|(_, [old, new])| old != new) {
            let (path, ids) =
                (paths::join(&folder, &name), sides.map(|side| side.map(|(id, _)| id)));
            if is_folder && (paths::contains(dir, &path) || paths::contains(&path, dir)) {
                open.push((path, ids));
            } else if !is_folder && paths::contains(dir, &path) {
                let [old, new] = ids.map(|id| id.map(|id| id.to_string()));
                found.push(Difference { path, old, new, is_untracked: false });
            }
        }
    }
    found.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(found)
}
