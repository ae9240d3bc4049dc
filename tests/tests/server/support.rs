use std::{
    cell::Cell,
    ops::Deref,
    path::Path,
    process::{Output, Stdio},
    time::Duration,
};

use booking::services::{
    access::{self, Role},
    demo, outbox,
};
use mcp_runtime::{
    Builder, Server,
    operator::{AuditEntry, NewToken},
    testing::{
        Answer, Client, Clock, Era, Profile,
        sql::{self, new_database},
    },
};
use mcp_tests::Lab;
use serde_json::{Value, json};
use sqlx::AnyPool;
use tempfile::TempDir;
use tokio::process::{Child, Command};

pub const BOOKING: &str = env!("CARGO_BIN_EXE_test-booking");
pub const MINUTE: Duration = Duration::from_secs(60);
pub const DAY: Duration = Duration::from_secs(24 * 3600);
pub const NO_RATE_LIMITS: &str = "reads=1000000,writes=1000000,previews=1000000";

/// For what only SQLite can show. Other tests take `new_database`, and so run on PostgreSQL too.
pub fn sqlite_url(folder: &Path) -> String {
    format!("sqlite://{}", folder.join("app.sqlite3").display())
}

/// Everything in the ledger; on SQLite, also what was deleted and is still on disk.
pub async fn stored_bytes(folder: &Path, pool: &AnyPool) -> String {
    let files = std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).filter(|file| file.is_file());
    let mut stored: String =
        files.map(|file| String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned()).collect();
    for rows in [
        "SELECT * FROM mcp_connections",
        "SELECT * FROM mcp_operations",
        "SELECT * FROM mcp_pending",
        "SELECT * FROM mcp_audit",
    ] {
        stored += &json!(sql::rows(pool, rows)().await.unwrap()).to_string();
    }
    stored
}

/// Without a subscriber, the failures that tests provoke would go to stderr, past the test harness.
fn capture_log() {
    tracing_subscriber::fmt().with_test_writer().with_max_level(tracing::Level::WARN).try_init().ok();
}

pub fn with(mut arguments: Value, more: Value) -> Value {
    arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    arguments
}

pub fn fault_paths(refusal: &Answer) -> Vec<&str> {
    let faults = refusal["error"]["details"]["faults"].as_array().unwrap_or_else(|| panic!("{refusal:?}"));
    let mut paths: Vec<_> = faults.iter().map(|fault| fault["path"].as_str().unwrap()).collect();
    paths.sort();
    paths
}

/// The paths that a result names as left out or cut.
pub fn left_out(result: &Value) -> Vec<&str> {
    result["left_out"].as_array().into_iter().flatten().map(|gap| gap["path"].as_str().unwrap()).collect()
}

#[track_caller]
pub fn assert_mentions(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "`{part}` is not in: {text}");
}

