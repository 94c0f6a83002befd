//! A function's parameters as a nested list of types, so that the macro derives nothing.

use std::{marker::PhantomData, mem::discriminant};

use schemars::{JsonSchema, SchemaGenerator};
use serde::{
    Serialize,
    de::{self, DeserializeOwned, Deserializer, Visitor},
    forward_to_deserialize_any,
};
use serde_json::Value;
use toolwright_schema::{Slots, Source, text::only};

use super::{
    Probe,
    spec::{Spec, listed_names},
};
use crate::tool::patch::Patch;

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
    decoder: PhantomData<fn() -> D>,
}

/// Decodes a `T`. [`Unfit`] stands in after a compile error, to keep that the only one.
pub trait Decoder<T>: 'static {
    fn decode<'de, S: Source<'de>>(source: S) -> Result<Option<T>, S::Error>;

    /// The value of an absent argument, which only an `Option` has.
    fn absent() -> Option<T>;

    /// The value of a default that is written as JSON. Only an adapter has one, and decoding from a
    /// `Value` would compile each other type once more.
    fn written_default(_: &Value) -> Option<T> {
        None
    }
}

pub struct Fit;
/// For `Option<Option<T>>`, where serde alone would read `null` as absence.
pub struct ThreeStates;
pub struct Unfit;

impl<T: DeserializeOwned> Decoder<T> for Fit {
    #[inline]
    fn decode<'de, S: Source<'de>>(source: S) -> Result<Option<T>, S::Error> {
        source.take().map(Some)
    }

    fn absent() -> Option<T> {
        T::deserialize(Absent).ok()
    }
}

impl<T: DeserializeOwned> Decoder<Option<Option<T>>> for ThreeStates {
    fn decode<'de, S: Source<'de>>(source: S) -> Result<Option<Option<Option<T>>>, S::Error> {
        source.take().map(|patch: Patch<T>| Some(patch.into_option()))
    }

    fn absent() -> Option<Option<Option<T>>> {
        Some(None)
    }
}

impl<T> Decoder<T> for Unfit {
    fn decode<'de, S: Source<'de>>(_: S) -> Result<Option<T>, S::Error> {
        Ok(None)
    }

    fn absent() -> Option<T> {
        None
    }
}

impl<T: DeserializeOwned + JsonSchema> Probe<Option<Option<T>>> {
    pub fn param(
        &self,
        name: &'static str,
        docs: &[&str],
    ) -> Param<Option<Option<T>>, ThreeStates> {
        Param::new(Spec::new(name, docs, true, SchemaGenerator::subschema_for::<Patch<T>>))
    }
}

impl<T: DeserializeOwned + JsonSchema> Probe<T, 1> {
    pub fn param(&self, name: &'static str, docs: &[&str]) -> Param<T, Fit> {
        let optional = <Fit as Decoder<T>>::absent().is_some();
        Param::new(Spec::new(name, docs, optional, SchemaGenerator::subschema_for::<T>))
    }
}

impl<T> Probe<T, 2> {
    pub fn param(&self, name: &'static str, docs: &[&str]) -> Param<T, Unfit>
    where
        T: Argument,
    {
        Param::new(Spec::new(name, docs, false, SchemaGenerator::subschema_for::<()>))
    }
}

// How a default is written in the schema.

impl<T: DeserializeOwned + Serialize> Probe<T> {
    pub fn writer(&self) -> fn(T) -> Option<Value> {
        // Through text, which gives an `f32` its short form.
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
            only(listed_names(SchemaGenerator::subschema_for::<T>).into_iter().filter(is_same))
        }
    }
}

impl<T> Probe<T, 2> {
    pub fn writer(&self) -> fn(T) -> Option<Value> {
        |_| None
    }
}

impl<T, D> Param<T, D> {
    pub(super) fn new(spec: Spec) -> Self {
        Self { spec, default: None, decoder: PhantomData }
    }

    pub fn default(mut self, default: fn() -> T) -> Self {
        self.default = Some(default);
        self.spec.has_default = true;
        self
    }

    /// Tells the model the default, unless it differs from one time to the next.
    pub fn stated(mut self, write: fn(T) -> Option<Value>) -> Self {
        let written = || write(self.default?());
        self.spec.default = written().filter(|first| written().as_ref() == Some(first));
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
        self.spec.constraints.push((option, value.to_string()));
        self
    }

    pub fn alias(mut self, name: &'static str) -> Self {
        self.spec.aliases.push(name);
        self
    }

    /// The parameter's name in Rust, by which the doc comment lists it.
    pub fn declared_as(mut self, name: &'static str) -> Self {
        self.spec.rust_name = name;
        self
    }

    pub fn flatten(mut self) -> Self {
        self.spec.flatten = true;
        self
    }
}

pub trait Params: Send + Sync + 'static {
    type Values;
    type Slots: Slots + Default;

    fn specs<'a>(&'a self, specs: &mut Vec<&'a Spec>);

    /// The decoded values, with a default for each that is absent.
    fn complete(&self, slots: Self::Slots) -> Option<Self::Values>;
}

impl Params for () {
    type Values = ();
    type Slots = ();

    fn specs(&self, _: &mut Vec<&Spec>) {}

    #[inline]
    fn complete(&self, (): ()) -> Option<()> {
        Some(())
    }
}

impl<T: 'static, D: Decoder<T>, Rest: Params> Params for (Param<T, D>, Rest) {
    type Values = (T, Rest::Values);
    type Slots = Slot<T, D, Rest::Slots>;

    fn specs<'a>(&'a self, specs: &mut Vec<&'a Spec>) {
        specs.push(&self.0.spec);
        self.1.specs(specs);
    }

    #[inline(always)]
    fn complete(&self, Slot(value, rest, _): Self::Slots) -> Option<Self::Values> {
        let value = match (value, self.0.default) {
            (Some(value), _) => value,
            (None, Some(default)) => default(),
            (None, None) => match &self.0.spec.default {
                Some(written) => D::written_default(written)?,
                None => D::absent()?,
            },
        };
        Some((value, self.1.complete(rest)?))
    }
}

pub struct Slot<T, D, Rest>(Option<T>, Rest, PhantomData<D>);

impl<T, D, Rest: Default> Default for Slot<T, D, Rest> {
    #[inline]
    fn default() -> Self {
        Self(None, Rest::default(), PhantomData)
    }
}

impl<T, D: Decoder<T>, Rest: Slots> Slots for Slot<T, D, Rest> {
    #[inline]
    fn fill<'de, S: Source<'de>>(&mut self, index: usize, source: S) -> Result<(), S::Error> {
        if index > 0 {
            return self.1.fill(index - 1, source);
        }
        self.0 = D::decode(source)?;
        Ok(())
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
