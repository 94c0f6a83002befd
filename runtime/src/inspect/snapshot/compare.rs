//! What changed between two snapshots, and whether it breaks a call.

use std::{
    collections::{HashMap, HashSet},
    hash::Hasher,
};

use toolwright_schema::{
    DecodeSettings, Fnv,
    diff::{Difference, Impact, Version},
};

use super::{
    Snapshot, code, policy,
    renames::with_new_paths,
    report::{Change, Diff},
    stored::{StoredLimits, StoredRegistry, StoredTool},
};
use crate::formats::Format;

impl Snapshot {
    /// What changed from this snapshot to `new`.
    ///
    /// If no change is breaking, then each call that fits an old tool's schema, in any format, is
    /// accepted by the new tool's schema with the same meaning, and no bound or safeguard is gone. A
    /// snapshot holds no code, so it cannot show a change inside a function, a guard or a type's own
    /// validation.
    pub fn diff(&self, new: &Self) -> Diff {
        let (old, new) = (&self.0, &new.0);
        let mut changes = policy::limit_changes(&old.limits, &new.limits);
        if !is_partial(old, new) {
            changes.extend(policy::callback_changes(&old.callbacks, &new.callbacks));
        }
        let new_tools: HashMap<_, _> = new.tools.iter().map(|tool| (&tool.name, tool)).collect();
        for tool in &old.tools {
            match new_tools.get(&tool.name) {
                Some(now) => changes.extend(tool_changes((tool, old), (now, new))),
                None => {
                    let removed =
                        Change::new(Some(&tool.name), Impact::Breaking, "the tool was removed");
                    let example =
                        version(tool, &old.limits, false).ok().and_then(|it| it.any_example());
                    changes.push(Change { example, ..removed });
                }
            }
        }
        let old_names: HashSet<_> = old.tools.iter().map(|tool| &tool.name).collect();
        let (kept, added): (Vec<_>, Vec<_>) =
            new.tools.iter().partition(|tool| old_names.contains(&tool.name));
        changes.extend(added.into_iter().map(tool_added));
        let old_order = old.tools.iter().map(|tool| &tool.name);
        if !old_order.filter(|name| new_tools.contains_key(name)).eq(kept.iter().map(|it| &it.name))
        {
            changes.push(Change::new(None, Impact::Note, "the tools are in another order"));
        }
        Diff::new(changes)
    }
}

fn tool_added(tool: &StoredTool) -> Change {
    let (impact, message) = match tool {
        StoredTool { read_only: true, trusted: false, .. } => {
            (Impact::Safe, "the tool was added, and is read-only")
        }
        StoredTool { read_only: true, .. } => {
            (Impact::Widening, "the tool was added, and its results ground arguments")
        }
        StoredTool { confirm: true, .. } => {
            (Impact::Widening, "the tool was added, with effects that need approval")
        }
        StoredTool { guards: 0, approval_rules: 0, .. } => {
            (Impact::Widening, "the tool was added, with effects and no guard")
        }
        _ => (Impact::Widening, "the tool was added, with effects and a guard"),
    };
    // To allow this tool is not to allow another of the same name.
    let subject = serde_json::to_string(tool).unwrap_or_default();
    Change { subject, ..Change::new(Some(&tool.name), impact, message) }
}

/// A tool, and the snapshot that it is in.
type Side<'a> = (&'a StoredTool, &'a StoredRegistry);

/// Version 1 did not record every safeguard, so those may have been there all along.
fn is_partial(old: &StoredRegistry, new: &StoredRegistry) -> bool {
    old.version < 2 || new.version < 2
}

fn tool_changes((old, old_all): Side<'_>, (new, new_all): Side<'_>) -> Vec<Change> {
    let is_partial = is_partial(old_all, new_all);
    let as_recorded;
    let new = if is_partial {
        let StoredTool { non_destructive, checks, guard_names, callbacks, .. } = old.clone();
        as_recorded = StoredTool { non_destructive, checks, guard_names, callbacks, ..new.clone() };
        &as_recorded
    } else {
        new
    };
    if old == new {
        return Vec::new();
    }
    let mut changes = policy::tool_changes(&with_new_paths(old, new), new);
    let mut has_hidden = false;
    // The old calls are those that fit as they were written. The new decoder may repair them.
    let limits = &new_all.limits;
    match (version(old, &old_all.limits, false), version(new, limits, limits.repairs)) {
        (Ok(before), Ok(after)) => {
            let formats: Vec<_> = Format::ALL.iter().filter(|it| **it != Format::NATURAL).collect();
            let rules: Vec<_> = formats.iter().map(|format| &format.spec().schema_rules).collect();
            // A trusted tool's results ground arguments, which is an effect too.
            for difference in before.compare(&after, &rules, !new.read_only || new.trusted) {
                if is_partial && difference.only_adds_names {
                    has_hidden = true;
                } else {
                    changes.push(argument_change(difference, &formats, new));
                }
            }
            changes.extend(code::changes((old, before.schema()), (new, after.schema())));
        }
        (Err(flaw), _) | (_, Err(flaw)) => {
            changes.push(Change::new(Some(&old.name), Impact::Unknown, flaw))
        }
    }
    if changes.is_empty() && !has_hidden {
        let message = "its schema changed, as in its order, and still takes the same calls";
        changes.push(Change::new(Some(&old.name), Impact::Note, message));
    }
    // A message can leave out a type, a value or the end of a pattern. A name must cover those too.
    let mut hash = Fnv::default();
    for tool in [old, new] {
        let arguments = (&tool.arguments, &tool.definitions, &tool.validator);
        hash.write(&serde_json::to_vec(&arguments).unwrap_or_default());
    }
    changes.iter_mut().for_each(|change| change.subject = hash.finish().to_string());
    changes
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

fn argument_change(difference: Difference, formats: &[&Format], tool: &StoredTool) -> Change {
    Change {
        path: difference.path,
        formats: difference.formats.iter().map(|at| *formats[*at]).collect(),
        example: difference.example,
        example_is_refused: difference.example_is_refused,
        ..Change::new(Some(&tool.name), difference.impact, difference.message)
    }
}
