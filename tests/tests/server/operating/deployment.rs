//! Three replicas on PostgreSQL behind nginx, and real processes under load. `tests/deploy/run` runs these.

use std::{
    cell::Cell,
    collections::BTreeMap,
    path::Path,
    process::Stdio,
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use mcp_runtime::testing::{Answer, Era};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::{Child, Command},
};

use crate::{support::*, web::*};

struct Deployment {
    program: Program,
    replicas: Vec<(Child, Site)>,
    front: Site,
    _nginx: Child,
}

/// The shipped configuration before these replicas.
async fn nginx(folder: &Path, replicas: &[&Site]) -> (Child, Site) {
    nginx_with(folder, replicas, "").await
}

async fn nginx_with(folder: &Path, replicas: &[&Site], more: &str) -> (Child, Site) {
    let front = Site::at(listener().await.1 + "/mcp", replicas[0].token.as_deref());
    let listening = format!("{}; {more}", front.address());
    let mut site = include_str!("../../../../docs/nginx.conf").replace("127.0.0.1:8080;", &listening);
    for (port, replica) in (8081..8084).zip(replicas.iter().cycle()) {
        site = site.replace(&format!("127.0.0.1:{port}"), replica.address());
    }
    let scratch =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};")).concat();
    let whole =
        format!("daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {scratch} {site} }}");
    std::fs::write(folder.join("nginx.conf"), whole).unwrap();
    let mut nginx = Command::new("nginx");
    let child = nginx.args(["-e", "errors", "-c", "nginx.conf", "-p"]).arg(folder).kill_on_drop(true).spawn().unwrap();
    until(async || front.list().send().await.is_ok()).await;
    (child, front)
}

async fn replica(program: &Program, name: &str, address: &str, limits: &str) -> (Child, Site) {
    let flags = ["serve", "--replica", name, "--log", "warn", "--rate-limits", limits, "--http", address];
    let (child, site, _) = Site::spawn(&mut program.command(&flags), &program.token).await;
    (child, site)
}

/// A whole new database, since PgBouncer passes on no `search_path`. It is behind PgBouncer if `MCP_TEST_POOLER` is set.
async fn own_database() -> String {
    let (url, name) = (setting("MCP_TEST_POSTGRES"), format!("test_{:x}", fastrand::u64(..)));
    let pool = mcp_runtime::connect::<sqlx::Any>(&url).await.unwrap();
    sqlx::raw_sql(sqlx::AssertSqlSafe(format!("CREATE DATABASE {name}"))).execute(&pool).await.unwrap();
    match std::env::var("MCP_TEST_POOLER") {
        Ok(pooler) => format!("postgres://test@{pooler}/{name}?statement-cache-capacity=0"),
        Err(_) => format!("{}/{name}", url.rsplit_once('/').unwrap().0),
    }
}

impl Deployment {
    /// The replicas meet an empty database at the same moment.
    async fn start(limits: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let url = own_database().await;
        let empty = Program { url, folder, token: String::new() };
        let mut replicas = join_all(["a", "b", "c"].map(|name| replica(&empty, name, "0", limits))).await;
        let program = Program::at(empty.url, empty.folder).await;
        replicas.iter_mut().for_each(|(_, site)| site.token = Some(program.token.clone()));

        let (_nginx, front) =
            nginx(program.folder.path(), &replicas.iter().map(|(_, site)| site).collect::<Vec<_>>()).await;
        Self { program, replicas, front, _nginx }
    }

    async fn agent(&self, site: &Site, era: Era) -> Agent {
        Agent::new(site.client(era).await, &self.program.token).await
    }

