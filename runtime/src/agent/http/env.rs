//! Models by name, with keys and base URLs from the environment.

use std::net::Ipv6Addr;

use reqwest::Url;
use toolwright_schema::text::did_you_mean;

use super::{
    clouds,
    config::{HttpConfig, key_variables},
};
use crate::{
    agent::{model::Model, requests::ollama},
    error::Error,
    formats::Format,
};

struct Provider {
    name: &'static str,
    format: Format,
    /// The first variable that is set wins.
    keys: &'static [&'static str],
    urls: &'static [&'static str],
    base_url: &'static str,
}

const fn provider(
    name: &'static str,
    format: Format,
    keys: &'static [&'static str],
    urls: &'static [&'static str],
    base_url: &'static str,
) -> Provider {
    Provider { name, format, keys, urls, base_url }
}

#[rustfmt::skip]
const PROVIDERS: [Provider; 9] = [
    provider("openai", Format::Responses, &["OPENAI_API_KEY"], &["OPENAI_BASE_URL"], "https://api.openai.com/v1"),
    provider("openai-chat", Format::Chat, &["OPENAI_API_KEY"], &["OPENAI_BASE_URL"], "https://api.openai.com/v1"),
    provider("anthropic", Format::Anthropic, &["ANTHROPIC_API_KEY"], &["ANTHROPIC_BASE_URL"], "https://api.anthropic.com"),
    provider("gemini", Format::Gemini, &["GOOGLE_API_KEY", "GEMINI_API_KEY"], &["GOOGLE_GEMINI_BASE_URL"], "https://generativelanguage.googleapis.com"),
    provider("openrouter", Format::Chat, &["OPENROUTER_API_KEY"], &["OPENROUTER_BASE_URL"], "https://openrouter.ai/api/v1"),
    provider("deepseek", Format::Chat, &["DEEPSEEK_API_KEY"], &["DEEPSEEK_BASE_URL"], "https://api.deepseek.com"),
    provider("mistral", Format::Chat, &["MISTRAL_API_KEY"], &["MISTRAL_BASE_URL"], "https://api.mistral.ai/v1"),
    provider("groq", Format::Chat, &["GROQ_API_KEY"], &["GROQ_BASE_URL"], "https://api.groq.com/openai/v1"),
    provider("ollama", Format::Chat, &["OLLAMA_API_KEY"], &["OLLAMA_BASE_URL", "OLLAMA_HOST"], ollama::BASE_URL),
];

const CLOUDS: [&str; 5] = ["azure", "azure-chat", "vertex", "vertex-anthropic", "bedrock"];

fn on_cloud(cloud: &str, name: &str) -> Result<HttpConfig, Error> {
    let required = |names: &[&str]| {
        first_set(names)
            .ok_or_else(|| Error::config(format!("{cloud} needs {}", names.join(" or "))))
    };
    // The name may be qualified, as in `publishers/anthropic/models/claude-…`.
    let is_claude = cloud == "vertex-anthropic"
        || name.rsplit('/').next().is_some_and(|model| model.starts_with("claude"));
    let name = name.to_owned();
    let (mut config, urls): (_, &[&str]) = match cloud {
        "azure" => {
            (clouds::azure(Format::Responses, &required(&["AZURE_OPENAI_ENDPOINT"])?, name), &[])
        }
        "azure-chat" => {
            (clouds::azure(Format::Chat, &required(&["AZURE_OPENAI_ENDPOINT"])?, name), &[])
        }
        "bedrock" => {
            let region = required(&["AWS_REGION", "AWS_DEFAULT_REGION"])?;
            (
                clouds::bedrock(&region, name),
                &["AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL"],
            )
        }
        _ if is_claude => {
            let project = required(&["ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"])?;
            let location = required(&["CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION"])?;
            (
                clouds::vertex(Format::Anthropic, &project, &location, name),
                &["ANTHROPIC_VERTEX_BASE_URL"],
            )
        }
        _ => {
            let (project, location) =
                (required(&["GOOGLE_CLOUD_PROJECT"])?, required(&["GOOGLE_CLOUD_LOCATION"])?);
            (clouds::vertex(Format::Gemini, &project, &location, name), &["GOOGLE_VERTEX_BASE_URL"])
        }
    };
    first_set(urls).into_iter().for_each(|url| config.move_to(url, false));
    config.api_key = first_set(key_variables(cloud));
    Ok(config)
}

