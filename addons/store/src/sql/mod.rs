//! The databases that come with the crate.

#[cfg(feature = "postgres")]
pub(crate) mod postgres;
#[cfg(feature = "sqlite")]
pub(crate) mod sqlite;

use crate::database::DatabaseError;

/// The scripts that tables of this version still need. A released script never changes.
fn migrations_after<'a>(version: i64, all: &'a [&str]) -> Result<&'a [&'a str], DatabaseError> {
    usize::try_from(version).ok().and_then(|done| all.get(done..)).ok_or_else(|| {
        let newest = all.len();
        format!(
            "its tables have version {version}, and this toolwright-store knows up to version \
             {newest}; upgrade toolwright-store"
        )
        .into()
    })
}

/// A text that sorts after every name with this prefix, so that an index finds them as a range.
fn end_of(prefix: &str) -> String {
    format!("{prefix}{}", char::MAX)
}
