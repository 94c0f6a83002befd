use std::{borrow::Cow, marker::PhantomData};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserializer, Serializer, de::Error};

use super::{Adapter, Reversible};

/// Puts an adapter on a field. serde and schemars both read the one attribute.
///
/// ```
/// use std::time::Duration;
/// use toolwright::with::{As, Seconds};
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Retry {
///     #[serde(with = "As::<Seconds>")]
///     wait: Duration,
///     // With `with`, serde needs `default` to let a field be absent.
///     #[serde(with = "As::<Option<Seconds>>", default)]
///     deadline: Option<Duration>,
/// }
/// ```
#[derive(Debug)]
pub struct As<A>(PhantomData<A>);

impl<A> As<A> {
    /// Reads an `A`, and gives its value.
    ///
    /// # Errors
    /// Those of reading an `A`, and of [`Adapter::into_value`].
    pub fn deserialize<'de, T, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error>
    where
        A: Adapter<T>,
    {
        A::deserialize(deserializer)?.into_value().map_err(D::Error::custom)
    }

    /// Writes the value as an `A`.
    ///
    /// # Errors
    /// Those of the serializer.
    pub fn serialize<T, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error>
    where
        A: Reversible<T>,
    {
        A::from_value(value).serialize(serializer)
    }
}

impl<A: JsonSchema> JsonSchema for As<A> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        A::schema_name()
    }

    fn schema_id() -> Cow<'static, str> {
        format!("toolwright::with::As<{}>", A::schema_id()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<A>()
    }
}
