//! The error for a URL that cannot be used. It never quotes the URL, which holds a password.

use toolwright::{Error, ErrorKind};

pub(super) fn refused(why: &str) -> Error {
    Error::new(ErrorKind::Config, format!("the PostgreSQL URL {why}"))
}
