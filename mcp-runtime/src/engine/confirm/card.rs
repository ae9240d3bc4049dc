//! The approval card, which a host with MCP Apps shows beside a preview.
//!
//! The card answers by calling a tool, and a host may list that tool to its model by mistake. So the call needs a key,
//! which travels only in the `_meta` of the preview. A host gives that to the card, and not to the model.

use std::{sync::Arc, time::Duration};

use mcp_contract::{Code, Contract, Effect, Listing};
use serde_json::{Value, json};

use super::{choice, facts};
use crate::{
    api::{Capability, Refusal, Result},
    base::{digest::Seal, lock},
    engine::{Call, Outline, Runner, Tool},
    store::{self, PendingAction},
};

pub const TOOL: &str = "answer_approval_card";

pub fn tool() -> Arc<Tool> {
    let fields = json!({"key": {"type": "string", "maxLength": 200}, "approve": {"type": "boolean"}});
    let input =
        json!({"type": "object", "properties": fields, "required": ["key", "approve"], "additionalProperties": false});
    let description = Some("Only the approval card can call this, since only the card has its key.".to_owned());
    let tool = Listing { name: TOOL.to_owned(), description, input_schema: input.into(), ..Listing::default() };
    Arc::new(Tool::new(
        Contract { tool, ..Contract::new("", Effect::SilentWrite, Duration::from_secs(50)) },
        Runner::Card,
    ))
}

/// Whether the previews of `tool` come with a card in this call's host.
pub fn is_shown(call: &Call, tool: &Tool) -> bool {
    call.dialogue.client.offers(Capability::Cards) && tool.needs_user()
}

pub async fn attach(call: &Call, action: &PendingAction) -> Result<()> {
    let outline = Outline::named(call, action, &call.tool).await?;
    let key = seal(call).close(action.id.as_bytes());
    *lock(&call.dialogue.client.card) = Some(json!({"action": action.id, "key": key, "outline": outline}));
    Ok(())
}

pub async fn answer(call: &Call) -> Result<Value> {
    let id = seal(call).open(call.arguments.text("key").unwrap_or_default()).and_then(|id| String::from_utf8(id).ok());
    let id = id.ok_or_else(|| {
        Refusal::new(Code::InvalidToken, "This is not the key of an approval card.", "Only the user can answer a card.")
    })?;
    let is_yes = call.arguments.values["approve"] == true;
    match store::previews::by_id(call.deps.ledger()?, &id).await? {
        Some(action)
            if !facts::is_unattended(call).await? && choice::record(&call.deps, &action, is_yes, "card").await? =>
        {
            Ok(json!({"pending_action": id, "status": if is_yes { "approved" } else { "rejected" }}))
        }
        _ => {
            let message = "This action has expired, or someone has decided on it already.";
            Err(Refusal::new(Code::TokenExpired, message, "Tell the user.").into())
        }
    }
}

fn seal(call: &Call) -> Seal {
    Seal::new(&["card", &call.deps.secret, &call.access.caller.connection])
}
