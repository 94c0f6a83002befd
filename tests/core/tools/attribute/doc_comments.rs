//! What a model gets of ordinary rustdoc.
#![allow(unused_variables, dead_code)]

use serde_json::{Value, json};
use test_support::{Log, registry, schema};
use toolwright::{Format, LintKind, Tool, tool};

/// A place, as [`Trip`] uses it.
///
/// # Examples
/// ```
/// # let hidden = 1;
/// ```
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Trip {
    /// See [the weather](crate::weather).
    ///
    /// # Panics
    /// Never.
    city: String,
    nights: u8,
}

/// Book a [`Trip`].
///
/// # Arguments
///
/// * `self` - Not here.
/// * `r#type` - The kind of
///   room.
/// * `guests` - Loses to its own comment.
/// * `_note` - For the hotel.
/// * `nights` - A flattened field.
/// * `log` - State.
/// * `gusts` - A slip.
///
/// # Errors
/// If it is full.
///
/// # Safety
/// None needed.
#[tool]
async fn book(
    r#type: String,
    /// How many come.
    guests: u8,
    #[arg(rename = "note")] _note: String,
    #[arg(flatten)] trip: Trip,
    #[state] log: &Log,
) {
}

fn descriptions(tool: Tool) -> Value {
    let properties = schema(tool, Format::Mcp)["properties"].take();
    let described = properties.as_object().unwrap().iter();
    described.map(|(name, property)| (name.clone(), property["description"].clone())).collect()
}

#[test]
fn the_description_keeps_only_what_a_model_needs() {
    assert_eq!(book_tool().description(), "Book a `Trip`.\n\n# Errors\nIf it is full.");
}

#[test]
fn the_list_of_arguments_describes_the_parameters() {
    let expected = json!({
        "type": "The kind of room.",
        "guests": "How many come.",
        "note": "For the hotel.",
        "city": "See the weather.",
        "nights": "A flattened field.",
    });
    assert_eq!(descriptions(book_tool()), expected);
}

#[test]
fn the_docs_of_a_type_lose_their_rust_too() {
    /// Take.
    #[tool]
    async fn take(trip: Trip) {}
    assert_eq!(descriptions(take_tool())["trip"], "A place, as `Trip` uses it.");
}

#[test]
fn an_entry_for_no_parameter_is_a_note() {
    let lints = registry([book_tool()]).lint(Format::Mcp);
    let found: Vec<_> = lints.iter().map(|lint| (lint.kind(), lint.to_string())).collect();
    let text = "note: book: its docs describe `gusts`, which is not a parameter; did you mean \"guests\"?\n  fix: correct the name, or remove the entry";
    assert_eq!(found, [(LintKind::UnknownParameterInDocs, text.to_owned())]);
}

#[test]
fn an_explicit_description_is_sent_as_written_and_the_list_still_counts() {
    /// For people.
    ///
    /// # Parameters
    /// - `id`: Which one.
    #[tool(description = "See [`Trip`].\n\n# Examples\nThis stays.")]
    async fn show(id: u8) {}
    let found = (show_tool().description().to_owned(), descriptions(show_tool()));
    assert_eq!(
        found,
        ("See [`Trip`].\n\n# Examples\nThis stays.".into(), json!({"id": "Which one."}))
    );
}

#[test]
fn the_descriptions_of_a_dynamic_schema_are_not_rustdoc() {
    let text = "See [`Trip`].\n\n# Examples\nThis stays.";
    let tool = test_support::echo("t", json!({"properties": {"id": {"description": text}}}));
    assert_eq!(descriptions(tool.unwrap())["id"], text);
}

#[test]
fn a_tool_without_a_doc_comment_takes_that_of_its_flattened_struct() {
    /// Ship a [`Parcel`].
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Parcel {
        kilos: u8,
    }
    #[tool]
    async fn ship(#[arg(flatten)] parcel: Parcel) -> u8 {
        parcel.kilos
    }
    let definitions = test_support::registry([ship_tool()]).definitions(toolwright::Format::Chat);
    let sent = serde_json::to_string(&definitions).unwrap();
    assert_eq!(
        (ship_tool().description(), sent.matches("Ship a").count()),
        ("Ship a `Parcel`.", 1)
    );
}

#[test]
fn a_tool_whose_flattened_struct_has_no_doc_comment_either_is_refused() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Parcel {
        kilos: u8,
    }
    #[tool]
    async fn ship(#[arg(flatten)] parcel: Parcel) -> u8 {
        parcel.kilos
    }
    let error = toolwright::Registry::new([ship_tool()]).unwrap_err();
    assert!(error.message().starts_with("tool `ship`: add a doc comment"), "{error}");
}
