use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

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
    /// All input tokens, cached ones included, and all output tokens, reasoning included.
    pub fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self { input: input_tokens, output: output_tokens, ..Self::default() }
    }

    /// Says how many of the input tokens were read from the cache.
    #[must_use]
    pub fn with_cache_read_tokens(self, tokens: u64) -> Self {
        Self { cache_read: tokens, ..self }
    }

    /// Says how many of the input tokens were written to the cache.
    #[must_use]
    pub fn with_cache_write_tokens(self, tokens: u64) -> Self {
        Self { cache_write: tokens, ..self }
    }

    /// Says how many of the output tokens were reasoning.
    #[must_use]
    pub fn with_reasoning_tokens(self, tokens: u64) -> Self {
        Self { reasoning: tokens, ..self }
    }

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

/// The tokens that one model used, so that they can be priced.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelUsage {
    pub(crate) provider: String,
    pub(crate) model: String,
    pub(crate) usage: Usage,
}

/// One entry for each model that used tokens, in the order of first use.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct UsageByModel(pub Vec<ModelUsage>);

impl UsageByModel {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
