//! Serde helpers that generated types name.

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{DeserializeOwned, Error as _},
};
use serde_json::Value;

use crate::api::{BRANCH_TAG, Cause, Error, Secret};

/// For `deserialize_with`: tells a null from an absent field.
pub fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// For `skip_serializing_if`: leaves a secret out of all but its one showing.
pub fn withheld(secret: &impl MaybeSecret) -> bool {
    Secret::is_withheld() || !secret.is_some()
}

/// The type of a `secret` field.
pub trait MaybeSecret {
    #[doc(hidden)]
    fn is_some(&self) -> bool;
}

impl MaybeSecret for Secret {
    fn is_some(&self) -> bool {
        true
    }
}

impl<T> MaybeSecret for Option<T> {
    fn is_some(&self) -> bool {
        Option::is_some(self)
    }
}

/// A declared error, from an enum that serialises as `{code, fields}`.
pub fn error(declared: impl Serialize + Send + Sync + 'static) -> Error {
    Cause::Declared(Box::new(declared)).into()
}

/// A value on its way into a variant of an `anyOf`.
pub struct Branch<'a>(&'a Value);

impl Branch<'_> {
    /// The variant, if the value is of its type.
    pub fn to<T: DeserializeOwned, Enum>(self, variant: fn(T) -> Enum) -> Option<Enum> {
        T::deserialize(self.0).ok().map(variant)
    }
}

/// Deserialises an `anyOf`. Types alone cannot tell which branch fits, so the engine tags each
/// value with the one whose schema did. An untagged value goes to the first that takes it.
pub fn any_of<'de, Enum, D: Deserializer<'de>>(
    deserializer: D,
    branches: &[fn(Branch<'_>) -> Option<Enum>],
) -> Result<Enum, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let chosen = match value.get(BRANCH_TAG).and_then(Value::as_u64) {
        Some(index) => branches.get(index as usize).and_then(|branch| branch(Branch(&value["value"]))),
        None => branches.iter().find_map(|branch| branch(Branch(&value))),
    };
    chosen.ok_or_else(|| D::Error::custom("the value fits no branch of its `anyOf`"))
}

/// Deserialises an `anyOf` with a `tag`. Its own field tells the branch, so the engine's is taken off.
pub fn tagged<'de, Enum, D: Deserializer<'de>>(
    deserializer: D,
    read: fn(Value) -> serde_json::Result<Enum>,
) -> Result<Enum, D::Error> {
    let mut value = Value::deserialize(deserializer)?;
    read(if value.get(BRANCH_TAG).is_some() { value["value"].take() } else { value }).map_err(D::Error::custom)
}
