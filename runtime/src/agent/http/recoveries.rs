//! What to change in a request that a server has refused. The first row of the table that fits applies.

use super::{
    exchange::Exchanges,
    file_errors::{blames_file, may_be_refusal},
    files::next_suspects,
    words::has_word,
};
use crate::{
    agent::{
        message::Message,
        model::body::Body,
        requests::{request::Omitted, tools},
    },
    error::Error,
    formats::{Format, shared::failure::mentions},
    message::Turn,
};

pub(super) struct Recovery {
    /// The error has one of these phrases, as whole words, in its code or its message.
    says: &'static [&'static str],
    /// Whether the request has the part, and the error's status can blame it.
    applies: fn(&Refused<'_>) -> bool,
    /// Changes the next request. A row that changes nothing does not fit, which bounds the tries.
    change: fn(&mut Omitted, &Refused<'_>),
    pub part: &'static str,
    /// What the warning says once the server has taken the changed request.
    pub instead: &'static str,
}

pub(super) struct Refused<'a> {
    pub error: &'a Error,
    pub body: &'a Body,
    pub exchanges: &'a Exchanges<'a>,
}

#[rustfmt::skip]
const SCHEMA_WORDS: &[&str] = &[
    "strict", "schema", "grammar", "too many optional", "union types", "validated", "structured output",
    // The place of the error, and how Anthropic's check of a schema begins. `#` is any number.
    "tools #", "for object type", "for array type", "for string type", "for integer type", "for number type",
];

/// "Include" is an everyday word, so it counts only where it is quoted.
const INCLUDE_AS_A_NAME: &[&str] = &["encrypted", "'include", "`include`", "\"include\""];

#[rustfmt::skip]
const RECOVERIES: &[Recovery] = &[
    // The conversation remembers it, for that endpoint.
    Recovery {
        says: &[
            "invalid encrypted content", "could not be verified", "could not be decrypted", "reasoning input",
            "invalid signature in thinking", "different conversation", "thought signature is not valid",
            "corrupted thought signature", "invalid thought signature", "could not decrypt",
            "invalid data in redacted thinking",
        ],
        applies: |it| it.is_invalid() && it.has_own_blocks(),
        change: |omitted, _| omitted.reasoning = true,
        part: "the reasoning of earlier turns",
        instead: "those turns are sent without it",
    },
    // The `Model` remembers each row from here to the container.
    Recovery {
        says: &["encrypted content", "include"],
        applies: |it| it.format() == Format::Responses && mentions(it.error.message(), INCLUDE_AS_A_NAME),
        change: |omitted, _| omitted.extras = true,
        part: "the field `include`",
        instead: "it is left out",
    },
    Recovery {
        says: &["cache control"],
        applies: |it| matches!(it.format(), Format::Chat | Format::OpenChat),
        change: |omitted, _| omitted.extras = true,
        part: "cache marks",
        instead: "they are left out",
    },
    Recovery {
        says: &["cache point", "cachepoint", "prompt caching", "status field", "result status"],
        applies: |it| it.format() == Format::Converse,
        change: |omitted, _| omitted.extras = true,
        part: "cache points or the status of a result",
        instead: "both are left out",
    },
    Recovery {
        says: &["eager input streaming"],
        applies: |it| it.format() == Format::Anthropic,
        change: |omitted, _| omitted.extras = true,
        part: "`eager_input_streaming`",
        instead: "a long argument arrives only once it is complete",
    },
    Recovery {
        says: &["maximum tokens", "max tokens"],
        applies: |it| it.format() == Format::Converse && it.exchanges.request.max_output_tokens().is_none(),
        change: |omitted, _| omitted.default_output_limit = true,
        part: "our default limit on output",
        instead: "the model's own limit holds",
    },
    Recovery {
        says: &["tool search", "defer", "deferred"],
        applies: |it| it.body.has.tool_search,
        change: |omitted, _| omitted.tool_search = true,
        part: "its own tool search",
        instead: "routing finds the deferred tools",
    },
    Recovery {
        says: &[
            "required is required", "every key in properties", "required properties must match",
            "must be listed in required", "properties must be required", "fields must be required",
        ],
        applies: |it| it.is_invalid() && it.format() == Format::OpenChat && it.body.has.strict_schemas,
        change: |omitted, _| omitted.optional_properties = true,
        part: "optional properties",
        instead: "every property is required, as OpenAI wants it",
    },
    // The conversation remembers the rest, for that endpoint.
    Recovery {
        says: &["container"],
        applies: |it| matches!(it.error.status(), Some(400..500)) && it.turns().any(|turn| turn.container.is_some()),
        change: |omitted, _| omitted.container = true,
        part: "the container of an earlier turn",
        instead: "it is left out",
    },
    Recovery {
        says: &["pattern", "regex", "repetition", "parse grammar", "max length", "min length", "max items", "min items"],
        applies: |it| it.may_blame_grammar() && it.has_constraints(),
        change: |omitted, _| omitted.constraints = true,
        part: "a constraint in a schema",
        instead: "every constraint is stated in words, and only the decoder enforces it",
    },
    // Gemini names no cause when the schemas are over its budget.
    Recovery {
        says: &["request contains an invalid argument", "too many states"],
        applies: |it| it.is_invalid() && it.format() == Format::Gemini && it.body.has.strict_schemas,
        change: |omitted, _| (omitted.strict, omitted.constraints) = (true, true),
        part: "the size of the schemas",
        instead: "calls are not held to them, and only the decoder enforces them",
    },
    Recovery {
        says: SCHEMA_WORDS,
        applies: |it| it.is_invalid() && it.body.has.strict_schemas,
        change: |omitted, _| omitted.strict = true,
        part: "strict schemas",
        instead: "no tool is strict, and only the decoder enforces the schemas",
    },
    Recovery {
        says: SCHEMA_WORDS,
        applies: |it| it.may_blame_grammar() && it.has_constraints(),
        change: |omitted, _| omitted.constraints = true,
        part: "the schemas",
        instead: "every constraint is stated in words, and only the decoder enforces it",
    },
    // file_errors.rs reads what an error says of files, and files.rs finds those that are refused.
    Recovery {
        says: &[],
        applies: |it| blames_file(it.error),
        change: |omitted, it| {
            let suspects = next_suspects(it.exchanges, omitted, it.error);
            omitted.attachments.extend(suspects.into_iter().flatten());
        },
        part: FILES,
        instead: "the model got a note in its place",
    },
];

