//! PostgreSQL goes silent, or a replica freezes. `tests/deploy/run` runs these.

use std::{
    cell::Cell,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use mcp_runtime::testing::Era;
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    process::Child,
    time::timeout,
};

use crate::{support::*, web::*};

/// That of every tool of `booking`.
const TIMEOUT: Duration = Duration::from_secs(50);
const RECOVERY: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, Default)]
enum Fault {
    #[default]
    None,
    /// The next connection that sends this goes silent, and PostgreSQL never gets it.
    Swallow(&'static str),
    /// The same, but PostgreSQL gets it, and only its reply is lost.
    Deafen(&'static str),
    /// Every connection that sends anything goes silent.
    Everything,
}

/// Stands between a server and PostgreSQL. A silent connection stays open at both ends, for good.
#[derive(Clone, Default)]
struct Proxy(Arc<Mutex<Fault>>);

impl Proxy {
    /// Also returns `url` as it is through the proxy.
    async fn before(url: &str) -> (Self, String) {
        let ((listener, _), proxy) = (listener().await, Self::default());
        let database = url.split(['@', '/']).nth(3).unwrap().to_owned();
        let (through, own) = (url.replace(&database, &listener.local_addr().unwrap().to_string()), proxy.clone());
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(own.clone().relay(client, TcpStream::connect(&database).await.unwrap()));
            }
        });
        (proxy, through)
    }

    async fn relay(self, mut client: TcpStream, mut database: TcpStream) -> std::io::Result<()> {
        [&client, &database].into_iter().try_for_each(|stream| stream.set_nodelay(true))?;
        let (mut asked, mut answered) = (vec![0; 1 << 16], vec![0; 1 << 16]);
        loop {
            tokio::select! {
                read = client.read(&mut asked) => {
                    let sent = &asked[..read?];
                    let fault = self.meet(&String::from_utf8_lossy(sent));
                    if matches!(fault, Fault::None | Fault::Deafen(_)) {
                        database.write_all(sent).await?;
                    }
                    match fault {
                        _ if sent.is_empty() => return Ok(()),
                        Fault::None => {}
                        _ => std::future::pending().await,
                    }
                }
                read = database.read(&mut answered) => match read? {
                    0 => return Ok(()),
                    length => client.write_all(&answered[..length]).await?,
                }
            }
        }
    }

    fn meet(&self, sent: &str) -> Fault {
        let mut fault = self.0.lock().unwrap();
        match *fault {
            Fault::Swallow(word) | Fault::Deafen(word) if sent.contains(word) => std::mem::take(&mut *fault),
            Fault::Everything => Fault::Everything,
            _ => Fault::None,
        }
    }

    fn set(&self, fault: Fault) {
        *self.0.lock().unwrap() = fault;
    }
}

async fn replica(program: &Program, url: &str) -> (Child, Site, Agent) {
    let mut command = program.command(&["serve", "--http", "0"]);
    let (child, site, _) = Site::spawn(command.env("DATABASE_URL", url), &program.token).await;
    let agent = Agent::new(site.client(Era::Stateless).await, &program.token).await;
    // The first purge has transactions of its own, which would meet a fault that is meant for a write.
    tokio::time::sleep(Duration::from_secs(2)).await;
    (child, site, agent)
}

async fn on_postgresql() -> Program {
    setting("MCP_TEST_POSTGRES");
    Program::install().await
}

async fn written(program: &Program) -> i64 {
    let count = sqlx::query_scalar("SELECT (SELECT count(note) FROM bookings) + (SELECT count(*) FROM outbox)");
    count.fetch_one(&program.pool().await).await.unwrap()
}

