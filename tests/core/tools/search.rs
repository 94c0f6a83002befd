use serde_json::json;
use test_support::{echo, leaderboard, registry, shared_lines};
use toolwright::Tool;

#[test]
fn search_ranks_in_any_script_and_inflection() {
    let tools = [
        ("rate", "Курс валюты центрального банка."),
        ("weather", "查询城市的天气预报"),
        ("sendInvoice", "Mail a bill to a customer."),
        ("list_customers", "Everyone who has bought something."),
        ("tide", "Πίνακας παλίρροιας"),
    ];
    let all =
        registry(tools.map(|(name, text)| echo(name, json!({})).unwrap().with_description(text)));
    let found = |query| all.search(query, 2).iter().map(Tool::name).collect::<Vec<_>>().join(" ");
    assert_eq!(found("какие курсы валют?"), "rate");
    assert_eq!(found("明天北京天气怎么样"), "weather");
    assert_eq!(found("sending invoices to customers"), "sendInvoice list_customers");
    assert_eq!(found("ΠΊΝΑΚΑΣ"), "tide");
    assert_eq!([found("zebra"), found("")], ["", ""]);
}

#[test]
#[ignore = "needs ../shared"]
fn the_right_tool_is_among_the_first_five_for_nine_queries_in_ten() {
    let (all, cases) = (leaderboard(), shared_lines("bfcl/cases.jsonl"));
    let is_hit = |case: &&serde_json::Value| {
        all.search(case["query"].as_str().unwrap(), 5).get(case["tool"].as_str().unwrap()).is_some()
    };
    let hits = cases.iter().filter(is_hit).count();
    println!("{hits} of {}", cases.len());
    assert!(hits * 10 >= cases.len() * 9, "{hits} of {}", cases.len());
}
