//! The promise, as seeded properties over every type and format, with jsonschema as the judge.

use fastrand::Rng;
use serde_json::{Value, json};
use test_support::{check_definitions, generate::instance, registry, schema};
use toolwright::{Format, Outcome, ProblemKind, Registry};

use super::{
    types::{self, Case},
    wire_form::{encode, judge},
};

fn each() -> impl Iterator<Item = (std::rc::Rc<Case>, Format, Value, Registry)> {
    types::all().into_iter().map(std::rc::Rc::new).flat_map(|case| {
        Format::ALL.iter().map(move |format| {
            (
                case.clone(),
                *format,
                schema(case.tool.clone(), *format),
                registry([case.tool.clone()]),
            )
        })
    })
}

#[tokio::test]
async fn every_value_has_a_wire_form_that_fits_and_decodes_to_it() {
    let mut failures = Vec::new();
    for (case, format, schema, registry) in each() {
        let (mut rng, natural, wire) = (Rng::with_seed(1), judge(&case.derived), judge(&schema));
        // schemars is wrong about a flattened unit variant, so only serde can judge those.
        let is_valid = |value: &Value| natural.is_valid(value) || case.rust == "FlatExternal";
        let made =
            (0..400).map(|_| instance(&mut rng, &case.derived, &case.derived, 0)).filter(is_valid);
        // bigdecimal writes a negative exponent, which schemars' pattern for it lacks.
        let values: Vec<_> = made
            .filter_map(|value| (case.through_serde)(&value))
            .filter(is_valid)
            .take(30)
            .collect();
        assert!(values.len() >= 10, "too few values of {}", case.rust);
        for value in values {
            let sent = encode(&json!({"value": value}), &schema, &schema).unwrap_or_default();
            let outcome = registry.call(format, "take", &sent.to_string()).await;
            if !wire.is_valid(&sent)
                || !(case.same)(outcome.text(), &value.to_string())
                || !outcome.repairs().is_empty()
            {
                failures.push(format!(
                    "{} in {format}: {value} as {sent} gave {outcome:?}\n  {schema}",
                    case.rust
                ));
                break;
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Whether each problem is a repeat, or breaks something that the schema says in words.
pub fn is_for_stated_constraints(outcome: &Outcome, schema: &Value) -> bool {
    let schema = schema.to_string();
    let has = |words: &str| {
        let quoted = json!(words).to_string();
        schema.contains(&quoted[1..quoted.len() - 1])
    };
    let is_stated = |message: &str| {
        let expected = message.split(", got").next().unwrap_or_default();
        let mut constraints =
            expected.split(['(', ')']).skip(1).step_by(2).flat_map(|all| all.split(", "));
        constraints.any(has)
            || expected.contains("written as a string")
            || expected
                .strip_prefix("expected ")
                .is_some_and(|key| has(&format!("each key is {key}")))
            // The range of a 64-bit integer costs tokens and helps no model, so it is not stated.
            || expected.starts_with("expected an integer from")
            // rust_decimal has the same schema as bigdecimal, which has no limit.
            || expected.ends_with("write at most 28")
            // schemars does not give the width of an integer key.
            || expected.starts_with("integer `18446744073709551615` is outside")
            // Nor that a `Duration`'s two fields must not overflow together.
            || expected == "overflow deserializing Duration"
            || (expected.starts_with("missing") || message.ends_with("got an object {}")) && schema.contains(":\"required\"")
    };
    let problems = outcome.problems();
    !problems.is_empty()
        && problems.iter().all(|p| p.kind() == ProblemKind::Repeated || is_stated(p.message()))
}

#[tokio::test]
async fn what_the_schema_accepts_decodes_or_breaks_a_stated_constraint() {
    let mut failures = Vec::new();
    for (case, format, schema, registry) in each() {
        let (mut rng, wire, mut decoded) = (Rng::with_seed(2), judge(&schema), 0);
        let made = (0..400).map(|_| instance(&mut rng, &schema, &schema, 0));
        for sent in made.filter(|sent| wire.is_valid(sent)).take(60).collect::<Vec<_>>() {
            let outcome = registry.call(format, "take", &sent.to_string()).await;
            decoded += usize::from(!outcome.is_error());
            if outcome.is_error() && !is_for_stated_constraints(&outcome, &schema) {
                failures.push(format!(
                    "{} in {format}: {sent} gave {}\n  {schema}",
                    case.rust,
                    outcome.text()
                ));
                break;
            }
        }
        failures.extend(
            (decoded == 0).then(|| format!("nothing decoded for {} in {format}", case.rust)),
        );
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn no_description_is_lost_and_no_noise_is_sent() {
    fn descriptions(schema: &Value) -> Vec<&str> {
        let inner = schema
            .as_object()
            .into_iter()
            .flat_map(|all| all.values())
            .chain(schema.as_array().into_iter().flatten());
        inner.flat_map(descriptions).chain(schema["description"].as_str()).collect()
    }
    for (case, format, schema, _) in each() {
        let text = schema.to_string();
        for description in descriptions(&case.derived) {
            assert!(
                text.contains(description),
                "{} in {format} lost {description:?}: {text}",
                case.rust
            );
        }
        for noise in [
            "\"$schema\"",
            "\"title\":\"",
            "\"format\":\"uint",
            "\"format\":\"double",
            "\"oneOf\"",
            "\"default\"",
        ] {
            assert!(!text.contains(noise), "{} in {format} has {noise}", case.rust);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_independent_judge_accepts_every_type() {
    let named =
        types::all().into_iter().zip(0..).map(|(case, at)| case.tool.with_name(format!("t{at}")));
    let all: Vec<_> = named.collect();
    for format in Format::ALL {
        let all_strict = matches!(format, Format::Chat | Format::Responses);
        // Few enough at a time for Anthropic to take each as strict where it can.
        let size =
            if matches!(format, Format::Anthropic | Format::Converse) { 3 } else { all.len() };
        for tools in all.chunks(size).chain([&all[..]]) {
            check_definitions(*format, all_strict, &registry(tools.to_vec()).definitions(*format));
        }
    }
}
