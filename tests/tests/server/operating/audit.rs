//! What the audit log holds, for how long, and how it is asked.

use mcp_runtime::{
    http::Http,
    operator::{NewConsoleKey, NewToken},
    testing::{Client, Era},
};
use serde_json::{Value, json};

use crate::{browser::*, person::*, support::*, web::*};

const REFUSALS: &str =
    "SELECT tool, outcome, refusals, person FROM mcp_audit WHERE channel = 'guard' ORDER BY tool, outcome, at";

#[tokio::test]
async fn a_deleted_record_is_still_described() {
    let (shop, agent) = Shop::open().await;
    let preview = agent.call("delete_booking", json!({"booking": agent.bookings[0]})).await;
    agent.confirm(&preview).await.ok();
    let [entry] = &shop.writes().await[..] else { panic!() };
    assert_eq!(json!(entry.summary), preview["confirm_summary"]);
    let target = "customer: Bakery on the Square; starts: Monday, 13 January 2025 at 09:00 (Europe/Berlin); status: draft; price: 115.43 EUR";
    assert_eq!(entry.target.as_deref(), Some(target));
}

#[tokio::test]
async fn a_looping_or_probing_agent_takes_a_few_rows_a_day() {
    let (shop, _) = Shop::configured(|builder| builder.rate_limit(mcp_runtime::Bucket::Reads, 103)).await;
    let agent = shop.agent(NewToken::new("acme", "owner").permissions(["bookings.read"]), Era::Session).await;
    let site = Site::of(&shop.server, "mcp_wrong", |_| Http::new()).await;
    for number in 0..150 {
        agent.call("get_booking", json!({"booking": format!("bk_{number}")})).await;
        agent.call(&format!("guess_{number}"), json!({})).await;
        assert_eq!(status(site.holding(Some(&format!("mcp_{number}"))).list()).await, 401);
    }
    for _ in 0..2 {
        agent.preview_cancel(0).await.expect("permission_denied");
        shop.clock.advance(DAY);
    }
    let expected = json!([
        ["(any request)", "permission_denied", 150, null],
        ["(unknown tool)", "not_found", 150, "owner"],
        ["cancel_booking", "permission_denied", 1, "owner"],
        ["cancel_booking", "permission_denied", 1, "owner"],
        ["get_booking", "not_found", 100, "owner"],
        ["get_booking", "rate_limited", 50, "owner"],
    ]);
    shop.server.shut_down().await;
    let rows: Vec<(String, String, i64, Option<String>)> =
        sqlx::query_as(REFUSALS).fetch_all(&shop.pool).await.unwrap();
    let mut rows = json!(rows);
    rows.as_array_mut().unwrap().sort_by_key(Value::to_string);
    assert_eq!(rows, expected);
    // A program that reads the log for writes does not meet them.
    assert!(shop.server.operator().audit(None, 100).await.unwrap().iter().all(|entry| entry.channel == "operator"));
}

#[tokio::test]
async fn entries_are_kept_for_good_unless_a_retention_is_set() {
    for (days, kept) in [(0, 3), (30, 1)] {
        let (shop, agent) = Shop::configured(|builder| builder.audit_days(days)).await;
        shop.sql("INSERT INTO mcp_audit (id, server, at, channel, tool, outcome, handles) VALUES ('x', 'other', 1, 'mcp', 't', 'ok', '[]')").await;
        agent.call("create_booking", agent.draft(0)).await.ok();
        shop.clock.advance(2 * MINUTE);
        let young = agent.call("create_booking", agent.draft(1)).await.ok();
        shop.clock.advance(30 * DAY - MINUTE);
        shop.server.operator().purge().await.unwrap();
        let entries = shop.server.operator().audit(None, 100).await.unwrap();
        assert_eq!((entries.len(), &json!(entries[0].handles[0])), (kept, &young["booking"]["handle"]));
        assert_eq!(shop.count("SELECT COUNT(*) FROM mcp_audit WHERE server = 'other'").await, 1);
        let handles = entries.iter().map(|entry| entry.handles.len() as i64).sum::<i64>();
        assert_eq!(shop.count("SELECT COUNT(*) FROM mcp_audit_records").await, handles);
    }
}

