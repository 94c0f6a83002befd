//! A service whose refunds wait for approval. Stop it between the two requests, and it still resumes.
//!
//! ```sh
//! cargo run --features approval --example approval
//! curl localhost:3000/user1/chat -d 'Refund my order.'
//! curl -X POST localhost:3000/user1/approve/KEY
//! ```
//!
//! The user is named in the path to keep the example short. A real service authenticates.

mod store;
mod tools;

use axum::{
    Json, Router,
    extract::{Path, State},
    http::StatusCode,
    routing::post,
};
use serde_json::{Value, json};
use store::Store;
use toolwright::{Agent, Conversation, Error, ErrorKind, Message, Model, Reply, Turn};

#[derive(Clone)]
struct Service {
    agent: Agent,
    store: Store,
}

type Failure = (StatusCode, String);
type Answer = Result<Json<Value>, Failure>;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let store = Store::open("approval.db")?;
    let registry = tools::registry()?.with_state(store.clone());
    let agent =
        Agent::new(support::model(Model::from_fn(script))?, registry).on_event(support::show);
    let router = Router::new()
        .route("/{user}/chat", post(chat))
        .route("/{user}/approve/{key}", post(approve))
        .route("/{user}/deny/{key}", post(deny))
        .with_state(Service { agent, store });

    let port = std::env::args().nth(1).map_or(Ok(3000), |port| port.parse())?;
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    println!("Listening on http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, router).await?)
}

async fn chat(State(service): State<Service>, Path(user): Path<String>, prompt: String) -> Answer {
    let (agent, mut conversation) = service.open(user)?;
    answer(agent.run(&mut conversation, prompt).await, &conversation)
}

async fn approve(
    State(service): State<Service>,
    Path((user, key)): Path<(String, String)>,
) -> Answer {
    let (agent, mut conversation) = service.open(user)?;
    conversation.approve(key).map_err(failure)?;
    answer(agent.resume(&mut conversation).await, &conversation)
}

async fn deny(
    State(service): State<Service>,
    Path((user, key)): Path<(String, String)>,
    reason: String,
) -> Answer {
    let (agent, mut conversation) = service.open(user)?;
    conversation.deny(key, reason).map_err(failure)?;
    answer(agent.resume(&mut conversation).await, &conversation)
}

impl Service {
    /// The user's conversation, and an agent that acts as that user and saves for them.
    fn open(&self, user: String) -> Result<(Agent, Conversation), Failure> {
        let loaded = self.store.load(&user);
        let conversation =
            loaded.map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?;
        let store = self.store.clone();
        let agent = self.agent.clone().with_state(tools::User(user.clone())).on_save(
            move |conversation, replaces| {
                let (store, user) = (store.clone(), user.clone());
                let saving =
                    tokio::task::spawn_blocking(move || store.save(&user, &conversation, replaces));
                async { Ok(saving.await??) }
            },
        );
        Ok((agent, conversation))
    }
}

fn answer(reply: Result<Reply, Error>, conversation: &Conversation) -> Answer {
    let reply = reply.map_err(failure)?;
    let stop = format!("{:?}", reply.stop());
    Ok(Json(json!({"stop": stop, "text": reply.text(), "pending": conversation.pending()})))
}

fn failure(error: Error) -> Failure {
    let status = match error.kind() {
        ErrorKind::UnknownCall => StatusCode::NOT_FOUND,
        ErrorKind::ApprovalPending | ErrorKind::Save => StatusCode::CONFLICT,
        ErrorKind::Config => StatusCode::BAD_REQUEST,
        _ => StatusCode::BAD_GATEWAY,
    };
    (status, error.message().to_owned())
}

/// Refunds the customer's first order, whatever it is asked.
fn script(history: &[Message]) -> Turn {
    let result = support::last_results(history).concat();
    match serde_json::from_str::<Vec<Value>>(&result).as_deref() {
        _ if result.is_empty() => Turn::calling([("list_orders", json!({}))]),
        Ok([first, ..]) => {
            Turn::calling([("refund", json!({"order": first["order"], "reason": "Asked for."}))])
        }
        Ok([]) => Turn::saying("There is no order to refund."),
        Err(_) => Turn::saying(result),
    }
}
