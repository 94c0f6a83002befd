//! Example calls: checked once as natural JSON, and written in each format's wire forms.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use toolwright_schema::{Json, Problem};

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
        let (body, text) = (&self.0.body, arguments.to_string());
        let check =
            || body.lowered(Format::NATURAL).check_example(&text, &|it| body.try_example(it));
        let checked = catch_unwind(AssertUnwindSafe(check)).map_err(Outcome::panicked);
        let checked = checked.and_then(|checked| checked.map_err(Outcome::from_refusal));
        self.edit(|tool| {
            tool.examples.wire_forms = Arc::default();
            match checked {
                Ok(value) => tool.examples.valid.push(value),
                Err(refusal) => {
                    let problems =
                        Vec::from_iter(refusal.problems().iter().map(Problem::to_string));
                    let flaw = format!("the example {text} is refused: {}", problems.join("; "));
                    tool.examples.flaw = Some(flaw);
                }
            }
        })
    }

    pub(crate) fn examples_in(&self, format: Format) -> &[Json] {
        self.0.examples.wire_forms[format as usize].get_or_init(|| {
            let lowered = self.0.body.lowered(format);
            self.0.examples.valid.iter().filter_map(|example| lowered.encode(example)).collect()
        })
    }
}
