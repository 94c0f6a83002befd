//! Undoes the escapes of JSON, `Debug`, URLs and HTML, and remembers where they stood.

use std::ops::Range;

use super::words::take_while;

/// Enough for a URL inside JSON inside `Debug` output.
const LEVELS: usize = 3;
const ENTITIES: [(&str, char); 5] =
    [("&amp;", '&'), ("&lt;", '<'), ("&gt;", '>'), ("&quot;", '"'), ("&apos;", '\'')];

/// What `find` finds in `text` as it is, and after each level of escapes is undone.
pub(super) fn find_at_each_level(
    text: &[u8],
    find: &dyn Fn(&[u8]) -> Vec<Range<usize>>,
) -> Vec<Range<usize>> {
    let mut places = find(text);
    let levels = levels(text);
    for (depth, level) in levels.iter().enumerate() {
        let in_text = |at| levels[..=depth].iter().rfold(at, |at, level| level.before(at));
        places.extend(find(&level.text).into_iter().map(|it| in_text(it.start)..in_text(it.end)));
    }
    places
}

/// `text`, and what it becomes at each level. Undoing a server's escapes also undoes whatever looks
/// like an escape in a secret, so the secret is looked for in all these forms.
pub(super) fn forms(text: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    levels(text).into_iter().map(|level| level.text).chain([text.to_vec()])
}

/// `text` with only its `%` escapes undone.
pub(super) fn percent_decoded(text: &[u8]) -> Vec<u8> {
    Level::of(text, percent).text
}

fn levels(text: &[u8]) -> Vec<Level> {
    let mut levels: Vec<Level> = Vec::new();
    while levels.len() < LEVELS {
        let outer = levels.last().map_or(text, |level| &level.text);
        let inner = Level::of(outer, any_escape);
        if inner.text == outer {
            break;
        }
        levels.push(inner);
    }
    levels
}

/// A text with one level of escapes undone.
struct Level {
    text: Vec<u8>,
    /// Where each escape ends: in `text`, and in the text before.
    ends: Vec<(usize, usize)>,
}

enum Unescaped {
    Byte(u8),
    Char(char),
}

/// What the escape at the start of a text stands for, and its length.
type Escape = Option<(Unescaped, usize)>;

impl Level {
    fn of(escaped: &[u8], read: fn(&[u8]) -> Escape) -> Self {
        let (mut text, mut ends, mut at) = (Vec::with_capacity(escaped.len()), Vec::new(), 0);
        while let Some(&byte) = escaped.get(at) {
            let (unescaped, length) = read(&escaped[at..]).unwrap_or((Unescaped::Byte(byte), 1));
            match unescaped {
                Unescaped::Byte(byte) => text.push(byte),
                Unescaped::Char(it) => text.extend(it.encode_utf8(&mut [0; 4]).bytes()),
            }
            at += length;
            if length > 1 {
                ends.push((text.len(), at));
            }
        }
        Self { text, ends }
    }

    /// Where a position stood before the escapes were undone.
    fn before(&self, at: usize) -> usize {
        let earlier = &self.ends[..self.ends.partition_point(|(end, _)| *end <= at)];
        earlier.last().map_or(at, |(end, end_before)| end_before + (at - end))
    }
}

fn any_escape(text: &[u8]) -> Escape {
    match text.first()? {
        b'%' => percent(text),
        b'\\' => backslash(text),
        b'&' => entity(text),
        // A query reads `+` as a space.
        b'+' => Some((Unescaped::Byte(b' '), 1)),
        _ => None,
    }
}

fn percent(text: &[u8]) -> Escape {
    let code = number(text.strip_prefix(b"%")?.get(..2)?, 16)?;
    Some((Unescaped::Byte(code.try_into().ok()?), 3))
}

fn backslash(text: &[u8]) -> Escape {
    let byte = match *text.get(1)? {
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'u' => return utf16(text),
        byte if byte.is_ascii_punctuation() => byte,
        _ => return None,
    };
    Some((Unescaped::Byte(byte), 2))
}

fn utf16(text: &[u8]) -> Escape {
    let unit = |escape: &[u8]| u16::try_from(number(escape.strip_prefix(b"\\u")?, 16)?).ok();
    let character = char::decode_utf16(text.chunks_exact(6).map_while(unit)).next()?.ok()?;
    Some((Unescaped::Char(character), 6 * character.len_utf16()))
}

fn entity(text: &[u8]) -> Escape {
    let text = &text[..text.len().min("&#x10ffff;".len())];
    let body = take_while(text, |byte| byte != b';');
    let character = match text.get(..=body.len())? {
        [b'&', b'#', b'x' | b'X', digits @ .., b';'] => char::from_u32(number(digits, 16)?)?,
        [b'&', b'#', digits @ .., b';'] => char::from_u32(number(digits, 10)?)?,
        whole => ENTITIES.iter().find(|(name, _)| name.as_bytes() == whole)?.1,
    };
    Some((Unescaped::Char(character), body.len() + 1))
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
}
