use super::*;

#[test]
fn what_only_a_rust_programmer_needs_is_left_out() {
    let cases = [
        (
            "A.\n\n# Examples\n\n```\n# fn main() {}\n```\n## More\nx\n\n# Errors\nB.",
            "A.\n\n# Errors\nB.",
        ),
        ("A.\n\n## Panics\nIf x.\n### Safety\nNo.\n## Notes\nB.", "A.\n\n## Notes\nB."),
        ("A.\n\nExamples\n--------\nx", "A."),
        ("A.\n\n# Example: basic use\nx\n# Cancel safety\ny", "A."),
        ("<div class=\"warning\">\n\nA.\n\n</div>", "A."),
        ("A.\n\n#Examples\nx", "A."),
        ("A.\n\nFor example:\n\n```rust,no_run\npay();\n```\n\nB.", "A.\n\nB."),
        ("A.\n~~~ignore\npay();\n~~~\nB.", "A.\nB."),
        ("A.\n\n````rust\n```\n````\nB.", "A.\n\nB."),
        ("A.\n\n```\nnever_closed()", "A."),
        ("A.\n\n    let x = pay();\n\nB.", "A.\n\nB."),
        ("A.\n\n# Usage\n\n```\npay();\n```", "A."),
    ];
    for (docs, expected) in cases {
        assert_eq!(for_model(docs), expected, "{docs:?}");
    }
}

#[test]
fn a_link_to_a_rust_item_becomes_its_text() {
    let cases = [
        ("See [`Order`] and [Order].", "See `Order` and Order."),
        ("See [`Vec<T>`], [`pay()`], [vec!] and [a::b].", "See `Vec<T>`, `pay()`, vec! and a::b."),
        ("See [the\norder](crate::Order#fields), [`pay`](Self::pay()).", "See the\norder, `pay`."),
        (
            "See [`&str`], [`Error`].\n\n[`Error`]: https://doc.rust-lang.org/std/io",
            "See `&str`, `Error`.",
        ),
        ("See [it][Order] and [`Order`][].", "See it and `Order`."),
        ("See [orders].\n\n[orders]: crate::Order", "See orders."),
        ("See [`struct@Order`] and [é](struct.Order.html).", "See `Order` and é."),
    ];
    for (docs, expected) in cases {
        assert_eq!(for_model(docs), expected, "{docs:?}");
    }
}

#[test]
fn all_other_text_stays() {
    let cases = [
        "In [0, 1], [optional], [A-Z], [REDACTED], items[Index], `[Order]` and \\[Order\\].",
        "See [RFC 3339](https://example.com/rfc) and [Docs].\n\n[Docs]: https://example.com",
        "A.\n\n```json\n# Examples\n\n\n[Order]\n```",
        "A.\n\n    indented prose\n\n- item\n\n    more of it;",
        "A colour such as\n#ff0000, or issue\n#1.",
        "# A title alone",
        "Use [first_name], [Yy]es, [batch_size][seq_len] and [text](url).",
        "As in:\n\n```\nstatus:open AND (label:bug OR label:p1)\n```\n\n    SELECT name FROM users;",
        "Unpaired ` and [ and \\",
    ];
    for docs in cases {
        assert_eq!(for_model(docs), docs);
    }
}

fn entries(docs: &str) -> (String, String) {
    let (description, parameters) = for_model_with_parameters(docs);
    let entries: Vec<_> = parameters.iter().map(|it| format!("{}={}", it.name, it.text)).collect();
    (description, entries.join("|"))
}

#[test]
fn each_spelling_of_the_list_is_read() {
    let titles =
        ["# Arguments", "## Parameters", "### Args:", "Arguments:", "**Params**", "# PARAMETERS"];
    let items = [
        "* `to` - Who.",
        "- `to`: Who.",
        "+ to — Who.",
        "1. **to**: Who.",
        "* **to:** Who.",
        "- **`to`** -- Who.",
        "* `to` Who.",
        "* [`to`] - Who.",
        "* `to: &str` - Who.",
        "* `to` (`&str`): Who.",
        "`to` - Who.",
        "    to: Who.",
        "* `to`:\n  Who.",
    ];
    for (title, item) in titles.iter().flat_map(|title| items.map(|item| (title, item))) {
        let docs = format!("Send.\n\n{title}\n\n{item}");
        assert_eq!(entries(&docs), ("Send.".into(), "to=Who.".into()), "{docs:?}");
    }
}

#[test]
fn an_entry_ends_where_its_text_does() {
    let cases = [
        ("* `a` - One\n  two: three\nfour.\n* `b` - B.", "S.", "a=One two: three four.|b=B."),
        (
            "* `a` - Mode:\n  - `x` - fast\n\n  More.\n\n* `b` - B.",
            "S.",
            "a=Mode:\n- `x` - fast\nMore.|b=B.",
        ),
        (
            "* `a`, `b` - Ends.\n\nA remark.\n\n# Errors\nE.",
            "S.\n\nA remark.\n\n# Errors\nE.",
            "a=Ends.|b=Ends.",
        ),
        ("It takes these:\n\n* `a` - See [`A`].", "S.", "a=See `A`."),
        (
            "* `a` - A.\n\nWarning: it costs.\n\nnote: twice.",
            "S.\n\nWarning: it costs.\n\nnote: twice.",
            "a=A.",
        ),
        ("a: A.\nReturns: an id.", "S.\n\nReturns: an id.", "a=A."),
        (
            "- `a` (in seconds) - A.\n- `b` -1 is the end.\n- `c`: `String` - C.",
            "S.",
            "a=(in seconds) A.|b=-1 is the end.|c=C.",
        ),
        ("There are none.", "S.\n\n# Arguments\nThere are none.", ""),
    ];
    for (list, description, expected) in cases {
        assert_eq!(
            entries(&format!("S.\n\n# Arguments\n{list}")),
            (description.into(), expected.into()),
            "{list:?}"
        );
    }
}
