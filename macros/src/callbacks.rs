//! The mistakes in `guard`, `confirm_if`, `preview`, `choices` and `grounded` that the tokens show.

use std::collections::HashSet;

use quote::ToTokens;
use syn::ext::IdentExt;

use crate::{
    errors::Errors,
    function::{Function, Param},
    options::{Callback, suggestion},
    types::{self, Family},
};

pub fn check_callbacks(function: &Function, errors: &mut Errors) {
    let options = &function.options;
    for callback in [&options.guard, &options.confirm_if, &options.preview].into_iter().flatten() {
        check_names(function, callback, errors);
        check_positions(function, callback, errors);
    }
    for param in function.arguments() {
        check_judged_type(param, errors);
        if let Some(choices) = &param.options.choices {
            check_names(function, choices, errors);
            check_only_state(function, choices, errors);
        }
    }
    if let Some(rule) = &options.confirm_if
        && options.flags.iter().any(|flag| flag == "confirm")
    {
        errors.at(
            &rule.path,
            "with `confirm` every call needs approval, so this rule has no effect; remove one",
        );
    }
}

fn check_names(function: &Function, callback: &Callback, errors: &mut Errors) {
    let mut known: Vec<_> = function.params.iter().filter_map(Param::rust_name).collect();
    known.extend(function.signature.receiver().map(|_| "self".to_owned()));
    let known: Vec<_> = known.iter().map(String::as_str).collect();
    for name in callback.names.iter().flatten().map(IdentExt::unraw) {
        if !known.contains(&name.to_string().as_str()) {
            errors.at(
                &name,
                format!(
                    "the tool has no parameter `{name}`; {}",
                    suggestion(&name.to_string(), &known)
                ),
            );
        }
    }
}

/// By position alone, two arguments of one type could change places unnoticed.
fn check_positions(function: &Function, callback: &Callback, errors: &mut Errors) {
    let spelling = |param: &Param| {
        let text = param.decoded_type().to_token_stream().to_string().replace(' ', "");
        let text = text.replace("<Pathas::std::borrow::ToOwned>::Owned", "PathBuf");
        // Only the last name of each path counts.
        text.split_inclusive(['<', ',', '(', '['])
            .filter_map(|it| it.rsplit("::").next())
            .collect::<String>()
    };
    let mut seen = HashSet::new();
    if callback.names.is_none() && !function.arguments().all(|param| seen.insert(spelling(param))) {
        let path = callback.name();
        let names =
            function.arguments().filter_map(Param::rust_name).collect::<Vec<_>>().join(", ");
        errors.at(
            &callback.path,
            format!(
                "two arguments have one type, so name those that it takes, as in `{path}({names})`"
            ),
        );
    }
}

fn check_only_state(function: &Function, choices: &Callback, errors: &mut Errors) {
    for name in choices.names.iter().flatten() {
        if function.arguments().any(|param| param.rust_name() == Some(name.unraw().to_string())) {
            let message = "pass only `#[state]` or `self`, since choices are listed before the \
                           model writes its arguments; to compare arguments, use a `guard`";
            errors.at(name, message);
        }
    }
}

fn check_judged_type(param: &Param, errors: &mut Errors) {
    let option = param.options.given.iter().find(|it| *it == "choices" || *it == "grounded");
    let family =
        types::family(&types::item(&param.decoded_type())).filter(|_| param.options.with.is_none());
    if let (Some(option), Some(Family::Boolean | Family::Collection)) = (option, family) {
        errors.at(
            option,
            format!("remove `{option}`, which suits a string, a number or a list of those"),
        );
    }
}