#[tokio::test]
async fn activity_is_filtered_by_day_person_connection_tool_outcome_and_record() {
    let (shop, first) = Shop::open().await;
    let (second, stranger) =
        (shop.agent(NewToken::new("acme", "sam"), Era::Session).await, shop.owner_of("globex").await);
    first.call("update_booking", first.edit(0, "One").await).await.ok();
    stranger.call("update_booking", stranger.edit(0, "Elsewhere").await).await.ok();
    shop.clock.advance(2 * DAY);
    second.call("update_booking", second.edit(1, "Two").await).await.ok();
    // Under `own` storage the row is written twice.
    let attended = can_ask(Era::Session).answering(|_| ticked());
    let attended = Client::connect(&shop.server, Some(&first.token), attended).await.unwrap();
    attended.confirm(&first.preview_page("Come.").await).await.ok();
    second.call("get_booking", json!({"booking": "bk_0"})).await.expect("not_found");
    until(async || shop.count("SELECT COUNT(*) FROM mcp_audit WHERE channel = 'guard'").await == 1).await;

    let sam = Browser::serving(&shop.server).await.signed_in(&shop.server, NewConsoleKey::new("acme", "sam")).await;
    let (connection, [booking, technician]) =
        (shop.first_connection().await, [&first.bookings[0], &first.technician].map(|it| it.as_str().unwrap()));
    let cases = [
        (
            "from=2025-01-08&to=2025-01-08&outcome=ok",
            "console_key.create page_technician pending.approve update_booking",
        ),
        ("to=2025-01-07", "update_booking token.create token.create"),
        ("person=sam&from=2025-01-08&tool=update_booking", "update_booking"),
        ("person=owner", "page_technician pending.approve update_booking token.create"),
        (&format!("connection={connection}&to=2025-01-07"), "update_booking token.create"),
        ("tool=update_booking", "update_booking update_booking"),
        ("outcome=refused", "get_booking"),
        ("outcome=outcome_unknown", ""),
        (&format!("record={booking}"), "update_booking"),
        (&format!("record={technician}"), "page_technician pending.approve"),
        ("tool=page_technician", "page_technician pending.approve"),
        ("tool=pending.approve", "pending.approve"),
        (&format!("record={booking}&person=sam"), ""),
        (&format!("record={}", stranger.bookings[0].as_str().unwrap()), ""),
    ];
    for (query, expected) in cases {
        let csv = sam.get(&format!("/activity.csv?{query}")).await.is(200).html;
        let tools: Vec<_> = csv.lines().skip(1).map(|line| line.split(',').nth(6).unwrap()).collect();
        assert_eq!(tools.join(" "), expected, "{query}");
        let page = sam.get(&format!("/activity?{query}")).await.is(200).html;
        assert_eq!(
            (page.matches("<li").count() - page.matches("<link").count(), page.contains("Nothing matches")),
            (tools.len(), tools.is_empty())
        );
    }
    assert_mentions(
        sam.get("/activity").await.html,
        "was refused get_booking once: it named a record that is not there",
    );
}

