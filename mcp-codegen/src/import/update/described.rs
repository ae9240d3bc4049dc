//! A part of an API's response, as an import has described it.

use serde_json::Value;

use super::{Lock, fields};

#[derive(Clone, Copy)]
pub struct Described<'a> {
    lock: &'a Lock,
    fields: &'a Value,
    item: Option<&'a Value>,
    branches: &'a [Value],
}

impl<'a> Described<'a> {
    /// `output` is the name of a type or a map of fields, of which one may hold the whole response.
    pub fn of_output(lock: &'a Lock, output: &'a Value) -> Self {
        let whole = fields(output).find(|field| source(*field) == ".").map(|(_, field)| field);
        let ty = whole.or(output.is_string().then_some(output));
        ty.map_or(Self { lock, fields: output, item: None, branches: &[] }, |ty| Self::of(lock, ty))
    }

    fn of(lock: &'a Lock, ty: &'a Value) -> Self {
        let ty = type_name(ty).and_then(|name| lock.get("types", name)).unwrap_or(ty);
        let branches = ty["anyOf"].as_array().map_or(&[][..], Vec::as_slice);
        Self { lock, fields: &ty["properties"], item: ty.get("items"), branches }
    }

    /// Where a path leads, by the rules that the runtime has for a response.
    pub fn at(self, path: &str) -> Option<Self> {
        let step = |holder: Self, key: &str| holder.field(key).or_else(|| key.parse::<i64>().ok().and(holder.item()));
        if path == "." { Some(self) } else { self.field(path).or_else(|| path.split('.').try_fold(self, step)) }
    }

    pub fn item(self) -> Option<Self> {
        self.choices().find_map(|choice| choice.item).map(|item| Self::of(self.lock, item))
    }

    fn field(self, key: &str) -> Option<Self> {
        let (_, field) = self.choices().flat_map(|choice| fields(choice.fields)).find(|field| source(*field) == key)?;
        Some(Self::of(self.lock, field))
    }

    /// A union has whatever one of its branches has.
    fn choices(self) -> impl Iterator<Item = Self> {
        [self].into_iter().chain(self.branches.iter().map(move |branch| Self::of(self.lock, branch)))
    }

    /// The same wherever one named type is reached, so that a walk through types that name each other ends.
    pub fn identity(self) -> (*const Value, Option<*const Value>, *const Value) {
        (self.fields, self.item.map(std::ptr::from_ref), self.branches.as_ptr())
    }
}

/// The path of a result's field within the object that holds it.
pub fn source<'a>((name, field): (&'a String, &'a Value)) -> &'a str {
    field["from"].as_str().unwrap_or(name)
}

/// `None` for a built-in type.
pub fn type_name(ty: &Value) -> Option<&str> {
    ty.as_str().or(ty["type"].as_str()).filter(|name| name.starts_with(char::is_uppercase))
}
