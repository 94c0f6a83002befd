//! The random key of a call.

use std::{
    fmt,
    ops::Deref,
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A key that is drawn when it is first read, since most calls never need the system call that this
/// takes. Clones have the same key.
#[derive(Clone, Default)]
pub(crate) struct Key(Arc<OnceLock<String>>);

impl Key {
    /// Nine letters and digits: the one kind of id that every provider takes.
    pub fn portable_id(&self) -> String {
        self.chars().take(9).collect()
    }
}

impl Deref for Key {
    type Target = str;

    fn deref(&self) -> &str {
        self.0.get_or_init(random_key)
    }
}

impl From<&str> for Key {
    fn from(key: &str) -> Self {
        Self(Arc::new(key.to_owned().into()))
    }
}

/// A key that nobody has read equals only its clones.
impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.get().is_some_and(|it| other.0.get() == Some(it))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        str::fmt(self, f)
    }
}

impl Serialize for Key {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|key| Self::from(&*key))
    }
}

/// Twenty random ASCII letters and digits.
pub(crate) fn random_key() -> String {
    const ALPHABET: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    let mut bytes = [0; 20];
    // Keys that can repeat would make two payments look like one, so there is no weaker fallback.
    getrandom::fill(&mut bytes).expect("the operating system gives no randomness");
    bytes.iter().map(|byte| char::from(ALPHABET[usize::from(byte % 62)])).collect()
}
