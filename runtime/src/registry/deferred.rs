//! Tools that the model is given only once it has searched for them.

use super::Registry;
use crate::tool::Tool;

/// When a tool is in a request.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Loading {
    Always,
    Deferred,
    /// One of the agent's tools for routing, which is listed only where the provider has no search.
    InPlaceOfSearch,
}

impl Tool {
    /// Keeps the tool out of the model's context until the model searches for it.
    ///
    /// On Anthropic and Responses, the definitions ask for the provider's own tool search. In other
    /// formats, an agent with the feature `search` offers `find_tools` and `call_tool` in its place,
    /// and otherwise the tool is listed as usual. A call gets the same checks and approval either way.
    #[must_use]
    pub fn deferred(self) -> Self {
        self.edit(|tool| tool.loading = Loading::Deferred)
    }

    /// Whether the tool is [deferred](Self::deferred).
    pub fn is_deferred(&self) -> bool {
        self.0.loading == Loading::Deferred
    }
}

impl Registry {
    /// Makes each of its tools [deferred](Tool::deferred). They stay so in a [merge](Self::merge).
    #[must_use]
    pub fn deferred(self) -> Self {
        self.with_tools(self.iter().cloned().map(Tool::deferred).collect())
    }

    /// The tools of a request, where the provider has a search of its own or has none.
    pub(crate) fn sent_tools(&self, provider_searches: bool) -> impl Iterator<Item = &Tool> {
        let is_routed = self.iter().any(|tool| tool.0.loading == Loading::InPlaceOfSearch);
        self.iter().filter(move |tool| match tool.0.loading {
            Loading::Always => true,
            Loading::Deferred => provider_searches || !is_routed,
            Loading::InPlaceOfSearch => !provider_searches,
        })
    }
}
