//! A conversation's rows as they were read, and the changes that will replace them.

use std::{collections::BTreeMap, mem, time::Duration};

use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use toolwright::{Error, ErrorKind};

use crate::{
    Store,
    database::{Change, Row},
    format::{HEAD, Head, STATE, VERSION},
};

/// A write is refused only after another has succeeded, so this many in a row mean a fault.
pub(crate) const MAX_ATTEMPTS: usize = 100;
const MAX_ID_BYTES: usize = 512;

pub(crate) struct Rows<'a> {
    pub store: &'a Store,
    pub id: &'a str,
    /// How many of the first messages were not read, since they are compacted.
    pub skipped: usize,
    /// The tags in the database, which a commit expects.
    tags: BTreeMap<String, String>,
    /// The bodies that were read. A commit keeps those under [`STATE`] up to date.
    bodies: BTreeMap<String, String>,
    changes: BTreeMap<String, Option<Row>>,
}

impl<'a> Rows<'a> {
    /// The rows whose names have this prefix.
    pub async fn read(store: &'a Store, id: &'a str, prefix: &str) -> Result<Self, Error> {
        check_id(id)?;
        let (tags, bodies, changes) = Default::default();
        let mut rows = Self { store, id, skipped: 0, tags, bodies, changes };
        rows.read_more(&[prefix]).await?;
        Ok(rows)
    }

    /// Adds the rows with these prefixes. Each prefix is read at a moment of its own.
    pub async fn read_more(&mut self, prefixes: &[impl AsRef<str>]) -> Result<(), Error> {
        let reads =
            prefixes.iter().map(|prefix| self.store.database.read(self.id, prefix.as_ref()));
        let read = try_join_all(Vec::from_iter(reads)).await;
        for row in self.store.watch(read).map_err(unreadable)?.into_iter().flatten() {
            self.tags.insert(row.name.clone(), row.tag);
            self.bodies.insert(row.name, row.body);
        }
        Ok(())
    }

    /// Enough to replace any row, without the bodies of the messages.
    pub async fn read_for_save(store: &'a Store, id: &'a str) -> Result<Self, Error> {
        let mut rows = Self::read(store, id, STATE).await?;
        let tags = store.watch(store.database.tags(id).await).map_err(unreadable)?;
        // A tag must be as old as the body that was read with it.
        rows.tags.extend(tags.into_iter().filter(|(name, _)| !name.starts_with(STATE)));
        Ok(rows)
    }

    /// The rest of each name that has this prefix, in order.
    pub fn names_under(&self, prefix: &str) -> Vec<String> {
        self.tags.keys().filter_map(|name| name.strip_prefix(prefix)).map(Into::into).collect()
    }

    pub fn tag(&self, name: &str) -> Option<&str> {
        self.tags.get(name).map(String::as_str)
    }

    pub fn body(&self, name: &str) -> Option<&str> {
        self.bodies.get(name).map(String::as_str)
    }

    pub fn get<'b, T: Deserialize<'b>>(&'b self, name: &str) -> Result<Option<T>, Error> {
        let parsed = self.body(name).map(serde_json::from_str).transpose();
        parsed.map_err(|cause| self.damaged(name).with_source(cause))
    }

