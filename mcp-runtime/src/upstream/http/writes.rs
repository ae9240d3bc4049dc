//! A bound write: whether it is known to have happened, and what it has made.

use mcp_contract::{Effect, Shape, template};
use percent_encoding::percent_decode_str;
use reqwest::{StatusCode, Url, header};
use serde_json::{Value, json};

use super::{
    client::{Api, Intent, Response},
    document,
    handler::Run,
    jobs::{Job, Progress},
    outcome,
    request::Request,
};
use crate::{
    api::{Answer, Body, Error, Loaded, Render, Result, Subject},
    upstream::{
        failures,
        projection::{records, shown::Record},
    },
};

impl Run<'_> {
    pub async fn write(&self, api: &Api, request: Request) -> Result<Answer> {
        let Self { upstreams, binding, sender, .. } = *self;
        let (response, job) =
            (self.send(&request).await?, Job { upstreams, api, binding, values: &self.values, sender });
        let awaited = binding.wait.as_ref().and_then(|wait| Some((wait, job.address(wait, &response)?)));
        let (is_awaited, is_accepted) = (awaited.is_some(), response.status == StatusCode::ACCEPTED);
        if let Some(reason) = self.doubt(&response, is_awaited || is_accepted).await {
            tracing::warn!(tool = self.contract.name(), reason, "a write is not known to have succeeded");
            let said = outcome::words(&response).filter(|_| response.document().is_ok_and(document::tells_of_failure));
            return Err(Error { said, ..failures::outcome_unknown("The API", &reason) });
        }
        let progress = match awaited {
            Some((wait, url)) => job.follow(wait, url, request, response).await?,
            None if is_accepted => Progress::Pending(response),
            None => Progress::Done(response),
        };
        Ok(match progress {
            Progress::Pending(response) => {
                let body = self.output(&response).unwrap_or(Err(String::new())).unwrap_or_else(Body::Unreadable);
                Answer { is_pending: true, ..body.into() }
            }
            Progress::Done(response) => {
                let body = self.result(&response, is_awaited).await.unwrap_or_else(|reason| {
                    tracing::warn!(
                        tool = self.contract.name(),
                        reason,
                        "a write succeeded, but its result cannot be shown"
                    );
                    Body::Unreadable(reason)
                });
                Answer { blocks: self.blocks(&response), ..body.into() }
            }
        })
    }

    async fn send(&self, request: &Request) -> Result<Response> {
        let (revision, mut guarded) = (self.target().and_then(|target| target.if_match.clone()), request.clone());
        guarded.headers.extend(revision.clone().map(|revision| ("if-match".to_owned(), revision)));
        let mut exchange = self.fetch(guarded, Intent::Write).await?;
        // Some APIs ask for their weak ETag, and others rightly hold that it matches nothing.
        let is_refused = !exchange.may_have_run && exchange.response.as_ref().is_ok_and(|it| it.status == 412);
        if is_refused && revision.is_some_and(|revision| revision.starts_with("W/")) && self.is_unchanged().await {
            exchange = self.fetch(request.clone(), Intent::Write).await?;
        }
        self.success(exchange, Intent::Write)
    }

    async fn reload(&self, entity: &str, handle: &str) -> Option<Record> {
        self.upstreams.load(entity, handle, self.sender).await.ok().flatten()
    }

    async fn is_unchanged(&self) -> bool {
        let Some(target) = self.target() else { return false };
        self.reload(&target.entity, &target.handle).await.is_some_and(|present| present.version == target.version)
    }

    /// Why a write is not known to have succeeded, though its status says so.
    async fn doubt(&self, response: &Response, is_job: bool) -> Option<String> {
        let Self { binding, contract, .. } = *self;
        let created = contract.guards.create.as_ref().map(|create| Shape::Entity(create.entity.clone()));
        let expected = binding.output.as_ref().or(created.as_ref()).filter(|shape| !is_job && !shows_anything(shape));
        let document = match response.document() {
            _ if response.is_stray_page(binding) => return Some(document::WEB_PAGE.to_owned()),
            // No sign-in page or error comes with this status.
            _ if response.status == StatusCode::CREATED => return None,
            // A body that is too large or cut off could have held the binding's `failure`.
            Err(reason) if response.body.is_err() => return binding.failure.as_ref().and(Some(reason)),
            Err(reason) if expected.is_some() => return Some(reason),
            document => document.unwrap_or(&Value::Bool(false)),
        };
        if document.is_null() || *document == json!({}) || document::tells_of_success(document) {
            return None;
        }
        let fits = |shape: &Shape| document::fitting(&self.projector(response), binding, document, shape).is_ok();
        let is_declared = |field: &&str| matches!(expected, Some(Shape::Object(fields)) if fields.contains_key(*field));
        let has_failed = match &document::signs_of_failure(document)[..] {
            // Beside the declared result, a list of errors is a list of warnings.
            ["error" | "errors"] if expected.is_some_and(fits) => false,
            signs => !signs.iter().all(is_declared),
        };
        let is_strange = match (expected, self.target()) {
            _ if has_failed => return Some("its response tells of a failure".to_owned()),
            _ if is_job => false,
            (Some(shape), _) => !fits(shape) && self.created(response).is_none(),
            (None, Some(target)) if self.is_record(response, document, &target.entity) => false,
            (None, Some(target)) if self.should_change(target) => self.is_unchanged().await,
            (None, _) => binding.wait.as_ref().is_some_and(|wait| wait.path.is_some()),
        };
        is_strange.then(|| document::FITS_NOTHING.to_owned())
    }

    /// It may stand where the entity's own request would have it.
    fn is_record(&self, response: &Response, document: &Value, entity: &str) -> bool {
        let load = self.upstreams.records.get(entity).and_then(|shape| shape.load.as_ref());
        let (projector, shape) = (self.projector(response), Shape::Entity(entity.to_owned()));
        load.into_iter().chain([self.binding]).any(|it| document::fitting(&projector, it, document, &shape).is_ok())
    }

    /// Whether the target would show that the write has happened.
    fn should_change(&self, target: &Record) -> bool {
        let differs = |name: &str, old: Value| {
            let old = old.get("untrusted_text").unwrap_or(&old);
            self.arguments.get(name).is_some_and(|new| new != old)
        };
        let is_update = self.contract.guards.target.as_ref().is_some_and(|target| target.version.is_some());
        self.binding.method == "DELETE" && self.contract.effect == Effect::Delete && self.is_at_own_path(target)
            || is_update && target.fields.iter().any(|(name, old)| differs(name, old.to_json().unwrap_or_default()))
    }

    fn is_at_own_path(&self, target: &Record) -> bool {
        let load = self.upstreams.records.get(&target.entity).and_then(|shape| shape.load.as_ref());
        load.is_some_and(|load| load.path.split('/').count() == self.binding.path.split('/').count())
    }

    /// With `is_job`, the response describes a job, and not what the job has made.
    async fn result(&self, response: &Response, is_job: bool) -> Result<Body, String> {
        if let Some(output) = self.output(response) {
            return output;
        }
        match (&self.scope.subject, self.target(), &self.contract.guards.create) {
            (Subject::Records { .. }, ..) if self.contract.effect == Effect::Delete => Ok(Body::Nothing),
            // A write may answer with anything, such as the comment that it added. So its target is read again.
            (_, Some(target), _) => match self.reload(&target.entity, &target.handle).await {
                Some(record) => Ok(Body::Record(record.into())),
                None => Err("the record could not be read again".to_owned()),
            },
            (Subject::Records { handles, .. }, ..) => Ok(Body::Record(records::bare(handles.concat()))),
            (_, _, Some(create)) => {
                let handle = match is_job && self.binding.result.is_none() {
                    true => self.handle_at(&create.entity, &response.url),
                    false => self.created(response),
                };
                let handle = handle.ok_or("the API's response does not name the new record")?;
                self.new_record(&create.entity, handle, response).await.map(Body::Record)
            }
            _ => Ok(Body::Output(Box::new(json!({})))),
        }
    }

    /// A response that lacks some of the new record may hold little but its id, so the record is then loaded.
    async fn new_record(&self, entity: &str, handle: String, response: &Response) -> Result<Loaded, String> {
        let Some(Shape::Object(declared)) = self.upstreams.records.get(entity).and_then(|it| it.fields.as_ref()) else {
            return Ok(records::bare(handle));
        };
        let is_whole = |it: &Record| it.fields.len() == declared.len() && !it.fields.iter().any(|(_, it)| it.has_gap());
        let record = match self.record(entity, response) {
            Ok(record) if is_whole(&record) => Some(record),
            partial => self.reload(entity, &handle).await.or(partial.ok()),
        };
        record.map(Loaded::from).ok_or_else(|| "the new record could not be read".to_owned())
    }

    /// The handle of the record that a `creates` has made: from the response's body, or else from its `Location`.
    fn created(&self, response: &Response) -> Option<String> {
        let (entity, projector) = (&self.contract.guards.create.as_ref()?.entity, self.projector(response));
        let value = response.document().and_then(|document| document::result(self.binding, document)).ok();
        // A bare text is as likely to be "Created" as an id, unless the binding says where the id is.
        let value = value.filter(|it| !it.is_string() || self.binding.result.is_some());
        value.and_then(|value| projector.handle(entity, value).ok()).or_else(|| {
            self.handle_at(entity, &response.url.join(response.headers.get(header::LOCATION)?.to_str().ok()?).ok()?)
        })
    }

    /// The handle of the record whose loader would ask for `url`.
    fn handle_at(&self, entity: &str, url: &Url) -> Option<String> {
        let template = &self.upstreams.records.get(entity)?.load.as_ref()?.path;
        let mut segments = url.path().trim_end_matches('/').rsplit('/');
        let part = |own: &str| match (template::sole_placeholder(own), segments.next()) {
            (Some(name), Some(text)) => {
                Some(Some((name.to_owned(), percent_decode_str(text).decode_utf8().ok()?.into())))
            }
            (_, text) => (text == Some(own)).then_some(None),
        };
        let parts: Vec<_> = template.split('/').filter(|it| !it.is_empty()).rev().map(part).collect::<Option<_>>()?;
        self.upstreams.handle_of(entity, &parts.into_iter().flatten().collect())
    }
}

/// Whether any body at all fits it.
fn shows_anything(shape: &Shape) -> bool {
    match shape {
        Shape::Json | Shape::UntrustedJson(_) => true,
        Shape::Object(fields) => {
            fields.values().all(|it| matches!(it, Shape::From(..) | Shape::Optional(_)) && shows_anything(it))
        }
        Shape::From(place, inner) => place == "." && shows_anything(inner),
        Shape::Optional(inner) => matches!(**inner, Shape::From(..)) && shows_anything(inner),
        _ => false,
    }
}
