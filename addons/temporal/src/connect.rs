//! Reaches Temporal's server.

use temporalio_client::{Client, ClientOptions, Connection, ConnectionOptions, TlsOptions, Url};
use toolwright::{Error, ErrorKind};

/// Connects to a namespace at a URL such as `http://127.0.0.1:7233`. An `https` URL uses TLS
/// with the system's roots. For a key or a certificate of your own, build the client with [`temporalio_client`] instead.
///
/// # Errors
/// [`ErrorKind::Config`] for a URL that cannot be used, and [`ErrorKind::Connection`] if no server
/// answers there.
pub async fn connect(url: &str, namespace: &str) -> Result<Client, Error> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| {
        Error::new(
            ErrorKind::Config,
            "Temporal's address must be a URL such as http://127.0.0.1:7233",
        )
    })?;
    let origin = url.origin().ascii_serialization();
    let unreachable =
        || Error::new(ErrorKind::Connection, format!("cannot reach Temporal at {origin}"));
    let tls = (url.scheme() == "https").then(|| TlsOptions::builder().build());
    let connection =
        Connection::connect(ConnectionOptions::new(url).maybe_tls_options(tls).build()).await;
    let connection = connection.map_err(|cause| unreachable().with_source(cause))?;
    Client::new(connection, ClientOptions::new(namespace).build())
        .map_err(|cause| unreachable().with_source(cause))
}
