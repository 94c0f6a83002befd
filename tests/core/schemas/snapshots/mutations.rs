//! The diff's verdicts, held against what real registries do with generated calls.

use fastrand::Rng;
use serde_json::{Value, json};
use test_support::{
    echo,
    generate::{instance, object_schema},
    registry,
};
use toolwright::{Diff, Format, Impact, Registry};

use super::diff;
use crate::{
    foreign::{real_tools, tangled},
    types,
};

/// Changes one subschema, as a developer might.
fn mutate(rng: &mut Rng, schema: &mut Value) {
    let Some(members) = schema.as_object_mut() else { return *schema = tangled(rng, 1) };
    let go_deeper = rng.u8(..4) > 0;
    let mut inner: Vec<&mut Value> = Vec::new();
    for (keyword, value) in members.iter_mut().filter(|_| go_deeper) {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(properties)) => inner.extend(properties.values_mut()),
            ("anyOf" | "oneOf" | "prefixItems", Value::Array(all)) => inner.extend(all),
            ("items" | "additionalProperties", value) if value.is_object() => inner.push(value),
            _ => {}
        }
    }
    if let Some(chosen) = rng.choice(inner) {
        return mutate(rng, chosen);
    }
    let other = object_schema(rng, 1)["properties"].as_object().unwrap().values().next().cloned();
    let other = other.unwrap_or(json!({"type": "string"}));
    let name = rng.choice(["a", "type", "new", "x y", "clear"]).unwrap();
    let keyword = rng.choice(members.keys()).cloned().unwrap_or_default();
    let rules = json!({
        "minimum": rng.i8(-3..5), "maximum": rng.u8(..9), "multipleOf": rng.u8(1..5), "minLength": rng.u8(..3),
        "maxLength": rng.u8(..5), "minItems": rng.u8(..3), "maxItems": rng.u8(..4), "uniqueItems": true,
        "minProperties": rng.u8(..3), "maxProperties": rng.u8(..4), "pattern": "^[a-c]*$", "format": "email",
        "type": rng.choice(["integer", "number", "string"]), "enum": ["a", "abc", 2, 4, true, null],
        "default": rng.choice([json!(2), json!("a"), json!(null)]), "nullable": true, "description": "Words.",
        "additionalProperties": rng.choice([json!(true), json!(false), other.clone()]),
    });
    let union = rng.choice(["anyOf", "anyOf", "oneOf"]).unwrap();
    let is_struct = members.contains_key("properties");
    match (rng.u8(..12), members.get_mut(&keyword)) {
        (0 | 1, Some(_)) => _ = members.remove(&keyword),
        (2 | 3, Some(Value::Number(number))) => {
            *number = (number.as_i64().unwrap_or(7) + rng.i64(-2..3)).into()
        }
        (2, Some(Value::Array(all))) => all.retain(|_| rng.bool()),
        (3, Some(Value::Array(all))) => all.reverse(),
        (2 | 3, Some(Value::Object(properties))) => properties.retain(|_, _| rng.u8(..3) > 0),
        (4 | 5, _) if is_struct => schema["properties"][name] = other,
        (6, _) if is_struct => schema["required"] = json!([name]),
        (4, _) => *schema = other,
        (7, _) => *schema = json!({union: [schema, other]}),
        (8, _) => *schema = json!({union: [other, schema]}),
        _ => {
            let (keyword, value) = rng.choice(rules.as_object().unwrap()).unwrap();
            schema[keyword] = value.clone();
        }
    }
}

/// What the function got, unless the call was refused, or needed a repair that is not allowed.
async fn arrives(tools: &Registry, format: Format, call: &str, may_repair: bool) -> Option<Value> {
    let outcome = tools.call(format, tools.iter().next().unwrap().name(), call).await;
    let is_accepted = !outcome.is_error() && (may_repair || outcome.repairs().is_empty());
    is_accepted
        .then(|| serde_json::from_str(outcome.full_text()).unwrap_or(outcome.full_text().into()))
}

#[derive(Debug, Default)]
struct Tally {
    safe: usize,
    old_calls_tried: usize,
    breaking: usize,
    breaking_without_example: usize,
}

