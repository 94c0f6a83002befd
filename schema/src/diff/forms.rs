//! Compares two forms of one type. A form is a branch of a union, or a shape that is no union.

use super::{Impact, comparison::Comparison, example::Step, number::Range, sequence::Sequence};
use crate::shape::{Kind, Shape, expectation, noun};

impl<'a> Comparison<'a> {
    /// Compares two forms that are [comparable](Self::is_comparable).
    pub fn forms(&mut self, old: &'a Shape, new: &'a Shape) {
        match (&old.kind, &new.kind) {
            (Kind::Any, Kind::Any) => {}
            (_, Kind::Any) => self.add(Impact::Widening, "it now takes any value"),
            (Kind::String(old), Kind::String(new)) => self.texts(old, new),
            (Kind::Object(old), Kind::Object(new)) => {
                self.objects(old, new, |field| format!(".{}", field.natural_name()))
            }
            (Kind::Positions(old), Kind::Positions(new)) => {
                self.objects(old, new, |field| format!("[{}]", field.name))
            }
            (Kind::Wrapped(old), Kind::Wrapped(new)) => self.objects(old, new, |_| String::new()),
            (Kind::JsonText(old), Kind::JsonText(new)) => {
                self.inside("", Step::JsonText, |this| this.shapes(old, new))
            }
            (_, Kind::JsonText(inner)) => self.values(old, inner),
            _ => {
                if let (Some(old), Some(new)) = (Range::of(&old.kind), Range::of(&new.kind)) {
                    self.ranges(&old, &new);
                }
                if let (Kind::Decimal(old), Kind::Decimal(new)) = (&old.kind, &new.kind) {
                    self.texts(&old.text, &new.text);
                }
                if let (Some(old), Some(new)) = (Sequence::of(old), Sequence::of(new)) {
                    self.sequences(&old, &new);
                }
            }
        }
    }

    /// Whether the new form is of a type that can take the old form's values as they are written.
    pub fn is_comparable(&self, old: &Kind, new: &Kind) -> bool {
        match (old, new) {
            (
                Kind::JsonText(_) | Kind::Entries(_) | Kind::Positions(_) | Kind::Wrapped(_),
                Kind::Any,
            ) => false,
            (_, Kind::Any)
            | (Kind::Integer(_), Kind::Number(_) | Kind::Decimal(_))
            | (Kind::List(_), Kind::Tuple(_))
            | (Kind::Tuple(_), Kind::List(_)) => true,
            // The decoder repairs a number that is not written as text.
            (Kind::Integer(_) | Kind::Number(_), Kind::JsonText(_)) => self.new_settings.repairs,
            _ => std::mem::discriminant(old) == std::mem::discriminant(new),
        }
    }

    pub fn form_removed(&mut self, form: &Shape, old: &Shape, new: &Shape, is_alone: bool) {
        let was = if form.kind == Kind::Any {
            "any value".to_owned()
        } else {
            expectation(self.old, form)
        };
        let message = match &self.new.resolve(new).kind {
            Kind::Wrapped(object) if is_alone && !object.fields.is_empty() => {
                format!(
                    "it took {}, which now goes inside the property `{}`",
                    noun(&form.kind),
                    object.fields[0].name
                )
            }
            _ if is_alone => format!("it took {was}, and now takes {}", expectation(self.new, new)),
            _ => format!("it no longer takes {was}"),
        };
        self.add_with(Impact::Breaking, message, self.broken_samples(form, old, new));
    }
}
