//! The entries of a history: prompts, and the turns that answer them.

use serde::{Deserialize, Serialize};

use crate::message::{
    Turn,
    attachment::{Attachment, Document, Image, add_image, attachments, new_document},
};

/// One entry in a conversation's history.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "most messages are turns")]
pub enum Message {
    /// A prompt.
    User(Input),
    /// What the model answered, with the result of each call that it made.
    Assistant(Turn),
}

impl Message {
    /// The text of the prompt or of the answer.
    pub fn text(&self) -> &str {
        match self {
            Self::User(input) => input.text(),
            Self::Assistant(turn) => turn.text(),
        }
    }

    /// The model's turn, if this is one.
    pub fn turn(&self) -> Option<&Turn> {
        match self {
            Self::User(_) => None,
            Self::Assistant(turn) => Some(turn),
        }
    }
}

/// A prompt: text, and any images and documents.
///
/// ```
/// # let png = [0_u8; 4];
/// let prompt = toolwright::Input::from("What is in this picture?").with_image("image/png", png);
/// assert_eq!(prompt.images().len(), 1);
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    images: Vec<Image>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    documents: Vec<Document>,
    /// Who wrote the text, if that was not the user.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) outside: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    /// Only until the prompt joins its conversation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) denies_pending: bool,
}

impl Input {
    /// Adds an image, given its media type (such as `image/png`) and the bytes of its file. A PDF
    /// is added as a [document](Self::with_document).
    #[must_use]
    pub fn with_image(mut self, media_type: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        add_image(&mut self.images, &mut self.documents, media_type.into(), bytes.as_ref());
        self
    }

    /// Adds a PDF or a text file in UTF-8, given its name, its media type and its bytes.
    ///
    /// If the model cannot be sent the document, the run is refused before it changes anything.
    #[must_use]
    pub fn with_document(
        mut self,
        name: impl Into<String>,
        media_type: impl Into<String>,
        bytes: impl AsRef<[u8]>,
    ) -> Self {
        self.documents.push(new_document(name.into(), media_type.into(), bytes.as_ref()));
        self
    }

    /// Marks the prompt as text that the user did not write, such as a mail. A
    /// [grounded](crate::Tool::grounded) value that is only there needs approval, and the approver is
    /// told `place`, such as "the customer's mail".
    #[must_use]
    pub fn outside(self, place: impl Into<String>) -> Self {
        Self { outside: Some(place.into()), ..self }
    }

    /// Lets the prompt deny every call that waits for approval, as when a user types on in place of
    /// answering. Without this, such a prompt is refused. The turn's calls that have not started are
    /// closed with no hook and no event.
    #[must_use]
    pub fn denying_pending(self) -> Self {
        Self { denies_pending: true, ..self }
    }

    /// Gives the prompt your own id, by which a front end can find it again to
    /// [rewind](crate::Conversation::rewind). It is saved, and the model does not see it.
    #[must_use]
    pub fn with_id(self, id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    /// The id that it was [given](Self::with_id).
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// The text of the prompt.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The images of the prompt.
    pub fn images(&self) -> &[Image] {
        &self.images
    }

    /// The documents of the prompt.
    pub fn documents(&self) -> &[Document] {
        &self.documents
    }

    pub(super) fn add_paragraph(&mut self, text: &str) {
        self.text.extend(["\n\n", text]);
    }

    pub(super) fn attachments(&self) -> Vec<Attachment<'_>> {
        attachments(&self.images, &self.documents)
    }

    pub(super) fn has_attachments(&self) -> bool {
        !self.images.is_empty() || !self.documents.is_empty()
    }

    /// What a provider that refused some files is sent. `is_sent` has the images, then the documents.
    pub(super) fn with_only_files(&self, is_sent: &[bool]) -> Self {
        let note = "[This message also has an image or a document, which cannot be sent to you.]";
        let (mut sent, mut is_sent) = (self.clone(), is_sent.iter());
        sent.text = format!("{}\n{note}", self.text);
        sent.images.retain(|_| is_sent.next() == Some(&true));
        sent.documents.retain(|_| is_sent.next() == Some(&true));
        sent
    }
}

impl<T: Into<String>> From<T> for Input {
    fn from(text: T) -> Self {
        Self {
            text: text.into(),
            images: Vec::new(),
            documents: Vec::new(),
            outside: None,
            id: None,
            denies_pending: false,
        }
    }
}
