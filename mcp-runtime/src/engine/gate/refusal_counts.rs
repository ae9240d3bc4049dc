//! Counts the calls that guards refuse. The audit log gets one row a day for each connection, tool and code, so an agent
//! that loops or probes shows there, and cannot fill the disk.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use jiff::tz::TimeZone;
use mcp_contract::Code;

use crate::{
    api::Caller,
    base::{digest, lock},
    engine::Dependencies,
    store::{self, AuditEntry, StoreError},
};

/// What the audit log calls a tool that does not exist, and a request that was refused before it was read.
pub const UNKNOWN_TOOL: &str = "(unknown tool)";
pub const ANY_REQUEST: &str = "(any request)";

/// While the ledger is out of reach, refusals of further kinds than these are not counted.
const MAX_ROWS: usize = 10_000;

/// How many rows one transaction writes.
const BATCH: usize = 200;

/// The counts that the ledger does not have yet, by the id of their row.
pub struct RefusalCounts {
    deps: Arc<Dependencies>,
    unsaved: Mutex<BTreeMap<String, AuditEntry>>,
}

impl RefusalCounts {
    pub fn new(deps: Arc<Dependencies>) -> Self {
        Self { deps, unsaved: Mutex::default() }
    }

    /// `tool` must not be of the caller's choosing, or each new name would be a new row.
    pub fn count(&self, caller: Option<&Caller>, tool: &str, code: &Code) {
        use Code::*;
        if self.deps.ledger.is_none()
            || matches!(
                code,
                Declared(_)
                    | UpstreamRefused
                    | UpstreamFailed
                    | Unreachable
                    | Internal
                    | NotImplemented
                    | Timeout
                    | Cancelled
                    | OutcomeUnknown
                    | InputRequired
            )
        {
            return;
        }
        let (server, at) = (&self.deps.registry.manifest.name, self.deps.clock.now());
        let (connection, day) =
            (caller.map(|caller| caller.connection.as_str()), at.to_zoned_datetime(TimeZone::system()).date());
        let id = digest::of(&[server, connection.unwrap_or_default(), tool, code.as_str(), &day.to_string()]);
        let entry = AuditEntry {
            at,
            connection: connection.map(str::to_owned),
            tenant: caller.map(|caller| caller.tenant.clone()),
            person: caller.map(|caller| caller.person.clone()),
            tool: tool.to_owned(),
            outcome: code.as_str().to_owned(),
            refusals: Some(1),
            ..AuditEntry::default()
        };
        self.add(format!("refused_{}", &id[..32]), entry);
    }

    fn add(&self, id: String, entry: AuditEntry) {
        let mut unsaved = lock(&self.unsaved);
        if let Some(earlier) = unsaved.get_mut(&id) {
            earlier.at = earlier.at.max(entry.at);
            earlier.refusals = earlier.refusals.zip(entry.refusals).map(|(earlier, more)| earlier + more);
        } else if unsaved.len() < MAX_ROWS {
            unsaved.insert(id, entry);
        }
    }

    /// What the ledger does not take is kept for the next time.
    pub async fn save(&self) -> Result<(), StoreError> {
        let Some(ledger) = &self.deps.ledger else { return Ok(()) };
        let mut counts: Vec<_> = std::mem::take(&mut *lock(&self.unsaved)).into_iter().collect();
        while !counts.is_empty() {
            let rest = counts.len().saturating_sub(BATCH);
            if let Err(error) = store::audit::add_refusals(ledger, &counts[rest..]).await {
                counts.into_iter().for_each(|(id, entry)| self.add(id, entry));
                return Err(error);
            }
            counts.truncate(rest);
        }
        Ok(())
    }
}
