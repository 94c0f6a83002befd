//! The one error type of the crate.

pub(crate) mod causes;

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};
use toolwright_schema::text::clip;

use crate::{
    message::{SharedError, Turn, UsageByModel},
    secrets::Secrets,
};

/// Why a registry could not be built, a response could not be used, or a run ended early.
///
/// A tool's own failure is no `Error`: it is an [`Outcome`](crate::Outcome) that the model reads.
///
/// An error of your own from a tool, a hook, a backend or a ranker is the
/// [`source`](std::error::Error::source). `Display` leaves it out, so that a report such as
/// anyhow's prints it once; [`message`](Self::message) and `Debug` include its text.
/// Every text that an `Error` prints is [scrubbed](crate::Secrets::scrub). The source is your own
/// value, unchanged.
#[derive(Clone)]
pub struct Error(pub(crate) Box<Details>);

#[derive(Clone)]
#[cfg_attr(not(feature = "agent"), allow(dead_code, reason = "only a backend reads it all"))]
pub(crate) struct Details {
    pub kind: ErrorKind,
    /// Scrubbed, and then cut.
    pub message: String,
    /// The text before it was scrubbed, and the limit that it was cut to, where either changed it.
    /// A secret that a backend knows must be found before any cut.
    pub original_message: Option<(String, usize)>,
    pub status: Option<u16>,
    pub code: Option<String>,
    pub request_id: Option<String>,
    pub retry_after: Option<Duration>,
    pub turn: Option<Turn>,
    /// The tokens of the models that failed before this one.
    pub wasted: UsageByModel,
    /// The call that a server checked and refused by itself, as the model wrote it.
    pub failed_generation: Option<String>,
    pub source: Option<SharedError>,
    /// What `Display` shows where `message` ends in the source, which a report prints by itself.
    pub headline: Option<String>,
}

/// What kind of [`Error`] happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// A tool's name is invalid or repeated, or its schema cannot work.
    InvalidTool,
    /// A tool needs `#[state]` that was not supplied.
    MissingState,
    /// A setting, an environment variable or a prompt is missing or invalid.
    Config,
    /// A new prompt came while calls wait for approval.
    ApprovalPending,
    /// No call that waits for approval, or for an answer, has the given key.
    UnknownCall,
    /// The provider refused the key.
    Authentication,
    /// The provider asks for fewer requests.
    RateLimited,
    /// The account's credit or quota is used up.
    QuotaExhausted,
    /// The provider answered with another error.
    Provider,
    /// The connection failed.
    Connection,
    /// The provider did not answer in time.
    Timeout,
    /// The response, or one event in it, passed its size limit.
    TooLarge,
    /// The response is not in the expected format.
    InvalidResponse,
    /// The response ended before the provider said that it was complete.
    Incomplete,
    /// The provider could not get a well-formed call from the model.
    MalformedCall,
    /// The model's output was cut off, usually by the token limit.
    CutOff,
    /// The model refused to answer.
    Refused,
    /// A content filter stopped the prompt or the answer.
    Filtered,
    /// A tool returned [`ToolError::fatal`](crate::ToolError::fatal).
    Fatal,
    /// The save hook failed.
    Save,
    /// A saved conversation or a snapshot cannot be opened.
    Load,
    /// The application's ranker failed.
    Routing,
    /// The lookup of an argument's [choices](crate::Tool::choices) failed.
    Choices,
    /// The request hook failed.
    RequestHook,
    /// The request does not fit in the model's context window.
    ContextOverflow,
    /// A new prompt came while calls are suspended.
    AnswerPending,
    /// A store says that another run of the conversation, or one of its calls, has not ended.
    StillRunning,
    /// A store has another revision of the conversation than the one that was loaded.
    Conflict,
    /// A run's change is stored, and its workers could not be told or awaited.
    WorkersUnreachable,
    /// An answer came for a call of a run that already has its answer or its result.
    AlreadyAnswered,
}

impl Error {
    /// An error of this kind, as a model's backend reports it. The message is
    /// [scrubbed](crate::Secrets::scrub).
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self::clipped(kind, message.into(), usize::MAX)
    }

    /// An error whose message quotes a server, and is cut to `max_bytes` after it is scrubbed.
    pub(crate) fn clipped(kind: ErrorKind, text: String, max_bytes: usize) -> Self {
        let message = clip(&Secrets::default().scrub(&text), max_bytes).into_owned();
        Self(Box::new(Details {
            kind,
            original_message: (text != message).then_some((text, max_bytes)),
            message,
            status: None,
            code: None,
            request_id: None,
            retry_after: None,
            turn: None,
            wasted: UsageByModel::default(),
            failed_generation: None,
            source: None,
            headline: None,
        }))
    }

    /// Adds `text` to the message, as all that may be shown of `source`.
    pub(crate) fn with_cause(mut self, text: &str, source: Option<SharedError>) -> Self {
        let headline = self.0.add_to_message(text);
        // A boxed string has no type to downcast to, so it is only part of the message.
        let has_type = |it: &SharedError| format!("{it:?}") != format!("{:?}", it.to_string());
        if let Some(source) = source.filter(has_type) {
            self.0.headline = Some(headline);
            self.0.source = Some(source);
        }
        self
    }

    pub(crate) fn config(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Config, message)
    }

    /// What kind of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message, with any cause. For a provider's error, this is the provider's own text.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The HTTP status of the provider's response.
    pub fn status(&self) -> Option<u16> {
        self.0.status
    }

    /// The provider's code for the error, such as `model_not_found`.
    pub fn code(&self) -> Option<&str> {
        self.0.code.as_deref()
    }

    /// The provider's id for the request.
    pub fn request_id(&self) -> Option<&str> {
        self.0.request_id.as_deref()
    }

    /// How long the provider asked to be left alone.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// What had arrived of a turn that was cut off, refused or filtered. Its calls never run.
    pub fn turn(&self) -> Option<&Turn> {
        self.0.turn.as_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(status) = self.0.status.filter(|status| *status >= 300) {
            write!(f, "HTTP {status}: ")?;
        }
        f.write_str(self.0.headline.as_ref().unwrap_or(&self.0.message))?;
        self.0.request_id.iter().try_for_each(|id| write!(f, " (request {id})"))
    }
}

/// One readable line, since this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.headline {
            Some(_) => write!(f, "{:?}: {}", self.0.kind, self.0.message),
            None => write!(f, "{:?}: {self}", self.0.kind),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}

impl Details {
    /// Adds the text of a cause, and gives the message as it was.
    fn add_to_message(&mut self, cause: &str) -> String {
        let joined = Error::new(self.kind, format!("{}: {cause}", self.message)).0;
        self.original_message = joined.original_message;
        std::mem::replace(&mut self.message, joined.message)
    }
}
