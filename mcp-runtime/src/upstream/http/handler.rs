//! The handler of a tool that has an `http` binding.

use std::sync::Arc;

use mcp_contract::{Binding, Block as BlockKind, Contract, Effect, Shape, Storage};
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    client::{Exchange, Intent, Response, Sender},
    document, outcome,
    paging::{self, Lister},
    request::Request,
};
use crate::{
    JsonObject,
    api::{
        Answer, AnyValue, Block, Body, Cause, Error, Frame, Pending, Result, Scope, Signature, Subject, ToolHandler,
    },
    base::ServerError,
    upstream::{
        Upstreams,
        projection::{
            Projector,
            pruning::Want,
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
pub(super) struct Run<'a> {
    pub upstreams: &'a Upstreams,
    pub contract: &'a Contract,
    pub binding: &'a Binding,
    pub scope: &'a Scope,
    pub arguments: &'a Value,
    pub values: Values<'a>,
    pub sender: Sender<'a>,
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
    pub fn target(&self) -> Option<&Record> {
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
        let loaded = source.and_then(|it| it.1.as_ref());
        if binding.resend.is_some() && loaded.is_none() {
            return Err(outcome::unusable(
                "the record has bytes that are no characters, so sending it back would damage it",
            ));
        }
        let request = Request::new(&api.base, binding, &self.values, &JsonObject::new(), loaded)?;
        if contract.effect != Effect::Read {
            return self.write(api, request).await;
        }
        let is_plain = binding.output.is_none() && binding.headers.is_empty() && binding.cookies.is_empty();
        let is_loader = is_plain && request.method == Method::GET && source.is_some_and(|it| it.0 == request.url);
        // The guards have just made this very request.
        if let Some(target) = self.target().filter(|_| is_loader) {
            return Ok(Body::Record(target.clone().into()).into());
        }
        let response = self.success(self.fetch(request, Intent::Read).await?, Intent::Read)?;
        paging::note_further_page(&response, sender);
        let body = self.of_read(&response).map_err(|reason| outcome::unusable(&reason))?;
        Ok(Answer { blocks: self.blocks(&response), ..body.into() })
    }

    pub async fn fetch(&self, request: Request, intent: Intent) -> Result<Exchange> {
        let guards = &self.contract.guards;
        let entity = guards.target.as_ref().map(|it| &it.entity).or(guards.create.as_ref().map(|it| &it.entity));
        self.upstreams
            .fetch(self.binding, request, self.sender, intent, entity.map(|it| Want::Entity(it)).into_iter().collect())
            .await
    }

    pub fn success(&self, exchange: Exchange, intent: Intent) -> Result<Response> {
        outcome::success(exchange, intent, |status| self.refused(status))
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

    pub fn projector<'a>(&'a self, response: &'a Response) -> Projector<'a> {
        Projector::new(self.upstreams, &response.headers, Some((&self.binding.path, &self.values)))
    }

    /// `None` if the tool declares no `output`.
    pub fn output(&self, response: &Response) -> Option<Result<Body, String>> {
        let (shape, projector) = (self.binding.output.as_ref()?, self.projector(response));
        Some(response.document().and_then(|document| {
            let value = document::fitting(&projector, self.binding, document, shape)?;
            Ok(Body::Output(Box::new(match shape {
                Shape::Json => Shown::of_any(value.clone()),
                _ => projector.output(value, shape).map_err(|_| document::FITS_NOTHING)?,
            })))
        }))
    }

    pub fn record(&self, entity: &str, response: &Response) -> Result<Record, String> {
        let (document, projector) = (response.document()?, self.projector(response));
        let value = document::fitting(&projector, self.binding, document, &Shape::Entity(entity.to_owned()))?;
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

    /// A picture, a sound or a file goes beside the result, if the tool has such `blocks`.
    pub fn blocks(&self, response: &Response) -> Vec<Block> {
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
