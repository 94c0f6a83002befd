//! A program of its own with one test, since it counts every allocation of the process.

use serde_json::json;
use toolwright::{Agent, Conversation, Model, Registry, tool};

#[global_allocator]
static MEMORY: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

/// Give a page of text.
#[tool]
async fn page() -> String {
    "text ".repeat(200)
}

#[tokio::test]
async fn memory_grows_in_step_with_the_conversation() {
    let call = json!({"id": "a", "function": {"name": "page", "arguments": "{}"}});
    let response = json!({"choices": [{"message": {"tool_calls": [call]}}]}).to_string();
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let model = Model::chat("m").base_url(format!("http://{}", listener.local_addr().unwrap()));
    let router = axum::Router::new().fallback(async move |_: String| response.clone());
    tokio::spawn(axum::serve(listener, router).into_future());
    let agent =
        Agent::new(model, Registry::new([page_tool()]).unwrap()).on_save(|_, _| async { Ok(()) });

    let mut peaks = Vec::new();
    for steps in [1, 50, 500] {
        let before = MEMORY.current_usage();
        MEMORY.reset_peak_usage();
        let reply =
            agent.clone().max_steps(steps).run(&mut Conversation::new(), "Go.").await.unwrap();
        assert_eq!(reply.steps(), steps);
        peaks.push((MEMORY.peak_usage() - before) as f64);
    }
    let ratio = peaks[2] / peaks[1];
    println!("500 steps take {ratio:.1} times the memory of 50");
    assert!((5.0..13.0).contains(&ratio), "{peaks:?}");
}
