//! Reads what a server's error says about the files of a request.

use super::words::has_word;
use crate::{
    error::{Error, ErrorKind},
    formats::shared::failure::mentions,
};

const FILE_WORDS: &[&str] =
    &["image", "document", "pdf", "file", "media", "multimodal", "vision", "content block"];
/// Local servers refuse a file with a 500, and others inside a stream. So do their outages, which
/// leaves only the plainest words.
const PLAIN_FILE_WORDS: &[&str] = &["image", "pdf"];
const OUTAGE_WORDS: &[&str] = &[
    "temporar",
    "try again",
    "retry",
    "later",
    "currently",
    "right now",
    "unavailable",
    "overload",
    "busy",
    "capacity",
    "quota",
    "timeout",
    "timed out",
    "deadline",
    "is down",
    "maintenance",
];
const BAD_FILE_WORDS: &[&str] = &[
    "exceeds",
    "too large",
    "too big",
    "too small",
    "dimensions",
    "unsupported",
    "not support",
    "n't support",
    "invalid image",
    "invalid pdf",
    "invalid base64",
    "not a valid",
    "not valid",
    "unknown format",
    "cannot identify",
    "corrupt",
    "password",
];
const NO_VISION_WORDS: &[&str] = &[
    "support image",
    "support the image content",
    "support vision",
    "support multimodal",
    "image input is not supported",
    "image inputs are not supported",
    "images are not supported",
    "takes no image",
    "not a multimodal model",
    "required for image input",
    "unknown variant `image_url`",
    "image_url is only supported",
];
/// With one of these, "does not support images" is about some images only.
const SOME_IMAGES_WORDS: &[&str] =
    &["format", "image/", "image type", "of type", "larger", "size", "pixel", "animated"];
const LIMIT_WORDS: &[&str] = &["at most", "up to", "more than", "maximum of", "limit of"];

pub(super) fn blames_file(error: &Error) -> bool {
    let words = if is_clients_fault(error) { FILE_WORDS } else { PLAIN_FILE_WORDS };
    may_be_refusal(error) && (error.status() == Some(413) || has_word(error.message(), words))
}

/// Whether the error is evidence that an outage cannot give. `takes_others` says that the server has
/// just taken another file of the same kind.
pub(super) fn is_lasting(error: &Error, takes_others: bool) -> bool {
    let message = error.message();
    let names_fault = mentions(message, BAD_FILE_WORDS) || denies_vision(error);
    !mentions(message, OUTAGE_WORDS) && (names_fault || takes_others && is_clients_fault(error))
}

/// Whether the error says that the model takes no image at all.
pub(super) fn denies_vision(error: &Error) -> bool {
    mentions(error.message(), NO_VISION_WORDS) && !mentions(error.message(), SOME_IMAGES_WORDS)
}

/// A limit on the number of images in a request, or on that of documents.
pub(super) struct CountLimit {
    pub is_on_images: bool,
    pub most: Option<usize>,
}

/// The limit in "At most 3 image(s) may be provided", or in "Too many documents".
pub(super) fn count_limit(error: &Error) -> Option<CountLimit> {
    let message = error.message().to_lowercase();
    let words: Vec<_> = message.split_whitespace().collect();
    let has_limit = mentions(&message, LIMIT_WORDS);
    words.windows(2).find_map(|pair| {
        let most = pair[0].parse().ok().filter(|_| has_limit);
        let is_on_images = pair[1].starts_with("image");
        let is_on_files = is_on_images || pair[1].starts_with("document");
        let is_count = most.is_some() || pair[0] == "many" && message.contains("too many");
        (is_count && is_on_files).then_some(CountLimit { is_on_images, most })
    })
}

fn is_clients_fault(error: &Error) -> bool {
    matches!(error.status(), Some(400..500))
}

/// The end of an outage would be credited to whatever was left out last. A 413 is an overflow unless
/// leaving out a file cures it.
pub(super) fn may_be_refusal(error: &Error) -> bool {
    error.kind() == ErrorKind::Provider && !matches!(error.status(), Some(408 | 409 | 501..))
        || error.status() == Some(413)
}
