//! A function's parameters as a nested list, `(first, (second, ()))`, so that the macro derives
//! nothing.

use serde::de::Error;
use toolwright_schema::{Slots, Source};

use super::params::{Decoder, Param, Spec};

pub trait Params: Send + Sync + 'static {
    type Values;
    /// An `Option` for each value.
    type Slots: Default;

    fn specs<'a>(&'a self, specs: &mut Vec<&'a Spec>);

    /// Decodes the parameter at index `at` into its slot.
    fn fill<S: Source>(&self, slots: &mut Self::Slots, at: usize, from: S) -> Result<(), S::Error>;

    /// The decoded values, with a default for each that is absent.
    fn complete(&self, slots: Self::Slots) -> Option<Self::Values>;
}

impl Params for () {
    type Values = ();
    type Slots = ();

    fn specs(&self, _: &mut Vec<&Spec>) {}

    fn fill<S: Source>(&self, (): &mut (), _: usize, _: S) -> Result<(), S::Error> {
        Err(Error::custom("not a parameter"))
    }

    #[inline]
    fn complete(&self, (): ()) -> Option<()> {
        Some(())
    }
}

impl<T: 'static, D: Decoder<T>, Rest: Params> Params for (Param<T, D>, Rest) {
    type Values = (T, Rest::Values);
    type Slots = (Option<T>, Rest::Slots);

    fn specs<'a>(&'a self, specs: &mut Vec<&'a Spec>) {
        specs.push(&self.0.spec);
        self.1.specs(specs);
    }

    #[inline]
    fn fill<S: Source>(&self, slots: &mut Self::Slots, at: usize, from: S) -> Result<(), S::Error> {
        if at > 0 {
            return self.1.fill(&mut slots.1, at - 1, from);
        }
        slots.0 = Some(self.0.decoder.decode(from)?);
        Ok(())
    }

    #[inline(always)]
    fn complete(&self, (value, rest): Self::Slots) -> Option<Self::Values> {
        let value = match (value, self.0.default, &self.0.spec.parameter.default) {
            (Some(value), ..) => value,
            (None, Some(default), _) => default(),
            (None, None, Some(written)) => D::written_default(written).ok()?,
            (None, None, None) => D::absent()?,
        };
        Some((value, self.1.complete(rest)?))
    }
}

/// The parameters and their slots, while the engine decodes a call.
pub(super) struct Filling<'a, P: Params> {
    pub params: &'a P,
    pub slots: P::Slots,
}

impl<P: Params> Slots for Filling<'_, P> {
    #[inline]
    fn fill<S: Source>(&mut self, index: usize, source: S) -> Result<(), S::Error> {
        self.params.fill(&mut self.slots, index, source)
    }
}
