//! Who gets into the console, and what they can do there. `tests/clients/console.mjs` has the same in a real browser.

use booking::services::access::{self, Role};
use mcp_runtime::{
    http::{Console, ConsoleUser, Http},
    operator::{NewConsoleKey, NewToken},
    testing::{Answer, Client, Era},
};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::{browser::*, support::*, web::*};

/// The shop, whose owner's agent has asked for a refund.
struct Desk {
    shop: Shop,
    agent: Agent,
    preview: Answer,
    /// The action's page.
    page: String,
    nobody: Browser,
}

impl Desk {
    async fn open() -> Self {
        let (shop, agent) = Shop::configured(|builder| builder.rate_limit(mcp_runtime::Bucket::Previews, 1000)).await;
        let nobody = Browser::serving(&shop.server).await;
        let preview = agent.preview_refund(0, "The crew came late.").await.ok();
        let page = format!("/actions/{}", shop.server.operator().pending(None).await.unwrap()[0].id);
        Self { shop, agent, preview, page, nobody }
    }

    async fn person(&self, tenant: &str, person: &str) -> Browser {
        self.nobody.signed_in(&self.shop.server, NewConsoleKey::new(tenant, person)).await
    }

    async fn admin(&self, tenant: &str) -> Browser {
        self.nobody.signed_in(&self.shop.server, NewConsoleKey::new(tenant, "sam").admin()).await
    }

    async fn set_role(&self, person: &str, role: Option<Role>) {
        access::set_role(&mut self.shop.pool.acquire().await.unwrap(), "acme", person, role).await.unwrap();
    }

    fn approval(&self) -> String {
        format!("{}/approve", self.page)
    }

    /// That nothing has approved the action so far, and that the right person still can.
    async fn assert_only_sam_approves(&self) {
        self.agent.confirm(&self.preview).await.expect("approval_required");
        self.set_role("sam", Some(Role::Owner)).await;
        self.person("acme", "sam").await.post(&self.approval(), &[]).await.is(303);
        self.agent.confirm(&self.preview).await.ok();
        assert_eq!(self.shop.sent().await.len(), 1);
    }
}

#[tokio::test]
async fn the_page_shows_who_asks_for_what_and_the_log_who_said_yes() {
    let desk = Desk::open().await;
    let sam = desk.person("acme", "sam").await;
    assert_mentions(sam.get("").await.is(200).html, "Refund 10.00 EUR to Bakery on the Square");
    let page = sam.get(&desk.page).await.is(200).html;
    for shown in ["owner", "raw", "The crew came late.", "Bakery on the Square", "115.43 EUR", "in 24 hours"] {
        assert_mentions(&page, shown);
    }
    assert!(!page.contains("customer1@acme.example"));
    desk.assert_only_sam_approves().await;

    let log = desk.shop.server.operator().audit(Some("acme"), 2).await.unwrap();
    let log: Vec<_> = log.iter().map(|it| json!([it.channel, it.tool, it.person, it.approver, it.summary])).collect();
    let summary = &desk.preview["confirm_summary"];
    let expected = [
        json!(["mcp", "refund_booking", "owner", "sam", summary]),
        json!(["console", "pending.approve", "sam", null, summary]),
    ];
    assert_eq!(log, expected);
    assert_mentions(sam.get("").await.html, "Nothing is waiting");
    assert_mentions(
        desk.person("acme", "owner").await.post(&format!("{}/reject", desk.page), &[]).await.is(409).html,
        "Done.",
    );
}

#[tokio::test]
async fn an_action_keeps_its_content_for_thirty_days_and_its_approver_for_good() {
    let desk = Desk::open().await;
    desk.agent.preview_refund(1, "Nobody looks at this.").await.ok();
    desk.assert_only_sam_approves().await;
    for (days, is_kept) in [(29, true), (400, false)] {
        desk.shop.clock.advance(days * DAY);
        desk.shop.server.operator().purge().await.unwrap();
        let sam = desk.person("acme", "sam").await;
        let page = sam.get(&desk.page).await.is(200).html;
        assert!(page.contains("Done.") && page.contains("Approved by</dt><dd><bdi>sam"), "{page}");
        assert_eq!(page.contains("The crew came late."), is_kept);
        assert_eq!(desk.shop.count("SELECT COUNT(content) FROM mcp_pending").await, if is_kept { 2 } else { 0 });
        assert_eq!(sam.get("/activity").await.html.matches("got no approval in time for refund_booking").count(), 1);
        desk.agent.confirm(&desk.preview).await.expect("token_used");
    }
}

