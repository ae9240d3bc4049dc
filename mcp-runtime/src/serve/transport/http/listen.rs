//! The server alone on a port.

use std::{convert::Infallible, io, sync::Arc, time::Duration};

use axum::{extract::Request, response::Response};
use futures_util::TryFutureExt;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
};
use tokio::net::{TcpListener, TcpStream};
use tokio_io_timeout::TimeoutWriter;
use tower::{Service, ServiceExt};

use super::{
    Http,
    connections::{Connection, Connections},
    reply::holding,
};
use crate::{
    base::{ServerError, stderr::say},
    serve::Server,
};

/// Also the most that a request's headers may take.
const BUFFER_BYTES: usize = 64 << 10;

/// How long the last replies may take to leave, once every call is answered.
const LAST_REPLIES: Duration = Duration::from_secs(5);

impl Server {
    /// Serves HTTP until [`shut_down`](Self::shut_down) is called and has ended.
    pub async fn serve_http(&self, listener: TcpListener, http: Http) -> Result<(), ServerError> {
        #[cfg(feature = "console")]
        let has_console = http.console.is_some();
        let service = self.http_service(http)?;
        if let Ok(address) = listener.local_addr() {
            #[cfg(feature = "console")]
            if has_console && address.ip().is_loopback() {
                self.0.engine.deps.console_url.get_or_init(|| format!("http://{address}/console"));
            }
            say(&format!("Serving http://{address}{}", service.path()));
        }
        self.answer_on(listener, service).await;
        Ok(())
    }

    pub(crate) async fn answer_on<S>(&self, listener: TcpListener, service: S)
    where
        S: Service<Request<Incoming>, Response = Response, Error = Infallible, Future: Send> + Clone + Send + 'static,
    {
        let (mut builder, capacity) = (http1::Builder::new(), self.0.capacity);
        builder.timer(TokioTimer::new()).header_read_timeout(capacity.client_timeout()).max_buf_size(BUFFER_BYTES);
        let (open, mut connections) = (GracefulShutdown::new(), Connections::new(capacity.connections));
        while let Some(accepted) = self.0.stopping.run_until_cancelled(accept(&listener, &mut connections)).await {
            let Ok((stream, connection)) =
                accepted.inspect_err(|error| tracing::warn!(%error, "cannot accept a connection"))
            else {
                // Such as too many open files, which takes time to pass.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let mut stream = TimeoutWriter::new(stream);
            stream.set_timeout(Some(capacity.client_timeout()));
            let (service, evicted) = (service.clone(), connection.evicted.clone());
            let answer = service_fn(move |request| {
                let busy = connection.begin_request();
                service.clone().oneshot(request).map_ok(|response| holding(response, busy))
            });
            let serving = open.watch(builder.serve_connection(TokioIo::new(Box::pin(stream)), answer));
            tokio::spawn(evicted.run_until_cancelled_owned(serving));
        }
        drop(listener);
        let closing = tokio::spawn(open.shutdown());
        self.shut_down().await;
        tokio::time::timeout(LAST_REPLIES, closing).await.ok();
    }
}

async fn accept(listener: &TcpListener, connections: &mut Connections) -> io::Result<(TcpStream, Arc<Connection>)> {
    let (stream, _) = listener.accept().await?;
    stream.set_nodelay(true)?;
    Ok((stream, connections.add().await))
}
