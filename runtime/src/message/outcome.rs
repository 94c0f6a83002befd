use std::{
    any::Any,
    fmt::{self, Display},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_schema::{Problem, Repair, cut_json};

use super::{
    attachment::{Attachment, Document, Image, attachments},
    data::Data,
    tool_error::ToolError,
};
use crate::{
    message::{BoxError, SharedError},
    secrets::scrubbed,
};

const UNKNOWN: &str =
    "outcome unknown. It may or may not have taken effect, so check before repeating it.";
/// How the line in the middle of a cut result begins.
pub(crate) const CUT_NOTICE: &str = "\n[Result cut: ";
/// The room for the note about an edit where no tool's limit is known.
const SHORT_NOTE_BYTES: usize = 1024;

/// The one result of a call: what the model reads, and what the application may want to know.
///
/// What the model reads is saved, with the [data](Self::data). The original error, the uncut text, the problems and the
/// repairs stay in this process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    kind: OutcomeKind,
    pub(crate) text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) images: Vec<Image>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) documents: Vec<Document>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_json: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) data: Option<Data>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_data_left_out: bool,
    #[serde(default, skip_serializing_if = "Trust::is_outside")]
    pub(crate) trust: Trust,
    /// The arguments of the calls with effects that a sub-agent made for this result.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) inner_arguments: Vec<String>,
    /// The tool gave no text, and `text` only stands in for that.
    #[serde(skip)]
    pub(crate) is_placeholder: bool,
    #[serde(skip)]
    pub(crate) private: Option<Box<Private>>,
}

/// What the text of a successful result counts as, for [grounding](crate::Tool::grounded).
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Trust {
    /// Anyone may have written it.
    #[default]
    Outside,
    Trusted,
    /// It grounds nothing: a model wrote it, or it was cleared.
    Void,
}

impl Trust {
    fn is_outside(&self) -> bool {
        *self == Self::Outside
    }
}

#[derive(Clone, Default)]
pub(crate) struct Private {
    pub error: Option<SharedError>,
    /// What may be shown of `error`, where the model reads a neutral text.
    cause: Option<String>,
    uncut: Option<Arc<String>>,
    problems: Vec<Problem>,
    repairs: Vec<Repair>,
}

/// The original error is left out, since it is not scrubbed.
impl fmt::Debug for Private {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Private").field("cause", &self.cause))
            .field("problems", &self.problems)
            .field("repairs", &self.repairs)
            .finish_non_exhaustive()
    }
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OutcomeKind {
    /// The tool ran and returned a value.
    Success,
    /// No tool has that name.
    UnknownTool,
    /// The arguments were refused, and the tool did not run.
    InvalidArguments,
    /// The tool returned an error.
    Failed,
    /// The tool returned [`ToolError::fatal`].
    Fatal,
    /// The tool panicked.
    Panicked,
    /// The tool passed its time limit.
    TimedOut,
    /// The call was not approved, or a hook refused it.
    Denied,
    /// The call did not start, because of a limit or because the run ended.
    NotRun,
    /// The call started and never reported, so its outcome is unknown.
    Interrupted,
    /// The tool has started work whose result [comes later](crate::Tool::answered_later). Hooks see
    /// this, and see the call again with its answer. It is never a call's result.
    Suspended,
}

impl Outcome {
    #[inline]
    pub(crate) fn new(kind: OutcomeKind, text: impl Into<String>) -> Self {
        Self {
            kind,
            text: text.into(),
            images: Vec::new(),
            documents: Vec::new(),
            is_json: false,
            data: None,
            is_data_left_out: false,
            trust: Trust::Outside,
            inner_arguments: Vec::new(),
            is_placeholder: false,
            private: None,
        }
    }

    /// The result of a call that may not run, for a [hook](crate::Registry::wrap) to return.
    pub fn denied(reason: impl Display) -> Self {
        let text = format!("The call was denied and did not run. {reason}");
        Self::new(OutcomeKind::Denied, scrubbed(text).trim_end())
    }

    pub(crate) fn unapproved() -> Self {
        Self::denied("It needs approval, and none was given.")
    }

    pub(crate) fn after_fatal() -> Self {
        Self::not_run("another call ended the run")
    }

    pub(crate) fn not_run(reason: impl Display) -> Self {
        Self::new(OutcomeKind::NotRun, format!("The call was not run: {reason}."))
    }

    pub(crate) fn interrupted() -> Self {
        Self::new(OutcomeKind::Interrupted, format!("The call was interrupted: {UNKNOWN}"))
    }

    pub(crate) fn timed_out(limit: std::time::Duration) -> Self {
        Self::new(OutcomeKind::TimedOut, format!("The tool timed out after {limit:?}: {UNKNOWN}"))
    }

