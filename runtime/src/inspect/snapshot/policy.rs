//! Changes to everything but the arguments: safeguards, limits and words.

use toolwright_schema::diff::{
    Impact::{Breaking, Note, Safe, Unknown},
    describe,
};

use super::{
    report::Change,
    stored::{StoredLimits, StoredTool},
};

pub(super) fn limit_changes(old: &StoredLimits, new: &StoredLimits) -> Vec<Change> {
    let mut changes = Vec::new();
    for (what, old, new, refuses_calls) in [
        ("`max_argument_bytes`", old.max_argument_bytes, new.max_argument_bytes, true),
        ("`max_argument_depth`", old.max_argument_depth, new.max_argument_depth, true),
        ("`max_calls_per_turn`", old.max_calls_per_turn, new.max_calls_per_turn, true),
        ("`max_concurrency`", old.max_concurrency, new.max_concurrency, false),
        ("`max_result_bytes`", old.max_result_bytes, new.max_result_bytes, false),
    ] {
        let impact = match refuses_calls {
            true if new < old => Breaking,
            true => Safe,
            false => Note,
        };
        changes.extend(
            (old != new).then(|| Change::new(None, impact, describe(what, Some(old), Some(new)))),
        );
    }
    match (old.repairs, new.repairs) {
        (true, false) => changes.push(Change::new(None, Breaking, "slips are no longer repaired")),
        (false, true) => changes.push(Change::new(None, Safe, "slips are now repaired")),
        _ => {}
    }
    if old.timeout != new.timeout {
        changes.push(Change::new(
            None,
            Note,
            describe("the timeout", old.timeout.as_ref(), new.timeout.as_ref()),
        ));
    }
    changes
}

pub(super) fn tool_changes(old: &StoredTool, new: &StoredTool) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut add = |happened: bool, impact, message: &str| {
        changes.extend(happened.then(|| Change::new(Some(&old.name), impact, message)));
    };
    let (old_rules, new_rules) = (old.approval_rules, new.approval_rules);
    match (old.confirm, new.confirm) {
        (true, false) if new_rules + new.guards > 0 => {
            add(true, Breaking, "only some calls now need approval: `confirm` was dropped")
        }
        (true, false) => {
            add(true, Breaking, "calls no longer need approval: `confirm` was dropped")
        }
        (false, true) => add(true, Safe, "every call now needs approval"),
        (true, true) => add(
            old_rules != new_rules,
            Note,
            "its approval rules changed, and every call still needs approval",
        ),
        (false, false) => {
            add(
                old_rules > 0 && new_rules == 0,
                Breaking,
                "calls no longer need approval: `confirm_if` was dropped",
            );
            let fewer = format!("it had {old_rules} approval rules, and now has {new_rules}");
            add(new_rules > 0 && new_rules < old_rules, Unknown, &fewer);
            add(new_rules > old_rules, Safe, "an approval rule was added");
        }
    }
    add(new.guards < old.guards, Breaking, "a guard was dropped");
    add(new.guards > old.guards, Safe, "a guard was added");
    for (option, before, now) in [
        ("choices", &old.choices, &new.choices),
        ("grounded", &old.grounded, &new.grounded),
        ("bind", &old.bound, &new.bound),
    ] {
        // A value that is bound is no longer the model's to choose.
        for path in before.difference(now).filter(|path| !new.bound.contains(*path)) {
            add(true, Breaking, &format!("`{option}` was dropped from `{path}`"));
        }
        for path in now.difference(before) {
            add(true, Safe, &format!("`{option}` was added to `{path}`"));
        }
    }
    add(
        !old.trusted && new.trusted,
        Breaking,
        "its results now ground arguments: `trusted` was added",
    );
    add(
        old.trusted && !new.trusted,
        Breaking,
        "values from its results now need approval: `trusted` was dropped",
    );
    add(
        old.exclusive && !new.exclusive,
        Breaking,
        "it no longer runs alone: `exclusive` was dropped",
    );
    add(!old.exclusive && new.exclusive, Safe, "it now runs alone");
    add(
        old.answered_later != new.answered_later,
        Breaking,
        "its result comes from elsewhere: `answered_later` changed",
    );
    add(
        old.read_only && !new.read_only,
        Breaking,
        "a call may now have effects: `read_only` was dropped",
    );
    add(
        !old.read_only && new.read_only,
        Note,
        "it is now read-only, so an interrupted call may run again",
    );
    add(old.preview && !new.preview, Note, "its preview was removed");
    add(!old.preview && new.preview, Note, "a preview was added");
    add(old.description != new.description, Note, "the description changed");
    add(old.examples != new.examples, Note, "the examples changed");
    add(
        old.tags != new.tags,
        Note,
        &format!("the tags changed from {:?} to {:?}", old.tags, new.tags),
    );
    add(
        old.timeout != new.timeout,
        Note,
        &describe("the timeout", old.timeout.as_ref(), new.timeout.as_ref()),
    );
    let (old_bytes, new_bytes) = (old.max_result_bytes, new.max_result_bytes);
    add(old_bytes != new_bytes, Note, &describe("`max_result_bytes`", old_bytes, new_bytes));
    let result_differs =
        old.returns != new.returns || old.return_definitions != new.return_definitions;
    add(result_differs, Note, "the type of the result changed");
    changes
}
