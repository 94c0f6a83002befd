//! The texts of a conversation in their order, and the verdict that they give on a value.

use std::{
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use futures_util::future::BoxFuture;
use serde_json::Value;
use toolwright_schema::text::quote;

use super::{matching::Match, searchable::Searchable};
use crate::message::{Outcome, OutcomeKind, ToolError, Trust, Turn, attachment::Attachment};

/// What a model has read in one conversation, against which [grounded](crate::Tool::grounded)
/// arguments are judged. An `Agent` keeps its own, so this is for a loop of your own.
///
/// Make one for each conversation, and add each prompt. A registry that
/// [has it](crate::Registry::with_sources) adds its calls and results by itself. Clones share the texts.
///
/// ```
/// use toolwright::{Format, Registry, Sources, tool};
///
/// /// Send the invoice.
/// #[tool]
/// async fn send_invoice(#[arg(grounded)] to: &str) {}
///
/// # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
/// let sources = Sources::new();
/// let registry = Registry::new([send_invoice_tool()])?.with_sources(sources.clone());
/// sources.add_prompt("Please send it to ada@example.com.");
///
/// let said = registry.call(Format::Chat, "send_invoice", r#"{"to": "ada@example.com"}"#).await;
/// let made_up = registry.call(Format::Chat, "send_invoice", r#"{"to": "bo@example.com"}"#).await;
/// assert!(!said.is_error() && made_up.is_error());
/// # Ok::<(), Box<dyn std::error::Error>>(()) })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Sources {
    /// The sources that come before these, such as a caller's. Only a grounded call asks for them.
    pub(crate) earlier: Vec<Earlier>,
    entries: Arc<Mutex<Vec<Entry>>>,
}

pub(crate) type Earlier =
    Arc<dyn Fn() -> BoxFuture<'static, Result<Sources, ToolError>> + Send + Sync>;

/// Each name says where the text is, as in "the result of `search`".
enum Entry {
    /// The word of the user or of the application.
    Said(Searchable),
    TrustedResult(String, Searchable),
    Outside(String, Searchable),
    /// What a model wrote in a call.
    Arguments(Searchable),
    Unsearchable(String),
    /// Messages that are not at hand. A model may have written anything in them.
    Gap,
}

/// What the sources say about one value so far.
pub(crate) struct Finding<'a> {
    pub value: &'a str,
    pub is_grounded: bool,
    /// Where the value was seen, as the end of a sentence. Without it, the value was seen nowhere.
    pub origin: Option<String>,
    /// `origin` only says where the value may be.
    is_guess: bool,
    was_written_by_model: bool,
}

impl Sources {
    /// Sources without any text.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds what the user wrote, or the instructions. A value that stands whole in it runs.
    pub fn add_prompt(&self, text: impl AsRef<str>) {
        self.add(Entry::Said(Searchable::prose(text.as_ref())));
    }

    /// Adds text that someone else wrote. A value that is only there needs approval, and the
    /// approver is told `place`, such as "the customer's mail".
    pub fn add_outside(&self, place: impl Into<String>, text: impl AsRef<str>) {
        self.add(Entry::Outside(place.into(), Searchable::prose(text.as_ref())));
    }

    /// Notes that the model has seen a file which cannot be searched, such as "a photo". A value
    /// that is nowhere else then needs approval, and is not refused.
    pub fn add_file(&self, place: impl Into<String>) {
        self.add(Entry::Unsearchable(place.into()));
    }

    /// Adds the calls and results of a turn that ran earlier, as when you load a saved history.
    pub fn add_turn(&self, turn: &Turn) {
        self.add_providers_results(turn);
        turn.calls.iter().for_each(|call| self.add_arguments(&call.arguments));
        for call in &turn.calls {
            self.add_vouched(&call.vouched);
            if let Some(outcome) = call.outcome() {
                self.add_result(call.tool_name(), outcome, call.edited_arguments.is_some());
            }
        }
    }

    pub(crate) fn add_providers_results(&self, turn: &Turn) {
        for found in turn.native.iter().flat_map(found_by_provider) {
            let place = "the result of the provider's own tool".to_owned();
            self.add(Entry::Outside(place, Searchable::result(&found.to_string())));
        }
    }

    pub(crate) fn add_arguments(&self, text: &str) {
        self.add(Entry::Arguments(Searchable::arguments(text)));
    }

    pub(crate) fn add_vouched(&self, values: &[String]) {
        if !values.is_empty() {
            self.add(Entry::Said(Searchable::values(values)));
        }
    }

