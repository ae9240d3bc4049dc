//! What a server advertises: its capabilities, and its lists a page at a time.

use std::sync::Arc;

use mcp_contract::{Icon, Kind, Listing, Offer};
use rmcp::{
    ErrorData,
    model::{self, PaginatedRequestParams, ServerCapabilities, TASKS_EXTENSION_ID},
};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{Answer, Context, Protocol, is_stateless, results, watch::Topic};
use crate::engine::Tool;

type Page = (Vec<Arc<Tool>>, Option<String>);

impl Protocol {
    /// A list changes only when a connection's rights do.
    pub(super) fn lists_can_change(&self) -> bool {
        self.server.engine.deps.registry.authority.is_some()
    }

    pub(super) fn capabilities(&self) -> ServerCapabilities {
        let (mut all, changes) = (ServerCapabilities::default(), self.lists_can_change().then_some(true));
        for offer in &self.server.engine.deps.registry.manifest.offers {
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
        belongs: fn(&Tool) -> bool,
        request: Option<PaginatedRequestParams>,
        context: &Context,
    ) -> Answer<Page> {
        if self.lists_can_change() && !is_stateless(context) {
            self.session_watch(context)?.add(Topic::List(kind)).await.map_err(results::error)?;
        }
        let (engine, requester) = (&self.server.engine, self.requester(context)?);
        let listed = engine.list(&requester, kind).await.map_err(results::error)?;
        let mut listed = engine.not_withheld(&requester, listed).await.map_err(results::error)?;
        let cursor = request.and_then(|request| request.cursor).unwrap_or_default();
        if !cursor.is_empty()
            && engine.deps.registry.find(kind, &cursor).is_none()
            && !mcp_contract::search::NAMES.contains(&cursor.as_str())
        {
            return Err(ErrorData::invalid_params("This cursor is not from this list. Begin again without one.", None));
        }
        listed.retain(|part| belongs(part) && part.name() > cursor.as_str());
        let has_more = listed.len() > self.page_size(context);
        listed.truncate(self.page_size(context));
        let next = listed.last().filter(|_| has_more).map(|last| last.name().to_owned());
        Ok((listed, next))
    }

    /// rmcp marks every list as private, which is right for any that took a credential.
    pub(super) fn entries<List: DeserializeOwned>(&self, key: &str, (parts, next): Page) -> Answer<List> {
        let entries: Vec<_> =
            parts.iter().map(|part| part.contract.resource.as_ref().or(part.contract.prompt.as_ref())).collect();
        results::typed(
            json!({key: entries, "nextCursor": next, "ttlMs": self.server.engine.deps.registry.manifest.cache_ms}),
        )
    }
}

/// The schemas are shared, not copied.
pub(super) fn tool(listing: &Listing) -> model::Tool {
    let description = listing.description.clone().map(Into::into);
    let mut tool = model::Tool::new_with_raw(listing.name.clone(), description, listing.input_schema.object().clone());
    tool.output_schema = listing.output_schema.as_ref().map(|schema| schema.object().clone());
    (tool.title, tool.icons) = (listing.title.clone(), icons(&listing.icons));
    tool.annotations = listing.annotations.as_ref().map(|hints| {
        let annotations =
            model::ToolAnnotations::new().read_only(hints.read_only_hint).destructive(hints.destructive_hint);
        annotations.idempotent(hints.idempotent_hint).open_world(hints.open_world_hint)
    });
    tool
}

pub(super) fn icons(icons: &[Icon]) -> Option<Vec<model::Icon>> {
    (!icons.is_empty()).then(|| results::typed(json!(icons)).ok()).flatten()
}
