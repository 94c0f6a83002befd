//! Example calls: checked once as natural JSON, and written in each format's wire forms.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use serde_json::Value;
use toolwright_schema::{self, DecodeSettings, Json, Mismatch, Schema, encode};

use super::Tool;
use crate::{formats::Format, message::Outcome};

impl Tool {
    /// Adds an example call: its arguments as natural JSON, in a string or a `serde_json::Value`.
    ///
    /// The model gets it in the format's wire forms: as `input_examples` on Anthropic, and at the end
    /// of the description elsewhere. [`Registry::new`](crate::Registry::new) refuses an example that
    /// the decoder would refuse or repair.
    #[must_use]
    pub fn example(self, arguments: impl ToString) -> Self {
        // A schema that cannot work is the flaw to report.
        if self.0.body.flaw.is_some() {
            return self;
        }
        let text = arguments.to_string();
        let checked = self.try_arguments(self.0.body.lowered(Format::NATURAL), &text, &mut |_| {});
        self.edit(|tool| {
            tool.examples.wire_forms = Arc::default();
            match checked {
                Ok(value) => tool.examples.valid.push(value),
                Err(refusal) => {
                    let problems: Vec<_> =
                        refusal.problems().iter().map(ToString::to_string).collect();
                    tool.examples.flaw =
                        Some(format!("the example {text} is refused: {}", problems.join("; ")));
                }
            }
        })
    }

    /// Decodes without repairs, and runs neither the tool nor a rule. Gives the natural value.
    pub(crate) fn try_arguments(
        &self,
        schema: &Schema,
        text: &str,
        on_mismatch: &mut dyn FnMut(&Mismatch),
    ) -> Result<Value, Outcome> {
        let checked = || {
            toolwright_schema::checked(text, schema, DecodeSettings::EXACT, |natural| {
                let decoded = self.0.body.handler.try_checked(natural);
                decoded.inspect_err(|mismatch| on_mismatch(mismatch)).map(|()| natural.to_value())
            })
        };
        let decoded = catch_unwind(AssertUnwindSafe(checked)).map_err(Outcome::panicked)?;
        decoded.map(|(value, _)| value).map_err(Outcome::from_refusal)
    }

    pub(crate) fn examples_in(&self, format: Format) -> &[Json] {
        self.0.examples.wire_forms[format as usize].get_or_init(|| {
            let (schema, rules) = (self.0.body.lowered(format), &format.spec().schema_rules);
            self.0
                .examples
                .valid
                .iter()
                .filter_map(|example| encode(example, schema, rules))
                .collect()
        })
    }
}
