//! Our client, against our own server and against one that misbehaves.

use serde_json::{Value, json};
use test_support::{
    Log, Running, child_test,
    clock::{HOUR, skip, until},
    example, is_child, pipe,
    server::{Answer, Request, Server, Then},
};
use toolwright::{Format, OutcomeKind, Tool};
use toolwright_mcp::Client;

use super::{calls, connect, listing, one_tool, result, run, saying, serving, shop};

#[tokio::test]
async fn a_child_process_or_a_url_becomes_a_registry_and_its_death_an_error_result() {
    let mut child = example("toolbox");
    child.arg("mcp");
    let (process, url) = Running::server(example("toolbox").args(["mcp", "--http", "0"]), true);
    let client = Client::new().trust_hints();
    let [piped, remote] = [client.spawn(child).await, client.connect(url).await]
        .map(|loaded| loaded.unwrap().into_registry());
    let arguments = r#"{"base": "EUR", "quote": null}"#;
    for registry in [&piped, &remote] {
        assert!(
            registry
                .call(Format::Chat, "get_currency_rate", arguments)
                .await
                .text()
                .contains("92.0")
        );
        assert!(
            registry.definitions(Format::Responses).iter().all(|definition| definition.is_strict())
        );
        assert!(
            registry.get("send_email").unwrap().always_needs_approval()
                && registry.get("get_weather").unwrap().is_read_only()
        );
    }
    drop(process);
    assert_eq!(
        remote.call(Format::Chat, "get_currency_rate", arguments).await.kind(),
        OutcomeKind::Failed
    );
    let missing = client.spawn(std::process::Command::new("no-such-program")).await.unwrap_err();
    assert!(missing.to_string().starts_with("no-such-program"));
}

