//! A parameter with `#[arg(with = ..)]`.

use std::marker::PhantomData;

use schemars::SchemaGenerator;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use toolwright_schema::{Mismatch, Source};

use super::{
    Probe,
    params::{Absent, Decoder, Param, Spec, Unfit},
};
use crate::with::{Adapter, Reversible, Via};

/// A `T` that was read through the adapter `A`.
pub struct Adapted<T, A>(T, PhantomData<A>);

impl<'de, T, A: Adapter<T>> Deserialize<'de> for Adapted<T, A> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Via::<A>::deserialize(deserializer).map(|value| Self(value, PhantomData))
    }
}

/// Decodes a value through the adapter `A`.
pub struct Through<A>(PhantomData<fn() -> A>);

impl<T, A: Adapter<T>> Decoder<T> for Through<A> {
    fn decode(&self, source: Source) -> Result<T, Mismatch> {
        source.take().map(|Adapted::<T, A>(value, _)| value)
    }

    fn absent() -> Option<T> {
        Via::<A>::deserialize(Absent).ok()
    }

    fn written_default(default: &Value) -> serde_json::Result<T> {
        Via::<A>::deserialize(default)
    }
}

impl<T, A: Adapter<T>> Probe<Adapted<T, A>> {
    pub fn adapted(&self, name: &'static str, docs: &[&str]) -> Param<T, Through<A>> {
        let optional = <Through<A> as Decoder<T>>::absent().is_some();
        let mut spec = Spec::new(name, docs, optional, SchemaGenerator::subschema_for::<A>);
        spec.parameter.is_adapted = true;
        Param::new(spec, Through(PhantomData))
    }
}

impl<T, A> Probe<Adapted<T, A>, 1> {
    pub fn adapted(&self, name: &'static str, docs: &[&str]) -> Param<T, Unfit>
    where
        A: Adapter<T>,
    {
        Param::new(Spec::new(name, docs, false, SchemaGenerator::subschema_for::<()>), Unfit)
    }
}

impl<T, A: Reversible<T>> Probe<Adapted<T, A>> {
    pub fn adapted_writer(&self) -> fn(T) -> Option<Value> {
        |default| serde_json::to_value(A::encode(&default)).ok()
    }
}

impl<T, A> Probe<Adapted<T, A>, 1> {
    pub fn adapted_writer(&self) -> fn(T) -> Option<Value> {
        |_| None
    }
}

impl<T, D: Decoder<T>> Param<T, D> {
    /// A default in the form that the model writes.
    pub fn written_default(mut self, default: Value) -> Self {
        let (parameter, error) = (&mut self.spec.parameter, D::written_default(&default).err());
        parameter.error = error.map(|error| format!("the default {default} is not valid: {error}"));
        (parameter.has_default, parameter.default) = (true, Some(default));
        self
    }
}
