use std::hash::{BuildHasher, Hash};

use fnv::FnvBuildHasher;

/// Twelve hexadecimal digits that tell values apart. They keep no secret. Users store the ids of faults, so
/// this takes FNV, which unlike the standard hasher gives the same value in every release.
pub fn digest(value: impl Hash) -> String {
    let hash = FnvBuildHasher::default().hash_one(value);
    format!("{:012x}", (hash ^ hash >> 48) & 0xFFFF_FFFF_FFFF)
}
