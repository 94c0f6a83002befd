//! Follows the text through its shape, and undoes the wire forms.
//!
//! A method gives `None` where nothing more can be shown with certainty.

use std::{pin::Pin, sync::Arc};

use serde_json::{Map, Value};

use super::{
    shown::{Opening, is_too_long},
    source::{Exchange, Source},
};
use crate::{
    decode::{DecodeSettings, checked::shown_as},
    shape::{ANY, Field, Kind, List, Object, Schema, Shape, Types, Union},
    text::only,
};

type Reading<'w> = Pin<Box<dyn Future<Output = Option<()>> + Send + 'w>>;

pub(super) struct Walk<'a> {
    schema: &'a Schema,
    settings: DecodeSettings,
    exchange: &'a Exchange,
    source: Source<'a>,
    /// Where the next value goes.
    path: Vec<Value>,
    /// The next map is a flattened one. Its members join the object that is already at `path`.
    is_spread: bool,
}

impl<'a> Walk<'a> {
    pub fn new(schema: &'a Schema, settings: DecodeSettings, exchange: &'a Exchange) -> Self {
        Self {
            schema,
            settings,
            exchange,
            source: Source::new(exchange),
            path: Vec::new(),
            is_spread: false,
        }
    }

    pub fn value<'w>(&'w mut self, shape: &'a Shape) -> Reading<'w> {
        Box::pin(async move {
            let first = self.source.peek().await?;
            if self.path.len() >= self.settings.max_depth || is_too_long(&self.path) {
                return self.whole(shape).await;
            }
            match (&self.schema.resolve(shape).kind, first) {
                (Kind::String(_) | Kind::Any, b'"') => self.string().await,
                (Kind::Any, b'[') => self.list(std::iter::repeat(&ANY)).await,
                (Kind::List(list), b'[') => self.list(list.positions()).await,
                (Kind::Tuple(shapes), b'[') => self.list(shapes.iter()).await,
                (Kind::Any, b'{') => self.object(None, Some((&ANY, &ANY))).await,
                (Kind::Object(object), b'{') => {
                    self.object(Some(object), self.schema.resolve(shape).map_parts()).await
                }
                (Kind::Entries(list), b'[') => self.entries(list).await,
                (Kind::Positions(object), b'{') => self.positions(object).await,
                (Kind::Wrapped(object), b'{') => self.wrapped(shape, &object.fields[0]).await,
                (Kind::JsonText(inner), b'"') if self.source.enter_string().await? => {
                    self.value(inner).await?;
                    self.source.leave_string().await
                }
                (Kind::JsonText(inner), b'{' | b'[') => self.value(inner).await,
                (Kind::Union(union), b'"' | b'[' | b'{') => {
                    match self.certain_branch(union, first).await? {
                        Some(branch) => self.value(branch).await,
                        None => self.whole(shape).await,
                    }
                }
                _ => self.whole(shape).await,
            }
        })
    }

    /// Waits for the whole value, and asks the checker what it is.
    async fn checked(&mut self, shape: &Shape) -> Option<Value> {
        shown_as(self.source.raw_value().await?, shape, self.schema, self.settings)
    }

    async fn whole(&mut self, shape: &Shape) -> Option<()> {
        let value = self.checked(shape).await?;
        // The members of a flattened map then come with the decoded arguments.
        if std::mem::take(&mut self.is_spread) { Some(()) } else { self.set(value).map(drop) }
    }

    fn set(&mut self, value: Value) -> Option<Opening> {
        self.exchange.lock().shown.set(&self.path, value)
    }

    async fn value_at(&mut self, part: Value, shape: &'a Shape) -> Option<()> {
        self.path.push(part);
        self.value(shape).await?;
        self.path.pop().map(drop)
    }