#[tokio::test]
async fn pages_odd_names_unreadable_schemas_and_a_hang_are_handled() {
    let server = Server::new(|_, request| {
        let tool = |name: &str, schema: Value| json!({"name": name, "inputSchema": schema});
        let (plain, params) =
            (json!({"type": "object", "properties": {}}), &request.json["params"]);
        let result = match request.json["method"].as_str().unwrap_or_default() {
            "server/discover" => {
                json!({"resultType": "complete", "supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}, "ttlMs": 0, "cacheScope": "private"})
            }
            "tools/list" if params["cursor"].is_null() => {
                json!({"tools": [tool("files.read", plain.clone()), tool("broken", json!("text")), tool("3d", plain)], "nextCursor": "2"})
            }
            "tools/list" => {
                json!({"tools": [tool("files_read", plain), tool("far", json!({"$ref": "other.json"}))]})
            }
            "tools/call" if params["name"] == "3d" => return Answer::nothing().then(Then::Stall),
            _ => {
                json!({"structuredContent": {"rows": 2}, "content": [{"type": "text", "text": params["name"]}, {"type": "image", "data": "AAAA", "mimeType": "image/png"}]})
            }
        };
        let body = json!({"jsonrpc": "2.0", "id": request.json["id"], "result": result});
        Answer::status(200, "content-type: application/json\r\n", body.to_string())
    });
    let client = Client::new().timeout(HOUR).header("Authorization", "Bearer k");
    let remote = client.connect(&server.url).await.unwrap();
    assert_eq!(remote.skipped().map(|(name, _)| name).collect::<Vec<_>>(), ["broken", "far"]);
    let registry = remote.into_registry();
    assert_eq!(
        registry.iter().map(Tool::name).collect::<Vec<_>>(),
        ["files_read_2", "_3d", "files_read"]
    );
    let clock = async {
        until(|| server.requests().iter().any(|sent| sent.json["params"]["name"] == "3d")).await;
        skip(2 * HOUR).await;
    };
    let (hung, ()) = tokio::join!(registry.call(Format::Chat, "_3d", "{}"), clock);
    assert!(hung.text().contains("did not answer in 3600s"), "{hung:?}");
    let outcome = registry.call(Format::Chat, "files_read_2", "{}").await;
    assert_eq!((outcome.text(), outcome.images().len()), ("files.read\n{\"rows\":2}", 1));
    assert_eq!(server.requests()[0].headers["authorization"], "Bearer k");
}

#[tokio::test]
async fn a_trusted_tool_needs_approval_unless_it_is_marked_harmless() {
    let cases = [
        (json!(null), true),
        (json!({"readOnlyHint": false}), true),
        (json!({"readOnlyHint": true, "destructiveHint": true}), true),
        (json!({"readOnlyHint": true}), false),
        (json!({"destructiveHint": false}), false),
    ];
    for (hints, needs_approval) in cases {
        let mut tools = one_tool();
        tools[0]["annotations"] = hints.clone();
        let server = serving(tools, |_| json!({}));
        let remote = Client::new().trust_hints().connect(&server.url).await.unwrap();
        let registry = remote.into_registry();
        assert_eq!(registry.get("t").unwrap().always_needs_approval(), needs_approval, "{hints}");
    }
}

#[tokio::test]
async fn structured_content_is_left_out_only_where_the_text_repeats_all_of_it() {
    let cases = [
        (json!({"result": "ok"}), "ok"),
        (json!({"result": "ok", "rows": [1, 2]}), "ok\n{\"result\":\"ok\",\"rows\":[1,2]}"),
    ];
    for (data, text) in cases {
        let result =
            json!({"content": [{"type": "text", "text": "ok"}], "structuredContent": data});
        let server = serving(one_tool(), move |_| result.clone());
        let registry = Client::new().connect(&server.url).await.unwrap().into_registry();
        assert_eq!(registry.call(Format::Mcp, "t", "{}").await.text(), text);
    }
}

/// Fails in one of several ways, and repeats the request's secrets where it can.
fn leaking(way: usize, request: &Request) -> Answer {
    let echo = format!("no: {} {}", request.target, request.headers["authorization"]);
    let error = json!({"jsonrpc": "2.0", "id": request.json["id"], "error": {"code": -32000, "message": echo}});
    match way {
        0 => Answer::nothing(),
        1 => Answer::status(403, "", echo),
        2 => Answer::status(200, "content-type: text/html\r\n", echo),
        3 => Answer::status(200, "content-type: application/json\r\n", error.to_string()),
        _ => result(request, json!({"isError": true, "content": [{"type": "text", "text": echo}]})),
    }
}

#[tokio::test]
async fn no_failure_shows_a_secret_or_a_rust_type() {
    let client = Client::new().header("Authorization", "Bearer SECRET-2");
    for way in 0..5 {
        let calling = Server::new(move |_, request| {
            listing(request, &one_tool()).unwrap_or_else(|| leaking(way, request))
        });
        let connecting = Server::new(move |_, request| leaking(way, request));
        let connect = |server: &Server| {
            client.connect(format!("{}/SECRET-3-in-the-path/mcp?api_key=SECRET%2F1", server.url))
        };
        let registry = connect(&calling).await.unwrap().into_registry();
        let outcome = registry.call(Format::Mcp, "t", "{}").await;
        let shown = format!("{} {:?}", outcome.text(), connect(&connecting).await.unwrap_err());
        assert!(
            outcome.is_error() && !shown.contains("SECRET") && !shown.contains("::"),
            "{shown}"
        );
    }
}

#[tokio::test]
async fn a_tool_that_is_left_out_is_a_warning() {
    // Other tests' threads would race with this one for tracing's global cache.
    if !is_child() {
        pipe(&mut child_test("client::a_tool_that_is_left_out_is_a_warning"), "");
        return;
    }
    let log = Log::default();
    let writer = log.clone();
    let subscriber = tracing_subscriber::fmt().with_writer(move || writer.clone()).finish();
    let _guard = tracing::subscriber::set_default(subscriber);
    let server =
        serving(json!([{"name": "far", "inputSchema": {"$ref": "a.json"}}]), |_| json!({}));
    Client::new().connect(&server.url).await.unwrap();
    let lines = log.all();
    assert!(lines.iter().any(|line| line.contains("WARN") && line.contains("far")), "{lines:?}");
}

const _: () = {
    const fn has_auto_traits<T: Send + Sync + Unpin>() {}
    has_auto_traits::<Client>();
};

#[tokio::test]
async fn loading_can_move_to_another_task() {
    let url = shop::url().await;
    let loading = tokio::spawn(async move {
        let client = Client::new().timeout(HOUR);
        client.connect(url).await.and(client.spawn(shop::command()).await)
    });
    assert!(loading.await.unwrap().is_ok());
}

#[tokio::test]
async fn a_long_integer_reaches_the_server_whole_or_not_at_all() {
    for kind in [json!({"type": "integer"}), json!({"type": "number"}), json!({})] {
        let schema = json!({"type": "object", "properties": {"id": kind}});
        let server = serving(json!([{"name": "t", "inputSchema": schema}]), |_| saying("Done."));
        let registry = connect(Client::new(), &server.url).await;
        registry.call(Format::Mcp, "t", r#"{"id": 9007199254740993}"#).await;
        if kind["type"] != "number" {
            registry.call(Format::Mcp, "t", r#"{"id": 100000000000000000001}"#).await;
        }
        let sent = Vec::from_iter(calls(&server).iter().map(|call| call["arguments"].to_string()));
        assert_eq!(sent, [r#"{"id":9007199254740993}"#], "{kind}");
    }
}

fn refusal(id: &Value, code: i32) -> Answer {
    let body = json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": "No."}});
    Answer::status(200, "content-type: application/json\r\n", body.to_string())
}

#[tokio::test]
async fn an_error_without_an_id_ends_its_call() {
    let server = Server::new(|_, request| {
        listing(request, &one_tool()).unwrap_or_else(|| refusal(&Value::Null, -32600))
    });
    let outcome = run(&connect(Client::new(), &server.url).await, "t").await;
    assert!(outcome.text().contains("error -32600: No."), "{outcome:?}");
}

#[tokio::test]
async fn a_server_that_offers_no_tools_loads_empty() {
    let server = Server::new(|_, request| match request.json["method"].as_str() {
        Some("server/discover") => result(
            request,
            json!({"resultType": "complete", "supportedVersions": ["2026-07-28"], "capabilities": {"prompts": {}}, "ttlMs": 0, "cacheScope": "private"}),
        ),
        _ => refusal(&request.json["id"], -32601),
    });
    assert_eq!(connect(Client::new(), &server.url).await.iter().count(), 0);
}

#[tokio::test]
async fn more_calls_than_rmcps_sixteen_reach_the_server_at_once() {
    let server = Server::new(|_, request| {
        listing(request, &one_tool()).unwrap_or_else(|| Answer::nothing().then(Then::Stall))
    });
    let registry = connect(Client::new().timeout(HOUR), &server.url).await;
    tokio::select! {
        ended = futures_util::future::join_all((0..20).map(|_| run(&registry, "t"))) => panic!("{ended:?}"),
        () = until(|| calls(&server).len() == 20) => {}
    }
}

/// The names that load, and how many are left out, where `later` answers the empty cursor.
async fn after_an_empty_cursor(later: fn(&Request) -> Answer) -> (Vec<String>, usize) {
    let server = Server::new(move |_, request| match request.json["method"].as_str() {
        Some("tools/list") if request.json["params"]["cursor"] == "" => later(request),
        Some("tools/list") => result(request, json!({"tools": one_tool(), "nextCursor": ""})),
        _ => listing(request, &json!([])).unwrap(),
    });
    let remote = Client::new().connect(&server.url).await.unwrap();
    let skipped = remote.skipped().count();
    (remote.into_registry().iter().map(|tool| tool.name().to_owned()).collect(), skipped)
}

#[tokio::test]
async fn an_empty_cursor_is_a_cursor() {
    let second_page = |request: &Request| {
        result(request, json!({"tools": [{"name": "u", "inputSchema": {"type": "object"}}]}))
    };
    assert_eq!(after_an_empty_cursor(second_page).await.0, ["t", "u"]);
}

#[tokio::test]
async fn a_server_that_writes_an_empty_cursor_for_the_end_still_loads() {
    let again = |request: &Request| result(request, json!({"tools": one_tool(), "nextCursor": ""}));
    let invalid = |request: &Request| refusal(&request.json["id"], -32602);
    let internal = |request: &Request| refusal(&request.json["id"], -32603);
    for later in [again, invalid, internal] {
        assert_eq!(after_an_empty_cursor(later).await, (vec!["t".to_owned()], 0));
    }
}

#[tokio::test]
async fn a_title_always_carries_over_and_hints_only_on_trust() {
    let url = shop::url().await;
    for (client, is_trusted) in [(Client::new(), false), (Client::new().trust_hints(), true)] {
        let registry = connect(client, &url).await;
        let [stock, refund] = ["stock", "refund"].map(|name| registry.get(name).unwrap());
        let hints = [stock.is_idempotent(), stock.is_closed_world(), refund.is_non_destructive()];
        assert_eq!((stock.title(), hints), (Some("Stock"), [is_trusted; 3]));
    }
}

#[tokio::test]
async fn a_resource_that_no_model_can_read_is_named_and_left_out() {
    let resource = json!({"uri": "file:///a.pdf", "mimeType": "application/pdf", "blob": "AP8A"});
    let answer = json!({"content": [{"type": "resource", "resource": resource}]});
    let server = serving(one_tool(), move |_| answer.clone());
    let outcome = run(&connect(Client::new(), &server.url).await, "t").await;
    assert_eq!((outcome.text(), outcome.documents().len()), ("[resource content was left out]", 0));
}

/// A server of 2025-11-25. It fails the first call with `fail`, and answers any other with its session.
fn with_sessions(fail: fn() -> Answer) -> Server {
    let has_failed = std::sync::atomic::AtomicBool::new(false);
    Server::new(move |number, request| match request.json["method"].as_str() {
        Some("server/discover") | None => Answer::status(405, "", ""),
        Some("initialize") => {
            let info = json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}});
            let headers = format!("content-type: application/json\r\nmcp-session-id: {number}\r\n");
            Answer::status(200, &headers, String::from_utf8(result(request, info).body).unwrap())
        }
        Some("tools/call") if !has_failed.swap(true, std::sync::atomic::Ordering::SeqCst) => fail(),
        Some("tools/call") => result(request, saying(&request.headers["mcp-session-id"])),
        _ => listing(request, &one_tool()).unwrap_or(Answer::status(202, "", "")),
    })
}

#[tokio::test]
async fn a_call_that_fails_over_http_is_not_repeated_and_only_a_lost_session_is_replaced() {
    let forgotten = || {
        let body =
            r#"{"jsonrpc": "2.0", "id": null, "error": {"code": -32000, "message": "No session"}}"#;
        Answer::status(400, "content-type: application/json\r\n", body)
    };
    let cases: [(fn() -> Answer, bool); 3] =
        [(Answer::nothing, true), (forgotten, true), (|| Answer::status(429, "", ""), false)];
    for (fail, is_replaced) in cases {
        let server = with_sessions(fail);
        let registry = connect(Client::new().timeout(HOUR), &server.url).await;
        let [first, second] = [run(&registry, "t").await, run(&registry, "t").await];
        assert!(first.is_error() && !second.is_error(), "{first:?} {second:?}");
        assert_eq!((calls(&server).len(), second.text() != "1"), (2, is_replaced));
    }
}
