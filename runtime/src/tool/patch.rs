//! A value with three states, for updates.

use std::{borrow::Cow, cell::Cell, fmt, marker::PhantomData};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Visitor, ser::Error as _};
use serde_json::json;
use toolwright_schema::{Checkpoint, THREE_STATES};

/// One value of an update: leave it alone, clear it, or set it.
///
/// It can be a parameter, or a field at any depth, and needs no attribute. In natural JSON the three
/// are absence, `null` and the value. Where a format has no absence, the model gets other forms.
///
/// ```
/// use toolwright::{Patch, tool};
///
/// /// Change a task.
/// #[tool]
/// async fn update_task(id: u32, due: Patch<String>) -> String {
///     let mut stored = Some("2027-01-31".to_owned());
///     due.apply_to(&mut stored);
///     format!("Task {id} is due {stored:?}")
/// }
/// ```
///
/// To serialise a field, give it `#[serde(skip_serializing_if = "Patch::is_keep")]`. Serialising
/// `Keep` itself is an error, since `null` would clear the value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Patch<T> {
    /// Leave the value as it is.
    #[default]
    Keep,
    /// Remove the value.
    Clear,
    /// Replace the value.
    Set(T),
}

impl<T> Patch<T> {
    /// Whether this changes nothing.
    pub fn is_keep(&self) -> bool {
        matches!(self, Self::Keep)
    }

    /// Makes the change.
    pub fn apply_to(self, target: &mut Option<T>) {
        if let Some(value) = self.into_option() {
            *target = value;
        }
    }

    /// The new value, unless this changes nothing.
    pub fn into_option(self) -> Option<Option<T>> {
        match self {
            Self::Keep => None,
            Self::Clear => Some(None),
            Self::Set(value) => Some(Some(value)),
        }
    }
}

impl<T: Serialize> Serialize for Patch<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Keep => Err(S::Error::custom(
                "`Patch::Keep` has no JSON; add #[serde(skip_serializing_if = \"Patch::is_keep\")]",
            )),
            Self::Clear => serializer.serialize_none(),
            Self::Set(value) => serializer.serialize_some(value),
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Patch<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // For an absent field, serde answers a request for an `Option` as it does for `null`. A
        // request for a newtype gets "missing field", and never reaches the visitor.
        let is_present = Cell::new(false);
        let visitor = Present { is_present: &is_present, value: PhantomData };
        let checkpoint = Checkpoint::take();
        match deserializer.deserialize_newtype_struct("Patch", visitor) {
            Err(error) if !is_present.get() && error.to_string().starts_with("missing field") => {
                checkpoint.restore();
                Ok(Self::Keep)
            }
            read => read,
        }
    }
}

struct Present<'a, T> {
    is_present: &'a Cell<bool>,
    value: PhantomData<T>,
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Present<'_, T> {
    type Value = Patch<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value or null")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Patch<T>, D::Error> {
        self.is_present.set(true);
        Ok(Option::deserialize(inner)?.map_or(Patch::Clear, Patch::Set))
    }
}

impl<T: JsonSchema> JsonSchema for Patch<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Patch_of_{}", T::schema_name()).into()
    }

    fn schema_id() -> Cow<'static, str> {
        format!("toolwright::Patch<{}>", T::schema_id()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = generator.subschema_for::<Option<T>>();
        // Under `allOf`, the mark does not pass to an `Option` around this, which has two states.
        let all = schema.ensure_object().entry("allOf").or_insert(json!([]));
        if let Some(all) = all.as_array_mut() {
            all.push(json!({THREE_STATES: true}));
        }
        schema
    }
}
