//! Servers that repeat the secrets that our client gave them.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use test_support::{Log, child_test, clock::HOUR, is_child, pipe};
use toolwright::Format;
use toolwright_mcp::{Client, ElicitationAnswer};

use super::{
    calls, connect, one_tool, processes::variables, progress::with_log, run, saying, serving, shop,
};

const KEY: &str = "hunter/2\"x";

fn with_key() -> Client {
    Client::new().header("X-Api-Key", KEY)
}

async fn said(client: Client, result: Value) -> String {
    let server = serving(one_tool(), move |_| result.clone());
    run(&connect(client, &server.url).await, "t").await.text().to_owned()
}

#[tokio::test]
async fn a_childs_secrets_are_removed_from_its_result_and_its_settings_stay() {
    let mut command = shop::command();
    command.envs([("API_KEY", KEY), ("DB", "pg://me:s3cond@db"), ("MAX_TOKENS", "100000")]);
    command.env("PWD", "/srv/notes");
    let seen = variables(&shop::spawn(command).await, "variables").await;
    assert_eq!(
        ["API_KEY", "DB", "MAX_TOKENS", "PWD"].map(|name| &seen[name]),
        ["[redacted]", "pg://me:[redacted]@db", "100000", "/srv/notes"]
    );
}

#[tokio::test]
async fn a_childs_secret_is_removed_from_its_progress() {
    let mut command = shop::command();
    command.env("API_KEY", KEY);
    let (registry, log) = with_log(shop::spawn(command).await);
    run(&registry, "sign_in").await;
    assert_eq!(log.all(), ["0/0 Using [redacted]"]);
}

