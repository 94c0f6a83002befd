//! An error of the application's own, kept as the cause of one of ours.

use std::{error::Error, sync::Arc};

pub(crate) type BoxError = Box<dyn Error + Send + Sync>;
pub(crate) type SharedError = Arc<dyn Error + Send + Sync>;
