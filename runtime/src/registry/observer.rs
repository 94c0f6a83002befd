use crate::message::Event;

/// The run that a session's calls belong to.
pub(crate) trait Observer: Send + Sync {
    fn emit(&self, event: &Event);
}
