//! One parameter of a function: how its type is decoded, and its `#[arg]` options.

use std::{any::type_name, fmt::Debug, mem::discriminant};

use schemars::{JsonSchema, SchemaGenerator};
use serde::{
    Serialize,
    de::{self, DeserializeOwned, Deserializer, Visitor},
    forward_to_deserialize_any,
};
use serde_json::Value;
use toolwright_schema::{Mismatch, Parameter, Schema, Source, shape::Shape, text::only};

use super::{Probe, rmcp_types, unindent::unindent};
use crate::tool::{
    derived::{Describe, derive},
    patch::Patch,
};

#[diagnostic::on_unimplemented(
    message = "a model cannot supply a parameter of type `{Self}`",
    label = "needs both `Deserialize` and `JsonSchema`",
    note = "add `#[derive(serde::Deserialize, schemars::JsonSchema)]` to the type; for another crate's type, turn on its features for serde and schemars",
    note = "if the application supplies this value, write `#[state] name: &Type`"
)]
pub trait Argument {}

#[diagnostic::on_unimplemented(
    message = "a string cannot be the default of a `{Self}`",
    label = "the type is not `From<&str>`",
    note = "write the default as a value of the parameter's type, without quotes"
)]
pub trait FromText {
    fn from_text(text: &'static str) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: From<&'static str>> FromText for T {
    fn from_text(text: &'static str) -> Self {
        text.into()
    }
}

pub struct Param<T, D> {
    pub(super) spec: Spec,
    default: Option<fn() -> T>,
    decoder: D,
}

/// The part of a [`Param`] that is not generic.
pub struct Spec {
    pub(super) parameter: Parameter,
    pub(super) describe: Describe,
    /// The source text of `default` and `with`, for snapshots.
    pub(super) default_code: Option<&'static str>,
    pub(super) adapter_code: Option<&'static str>,
    pub(super) type_name: &'static str,
    /// Gives the `Debug` form of a value, which names the values of an enum of integers.
    pub(super) debug: fn(Source) -> Option<String>,
}

impl Spec {
    pub(super) fn new(
        name: &'static str,
        docs: &[&str],
        optional: bool,
        describe: Describe,
    ) -> Self {
        let mut parameter = Parameter { name, rust_name: name, ..Parameter::default() };
        (parameter.description, parameter.is_optional) = (unindent(docs), optional);
        Self {
            parameter,
            describe,
            default_code: None,
            adapter_code: None,
            type_name: "",
            debug: |_| None,
        }
    }
}

/// Decodes a `T`.
pub trait Decoder<T>: Send + Sync + 'static {
    fn decode(&self, source: Source) -> Result<T, Mismatch>;

    /// The value of an absent argument, which only an `Option` or a `Patch` has.
    fn absent() -> Option<T> {
        None
    }

    /// The value of a default that is written as JSON. Only an adapter has such a default.
    /// Decoding from a `Value` would compile every other type once more.
    fn written_default(_: &Value) -> serde_json::Result<T> {
        Err(de::Error::custom("the parameter has no adapter"))
    }
}

/// Decodes a type as serde does.
pub struct Fit;
/// Decodes an `Option<Option<T>>`, where serde alone would read `null` as absence.
pub struct ThreeStates;
/// Stands in after a compile error, so that no other error follows from it.
pub struct Unfit;

impl<T: DeserializeOwned> Decoder<T> for Fit {
    #[inline]
    fn decode(&self, source: Source) -> Result<T, Mismatch> {
        source.take()
    }

    fn absent() -> Option<T> {
        T::deserialize(Absent).ok()
    }
}

impl<T: DeserializeOwned> Decoder<Option<Option<T>>> for ThreeStates {
    fn decode(&self, source: Source) -> Result<Option<Option<T>>, Mismatch> {
        source.take().map(Patch::into_option)
    }

