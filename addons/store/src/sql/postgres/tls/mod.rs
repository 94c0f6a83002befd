//! Opens connections with as much TLS as `sslmode` asks for.

mod verifier;

use std::{env, path::PathBuf, sync::Arc};

use deadpool_postgres::{
    Connect,
    tokio_postgres::{
        self, Client, Config,
        config::{Host, SslMode},
        error::SqlState,
    },
};
use futures_util::future::BoxFuture;
use rustls::{
    ClientConfig,
    crypto::{CryptoProvider, aws_lc_rs},
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    version::TLS13,
};
use tokio::task::JoinHandle;
use tokio_postgres_rustls::MakeRustlsConnect;
use toolwright::Error;

use self::verifier::Verifier;
use super::url_error::refused;

/// The `sslrootcert` that stands for the operating system's roots.
const SYSTEM: &str = "system";

/// libpq's `sslmode`, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

/// What a URL says about TLS.
#[derive(Default)]
pub(super) struct Tls {
    pub mode: Option<Mode>,
    /// Prisma's way to ask for `verify-full`.
    pub is_strict: bool,
    pub roots: Option<String>,
    pub certificate: Option<String>,
    pub key: Option<String>,
    pub hides_name: bool,
    pub needs_version_1_3: bool,
}

impl Tls {
    fn mode(&self) -> Result<Mode, Error> {
        match (self.mode, self.roots.as_deref()) {
            (Some(Mode::Disable), _) => Ok(Mode::Disable),
            _ if self.is_strict => Ok(Mode::VerifyFull),
            (None | Some(Mode::VerifyFull), Some(SYSTEM)) => Ok(Mode::VerifyFull),
            // Anyone can get a certificate from a public authority, for some name.
            (_, Some(SYSTEM)) => Err(refused("needs sslmode=verify-full with sslrootcert=system")),
            (mode, _) => Ok(mode.unwrap_or(Mode::Prefer)),
        }
    }

    /// The certificates that vouch for the server, or `None` if it is not checked.
    fn roots(&self, mode: Mode) -> Result<Option<Vec<CertificateDer<'static>>>, Error> {
        let usual = || Some(env::home_dir()?.join(".postgresql/root.crt")).filter(|it| it.exists());
        match self.roots.as_ref().map(PathBuf::from).or_else(usual) {
            Some(file) if file.as_os_str() != SYSTEM => certificates(file, "sslrootcert").map(Some),
            _ if mode == Mode::VerifyFull => {
                Ok(Some(rustls_native_certs::load_native_certs().certs))
            }
            _ if mode == Mode::VerifyCa => Err(refused("needs an `sslrootcert` for verify-ca")),
            _ => Ok(None),
        }
    }

    fn client_config(&self, mode: Mode) -> Result<ClientConfig, Error> {
        let unusable = |cause| refused("has TLS settings that cannot be used").with_source(cause);
        let provider = CryptoProvider::get_default().cloned();
        let provider = provider.unwrap_or_else(|| Arc::new(aws_lc_rs::default_provider()));
        let roots = if mode == Mode::Disable { None } else { self.roots(mode)? };
        let verifier = Verifier::new(&provider, roots, mode == Mode::VerifyFull);
        let versions = if self.needs_version_1_3 { &[&TLS13] } else { rustls::DEFAULT_VERSIONS };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(versions)
            .map_err(unusable)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match (&self.certificate, &self.key) {
            (Some(certificate), Some(key)) if mode != Mode::Disable => {
                let key = PrivateKeyDer::from_pem_file(key)
                    .map_err(|_| refused("names an `sslkey` that is no readable key in PEM"))?;
                let chain = certificates(certificate.into(), "sslcert")?;
                builder.with_client_auth_cert(chain, key).map_err(unusable)?
            }
            (Some(_), None) | (None, Some(_)) => {
                return Err(refused(
                    "needs `sslcert` and `sslkey` together; an authority goes in `sslrootcert`",
                ));
            }
            _ => builder.with_no_client_auth(),
        };
        config.enable_sni = !self.hides_name;
        // A server demands this where TLS begins at once, with `sslnegotiation=direct`.
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(config)
    }
}

fn certificates(file: PathBuf, parameter: &str) -> Result<Vec<CertificateDer<'static>>, Error> {
    let unusable = |why| refused(&format!("names an `{parameter}` that {why}"));
    let text =
        std::fs::read(file).map_err(|cause| unusable("cannot be read").with_source(cause))?;
    let all: Option<Vec<_>> = CertificateDer::pem_slice_iter(&text).map(Result::ok).collect();
    all.filter(|all| !all.is_empty()).ok_or_else(|| unusable("is no certificate in PEM"))
}

pub(super) struct Connector {
    tls: MakeRustlsConnect,
    first: SslMode,
    /// What to try if the server refuses `first`.
    second: Option<SslMode>,
}

impl Connector {
    pub fn new(tls: &Tls, config: &Config) -> Result<Self, Error> {
        // A Unix socket has no TLS, whatever the mode.
        let is_local = config.get_hostaddrs().is_empty()
            && !config.get_hosts().iter().any(|host| matches!(host, Host::Tcp(_)));
        let mode = if is_local { Mode::Disable } else { tls.mode()? };
        let (first, second) = match mode {
            Mode::Disable => (SslMode::Disable, None),
            Mode::Allow => (SslMode::Disable, Some(SslMode::Prefer)),
            Mode::Prefer => (SslMode::Prefer, Some(SslMode::Disable)),
            Mode::Require | Mode::VerifyCa | Mode::VerifyFull => (SslMode::Require, None),
        };
        Ok(Self { tls: MakeRustlsConnect::new(tls.client_config(mode)?), first, second })
    }

    async fn open(&self, mut config: Config, mode: SslMode) -> Connected {
        let (client, connection) = config.ssl_mode(mode).connect(self.tls.clone()).await?;
        let task = tokio::spawn(async move {
            if let Err(error) = connection.await {
                tracing::warn!(%error, "a connection to PostgreSQL broke");
            }
        });
        Ok((client, task))
    }
}

type Connected = Result<(Client, JoinHandle<()>), tokio_postgres::Error>;

impl Connect for Connector {
    fn connect(&self, config: &Config) -> BoxFuture<'_, Connected> {
        let config = config.clone();
        Box::pin(async move {
            match (self.open(config.clone(), self.first).await, self.second) {
                (Err(refusal), Some(second)) if is_about_tls(&refusal) => self
                    .open(config, second)
                    .await
                    .map_err(|next| if is_about_tls(&next) { refusal } else { next }),
                (first, _) => first,
            }
        })
    }
}

/// The handshake failed, or a rule of the server or its pooler is against this kind of connection.
fn is_about_tls(error: &tokio_postgres::Error) -> bool {
    let cause = std::error::Error::source(error).and_then(|it| it.downcast_ref::<std::io::Error>());
    let rules = [SqlState::INVALID_AUTHORIZATION_SPECIFICATION, SqlState::PROTOCOL_VIOLATION];
    error.code().is_some_and(|code| rules.contains(code))
        || cause.and_then(|it| it.get_ref()).is_some_and(|it| it.is::<rustls::Error>())
}
