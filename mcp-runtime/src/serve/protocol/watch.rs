//! Tells a client when its lists, or resources that it subscribes to, have changed.
//!
//! It looks again with the client's own rights, and compares. So it also sees what another replica or
//! the product itself has changed, and can tell nothing that a read would not.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, atomic::Ordering},
    time::Duration,
};

use mcp_contract::{Code, Kind};
use rmcp::{
    model::{ResourceUpdatedNotification, ResourceUpdatedNotificationParam, ServerNotification},
    service::SubscriptionContext,
};
use tokio::{sync::broadcast::Receiver, task::JoinSet};

use super::{Answer, Context, Protocol, results};
use crate::{
    api::Refusal,
    base::{Owner, digest, lock},
    engine::{Access, Credential, Requester},
    serve::server::Running,
};

pub(super) const MAX_RESOURCES: usize = 64;

/// A subscription keeps its URI for as long as it lasts.
pub(super) const MAX_URI_BYTES: usize = 2048;

/// Changes that come this close together cost one look.
const SETTLING: Duration = Duration::from_millis(200);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Topic {
    List(Kind),
    Resource(String),
}

pub(super) struct Watch {
    server: Arc<Running>,
    credential: Mutex<Arc<Credential>>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    tenant: Option<String>,
    owner: Owner,
    /// A hash of each, or the code with which it was refused.
    states: BTreeMap<Topic, String>,
}

/// Runs for as long as its session.
pub(super) struct SessionWatch {
    watch: Arc<Watch>,
    _running: JoinSet<()>,
}

impl SessionWatch {
    /// An access token is refreshed within a session.
    pub fn renew(&self, requester: &Requester) {
        *lock(&self.watch.credential) = requester.credential.clone();
    }
}

impl Protocol {
    pub(super) fn session_watch(&self, context: &Context) -> Answer<&Watch> {
        let requester = self.requester(context)?;
        let begin = || {
            let (watch, peer, mut running) =
                (Arc::new(self.watch_for(requester)), context.peer.clone(), JoinSet::new());
            let (watching, mut changes) = (watch.clone(), self.server.engine.deps.changes.subscribe());
            running.spawn(async move {
                loop {
                    for topic in watching.next(&mut changes).await.0 {
                        peer.send_notification(topic.notification()).await.ok();
                    }
                }
            });
            SessionWatch { watch, _running: running }
        };
        Ok(&self.watch.get_or_init(begin).watch)
    }

    /// Ends with the client, the server or the credential.
    pub(super) async fn stream_changes(&self, subscription: SubscriptionContext) -> Answer<()> {
        let (context, accepted) = (subscription.request_context(), subscription.accepted());
        let (requester, mut changes) = (self.requester(context)?, self.server.engine.deps.changes.subscribe());
        let lease = self.wait_aside(&requester, context).await.map_err(results::error)?;
        self.server.engine.count(&requester).await.map_err(results::error)?;
        let lists = [
            (Kind::Tool, accepted.tools_list_changed),
            (Kind::Prompt, accepted.prompts_list_changed),
            (Kind::Resource, accepted.resources_list_changed),
        ];
        let lists = lists.into_iter().filter(|(_, wanted)| *wanted == Some(true)).map(|(kind, _)| Topic::List(kind));
        let topics = lists.chain(accepted.resource_subscriptions.iter().flatten().cloned().map(Topic::Resource));
        let watch = self.watch_for(requester);
        let states = topics.map(|topic| (topic, String::new())).collect();
        *lock(&watch.seen) = Seen { tenant: None, owner: lease.owner.clone(), states };
        let streaming = async {
            let (mut changed, mut is_admitted) = watch.look().await;
            // rmcp has acknowledged already, so a change since then may be one that the client missed.
            if self.changes_seen.load(Ordering::Relaxed) == self.server.engine.deps.changes.so_far() {
                changed.clear();
            }
            loop {
                for topic in changed {
                    subscription.sink().send(topic.notification()).await.ok();
                }
                if !is_admitted {
                    return;
                }
                (changed, is_admitted) = watch.next(&mut changes).await;
            }
        };
        tokio::select! {
            () = streaming => {}
            () = subscription.cancelled() => {}
            () = self.leaving.cancelled() => {}
            _ = lease.ended() => {}
        }
        Ok(())
    }