fn noted(agent: &Agent, number: usize) -> Value {
    with(agent.draft(number), json!({"note": "Once", "idempotency_key": number.to_string()}))
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_write_whose_connection_goes_silent_is_answered_and_then_runs_once() {
    const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED";
    let faults = [Fault::Swallow(BEGIN), Fault::Deafen(BEGIN), Fault::Swallow("COMMIT\0"), Fault::Deafen("COMMIT\0")];
    let mut servers = Vec::new();
    for (fault, storage) in faults.into_iter().flat_map(|fault| [(fault, "shared"), (fault, "own")]) {
        let program = on_postgresql().await;
        let (proxy, url) = Proxy::before(&program.url).await;
        servers.push((fault, storage, proxy, replica(&program, &url).await, program));
    }
    join_all(servers.into_iter().map(async |(fault, storage, proxy, (mut child, _, agent), program)| {
        let (tool, arguments) = match storage {
            "shared" => ("create_booking", noted(&agent, 0)),
            _ => ("confirm_action", agent.preview_page("Leak").await["next_step"]["arguments"].clone()),
        };
        proxy.set(fault);
        let began = Instant::now();
        let first = timeout(TIMEOUT, agent.call(tool, arguments.clone())).await;
        first.unwrap_or_else(|_| panic!("{fault:?}, {storage}: no answer")).expect("unavailable");
        // Until a claim that was committed unseen is withdrawn, it looks like that of a process which has died.
        until(async || agent.call("list_recent_changes", json!({})).await["items"][0]["outcome"] != "outcome_unknown")
            .await;
        insist(&agent, tool, arguments, &Cell::new(0)).await.ok();
        assert!(began.elapsed() < RECOVERY, "{fault:?}, {storage}: {:?}", began.elapsed());
        assert_eq!(written(&program).await, 1, "{fault:?}, {storage}");
        terminate(&child);
        assert!(timeout(TIMEOUT, child.wait()).await.unwrap().unwrap().success());
    }))
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn through_a_failover_readiness_tells_the_truth_and_sigterm_is_heeded() {
    let program = on_postgresql().await;
    let (proxy, url) = Proxy::before(&program.url).await;
    let (mut child, site, agent) = replica(&program, &url).await;
    let probes = async || [status(site.get("/readyz")).await, status(site.get("/healthz")).await];
    // So that the pool is full of connections that the failover leaves silent.
    join_all((0..32).map(|_| agent.call("find_bookings", json!({})))).await;
    assert_eq!(probes().await, [200, 200]);

    proxy.set(Fault::Everything);
    let calls = join_all((0..8).map(|number| status(site.call("create_booking", noted(&agent, number)))));
    let (answers, during) = tokio::join!(timeout(TIMEOUT, calls), probes());
    assert_eq!((answers.unwrap(), during), (vec![503; 8], [503, 200]));

    proxy.set(Fault::None);
    let began = Instant::now();
    for number in 0..8 {
        insist(&agent, "create_booking", noted(&agent, number), &Cell::new(0)).await.ok();
    }
    until(async || probes().await == [200, 200]).await;
    assert!(began.elapsed() < RECOVERY);
    assert_eq!(written(&program).await, 8);

    // A database that answers reads and takes no write is not ready either.
    proxy.set(Fault::Swallow("COMMIT\0"));
    assert_eq!(probes().await, [503, 200]);
    proxy.set(Fault::Everything);
    terminate(&child);
    assert!(timeout(TIMEOUT, child.wait()).await.unwrap().unwrap().success());
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_frozen_replica_loses_its_tenant_s_lock() {
    let program = on_postgresql().await;
    let ((child, _, frozen), (_child, _, healthy)) =
        (replica(&program, &program.url).await, replica(&program, &program.url).await);
    // This keeps the write in its handler until its process is stopped.
    let pool = program.pool().await;
    let table = pool.begin_with("BEGIN; LOCK TABLE bookings IN EXCLUSIVE MODE").await.unwrap();
    let meanwhile = async {
        let waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'bookings'::regclass";
        until(async || sqlx::query_scalar::<_, i64>(waiting).fetch_one(&pool).await.unwrap() == 1).await;
        signal(&child, Signal::STOP);
        table.rollback().await.unwrap();
        let (arguments, retries) = (noted(&healthy, 0), Cell::new(0));
        let resumed = timeout(RECOVERY, insist(&healthy, "create_booking", arguments, &retries)).await;
        signal(&child, Signal::CONT);
        assert_eq!(resumed.expect("the tenant's writes did not resume").ok().get("replayed"), None);
    };
    let thawed = tokio::join!(frozen.call("create_booking", noted(&frozen, 0)), meanwhile).0;
    assert_eq!(thawed["error"]["retry_allowed"], true, "{thawed:?}");
    assert_eq!(insist(&frozen, "create_booking", noted(&frozen, 0), &Cell::new(0)).await.ok()["replayed"], true);
    assert_eq!(written(&program).await, 1);
}
