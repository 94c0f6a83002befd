//! Asks which names are aliases of a variant.
//!
//! serde lists the names variant by variant, and sorts those of each. So an alias belongs to the
//! advertised name before it or after it. Where both fit, we compare how serde reads the three. An
//! alias whose variant stays in doubt is left out.

use crate::{
    decode::ask::{
        heard::Names,
        probe::{INDEX, NONSENSE, Prober, WATCH},
        walk::Place,
    },
    json::Json,
    shape::Field,
    text::only,
};

/// One variant at one position.
pub(super) struct Variant<'a> {
    pub name: &'a str,
    /// The advertised names of its enum. Other names may be among them.
    pub advertised: &'a [&'a str],
    /// Arguments that choose a variant by this name, with content that tells variants apart.
    pub calls: &'a dyn Fn(Json) -> Vec<Json>,
}

impl Variant<'_> {
    /// The names that serde lists for the enum.
    pub fn listed(&self, prober: &Prober<'_>) -> Names {
        let call = || (self.calls)(NONSENSE.into()).swap_remove(0);
        let lists = prober.ask(self.name, call).1.variants;
        lists.into_iter().rfind(|list| list.contains(&self.name)).unwrap_or_default()
    }

    pub fn aliases(&self, prober: &Prober<'_>, list: Names) -> Vec<&'static str> {
        let is_advertised = |at: &usize| self.advertised.contains(&list[*at]);
        let Some(own) = list.iter().position(|name| *name == self.name) else { return Vec::new() };
        let before = (0..own).rfind(is_advertised);
        let after = (own + 1..list.len()).find(is_advertised);
        let can_share = |a: usize, b: usize| list[a.min(b)..=a.max(b)].is_sorted();
        let replies = |at: usize| -> (Vec<_>, Vec<_>) {
            let calls = (self.calls)(format!("{WATCH}{}", list[at]).into()).into_iter();
            let replies = calls.map(|call| prober.ask(self.name, || call));
            replies.map(|(complaints, heard)| (complaints, heard.readings)).unzip()
        };
        let is_alias = |at: &usize| {
            let rival = if *at < own { before } else { after };
            let reply = replies(*at);
            // `#[schemars(skip)]` hides a variant, whose name is then no alias.
            let is_no_other_variant = || {
                self.counts(prober).contains(&(0..list.len()).filter(is_advertised).count())
                    || (0..list.len()).any(|other| replies(other).1 != reply.1)
            };
            reply == replies(own)
                && rival.is_none_or(|rival| !can_share(*at, rival) || replies(rival) != reply)
                && is_no_other_variant()
                && !prober.is_spent()
        };
        let near = before.map_or(0, |at| at + 1)..after.unwrap_or(list.len());
        let near = near.filter(|at| *at != own && can_share(*at, own));
        near.filter(is_alias).map(|at| list[at]).collect()
    }

    /// How many variants serde says that there are, when it gets an index as a tag or as a key.
    fn counts(&self, prober: &Prober<'_>) -> Vec<usize> {
        let indexes = [INDEX.into(), Json::object([(INDEX, true.into())])];
        let ask = |index| prober.ask(self.name, || (self.calls)(index).swap_remove(0)).1.expected;
        let count = |text: String| text.strip_prefix("variant index 0 <= i < ")?.parse().ok();
        indexes.into_iter().flat_map(ask).filter_map(count).collect()
    }
}

/// Those of `keys` that choose the same variant of a flattened enum as `field` does. serde lists no
/// names there, but it names a struct or tuple variant whose content is an empty list.
pub(super) fn flattened_aliases<'k>(
    prober: &Prober<'_>,
    place: Place<'_>,
    field: &Field,
    keys: &[&'k str],
) -> Vec<&'k str> {
    const MAX_KEYS: usize = 32;
    let (name, Some(object)) = (field.natural_name(), place.shape.as_object()) else {
        return Vec::new();
    };
    let ask = |key: &str| {
        let empty = vec![(key.into(), Json::Array(Vec::new()))];
        prober.ask(name, || (place.surround)(prober.object(object, name, empty))).1.expected
    };
    let own = ask(name);
    let is_variant =
        |text: &String| ["struct variant ", "tuple variant "].iter().any(|it| text.starts_with(it));
    let names_variant = only(&own).is_some_and(is_variant);
    keys.iter().copied().take(MAX_KEYS).filter(|key| names_variant && ask(key) == own).collect()
}
