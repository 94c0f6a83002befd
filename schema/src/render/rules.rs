//! What a format's schemas may hold.

use serde_json::Value;

/// What a format's schemas may hold.
#[derive(Clone, Copy)]
pub struct Rules {
    /// A tool can be marked `strict`. Then every object is closed and every value has a type.
    pub strict: bool,
    /// `null` for an optional property is read as its absence, so clearing one needs another form.
    pub null_is_absence: bool,
    /// Every property is listed as required, so a model writes `null` to leave one out.
    pub all_required: bool,
    /// An `Option` offers `null` even where it can be left out.
    pub optional_null: bool,
    /// A tuple can be written with `prefixItems`.
    pub tuples: bool,
    /// Property names must match `[A-Za-z0-9_.-]{1,64}`.
    pub safe_names: bool,
    /// Enum values may not hold a double quote or a newline.
    pub plain_enums: bool,
    /// A recursive type needs a base case: an optional property, a list that may be empty, or a null.
    pub recursion_needs_base_case: bool,
    /// Whether the provider takes this constraint. One that it does not is put into words.
    pub takes: fn(keyword: &str, value: &Value) -> bool,
    /// A constraint that the provider takes is put into words too, since the model may see no keyword.
    pub also_in_words: bool,
    /// A definition is written out at each use, since the model may see no `$ref`.
    pub inlines_references: bool,
}

impl Rules {
    /// Plain JSON Schema, in which values are as serde reads them.
    pub const NATURAL: Self = Self {
        strict: false,
        null_is_absence: false,
        all_required: false,
        optional_null: true,
        tuples: true,
        safe_names: false,
        plain_enums: false,
        recursion_needs_base_case: false,
        takes: |keyword, value| !keyword.is_empty() && (keyword != "pattern" || is_portable(value)),
        also_in_words: false,
        inlines_references: false,
    };
}

/// Whether JavaScript reads a pattern as we do. JSON Schema uses JavaScript's dialect.
pub fn is_portable(pattern: &Value) -> bool {
    let pattern = pattern.as_str().unwrap_or_default().replace(r"\\", "").replace("(?:", "");
    !["(?", "[:", r"\A", r"\z", r"\x{", r"\u{", r"\U", r"\<", r"\>", r"\b{"]
        .iter()
        .any(|syntax| pattern.contains(syntax))
}
