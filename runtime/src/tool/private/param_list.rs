//! A function's parameters as a nested list, `(first, (second, ()))`, so that the macro derives
//! nothing.

use serde::de::Error as _;
use toolwright_schema::{Mismatch, Source};

use super::params::{Decoder, Param, Spec};

/// Each list of types compiles these methods anew, so they leave the work to [`Param`].
pub trait Params: Send + Sync + 'static {
    type Values;
    /// An `Option` for each value.
    type Slots;
    const EMPTY: Self::Slots;

    fn specs<'a>(&'a self, specs: &mut Vec<&'a Spec>);

    /// Decodes the parameter at index `at` into its slot.
    fn fill(&self, slots: &mut Self::Slots, at: usize, source: Source) -> Result<(), Mismatch>;

    /// The decoded values, with a default for each that is absent.
    fn complete(&self, slots: Self::Slots) -> Option<Self::Values>;
}

impl Params for () {
    type Values = ();
    type Slots = ();
    const EMPTY: () = ();

    fn specs(&self, _: &mut Vec<&Spec>) {}

    fn fill(&self, (): &mut (), _: usize, _: Source) -> Result<(), Mismatch> {
        Err(Mismatch::custom("not a parameter"))
    }

    #[inline]
    fn complete(&self, (): ()) -> Option<()> {
        Some(())
    }
}

impl<T: 'static, D: Decoder<T>, Rest: Params> Params for (Param<T, D>, Rest) {
    type Values = (T, Rest::Values);
    type Slots = (Option<T>, Rest::Slots);
    const EMPTY: Self::Slots = (None, Rest::EMPTY);

    fn specs<'a>(&'a self, specs: &mut Vec<&'a Spec>) {
        specs.push(&self.0.spec);
        self.1.specs(specs);
    }

    #[inline]
    fn fill(&self, slots: &mut Self::Slots, at: usize, source: Source) -> Result<(), Mismatch> {
        match at {
            0 => self.0.fill(&mut slots.0, source),
            _ => self.1.fill(&mut slots.1, at - 1, source),
        }
    }

    #[inline]
    fn complete(&self, (value, rest): Self::Slots) -> Option<Self::Values> {
        match (self.0.or_default(value), self.1.complete(rest)) {
            (Some(value), Some(rest)) => Some((value, rest)),
            _ => None,
        }
    }
}
