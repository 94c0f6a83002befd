//! Finds the tools that suit a query.

mod index;

pub(super) use self::index::Index;
use super::Registry;

/// With the feature `search`.
impl Registry {
    /// At most `limit` tools that share words with `query`, best first.
    ///
    /// It needs no model and no network, and works in any script. English and Russian words match
    /// in any inflection. The first search builds an index, which clones share.
    #[must_use]
    pub fn search(&self, query: &str, limit: usize) -> Self {
        let tools = &self.table.tools;
        let ranked = self.table.index.get_or_init(|| Index::new(tools)).rank(query);
        self.with_tools(ranked.into_iter().take(limit).map(|place| tools[place].clone()).collect())
    }
}
