//! Reads the URLs that libpq and managed databases use.
//!
//! No error quotes the URL, since a password that is not escaped can reach into any part of it.

use std::{env, num::NonZeroU16};

use deadpool_postgres::tokio_postgres::Config;
use percent_encoding::percent_decode_str;
use toolwright::Error;

use super::{
    tls::{Mode, Tls},
    url_error::refused,
};

/// The parameters that tokio-postgres reads.
const PASSED_ON: &[&str] = &[
    "application_name",
    "channel_binding",
    "connect_timeout",
    "dbname",
    "hostaddr",
    "keepalives",
    "keepalives_idle",
    "keepalives_interval",
    "keepalives_retries",
    "load_balance_hosts",
    "options",
    "password",
    "sslnegotiation",
    "target_session_attrs",
    "tcp_user_timeout",
    "user",
];

/// These tune other drivers, and have no bearing on where the data goes or how it is protected.
const IGNORED: &[&str] = &[
    "client_encoding",
    "default_query_exec_mode",
    "fallback_application_name",
    "max_connection_lifetime",
    "max_idle_connection_lifetime",
    "pgbouncer",
    "pool",
    "pool_mode",
    "pool_timeout",
    "prepareThreshold",
    "prepared_statements",
    "single_use_connections",
    "socket_timeout",
    "sslcompression",
    "statement-cache-capacity",
    "statement_cache_size",
    "supa",
    "uselibpqcompat",
    "workaround",
];

#[derive(Default)]
pub(super) struct Settings {
    pub config: Config,
    pub tls: Tls,
    pub schema: Option<String>,
    pub pool_size: Option<NonZeroU16>,
}

impl Settings {
    pub fn read(url: &str) -> Result<Self, Error> {
        let url = url.trim_start_matches('\u{feff}').trim();
        let rest = url.strip_prefix("postgres://").or(url.strip_prefix("postgresql://"));
        let rest = rest.ok_or_else(|| refused("must begin with postgres:// or postgresql://"))?;
        let (address, query) = split_query(rest);
        // tokio-postgres ends the password at the first `@` of the whole URL.
        let escaped = |text: &str| text.replace('@', "%40");
        let (login, address) = match address.rsplit_once('@') {
            Some((login, rest)) => (format!("{}@", escaped(login)), rest),
            None => (String::new(), address),
        };
        let (servers, database) = address.split_once('/').unwrap_or((address, ""));

        let mut settings = Self::default();
        for (variable, name) in [("PGSSLMODE", "sslmode"), ("PGSSLROOTCERT", "sslrootcert")] {
            if let Some(value) = env::var(variable).ok().filter(|value| !value.is_empty()) {
                settings
                    .set(name, &value)
                    .map_err(|why| refused(&format!("with {variable} {why}")))?;
            }
        }
        let (mut passed_on, mut hosts, mut ports) = (Vec::new(), Vec::new(), Vec::new());
        for (place, pair) in (1..).zip(query.split('&')).filter(|(_, pair)| !pair.is_empty()) {
            let unknown = || {
                refused(&format!(
                    "has an unknown parameter in place {place}; in a password, write `&` as %26"
                ))
            };
            let (name, value) = pair.split_once('=').ok_or_else(unknown)?;
            let name = if name == "keepalives_count" { "keepalives_retries" } else { name };
            if let "host" | "port" = name {
                if name == "host" { &mut hosts } else { &mut ports }.extend(value.split(','));
            } else if PASSED_ON.contains(&name) {
                passed_on.push(format!("{name}={}", escaped(value)));
            } else {
                let value = percent_decode_str(value).decode_utf8();
                let value = value.map_err(|_| refused("has a parameter that is not UTF-8"))?;
                settings.set(name, &value).map_err(refused)?.then_some(()).ok_or_else(unknown)?;
            }
        }
        let servers = server_parameters(servers, hosts, ports);
        passed_on.extend(
            servers.map(|(name, value)| format!("{name}={}", escaped(value).replace('&', "%26"))),
        );
        // Its errors name only the parameters above, and never a value.
        let config = format!("postgres://{login}/{database}?{}", passed_on.join("&")).parse();
        settings.config = config.map_err(|cause| refused("cannot be used").with_source(cause))?;
        // Prisma names the authority in `sslcert`. A client's certificate would have a key.
        if let Tls { key: None, roots: roots @ None, certificate: lone @ Some(_), mode, .. } =
            &mut settings.tls
        {
            *roots = lone.take();
            mode.get_or_insert(Mode::Require);
        }
        // TLS needs a name for the server.
        if settings.config.get_hosts().is_empty() {
            for address in settings.config.get_hostaddrs().to_vec() {
                settings.config.host(address.to_string());
            }
        }
        Ok(settings)
    }

