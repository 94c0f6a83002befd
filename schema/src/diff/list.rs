//! Changes to lists, tuples and the entries of a map, and to any length.

use super::{
    Impact::{Breaking, Safe, Widening},
    comparison::Comparison,
    describe,
    example::Step,
    sequence::{MAX_LENGTH, Sequence},
};
use crate::{
    json::Json,
    shape::{Kind, Length},
};

impl<'a> Comparison<'a> {
    pub fn sequences(&mut self, old: &Sequence<'a>, new: &Sequence<'a>) {
        let schema = self.old;
        let made_up = |count| Vec::from_iter(old.made_up(schema, count, 0).map(Json::Array));
        if let (Kind::Entries(before), Kind::Entries(after)) = (&old.shape.kind, &new.shape.kind) {
            self.lengths("number of properties", old.length, old.length, new.length, made_up);
            if let (Kind::Object(before), Kind::Object(after)) =
                (&before.item.kind, &after.item.kind)
            {
                self.inside("", Step::Item(old.shape, 0), |this| {
                    this.objects(before, after, |_| ".*".to_owned())
                });
            }
            return;
        }
        self.lengths("number of items", old.length, old.length, new.length, made_up);
        if new.unique && !old.unique && old.length.max > 1 {
            let twice = old.made_up(schema, old.length.min.max(2), 0).map(|mut items| {
                items[1] = items[0].clone();
                Json::Array(items)
            });
            self.add_with(Breaking, "an item may no longer come twice", twice);
        } else if old.unique && !new.unique {
            self.add(Widening, "an item may now come twice");
        }
        let fixed = old.leading.len().max(new.leading.len());
        for place in 0..old.length.max.min(fixed + 1) {
            let (Some(before), Some(after)) = (old.at(place), new.at(place)) else { break };
            let segment = if place < fixed { format!("[{place}]") } else { "[]".to_owned() };
            self.inside(&segment, Step::Item(old.shape, place), |this| this.shapes(before, after));
        }
    }

    /// Compares two ranges of length. `possible` is the range that old values could really have.
    /// `made_up` gives old values of a given length.
    pub fn lengths(
        &mut self,
        what: &str,
        old: Length,
        possible: Length,
        new: Length,
        made_up: impl Fn(usize) -> Vec<Json>,
    ) {
        let made_up = |count| if count <= MAX_LENGTH { made_up(count) } else { Vec::new() };
        if old.min != new.min {
            let [before, after] = [old.min, new.min].map(|min| (min > 0).then_some(min));
            let message = describe(&format!("the minimum {what}"), before, after);
            if new.min > possible.min {
                let counts = [(new.min - 1).min(possible.max), possible.min];
                self.add_with(Breaking, message, counts.into_iter().flat_map(made_up));
            } else {
                self.add(if new.min < old.min { Widening } else { Safe }, message);
            }
        }
        if old.max != new.max {
            let [before, after] = [old.max, new.max].map(|max| (max < usize::MAX).then_some(max));
            let message = describe(&format!("the maximum {what}"), before, after);
            if new.max < possible.max {
                self.add_with(Breaking, message, made_up((new.max + 1).max(possible.min)));
            } else {
                self.add(if new.max > old.max { Widening } else { Safe }, message);
            }
        }
    }
}
