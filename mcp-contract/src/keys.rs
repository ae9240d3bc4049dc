//! Declares the JSON objects of a contract.

/// Each struct refuses an unknown key, since it may be a guard that this release cannot enforce. A key marked
/// `= default` may be absent, and is left out of the file when it is false or empty.
macro_rules! keys {
    (in $case:literal; $($(#[$about:meta])* pub struct $name:ident {
        $($(#[$own:meta])* pub $key:ident: $ty:ty $(= $default:ident)?,)*
    })*) => {$(
        $(#[$about])*
        #[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(deny_unknown_fields, rename_all = $case)]
        pub struct $name {
            $($(#[$own])* $(#[serde($default, skip_serializing_if = "crate::keys::is_default")])? pub $key: $ty,)*
        }
    )*};
}
pub(crate) use keys;

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
