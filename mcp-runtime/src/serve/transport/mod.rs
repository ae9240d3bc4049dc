//! Carries messages between clients and the protocol, within the server's capacity.

mod batch;
#[cfg(feature = "http")]
pub mod http;
mod lines;
mod message;
mod stdio;

use tokio::io::{AsyncRead, AsyncWrite};

use super::Server;
use crate::{base::ServerError, engine::Credential};

impl Server {
    /// Serves the client on stdin and stdout, as [`serve`](Self::serve) does. The credential is `MCP_TOKEN`.
    ///
    /// If an action needs the user's yes and the host cannot ask for it, this opens a page in their browser.
    ///
    /// On Unix, whatever else the process prints from here on goes to stderr.
    pub async fn serve_stdio(&self) -> Result<(), ServerError> {
        let token = token_from_env();
        if self.0.engine.deps.registry.authority.is_some() && token.is_none() {
            return Err(ServerError("this server needs a token in MCP_TOKEN; `token create` makes one".to_owned()));
        }
        let (input, output) =
            stdio::claim().map_err(|error| ServerError(format!("cannot take over stdio: {error}")))?;
        #[cfg(feature = "console")]
        super::browser::offer_page(self);
        let served = self.serve(input, output, token.as_deref()).await;
        self.0.close_upstreams().await;
        served
    }

    /// Serves one client, a line of JSON-RPC at a time, until its input ends or the server is shut
    /// down, and every write that has begun is recorded.
    pub async fn serve(
        &self,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
        credential: Option<&str>,
    ) -> Result<(), ServerError> {
        let (server, credential) = (&self.0, Credential::new(credential));
        let _housekeeping = server.begin_serving()?;
        server.engine.authenticate(&credential).await.map_err(|refusal| ServerError(refusal.message))?;
        let served = lines::serve(server.clone(), credential, input, output).await;
        server.finish_writes().await;
        served
    }
}

pub(crate) fn token_from_env() -> Option<String> {
    std::env::var("MCP_TOKEN").ok().map(|token| token.trim().to_owned()).filter(|token| !token.is_empty())
}

/// Ends at SIGTERM or Ctrl-C, neither of which ends the process from here on.
pub(crate) fn termination() -> Result<impl Future<Output = ()>, ServerError> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let listen = |kind| signal(kind).map_err(|error| ServerError(format!("cannot listen for signals: {error}")));
        let (mut terminate, mut interrupt) = (listen(SignalKind::terminate())?, listen(SignalKind::interrupt())?);
        Ok(async move {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        })
    }
    #[cfg(not(unix))]
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
