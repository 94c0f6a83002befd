//! Follows a reference, and finds the branch of a union, by looking ahead.

use super::{
    GaveUp,
    failure::Result,
    leaves::admits_text,
    reader::Reader,
    scanner::{Scanner, same},
};
use crate::{
    shape::{Field, Kind, Shape, Types, Union},
    text::only,
};

/// serde makes its own choice of an untagged variant, and `oneOf` needs every branch tried.
pub(super) fn needs_checker(union: &Union) -> bool {
    union.serde_picks || union.exclusive && !union.tagged
}

impl<'de> Reader<'de> {
    /// The only shape that the next value can fit. In doubt this gives the union, and reading that
    /// gives up.
    #[inline(always)]
    pub fn shape_of_next(&mut self, shape: &'de Shape) -> &'de Shape {
        match shape.kind {
            Kind::Ref(_) | Kind::Union(_) => self.narrow(shape),
            _ => shape,
        }
    }

    fn narrow(&mut self, shape: &'de Shape) -> &'de Shape {
        let resolved = self.schema.resolve(shape);
        match (self.scanner.peek(), &resolved.kind) {
            (b'n', _) if shape.nullable => shape,
            (b'n', _) if resolved.nullable => resolved,
            (_, Kind::Union(union)) if needs_checker(union) => resolved,
            (b'{', Kind::Union(union)) if union.tagged => self.by_tag(union).unwrap_or(resolved),
            (next, Kind::Union(union)) => self.by_type(next, union).unwrap_or(resolved),
            _ => resolved,
        }
    }

    #[inline(never)]
    fn by_type(&self, next: u8, union: &'de Union) -> Option<&'de Shape> {
        let found = match next {
            b'"' => Types::STRING,
            b'[' => Types::ARRAY,
            b'{' => Types::OBJECT,
            b't' | b'f' => Types::BOOLEAN,
            b'n' => return None,
            _ => Types::NUMBER,
        };
        let mut ahead = self.scanner;
        let text = (found == Types::STRING).then(|| ahead.string().ok()).flatten();
        let may_fit = |branch: &&Shape| match (&branch.kind, &text) {
            _ if branch.narrowed.overlaps(found) => true,
            (kind @ Kind::Choice(_), Some(text)) => admits_text(kind, text),
            _ => self.schema.types(branch).overlaps(found),
        };
        only(union.branches.iter().filter(may_fit)).map(|branch| self.schema.resolve(branch))
    }

    /// In a tagged union either all objects begin with one tag, or each has a single field of its own.
    #[inline(always)]
    fn by_tag(&mut self, union: &'de Union) -> Result<&'de Shape> {
        let mut ahead = self.scanner;
        ahead.expect(b'{')?;
        // The tag comes first, unless the server has sorted the keys.
        let (branch, first) = 'members: loop {
            for (branch, first) in first_fields(union) {
                if ahead.take_quoted(&first.name) {
                    break 'members (branch, first);
                }
            }
            ahead = self.after_member(ahead)?;
        };
        if first.shape.constant().is_none() {
            return Ok(branch);
        }
        ahead.expect(b':')?;
        for (tagged, tag) in first_fields(union) {
            let mut after = ahead;
            if tag.shape.constant().is_some_and(|value| after.take_quoted(value))
                && same(tag.name.as_bytes(), first.name.as_bytes())
            {
                return Ok(tagged);
            }
        }
        Err(GaveUp)
    }

    #[cold]
    fn after_member(&mut self, mut ahead: Scanner<'de>) -> Result<Scanner<'de>> {
        ahead.string()?;
        ahead.expect(b':')?;
        self.lookahead_left = self.lookahead_left.checked_sub(ahead.skip_value()?).ok_or(GaveUp)?;
        ahead.expect(b',').map(|()| ahead)
    }
}

#[inline(always)]
fn first_fields(union: &Union) -> impl Iterator<Item = (&Shape, &Field)> {
    union.branches.iter().filter_map(|branch| Some((branch, branch.fields().first()?)))
}
