//! The differences between the fields of two objects, renames among them.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    admitted::{Admitted, Branch},
    compare::{Comparer, Difference, Side, Step, What},
};

type Fields<'a> = BTreeMap<&'a str, Admitted<'a>>;

/// Among more fields that came and went, only a name tells a rename.
const MAX_TRIALS: usize = 400;

impl Comparer {
    pub fn fields<'a>(&mut self, old: &Branch<'a>, new: &Branch<'a>) -> Vec<Difference<'a>> {
        let (mut gone, mut added) = (old.fields(), new.fields());
        let (was_required, is_required) = (BTreeSet::from_iter(old.required()), BTreeSet::from_iter(new.required()));
        let kept: Vec<_> =
            gone.keys().copied().filter(|name| added.contains_key(name)).map(|name| (name, name)).collect();
        let take = |pairs: Vec<_>, gone: &mut Fields<'a>, added: &mut Fields<'a>| -> Vec<_> {
            pairs
                .into_iter()
                .filter_map(|(from, to)| Some((from, to, [gone.remove(from)?, added.remove(to)?])))
                .collect()
        };
        let mut pairs = take(kept, &mut gone, &mut added);
        let is_needed = |from: &str, to: &str| was_required.contains(from) && is_required.contains(to);
        let renames = self.renames(&gone, &added, is_needed);
        pairs.extend(take(renames, &mut gone, &mut added));

        let mut found = Vec::new();
        let at = |name: &str, what, shapes| Difference { route: vec![Step::Field(name.to_owned())], what, shapes };
        for (from, to, shapes) in pairs {
            let whats = [
                (from != to, What::Renamed { to: to.to_owned() }),
                (!was_required.contains(from) && is_required.contains(to), What::Required),
                (was_required.contains(from) && !is_required.contains(to), What::Optional),
            ];
            found.extend(whats.into_iter().filter(|(holds, _)| *holds).map(|(_, what)| at(from, what, shapes.clone())));
            let within = self.shapes(&shapes[0], &shapes[1]).into_iter();
            found.extend(within.map(|found| found.within(Step::Field(from.to_owned()))));
        }
        found.extend(gone.into_iter().map(|(name, shape)| at(name, What::Removed, [shape, new.rest()])));
        for (name, shape) in added {
            let shapes = [former(old), shape];
            // The name was one key of a map, and is now held to a type of its own.
            let within = (!is_closed(&shapes[0]) && is_map(old)).then(|| self.shapes(&shapes[0], &shapes[1]));
            let side = self.side;
            let breaks = within.into_iter().flatten().filter(|found| found.what.breaks(side));
            found.extend(breaks.map(|found| found.within(Step::Field(name.to_owned()))));
            found.push(at(name, What::Added { required: is_required.contains(name) }, shapes));
        }
        found.extend(self.rest(old, new));
        found
    }

    fn rest<'a>(&mut self, old: &Branch<'a>, new: &Branch<'a>) -> Vec<Difference<'a>> {
        let shapes = [old.rest(), new.rest()];
        let what = match shapes.each_ref().map(is_closed) {
            [true, true] => return Vec::new(),
            [false, true] => What::Narrowed("is now ruled out".to_owned()),
            [true, false] => What::Widened("is no longer ruled out".to_owned()),
            [false, false] => {
                return self.shapes(&shapes[0], &shapes[1]).into_iter().map(|found| found.within(Step::Rest)).collect();
            }
        };
        vec![Difference { route: vec![Step::Rest], what, shapes }]
    }

    /// The same name in another style; or the same type, with the same description or as the one
    /// required field that went and came.
    fn renames<'a>(
        &mut self,
        gone: &Fields<'a>,
        added: &Fields<'a>,
        is_needed: impl Fn(&str, &str) -> bool,
    ) -> Vec<(&'a str, &'a str)> {
        let by_letters: BTreeMap<_, _> = added.keys().map(|name| (letters(name), *name)).collect();
        let mut renames: Vec<(&str, &str)> = Vec::new();
        for (&from, old) in gone {
            let is_free = |to: &str| renames.iter().all(|(_, taken)| *taken != to);
            let restyled = by_letters.get(&letters(from)).copied();
            let alike = || {
                let candidates = added.iter().filter(|(to, _)| gone.len() * added.len() <= MAX_TRIALS && is_free(to));
                let mut candidates = candidates.filter(|(to, new)| {
                    let says_the_same =
                        old.note("description").is_some() && old.note("description") == new.note("description");
                    let is_sole =
                        gone.len() == 1 && added.len() == 1 && (is_needed(from, to) || self.side == Side::Output);
                    (says_the_same || is_sole)
                        && self.shapes(old, new).iter().all(|found| matches!(found.what, What::Noted { .. }))
                });
                candidates.next().map(|(to, _)| *to)
            };
            renames.extend(restyled.filter(|to| is_free(to)).or_else(alike).map(|to| (from, to)));
        }
        renames
    }
}

pub fn letters(name: &str) -> String {
    name.to_lowercase().replace(['_', '-', '.'], "")
}

fn is_closed(shape: &Admitted<'_>) -> bool {
    shape.parts.iter().any(|part| **part == false)
}

/// What a key that `object` did not list could hold.
fn former<'a>(object: &Branch<'a>) -> Admitted<'a> {
    let has_patterns = object.all("patternProperties").next().is_some();
    if has_patterns { Admitted { parts: Vec::new(), root: object.root } } else { object.rest() }
}

/// An object that lists fields and merely does not forbid others has promised nothing of them.
fn is_map(object: &Branch<'_>) -> bool {
    let has = |keyword| object.all(keyword).any(|value| value.is_object());
    !has("properties") || has("additionalProperties") || has("patternProperties")
}
