//! Sessions of the older era. Each belongs to the connection that began it.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::http::{HeaderMap, StatusCode};
use rmcp::transport::streamable_http_server::session::{SessionId, SessionManager, local::LocalSessionManager};

use super::{admission::sole, reply::Reply};
use crate::base::{ServerError, lock};

const HEADER: &str = "mcp-session-id";
const IDLE: Duration = Duration::from_secs(60 * 60);

pub(super) struct Sessions {
    pub manager: Arc<LocalSessionManager>,
    /// By connection, least recently used first.
    owned: Mutex<HashMap<String, VecDeque<SessionId>>>,
    prefix: String,
    most: usize,
}

impl Sessions {
    pub fn new(replica: Option<&str>, most: usize) -> Result<Self, ServerError> {
        if replica.is_some_and(|name| !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))) {
            return Err(ServerError("a replica's name has only ASCII letters, digits, `-` and `_`".to_owned()));
        }
        let mut manager = LocalSessionManager::default();
        manager.session_config.keep_alive = Some(IDLE);
        let prefix = replica.map(|name| format!("{name}.")).unwrap_or_default();
        Ok(Self { manager: Arc::new(manager), owned: Mutex::default(), prefix, most })
    }

    /// Leaves in `request` the id by which rmcp knows its session. Another's is one that does not exist.
    pub fn enter(&self, request: &mut HeaderMap, connection: &str) -> Result<(), Reply> {
        let Some(sent) = sole(request, HEADER)? else { return Ok(()) };
        let mut owned = lock(&self.owned);
        let found = owned.get_mut(connection).and_then(|own| {
            let id = own.remove(own.iter().position(|id| sent.strip_prefix(&self.prefix) == Some(id))?)?;
            own.push_back(id.clone());
            id.parse().ok()
        });
        let unknown = || Reply::refuse(StatusCode::NOT_FOUND, "There is no such session. Send `initialize` again.");
        request.insert(HEADER, found.ok_or_else(unknown)?);
        Ok(())
    }

    /// Takes note of a session that `response` begins.
    pub async fn adopt(&self, response: &mut HeaderMap, connection: &str) -> Result<(), Reply> {
        let Some(id) = sole(response, HEADER)?.map(SessionId::from) else { return Ok(()) };
        let surplus = {
            let live = self.manager.sessions.read().await;
            let mut owned = lock(&self.owned);
            owned.retain(|_, own| {
                own.retain(|id| live.contains_key(id));
                !own.is_empty()
            });
            let own = owned.entry(connection.to_owned()).or_default();
            own.push_back(id.clone());
            (own.len() > self.most.div_ceil(16) || live.len() > self.most).then(|| own.pop_front()).flatten()
        };
        if let Some(surplus) = surplus {
            self.manager.close_session(&surplus).await.ok();
            if surplus == id {
                return Err(Reply::unavailable("The server has as many sessions as it takes.", 60));
            }
        }
        if let Ok(id) = format!("{}{id}", self.prefix).parse() {
            response.insert(HEADER, id);
        }
        Ok(())
    }
}
