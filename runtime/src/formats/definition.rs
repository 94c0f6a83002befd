//! What the formats share for defining a tool, and for telling whether it can be strict.

use toolwright_schema::{Counts, Json};

pub(crate) type Members = Vec<(String, Json)>;

/// What a format's definition of a tool is made from.
pub(crate) struct ToolParts<'a> {
    pub name: &'a str,
    pub description: &'a str,
    pub schema: Json,
    pub examples: &'a [Json],
    pub is_strict: bool,
    pub is_deferred: bool,
    pub is_read_only: bool,
    pub always_needs_approval: bool,
    pub hints: &'a Hints,
}

/// Each flag is false where MCP's default holds.
#[derive(Clone, Default)]
pub(crate) struct Hints {
    pub title: Option<String>,
    pub is_idempotent: bool,
    pub is_non_destructive: bool,
    pub is_closed_world: bool,
}

impl ToolParts<'_> {
    /// The name, any description, the schema under `schema_key`, and the flags that are set.
    pub fn members(&self, schema_key: &str) -> Members {
        let mut members = vec![("name".to_owned(), self.name.into())];
        if !self.description.is_empty() {
            members.push(("description".to_owned(), self.description.into()));
        }
        members.push((schema_key.to_owned(), self.schema.clone()));
        if self.is_strict {
            members.push(("strict".to_owned(), true.into()));
        }
        if self.is_deferred {
            members.push(("defer_loading".to_owned(), true.into()));
        }
        members
    }
}

/// Checks a tool against the limits of strict mode and, if it fits, adds it to the totals.
pub(crate) type FitStrict = fn(&Counts, &mut StrictTotals) -> Result<(), NotStrict>;

/// What the strict tools of one request add up to.
#[derive(Clone, Default)]
pub(crate) struct StrictTotals {
    pub tools: usize,
    pub optional: usize,
    pub unions: usize,
}

/// Why a tool cannot be strict.
#[derive(Clone, Debug)]
pub(crate) struct NotStrict {
    pub reason: String,
    /// The tool would be strict in a request with fewer others.
    pub fits_alone: bool,
}

/// A count, the most that the provider takes, and what is counted.
type Limit<'a> = (usize, usize, &'a str);

pub(super) fn check_tool_limits(limits: &[Limit<'_>]) -> Result<(), NotStrict> {
    first_exceeded(limits).map_or(Ok(()), |exceeded| {
        Err(NotStrict { reason: format!("it has {exceeded}"), fits_alone: false })
    })
}

pub(super) fn check_request_limits(limits: &[Limit<'_>]) -> Result<(), NotStrict> {
    first_exceeded(limits).map_or(Ok(()), |exceeded| {
        Err(NotStrict { reason: format!("the request would have {exceeded}"), fits_alone: true })
    })
}

fn first_exceeded(limits: &[Limit<'_>]) -> Option<String> {
    let (count, most, what) = limits.iter().find(|(count, most, _)| count > most)?;
    Some(format!("{count} {what}, and the limit is {most}"))
}