    fn watch_for(&self, requester: Requester) -> Watch {
        Watch { server: self.server.clone(), credential: Mutex::new(requester.credential), seen: Default::default() }
    }
}

impl Watch {
    pub async fn add(&self, topic: Topic) -> Result<(), Refusal> {
        if lock(&self.seen).states.contains_key(&topic) {
            return Ok(());
        }
        let state = self.state(&topic, &self.access().await?).await?;
        let (mut seen, is_resource) = (lock(&self.seen), |topic: &&Topic| matches!(topic, Topic::Resource(_)));
        if is_resource(&&topic) && seen.states.keys().filter(is_resource).count() >= MAX_RESOURCES {
            let message = format!("A session subscribes to at most {MAX_RESOURCES} resources.");
            return Err(Refusal::new(Code::InvalidArguments, message, "Unsubscribe from one first."));
        }
        seen.states.entry(topic).or_insert(state);
        Ok(())
    }

    pub fn remove(&self, topic: &Topic) {
        lock(&self.seen).states.remove(topic);
    }

    async fn next(&self, changes: &mut Receiver<Option<String>>) -> (Vec<Topic>, bool) {
        let concerns_it = async {
            while let Ok(Some(tenant)) = changes.recv().await
                && lock(&self.seen).tenant.as_ref().is_some_and(|own| *own != tenant)
            {}
            tokio::time::sleep(SETTLING).await;
        };
        tokio::time::timeout(Duration::from_secs(self.server.capacity.watch_seconds), concerns_it).await.ok();
        *changes = changes.resubscribe();
        self.look().await
    }

    /// What has changed, and whether the credential still holds. A passing failure changes nothing.
    ///
    /// One write can wake every watcher of a tenant. So each step takes one of a few places, and reads keep to the
    /// connection's rate limit.
    async fn look(&self) -> (Vec<Topic>, bool) {
        let (owner, topics) = {
            let seen = lock(&self.seen);
            (seen.owner.clone(), seen.states.keys().cloned().collect::<Vec<_>>())
        };
        let place = self.server.looks.take(&owner, 1).await;
        let (access, mut changed) = (self.access().await, Vec::new());
        drop(place);
        let lasting = |refusal: &Refusal| (!refusal.retry_allowed).then(|| refusal.code.as_str().to_owned());
        for topic in topics {
            let state = match &access {
                Ok(access) => {
                    if matches!(topic, Topic::Resource(_)) {
                        self.server.engine.gate.rates.pace(&access.caller.connection).await;
                    }
                    let _place = self.server.looks.take(&owner, 1).await;
                    self.state(&topic, access).await.map_or_else(|refusal| lasting(&refusal), Some)
                }
                Err(refusal) => lasting(refusal),
            };
            if let Some((known, state)) = lock(&self.seen).states.get_mut(&topic).zip(state)
                && *known != state
            {
                *known = state;
                changed.push(topic);
            }
        }
        (changed, !access.is_err_and(|refusal| matches!(refusal.code, Code::Unauthenticated | Code::PermissionDenied)))
    }

    async fn access(&self) -> Result<Arc<Access>, Refusal> {
        let credential = lock(&self.credential).clone();
        let access = self.server.engine.authenticate(&credential).await?;
        let mut seen = lock(&self.seen);
        (seen.tenant, seen.owner) = (Some(access.caller.tenant.clone()), access.lease.owner.clone());
        Ok(access)
    }

    async fn state(&self, topic: &Topic, access: &Arc<Access>) -> Result<String, Refusal> {
        match topic {
            Topic::Resource(uri) => self.server.engine.resource_hash(access, uri).await,
            Topic::List(kind) => {
                let listed = access.listed(&self.server.engine.deps.registry, *kind);
                Ok(digest::of(&listed.iter().map(|part| part.name()).collect::<Vec<_>>()))
            }
        }
    }
}

impl Topic {
    fn notification(self) -> ServerNotification {
        match self {
            Self::List(Kind::Tool) => ServerNotification::ToolListChangedNotification(Default::default()),
            Self::List(Kind::Prompt) => ServerNotification::PromptListChangedNotification(Default::default()),
            Self::List(Kind::Resource) => ServerNotification::ResourceListChangedNotification(Default::default()),
            Self::Resource(uri) => ServerNotification::ResourceUpdatedNotification(ResourceUpdatedNotification::new(
                ResourceUpdatedNotificationParam::new(uri),
            )),
        }
    }
}
