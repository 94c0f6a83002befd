//! PostgreSQL's URLs, and TLS. `.ci/durable` lets `toolwright` in only with TLS, `plain` only without,
//! and `client` only with a certificate.

use std::error::Error as _;

use toolwright::ErrorKind;
use toolwright_store::Store;

use crate::place::{PASSWORD, setting};

/// The error's message, if there is one. `$` in the parameters is the certificates' folder.
async fn refusal(login: &str, server: &str, parameters: &str) -> Option<String> {
    let parameters = parameters.replace('$', &setting("CERTIFICATES"));
    let url = format!("postgresql://{login}@{server}/postgres?{parameters}");
    Store::postgres(&url).await.err().map(|error| error.message().to_owned())
}

async fn refusal_of(user: &str, parameters: &str) -> Option<String> {
    refusal(&format!("{user}:{PASSWORD}"), &setting("POSTGRES_TLS"), parameters).await
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server"]
async fn each_mode_uses_tls_as_libpq_does() {
    for (parameters, with_tls, without) in [
        ("", true, true),
        ("sslmode=disable", false, true),
        ("sslmode=allow", true, true),
        ("sslmode=prefer", true, true),
        ("sslmode=require", true, false),
        ("ssl=true", true, false),
        ("sslmode=verify-ca&sslrootcert=$/authority.crt", true, false),
        ("sslmode=verify-full&sslrootcert=$/authority.crt", true, false),
    ] {
        let refusals =
            [refusal_of("toolwright", parameters).await, refusal_of("plain", parameters).await];
        let entered = refusals.each_ref().map(Option::is_none);
        assert_eq!(entered, [with_tls, without], "{parameters}: {refusals:?}");
    }
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server"]
async fn only_verify_full_refuses_a_certificate_for_another_name() {
    let login = format!("toolwright:{PASSWORD}");
    for (server, root) in [("POSTGRES_TLS", "authority"), ("PGBOUNCER", "pooler")] {
        let server = setting(server).replace("127.0.0.1", "other.invalid");
        let with = async |mode| {
            let parameters = format!("hostaddr=127.0.0.1&sslrootcert=$/{root}.crt&sslmode={mode}");
            refusal(&login, &server, &parameters).await
        };
        assert_eq!(with("verify-ca").await, None);
        let message = with("verify-full").await.unwrap();
        assert!(message.contains("not valid for name"), "{message}");
    }
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server"]
async fn a_certificate_from_another_authority_is_refused() {
    for parameters in [
        "sslmode=require&sslrootcert=$/pooler.crt",
        "sslmode=verify-ca&sslrootcert=$/pooler.crt",
        "sslmode=verify-full&sslrootcert=$/pooler.crt",
        "sslmode=verify-full",
        "sslrootcert=system",
        "sslaccept=strict",
        "sslcert=$/pooler.crt",
    ] {
        let message = refusal_of("toolwright", parameters).await.unwrap();
        assert!(message.contains("UnknownIssuer"), "{parameters}: {message}");
    }
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server"]
async fn a_client_can_show_a_certificate() {
    assert!(refusal_of("client", "sslmode=require").await.is_some());
    let parameters = "sslmode=require&sslcert=$/client.crt&sslkey=$/client.key";
    assert_eq!(refusal_of("client", parameters).await, None);
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server"]
async fn the_parameters_of_managed_databases_work() {
    for parameters in [
        "sslmode=require&channel_binding=require",
        "pgbouncer=true&connection_limit=1&pool_timeout=0&schema=public",
        "sslmode=require&supa=base-pooler.x&workaround=supabase-pooler.vercel",
        "connect_timeout=15&application_name=a@b&gssencmode=disable&keepalives_count=3&",
        "sslmode=require&pool=true&single_use_connections=true&max_connection_lifetime=0",
        "sslcert=$/authority.crt&sslaccept=strict",
        "sslmode=no-verify&ssl_min_protocol_version=TLSv1.3&sslsni=0",
    ] {
        assert_eq!(refusal_of("toolwright", parameters).await, None, "{parameters}");
    }
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server"]
async fn a_password_needs_no_escapes_before_the_host() {
    assert_eq!(refusal("toolwright:p@s?s/w&rd", &setting("POSTGRES_TLS"), "").await, None);
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server"]
async fn a_unix_socket_needs_no_tls_in_any_mode() {
    Store::postgres(&format!("{}?sslmode=verify-full", setting("POSTGRES"))).await.unwrap();
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server"]
async fn a_host_or_port_among_the_parameters_replaces_the_one_before_the_path() {
    let server = setting("POSTGRES_TLS");
    let (host, port) = server.split_once(':').unwrap();
    let login = format!("toolwright:{PASSWORD}");
    for (server, parameters) in [
        (host, format!("port={port}")),
        ("127.0.0.1:0", format!("host={host}&port={port}")),
        ("[::1]", format!("host={host}&port={port}")),
        (&format!("127.0.0.1:0,{server}"), String::new()),
        ("", format!("host={host},{host}&port={port}")),
    ] {
        assert_eq!(refusal(&login, server, &parameters).await, None, "{parameters}");
    }
    // Only the socket takes any password.
    assert_eq!(refusal("toolwright:wrong", &server, "host=$").await, None);
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server"]
async fn a_missing_schema_is_named_as_the_cause() {
    let message = refusal_of("toolwright", "schema=missing").await.unwrap();
    assert!(message.contains("the schema for its tables does not exist"), "{message}");
}

#[tokio::test]
async fn a_bad_url_is_refused_with_its_cause_and_none_of_its_text() {
    for (url, cause) in [
        (" postgres://me:secret@127.0.0.1:secret/db\n", "port"),
        ("postgresql+asyncpg://me:secret@127.0.0.1:0/db?ssl=true", "must begin with postgres://"),
        ("", "must begin with postgres://"),
        ("postgres://127.0.0.1:0/db?password=a&secret=1", "unknown parameter in place 2"),
        ("postgres://127.0.0.1:0/db?password=a@b&secret", "unknown parameter in place 2"),
        ("postgres://me:a?secret=b@127.0.0.1:0/db", "unknown parameter in place 1"),
        ("postgres://127.0.0.1:0/db?password=a&port=secret", "port"),
        ("postgres://127.0.0.1:0/db?sslmode=secret", "verify-full"),
        ("postgres://127.0.0.1:0/db?sslrootcert=/secret", "`sslrootcert` that cannot be read"),
        (
            "postgres://127.0.0.1:0/db?sslrootcert=system&sslmode=require",
            "needs sslmode=verify-full",
        ),
        ("postgres://127.0.0.1:0/db?sslcrl=secret", "revocation list"),
    ] {
        let refusal = Store::postgres(url).await.unwrap_err();
        let shown = format!("{refusal:?} {:?}", refusal.source());
        assert_eq!(refusal.kind(), ErrorKind::Config, "{shown}");
        assert!(refusal.message().contains(cause) && !shown.contains("secret"), "{shown}");
    }
}
