//! A parameter with `#[arg(with = ..)]`.

use std::marker::PhantomData;

use schemars::SchemaGenerator;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use toolwright_schema::Source;

use super::{
    Probe,
    params::{Absent, Decoder, Param, Unfit},
    spec::Spec,
};
use crate::with::{Adapter, Reversible, Via};

/// A `T` that was read through the adapter `A`.
pub struct Adapted<T, A>(T, PhantomData<A>);

impl<'de, T, A: Adapter<T>> Deserialize<'de> for Adapted<T, A> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Via::<A>::deserialize(deserializer).map(|value| Self(value, PhantomData))
    }
}

impl<T, A: Adapter<T>> Decoder<T> for Via<A> {
    fn decode<'de, S: Source<'de>>(source: S) -> Result<Option<T>, S::Error> {
        source.take().map(|Adapted::<T, A>(value, _)| Some(value))
    }

    fn absent() -> Option<T> {
        Self::deserialize(Absent).ok()
    }

    fn written_default(default: &Value) -> Option<T> {
        Self::decode(default).ok()?
    }
}

impl<T, A: Adapter<T>> Probe<Adapted<T, A>> {
    pub fn adapted(&self, name: &'static str, docs: &[&str]) -> Param<T, Via<A>> {
        let optional = <Via<A> as Decoder<T>>::absent().is_some();
        let mut spec = Spec::new(name, docs, optional, SchemaGenerator::subschema_for::<A>);
        spec.is_adapted = true;
        Param::new(spec)
    }
}

impl<T, A> Probe<Adapted<T, A>, 1> {
    pub fn adapted(&self, name: &'static str, docs: &[&str]) -> Param<T, Unfit>
    where
        A: Adapter<T>,
    {
        Param::new(Spec::new(name, docs, false, SchemaGenerator::subschema_for::<()>))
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
        if let Err(error) = D::decode(&default) {
            self.spec.flaw = Some(format!("the default {default} is not valid: {error}"));
        }
        self.spec.has_default = true;
        self.spec.default = Some(default);
        self
    }
}
