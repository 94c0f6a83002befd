//! Both directions against the official Python and TypeScript packages.

use std::{
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use axum::{
    body::Bytes,
    http::{HeaderMap, Method},
};
use serde_json::json;
use test_support::{
    Running,
    clock::{HOUR, until},
    example, pipe, python,
};
use toolwright::{Format, OutcomeKind};
use toolwright_mcp::{Client, ElicitationAnswer, Remote};

use super::{node, progress::with_log, run, shop};

#[test]
#[ignore = "needs the Python package mcp"]
fn the_official_client_uses_the_toolbox_over_stdio() {
    let folder = tempfile::tempdir().unwrap();
    let printed = pipe(
        python("mcp_client.py").arg(example("toolbox").get_program()).current_dir(&folder),
        "",
    );
    assert_eq!(printed, "2025-11-25: asked 2, sent 1\n2026-07-28: asked 2, sent 1\n");
    assert_eq!(folder.path().join("assistant-data").read_dir().unwrap().count(), 2);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the Python package mcp"]
async fn two_processes_answer_the_official_client_in_turn_over_http() {
    let folder = tempfile::tempdir().unwrap();
    let start = |()| {
        Running::server(example("toolbox").args(["mcp", "--http", "0"]).current_dir(&folder), true)
    };
    let (servers, count) = (Arc::new([(); 2].map(start)), Arc::new(AtomicUsize::new(0)));
    let (turn, http) = (count.clone(), reqwest::Client::builder().no_proxy().build().unwrap());
    let forward = async move |method: Method, headers: HeaderMap, body: Bytes| {
        // An answer goes to the process that asked.
        let step = usize::from(!String::from_utf8_lossy(&body).contains("inputResponses"));
        let url = &servers[(turn.fetch_add(step, Ordering::SeqCst) + step) % 2].1;
        let response = http.request(method, url).headers(headers).body(body).send().await.unwrap();
        (response.status(), response.headers().clone(), response.bytes().await.unwrap())
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(forward)).into_future());
    // With no session, a client of the older version cannot be asked.
    assert_eq!(
        pipe(python("mcp_client.py").arg(url), ""),
        "2025-11-25: asked 0, sent 0\n2026-07-28: asked 2, sent 1\n"
    );
    assert!(count.load(Ordering::SeqCst) >= 10);
}

#[tokio::test]
#[ignore = "needs the Python package mcp"]
async fn our_client_calls_an_official_server() {
    let (_server, url) = Running::server(python("mcp_server.py").arg("http"), false);
    for remote in
        [Client::new().spawn(python("mcp_server.py")).await, Client::new().connect(url).await]
    {
        let registry = remote.unwrap().into_registry();
        let call = async |name, arguments| registry.call(Format::Responses, name, arguments).await;
        let arguments =
            r#"{"prices": [{"key": "tea", "value": 2}, {"key": "jam", "value": 3}], "tip": null}"#;
        assert_eq!(call("shop_total", arguments).await.text(), "6");
        assert_eq!(call("shop_total", "{}").await.kind(), OutcomeKind::InvalidArguments);
    }
}

type Start = fn() -> Command;

/// Runs `claim` on each official server, on stdio and over HTTP.
async fn on_each_server(claim: impl AsyncFn(Remote, &str, bool)) {
    let client = Client::new().timeout(HOUR).on_elicitation(|question| async move {
        let field = question.schema()["properties"].as_object().unwrap().keys().next().unwrap();
        ElicitationAnswer::Accept(json!({field: question.message().len().to_string()}))
    });
    let servers: [(&str, Start); 3] = [
        ("Python", || python("mcp_server.py")),
        ("TypeScript 1", || node("dist/server_v1.js")),
        ("TypeScript 2", || node("dist/server_v2.js")),
    ];
    for (name, command) in servers {
        claim(client.spawn(command()).await.unwrap(), name, true).await;
        let (_process, url) = Running::server(command().arg("http"), false);
        claim(client.connect(url).await.unwrap(), name, false).await;
    }
}

#[tokio::test]
#[ignore = "needs Python and Node.js"]
async fn an_official_servers_progress_reaches_the_call() {
    on_each_server(async |remote, name, _| {
        let (registry, log) = with_log(remote.into_registry());
        run(&registry, "count").await;
        assert_eq!(log.all(), ["1/2 Busy", "2/2 Busy"], "{name}");
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Python and Node.js"]
async fn an_official_servers_question_goes_to_the_callback() {
    on_each_server(async |remote, name, _| {
        assert_eq!(run(&remote.into_registry(), "greet").await.text(), "Hello, 4", "{name}");
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Python and Node.js"]
async fn an_official_servers_new_tool_appears() {
    on_each_server(async |remote, name, _| {
        let live = remote.into_live();
        // The first change may be seen by the list that follows the subscription.
        for added in ["first", "second"] {
            live.current().call(Format::Mcp, "grow", &json!({"name": added}).to_string()).await;
            until(|| live.current().get(added).is_some()).await;
            assert_eq!(run(&live.current(), added).await.text(), "New.", "{name}");
        }
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Python and Node.js"]
async fn an_official_server_that_died_is_started_again_if_we_started_it() {
    on_each_server(async |remote, name, is_ours| {
        let registry = remote.into_registry();
        let errors = [run(&registry, "die").await, run(&registry, "count").await];
        assert_eq!(errors.map(|outcome| outcome.is_error()), [true, !is_ours], "{name}");
    })
    .await;
}

/// What a client script prints about the shop, on stdio and then over HTTP.
async fn visit(client: impl Fn() -> Command) -> [String; 2] {
    let piped = pipe(client().args(shop::words()), "");
    [piped, pipe(client().arg(shop::url().await), "")]
}

/// Each client checks `structuredContent` against `outputSchema` by itself.
fn expected(version: &str, has_session: bool) -> String {
    let pot = r#"{"count":2,"name":"pot","parts":[{"count":1,"name":"lid","parts":[]}]}"#;
    let data = match version {
        "2026-07-28" => format!("[{pot},[{pot}],null,3]"),
        _ => format!(r#"[{pot},{{"result":[{pot}]}},{{"result":null}},{{"result":3}}]"#),
    };
    let is_two_way = has_session || version == "2026-07-28";
    format!(
        "{version}\ntitle Stock\ndata {data}\nprogress [1,2,3]\n\
         documents [\"application/pdf\",\"text/csv\"]\nrefunded {is_two_way}\nannounced {is_two_way}\n"
    )
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Python and Node.js"]
async fn the_official_clients_get_data_progress_documents_questions_and_changes() {
    let clients: [(Start, &str, &str); 5] = [
        (|| python("mcp_shop_client.py"), "legacy", "2025-11-25"),
        (|| python("mcp_shop_client.py"), "auto", "2026-07-28"),
        (|| node("dist/client.js"), "v1", "2025-11-25"),
        (|| node("dist/client.js"), "legacy", "2025-11-25"),
        (|| node("dist/client.js"), "auto", "2026-07-28"),
    ];
    for (command, mode, version) in clients {
        let client = || {
            let mut client = command();
            client.arg(mode);
            client
        };
        assert_eq!(visit(client).await, [true, false].map(|it| expected(version, it)), "{mode}");
    }
}
