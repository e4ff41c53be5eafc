use std::hash::{Hash, Hasher};

/// FNV-1a, which unlike the standard hasher gives the same value in every process and release.
struct Fnv(u64);

impl Hasher for Fnv {
    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x0100_0000_01B3);
        }
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// Twelve hexadecimal digits that tell values apart. They keep no secret.
pub fn digest(value: impl Hash) -> String {
    let mut hasher = Fnv(0xCBF2_9CE4_8422_2325);
    value.hash(&mut hasher);
    format!("{:012x}", (hasher.finish() ^ hasher.finish() >> 48) & 0xFFFF_FFFF_FFFF)
}
