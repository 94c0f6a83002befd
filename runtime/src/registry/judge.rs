//! The first part of a review: the choices, the grounding and the guards judge a call.

use std::{borrow::Cow, collections::HashSet, pin::pin, time::Duration};

use tokio::time::Instant;
use toolwright_schema::{
    Refusal,
    shape::{PathStep, values_at},
    text::{clip, likeness, quote},
};

use super::decode::DecodedCall;
use crate::{
    grounding::sources::Finding,
    message::{Outcome, Permission, Reason, ToolError},
    target::timed,
    tool::{Choice, Tool, choices::text_of, work::catch_panic},
};

/// A refusal names at most this many wrong values of one path.
const MAX_WRONG_VALUES: usize = 3;
const MAX_NAMED_CHOICES: usize = 10;
/// Each grounded value costs a search of the whole history.
const MAX_GROUNDED_VALUES: usize = 1000;

/// A reason to ask for approval, and the depth of the scope that has it.
type Ask = (Reason, usize);

// These take `&mut self` because the future of a call is `Send` and not `Sync`.
impl DecodedCall {
    /// Refuses the call, or notes why it needs approval. Grounding is left out after the call's
    /// first review, since a worker that only runs the call does not have the history.
    pub(super) async fn judge(&mut self, with_grounding: bool) {
        self.clearance.is_stale = false;
        let Some(tool) = self.tool_to_run().cloned() else { return };
        let judging = async {
            self.check_choices(&tool).await?;
            let mut asks =
                if with_grounding { self.check_grounding(&tool).await? } else { Vec::new() };
            asks.extend(self.ask_guards(&tool).await?);
            Ok(asks)
        };
        match judging.await {
            Ok(asks) => self.clearance.asks = asks,
            Err(refusal) => self.refuse(refusal),
        }
    }

    async fn check_choices(&mut self, tool: &Tool) -> Result<(), Outcome> {
        let mut problems = Vec::new();
        for (path, list) in &tool.0.choices {
            let mut given = self.texts_at(tool, path);
            given.extend(self.defaults_left_to_the_tool(tool, path));
            if given.is_empty() {
                continue;
            }
            let (call, limit) = (self.call.clone(), self.timeout());
            let choices =
                in_time("the lookup of its choices", limit, async { list(call).await }).await?;
            let mut unlisted = HashSet::<&str>::from_iter(given.iter().map(String::as_str));
            // A rounded number may equal a choice that the real one does not.
            let is_exact =
                |choice: &&Choice| !(self.clearance.is_json_inexact && choice.value.is_f64());
            choices
                .iter()
                .filter(is_exact)
                .for_each(|it| _ = unlisted.remove(&*text_of(&it.value)));
            let wrong = given.iter().filter(|text| unlisted.contains(text.as_str()));
            problems.extend(
                wrong.take(MAX_WRONG_VALUES).map(|it| (&**path, not_a_choice(it, &choices))),
            );
        }
        Refusal::unless_empty(problems).map_err(Outcome::from_refusal)
    }

    async fn check_grounding(&mut self, tool: &Tool) -> Result<Vec<Ask>, Outcome> {
        let mut values = Vec::new();
        for path in &tool.0.grounded {
            let mut own = stated_defaults(tool, path);
            own.extend(self.clearance.edited_values.iter().map(|it| Cow::from(&**it)));
            let texts = self.texts_at(tool, path).into_iter().filter(|text| !own.contains(&**text));
            values.extend(texts.map(|text| (&**path, text)));
        }
        if values.len() > MAX_GROUNDED_VALUES {
            let reason =
                format!("one call can have at most {MAX_GROUNDED_VALUES} ids, addresses and links");
            return Err(Outcome::not_run(reason));
        }
        let mut findings = Vec::from_iter(values.iter().map(|(_, text)| Finding::of(text)));
        match self.call.sources().cloned() {
            _ if findings.is_empty() => {}
            Some(sources) => sources.search(&mut findings).await?,
            None => findings.iter_mut().for_each(|it| it.may_be_in("the conversation")),
        }
        let (mut asks, mut problems) = (Vec::new(), Vec::new());
        for ((path, value), finding) in values.iter().zip(findings) {
            match finding.origin {
                _ if value.trim().is_empty() => {
                    problems.push((*path, format!("it is empty. {LOOK_IT_UP}")))
                }
                _ if finding.is_grounded => {}
                Some(origin) => {
                    asks.push((
                        Reason::Ungrounded {
                            path: (*path).to_owned(),
                            value: value.clone(),
                            origin,
                        },
                        0,
                    ));
                }
                None => {
                    let unseen = "is not in what the user said or in a tool's result";
                    problems.push((*path, format!("{} {unseen}. {LOOK_IT_UP}", quote(value))));
                }
            }
        }
        Refusal::unless_empty(problems).map_err(Outcome::from_refusal).map(|()| asks)
    }

