use serde::Serialize;

use super::{
    attachment::{add_image, new_document},
    outcome::{Outcome, OutcomeKind},
};

/// What a tool hands to the model. Return it when a plain value is not enough, as for an image.
///
/// ```
/// use toolwright::{Output, tool};
///
/// /// Take a picture with the door camera.
/// #[tool]
/// async fn look_outside() -> Output {
///     # let jpeg = [0_u8; 4];
///     Output::text("The front door, just now.").with_image("image/jpeg", jpeg)
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Output(Outcome);

impl Output {
    /// Text, which the model reads as it is.
    #[inline]
    pub fn text(text: impl Into<String>) -> Self {
        Self(Outcome::new(OutcomeKind::Success, text))
    }

    pub(crate) fn unit() -> Self {
        let mut done = Self::text("Done.");
        done.0.is_placeholder = true;
        done
    }

    /// A value as compact JSON. One that cannot be serialised becomes an error result.
    pub fn json(value: impl Serialize) -> Self {
        Self(serde_json::to_string(&value).map_or_else(Outcome::unserialisable, Outcome::of_json))
    }

    /// An image, given its media type (such as `image/png`) and the bytes of its file.
    pub fn image(media_type: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        Self::text("").with_image(media_type, bytes)
    }

    /// Adds an image. A PDF is added as a [document](Self::with_document).
    #[must_use]
    pub fn with_image(mut self, media_type: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        add_image(&mut self.0.images, &mut self.0.documents, media_type.into(), bytes.as_ref());
        self
    }

    /// Adds a PDF or a text file in UTF-8, given its name, its media type and its bytes.
    ///
    /// A model that cannot be sent the document gets a note in its place.
    #[must_use]
    pub fn with_document(
        mut self,
        name: impl Into<String>,
        media_type: impl Into<String>,
        bytes: impl AsRef<[u8]>,
    ) -> Self {
        self.0.documents.push(new_document(name.into(), media_type.into(), bytes.as_ref()));
        self
    }

    /// Adds data for the application, which the model never sees: the rows behind a summary, or what a
    /// page needs to draw a chart. It is in the call's event and in [`Outcome::data`], and is saved.
    ///
    /// Data over the [limit](crate::Registry::max_data_bytes), or nested over 64 levels deep, is
    /// [left out](Outcome::is_data_left_out). Data that cannot be serialised gives an error result.
    ///
    /// ```
    /// use toolwright::{Output, tool};
    ///
    /// /// Find the unpaid invoices.
    /// #[tool]
    /// async fn unpaid() -> Output {
    ///     let rows = [("A-1", 120), ("A-7", 80)];
    ///     Output::text(format!("{} invoices are unpaid. The user sees them.", rows.len())).with_data(rows)
    /// }
    /// ```
    #[must_use]
    pub fn with_data(self, data: impl Serialize) -> Self {
        Self(self.0.with_data(data))
    }
}

impl From<Output> for Outcome {
    #[inline]
    fn from(output: Output) -> Self {
        output.0
    }
}
