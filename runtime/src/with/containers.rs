//! A container of adapters adapts a container of values.

use super::{Adapter, Reversible};
use crate::patch::Patch;

#[diagnostic::do_not_recommend]
impl<T, A: Adapter<T>> Adapter<Option<T>> for Option<A> {
    fn into_value(self) -> Result<Option<T>, String> {
        self.map(A::into_value).transpose()
    }
}

impl<T, A: Reversible<T>> Reversible<Option<T>> for Option<A> {
    fn from_value(value: &Option<T>) -> Self {
        value.as_ref().map(A::from_value)
    }
}

#[diagnostic::do_not_recommend]
impl<T, A: Adapter<T>> Adapter<Vec<T>> for Vec<A> {
    fn into_value(self) -> Result<Vec<T>, String> {
        let convert = |(index, item): (usize, A)| {
            item.into_value().map_err(|why| format!("at index {index}: {why}"))
        };
        self.into_iter().enumerate().map(convert).collect()
    }
}

impl<T, A: Reversible<T>> Reversible<Vec<T>> for Vec<A> {
    fn from_value(values: &Vec<T>) -> Self {
        values.iter().map(A::from_value).collect()
    }
}

#[diagnostic::do_not_recommend]
impl<T, A: Adapter<T>> Adapter<Patch<T>> for Patch<A> {
    fn into_value(self) -> Result<Patch<T>, String> {
        Ok(match self {
            Self::Keep => Patch::Keep,
            Self::Clear => Patch::Clear,
            Self::Set(value) => Patch::Set(value.into_value()?),
        })
    }
}

impl<T, A: Reversible<T>> Reversible<Patch<T>> for Patch<A> {
    fn from_value(patch: &Patch<T>) -> Self {
        match patch {
            Patch::Keep => Self::Keep,
            Patch::Clear => Self::Clear,
            Patch::Set(value) => Self::Set(A::from_value(value)),
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T, A: Adapter<T>> Adapter<Option<Option<T>>> for Patch<A> {
    fn into_value(self) -> Result<Option<Option<T>>, String> {
        Adapter::<Patch<T>>::into_value(self).map(Patch::into_option)
    }
}
