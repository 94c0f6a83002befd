use std::fmt;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};

use super::Turn;

/// One entry in a conversation's history.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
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

/// A prompt: text, and any images.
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
}

impl Input {
    /// Adds an image, given its media type (such as `image/png`) and the bytes of its file.
    #[must_use]
    pub fn with_image(mut self, media_type: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        self.images.push(Image::new(media_type.into(), bytes.as_ref()));
        self
    }

    /// The text of the prompt.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The images of the prompt.
    pub fn images(&self) -> &[Image] {
        &self.images
    }
}

impl<T: Into<String>> From<T> for Input {
    fn from(text: T) -> Self {
        Self { text: text.into(), images: Vec::new() }
    }
}

/// An image in a prompt or a result.
#[derive(Clone, Serialize, Deserialize)]
pub struct Image {
    media_type: String,
    base64: String,
}

impl Image {
    pub(super) fn new(media_type: String, bytes: &[u8]) -> Self {
        Self { media_type, base64: BASE64_STANDARD.encode(bytes) }
    }

    /// The media type, such as `image/png`.
    pub fn media_type(&self) -> &str {
        &self.media_type
    }

    /// The bytes of the image file, in standard Base64.
    pub fn base64(&self) -> &str {
        &self.base64
    }

    pub(crate) fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.base64)
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({}, {} Base64 characters)", self.media_type, self.base64.len())
    }
}
