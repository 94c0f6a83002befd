//! The version of the saved format, which conversations and turns share.

use serde::{Deserialize, Deserializer, de::Error};

/// The newest version. Raise it, with new fixtures, for any change that an older release would
/// misread. What uses nothing new is still saved in the lowest version that holds it.
pub(crate) const VERSION: u64 = 2;

pub(crate) fn too_new<E: Error>(what: &str, version: u64) -> E {
    E::custom(format!(
        "the {what} has format version {version}, and this toolwright reads up to version \
         {VERSION}; upgrade toolwright"
    ))
}

/// A turn can be saved alone. Version 1 writes no number, and later ones must.
pub(super) fn refuse_newer_turn<'de, D: Deserializer<'de>>(saved: D) -> Result<(), D::Error> {
    match u64::deserialize(saved)? {
        ..=VERSION => Ok(()),
        newer => Err(too_new("turn", newer)),
    }
}
