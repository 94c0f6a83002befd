//! Builds the HTTP client.

use std::time::Duration;

use reqwest::{Certificate, Client, Proxy, Url, redirect::Policy};

use crate::error::{Error, causes::with_causes};

#[derive(Clone, Default)]
pub(super) struct Connection {
    pub proxy: Option<String>,
    pub system_proxy: bool,
    pub root_certificates: Vec<Vec<u8>>,
    pub timeout: Duration,
}

/// Building a client reads the system's certificates, which would stall the runtime's thread.
pub(super) async fn connect(mut connection: Connection, url: &Url) -> Result<Client, Error> {
    // A company's proxy cannot reach this machine's loopback.
    connection.system_proxy &= !is_local(url);
    let needs_tls = url.scheme() == "https";
    let built = tokio::task::spawn_blocking(move || match build(&connection, true) {
        // A small container has no certificates, and plain HTTP needs none.
        Err(_) if !needs_tls => build(&connection, false),
        built => built,
    });
    let built = built.await;
    built.map_err(|cause| Error::config(format!("no HTTP client: {cause}")))?
}

pub(super) fn is_local(url: &Url) -> bool {
    matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]" | "0.0.0.0"))
}

fn build(connection: &Connection, with_system_roots: bool) -> Result<Client, Error> {
    // Other redirects would turn the POST into a GET, or carry the key to another host.
    let redirects = Policy::custom(|next| {
        let same_origin = next.previous().iter().all(|url| url.origin() == next.url().origin());
        let follows =
            same_origin && matches!(next.status().as_u16(), 307 | 308) && next.previous().len() < 5;
        if follows { next.follow() } else { next.stop() }
    });
    let mut builder = Client::builder()
        .user_agent(concat!("toolwright/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(connection.timeout)
        .redirect(redirects);
    builder = match &connection.proxy {
        Some(url) => {
            builder.proxy(Proxy::all(url).map_err(|_| Error::config("the proxy URL is not valid"))?)
        }
        None if connection.system_proxy => builder,
        None => builder.no_proxy(),
    };
    if !with_system_roots {
        builder = builder.tls_certs_only([]);
    }
    for pem in &connection.root_certificates {
        let roots = Certificate::from_pem_bundle(pem).ok().filter(|roots| !roots.is_empty());
        builder = builder.tls_certs_merge(
            roots.ok_or_else(|| Error::config("the root certificate is not PEM"))?,
        );
    }
    builder
        .build()
        .map_err(|cause| Error::config(format!("no HTTP client: {}", with_causes(&cause))))
}
