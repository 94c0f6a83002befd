//! A `#[tool]` function as a [`Tool`].

use std::any::{Any, TypeId, type_name};

use serde::de::Error as _;
use toolwright_schema::{
    Joined, Layout, Mismatch, Schema,
    rustdoc::{self, ParameterDoc},
    text::only,
};

use super::{param_list::Params, params::Spec, rmcp_types, unindent::unindent};
use crate::{
    message::Outcome,
    target::{IS_BARE_WASM, Send, Sync, portable, take},
    tool::{
        Need, SignatureNotes, Tool,
        body::{Body, BoundFunction, Handler},
        call::Call,
        derived::{Describe, derive},
        work::Work,
    },
};

#[diagnostic::on_unimplemented(
    message = "use thread-safe types in this state, such as `Mutex` for `RefCell` and `Arc` for `Rc`",
    label = "`{Self}` is not `Send` and `Sync`",
    note = "calls share their state, and run on any thread"
)]
pub trait State: Any {}

#[diagnostic::do_not_recommend]
impl<T: Any + Send + Sync> State for T {}

/// What is known of a function, apart from its parameters.
#[derive(Default)]
pub struct Signature {
    name: &'static str,
    description: String,
    /// The doc comment's list of parameters, without those that are state.
    listed: Vec<ParameterDoc>,
    needs: Vec<Need>,
    returns: Option<Describe>,
    result_flaw: Option<String>,
    notes: SignatureNotes,
    has_flattened: bool,
    /// Neither the function nor its flattened type has a doc comment.
    lacks_description: bool,
}

impl Signature {
    pub fn new(name: &'static str, docs: &[&str], returns: Option<Describe>) -> Self {
        let (description, mut listed) = rustdoc::for_model_with_parameters(&unindent(docs));
        listed.retain(|entry| entry.name != "self");
        Self { name, description, listed, returns, ..Self::default() }
    }

    pub fn description(self, description: &str) -> Self {
        // It may come from a file, through `include_str!`.
        let description = description.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        Self { description: description.trim().to_owned(), ..self }
    }

    pub fn returning<T: ?Sized>(self) -> Self {
        Self { result_flaw: rmcp_types::result_flaw(type_name::<T>()), ..self }
    }

    pub fn needs<T: State>(mut self, name: &str) -> Self {
        self.listed
            .retain(|entry| entry.name.trim_start_matches('_') != name.trim_start_matches('_'));
        let need = Need { id: TypeId::of::<T>(), type_name: type_name::<T>() };
        self.needs.extend((need.id != TypeId::of::<Call>()).then_some(need));
        self
    }

    /// The schema of the arguments. It also fills in the notes.
    fn read_parameters(&mut self, specs: &[&Spec]) -> (Result<Schema, String>, Layout) {
        let (parameters, types): (Vec<_>, Vec<_>) =
            specs.iter().map(|it| (&it.parameter, it.describe)).unzip();
        for Spec { parameter, default_code, adapter_code, type_name, .. } in specs {
            self.notes.paths.extend(type_name.contains("std::path::").then_some(parameter.name));
            let unstated = default_code.filter(|_| parameter.default.is_none());
            self.notes.computed_defaults.extend(unstated.map(|code| (parameter.name, code)));
            self.notes.adapters.extend(adapter_code.map(|code| (parameter.name, code)));
        }
        let lone = only(&parameters).filter(|it| !it.is_flattened && !it.is_adapted);
        self.notes.lone_parameter = lone.map(|parameter| parameter.name);
        let flattened = only(specs.iter().filter(|it| it.parameter.is_flattened));
        let takes_description = self.description.is_empty();
        if let Some(flattened) = flattened.filter(|_| takes_description) {
            let own = Schema::from_derived(&|contract| derive(&[flattened.describe], contract));
            self.description = own.map(|own| own.root.description).unwrap_or_default();
            self.lacks_description = self.description.is_empty();
        }
        self.has_flattened = parameters.iter().any(|parameter| parameter.is_flattened);
        match Schema::from_parameters(&parameters, &self.listed, &|at, how| derive(&types[at], how))
        {
            Ok((mut schema, Joined { layout, unknown_in_docs })) => {
                // The model need not read a flattened type's description twice.
                if takes_description && schema.root.description == self.description {
                    schema.root.description.clear();
                }
                // A type may panic on a number, which wasm32 cannot catch.
                if !IS_BARE_WASM {
                    schema.name_numbers(&layout, &|at, source| (specs[at].debug)(source));
                }
                self.notes.unknown_in_docs = unknown_in_docs;
                (Ok(schema), layout)
            }
            Err(flaw) => (Err(flaw), Layout::default()),
        }
    }

    fn into_tool(self, schema: Result<Schema, String>, handler: Handler) -> Tool {
        let advice = "add a doc comment to the function or to its flattened type, since the model needs a description";
        let schema =
            schema.and_then(|it| if self.lacks_description { Err(advice.into()) } else { Ok(it) });
        let schema = self.result_flaw.map_or(schema, Err);
        let body = Body::derived(schema, self.has_flattened, handler);
        Tool::new(self.name, self.description, body).edit(|tool| {
            (tool.needs, tool.returns, tool.signature_notes) =
                (self.needs, self.returns, self.notes);
        })
    }
}

/// Binds the function to its decoded values.
pub(super) type Start<Values> =
    Box<dyn Fn(Values, &Call) -> BoundFunction + std::marker::Send + std::marker::Sync>;

pub fn tool<P: Params>(
    signature: Signature,
    params: P,
    start: impl Fn(P::Values, &Call) -> BoundFunction + Send + Sync + 'static,
) -> Tool {
    let start = portable(start);
    build(signature, params, Box::new(move |values, call| start(values, call)))
}

/// This is apart from `tool`, so that functions with the same parameter types share its code.
pub(super) fn build<P: Params>(
    mut signature: Signature,
    params: P,
    start: Start<P::Values>,
) -> Tool {
    let mut specs = Vec::new();
    params.specs(&mut specs);
    let (schema, layout) = signature.read_parameters(&specs);
    let handler: Handler = Box::new(move |input, call| {
        let mut slots = P::EMPTY;
        input.fill(&layout, &mut |at, source| params.fill(&mut slots, at, source))?;
        match params.complete(slots) {
            Some(values) => Ok(start(values, call)),
            None => Err(Mismatch::custom("an argument is missing")),
        }
    });
    signature.into_tool(schema, handler)
}

/// The compiler prints this name when a tool's future is not `Send`.
pub fn drop_values_that_are_not_send_before_each_await<F>(future: F) -> BoundFunction
where
    F: Future<Output = Outcome> + Send + 'static,
{
    (Box::pin(portable(future)) as Work).into()
}

pub fn blocking(call: &Call, run: impl FnOnce(&Call) -> Outcome + Send + 'static) -> BoundFunction {
    let run = portable(run);
    call.clone().block(Box::new(move |call| take(run)(call))).into()
}

/// The body of a registry entry after a compile error.
pub fn unbuilt<T>() -> T {
    unreachable!("the program did not compile")
}
