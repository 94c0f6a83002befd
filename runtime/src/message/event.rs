use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::ToolCall;

/// Something that happened while a response arrived or its calls ran.
///
/// Text and arguments are for display: a response that later fails runs nothing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// More of the model's text.
    Text(String),
    /// The model began a call.
    #[non_exhaustive]
    CallStarted {
        /// The call's position in its turn.
        index: usize,
        /// The tool's name, as the model wrote it.
        name: String,
    },
    /// More of a call's arguments.
    #[non_exhaustive]
    CallArguments {
        /// The call's position in its turn.
        index: usize,
        /// The next piece of the JSON text.
        fragment: String,
    },
    /// A call has its result.
    #[non_exhaustive]
    CallFinished {
        /// The call's position in its turn.
        index: usize,
        /// The call, with its outcome.
        call: Box<ToolCall>,
    },
    /// A response is complete, and used these tokens.
    Usage(Usage),
    /// The request is being sent again. Discard what was shown of its response.
    #[non_exhaustive]
    Retry {
        /// What went wrong.
        reason: String,
    },
    /// Something that the developer should look into, such as a call that the server left in the
    /// text. The run goes on. It is also logged through `tracing`.
    #[non_exhaustive]
    Warning {
        /// What happened, and what to check.
        message: String,
    },
}

/// Token counts, with the same meaning for every provider.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub(crate) input: u64,
    pub(crate) output: u64,
    pub(crate) cache_read: u64,
    pub(crate) cache_write: u64,
    pub(crate) reasoning: u64,
}

impl Usage {
    /// All input tokens, including those read from or written to the cache.
    pub fn input_tokens(&self) -> u64 {
        self.input
    }

    /// All output tokens, including reasoning.
    pub fn output_tokens(&self) -> u64 {
        self.output
    }

    /// The input tokens that were read from the provider's cache.
    pub fn cache_read_tokens(&self) -> u64 {
        self.cache_read
    }

    /// The input tokens that were written to the provider's cache.
    pub fn cache_write_tokens(&self) -> u64 {
        self.cache_write
    }

    /// The output tokens spent on reasoning, where the provider reports them.
    pub fn reasoning_tokens(&self) -> u64 {
        self.reasoning
    }

    /// Input and output tokens together.
    pub fn total_tokens(&self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
        self.reasoning = self.reasoning.saturating_add(other.reasoning);
    }
}
