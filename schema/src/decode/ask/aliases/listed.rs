//! Adds to a schema the aliases that serde lists.

use std::collections::{BTreeSet, HashMap};

use super::{fields, variants::Variant};
use crate::{
    decode::{
        Trial,
        ask::{
            heard::Names,
            probe::{NONSENSE, Prober},
            walk::{Place, walk},
        },
        tree::address,
    },
    json::Json,
    shape::{Choice, Field, Kind, LazyIndex, Object, Schema, Shape, visit_mut},
};

impl Schema {
    /// Adds each `#[serde(alias)]` that serde lists to a derived schema. The decoder asks about the
    /// others when a call has one. `has_own_fields` is as for [`Schema::check_field_names`].
    pub fn add_aliases(&mut self, has_own_fields: bool, trial: Trial<'_>) {
        let prober = Prober::new(self, trial);
        let mut search = Search { prober: &prober, found: HashMap::new() };
        walk(&prober, &mut |place| match place.shape.as_object() {
            Some(object) => {
                if has_own_fields || !std::ptr::eq(place.whole, &self.root) {
                    search.fields(place, object);
                    search.keys(place, object);
                }
                search.tags(place, object);
            }
            None => search.choices(place),
        });
        let found = search.found;
        self.insert_aliases(found);
    }

    /// Adds those of `guesses` that are aliases of fields, which serde need not list.
    pub fn add_aliases_among(&mut self, guesses: &[&str], trial: Trial<'_>) {
        let prober = Prober::new(self, trial);
        let mut search = Search { prober: &prober, found: HashMap::new() };
        walk(&prober, &mut |place| search.fields_among(place, guesses.iter().copied()));
        let found = search.found;
        self.insert_aliases(found);
    }

    fn insert_aliases(&mut self, mut found: HashMap<usize, Vec<String>>) {
        let mut take = |at| found.remove(&at).unwrap_or_default();
        let definitions = self.definitions.iter_mut().map(|definition| &mut definition.shape);
        for shape in definitions.chain([&mut self.root]) {
            visit_mut(shape, &mut |shape| match &mut shape.kind {
                Kind::Object(object) => {
                    object.index = LazyIndex::default();
                    for field in &mut object.fields {
                        let aliases = take(address(field));
                        field.aliases.extend(aliases);
                    }
                }
                Kind::Choice(choices) => {
                    for choice in choices.edit() {
                        let aliases = take(address(choice));
                        choice.aliases.extend(aliases);
                    }
                }
                _ => {}
            });
        }
    }
}

struct Search<'a> {
    prober: &'a Prober<'a>,
    /// The aliases of each field or choice, by its address.
    found: HashMap<usize, Vec<String>>,
}