    fn absent() -> Option<Option<Option<T>>> {
        Some(None)
    }
}

impl<T> Decoder<T> for Unfit {
    fn decode(&self, _: Source) -> Result<T, Mismatch> {
        Err(de::Error::custom("the program did not compile"))
    }
}

impl<T: DeserializeOwned + JsonSchema> Probe<Option<Option<T>>> {
    pub fn param(
        &self,
        name: &'static str,
        docs: &[&str],
    ) -> Param<Option<Option<T>>, ThreeStates> {
        let spec = Spec::new(name, docs, true, SchemaGenerator::subschema_for::<Patch<T>>);
        Param::new(spec, ThreeStates)
    }
}

impl<T: DeserializeOwned + JsonSchema + Debug> Probe<T, 1> {
    pub fn param(&self, name: &'static str, docs: &[&str]) -> Param<T, Fit> {
        let mut param = Probe::<T, 2>::param(self, name, docs);
        param.spec.debug = |source| source.take::<T>().ok().map(|value| format!("{value:?}"));
        param
    }
}

impl<T: DeserializeOwned + JsonSchema> Probe<T, 2> {
    pub fn param(&self, name: &'static str, docs: &[&str]) -> Param<T, Fit> {
        let optional = <Fit as Decoder<T>>::absent().is_some();
        let spec = Spec::new(name, docs, optional, SchemaGenerator::subschema_for::<T>);
        Param::new(Spec { type_name: type_name::<T>(), ..spec }, Fit)
    }
}

impl<T> Probe<T, 3> {
    pub fn param(&self, name: &'static str, docs: &[&str]) -> Param<T, Unfit>
    where
        T: Argument,
    {
        Param::new(Spec::new(name, docs, false, SchemaGenerator::subschema_for::<()>), Unfit)
    }
}

// `writer` gives the function that writes a default into the schema.

impl<T: DeserializeOwned + Serialize> Probe<T> {
    pub fn writer(&self) -> fn(T) -> Option<Value> {
        // The value goes through text, which gives an `f32` its short form.
        |default| {
            let text = serde_json::to_string(&default).ok()?;
            serde_json::from_str::<T>(&text).and(serde_json::from_str(&text)).ok()
        }
    }
}

impl<T: DeserializeOwned + JsonSchema> Probe<T, 1> {
    /// An enum needs no `Serialize`: one of its names decodes to the same variant.
    pub fn writer(&self) -> fn(T) -> Option<Value> {
        |default| {
            let is_same = |name: &Value| {
                let variant = serde_json::from_str::<T>(&name.to_string());
                variant.is_ok_and(|variant| discriminant(&variant) == discriminant(&default))
            };
            only_listed_value(SchemaGenerator::subschema_for::<T>, &is_same)
        }
    }
}

impl<T> Probe<T, 2> {
    pub fn writer(&self) -> fn(T) -> Option<Value> {
        |_| None
    }
}

/// The one value of an enum's schema that passes `test`.
fn only_listed_value(describe: Describe, test: &dyn Fn(&Value) -> bool) -> Option<Value> {
    let schema = Schema::from_derived(&|contract| derive(&[describe], contract)).ok()?;
    let values = schema.root_forms().flat_map(Shape::choices).map(|choice| &choice.value);
    only(values.filter(|value| test(value))).cloned()
}

impl<T, D> Param<T, D> {
    pub(super) fn new(mut spec: Spec, decoder: D) -> Self {
        rmcp_types::read_parameter(type_name::<T>(), &mut spec.parameter);
        Self { spec, default: None, decoder }
    }

    pub fn default(mut self, default: fn() -> T) -> Self {
        self.default = Some(default);
        self.spec.parameter.has_default = true;
        self
    }

    /// Tells the model the default, unless it differs from one time to the next.
    pub fn stated(mut self, write: fn(T) -> Option<Value>) -> Self {
        let written = || write(self.default?());
        self.spec.parameter.default = written().filter(|first| written().as_ref() == Some(first));
        self
    }

    pub fn default_code(mut self, code: &'static str) -> Self {
        self.spec.default_code = Some(code);
        self
    }

    pub fn adapter_code(mut self, code: &'static str) -> Self {
        self.spec.adapter_code = Some(code);
        self
    }

    pub fn constraint(mut self, option: &'static str, value: impl ToString) -> Self {
        self.spec.parameter.constraints.push((option, value.to_string()));
        self
    }

    pub fn alias(mut self, name: &'static str) -> Self {
        self.spec.parameter.aliases.push(name);
        self
    }

    /// The parameter's name in Rust, by which the doc comment lists it.
    pub fn declared_as(mut self, name: &'static str) -> Self {
        self.spec.parameter.rust_name = name;
        self
    }

    pub fn flatten(mut self) -> Self {
        self.spec.parameter.is_flattened = true;
        self
    }
}

impl<T, D: Decoder<T>> Param<T, D> {
    #[inline]
    pub(super) fn fill(&self, slot: &mut Option<T>, source: Source) -> Result<(), Mismatch> {
        *slot = Some(self.decoder.decode(source)?);
        Ok(())
    }

    /// The value that was given, or else the value of an absent argument.
    #[inline]
    pub(super) fn or_default(&self, given: Option<T>) -> Option<T> {
        match (given, self.default, &self.spec.parameter.default) {
            (Some(value), ..) => Some(value),
            (None, Some(default), _) => Some(default()),
            (None, None, Some(written)) => D::written_default(written).ok(),
            (None, None, None) => D::absent(),
        }
    }
}

/// Asks a type whether it may be left out, the way that serde does for a field.
pub(super) struct Absent;

impl<'de> Deserializer<'de> for Absent {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::missing_field(""))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        visitor.visit_none()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