    pub(crate) fn panicked(payload: Box<dyn Any + Send>) -> Self {
        let literal = payload.downcast_ref::<&str>().copied();
        let text = literal.or(payload.downcast_ref::<String>().map(String::as_str));
        let text = text.unwrap_or("the tool panicked");
        Self::new(OutcomeKind::Panicked, "The tool failed with an internal error.")
            .caused_by(text.into(), Some(scrubbed(text.to_owned())))
    }

    pub(crate) fn from_refusal(refusal: toolwright_schema::Refusal) -> Self {
        let (text, problems) = refusal.into_text_and_problems();
        let mut outcome = Self::new(OutcomeKind::InvalidArguments, text);
        outcome.private().problems = problems;
        outcome
    }

    /// A success of a tool that is answered later is only its start.
    pub(crate) fn suspending(mut self) -> Self {
        if self.kind == OutcomeKind::Success {
            self.kind = OutcomeKind::Suspended;
        }
        self
    }

    /// The tool of a suspended call has run, so its answer cannot say otherwise.
    pub(crate) fn into_answer(mut self) -> Self {
        if !matches!(self.kind, OutcomeKind::Success | OutcomeKind::Fatal) {
            self.kind = OutcomeKind::Failed;
        }
        self.fit(usize::MAX);
        self
    }

    /// Whether the call ended in anything but success.
    pub fn is_error(&self) -> bool {
        !matches!(self.kind, OutcomeKind::Success | OutcomeKind::Suspended)
    }

    /// How the call ended.
    pub fn kind(&self) -> OutcomeKind {
        self.kind
    }

    /// What the model reads. It is never empty.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the text is the JSON of a value that the tool returned, and not a string or an error.
    pub fn is_json(&self) -> bool {
        self.is_json
    }

    /// The [data for the application](crate::Output::with_data), which the model never sees. Read
    /// it as your type with `T::deserialize(data)`.
    pub fn data(&self) -> Option<&Value> {
        self.data.as_ref().map(Data::get)
    }

    /// Whether the tool gave data that was over the [limit](crate::Registry::max_data_bytes).
    pub fn is_data_left_out(&self) -> bool {
        self.is_data_left_out
    }

    /// Replaces the data, for a hook that changes or keeps it. `None` removes it. Data that cannot
    /// be serialised gives an error result.
    #[must_use]
    pub fn with_data(self, data: impl Serialize) -> Self {
        match serde_json::to_value(data) {
            Ok(data) => Self { data: Data::new(data), ..self },
            Err(error) => Self::unserialisable(error),
        }
    }

    pub(crate) fn unserialisable(error: serde_json::Error) -> Self {
        let text = format!("The tool ran, but its result could not be written as JSON: {error}");
        Self::new(OutcomeKind::Failed, scrubbed(text))
    }

    /// A success whose text is JSON.
    #[inline]
    pub(crate) fn of_json(json: String) -> Self {
        Self { is_json: true, ..Self::new(OutcomeKind::Success, json) }
    }

    pub(crate) fn fit_data(&mut self, limit: usize) {
        if self.data.take_if(|data| !data.fits(limit)).is_some() {
            tracing::warn!(limit, "a result's data is too long or too deep, and is left out");
            self.is_data_left_out = true;
        }
    }

    /// The text before it was cut to the [size limit](crate::Registry::max_result_bytes).
    pub fn full_text(&self) -> &str {
        self.private.as_ref().and_then(|private| private.uncut.as_deref()).unwrap_or(&self.text)
    }

    /// The images that the model sees.
    pub fn images(&self) -> &[Image] {
        &self.images
    }

    /// The documents that the model sees.
    pub fn documents(&self) -> &[Document] {
        &self.documents
    }

