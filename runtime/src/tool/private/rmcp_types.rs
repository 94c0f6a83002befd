//! Knows rmcp's types by their paths, since serde would take them for plain data.
//!
//! `type_name` sees through aliases and needs no dependency. Its text is not promised to stay the
//! same, so the tests use the real types.

use toolwright_schema::Parameter;

/// The last segment of each of rmcp's paths in `type_name`, with all the text before that path.
fn rmcp_types(type_name: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_in_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    type_name.match_indices("rmcp::").filter_map(move |(at, _)| {
        let (before, from_path) = type_name.split_at(at);
        let name = from_path.split(|c| !is_in_path(c)).next()?.rsplit(':').next()?;
        (!before.ends_with(is_in_path)).then_some((name, before))
    })
}

/// Gives a parameter of this type the meaning that it has in rmcp, or an error.
pub(super) fn read_parameter(type_name: &str, parameter: &mut Parameter) {
    let is_pointer = |outer: &str| outer.ends_with("::Box") || outer.ends_with("::Arc");
    let error = match rmcp_types(type_name).next() {
        Some(("Parameters", before)) if before.split_terminator('<').all(is_pointer) => {
            return parameter.is_flattened = true;
        }
        Some(("Parameters", _)) => "write `T` in place of rmcp's `Parameters<T>`",
        // The first of these is `RequestId`.
        Some(("NumberOrString" | "RequestMetaObject" | "Meta", "")) => {
            "take `#[state] call: &Call` in its place: rmcp's server supplies this, not the model"
        }
        _ => return,
    };
    parameter.error = Some(error.to_owned());
}

/// Why a function with this return type cannot be a tool.
pub(super) fn result_flaw(type_name: &str) -> Option<String> {
    let (name, _) = rmcp_types(type_name).find(|(name, before)| match *name {
        "CallToolResult" | "InputRequiredResult" => true,
        // As the error of a `Result`, it fails the call.
        "ErrorData" => !before.contains(", "),
        _ => name.contains("Content") || name.ends_with("EmbeddedResource"),
    })?;
    Some(format!(
        "return `toolwright_mcp::from_rmcp(result)`, which is a `Result<Output, ToolError>`: \
         rmcp's `{name}` would be sent as JSON, with an error as a success and an image as text"
    ))
}