    pub fn head(&self) -> Result<Option<Head>, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        match self.get(HEAD)? {
            Some(Versioned { version }) if version > VERSION => Err(Error::new(
                ErrorKind::Load,
                format!(
                    "conversation {:?} is stored in version {version}, and this toolwright-store \
                     reads up to version {VERSION}; upgrade toolwright-store",
                    self.id
                ),
            )),
            _ => self.get(HEAD),
        }
    }

    pub fn incarnation(&self) -> Result<Option<String>, Error> {
        Ok(self.head()?.map(|head| head.incarnation))
    }

    pub fn damaged(&self, name: &str) -> Error {
        let id = self.id;
        Error::new(ErrorKind::Load, format!("the row `{name}` of conversation {id:?} is damaged"))
    }

    pub fn put(&mut self, name: &str, value: &impl Serialize) -> Result<(), Error> {
        self.put_json(name, serde_json::to_string(value).map_err(unwritable)?)
    }

    /// A body that the database already has is not written again.
    pub fn put_json(&mut self, name: &str, body: String) -> Result<(), Error> {
        let tag = blake3::hash(body.as_bytes()).to_hex()[..32].to_owned();
        if self.tags.get(name) == Some(&tag) {
            self.changes.remove(name);
            return Ok(());
        }
        // serde_json writes values that are nested too deeply for it to read.
        serde_json::from_str::<serde_json::Value>(&body).map_err(unwritable)?;
        self.changes.insert(name.to_owned(), Some(Row::new(name.to_owned(), tag, body)));
        Ok(())
    }

    pub fn remove(&mut self, name: &str) {
        if self.tags.contains_key(name) {
            self.changes.insert(name.to_owned(), None);
        } else {
            self.changes.remove(name);
        }
    }

    pub fn remove_under(&mut self, prefix: &str) {
        self.names_under(prefix).iter().for_each(|rest| self.remove(&format!("{prefix}{rest}")));
    }

    /// Has the row written, even if it does not change.
    pub fn touch(&mut self, name: &str) {
        if let (Some(tag), Some(body)) = (self.tags.get(name), self.bodies.get(name)) {
            let same = || Some(Row::new(name.to_owned(), tag.clone(), body.clone()));
            self.changes.entry(name.to_owned()).or_insert_with(same);
        }
    }

    /// Like [`commit`](Self::commit), and the head must be as it was even if it does not change.
    pub async fn commit_under_head(&mut self) -> Result<bool, Error> {
        if !self.changes.is_empty() {
            self.touch(HEAD);
        }
        self.commit().await
    }

    /// Writes the changes. After `false`, someone else was first: read the rows again.
    pub async fn commit(&mut self) -> Result<bool, Error> {
        let mut changes = Vec::new();
        for (name, row) in mem::take(&mut self.changes) {
            let expected_tag = match &row {
                Some(row) => self.tags.insert(name.clone(), row.tag.clone()),
                None => self.tags.remove(&name),
            };
            match &row {
                Some(row) if name.starts_with(STATE) => {
                    self.bodies.insert(name.clone(), row.body.clone())
                }
                _ => self.bodies.remove(&name),
            };
            changes.push(Change { name, expected_tag, row });
        }
        if changes.is_empty() {
            return Ok(true);
        }
        self.store.watch(self.store.database.write(self.id, changes).await).map_err(unwritable)
    }

    pub async fn now(&self) -> Result<i64, Error> {
        self.store.watch(self.store.database.now().await).map_err(unreadable)
    }
}

/// Spreads out the writers of one conversation, such as a webhook for each call of a turn.
pub(crate) async fn back_off(attempt: usize) {
    let longest_ms = 1 << attempt.min(9);
    let pause = Duration::from_millis(getrandom::u64().unwrap_or(u64::MAX) % longest_ms);
    tokio::time::sleep(pause).await;
}

pub(crate) fn random_name() -> Result<String, Error> {
    getrandom::u64()
        .map(|bits| format!("{bits:016x}"))
        .map_err(|cause| unwritable(cause.to_string()))
}

fn check_id(id: &str) -> Result<(), Error> {
    if id.is_empty() || id.len() > MAX_ID_BYTES || id.contains('\0') {
        let rule = format!("a conversation's id must have 1 to {MAX_ID_BYTES} bytes, and no NUL");
        return Err(Error::new(ErrorKind::Config, rule));
    }
    Ok(())
}

pub(crate) fn unreadable(cause: impl Into<crate::DatabaseError>) -> Error {
    Error::new(ErrorKind::Load, "cannot read from the store").with_source(cause)
}

pub(crate) fn unwritable(cause: impl Into<crate::DatabaseError>) -> Error {
    Error::new(ErrorKind::Save, "cannot write to the store").with_source(cause)
}

pub(crate) fn too_many_attempts(id: &str) -> Error {
    let message = format!("conversation {id:?} changed under {MAX_ATTEMPTS} writes in a row");
    Error::new(ErrorKind::Conflict, message)
}
