//! The part of a tool that decodes: its schema in each format, and its handler.

use std::sync::{Arc, OnceLock};

use serde::de::Error as _;
use toolwright_schema::{
    DecodeSettings, Decoded, Input, Lowered, Mismatch, Refusal, Rendered, Repair, Schema,
};

use super::{
    call::{Answer, Call},
    work::{Arguments, Work},
};
use crate::{formats::Format, message::Permission, target::IS_BARE_WASM};

pub(crate) use toolwright_schema::JsonView;

/// The parts of a tool that no builder method changes.
pub(crate) struct Body {
    pub handler: Handler,
    pub natural: Schema,
    /// Why the schema cannot work, for `Registry::new` to report.
    pub flaw: Option<String>,
    lowered: [OnceLock<Lowered>; Format::ALL.len()],
}

/// Decodes the arguments into the function's types, and binds the function to them. It must run
/// nothing, because the engine may call it several times for one call.
pub(crate) type Handler =
    Box<dyn Fn(Input<'_>, &Call) -> Result<BoundFunction, Mismatch> + Send + Sync>;

/// Arguments that passed every check.
pub(crate) struct Accepted {
    pub function: BoundFunction,
    pub json: Option<Arguments>,
    /// The JSON may differ from what the function gets, so a guard must not trust it.
    pub is_json_inexact: bool,
    /// The text is known to be a JSON object that `sendable` would not change.
    pub is_plain_json: bool,
    pub repairs: Vec<Repair>,
}

/// A tool's function with its decoded arguments. It has not started.
pub struct BoundFunction {
    pub(crate) work: Work,
    pub(crate) typed_review: Option<Arc<dyn TypedReview>>,
}

impl From<Work> for BoundFunction {
    #[inline]
    fn from(work: Work) -> Self {
        Self { work, typed_review: None }
    }
}

/// The checks, the guards and the preview from a tool's attribute, with the very values that the function gets.
pub(crate) trait TypedReview: Send + Sync {
    /// Each parameter that a check refuses, with the reason.
    fn problems(&self) -> Vec<(&'static str, String)>;

    /// The answer of the guard at this place among the tool's typed guards.
    fn guard<'a>(&'a self, place: usize, call: &'a Call) -> Answer<'a, Permission>;

    /// The text of the preview, if there is one, or the outcome of its failure.
    fn preview<'a>(&'a self, call: &'a Call) -> Answer<'a, Option<String>>;
}

impl Default for Body {
    fn default() -> Self {
        Self::new(Ok(Schema::default()), Box::new(|_, _| Err(Mismatch::custom("no function"))))
    }
}

impl Body {
    pub fn new(schema: Result<Schema, String>, handler: Handler) -> Self {
        let flaw = schema.as_ref().err().cloned();
        Self { handler, natural: schema.unwrap_or_default(), flaw, lowered: Default::default() }
    }

    /// For Rust types, whose field names are checked with serde. `has_own_fields` says that the
    /// properties of the arguments belong to a type, and are not only a function's parameters.
    pub fn derived(schema: Result<Schema, String>, has_own_fields: bool, handler: Handler) -> Self {
        let mut body = Self::new(schema, handler);
        let mut natural = std::mem::take(&mut body.natural);
        let names = natural.check_field_names(has_own_fields, &|input| body.try_input(input));
        natural.add_aliases(has_own_fields, &|input| body.try_input(input));
        Self { natural, flaw: body.flaw.or(names.err()), ..body }
    }

    /// Decodes the arguments of `call`.
    pub fn decode(
        self: &Arc<Self>,
        format: Format,
        text: &str,
        settings: DecodeSettings,
        call: &Call,
        view: JsonView,
    ) -> Result<Accepted, Refusal> {
        let Decoded { value: function, json, is_json_inexact, repairs, took_one_pass } =
            self.lowered(format).decode(text, settings, view, |it| (self.handler)(it, call))?;
        // The checks come after decoding, which may run the handler on values that nobody sent.
        if let Some(review) = &function.typed_review {
            Refusal::unless_empty(review.problems())?;
        }
        let on_demand = || {
            let (body, text) = (self.clone(), text.to_owned());
            Arguments::lazy(move || body.lowered(format).show(&text, settings))
        };
        let json = json.map(Arguments::of).or_else(|| (view == JsonView::OnDemand).then(on_demand));
        Ok(Accepted { function, json, is_json_inexact, is_plain_json: took_one_pass, repairs })
    }

    /// Tries the types on made-up arguments. A type may panic on those, so nothing is tried where
    /// that cannot be caught.
    pub fn try_input(&self, input: Input<'_>) -> Result<(), Mismatch> {
        if IS_BARE_WASM { Ok(()) } else { self.try_example(input) }
    }

    /// Decodes for no call, to see whether the types take these arguments.
    pub fn try_example(&self, input: Input<'_>) -> Result<(), Mismatch> {
        (self.handler)(input, &Call::for_test("")).map(drop)
    }

    pub fn lowered(&self, format: Format) -> &Lowered {
        let lower = || Lowered::new(&self.natural, &format.spec().schema_rules);
        self.lowered[format as usize].get_or_init(lower)
    }

    pub fn rendered(&self, format: Format) -> &Rendered {
        self.lowered(format).rendered()
    }
}
