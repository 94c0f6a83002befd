//! Finds an `Err` inside an `Ok`, an `Option`, a `Box` or a reference, by how it serialises.

use std::fmt::Error as NotErr;

use serde::ser::{Impossible, Serialize, Serializer};

pub(super) fn is_err(value: &impl Serialize) -> bool {
    value.serialize(FindErr).is_ok()
}

struct FindErr;

type Found = Result<(), NotErr>;
type Nothing = Impossible<(), NotErr>;

macro_rules! not_err {
    ($returns:ty: $($method:ident($($argument:ty),*))*) => {$(
        fn $method(self, $(_: $argument),*) -> Result<$returns, NotErr> {
            Err(NotErr)
        }
    )*};
}

impl Serializer for FindErr {
    type Ok = ();
    type Error = NotErr;
    type SerializeSeq = Nothing;
    type SerializeTuple = Nothing;
    type SerializeTupleStruct = Nothing;
    type SerializeTupleVariant = Nothing;
    type SerializeMap = Nothing;
    type SerializeStruct = Nothing;
    type SerializeStructVariant = Nothing;

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Found {
        match (name, variant) {
            ("Result", "Err") => Ok(()),
            ("Result", "Ok") => value.serialize(self),
            _ => Err(NotErr),
        }
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Found {
        value.serialize(self)
    }

    /// A type of the application's own is a value, whatever it holds.
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, _: &T) -> Found {
        Err(NotErr)
    }

    not_err! { ():
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_f32(f32) serialize_f64(f64) serialize_none() serialize_unit()
        serialize_unit_struct(&str) serialize_unit_variant(&str, u32, &str)
    }

    not_err! { Nothing:
        serialize_seq(Option<usize>) serialize_map(Option<usize>) serialize_tuple(usize)
        serialize_struct(&str, usize) serialize_struct_variant(&str, u32, &str, usize)
        serialize_tuple_struct(&str, usize) serialize_tuple_variant(&str, u32, &str, usize)
    }
}
