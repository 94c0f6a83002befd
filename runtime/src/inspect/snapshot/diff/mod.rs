//! What changed between two snapshots, and whether it breaks a call.
//!
//! The decoder reads a lowered schema, so those are what is compared, once for each format.

mod arguments;
mod code;
mod example;
mod list;
mod number;
mod object;
mod policy;
mod report;
mod shape;
mod text;
mod union;

use std::collections::{HashMap, HashSet};

use super::Snapshot;

pub use self::report::{Change, Diff, Impact};

impl Snapshot {
    /// What changed from this snapshot to `new`.
    ///
    /// If no change is breaking, then each call that fits an old tool's schema, in any format, is
    /// accepted by the new tool's schema with the same meaning. A snapshot holds no code, so it cannot
    /// show a change inside a function, an approval rule or a type's own validation.
    pub fn diff(&self, new: &Self) -> Diff {
        let (old, new) = (&self.0, &new.0);
        let mut changes = policy::limit_changes(&old.limits, &new.limits);
        let new_tools: HashMap<_, _> = new.tools.iter().map(|tool| (&tool.name, tool)).collect();
        for tool in &old.tools {
            let Some(now) = new_tools.get(&tool.name) else {
                let removed =
                    Change::new(Some(&tool.name), Impact::Breaking, "the tool was removed");
                changes.push(Change { example: arguments::any_call(tool, &old.limits), ..removed });
                continue;
            };
            if tool != *now {
                let mut own = policy::tool_changes(tool, now);
                own.extend(arguments::changes((tool, &old.limits), (now, &new.limits)));
                own.extend(code::changes(tool, now));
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
        if !old
            .tools
            .iter()
            .map(|tool| &tool.name)
            .filter(|name| new_tools.contains_key(name))
            .eq(kept)
        {
            changes.push(Change::new(None, Impact::Note, "the tools are in another order"));
        }
        Diff::new(changes)
    }
}

/// Words for a setting that was added, removed or changed.
fn describe(what: &str, old: Option<impl ToString>, new: Option<impl ToString>) -> String {
    let short = |text: String| toolwright_schema::text::clip(&text, 200).into_owned();
    match (old.map(|old| short(old.to_string())), new.map(|new| short(new.to_string()))) {
        (Some(old), Some(new)) => format!("{what} changed from {old} to {new}"),
        (Some(old), None) => format!("{what} {old} was removed"),
        (None, new) => format!("{what} {} was added", new.unwrap_or_default()),
    }
}
