use std::fmt;

use serde::{Deserialize, Serialize};

/// A wire format: how tools are defined, and how calls and results are written.
///
/// Decode a call under the format that defined its tool, since a type's wire form can differ
/// between formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// Chat Completions, as OpenAI and Azure take it: every property is required.
    Chat,
    /// OpenAI Responses.
    Responses,
    /// Anthropic Messages.
    Anthropic,
    /// Gemini `generateContent`.
    Gemini,
    /// The Model Context Protocol. Its arguments are the JSON that serde reads.
    Mcp,
    /// Amazon Bedrock's Converse. Its streams are binary, so read them with an
    /// [`Assembler`](crate::Assembler).
    Converse,
    /// Chat Completions for any other server, such as llama.cpp or vLLM. A property can be optional,
    /// and each constraint is also stated in words. Calls read the same as in [`Chat`](Self::Chat).
    #[serde(rename = "open-chat")]
    OpenChat,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &[
        Self::Chat,
        Self::Responses,
        Self::Anthropic,
        Self::Gemini,
        Self::Mcp,
        Self::Converse,
        Self::OpenChat,
    ];

    /// Arguments as serde reads them, in no provider's wire form.
    pub(crate) const NATURAL: Self = Self::Mcp;

    /// The format of a turn that no provider made. Saved turns hold it, so it cannot change.
    pub(crate) const SCRIPTED: Self = Self::Mcp;

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Chat => "chat",
            Self::Responses => "responses",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
            Self::Mcp => "mcp",
            Self::Converse => "converse",
            Self::OpenChat => "open-chat",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
