//! An adapter on a field of a struct.

use std::{borrow::Cow, marker::PhantomData};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserializer, Serializer, de::Error};

use super::{Adapter, Reversible};

/// Puts an adapter on a field. serde and schemars both read the one attribute.
///
/// ```
/// use std::time::Duration;
/// use toolwright::with::{Via, Seconds};
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Retry {
///     #[serde(with = "Via::<Seconds>")]
///     wait: Duration,
///     // With `with`, serde needs `default` to let a field be absent.
///     #[serde(with = "Via::<Option<Seconds>>", default)]
///     deadline: Option<Duration>,
/// }
/// ```
#[derive(Debug)]
pub struct Via<A>(PhantomData<A>);

impl<A> Via<A> {
    /// Reads an `A`, and gives its value.
    ///
    /// # Errors
    /// Those of reading an `A`, and of [`Adapter::decode`].
    pub fn deserialize<'de, T, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error>
    where
        A: Adapter<T>,
    {
        A::deserialize(deserializer)?.decode().map_err(D::Error::custom)
    }

    /// Writes the value as an `A`.
    ///
    /// # Errors
    /// Those of the serializer.
    pub fn serialize<T, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error>
    where
        A: Reversible<T>,
    {
        A::encode(value).serialize(serializer)
    }
}

impl<A: JsonSchema> JsonSchema for Via<A> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        A::schema_name()
    }

    fn schema_id() -> Cow<'static, str> {
        format!("toolwright::with::Via<{}>", A::schema_id()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        // Under `allOf`, a field's doc comment adds to the adapter's description, and does not replace it.
        schemars::json_schema!({"allOf": [generator.subschema_for::<A>()]})
    }
}
