//! Headers that are made afresh for each attempt, such as a token that expires or a signature.

use std::{fmt, sync::Arc};

use futures_util::future::BoxFuture;

use crate::{agent::model::Model, cause::BoxError};

pub(super) type CredentialsHook = Arc<
    dyn Fn(HttpRequest) -> BoxFuture<'static, Result<Vec<(String, String)>, BoxError>>
        + Send
        + Sync,
>;

/// A request that is about to be sent, as [`Model::credentials`] sees it.
#[derive(Clone)]
pub struct HttpRequest {
    pub(super) url: String,
    pub(super) body: String,
}

impl HttpRequest {
    /// The HTTP method, which is `POST` for every format.
    pub fn method(&self) -> &str {
        "POST"
    }

    /// The whole URL, as it is sent.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The body, as it is sent.
    pub fn body(&self) -> &[u8] {
        self.body.as_bytes()
    }
}

/// Shows nothing, since a URL can hold a secret and a body holds the prompts.
impl fmt::Debug for HttpRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpRequest").finish_non_exhaustive()
    }
}

/// With the feature `agent`.
impl Model {
    /// Asks `hook` for headers before each attempt, retries included: for a token that expires, or a
    /// signature of the request. The hook does its own caching.
    ///
    /// The headers replace any of the same name, and are kept out of errors as a key is. If the hook
    /// fails, nothing is sent, and the error is
    /// [`ErrorKind::Authentication`](crate::ErrorKind::Authentication).
    ///
    /// ```
    /// # async fn current_token() -> std::io::Result<String> { Ok(String::new()) }
    /// let model = toolwright::Model::vertex_gemini("my-project", "global", "gemini-3.8-flash")
    ///     .credentials(|_request| async {
    ///         Ok([("authorization", format!("Bearer {}", current_token().await?))])
    ///     });
    /// ```
    #[must_use]
    pub fn credentials<F, R, H, N, V>(self, hook: F) -> Self
    where
        F: Fn(HttpRequest) -> R + Send + Sync + 'static,
        R: Future<Output = Result<H, Box<dyn std::error::Error + Send + Sync>>> + Send + 'static,
        H: IntoIterator<Item = (N, V)>,
        N: Into<String>,
        V: Into<String>,
    {
        let hook: CredentialsHook = Arc::new(move |request| {
            let headers = hook(request);
            Box::pin(async move {
                Ok(headers
                    .await?
                    .into_iter()
                    .map(|(name, value)| (name.into(), value.into()))
                    .collect())
            })
        });
        self.with_config(|config| config.credentials = Some(hook))
    }
}
