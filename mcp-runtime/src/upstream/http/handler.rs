//! The handler of a tool that has an `http` binding.

use std::sync::Arc;

use mcp_contract::{Binding, Block as BlockKind, Contract, Effect, Storage};
use serde_json::{Value, json};

use super::{
    client::{Intent, Response, Sender},
    outcome,
    paging::Lister,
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
        projection::{Projector, records, shown::Record},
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
        let mut request = Request::new(&api.base, binding, &self.values, &JsonObject::new())?;
        let intent = if contract.effect == Effect::Read { Intent::Read } else { Intent::Write };
        match (self.target(), intent) {
            // The guards have just made this very request.
            (Some(target), Intent::Read) if binding.output.is_none() && target.url.as_ref() == Some(&request.url) => {
                return Ok(Body::Record(target.clone().into()).into());
            }
            (Some(Record { if_match: Some(revision), .. }), Intent::Write) => {
                request.headers.push(("if-match".to_owned(), revision.clone()));
            }
            _ => {}
        }
        let response =
            outcome::success(api.exchange(request, sender, intent).await?.judged_by(binding), intent, |status| {
                self.refused(status)
            })?;
        match (self.result(&response).await, intent) {
            (Ok(body), _) => Ok(Answer { blocks: self.blocks(&response), ..body.into() }),
            (Err(reason), Intent::Read) => Err(outcome::unusable(&reason)),
            (Err(reason), Intent::Write) => {
                tracing::warn!(tool = contract.name(), reason, "a write succeeded, but its result cannot be shown");
                Ok(Body::Unreadable(reason).into())
            }
        }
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

    async fn result(&self, response: &Response) -> Result<Body, String> {
        let (guards, is_read) = (&self.contract.guards, self.contract.effect == Effect::Read);
        let take = |entity: Option<&str>| -> Result<Body, String> {
            let (document, projector) = (
                response.document(self.binding)?,
                Projector::new(self.upstreams, &response.headers, &self.values.arguments),
            );
            let value = outcome::result(self.binding, &document)?;
            Ok(match (&self.binding.output, entity) {
                (None, Some(entity)) => Body::Record(projector.item(entity, value)?),
                (Some(shape), _) if *shape != mcp_contract::Shape::Json => {
                    Body::Output(Box::new(projector.output(value, shape, self.contract.effect)?))
                }
                // In a result, `error` tells of a failure.
                _ if value.is_object() && value.get("error").is_none() => Body::Output(Box::new(value.clone())),
                _ => Body::Output(Box::new(json!({"result": value}))),
            })
        };
        let reload =
            async |entity: &str, handle: &str| self.upstreams.load(entity, handle, self.sender).await.ok().flatten();
        match (&self.binding.output, &self.scope.subject, &guards.create) {
            (Some(_), ..) => take(None),
            (None, Subject::Records { .. }, _) if self.contract.effect == Effect::Delete => Ok(Body::Nothing),
            (None, Subject::Records { handles, .. }, _) if self.scope.subject_records().is_empty() => {
                Ok(Body::Record(records::bare(handles.concat())))
            }
            (None, Subject::Records { entity, .. }, _) if is_read => take(Some(entity)),
            // A write may answer with anything, such as the comment that it added. So its target is read again.
            (None, Subject::Records { entity, handles }, _) => match reload(entity, &handles.concat()).await {
                Some(record) => Ok(Body::Record(record.into())),
                None => Err("the record could not be read again".to_owned()),
            },
            (None, _, Some(create)) => match (take(Some(&create.entity)), self.created(&create.entity, response)) {
                (Err(reason), Some(handle)) => {
                    reload(&create.entity, &handle).await.map(|it| Body::Record(it.into())).ok_or(reason)
                }
                (taken, _) => taken,
            },
            (None, ..) => Ok(Body::Output(Box::new(json!({})))),
        }
    }

    /// The handle in a response that has too little of the new record to show it.
    fn created(&self, entity: &str, response: &Response) -> Option<String> {
        let document = response.document(self.binding).ok()?;
        let value = outcome::result(self.binding, &document).ok()?;
        Projector::new(self.upstreams, &response.headers, &self.values.arguments).handle(entity, value).ok()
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
