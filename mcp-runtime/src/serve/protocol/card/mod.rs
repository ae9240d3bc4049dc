//! The approval card in the terms of MCP Apps: a page as a resource, and a tool that only that page is meant to call.

use mcp_contract::{Kind, search};
use rmcp::model::{self, ClientCapabilities, ReadResourceResult, ServerCapabilities};
use serde_json::{Value, json};

use super::{Answer, Context, Protocol, lists, results};
use crate::engine::{Runner, Tool, card};

pub const EXTENSION: &str = "io.modelcontextprotocol/ui";
pub const MEDIA_TYPE: &str = "text/html;profile=mcp-app";
pub const URI: &str = "ui://mcp-codegen/approval.html";

/// Where in a result's `_meta` the card finds what it shows, and its key.
const META_KEY: &str = "mcp-codegen/approval";

const PAGE: &str = concat!(include_str!("card.html"), "<script>\n", include_str!("card.js"), "</script>\n");

impl Protocol {
    /// A host that has forms is asked in a form, so that its user is not asked twice.
    pub(super) fn takes_card(&self, declared: Option<&ClientCapabilities>) -> bool {
        let (Some(declared), registry) = (declared, &self.server.engine.deps.registry) else { return false };
        let apps = declared.extensions.as_ref().and_then(|extensions| extensions.get(EXTENSION));
        let types = apps.and_then(|apps| apps.get("mimeTypes")?.as_array());
        types.is_some_and(|types| types.contains(&MEDIA_TYPE.into()))
            && !declared.elicitation.as_ref().is_some_and(|modes| modes.supports_form())
            && registry.get(card::TOOL).is_err()
            && registry.all(Kind::Tool).any(|tool| tool.needs_user())
    }

    pub(super) fn shows_card(&self, context: &Context) -> bool {
        self.takes_card(context.client_capabilities().as_ref())
    }

    pub(super) fn offer_card(&self, declared: Option<&ClientCapabilities>, own: &mut ServerCapabilities) {
        if self.takes_card(declared) {
            own.resources.get_or_insert_default();
            own.extensions.get_or_insert_default().insert(EXTENSION.to_owned(), Default::default());
        }
    }

    /// The `_meta` of a tool whose result can be a preview with a card.
    pub(super) fn card_link(&self, tool: &Tool) -> Option<model::MetaObject> {
        let mut all = self.server.engine.deps.registry.all(Kind::Tool);
        let has_card = match tool.runner {
            Runner::Caller => all.any(|it| it.needs_user() && search::caller(it.contract.effect) == tool.name()),
            _ => tool.needs_user(),
        };
        meta(json!({"ui": {"resourceUri": URI}})).filter(|_| has_card)
    }
}

pub fn listed_tool() -> model::Tool {
    let mut tool = lists::tool(&card::tool().contract.tool);
    tool.meta = meta(json!({"ui": {"visibility": ["app"]}}));
    tool
}

pub fn page() -> Answer<ReadResourceResult> {
    results::typed(json!({"contents": [{"uri": URI, "mimeType": MEDIA_TYPE, "text": PAGE}], "ttlMs": 0}))
}

pub fn beside_result(card: Value) -> Option<model::MetaObject> {
    meta(json!({META_KEY: card}))
}

fn meta(json: Value) -> Option<model::MetaObject> {
    results::typed(json).ok()
}
