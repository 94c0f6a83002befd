//! Changes to everything but the arguments: safeguards, limits, words and the result.

use std::collections::BTreeSet;

use toolwright_schema::diff::{
    Impact::{self, Breaking, Note, Safe, Widening},
    describe, describe_texts, result_changes,
};

use super::{
    report::Change,
    stored::{StoredCallbacks, StoredLimits, StoredTool},
};

pub(super) fn limit_changes(old: &StoredLimits, new: &StoredLimits) -> Vec<Change> {
    let mut changes = Changes { tool: None, all: Vec::new() };
    for (what, old, new, refuses_calls) in [
        ("`max_argument_bytes`", old.max_argument_bytes, new.max_argument_bytes, true),
        ("`max_argument_depth`", old.max_argument_depth, new.max_argument_depth, true),
        ("`max_calls_per_turn`", old.max_calls_per_turn, new.max_calls_per_turn, true),
        ("`max_concurrency`", old.max_concurrency, new.max_concurrency, false),
        ("`max_result_bytes`", old.max_result_bytes, new.max_result_bytes, false),
    ] {
        let message = describe(what, Some(old), Some(new));
        changes.add_broken(
            refuses_calls && new < old,
            &message,
            "a call over the new limit is refused",
        );
        changes.add(refuses_calls && new > old, Widening, &message);
        changes.add(!refuses_calls && new != old, Note, &message);
    }
    let reason = "a call with a slip, such as a number in quotes, is now refused";
    changes.add_broken(old.repairs && !new.repairs, "slips are no longer repaired", reason);
    changes.add(!old.repairs && new.repairs, Safe, "slips are now repaired");
    let timeouts = describe("the timeout", old.timeout.as_ref(), new.timeout.as_ref());
    changes.add(old.timeout != new.timeout, Note, &timeouts);
    changes.all
}

pub(super) fn callback_changes(old: &StoredCallbacks, new: &StoredCallbacks) -> Vec<Change> {
    let mut changes = Changes { tool: None, all: Vec::new() };
    changes.callbacks(old, new);
    changes.all
}

pub(super) fn tool_changes(old: &StoredTool, new: &StoredTool) -> Vec<Change> {
    let mut changes = Changes { tool: Some(&old.name), all: Vec::new() };
    changes.approval(old, new);
    changes.callbacks(&old.callbacks, &new.callbacks);
    changes.judged_arguments(old, new);
    changes.flags(old, new);
    changes.words_and_limits(old, new);
    changes.result(old, new);
    changes.all
}

struct Changes<'a> {
    tool: Option<&'a str>,
    all: Vec<Change>,
}

