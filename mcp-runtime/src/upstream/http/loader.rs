//! The request that loads one record of an entity.

use std::sync::Arc;

use futures_util::future::try_join_all;
use mcp_contract::{ETAG, Shape};
use reqwest::header;

use super::{
    client::{Intent, Sender},
    document, outcome,
    request::Request,
};
use crate::{
    JsonObject,
    api::{Cause, Frame, Loaded, Loader, Pending, Result},
    upstream::{
        Upstreams,
        projection::{Projector, pruning::Want, records::Own, shown::Record},
    },
};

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
    /// `None` if there is no such record, or if the entity has no `load`.
    pub async fn load(&self, entity: &str, handle: &str, sender: Sender<'_>) -> Result<Option<Record>> {
        let binding = self.records.get(entity).and_then(|shape| shape.load.as_ref());
        let Some((binding, id)) = binding.zip(self.id_of(entity, handle)) else { return Ok(None) };
        let (api, values) = (self.api(&binding.upstream)?, self.values(sender.caller, id)?);
        let mut request = match Request::new(&api.base, binding, &values, &JsonObject::new(), None) {
            // An id that cannot stand in a path is no record's.
            Err(error) if matches!(*error.cause, Cause::Refusal(_)) => return Ok(None),
            request => request?,
        };
        if self.records[entity].revision.as_deref() == Some(ETAG) {
            // A server that compresses a response weakens or alters its ETag.
            request.headers.push(("accept-encoding".to_owned(), "identity".to_owned()));
        }
        let (url, is_resent) = (request.url.clone(), self.resent.iter().any(|it| it == entity));
        let wanted = vec![if is_resent { Want::All } else { Want::Entity(entity) }];
        let exchange = self.fetch(binding, request, sender, Intent::Read, wanted).await?;
        if exchange.response.as_ref().is_ok_and(|response| matches!(response.status.as_u16(), 404 | 410)) {
            return Ok(None);
        }
        let response = outcome::success(exchange, Intent::Read, |_| None)?;
        let own = Own { handle, etag: response.headers.get(header::ETAG).and_then(|etag| etag.to_str().ok()) };
        let projector = Projector::new(self, &response.headers, Some((&binding.path, &values)));
        let record = response.document().and_then(|document| {
            let value = document::fitting(&projector, binding, document, &Shape::Entity(entity.to_owned()))?;
            let record = projector.record(entity, value, Some(own)).map_err(|_| document::FITS_NOTHING)?;
            let whole = (is_resent && !response.is_garbled).then(|| value.clone());
            Ok(Record { source: Some((url, whole).into()), ..record })
        });
        record.map(Some).map_err(|reason| outcome::unusable(&reason))
    }
}