    /// Asks the outermost guard first, so that its denial comes before anything that another says.
    async fn ask_guards(&mut self, tool: &Tool) -> Result<Vec<Ask>, Outcome> {
        let (call, mut guards) = (self.call.clone(), Vec::new());
        for (depth, (scope, call)) in
            call.in_each_scope().enumerate().filter(|_| !tool.0.ignores_guards)
        {
            guards.splice(..0, scope.guards().map(|guard| (guard, call.clone(), depth)));
        }
        let mut asks = Vec::from_iter(tool.0.confirm.then_some((Reason::Always, 0)));
        for (place, (guard, call, depth)) in guards.into_iter().enumerate() {
            let json = self.whole_arguments().cloned().ok_or_else(Outcome::interrupted)?;
            let name =
                format!("{} {}", if guard.can_deny { "guard" } else { "confirm_if" }, place + 1);
            let is_inexact = self.clearance.is_json_inexact;
            let answer = async move {
                let answer = (guard.ask)(json.get(), call).await?;
                // The guard may have allowed another number than the function would get.
                Ok(if is_inexact && answer == Permission::Allow { Permission::Ask } else { answer })
            };
            asks.extend(self.ask_guard(name, guard.can_deny, answer).await?.map(|it| (it, depth)));
        }
        for (place, guard) in tool.0.typed_guards.iter().enumerate() {
            let typed = self.typed_review.clone().ok_or_else(Outcome::interrupted)?;
            let asking =
                self.ask_guard(guard.name.to_owned(), guard.can_deny, typed.guard(place, &call));
            asks.extend(asking.await?.map(|reason| (reason, 0)));
        }
        Ok(asks)
    }

    /// Gives the reason if the guard asks for approval.
    async fn ask_guard(
        &mut self,
        name: String,
        can_deny: bool,
        answer: impl Future<Output = Result<Permission, Outcome>>,
    ) -> Result<Option<Reason>, Outcome> {
        let reason = Reason::Guard { name };
        // No answer of a rule can undo its own approval.
        if !can_deny && self.clearance.has_approval_of(&reason) {
            return Ok(Some(reason));
        }
        match in_time("its guard", self.timeout(), answer).await? {
            Permission::Allow => Ok(None),
            Permission::Ask => Ok(Some(reason)),
            Permission::Deny(why) => Err(Outcome::denied(why)),
        }
    }

    /// The defaults that a written schema states for what the call leaves out on the way to `path`.
    fn defaults_left_to_the_tool(&self, tool: &Tool, path: &str) -> Vec<String> {
        let is_left_out = |PathStep { field, rest, .. }: &&PathStep<'_>| {
            let own = path[..path.len() - rest.len()].trim_end_matches('.');
            let parent = own.strip_suffix(&field.name).unwrap_or_default().trim_end_matches('.');
            let parents = self.json_arguments().map(|json| values_at(json, parent));
            parents.iter().flatten().any(|object| object.get(&field.name).is_none())
        };
        let steps = tool.0.body.natural.steps(path);
        let defaults = steps.iter().filter(|step| step.field.default.is_some()).filter(is_left_out);
        defaults.flat_map(default_texts).map(Cow::into_owned).collect()
    }

    /// The different values at `path`, in their order. The name of a unit variant on the way is none.
    fn texts_at(&self, tool: &Tool, path: &str) -> Vec<String> {
        let steps = tool.0.body.natural.steps(path);
        let names = steps.iter().flat_map(|step| &step.other_names);
        let mut seen = HashSet::<Cow<'_, str>>::from_iter(names.map(|name| text_of(name)));
        let texts =
            self.json_arguments().into_iter().flat_map(|json| values_at(json, path)).map(text_of);
        texts.filter(|text| seen.insert(text.clone())).map(Cow::into_owned).collect()
    }
}

const LOOK_IT_UP: &str = "Do not guess: look it up, or ask the user";

/// The values that a function's own defaults put at `path`. Those of a written schema can be a
/// stranger's, and are never filled in.
fn stated_defaults<'a>(tool: &'a Tool, path: &'a str) -> HashSet<Cow<'a, str>> {
    let schema = &tool.0.body.natural;
    schema.steps(path).iter().filter(|_| schema.derived).flat_map(default_texts).collect()
}

fn default_texts<'a>(step: &PathStep<'a>) -> Vec<Cow<'a, str>> {
    let values = step.field.default.iter().flat_map(|default| values_at(default, step.rest));
    values.map(text_of).collect()
}

fn not_a_choice(given: &str, choices: &[Choice]) -> String {
    let rank = |choice: &Choice| {
        likeness(given, &text_of(&choice.value)).max(likeness(given, &choice.label))
    };
    let mut ranked = Vec::from_iter(choices.iter().map(|choice| (rank(choice), choice)));
    ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
    let nearest = ranked.iter().take(MAX_NAMED_CHOICES);
    let named =
        Vec::from_iter(nearest.map(|(_, it)| clip(&it.to_string(), 120).into_owned())).join(", ");
    let known = match choices.len() {
        0 => return format!("{} is not allowed, and no value is. Tell the user", quote(given)),
        1..=MAX_NAMED_CHOICES => "The allowed values are".to_owned(),
        count => format!("Of the {count} allowed values, the nearest are"),
    };
    format!(
        "{} is not allowed. {known} {named}. If the user meant none of them, say so or ask",
        quote(given)
    )
}

/// Waits for the application's code, which may panic or outlast `limit`. `what` names that code.
pub(crate) async fn in_time<T>(
    what: &str,
    limit: Option<Duration>,
    answer: impl Future<Output = Result<T, Outcome>>,
) -> Result<T, Outcome> {
    let answer = pin!(answer);
    let answer = async { catch_panic(answer).await.map_err(Outcome::panicked).flatten() };
    let Some(limit) = limit else { return answer.await };
    let waiting = timed("timeout", limit, answer)?;
    let start = Instant::now();
    // A plain `fn` cannot be interrupted, and its late answer does not count either.
    let answer = waiting.await.ok().filter(|_| start.elapsed() <= limit);
    answer.unwrap_or_else(|| {
        Err(ToolError::new(format!("The call did not run: {what} timed out.")).into())
    })
}
