//! The content of a result, in both directions. What the other side cannot hold leaves a notice.

use base64::{Engine, prelude::BASE64_STANDARD};
use rig_core::{
    message::{DocumentSourceKind, Image, ImageMediaType, MimeType, ToolResultContent},
    tool::{ToolExecutionError, ToolOutput},
};
use toolwright::{Document, Format, Outcome, Output};

pub(crate) fn to_rig(outcome: &Outcome, format: Format) -> Result<ToolOutput, ToolExecutionError> {
    let mut parts = vec![ToolResultContent::text(flagged_text(outcome, format))];
    parts.extend(outcome.images().iter().map(|image| {
        match ImageMediaType::from_mime_type(image.media_type()) {
            Some(media_type) => ToolResultContent::Image(Image {
                data: DocumentSourceKind::Base64(image.base64().to_owned()),
                media_type: Some(media_type),
                ..Image::default()
            }),
            None => {
                ToolResultContent::text(left_out(&format!("An image ({})", image.media_type())))
            }
        }
    }));
    parts.extend(outcome.documents().iter().map(inline).map(ToolResultContent::text));
    ToolOutput::content(parts)
}

/// rig's results have no place for a file, so only a text document gets through.
fn inline(document: &Document) -> String {
    let (name, media_type) = (document.name(), document.media_type());
    let bytes = BASE64_STANDARD.decode(document.base64()).unwrap_or_default();
    match str::from_utf8(&bytes) {
        Ok(text) if media_type != "application/pdf" && !text.contains('\0') => {
            format!("The document {name:?} says:\n{text}")
        }
        _ => left_out(&format!("The document {name:?} ({media_type})")),
    }
}

/// OpenAI's formats have no error flag, so there the text says it.
pub(crate) fn flagged_text(outcome: &Outcome, format: Format) -> String {
    let needs_flag =
        outcome.is_error() && matches!(format, Format::Chat | Format::OpenChat | Format::Responses);
    format!("{}{}", if needs_flag { "Error: " } else { "" }, outcome.text())
}

pub(crate) fn from_rig(output: &ToolOutput) -> Output {
    let (mut lines, mut images) = (Vec::new(), Vec::new());
    for part in output.as_content() {
        match part {
            ToolResultContent::Image(image) if let Some(file) = image_file(image) => {
                images.push(file);
            }
            part => lines.push(as_text(part)),
        }
    }
    let text = Output::text(lines.join("\n"));
    images.into_iter().fold(text, |output, (kind, bytes)| output.with_image(kind, bytes))
}

pub(crate) fn as_text(part: &ToolResultContent) -> String {
    match part {
        ToolResultContent::Text(text) => text.text.clone(),
        ToolResultContent::Json { value } => value.to_string(),
        ToolResultContent::Image(Image { data: DocumentSourceKind::Url(url), .. }) => {
            left_out(&format!("The image at {url}"))
        }
        ToolResultContent::Image(_) => left_out("An image"),
    }
}

/// The media type and the bytes of an image that providers take.
fn image_file(image: &Image) -> Option<(&'static str, Vec<u8>)> {
    use ImageMediaType::{GIF, JPEG, PNG, WEBP};
    let media_type =
        image.media_type.as_ref().filter(|it| matches!(it, GIF | JPEG | PNG | WEBP))?;
    let bytes = match &image.data {
        DocumentSourceKind::Base64(text) => BASE64_STANDARD.decode(text).ok()?,
        DocumentSourceKind::Raw(bytes) => bytes.clone(),
        _ => return None,
    };
    Some((media_type.to_mime_type(), bytes))
}

fn left_out(what: &str) -> String {
    format!("[{what} was left out of this result.]")
}
