//! A `#[tool]` function as a [`Tool`].

use std::{
    any::{Any, TypeId, type_name},
    panic::{AssertUnwindSafe, catch_unwind},
};

use serde::de::Error as _;
use serde_json::Value;
use toolwright_schema::{
    Kind, Mismatch, Natural, Schema, Shape, Slots,
    one_pass::Pass,
    refuse_stolen_names,
    rustdoc::{self, ParameterDoc, unindent},
};

use super::{
    borrowing::{BorrowCheck, Borrowable},
    params::Params,
    spec::{Claim, Spec, arguments_schema},
};
use crate::{
    message::Outcome,
    tool::{
        Need, SignatureNotes, Tool,
        body::{Body, BoundFunction, Handler},
        call::Call,
        work::Work,
    },
};

/// What is known of a function, apart from its parameters.
pub struct Signature {
    name: &'static str,
    description: String,
    /// The doc comment's list of parameters, without those that are state.
    listed: Vec<ParameterDoc>,
    needs: Vec<Need>,
    returns: Option<fn() -> [Value; 2]>,
}

impl Signature {
    pub fn new(name: &'static str, docs: &[&str], returns: Option<fn() -> [Value; 2]>) -> Self {
        let (description, mut listed) = rustdoc::for_model_with_parameters(&unindent(docs));
        listed.retain(|entry| entry.name != "self");
        Self { name, description, listed, needs: Vec::new(), returns }
    }

    pub fn description(self, description: &str) -> Self {
        // It may come from a file, through `include_str!`.
        let description = description.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        Self { description: description.trim().to_owned(), ..self }
    }

    pub fn needs<T: Any>(mut self, name: &str) -> Self {
        self.listed
            .retain(|entry| entry.name.trim_start_matches('_') != name.trim_start_matches('_'));
        let need = Need { id: TypeId::of::<T>(), type_name: type_name::<T>() };
        self.needs.extend((need.id != TypeId::of::<Call>()).then_some(need));
        self
    }

    /// `is_flattened` says that a parameter's own fields are properties of the arguments.
    fn into_tool(
        self,
        schema: Result<Schema, String>,
        is_flattened: bool,
        handler: Box<dyn Handler>,
    ) -> Tool {
        let schema = schema.and_then(|schema| {
            let mut convert = |natural: &Natural<'_>| {
                let _ = catch_unwind(AssertUnwindSafe(|| handler.try_checked(natural)));
            };
            refuse_stolen_names(&schema, is_flattened, &mut convert).map(|()| schema)
        });
        let tool = Tool::new(self.name, self.description, Body::new(schema, handler));
        tool.edit(|tool| {
            tool.needs = self.needs;
            tool.returns = self.returns;
        })
    }
}

type StartFunction<Values, T> = Box<dyn Fn(Values, &Call) -> T + Send + Sync>;

pub(super) enum Start<Values> {
    AtOnce(StartFunction<Values, Work>),
    AfterReview(StartFunction<Values, BoundFunction>),
}

impl<Values> Start<Values> {
    #[inline]
    fn with(&self, values: Values, call: &Call) -> BoundFunction {
        match self {
            Self::AtOnce(start) => start(values, call).into(),
            Self::AfterReview(start) => start(values, call),
        }
    }
}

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
    /// The check of each parameter whose type borrows, by the parameter's index.
    borrow_checks: Vec<(usize, BorrowCheck)>,
}

pub fn tool<P: Params>(
    signature: Signature,
    params: P,
    start: impl Fn(P::Values, &Call) -> Work + Send + Sync + 'static,
) -> Tool {
    build(signature, params, Start::AtOnce(Box::new(start)))
}

/// Apart from `tool`, so that functions with the same parameter types share its code.
pub(super) fn build<P: Params>(signature: Signature, params: P, start: Start<P::Values>) -> Tool {
    let mut specs = Vec::new();
    params.specs(&mut specs);
    let (schema, layout, notes) = read_parameters(&specs, &signature.listed);
    let is_flattened = specs.iter().any(|spec| spec.flatten);
    let tool =
        signature.into_tool(schema, is_flattened, Box::new(Function { params, layout, start }));
    tool.edit(|tool| tool.signature_notes = notes)
}

