//! Finds the enums of integers whose meaning a model is not told.

use std::collections::HashSet;

use super::{Choice, Kind, Schema};

impl Schema {
    /// The path, such as `tasks[].priority`, of each enum of integers with a value that is not
    /// explained. A value is explained by its own description, or by one around it that mentions it.
    pub fn bare_numbers(&self) -> Vec<String> {
        let (mut found, mut followed) = (Vec::new(), HashSet::new());
        let mut waiting = vec![(&self.root, String::new(), String::new())];
        while let Some((shape, path, around)) = waiting.pop() {
            let words = format!("{around} {}", shape.description);
            let dot = if path.is_empty() { "" } else { "." };
            match &shape.kind {
                Kind::Choice(choices) if is_bare(choices, &words) && !found.contains(&path) => {
                    found.push(path);
                }
                Kind::Ref(index) if followed.insert(index) => {
                    waiting.push((self.resolve(shape), path, words));
                }
                Kind::Object(object) => {
                    let rest = object.rest.iter();
                    waiting.extend(rest.map(|it| (&it.1, format!("{path}{dot}*"), words.clone())));
                    for field in object.fields.iter().rev() {
                        let path = format!("{path}{dot}{}", field.name);
                        waiting.push((&field.shape, path, String::new()));
                    }
                }
                kind => {
                    let path = if matches!(kind, Kind::Union(_)) { path } else { path + "[]" };
                    let children = shape.children().into_iter().rev();
                    waiting.extend(children.map(|child| (child, path.clone(), words.clone())));
                }
            }
        }
        found
    }
}

fn is_bare(choices: &[Choice], words: &str) -> bool {
    let mentioned: HashSet<_> = words.split(|c: char| !c.is_ascii_digit()).collect();
    let is_explained = |choice: &Choice| {
        !choice.description.is_empty()
            || mentioned.contains(choice.value.to_string().trim_start_matches('-'))
    };
    choices.len() > 1
        && choices.iter().all(|choice| choice.value.is_i64() || choice.value.is_u64())
        && !choices.iter().all(is_explained)
}
