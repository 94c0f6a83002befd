//! JSON text that has not all arrived. Each method waits for as much as it needs.
//!
//! A method gives `None` where the text is broken. The reader then stops.

use std::{
    future::poll_fn,
    sync::{Mutex, MutexGuard, PoisonError},
    task::{Context, Poll},
};

use super::shown::Shown;

/// What the paused reader shares with its owner.
#[derive(Default)]
pub(super) struct Exchange(Mutex<Exchanged>);

#[derive(Default)]
pub(super) struct Exchanged {
    pub unread: String,
    pub shown: Shown,
}

impl Exchange {
    pub fn lock(&self) -> MutexGuard<'_, Exchanged> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Source<'a> {
    exchange: &'a Exchange,
    outer: Cursor,
    /// The JSON text inside the string that `outer` is in, while that is being read.
    inner: Option<Cursor>,
}

#[derive(Default)]
struct Cursor {
    text: String,
    at: usize,
    /// No more text will come.
    is_complete: bool,
}

impl<'a> Source<'a> {
    pub fn new(exchange: &'a Exchange) -> Self {
        Self { exchange, outer: Cursor::default(), inner: None }
    }

    fn cursor(&mut self) -> &mut Cursor {
        self.inner.as_mut().unwrap_or(&mut self.outer)
    }

    /// The place to [rewind](Self::rewind) to.
    pub fn place(&mut self) -> usize {
        self.cursor().at
    }

    pub fn rewind(&mut self, place: usize) {
        self.cursor().at = place;
    }

    /// Frees the text that has been read. Nothing may rewind to it.
    pub fn forget_read(&mut self) {
        let Cursor { text, at, .. } = self.cursor();
        text.drain(..std::mem::take(at));
    }

    /// Pauses until the next piece.
    async fn more_outside(&mut self) {
        let mut has_paused = false;
        let pause = |_: &mut Context<'_>| match std::mem::replace(&mut has_paused, true) {
            true => Poll::Ready(()),
            false => Poll::Pending,
        };
        poll_fn(pause).await;
        let unread = &mut self.exchange.lock().unread;
        self.outer.text.push_str(unread);
        unread.clear();
    }

    /// Waits for more text.
    pub async fn more(&mut self) -> Option<()> {
        loop {
            let Some(inner) = &mut self.inner else {
                self.more_outside().await;
                return Some(());
            };
            if inner.is_complete {
                return None;
            }
            let length = inner.text.len();
            inner.is_complete = self.outer.unescape(&mut inner.text)?;
            if inner.text.len() > length || inner.is_complete {
                return Some(());
            }
            self.more_outside().await;
        }
    }

    /// Skips white space, and gives the next byte.
    pub async fn peek(&mut self) -> Option<u8> {
        loop {
            let cursor = self.cursor();
            match cursor.text.as_bytes().get(cursor.at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => cursor.at += 1,
                Some(byte) => return Some(*byte),
                None => self.more().await?,
            }
        }
    }

    /// Takes this ASCII byte if it comes next.
    pub async fn eat(&mut self, byte: u8) -> Option<bool> {
        let is_next = self.peek().await? == byte;
        self.cursor().at += usize::from(is_next);
        Some(is_next)
    }

    pub async fn expect(&mut self, byte: u8) -> Option<()> {
        self.eat(byte).await?.then_some(())
    }

    pub fn unread_bytes(&mut self) -> usize {
        let cursor = self.cursor();
        cursor.text.len() - cursor.at
    }

    /// Inside a string, adds the characters that have arrived to `text`. Gives `true` at its end.
    pub fn read_arrived(&mut self, text: &mut String) -> Option<bool> {
        self.cursor().unescape(text)
    }

    pub async fn string(&mut self) -> Option<String> {
        let mut text = String::new();
        self.expect(b'"').await?;
        while !self.read_arrived(&mut text)? {
            self.more().await?;
        }
        Some(text)
    }

    /// The key of a member, with its colon.
    pub async fn key(&mut self) -> Option<String> {
        let key = self.string().await?;
        self.expect(b':').await.map(|()| key)
    }

    /// The text of the next value, once it is complete. A number is complete when something follows it.
    pub async fn raw_value(&mut self) -> Option<&str> {
        self.peek().await?;
        let (start, mut depth, mut in_string, mut is_escaped) =
            (self.place(), 0_usize, false, false);
        loop {
            let cursor = self.cursor();
            let Some(&byte) = cursor.text.as_bytes().get(cursor.at) else {
                self.more().await?;
                continue;
            };
            match byte {
                _ if is_escaped => is_escaped = false,
                b'\\' => is_escaped = in_string,
                b'"' => in_string = !in_string,
                _ if in_string => {}
                b'{' | b'[' => depth += 1,
                b'}' | b']' | b',' | b' ' | b'\n' | b'\r' | b'\t' if depth == 0 => break,
                b'}' | b']' => depth -= 1,
                _ => {}
            }
            cursor.at += 1;
            if depth == 0 && !in_string && matches!(byte, b'"' | b'}' | b']') {
                break;
            }
        }
        let cursor = self.cursor();
        cursor.text.get(start..cursor.at)
    }

    /// Goes on inside the next string, if that holds a JSON object or list.
    pub async fn enter_string(&mut self) -> Option<bool> {
        let start = self.place();
        if self.inner.is_some() || !self.eat(b'"').await? {
            return Some(false);
        }
        self.inner = Some(Cursor::default());
        let holds_container = matches!(self.peek().await, Some(b'{' | b'['));
        if !holds_container {
            (self.inner, self.outer.at) = (None, start);
        }
        Some(holds_container)
    }

    pub async fn leave_string(&mut self) -> Option<()> {
        while !self.inner.as_ref()?.is_complete {
            self.more().await?;
        }
        self.inner.take().map(drop)
    }
}

impl Cursor {
    /// Adds the characters of a string to `out`, up to an escape that is incomplete. Gives `true` at
    /// the closing quote.
    fn unescape(&mut self, out: &mut String) -> Option<bool> {
        loop {
            let rest = self.text.get(self.at..)?;
            let plain =
                rest.bytes().position(|byte| matches!(byte, b'"' | b'\\')).unwrap_or(rest.len());
            out.push_str(&rest[..plain]);
            self.at += plain;
            let rest = &rest[plain..];
            let (character, length) = match rest.as_bytes() {
                [b'"', ..] => {
                    self.at += 1;
                    return Some(true);
                }
                [] | [_] => return Some(false),
                [_, b'u', digits @ ..] => {
                    let is_pair = matches!(
                        digits,
                        [b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', ..]
                    );
                    let length = if is_pair { 12 } else { 6 };
                    if rest.len() < length {
                        return Some(false);
                    }
                    (serde_json::from_str(&format!("\"{}\"", rest.get(..length)?)).ok()?, length)
                }
                [_, letter, ..] => {
                    let place = br#""\/bfnrt"#.iter().position(|known| known == letter)?;
                    (['"', '\\', '/', '\u{8}', '\u{c}', '\n', '\r', '\t'][place], 2)
                }
            };
            out.push(character);
            self.at += length;
        }
    }
}