    /// Whether the parameter is known.
    fn set(&mut self, name: &str, value: &str) -> Result<bool, &'static str> {
        let (tls, text) = (&mut self.tls, (!value.is_empty()).then(|| value.to_owned()));
        match (name, value) {
            ("sslmode" | "ssl", "disable") => tls.mode = Some(Mode::Disable),
            ("sslmode" | "ssl", "allow") => tls.mode = Some(Mode::Allow),
            ("sslmode" | "ssl", "prefer") => tls.mode = Some(Mode::Prefer),
            ("sslmode" | "ssl", "require" | "no-verify") => tls.mode = Some(Mode::Require),
            ("sslmode" | "ssl", "verify-ca") => tls.mode = Some(Mode::VerifyCa),
            ("sslmode" | "ssl", "verify-full") => tls.mode = Some(Mode::VerifyFull),
            ("ssl" | "requiressl", "true" | "1") => tls.mode = tls.mode.max(Some(Mode::Require)),
            ("ssl", "false" | "0") => tls.mode = tls.mode.or(Some(Mode::Disable)),
            ("sslmode" | "ssl", _) => {
                return Err(
                    "needs an `sslmode` of disable, allow, prefer, require, verify-ca or verify-full",
                );
            }
            ("sslaccept", "strict") => tls.is_strict = true,
            ("sslrootcert", _) => tls.roots = text,
            ("sslcert", _) => tls.certificate = text,
            ("sslkey", _) => tls.key = text,
            ("sslsni", "0" | "1") => tls.hides_name = value == "0",
            ("ssl_min_protocol_version", "TLSv1.3") => tls.needs_version_1_3 = true,
            ("schema" | "currentSchema", _) => self.schema = text,
            ("connection_limit" | "pool_max_conns", _) => {
                self.pool_size = Some(value.parse().or(Err("needs a pool size from 1 to 65535"))?);
            }
            ("ssl_min_protocol_version", "TLSv1" | "TLSv1.1" | "TLSv1.2")
            | ("sslaccept", "accept_invalid_certs")
            | ("gssencmode", "disable" | "prefer")
            | ("requiressl", "0") => {}
            ("gssencmode" | "sslcrl" | "sslcrldir" | "sslpassword" | "require_auth", _) => {
                return Err("asks for GSSAPI, a revocation list, an encrypted key or a way to \
                            authenticate; for those, give `Postgres::with_pool` a pool of your own");
            }
            _ => return Ok(IGNORED.contains(&name)),
        }
        Ok(true)
    }
}

/// As in libpq, the parameters `host` and `port` replace what stands before the path. tokio-postgres
/// would try that first, and so could write to another server.
fn server_parameters<'a>(
    servers: &'a str,
    hosts: Vec<&'a str>,
    ports: Vec<&'a str>,
) -> impl Iterator<Item = (&'static str, &'a str)> {
    let split = |server: &'a str| {
        let with_port = server.rsplit_once(':').filter(|_| !server.ends_with(']'));
        let (host, port) = with_port.unwrap_or((server, ""));
        (host.trim_matches(['[', ']']), port)
    };
    let (first_hosts, first_ports): (Vec<_>, Vec<_>) = servers.split(',').map(split).unzip();
    let or = |later: Vec<&'a str>, first| if later.is_empty() { first } else { later }.into_iter();
    let hosts = or(hosts, first_hosts).filter(|host| !host.is_empty()).map(|host| ("host", host));
    hosts.chain(or(ports, first_ports).map(|port| ("port", port)))
}

/// The query begins at the first `?` that a name and `=` follow. An earlier one is in the password.
fn split_query(url: &str) -> (&str, &str) {
    let is_in_name = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '-');
    let mut splits = url.match_indices('?').map(|(at, _)| (&url[..at], &url[at + 1..]));
    let is_query =
        |rest: &str| !rest.contains('@') || rest.trim_start_matches(is_in_name).starts_with('=');
    splits.find(|(_, rest)| is_query(rest)).unwrap_or((url, ""))
}
