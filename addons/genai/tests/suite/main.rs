//! genai's real client with our tools.

#[path = "../../../rig/tests/suite/common/mod.rs"]
mod common;
mod responses;

use std::error::Error;

use common::{Endpoint, PROMPT};
use futures_util::StreamExt;
use genai::{
    Client, ModelIden, ServiceTarget,
    adapter::AdapterKind,
    chat::{ChatOptions, ChatRequest, ChatStreamEvent, StreamEnd},
    resolver::{self, AuthData},
};
use toolwright::{Format, Registry};
use toolwright_genai::RegistryTools;

fn target(Endpoint { format, url, .. }: &Endpoint) -> ServiceTarget {
    let adapter = match format {
        Format::Chat => AdapterKind::OpenAI,
        Format::Responses => AdapterKind::OpenAIResp,
        Format::Anthropic => AdapterKind::Anthropic,
        _ => AdapterKind::Gemini,
    };
    ServiceTarget {
        endpoint: resolver::Endpoint::from_owned(format!("{url}/v1/")),
        auth: AuthData::from_single("key"),
        model: ModelIden::new(adapter, "m"),
    }
}

async fn stream_to_end(
    endpoint: &Endpoint,
    request: ChatRequest,
    options: &ChatOptions,
) -> Result<StreamEnd, Box<dyn Error>> {
    let response = Client::new()?.exec_chat_stream(target(endpoint), request, Some(options)).await;
    let mut events = response?.stream;
    while let Some(event) = events.next().await {
        if let ChatStreamEvent::End(end) = event? {
            return Ok(end);
        }
    }
    Err("the stream has no end".into())
}

async fn run_loop(registry: &Registry, endpoint: &Endpoint) -> Result<String, Box<dyn Error>> {
    let tools = RegistryTools::new(registry, endpoint.format);
    let mut request = ChatRequest::from_user(PROMPT).with_tools(tools.definitions());
    let options = ChatOptions::default().with_capture_content(true).with_capture_tool_calls(true);
    for _ in 0..10 {
        let turn = if endpoint.streams {
            let end = stream_to_end(endpoint, request.clone(), &options).await?;
            tools.run_streamed(&end, &mut request.messages).await?
        } else {
            let response =
                Client::new()?.exec_chat(target(endpoint), request.clone(), None).await?;
            tools.run(&response, &mut request.messages).await?
        };
        if turn.is_final() {
            return Ok(turn.text().to_owned());
        }
    }
    Err("the model never answered".into())
}

async fn converse(registry: &Registry, endpoint: &Endpoint) -> Result<String, String> {
    run_loop(registry, endpoint).await.map_err(|error| format!("{error:?}"))
}