    async fn string(&mut self) -> Option<()> {
        self.source.expect(b'"').await?;
        let mut text = String::new();
        if self.source.read_arrived(&mut text)? {
            return self.set(text.into()).map(drop);
        }
        self.set(text.into())?;
        let path = Arc::<[Value]>::from(&*self.path);
        loop {
            self.source.forget_read();
            self.source.more().await?;
            let mut text = String::with_capacity(self.source.unread_bytes());
            let has_ended = self.source.read_arrived(&mut text)?;
            if !text.is_empty() {
                self.exchange.lock().shown.append(path.clone(), text);
            }
            if has_ended {
                return Some(());
            }
        }
    }

    /// Takes the opening bracket, and shows `empty`.
    async fn open(&mut self, bracket: u8, empty: Value) -> Option<Container> {
        self.source.expect(bracket).await?;
        let opening =
            if std::mem::take(&mut self.is_spread) { None } else { Some(self.set(empty)?) };
        Some(Container { closing: if bracket == b'[' { b']' } else { b'}' }, opening, count: 0 })
    }

    /// Takes the comma before the next item or member, or else the closing bracket.
    async fn has_next(&mut self, container: &mut Container) -> Option<bool> {
        if self.source.eat(container.closing).await? {
            container
                .opening
                .take()
                .into_iter()
                .for_each(|it| self.exchange.lock().shown.close(it));
            return Some(false);
        }
        if container.count > 0 {
            self.source.expect(b',').await?;
        }
        container.count += 1;
        Some(true)
    }

    async fn list(&mut self, mut shapes: impl Iterator<Item = &'a Shape>) -> Option<()> {
        let mut list = self.open(b'[', Value::Array(Vec::new())).await?;
        while self.has_next(&mut list).await? {
            self.value_at((list.count - 1).into(), shapes.next()?).await?;
        }
        Some(())
    }

    async fn positions(&mut self, object: &'a Object) -> Option<()> {
        let mut list = self.open(b'{', Value::Array(Vec::new())).await?;
        while self.has_next(&mut list).await? {
            let key = self.source.key().await?;
            self.value_at(key.parse::<usize>().ok()?.into(), &object.field(&key)?.shape).await?;
        }
        Some(())
    }

    /// `rest` has the shapes of the keys and values that are no field of `object`.
    async fn object(
        &mut self,
        object: Option<&'a Object>,
        rest: Option<(&'a Shape, &'a Shape)>,
    ) -> Option<()> {
        let fields = object.map_or(&[][..], |object| &object.fields);
        let mut members = self.open(b'{', Map::new().into()).await?;
        while self.has_next(&mut members).await? {
            let key = self.source.key().await?;
            match (object.and_then(|object| object.position_of_key(&key)), rest) {
                (Some(place), _) => self.field(&fields[place]).await?,
                (None, Some((keys, values)))
                    if self.is_plain_key(&key, keys)
                        && (fields.is_empty() || !self.schema.derived) =>
                {
                    self.value_at(key.into(), values).await?;
                }
                // Only serde knows whether this key is an alias of a field.
                _ => _ = self.source.raw_value().await?,
            }
        }
        Some(())
    }

    /// Whether the decoder leaves this key of a map as it is.
    fn is_plain_key(&self, key: &str, shape: &Shape) -> bool {
        match &self.schema.resolve(shape).kind {
            Kind::Choice(choices) => choices.name(key).is_some(),
            kind => matches!(kind, Kind::String(_) | Kind::Integer(_) | Kind::Any),
        }
    }

