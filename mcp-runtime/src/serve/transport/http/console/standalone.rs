//! The console alone on a port of this machine, beside a server that runs on stdio.

use std::{convert::Infallible, net::Ipv4Addr, sync::Arc, time::Duration};

use axum::{
    body::Body,
    extract::Request,
    response::{IntoResponse, Redirect},
};
use hyper::body::Incoming;
use tokio::net::TcpListener;

use super::{Console, Site};
use crate::{
    base::{ServerError, stderr::say},
    serve::{Server, operator::NewConsoleKey, transport::http::Http},
};

/// How often the ledger is told that the console is running, and for how many milliseconds its address and its key then
/// hold. So they end with the command, even if that is killed.
const HEARTBEAT: Duration = Duration::from_secs(10);
const BELIEVED: i64 = 30_000;

impl Server {
    /// Prints a link that signs `person` in as an admin, and serves until the server is shut down.
    pub(in crate::serve) async fn serve_console(
        &self,
        port: u16,
        tenant: &str,
        person: &str,
    ) -> Result<(), ServerError> {
        let _housekeeping = self.0.begin_serving()?;
        let unbound = |error| ServerError(format!("cannot listen on port {port}: {error}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(unbound)?;
        let site = Arc::new(Site::new(self.0.clone(), Console::new(), &Http::new())?);
        let url = format!("http://{}{}", listener.local_addr().map_err(unbound)?, site.path);

        let operator = self.operator().named(person);
        let issued = operator.create_console_key(NewConsoleKey::new(tenant, person).admin().days(0)).await?;
        site.ledger.advertise_console(&url, &issued.key.id, BELIEVED).await?;
        say(&format!("Open {url}/sign-in?key={}", issued.secret));
        let advertising = async {
            loop {
                tokio::time::sleep(HEARTBEAT).await;
                site.ledger.advertise_console(&url, &issued.key.id, BELIEVED).await.ok();
            }
        };
        let pages = site.clone();
        let answer = tower::service_fn(move |request: Request<Incoming>| {
            let (site, (request, body)) = (pages.clone(), request.into_parts());
            async move {
                Ok::<_, Infallible>(match request.uri.path() {
                    "/" => Redirect::to(&site.path).into_response(),
                    _ => site.answer(request.uri.clone(), request, Body::new(body)).await,
                })
            }
        });
        tokio::select! { () = self.answer_on(listener, answer) => {}, _ = advertising => {} }
        site.ledger.advertise_console(&url, &issued.key.id, 0).await?;
        operator.revoke_console_key(&issued.key.id).await
    }
}
