//! What only resources and prompts have: completion, and subscriptions.

use std::sync::Arc;

use jiff::Timestamp;
use mcp_contract::Code;
use serde_json::json;

use super::{
    Access, Call, Dependencies,
    call::{records, template},
    dispatch,
};
use crate::{
    api::{Body, Error, Refusal, Result},
    base::{digest, find_nul},
};

pub async fn completions(call: &Call) -> Result<Vec<String>> {
    let [argument, typed] = ["argument", "typed"].map(|name| call.arguments.text(name).unwrap_or_default());
    if find_nul(&call.arguments.values).is_some() {
        return Ok(Vec::new());
    }
    if call.contract().complete.iter().any(|completed| completed == argument) {
        let (mut db, scope) = (call.snapshot().await?, records::bare_scope(call));
        let Body::Output(values) = call.tool.handler()?.search(call.frame(&mut db, &scope)).await?.body else {
            return Err(Error::defect("the completion did not return values"));
        };
        return Ok(serde_json::from_value(call.show(&*values)?)?);
    }
    let fields = call.contract().listing().input_schema.object().get("properties");
    let schema = fields.and_then(|fields| fields.get(argument));
    let schema = schema.ok_or_else(|| Error::invalid_argument("argument", "there is no such argument"))?;
    let choices = if schema["type"] == "boolean" { &json!([true, false]) } else { &schema["enum"] };
    let choices = choices.as_array().into_iter().flatten().map(template::display);
    Ok(choices.filter(|choice| choice.to_lowercase().starts_with(&typed.to_lowercase())).collect())
}

/// A read of `uri` for a subscriber, if the resource can be subscribed to.
pub fn subscribed(deps: &Arc<Dependencies>, access: &Arc<Access>, uri: &str) -> Result<Call> {
    let resource = deps.registry.resource(uri).filter(|(resource, _)| resource.contract.subscribe);
    let unknown = || Refusal::new(Code::NotFound, "There is no such resource to subscribe to.", "See resources/list.");
    let (resource, variables) = resource.ok_or_else(unknown)?;
    access.require_switched_on().and_then(|()| access.require_allowed(resource))?;
    Call::new(deps.clone(), access.clone(), resource.clone(), Arc::default()).checking(variables)
}

pub async fn hash(read: Call) -> Result<String, Refusal> {
    // A time's `relative` would change by itself, which is no change to the resource.
    let contents = dispatch::run(Arc::new(Call { relative_to: Timestamp::UNIX_EPOCH, ..read })).await?;
    Ok(digest::of(&[&contents.to_string()]))
}
