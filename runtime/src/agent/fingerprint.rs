//! A short, stable hash of a text. Saved conversations hold these, so it cannot change.

use std::hash::Hasher;

use toolwright_schema::Fnv;

pub(super) fn fingerprint(text: &str) -> String {
    let mut hash = Fnv::default();
    hash.write(text.as_bytes());
    format!("{:016x}", hash.finish())
}
