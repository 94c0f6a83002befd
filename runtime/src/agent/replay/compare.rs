//! Compares what happens to a call today with what a conversation saved of it.

use serde_json::Value;
use toolwright_schema::{same_value, text::clip};

use crate::{
    message::{Outcome, OutcomeKind, Reason, ToolCall, Trust},
    registry::Review,
};

/// What is left to do with a call whose review has gone as it went.
pub(super) enum Then<'a> {
    Nothing,
    /// The function ran and gave this result.
    Compare(&'a Outcome),
}

/// An error says how today's review differs.
pub(super) fn compare_reviews<'a>(call: &'a ToolCall, today: &Review) -> Result<Then<'a>, String> {
    use OutcomeKind::{Denied, Failed, InvalidArguments, NotRun, Success, UnknownTool};
    let saved = call.outcome();
    let asked_for = call.asked_for.as_deref();
    match (saved.map(Outcome::kind), today.refusal()) {
        // A limit of the run stopped it, which says nothing about the tool.
        (Some(NotRun), _) => return Ok(Then::Nothing),
        (Some(UnknownTool), Some(_)) => return Ok(Then::Nothing),
        (Some(kind), Some(refusal)) if kind == refusal.kind() => return Ok(Then::Nothing),
        (_, Some(refusal)) => return Err(format!("it is now refused: {}", refusal.text())),
        (Some(InvalidArguments | UnknownTool), None) => {
            return Err("it was refused, and is now accepted".to_owned());
        }
        // Nobody was asked, so a guard denied it.
        (Some(Denied), None) if asked_for == Some(&[]) && call.failed_review => {
            return Err("it was denied, and is now allowed".to_owned());
        }
        _ => {}
    }
    // An older release did not save why it asked. It had no grounding, though.
    let was_asked = |reason: &Reason| match asked_for {
        Some(then) => !then.is_empty() && reason.is_covered_by(then),
        None => reason.ungrounded_value().is_none() || saved.is_none_or(|it| it.kind() == Denied),
    };
    if let Some(reason) = today.reasons.iter().find(|reason| !was_asked(reason)) {
        return Err(format!("it now needs an approval that it did not have. {reason}"));
    }
    // An approver's edit can have removed any reason but the tool's `confirm`.
    let is_lost = |reason: &&Reason| {
        let still_applies = match reason {
            Reason::Always => true,
            Reason::Changed => false,
            _ => call.edited_arguments().is_none(),
        };
        still_applies && (today.reasons.is_empty() || !reason.is_covered_by(&today.reasons))
    };
    if let Some(reason) = asked_for.into_iter().flatten().find(is_lost) {
        let now = if today.reasons.is_empty() { "runs unasked" } else { "lacks one reason" };
        return Err(format!("it needed approval, and now {now}. The reason was: {reason}"));
    }
    Ok(saved
        .filter(|it| matches!(it.kind(), Success | Failed))
        .map_or(Then::Nothing, Then::Compare))
}

pub(super) fn compare_results(
    call: &ToolCall,
    saved: &Outcome,
    today: &Outcome,
) -> Result<(), String> {
    // The saved text begins with a note about the approver's edit.
    let after_note = saved.text().split_once(".]\n").filter(|_| call.edited_arguments().is_some());
    let texts = [after_note.map_or(saved.text(), |(_, text)| text), today.text()];
    let [then, now] = texts.map(|text| serde_json::from_str::<Value>(text).ok());
    let has_same_text =
        texts[0] == texts[1] || then.zip(now).is_some_and(|(then, now)| same_value(&then, &now));
    let has_same_files = files(saved).eq(files(today));
    let was_cleared = saved.trust == Trust::Void;
    if saved.kind() == today.kind() && (was_cleared || has_same_text && has_same_files) {
        return Ok(());
    }
    let [saved, today] = [saved, today].map(|outcome| {
        let count = files(outcome).count();
        let files = if count > 0 { format!(", with {count} file(s)") } else { String::new() };
        format!("{:?}{files}: {}", outcome.kind(), clip(outcome.text(), 2000))
    });
    Err(format!("it gives another result\n  saved: {saved}\n  today: {today}"))
}

/// The content of each image and document.
fn files(outcome: &Outcome) -> impl Iterator<Item = &str> {
    let images = outcome.images().iter().map(|image| image.base64());
    images.chain(outcome.documents().iter().map(|document| document.base64()))
}
