//! The loop. `step` says what a `run` needs next, `perform` does it, and the run records the
//! `report`. `driver` is our own loop over those three.

mod answer;
mod ask;
mod budget;
mod builder;
mod cancel;
mod choices;
mod compaction;
mod conversation;
mod driver;
mod fingerprint;
mod history;
#[cfg(feature = "agent")]
mod http;
mod keys;
mod late;
mod limits;
mod message;
mod model;
mod partial;
mod parts;
mod perform;
mod prefixes;
mod refusals;
mod replay;
mod reply;
mod report;
mod requests;
mod rewind;
mod routing;
mod run;
mod running;
mod session;
mod settings;
mod sources;
mod stamp;
mod state;
mod step;
mod stream;
mod subagent;
mod toolset;
mod waiting;

/// (Feature `agent`)
#[cfg(feature = "agent")]
pub use self::http::credentials::HttpRequest;
pub use self::{
    cancel::CancelToken,
    compaction::{policy::Compaction, summary::SummaryRequest},
    conversation::Conversation,
    message::{Input, Message},
    model::{
        Model,
        backend::{Backend, EventSink},
        request::ModelRequest,
    },
    replay::{Divergence, Replay, assert_replays},
    reply::Reply,
    report::Report,
    requests::request::ToolChoice,
    run::Run,
    settings::Agent,
    step::Step,
    stream::RunStream,
};
