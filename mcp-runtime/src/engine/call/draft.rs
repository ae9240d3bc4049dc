//! The first step of a two-step tool, which runs for its preview, for a review and again at its confirmation.

use mcp_contract::text::visible_lines;
use serde_json::{Value, json};

use super::records;
use crate::{
    api::{AnyPlan, AnyValue, Prepared, Result, Scope, Shown, stored_form},
    base::{digest, numbers},
    engine::Call,
    store::DbConnection,
};

/// How much of its arguments a summary made by the runtime quotes. `content` holds them all.
const QUOTED_LENGTH: usize = 300;

pub struct Draft {
    pub summary: String,
    /// Set where the runtime has described the call: the summary without the arguments.
    pub headline: Option<String>,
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
    let (summary, headline, shown, pinned) = match plan {
        Some(AnyPlan { summary, whole, preview }) => {
            (summary, None, call.show_typed(|| preview.to_json())?, json!([whole, preview.to_json()?]))
        }
        None => {
            let request = call.tool.handler()?.request(call.frame(db, scope))?;
            let (summary, shown) = describe_call(call, scope, request.clone())?;
            (summary, Some(headline(call, scope)), shown, request.unwrap_or_default())
        }
    };
    let versions: Vec<_> = scope.subject_records().iter().map(|record| [&record.handle, &record.version]).collect();
    let (pinned, listed) = (digest::canonical(pinned), json!(versions).to_string());
    let hash = digest::of(&[&summary, &pinned, &listed]);
    let subjects = versions.iter().map(|[_, version]| *version);
    let shorten = |text: String, version: &String| text.replace(version, stored_form(version));
    let pinned =
        shown.records.iter().map(|seen| &seen.version).filter(|it| pinned.contains(*it)).fold(pinned.clone(), shorten);
    let stored_hash = digest::of(&[&summary, &pinned, &subjects.fold(listed, shorten)]);
    // A host shows the summary as an argument of `confirm_action`.
    Ok(Draft { summary: visible_lines(&summary), headline, shown, hash, stored_hash, content })
}

/// The summary and content of a tool that has no first step of its own. A `request` stands in place of the arguments.
fn describe_call(call: &Call, scope: &Scope, request: Option<Value>) -> Result<(String, Shown)> {
    let guards = &call.contract().guards;
    let title = title(call);
    let target = guards.target.iter().flat_map(|target| [Some(&target.handle), target.version.as_ref()]).flatten();
    let implied: Vec<_> = target.chain(guards.batch.iter().map(|batch| &batch.handles)).map(String::as_str).collect();
    let mut arguments = call.arguments.without(&implied);
    arguments.values_mut().for_each(numbers::spell_out);

    let mut summary = format!("{title} {}", scope.subject_handles().join(", ")).trim_end().to_owned();
    if !arguments.is_empty() {
        let quoted = digest::canonical(arguments.clone().into());
        let cut: String = quoted.chars().take(QUOTED_LENGTH).collect();
        summary += &format!(" with {cut}{}", if cut.len() < quoted.len() { "…" } else { "" });
    }
    let (key, mut sent) = request.map_or(("arguments", arguments.into()), |request| ("request", request));
    numbers::spell_out(&mut sent);
    let content = call.show_typed(|| {
        let records = scope.subject_records().into_iter().map(|record| record.presented.to_json());
        let mut targets = records.collect::<Result<Vec<_>, _>>()?;
        if targets.is_empty() {
            targets = scope.subject_handles().iter().map(|handle| handle.as_str().into()).collect();
        }
        let target = if guards.batch.is_some() { Some(targets.into()) } else { targets.pop() };
        Ok(json!({"title": title, "target": target, key: sent}))
    });
    Ok((summary, content?))
}

fn headline(call: &Call, scope: &Scope) -> String {
    let (title, handles) = (title(call).replace(['_', '-'], " "), scope.subject_handles());
    let (initial, rest) = title.split_at(title.ceil_char_boundary(1));
    let is_batch = call.contract().guards.batch.is_some();
    let subject = if is_batch { format!("({} in all)", handles.len()) } else { handles.concat() };
    format!("{}{rest} {subject}", initial.to_uppercase()).trim_end().to_owned()
}

fn title(call: &Call) -> &str {
    call.contract().tool.title.as_deref().unwrap_or(call.tool.name())
}