    async fn sent(&self) -> Vec<Value> {
        self.program.json(&["outbox"]).await.as_array().unwrap().clone()
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL and nginx"]
async fn replicas_act_as_one() {
    let deployment = Deployment::start(NO_RATE_LIMITS).await;
    let agents = join_all(deployment.replicas.iter().map(|(_, site)| deployment.agent(site, Era::Stateless))).await;
    agents[1].confirm(&agents[0].preview_cancel(0).await).await.ok();
    // Each of these sessions makes several calls, which only its own replica can answer.
    for _ in 0..3 {
        assert_eq!(deployment.agent(&deployment.front, Era::Session).await.bookings.len(), 3);
    }

    let agent = deployment.agent(&deployment.front, Era::Stateless).await;
    let confirmation = |preview: Answer| ("confirm_action", preview["next_step"]["arguments"].clone());
    let writes = [
        ("create_booking", agent.draft(0)),
        ("update_booking", agent.edit(1, "Raced").await),
        confirmation(agent.preview_cancel(2).await),
        confirmation(agent.preview_page("Leak").await),
    ];
    for (tool, arguments) in writes {
        let answers = join_all((0..50).map(|_| agent.call(tool, arguments.clone()))).await;
        let repeats = answers
            .iter()
            .filter(|answer| answer["replayed"] == true || ["token_used", "in_progress"].contains(&answer.outcome()));
        assert_eq!(repeats.count(), 49, "{answers:?}");
    }
    let audit = deployment.program.json(&["audit"]).await;
    assert_eq!(
        audit.as_array().unwrap().iter().filter(|entry| entry["channel"] == "mcp" && entry["outcome"] == "ok").count(),
        5
    );
    assert_eq!(deployment.sent().await.len(), 3);

    for (command, expected) in [
        (&["switch", "off"][..], 503),
        (&["switch", "on"], 200),
        (&["role", "acme", "owner", "none"], 401),
        (&["role", "acme", "owner", "owner"], 200),
        (&["token", "revoke", &deployment.program.token], 401),
    ] {
        deployment.program.json(command).await;
        let sites = deployment.replicas.iter().map(|(_, site)| site).chain([&deployment.front]);
        assert_eq!(join_all(sites.map(|site| status(site.call("find_bookings", json!({}))))).await, [expected; 4]);
    }
}

/// Runs `tests/clients/approver.mjs`, and checks what it did.
async fn approve_in_chromium(agent: &Agent, key: &str) -> Answer {
    let preview = agent.preview_refund(0, "Late.").await.ok();
    let link = agent.confirm(&preview).await["error"]["details"]["url"].as_str().unwrap().to_owned();
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/clients/approver.mjs")).env("LINK", link).env("KEY", key);
    assert!(node.status().await.unwrap().success());
    assert_mentions(agent.confirm(&preview).await.reply(), "paused this connection");
    preview
}

#[tokio::test]
#[ignore = "needs PostgreSQL, nginx and Chromium"]
async fn the_console_works_through_replicas_behind_tls() {
    let program = Program::at(own_database().await, TempDir::new().unwrap()).await;
    let (origin, mut replicas) = (listener().await.1.replace("http", "https"), Vec::new());
    for name in ["a", "b", "c"] {
        let flags =
            ["serve", "--replica", name, "--log", "warn", "--public-url", &format!("{origin}/mcp"), "--http", "0"];
        replicas.push(Site::spawn(&mut program.command(&flags), &program.token).await);
    }
    let request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out cert.pem";
    let made = Command::new("openssl").args(request.split(' ')).current_dir(&program.folder).output().await.unwrap();
    assert!(made.status.success());
    let tls =
        format!("listen {} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;", &origin["https://".len()..]);
    let (_nginx, front) =
        nginx_with(program.folder.path(), &Vec::from_iter(replicas.iter().map(|it| &it.1)), &tls).await;

    let agent = Agent::new(front.client(Era::Stateless).await, &program.token).await;
    let key = program.run(&["console", "key", "create", "--tenant", "acme", "--person", "sam", "--admin"]).await.stdout;
    let preview = approve_in_chromium(&agent, String::from_utf8(key).unwrap().trim()).await;
    program.json(&["token", "resume", &program.token]).await;
    agent.confirm(&preview).await.ok();
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn the_console_works_through_an_app_s_own_session() {
    use axum::{http::request::Parts, response::Html};
    use mcp_runtime::http::{Console, ConsoleUser, Http};
    let (listener, origin) = listener().await;
    let (shop, agent) = Shop::configured(|builder| builder.console_url(format!("{origin}/console"))).await;
    let console = Console::new().sign_in_url("/login?next={page}").session(async |request: Parts| {
        let is_sam = request.headers.get("cookie").is_some_and(|cookie| cookie == "session=sam");
        Ok(is_sam.then(|| ConsoleUser::new("acme", "sam").admin()))
    });
    let login = async |request: Parts| {
        let next = request.uri.query().unwrap().trim_start_matches("next=").replace("%2F", "/");
        ([("set-cookie", "session=sam")], Html(format!("<a href='{next}'>Sign in to the app</a>")))
    };
    let mcp = shop.server.http_service(Http::new().console(console)).unwrap();
    let app = mcp.routes::<()>().route("/login", axum::routing::get(login));
    tokio::spawn(async { axum::serve(listener, app).await });

    let preview = approve_in_chromium(&agent, "").await;
    shop.server.operator().resume(&agent.token).await.unwrap();
    agent.confirm(&preview).await.ok();
}

#[tokio::test]
#[ignore = "needs PostgreSQL and nginx"]
async fn the_limit_on_writes_is_shared() {
    let deployment = Deployment::start("writes=10").await;
    let agent = deployment.agent(&deployment.front, Era::Stateless).await;
    let answers = join_all((0..30).map(|number| agent.call("create_booking", agent.draft(number)))).await;
    let count = |outcome| answers.iter().filter(|answer| answer.outcome() == outcome).count();
    assert_eq!((count("ok"), count("rate_limited")), (10, 20));
}

#[tokio::test]
#[ignore = "needs PostgreSQL and nginx"]
async fn killing_replicas_and_postgresql_under_load_loses_and_doubles_nothing() {
    let mut deployment = Deployment::start(NO_RATE_LIMITS).await;
    let agent = deployment.agent(&deployment.front, Era::Stateless).await;
    let (is_over, retries, rounds) = (Cell::new(false), Cell::new(0), Cell::new(0));
    let work = async || {
        let mut outcomes = Vec::new();
        while !is_over.get() {
            let word = format!("[{}]", rounds.replace(rounds.get() + 1));
            let more = json!({"note": word, "separate": true, "separate_reason": word});
            let created = insist(&agent, "create_booking", with(agent.draft(0), more), &retries).await.ok();
            let cancel = ("cancel_booking", json!({"booking": created["booking"]["handle"], "reason": word}));
            for (tool, arguments) in
                [cancel, ("page_technician", json!({"technician": agent.technician, "message": word}))]
            {
                let preview = insist(&agent, tool, arguments, &retries).await.ok();
                let answer =
                    insist(&agent, "confirm_action", preview["next_step"]["arguments"].clone(), &retries).await;
                outcomes.push((tool, word.clone(), answer.outcome().to_owned()));
            }
        }
        outcomes
    };
    let disturb = async {
        for (index, name) in ["a", "b", "c", "postgres", "postgres", "none"].into_iter().enumerate() {
            let before = rounds.get();
            until(async || rounds.get() > before + 12).await;
            if let Some((child, site)) = deployment.replicas.get_mut(index) {
                child.kill().await.unwrap();
                *child = replica(&deployment.program, name, site.address(), NO_RATE_LIMITS).await.0;
            } else if name == "postgres" {
                let mode = if index == 3 { "fast" } else { "immediate" };
                assert!(
                    Command::new(setting("MCP_TEST_RESTART"))
                        .arg(mode)
                        .stdout(Stdio::null())
                        .status()
                        .await
                        .unwrap()
                        .success()
                );
            }
        }
        is_over.set(true);
    };
    let outcomes = tokio::join!(join_all((0..6).map(|_| work())), disturb).0.concat();
    println!("{} rounds, {} retries", rounds.get(), retries.get());
    assert!(retries.get() > 0, "no failure met a call");

    let mut sent = BTreeMap::<_, usize>::new();
    for message in deployment.sent().await {
        let body = message["body"].as_str().unwrap();
        *sent.entry((message["kind"] == "page", body[body.find('[').unwrap()..].to_owned())).or_default() += 1;
    }
    for (tool, word, outcome) in outcomes {
        let times = sent.remove(&(tool == "page_technician", word.clone())).unwrap_or_default();
        let is_sound = match &*outcome {
            "ok" | "token_used" => times == 1,
            "outcome_unknown" => tool == "page_technician" && times <= 1,
            _ => false,
        };
        assert!(is_sound, "{tool} {word} was {outcome} and sent {times} times");
    }
    let pool = deployment.program.pool().await;
    let notes: (i64, i64) =
        sqlx::query_as("SELECT count(note), count(DISTINCT note) FROM bookings").fetch_one(&pool).await.unwrap();
    assert_eq!((notes, sent.len()), ((rounds.get(), rounds.get()), 0));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_server_with_its_own_storage_keeps_its_ledger_on_postgresql_by_any_url() {
    let (folder, url) = (TempDir::new().unwrap(), own_database().await);
    let (name, sockets) = (url.rsplit('/').next().unwrap().split('?').next().unwrap(), setting("MCP_TEST_SOCKETS"));
    let port = setting("MCP_TEST_POSTGRES").rsplit(':').next().unwrap().replace("/postgres", "");
    let by_socket = [
        format!("postgres:///{name}?host={sockets}&port={port}&user=test"),
        format!("postgresql://test@/{name}?host={sockets}&port={port}"),
        format!("postgres://test:unused@:{port}/{name}?host={sockets}"),
        format!("postgres://test@{}:{port}/{name}", sockets.replace('/', "%2F")),
    ];
    for (index, url) in [url.clone()].into_iter().chain(by_socket).enumerate() {
        let (_server, notes) = spawn(notes_command(folder.path()).env("MCP_LEDGER", &url)).await;
        assert_eq!(
            notes.call("add_note", json!({"text": "milk"})).await.ok().get("replayed").is_some(),
            index > 0,
            "{url}"
        );
    }
}

#[tokio::test]
#[ignore = "needs nginx, and takes over a minute"]
async fn a_long_call_outlasts_the_proxy_s_patience() {
    let (bench, _) = Bench::open().await;
    let site = Site::of(&bench.server, "key-paid", |_| mcp_runtime::http::Http::new()).await;
    let (_nginx, front) = nginx(bench.folder.path(), &[&site]).await;
    let id = header(&front.post(&initialize("2025-06-18")).send().await.unwrap(), "mcp-session-id").to_owned();
    let calls = ["application/json", "application/json, text/event-stream"].into_iter().zip(2..).flat_map(|(accept, number)| {
        let call = json!({"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": {"name": "crunch", "arguments": {"wait": true}}});
        let requests = [front.call("crunch", json!({"wait": true})), front.post(&call).header("mcp-session-id", &id)];
        requests.map(|request| send_accepting(request, Some(accept)))
    });
    let release = async {
        tokio::time::sleep(MINUTE + Duration::from_secs(5)).await;
        bench.lab.gate.add_permits(4);
    };
    for (kind, text) in tokio::join!(join_all(calls), release).0 {
        assert_mentions(&text, r#""isError":false"#);
        assert!(kind == "text/event-stream" || serde_json::from_str::<Value>(&text).is_ok(), "{text}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes a minute or two"]
async fn memory_stays_bounded_whatever_a_client_sends() {
    const CALLS: usize = 50_000;
    let folder = TempDir::new().unwrap();
    let call = stateless("tools/call", json!({"name": "echo", "arguments": {"anything": "VALUE"}})).to_string();
    let holding = |value: String| call.replace("\"VALUE\"", &value).into_bytes();
    let mut messages = vec![
        holding(format!("\"{}\"", "x".repeat(50 << 20))),
        holding("[".repeat(100_000) + &"]".repeat(100_000)),
        holding(json!(vec![0; 2_000_000]).to_string()),
        b"\"\xff\"".to_vec(),
    ];
    // The most that is taken.
    messages.extend(vec![holding(json!(vec![0; 99_000]).to_string()); 6]);
    messages.extend(vec![holding(format!("\"{}\"", "x".repeat(4_000_000))); 6]);
    let lab = || {
        let mut command = lab_command(folder.path());
        command.env("MCP_RATE_LIMITS", NO_RATE_LIMITS).env("MCP_LOG", "error").kill_on_drop(true);
        command
    };

    let mut child = lab().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut replies) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let all: Vec<_> = messages.iter().cloned().chain(vec![call.clone().into_bytes(); CALLS]).collect();
    let send = async {
        for (id, message) in all.iter().enumerate() {
            let numbered = [
                format!("{{\"id\":{id},").as_bytes(),
                message.strip_prefix(br#"{"jsonrpc":"2.0","id":1,"#).unwrap_or(message),
            ]
            .concat();
            input.write_all(&[&numbered[..numbered.len() - 1], b",\"jsonrpc\":\"2.0\"}\n"].concat()).await.unwrap();
        }
    };
    let read = async {
        let mut answered = 0;
        for index in 0..all.len() {
            if index == messages.len() {
                tokio::time::sleep(Duration::from_secs(10)).await;
            }
            answered += usize::from(replies.next_line().await.unwrap().unwrap().contains("\"isError\":false"));
        }
        answered
    };
    assert_eq!(tokio::join!(send, read).1, CALLS + 12);
    let on_stdio = peak_memory(&child);

    let (child, site, _) = Site::spawn(lab().args(["--http", "0"]), "key-paid").await;
    join_all(messages.into_iter().map(|message| site.call("echo", json!({})).body(message).send())).await;
    let head = "POST /mcp HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer key-paid\r\ncontent-type: application/json\r\n\
        accept: application/json, text/event-stream\r\nmcp-protocol-version: 2026-07-28\r\nmcp-method: tools/call\r\nmcp-name: echo";
    let unread = format!("{head}\r\ncontent-length: {}\r\n\r\n{call}", call.len()).repeat(CALLS / 100);
    let flood = (0..100).map(async |_| {
        let mut connection = tokio::net::TcpStream::connect(site.address()).await.unwrap();
        connection.write_all(unread.as_bytes()).await.unwrap();
        std::future::pending::<()>().await;
    });
    tokio::time::timeout(Duration::from_secs(20), join_all(flood)).await.ok();
    assert_eq!(status(site.call("echo", json!({}))).await, 200);
    let over_http = peak_memory(&child);
    println!("peak: {on_stdio} MiB on stdio, {over_http} MiB over HTTP");
    assert!(on_stdio.max(over_http) < 256);
}

#[tokio::test]
#[ignore = "takes ten minutes; run it by hand"]
async fn soak() {
    let deployment = Deployment::start(NO_RATE_LIMITS).await;
    let (rounds, mut resident) = (Cell::new(0), Vec::new());
    for minute in 1..=10 {
        let end = Instant::now() + MINUTE;
        let work = async |era| {
            while Instant::now() < end {
                let (agent, round) = (deployment.agent(&deployment.front, era).await, rounds.replace(rounds.get() + 1));
                let draft =
                    with(agent.draft(round % 5000), json!({"separate": true, "separate_reason": round.to_string()}));
                let created = agent.call("create_booking", draft).await.ok();
                agent.call("create_booking", json!({"price": round})).await.expect("invalid_arguments");
                agent
                    .confirm(&agent.call("delete_booking", json!({"booking": created["booking"]["handle"]})).await)
                    .await
                    .ok();
                agent.confirm(&agent.preview_page(&round.to_string()).await).await.ok();
            }
        };
        join_all([Era::ALL, Era::ALL].concat().into_iter().map(work)).await;
        resident.push(deployment.replicas.iter().map(|(child, _)| mebibytes(child, "VmRSS:")).max().unwrap());
        println!("minute {minute}: {} rounds, {} MiB", rounds.get(), resident[minute - 1]);
    }
    assert!(resident[9] <= resident[4] * 11 / 10, "{resident:?}");
}