#[tokio::test]
async fn a_filter_by_a_hidden_record_shows_no_further_page() {
    let (shop, agent) = Shop::configured(|builder| builder.rate_limit(mcp_runtime::Bucket::Writes, 1000)).await;
    for number in 0..52 {
        agent.call("update_booking", agent.edit(0, &number.to_string()).await).await.ok();
    }
    let (nobody, page) =
        (Browser::serving(&shop.server).await, format!("/activity?record={}", agent.bookings[0].as_str().unwrap()));
    let sam = nobody.signed_in(&shop.server, NewConsoleKey::new("acme", "sam")).await;
    assert_eq!(sam.all_pages(&page).await.len(), 2);
    access::set_role(&mut shop.pool.acquire().await.unwrap(), "acme", "sam", Some(Role::Viewer)).await.unwrap();
    let [hidden] = &sam.all_pages(&page).await[..] else { panic!("a link leads on") };
    assert_mentions(&hidden.html, "Nothing matches");
}

#[tokio::test]
async fn another_tenant_s_person_sees_and_does_nothing() {
    let desk = Desk::open().await;
    let (stranger, connection) = (desk.admin("globex").await, desk.shop.first_connection().await);
    for page in ["", "/activity", "/activity.csv", "/connections", &format!("/activity?connection={connection}")] {
        let html = stranger.get(page).await.is(200).html;
        assert!(
            !html.contains("Refund") && html.matches(&connection).count() <= 2 * page.matches("con_").count(),
            "{html}"
        );
    }
    for page in [&desk.page, &format!("/connections/{connection}")] {
        stranger.get(page).await.is(404);
    }
    let own = format!("/connections/{connection}");
    for page in [desk.approval(), format!("{}/reject", desk.page), format!("{own}/revoke"), format!("{own}/limit")] {
        stranger.post(&page, &[]).await.is(404);
    }
    stranger.post("/switch/off", &[("tenant", "acme")]).await.is(303);
    desk.assert_only_sam_approves().await;
}

#[tokio::test]
async fn permissions_count_as_they_are_at_the_click() {
    let desk = Desk::open().await;
    let sam = desk.person("acme", "sam").await;
    let token = sam.form_token().await;
    let approve = || Page::of(sam.form(&desk.approval(), &[("form_token", &token)]));
    desk.set_role("sam", Some(Role::Viewer)).await;
    approve().await.is(404);
    sam.get(&desk.page).await.is(404);
    assert_mentions(sam.get("").await.is(200).html, "Your permissions cover no tool");
    desk.set_role("sam", None).await;
    approve().await.is(403);
    sam.get("/activity").await.is(403);
    desk.assert_only_sam_approves().await;

    desk.set_role("sam", Some(Role::Viewer)).await;
    for page in ["/activity", "/activity.csv"] {
        let seen = sam.get(page).await.html;
        assert!(seen.contains("refund_booking") && !seen.contains("Bakery") && !seen.contains("bk_"), "{seen}");
        let probed = sam.get(&format!("{page}?record={}", desk.agent.bookings[0].as_str().unwrap())).await.html;
        assert!(!probed.contains("owner"), "{probed}");
    }
}

#[tokio::test]
async fn the_requester_cannot_approve_where_a_second_person_must() {
    let desk = Desk::open().await;
    let owner = desk.nobody.signed_in(&desk.shop.server, NewConsoleKey::new("acme", "owner").admin()).await;
    let page = owner.get(&desk.page).await.is(200).html;
    assert!(page.contains("someone else must approve") && !page.contains("/approve"));
    owner.post(&desk.approval(), &[]).await.is(403);
    // Nor can they make a token with which to ask as someone else.
    owner.post("/connections", &[("label", "x"), ("permission", "bookings.notify"), ("person", "sam")]).await.is(200);
    assert!(desk.shop.server.operator().connections(None).await.unwrap().iter().all(|it| it.person == "owner"));
    desk.assert_only_sam_approves().await;
}

