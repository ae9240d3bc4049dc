//! Sessions of the older era. Each belongs to the connection that began it.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
    time::{Duration, Instant},
};

use axum::http::{HeaderMap, StatusCode};
use rmcp::transport::streamable_http_server::session::{SessionId, SessionManager, local::LocalSessionManager};

use super::reply::Reply;
use crate::{
    base::{Held, Places, ServerError, hosts::sole, lock},
    engine::{Access, Lease},
    serve::housekeeping::LEASE_INTERVAL,
};

const HEADER: &str = "mcp-session-id";
const IDLE: Duration = Duration::from_secs(60 * 60);

pub(super) struct Sessions {
    pub manager: Arc<LocalSessionManager>,
    open: Mutex<HashMap<SessionId, Session>>,
    places: Places,
    /// The most that one credential, and one tenant, may hold. A session takes up to 150 kB, most of it rmcp's queues.
    most_each: usize,
    most_of_tenant: usize,
    prefix: String,
}

struct Session {
    lease: Arc<Lease>,
    /// The protocol version that its client asked for.
    version: Arc<str>,
    used: Instant,
    place: Held,
}

impl Sessions {
    pub fn start(replica: Option<&str>, most: usize) -> Result<Arc<Self>, ServerError> {
        if replica.is_some_and(|name| !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))) {
            return Err(ServerError("a replica's name has only ASCII letters, digits, `-` and `_`".to_owned()));
        }
        let mut manager = LocalSessionManager::default();
        manager.session_config.keep_alive = Some(IDLE);
        let (manager, prefix) = (Arc::new(manager), replica.map(|name| format!("{name}.")).unwrap_or_default());
        let (open, places, most_each) = (Mutex::default(), Places::new(most), most.div_ceil(16));
        let sessions = Arc::new(Self { manager, open, places, most_each, most_of_tenant: most.div_ceil(8), prefix });
        tokio::spawn(keep_sweeping(Arc::downgrade(&sessions)));
        Ok(sessions)
    }

    /// Leaves in `request` the id by which rmcp knows its session. Another's is one that does not exist.
    /// Returns the session's protocol version.
    pub fn enter(&self, request: &mut HeaderMap, access: &Access) -> Result<Option<Arc<str>>, Reply> {
        let Some(sent) = sole(request, HEADER)? else { return Ok(None) };
        let mut open = lock(&self.open);
        let found = sent.strip_prefix(&self.prefix).and_then(|id| {
            let session = open.get_mut(id).filter(|session| Arc::ptr_eq(&session.lease, &access.lease))?;
            session.used = Instant::now();
            Some((id.parse().ok()?, session.version.clone()))
        });
        let unknown = || Reply::refuse(StatusCode::NOT_FOUND, "There is no such session. Send `initialize` again.");
        let (id, version) = found.ok_or_else(unknown)?;
        request.insert(HEADER, id);
        Ok(Some(version))
    }

    /// Takes note of a session that `response` begins.
    pub fn adopt(&self, response: &mut HeaderMap, lease: &Arc<Lease>, version: Arc<str>) -> Result<(), Reply> {
        let Some(id) = sole(response, HEADER)?.map(SessionId::from) else { return Ok(()) };
        let mut open = lock(&self.open);
        let Some(place) = self.make_room(&mut open, lease) else {
            self.close(id);
            return Err(Reply::unavailable("The server has as many sessions as it takes.", 60));
        };
        if let Ok(id) = format!("{}{id}", self.prefix).parse() {
            response.insert(HEADER, id);
        }
        open.insert(id, Session { lease: lease.clone(), version, used: Instant::now(), place });
        Ok(())
    }

    /// Where a share is used up, the least used session gives way: the credential's own, or else one of its tenant's.
    fn make_room(&self, open: &mut HashMap<SessionId, Session>, lease: &Arc<Lease>) -> Option<Held> {
        let is_own = |session: &Session| Arc::ptr_eq(&session.lease, lease);
        let of_tenant = open.iter().filter(|(_, session)| session.lease.caller.tenant == lease.caller.tenant);
        let has_room = of_tenant.clone().count() < self.most_of_tenant
            && of_tenant.clone().filter(|(_, session)| is_own(session)).count() < self.most_each;
        if let Some(place) = has_room.then(|| self.places.try_take(&lease.owner, 1)).flatten() {
            return Some(place);
        }
        let id = of_tenant.min_by_key(|(_, session)| (!is_own(session), session.used))?.0.clone();
        self.close(id.clone());
        // The place stays counted against the same tenant, even if that tenant's share has shrunk since it was taken.
        open.remove(&id).map(|session| session.place)
    }

    /// It does not wait, since a session whose client reads nothing is slow to close.
    fn close(&self, id: SessionId) {
        let manager = self.manager.clone();
        tokio::spawn(async move { manager.close_session(&id).await.ok() });
    }

    /// Forgets the sessions that have ended, and closes those whose lease has.
    async fn sweep(&self) {
        let live = self.manager.sessions.read().await;
        let mut open = lock(&self.open);
        let ended = open.extract_if(|id, session| !live.contains_key(id) || session.lease.require_alive().is_err());
        ended.for_each(|(id, _)| self.close(id));
    }
}

async fn keep_sweeping(sessions: Weak<Sessions>) {
    loop {
        tokio::time::sleep(LEASE_INTERVAL).await;
        let Some(sessions) = sessions.upgrade() else { return };
        sessions.sweep().await;
    }
}
