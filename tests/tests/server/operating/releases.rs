//! What users stored with a release opens whole. `tests/releases/record.py` had each release's own programs write these ledgers.

use std::path::{Path, PathBuf};

use axum::http::StatusCode;
use mcp_runtime::testing::{Answer, Client, Era, sql};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use sqlx::{AnyPool, AssertSqlSafe};
use tempfile::TempDir;
use tokio::process::Command;

use crate::{
    browser::Browser,
    person::alone,
    receiver::{Receiver, SECRET},
    support::*,
    web::Site,
};

fn release(commit: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("releases").join(commit)
}

/// A ledger as a release left it, and what that release's clients still hold.
struct Dump {
    url: String,
    kept: Value,
    rows: Value,
}

impl Dump {
    async fn load(commit: &str, name: &str, url: String) -> Self {
        let database = if url.starts_with("sqlite") { "sqlite" } else { "postgres" };
        let read =
            |ending| std::fs::read_to_string(release(commit).join(format!("{name}.{database}.{ending}"))).unwrap();
        let pool: AnyPool = mcp_runtime::connect(&url).await.unwrap();
        // A dump lists its tables by name, and not in the order of their foreign keys.
        let unchecked = if database == "sqlite" { "PRAGMA foreign_keys = OFF;" } else { "" };
        sqlx::raw_sql(AssertSqlSafe(format!("{unchecked}{}", read("sql")))).execute(&pool).await.unwrap();
        pool.close().await;
        Self { rows: stored(&url).await, kept: serde_json::from_str(&read("json")).unwrap(), url }
    }

    fn text(&self, name: &str) -> &str {
        self.kept[name].as_str().unwrap()
    }

    /// Today's operator's commands print all that the release's did, and migrating loses no row or value.
    async fn assert_whole(&self, command: impl Fn(&[&str]) -> Command) {
        for (listing, printed) in self.kept["printed"].as_object().unwrap() {
            let output = command(&listing.split(' ').collect::<Vec<_>>()).output().await.unwrap();
            assert!(output.status.success(), "{output:?}");
            assert_kept(printed, &serde_json::from_slice(&output.stdout).unwrap(), listing);
        }
        assert_kept(&self.rows, &stored(&self.url).await, "");
    }
}

/// Every row of the ledger's tables, but for the version, which a migration raises.
async fn stored(url: &str) -> Value {
    let (pool, mut tables): (AnyPool, _) = (mcp_runtime::connect(url).await.unwrap(), json!({}));
    for query in [
        "SELECT secret FROM mcp_ledger",
        "SELECT * FROM mcp_connections ORDER BY id",
        "SELECT * FROM mcp_switches ORDER BY tenant",
        "SELECT * FROM mcp_operations ORDER BY id",
        "SELECT * FROM mcp_pending ORDER BY id",
        "SELECT * FROM mcp_tasks ORDER BY id",
        "SELECT * FROM mcp_audit ORDER BY sequence",
    ] {
        tables[query] = sql::rows(&pool, query)().await.unwrap().into();
    }
    pool.close().await;
    tables
}

/// A later release may add fields and columns, but must keep those that were there.
#[track_caller]
fn assert_kept(before: &Value, after: &Value, at: &str) {
    match (before, after) {
        (Value::Object(before), Value::Object(after)) => {
            for (key, value) in before {
                assert!(after.contains_key(key), "{at}/{key} is gone");
                assert_kept(value, &after[key], &format!("{at}/{key}"));
            }
        }
        (Value::Array(before), Value::Array(after)) if before.len() == after.len() => {
            before.iter().zip(after).for_each(|(before, after)| assert_kept(before, after, at));
        }
        _ => assert_eq!(before, after, "{at}"),
    }
}

/// A ledger that has run a migration never runs it again, so an edit would reach only new ledgers.
#[test]
fn no_released_migration_is_edited() {
    for (file, sum) in [
        ("0001.sql", "36a0b765c3b179ec"),
        ("0002.sql", "063302189d25ed20"),
        ("0003.postgres.sql", "7e34cb6e813148fe"),
        ("0003.sql", "dd25a422354e089b"),
        ("0003.sqlite.sql", "4400100412f9eaa2"),
    ] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../mcp-runtime/src/store/migrations").join(file);
        let found: String =
            Sha256::digest(std::fs::read(path).unwrap())[..8].iter().map(|it| format!("{it:02x}")).collect();
        assert_eq!(found, sum, "{file} is released; put the change into a new migration");
    }
}

