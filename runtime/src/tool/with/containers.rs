//! A container of adapters adapts a container of values.

use super::{Adapter, Reversible};
use crate::tool::patch::Patch;

#[diagnostic::do_not_recommend]
impl<T, A: Adapter<T>> Adapter<Option<T>> for Option<A> {
    fn decode(self) -> Result<Option<T>, String> {
        self.map(A::decode).transpose()
    }
}

impl<T, A: Reversible<T>> Reversible<Option<T>> for Option<A> {
    fn encode(value: &Option<T>) -> Self {
        value.as_ref().map(A::encode)
    }
}

#[diagnostic::do_not_recommend]
impl<T, A: Adapter<T>> Adapter<Vec<T>> for Vec<A> {
    fn decode(self) -> Result<Vec<T>, String> {
        let convert = |(index, item): (usize, A)| {
            item.decode().map_err(|why| format!("at index {index}: {why}"))
        };
        self.into_iter().enumerate().map(convert).collect()
    }
}

impl<T, A: Reversible<T>> Reversible<Vec<T>> for Vec<A> {
    fn encode(values: &Vec<T>) -> Self {
        values.iter().map(A::encode).collect()
    }
}

#[diagnostic::do_not_recommend]
impl<T, A: Adapter<T>> Adapter<Patch<T>> for Patch<A> {
    fn decode(self) -> Result<Patch<T>, String> {
        Ok(match self {
            Self::Keep => Patch::Keep,
            Self::Clear => Patch::Clear,
            Self::Set(value) => Patch::Set(value.decode()?),
        })
    }
}

impl<T, A: Reversible<T>> Reversible<Patch<T>> for Patch<A> {
    fn encode(patch: &Patch<T>) -> Self {
        match patch {
            Patch::Keep => Self::Keep,
            Patch::Clear => Self::Clear,
            Patch::Set(value) => Self::Set(A::encode(value)),
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T, A: Adapter<T>> Adapter<Option<Option<T>>> for Patch<A> {
    fn decode(self) -> Result<Option<Option<T>>, String> {
        Adapter::<Patch<T>>::decode(self).map(Patch::into_option)
    }
}
