//! HTTP requests, with a bearer token that is fetched again when the server refuses it.

use std::{collections::HashMap, error::Error, io, sync::Arc};

use futures_util::future::BoxFuture;
use http::{HeaderName, HeaderValue, StatusCode};
use reqwest::RequestBuilder;
use rmcp::{
    model::ClientJsonRpcMessage,
    transport::{
        common::client_side_sse::BoxedSseResponse,
        streamable_http_client::{StreamableHttpClient, StreamableHttpPostResponse},
    },
};
use tokio::sync::Mutex;

use super::{
    failure::{HttpError, NoToken},
    post::{post, readable_events},
    secrets::ServerSecrets,
};

pub(super) type FetchToken =
    Arc<dyn Fn() -> BoxFuture<'static, Result<String, Box<dyn Error + Send + Sync>>> + Send + Sync>;
type Headers = HashMap<HeaderName, HeaderValue>;

#[derive(Clone)]
pub(super) struct HttpClient {
    http: reqwest::Client,
    fetch_token: Option<FetchToken>,
    token: Arc<Mutex<Option<String>>>,
    secrets: ServerSecrets,
}

impl HttpClient {
    pub fn new(
        headers: &[(String, String)],
        fetch_token: Option<FetchToken>,
        secrets: ServerSecrets,
    ) -> io::Result<Self> {
        let mut checked = http::HeaderMap::new();
        for (name, value) in headers {
            let invalid =
                || io::Error::new(io::ErrorKind::InvalidInput, format!("invalid header {name:?}"));
            let mut value = HeaderValue::try_from(value.trim()).map_err(|_| invalid())?;
            value.set_sensitive(true);
            checked.insert(HeaderName::try_from(name).map_err(|_| invalid())?, value);
        }
        let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let http = http.default_headers(checked).build().map_err(io::Error::other)?;
        Ok(Self { http, fetch_token, token: Arc::default(), secrets })
    }

    /// The current token. Requests that were refused with the same one share a single fetch.
    async fn token(&self, refused: Option<&String>) -> Result<Option<String>, HttpError> {
        let Some(fetch) = &self.fetch_token else { return Ok(None) };
        let mut current = self.token.lock().await;
        if current.as_ref() == refused {
            let fetched = fetch().await.map_err(|cause| {
                let cause = self.secrets.scrub(&cause.to_string());
                tracing::warn!(cause, "no bearer token could be fetched for the MCP server");
                io::Error::other(NoToken("the callback for the bearer token failed"))
            })?;
            let token = fetched.trim_start_matches('\u{feff}').trim();
            if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
                let reason =
                    "the bearer token is empty, or has a space or a character beyond ASCII";
                return Err(io::Error::other(NoToken(reason)).into());
            }
            self.secrets.edit().add(token);
            *current = Some(token.to_owned());
        }
        Ok(current.clone())
    }

    /// A request that got 401 did not run, so it is safe to send again.
    async fn authorized<T, F>(&self, send: impl Fn(Option<String>) -> F) -> Result<T, HttpError>
    where
        F: Future<Output = Result<T, HttpError>>,
    {
        let known = self.token.lock().await.clone();
        let token = if known.is_some() { known } else { self.token(None).await? };
        let refusal = match send(token.clone()).await {
            Err(error) if token.is_some() && is_unauthorized(&error) => error,
            result => return result,
        };
        let fresh = self.token(token.as_ref()).await?;
        if fresh == token { Err(refusal) } else { send(fresh).await }
    }
}

fn is_unauthorized(error: &HttpError) -> bool {
    match error {
        HttpError::AuthRequired(_) => true,
        HttpError::Client(error) => error.status() == Some(StatusCode::UNAUTHORIZED),
        HttpError::HttpStatus(error) => error.status == StatusCode::UNAUTHORIZED,
        _ => false,
    }
}

impl StreamableHttpClient for HttpClient {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, HttpError> {
        let send = |token: Option<String>| {
            let request = self.http.post(&*uri).headers(headers.clone().into_iter().collect());
            let request = token.into_iter().fold(request, RequestBuilder::bearer_auth);
            post(request, &message, session.as_deref())
        };
        self.authorized(send).await
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), HttpError> {
        let delete =
            |token| self.http.delete_session(uri.clone(), session.clone(), token, headers.clone());
        self.authorized(delete).await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<BoxedSseResponse, HttpError> {
        let get = |token| {
            let (uri, session) = (uri.clone(), session.clone());
            self.http.get_stream(uri, session, last_event.clone(), token, headers.clone())
        };
        self.authorized(get).await.map(readable_events)
    }
}
