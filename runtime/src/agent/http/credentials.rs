//! Headers that are made afresh for each attempt, such as a token that expires or a signature.

use std::{fmt, sync::Arc};

use futures_util::future::BoxFuture;

use crate::message::BoxError;

pub(super) type CredentialsHook = Arc<
    dyn Fn(HttpRequest) -> BoxFuture<'static, Result<Vec<(String, String)>, BoxError>>
        + Send
        + Sync,
>;

/// A request that is about to be sent, as [`Model::credentials`](crate::Model::credentials) sees it.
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
