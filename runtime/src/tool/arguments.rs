//! The validated arguments of a call as natural JSON, which is built only if someone reads it.

use std::sync::{Arc, OnceLock};

use serde_json::Value;
use toolwright_schema::{self, DecodeSettings, View};

use super::body::Body;
use crate::formats::Format;

pub(crate) enum Arguments {
    Built(Value),
    Lazy(AcceptedText, OnceLock<Value>),
}

/// Text that the one-pass decoder has accepted.
pub(crate) struct AcceptedText {
    pub text: Box<str>,
    pub body: Arc<Body>,
    pub format: Format,
    pub settings: DecodeSettings,
}

impl Arguments {
    pub fn get(&self) -> &Value {
        match self {
            Self::Built(value) => value,
            Self::Lazy(text, value) => value.get_or_init(|| text.show()),
        }
    }
}

impl AcceptedText {
    fn show(&self) -> Value {
        let Self { text, body, format, settings } = self;
        let view = View { defaults: body.natural.derived, left_out: false };
        let checked = || {
            let shown = toolwright_schema::checked(text, body.lowered(*format), *settings, |it| {
                Ok(it.show(view))
            });
            // The checker accepts whatever one pass does.
            shown.map(|(value, _)| value).unwrap_or_default()
        };
        body.pass(*format, text, *settings)
            .and_then(|mut pass| pass.shown())
            .unwrap_or_else(checked)
    }
}
