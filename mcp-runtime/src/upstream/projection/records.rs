//! An API's records as entities: their handles and their versions.

use std::borrow::Cow;

use mcp_contract::{ETAG, RecordShape, Shape};
use serde_json::Value;

use super::{
    Fitted, Misfit, Projector,
    shown::{Record, Shown},
};
use crate::{
    api::{Loaded, Render, Rendering, version_of},
    base::digest,
    upstream::values::{as_text, at, is_integer},
};

/// What only the response to a record's own request says of it.
pub struct Own<'a> {
    pub handle: &'a str,
    pub etag: Option<&'a str>,
}

impl Projector<'_> {
    /// `value` is a record, or its id if that has one part.
    pub fn handle(&self, entity: &str, value: &Value) -> Fitted<String> {
        let shape = self.upstreams.records.get(entity).ok_or_else(Misfit::here)?;
        let part = |name: &str, part: &Shape| {
            let own = match part {
                _ if !value.is_object() && shape.id.len() <= 1 => Some(Cow::Borrowed(value)),
                Shape::From(place, _) => self.find(value, place),
                _ => value.get(name).map(Cow::Borrowed),
            };
            let text = |found: &Value| {
                if is_integer(part) {
                    return self.integer(found).map(|number| number.to_string());
                }
                let Ok(Shown::Json(text)) = self.fit(found, &Shape::String) else { return None };
                Some(as_text(&text))
            };
            let given = || text(self.context.get(name).filter(|_| shape.id.len() > 1)?);
            own.and_then(|own| text(&own)).or_else(given).filter(|it| !it.is_empty()).ok_or_else(|| Misfit::at(name))
        };
        let parts: Vec<_> = shape.id.iter().map(|(name, shape)| part(name, shape)).collect::<Fitted<_>>()?;
        let handle = match &parts[..] {
            [] => part("id", &Shape::String)?,
            [sole] => format!("{}{sole}", shape.prefix),
            _ => {
                shape.prefix.clone()
                    + &parts.iter().map(|it| it.replace('%', "%25").replace(':', "%3A")).collect::<Vec<_>>().join(":")
            }
        };
        let unprefixed = "does not begin with the entity's `prefix`, so the spec must give the entity an `id`";
        Some(handle).filter(|it| it.starts_with(&shape.prefix)).ok_or_else(|| Misfit::at("id").because(unprefixed))
    }

    /// A record, or only its handle if the entity has no fields.
    pub fn item(&self, entity: &str, value: &Value) -> Fitted<Loaded> {
        match self.upstreams.records.get(entity).is_some_and(|shape| shape.fields.is_some()) {
            true => self.record(entity, value, None).map(Loaded::from),
            false => self.handle(entity, value).map(bare),
        }
    }

    pub fn record(&self, entity: &str, value: &Value, own: Option<Own<'_>>) -> Fitted<Record> {
        let shape @ RecordShape { fields: Some(fields), .. } =
            self.upstreams.records.get(entity).ok_or_else(Misfit::here)?
        else {
            return Err(Misfit::here());
        };
        let Shown::Object(fields) = self.fit(value, fields)? else { return Err(Misfit::here()) };
        let handle = match (self.handle(entity, value), &own) {
            (Ok(handle), Some(own)) if handle.eq_ignore_ascii_case(own.handle) => handle,
            (_, Some(own)) => own.handle.to_owned(),
            (handle, None) => handle?,
        };
        let shown = Rendering::suspend(|| Shown::Object(fields.clone()).to_json()).map_err(|_| Misfit::here())?;
        let of_fields = version_of(entity, &handle, &digest::canonical(shown));
        let if_match = match shape.revision.as_deref() {
            Some(ETAG) => own.and_then(|own| own.etag).map(str::to_owned),
            Some(path) => {
                at(value, path).filter(|it| !it.is_null()).map(|it| format!("\"{}\"", as_text(it).trim_matches('"')))
            }
            None => None,
        };
        // A revision alone could miss an edit, if it is a time that counts whole seconds.
        let version = if_match.as_ref().map_or(of_fields.clone(), |revision| version_of(revision, &handle, &of_fields));
        let unrevised = (shape.revision.as_deref() == Some(ETAG)).then_some(of_fields);
        Ok(Record {
            entity: entity.to_owned(),
            keys: shape.keys.clone(),
            handle,
            version,
            unrevised,
            fields,
            if_match,
            url: None,
        })
    }
}

pub fn bare(handle: String) -> Loaded {
    Loaded {
        presented: Box::new(handle.clone()),
        handle,
        version: String::new(),
        unrevised: None,
        record: Box::new(()),
    }
}
