//! Azure, Vertex and Bedrock, and credentials that change.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;
use test_support::{
    Log, example, pipe, provider, python, registry,
    server::{Answer, Request, Server},
};
use toolwright::{Agent, Conversation, Error, ErrorKind, Format, Model};

async fn ask(model: Model) -> Result<(), Error> {
    Agent::new(model, registry([])).run(&mut Conversation::new(), "Hi").await.map(drop)
}

fn refusal() -> Answer {
    Answer::status(400, "", r#"{"error": {"message": "No."}}"#)
}

fn refusing() -> Server {
    Server::answering([refusal()])
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the providers' Python packages"]
async fn each_cloud_gets_the_path_the_authentication_and_the_fields_that_its_sdk_sends() {
    // botocore sends a token over HTTPS alone.
    let (server, pem) = Server::with_tls(|_, _| refusal());
    let root = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&root, &pem).unwrap();
    let mut clients = python("cloud_clients.py");
    clients.arg(&server.url).env("SSL_CERT_FILE", root.path()).env("AWS_CA_BUNDLE", root.path());
    clients.env("REQUESTS_CA_BUNDLE", root.path());
    tokio::task::spawn_blocking(move || pipe(&mut clients, "")).await.unwrap();
    let profile = "arn:aws:bedrock:eu-west-1:1:inference-profile/eu.m-v1:0";
    let models = [
        Model::azure(&server.url, "m"),
        Model::azure_chat(&server.url, "m").max_output_tokens(9),
        Model::vertex_gemini("p", "europe-west4", "gemini-m")
            .base_url(&server.url)
            .max_output_tokens(9),
        Model::vertex_anthropic("p", "europe-west4", "claude-m@1")
            .base_url(&server.url)
            .max_output_tokens(9),
        Model::bedrock("eu-west-1", profile).base_url(&server.url).max_output_tokens(9),
    ];
    for model in models {
        for stream in [false, true] {
            ask(model.clone().root_certificate(&pem).api_key("test-token").stream(stream))
                .await
                .unwrap_err();
        }
    }
    let outline = |request: &Request| {
        let keys = ["authorization", "api-key", "x-api-key", "x-goog-api-key"];
        let mut fields = request.json.as_object().unwrap().clone();
        // The prompt has several spellings, and the other three are options of ours.
        for key in ["input", "messages", "include", "store", "stream_options"] {
            fields.remove(key);
        }
        fields.retain(|_, value| *value != false);
        (
            request.target.replace("%40", "@"),
            keys.map(|key| request.headers.get(key).cloned()),
            fields,
        )
    };
    let sent: Vec<_> = server.requests().iter().map(outline).collect();
    let (theirs, ours) = sent.split_at(10);
    assert_eq!(ours, theirs);
}

#[test]
fn a_location_chooses_the_host() {
    let hosts = [
        (Model::vertex_gemini("p", "global", "m"), "https://aiplatform.googleapis.com"),
        (Model::vertex_gemini("p", "eu", "m"), "https://aiplatform.eu.rep.googleapis.com"),
        (
            Model::vertex_anthropic("p", " US-East5", "m"),
            "https://us-east5-aiplatform.googleapis.com",
        ),
        (Model::bedrock("eu-west-1", "m"), "https://bedrock-runtime.eu-west-1.amazonaws.com"),
    ];
    for (model, host) in hosts {
        assert!(format!("{model:?}").contains(&format!("{host:?}")), "{model:?}");
    }
}

#[tokio::test]
async fn a_region_that_is_no_name_is_refused() {
    let error = ask(Model::bedrock("localhost:1/", "m").api_key("secret")).await.unwrap_err();
    assert!(error.kind() == ErrorKind::Config && error.message().contains("region"), "{error:?}");
}

#[tokio::test]
async fn a_cloud_without_credentials_is_not_asked() {
    let server = refusing();
    let error = ask(Model::azure(&server.url, "m")).await.unwrap_err();
    assert!(error.message().contains("AZURE_OPENAI_API_KEY") && server.requests().is_empty());
}

#[tokio::test]
async fn from_env_reads_each_clouds_usual_variables() {
    let google =
        "GOOGLE_CLOUD_PROJECT=p GOOGLE_CLOUD_LOCATION=global GOOGLE_OAUTH_ACCESS_TOKEN=token";
    let cases = [
        ("azure:m", "AZURE_OPENAI_API_KEY=token", "AZURE_OPENAI_ENDPOINT", "/openai/v1/responses"),
        (
            "azure-chat:m",
            "AZURE_OPENAI_AD_TOKEN=token",
            "AZURE_OPENAI_ENDPOINT",
            "/openai/v1/chat/completions",
        ),
        (
            "vertex:m",
            google,
            "GOOGLE_VERTEX_BASE_URL",
            "/v1beta1/projects/p/locations/global/publishers/google/",
        ),
        (
            "vertex:claude-m",
            google,
            "ANTHROPIC_VERTEX_BASE_URL",
            "/v1/projects/p/locations/global/publishers/anthropic/",
        ),
        (
            "vertex:publishers/anthropic/models/claude-m",
            google,
            "ANTHROPIC_VERTEX_BASE_URL",
            "/v1/projects/p/locations/global/publishers/anthropic/models/claude-m:",
        ),
        (
            "bedrock:m-v1:0",
            "AWS_REGION=eu-west-1 AWS_BEARER_TOKEN_BEDROCK=token",
            "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
            "/model/m-v1%3A0/",
        ),
    ];
    for (model, variables, url, path) in cases {
        let (server, mut command) = (refusing(), example("currency"));
        command.env_clear().env("TOOLWRIGHT_MODEL", model).env(url, format!("{}/", server.url));
        command.envs(variables.split(' ').filter_map(|pair| pair.split_once('=')));
        tokio::process::Command::from(command).output().await.unwrap();
        let request = server.requests().remove(0);
        assert!(
            request.target.starts_with(path) && request.headers["authorization"] == "Bearer token",
            "{request:?}"
        );
    }
}

#[tokio::test]
async fn a_whole_url_is_used_as_it_is() {
    let server = refusing();
    let model = Model::gemini("m").url(format!("{}/our/gateway?version=2", server.url));
    ask(model.stream(true)).await.unwrap_err();
    assert_eq!(server.requests()[0].target, "/our/gateway?version=2");
}

#[tokio::test]
async fn the_credentials_hook_sees_each_attempt_as_it_is_sent() {
    let server = Server::answering([
        Answer::status(503, "", ""),
        Answer::ok(provider::saying(Format::Converse, "Hi")),
    ]);
    let (seen, count) = (Log::default(), AtomicUsize::new(0));
    let log = seen.clone();
    let model = provider::model(Format::Converse, &server.url).api_key("stale").credentials(
        move |request| {
            let token = format!("Bearer {}", count.fetch_add(1, Ordering::SeqCst));
            log.add(format!(
                "{} {} {} {token}",
                request.method(),
                request.url(),
                String::from_utf8_lossy(request.body())
            ));
            async { Ok([("Authorization", token)]) }
        },
    );
    ask(model).await.unwrap();
    let sent = |it: &Request| {
        format!("POST {}{} {} {}", server.url, it.target, it.text, it.headers["authorization"])
    };
    assert_eq!((seen.all().len(), seen.all()), (2, server.requests().iter().map(sent).collect()));
}

#[tokio::test]
async fn what_the_credentials_hook_gave_is_kept_out_of_errors() {
    let server = Server::new(|_, request| {
        Answer::status(403, "", json!({"message": format!("{:?}", request.headers)}).to_string())
    });
    let model = provider::model(Format::Converse, &server.url).credentials(|_| async {
        Ok([
            (
                "authorization",
                "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20261227, Signature=0123456789abcdef",
            ),
            ("x-ticket", "s3cr3t"),
        ])
    });
    let error = format!("{:?}", ask(model).await.unwrap_err());
    assert!(
        error.contains("x-ticket")
            && !["AKIDEXAMPLE", "0123456789", "s3cr3t"].iter().any(|it| error.contains(it)),
        "{error}"
    );
}

#[tokio::test]
async fn nothing_is_sent_when_the_credentials_hook_fails() {
    let server = refusing();
    let model = provider::model(Format::Chat, &server.url)
        .credentials(|_| async { Err::<[(String, String); 0], _>("the login has expired".into()) });
    let error = ask(model).await.unwrap_err();
    assert_eq!((error.kind(), server.requests().len()), (ErrorKind::Authentication, 0));
}

#[tokio::test]
async fn the_kind_of_a_bedrock_error_is_read_from_its_headers() {
    let headers =
        "x-amzn-ErrorType: ExpiredTokenException:http://localhost/\r\nx-amzn-RequestId: r1\r\n";
    let server = Server::answering([Answer::status(403, headers, r#"{"Message": "Expired."}"#)]);
    let error = ask(provider::model(Format::Converse, &server.url)).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.message(), error.request_id()),
        (ErrorKind::Authentication, "Expired.", Some("r1"))
    );
}

#[tokio::test]
async fn claude_on_vertex_has_its_cache_mark_on_the_last_block() {
    let server = refusing();
    ask(Model::vertex_anthropic("p", "global", "m").base_url(&server.url)).await.unwrap_err();
    let body = server.requests().remove(0).json;
    assert!(
        body["cache_control"].is_null()
            && body["messages"][0]["content"][0]["cache_control"].is_object()
    );
}

#[tokio::test]
async fn a_qualified_name_on_vertex_keeps_its_publisher_or_endpoint() {
    let server = Server::answering([Answer::ok(provider::saying(Format::Gemini, "Hi"))]);
    let names = [
        ("models/m", "p/locations/eu/publishers/google/models/m"),
        ("publishers/meta/models/m", "p/locations/eu/publishers/meta/models/m"),
        ("meta/m", "p/locations/eu/publishers/meta/models/m"),
        ("endpoints/1", "p/locations/eu/endpoints/1"),
        ("projects/q/locations/us/endpoints/1", "q/locations/us/endpoints/1"),
    ];
    for (name, path) in names {
        let model = Model::vertex_gemini("p", "eu", name).base_url(&server.url);
        test_support::agent::agent(model).0.run(&mut Conversation::new(), "Go.").await.unwrap();
        let target = server.requests().pop().unwrap().target;
        assert_eq!(target, format!("/v1beta1/projects/{path}:generateContent"));
    }
}
