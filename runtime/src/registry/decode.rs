//! Finds the tool of a call, and decodes the arguments.

use std::{
    cell::OnceCell,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, OnceLock},
};

use toolwright_schema::{
    Mismatch, Natural, Notes, Repair, RepairKind, View,
    text::{clip, did_you_mean, quote, same_but_for_case},
};

use super::{Registry, prepared::PreparedCall};
use crate::{
    formats::Format,
    message::{Outcome, OutcomeKind, ToolCall},
    tool::{
        Call, Tool,
        arguments::{AcceptedText, Arguments},
        body::Decoded,
        call::{Layer, Layers},
        context::CallContext,
    },
};

impl Registry {
    /// Decodes a call. `made` is the call in its turn, where there is a turn.
    pub(crate) fn prepare(
        &self,
        format: Format,
        name: &str,
        arguments: &str,
        made: Option<&ToolCall>,
    ) -> PreparedCall {
        let mut prepared = self.undecoded(self.resolve(name), name, made);
        // Only the checker notes a repaired name.
        let is_usual = prepared.call.name() == name;
        if !is_usual || self.decode_into_in_one_pass(&mut prepared, format, arguments).is_none() {
            self.decode_into(&mut prepared, format, name, arguments);
        }
        prepared
    }

    /// Gives `None`, and changes nothing, if the checker must take the call.
    pub(super) fn decode_into_in_one_pass(
        &self,
        prepared: &mut PreparedCall,
        format: Format,
        text: &str,
    ) -> Option<()> {
        let (tool, settings) = (prepared.tool.as_ref()?, self.limits.decoding);
        let body = &tool.0.body;
        // A rule must not judge a number that is shown as a string, and `shown` gives up at one.
        let shown = match self.scope.around(&tool.0.layers).any(|scope| !scope.rules.is_empty()) {
            true => Some(body.pass(format, text, settings)?.shown()?),
            false => None,
        };
        let context = self.context(tool, prepared.call.clone().into());
        let decoded = self.decode_in_one_pass(tool, format, text, &context)?;
        let lazy = || {
            let text = AcceptedText { text: text.into(), body: body.clone(), format, settings };
            Arguments::Lazy(text, OnceLock::new())
        };
        prepared.arguments =
            prepared.is_watched.then(|| Arc::new(shown.map_or_else(lazy, Arguments::Built)));
        prepared.work = Some(decoded.work);
        prepared.typed_review = decoded.typed_review;
        prepared.apply_rules(false);
        Some(())
    }

    /// A call whose arguments have not been read.
    pub(super) fn undecoded(
        &self,
        tool: Option<&Tool>,
        name: &str,
        made: Option<&ToolCall>,
    ) -> PreparedCall {
        let (name, layers) = match tool {
            Some(tool) => (tool.0.name.clone(), tool.0.layers.clone()),
            None => (clip(name, 100).into(), Layers::default()),
        };
        let is_watched = self.is_watched(&layers)
            || tool.is_some_and(|tool| tool.can_demand_approval() || tool.is_answered_later())
            || made.is_some_and(|made| made.status.shown().is_some());
        let call = Call::new(name, layers, self.scope.clone(), made);
        let mut prepared = PreparedCall::new(call, tool.cloned(), self.limits);
        prepared.is_watched = is_watched;
        prepared.id = made.map(|made| made.id.clone());
        prepared
    }

    /// Whether a hook, a rule or a trace looks at calls of a tool with these layers.
    #[inline]
    pub(super) fn is_watched(&self, layers: &[Layer]) -> bool {
        self.limits.trace_content
            || self
                .scope
                .around(layers)
                .any(|scope| !scope.hooks.is_empty() || !scope.rules.is_empty())
    }

    #[inline]
    pub(super) fn context<'a>(&'a self, tool: &'a Tool, call: OnceCell<Call>) -> CallContext<'a> {
        CallContext { name: &tool.0.name, layers: &tool.0.layers, scope: &self.scope, call }
    }

    /// Gives `None` if the checker must take it.
    #[inline]
    pub(super) fn decode_in_one_pass(
        &self,
        tool: &Tool,
        format: Format,
        arguments: &str,
        context: &CallContext<'_>,
    ) -> Option<Decoded> {
        let body = &*tool.0.body;
        let mut pass = body.pass(format, arguments, self.limits.decoding)?;
        catch_unwind(AssertUnwindSafe(|| body.handler.direct(&mut pass, context))).ok()?
    }

    /// Decodes with the checker, which makes repairs and explains a refusal.
    pub(super) fn decode_into(
        &self,
        prepared: &mut PreparedCall,
        format: Format,
        name: &str,
        arguments: &str,
    ) {
        let Some(tool) = prepared.tool.clone() else {
            return prepared
                .refuse(Outcome::new(OutcomeKind::UnknownTool, self.explain_unknown(name)));
        };
        if tool.name() != name {
            prepared.repairs.push(Repair::of_whole(RepairKind::ToolName));
        }
        let view = View { defaults: tool.0.body.natural.derived, left_out: false };
        let context = self.context(&tool, prepared.call.clone().into());
        let is_watched = prepared.is_watched;
        let decoded = self.decode(&tool, format, arguments, |natural| {
            let decoded = tool.0.body.handler.checked(natural, &context)?;
            let shown = is_watched.then(|| Arc::new(Arguments::Built(natural.show(view))));
            Ok((decoded, shown, is_watched && natural.has_wide_number()))
        });
        match decoded {
            Ok(((decoded, shown, has_wide_number), notes)) => {
                prepared.work = Some(decoded.work);
                prepared.typed_review = decoded.typed_review;
                prepared.arguments = shown;
                prepared.repairs.extend(notes.repairs);
                prepared.apply_rules(has_wide_number || notes.variant_in_doubt);
            }
            Err(refusal) => prepared.refuse(refusal),
        }
    }

    /// Checks `arguments` in full and, if they fit, hands their natural form to `convert`.
    pub(crate) fn decode<T>(
        &self,
        tool: &Tool,
        format: Format,
        arguments: &str,
        convert: impl FnMut(&Natural<'_>) -> Result<T, Mismatch>,
    ) -> Result<(T, Notes), Outcome> {
        let schema = tool.0.body.lowered(format);
        let checked =
            || toolwright_schema::checked(arguments, schema, self.limits.decoding, convert);
        let decoded = catch_unwind(AssertUnwindSafe(checked)).map_err(Outcome::panicked)?;
        decoded.map_err(Outcome::from_refusal)
    }

    /// The tool that `name` means: exactly, or else by the one possible repair.
    pub(crate) fn resolve(&self, name: &str) -> Option<&Tool> {
        self.get(name).or_else(|| {
            let prefixed = ["functions.", "default_api."].map(|prefix| name.strip_prefix(prefix));
            let bare = prefixed.into_iter().flatten().next().unwrap_or(name);
            let recased = || self.get(same_but_for_case(bare, self.iter().map(Tool::name))?);
            self.get(bare).or_else(recased).filter(|_| self.limits.decoding.repairs)
        })
    }

    fn explain_unknown(&self, name: &str) -> String {
        if name == "multi_tool_use.parallel" {
            return format!("{name} is not a tool. Call each tool directly, in a call of its own.");
        }
        let names = || self.iter().map(Tool::name);
        let hint = match did_you_mean(name, names()) {
            hint if !hint.is_empty() => hint,
            _ if (1..=20).contains(&self.len()) => {
                format!(". The tools are: {}.", names().collect::<Vec<_>>().join(", "))
            }
            _ => ".".to_owned(),
        };
        format!("No tool is named {}{hint}", quote(name))
    }
}
