//! An API's records as entities: their handles and their versions.

use mcp_contract::{ETAG, RecordShape, Shape, template};
use serde_json::Value;

use super::{
    Fitted, Misfit, OTHER_TYPE, Projector,
    shown::{Record, Shown},
};
use crate::{
    api::{Loaded, Render, Rendering, version_of},
    base::digest,
    upstream::values::{as_text, at, is_integer, spell_handle},
};

const NO_ID: Misfit = Misfit("It has no id of the form that the entity declares.");

/// What only the response to a record's own request says of it.
pub struct Own<'a> {
    pub handle: &'a str,
    pub etag: Option<&'a str>,
}

impl Projector<'_> {
    /// `value` is a record, or the one part of its id that the request does not give.
    pub fn handle(&self, entity: &str, value: &Value) -> Fitted<String> {
        let shape = self.upstreams.records.get(entity).ok_or(NO_ID)?;
        let of_path = self.parts_in_path(shape);
        let argument = |name: &str| self.request?.1.arguments.get(name).filter(|_| shape.id.len() > 1).cloned();
        let mut bare = Some(value).filter(|value| !value.is_object());
        let mut part = |((name, part), own): ((&str, &Shape), Option<String>)| {
            let text = |value: &Value| self.part(value, part);
            match of_path.iter().find(|(known, _)| *known == name).and_then(|(_, value)| text(value)) {
                // A field that the spec names for this part may spell it in the API's own letter case.
                Some(given) => own
                    .filter(|own| matches!(part, Shape::From(..)) && own.eq_ignore_ascii_case(&given))
                    .or(Some(given)),
                None => own.or_else(|| text(&argument(name)?)).or_else(|| text(bare.take()?)),
            }
        };
        let parts: Option<Vec<_>> = declared_parts(shape).zip(self.own_parts(shape, value)).map(&mut part).collect();
        let handle = spell_handle(shape, &parts.ok_or(NO_ID)?);
        let unprefixed =
            Misfit("Its id does not begin with the entity's `prefix`, so the spec must give the entity an `id`.");
        Some(handle).filter(|it| it.starts_with(&shape.prefix)).ok_or(unprefixed)
    }

    /// Each part of its id that the record itself holds.
    pub(super) fn own_parts(&self, shape: &RecordShape, record: &Value) -> impl Iterator<Item = Option<String>> {
        declared_parts(shape).map(move |(name, part)| {
            self.part(&*self.field(record, name, part).0.filter(|_| record.is_object())?, part)
        })
    }

    fn part(&self, value: &Value, shape: &Shape) -> Option<String> {
        match is_integer(shape) {
            true => self.integer(value).map(|number| number.to_string()),
            // An id that has been cleaned could be another record's.
            false => match self.fit(value, &Shape::String) {
                Ok(Shown::Json(text)) => Some(as_text(&text)).filter(|text| !text.is_empty()),
                _ => None,
            },
        }
    }

    /// The parts of an id that the request's path has where the loader's path has them, as `/buckets/hr/records` has the
    /// bucket. A path that names a whole record, as `/repos/ada/shop/forks` does, leads to other records than that one.
    fn parts_in_path<'s>(&self, shape: &'s RecordShape) -> Vec<(&'s str, Value)> {
        let Some((path, values)) = self.request.filter(|_| !self.is_in_record.get()) else { return Vec::new() };
        let part = |name: &str| shape.id.get_key_value(name).map(|(name, _)| name.as_str());
        let parts: Vec<_> = match &shape.load {
            Some(load) => {
                let pairs = load.path.split('/').zip(path.split('/')).map_while(|(own, asked)| {
                    match (template::sole_placeholder(own).and_then(part), template::sole_placeholder(asked)) {
                        (Some(part), Some(name)) => Some(Some((part, values.get(name)?))),
                        _ => (own == asked).then_some(None),
                    }
                });
                pairs.flatten().collect()
            }
            None => template::placeholders(path).filter_map(|name| Some((part(name)?, values.get(name)?))).collect(),
        };
        if parts.len() < shape.id.len() { parts } else { Vec::new() }
    }

    /// A record, or only its handle if the entity has no fields.
    pub fn item(&self, entity: &str, value: &Value) -> Fitted<Loaded> {
        match self.upstreams.records.get(entity).is_some_and(|shape| shape.fields.is_some()) {
            true => self.record(entity, value, None).map(Loaded::from),
            false => self.handle(entity, value).map(bare),
        }
    }

    pub fn record(&self, entity: &str, value: &Value, own: Option<Own<'_>>) -> Fitted<Record> {
        let shape @ RecordShape { fields: Some(fields), .. } = self.upstreams.records.get(entity).ok_or(OTHER_TYPE)?
        else {
            return Err(OTHER_TYPE);
        };
        let was_in_record = self.is_in_record.replace(true);
        let fields = self.fit(value, fields);
        self.is_in_record.set(was_in_record);
        let Shown::Object(fields) = fields? else { return Err(OTHER_TYPE) };
        let shown = Rendering::suspend(|| Shown::Object(fields.clone()).to_json()).map_err(|_| OTHER_TYPE)?;
        let shown = digest::canonical(shown);
        let handle = match (self.handle(entity, value), &own) {
            (Ok(handle), Some(own)) if handle.eq_ignore_ascii_case(own.handle) => handle,
            (_, Some(own)) => own.handle.to_owned(),
            // Nobody sees it, but paging tells records apart by it.
            (Err(_), None) if shape.keys.is_none() => digest::of(&[&shown]),
            (handle, None) => handle?,
        };
        let of_fields = version_of(entity, &handle, &shown);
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
            source: None,
        })
    }
}

/// Without an `id`, the handle is the API's own `id` as it stands.
fn declared_parts(shape: &RecordShape) -> impl Iterator<Item = (&str, &Shape)> {
    let whole = shape.id.is_empty().then_some(("id", &Shape::String));
    shape.id.iter().map(|(name, part)| (name.as_str(), part)).chain(whole)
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