pub async fn until(mut holds: impl AsyncFnMut() -> bool) {
    for _ in 0..3000 {
        if holds().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("it did not happen within 30 s");
}

/// A client of the booking server, and the demo records of its tenant.
pub struct Agent {
    client: Client,
    pub token: String,
    pub customer: Value,
    pub technician: Value,
    pub bookings: Vec<Value>,
}

impl Deref for Agent {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Agent {
    pub async fn new(client: Client, token: &str) -> Self {
        let handles = async |tool| {
            let found = client.call(tool, json!({})).await;
            found["items"].as_array().into_iter().flatten().map(|item| item["handle"].clone()).collect::<Vec<_>>()
        };
        let customer = handles("find_customers").await.first().cloned().unwrap_or_default();
        let technician = handles("find_technicians").await.first().cloned().unwrap_or_default();
        let bookings = handles("find_bookings").await;
        Self { client, token: token.to_owned(), customer, technician, bookings }
    }

    /// The arguments of a booking that no other `number` duplicates.
    pub fn draft(&self, number: usize) -> Value {
        json!({"customer": self.customer, "starts": format!("{}-01-07T10:00[Europe/Berlin]", 2100 + number), "price": "120.00 EUR"})
    }

    pub async fn booking(&self, index: usize) -> Value {
        self.call("get_booking", json!({"booking": self.bookings[index]})).await.ok()["booking"].clone()
    }

    /// The arguments of an update of the booking as it is now.
    pub async fn edit(&self, index: usize, note: &str) -> Value {
        json!({"booking": self.bookings[index], "version": self.booking(index).await["version"], "note": note})
    }

    pub async fn preview_cancel(&self, index: usize) -> Answer {
        self.call("cancel_booking", json!({"booking": self.bookings[index], "reason": "The van broke down."})).await
    }

    pub async fn preview_refund(&self, index: usize, reason: &str) -> Answer {
        self.call("refund_booking", json!({"booking": self.bookings[index], "amount": "10.00 EUR", "reason": reason}))
            .await
    }

    /// A refund that is small enough to need no yes.
    pub async fn preview_routine(&self, index: usize) -> Answer {
        let refund = json!({"booking": self.bookings[index], "amount": "1.00 EUR", "reason": "Late."});
        self.call("refund_booking", refund).await
    }

    pub async fn preview_page(&self, message: &str) -> Answer {
        self.call("page_technician", json!({"technician": self.technician, "message": message})).await
    }

    pub async fn tool_names(&self) -> Vec<String> {
        self.tools().await.iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
    }
}

/// Repeats a call for as long as its answer allows that, or is lost.
pub async fn insist(agent: &Agent, tool: &str, arguments: Value, retries: &Cell<usize>) -> Answer {
    for _ in 0..600 {
        let answer = agent.call(tool, arguments.clone()).await;
        let is_lost = answer.reply().get("error").is_some();
        if !is_lost && !["unavailable", "in_progress"].contains(&answer.outcome()) {
            return answer;
        }
        retries.set(retries.get() + 1);
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    panic!("the server did not recover");
}

/// The booking server in this process, on a clock that the test moves.
pub struct Shop {
    pub folder: TempDir,
    pub server: Server,
    pub clock: Clock,
    pub pool: AnyPool,
}

impl Shop {
    pub async fn open() -> (Self, Agent) {
        Self::configured(|builder| builder).await
    }

    pub async fn configured(configure: impl FnOnce(Builder) -> Builder) -> (Self, Agent) {
        let folder = TempDir::new().unwrap();
        Self::at(&new_database(folder.path()).await.unwrap(), folder, configure).await
    }

    pub async fn on_sqlite() -> (Self, Agent) {
        let folder = TempDir::new().unwrap();
        Self::at(&sqlite_url(folder.path()), folder, |builder| builder).await
    }

    pub async fn at(url: &str, folder: TempDir, configure: impl FnOnce(Builder) -> Builder) -> (Self, Agent) {
        capture_log();
        let (app, clock) = (booking::App::open(url).await.unwrap(), Clock::default());
        let pool = app.pool.clone();
        let mut transaction = pool.begin().await.unwrap();
        for tenant in ["acme", "globex"] {
            demo::workspace(&mut transaction, tenant, clock.now()).await.unwrap();
        }
        transaction.commit().await.unwrap();
        let shop = Self { server: configure(clock.drive(app.server())).start().await.unwrap(), folder, clock, pool };
        let agent = shop.owner_of("acme").await;
        (shop, agent)
    }

    pub async fn owner_of(&self, tenant: &str) -> Agent {
        self.agent(NewToken::new(tenant, "owner"), Era::Session).await
    }

    pub async fn agent(&self, token: NewToken, era: Era) -> Agent {
        let token = self.server.operator().create_token(token).await.unwrap().token;
        Agent::new(Client::connect(&self.server, Some(&token), era).await.unwrap(), &token).await
    }

    /// The same connection, with no person to ask.
    pub async fn alone(&self, agent: &Agent) -> Agent {
        let client =
            Client::connect(&self.server, Some(&agent.token), crate::person::alone(Era::Session)).await.unwrap();
        Agent::new(client, &agent.token).await
    }

    /// The id of the connection that `open` made.
    pub async fn first_connection(&self) -> String {
        self.server.operator().connections(None).await.unwrap().remove(0).id
    }

    pub async fn set_role(&self, role: Option<Role>) {
        access::set_role(&mut self.pool.acquire().await.unwrap(), "acme", "owner", role).await.unwrap();
    }

    pub async fn sent(&self) -> Vec<outbox::Message> {
        outbox::all(&mut self.pool.acquire().await.unwrap()).await.unwrap()
    }

    /// Oldest first.
    pub async fn writes(&self) -> Vec<AuditEntry> {
        let entries = self.server.operator().audit(None, u32::MAX).await.unwrap();
        entries.into_iter().rev().filter(|entry| entry.channel == "mcp").collect()
    }

    pub async fn sql(&self, sql: &'static str) {
        sqlx::raw_sql(sql).execute(&self.pool).await.unwrap();
    }

    pub async fn count(&self, sql: &'static str) -> i64 {
        sqlx::query_scalar(sql).fetch_one(&self.pool).await.unwrap()
    }
}

/// The lab in this process.
pub struct Bench {
    pub folder: TempDir,
    pub lab: Lab,
    pub server: Server,
    pub clock: Clock,
}

impl Bench {
    pub async fn open() -> (Self, Client) {
        Self::configured(|builder| builder).await
    }

    pub async fn configured(configure: impl FnOnce(Builder) -> Builder) -> (Self, Client) {
        let folder = TempDir::new().unwrap();
        Self::at(&new_database(folder.path()).await.unwrap(), folder, configure).await
    }

    pub async fn at(url: &str, folder: TempDir, configure: impl FnOnce(Builder) -> Builder) -> (Self, Client) {
        capture_log();
        std::fs::create_dir(folder.path().join("root")).unwrap();
        let (lab, clock) = (Lab::open(url).await, Clock::default());
        let server = configure(clock.drive(lab_tools::server(lab.clone())))
            .root(folder.path().join("root"))
            .start()
            .await
            .unwrap();
        let client = Client::connect(&server, Some("key-paid"), Era::Stateless).await.unwrap();
        (Self { folder, lab, server, clock }, client)
    }

    pub fn runs(&self) -> usize {
        self.lab.runs.lock().unwrap().len()
    }

    pub async fn marks(&self) -> Vec<String> {
        sqlx::query_scalar("SELECT word FROM marks").fetch_all(&self.lab.pool).await.unwrap()
    }

    /// Newest first.
    pub async fn audited(&self) -> Vec<String> {
        self.server.operator().audit(None, 100).await.unwrap().into_iter().map(|entry| entry.outcome).collect()
    }
}

/// The `booking` program, on a database with the demo records.
pub struct Program {
    pub folder: TempDir,
    pub url: String,
    pub token: String,
}

impl Program {
    pub async fn install() -> Self {
        let folder = TempDir::new().unwrap();
        Self::at(new_database(folder.path()).await.unwrap(), folder).await
    }

    pub async fn at(url: String, folder: TempDir) -> Self {
        let mut program = Self { folder, url, token: String::new() };
        program.token = program.json(&["demo"]).await["acme"].as_str().unwrap().to_owned();
        program
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.command_at(BOOKING.as_ref(), arguments)
    }

    pub fn command_at(&self, executable: &std::path::Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(executable);
        command.args(arguments).env("DATABASE_URL", &self.url).env("MCP_TOKEN", &self.token);
        command.env("MCP_RATE_LIMITS", NO_RATE_LIMITS).stdin(Stdio::null());
        command
    }

    pub async fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().await.unwrap()
    }

    /// Null if it prints nothing.
    pub async fn json(&self, arguments: &[&str]) -> Value {
        let output = self.run(arguments).await;
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        if output.stdout.is_empty() { Value::Null } else { serde_json::from_slice(&output.stdout).unwrap() }
    }

    /// A new token of the tenant's owner.
    pub async fn token_for(&self, tenant: &str) -> String {
        let made = self.run(&["token", "create", "--tenant", tenant, "--person", "owner"]).await;
        String::from_utf8(made.stdout).unwrap().trim().to_owned()
    }

    pub async fn pool(&self) -> AnyPool {
        mcp_runtime::connect(&self.url).await.unwrap()
    }

    /// Runs a statement that reads the numbers from 1 to `rows` as the column `i` of the table `n`.
    pub async fn fill(&self, rows: u32, statement: &str) {
        let sql =
            format!("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows}) {statement}");
        let pool = self.pool().await;
        let filled = sqlx::raw_sql(sqlx::AssertSqlSafe(sql)).execute(&pool).await.unwrap();
        assert_eq!(filled.rows_affected(), u64::from(rows));
        // A later connection may read all of SQLite's write-ahead log, which a test would count as the program's work.
        if self.url.starts_with("sqlite") {
            let checkpoint = sqlx::query_scalar::<_, i64>("PRAGMA wal_checkpoint(TRUNCATE)").fetch_one(&pool);
            assert_eq!(checkpoint.await.unwrap(), 0, "the database is busy");
        }
    }

    pub async fn serve(&self) -> (Child, Agent) {
        let (child, client) = spawn(&mut self.command(&["serve"])).await;
        (child, Agent::new(client, &self.token).await)
    }
}

pub async fn spawn(command: &mut Command) -> (Child, Client) {
    spawn_as(command, Era::Session.into()).await
}

pub async fn spawn_as(command: &mut Command, profile: Profile) -> (Child, Client) {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let client = Client::over(child.stdout.take().unwrap(), child.stdin.take().unwrap(), profile).await.unwrap();
    (child, client)
}

/// The lab as a process.
pub fn lab_command(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_test-lab"));
    command
        .env("DATABASE_URL", sqlite_url(folder))
        .env("MCP_TOKEN", "key-paid")
        .env("MCP_ROOT", folder)
        .env("LAB_KEY", "hunter2");
    command
}

/// The README's server as a process, with `folder` as its working folder and its user's home.
pub fn notes_command(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_test-notes"));
    command.current_dir(folder).env("HOME", folder).env_remove("XDG_DATA_HOME");
    command
}

/// A variable that `tests/deploy/run` sets.
pub fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run tests/deploy/run"))
}

#[cfg(unix)]
pub fn signal(child: &Child, signal: rustix::process::Signal) {
    let process = rustix::process::Pid::from_raw(child.id().unwrap() as i32).unwrap();
    rustix::process::kill_process(process, signal).unwrap();
}

#[cfg(unix)]
pub fn terminate(child: &Child) {
    signal(child, rustix::process::Signal::TERM);
}

/// The most memory that the process has held so far, in MiB.
#[cfg(target_os = "linux")]
pub fn peak_memory(child: &Child) -> u64 {
    mebibytes(child, "VmHWM:")
}

/// It is 0 for a process that has ended.
#[cfg(target_os = "linux")]
pub fn mebibytes(child: &Child, measure: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id().unwrap())).unwrap();
    let kilobytes = status.split(measure).nth(1).and_then(|rest| rest.split_whitespace().next());
    kilobytes.map_or(0, |kilobytes| kilobytes.parse::<u64>().unwrap() >> 10)
}
