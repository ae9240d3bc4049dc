//! Opens the approval page in the user's browser, for a server on stdio.

use std::{convert::Infallible, net::Ipv4Addr, process::Stdio, sync::Arc, time::Duration};

use axum::{body::Body, extract::Request};
use hyper::body::Incoming;
use tokio::{
    net::TcpListener,
    process::Command,
    sync::mpsc,
    time::{Instant, timeout},
};

use super::Server;
use crate::{admin::console::LocalPage, base::ServerError, engine::PageRequest};

/// The time between two tabs, while the user answers none. It doubles with each tab.
const FIRST_PAUSE: Duration = Duration::from_secs(60);

/// After this long with no request, the agent is not in a loop, and the next request opens a tab.
const QUIET: Duration = Duration::from_secs(600);

/// A launcher that has not failed by now is taken to be the browser itself.
const LAUNCH: Duration = Duration::from_secs(3);

/// Nothing listens until an action needs the page.
pub fn offer_page(server: &Server) {
    let (requests, mut received) = mpsc::unbounded_channel::<PageRequest>();
    server.0.engine.deps.page.get_or_init(|| requests);
    let server = server.clone();
    tokio::spawn(async move {
        let first = received.recv().await?;
        let (page, origin) =
            listen(server).await.inspect_err(|error| tracing::warn!(%error, "no approval page")).ok()?;
        let (mut next_tab, mut pause, mut is_shown) = (Instant::now(), FIRST_PAUSE, false);
        let (mut request, mut last_request) = (first, Instant::now());
        loop {
            page.add(request.action, request.expires, request.outline);
            if page.take_done() || last_request.elapsed() > QUIET {
                (next_tab, pause) = (Instant::now(), FIRST_PAUSE);
            }
            last_request = Instant::now();
            if last_request >= next_tab {
                is_shown = launch(&format!("{origin}{}", page.entrance())).await;
                (next_tab, pause) = (last_request + pause, pause * 2);
            }
            request.is_shown.send(is_shown).ok();
            let Some(next) = received.recv().await else { return Some(()) };
            request = next;
        }
    });
}

async fn listen(server: Server) -> Result<(Arc<LocalPage>, String), ServerError> {
    let unbound = |error| ServerError(format!("cannot listen on 127.0.0.1: {error}"));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(unbound)?;
    let origin = format!("http://{}", listener.local_addr().map_err(unbound)?);
    let page = Arc::new(LocalPage::new(server.0.engine.clone(), server.0.capacity.client_timeout())?);
    let served = page.clone();
    let answer = tower::service_fn(move |request: Request<Incoming>| {
        let (page, (request, body)) = (served.clone(), request.into_parts());
        async move { Ok::<_, Infallible>(page.answer(request, Body::new(body)).await) }
    });
    tokio::spawn(async move { server.answer_on(listener, answer).await });
    Ok((page, origin))
}

/// The launcher shares no stream with the host. It would read the client's messages, or print the key where a model sees it.
async fn launch(url: &str) -> bool {
    let chosen = std::env::var("BROWSER").ok().filter(|program| !program.is_empty());
    let launchers = chosen.map_or_else(|| open::commands(url), |program| vec![open::with_command(url, program)]);
    for launcher in launchers {
        let started = Command::from(launcher).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        if let Ok(mut child) = started
            && timeout(LAUNCH, child.wait()).await.map_or(true, |status| status.is_ok_and(|status| status.success()))
        {
            return true;
        }
    }
    tracing::warn!("no browser could be opened for the approval page; BROWSER can name one");
    false
}
