//! Changes to the constraints on a string.

use super::{
    Impact::{Breaking, Note, Unknown, Widening},
    comparison::Comparison,
    describe,
    number::Range,
};
use crate::{
    examples::text_guesses,
    json::Json,
    shape::{Length, Number, Pattern, StringFormat, Text},
};

impl Comparison<'_> {
    pub fn texts(&mut self, old: &Text, new: &Text) {
        self.lengths("length", old.length, old.length, new.length, |count| {
            let sized = Text { length: Length::exactly(count), ..old.clone() };
            // A format's sample has one length, so any text beyond the limit will do.
            let any_length = suspects(old, |text| !new.length.admits(text.chars().count()));
            suspects(&sized, |_| true).into_iter().take(3).chain(any_length).collect()
        });
        self.patterns(old, new);
        self.formats(old, new);
        for key in new.excluded.difference(&old.excluded) {
            self.add_with(
                Breaking,
                format!("the key {key:?} is no longer accepted"),
                [Json::from(key.as_str())],
            );
        }
        for key in old.excluded.difference(&new.excluded) {
            self.add(Widening, format!("the key {key:?} is now accepted"));
        }
        match (&old.as_number, &new.as_number) {
            (None, None) => {}
            (None, Some(_)) => {
                let message = "bounds were added, which hold for a number in the string too";
                self.add_with(Breaking, message, suspects(old, |text| !new.admits(text)));
            }
            (Some(before), after) => {
                let unbounded = Number::of_width(false);
                let after = after.as_deref().unwrap_or(&unbounded);
                self.ranges(&Range::of_number(before, true), &Range::of_number(after, true));
            }
        }
    }

    fn patterns(&mut self, old: &Text, new: &Text) {
        let mut removed =
            old.patterns.iter().filter(|it| !new.patterns.contains(it)).map(Pattern::source);
        for pattern in new.patterns.iter().filter(|it| !old.patterns.contains(it)) {
            let message = describe("the pattern", removed.next(), Some(pattern.source()));
            self.add_with(Unknown, message, suspects(old, |text| !pattern.is_match(text)));
        }
        for source in removed {
            self.add(Widening, describe("the pattern", Some(source), None::<&str>));
        }
    }

    fn formats(&mut self, old: &Text, new: &Text) {
        // A Rust type reads more than the standard's format of the same name.
        let covers = |wide: &StringFormat, narrow: &StringFormat| {
            let differs_by_type = matches!(wide.name.as_str(), "uri" | "duration");
            wide.name == narrow.name
                && (!differs_by_type || wide.of_rust_type == narrow.of_rust_type)
        };
        let mut removed =
            old.formats.iter().filter(|old| !new.formats.iter().any(|new| covers(new, old)));
        for format in
            new.formats.iter().filter(|new| !old.formats.iter().any(|old| covers(new, old)))
        {
            let message =
                describe("the format", removed.next().map(|it| &it.name), Some(&format.name));
            match format.sample() {
                Some(_) => {
                    self.add_with(Unknown, message, suspects(old, |text| !format.admits(text)))
                }
                // We do not check it, but the Rust type may.
                None if format.of_rust_type => self.add(Unknown, message),
                None => self.add(Note, message),
            }
        }
        for format in removed {
            self.add(Widening, describe("the format", Some(&format.name), None::<&str>));
        }
    }
}

/// Strings that fit `rules`, and for which `breaks` holds.
fn suspects(rules: &Text, breaks: impl Fn(&str) -> bool) -> Vec<Json> {
    let guesses =
        ["text", "A", "0", "-", " ", "é"].into_iter().flat_map(|word| text_guesses(rules, word, 0));
    let guesses: Vec<_> = guesses.chain([String::new()]).collect();
    // A pattern's guess takes one character of each class, so others are tried in its places.
    let varied = guesses.iter().take(8).flat_map(|guess| {
        let places = guess.char_indices().take(12);
        places.flat_map(move |(place, old)| {
            "zZ9_-. ".chars().map(move |new| {
                format!("{}{new}{}", &guess[..place], &guess[place + old.len_utf8()..])
            })
        })
    });
    let all = guesses.iter().cloned().chain(varied);
    all.filter(|text| breaks(text) && rules.admits(text)).take(4).map(Json::from).collect()
}
