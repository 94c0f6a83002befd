//! What Chat Completions and Responses have in common.

use toolwright_schema::{Counts, Rules, is_portable};

use super::definition::{NotStrict, StrictTotals, check_tool_limits};

pub(super) const SCHEMA_RULES: Rules = Rules {
    strict: true,
    null_is_absence: true,
    all_required: true,
    tuples: false,
    plain_enums: true,
    takes: |keyword, value| match keyword {
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => true,
        "minLength" | "maxLength" | "minItems" | "maxItems" => true,
        "format" => value != "uri",
        "pattern" => is_portable(value),
        _ => false,
    },
    ..Rules::NATURAL
};

pub(super) fn fit_strict(counts: &Counts, _: &mut StrictTotals) -> Result<(), NotStrict> {
    check_tool_limits(&[
        (counts.properties, 5000, "properties"),
        (counts.depth, 10, "levels of nesting"),
        (counts.enum_values, 1000, "enum values"),
        (counts.characters, 120_000, "characters in names and values"),
        (counts.large_enum, 15_000, "characters in one large enum"),
    ])
}
