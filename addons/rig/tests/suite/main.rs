//! rig's real agent with our tools, and rig's tools in our registry.

mod agent;
mod common;
mod import;

use common::{Endpoint, PROMPT};
use futures_util::StreamExt;
use rig::{
    Agent, AgentBuilder,
    agent::MultiTurnStreamItem,
    providers::{anthropic::AnthropicConfig, gemini::GeminiConfig, openai::OpenAIConfig},
};
use toolwright::{Format, Registry};
use toolwright_rig::AgentBuilderExt;

/// An agent without tools, whose model is strict where rig has the switch.
fn builder(Endpoint { format, url, .. }: &Endpoint) -> AgentBuilder {
    macro_rules! strict {
        ($model:expr) => {{
            let mut model = $model;
            model.wire = model.wire.with_strict_tools();
            AgentBuilder::new(model)
        }};
    }
    let openai = OpenAIConfig::new("key").with_base_url(format!("{url}/v1")).client();
    let builder = match format {
        Format::Chat => strict!(openai.chat("m")),
        Format::Responses => strict!(openai.responses("m")),
        Format::Anthropic => {
            strict!(AnthropicConfig::new("key").with_base_url(url).client().completion("m"))
        }
        _ => {
            AgentBuilder::new(GeminiConfig::new("key").with_base_url(url).client().completion("m"))
        }
    };
    builder.max_tokens(200).default_max_turns(10)
}

async fn answer(agent: Agent, endpoint: &Endpoint) -> Result<String, String> {
    let run = agent.prompt(PROMPT).tool_concurrency(8);
    if !endpoint.streams {
        return run.await.map(|reply| reply.output().to_owned()).map_err(|error| error.to_string());
    }
    let mut items = run.stream();
    while let Some(item) = items.next().await {
        if let MultiTurnStreamItem::FinalResponse(reply) =
            item.map_err(|error| error.to_string())?
        {
            return Ok(reply.output().to_owned());
        }
    }
    Err("the stream has no final response".to_owned())
}

async fn converse(registry: &Registry, endpoint: &Endpoint) -> Result<String, String> {
    answer(builder(endpoint).registry(registry, endpoint.format).build(), endpoint).await
}
