//! A request as the JSON body of one format.

use std::{borrow::Cow, sync::PoisonError};

use serde_json::{Value, value::RawValue};

use super::request::{ModelRequest, WrittenBody};
use crate::{
    agent::{
        fingerprint::fingerprint,
        prefixes::drop_bound_blocks,
        requests::{
            api::Api,
            api_of,
            files::Files,
            request::{Omitted, Recipient, Request, ToolChoice},
            tools,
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
    #[cfg_attr(not(feature = "agent"), expect(dead_code, reason = "only HTTP reads it"))]
    pub has: Parts,
}

/// The parts of a body that a server may refuse.
#[cfg_attr(not(feature = "agent"), expect(dead_code, reason = "only HTTP reads it"))]
pub(in crate::agent) struct Parts {
    pub strict_schemas: bool,
    pub tool_search: bool,
    /// Some PDFs became a note, since the provider takes only so many.
    pub surplus_pdfs: bool,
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
        let recipient =
            Recipient { format, model, provider, host: "", origin: &origin, is_ollama: false };
        let omitted = Omitted { strict: !self.is_strict(), ..Omitted::default() };
        let body = self.body(api_of(format)?, recipient, &omitted)?;
        *self.custom.last_body.lock().unwrap_or_else(PoisonError::into_inner) =
            Some(WrittenBody { origin, model: model.to_owned(), prefix: body.prefix });
        Ok(body.json)
    }

    pub(in crate::agent) fn body(
        &self,
        api: &Api,
        recipient: Recipient<'_>,
        omitted: &Omitted,
    ) -> Result<Body, Error> {
        let surplus = api.max_pdfs.map_or_else(Vec::new, |most| {
            Files::of(self.history(), recipient.model).surplus_pdfs(&omitted.attachments, most)
        });
        let attachments = [&omitted.attachments[..], &surplus].concat();
        let omitted = &Omitted { attachments, ..*omitted };
        let definitions = tools::define(&self.tools, self.history(), &recipient, omitted);
        let streams_eagerly =
            recipient.format == Format::Anthropic && self.is_streamed() && !omitted.extras;
        // Ollama has no choice of none.
        let is_toolless = recipient.is_ollama && self.tool_choice == ToolChoice::None;
        let tools = tools::to_text(&definitions, streams_eagerly)
            .filter(|_| !self.tools.is_empty() && !is_toolless);
        let prefix =
            (api.tracks_prefix)(&recipient).then(|| self.prefix_with(tools.as_deref(), omitted));
        let mut history = Cow::Borrowed(self.history());
        if prefix.as_ref().is_some_and(|prefix| self.prefixes.differ(recipient.format, prefix)) {
            drop_bound_blocks(history.to_mut(), recipient.format);
        }
        let request = Request {
            to: recipient,
            instructions: &self.instructions,
            history: &history,
            tools: tools.as_deref(),
            tool_names: definitions.iter().map(|tool| tool.name()).collect(),
            choice: &self.tool_choice,
            omitted,
            stream: self.is_streamed(),
            parallel_calls: self.options.parallel_calls,
            max_output_tokens: self.options.max_output_tokens,
            temperature: self.options.temperature,
            context_tokens: self.options.context_tokens,
            extra: &self.options.body_fields,
        };
        let json = request
            .to_json((api.body)(&request), api.tools_inside, api.history_key, api.history)
            .map_err(|cause| Error::config(cause.to_string()))?;
        let is_strict_as_a_whole = !omitted.strict && api.is_strict_as_a_whole;
        let has = Parts {
            strict_schemas: definitions.iter().any(|tool| is_strict_as_a_whole || tool.is_strict()),
            tool_search: definitions.iter().any(|tool| tool.is_deferred()),
            surplus_pdfs: !surplus.is_empty(),
        };
        Ok(Body { json, prefix, has })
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