#[tokio::test]
async fn a_token_opens_no_page_and_a_key_calls_no_tool() {
    let desk = Desk::open().await;
    let (token, name) = (&desk.agent.token, desk.person("acme", "sam").await.cookie);
    let name = name.split('=').next().unwrap();
    Page::of(desk.nobody.form("/sign-in", &[("key", token)])).await.is(403);
    let pretender = Browser { cookie: format!("{name}={token}"), ..desk.nobody.clone() };
    for page in ["", &desk.page, "/activity", "/activity.csv", "/connections", "/switch"] {
        let answer = Page::of(pretender.link(page).bearer_auth(token)).await.is(303);
        assert!(answer.header("location").starts_with("/console/sign-in") && answer.html.is_empty());
    }
    Page::of(pretender.form(&desk.approval(), &[]).bearer_auth(token)).await.is(403);

    let key = desk.shop.server.operator().create_console_key(NewConsoleKey::new("acme", "sam")).await.unwrap().secret;
    let (mcp, sam) =
        (Site::at(desk.nobody.url.replace("/console", "/mcp"), Some(token)), desk.nobody.with_key(&key).await);
    assert_eq!(status(mcp.list()).await, 200);
    for secret in [key.as_str(), sam.cookie.split('=').nth(1).unwrap()] {
        assert_eq!(status(mcp.holding(Some(secret)).list().header("cookie", &sam.cookie)).await, 401);
        assert!(Client::connect(&desk.shop.server, Some(secret), Era::Session).await.is_err());
        assert!(!stored_bytes(desk.shop.folder.path(), &desk.shop.pool).await.contains(secret));
    }
    desk.assert_only_sam_approves().await;
}

#[tokio::test]
async fn a_forged_request_or_a_get_changes_nothing() {
    let desk = Desk::open().await;
    let (sam, approval) = (desk.admin("acme").await, desk.approval());
    let (own, others) = (sam.form_token().await, desk.person("acme", "sam").await.form_token().await);
    for token in ["", "AAAA", &others] {
        Page::of(sam.form(&approval, &[("form_token", token)])).await.is(403);
    }
    let foreign = [
        ("origin", "https://example.com"),
        ("origin", "null"),
        ("origin", "http://127.0.0.1:1"),
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
        ("host", "example.com"),
    ];
    for (name, value) in foreign {
        Page::of(sam.form(&approval, &[("form_token", &own)]).header(name, value)).await.is(403);
        Page::of(sam.form("/sign-in", &[]).header(name, value)).await.is(403);
    }
    Page::of(sam.form(&approval, &[("form_token", &own), ("reason", &"x".repeat(40_000))])).await.is(413);

    let stored =
        async || json!(mcp_runtime::testing::sql::rows(&desk.shop.pool, "SELECT * FROM mcp_pending")().await.unwrap());
    let before = stored().await;
    for page in [&approval, "/switch/off", "/sign-out"] {
        sam.get(&format!("{page}?form_token={own}")).await.is(404);
    }
    for page in ["", &desk.page, "/activity.csv", "/nothing", "/style.css", "/sign-in"] {
        let page = sam.get(page).await;
        assert_mentions(page.header("content-security-policy"), "frame-ancestors 'none'");
        assert_eq!([page.header("x-frame-options"), page.header("set-cookie")], ["DENY", ""]);
    }
    assert_eq!(stored().await, before);
    desk.assert_only_sam_approves().await;
}

#[tokio::test]
async fn what_has_changed_is_not_approved() {
    for change in
        ["UPDATE bookings SET revision = revision + 1", "UPDATE customers SET email = 'x'", "DELETE FROM bookings"]
    {
        let desk = Desk::open().await;
        let sam = desk.person("acme", "sam").await;
        assert_mentions(sam.get(&desk.page).await.html, "/approve");
        desk.shop.sql(change).await;
        let page = sam.get(&desk.page).await.is(200).html;
        assert!(page.contains("Out of date") && !page.contains("/approve"), "{page}");
        assert_mentions(sam.post(&desk.approval(), &[]).await.is(409).html, "Your answer changed nothing");
        desk.agent.confirm(&desk.preview).await.expect("token_expired");
        assert_eq!(desk.agent.call("list_recent_changes", json!({})).await["actions"][0]["status"], "replaced");
    }
}