impl Search<'_> {
    fn add(&mut self, owner: usize, aliases: Vec<&str>) {
        self.found.entry(owner).or_default().extend(aliases.into_iter().map(str::to_owned));
    }

    /// The forms of the union that this place is a branch of.
    fn forms<'s>(&'s self, place: Place<'s>) -> impl Iterator<Item = &'s Shape> {
        let schema = self.prober.schema;
        let branches = schema.resolve(place.whole).alternatives().iter();
        branches.flat_map(|branch| schema.resolve(branch).alternatives())
    }

    /// The names of the variants of an externally tagged enum.
    fn variant_names(&self, place: Place<'_>) -> Vec<String> {
        let units = self.forms(place).flat_map(Shape::choices).filter_map(|it| it.value.as_str());
        let keys = self.forms(place).flat_map(Shape::fields).filter(|field| field.required);
        units.chain(keys.map(|field| &*field.name)).map(str::to_owned).collect()
    }

    fn fields(&mut self, place: Place<'_>, object: &Object) {
        let prober = self.prober;
        let mut keys = BTreeSet::new();
        let mut lists: Vec<Names> = Vec::new();
        for Field { name, .. } in &object.fields {
            // The root may be several types, one for each flattened parameter.
            let is_root = std::ptr::eq(place.whole, &prober.schema.root);
            if lists.is_empty() || is_root && !lists.iter().any(|list| list.contains(&&**name)) {
                // A type that denies unknown fields lists its own even where serde buffers it.
                let unknown = vec![(NONSENSE.to_owned(), true.into())];
                let call = || (place.surround)(prober.object(object, "", unknown));
                lists.extend(prober.ask(name, call).1.fields.into_iter().chain([&[][..]]));
            }
        }
        lists.retain(|list| list.iter().any(|name| object.field(name).is_some()));
        keys.extend(lists.into_iter().flatten().map(|name| (*name).to_owned()));
        // An untagged variant could take a field of another variant as its own.
        if matches!(&prober.schema.resolve(place.whole).kind, Kind::Union(it) if it.serde_picks) {
            keys.extend(self.forms(place).flat_map(Shape::fields).map(|it| it.name.clone()));
        }
        self.fields_among(place, keys.iter().map(String::as_str));
    }

    fn fields_among<'k>(&mut self, place: Place<'_>, keys: impl Iterator<Item = &'k str>) {
        let (prober, Some(object)) = (self.prober, place.shape.as_object()) else { return };
        let keys: Vec<_> = keys.filter(|key| object.position_of_key(key).is_none()).collect();
        for field in object.fields.iter().filter(|_| !keys.is_empty()) {
            self.add(address(field), fields::aliases(prober, place, field, &keys, &[]));
        }
    }

    /// Variants that are written as the key of their content.
    fn keys(&mut self, place: Place<'_>, object: &Object) {
        let prober = self.prober;
        let is_beside_parameters = std::ptr::eq(place.whole, &prober.schema.root);
        if object.fields.len() > 1 && !is_beside_parameters {
            return;
        }
        for field in object.fields.iter().filter(|field| field.required) {
            let calls = |key: Json| {
                let with =
                    |value| prober.object(object, &field.name, vec![(key.key_text(), value)]);
                [true.into(), prober.value_of(field)].map(with).map(place.surround).into()
            };
            let variant = Variant { name: &field.name, advertised: &[], calls: &calls };
            let list = variant.listed(prober);
            if !list.is_empty() {
                let names = self.variant_names(place);
                let advertised = &names.iter().map(String::as_str).collect::<Vec<_>>();
                self.add(address(field), Variant { advertised, ..variant }.aliases(prober, list));
            }
        }
    }

    /// Variants that are written as the value of a tag.
    fn tags(&mut self, place: Place<'_>, object: &Object) {
        let prober = self.prober;
        for tag in object.fields.iter().filter(|field| field.shape.constant().is_some()) {
            let calls = |name: Json| {
                // Each call spoils one more field, which only a variant with that field minds.
                let others = object.fields.iter().filter(|it| it.shape.constant().is_none());
                let spoilt = others.map(|field| vec![(field.name.clone(), true.into())]);
                let call = |mut members: Vec<_>| {
                    members.insert(0, (tag.name.clone(), name.clone()));
                    (place.surround)(prober.object(object, &tag.name, members))
                };
                [Vec::new()].into_iter().chain(spoilt.take(4)).map(call).collect()
            };
            let tags = self.forms(place).filter_map(|form| form.as_object()?.field(&tag.name));
            let names = tags.filter_map(|it| it.shape.constant().map(str::to_owned)).collect();
            self.named(tag.shape.choices(), names, &calls);
        }
    }

    /// Variants that are written as a string.
    fn choices(&mut self, place: Place<'_>) {
        let names = self.variant_names(place);
        self.named(place.shape.choices(), names, &|name| vec![(place.surround)(name)]);
    }

    fn named(&mut self, choices: &[Choice], names: Vec<String>, calls: &dyn Fn(Json) -> Vec<Json>) {
        let advertised = &names.iter().map(String::as_str).collect::<Vec<_>>();
        let mut list: Names = &[];
        for choice in choices {
            let Some(name) = choice.value.as_str() else { continue };
            let variant = Variant { name, advertised, calls };
            if !list.contains(&name) {
                list = variant.listed(self.prober);
            }
            // Most enums have no alias, and some have thousands of variants.
            if list.is_empty() || list == advertised && list.len() >= choices.len() {
                return;
            }
            self.add(address(choice), variant.aliases(self.prober, list));
        }
    }
}
