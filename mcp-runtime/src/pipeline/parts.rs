//! What only resources and prompts have: written text, completion, and being watched.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Access, Call, Compiled, Kind, Visitor, contain, gate, refusal};
use crate::{Contents, Error, Messages, Result, declare::erased::Body, digest, error::Refusal, server::Core, template};

/// Handles in the arguments are looked up, as for a handler.
pub(super) async fn written(call: &Call) -> Result<Value> {
    call.in_time(async { call.resolve(&mut call.snapshot().await?).await }).await?;
    let text = template::text(call.contract().text.as_deref().unwrap_or_default(), &call.arguments.values);
    Ok(match call.tool.kind {
        Kind::Prompt => json!(Messages::new().user(text)),
        _ => json!(Contents::from(text)),
    })
}

/// `asked` is `{argument, typed, given}`.
pub(crate) async fn complete(
    server: &Arc<Core>,
    visitor: &Visitor,
    part: Arc<Compiled>,
    asked: Value,
) -> Result<Vec<String>, Refusal> {
    let access = contain(server, gate(server, visitor, Some(&part))).await;
    let access = access.map_err(|error| refusal::plain(server, part.name, error))?;
    let mut call = Call::new(server.clone(), access, part, Arc::default());
    call.arguments.values = asked;
    call.in_time(call.completions()).await.map_err(|error| call.describe(error))
}

impl Call {
    async fn completions(&self) -> Result<Vec<String>> {
        let [argument, typed] = ["argument", "typed"].map(|name| self.arguments.text(name).unwrap_or_default());
        if self.contract().complete.iter().any(|completed| completed == argument) {
            let (complete, mut session) = (self.server.registry.helper(self.tool.name)?, self.snapshot().await?);
            let Body::Output(values) = complete(self.frame(&mut session, &self.bare_scope())).await?.body else {
                return Err(Error::defect("the completion did not return values"));
            };
            return Ok(serde_json::from_value(values.to_json()?)?);
        }
        let schema = self.contract().tool.input_schema.get("properties").and_then(|fields| fields.get(argument));
        let schema = schema.ok_or_else(|| Error::invalid_argument("argument", "there is no such argument"))?;
        let choices = if schema["type"] == "boolean" { &json!([true, false]) } else { &schema["enum"] };
        let choices = choices.as_array().into_iter().flatten().map(template::display);
        Ok(choices.filter(|choice| choice.to_lowercase().starts_with(&typed.to_lowercase())).collect())
    }
}

/// A hash of what a read of `uri` would give now. It counts against no limit.
pub(crate) async fn fingerprint(server: &Arc<Core>, access: &Arc<Access>, uri: &str) -> Result<String, Refusal> {
    let admitted = || {
        let resource = server.registry.resource(uri)?.filter(|(resource, _)| resource.contract.subscribe);
        let unknown = || Refusal::new("not_found", "There is no such resource to subscribe to.", "See resources/list.");
        let (resource, variables) = resource.ok_or_else(unknown)?;
        access.require_switched_on().and_then(|()| access.require_allowed(&resource))?;
        Call::new(server.clone(), access.clone(), resource, Arc::default()).checking(variables)
    };
    let call = admitted().map_err(|error| refusal::plain(server, "resources/subscribe", error))?;
    let mut contents = Arc::new(call).run().await?;
    forget_the_clock(&mut contents);
    Ok(digest::of(&[&contents.to_string()]))
}

fn forget_the_clock(value: &mut Value) {
    match value {
        Value::Object(time) if time.contains_key("utc") && time.contains_key("relative") => {
            time["relative"] = Value::Null
        }
        Value::Object(fields) => fields.values_mut().for_each(forget_the_clock),
        Value::Array(items) => items.iter_mut().for_each(forget_the_clock),
        _ => {}
    }
}
