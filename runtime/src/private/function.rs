//! A `#[tool]` function as a [`Tool`].

use std::any::{Any, TypeId, type_name};

use serde::de::Error as _;
use serde_json::Value;

use super::{
    params::Params,
    spec::{Claim, arguments_schema, unindent},
};
use crate::{
    decode::{Mismatch, Natural, Slots, direct::pass::Pass},
    message::Outcome,
    registry::{
        call::Call,
        context::CallContext,
        tool::{Body, Handler, Need, Tool},
        work::Work,
    },
    schema::{Kind, Schema},
};

/// What is known of a function, apart from its parameters.
pub struct Signature {
    name: &'static str,
    description: String,
    needs: Vec<Need>,
    returns: Option<fn() -> [Value; 2]>,
}

impl Signature {
    pub fn new(name: &'static str, docs: &[&str], returns: Option<fn() -> [Value; 2]>) -> Self {
        Self { name, description: unindent(docs), needs: Vec::new(), returns }
    }

    pub fn needs<T: Any>(mut self) -> Self {
        let need = Need { id: TypeId::of::<T>(), type_name: type_name::<T>() };
        self.needs.extend((need.id != TypeId::of::<Call>()).then_some(need));
        self
    }

    fn into_tool(self, schema: Result<Schema, String>, handler: Box<dyn Handler>) -> Tool {
        let tool = Tool::new(self.name, self.description, Body::new(schema, handler));
        tool.edit(|tool| {
            tool.needs = self.needs;
            tool.returns = self.returns;
        })
    }
}

type Start<Values> = Box<dyn Fn(Values, &CallContext<'_>) -> Work + Send + Sync>;

struct Function<P: Params> {
    params: P,
    layout: Layout,
    start: Start<P::Values>,
}

#[derive(Default)]
struct Layout {
    claims: Vec<Claim>,
    /// The root's fields are the parameters, in order.
    one_to_one: bool,
}

pub fn tool<P: Params>(
    signature: Signature,
    params: P,
    start: impl Fn(P::Values, &CallContext<'_>) -> Work + Send + Sync + 'static,
) -> Tool {
    build(signature, params, Box::new(start))
}

/// Apart from `tool`, so that functions with the same parameter types share its code.
fn build<P: Params>(signature: Signature, params: P, start: Start<P::Values>) -> Tool {
    let mut specs = Vec::new();
    params.specs(&mut specs);
    let (schema, layout) = Layout::of(arguments_schema(&specs));
    signature.into_tool(schema, Box::new(Function { params, layout, start }))
}

/// A tool whose arguments are one `T`, and that answers every valid call with `text`.
#[cfg(feature = "agent-core")]
pub(crate) fn tool_with_one_argument<T>(
    name: &'static str,
    description: &str,
    text: &'static str,
) -> Tool
where
    T: serde::de::DeserializeOwned + schemars::JsonSchema + 'static,
{
    let params = (super::Probe::<T>::NEW.param(name, &[]), ());
    let (schema, layout) =
        Layout::of(super::spec::whole_schema(schemars::SchemaGenerator::subschema_for::<T>));
    let start: Start<_> =
        Box::new(move |_, _| Box::pin(async move { crate::message::Output::text(text).into() }));
    let function = Function { params, layout, start };
    Signature::new(name, &[description], None).into_tool(schema, Box::new(function))
}

impl Layout {
    fn of(read: Result<(Schema, Vec<Claim>), String>) -> (Result<Schema, String>, Self) {
        let (schema, claims) = match read {
            Ok(read) => read,
            Err(flaw) => return (Err(flaw), Self::default()),
        };
        let one_to_one = claims.iter().all(|claim| matches!(claim, Claim::Property(_)))
            && matches!(&schema.root.kind, Kind::Object(root) if root.fields.len() == claims.len());
        (Ok(schema), Self { claims, one_to_one })
    }

    /// Hands each parameter its part of the arguments.
    fn distribute(
        &self,
        arguments: &Natural<'_>,
        fill: &mut dyn FnMut(usize, &Natural<'_>) -> Result<(), Mismatch>,
    ) -> Result<(), Mismatch> {
        let is_free = |name: &str| !self.claims.iter().any(|claim| claim.has(name));
        self.claims.iter().enumerate().try_for_each(|(index, claim)| match claim {
            Claim::Property(name) => arguments.member(name).map_or(Ok(()), |own| fill(index, own)),
            Claim::Whole => fill(index, arguments),
            Claim::Properties { open, .. } => {
                fill(index, &arguments.subset(|name| claim.has(name) || *open && is_free(name)))
            }
        })
    }
}

impl<P: Params> Handler for Function<P> {
    fn direct(&self, pass: &Pass<'_>, context: &CallContext<'_>) -> Option<Work> {
        let mut slots = P::Slots::default();
        match self.layout.claims.as_slice() {
            _ if self.layout.one_to_one => pass.fill_each(&mut slots)?,
            [Claim::Whole] => pass.fill_whole(&mut slots)?,
            _ => return None,
        }
        Some((self.start)(self.params.complete(slots)?, context))
    }

    fn checked(
        &self,
        arguments: &Natural<'_>,
        context: &CallContext<'_>,
    ) -> Result<Work, Mismatch> {
        let mut slots = P::Slots::default();
        self.layout.distribute(arguments, &mut |index, part| slots.fill(index, part))?;
        let values = self.params.complete(slots);
        Ok((self.start)(values.ok_or_else(|| Mismatch::custom("an argument is missing"))?, context))
    }
}

/// The compiler prints this name when a tool's future is not `Send`.
#[inline]
pub fn drop_values_that_are_not_send_before_each_await<F>(future: F) -> Work
where
    F: Future<Output = Outcome> + Send + 'static,
{
    Box::pin(future)
}

pub fn blocking(call: Call, run: impl FnOnce(&Call) -> Outcome + Send + 'static) -> Work {
    call.block(Box::new(run))
}

/// The body of a registry entry after a compile error.
pub fn unbuilt<T>() -> T {
    unreachable!("the program did not compile")
}