#[tokio::test]
async fn while_the_first_step_fails_an_action_can_be_rejected_but_not_approved() {
    let desk = Desk::open().await;
    let sam = desk.admin("acme").await;
    desk.shop.sql("ALTER TABLE customers RENAME TO broken").await;
    let page = sam.get(&desk.page).await.is(200).html;
    assert!(page.contains("cannot be checked now") && !page.contains("/approve"), "{page}");
    sam.post(&desk.approval(), &[]).await.is(503);
    sam.post(&format!("{}/reject", desk.page), &[]).await.is(303);
    desk.agent.confirm(&desk.preview).await.expect("rejected");
}

#[tokio::test]
async fn a_session_ends_with_its_key_at_sign_out_and_after_twelve_hours() {
    let desk = Desk::open().await;
    let operator = desk.shop.server.operator();
    let issued = operator.create_console_key(NewConsoleKey::new("acme", "sam").days(1)).await.unwrap();
    let sign_in = |next| Page::of(desk.nobody.form("/sign-in", &[("key", &issued.secret), ("next", next)]));
    for (next, location) in [(desk.page.as_str(), desk.page.as_str()), ("https://example.com", ""), ("/../..\\x", "")] {
        let page = sign_in(next).await.is(303);
        assert_eq!(page.header("location"), format!("/console{location}"));
        assert_mentions(page.header("set-cookie"), "Path=/console; Max-Age=43200; HttpOnly; SameSite=Lax");
    }
    let [leaving, idle] = [desk.nobody.with_key(&issued.secret).await, desk.nobody.with_key(&issued.secret).await];
    leaving.post("/sign-out", &[]).await.is(303);
    assert_eq!([leaving.get("").await.status, idle.get("").await.status], [303, 200]);
    desk.shop.clock.advance(DAY / 2);
    idle.get("").await.is(303);

    let late = desk.nobody.with_key(&issued.secret).await;
    operator.revoke_console_key(&issued.key.id).await.unwrap();
    late.get("").await.is(303);
    sign_in("").await.is(403);
    let expiring = operator.create_console_key(NewConsoleKey::new("acme", "sam").days(1)).await.unwrap().secret;
    desk.shop.clock.advance(DAY);
    Page::of(desk.nobody.form("/sign-in", &[("key", &expiring)])).await.is(403);
    assert!(operator.create_console_key(NewConsoleKey::new("acme", "nobody")).await.is_err());
}

#[tokio::test]
async fn connections_and_the_switch_are_an_admin_s() {
    let desk = Desk::open().await;
    let (approver, admin) = (desk.person("acme", "sam").await, desk.admin("acme").await);
    let new = [("label", "Reports"), ("permission", "bookings.read"), ("permission", "bookings.write")];
    let token = admin.post("/connections", &new).await.is(200).parts("class=\"secret\">", "<").remove(0);
    let reports =
        Agent::new(Client::connect(&desk.shop.server, Some(&token), Era::Session).await.unwrap(), &token).await;
    let own = format!("/connections/{}", desk.shop.server.operator().connections(None).await.unwrap()[1].id);
    for page in ["/connections", &own, "/switch"] {
        approver.get(page).await.is(403);
        assert!(!admin.get(page).await.is(200).html.contains(&token));
    }
    for page in ["/connections", &format!("{own}/limit"), &format!("{own}/revoke"), "/switch/off", "/switch/on"] {
        approver.post(page, &new).await.is(403);
    }
    reports.call("create_booking", reports.draft(0)).await.ok();
    reports.preview_cancel(0).await.expect("permission_denied");

    let version = admin.get(&own).await.parts("name=\"version\" value=\"", "\"").remove(0);
    admin
        .post(&format!("{own}/limit"), &[("effect", "read"), ("toolset", "default"), ("version", &version)])
        .await
        .is(303);
    reports.call("create_booking", reports.draft(1)).await.expect("tool_disabled");
    admin.post("/switch/off", &[("reason", "It loops.")]).await.is(303);
    reports.call("find_bookings", json!({})).await.expect("unavailable");
    assert_mentions(admin.get("/switch").await.html, "Agents are off");
    admin.post("/switch/on", &[]).await.is(303);
    reports.call("find_bookings", json!({})).await.ok();
    admin.post(&format!("{own}/revoke"), &[]).await.is(303);
    reports.call("find_bookings", json!({})).await.expect("permission_denied");

    let log = desk.shop.server.operator().audit(None, 4).await.unwrap();
    let log: Vec<_> = log.iter().map(|it| json!([it.tool, it.actor, it.reason])).collect();
    let expected = json!([
        ["token.revoke", "sam", null],
        ["switch.on", "sam", null],
        ["switch.off", "sam", "It loops."],
        ["token.limit", "sam", null]
    ]);
    assert_eq!(json!(log), expected);
}

