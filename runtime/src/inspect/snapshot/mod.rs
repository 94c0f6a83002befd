//! A registry as data to commit, and what changed between two of them.

mod code;
mod compare;
mod compatible;
mod policy;
mod renames;
mod report;
mod report_text;
mod stored;
mod write;

use std::collections::HashSet;

use serde::Deserialize;
use toolwright_schema::diff::{SHALLOW, is_saved_alike, with_large_stack};

use self::stored::{StoredRegistry, VERSION};
use crate::{
    error::{Error, ErrorKind},
    registry::Registry,
};

pub use toolwright_schema::diff::Impact;

pub use self::{
    compatible::assert_compatible,
    report::{Change, Diff},
};

/// A schema has at most 128 levels, and each takes two here. That is over serde_json's own limit.
const MAX_JSON_DEPTH: usize = 400;

/// Everything that a registry's tools promise their callers, without their code: schemas, descriptions,
/// examples, approval and limits. Commit it, and [`diff`](Self::diff) it with a later one.
///
/// ```
/// use toolwright::{Registry, Snapshot, tool};
///
/// /// List the latest orders.
/// #[tool(name = "list_orders")]
/// async fn before(#[arg(max = 100)] limit: u8) {}
///
/// /// List the latest orders.
/// #[tool(name = "list_orders")]
/// async fn after(#[arg(max = 50)] limit: u8) {}
///
/// let saved = Registry::new([before_tool()])?.snapshot().to_json();
/// let diff = Snapshot::from_json(saved)?.diff(&Registry::new([after_tool()])?.snapshot());
/// assert!(diff.is_breaking());
/// assert_eq!(diff.changes()[0].example(), Some(r#"{"limit":51}"#));
/// # Ok::<(), toolwright::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot(StoredRegistry);

/// With the feature `snapshot`.
impl Registry {
    /// A [`Snapshot`] of the tools. The same tools always give the same one.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot(write::registry(self))
    }
}

impl Snapshot {
    /// Indented JSON, which every later release opens.
    pub fn to_json(&self) -> String {
        // Every key is a string, so this cannot fail.
        serde_json::to_string_pretty(&self.0).unwrap_or_default() + "\n"
    }

    /// Opens what [`to_json`](Self::to_json) wrote.
    ///
    /// # Errors
    /// [`ErrorKind::Load`] if it is not a snapshot, or a later release wrote it in a later format.
    pub fn from_json(json: impl AsRef<str>) -> Result<Self, Error> {
        open(json.as_ref().trim_start_matches('\u{feff}')).map(Self).map_err(|cause| {
            Error::new(ErrorKind::Load, format!("the snapshot cannot be opened: {cause}"))
        })
    }
}

fn open(json: &str) -> Result<StoredRegistry, String> {
    #[derive(Deserialize)]
    struct Head {
        version: Option<u64>,
    }
    if !json.trim_start().starts_with('{') {
        return Err("it is not a JSON object, as `Registry::snapshot` writes one".to_owned());
    }
    match serde_json::from_str::<Head>(json).map_err(|cause| cause.to_string())?.version {
        Some(1..=VERSION) => {}
        Some(other) => {
            return Err(format!(
                "its version is {other}, and this release reads up to {VERSION}; upgrade toolwright"
            ));
        }
        None => return Err("it has no `version`, so it is some other JSON".to_owned()),
    }
    match depth(json) {
        ..=SHALLOW => parse(json),
        levels if levels <= MAX_JSON_DEPTH => with_large_stack(|| parse(json)),
        _ => Err(format!("it is nested more than {MAX_JSON_DEPTH} levels deep")),
    }
}

fn parse(json: &str) -> Result<StoredRegistry, String> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    deserializer.disable_recursion_limit();
    let stored =
        StoredRegistry::deserialize(&mut deserializer).map_err(|cause| cause.to_string())?;
    let mut names = HashSet::new();
    for tool in &stored.tools {
        tool.schema().map_err(|flaw| format!("tool `{}`: {flaw}", tool.name))?;
        if !names.insert(&tool.name) {
            return Err(format!("two tools are named `{}`", tool.name));
        }
    }
    Ok(stored)
}

fn depth(json: &str) -> usize {
    let (mut bytes, mut in_string) = (json.bytes(), false);
    let (mut depth, mut deepest) = (0_usize, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// For our own tests: whether each schema comes back from the snapshot's text as it was.
pub fn snapshot_is_lossless(registry: &Registry) -> bool {
    let Ok(opened) = Snapshot::from_json(registry.snapshot().to_json()) else { return false };

    opened == registry.snapshot()
        && registry.iter().zip(&opened.0.tools).all(|(tool, stored)| {
            stored.schema().is_ok_and(|schema| is_saved_alike(&schema, &tool.0.body.natural))
        })
}
