//! Shortens JSON so that it stays valid, and says what is left out.

use serde_core::de::IgnoredAny;
use serde_json::Value;

/// Any value can be cut to this length, which also holds any notice.
const SMALLEST: usize = 100;
/// Each level reads its text again.
const MAX_LEVELS: usize = 16;
/// An object with more long values than this is taken for a map of records.
const MAX_CUT_VALUES: usize = 4;

/// A JSON object or list within about `limit` bytes, or `None` for any other text.
///
/// A list keeps its first items whole, and ends in a string that counts the others. An object's few
/// largest values are cut, or else it keeps the whole members that fit. What is kept stays as it was written.
pub fn cut_json(text: &str, limit: usize) -> Option<String> {
    let text = text.trim();
    let is_json = text.starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(text).is_ok();
    is_json.then(|| cut(text, limit, 0))
}

fn cut(json: &str, room: usize, level: usize) -> String {
    match json.as_bytes().first() {
        _ if json.len() <= room => json.to_owned(),
        Some(b'[') if level < MAX_LEVELS => cut_list(json, room, level),
        Some(b'{') if level < MAX_LEVELS => cut_object(json, room, level),
        Some(b'"') if let Ok(text) = serde_json::from_str::<String>(json) => {
            cut_string(&text, room)
        }
        _ => format!("\"[Cut: {} bytes are left out.]\"", json.len()),
    }
}

fn cut_list(json: &str, room: usize, level: usize) -> String {
    let items = split(&json[1..json.len() - 1], b',');
    let notice = |gone: usize| format!("\"[Cut: {gone} of {} items are left out.]\"", items.len());
    let room = room.saturating_sub(notice(items.len()).len() + 2);
    let mut kept =
        Vec::from_iter(first_that_fit(&items, room).iter().map(|item| (*item).to_owned()));
    // A part of one item tells more than no item.
    if kept.is_empty() && room > SMALLEST {
        kept.extend(items.first().map(|item| cut(item, room - 1, level + 1)));
    }
    kept.extend((kept.len() < items.len()).then(|| notice(items.len() - kept.len())));
    format!("[{}]", kept.join(","))
}

fn cut_object(json: &str, room: usize, level: usize) -> String {
    let all = split(&json[1..json.len() - 1], b',');
    let pairs = all.iter().filter_map(|member| <[&str; 2]>::try_from(split(member, b':')).ok());
    let members = Vec::from_iter(pairs);
    let keys = members.iter().map(|[key, _]| key.len() + 2).sum::<usize>() + 2;
    let lengths = Vec::from_iter(members.iter().map(|[_, value]| value.len()));
    let share = largest_share(lengths, room.saturating_sub(keys));
    let notice =
        |gone: usize| format!("\"[Cut]\":\"{gone} of {} members are left out.\"", all.len());
    let (mut left, mut whole) = (room.saturating_sub(notice(all.len()).len() + 2), Vec::new());
    for member in &all {
        if let Some(less) = left.checked_sub(member.len() + 1) {
            left = less;
            whole.push((*member).to_owned());
        }
    }
    // A map of many records is cut like a list, so that each record that stays is whole.
    let cut_values = members.iter().filter(|[_, value]| value.len() > share).count();
    let is_like_list = cut_values > MAX_CUT_VALUES && left < room / 2;
    let kept = if share >= SMALLEST && keys <= room && !is_like_list {
        Vec::from_iter(
            members.iter().map(|[key, value]| format!("{key}:{}", cut(value, share, level + 1))),
        )
    } else {
        // A part of one member tells more than no member.
        if let Some([key, value]) =
            members.first().filter(|[key, _]| whole.is_empty() && left > key.len() + SMALLEST + 2)
        {
            whole.push(format!("{key}:{}", cut(value, left - key.len() - 2, level + 1)));
        }
        whole.push(notice(all.len() - whole.len()));
        whole
    };
    format!("{{{}}}", kept.join(","))
}

/// The largest length to which the values can be limited, so that together they fit in `room`.
fn largest_share(mut lengths: Vec<usize>, mut room: usize) -> usize {
    lengths.sort_unstable();
    for (place, length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - place);
        if *length > share {
            return share;
        }
        room -= length;
    }
    usize::MAX
}

/// Both ends stay, since a log has its command first and its error last.
fn cut_string(text: &str, room: usize) -> String {
    let mut half = room / 2;
    loop {
        let start = &text[..text.floor_char_boundary(half.min(text.len() / 2))];
        let end = &text[text.ceil_char_boundary(text.len() - half.min(text.len() / 2))..];
        let gone = text.len() - start.len() - end.len();
        let json =
            Value::from(format!("{start}[Cut: {gone} of {} bytes are left out.]{end}", text.len()))
                .to_string();
        if json.len() <= room || half == 0 {
            return json;
        }
        // An escape takes up to six bytes for one.
        half = half.saturating_sub((json.len() - room).div_ceil(12));
    }
}

/// The first parts that fit in `room`, each with a comma.
fn first_that_fit<'p, 't>(parts: &'p [&'t str], room: usize) -> &'p [&'t str] {
    let ends = parts.iter().scan(0, |end, part| {
        *end += part.len() + 1;
        Some(*end)
    });
    &parts[..ends.take_while(|end| *end <= room).count()]
}

/// The parts of valid JSON between the separators that are in no string, list or object.
fn split(json: &str, separator: u8) -> Vec<&str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    let (mut depth, mut in_string, mut is_escaped) = (0_usize, false, false);
    for (place, byte) in json.bytes().enumerate() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ if byte == separator && depth == 0 => {
                parts.push(json[std::mem::replace(&mut start, place + 1)..place].trim());
            }
            _ => {}
        }
    }
    parts.extend(Some(json[start..].trim()).filter(|last| !last.is_empty()));
    parts
}