fn read_parameters(
    specs: &[&Spec],
    listed: &[ParameterDoc],
) -> (Result<Schema, String>, Layout, SignatureNotes) {
    let (mut schema, mut layout) = Layout::of(arguments_schema(specs, listed));
    let checks =
        specs.iter().enumerate().filter_map(|(index, spec)| Some((index, spec.borrow_check?)));
    layout.borrow_checks = checks.collect();
    let mut notes = SignatureNotes::default();
    for spec in specs {
        let unstated = spec.default_code.filter(|_| spec.default.is_none());
        notes.computed_defaults.extend(unstated.map(|code| (spec.name, code)));
        notes.adapters.extend(spec.adapter_code.map(|code| (spec.name, code)));
    }
    if let [only] = specs
        && !only.flatten
        && !only.is_adapted
    {
        notes.lone_parameter = Some(only.name);
    }
    for entry in listed.iter().filter(|entry| {
        !specs.iter().any(|spec| spec.is_named(entry.name.split('.').next().unwrap_or_default()))
    }) {
        if !schema.as_mut().is_ok_and(|schema| describe_flattened_field(&mut schema.root, entry)) {
            notes.unknown_in_docs.push(entry.name.clone());
        }
    }
    (schema, layout, notes)
}

/// Says whether the arguments have a field of the entry's name. The field's own docs win.
fn describe_flattened_field(arguments: &mut Shape, entry: &ParameterDoc) -> bool {
    match &mut arguments.kind {
        Kind::Object(object) => {
            let Some(field) = object.fields.iter_mut().find(|field| field.name == entry.name)
            else {
                return false;
            };
            if field.shape.description.is_empty() {
                field.shape.description.clone_from(&entry.text);
            }
            true
        }
        Kind::Union(union) => {
            let described =
                union.branches.iter_mut().map(|branch| describe_flattened_field(branch, entry));
            described.filter(|has_field| *has_field).count() > 0
        }
        _ => false,
    }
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
    let start = Start::AtOnce(Box::new(move |_, _| {
        Box::pin(async move { crate::message::Output::text(text).into() })
    }));
    let function = Function { params, layout, start };
    Signature::new(name, &[description], None).into_tool(schema, true, Box::new(function))
}

impl Layout {
    fn of(read: Result<(Schema, Vec<Claim>), String>) -> (Result<Schema, String>, Self) {
        let (schema, claims) = match read {
            Ok(read) => read,
            Err(flaw) => return (Err(flaw), Self::default()),
        };
        let one_to_one = claims.iter().all(|claim| matches!(claim, Claim::Property(_)))
            && matches!(&schema.root.kind, Kind::Object(root) if root.fields.len() == claims.len());
        (Ok(schema), Self { claims, one_to_one, borrow_checks: Vec::new() })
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
    fn direct(&self, pass: &mut Pass<'_>, call: &Call) -> Option<BoundFunction> {
        let mut slots = P::Slots::default();
        match self.layout.claims.as_slice() {
            _ if !self.layout.borrow_checks.is_empty() => return None,
            _ if self.layout.one_to_one => pass.fill_each(&mut slots)?,
            [Claim::Whole] => pass.fill_whole(&mut slots)?,
            _ => return None,
        }
        Some(self.start.with(self.params.complete(slots)?, call))
    }

    fn checked(&self, arguments: &Natural<'_>, call: &Call) -> Result<BoundFunction, Mismatch> {
        let mut slots = P::Slots::default();
        self.layout.distribute(arguments, &mut |index, part| match self
            .layout
            .borrow_checks
            .iter()
            .find(|(own, _)| *own == index)
        {
            Some((_, check)) => check(Borrowable(part)).0.and_then(|()| slots.fill(index, part)),
            None => slots.fill(index, part),
        })?;
        let values = self
            .params
            .complete(slots)
            .ok_or_else(|| Mismatch::custom("an argument is missing"))?;
        Ok(self.start.with(values, call))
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

pub fn blocking(call: &Call, run: impl FnOnce(&Call) -> Outcome + Send + 'static) -> Work {
    call.clone().block(Box::new(run))
}

/// The body of a registry entry after a compile error.
pub fn unbuilt<T>() -> T {
    unreachable!("the program did not compile")
}
