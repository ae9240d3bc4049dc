//! An API's records as entities: their handles, their versions, and the request that loads one.

use std::{borrow::Cow, sync::Arc};

use futures_util::future::try_join_all;
use mcp_contract::{ETAG, RecordShape, Shape};
use percent_encoding::percent_decode_str;
use reqwest::{Url, header};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{
    Upstreams,
    client::{Intent, Sender},
    outcome,
    projection::{Fitted, Misfit, Projector, Shown, at},
    request::Request,
    values::as_text,
};
use crate::{
    JsonObject,
    api::{Cause, Frame, Loaded, Loader, Pending, Render, Rendering, Result, Seen, Typed, version_of},
    base::digest,
};

#[derive(Clone)]
pub struct Record {
    entity: String,
    keys: [String; 2],
    handle: String,
    version: String,
    unrevised: Option<String>,
    pub fields: Vec<(String, Shown)>,
    /// What a write to it carries as `If-Match`.
    pub if_match: Option<String>,
    /// Where it was loaded from.
    pub url: Option<Url>,
}

/// What only the response to a record's own request says of it.
pub struct Own<'a> {
    handle: &'a str,
    etag: Option<&'a str>,
}

pub struct HttpLoader {
    pub upstreams: Arc<Upstreams>,
    pub entity: String,
}

impl Loader for HttpLoader {
    fn load<'a>(&'a self, frame: Frame<'a>, handles: Vec<String>) -> Pending<'a, Vec<Loaded>> {
        let sender = Sender::from(&frame);
        Box::pin(async move {
            let records = try_join_all(handles.iter().map(|handle| self.upstreams.load(&self.entity, handle, sender)));
            Ok(records.await?.into_iter().flatten().map(Loaded::from).collect())
        })
    }
}

impl Upstreams {
    /// The parts of the id that a handle spells, by name.
    pub(super) fn id_of(&self, entity: &str, handle: &str) -> Option<JsonObject> {
        let shape = self.records.get(entity)?;
        if shape.id.is_empty() {
            return Some(JsonObject::from_iter([("id".to_owned(), handle.into())]));
        }
        let text = handle.strip_prefix(&shape.prefix)?;
        let texts: Vec<_> = match shape.id.len() {
            1 => vec![text.into()],
            _ => text.split(':').map(|part| percent_decode_str(part).decode_utf8().ok()).collect::<Option<_>>()?,
        };
        let part = |((name, shape), text): ((&String, &Shape), &str)| match is_integer(shape) {
            // One record must not have several handles, such as `7` and `+07`.
            true => Some((name.clone(), text.parse::<i64>().ok().filter(|it| it.to_string() == text)?.into())),
            false => Some((name.clone(), text.into())),
        };
        (texts.len() == shape.id.len())
            .then(|| shape.id.iter().zip(texts.iter().map(AsRef::as_ref)).map(part).collect())?
    }

    /// `None` if there is no such record, or if the entity has no `load`.
    pub(super) async fn load(&self, entity: &str, handle: &str, sender: Sender<'_>) -> Result<Option<Record>> {
        let binding = self.records.get(entity).and_then(|shape| shape.load.as_ref());
        let Some((binding, id)) = binding.zip(self.id_of(entity, handle)) else { return Ok(None) };
        let (api, values) = (self.api(&binding.upstream)?, self.values(sender.caller, id)?);
        let request = match Request::new(api, binding, &values, &JsonObject::new()) {
            // An id that cannot stand in a path is no record's.
            Err(error) if matches!(*error.cause, Cause::Refusal(_)) => return Ok(None),
            request => request?,
        };
        let (url, exchange) = (request.url.clone(), api.exchange(request, sender, Intent::Read).await?);
        if exchange.response.as_ref().is_ok_and(|response| matches!(response.status.as_u16(), 404 | 410)) {
            return Ok(None);
        }
        let response = outcome::success(exchange, Intent::Read, |_| None)?;
        let own = Own { handle, etag: response.headers.get(header::ETAG).and_then(|etag| etag.to_str().ok()) };
        let record = response.document(binding).and_then(|document| {
            let projector = Projector::new(self, &response.headers, &values.arguments);
            Ok(projector.record(entity, outcome::result(binding, &document)?, Some(own))?)
        });
        Ok(Some(Record { url: Some(url), ..record.map_err(|reason| outcome::unusable(&reason))? }))
    }
}

fn is_integer(shape: &Shape) -> bool {
    matches!(shape, Shape::Integer) || matches!(shape, Shape::From(_, inner) if is_integer(inner))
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

impl From<Record> for Loaded {
    fn from(record: Record) -> Self {
        let (handle, version, unrevised) = (record.handle.clone(), record.version.clone(), record.unrevised.clone());
        Self { handle, version, unrevised, presented: Box::new(record.clone()), record: Box::new(record) }
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { entity, handle, version, keys, .. } = self;
        Rendering::current(|it| {
            it.seen.push(Seen { entity: entity.clone(), handle: handle.clone(), version: version.clone() })
        });
        let identity = [handle, version].map(|text| Shown::Json(text.as_str().into()));
        let tag = Rendering::tag(Typed::Record).map(|(key, tag)| (key.to_owned(), Shown::Json(json!(tag))));
        let fields = self.fields.iter().chain(&tag).map(|(name, field)| (name, field));
        serializer.collect_map(keys.iter().zip(&identity).chain(fields))
    }
}