async fn call_as(program: &Program, token: &str, tool: &str, arguments: Value) -> Answer {
    let (_server, client) = spawn(program.command(&["serve"]).env("MCP_TOKEN", token)).await;
    client.call(tool, arguments).await
}

#[tokio::test]
async fn a_ledger_of_schema_1_opens_whole() {
    booking_opens_whole("e4c73c5").await;
}

#[tokio::test]
async fn a_ledger_of_schema_3_opens_whole() {
    booking_opens_whole("ee4f93e").await;
}

async fn booking_opens_whole(commit: &str) {
    let folder = TempDir::new().unwrap();
    let dump = Dump::load(commit, "booking", sql::new_database(folder.path()).await.unwrap()).await;
    let (kept, today) = (&dump.kept, Program { folder, url: dump.url.clone(), token: dump.text("token").to_owned() });
    dump.assert_whole(|arguments| today.command(arguments)).await;
    let (created, indexed) = (&kept["created"]["booking"], "SELECT COUNT(*) FROM mcp_audit_records WHERE handle = $1");
    let indexed = sqlx::query_scalar::<_, i64>(indexed).bind(created["handle"].as_str());
    assert_eq!(
        indexed.fetch_one(&today.pool().await).await.unwrap(),
        1,
        "the console finds old entries by their record"
    );

    let (_server, agent) = today.serve().await;
    let changes = agent.call("list_recent_changes", json!({})).await.ok();
    assert_eq!(changes["items"].as_array().unwrap().len(), kept["changes"]);
    agent.call("find_bookings", json!({"limit": 1, "cursor": kept["cursor"]})).await.ok();
    let replay = agent.call("create_booking", with(agent.draft(0), json!({"idempotency_key": "first"}))).await.ok();
    assert_eq!((&replay["replayed"], &replay["booking"]), (&json!(true), created));
    assert_eq!(replay.get("superseded"), None, "a record's version is still worked out in the same way");
    let repeat = agent.call("create_booking", agent.draft(1)).await.expect("ambiguous_repeat");
    assert_eq!(repeat["error"]["details"].get("superseded"), None);

    let confirm = async |name: &str| agent.call("confirm_action", kept[name].clone()).await;
    confirm("used").await.expect("token_used");
    confirm("rejected").await.expect("rejected");
    let (_server, bot) = spawn_as(today.command(&["serve"]).env("MCP_TOKEN", &today.token), alone(Era::Session)).await;
    // The release would have run the second on its token alone.
    for name in ["waiting", "open"] {
        bot.call("confirm_action", kept[name].clone()).await.expect("approval_required");
    }
    confirm("open").await.ok();
    assert_eq!(today.json(&["outbox"]).await.as_array().unwrap().len(), 2);

    let page = json!({"technician": agent.technician, "message": "Hello"});
    call_as(&today, dump.text("reader"), "find_bookings", json!({})).await.ok();
    call_as(&today, dump.text("reader"), "create_booking", agent.draft(2)).await.expect("tool_disabled");
    call_as(&today, dump.text("narrow"), "find_bookings", json!({})).await.expect("permission_denied");
    call_as(&today, dump.text("narrow"), "page_technician", page).await.expect("tool_disabled");
    call_as(&today, dump.text("stopped"), "find_bookings", json!({})).await.expect("unavailable");
    let refused = today.command(&["serve"]).env("MCP_TOKEN", dump.text("revoked")).output().await.unwrap();
    assert_mentions(String::from_utf8_lossy(&refused.stderr), "revoked");
}

/// `serve` in front of the test upstream, with the spec that the release imported.
struct Post {
    folder: TempDir,
    dump: Dump,
}

