use serde::Serialize;

/// How far a running call has come, for [`Call::report_progress`](crate::Call::report_progress).
///
/// ```
/// use toolwright::Progress;
///
/// let counted = Progress::new(3.0).with_total(10.0).with_message("Reading page 3");
/// let in_words = Progress::from("Waiting for the bank");
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Progress {
    done: Option<f64>,
    total: Option<f64>,
    message: Option<String>,
}

impl Progress {
    /// This much is done, in any unit.
    pub fn new(done: f64) -> Self {
        Self { done: Some(done), total: None, message: None }
    }

    /// Says how much there is to do in all.
    #[must_use]
    pub fn with_total(self, total: f64) -> Self {
        Self { total: Some(total), ..self }
    }

    /// Says what the tool is doing.
    #[must_use]
    pub fn with_message(self, message: impl Into<String>) -> Self {
        Self { message: Some(message.into()), ..self }
    }

    /// How much is done.
    pub fn done(&self) -> Option<f64> {
        self.done
    }

    /// How much there is to do in all.
    pub fn total(&self) -> Option<f64> {
        self.total
    }

    /// What the tool is doing.
    pub fn message(&self) -> Option<&str> {
        self.message.as_deref()
    }
}

impl<T: Into<String>> From<T> for Progress {
    fn from(message: T) -> Self {
        Self { done: None, total: None, message: Some(message.into()) }
    }
}