#[tokio::test]
async fn every_list_has_each_row_once_across_its_pages() {
    let desk = Desk::open().await;
    for number in 1..120 {
        desk.agent.preview_refund(0, &format!("Reason {number}")).await.ok();
        desk.shop.server.operator().create_token(NewToken::new("acme", "owner")).await.unwrap();
    }
    let admin = desk.admin("acme").await;
    for (first, row) in
        [("", "actions/"), ("/connections", "connections&#x2f;"), ("/activity?tool=token.create", "connections&#x2f;")]
    {
        let pages = admin.all_pages(first).await;
        let rows: Vec<_> = pages.iter().flat_map(|page| page.parts(row, "\"")).collect();
        let distinct: std::collections::HashSet<_> = rows.iter().collect();
        assert_eq!((pages.len(), rows.len(), distinct.len()), (3, 120, 120), "{first}");
    }
    for damaged in ["?after=x", "/activity?from=soon", "/activity?person=%00"] {
        admin.get(damaged).await.is(400);
    }
}

#[tokio::test]
async fn the_app_s_own_session_gets_in_and_what_an_mcp_client_holds_does_not() {
    let (shop, agent) =
        Shop::configured(|builder| builder.console_url("https://app.example.com/agents/console/")).await;
    // As careless as a hook can be: it takes whatever the app's API takes.
    let console =
        Console::new().sign_in_url("/login?next={page}").session(async |request: axum::http::request::Parts| {
            let mut values =
                ["cookie", "authorization", "x-api-key"].into_iter().filter_map(|name| request.headers.get(name));
            assert!(!request.headers.contains_key("x-break"));
            Ok(values.any(|value| value.as_bytes().ends_with(b"sam")).then(|| ConsoleUser::new("acme", "sam").admin()))
        });
    let http = Http::new().console(console).credential_header("x-api-key").allow_origin("https://example.com");
    let app = axum::Router::new().merge(shop.server.http_service(http).unwrap().routes::<()>());
    let (listener, origin) = listener().await;
    tokio::spawn(async { axum::serve(listener, app).await });
    let nobody = Browser::at(&format!("{origin}/agents/console"));
    let sam = Browser { cookie: "session=sam".to_owned(), ..nobody.clone() };

    let preview = agent.preview_refund(0, "Late.").await;
    let link = agent.confirm(&preview).await["error"]["details"]["url"].as_str().unwrap().to_owned();
    let page = link.strip_prefix("https://app.example.com/agents/console").unwrap();
    for (name, value) in [("authorization", "bearer sam"), ("x-api-key", "sam")] {
        let answer = Page::of(nobody.link(page).header(name, value)).await.is(303);
        assert_eq!(answer.header("location"), format!("/login?next=%2Fagents%2Fconsole{}", page.replace('/', "%2F")));
    }
    Page::of(sam.link(page).header("x-break", "1")).await.is(503);
    let shown =
        Page::of(sam.link(page).header("host", "app.example.com").header("origin", "https://example.com")).await;
    assert_eq!((shown.status, shown.header("access-control-allow-origin")), (200, ""));
    Page::of(sam.form(&format!("{page}/approve"), &[])).await.is(403);
    sam.post(&format!("{page}/approve"), &[]).await.is(303);
    agent.confirm(&preview).await.ok();
}