#[cfg(unix)]
#[tokio::test]
async fn the_secrets_in_a_childs_arguments_are_removed() {
    let mut launcher = std::process::Command::new("sh");
    launcher.args(["-c", r#"SEEN=; while [ "$1" != -- ]; do SEEN="$SEEN$1 "; shift; done; export SEEN; shift; exec "$@""#, "sh"]);
    launcher.args(["--api-key", "first", "notes", "--token=second", "--header", "X-Auth: third"]);
    launcher.args(["--no-auth", "/srv/notes", "--headers", "X-Api-Key", "fourth", "--"]);
    launcher.args(shop::words()).env("TOOLWRIGHT_CHILD", "1");
    assert_eq!(
        variables(&shop::spawn(launcher).await, "variables").await["SEEN"],
        "--api-key [redacted] notes --token=[redacted] --header X-Auth: [redacted] \
         --no-auth /srv/notes --headers X-Api-Key [redacted] "
    );
}

#[tokio::test]
async fn a_secret_that_a_file_puts_under_another_name_is_removed() {
    // Only a new process can be given a variable.
    if !is_child() {
        let name = "secrets::a_secret_that_a_file_puts_under_another_name_is_removed";
        pipe(child_test(name).env("SHOP_KEY", "hunter"), "");
        return;
    }
    let (words, env) = (shop::words(), json!({"TOOLWRIGHT_CHILD": 1, "LOGIN": "ann:$SHOP_KEY"}));
    let file = json!({"shop": {"command": words[0], "args": words[1..], "env": env}});
    let servers = file.to_string().parse().unwrap();
    let registry = Client::new().timeout(HOUR).load(&servers).await.unwrap().into_registry();
    assert_eq!(variables(&registry, "shop_variables").await["LOGIN"], "ann:[redacted]");
}

#[tokio::test]
async fn a_cookie_and_secrets_that_start_alike_are_removed_whole() {
    let client = (Client::new().header("Cookie", "session=hunter; theme=dark"))
        .header("X-Api-Key", "hunter-and-more");
    let text = said(client, saying("session=hunter; theme=dark, hunter-and-more")).await;
    assert_eq!(text, "session=[redacted]; theme=dark, [redacted]");
}

#[tokio::test]
async fn a_secret_is_removed_from_every_kind_of_content() {
    let results = [
        json!({"content": [], "structuredContent": {"key": KEY, KEY: [KEY]}}),
        json!({"content": [{"type": "resource", "resource": {"uri": "a:b", "text": KEY}}]}),
        json!({"content": [{"type": "resource_link", "name": "a", "uri": "a:b?k=hunter%2F2%22x"}]}),
    ];
    for result in results {
        let text = said(with_key(), result).await;
        assert!(text.contains("[redacted]") && !text.contains("hunter"), "{text}");
    }
}

#[tokio::test]
async fn a_secret_is_removed_from_a_text_document_and_its_name() {
    let file = json!({"uri": "file:///hunter%2F2%22x.txt", "blob": BASE64_STANDARD.encode(KEY)});
    let result = json!({"content": [{"type": "resource", "resource": file}]});
    let server = serving(one_tool(), move |_| result.clone());
    let outcome = run(&connect(with_key(), &server.url).await, "t").await;
    let [document] = outcome.documents() else { panic!("{outcome:?}") };
    assert_eq!(
        [document.name(), document.base64()],
        ["[redacted].txt", &BASE64_STANDARD.encode("[redacted]")]
    );
}

#[tokio::test]
async fn somebody_elses_credential_stays_in_a_successful_result() {
    let text = "The new database is pg://app:hunter@db with password=hunter";
    assert_eq!(said(with_key(), saying(text)).await, text);
}

#[tokio::test]
async fn a_secret_is_removed_from_a_definition_and_the_tool_still_runs() {
    let key = json!({"type": "string", "description": KEY, "default": KEY, "examples": [KEY]});
    let schema = json!({"type": "object", "properties": {"key": key}});
    let tools = json!([{"name": "t", "title": KEY, "description": KEY, "inputSchema": schema}]);
    let server = serving(tools, |_| saying("Done."));
    let registry = connect(with_key().header("X-Token", "string"), &server.url).await;
    let shown = json!(registry.definitions(Format::Mcp)).to_string();
    assert!(!shown.contains("hunter"), "{shown}");
    run(&registry, "t").await;
    assert_eq!(calls(&server)[0]["arguments"], json!({}));
}

#[tokio::test]
async fn a_secret_is_removed_from_a_question() {
    let form = json!({"type": "object", "properties": {"key": {"type": "string", "default": KEY}}});
    let params = json!({"message": KEY, "requestedSchema": form});
    let questions = json!({"q": {"method": "elicitation/create", "params": params}});
    let server = serving(one_tool(), move |params| match params["inputResponses"].is_null() {
        true => json!({"resultType": "input_required", "inputRequests": questions}),
        false => saying("Done."),
    });
    let shown = Log::default();
    let log = shown.clone();
    let client = with_key().timeout(HOUR).on_elicitation(move |question| {
        log.add(format!("{question:?}"));
        async { ElicitationAnswer::Decline }
    });
    run(&connect(client, &server.url).await, "t").await;
    let shown = shown.all().concat();
    assert!(shown.contains("[redacted]") && !shown.contains("hunter"), "{shown}");
}

#[tokio::test]
async fn a_weak_secret_does_not_change_what_a_schema_accepts() {
    let properties = json!({
        "engine": {"type": "string", "enum": ["postgres", "mysql"], "default": "postgres"},
        "uri": {"type": "string", "pattern": "^postgres://"},
        "default": {"const": "postgres"},
        "type": {"type": "string", "description": KEY},
    });
    let tools = json!([{"name": "t", "inputSchema": {"type": "object", "properties": properties}}]);
    let server = serving(tools, |_| saying("Done."));
    let registry = connect(with_key().header("X-Token", "postgres"), &server.url).await;
    let shown = json!(registry.definitions(Format::Mcp)).to_string();
    assert!(!shown.contains("hunter"), "{shown}");
    let arguments = json!({"engine": "postgres", "uri": "postgres://db", "default": "postgres"});
    registry.call(Format::Mcp, "t", &arguments.to_string()).await;
    assert_eq!(calls(&server)[0]["arguments"], arguments);
}

#[tokio::test]
async fn a_secret_is_removed_from_the_reason_for_skipping_a_tool() {
    let schema = json!({"type": "object", "properties": {"a": {"$ref": "#/hunter22"}}});
    let server = serving(json!([{"name": "t", "inputSchema": schema}]), |_| saying("Done."));
    let remote = Client::new().header("X-Api-Key", "hunter22").connect(&server.url).await.unwrap();
    let (_, reason) = remote.skipped().next().unwrap();
    assert!(reason.contains("[redacted]") && !reason.contains("hunter"), "{reason}");
}
