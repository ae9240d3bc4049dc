//! Compares two runs of the same calls, leaving out what differs between any two runs, such as random ids and clocks.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    time::Duration,
};

use serde_json::Value;

use super::{Answer, verdict::Verdict};

/// The runtime draws these from a sequence that other calls move on.
const ISSUED: &[&str] = &["confirm_token", "correlation_id", "next_cursor", "operation", "pending_action"];

/// Long enough for a clock that counts whole seconds to move.
const TICK: Duration = Duration::from_millis(1100);

/// The number of an answer, and a path within it. All the items of an array have the same path.
type Place = (usize, String);

/// The values at each place, in the order of the answer.
pub(super) struct Observed {
    values: BTreeMap<Place, Vec<String>>,
    answers: Vec<Answer>,
}

/// One place at which two runs differ.
pub(super) struct Departure {
    path: String,
    values: [Vec<String>; 2],
    pub answer: Answer,
    other: Answer,
}

impl Observed {
    /// Any string that holds one of the `ignored` counts only as being there.
    pub fn of(answers: Vec<Answer>, ignored: &[String]) -> Self {
        let mut values = BTreeMap::<Place, Vec<String>>::new();
        let mut pending: Vec<_> = answers.iter().enumerate().map(|(at, it)| ((at, String::new()), &**it)).collect();
        while let Some((place, value)) = pending.pop() {
            match value {
                Value::Array(items) => pending.extend(items.iter().map(|item| (place.clone(), item))),
                Value::Object(fields) => {
                    let fields = fields.iter().filter(|(key, _)| !ISSUED.contains(&key.as_str()));
                    pending.extend(fields.map(|(key, field)| ((place.0, format!("{}/{}", place.1, step(key))), field)));
                }
                Value::String(text)
                    if place.1 == "/error/message"
                        || names_an_action(text)
                        || ignored.iter().any(|it| text.contains(it)) =>
                {
                    values.entry(place).or_default().push("…".to_owned());
                }
                _ => values.entry(place).or_default().push(value.to_string()),
            }
        }
        // They were taken from the end.
        values.values_mut().for_each(|values| values.reverse());
        Self { values, answers }
    }

    /// A place at which `self` differs from `other`, and at which `again`, a repeat of `self`, shows no difference.
    pub async fn departure_from(
        &self,
        other: &Self,
        again: impl AsyncFn() -> Verdict<Self>,
    ) -> Verdict<Option<Departure>> {
        let places = self.values.keys().chain(other.values.keys());
        let mut places: BTreeSet<_> = places.filter(|place| self.at(place) != other.at(place)).collect();
        for pause in [Duration::ZERO, TICK] {
            if places.is_empty() {
                break;
            }
            tokio::time::sleep(pause).await;
            let again = again().await?;
            // Where the values are random, their number still tells.
            places.retain(|place| {
                let [own, again, other] = [self, &again, other].map(|run| run.at(place));
                own == again || own.len() == again.len() && own.len() != other.len()
            });
        }
        Ok(places.first().map(|place| {
            let answer =
                |run: &Self| run.answers.get(place.0).or(self.answers.last()).or(other.answers.last()).cloned();
            let [answer, theirs] = [self, other].map(|run| answer(run).expect("a place lies in an answer"));
            Departure {
                path: place.1.clone(),
                values: [self, other].map(|run| run.values.get(place).cloned().unwrap_or_default()),
                answer,
                other: theirs,
            }
        }))
    }

    /// Sorted, since records that are ordered by a random id come in any order.
    fn at(&self, place: &Place) -> Vec<&String> {
        let mut values: Vec<_> = self.values.get(place).into_iter().flatten().collect();
        values.sort();
        values
    }
}

/// As the hint of a preview that awaits approval does, by an id that the runtime has issued.
fn names_an_action(text: &str) -> bool {
    text.split("act_").skip(1).any(|rest| rest.bytes().take_while(u8::is_ascii_hexdigit).count() == 32)
}

/// A map may be keyed by random ids, which would give each run paths of its own.
fn step(key: &str) -> &str {
    if key.len() >= 16 && key.contains(|character: char| character.is_ascii_digit()) { "*" } else { key }
}

impl Departure {
    /// As seen from the other run.
    pub fn reversed(self) -> Self {
        let [own, other] = self.values;
        Self { values: [other, own], answer: self.other, other: self.answer, ..self }
    }
}

impl fmt::Display for Departure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [now, before] =
            self.values.each_ref().map(|it| if it.is_empty() { "nothing".into() } else { it.join(", ") });
        write!(formatter, "{now} in place of {before}, at `{}` of {}", self.path, self.answer.subject())
    }
}
