//! Our HTTP service, spoken to in raw JSON-RPC.

use std::{
    collections::HashSet,
    future::ready,
    sync::{Arc, Mutex},
    time::Duration,
};

use serde_json::{Value, json};
use test_support::{Log, Running, clock::until, echo, example, registry};
use toolwright::{Call, tool};
use toolwright_mcp::Server;

#[derive(Clone)]
pub struct User(pub String);

/// Who is asking.
#[tool(read_only)]
async fn whoami(#[state] user: &User) -> String {
    user.0.clone()
}

/// Pay.
#[tool(confirm)]
async fn pay(cents: u32, #[state] log: &Log) {
    log.add(format!("paid {cents}"));
}

async fn mounted(change: impl Fn(Server) -> Server) -> (String, Log) {
    let log = Log::default();
    let server = Server::new(registry([whoami_tool(), pay_tool()]).with_state(log.clone()));
    (mount(change(server)).await, log)
}

/// Serves at the URL that it gives. A request's query is its [`User`].
pub async fn mount(server: Server) -> String {
    let server = server.per_request(|tools, request| {
        tools.with_state(request.extensions.get::<User>().unwrap().clone())
    });
    let sign_in = axum::middleware::map_request(async |mut request: axum::extract::Request| {
        let user = User(request.uri().query().unwrap_or_default().to_owned());
        request.extensions_mut().insert(user);
        request
    });
    let router = axum::Router::new().route_service("/mcp", server.into_service()).layer(sign_in);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

pub const NEW: &str = "2026-07-28";
pub const OLD: &str = "2025-11-25";

async fn send(
    url: &str,
    version: &str,
    method: &str,
    mut params: Value,
    header: (&str, &str),
) -> (u16, Value) {
    if version == NEW {
        let can = json!({"elicitation": {"form": {}}});
        params["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": NEW, "io.modelcontextprotocol/clientCapabilities": can});
    }
    let mut request = reqwest::Client::builder().no_proxy().build().unwrap().post(url);
    let name = params["name"].as_str().map(|name| ("mcp-name", name));
    let usual = [
        ("content-type", "application/json"),
        ("accept", "application/json, text/event-stream"),
        ("mcp-protocol-version", version),
        ("mcp-method", method),
        header,
    ];
    for (name, value) in usual.into_iter().chain(name) {
        request = request.header(name, value);
    }
    let mut body =
        json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
    // Arguments in a string are sent as the JSON text that it holds.
    if let Some(text) = params["arguments"].as_str() {
        body = body.replace(&params["arguments"].to_string(), text);
    }
    let response = request.body(body).send().await.unwrap();
    (
        response.status().as_u16(),
        serde_json::from_str(&response.text().await.unwrap()).unwrap_or_default(),
    )
}

pub async fn list(url: &str, version: &str) -> Value {
    send(url, version, "tools/list", json!({}), ("x-none", "")).await.1["result"]["tools"].take()
}

pub async fn call(url: &str, version: &str, params: Value) -> Value {
    send(url, version, "tools/call", params, ("x-none", "")).await.1
}

#[tokio::test]
async fn both_versions_get_per_request_state_feedback_and_annotations() {
    let (url, _) = mounted(|server| server).await;
    for version in [OLD, NEW] {
        let answer = call(&format!("{url}?{version}"), version, json!({"name": "whoami"})).await;
        assert_eq!(answer["result"]["content"][0]["text"], version);
        assert_eq!(answer["result"].get("resultType").is_some(), version == NEW);
        let refused = call(&url, version, json!({"name": "pay", "arguments": {"cnets": 1}})).await;
        assert!(
            refused["result"]["isError"] == true && refused.to_string().contains("did you mean"),
            "{refused}"
        );
        assert_eq!(call(&url, version, json!({"name": "nope"})).await["error"]["code"], -32602);
        let tools = list(&url, version).await;
        assert_eq!(
            [&tools[0]["annotations"], &tools[1]["annotations"]],
            [
                &json!({"readOnlyHint": true, "destructiveHint": false}),
                &json!({"destructiveHint": true})
            ]
        );
    }
}

