//! Where hosts differ in what they can take.

use clap::ValueEnum;
use mcp_contract::Kind;
use rmcp::{ErrorData, model};

use super::{Answer, Context, Protocol, header, lists};
use crate::{
    engine::{Runner, Tool},
    serve::Schemas,
};

/// The client names of hosts that show their model only `structuredContent` whenever a result has it.
const BLOCK_DROPPERS: [&str; 2] = ["codex", "claude-code"];

/// The client names of hosts that never ask for the second page of a list.
const FIRST_PAGE_READERS: [&str; 1] = ["gemini-cli"];

/// The client names of `testing::Client`, and of `mcp-codegen call` and `eval`.
const SCRIPTS: [&str; 2] = ["raw-client", "mcp-codegen"];

pub(super) fn is_scripted(context: &Context) -> bool {
    is_among(&SCRIPTS, context)
}

impl Protocol {
    pub(super) fn drops_blocks(&self, context: &Context) -> bool {
        self.server.host.drops_blocks || is_among(&BLOCK_DROPPERS, context)
    }

    pub(super) fn page_size(&self, context: &Context) -> usize {
        if is_among(&FIRST_PAGE_READERS, context) {
            usize::MAX
        } else {
            self.server.engine.deps.registry.manifest.page_size
        }
    }

    /// The entries of `tools/list` for the host that asks.
    pub(super) fn advertised(&self, tools: &[impl AsRef<Tool>], context: &Context) -> Answer<Vec<model::Tool>> {
        let unknown = |_| ErrorData::invalid_params("Mcp-Schemas is `standard`, `openai` or `gemini`.", None);
        let named = header(context, "mcp-schemas").map(|name| Schemas::from_str(name, true).map_err(unknown));
        let (schemas, drops_blocks) = (named.unwrap_or(Ok(self.server.host.schemas))?, self.drops_blocks(context));
        let shows_card = self.shows_card(context);
        let entry = |tool: &Tool| {
            let mut entry = lists::tool(&tool.contract.tool);
            entry.input_schema = schemas.adapt(&entry.input_schema, &tool.contract);
            // A client refuses a result without `structuredContent` from a tool that has an `outputSchema`.
            entry.output_schema.take_if(|_| drops_blocks && self.may_add_blocks(tool));
            entry.meta = shows_card.then(|| self.card_link(tool)).flatten();
            entry
        };
        Ok(tools.iter().map(|tool| entry(tool.as_ref())).collect())
    }

    fn may_add_blocks(&self, tool: &Tool) -> bool {
        let has_blocks = |tool: &Tool| !tool.contract.blocks.is_empty();
        match tool.runner {
            Runner::ConfirmAction => {
                self.server.engine.deps.registry.all(Kind::Tool).any(|it| it.is_two_step() && has_blocks(it))
            }
            _ => has_blocks(tool),
        }
    }
}

fn is_among(names: &[&str], context: &Context) -> bool {
    context
        .client_info()
        .is_some_and(|client| names.iter().any(|name| client.name.to_ascii_lowercase().starts_with(name)))
}