impl Changes<'_> {
    fn add(&mut self, happened: bool, impact: Impact, message: &str) {
        self.all.extend(happened.then(|| Change::new(self.tool, impact, message)));
    }

    /// For a breaking change that no example can show.
    fn add_broken(&mut self, happened: bool, message: &str, reason: &'static str) {
        let change =
            || Change { reason: Some(reason), ..Change::new(self.tool, Breaking, message) };
        self.all.extend(happened.then(change));
    }

    fn add_at(&mut self, path: &str, impact: Impact, message: String) {
        self.all.push(Change { path: path.to_owned(), ..Change::new(self.tool, impact, message) });
    }

    fn approval(&mut self, old: &StoredTool, new: &StoredTool) {
        let (old_rules, new_rules) = (old.approval_rules, new.approval_rules);
        match (old.confirm, new.confirm) {
            (true, false) if new_rules + new.guards > 0 => {
                self.add(true, Widening, "only some calls now need approval: `confirm` was dropped")
            }
            (true, false) => {
                self.add(true, Widening, "calls no longer need approval: `confirm` was dropped")
            }
            (false, true) => self.add(true, Safe, "every call now needs approval"),
            (true, true) => {
                let message = "its approval rules changed, and every call still needs approval";
                self.add(old_rules != new_rules, Note, message);
            }
            (false, false) => {
                let message =
                    format!("a `confirm_if` rule was dropped: {new_rules} of {old_rules} left");
                self.add(new_rules < old_rules, Widening, &message);
                self.add(new_rules > old_rules, Safe, "an approval rule was added");
            }
        }
        let message = format!("a guard was dropped: {} of {} left", new.guards, old.guards);
        self.add(new.guards < old.guards, Widening, &message);
        self.add(new.guards > old.guards, Safe, "a guard was added");
        if new.guards >= old.guards && new_rules >= old_rules {
            for name in old.guard_names.difference(&new.guard_names) {
                self.add(true, Widening, &format!("another function took the place of `{name}`"));
            }
        }
    }

    #[rustfmt::skip]
    fn callbacks(&mut self, old: &StoredCallbacks, new: &StoredCallbacks) {
        self.add(new.hooks < old.hooks, Widening, &format!("a hook was dropped: {} of {} left", new.hooks, old.hooks));
        self.add(new.hooks > old.hooks, Note, "a hook was added");
        self.add(!old.approval && new.approval, Widening, "code can now approve calls: an approval callback was added");
        self.add(old.approval && !new.approval, Note, "the approval callback was dropped");
    }

    fn judged_arguments(&mut self, old: &StoredTool, new: &StoredTool) {
        for (option, before, now) in [
            ("choices", &old.choices, &new.choices),
            ("grounded", &old.grounded, &new.grounded),
            ("bind", &old.bound, &new.bound),
        ] {
            // A value that is bound is no longer the model's to choose.
            for path in before.difference(now).filter(|path| !new.bound.contains(*path)) {
                self.add_at(path, Widening, format!("`{option}` was dropped"));
            }
            for path in before.intersection(now).filter(|_| option != "grounded") {
                let [old, new] = [old, new]
                    .map(|tool| tool.value_sources.get(path).map_or("a closure", String::as_str));
                if old != new {
                    self.add_at(
                        path,
                        Widening,
                        describe(&format!("`{option}`"), Some(old), Some(new)),
                    );
                }
            }
            for path in now.difference(before) {
                self.add_at(path, Safe, format!("`{option}` was added"));
            }
        }
        let [before, now] = [old, new].map(|tool| {
            let each =
                tool.checks.iter().flat_map(|(name, all)| all.iter().map(move |it| (name, it)));
            BTreeSet::from_iter(each)
        });
        for (name, code) in before.difference(&now) {
            self.add_at(name, Widening, format!("the check `{code}` was dropped"));
        }
        for (name, code) in now.difference(&before) {
            self.add_at(name, Safe, format!("the check `{code}` was added"));
        }
    }

    #[rustfmt::skip]
    fn flags(&mut self, old: &StoredTool, new: &StoredTool) {
        self.add(!old.trusted && new.trusted, Widening, "its results now ground arguments: `trusted` was added");
        self.add_broken(old.trusted && !new.trusted, "`trusted` was dropped", "a grounded value from its results now needs approval");
        self.add(!old.read_only && new.read_only, Widening, "a call may now be repeated, and an MCP host may not ask: `read_only` was added");
        self.add(old.read_only && !new.read_only, Widening, "a call may now have effects: `read_only` was dropped");
        self.add(!old.non_destructive && new.non_destructive, Widening, "an MCP host may no longer ask: `non_destructive` was added");
        self.add(old.non_destructive && !new.non_destructive, Safe, "an MCP host may now ask: `non_destructive` was dropped");
        self.add_broken(old.exclusive && !new.exclusive, "`exclusive` was dropped", "other calls can now run at the same time");
        self.add(!old.exclusive && new.exclusive, Safe, "it now runs alone");
        self.add_broken(old.answered_later != new.answered_later, "`answered_later` changed", "its result now comes from elsewhere");
        self.add(old.preview && !new.preview, Note, "its preview was removed");
        self.add(!old.preview && new.preview, Note, "a preview was added");
    }

    fn words_and_limits(&mut self, old: &StoredTool, new: &StoredTool) {
        let descriptions = describe_texts("the description", &old.description, &new.description);
        self.add(old.description != new.description, Note, &descriptions);
        self.add(old.examples != new.examples, Note, "the examples changed");
        // An application picks each user's tools by their tags.
        let [before, now] = [old, new].map(|tool| BTreeSet::from_iter(&tool.tags));
        let tags = format!("the tags changed from {:?} to {:?}", old.tags, new.tags);
        self.add(before != now, Widening, &tags);
        let timeouts = describe("the timeout", old.timeout.as_ref(), new.timeout.as_ref());
        self.add(old.timeout != new.timeout, Note, &timeouts);
        let (old_bytes, new_bytes) = (old.max_result_bytes, new.max_result_bytes);
        self.add(
            old_bytes != new_bytes,
            Note,
            &describe("`max_result_bytes`", old_bytes, new_bytes),
        );
    }

    fn result(&mut self, old: &StoredTool, new: &StoredTool) {
        if old.returns == new.returns && old.return_definitions == new.return_definitions {
            return;
        }
        let [before, now] = [old, new]
            .map(|tool| tool.returns.as_ref()?.to_schema(&tool.return_definitions, true).ok());
        let fields =
            before.zip(now).map(|(old, new)| result_changes(&old, &new)).unwrap_or_default();
        self.add(fields.is_empty(), Note, "the schema of the result changed");
        for message in &fields {
            let grounds_more = new.trusted && !message.ends_with("was removed");
            self.add(!grounds_more, Note, message);
            self.add(grounds_more, Widening, &format!("{message}, and it grounds arguments"));
        }
    }
}