#[tokio::test]
async fn a_confirm_tool_runs_only_on_a_yes_to_that_call_or_on_trust() {
    let (url, log) = mounted(|server| server).await;
    let pay = |cents: u32, answers: Value| json!({"name": "pay", "arguments": {"cents": cents}, "inputResponses": answers});
    assert_eq!(
        call(&url, OLD, json!({"name": "pay", "arguments": {"cents": 5}})).await["result"]["isError"],
        true
    );
    let asked = call(&url, NEW, pay(5, json!({}))).await;
    let key = asked["result"]["inputRequests"].as_object().unwrap().keys().next().unwrap();
    let answer = |action: &str| json!({key: {"action": action}});
    assert_eq!(
        call(&url, NEW, pay(500, answer("accept"))).await["result"]["resultType"],
        "input_required"
    );
    assert_eq!(call(&url, NEW, pay(5, answer("decline"))).await["result"]["isError"], true);
    assert!(log.all().is_empty());
    call(&url, NEW, approved(&url).await).await;
    assert_eq!(log.all(), ["paid 5"]);

    let (url, log) = mounted(Server::trust_client).await;
    call(&url, OLD, json!({"name": "pay", "arguments": {"cents": 7}})).await;
    assert_eq!(log.all(), ["paid 7"]);
}

/// A call of `pay`, with a yes to the question that `url` asks about it.
async fn approved(url: &str) -> Value {
    with_yes(url, json!({"name": "pay", "arguments": {"cents": 5}})).await
}

pub async fn with_yes(url: &str, mut params: Value) -> Value {
    let asked = call(url, NEW, params.clone()).await;
    let key = asked["result"]["inputRequests"].as_object().unwrap().keys().next().unwrap();
    params["inputResponses"] = json!({key: {"action": "accept"}});
    params
}

#[tokio::test]
async fn an_approval_runs_one_call_on_all_the_servers_of_a_process() {
    let (first, second) = (mounted(|server| server).await, mounted(|server| server).await);
    let params = approved(&first.0).await;
    let replays = [&first.0, &second.0].repeat(4).into_iter();
    let answers =
        futures_util::future::join_all(replays.map(|url| call(url, NEW, params.clone()))).await;
    let asked_again = answers.iter().filter(|it| it["result"]["resultType"] == "input_required");
    assert_eq!((first.1.all().len() + second.1.all().len(), asked_again.count()), (1, 7));
}

#[tokio::test]
async fn a_yes_does_not_count_in_a_process_that_did_not_ask() {
    let folder = tempfile::tempdir().unwrap();
    let [(_first, asking), (_second, other)] = [(); 2].map(|()| {
        Running::server(example("toolbox").args(["mcp", "--http", "0"]).current_dir(&folder), true)
    });
    let mail = json!({"to": "ann@example.com", "subject": "Hello", "body": "Hello."});
    let yes = with_yes(&asking, json!({"name": "send_email", "arguments": mail})).await;
    let answers = [call(&asking, NEW, yes.clone()).await, call(&other, NEW, yes).await];
    assert_eq!(
        answers.map(|it| it["result"]["resultType"].clone()),
        ["complete", "input_required"]
    );
}

#[tokio::test]
async fn a_shared_record_decides_whether_a_yes_is_new() {
    let ids = Arc::new(Mutex::new(HashSet::new()));
    let record = {
        let ids = ids.clone();
        move |id| ready(Ok(ids.lock().unwrap().insert(id)))
    };
    let (url, log) = mounted(|server| server.share_approvals(record.clone())).await;
    let yes = approved(&url).await;
    call(&url, NEW, yes.clone()).await;
    call(&url, NEW, yes.clone()).await;
    let after_replay = log.all().len();
    ids.lock().unwrap().clear();
    call(&url, NEW, yes).await;
    assert_eq!((after_replay, log.all().len()), (1, 2));
}

#[tokio::test]
async fn a_yes_that_the_shared_record_did_not_store_runs_nothing() {
    let failing = mounted(|server| server.share_approvals(|_| ready(Err("down".into())))).await;
    let without_record = mounted(|server| server).await;
    let yes = approved(&failing.0).await;
    for (url, log) in [failing, without_record] {
        let answer = call(&url, NEW, yes.clone()).await;
        assert!(log.all().is_empty(), "{answer}");
    }
}

#[tokio::test]
async fn a_question_that_got_a_no_cannot_get_a_yes() {
    let (url, log) = mounted(|server| server).await;
    let yes = approved(&url).await;
    let no = serde_json::from_str(&yes.to_string().replace("accept", "decline")).unwrap();
    call(&url, NEW, no).await;
    assert_eq!(call(&url, NEW, yes).await["result"]["resultType"], "input_required");
    assert!(log.all().is_empty());
}

#[tokio::test]
async fn the_same_call_can_be_approved_a_second_time() {
    let (url, log) = mounted(|server| server).await;
    for params in [approved(&url).await, approved(&url).await] {
        call(&url, NEW, params).await;
    }
    assert_eq!(log.all(), ["paid 5", "paid 5"]);
}

