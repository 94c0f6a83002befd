//! The images and documents of a prompt or a result.

use std::fmt;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use toolwright_schema::text::quote;

pub(crate) const PDF: &str = "application/pdf";

/// An image in a prompt or a result.
#[derive(Clone, Serialize, Deserialize)]
pub struct Image {
    media_type: String,
    base64: String,
}

impl Image {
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

/// A file in a prompt or a result. A model can be sent a PDF, or text in UTF-8.
#[derive(Clone, Serialize, Deserialize)]
pub struct Document {
    name: String,
    media_type: String,
    base64: String,
}

impl Document {
    /// The file's name, which the model sees.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The media type, such as `application/pdf` or `text/csv`.
    pub fn media_type(&self) -> &str {
        &self.media_type
    }

    /// The bytes of the file, in standard Base64.
    pub fn base64(&self) -> &str {
        &self.base64
    }

    pub(crate) fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.base64)
    }

    pub(crate) fn to_attachment(&self) -> Attachment<'_> {
        if self.media_type == PDF {
            return Attachment::Pdf(self);
        }
        let bytes = BASE64_STANDARD.decode(&self.base64).ok();
        // UTF-16 is often valid UTF-8, with a NUL beside each letter.
        match bytes.and_then(|bytes| String::from_utf8(bytes).ok()).filter(|it| !it.contains('\0'))
        {
            Some(text) => {
                let text = text.trim_start_matches('\u{feff}');
                let text = if text.trim().is_empty() { "(empty)" } else { text };
                Attachment::Text { name: &self.name, text: text.to_owned() }
            }
            None => Attachment::Unreadable(self),
        }
    }
}

/// What the model reads in place of a document that it cannot be sent.
pub(crate) fn note_for(name: &str) -> String {
    format!("[The document {} is left out: it cannot be sent to you.]", quote(name))
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, media_type, base64 } = self;
        write!(f, "Document({name:?}, {media_type}, {} Base64 characters)", base64.len())
    }
}

/// An image or a document, sorted by how the formats write it.
pub(crate) enum Attachment<'a> {
    Image(&'a Image),
    Pdf(&'a Document),
    Text {
        name: &'a str,
        text: String,
    },
    /// Neither a PDF nor text.
    Unreadable(&'a Document),
}

/// A text file, for a format that has only text for it.
pub(crate) fn inline_document(name: &str, text: &str) -> String {
    format!("The document {} says:\n{text}", quote(name))
}

pub(crate) fn attachments<'a>(
    images: &'a [Image],
    documents: &'a [Document],
) -> Vec<Attachment<'a>> {
    images
        .iter()
        .map(Attachment::Image)
        .chain(documents.iter().map(Document::to_attachment))
        .collect()
}

/// Adds an image, or a document if it is a PDF.
pub(crate) fn add_image(
    images: &mut Vec<Image>,
    documents: &mut Vec<Document>,
    media_type: String,
    bytes: &[u8],
) {
    if is_pdf(&media_type, bytes) {
        documents.push(new_document("document.pdf".to_owned(), media_type, bytes));
    } else {
        images.push(Image { media_type, base64: BASE64_STANDARD.encode(bytes) });
    }
}

pub(crate) fn new_document(name: String, media_type: String, bytes: &[u8]) -> Document {
    Document {
        name: if name.trim().is_empty() { "document".to_owned() } else { name },
        media_type: if is_pdf(&media_type, bytes) { PDF.to_owned() } else { media_type },
        base64: BASE64_STANDARD.encode(bytes),
    }
}

/// An upload often comes as `application/octet-stream`.
fn is_pdf(media_type: &str, bytes: &[u8]) -> bool {
    let without_parameters = media_type.split(';').next().unwrap_or_default();
    without_parameters.trim().eq_ignore_ascii_case(PDF) || bytes.starts_with(b"%PDF-")
}
