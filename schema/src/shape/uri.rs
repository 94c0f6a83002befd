//! The syntax of a URI, by RFC 3986.

use std::net::Ipv6Addr;

pub(super) fn is_uri(text: &str) -> bool {
    has_uri_syntax(text, |_| false)
}

/// Also takes what browsers and the url crate leave unescaped.
pub(super) fn is_web_address(text: &str) -> bool {
    let is_letter = |c: char| !c.is_ascii() && !c.is_whitespace() && !c.is_control();
    has_uri_syntax(text, |c| is_letter(c) || "[]{}|^".contains(c))
}

fn has_uri_syntax(text: &str, is_also_allowed: impl Fn(char) -> bool) -> bool {
    let is_part = |part: &str, separators: &str| {
        let is_allowed = |c: char| {
            c.is_ascii_alphanumeric()
                || "-._~!$&'()*+,;=%".contains(c)
                || separators.contains(c)
                || is_also_allowed(c)
        };
        part.chars().all(is_allowed) && part.split('%').skip(1).all(starts_with_hex_pair)
    };
    let Some((scheme, rest)) = text.split_once(':') else { return false };
    let (rest, fragment) = rest.split_once('#').unwrap_or((rest, ""));
    let (authority, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len())),
        None => ("", rest),
    };
    let (user, host) = authority.split_once('@').unwrap_or(("", authority));
    let (host, port) = match host.rsplit_once(':') {
        Some(parts) if !host.ends_with(']') => parts,
        _ => (host, ""),
    };
    let is_host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(address) => address.parse::<Ipv6Addr>().is_ok(),
        None => is_part(host, ""),
    };
    scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
        && is_part(user, ":")
        && is_host
        && port.bytes().all(|byte| byte.is_ascii_digit())
        && is_part(path, ":@/?")
        && is_part(fragment, ":@/?")
}

fn starts_with_hex_pair(text: &str) -> bool {
    text.as_bytes().first_chunk::<2>().is_some_and(|pair| pair.iter().all(u8::is_ascii_hexdigit))
}
