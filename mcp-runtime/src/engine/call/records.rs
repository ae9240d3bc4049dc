//! Finds the records that a call names, in the caller's tenant, and checks versions and counts.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use mcp_contract::{BatchGuard, Code, FilterGuard, PageGuard, TargetGuard};
use serde_json::{Value, json};

use super::texts;
use crate::{
    api::{Body, Cause, Error, Loaded, Page, Refusal, Result, Scope, Seen, Subject},
    base::digest::Seal,
    engine::Call,
    store::DbConnection,
};

/// How many matches a `count_mismatch` lists.
const MATCHES_LISTED: usize = 100;

/// Loads every record that the arguments name, and works out what the handler is given.
pub async fn resolve(call: &Call, db: &mut DbConnection) -> Result<Scope> {
    let mut scope = load(call, db, call.arguments.handles.iter().map(|(entity, handle)| (entity, handle))).await?;
    scope.skipped = require_found(call, &scope)?;
    let guards = &call.contract().guards;
    if let Some(target) = &guards.target {
        scope.subject = check_target(call, target, &scope)?;
    } else if let Some(batch) = &guards.batch {
        scope.subject = find_batch(call, batch, db, &mut scope).await?;
    } else if let Some(page) = &guards.page {
        scope.subject = Subject::Page(open_page(call, page)?);
    }
    texts::require_seen(call, &scope)?;
    Ok(scope)
}

/// As [`resolve`], on a connection that is taken only if there is something to load, and is given back at once.
pub async fn resolve_alone(call: &Call) -> Result<Scope> {
    let loads = !call.arguments.handles.is_empty() || filter_in_use(call).is_some();
    resolve(call, &mut if loads { call.snapshot().await? } else { DbConnection::default() }).await
}

/// The filter of a batch that does not name its records.
pub fn filter_in_use(call: &Call) -> Option<&FilterGuard> {
    let batch = call.contract().guards.batch.as_ref()?;
    batch.filter.as_ref().filter(|_| call.arguments.get(&batch.handles).is_none())
}

pub fn bare_scope(call: &Call) -> Scope {
    Scope { root: call.deps.root.clone(), ..Scope::default() }
}

/// The present state of records that were shown earlier.
pub async fn reload(call: &Call, seen: &[Seen]) -> Result<Scope> {
    let wanted: Vec<_> = seen.iter().map(|seen| (&seen.entity, &seen.handle)).collect();
    call.in_time(async { load(call, &mut call.snapshot().await?, wanted).await }).await
}

/// One record as it is now, and its version.
pub async fn look_up(call: &Call, entity: &str, handle: &str) -> Result<Option<(Value, String)>> {
    let wanted = Seen { entity: entity.to_owned(), handle: handle.to_owned(), version: String::new() };
    let scope = reload(call, &[wanted]).await?;
    scope.record(entity, handle).map(|record| Ok((call.show(&*record.presented)?, record.version.clone()))).transpose()
}

/// Runs each entity's loader once.
fn load<'a>(
    call: &'a Call,
    db: &'a mut DbConnection,
    wanted: impl IntoIterator<Item = (&'a String, &'a String)>,
) -> impl Future<Output = Result<Scope>> {
    let mut by_entity = BTreeMap::<_, BTreeSet<_>>::new();
    for (entity, handle) in wanted {
        by_entity.entry(entity.clone()).or_default().insert(handle.clone());
    }
    async move {
        let mut scope = bare_scope(call);
        for (entity, handles) in by_entity {
            if let Some(loader) = call.deps.registry.loaders.get(entity.as_str()) {
                let records = by_handle(loader.load(call.frame(db, &scope), handles.iter().cloned().collect()).await?);
                if handles.iter().any(|handle| !records.contains_key(handle)) {
                    scope.spellings.insert(entity.clone(), spellings(&handles, &records));
                }
                scope.records.insert(entity, records);
            }
        }
        Ok(scope)
    }
}

/// Pairs each handle that has no record with one that the loader returned in another letter case, as it may for a
/// UUID. A record answers to one handle only, so a store that tells `a` from `A` is never overruled, and no batch gets
/// a record twice.
fn spellings(asked: &BTreeSet<String>, found: &HashMap<String, Loaded>) -> HashMap<String, String> {
    let unasked = found.keys().filter(|handle| !asked.contains(*handle));
    let mut unasked: HashMap<_, _> = unasked.map(|handle| (handle.to_lowercase(), handle)).collect();
    let missing = asked.iter().filter(|handle| !found.contains_key(*handle));
    missing.filter_map(|handle| Some((handle.clone(), unasked.remove(&handle.to_lowercase())?.clone()))).collect()
}

