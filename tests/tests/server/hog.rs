//! The ways in which one caller can try to hold all of an HTTP server. Each returns what the server let it keep.

use std::time::Duration;

use futures_util::future::join_all;
use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, net::TcpStream, process::Child, time::timeout};

use crate::{support::*, web::*};

/// A server that is out of connections never answers.
pub const PATIENCE: Duration = Duration::from_secs(20);

/// The `booking` program over HTTP, with a credential for each of its two tenants.
pub struct Served {
    pub program: Program,
    pub child: Child,
    pub hog: Site,
    pub victim: Site,
}

impl Served {
    pub async fn start(capacity: &str) -> Self {
        Self::of(Program::install().await, capacity).await
    }

    pub async fn of(program: Program, capacity: &str) -> Self {
        let mut command = program.command(&["serve", "--log", "error", "--capacity", capacity, "--http", "0"]);
        let (child, hog, _) = Site::spawn(&mut command, &program.token).await;
        let victim = Site::at(&hog.url, Some(&program.token_for("globex").await));
        Self { program, child, hog, victim }
    }

    /// As many credentials of the hog's tenant.
    pub async fn hogs(&self, count: usize) -> Vec<Site> {
        let mut hogs = Vec::new();
        for _ in 0..count {
            hogs.push(self.hog.holding(Some(&self.program.token_for("acme").await)));
        }
        hogs
    }

    /// Each request takes a new connection.
    pub async fn assert_others_are_served(&self) {
        let fresh = |request: RequestBuilder| status(request.header("connection", "close").timeout(PATIENCE));
        assert_eq!(fresh(self.victim.get("/healthz")).await, 200);
        assert_eq!(fresh(self.victim.call("find_bookings", json!({}))).await, 200);
        assert_eq!(fresh(self.victim.post(&initialize("2025-11-25"))).await, 200);
    }
}

async fn accepted(request: RequestBuilder) -> Option<Response> {
    timeout(PATIENCE, request.send()).await.ok()?.ok().filter(|response| response.status().is_success())
}

/// The ids of the sessions that were begun.
pub async fn sessions(site: &Site, count: usize, greeting: &Value) -> Vec<String> {
    let mut ids = Vec::new();
    for _ in 0..count {
        let Some(response) = accepted(site.post(greeting)).await else { continue };
        let id = header(&response, "mcp-session-id").to_owned();
        let initialized = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        accepted(site.post(&initialized).header("mcp-session-id", &id)).await;
        ids.push(id);
    }
    ids
}

/// Greetings of which a server that kept them whole would hold 14 MiB and 4 MB.
pub fn fat_greetings() -> [Value; 2] {
    let [mut objects, mut name] = [initialize("2025-11-25"), initialize("2025-11-25")];
    objects["params"]["capabilities"]["experimental"] =
        (0..30_000).map(|key| (format!("{key:x}"), json!({}))).collect();
    name["params"]["clientInfo"]["name"] = "x".repeat(4_000_000).into();
    [objects, name]
}

/// Streams of the older era, 16 to a session.
pub async fn get_streams(site: &Site, count: usize) -> Vec<Response> {
    let ids = sessions(site, count / 16, &initialize("2025-11-25")).await;
    let requests = ids.iter().cycle().take(count).map(|id| site.request(Method::GET).header("mcp-session-id", id));
    join_all(requests.map(accepted)).await.into_iter().flatten().collect()
}

/// Streams of the newer era.
pub async fn listen_streams(site: &Site, count: usize) -> Vec<Response> {
    let listen = stateless("subscriptions/listen", json!({"notifications": {"toolsListChanged": true}}));
    join_all((0..count).map(|_| accepted(site.post(&listen)))).await.into_iter().flatten().collect()
}

pub async fn all_end(streams: Vec<Response>) {
    join_all(streams.into_iter().map(Response::bytes)).await;
}

/// Uploads that declare these lengths, send `sent` bytes, and go quiet.
pub async fn stalled_uploads(site: &Site, lengths: &[usize], sent: usize) -> Vec<TcpStream> {
    let stall = async |length: &usize| {
        let head = format!(
            "POST /mcp HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {}\r\ncontent-type: application/json\r\n\
             accept: application/json, text/event-stream\r\ncontent-length: {length}\r\n\r\n{}",
            site.token.as_ref().unwrap(),
            " ".repeat(sent)
        );
        let mut connection = TcpStream::connect(site.address()).await.unwrap();
        // The server may refuse it before it is all sent.
        connection.write_all(head.as_bytes()).await.ok();
        connection
    };
    join_all(lengths.iter().map(stall)).await
}

/// Gives the hog's tenant 200,000 draft bookings.
pub async fn add_many_bookings(program: &Program) {
    let insert =
        "INSERT INTO bookings SELECT 'bk_' || i, 'acme', (SELECT min(id) FROM customers WHERE tenant = 'acme'), NULL,
        '2200-01-01T10:00:00+00:00[UTC]', 7258154400000 + i, 'draft', 100, 'EUR', NULL, 1 FROM n";
    program.fill(200_000, insert).await;
}

/// A batch whose filter matches all of those.
pub fn miscounted(technician: &Value) -> Value {
    json!({"status": "draft", "expected_count": 3, "technician": technician})
}