    async fn field(&mut self, field: &'a Field) -> Option<()> {
        let first = self.source.peek().await?;
        if first == b'n'
            && (field.null_stands_for_absence
                || field.spread
                || !self.schema.takes_null(&field.shape))
        {
            return self.source.raw_value().await.map(drop);
        }
        if field.spread {
            self.is_spread = true;
            return self.value(&field.shape).await;
        }
        self.path.push(field.natural_name().into());
        if first == b'{' && field.clear_key.is_some() && self.first_key().await? == field.clear_key
        {
            // This is the clear form, unless it is a map that only begins like it.
            let text = self.source.raw_value().await?;
            let members: Map<String, Value> = serde_json::from_str(text).ok()?;
            if only(members.values()) == Some(&Value::Bool(true)) {
                self.set(Value::Null)?;
            }
        } else if matches!(first, b'"' | b'[' | b'{') {
            self.value(&field.shape).await?;
        } else {
            // A number or a word needs no boxed future.
            self.whole(&field.shape).await?;
        }
        self.path.pop().map(drop)
    }

    async fn entries(&mut self, list: &'a List) -> Option<()> {
        let [keys, values] = list.item.fields().first_chunk()?;
        let mut map = self.open(b'[', Map::new().into()).await?;
        while self.has_next(&mut map).await? {
            // A value that comes before its key has no place yet.
            if self.first_key().await?.as_ref() != Some(&keys.name) {
                self.source.raw_value().await?;
                continue;
            }
            self.source.expect(b'{').await?;
            self.source.key().await?;
            let key = match self.checked(&keys.shape).await? {
                Value::String(key) => key,
                number if matches!(keys.shape.kind, Kind::Integer(_)) => number.to_string(),
                _ => return None,
            };
            self.source.expect(b',').await?;
            self.source.key().await.filter(|name| *name == values.name)?;
            self.value_at(key.into(), &values.shape).await?;
            self.source.expect(b'}').await?;
        }
        Some(())
    }

    async fn wrapped(&mut self, shape: &'a Shape, field: &'a Field) -> Option<()> {
        if self.first_key().await?.as_ref() != Some(&field.name) {
            return self.whole(shape).await;
        }
        self.source.expect(b'{').await?;
        self.source.key().await?;
        self.value(&field.shape).await?;
        self.source.expect(b'}').await
    }

    /// The first key of the object that comes next, if it has one. Nothing is taken.
    async fn first_key(&mut self) -> Option<Option<String>> {
        let start = self.source.place();
        self.source.expect(b'{').await?;
        let key =
            if self.source.peek().await? == b'"' { Some(self.source.key().await?) } else { None };
        self.source.rewind(start);
        Some(key)
    }

    /// The only branch that a value can fit, by its type, its first key and that key's tag.
    async fn certain_branch(&mut self, union: &'a Union, first: u8) -> Option<Option<&'a Shape>> {
        let (schema, start) = (self.schema, self.source.place());
        let written = match first {
            b'"' => Types::STRING,
            b'[' => Types::ARRAY,
            _ => Types::OBJECT,
        };
        let mut branches =
            Vec::from_iter(union.branches.iter().filter(|it| schema.types(it).overlaps(written)));
        if branches.len() > 1
            && first == b'{'
            && let Some(key) = self.first_key().await?
        {
            let object = |branch: &'a Shape| match &schema.resolve(branch).kind {
                Kind::Object(object) | Kind::Positions(object) | Kind::Wrapped(object) => {
                    Some(object)
                }
                _ => None,
            };
            let field = |branch| {
                object(branch).and_then(|it| Some(&it.fields[it.position_of_key(&key)?].shape))
            };
            branches
                .retain(|it| field(it).is_some() || object(it).is_none_or(|it| it.rest.is_some()));
            let is_tag =
                |branch: &&'a Shape| field(branch).is_some_and(|it| it.constant().is_some());
            self.source.expect(b'{').await?;
            self.source.key().await?;
            if branches.iter().any(is_tag) && self.source.peek().await? == b'"' {
                let tag = self.source.string().await?;
                branches
                    .retain(|it| !is_tag(it) || field(it).is_some_and(|it| it.is_tag_for(&tag)));
            }
            self.source.rewind(start);
        }
        Some(only(branches))
    }
}

struct Container {
    closing: u8,
    opening: Option<Opening>,
    /// How many items or members have begun.
    count: usize,
}
