//! From any error to one that teaches the next call.

use std::error::Error as StdError;

use serde_json::{Value, json};

use super::Call;
use crate::{
    Error, JsonObject, NextStep, Result,
    error::{Cause, Refusal},
    ledger, schema,
    server::Core,
    template,
    values::Render,
};

pub(super) const PARTLY_DONE: &str = "Part of this may have been done. Look at the present state before anything else; the same call will not run again.";

pub(crate) type Explainer = Box<dyn Fn(&(dyn StdError + 'static)) -> Option<Error> + Send + Sync>;

/// Asks the product what one of its own errors means.
pub(super) fn explain(server: &Core, error: Error) -> Error {
    let Cause::Unexpected(unexpected) = &*error.cause else { return error };
    let explained = server.explainers.iter().find_map(|explain| explain(&*unexpected.source));
    match explained.or_else(|| ledger::recognise_outage(&*unexpected.source)) {
        Some(explained) => Error { partly_done: explained.partly_done || error.partly_done, ..explained },
        None => error,
    }
}

/// For an error that needs nothing from its call. Logs those that are the server's own fault.
pub(crate) fn plain(server: &Core, tool: &str, error: Error) -> Refusal {
    let correlation_id = match *error.cause {
        Cause::Refusal(refusal) => return refusal,
        Cause::Database(reason) => {
            tracing::error!(tool, reason, "the database is unavailable");
            let message = format!("The server's database is unavailable: {reason}.");
            return Refusal::new("unavailable", message, "Make the same call again later. That is safe.").retry();
        }
        _ => server.id("err"),
    };
    match &*error.cause {
        Cause::Unexpected(unexpected) => {
            let detail = server.log_error_messages.then(|| unexpected.source.to_string());
            tracing::error!(
                tool,
                correlation_id,
                kind = unexpected.kind,
                place = unexpected.place,
                detail,
                "unexpected error"
            );
        }
        Cause::Defect(defect) => tracing::error!(tool, correlation_id, defect, "broken contract"),
        _ => tracing::error!(tool, correlation_id, "an error that only a tool's handler can return"),
    }
    let hint = "Tell the user, and give them the correlation id for the server's operator.";
    Refusal::new("internal", format!("The server failed. Correlation id: {correlation_id}."), hint)
        .details(json!({"correlation_id": correlation_id}))
}

impl Call {
    /// Call it with no transaction open: it may load the record that the error is about.
    pub async fn refusal(&self, error: Error) -> Refusal {
        let guards = &self.contract().guards;
        let shown = match (&*error.cause, &guards.target, &guards.create) {
            (Cause::Conflict, Some(target), _) => {
                self.current(&target.entity, self.arguments.text(&target.handle).unwrap_or_default()).await
            }
            (Cause::Duplicate(handle), _, Some(create)) => self.current(&create.entity, handle).await,
            _ => Ok(None),
        };
        match shown {
            Ok(record) => self.describe_with(error, record),
            Err(other) => self.describe(Error { partly_done: error.partly_done, ..other }),
        }
    }

    pub fn describe(&self, error: Error) -> Refusal {
        self.describe_with(error, None)
    }

    fn describe_with(&self, error: Error, record: Option<(Value, String)>) -> Refusal {
        let partly_done = error.partly_done && !self.is_shared();
        let mut refusal = match *error.cause {
            Cause::Declared(declared) => {
                self.declared(&*declared).unwrap_or_else(|error| plain(&self.server, self.tool.name, error))
            }
            Cause::NotFound { entity, handles } => self.not_found(&entity, &handles),
            Cause::Conflict => conflict(record.map(|(record, _)| record)),
            Cause::Duplicate(handle) => self.duplicate(&handle, record),
            _ => plain(&self.server, self.tool.name, error),
        };
        refusal.next_step.take_if(|next| !self.access.may_use(&self.server, &next.tool));
        if partly_done {
            refusal.retry_allowed = false;
            refusal.hint = PARTLY_DONE.to_owned();
        }
        refusal
    }

    /// The record as it is now, and its version. None for an entity without a loader.
    async fn current(&self, entity: &str, handle: &str) -> Result<Option<(Value, String)>> {
        if !self.server.registry.loaders.contains_key(entity) {
            return Ok(None);
        }
        match self.look_up(entity, handle).await? {
            Some(found) => Ok(Some(found)),
            None if self.contract().guards.create.is_some() => {
                Err(Error::defect("the loader does not find the duplicate in this tenant"))
            }
            None => Err(Cause::NotFound { entity: entity.to_owned(), handles: vec![handle.to_owned()] }.into()),
        }
    }

    fn declared(&self, error: &dyn Render) -> Result<Refusal> {
        let mut error = self.show(error)?;
        let (fields, code) = (error["fields"].take(), error["code"].as_str().unwrap_or_default());
        let declared = self.contract().errors.get(code);
        let declared = declared.ok_or_else(|| {
            Error::defect(format!("the handler returned `{code}`, which is not in the tool's `errors`"))
        })?;
        if let Some(details) = &declared.details {
            schema::uphold(&schema::compile(details.clone())?, &fields)?;
        }
        Ok(Refusal {
            code: code.to_owned().into(),
            message: template::text(&declared.message, &fields),
            hint: template::text(&declared.hint, &fields),
            retry_allowed: declared.retry,
            next_step: declared.next.as_ref().map(|next| template::next_step(next, &fields).into()),
            details: declared.details.is_some().then(|| fields.into()),
        })
    }

    fn not_found(&self, entity: &str, handles: &[String]) -> Refusal {
        let find = self.server.manifest.entities.get(entity).and_then(|facts| facts.find.as_ref());
        let find = find.filter(|find| self.access.may_use(&self.server, find));
        let hint = match find {
            Some(find) => format!("Handles come from results and cannot be guessed. Look it up with {find}."),
            None => "Handles come from results and cannot be guessed.".to_owned(),
        };
        Refusal::new("not_found", format!("No {entity} has the handle {}.", handles.join(", ")), hint)
            .next(find.map(|find| self.suggest(find, JsonObject::new())))
            .details(json!({"entity": entity, "handles": handles}))
    }

    fn duplicate(&self, handle: &str, record: Option<(Value, String)>) -> Refusal {
        let create = self.contract().guards.create.as_ref();
        let guard = create.and_then(|create| create.duplicate.as_ref());
        let update = create.and_then(|create| create.update.as_deref());
        let (existing, version) = record.unzip();
        let key = guard.map(|guard| format!(" with the same {}", guard.key.join(" and "))).unwrap_or_default();
        let mut hint = update
            .map_or_else(|| "Use that one.".to_owned(), |update| format!("Use that one, or change it with {update}."));
        if let Some(guard) = guard {
            hint += &format!(
                " If the user does want a second, call again with `{}: true` and `{}`.",
                guard.separate, guard.reason
            );
        }
        let next = update.and_then(|update| {
            let tool = self.server.registry.compiled(update).ok()?;
            let target = tool.contract.guards.target.as_ref()?;
            let arguments =
                [(target.handle.clone(), handle.to_owned())].into_iter().chain(target.version.clone().zip(version));
            let next = self.suggest(update, arguments.map(|(name, value)| (name, value.into())).collect());
            Some(NextStep { hint: next.hint.or_else(|| Some("Add the fields to change.".to_owned())), ..next })
        });
        Refusal::new("duplicate", format!("{handle} already exists{key}. Nothing was created."), hint)
            .next(next)
            .details(json!({"handle": handle, "existing": existing}))
    }

    /// A call whose hint names the required arguments that it lacks.
    pub fn suggest(&self, tool: &str, arguments: JsonObject) -> NextStep {
        let required = self
            .server
            .registry
            .compiled(tool)
            .ok()
            .and_then(|tool| tool.contract.tool.input_schema.get("required").cloned());
        let required = required.iter().filter_map(Value::as_array).flatten().filter_map(Value::as_str);
        let missing: Vec<_> =
            required.filter(|name| !arguments.contains_key(*name)).map(|name| format!("`{name}`")).collect();
        NextStep {
            tool: tool.to_owned(),
            arguments,
            hint: (!missing.is_empty()).then(|| format!("Add {}.", missing.join(", "))),
        }
    }
}

/// No `next_step`: the call with the new version filled in is the very overwrite to prevent.
fn conflict(current: Option<Value>) -> Refusal {
    let hint = "Compare its present state with what you meant to change. If the change still makes sense, call again with the present version.";
    let refusal = Refusal::new("conflict", "The record has changed since it was read. Nothing was written.", hint);
    Refusal { details: current.map(|current| json!({"current": current}).into()), ..refusal }
}
