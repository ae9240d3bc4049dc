//! One test, and its started fixture.

use std::{rc::Rc, sync::Arc};

use futures_util::future::LocalBoxFuture;
use mcp_contract::{Contract, sample::SAMPLE_FILE};
use serde_json::{Value, json};

use super::{
    Fixture, Kit, Result,
    fixture::{Hook, Parts, Tenant},
    log::Log,
    summary::Summary,
    verdict::{Stop, Verdict},
};
use crate::{
    Bucket, Builder, Server, ServerError,
    engine::{Registry, Tool},
    operator::NewMember,
    store::{AuditEntry, team::accounts},
};

const EVERYTHING: &str = "of the contract tests";

pub(super) struct World {
    pub server: Server,
    pub tool: Arc<Tool>,
    pub parts: Parts,
    pub kit: Rc<Kit>,
}

/// One test.
pub(super) struct Case {
    pub tool: &'static str,
    /// The number in the test's name, from 0.
    pub example: usize,
    pub log: Log,
    pub fixture: Arc<MakeFixture>,
    pub summary: Arc<Summary>,
}

pub(super) type MakeFixture = dyn Fn(Rc<Kit>) -> LocalBoxFuture<'static, Result<Fixture>> + Send + Sync;

impl Case {
    /// Says this once, after all the tests.
    pub fn note(&self, note: &'static str) {
        self.summary.note(note);
    }

    pub async fn world(&self) -> Verdict<World> {
        self.world_with(Builder::log_error_messages).await
    }

    pub async fn world_with(&self, configure: fn(Builder) -> Builder) -> Verdict<World> {
        let kit = Rc::new(Kit::new()?);
        let Fixture { server, mut parts } = (self.fixture)(kit.clone()).await?;
        let mut server = configure(kit.clock.drive(server));
        for bucket in [Bucket::Reads, Bucket::Writes, Bucket::Previews] {
            server = server.rate_limit(bucket, u32::MAX);
        }
        if server.registry.as_ref().is_ok_and(|registry| registry.database.is_none()) {
            server = server.ledger(kit.folder().join("ledger.sqlite3"));
        }
        if server.settings.root.is_none() {
            std::fs::write(kit.root().join(SAMPLE_FILE), "A sample.\n")?;
            server = server.root(kit.root());
        }
        if let Some(registry) = server.registry.as_mut().ok().filter(|_| std::env::var_os("MCP_TEST_SEARCH").is_some())
        {
            registry.manifest.search = true;
        }
        // The spec's own roles need not cover every permission, and the fixture's people must have them all.
        if let Some(manifest) =
            server.registry.as_mut().ok().map(|it| &mut it.manifest).filter(|it| !it.roles.is_empty())
        {
            manifest.roles.insert(EVERYTHING.to_owned(), manifest.permissions.keys().cloned().collect());
        }
        #[cfg(feature = "accounts")]
        let mut server = server.env(crate::accounts::KEY_VARIABLE, "a key that seals nothing but a test's data");
        let live = keep_off_live_upstreams(&mut server);
        let server = server.start().await?;
        if server.0.engine.deps.registry.authority.is_none() && parts.tenants.is_empty() {
            parts.tenants.push(Tenant::default());
        }
        let tool = server.0.engine.deps.registry.get(self.tool)?.clone();
        if let Some(variable) = live.filter(|_| tool.contract.http.is_some() || tool.contract.forward.is_some()) {
            return Err(Stop::lacks(format_args!(
                "`.env(\"{variable}\", …)` on its builder, naming an API that tests may write to"
            )));
        }
        let world = World { server, tool, parts, kit };
        world.seat_the_team().await.map(|()| world)
    }
}

