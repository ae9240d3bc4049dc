//! What a server advertises: its capabilities, and its lists a page at a time.

use std::sync::Arc;

use rmcp::{
    ErrorData,
    model::{PaginatedRequestParams, ServerCapabilities, TASKS_EXTENSION_ID},
};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{Answer, Context, Protocol, is_stateless, results, watch::Topic};
use crate::{
    contract::Offer,
    pipeline::{self, Compiled, Kind},
};

type Page = (Vec<Arc<Compiled>>, Option<String>);

impl Protocol {
    /// They follow from a connection's rights alone.
    pub(super) fn lists_can_change(&self) -> bool {
        self.server.registry.authority.is_some()
    }

    pub(super) fn capabilities(&self) -> ServerCapabilities {
        let (mut all, changes) = (ServerCapabilities::default(), self.lists_can_change().then_some(true));
        for offer in &self.server.manifest.offers {
            match offer {
                Offer::Tools => all.tools.get_or_insert_default().list_changed = changes,
                Offer::Prompts => all.prompts.get_or_insert_default().list_changed = changes,
                Offer::Resources => all.resources.get_or_insert_default().list_changed = changes,
                Offer::Subscriptions => all.resources.get_or_insert_default().subscribe = Some(true),
                Offer::Completions => all.completions = Some(Default::default()),
                Offer::Logging => all.logging = Some(Default::default()),
                Offer::Tasks => all.extensions = Some([(TASKS_EXTENSION_ID.to_owned(), Default::default())].into()),
            }
        }
        all
    }

    /// A cursor is the last name of the page before, so it holds when the list changes in between.
    pub(super) async fn page(
        &self,
        kind: Kind,
        belongs: fn(&Compiled) -> bool,
        request: Option<PaginatedRequestParams>,
        context: &Context,
    ) -> Answer<Page> {
        if self.lists_can_change() && !is_stateless(context) {
            self.session_watch(context)?.add(Topic::List(kind)).await.map_err(results::error)?;
        }
        let mut listed = pipeline::list(&self.server, &self.visitor(context)?, kind).await.map_err(results::error)?;
        let cursor = request.and_then(|request| request.cursor).unwrap_or_default();
        if !cursor.is_empty() && !matches!(self.server.registry.find(kind, &cursor), Ok(Some(_))) {
            return Err(ErrorData::invalid_params("This cursor is not from this list. Begin again without one.", None));
        }
        listed.retain(|part| belongs(part) && part.name > cursor.as_str());
        let has_more = listed.len() > self.server.manifest.page_size;
        listed.truncate(self.server.manifest.page_size);
        let next = listed.last().filter(|_| has_more).map(|last| last.name.to_owned());
        Ok((listed, next))
    }

    /// rmcp marks every list as private, which is right for any that took a credential.
    pub(super) fn entries<List: DeserializeOwned>(&self, key: &str, (parts, next): Page) -> Answer<List> {
        let entries: Vec<_> = parts.iter().map(|part| &part.contract.entry).collect();
        results::typed(json!({key: entries, "nextCursor": next, "ttlMs": self.server.manifest.cache_ms}))
    }
}
