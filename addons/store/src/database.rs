//! What a store needs of a database.

use futures_util::future::BoxFuture;

/// The error of a [`Database`].
pub type DatabaseError = Box<dyn std::error::Error + Send + Sync>;

/// Named rows of text for each conversation, changed by compare-and-swap.
///
/// [`Store`](crate::Store) decides what the rows mean, so an implementation has no logic of its own.
/// No id, name or body holds a NUL. Ids and names are ordered by their bytes.
pub trait Database: Send + Sync + 'static {
    /// The conversation's rows whose names begin with `prefix`, all as they were at one moment.
    fn read(
        &self,
        id: &str,
        prefix: &str,
    ) -> impl Future<Output = Result<Vec<Row>, DatabaseError>> + Send;

    /// The name and the tag of each of the conversation's rows.
    fn tags(
        &self,
        id: &str,
    ) -> impl Future<Output = Result<Vec<(String, String)>, DatabaseError>> + Send;

    /// Makes all the changes durable, or none. It gives `false` if a row is not as
    /// [expected](Change::expected_tag). The changes come in the order of their names.
    fn write(
        &self,
        id: &str,
        changes: Vec<Change>,
    ) -> impl Future<Output = Result<bool, DatabaseError>> + Send;

    /// The first `limit` ids after `after` that have a row named `mark`, which begins with `mark/`.
    fn marked(
        &self,
        mark: &str,
        after: &str,
        limit: u32,
    ) -> impl Future<Output = Result<Vec<String>, DatabaseError>> + Send;

    /// Milliseconds since 1970, by a clock that every user of the database shares.
    fn now(&self) -> impl Future<Output = Result<i64, DatabaseError>> + Send;
}

/// One row of a conversation.
#[derive(Clone, Debug)]
pub struct Row {
    pub(crate) name: String,
    pub(crate) tag: String,
    pub(crate) body: String,
}

impl Row {
    /// A row as it was [written](Change::row).
    pub fn new(name: String, tag: String, body: String) -> Self {
        Self { name, tag, body }
    }

    /// A short text that changes whenever the body does.
    pub fn tag(&self) -> &str {
        &self.tag
    }

    /// The content, as JSON.
    pub fn body(&self) -> &str {
        &self.body
    }
}

/// Inserts, replaces or removes one row.
#[derive(Clone, Debug)]
pub struct Change {
    pub(crate) name: String,
    pub(crate) expected_tag: Option<String>,
    pub(crate) row: Option<Row>,
}

impl Change {
    /// The row's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The tag that the row must have, or `None` if the row must not exist.
    pub fn expected_tag(&self) -> Option<&str> {
        self.expected_tag.as_deref()
    }

    /// The new row, or `None` to remove one that is expected to exist.
    pub fn row(&self) -> Option<&Row> {
        self.row.as_ref()
    }
}

type Answer<'a, T> = BoxFuture<'a, Result<T, DatabaseError>>;

/// [`Database`] as a trait object.
pub(crate) trait DynDatabase: Send + Sync {
    fn read<'a>(&'a self, id: &'a str, prefix: &'a str) -> Answer<'a, Vec<Row>>;
    fn tags<'a>(&'a self, id: &'a str) -> Answer<'a, Vec<(String, String)>>;
    fn write<'a>(&'a self, id: &'a str, changes: Vec<Change>) -> Answer<'a, bool>;
    fn marked<'a>(&'a self, mark: &'a str, after: &'a str, limit: u32) -> Answer<'a, Vec<String>>;
    fn now(&self) -> Answer<'_, i64>;
}

impl<D: Database> DynDatabase for D {
    fn read<'a>(&'a self, id: &'a str, prefix: &'a str) -> Answer<'a, Vec<Row>> {
        Box::pin(Database::read(self, id, prefix))
    }

    fn tags<'a>(&'a self, id: &'a str) -> Answer<'a, Vec<(String, String)>> {
        Box::pin(Database::tags(self, id))
    }

    fn write<'a>(&'a self, id: &'a str, changes: Vec<Change>) -> Answer<'a, bool> {
        Box::pin(Database::write(self, id, changes))
    }

    fn marked<'a>(&'a self, mark: &'a str, after: &'a str, limit: u32) -> Answer<'a, Vec<String>> {
        Box::pin(Database::marked(self, mark, after, limit))
    }

    fn now(&self) -> Answer<'_, i64> {
        Box::pin(Database::now(self))
    }
}