/// The tests write and delete. So they call no upstream at an address that comes from the environment or from the spec,
/// which may be the real one. Returns a variable that the fixture would have to set.
fn keep_off_live_upstreams(server: &mut Builder) -> Option<String> {
    let registry = server.registry.as_mut().ok()?;
    let unset = registry.manifest.upstreams.values().filter(|upstream| !upstream.in_process).find_map(|upstream| {
        let templates = upstream.command.iter().chain([&upstream.url]).chain(upstream.env.values());
        let variables = templates.flat_map(|template| mcp_contract::template::placeholders(template));
        // These only find a command. They do not say which data it works on.
        let mut variables = variables.filter(|name| !["PATH", "HOME"].contains(name) && !name.contains('.')).peekable();
        let is_fixed = variables.peek().is_none();
        if is_fixed {
            Some("A_VARIABLE_IN_ITS_URL_OR_COMMAND")
        } else {
            variables.find(|name| !server.variables.contains_key(*name))
        }
    });
    let unset = unset?.to_owned();
    registry.upstreams = None;
    Some(unset)
}

impl World {
    /// Makes the fixture's people members, and connects their accounts.
    async fn seat_the_team(&self) -> Verdict {
        for tenant in &self.parts.tenants {
            if !self.registry().manifest.roles.is_empty() {
                self.server
                    .operator()
                    .add_member(NewMember::new(&tenant.person, [EVERYTHING]).tenant(&tenant.name))
                    .await?;
            }
            #[cfg(feature = "accounts")]
            for (upstream, key) in &tenant.accounts {
                let Some(accounts) = &self.server.0.engine.deps.accounts else { break };
                let (holder, secret) =
                    (crate::Caller::new("", &tenant.name, &tenant.person), crate::accounts::Secret::key(key));
                accounts.connect(&holder, upstream, &secret).await.map_err(ServerError::from)?;
            }
        }
        match self.registry().personal_upstream(&self.tool) {
            Some(upstream) if !self.parts.tenants.iter().all(|tenant| tenant.accounts.contains_key(upstream)) => {
                Err(Stop::lacks(format_args!("`.account(\"{upstream}\", …)` for each tenant")))
            }
            _ => Ok(()),
        }
    }

    pub async fn disconnect(&self, tenant: &Tenant) -> Verdict {
        let (ledger, entry) = (self.server.0.engine.deps.ledger()?, AuditEntry::default());
        let holder = crate::Caller::new("", &tenant.name, &tenant.person).holder(self.registry().authority.is_some());
        for account in accounts::of_person(ledger, &holder.tenant, &holder.person).await.map_err(ServerError::from)? {
            accounts::disconnect(ledger, &account.id, &entry).await.map_err(ServerError::from)?;
        }
        Ok(())
    }

    pub fn contract(&self) -> &Contract {
        &self.tool.contract
    }

    pub fn registry(&self) -> &Registry {
        &self.server.0.engine.deps.registry
    }

    pub fn tenant(&self, index: usize) -> Verdict<&Tenant> {
        let name = if index == 0 { "`tenant`" } else { "second `tenant`" };
        self.parts.tenants.get(index).ok_or_else(|| Stop::lacks(name))
    }

    pub async fn state(&self) -> Verdict<Value> {
        run(self.parts.state.as_ref(), "`state`", "").await
    }

    pub async fn sent(&self) -> Verdict<Vec<Value>> {
        run(self.parts.sent.as_ref(), "`sent`", "").await
    }

    /// Whatever the fixture can tell of effects, for checks that have other evidence too.
    pub async fn effects(&self) -> Verdict<Value> {
        let state = if self.parts.state.is_some() { self.state().await? } else { Value::Null };
        let sent = if self.parts.sent.is_some() { self.sent().await? } else { Vec::new() };
        Ok(json!({"state": state, "sent": sent}))
    }

    pub async fn edit(&self, entity: &str, handle: &str) -> Verdict {
        run(self.parts.edits.get(entity), &format!("`edit::<{entity}>`"), handle).await
    }

    pub async fn take_role(&self, tenant: &Tenant) -> Verdict {
        run(self.parts.take_role.as_ref(), "`take_role`", &tenant.name).await
    }

    pub async fn remove_tenant(&self, tenant: &Tenant) -> Verdict {
        run(self.parts.remove_tenant.as_ref(), "`remove_tenant`", &tenant.name).await
    }
}

async fn run<T>(hook: Option<&Hook<T>>, name: &str, argument: &str) -> Verdict<T> {
    Ok(hook.ok_or_else(|| Stop::lacks(name))?(argument.to_owned()).await?)
}