pub(super) const FILES: &str = "an image or a document";

/// Makes the change of the first row that fits, and gives that row.
pub(super) fn recover(omitted: &mut Omitted, refused: &Refused<'_>) -> Option<&'static Recovery> {
    let Refused { error, .. } = refused;
    if !may_be_refusal(error) {
        return None;
    }
    let said = format!("{}. {}", error.code().unwrap_or_default(), error.message());
    let before = omitted.clone();
    RECOVERIES.iter().find(|row| {
        if (row.says.is_empty() || has_word(&said, row.says)) && (row.applies)(refused) {
            (row.change)(omitted, refused);
        }
        *omitted != before
    })
}

impl Refused<'_> {
    fn format(&self) -> Format {
        self.exchanges.recipient.format
    }

    fn turns(&self) -> impl Iterator<Item = &Turn> {
        self.exchanges.request.history().iter().filter_map(Message::turn)
    }

    /// An error inside a stream has no status of its own.
    fn is_invalid(&self) -> bool {
        let code = self.error.code().unwrap_or_default();
        matches!(self.error.status(), Some(400 | 422)) || code.starts_with("invalid_")
    }

    /// Some builds of llama.cpp answer with a 500 when they cannot make a grammar.
    fn may_blame_grammar(&self) -> bool {
        let names_grammar = || has_word(self.error.message(), &["grammar", "schema conversion"]);
        self.is_invalid() || self.error.status() == Some(500) && names_grammar()
    }

    fn has_own_blocks(&self) -> bool {
        let own = Some(self.exchanges.recipient.origin);
        self.turns().any(|turn| turn.origin.as_deref() == own && !turn.native.is_empty())
    }

    /// Whether any tool would be written differently with its constraints in words.
    fn has_constraints(&self) -> bool {
        let Exchanges { request, recipient, .. } = self.exchanges;
        let [usual, in_words] = [false, true].map(|constraints| {
            let omitted = Omitted { constraints, ..Omitted::default() };
            tools::define(request.tools(), &[], recipient, &omitted).to_json().to_text()
        });
        usual != in_words
    }
}
