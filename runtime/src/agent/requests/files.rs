//! The images and documents of a history. Each has a key, for the list of those that a model refused.
//!
//! The model is part of the key, since another model on the same server may take the file.

use toolwright_schema::text::quote;

use crate::{
    agent::{fingerprint::fingerprint, message::Input},
    error::Error,
    message::{Outcome, ToolCall, attachment::Attachment},
};

/// One key for each image, and then for each document.
pub(crate) fn of_prompt(prompt: &Input, model: &str) -> Vec<String> {
    let images = prompt.images().iter().map(|image| image.base64());
    let files = images.chain(prompt.documents().iter().map(|document| document.base64()));
    files.map(|file| key(model, &fingerprint(file))).collect()
}

/// One key for each image, and then for each document.
pub(crate) fn of_result(call: &ToolCall, model: &str) -> Vec<String> {
    let files = call.outcome().map_or(0, |result| result.images().len() + result.documents().len());
    (0..files).map(|place| key(model, &format!("{} {place}", call.key()))).collect()
}

fn key(model: &str, file: &str) -> String {
    fingerprint(&format!("{model} {file}"))
}

impl Outcome {
    /// What a provider that refused some files is sent. `is_sent` has the images, then the documents.
    pub(crate) fn with_only_files(&self, is_sent: &[bool]) -> Self {
        let note = "[The result also has an image or a document, which cannot be sent to you.]";
        let (mut sent, mut is_sent) = (self.clone(), is_sent.iter());
        sent.text = format!("{}\n{note}", self.text);
        sent.images.retain(|_| is_sent.next() == Some(&true));
        sent.documents.retain(|_| is_sent.next() == Some(&true));
        sent
    }
}

/// Whether each document of the prompt can be sent. `refuser_of_pdf` names a provider that takes no PDF.
pub(crate) fn check_documents(prompt: &Input, refuser_of_pdf: Option<&str>) -> Result<(), Error> {
    for document in prompt.documents() {
        let reason = match (document.to_attachment(), refuser_of_pdf) {
            (Attachment::Unreadable(_), _) => "only a PDF or text in UTF-8 can be sent".to_owned(),
            (Attachment::Pdf(_), Some(provider)) => {
                format!("{provider} takes no PDF; send its text instead")
            }
            _ => continue,
        };
        let (name, media_type) = (quote(document.name()), quote(document.media_type()));
        return Err(Error::config(format!(
            "the document {name} of type {media_type} cannot be sent: {reason}"
        )));
    }
    Ok(())
}
