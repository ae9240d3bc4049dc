//! Finds the records that a call names, in the caller's tenant, and checks versions and counts.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::{Value, json};

use super::{Call, contain};
use crate::{
    Error, Page, Result,
    contract::{BatchGuard, FilterGuard, PageGuard, TargetGuard},
    declare::erased::Body,
    digest::Seal,
    error::{Cause, Refusal},
    handler::{Loaded, Scope, Subject},
    ledger::Session,
    values::Seen,
};

/// How many matches a `count_mismatch` lists.
const MATCHES_LISTED: usize = 100;

impl Call {
    pub async fn resolve(&self, session: &mut Session) -> Result<Scope> {
        let mut scope =
            self.load(session, self.arguments.handles.iter().map(|(entity, handle)| (entity, handle))).await?;
        self.require_found(&scope)?;
        let guards = &self.contract().guards;
        if let Some(target) = &guards.target {
            scope.subject = self.target(target, &scope)?;
        } else if let Some(batch) = &guards.batch {
            scope.subject = self.batch(batch, session, &mut scope).await?;
        } else if let Some(page) = &guards.page {
            scope.subject = Subject::Page(self.page(page)?);
        }
        Ok(scope)
    }

    pub fn bare_scope(&self) -> Scope {
        Scope { root: self.server.root.clone(), ..Scope::default() }
    }

    /// The present state of records that were shown earlier.
    pub async fn reload(&self, seen: &[Seen]) -> Result<Scope> {
        let wanted: Vec<_> = seen.iter().map(|seen| (&seen.entity, &seen.handle)).collect();
        self.in_time(async { self.load(&mut self.snapshot().await?, wanted).await }).await
    }

    /// One record as it is now, and its version.
    pub async fn look_up(&self, entity: &str, handle: &str) -> Result<Option<(Value, String)>> {
        let wanted = Seen { entity: entity.to_owned(), handle: handle.to_owned(), version: String::new() };
        let scope = self.reload(&[wanted]).await?;
        scope
            .record(entity, handle)
            .map(|record| Ok((self.show(&*record.presented)?, record.version.clone())))
            .transpose()
    }

    /// Runs each entity's loader once.
    fn load<'a>(
        &'a self,
        session: &'a mut Session,
        wanted: impl IntoIterator<Item = (&'a String, &'a String)>,
    ) -> impl Future<Output = Result<Scope>> {
        let mut by_entity = BTreeMap::<_, BTreeSet<_>>::new();
        for (entity, handle) in wanted {
            by_entity.entry(entity.clone()).or_default().insert(handle.clone());
        }
        async move {
            let mut scope = self.bare_scope();
            for (entity, handles) in by_entity {
                if let Some(load) = self.server.registry.loaders.get(entity.as_str()) {
                    let records = load(self.frame(session, &scope), &entity, handles.into_iter().collect()).await?;
                    scope.records.insert(entity, by_handle(records));
                }
            }
            Ok(scope)
        }
    }

    fn require_found(&self, scope: &Scope) -> Result<()> {
        let mut missing = self.arguments.handles.iter().filter(|(entity, handle)| {
            self.server.registry.loaders.contains_key(entity.as_str()) && scope.record(entity, handle).is_none()
        });
        let Some((entity, first)) = missing.next() else { return Ok(()) };
        let others = missing.filter(|(other, _)| other == entity).map(|(_, handle)| handle);
        Err(Cause::NotFound { entity: entity.clone(), handles: [first].into_iter().chain(others).cloned().collect() }
            .into())
    }

    fn target(&self, guard: &TargetGuard, scope: &Scope) -> Result<Subject> {
        let handle = self.arguments.text(&guard.handle).unwrap_or_default();
        if let Some(version) = &guard.version
            && scope.record(&guard.entity, handle).map(|record| record.version.as_str()) != self.arguments.text(version)
        {
            return Err(Error::conflict());
        }
        Ok(Subject::Records { entity: guard.entity.clone(), handles: vec![handle.to_owned()] })
    }

    async fn batch(&self, guard: &BatchGuard, session: &mut Session, scope: &mut Scope) -> Result<Subject> {
        let entity = guard.entity.clone();
        let Some(filter) = guard.filter.as_ref().filter(|_| self.arguments.get(&guard.handles).is_none()) else {
            return Ok(Subject::Records {
                entity,
                handles: serde_json::from_value(self.arguments.values[&guard.handles].clone())?,
            });
        };
        let find = self.server.registry.helper(self.tool.name)?;
        let Body::Records(mut matches) = contain(&self.server, find(self.frame(session, scope))).await?.body else {
            return Err(Error::defect("the filter did not return records"));
        };
        // In a fixed order, so that a preview and its confirmation agree, and each only once.
        matches.sort_by(|a, b| a.handle.cmp(&b.handle));
        matches.dedup_by(|a, b| a.handle == b.handle);
        if self.arguments.values[&filter.count] != matches.len() {
            return Err(self.count_mismatch(guard, filter, &matches)?.into());
        }
        let handles = matches.iter().map(|record| record.handle.clone()).collect();
        scope.records.entry(entity.clone()).or_default().extend(by_handle(matches));
        Ok(Subject::Records { entity, handles })
    }

    fn count_mismatch(&self, guard: &BatchGuard, filter: &FilterGuard, matches: &[Loaded]) -> Result<Refusal> {
        let expected = &self.arguments.values[&filter.count];
        let listed = self.show_all(matches.iter().take(MATCHES_LISTED))?;
        let message = format!("The filter matches {}, not {expected}. Nothing was changed.", matches.len());
        let hint =
            format!("Check the matches in `details` with the user, then pass the right ones as `{}`.", guard.handles);
        Ok(Refusal::new("count_mismatch", message, hint)
            .details(json!({"expected": expected, "count": matches.len(), "matches": listed})))
    }

    fn page(&self, guard: &PageGuard) -> Result<Page> {
        let others = self.arguments.digest_without(&[&guard.cursor, &guard.limit]);
        let seal = Seal::new(&[&self.server.secret, &self.access.caller.connection, self.tool.name, &others]);
        let limit = self.arguments.get(&guard.limit).and_then(Value::as_u64).unwrap_or_default();
        Page::open(limit as usize, &guard.cursor, self.arguments.text(&guard.cursor), seal)
    }
}

fn by_handle(records: Vec<Loaded>) -> HashMap<String, Loaded> {
    records.into_iter().map(|record| (record.handle.clone(), record)).collect()
}
