//! The first step of a two-step tool, which runs for its preview, for a review and again at its confirmation.

use mcp_contract::text::visible_lines;
use serde_json::{Value, json};

use super::{records, summary};
use crate::{
    api::{AnyPlan, AnyValue, Prepared, Result, Scope, Shown, stored_form},
    base::{digest, numbers},
    engine::Call,
    store::DbConnection,
};

pub struct Draft {
    pub summary: String,
    /// Set where the runtime has described the call: the summary without the arguments.
    pub headline: Option<String>,
    /// Set where the content shows a request in their place.
    pub arguments: Option<Value>,
    pub shown: Shown,
    /// A hash of the summary, the whole content and the versions of the records acted on.
    pub hash: String,
    /// The same as ledgers up to schema 5 hold it.
    stored_hash: String,
    pub content: AnyValue,
}

impl Draft {
    pub fn is_as_previewed(&self, hash: &str) -> bool {
        self.hash == hash || self.stored_hash == hash
    }
}

/// Runs the first step in a transaction that is never committed.
pub async fn draft_alone(call: &Call) -> Result<(Draft, Scope)> {
    let drafted = call.in_time(async {
        let mut db = call.snapshot().await?;
        let scope = records::resolve(call, &mut db).await?;
        Ok((draft(call, &mut db, &scope).await?, scope))
    });
    drafted.await
}

pub async fn draft(call: &Call, db: &mut DbConnection, scope: &Scope) -> Result<Draft> {
    let Prepared { content, plan } = call.tool.handler()?.prepare(call.frame(db, scope)).await?;
    let (own, mut arguments) = (summary::from_spec(call, scope)?, None);
    let (summary, headline, shown, pinned) = match plan {
        Some(AnyPlan { summary, whole, preview }) => {
            (own.unwrap_or(summary), None, call.show_typed(|| preview.to_json())?, json!([whole, preview.to_json()?]))
        }
        None => {
            let request = call.tool.handler()?.request(call.frame(db, scope))?;
            let shown = describe_call(call, scope, request.clone())?;
            arguments = request.as_ref().map(|_| summary::arguments(call).into());
            let headline = own.clone().unwrap_or_else(|| summary::headline(call, scope));
            (own.unwrap_or_else(|| summary::of(call, scope)), Some(headline), shown, request.unwrap_or_default())
        }
    };
    let versions: Vec<_> = scope.subject_records().iter().map(|record| [&record.handle, &record.version]).collect();
    let (pinned, listed) = (digest::canonical(pinned), json!(versions).to_string());
    let hash = digest::of(&[&summary, &pinned, &listed]);
    let subjects = versions.iter().map(|[_, version]| *version);
    let shorten = |text: String, version: &String| text.replace(version, stored_form(version));
    let pinned =
        shown.records.iter().map(|seen| &seen.version).filter(|it| pinned.contains(*it)).fold(pinned.clone(), shorten);
    let stored_summary = headline.as_ref().map_or_else(|| summary.clone(), |_| summary::quoting_all(call, scope));
    let stored_hash = digest::of(&[&stored_summary, &pinned, &subjects.fold(listed, shorten)]);
    // A host shows the summary as an argument of `confirm_action`.
    let summary = visible_lines(&call.dialogue.veil().hide(&summary));
    Ok(Draft { summary, headline, arguments, shown, hash, stored_hash, content })
}

/// The content of a tool that has no first step of its own. A `request` stands in place of the arguments.
fn describe_call(call: &Call, scope: &Scope, request: Option<Value>) -> Result<Shown> {
    let guards = &call.contract().guards;
    let (title, arguments) = (summary::title(call), summary::arguments(call));
    let (key, mut sent) = request.map_or(("arguments", arguments.into()), |request| ("request", request));
    numbers::spell_out(&mut sent);
    call.show_typed(|| {
        let records = scope.subject_records().into_iter().map(|record| record.presented.to_json());
        let mut targets = records.collect::<Result<Vec<_>, _>>()?;
        if targets.is_empty() {
            targets = scope.subject_handles().iter().map(|handle| handle.as_str().into()).collect();
        }
        let target = if guards.batch.is_some() { Some(targets.into()) } else { targets.pop() };
        Ok(json!({"title": title, "target": target, key: sent}))
    })
}
