//! Takes out of a result what breaks its schema, so that one odd value does not spoil the rest.

use jsonschema::{ValidationError, Validator, error::ValidationErrorKind};
use serde_json::Value;

use crate::{
    api::{Gap, GapKind, Shown, Step},
    base::numbers,
};

/// Removes each misfit, and then each object that has thereby lost a required field. False if the whole must go.
pub fn repair(validator: &Validator, shown: &mut Shown) -> bool {
    while !validator.is_valid(&shown.json) {
        let mut misfits: Vec<_> = validator.iter_errors(&shown.json).flat_map(|error| misfits(&error)).collect();
        // From the last item to the first, so that the other places still hold.
        misfits.sort_by_cached_key(|(pointer, _)| {
            pointer.split('/').map(|it| (it.len(), it.to_owned())).collect::<Vec<_>>()
        });
        misfits.dedup_by(|a, b| a.0 == b.0);
        if !misfits.into_iter().rev().all(|(pointer, reason)| remove(shown, &pointer, reason).is_some()) {
            return false;
        }
    }
    true
}

/// The pointer of each value at fault, and why it is. A reason names the rule, and no value but a number's digits.
fn misfits(error: &ValidationError<'_>) -> Vec<(String, String)> {
    let reason = match (error.kind(), numbers::wide(error.instance())) {
        (ValidationErrorKind::AnyOf { context }, _) if context.len() == 1 => {
            return context[0].iter().flat_map(misfits).collect();
        }
        (_, Some(wide)) => format!("It is {wide}, which is too large for the spec's `integer`."),
        _ => format!("It breaks the spec's `{}`.", error.schema_path().as_str().rsplit('/').next().unwrap_or_default()),
    };
    vec![(error.instance_path().as_str().to_owned(), reason)]
}

fn remove(shown: &mut Shown, pointer: &str, mut reason: String) -> Option<()> {
    let (mut place, mut record, mut value) = (Vec::new(), None, &shown.json);
    for step in pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")) {
        let index = step.parse().ok().filter(|_| value.is_array());
        value = index.map_or_else(|| value.get(&step), |index: usize| value.get(index))?;
        place.push(index.map_or(Step::Field(step), Step::Item));
        let first = value.as_object().and_then(|fields| fields.values().next());
        record =
            shown.records.iter().map(|seen| &seen.handle).find(|it| first.is_some_and(|first| first == *it)).or(record);
    }
    // What was taken out of it before is why it has to go.
    let within: Vec<_> = shown.gaps.extract_if(.., |gap| gap.place.starts_with(&place)).collect();
    if let Some(cause) = within.into_iter().find(|gap| gap.kind == GapKind::Misfit) {
        let inner = Gap { place: cause.place[place.len()..].to_vec(), ..cause };
        reason = format!("It cannot do without `{}`: {}", inner.path(true), inner.reason);
    }
    let mut gap = Gap { record: record.cloned(), ..Gap::misfit(reason) };
    match (shown.json.pointer_mut(pointer.rsplit_once('/')?.0)?, place.last()?.clone()) {
        (Value::Array(items), Step::Item(index)) => {
            items.remove(index);
            place.pop();
            gap = gap.of_item(index);
            for other in shown.gaps.iter_mut().filter(|other| other.place.starts_with(&place)) {
                if let Some(Step::Item(later)) = other.place.get_mut(place.len()) {
                    *later -= usize::from(*later > index);
                }
            }
        }
        (Value::Object(fields), Step::Field(name)) => drop(fields.shift_remove(&name)),
        _ => return None,
    }
    shown.gaps.push(Gap { place, ..gap });
    Some(())
}
