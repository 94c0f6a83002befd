//! What each format's schemas may hold.

use serde_json::Value;

use crate::Format;

pub(crate) struct Rules {
    /// Formats with the same rules share an index, and with it their cached schemas.
    pub index: usize,
    /// A tool can be marked `strict`. Then every object is closed and every value has a type.
    pub strict: bool,
    /// Every property is required, so optional means nullable.
    pub all_required: bool,
    /// An `Option` offers `null` even where it can be left out.
    pub optional_null: bool,
    pub tuples: bool,
    /// Property names must match `[A-Za-z0-9_.-]{1,64}`.
    pub safe_names: bool,
    /// Enum values may not hold a double quote or a newline.
    pub plain_enums: bool,
    /// Every loop of references needs an optional property, a list that may be empty, or a null.
    pub loops_need_exit: bool,
    /// Whether the provider takes this constraint. One that it does not is put into words.
    pub takes: fn(keyword: &str, value: &Value) -> bool,
}

const MCP: Rules = Rules {
    index: 0,
    strict: false,
    all_required: false,
    optional_null: true,
    tuples: true,
    safe_names: false,
    plain_enums: false,
    loops_need_exit: false,
    takes: |keyword, value| !keyword.is_empty() && (keyword != "pattern" || is_portable(value)),
};

const OPENAI: Rules = Rules {
    index: 1,
    strict: true,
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
    ..MCP
};

const ANTHROPIC: Rules = Rules {
    index: 2,
    strict: true,
    optional_null: false,
    tuples: false,
    safe_names: true,
    takes: |keyword, value| match keyword {
        "minItems" => value == 1,
        "format" => true,
        "pattern" => is_portable(value) && value.as_str().is_some_and(has_small_grammar),
        _ => false,
    },
    ..MCP
};

const GEMINI: Rules = Rules {
    index: 3,
    optional_null: false,
    tuples: false,
    loops_need_exit: true,
    takes: |keyword, value| match keyword {
        "minimum" | "maximum" | "minLength" | "maxLength" | "minItems" | "maxItems" => true,
        "format" => true,
        "pattern" => is_portable(value),
        _ => false,
    },
    ..MCP
};

impl Rules {
    pub const COUNT: usize = 4;

    #[inline]
    pub fn of(format: Format) -> &'static Self {
        match format {
            Format::Chat | Format::Responses => &OPENAI,
            Format::Anthropic => &ANTHROPIC,
            Format::Gemini => &GEMINI,
            Format::Mcp => &MCP,
        }
    }
}

/// Whether a pattern keeps to what JavaScript, whose dialect JSON Schema uses, reads the same way.
fn is_portable(pattern: &Value) -> bool {
    let pattern = pattern.as_str().unwrap_or_default().replace(r"\\", "").replace("(?:", "");
    !["(?", "[:", r"\A", r"\z", r"\x{", r"\u{", r"\U", r"\<", r"\>", r"\b{"]
        .iter()
        .any(|syntax| pattern.contains(syntax))
}

/// No word boundary, and no repetition count above 100.
fn has_small_grammar(pattern: &str) -> bool {
    let counts = pattern.split('{').skip(1).flat_map(|rest| rest.split([',', '}']).take(2));
    !pattern.contains(r"\b")
        && !pattern.contains(r"\B")
        && counts.filter_map(|count| count.parse::<u32>().ok()).all(|count| count <= 100)
}
