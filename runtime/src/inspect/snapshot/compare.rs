//! What changed between two snapshots, and whether it breaks a call.

use std::collections::{HashMap, HashSet};

use toolwright_schema::{
    DecodeSettings,
    diff::{Difference, Impact, Version},
};

use super::{
    Snapshot, code, policy,
    report::{Change, Diff},
    stored::{StoredLimits, StoredTool},
};
use crate::formats::Format;

impl Snapshot {
    /// What changed from this snapshot to `new`.
    ///
    /// If no change is breaking, then each call that fits an old tool's schema, in any format, is
    /// accepted by the new tool's schema with the same meaning. A snapshot holds no code, so it
    /// cannot show a change inside a function, an approval rule or a type's own validation.
    pub fn diff(&self, new: &Self) -> Diff {
        let (old, new) = (&self.0, &new.0);
        let mut changes = policy::limit_changes(&old.limits, &new.limits);
        let new_tools: HashMap<_, _> = new.tools.iter().map(|tool| (&tool.name, tool)).collect();
        for tool in &old.tools {
            let Some(now) = new_tools.get(&tool.name) else {
                let removed =
                    Change::new(Some(&tool.name), Impact::Breaking, "the tool was removed");
                let example =
                    version(tool, &old.limits, false).ok().and_then(|it| it.any_example());
                changes.push(Change { example, ..removed });
                continue;
            };
            if tool != *now {
                let mut own = policy::tool_changes(tool, now);
                // The old calls are those that fit as they were written. The new decoder may repair
                // them.
                match (
                    version(tool, &old.limits, false),
                    version(now, &new.limits, new.limits.repairs),
                ) {
                    (Ok(before), Ok(after)) => {
                        own.extend(argument_changes(&tool.name, &before, &after));
                        own.extend(code::changes((tool, before.schema()), (now, after.schema())));
                    }
                    (Err(flaw), _) | (_, Err(flaw)) => {
                        own.push(Change::new(Some(&tool.name), Impact::Unknown, flaw))
                    }
                }
                if own.is_empty() {
                    let message =
                        "its schema changed, as in its order, and still takes the same calls";
                    own.push(Change::new(Some(&tool.name), Impact::Note, message));
                }
                changes.append(&mut own);
            }
        }
        let old_names: HashSet<_> = old.tools.iter().map(|tool| &tool.name).collect();
        let (kept, added): (Vec<_>, Vec<_>) =
            new.tools.iter().map(|tool| &tool.name).partition(|name| old_names.contains(name));
        changes.extend(
            added.iter().map(|name| Change::new(Some(name), Impact::Safe, "the tool was added")),
        );
        let old_order = old.tools.iter().map(|tool| &tool.name);
        if !old_order.filter(|name| new_tools.contains_key(name)).eq(kept) {
            changes.push(Change::new(None, Impact::Note, "the tools are in another order"));
        }
        Diff::new(changes)
    }
}

fn version(tool: &StoredTool, limits: &StoredLimits, repairs: bool) -> Result<Version, String> {
    let settings = DecodeSettings {
        max_bytes: usize::try_from(limits.max_argument_bytes).unwrap_or(usize::MAX),
        max_depth: limits.max_argument_depth.min(DecodeSettings::DEEPEST as u64) as usize,
        repairs,
        ..DecodeSettings::DEFAULT
    };
    let is_adapted = |name: &str| tool.adapters.contains_key(name);
    Version::new(tool.schema()?, tool.validator.clone(), settings, is_adapted)
}

fn argument_changes(tool: &str, old: &Version, new: &Version) -> Vec<Change> {
    let formats: Vec<_> = Format::ALL.iter().filter(|format| **format != Format::NATURAL).collect();
    let rules: Vec<_> = formats.iter().map(|format| &format.spec().schema_rules).collect();
    let change = |difference: Difference| Change {
        path: difference.path,
        formats: difference.formats.iter().map(|at| *formats[*at]).collect(),
        example: difference.example,
        example_is_refused: difference.example_is_refused,
        ..Change::new(Some(tool), difference.impact, difference.message)
    };
    old.compare(new, &rules).into_iter().map(change).collect()
}
