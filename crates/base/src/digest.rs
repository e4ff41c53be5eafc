use std::hash::{BuildHasher, Hash, Hasher};

use fnv::{FnvBuildHasher, FnvHasher};

fn digits(hash: u64) -> String {
    format!("{:012x}", (hash ^ hash >> 48) & 0xFFFF_FFFF_FFFF)
}

/// Gives twelve hexadecimal digits that tell values apart. They keep no secret, and may differ with the compiler.
pub fn digest(value: impl Hash) -> String {
    digits(FnvBuildHasher::default().hash_one(value))
}

/// Like [`digest`], for what users store. It is the 64-bit FNV-1a of just these bytes, on any machine.
pub fn lasting_digest(bytes: &[u8]) -> String {
    let mut hasher = FnvHasher::default();
    hasher.write(bytes);
    digits(hasher.finish())
}
