//! Default settings against large ledgers, and against a tenant that tries everything at once. `tests/deploy/run` runs
//! these on both databases.

use std::{
    cell::Cell,
    process::Stdio,
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use mcp_runtime::testing::Era;
use rustix::{
    fs::{Advice, fadvise},
    process::{Resource, Rlimit, getrlimit, setrlimit},
};
use serde_json::json;
use tempfile::{NamedTempFile, TempPath};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    time::{sleep, timeout},
};

use crate::{hog::*, support::*, web::*};

/// Within this, a revocation or the switch frees all that was held.
const PROMPTLY: Duration = Duration::from_secs(5);

fn open_sockets(served: &Served) -> usize {
    let files = std::fs::read_dir(format!("/proc/{}/fd", served.child.id().unwrap())).unwrap().flatten();
    files.filter(|file| file.path().read_link().is_ok_and(|to| to.to_string_lossy().starts_with("socket:"))).count()
}

/// A process's memory includes the pages of its executable, and the kernel maps over 10 MiB more of a file that it has
/// cached whole. This copy is not cached, so the figure does not depend on what was built or run before.
fn uncached_copy(executable: &str) -> TempPath {
    let copy = NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    std::fs::copy(executable, &copy).unwrap();
    copy.as_file().sync_all().unwrap();
    fadvise(&copy, 0, None, Advice::DontNeed).unwrap();
    copy.into_temp_path()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes two minutes"]
async fn one_tenant_that_tries_everything_at_once_costs_another_no_call() {
    let most = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most }).unwrap();
    let program = Program::install().await;
    add_many_bookings(&program).await;
    let mut served = Served::of(program, "").await;
    let hogs = served.hogs(16).await;
    let [hog, victim] =
        [&served.hog, &served.victim].map(async |site| Agent::new(site.client(Era::Stateless).await, "").await);
    let (hog, victim, end) = (hog.await, victim.await, Instant::now() + MINUTE);
    let (is_on, rounds) = (|| Instant::now() < end, Cell::new(0));

    let holding = async {
        let (gets, listens) = tokio::join!(get_streams(&hogs[0], 1024), listen_streams(&hogs[1], 1024));
        gets.into_iter().chain(listens).collect::<Vec<_>>()
    };
    let uploading = async {
        let mut uploads = Vec::new();
        while is_on() {
            uploads = stalled_uploads(&hogs[2], &[200_000, 200_000, 106_000].repeat(100), 1).await;
            uploads.extend(stalled_uploads(&hogs[3], &[4_000_000; 50], 70_000).await);
            sleep(Duration::from_secs(10)).await;
        }
        uploads
    };
    let greeting = join_all(fat_greetings().map(async |greeting| {
        while is_on() {
            sessions(&hogs[4], 1, &greeting).await;
        }
    }));
    let crowding = join_all(hogs[5..].iter().map(async |site| {
        while is_on() {
            sessions(site, 8, &initialize("2025-11-25")).await;
        }
    }));
    let calling = join_all((0..20).map(async |number| {
        while is_on() {
            hog.call("assign_bookings", miscounted(&hog.technician)).await;
            hog.call("find_bookings", json!({"limit": 100})).await;
            hog.call("create_booking", with(hog.draft(number), json!({"note": rounds.get().to_string()}))).await;
        }
    }));
    let working = async {
        while is_on() {
            served.assert_others_are_served().await;
            victim.call("create_booking", victim.draft(rounds.replace(rounds.get() + 1))).await.ok();
            victim.confirm(&victim.preview_page(&rounds.get().to_string()).await.ok()).await.ok();
        }
    };
    let (streams, _uploads, ..) = tokio::join!(holding, uploading, greeting, crowding, calling, working);
    let (peak, held) = (peak_memory(&served.child), streams.len());
    println!("{} rounds of the other tenant, {held} streams held, {peak} MiB at most", rounds.get());
    assert!(peak < 256 && held > 100 && rounds.get() > 5);

    let (before, began) = (open_sockets(&served), Instant::now());
    served.program.json(&["switch", "off", "--tenant", "acme"]).await;
    timeout(PROMPTLY, all_end(streams)).await.expect("the streams outlive the switch");
    // Idle connections belong to nobody, and give way to whoever needs the room. So the hog's pool is closed here.
    drop((hogs, hog, std::mem::replace(&mut served.hog, served.victim.clone())));
    until(async || open_sockets(&served) < 100).await;
    println!("{before} sockets, freed in {:?}", began.elapsed());
    assert!(began.elapsed() < PROMPTLY);
}

