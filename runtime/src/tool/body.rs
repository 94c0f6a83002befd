//! The part of a tool that decodes: its schema in each format, and its handler.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, OnceLock},
};

use futures_util::future::BoxFuture;
use serde_json::Value;
use toolwright_schema::{
    self, DecodeSettings, Kind, Mismatch, Natural, Object, Refusal, Rendered, Repair, Schema, View,
    checked,
    one_pass::{Pass, is_within_reach},
};

use super::{
    call::Call,
    work::{Arguments, Work},
};
use crate::{formats::Format, message::Outcome};

/// What no builder changes.
pub(crate) struct Body {
    pub handler: Box<dyn Handler>,
    pub natural: Schema,
    /// Why the schema cannot work, for `Registry::new` to report.
    pub(crate) flaw: Option<String>,
    /// With whether the one-pass decoder can read any call in that format.
    lowered: [OnceLock<(Schema, bool)>; Format::ALL.len()],
    rendered: [OnceLock<Rendered>; Format::ALL.len()],
}

/// When the arguments of a call are needed as JSON, beside the typed values.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum JsonView {
    Never,
    /// A hook or an approver may read them.
    OnDemand,
    /// A rule will judge them.
    Now,
}

/// Arguments that passed every check.
pub(crate) struct Accepted {
    pub function: BoundFunction,
    pub json: Option<Arguments>,
    /// The JSON may differ from what the function gets, so a rule must not trust it.
    pub is_json_inexact: bool,
    pub is_plain_json: bool,
    pub repairs: Vec<Repair>,
}

/// A tool's function with its decoded arguments. It has not started.
pub(crate) struct BoundFunction {
    pub work: Work,
    pub typed_review: Option<Arc<dyn TypedReview>>,
}

impl From<Work> for BoundFunction {
    #[inline]
    fn from(work: Work) -> Self {
        Self { work, typed_review: None }
    }
}

/// The rule and the preview from a tool's attribute, with the very values that the function gets.
pub(crate) trait TypedReview: Send + Sync {
    fn needs_approval(&self, call: &Call) -> bool;

    /// The text of the preview, if there is one, or the outcome of its failure.
    fn preview<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Option<String>, Outcome>>;
}

pub(crate) trait Handler: Send + Sync {
    /// Decodes in one pass, or leaves the call to `checked`.
    fn direct(&self, _: &mut Pass<'_>, _: &Call) -> Option<BoundFunction> {
        None
    }

    /// The schema that the jsonschema crate checks each call against, if any.
    #[cfg(feature = "snapshot")]
    fn validated_schema(&self) -> Option<&Value> {
        None
    }

    fn checked(&self, arguments: &Natural<'_>, call: &Call) -> Result<BoundFunction, Mismatch>;
}

impl dyn Handler {
    /// Decodes for no call, to see whether the types take these arguments.
    pub fn try_checked(&self, arguments: &Natural<'_>) -> Result<(), Mismatch> {
        let call = Call::for_test("");
        self.checked(arguments, &call).map(drop)
    }
}

impl Body {
    pub fn new(schema: Result<Schema, String>, handler: Box<dyn Handler>) -> Self {
        let empty = || Schema {
            root: Kind::Object(Object::default()).into(),
            definitions: vec![],
            derived: true,
        };
        let (natural, flaw) = schema.map_or_else(|flaw| (empty(), Some(flaw)), |read| (read, None));
        Self { handler, natural, flaw, lowered: Default::default(), rendered: Default::default() }
    }

    /// Decodes the arguments of `call`: in one pass if it can, and otherwise with the checker.
    pub fn decode(
        self: &Arc<Self>,
        format: Format,
        text: &str,
        settings: DecodeSettings,
        call: &Call,
        view: JsonView,
    ) -> Result<Accepted, Refusal> {
        if let Some(accepted) = self.decode_in_one_pass(format, text, settings, call, view) {
            return Ok(accepted);
        }
        let convert = |natural: &Natural<'_>| {
            let function = self.handler.checked(natural, call)?;
            let json = (view != JsonView::Never).then(|| Arguments::of(self.show(natural)));
            let is_json_inexact = json.is_some() && natural.has_wide_number();
            Ok(Accepted {
                function,
                json,
                is_json_inexact,
                is_plain_json: false,
                repairs: Vec::new(),
            })
        };
        let (accepted, notes) = checked(text, self.lowered(format), settings, convert)?;
        let is_json_inexact = accepted.is_json_inexact || notes.variant_in_doubt;
        Ok(Accepted { is_json_inexact, repairs: notes.repairs, ..accepted })
    }

    /// Gives `None` if the checker must take the call.
    pub fn decode_in_one_pass(
        self: &Arc<Self>,
        format: Format,
        text: &str,
        settings: DecodeSettings,
        call: &Call,
        view: JsonView,
    ) -> Option<Accepted> {
        let mut pass = self.pass(format, text, settings)?;
        let json = match view {
            // A number too wide for JSON takes the checker, which tells the rules about it.
            JsonView::Now => Some(Arguments::of(self.pass(format, text, settings)?.shown()?)),
            JsonView::OnDemand | JsonView::Never => None,
        };
        // A type can panic on a value that the checker would refuse with a better message.
        let function =
            catch_unwind(AssertUnwindSafe(|| self.handler.direct(&mut pass, call))).ok()??;
        let on_demand = || {
            let (body, text) = (self.clone(), text.to_owned());
            Arguments::lazy(move || body.show_accepted(format, &text, settings))
        };
        let json = json.or_else(|| (view == JsonView::OnDemand).then(on_demand));
        Some(Accepted {
            function,
            json,
            is_json_inexact: false,
            is_plain_json: true,
            repairs: Vec::new(),
        })
    }

    /// The JSON of text that one pass has accepted. The checker accepts such text too.
    fn show_accepted(&self, format: Format, text: &str, settings: DecodeSettings) -> Value {
        self.pass(format, text, settings).and_then(|mut pass| pass.shown()).unwrap_or_else(|| {
            let shown = checked(text, self.lowered(format), settings, |it| Ok(self.show(it)));
            shown.map(|(value, _)| value).unwrap_or_default()
        })
    }

    fn show(&self, natural: &Natural<'_>) -> Value {
        natural.show(View { defaults: self.natural.derived, left_out: false })
    }

    pub fn lowered(&self, format: Format) -> &Schema {
        &self.lowered_with_reach(format).0
    }

    /// A pass over these arguments, unless it is known that only the checker can read them.
    #[inline]
    fn pass<'a>(
        &'a self,
        format: Format,
        text: &'a str,
        settings: DecodeSettings,
    ) -> Option<Pass<'a>> {
        let (schema, is_within_reach) = self.lowered_with_reach(format);
        Pass::new(text, schema, settings).filter(|_| *is_within_reach)
    }

    #[inline]
    fn lowered_with_reach(&self, format: Format) -> &(Schema, bool) {
        self.lowered[format as usize].get_or_init(|| {
            let lowered = toolwright_schema::lower(&self.natural, &format.spec().schema_rules);
            let is_within_reach = is_within_reach(&self.natural, &lowered);
            (lowered, is_within_reach)
        })
    }

    pub fn rendered(&self, format: Format) -> &Rendered {
        let render =
            || toolwright_schema::render(self.lowered(format), &format.spec().schema_rules);
        self.rendered[format as usize].get_or_init(render)
    }
}
