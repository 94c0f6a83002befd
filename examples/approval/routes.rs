//! The page, its events, and what its buttons send. Each POST answers once its run has stopped.

use axum::{
    Json, Router,
    extract::{Path, State},
    http::StatusCode,
    response::{Html, IntoResponse, Redirect, Sse, sse},
    routing::{get, post},
};
use futures_util::StreamExt;
use serde_json::{Value, json};
use toolwright::{Conversation, Error, ErrorKind, Reply};

use crate::desk::{Action, Busy, Desk};

type Failure = (StatusCode, String);
type Answer = Result<Json<Value>, Failure>;
type UserAndKey = Path<(String, String)>;

pub fn router(desk: Desk) -> Router {
    Router::new()
        .route("/", get(Redirect::to("/user1")))
        .route("/{user}", get(Html(include_str!("page.html"))))
        .route("/{user}/events", get(events))
        .route("/{user}/chat", post(chat))
        .route("/{user}/approve/{key}", post(approve))
        .route("/{user}/approve-edited/{key}", post(approve_edited))
        .route("/{user}/deny/{key}", post(deny))
        .route("/{user}/resume", post(resume))
        .route("/{user}/stop", post(stop))
        .with_state(desk)
}

async fn events(
    State(desk): State<Desk>,
    Path(user): Path<String>,
) -> Result<impl IntoResponse, Failure> {
    let updates = desk.feed(&user).await.map_err(failure)?.updates();
    Ok(Sse::new(updates.map(|update| sse::Event::default().json_data(update))))
}

async fn chat(State(desk): State<Desk>, Path(user): Path<String>, prompt: String) -> Answer {
    answer(desk.act(user, Action::Prompt(prompt)).await)
}

async fn approve(State(desk): State<Desk>, Path((user, key)): UserAndKey) -> Answer {
    answer(desk.act(user, Action::Approve { key }).await)
}

async fn approve_edited(
    State(desk): State<Desk>,
    Path((user, key)): UserAndKey,
    Json(arguments): Json<Value>,
) -> Answer {
    answer(desk.act(user, Action::ApproveEdited { key, arguments }).await)
}

async fn deny(State(desk): State<Desk>, Path((user, key)): UserAndKey, reason: String) -> Answer {
    answer(desk.act(user, Action::Deny { key, reason }).await)
}

async fn resume(State(desk): State<Desk>, Path(user): Path<String>) -> Answer {
    answer(desk.act(user, Action::Resume).await)
}

async fn stop(State(desk): State<Desk>, Path(user): Path<String>) -> Result<(), Failure> {
    desk.feed(&user).await.map_err(failure)?.cancel_run();
    Ok(())
}

fn answer(ended: anyhow::Result<(Conversation, Reply)>) -> Answer {
    let (conversation, reply) = ended.map_err(failure)?;
    let stop = format!("{:?}", reply.stop());
    Ok(Json(json!({"stop": stop, "text": reply.text(), "pending": conversation.pending()})))
}

fn failure(error: anyhow::Error) -> Failure {
    let status = match error.downcast_ref().map(Error::kind) {
        Some(ErrorKind::UnknownCall) => StatusCode::NOT_FOUND,
        Some(
            ErrorKind::ApprovalPending
            | ErrorKind::StillRunning
            | ErrorKind::Conflict
            | ErrorKind::Save,
        ) => StatusCode::CONFLICT,
        Some(ErrorKind::Config) => StatusCode::BAD_REQUEST,
        Some(_) => StatusCode::BAD_GATEWAY,
        None if error.is::<Busy>() => StatusCode::CONFLICT,
        None => StatusCode::INTERNAL_SERVER_ERROR,
    };
    (status, format!("{error:#}"))
}
