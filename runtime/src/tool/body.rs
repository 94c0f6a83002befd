//! The part of a tool that decodes: its schema in each format, and its handler.

use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
use serde_json::Value;
use toolwright_schema::{
    self, DecodeSettings, Kind, Mismatch, Natural, Object, Rendered, Schema, Source,
    direct::{Pass, is_within_reach},
};

use super::{call::Call, context::CallContext, work::Work};
use crate::{
    formats::Format,
    message::{Outcome, Output, ToolError},
};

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

/// A call that has been decoded.
pub(crate) struct Decoded {
    pub work: Work,
    pub typed_review: Option<Arc<dyn TypedReview>>,
}

impl From<Work> for Decoded {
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
    fn direct(&self, _: &mut Pass<'_>, _: &CallContext<'_>) -> Option<Decoded> {
        None
    }

    /// The schema that the jsonschema crate checks each call against, if any.
    #[cfg(feature = "snapshot")]
    fn validated_schema(&self) -> Option<&Value> {
        None
    }

    fn checked(
        &self,
        arguments: &Natural<'_>,
        context: &CallContext<'_>,
    ) -> Result<Decoded, Mismatch>;
}

impl dyn Handler {
    /// Decodes for no call, to see whether the types take these arguments.
    pub fn try_checked(&self, arguments: &Natural<'_>) -> Result<(), Mismatch> {
        let call = Call::new(Arc::default(), Arc::default(), Arc::default(), None);
        self.checked(arguments, &CallContext::of(&call)).map(drop)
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

    pub fn lowered(&self, format: Format) -> &Schema {
        &self.lowered_with_reach(format).0
    }

    /// A pass over these arguments, unless it is known that only the checker can read them.
    #[inline]
    pub fn pass<'a>(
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

pub(crate) struct Dynamic<F> {
    pub run: Arc<F>,
    #[cfg(feature = "json-schema")]
    pub validator: Option<toolwright_schema::Validator>,
}

impl<F, R> Handler for Dynamic<F>
where
    F: Fn(Value, Call) -> R + Send + Sync + 'static,
    R: Future<Output = Result<Output, ToolError>> + Send + 'static,
{
    #[cfg(all(feature = "snapshot", feature = "json-schema"))]
    fn validated_schema(&self) -> Option<&Value> {
        self.validator.as_ref().map(|validator| &validator.source)
    }

    fn direct(&self, pass: &mut Pass<'_>, context: &CallContext<'_>) -> Option<Decoded> {
        let arguments = pass.value()?;
        #[cfg(feature = "json-schema")]
        if self.validator.as_ref().is_some_and(|it| !it.violations(&arguments).is_empty()) {
            return None;
        }
        Some(self.start(arguments, context))
    }

    fn checked(
        &self,
        natural: &Natural<'_>,
        context: &CallContext<'_>,
    ) -> Result<Decoded, Mismatch> {
        let arguments: Value = natural.take()?;
        #[cfg(feature = "json-schema")]
        if let Some(validator) = &self.validator {
            natural.refuse_for(validator.violations(&arguments))?;
        }
        Ok(self.start(arguments, context))
    }
}

impl<F, R> Dynamic<F>
where
    F: Fn(Value, Call) -> R + Send + Sync + 'static,
    R: Future<Output = Result<Output, ToolError>> + Send + 'static,
{
    fn start(&self, arguments: Value, context: &CallContext<'_>) -> Decoded {
        let (run, call) = (self.run.clone(), context.call());
        let work: Work =
            Box::pin(async move { run(arguments, call).await.map_or_else(Into::into, Into::into) });
        work.into()
    }
}