    pub(crate) fn add_result(&self, tool: &str, outcome: &Outcome, is_edited: bool) {
        // The first line of an edited call's result repeats the arguments.
        let after_note = outcome.text().split_once('\n').filter(|_| is_edited);
        let text = after_note.map_or(outcome.text(), |(_, rest)| rest);
        outcome.inner_arguments.iter().for_each(|arguments| self.add_arguments(arguments));
        let entry = match outcome.trust {
            _ if outcome.kind() != OutcomeKind::Success => return,
            Trust::Void => return,
            Trust::Outside => Entry::Outside,
            Trust::Trusted => Entry::TrustedResult,
        };
        self.add(entry(format!("the result of `{tool}`"), Searchable::result(text)));
        self.add_attachments(outcome.attachments());
    }

    pub(crate) fn add_attachments(&self, attachments: Vec<Attachment<'_>>) {
        let document = |name| format!("the document {}", quote(name));
        for attachment in attachments {
            match attachment {
                Attachment::Text { name, text } => self.add_outside(document(name), text),
                Attachment::Pdf(file) => self.add_file(document(file.name())),
                Attachment::Image(_) => self.add_file("an image"),
                Attachment::Unreadable(_) => {}
            }
        }
    }

    #[cfg_attr(not(feature = "agent-core"), expect(dead_code))]
    pub(crate) fn add_gap(&self) {
        self.add(Entry::Gap);
    }

    fn add(&self, entry: Entry) {
        self.entries().push(entry);
    }

    fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Shows each text to the findings, oldest first.
    pub(crate) fn search<'a>(
        &'a self,
        findings: &'a mut [Finding<'_>],
    ) -> BoxFuture<'a, Result<(), ToolError>> {
        Box::pin(async move {
            for earlier in &self.earlier {
                earlier().await?.search(findings).await?;
            }
            self.entries().iter().for_each(|entry| entry.show_to(findings));
            Ok(())
        })
    }
}

/// The results of a provider's own tools in one of its blocks, and the links that it cites.
fn found_by_provider(block: &Value) -> Vec<&Value> {
    match block {
        Value::Array(items) => items.iter().flat_map(found_by_provider).collect(),
        _ if block["type"].as_str().is_some_and(|it| it.ends_with("_tool_result")) => vec![block],
        _ if block["url"].is_string() || block["uri"].is_string() => vec![block],
        _ => block
            .as_object()
            .into_iter()
            .flat_map(|it| it.values())
            .flat_map(found_by_provider)
            .collect(),
    }
}

impl Entry {
    fn show_to(&self, findings: &mut [Finding<'_>]) {
        let open = findings.iter_mut().filter(|finding| !finding.is_grounded);
        let (place, text) = match self {
            Self::Said(text) | Self::Arguments(text) => ("what the user said", text),
            Self::TrustedResult(place, text) | Self::Outside(place, text) => (&**place, text),
            Self::Unsearchable(place) => return open.for_each(|it| it.may_be_in(place)),
            Self::Gap => {
                return open.for_each(|finding| {
                    finding.was_written_by_model = true;
                    finding.may_be_in("the earlier messages");
                });
            }
        };
        let find = text.finder();
        for finding in open {
            match (self, find(finding.value)) {
                (_, Match::None) => {}
                (Self::Arguments(_), _) => finding.was_written_by_model = true,
                (Self::Outside(..), _) => finding.see(format!("comes from {place}")),
                (_, Match::Loose) => finding.see(format!(
                    "is in {place} only in another case, or as a part of something longer"
                )),
                (Self::TrustedResult(..), _) if finding.was_written_by_model => {
                    finding.see(format!("the model wrote before it was in {place}"));
                }
                _ => finding.is_grounded = true,
            }
        }
    }
}

impl<'a> Finding<'a> {
    pub fn of(value: &'a str) -> Self {
        Self {
            value,
            is_grounded: false,
            origin: None,
            is_guess: false,
            was_written_by_model: false,
        }
    }

    /// The first sighting is the value's origin.
    fn see(&mut self, origin: String) {
        if self.origin.is_none() || self.is_guess {
            (self.origin, self.is_guess) = (Some(origin), false);
        }
    }

    pub fn may_be_in(&mut self, place: &str) {
        if self.origin.is_none() {
            self.origin = Some(format!("may come from {place}, where we cannot search"));
            self.is_guess = true;
        }
    }
}

impl fmt::Debug for Sources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sources").finish_non_exhaustive()
    }
}
