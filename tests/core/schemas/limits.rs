//! Which tools lose `strict`, and what the lints say.

use serde_json::{Map, Value, json};
use test_support::{echo, registry};
use toolwright::{Format, LintKind, Registry, Severity, Tool};

fn with_optional(name: &str, count: usize) -> Tool {
    let properties: Map<_, _> =
        (0..count).map(|at| (format!("p{at}"), json!({"type": "string"}))).collect();
    echo(name, json!({"properties": properties})).unwrap().with_description(format!("Tool {name}."))
}

fn flags(registry: &Registry, format: Format) -> Vec<bool> {
    registry.definitions(format).iter().map(|definition| definition.is_strict()).collect()
}

#[test]
fn only_the_tools_that_do_not_fit_lose_strict_and_keep_their_schema() {
    let looped = echo("looped", json!({"properties": {"next": {"$ref": "#"}}})).unwrap();
    let all =
        registry([with_optional("a", 20), with_optional("b", 5), looped, with_optional("c", 4)]);
    assert_eq!(flags(&all, Format::Anthropic), [true, false, false, true]);
    assert_eq!(flags(&all, Format::Chat), [true; 4]);
    let text = |registry: &Registry, at: usize| {
        registry.definitions(Format::Anthropic).iter().nth(at).unwrap().schema_text()
    };
    assert_eq!(text(&all, 1), text(&all.only(["b"]).unwrap(), 0));
    let lints = all.lint(Format::Anthropic);
    let not_strict = lints.iter().filter(|lint| lint.kind() == LintKind::NotStrict);
    let found: Vec<_> = not_strict.map(|lint| (lint.tool().unwrap(), lint.message())).collect();
    let crowded = "not strict, because the request would have 25 optional properties in strict tools, and the limit is 24";
    assert_eq!(found, [("b", crowded), ("looped", "not strict, because it has a recursive type")]);

    let many = registry((0..22).map(|at| with_optional(&format!("t{at}"), 0)));
    assert_eq!(flags(&many, Format::Anthropic).iter().position(|strict| !strict), Some(20));
}

#[test]
fn a_schema_past_openais_limits_is_sent_without_strict() {
    let deep =
        (0..11).fold(json!({"type": "string"}), |inner, _| json!({"properties": {"a": inner}}));
    let wide = json!({"properties": {"a": {"enum": (0..1001).collect::<Value>()}}});
    let all = registry([
        echo("deep", deep).unwrap(),
        echo("wide", wide).unwrap(),
        with_optional("fine", 99),
    ]);
    assert_eq!(flags(&all, Format::Responses), [false, false, true]);
    assert_eq!(json!(all.definitions(Format::Responses))[0]["strict"], false);
}

#[test]
fn lints_name_the_tool_the_path_and_the_fix() {
    let described = |name: &str, text: &str| with_optional(name, 0).with_description(text);
    let bounded = json!({"properties": {"rows": {"items": {"properties": {"n": {"maximum": 5}}}}}});
    let all = registry([
        described("get_weather", "Get the current weather for a given city."),
        described("weather", "Get the current weather in a given city."),
        described(
            "start_timer",
            "Start the kitchen timer that has this name, and say how long it has left.",
        ),
        described(
            "stop_timer",
            "Stop the kitchen timer that has this name, and say how long it has left.",
        ),
        described("get_user", "Get a user by id."),
        described("get_user_orders", "Get the orders of a user by id."),
        described("km_to_miles", "Convert km to miles."),
        described("miles_to_km", "Convert miles to km."),
        described("fetch_user", "Everything known about someone."),
        described("blank", ""),
        echo("bounded", bounded).unwrap(),
    ]);
    let lints = all.lint(Format::Anthropic);
    let found: Vec<_> =
        lints.iter().map(|lint| (lint.kind(), lint.tool().unwrap(), lint.path())).collect();
    let expected = [
        (LintKind::Alike, "weather", ""),
        (LintKind::Alike, "fetch_user", ""),
        (LintKind::NoDescription, "blank", ""),
        (LintKind::NoParameterDescription, "bounded", "rows"),
        (LintKind::DecoderOnly, "bounded", "rows[].n"),
    ];
    assert_eq!(found, expected);
    assert!(
        lints[0]
            .to_string()
            .starts_with("warning: weather: it reads much like `get_weather`\n  fix: merge")
    );

    let many = registry((0..129).map(|at| with_optional(&format!("t{at}"), 0)));
    let first = |format| many.lint(format).first().map(|lint| (lint.kind(), lint.severity()));
    assert_eq!(first(Format::Chat), Some((LintKind::ProviderLimit, Severity::Error)));
    assert_eq!(first(Format::Responses), Some((LintKind::TooManyTools, Severity::Warning)));
}