#[tokio::test]
#[ignore = "takes half a minute"]
async fn a_large_purge_holds_up_no_write_and_no_operator() {
    let program = Program::install().await;
    let insert = "INSERT INTO mcp_operations (id, name, fingerprint, claim, state, outcome, updated, expires)
        SELECT 'op_' || i, 'op_' || i, 'f' || (i * 79 % 1000003), 'c' || (i * 977 % 1000003), 'done', '{}', i, i FROM n";
    program.fill(250_000, insert).await;
    let (pool, (mut server, agent)) = (program.pool().await, program.serve().await);
    let expired = async || {
        let count = sqlx::query_scalar::<_, i64>("SELECT count(*) FROM mcp_operations WHERE expires <= 250000");
        count.fetch_one(&pool).await.unwrap()
    };
    for number in 0..10 {
        let round = async {
            agent.call("create_booking", agent.draft(number)).await.ok();
            program.json(&["switch", "off", "--tenant", "globex"]).await;
        };
        timeout(PROMPTLY, round).await.expect("the purge holds the lock");
    }
    let left = expired().await;
    assert!((1..250_000).contains(&left), "{left} rows are left, so no purge was running");
    // `work_done` counts a child's reads when the child is reaped, which must not happen during the next test.
    server.kill().await.unwrap();
}

#[tokio::test]
#[ignore = "takes half a minute"]
async fn audit_streams_a_large_log_and_reads_only_its_tenant_s() {
    let program = Program::install().await;
    let insert = "INSERT INTO mcp_audit (id, server, at, channel, connection, tenant, tool, outcome, handles)
        SELECT 'op_' || i, 'booking', i, 'mcp', 'con', 'acme', 'create_booking', 'ok', '[]' FROM n";
    program.fill(250_000, insert).await;
    let executable = uncached_copy(BOOKING);
    let mut child = program.command_at(&executable, &["audit"]).stdout(Stdio::piped()).spawn().unwrap();
    let (mut lines, mut entries, mut peak) = (BufReader::new(child.stdout.take().unwrap()).lines(), 0, 0);
    while let Some(line) = lines.next_line().await.unwrap() {
        if line == "  {" {
            peak = if entries % 10_000 == 0 { peak.max(peak_memory(&child)) } else { peak };
            entries += 1;
        }
    }
    println!("{peak} MiB at most");
    assert!(child.wait().await.unwrap().success() && (1..50).contains(&peak));
    assert_eq!(entries, 250_002, "with the demo's two tokens");

    let before = work_done(&program).await;
    assert_eq!(program.json(&["audit", "--tenant", "globex"]).await.as_array().unwrap().len(), 1);
    let read = work_done(&program).await - before;
    assert!(read < 1000, "about {read} pages were read");

    // With statistics, as in any live database, a planner may prefer to scan the log of a tenant that fills it.
    sqlx::raw_sql("ANALYZE mcp_audit").execute(&program.pool().await).await.unwrap();
    let filters = ["", "--tenant acme", "--tenant acme --connection con", "--tenant acme --tool create_booking"];
    for filter in filters {
        let arguments: Vec<_> = ["audit", "--limit", "50"].into_iter().chain(filter.split_whitespace()).collect();
        let before = work_done(&program).await;
        assert_eq!(program.json(&arguments).await.as_array().unwrap().len(), 50);
        let read = work_done(&program).await - before;
        assert!(read < 1000, "about {read} pages were read for `{filter}`");
    }
}

#[tokio::test]
#[ignore = "takes ten seconds"]
async fn retention_reads_only_the_oldest_rows_of_the_audit_log() {
    let program = Program::install().await;
    // The first entry is from 1970, and the others from the year 2286.
    let insert = "INSERT INTO mcp_audit (id, server, at, channel, tenant, tool, outcome, handles)
        SELECT 'op_' || i, 'booking', CASE i WHEN 1 THEN 1 ELSE 10000000000000 END, 'mcp', 'acme', 't', 'ok', '[]' FROM n";
    program.fill(100_000, insert).await;
    sqlx::raw_sql("ANALYZE mcp_audit").execute(&program.pool().await).await.unwrap();
    let (before, pool) = (work_done(&program).await, program.pool().await);
    let (mut server, _client) = spawn(program.command(&["serve"]).env("MCP_AUDIT_DAYS", "30")).await;
    let oldest = || sqlx::query("SELECT id FROM mcp_audit WHERE sequence < 10 AND at = 1").fetch_optional(&pool);
    until(async || oldest().await.unwrap().is_none()).await;
    server.kill().await.unwrap();
    let read = work_done(&program).await - before;
    assert!(read < 1000, "about {read} pages were read");
}

/// The pages of the database that have been read so far. On SQLite it counts all that this process and its finished
/// children have read.
async fn work_done(program: &Program) -> i64 {
    if program.url.starts_with("sqlite") {
        let counts = std::fs::read_to_string("/proc/self/io").unwrap();
        return counts.split_whitespace().nth(1).unwrap().parse::<i64>().unwrap() / 4096;
    }
    // A session reports its counts as it ends.
    sleep(Duration::from_secs(2)).await;
    let pages = "SELECT heap_blks_read + heap_blks_hit FROM pg_statio_user_tables WHERE relid = 'mcp_audit'::regclass";
    let pool = program.pool().await;
    sqlx::query_scalar(pages).fetch_one(&pool).await.unwrap()
}