/// Stands for an app's own sessions.
#[derive(Clone)]
struct Sessions;

struct User {
    workspace: String,
    name: String,
    is_admin: bool,
}

impl Sessions {
    async fn user(&self, headers: &axum::http::HeaderMap) -> std::io::Result<Option<User>> {
        let name = headers.get("cookie").and_then(|cookie| cookie.to_str().ok()?.strip_prefix("session="));
        Ok(name.map(|name| User { workspace: "acme".to_owned(), name: name.to_owned(), is_admin: name == "sam" }))
    }
}

#[tokio::test]
async fn the_manual_s_hook_says_who_is_an_admin_and_the_app_who_is_a_member() -> Result<(), mcp_runtime::ServerError> {
    let (server, sessions) = (Shop::open().await, Sessions);
    let server = &server.0.server;
    let console = Console::new().sign_in_url("/login?next={page}").session(move |request| {
        let sessions = sessions.clone();
        async move {
            let Some(user) = sessions.user(&request.headers).await? else { return Ok(None) };
            let signed_in = ConsoleUser::new(user.workspace, user.name);
            Ok(Some(if user.is_admin { signed_in.admin() } else { signed_in }))
        }
    });
    let mcp = server.http_service(Http::new().console(console))?;
    let (listener, origin) = listener().await;
    tokio::spawn(async move { axum::serve(listener, mcp.routes::<()>()).await });
    for (name, statuses) in [("sam", [200, 200]), ("owner", [200, 403]), ("kim", [403, 403]), ("", [403, 403])] {
        let person = Browser { cookie: format!("session={name}"), ..Browser::at(&format!("{origin}/console")) };
        assert_eq!([person.get("/").await.status, person.get("/switch").await.status], statuses, "{name}");
    }
    Ok(())
}

#[cfg(unix)]
#[tokio::test]
async fn the_console_command_serves_a_server_on_stdio() {
    let program = Program::install().await;
    let (_server, agent) = program.serve().await;
    let preview = agent.preview_refund(0, "Late.").await;
    assert_eq!(agent.confirm(&preview).await["error"]["details"].get("url"), None);

    let mut command = program.command(&["console", "--tenant", "acme", "--as", "sam"]);
    let mut console = command.stderr(std::process::Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let line = BufReader::new(console.stderr.take().unwrap()).lines().next_line().await.unwrap().unwrap();
    let (url, key) = line.trim_start_matches("Open ").split_once("/sign-in?key=").unwrap_or_else(|| panic!("{line}"));
    let link = agent.confirm(&preview).await["error"]["details"]["url"].as_str().unwrap().to_owned();
    let (sam, page) = (Browser::at(url).with_key(key).await, link.strip_prefix(url).unwrap());
    assert!(url.starts_with("http://127.0.0.1:"));
    assert_mentions(sam.get(page).await.html, "The target as it is now");
    sam.post(&format!("{page}/approve"), &[]).await.is(303);
    agent.confirm(&preview).await.ok();

    terminate(&console);
    assert!(console.wait().await.unwrap().success());
    assert_eq!(program.json(&["console", "key", "list"]).await[0]["revoked"], true);
    let preview = agent.preview_refund(1, "Late.").await;
    assert_eq!(agent.confirm(&preview).await["error"]["details"].get("url"), None);
    assert_mentions(String::from_utf8_lossy(&program.run(&["console"]).await.stderr), "--tenant");
}

#[tokio::test]
async fn an_action_of_another_instance_is_shown_as_unchecked_and_only_to_an_admin() {
    let desk = Desk::open().await;
    desk.shop.sql("UPDATE mcp_pending SET instance = 'elsewhere'").await;
    desk.person("acme", "sam").await.get(&desk.page).await.is(404);
    let admin = desk.admin("acme").await;
    let page = admin.get(&desk.page).await.is(200).html;
    assert!(page.contains("cannot show the target") && page.contains("The crew came late."), "{page}");
    admin.post(&desk.approval(), &[]).await.is(303);
    desk.agent.confirm(&desk.preview).await.ok();
}
