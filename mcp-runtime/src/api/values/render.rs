//! Serialising for the caller, which differs from serialising anywhere else: times are spelt out
//! against the clock, and secrets may show. Serde passes no context, so this lives in a
//! thread-local for the length of one synchronous call.

use std::cell::RefCell;

use jiff::Timestamp;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::{
    gaps::{self, Gap, Placer, Step},
    shown::{Seen, Shown, TAG, Typed},
};
use crate::base::secrets::Veil;

/// A handler's value, with its Rust type erased.
pub trait Render: Send + Sync {
    /// Serialises it.
    fn to_json(&self) -> serde_json::Result<Value>;
}

impl<T: Serialize + Send + Sync> Render for T {
    fn to_json(&self) -> serde_json::Result<Value> {
        serde_json::to_value(self)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Secrets {
    Shown,
    Withheld,
}

pub struct Rendering {
    pub now: Timestamp,
    pub secrets: Secrets,
    /// Whether to find out the [`types`](Shown::types), which most answers have no use for.
    pub keeps_types: bool,
    /// How many characters of each long untrusted text to skip.
    pub text_offset: usize,
    pub veil: Veil,
    pub seen: Vec<Seen>,
    pub gaps: Vec<Gap>,
}

thread_local! {
    static CURRENT: RefCell<Option<Rendering>> = const { RefCell::new(None) };
}

impl Rendering {
    /// Runs `serialize` for the caller's eyes.
    pub fn run<E>(self, serialize: impl FnOnce() -> Result<Value, E>) -> Result<Shown, E> {
        let (keeps_types, _restore) = (self.keeps_types, Restore(CURRENT.replace(Some(self))));
        let mut json = serialize()?;
        let (records, mut gaps, veil) = CURRENT.take().map(|it| (it.seen, it.gaps, it.veil)).unwrap_or_default();
        if !gaps.is_empty() {
            let handles = records.iter().map(|seen| seen.handle.as_str()).collect();
            let mut placer = Placer { unplaced: &gaps, handles, at: Vec::new(), placed: Vec::new() };
            placer.place(&mut json, None, None);
            gaps = placer.placed;
        }
        for gap in &mut gaps {
            let keys =
                gap.place.iter_mut().filter_map(|step| if let Step::Field(key) = step { Some(key) } else { None });
            keys.chain(&mut gap.record).for_each(|text| *text = veil.hide(text).into_owned());
        }
        gaps.extend(veil.hide_in(&mut json).then(Gap::secret));
        Ok(Shown { records, gaps, ..if keeps_types { Shown::untagged(json) } else { json.into() } })
    }

    /// The entry by which an object tells of a gap in itself, if the caller is to see it.
    pub(super) fn gap(gap: Gap) -> Option<(&'static str, usize)> {
        Self::current(|rendering| {
            rendering.gaps.push(gap);
            (gaps::TAG.as_str(), rendering.gaps.len() - 1)
        })
    }

    /// The entry that an object of this type adds to itself, if types are being kept.
    pub fn tag(typed: Typed) -> Option<(&'static str, Typed)> {
        Self::current(|rendering| rendering.keeps_types.then_some((TAG.as_str(), typed))).flatten()
    }

    /// Runs `serialize` as if no rendering were under way, for a hash that the clock must not enter.
    pub fn suspend<T>(serialize: impl FnOnce() -> T) -> T {
        let _restore = Restore(CURRENT.take());
        serialize()
    }

    pub fn current<T>(read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        CURRENT.with_borrow_mut(|rendering| rendering.as_mut().map(read))
    }
}

/// JSON in which objects were [tagged by hand](Typed::tag), since it comes from no Rust value.
pub struct Tagged(pub Value);

impl Serialize for Tagged {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match Rendering::current(|rendering| rendering.keeps_types) {
            Some(true) => self.0.serialize(serializer),
            _ => Shown::untagged(self.0.clone()).json.serialize(serializer),
        }
    }
}

/// It stands in place of the value that is left out.
impl Serialize for Gap {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Rendering::gap(self.clone()))
    }
}

impl Gap {
    /// Serialises `value`, which has this gap in it.
    pub fn around<S: Serializer>(self, value: &Value, serializer: S) -> Result<S::Ok, S::Error> {
        match Rendering::gap(self) {
            Some((key, tag)) => serializer.collect_map([(key, &Value::from(tag)), (gaps::WRAPPED, value)]),
            None => value.serialize(serializer),
        }
    }
}

struct Restore(Option<Rendering>);

impl Drop for Restore {
    fn drop(&mut self) {
        CURRENT.set(self.0.take());
    }
}
