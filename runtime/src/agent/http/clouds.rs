//! Models on Azure, Vertex and Bedrock.

use super::config::{HttpConfig, Vertex};
use crate::{agent::model::Model, formats::Format};

/// With the feature `agent`.
impl Model {
    /// A deployment on Azure OpenAI, through Responses. `endpoint` is the resource's, such as
    /// `https://acme.openai.azure.com`.
    ///
    /// It needs an [`api_key`](Self::api_key), or an Entra token from [`credentials`](Self::credentials).
    pub fn azure(endpoint: impl AsRef<str>, deployment: impl Into<String>) -> Self {
        Self::http(azure(Format::Responses, endpoint.as_ref(), deployment.into()))
    }

    /// Like [`azure`](Self::azure), through Chat Completions.
    pub fn azure_chat(endpoint: impl AsRef<str>, deployment: impl Into<String>) -> Self {
        Self::http(azure(Format::Chat, endpoint.as_ref(), deployment.into()))
    }

    /// Gemini on Vertex. `location` is a region such as `europe-west4`, or `global`, `us` or `eu`.
    ///
    /// It needs an OAuth token: from [`credentials`](Self::credentials), or for an hour as the
    /// [`api_key`](Self::api_key).
    pub fn vertex_gemini(
        project: impl AsRef<str>,
        location: impl AsRef<str>,
        name: impl Into<String>,
    ) -> Self {
        Self::http(vertex(Format::Gemini, project.as_ref(), location.as_ref(), name.into()))
    }

    /// Like [`vertex_gemini`](Self::vertex_gemini), for Claude.
    pub fn vertex_anthropic(
        project: impl AsRef<str>,
        location: impl AsRef<str>,
        name: impl Into<String>,
    ) -> Self {
        Self::http(vertex(Format::Anthropic, project.as_ref(), location.as_ref(), name.into()))
    }

    /// A model on Bedrock, through Converse. `name` is the id or the ARN of a model or of an
    /// inference profile.
    ///
    /// It needs a Bedrock [`api_key`](Self::api_key), or SigV4 from [`credentials`](Self::credentials).
    pub fn bedrock(region: impl AsRef<str>, name: impl Into<String>) -> Self {
        Self::http(bedrock(region.as_ref(), name.into()))
    }
}

pub(super) fn azure(format: Format, endpoint: &str, deployment: String) -> HttpConfig {
    let resource =
        endpoint.trim().trim_end_matches('/').trim_end_matches("/v1").trim_end_matches("/openai");
    let provider = if format == Format::Chat { "azure-chat" } else { "azure" };
    let mut config = on_cloud(provider, format, deployment, format!("{resource}/openai/v1"));
    if resource.contains('?') || resource.contains("/openai/") {
        config.flaw = Some("the Azure endpoint must be the resource's alone, such as https://acme.openai.azure.com; give a whole URL to `Model::url`".to_owned());
    }
    config
}

pub(super) fn vertex(format: Format, project: &str, location: &str, name: String) -> HttpConfig {
    let location = location.trim().to_lowercase();
    let host = match &*location {
        "global" => "aiplatform.googleapis.com".to_owned(),
        "us" | "eu" => format!("aiplatform.{location}.rep.googleapis.com"),
        _ => format!("{location}-aiplatform.googleapis.com"),
    };
    HttpConfig {
        flaw: region_flaw(&location)
            .or(project.trim().is_empty().then(|| "the project is blank".to_owned())),
        vertex: Some(Vertex { project: project.trim().to_owned(), location }),
        ..on_cloud("vertex", format, name, format!("https://{host}"))
    }
}

pub(super) fn bedrock(region: &str, name: String) -> HttpConfig {
    let region = region.trim().to_lowercase();
    let base_url = format!("https://bedrock-runtime.{region}.amazonaws.com");
    HttpConfig {
        flaw: region_flaw(&region),
        ..on_cloud("bedrock", Format::Converse, name, base_url)
    }
}

fn on_cloud(provider: &str, format: Format, name: String, base_url: String) -> HttpConfig {
    let provider = Some(provider.to_owned());
    HttpConfig { provider, base_url, needs_credentials: true, ..HttpConfig::new(format, name) }
}

/// A region becomes part of a host's name, where a dot or a slash would send the token elsewhere.
fn region_flaw(region: &str) -> Option<String> {
    let is_name =
        !region.is_empty() && region.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    (!is_name)
        .then(|| format!("{} is not the name of a region", toolwright_schema::text::quote(region)))
}
