//! Finds whole words in a server's error, so that "restricted" is not taken for "strict".

/// Whether `message` has one of these lowercase phrases whole, or its plural.
///
/// Punctuation is ignored, and `#` in a phrase is any number. A name such as `image_url` or
/// `imageUrl` is two words.
pub(super) fn has_word(message: &str, phrases: &[&str]) -> bool {
    let mut spaced = String::from(" ");
    for (previous, next) in " ".chars().chain(message.chars()).zip(message.chars()) {
        let is_new_word = previous.is_lowercase() && next.is_uppercase()
            || previous.is_ascii_digit() != next.is_ascii_digit()
            || !next.is_ascii_alphanumeric();
        if is_new_word && !spaced.ends_with(' ') {
            spaced.push(' ');
        }
        if next.is_ascii_alphabetic() {
            spaced.push(next.to_ascii_lowercase());
        } else if next.is_ascii_digit() && !previous.is_ascii_digit() {
            spaced.push('#');
        }
    }
    spaced.push(' ');
    let has =
        |phrase: &&str| ["", "s"].iter().any(|end| spaced.contains(&format!(" {phrase}{end} ")));
    phrases.iter().any(has)
}

#[cfg(test)]
mod tests {
    use super::has_word;

    #[test]
    fn a_phrase_is_found_only_as_whole_words() {
        let cases = [
            ("Access is restricted.", "strict", false),
            ("`strict`: unknown field", "strict", true),
            ("'required' is required", "required is required", true),
            ("unknown variant imageUrl", "image", true),
            ("Too many images", "image", true),
            ("tools[12].function", "tools #", true),
            ("tools are unsupported", "tools #", false),
        ];
        for (message, phrase, expected) in cases {
            assert_eq!(has_word(message, &[phrase]), expected, "{message}");
        }
    }
}
