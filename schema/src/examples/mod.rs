//! Values that fit a shape.

mod encode;
mod made_up;
mod pattern;

#[cfg(feature = "snapshot")]
pub use self::made_up::made_up_object;
pub use self::{
    encode::encode,
    made_up::{made_up_value, text_guesses},
};