impl Post {
    async fn open() -> Self {
        let (folder, release) = (TempDir::new().unwrap(), release("ee4f93e"));
        let tools = format!("TOOLS={}", release.join("upstream.json").display());
        let upstream = json!(["/usr/bin/env", tools, env!("CARGO_BIN_EXE_test-upstream")]).to_string();
        for file in walkdir::WalkDir::new(release.join("specs")).into_iter().flatten().filter(|it| it.path().is_file())
        {
            let copy = folder.path().join(file.path().strip_prefix(&release).unwrap());
            std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
            std::fs::write(copy, std::fs::read_to_string(file.path()).unwrap().replace("[test-upstream]", &upstream))
                .unwrap();
        }
        std::fs::create_dir(folder.path().join("mcp-runtime")).unwrap();
        let url = sql::new_database(folder.path()).await.unwrap().replace("app.sqlite3", "mcp-runtime/post.sqlite3");
        Self { dump: Dump::load("ee4f93e", "post", url).await, folder }
    }

    /// On SQLite it finds the default ledger, where its instance is a hash of its folder and its variables.
    fn command(&self, home: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_test-codegen"));
        command.arg("--specs").arg(self.folder.path().join("specs")).arg("serve").args(arguments).current_dir("/");
        command.env_clear().env("XDG_DATA_HOME", self.folder.path()).env("HOME", format!("/home/{home}"));
        if self.dump.url.starts_with("postgres") {
            command.env("MCP_LEDGER", &self.dump.url).env("MCP_INSTANCE", home);
        }
        command
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn each_instance_of_serve_finds_its_claims_tasks_and_approvals_and_its_pins_hold() {
    let post = Post::open().await;
    post.dump.assert_whole(|arguments| post.command("first", arguments)).await;
    let offers = json!({"elicitation": {}, "extensions": {"io.modelcontextprotocol/tasks": {}}});
    for (home, is_asked) in [("second", false), ("first", true)] {
        let (kept, piped) = (&post.dump.kept[home], std::process::Stdio::piped);
        let mut server = post.command(home, &[]).stdin(piped()).stdout(piped()).kill_on_drop(true).spawn().unwrap();
        let profile = Era::Stateless.offering(offers.clone()).answering(|_| json!({"action": "decline"}));
        let client = Client::over(server.stdout.take().unwrap(), server.stdin.take().unwrap(), profile).await.unwrap();

        assert_eq!(client.tools().await.len(), 7, "a tool whose pin no longer fits is withheld");
        assert_eq!(client.call("send", json!({"text": home, "idempotency_key": "one"})).await.ok()["replayed"], true);
        let unknown = client.call("send_and_quit", json!({"text": home})).await.expect("outcome_unknown");
        assert_eq!(unknown["error"]["details"]["first_error"]["code"], "outcome_unknown", "it ran again");
        let task = client.request("tasks/get", json!({"taskId": kept["task"]})).await;
        assert_eq!(task.reply()["result"]["result"]["structuredContent"], json!({"text": home}), "{task:?}");
        client.call("confirm_action", kept["approved"].clone()).await.ok();
        let outcome = client.confirm(&client.call("send_and_fail", json!({})).await).await;
        outcome.expect(if is_asked { "rejected" } else { "approval_required" });
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_queued_webhook_is_sent_and_a_console_key_signs_in() {
    let (post, receiver) = (Post::open().await, Receiver::start(StatusCode::OK).await);
    // The dump's clock is years ahead.
    let pool: AnyPool = mcp_runtime::connect(&post.dump.url).await.unwrap();
    sqlx::raw_sql("UPDATE mcp_pending SET webhook_due = 1 WHERE webhook_due IS NOT NULL").execute(&pool).await.unwrap();
    let mut command = post.command("second", &["--http", "0", "--allow-anonymous", "--webhook-url", &receiver.url]);
    let (_server, site, _) = Site::spawn(command.env("MCP_WEBHOOK_SECRET", SECRET), "").await;
    let waiting = post.dump.text("waiting");
    assert_eq!(receiver.next().await.1["data"]["action"], waiting);

    let sam = Browser::at(&site.url.replace("/mcp", "/console")).with_key(post.dump.text("key")).await;
    assert_mentions(sam.get(&format!("/actions/{waiting}")).await.is(200).html, "Waiting");
    sam.post(&format!("/actions/{waiting}/approve"), &[]).await.is(303);
}
