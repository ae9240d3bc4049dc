//! The server alone on a port.

use std::{io, sync::Arc, time::Duration};

use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{OwnedSemaphorePermit, Semaphore},
};
use tokio_io_timeout::TimeoutWriter;

use super::Http;
use crate::{base::ServerError, serve::Server};

/// Also the most that a request's headers may take.
const BUFFER_BYTES: usize = 64 << 10;

/// How long the last replies may take to leave, once every call is answered.
const LAST_REPLIES: Duration = Duration::from_secs(5);

impl Server {
    /// Serves HTTP until [`shut_down`](Self::shut_down) is called and has ended.
    pub async fn serve_http(&self, listener: TcpListener, http: Http) -> Result<(), ServerError> {
        let (service, capacity) = (self.http_service(http)?, self.0.capacity);
        if let Ok(address) = listener.local_addr() {
            eprintln!("Serving http://{address}{}", service.path());
        }
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(capacity.client_timeout()).max_buf_size(BUFFER_BYTES);
        let (open, places) = (GracefulShutdown::new(), Arc::new(Semaphore::new(capacity.connections)));
        while let Some(accepted) = self.0.stopping.run_until_cancelled(accept(&listener, &places)).await {
            let Ok((stream, place)) =
                accepted.inspect_err(|error| tracing::warn!(%error, "cannot accept a connection"))
            else {
                // Such as too many open files, which takes time to pass.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let mut stream = TimeoutWriter::new(stream);
            stream.set_timeout(Some(capacity.client_timeout()));
            let connection =
                builder.serve_connection(TokioIo::new(Box::pin(stream)), TowerToHyperService::new(service.clone()));
            let connection = open.watch(connection);
            tokio::spawn(async move { drop((connection.await, place)) });
        }
        drop(listener);
        let closing = tokio::spawn(open.shutdown());
        self.shut_down().await;
        tokio::time::timeout(LAST_REPLIES, closing).await.ok();
        Ok(())
    }
}

/// Past the limit, connections wait in the system's backlog.
async fn accept(listener: &TcpListener, places: &Arc<Semaphore>) -> io::Result<(TcpStream, OwnedSemaphorePermit)> {
    let place = places.clone().acquire_owned().await.map_err(io::Error::other)?;
    let (stream, _) = listener.accept().await?;
    stream.set_nodelay(true).map(|()| (stream, place))
}
