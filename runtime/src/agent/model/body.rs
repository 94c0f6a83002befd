//! A request as the JSON body of one format.

use std::{borrow::Cow, sync::PoisonError};

use serde_json::{Value, value::RawValue};

use super::request::{ModelRequest, WrittenBody};
use crate::{
    agent::{
        fingerprint::fingerprint,
        message::Message,
        requests::{
            api_of,
            request::{Omitted, Recipient, Request},
        },
    },
    error::Error,
    formats::Format,
    message::key::random_key,
};

pub(in crate::agent) struct Body {
    pub json: String,
    /// A fingerprint of what comes before the history, where the format binds thinking to it.
    pub prefix: Option<String>,
    #[cfg_attr(not(feature = "agent"), expect(dead_code))]
    pub has_strict_schemas: bool,
    #[cfg_attr(not(feature = "agent"), expect(dead_code))]
    pub has_tool_search: bool,
}

impl ModelRequest {
    /// The request's body in `format`, for the model of this name, with the options of the `Model`.
    ///
    /// Read the response with [`Turn::read`](crate::Turn::read) or an
    /// [`Assembler`](crate::Assembler) of the same format. The request remembers the last body
    /// that it wrote, so that the signatures in the response go back with the next one.
    ///
    /// # Errors
    /// [`ErrorKind::Config`](crate::ErrorKind::Config) for [`Format::Mcp`], which has no models.
    pub fn to_json(&self, format: Format, model: &str) -> Result<String, Error> {
        let provider = &self.custom.provider;
        let origin = fingerprint(&format!("{format} custom {provider}"));
        let recipient = Recipient { format, model, provider, host: "", origin: &origin };
        let body =
            self.body(recipient, &Omitted { strict: !self.is_strict(), ..Omitted::default() })?;
        *self.custom.last_body.lock().unwrap_or_else(PoisonError::into_inner) =
            Some(WrittenBody { origin, model: model.to_owned(), prefix: body.prefix });
        Ok(body.json)
    }

    pub(in crate::agent) fn body(
        &self,
        recipient: Recipient<'_>,
        omitted: &Omitted,
    ) -> Result<Body, Error> {
        let api = api_of(recipient.format)?;
        let mut definitions = self.tools.define(recipient.format, !omitted.tool_search);
        if omitted.strict {
            definitions = definitions.without_strict();
        }
        let is_strict_as_a_whole = !omitted.strict && api.is_strict_as_a_whole;
        let has_strict_schemas =
            definitions.iter().any(|tool| is_strict_as_a_whole || tool.is_strict());
        let tools =
            serde_json::value::to_raw_value(&definitions).ok().filter(|_| !self.tools.is_empty());
        let prefix = api.tracks_prefix.then(|| self.prefix_with(tools.as_deref(), omitted));
        let mut history = Cow::Borrowed(self.history());
        if prefix.is_some() && prefix != self.prefix {
            drop_bound_blocks(history.to_mut());
        }
        let request = Request {
            to: recipient,
            instructions: &self.instructions,
            history: &history,
            tools: tools.as_deref(),
            choice: &self.tool_choice,
            omitted,
            stream: self.is_streamed(),
            parallel_calls: self.options.parallel_calls,
            max_output_tokens: self.options.max_output_tokens,
            temperature: self.options.temperature,
            extra: &self.options.body_fields,
        };
        let json = request
            .to_json((api.body)(&request), api.tools_inside, api.history_key, api.history)
            .map_err(|cause| Error::config(cause.to_string()))?;
        let has_tool_search = definitions.iter().any(|tool| tool.is_deferred());
        Ok(Body { json, prefix, has_strict_schemas, has_tool_search })
    }

    fn prefix_with(&self, tools: Option<&RawValue>, omitted: &Omitted) -> String {
        // Nothing says that the next request will have the same history, so no prefix may match.
        if self.is_history_replaced {
            return random_key();
        }
        let fields = &self.options.body_fields;
        let extra: Value =
            ["tools", "system"].iter().filter_map(|key| fields.get(*key).cloned()).collect();
        // Leaving out an attachment changes the history.
        let (tools, left_out) = (tools.map_or("", RawValue::get), omitted.attachments.concat());
        fingerprint(&format!("{tools}{extra}{}{left_out}", self.instructions))
    }
}

/// Drops the blocks that are bound to all that came before them, such as Anthropic's thinking.
pub(in crate::agent) fn drop_bound_blocks(history: &mut [Message]) {
    for message in history {
        if let Message::Assistant(turn) = message
            && let Ok(api) = api_of(turn.format)
            && api.tracks_prefix
        {
            (api.drop_bound_thinking)(&mut turn.native);
        }
    }
}
