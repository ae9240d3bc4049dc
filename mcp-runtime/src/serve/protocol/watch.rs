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
    base::{digest, lock},
    engine::{Access, Credential, Requester},
    serve::server::Running,
};

pub(super) const MAX_RESOURCES: usize = 64;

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
    seen: tokio::sync::Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    tenant: Option<String>,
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
            let (watching, mut changes) = (watch.clone(), self.server.engine.changes().subscribe());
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
        let (requester, mut changes) = (self.requester(context)?, self.server.engine.changes().subscribe());
        self.wait_aside(context).map_err(results::error)?;
        self.server.engine.count(&requester).await.map_err(results::error)?;
        let lists = [
            (Kind::Tool, accepted.tools_list_changed),
            (Kind::Prompt, accepted.prompts_list_changed),
            (Kind::Resource, accepted.resources_list_changed),
        ];
        let lists = lists.into_iter().filter(|(_, wanted)| *wanted == Some(true)).map(|(kind, _)| Topic::List(kind));
        let topics = lists.chain(accepted.resource_subscriptions.iter().flatten().cloned().map(Topic::Resource));
        let watch = self.watch_for(requester);
        watch.seen.lock().await.states = topics.map(|topic| (topic, String::new())).collect();
        let streaming = async {
            let (mut changed, mut is_admitted) = watch.look().await;
            // rmcp has acknowledged already, so a change since then may be one that the client missed.
            if self.changes_seen.load(Ordering::Relaxed) == self.server.engine.changes().so_far() {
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
        tokio::select! { () = streaming => {}, () = subscription.cancelled() => {}, () = self.leaving.cancelled() => {} }
        Ok(())
    }

    fn watch_for(&self, requester: Requester) -> Watch {
        Watch { server: self.server.clone(), credential: Mutex::new(requester.credential), seen: Default::default() }
    }
}

impl Watch {
    pub async fn add(&self, topic: Topic) -> Result<(), Refusal> {
        let mut seen = self.seen.lock().await;
        if seen.states.contains_key(&topic) {
            return Ok(());
        }
        let is_resource = |topic: &&Topic| matches!(topic, Topic::Resource(_));
        if is_resource(&&topic) && seen.states.keys().filter(is_resource).count() == MAX_RESOURCES {
            let message = format!("A session subscribes to at most {MAX_RESOURCES} resources.");
            return Err(Refusal::new(Code::InvalidArguments, message, "Unsubscribe from one first."));
        }
        let access = self.access().await?;
        seen.tenant = Some(access.caller.tenant.clone());
        let state = self.state(&topic, &access).await?;
        seen.states.insert(topic, state);
        Ok(())
    }

    pub async fn remove(&self, topic: &Topic) {
        self.seen.lock().await.states.remove(topic);
    }

    async fn next(&self, changes: &mut Receiver<Option<String>>) -> (Vec<Topic>, bool) {
        let concerns_it = async {
            while let Ok(Some(tenant)) = changes.recv().await
                && self.seen.lock().await.tenant.as_ref().is_some_and(|own| *own != tenant)
            {}
            tokio::time::sleep(SETTLING).await;
        };
        tokio::time::timeout(Duration::from_secs(self.server.capacity.watch_seconds), concerns_it).await.ok();
        *changes = changes.resubscribe();
        self.look().await
    }

    /// What has changed, and whether the credential still holds. A passing failure changes nothing.
    async fn look(&self) -> (Vec<Topic>, bool) {
        let (mut seen, access, mut changed) = (self.seen.lock().await, self.access().await, Vec::new());
        if let Ok(access) = &access {
            seen.tenant = Some(access.caller.tenant.clone());
        }
        let lasting = |refusal: &Refusal| (!refusal.retry_allowed).then(|| refusal.code.as_str().to_owned());
        for (topic, known) in &mut seen.states {
            let state = match &access {
                Ok(access) => self.state(topic, access).await.map_or_else(|refusal| lasting(&refusal), Some),
                Err(refusal) => lasting(refusal),
            };
            if let Some(state) = state.filter(|state| state != known) {
                *known = state;
                changed.push(topic.clone());
            }
        }
        (changed, !access.is_err_and(|refusal| matches!(refusal.code, Code::Unauthenticated | Code::PermissionDenied)))
    }

    async fn access(&self) -> Result<Arc<Access>, Refusal> {
        let credential = lock(&self.credential).clone();
        self.server.engine.authenticate(&credential).await
    }

    async fn state(&self, topic: &Topic, access: &Arc<Access>) -> Result<String, Refusal> {
        match topic {
            Topic::Resource(uri) => self.server.engine.resource_hash(access, uri).await,
            Topic::List(kind) => {
                let listed = access.listed(self.server.engine.registry(), *kind);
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