fn by_key(provider: &str, name: &str) -> Result<HttpConfig, Error> {
    let (format, base_url, api_key) = match PROVIDERS.iter().find(|known| known.name == provider) {
        Some(known) => (known.format, known.base_url(), known.key()?),
        None => {
            let prefix = provider.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let base_url = first_set(&[&format!("{prefix}_BASE_URL")]).ok_or_else(|| {
                let hint =
                    did_you_mean(provider, PROVIDERS.iter().map(|known| known.name).chain(CLOUDS));
                Error::config(format!(
                    "`{provider}` is not a known provider, and {prefix}_BASE_URL is not set{hint}"
                ))
            })?;
            (Format::Chat, base_url, first_set(&[&format!("{prefix}_API_KEY")]))
        }
    };
    let provider = Some(provider.to_owned());
    Ok(HttpConfig { base_url, provider, api_key, ..HttpConfig::new(format, name.to_owned()) })
}

/// The first of these variables that is set and not blank.
fn first_set(names: &[&str]) -> Option<String> {
    let values = names.iter().filter_map(|name| std::env::var(name).ok());
    values.map(|value| value.trim().to_owned()).find(|value| !value.is_empty())
}

/// With the feature `agent`.
impl Model {
    /// The model that `provider:name` names, with its key, base URL and proxy from the environment.
    ///
    /// The providers are `openai` (through Responses), `openai-chat`, `anthropic`, `gemini`,
    /// `openrouter`, `deepseek`, `mistral`, `groq` and `ollama`, and the clouds `azure`, `azure-chat`,
    /// `vertex`, `vertex-anthropic` and `bedrock`. Any other, say `acme`, is a server
    /// compatible with Chat Completions at `ACME_BASE_URL`, with `ACME_API_KEY` if it needs one.
    ///
    /// ```
    /// # fn example() -> Result<(), toolwright::Error> {
    /// // The key is read from OPENAI_API_KEY.
    /// let model = toolwright::Model::from_env("openai:gpt-5.5")?.stream(true);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// [`ErrorKind::Config`](crate::ErrorKind::Config), naming the variable that is missing.
    pub fn from_env(model: impl AsRef<str>) -> Result<Self, Error> {
        let parts =
            model.as_ref().split_once(':').map(|(a, b)| (a.trim().to_lowercase(), b.trim()));
        let Some((provider, name)) = parts.filter(|(a, b)| !a.is_empty() && !b.is_empty()) else {
            return Err(Error::config(
                "name a model as `provider:name`, such as `ollama:qwen3:4b`",
            ));
        };
        let is_cloud = CLOUDS.contains(&&*provider);
        let mut config =
            if is_cloud { on_cloud(&provider, name)? } else { by_key(&provider, name)? };
        config.connection.system_proxy = true;
        config.endpoint(false)?;
        Ok(Self::http(config))
    }
}

impl Provider {
    fn key(&self) -> Result<Option<String>, Error> {
        match first_set(self.keys) {
            None if self.name != "ollama" => Err(Error::config(format!(
                "{} needs a key: set {}",
                self.name,
                self.keys.join(" or ")
            ))),
            key => Ok(key),
        }
    }

    fn base_url(&self) -> String {
        let Some(mut given) = first_set(self.urls) else { return self.base_url.to_owned() };
        if self.name == "ollama" {
            given = ollama_url(&given);
        }
        // These providers' own SDKs take an origin, and add the path themselves.
        match (Url::parse(&given), Url::parse(self.base_url)) {
            (Ok(mut url), Ok(usual))
                if url.path() == "/" && matches!(self.name, "mistral" | "groq") =>
            {
                url.set_path(usual.path());
                url.into()
            }
            _ => given,
        }
    }
}

/// `OLLAMA_HOST` can be in quotes, and can lack its scheme, its host or its port.
fn ollama_url(given: &str) -> String {
    let given = given.trim_matches(['"', '\'']).trim();
    if given.contains("://") {
        return given.to_owned();
    }
    let (host, path) = given.split_once('/').unwrap_or((given, ""));
    let host = match host.rsplit_once(':') {
        _ if host.parse::<Ipv6Addr>().is_ok() => format!("[{host}]:11434"),
        Some(("", port)) => format!("127.0.0.1:{port}"),
        Some((_, port)) if !port.ends_with(']') => host.to_owned(),
        _ => format!("{host}:11434"),
    };
    format!("http://{host}/{path}")
}
