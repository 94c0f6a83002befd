use async_openai::{
    Client, config::OpenAIConfig, error::OpenAIError, types::chat::CreateChatCompletionRequest,
};
use toolwright::{Backend, Error, ErrorKind, EventSink, Format, ModelRequest, Turn};

/// A model behind async-openai's client, which keeps its own keys, proxies and retries.
pub struct AsyncOpenAi {
    pub client: Client<OpenAIConfig>,
    pub model: String,
}

impl Backend for AsyncOpenAi {
    fn provider(&self) -> &str {
        "openai"
    }

    async fn ask(&self, request: &ModelRequest, _: &EventSink) -> Result<Turn, Error> {
        let body = request.to_json(Format::Chat, &self.model)?;
        let body: CreateChatCompletionRequest = serde_json::from_str(&body).map_err(|cause| {
            Error::new(ErrorKind::Config, "the SDK refused the request").with_source(cause)
        })?;
        let response = self.client.chat().create(body).await.map_err(failure)?;
        // The SDK keeps each call's arguments as text, so nothing that the model said is lost.
        Turn::read(Format::Chat, &serde_json::json!(response).to_string())
    }
}

fn failure(cause: OpenAIError) -> Error {
    let kind = match cause {
        OpenAIError::Reqwest(_) => ErrorKind::Connection,
        OpenAIError::JSONDeserialize(..) => ErrorKind::InvalidResponse,
        _ => ErrorKind::Provider,
    };
    Error::new(kind, "the request failed").with_source(cause)
}
