//! Values that fit a shape: made-up ones, and given ones in a format's wire forms.

mod encode;
mod made_up;
mod pattern;

#[cfg(feature = "snapshot")]
pub(crate) use self::made_up::{Maker, text_guesses};
pub(crate) use self::{encode::encode, made_up::made_up_value};
