//! Lets a type choose among methods of one name.
//!
//! Method lookup skips an `impl` whose bounds do not hold and follows `Deref`, so the lowest rank
//! that suits `T` wins. The last rank takes any type and states the bound on the method itself,
//! which makes one error and leaves the code after it well typed.

use std::{marker::PhantomData, ops::Deref};

pub struct Probe<T: ?Sized, const RANK: u8 = 0>(PhantomData<fn() -> Box<T>>);

impl<T: ?Sized> Probe<T> {
    pub const NEW: Self = Self(PhantomData);
}

pub fn probe<T>(_: &T) -> Probe<T> {
    Probe::NEW
}

macro_rules! ranks {
    ($($rank:literal)*) => {$(
        impl<T: ?Sized> Deref for Probe<T, $rank> {
            type Target = Probe<T, { $rank + 1 }>;

            fn deref(&self) -> &Self::Target {
                &Probe(PhantomData)
            }
        }
    )*};
}

ranks!(0 1 2);
