//! The handler of a tool that has an `http` binding.

use std::sync::Arc;

use mcp_contract::{Binding, Block as BlockKind, Contract, Effect, Shape, Storage, template};
use percent_encoding::percent_decode_str;
use reqwest::{Method, StatusCode, header};
use serde_json::{Value, json};

use super::{
    client::{Api, Exchange, Intent, Response, Sender},
    document,
    jobs::{Job, Progress},
    outcome,
    paging::Lister,
    request::Request,
};
use crate::{
    JsonObject,
    api::{
        Answer, AnyValue, Block, Body, Cause, Error, Frame, Loaded, Pending, Result, Scope, Signature, Subject,
        ToolHandler,
    },
    base::ServerError,
    upstream::{
        Upstreams, failures,
        projection::{
            Projector,
            records::{self, Own},
            shown::{Record, Shown},
        },
        values::{Reader, Values},
    },
};

pub struct HttpHandler {
    upstreams: Arc<Upstreams>,
    signature: Signature,
}

/// One call of the tool.
struct Run<'a> {
    upstreams: &'a Upstreams,
    contract: &'a Contract,
    binding: &'a Binding,
    scope: &'a Scope,
    arguments: &'a Value,
    values: Values<'a>,
    sender: Sender<'a>,
}

impl HttpHandler {
    pub fn new(upstreams: Arc<Upstreams>, contract: &Contract) -> Result<Self, ServerError> {
        let is_bound = contract.http.as_ref().is_some_and(|binding| upstreams.declared.contains_key(&binding.upstream));
        if !is_bound || contract.guards.batch.is_some() || contract.storage == Some(Storage::Shared) {
            return Err(ServerError(format!("cannot serve `{}`: no upstream can serve its contract", contract.name())));
        }
        Ok(Self { upstreams, signature: Signature::of(contract) })
    }

    fn begin<'a>(&'a self, frame: &Frame<'a>, reader: Reader) -> Result<Run<'a>> {
        let (upstreams, contract) = (&*self.upstreams, &*frame.dialogue.contract);
        let binding = contract.http.as_ref().ok_or_else(|| Error::defect("the contract has no binding"))?;
        let values = upstreams.values_of_call(&binding.input, frame, reader)?;
        Ok(Run {
            upstreams,
            contract,
            binding,
            scope: frame.scope,
            arguments: frame.arguments,
            values,
            sender: frame.into(),
        })
    }
}

impl ToolHandler for HttpHandler {
    fn signature(&self) -> Signature {
        self.signature
    }

    fn uses_database(&self) -> bool {
        false
    }

    fn request(&self, frame: Frame<'_>) -> Result<Option<Value>> {
        let run = self.begin(&frame, Reader::Caller)?;
        let if_match = run.target().and_then(|target| target.if_match.as_deref());
        Request::shown(&run.upstreams.api(&run.binding.upstream)?.base, run.binding, &run.values, if_match).map(Some)
    }

    fn run<'a>(&'a self, frame: Frame<'a>, _: AnyValue) -> Pending<'a, Answer> {
        let run = self.begin(&frame, Reader::Upstream);
        Box::pin(async move { run?.answer().await })
    }
}

