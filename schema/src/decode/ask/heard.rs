//! Records what serde tells a deserializer about names, while a search for aliases listens.

use std::{cell::RefCell, fmt::Debug, mem::discriminant};

use serde_core::de::{DeserializeSeed, EnumAccess, Expected, VariantAccess, Visitor};

/// The names of a type's fields or variants, with their aliases.
pub(crate) type Names = &'static [&'static str];

thread_local! {
    static HEARD: RefCell<Option<Heard>> = const { RefCell::new(None) };
}

#[derive(Default)]
pub(crate) struct Heard {
    /// The name that the question is about.
    pub about: String,
    /// The address of the string whose readings are wanted.
    pub watched: usize,
    /// The discriminant of each value that serde made of that string.
    pub readings: Vec<String>,
    pub fields: Vec<Names>,
    pub variants: Vec<Names>,
    /// What each type expected that refused a value or a length.
    pub expected: Vec<String>,
}

/// Runs `decode`, which must not panic, and adds to `heard` what serde told meanwhile.
pub(super) fn listen(heard: Heard, decode: impl FnOnce()) -> Heard {
    let outer = HEARD.replace(Some(heard));
    decode();
    HEARD.replace(outer).unwrap_or_default()
}

fn note(add: impl FnOnce(&mut Heard)) {
    HEARD.with_borrow_mut(|heard| heard.as_mut().map(add));
}

pub(crate) fn note_fields(names: Names) {
    note(|heard| heard.fields.push(names));
}

pub(crate) fn note_variants(names: Names) {
    note(|heard| heard.variants.push(names));
}

pub(crate) fn note_expected(expected: &dyn Expected) {
    let text = HEARD.with_borrow(Option::is_some).then(|| expected.to_string());
    note(|heard| heard.expected.extend(text));
}

pub(crate) fn note_reading(text: &str, discriminant: &dyn Debug) {
    note(|heard| {
        if heard.watched == text.as_ptr().addr() {
            heard.readings.push(format!("{discriminant:?}"));
        }
    });
}

/// Whether a question is being asked about a name that passes `test`.
pub(crate) fn is_about(test: impl FnOnce(&str) -> bool) -> bool {
    HEARD.with_borrow(|heard| heard.as_ref().is_some_and(|heard| test(&heard.about)))
}

/// Access to an enum, with the string that names its variant. serde's own kinds of access keep the
/// variant and its fields to themselves.
pub(crate) struct Overheard<'a, A>(pub A, pub &'a str);

impl<'a, 'de, A: EnumAccess<'de>> EnumAccess<'de> for Overheard<'a, A> {
    type Error = A::Error;
    type Variant = Overheard<'a, A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self::Variant), A::Error> {
        let (variant, content) = self.0.variant_seed(seed)?;
        note_reading(self.1, &discriminant(&variant));
        Ok((variant, Overheard(content, self.1)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Overheard<'_, A> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.0.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.0.newtype_variant_seed(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, A::Error> {
        self.0.tuple_variant(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, all: Names, visitor: V) -> Result<V::Value, A::Error> {
        note_fields(all);
        self.0.struct_variant(all, visitor)
    }
}
