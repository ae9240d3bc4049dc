//! The console alone on a port of this machine, beside a server that runs on stdio.

use std::{convert::Infallible, net::Ipv4Addr, sync::Arc, time::Duration};

use axum::{
    body::Body,
    extract::Request,
    response::{IntoResponse, Redirect},
};
use hyper::body::Incoming;
use tokio::net::TcpListener;

use crate::{
    admin::{
        console::{Console, Reach, Site},
        operator::NewConsoleKey,
    },
    base::{ServerError, stderr::say},
    serve::Server,
    store,
};

/// How often the ledger is told that the console is running, and for how many milliseconds its address and its key then
/// hold. So they end with the command, even if that is killed.
const HEARTBEAT: Duration = Duration::from_secs(10);
const BELIEVED: i64 = 30_000;

/// Prints a link that signs `person` in as an admin, and serves until the server is shut down.
pub async fn serve(server: &Server, port: u16, tenant: &str, person: &str) -> Result<(), ServerError> {
    let _housekeeping = server.0.begin_serving()?;
    let unbound = |error| ServerError(format!("cannot listen on port {port}: {error}"));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(unbound)?;
    let (engine, timeout) = (server.0.engine.clone(), server.0.capacity.client_timeout());
    let site = Arc::new(Site::new(engine, Console::new(), Reach::default(), timeout)?);
    let url = format!("http://{}{}", listener.local_addr().map_err(unbound)?, site.path);

    let operator = server.operator().named(person);
    let issued = operator.create_console_key(NewConsoleKey::new(tenant, person).admin().days(0)).await?;
    store::console::advertise(&site.ledger, &url, &issued.key.id, BELIEVED).await?;
    say(&format!("Open {url}/sign-in?key={}", issued.secret));
    let advertising = async {
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            store::console::advertise(&site.ledger, &url, &issued.key.id, BELIEVED).await.ok();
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
    tokio::select! { () = server.answer_on(listener, answer) => {}, _ = advertising => {} }
    store::console::advertise(&site.ledger, &url, &issued.key.id, 0).await?;
    operator.revoke_console_key(&issued.key.id).await
}