/// Returns the handles that a batch with `skip_unknown` goes on without. It needs at least one that is found.
fn require_found(call: &Call, scope: &Scope) -> Result<Vec<String>> {
    let is_missing = |(entity, handle): &&(String, String)| {
        call.deps.registry.loaders.contains_key(entity.as_str()) && scope.record(entity, handle).is_none()
    };
    let missing: Vec<_> = call.arguments.handles.iter().filter(is_missing).collect();
    let Some((entity, _)) = missing.first() else { return Ok(Vec::new()) };
    if let Some(batch) = call.contract().guards.batch.as_ref().filter(|batch| batch.skip_unknown) {
        let members = members(call, batch);
        let skipped = members.iter().filter(|handle| scope.record(&batch.entity, handle).is_none());
        let skipped: Vec<_> = skipped.map(|&handle| handle.to_owned()).collect();
        if skipped.len() == missing.len() && skipped.len() < members.len() {
            return Ok(skipped);
        }
    }
    let handles = missing.iter().filter(|(other, _)| other == entity).map(|(_, handle)| handle.clone()).collect();
    Err(Cause::NotFound { entity: entity.clone(), handles }.into())
}

/// The handles that a batch names.
fn members<'a>(call: &'a Call, guard: &BatchGuard) -> Vec<&'a str> {
    call.arguments.values[&guard.handles].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

fn check_target(call: &Call, guard: &TargetGuard, scope: &Scope) -> Result<Subject> {
    let handle = call.arguments.text(&guard.handle).unwrap_or_default();
    if let Some(version) = &guard.version
        && !scope
            .record(&guard.entity, handle)
            .zip(call.arguments.text(version))
            .is_some_and(|(it, sent)| it.is_at(sent))
    {
        return Err(Error::conflict());
    }
    Ok(Subject::Records {
        entity: guard.entity.clone(),
        handles: vec![scope.own_handle(&guard.entity, handle).to_owned()],
    })
}

async fn find_batch(call: &Call, guard: &BatchGuard, db: &mut DbConnection, scope: &mut Scope) -> Result<Subject> {
    let entity = guard.entity.clone();
    let Some(filter) = filter_in_use(call) else {
        let found = members(call, guard).into_iter().filter(|handle| scope.skipped.iter().all(|it| it != handle));
        let handles = found.map(|handle| scope.own_handle(&entity, handle).to_owned()).collect();
        return Ok(Subject::Records { entity, handles });
    };
    // One more than could be right or be listed is enough to know that there are too many.
    let expected = call.arguments.values[&filter.count].as_u64().unwrap_or_default() as usize;
    let limit = *scope.match_limit.insert(expected.max(MATCHES_LISTED) + 1);
    let found = call.deps.errors.contain(call.tool.handler()?.search(call.frame(db, scope))).await?;
    let mut matches = match found.body {
        Body::Records(matches) if matches.iter().all(|record| !record.handle.is_empty()) => matches,
        _ => return Err(Error::defect("the filter did not return records that can be presented")),
    };
    scope.match_limit = None;
    let is_cut = matches.len() >= limit;
    // In a fixed order, so that a preview and its confirmation agree, and each only once.
    matches.sort_by(|a, b| a.handle.cmp(&b.handle));
    matches.dedup_by(|a, b| a.handle == b.handle);
    if is_cut || matches.len() != expected {
        return Err(count_mismatch(call, guard, expected, &matches, is_cut)?.into());
    }
    let handles = matches.iter().map(|record| record.handle.clone()).collect();
    scope.records.entry(entity.clone()).or_default().extend(by_handle(matches));
    Ok(Subject::Records { entity, handles })
}

fn count_mismatch(
    call: &Call,
    guard: &BatchGuard,
    expected: usize,
    matches: &[Loaded],
    is_cut: bool,
) -> Result<Refusal> {
    let listed = call.show_all(matches.iter().take(MATCHES_LISTED))?;
    let mut details = json!({"expected": expected, "count": matches.len(), "matches": listed});
    if is_cut {
        details["count_is_lower_bound"] = true.into();
    }
    let at_least = if is_cut { "at least " } else { "" };
    let message = format!("The filter matches {at_least}{}, not {expected}. Nothing was changed.", matches.len());
    let hint =
        format!("Check the matches in `details` with the user, then pass the right ones as `{}`.", guard.handles);
    Ok(Refusal::new(Code::CountMismatch, message, hint).details(details))
}

fn open_page(call: &Call, guard: &PageGuard) -> Result<Page> {
    let offset = call.contract().guards.text_offset.as_ref().unwrap_or(&guard.cursor);
    let others = call.arguments.digest_without(&[&guard.cursor, &guard.limit, offset]);
    let seal = Seal::new(&[&call.deps.secret, &call.access.caller.connection, call.tool.name(), &others]);
    let limit = call.arguments.get(&guard.limit).and_then(Value::as_u64).unwrap_or_default();
    Page::open(limit as usize, &guard.cursor, call.arguments.text(&guard.cursor), seal)
}

fn by_handle(records: Vec<Loaded>) -> HashMap<String, Loaded> {
    records.into_iter().map(|record| (record.handle.clone(), record)).collect()
}
