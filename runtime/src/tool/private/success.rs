//! From the value that a function returns to an outcome.
//!
//! The ranks of [`Returned`] are the order in which a type's traits are tried.

use std::{error::Error, fmt::Display, marker::PhantomData, ops::Deref};

use futures_util::Stream;
use serde::Serialize;

use super::{
    Probe,
    list::{Item, Limit, Sending},
    nested_result::is_err,
};
use crate::{
    error::causes::with_causes,
    message::{Outcome, OutcomeKind, Output, ToolError},
    target::Send,
};

/// A [`Probe`] with more ranks. Each rank slows the compiler at each use, so parameters keep to few.
pub struct Returned<T, const RANK: u8 = 0>(PhantomData<fn() -> T>);

pub fn returned<T>(_: &T) -> Returned<T> {
    Returned(PhantomData)
}

/// Gives the types with these bounds their `success` at this rank. It takes the value, the limit on
/// its size, and a function that writes one item of a list.
macro_rules! ranks {
    ($($rank:literal [$($bounds:tt)*] $ty:ty, $item:ty => $body:expr;)*) => {$(
        impl<'a, $($bounds)*> Returned<$ty, $rank> {
            pub fn success(
                &self,
                value: $ty,
                limit: Limit<'_>,
                write: impl Fn($item) -> Item + Send + 'a,
            ) -> Sending<'a>
            where
                $ty: 'a,
            {
                $body(value, limit, write).into()
            }
        }

        impl<T> Deref for Returned<T, $rank> {
            type Target = Returned<T, { $rank + 1 }>;

            fn deref(&self) -> &Self::Target {
                &Returned(PhantomData)
            }
        }
    )*};
}

ranks! {
    0 [T: OwnOutcome] T, () => |value: T, _, _| value.into_outcome();
    1 [T: Error] T, () => |error: T, _, _| failure(&error);
    2 [T: Serialize] T, () => |value: T, _, _| outcome(json(&value));
    // Such as `anyhow::Error` and `Box<dyn Error>`.
    3 [T: Deref<Target: Error>] T, () => |error: T, _, _| failure(&*error);
    4 [T: Display] T, () => |value: T, _, _| Outcome::from(value.to_string());
    5 [T] Option<T>, T => |value, _, write| outcome(Option::map_or(value, Ok("null".into()), write));
    // A `Result` is also an iterator, whose `Err` is no item at all.
    6 [T, E] Result<T, E>, Result<T, E> => |result, _, write| outcome(written(result, write));
    7 [T: Stream + Send] T, T::Item => Sending::of_stream;
    8 [T: IntoIterator] T, T::Item => Sending::of_iterator;
}

impl<T> Returned<T, 9> {
    pub fn success(&self, _: T, _: Limit<'_>, _: impl Fn(()) -> Item) -> Sending<'static>
    where
        T: Returnable,
    {
        Outcome::interrupted().into()
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool cannot send `{Self}` to the model",
    label = "neither `Serialize` nor `Display`",
    note = "add `#[derive(serde::Serialize)]` to it, or return a `String` or a `toolwright::Output`",
    note = "a stream must be `Send`",
    note = "for rmcp's `Json<T>`, return the `T`; for its `CallToolResponse`, return `toolwright_mcp::from_rmcp(result)`"
)]
pub trait Returnable {}

/// The types that are not sent as JSON. One `impl` of `Returned` serves them all, since several
/// would make an unresolved return type ambiguous as well.
pub trait OwnOutcome {
    fn into_outcome(self) -> Outcome;
}

macro_rules! own_outcome {
    ($($ty:ty => $convert:expr;)*) => {$(
        impl OwnOutcome for $ty {
            #[inline]
            fn into_outcome(self) -> Outcome {
                $convert(self)
            }
        }
    )*};
}

own_outcome! {
    String => Outcome::from;
    Output => Outcome::from;
    Option<Output> => |it: Self| it.map_or_else(|| Outcome::of_json("null".into()), Outcome::from);
    ToolError => Outcome::from;
    () => |()| Outcome::from(Output::unit());
}

// `item` writes one item of a list, or the value of an `Option`, as JSON.

impl<T: Serialize> Probe<T> {
    pub fn item(&self, item: T) -> Item {
        json(&item)
    }
}

impl Probe<ToolError, 1> {
    pub fn item(&self, error: ToolError) -> Item {
        Err(error.into())
    }
}

impl<T: Error> Probe<T, 1> {
    pub fn item(&self, error: T) -> Item {
        Err(failure(&error))
    }
}

impl<T: Deref<Target: Error>> Probe<T, 2> {
    pub fn item(&self, error: T) -> Item {
        Err(failure(&*error))
    }
}

impl<T> Probe<T, 3> {
    pub fn item(&self, item: T) -> Item
    where
        T: ListItem,
    {
        json(&item.to_string())
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool cannot send `{Self}` to the model",
    label = "neither `Serialize` nor `Display`",
    note = "add `#[derive(serde::Serialize)]` to it, or turn each into a `String`"
)]
pub trait ListItem: ToString {}

#[diagnostic::do_not_recommend]
impl<T: Display> ListItem for T {}

fn written<T>(value: T, write: impl Fn(T) -> Item) -> Item {
    write(value)
}

fn failure<E: Error + ?Sized>(error: &E) -> Outcome {
    let causes = error.source().map(with_causes).filter(|it| !error.to_string().contains(it));
    ToolError::new(format!("{error}{}", causes.map_or(String::new(), |it| format!(": {it}"))))
        .into()
}

fn json(value: &impl Serialize) -> Item {
    checked(serde_json::to_string(value), &|| is_err(value))
}

fn checked(json: serde_json::Result<String>, is_err: &dyn Fn() -> bool) -> Item {
    let json = json.map_err(Outcome::unserialisable)?;
    // A `Result` inside another, or in an `Option`, a `Box` or a reference.
    if (json.starts_with(r#"{"Err":"#) || json.starts_with(r#"{"Ok":"#)) && is_err() {
        return Err(ToolError::new(json).into());
    }
    Ok(json)
}

/// The model reads a string without its quotes.
fn outcome(json: Item) -> Outcome {
    match json {
        Ok(json) if json.starts_with('"') => {
            Outcome::new(OutcomeKind::Success, serde_json::from_str(&json).unwrap_or(json))
        }
        Ok(json) => Outcome::of_json(json),
        Err(failure) => failure,
    }
}
