//! The images and documents of a history. Each has a key, for the list of those that a model refused.
//!
//! The model is part of the key, since another model on the same server may take the file.

use toolwright_schema::text::quote;

use crate::{
    agent::{
        fingerprint::fingerprint,
        message::{Input, Message},
    },
    error::Error,
    message::{Document, Outcome, ToolCall, attachment::Attachment},
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Image,
    Pdf,
    Other,
}

pub(crate) struct File {
    pub key: String,
    pub kind: Kind,
    /// The place of its message in the history.
    #[cfg_attr(not(feature = "agent"), expect(dead_code, reason = "only HTTP reads it"))]
    pub place: usize,
    /// The latest prompt is never answered without its files.
    is_required: bool,
}

/// The files of a request, oldest first.
pub(crate) struct Files(pub Vec<File>);

impl Files {
    pub fn of(history: &[Message], model: &str) -> Self {
        let latest_prompt = history.iter().rposition(|message| message.turn().is_none());
        let mut files = Vec::new();
        for (place, message) in history.iter().enumerate() {
            let mut add = |keys: Vec<String>, images: usize, documents: &[Document]| {
                let kinds = std::iter::repeat_n(Kind::Image, images);
                let kinds = kinds.chain(documents.iter().map(kind_of));
                let is_required = Some(place) == latest_prompt;
                let file = |(key, kind)| File { key, kind, place, is_required };
                files.extend(keys.into_iter().zip(kinds).map(file));
            };
            if let Message::User(prompt) = message {
                add(of_prompt(prompt, model), prompt.images().len(), prompt.documents());
            }
            for call in message.turn().into_iter().flat_map(|turn| turn.calls()) {
                let Some(result) = call.outcome() else { continue };
                add(of_result(call, model), result.images().len(), result.documents());
            }
        }
        Self(files)
    }

    /// The files of a request that leaves out those with the `omitted` keys.
    pub fn sent<'a>(&'a self, omitted: &'a [String]) -> impl Iterator<Item = &'a File> {
        self.0.iter().filter(|file| file.is_required || !omitted.contains(&file.key))
    }

    /// The keys of the oldest PDFs, without which the request has at most `most`.
    pub fn surplus_pdfs(&self, omitted: &[String], most: usize) -> Vec<String> {
        let pdfs = || self.sent(omitted).filter(|file| file.kind == Kind::Pdf);
        let mut oldest = optional_keys(pdfs());
        oldest.truncate(pdfs().count().saturating_sub(most));
        oldest
    }
}

fn kind_of(document: &Document) -> Kind {
    if matches!(document.to_attachment(), Attachment::Pdf(_)) { Kind::Pdf } else { Kind::Other }
}

/// The keys of those of the files that a request can go without.
pub(crate) fn optional_keys<'a>(files: impl Iterator<Item = &'a File>) -> Vec<String> {
    files.filter(|file| !file.is_required).map(|file| file.key.clone()).collect()
}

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