    pub(crate) fn attachments(&self) -> Vec<Attachment<'_>> {
        attachments(&self.images, &self.documents)
    }

    pub(crate) fn has_attachments(&self) -> bool {
        !self.images.is_empty() || !self.documents.is_empty()
    }

    /// Why the call failed, as text that is safe to log or store: the scrubbed message of a fatal
    /// error or a panic. For any other outcome, and after [`with_text`](Self::with_text), it is the
    /// [text](Self::full_text).
    pub fn cause(&self) -> &str {
        let own = self.private.as_ref().and_then(|private| private.cause.as_deref());
        own.unwrap_or(self.full_text())
    }

    /// The tool's original error, or the message of its panic. It is not scrubbed.
    pub fn error(&self) -> Option<&(dyn std::error::Error + Send + Sync + 'static)> {
        self.private.as_ref()?.error.as_deref()
    }

    pub(crate) fn shared_error(&self) -> Option<&SharedError> {
        self.private.as_ref()?.error.as_ref()
    }

    /// Why the arguments were refused: at most 40 problems.
    pub fn problems(&self) -> &[Problem] {
        self.private.as_ref().map_or(&[], |private| &private.problems)
    }

    /// The slips in the call that were repaired: at most 40 in the arguments.
    pub fn repairs(&self) -> &[Repair] {
        self.private.as_ref().map_or(&[], |private| &private.repairs)
    }

    /// Replaces what the model reads, and keeps the kind and the original error. Events, saved
    /// runs and the message of a run's error then have this text alone. A failure's text is scrubbed.
    ///
    /// The [data](Self::data) is dropped, since it may hold what the new text hides. To keep it, put
    /// it back with [`with_data`](Self::with_data).
    ///
    /// A refusal of the name or the arguments stays as it is: it holds nothing of the tool's, and
    /// the model needs it to correct the call.
    #[must_use]
    pub fn with_text(mut self, text: impl Into<String>) -> Self {
        use OutcomeKind as Kind;
        match self.kind {
            Kind::InvalidArguments | Kind::UnknownTool => return self,
            Kind::Success | Kind::Suspended => {
                let text = text.into();
                self.is_placeholder &= text == self.text;
                self.text = text;
            }
            _ => self.text = scrubbed(text.into()),
        }
        (self.data, self.is_json) = (None, false);
        if let Some(private) = &mut self.private {
            (private.cause, private.uncut) = (None, None);
        }
        self
    }

    /// Tells the model that the call ran on other arguments than it wrote, if so.
    pub(crate) fn noting_edit(mut self, edited: Option<&Value>) -> Self {
        if let Some(edited) = edited {
            self.text.insert_str(0, &edit_note(edited, SHORT_NOTE_BYTES));
            self.is_json = false;
        }
        self
    }

    /// Like [`fit`](Self::fit), with the note about an edit inside the limit. Where both are long,
    /// the note and the text get half each.
    #[cold]
    pub(crate) fn fit_with_edit(&mut self, edited: &Value, limit: usize) {
        if self.kind == OutcomeKind::Suspended {
            return self.fit(limit);
        }
        self.fit(usize::MAX);
        let note = edit_note(edited, limit.saturating_sub(self.text.len()).max(limit / 2));
        self.fit(limit.saturating_sub(note.len()));
        self.text.insert_str(0, &note);
        self.is_json = false;
    }

    pub(crate) fn set_repairs(&mut self, repairs: Vec<Repair>) {
        self.private().repairs = repairs;
    }

    /// Makes the text fit to send: not blank, and cut to `limit` bytes with a notice.
    #[inline]
    pub(crate) fn fit(&mut self, limit: usize) {
        if self.text.len() > limit {
            self.cut(limit);
        } else if self.text.trim_start().is_empty() {
            self.is_placeholder = true;
            self.text = match (&*self.images, &*self.documents) {
                ([], []) => "(no output)",
                ([], _) => "(document)",
                _ => "(image)",
            }
            .to_owned();
        }
    }

    #[cold]
    fn cut(&mut self, limit: usize) {
        let shown = cut_json(&self.text, limit).unwrap_or_else(|| {
            self.is_json = false;
            without_middle(&self.text, limit)
        });
        self.private().uncut = Some(Arc::new(std::mem::replace(&mut self.text, shown)));
    }

    fn caused_by(mut self, error: BoxError, cause: Option<String>) -> Self {
        self.private().error = Some(error.into());
        self.private().cause = cause;
        self
    }

    fn private(&mut self) -> &mut Private {
        self.private.get_or_insert_default()
    }
}

/// Both ends stay, since a log has its command first and its error last.
fn without_middle(text: &str, limit: usize) -> String {
    let total = text.len();
    let notice = |gone: usize| format!("{CUT_NOTICE}{gone} of {total} bytes are left out.]\n");
    let room = limit.saturating_sub(notice(total).len());
    let start = &text[..text.floor_char_boundary(room.div_ceil(2))];
    let end = &text[text.ceil_char_boundary(total - room / 2)..];
    [start, &notice(total - start.len() - end.len()), end].concat()
}

/// A line of at most `room` bytes, unless that is too little to say that there was an edit.
fn edit_note(edited: &Value, room: usize) -> String {
    let note = |shown: &str| format!("[The approver changed the arguments to {shown}.]\n");
    let (json, cut) = (edited.to_string(), "... (cut)");
    if note("").len() + json.len() <= room || json.len() <= cut.len() {
        return note(&json);
    }
    let end = json.floor_char_boundary(room.saturating_sub(note(cut).len()));
    note(&[&json[..end], cut].concat())
}

impl From<String> for Outcome {
    fn from(text: String) -> Self {
        Self::new(OutcomeKind::Success, text)
    }
}

impl From<&str> for Outcome {
    fn from(text: &str) -> Self {
        Self::new(OutcomeKind::Success, text)
    }
}

impl From<ToolError> for Outcome {
    fn from(ToolError(failure): ToolError) -> Self {
        if failure.fatal {
            Self::new(OutcomeKind::Fatal, "The tool failed, and the run was stopped.")
                .caused_by(failure.source, Some(failure.message))
        } else {
            Self::new(OutcomeKind::Failed, failure.message).caused_by(failure.source, None)
        }
    }
}