#[tokio::test]
async fn the_commands_name_who_acted_and_filter_the_log() {
    let program = Program::install().await;
    let (mut server, agent) = program.serve().await;
    let previews = [agent.preview_refund(0, "Late.").await, agent.preview_refund(1, "Late.").await];
    let pending = program.json(&["pending", "list"]).await;
    let [first, second] = [0, 1].map(|index| pending[index]["id"].as_str().unwrap());
    let said = async |arguments: &[&str]| {
        let output = program.command(arguments).env("USER", "kim").env_remove("SUDO_USER").output().await.unwrap();
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    for (arguments, is_done, words) in [
        (&["pending", "show", &first[..12]][..], true, "we have paid 10.00 EUR back"),
        (&["pending", "approve", "act_"], false, "at least 4 characters"),
        (&["pending", "approve", "%%%%"], false, "no such action"),
        (&["pending", "approve", first, "--as", "owner"], false, "other than `owner`"),
        (&["pending", "approve", &first[..12]], true, &format!("Approved {first}: Refund 10.00 EUR to Bakery")),
        (
            &["pending", "reject", &second[4..12], "--reason", "Too much.", "--as", "sam"],
            true,
            &format!("Rejected {second}"),
        ),
        (&["audit", "--since", "soon"], false, "is not a time"),
    ] {
        let (succeeded, text) = said(arguments).await;
        assert!(succeeded == is_done && text.contains(words), "{arguments:?}: {text}");
    }
    agent.confirm(&previews[0]).await.ok();
    assert_mentions(agent.confirm(&previews[1]).await.expect("rejected").text(), "Too much.");
    drop(agent);
    server.wait().await.unwrap();
    let old = "INSERT INTO mcp_audit (id, server, at, channel, tenant, tool, outcome, handles) \
        SELECT 'old', 'booking', 1772409000000, 'mcp', 'acme', 'old_tool', 'ok', '[]' FROM n";
    program.fill(1, old).await;

    let connection = pending[0]["connection"].as_str().unwrap();
    // The old entry is at 23:50 UTC on 1 March 2026, which in Tokyo is the next day.
    for (flags, expected) in [
        (&["--person", "kim"][..], "pending.approve"),
        (&["--person", "sam"], "pending.reject"),
        (&["--tool", "refund_booking", "--since", "1h"], "refund_booking"),
        (
            &["--connection", connection, "--since", "yesterday"],
            "refund_booking pending.reject pending.approve token.create",
        ),
        (&["--tool", "confirm_action"], ""),
        (&["--tool", "confirm_action", "--refusals"], "confirm_action"),
        (&["--since", "2026-03-02", "--until", "2026-03-02"], "old_tool"),
        (&["--until", "2026-03-01"], ""),
        (&["--since", "2026-03-02 08:50", "--until", "2026-03-01T23:51Z"], "old_tool"),
        (&["--until", "2026-03-02T08:50"], ""),
    ] {
        for tenant in [&[][..], &["--tenant", "acme"]] {
            let output =
                program.command(&[&["audit"], flags, tenant].concat()).env("TZ", "JST-9").output().await.unwrap();
            let entries: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
            let tools: Vec<_> = entries.iter().map(|entry| entry["tool"].as_str().unwrap()).collect();
            assert_eq!(tools.join(" "), expected, "{flags:?} {tenant:?}");
        }
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_terminal_gets_a_table() {
    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

    let program = Program::install().await;
    let (_server, agent) = program.serve().await;
    agent.confirm(&agent.preview_cancel(0).await).await.ok();
    agent.preview_refund(1, "Late.").await.ok();
    program.json(&["switch", "off", "--as", "sam\u{1b}[2J", "--reason", "It loops."]).await;
    for (arguments, parts) in [
        (
            &["audit"][..],
            [r"sam\u{1b}[2J  ", "switched agents off (It loops.)", "owner's agent  ran cancel_booking: Cancel bk_"],
        ),
        (&["pending", "list"], ["WAITS FOR", "acme    owner   approval", "Refund 10.00 EUR to Harbour Hotel"]),
        (&["token", "list"], ["CONNECTION", "globex  owner", "bookings.read"]),
        (&["audit", "--json"], ["[", "\"tool\": \"cancel_booking\"", "]"]),
    ] {
        let terminal = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        grantpt(&terminal).and_then(|()| unlockpt(&terminal)).unwrap();
        let screen =
            std::fs::File::options().write(true).open(ptsname(&terminal, []).unwrap().to_str().unwrap()).unwrap();
        assert!(program.command(arguments).stdout(screen).status().await.unwrap().success());
        // Linux ends the text with an error, once the other side has closed.
        let mut shown = String::new();
        std::io::Read::read_to_string(&mut std::fs::File::from(terminal), &mut shown).ok();
        parts.iter().for_each(|part| assert_mentions(&shown, part));
    }
}

#[tokio::test]
async fn a_refusal_is_counted_on_its_own_local_day() {
    // A process has one time zone, so the test runs again in a process of its own.
    if std::env::var("TZ").as_deref() != Ok("JST-9") {
        let mut again = tokio::process::Command::new(std::env::current_exe().unwrap());
        let output = again.arg("a_refusal_is_counted_on_its_own_local_day").env("TZ", "JST-9").output().await.unwrap();
        return assert_mentions(String::from_utf8_lossy(&output.stdout), "ok. 1 passed");
    }
    let (shop, agent) = Shop::open().await;
    // From 18:00 to 23:58, and then to 00:02.
    for minutes in [0, 358, 4] {
        shop.clock.advance(minutes * MINUTE);
        agent.call("get_booking", json!({"booking": "bk_none"})).await.expect("not_found");
    }
    until(async || shop.count("SELECT COUNT(*) FROM mcp_audit WHERE channel = 'guard'").await > 0).await;
    assert_eq!(shop.count("SELECT MAX(refusals) FROM mcp_audit").await, 2);
}