#[tokio::test]
async fn a_title_and_all_four_hints_are_listed() {
    let tools = list(&super::shop::url().await, NEW).await;
    let hints = json!({"readOnlyHint": true, "destructiveHint": false, "idempotentHint": true, "openWorldHint": false});
    assert_eq!([&tools[0]["title"], &tools[0]["annotations"]], [&json!("Stock"), &hints]);
}

#[tokio::test]
async fn only_a_tool_that_is_marked_harmless_is_announced_so() {
    let plain = || echo("t", json!({"type": "object"})).unwrap();
    let cases = [
        (plain(), true),
        (plain().idempotent(), true),
        (plain().read_only().confirm(), true),
        (plain().read_only(), false),
        (plain().non_destructive(), false),
    ];
    for (tool, is_destructive) in cases {
        let listed = list(&super::listen(Server::new(registry([tool]))).await, NEW).await;
        assert_eq!(listed[0]["annotations"]["destructiveHint"], is_destructive, "{listed}");
    }
}

#[tokio::test]
async fn an_older_client_over_http_is_promised_no_announcements() {
    let url = super::shop::url().await;
    let hello = json!({"protocolVersion": OLD, "capabilities": {}, "clientInfo": {"name": "c", "version": "1"}});
    let old = send(&url, OLD, "initialize", hello, ("x-none", "")).await.1;
    let new = send(&url, NEW, "server/discover", json!({}), ("x-none", "")).await.1;
    assert_eq!(
        [old, new].map(|answer| answer["result"]["capabilities"]["tools"].clone()),
        [json!({}), json!({"listChanged": true})]
    );
}

#[tokio::test]
async fn exclusive_calls_of_separate_requests_do_not_overlap() {
    /// Edit.
    #[tool(exclusive)]
    async fn edit(#[state] log: &Log) {
        log.add("in");
        tokio::time::sleep(Duration::from_millis(200)).await;
        log.add("out");
    }
    let log = Log::default();
    let (url, serving) =
        Server::new(registry([edit_tool()]).with_state(log.clone())).listen(0).await.unwrap();
    tokio::spawn(serving);
    futures_util::future::join_all(
        [OLD, NEW].map(|version| call(&url, version, json!({"name": "edit"}))),
    )
    .await;
    assert_eq!(log.all(), ["in", "out", "in", "out"]);
}

#[tokio::test]
async fn a_cancelled_blocking_exclusive_call_keeps_the_next_one_waiting() {
    struct Release(Log);
    /// Edit.
    #[tool(exclusive)]
    fn edit(#[state] log: &Log, #[state] release: &Release, #[state] call: &Call) {
        log.add("in");
        while release.0.all().is_empty() {
            if call.is_cancelled() && !log.all().contains(&"cancelled".to_owned()) {
                log.add("cancelled");
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        log.add("out");
    }
    let (log, release, decoded) = (Log::default(), Log::default(), Log::default());
    let seen = decoded.clone();
    let tools =
        registry([edit_tool()]).with_state(log.clone()).with_state(Release(release.clone()));
    let tools = tools.confirm_if(move |_, _| {
        seen.add("decoded");
        false
    });
    let (url, serving) = Server::new(tools).listen(0).await.unwrap();
    tokio::spawn(serving);
    let edit = || {
        let url = url.clone();
        tokio::spawn(async move { call(&url, NEW, json!({"name": "edit"})).await })
    };
    let first = edit();
    until(|| log.all().len() == 1).await;
    first.abort();
    until(|| log.all().len() == 2).await;
    let second = edit();
    until(|| decoded.all().len() == 2).await;
    // Time for the second call to start, were it free to.
    tokio::time::sleep(Duration::from_millis(100)).await;
    release.add("go");
    second.await.unwrap();
    assert_eq!(log.all(), ["in", "cancelled", "out", "in", "out"]);
}

#[tokio::test]
async fn the_listener_is_on_loopback_and_checks_origin_and_host() {
    let (url, serving) = Server::new(registry([]))
        .allow_origin("https://app.example.com:443")
        .listen(0)
        .await
        .unwrap();
    tokio::spawn(serving);
    assert!(url.starts_with("http://127.0.0.1:"));
    let cases = [
        (("origin", "http://localhost:6274"), 200),
        (("origin", "https://app.example.com"), 200),
        (("origin", "http://localhost.example.com"), 403),
        (("origin", "null"), 403),
        (("host", "example.com"), 403),
    ];
    for (header, status) in cases {
        assert_eq!(send(&url, NEW, "tools/list", json!({}), header).await.0, status, "{header:?}");
    }
}