impl Tally {
    /// `same_types` is false where the functions' results cannot be compared.
    async fn check(
        &mut self,
        rng: &mut Rng,
        old: &Registry,
        new: &Registry,
        same_types: bool,
        about: &str,
    ) {
        let diff = diff(old, new);
        if diff.changes().iter().any(|it| matches!(it.impact(), Impact::Breaking | Impact::Unknown))
        {
            let breaking = diff
                .changes()
                .iter()
                .filter(|it| it.is_breaking() && it.impact() != Impact::Widening);
            assert!(
                { breaking }.all(|it| it.example().is_some() || it.reason().is_some()),
                "{diff}"
            );
            self.breaking += 1;
            self.breaking_without_example +=
                usize::from(diff.changes().iter().all(|it| it.example().is_none()));
            return check_examples(&diff, old, new, about).await;
        }
        self.safe += usize::from(!diff.changes().is_empty());
        for &format in Format::ALL.iter().filter(|_| !diff.changes().is_empty()) {
            let wire = old.definitions(format).iter().next().unwrap().schema();
            let judge = jsonschema::validator_for(&wire).unwrap();
            for _ in 0..12 {
                let call = instance(rng, &wire, &wire, 0);
                let text = call.to_string();
                let Some(before) =
                    arrives(old, format, &text, false).await.filter(|_| judge.is_valid(&call))
                else {
                    continue;
                };
                self.old_calls_tried += 1;
                let after = arrives(new, format, &text, true).await;
                let holds = after.as_ref().is_some_and(|after| !same_types || *after == before);
                assert!(holds, "{about}\n{diff}\n{format}: {call}\nwas {before}, is {after:?}");
            }
        }
    }
}

async fn check_examples(diff: &Diff, old: &Registry, new: &Registry, about: &str) {
    for change in diff.changes() {
        let Some(call) = change.example() else { continue };
        let format = change.formats().first().copied().unwrap_or(Format::Mcp);
        let before = arrives(&old.dry_run(), format, call, false).await;
        let after = arrives(&new.dry_run(), format, call, true).await;
        assert!(
            before.is_some() && before != after,
            "{about}\n{change}\nwas {before:?}, is {after:?}"
        );
    }
}

async fn check_mutations(schemas: impl Iterator<Item = Value>) -> Tally {
    let (mut rng, mut tally) = (Rng::with_seed(13), Tally::default());
    for old in schemas {
        let mut new = old.clone();
        (0..rng.u8(1..3)).for_each(|_| mutate(&mut rng, &mut new));
        if let [Ok(before), Ok(after)] = [&old, &new].map(|schema| echo("t", schema.clone())) {
            tally
                .check(
                    &mut rng,
                    &registry([before]),
                    &registry([after]),
                    true,
                    &format!("{old}\n{new}"),
                )
                .await;
        }
    }
    println!("{tally:?}");
    tally
}

fn rounds() -> usize {
    test_support::rounds(800)
}

#[tokio::test]
async fn a_safe_change_to_a_generated_schema_keeps_every_old_call() {
    let mut rng = Rng::with_seed(1);
    let schemas = std::iter::repeat_with(|| {
        // Mutations bring in the keywords that the generator lacks.
        let mut schema = object_schema(&mut rng, 2);
        (0..rng.u8(..4)).for_each(|_| mutate(&mut rng, &mut schema));
        schema
    });
    let tally = check_mutations(schemas.take(rounds())).await;
    assert!(
        tally.old_calls_tried > 3 * rounds() && tally.breaking_without_example * 5 < tally.breaking
    );
}

#[tokio::test]
async fn a_safe_change_to_a_tangled_schema_keeps_every_old_call() {
    let mut rng = Rng::with_seed(2);
    let schemas = std::iter::repeat_with(
        || json!({"properties": {"v": tangled(&mut rng, 2)}, "required": ["v"]}),
    );
    assert!(check_mutations(schemas.take(rounds() / 3)).await.old_calls_tried > rounds() / 3);
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn a_safe_change_to_a_real_tool_keeps_every_old_call() {
    let schemas: Vec<_> =
        real_tools().into_iter().map(|(line, _)| line["parameters"].clone()).collect();
    assert!(
        check_mutations(schemas.into_iter().cycle().take(rounds())).await.old_calls_tried
            > rounds()
    );
}

#[tokio::test]
async fn a_safe_change_from_one_rust_type_to_another_keeps_every_old_call() {
    let (mut rng, mut tally) = (Rng::with_seed(3), Tally::default());
    let all: Vec<_> = types::all()
        .into_iter()
        .map(|case| (case.rust, registry([case.tool.with_name("t")])))
        .collect();
    let pairs = all.iter().flat_map(|old| all.iter().map(move |new| (old, new)));
    for ((old_type, old), (new_type, new)) in pairs.step_by(all.len().pow(2).div_ceil(rounds())) {
        tally.check(&mut rng, old, new, false, &format!("{old_type} to {new_type}")).await;
    }
    println!("{tally:?}");
    assert!(tally.old_calls_tried > 300);
}
