//! A hash that stays the same between releases, and random keys.

use std::hash::Hasher;

/// FNV-1a. Saved conversations hold its values, so it must never change.
pub(crate) struct Fnv(u64);

impl Default for Fnv {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Hasher for Fnv {
    fn write(&mut self, bytes: &[u8]) {
        for byte in bytes {
            self.0 = (self.0 ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
        }
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

#[cfg(feature = "agent-core")]
pub(crate) fn fingerprint(text: &str) -> String {
    let mut hash = Fnv::default();
    hash.write(text.as_bytes());
    format!("{:016x}", hash.finish())
}

/// Bytes from the operating system's randomness.
pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    // Keys that can repeat would make two payments look like one, so there is no weaker fallback.
    getrandom::fill(&mut bytes).expect("the operating system gives no randomness");
    bytes
}

/// Twenty random ASCII letters and digits.
pub(crate) fn random_key() -> String {
    const ALPHABET: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    random::<20>().iter().map(|byte| char::from(ALPHABET[usize::from(byte % 62)])).collect()
}