impl Run<'_> {
    fn target(&self) -> Option<&Record> {
        self.scope.subject_records().first()?.record.downcast_ref()
    }

    async fn answer(self) -> Result<Answer> {
        let Self { upstreams, contract, binding, sender, .. } = self;
        if let (Subject::Page(page), Some(guard)) = (&self.scope.subject, &contract.guards.page) {
            let refused = |status| self.refused(status);
            let lister =
                Lister { upstreams, binding, values: &self.values, entity: &guard.entity, sender, refused: &refused };
            return Ok(lister.page(page).await?.into());
        }
        let api = upstreams.api(&binding.upstream)?;
        let source = self.target().and_then(|target| target.source.as_deref());
        let request = Request::new(&api.base, binding, &self.values, &JsonObject::new(), source.map(|it| &it.1))?;
        if contract.effect != Effect::Read {
            return self.write(api, request).await;
        }
        let is_plain = binding.output.is_none() && binding.headers.is_empty() && binding.cookies.is_empty();
        let is_loader = is_plain && request.method == Method::GET && source.is_some_and(|it| it.0 == request.url);
        // The guards have just made this very request.
        if let Some(target) = self.target().filter(|_| is_loader) {
            return Ok(Body::Record(target.clone().into()).into());
        }
        let response = self.success(api.exchange(request, sender, Intent::Read).await?, Intent::Read)?;
        let body = self.of_read(&response).map_err(|reason| outcome::unusable(&reason))?;
        Ok(Answer { blocks: self.blocks(&response), ..body.into() })
    }

    fn success(&self, exchange: Exchange, intent: Intent) -> Result<Response> {
        outcome::success(exchange.judged_by(self.binding), intent, |status| self.refused(status))
    }

    async fn write(&self, api: &Api, request: Request) -> Result<Answer> {
        let (binding, sender, mut guarded) = (self.binding, self.sender, request.clone());
        let revision = self.target().and_then(|target| target.if_match.clone());
        guarded.headers.extend(revision.clone().map(|revision| ("if-match".to_owned(), revision)));
        let mut exchange = api.exchange(guarded, sender, Intent::Write).await?;
        // Some APIs ask for their weak ETag, and others rightly hold that it matches nothing.
        let is_refused = !exchange.may_have_run && exchange.response.as_ref().is_ok_and(|it| it.status == 412);
        if is_refused && revision.is_some_and(|revision| revision.starts_with("W/")) && self.is_unchanged().await {
            exchange = api.exchange(request.clone(), sender, Intent::Write).await?;
        }
        let response = self.success(exchange, Intent::Write)?;
        if let Some(reason) = self.doubt(&response) {
            tracing::warn!(tool = self.contract.name(), reason, "a write is not known to have succeeded");
            let said = outcome::words(&response)
                .filter(|_| response.document(binding).is_ok_and(|it| document::tells_of_failure(&it)));
            return Err(Error { said, ..failures::outcome_unknown("The API", &reason) });
        }
        let (response, is_pending) =
            match (Job { api, binding, values: &self.values, sender }).follow(request, response).await? {
                Progress::Done(response) => (response, false),
                Progress::Pending(response) => (response, true),
            };
        let body = match is_pending {
            true => self.output(&response).unwrap_or(Err(String::new())).unwrap_or_else(Body::Unreadable),
            false => self.of_write(&response).await.unwrap_or_else(|reason| {
                tracing::warn!(
                    tool = self.contract.name(),
                    reason,
                    "a write succeeded, but its result cannot be shown"
                );
                Body::Unreadable(reason)
            }),
        };
        Ok(Answer { blocks: self.blocks(&response), is_pending, ..body.into() })
    }

    async fn is_unchanged(&self) -> bool {
        let Some(target) = self.target() else { return false };
        self.reload(&target.entity, &target.handle).await.is_some_and(|present| present.version == target.version)
    }

    /// Why a write is not known to have succeeded, though its status says so.
    fn doubt(&self, response: &Response) -> Option<String> {
        let Self { binding, contract, .. } = *self;
        let created = contract.guards.create.as_ref().map(|create| Shape::Entity(create.entity.clone()));
        let is_job = response.status == StatusCode::ACCEPTED || binding.wait.is_some();
        let expected = binding.output.as_ref().or(created.as_ref()).filter(|shape| !is_job && !shows_anything(shape));
        let document = match response.document(binding) {
            _ if response.is_stray_page(binding) => return Some(document::WEB_PAGE.to_owned()),
            // A body that is too large or cut off could have held the binding's `failure`.
            Err(reason) => {
                return Some(reason)
                    .filter(|_| if response.body.is_ok() { expected.is_some() } else { binding.failure.is_some() });
            }
            Ok(document) => document,
        };
        let is_declared = |field: &str| matches!(expected, Some(Shape::Object(fields)) if fields.contains_key(field));
        let is_doubtful = match expected {
            _ if document::denial(&document).is_some_and(|field| !is_declared(field)) => true,
            Some(shape) => {
                let is_created = || !document::tells_of_failure(&document) && self.created(response).is_some();
                document::fitting(&self.projector(response), binding, &document, shape).is_err() && !is_created()
            }
            None => document::tells_of_failure(&document),
        };
        let reason = if document::tells_of_failure(&document) {
            "its response tells of a failure"
        } else {
            document::FITS_NOTHING
        };
        is_doubtful.then(|| reason.to_owned())
    }

    /// The spec's own word on a status comes first, and then what it means for the tool's target.
    fn refused(&self, status: u16) -> Option<Error> {
        let declared =
            |key: &str| Some(outcome::declared(self.binding.errors.get(key)?, self.contract, self.arguments));
        let of_target = || match (status, &self.scope.subject) {
            (412, Subject::Records { .. }) => Some(Error::conflict()),
            // A record that was just loaded is there, so the 404 is about something else.
            (404 | 410, Subject::Records { entity, handles }) if self.scope.subject_records().is_empty() => {
                Some(Cause::NotFound { entity: entity.clone(), handles: handles.clone() }.into())
            }
            _ => None,
        };
        declared(&status.to_string()).or_else(of_target).or_else(|| declared("4XX").filter(|_| status != 429))
    }

    fn projector<'a>(&'a self, response: &'a Response) -> Projector<'a> {
        Projector::new(self.upstreams, &response.headers, Some((&self.binding.path, &self.values)))
    }

    async fn reload(&self, entity: &str, handle: &str) -> Option<Record> {
        self.upstreams.load(entity, handle, self.sender).await.ok().flatten()
    }

    /// `None` if the tool declares no `output`.
    fn output(&self, response: &Response) -> Option<Result<Body, String>> {
        let (shape, projector) = (self.binding.output.as_ref()?, self.projector(response));
        Some(response.document(self.binding).and_then(|document| {
            let value = document::fitting(&projector, self.binding, &document, shape)?;
            Ok(Body::Output(Box::new(match shape {
                Shape::Json => Shown::of_any(value.clone()),
                _ => projector.output(value, shape).map_err(|_| document::FITS_NOTHING)?,
            })))
        }))
    }

    fn record(&self, entity: &str, response: &Response) -> Result<Record, String> {
        let (document, projector) = (response.document(self.binding)?, self.projector(response));
        let value = document::fitting(&projector, self.binding, &document, &Shape::Entity(entity.to_owned()))?;
        let own = self.target().map(|target| Own { handle: &target.handle, etag: None });
        projector.record(entity, value, own).map_err(|_| document::FITS_NOTHING.to_owned())
    }

    fn of_read(&self, response: &Response) -> Result<Body, String> {
        self.output(response).unwrap_or_else(|| match (self.target(), self.scope.subject_handles()) {
            // It may be the same record in another language, so it has the version that a write is compared with.
            (Some(target), _) => Ok(Body::Record(
                Record { fields: self.record(&target.entity, response)?.fields, ..target.clone() }.into(),
            )),
            _ if response.is_stray_page(self.binding) => Err(document::WEB_PAGE.to_owned()),
            (None, [handle]) => Ok(Body::Record(records::bare(handle.clone()))),
            (None, _) => Ok(Body::Output(Box::new(json!({})))),
        })
    }

    async fn of_write(&self, response: &Response) -> Result<Body, String> {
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
            (_, _, Some(create)) => self.of_create(&create.entity, response).await.map(Body::Record),
            _ => Ok(Body::Output(Box::new(json!({})))),
        }
    }

    /// A response that lacks some of the new record may hold little but its id, so the record is then loaded.
    async fn of_create(&self, entity: &str, response: &Response) -> Result<Loaded, String> {
        let handle = self.created(response).ok_or("the API's response does not name the new record")?;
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
        let document = response.document(self.binding).unwrap_or_default();
        // A bare text is as likely to be "Created" as an id, unless the binding says where the id is.
        let value = document::result(self.binding, &document)
            .ok()
            .filter(|it| !it.is_string() || self.binding.result.is_some());
        value.and_then(|value| projector.handle(entity, value).ok()).or_else(|| {
            let location = response.url.join(response.headers.get(header::LOCATION)?.to_str().ok()?).ok()?;
            let template = &self.upstreams.records.get(entity)?.load.as_ref()?.path;
            let mut segments = location.path().trim_end_matches('/').rsplit('/');
            let part = |own: &str| match (template::sole_placeholder(own), segments.next()) {
                (Some(name), Some(text)) => {
                    Some(Some((name.to_owned(), percent_decode_str(text).decode_utf8().ok()?.into())))
                }
                (_, text) => (text == Some(own)).then_some(None),
            };
            let parts: Vec<_> =
                template.split('/').filter(|it| !it.is_empty()).rev().map(part).collect::<Option<_>>()?;
            self.upstreams.handle_of(entity, &parts.into_iter().flatten().collect())
        })
    }

    /// A picture, a sound or a file goes beside the result, if the tool has such `blocks`.
    fn blocks(&self, response: &Response) -> Vec<Block> {
        let (Some(expected), Ok(body)) = (&self.binding.response_type, &response.body) else { return Vec::new() };
        let (media_type, has) =
            (response.media_type().unwrap_or(expected), |kind| self.contract.blocks.contains(&kind));
        Vec::from_iter(match media_type.split('/').next() {
            Some("image") if has(BlockKind::Image) => Some(Block::image(body, media_type)),
            Some("audio") if has(BlockKind::Audio) => Some(Block::audio(body, media_type)),
            _ => has(BlockKind::Resource).then(|| {
                let uri = format!("upstream://{}/{}", self.binding.upstream, self.contract.name());
                Block::resource(&uri, crate::api::Contents::from(body.clone()).mime_type(media_type))
            }),
        })
    }
}

/// Whether any body at all fits it.
fn shows_anything(shape: &Shape) -> bool {
    matches!(shape, Shape::Json) || matches!(shape, Shape::Object(fields) if fields.is_empty())
}
