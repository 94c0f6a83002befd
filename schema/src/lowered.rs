//! A schema in one format, with all that can be done with it.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::OnceLock,
};

use serde_json::Value;

use crate::{
    decode::{
        Checked, DecodeSettings, Input, Mismatch, Natural, Pass, Refusal, Repair, Trial, View,
        checked, checked_with_aliases, is_within_reach,
    },
    examples::encode,
    json::Json,
    render::{Rendered, Rules, lower, render},
    shape::Schema,
};

/// A schema in one format's *wire forms*.
///
/// A wire form is another way to write a value that the format cannot describe, such as a map as a
/// list of entries. Rendering and decoding read this one tree, so they cannot disagree.
pub struct Lowered {
    schema: Schema,
    rules: Rules,
    is_within_reach: bool,
    rendered: [OnceLock<Rendered>; 3],
}

/// How a schema is written for a server. Calls read the same under each.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Rendering {
    /// As the format's rules say.
    #[default]
    Usual,
    /// With every constraint in words, and none as a keyword.
    InWords,
    /// In words, and with each definition written out where it is used.
    Inlined,
}

/// When a decoded value is needed as JSON, beside its Rust types.
#[derive(Clone, Copy, PartialEq)]
pub enum JsonView {
    /// The JSON is not needed.
    Never,
    /// It may be needed later. Where [`Decoded::json`] is `None`, [`Lowered::show`] gives it.
    OnDemand,
    /// It is needed at once.
    Now,
}

/// Text that passed every check.
pub struct Decoded<T> {
    /// What the caller made of the [`Input`].
    pub value: T,
    /// The value as natural JSON, with the stated defaults of a derived schema.
    pub json: Option<Value>,
    /// Whether the JSON may differ from what the Rust types got.
    pub is_json_inexact: bool,
    /// The slips that were repaired.
    pub repairs: Vec<Repair>,
    /// Whether the one-pass decoder took the text. If so, [`sendable`](crate::sendable) would not
    /// change it.
    pub took_one_pass: bool,
}

impl<T> Decoded<T> {
    fn new(value: T, json: Option<Value>, took_one_pass: bool) -> Self {
        Self { value, json, is_json_inexact: false, repairs: Vec::new(), took_one_pass }
    }
}

impl Lowered {
    /// Gives a natural schema the wire forms that these rules demand.
    pub fn new(natural: &Schema, rules: &Rules) -> Self {
        let schema = lower(natural, rules);
        let is_within_reach = is_within_reach(natural, &schema);
        Self { schema, rules: *rules, is_within_reach, rendered: Default::default() }
    }

    /// The shapes, with their wire forms.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The format's JSON Schema. It is written at the first call.
    pub fn rendered(&self) -> &Rendered {
        self.rendered_as(Rendering::Usual)
    }

    /// The format's JSON Schema, for a server that takes less of it.
    pub fn rendered_as(&self, rendering: Rendering) -> &Rendered {
        self.rendered[rendering as usize].get_or_init(|| {
            let mut rules = self.rules;
            if rendering != Rendering::Usual {
                rules.takes = |_, _| false;
                rules.inlines_references = rendering == Rendering::Inlined;
            }
            render(&self.schema, &rules)
        })
    }

    /// A natural value in this format's wire forms, unless the value does not fit.
    pub fn encode(&self, value: &Value) -> Option<Json> {
        encode(value, &self.schema, &self.rules)
    }

    /// Decodes `text`: in one pass if it can, and otherwise with the checker.
    ///
    /// `convert` makes Rust values of the input. It may be called several times, also with
    /// variations of the value, so it must have no effects.
    ///
    /// # Errors
    /// Every problem in the text.
    pub fn decode<T>(
        &self,
        text: &str,
        settings: DecodeSettings,
        view: JsonView,
        convert: impl Fn(Input<'_>) -> Result<T, Mismatch>,
    ) -> Result<Decoded<T>, Refusal> {
        let in_one_pass = || {
            let pass = self.pass(text, settings)?;
            // A number too wide for JSON takes the checker, which reports the JSON as inexact.
            let json = if view == JsonView::Now { Some(pass.shown()?) } else { None };
            Some(Decoded::new(convert(Input::text(pass)).ok()?, json, true))
        };
        // A type can panic on a value that the checker would refuse with a better message.
        if let Ok(Some(decoded)) = catch_unwind(AssertUnwindSafe(in_one_pass)) {
            return Ok(decoded);
        }
        let trial = |input: Input<'_>| convert(input).map(drop);
        let Checked { value, repairs, variant_in_doubt } =
            checked_with_aliases(text, &self.schema, settings, Some(&trial), |it| {
                let value = convert(Input::checked(it))?;
                let json = (view != JsonView::Never).then(|| it.show(View::WithDefaults));
                let is_json_inexact = json.is_some() && it.has_wide_number();
                Ok(Decoded { is_json_inexact, ..Decoded::new(value, json, false) })
            })?;
        Ok(Decoded { is_json_inexact: value.is_json_inexact || variant_in_doubt, repairs, ..value })
    }

    /// The [JSON](Decoded::json) of text that was decoded before.
    pub fn show(&self, text: &str, settings: DecodeSettings) -> Value {
        self.pass(text, settings).and_then(Pass::shown).unwrap_or_else(|| {
            let shown = checked(text, &self.schema, settings, |it| Ok(it.show(View::WithDefaults)));
            shown.map_or(Value::Null, |shown| shown.value)
        })
    }

    /// Checks an example, which may need no repair. Gives it as natural JSON, without defaults.
    ///
    /// # Errors
    /// Every problem in the text.
    pub fn check_example(&self, text: &str, trial: Trial<'_>) -> Result<Value, Refusal> {
        let convert = |it: &Natural<'_>| trial(Input::checked(it)).map(|()| it.to_value());
        Ok(checked(text, &self.schema, DecodeSettings::EXACT, convert)?.value)
    }

    /// A pass over the text, unless it is known that only the checker can read it.
    #[inline]
    fn pass<'a>(&'a self, text: &'a str, settings: DecodeSettings) -> Option<Pass<'a>> {
        let DecodeSettings { max_bytes, max_depth, one_pass, .. } = settings;
        let pass = Pass { text, schema: &self.schema, max_depth };
        let may_read = one_pass && self.is_within_reach && text.len() <= max_bytes;
        #[cfg(feature = "json-schema")]
        let may_read = may_read && crate::decode::passes_validator(pass);
        may_read.then_some(pass)
    }
}
