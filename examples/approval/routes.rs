//! The page, its events, and what its buttons send.
//!
//! Every request is short, since a browser has only six connections to a server for all its tabs.

use axum::{
    Json, Router,
    extract::{Path, Query, State},
    http::{StatusCode, header::CONTENT_TYPE},
    response::{Html, IntoResponse, Redirect, Response},
    routing::{get, post},
};
use serde_json::{Value, json};
use toolwright::{Decision, ErrorKind};

use crate::{
    desk::{Action, Desk, Refusal},
    feed::Seen,
};

type Answer = Result<(), Refusal>;
type UserAndCard = Path<(String, String)>;

pub fn router(desk: Desk) -> Router {
    let page = get(Html(include_str!("page.html")));
    Router::new()
        .route("/", get(Redirect::to("/user1")))
        .route("/page.js", get(([(CONTENT_TYPE, "text/javascript")], include_str!("page.js"))))
        .route("/{user}", page.clone())
        .route("/{user}/", page)
        .route("/{user}/events", get(events))
        .route("/{user}/chat", post(chat))
        .route("/{user}/approve/{card}", post(approve))
        .route("/{user}/deny/{card}", post(deny))
        .route("/{user}/resume", post(resume))
        .route("/{user}/stop", post(stop))
        .with_state(desk)
}

async fn events(
    State(desk): State<Desk>,
    Path(user): Path<String>,
    Query(seen): Query<Seen>,
) -> Result<Json<Value>, Refusal> {
    Ok(Json(desk.feed(&user).await?.update(&seen)))
}

async fn chat(
    State(desk): State<Desk>,
    Path(user): Path<String>,
    Json(prompt): Json<String>,
) -> Answer {
    desk.act(user, Action::Prompt(prompt)).await
}

async fn approve(
    State(desk): State<Desk>,
    Path((user, card)): UserAndCard,
    Json(arguments): Json<Value>,
) -> Answer {
    desk.act(user, Action::Decide { card, decision: Decision::ApproveEdited(arguments) }).await
}

async fn deny(State(desk): State<Desk>, Path((user, card)): UserAndCard) -> Answer {
    let decision = Decision::Deny("A colleague said no.".to_owned());
    desk.act(user, Action::Decide { card, decision }).await
}

async fn resume(State(desk): State<Desk>, Path(user): Path<String>) -> Answer {
    desk.act(user, Action::Resume).await
}

async fn stop(State(desk): State<Desk>, Path(user): Path<String>) -> Answer {
    desk.feed(&user).await?.cancel_run();
    Ok(())
}

/// A sentence for the customer. `until_idle` tells the page that it holds only while a run goes on.
impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (status, text) = match self {
            Self::Busy => (StatusCode::CONFLICT, "The desk is still working on this conversation."),
            Self::OldCard => (StatusCode::CONFLICT, "That request had already been answered."),
            Self::Failed(ErrorKind::StillRunning | ErrorKind::Conflict | ErrorKind::Save) => (
                StatusCode::CONFLICT,
                "The last step was still ending. Try again in a few seconds.",
            ),
            Self::Failed(ErrorKind::Config) => {
                (StatusCode::BAD_REQUEST, "The desk could not take that.")
            }
            Self::Failed(_) => {
                (StatusCode::INTERNAL_SERVER_ERROR, "Something went wrong. Please try again.")
            }
        };
        (status, Json(json!({"text": text, "until_idle": matches!(self, Self::Busy)})))
            .into_response()
    }
}
