//! Who is calling and what they may use, worked out anew for every list and call.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use serde_json::json;

use super::{Compiled, Credential, Kind, Steps, credential::Identity, timed_out};
use crate::{
    Caller, Result, declare::erased::AnyValue, error::Refusal, ledger::switches, operator::Limits, server::Core,
    turns::Turns,
};

const AUTHORITY_TIMEOUT: Duration = Duration::from_secs(20);

pub(crate) struct Access {
    pub caller: Caller,
    pub actor: AnyValue,
    /// What the person may do now.
    granted: BTreeSet<String>,
    /// The most that the credential may do.
    ceiling: Option<BTreeSet<String>>,
    limits: Limits,
    withheld: BTreeMap<String, String>,
    switched_off: bool,
}

/// Calls of one credential that arrive together share a look at its rights. It is no cache: a call takes
/// only a look that began after the call had arrived, so a change still bites on the very next one.
#[derive(Default)]
pub(crate) struct Looks {
    /// Orders arrivals and the beginnings of looks.
    events: AtomicU64,
    latest: Turns<Option<(u64, Arc<Access>)>>,
}

impl Access {
    pub async fn establish(server: &Core, credential: &Credential) -> Result<Arc<Self>> {
        if server.registry.authority.is_none() && !server.manifest.ledger {
            return Ok(Arc::new(Self::of_local_user(server)));
        }
        let shared = tokio::time::timeout(AUTHORITY_TIMEOUT, Box::pin(Self::shared(server, credential)));
        shared.await.map_err(|_| timed_out(AUTHORITY_TIMEOUT))?
    }

    async fn shared(server: &Core, credential: &Credential) -> Result<Arc<Self>> {
        let Looks { events, latest } = &server.looks;
        let arrived = events.fetch_add(1, Ordering::SeqCst);
        let mut latest = latest.take(&credential.digest()).await;
        if let Some((_, access)) = latest.as_ref().filter(|(began, _)| *began > arrived) {
            return Ok(access.clone());
        }
        let began = events.fetch_add(1, Ordering::SeqCst);
        let access = Arc::new(Self::look(server, credential).await?);
        *latest = Some((began, access.clone()));
        Ok(access)
    }

    async fn look(server: &Core, credential: &Credential) -> Result<Self> {
        let Some(authority) = &server.registry.authority else {
            let access = Self::of_local_user(server);
            return Ok(Self { switched_off: is_switched_off(server, &access.caller).await?, ..access });
        };
        let Identity { caller, ceiling, limits, switched_off } = credential.identify(server, &**authority).await?;
        let grant = authority.grant(&caller).await?.ok_or_else(|| credential.without_grant())?;
        let (actor, granted, withheld) = (grant.actor, grant.permissions, grant.withheld);
        Ok(Self { caller, actor, granted, ceiling, limits, withheld, switched_off })
    }

    fn of_local_user(server: &Core) -> Self {
        let caller = Caller::new(format!("local:{}", server.manifest.name), "local", "local");
        // Only a mock has both permissions and one local user.
        let granted = server.manifest.permissions.keys().cloned().collect();
        let (limits, withheld) = Default::default();
        Self { caller, actor: Box::new(()), granted, ceiling: None, limits, withheld, switched_off: false }
    }

    /// Whether the person has the permission, and only the credential lacks it.
    pub fn is_beyond_credential(&self, permission: &str) -> bool {
        self.granted.contains(permission) && self.ceiling.as_ref().is_some_and(|ceiling| !ceiling.contains(permission))
    }

    pub fn require_switched_on(&self) -> Result<()> {
        if self.switched_off {
            let hint = "Tell the user. Calls work again once it is switched back on.";
            return Err(Refusal::new("unavailable", "An operator has switched access to this server off.", hint)
                .retry()
                .into());
        }
        Ok(())
    }

    /// Built-in tools are open to all: `confirm_action` asks this of the tool that it would run.
    pub fn require_allowed(&self, tool: &Compiled) -> Result<()> {
        let (name, contract) = (tool.name, &tool.contract);
        if matches!(tool.steps, Steps::ConfirmAction | Steps::ListRecentChanges) {
            return Ok(());
        }
        let hidden = |code, message: String, details| {
            let hint = "Tell the user. No other call gets around this.";
            Err(Refusal::new(code, message, hint).details(details).into())
        };
        let is_lacking = |needed: &&String| !self.granted.contains(*needed) || self.is_beyond_credential(needed);
        if let Some(permission) = contract.permission.as_ref().filter(is_lacking) {
            let message =
                format!("{name} needs the permission `{permission}`, which this connection or its creator lacks.");
            return hidden("permission_denied", message, json!({"reason": "permission", "permission": permission}));
        }
        let toolset = contract.toolset.as_deref().unwrap_or("default");
        if self.limits.toolsets.as_ref().is_some_and(|toolsets| !toolsets.iter().any(|allowed| allowed == toolset)) {
            let message = format!("{name} is in the toolset `{toolset}`, which is off for this connection.");
            return hidden("tool_disabled", message, json!({"reason": "toolset", "toolset": toolset}));
        }
        if self.limits.effects.as_ref().is_some_and(|effects| !effects.contains(&contract.effect)) {
            let message =
                format!("{name} has the effect `{}`, which is switched off for this connection.", contract.effect);
            return hidden("tool_disabled", message, json!({"reason": "switch", "effect": contract.effect}));
        }
        match self.withheld.get(name) {
            Some(reason) => hidden("tool_disabled", reason.clone(), json!({"reason": "product"})),
            None => Ok(()),
        }
    }

    pub fn may_use(&self, server: &Core, tool: &str) -> bool {
        server.registry.compiled(tool).is_ok_and(|tool| self.require_allowed(&tool).is_ok())
    }

    /// Those that it may use, by name.
    pub fn listed(&self, server: &Core, kind: Kind) -> Result<Vec<Arc<Compiled>>> {
        let mut tools = server.registry.all(kind)?;
        tools.retain(|tool| self.require_allowed(tool).is_ok());
        if !tools.iter().any(|tool| matches!(tool.steps, Steps::Two { .. })) {
            tools.retain(|tool| !matches!(tool.steps, Steps::ConfirmAction));
        }
        Ok(tools)
    }
}

pub(super) async fn is_switched_off(server: &Core, caller: &Caller) -> Result<bool> {
    Ok(server.manifest.ledger
        && switches::is_off(&mut server.ledger()?.session().await?, &server.manifest.name, &caller.tenant).await?)
}
