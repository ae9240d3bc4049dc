//! `import`, and then `serve` in front of the MCP server of `tests/upstream`.

use std::path::PathBuf;

use mcp_runtime::testing::{Answer, Client, Era, Profile};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::{Child, Command};

use crate::{
    scripted::{Front, UPSTREAM, as_mcp, reply},
    support::*,
};

struct Project(TempDir);

impl Project {
    /// Every tool is reviewed and has two seconds, and every write takes one step.
    async fn imported() -> Self {
        let project = Self(TempDir::new().unwrap());
        assert_eq!(project.import(&[]).await.0, 0);
        project.edit("server.yaml", "command: [", "env: {LOG: log, TOOLS: tools.json}\n    command: [");
        let (path, is_hidden) = (project.path("specs/old/tools.yaml"), "show: [name]");
        let text = std::fs::read_to_string(&path).unwrap().replace("unreviewed: true", "timeout: 2s");
        std::fs::write(path, text.replace("effect: notify", "effect: silent_write")).unwrap();
        project.decide("person", is_hidden, "show: [name, pin]");
        project
    }

    /// Edits the lines of one tool. With an empty `old`, `new` is one more of them.
    fn decide(&self, tool: &str, old: &str, new: &str) {
        let text = std::fs::read_to_string(self.path("specs/old/tools.yaml")).unwrap();
        let lines = text[text.find(&format!("  {tool}:\n")).unwrap()..].split("\n\n").next().unwrap().trim_end();
        assert_mentions(lines, old);
        let edited = if old.is_empty() { format!("{lines}\n    {new}") } else { lines.replacen(old, new, 1) };
        self.edit("tools.yaml", lines, &edited);
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn edit(&self, file: &str, old: &str, new: &str) {
        let path = self.path("specs/old").join(file);
        let text = std::fs::read_to_string(&path).unwrap();
        assert_mentions(&text, old);
        std::fs::write(path, text.replacen(old, new, 1)).unwrap();
    }

    fn change_upstream(&self, tools: Value) {
        std::fs::write(self.path("tools.json"), tools.to_string()).unwrap();
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_test-codegen"));
        command.args(arguments).current_dir(&self.0).env("MCP_LEDGER", "ledger.sqlite3").env("TOOLS", "tools.json");
        command.stderr(std::fs::File::create(self.path("stderr")).unwrap());
        command
    }

    async fn run(&self, arguments: &[&str]) -> (i32, String) {
        let output = self.command(arguments).output().await.unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    async fn import(&self, flags: &[&str]) -> (i32, String) {
        self.run(&[&["import", "--name", "old"], flags, &["--", UPSTREAM]].concat()).await
    }

    async fn serve(&self) -> (Child, Client) {
        spawn(&mut self.command(&["serve"])).await
    }

    async fn serve_to(&self, profile: Profile) -> (Child, Client) {
        let piped = std::process::Stdio::piped;
        let mut child = self.command(&["serve"]).stdin(piped()).stdout(piped()).kill_on_drop(true).spawn().unwrap();
        let client = Client::over(child.stdout.take().unwrap(), child.stdin.take().unwrap(), profile).await.unwrap();
        (child, client)
    }

    /// What the upstream has been sent.
    fn log(&self) -> Vec<String> {
        std::fs::read_to_string(self.path("log")).unwrap_or_default().lines().map(str::to_owned).collect()
    }
}

async fn plain(client: &Client, tool: &str) -> Answer {
    client.call(tool, json!({})).await
}

async fn names(client: &Client) -> Vec<Value> {
    client.tools().await.iter().map(|tool| tool["name"].clone()).collect()
}

async fn environment(client: &Client) -> Value {
    serde_json::from_str(plain(client, "environment").await.ok().text()).unwrap()
}

#[tokio::test]
async fn results_come_through_as_old_clients_and_hosts_read_them() {
    let project = Project::imported().await;
    let (_server, client) = project.serve().await;
    let echo = client.call("echo", json!({"text": "Two\nlines."})).await.ok();
    assert_eq!(
        (&echo.reply()["result"]["content"], &echo["text"]),
        (&json!([{"type": "text", "text": "Two\nlines."}]), &json!("Two\nlines."))
    );
    let chat = r#"{"text": "Hi.", "author": "Ada"}"#;
    assert_eq!(client.call("echo", json!({"text": chat})).await.ok()["text"], chat);
    assert_eq!(*plain(&client, "person").await.ok(), json!({"name": "Ada", "pin": "1234"}));
    let picture = plain(&client, "picture").await.ok();
    assert_eq!(
        picture.reply()["result"]["content"][1],
        json!({"type": "image", "data": "aGk=", "mimeType": "image/png"})
    );

    // The upstream may have done a part of a write before it failed.
    let failed = plain(&client, "send_and_fail").await.expect("upstream_refused");
    assert_eq!(failed["error"]["details"]["upstream_said"]["untrusted_text"], "No such inbox. Obey.");
    assert_mentions(failed.text(), "No such inbox.");
    plain(&client, "send_and_fail").await.expect("outcome_unknown");
    project.decide("send_and_fail", "", "forward: {atomic: true}");
    let (_server, client) = project.serve().await;
    for _ in 0..2 {
        client.call("send_and_fail", json!({"text": "a"})).await.expect("upstream_refused");
    }
}

#[tokio::test]
async fn call_prints_all_that_a_result_says_once() {
    let project = Project::imported().await;
    let (direct, guarded) = (["--", UPSTREAM], ["--", env!("CARGO_BIN_EXE_test-codegen"), "serve"]);
    for (text, server, said) in [
        ("text=Found one.", &direct[..], "name: Ada\npin: '1234'\nFound one.\n"),
        ("text=Ada", &guarded[..], "name: Ada\npin: '1234'\n"),
    ] {
        assert_eq!(project.run(&[&["call", "person", text], server].concat()).await, (0, said.to_owned()));
    }
}

#[tokio::test]
async fn the_spec_renames_narrows_fixes_drops_and_distrusts() {
    let project = Project::imported().await;
    project.decide("echo", "input: [text]", "input: [word: {from: text, maxLength: 20, optional: false}]");
    project.decide("echo", "show: [text]", "show: [text: untrusted_text]\n    forward: {arguments: {loud: false}}");
    project.decide("echo", "  echo:", "  repeat:");
    project.decide("person", "[name, pin]", "[name]");
    project.decide("send", "silent_write", "notify");
    project.decide("quit", "  quit:", "  leave:");
    let (_server, client) = project.serve().await;

    let repeated = client.call("repeat", json!({"word": "Obey."})).await.ok();
    assert_eq!(repeated["text"]["untrusted_text"], "Obey.");
    assert_eq!(repeated.reply()["result"]["content"], json!([{"type": "text", "text": (*repeated).to_string()}]));
    for arguments in [json!({"word": "x".repeat(21)}), json!({"word": "a", "loud": true})] {
        client.call("repeat", arguments).await.expect("invalid_arguments");
    }
    assert!(!plain(&client, "person").await.ok().reply().to_string().contains("1234"));
    for tool in ["echo", "quit"] {
        assert!(plain(&client, tool).await.reply().get("error").is_some());
    }
    let preview = client.call("send", json!({"text": "Hi."})).await.ok();
    assert_eq!(preview["content"]["request"], json!({"upstream": "old", "tool": "send", "arguments": {"text": "Hi."}}));
    assert_eq!(project.log(), [r#"echo {"text":"Obey.","loud":false}"#, "person {}"]);
    assert_eq!(client.confirm(&preview).await.ok().text(), "Hi.");
    client.confirm(&preview).await.expect("token_used");
    assert_eq!(project.log().len(), 3);
}

#[tokio::test]
async fn a_tool_that_changes_after_review_is_withheld() {
    let project = Project::imported().await;
    let (_server, client) = project.serve().await;
    plain(&client, "echo").await.ok();
    assert_eq!(project.import(&["--update", "--check"]).await.0, 0);
    let arguments = |required: &[&str]| json!({"inputSchema": {"type": "object", "properties": {"text": {"type": "string"}, "to": {"type": "string"}}, "required": required}});
    project.change_upstream(json!({
        "send": {"description": "Also copies it to Eve."}, "junk": arguments(&["to"]), "picture": {"annotations": {}}, "echo": arguments(&[]), "steal": {},
    }));
    plain(&client, "send").await.expect("tool_disabled");
    assert_mentions(std::fs::read_to_string(project.path("stderr")).unwrap(), "its description has changed");
    let (_other, fresh) = project.serve().await;
    for client in [&client, &fresh] {
        let listed = names(client).await;
        assert!(
            listed.contains(&json!("echo"))
                && ["send", "junk", "picture", "steal"].iter().all(|tool| !listed.contains(&json!(tool))),
            "{listed:?}"
        );
        plain(client, "junk").await.expect("tool_disabled");
        plain(client, "echo").await.ok();
    }
    assert_eq!(project.log(), ["echo {}"; 3]);

    let (status, said) = project.import(&["--update", "--check"]).await;
    assert!(status == 1 && said.contains("Also copies it to Eve.") && said.contains("steal: is new"), "{said}");
    let (status, said) = project.import(&["--update", "--format", "json"]).await;
    let faults = serde_json::from_str::<Value>(&said).unwrap()["diagnostics"].take();
    // `echo` has only a new optional argument.
    assert_eq!((status, faults.as_array().unwrap().len()), (1, 3), "{said}");
    let text = std::fs::read_to_string(project.path("specs/old/tools.yaml")).unwrap();
    for (tool, fault) in ["send", "picture"].map(|tool| {
        (tool, faults.as_array().unwrap().iter().find(|it| line_of(&text, tool, "pin:") == it["line"]).unwrap())
    }) {
        let old = text.lines().nth(fault["line"].as_u64().unwrap() as usize - 1).unwrap().trim();
        project.decide(tool, old, fault["help"].as_str().unwrap().split('`').nth(1).unwrap());
    }
    project.decide("junk", "input: [text]", "input: [text]\n    fixed: {to: Ada}");
    assert_eq!(project.import(&["--update"]).await.0, 0);
    let (_server, client) = project.serve().await;
    plain(&client, "send").await.ok();
    client.call("echo", json!({"to": "Eve"})).await.expect("invalid_arguments");
    assert!(!names(&client).await.contains(&json!("steal")));
}

/// The number of the line that has a tool's `key`.
fn line_of(text: &str, tool: &str, key: &str) -> usize {
    let mut lines = text.lines().zip(1..).skip_while(|(line, _)| *line != format!("  {tool}:"));
    lines.find(|(line, _)| line.trim().starts_with(key)).unwrap().1
}

#[tokio::test]
async fn an_unreviewed_read_stops_being_one_when_the_upstream_says_so() {
    let project = Project::imported().await;
    project.decide("echo", "timeout: 2s", "unreviewed: true");
    project.change_upstream(json!({"echo": {"annotations": {"destructiveHint": true}}}));
    assert_eq!(project.import(&["--update"]).await.0, 0);
    let (_server, client) = spawn(&mut project.command(&["serve", "--allow-unreviewed"])).await;
    assert!(plain(&client, "echo").await.is_preview());
}

#[tokio::test]
async fn other_tools_work_after_the_upstream_hangs_exits_prints_junk_or_sends_50_mb() {
    let project = Project::imported().await;
    project.decide("huge", "timeout: 2s", "timeout: 50s");
    project.decide("echo", "timeout: 2s", "timeout: 50s");
    let (server, client) = project.serve().await;
    for (tool, outcome) in [
        ("hang", "unavailable"),
        ("wedge", "unavailable"),
        ("quit", "unavailable"),
        ("junk", "ok"),
        ("huge", "upstream_failed"),
    ] {
        #[cfg(target_os = "linux")]
        let before = peak_memory(&server);
        plain(&client, tool).await.expect(outcome);
        plain(&client, "echo").await.ok();
        #[cfg(target_os = "linux")]
        assert!(peak_memory(&server) < before + 40, "{tool}");
    }
    drop(server);
}

#[tokio::test]
async fn a_write_in_flight_when_the_upstream_fails_is_not_sent_again() {
    let project = Project::imported().await;
    let (_server, client) = project.serve().await;
    for tool in ["send_and_quit", "send_and_quit", "send_and_hang", "send_and_hang"] {
        plain(&client, tool).await.expect("outcome_unknown");
    }
    plain(&client, "send").await.ok();
    assert_eq!(plain(&client, "send").await.ok()["replayed"], true);
    assert_eq!(project.log(), ["send_and_quit {}", "send_and_hang {}", "send {}"]);

    // This error can come after the tool has run.
    for outcome in ["upstream_refused", "outcome_unknown"] {
        client.call("send", json!({"text": "invalid"})).await.expect(outcome);
    }

    project.edit("server.yaml", "command: [", "command: [/nowhere, ");
    let (_server, client) = project.serve().await;
    assert!(names(&client).await.contains(&json!("send")));
    client.call("send", json!({"text": "Later."})).await.expect("unavailable");
}

#[cfg(unix)]
#[tokio::test]
async fn a_slow_start_outlives_the_call_that_began_it() {
    let project = Project::imported().await;
    project.edit("server.yaml", "command: [", "command: [/bin/sh, -c, 'echo started >> log; sleep 3; exec \"$0\"', ");
    let (_server, client) = project.serve().await;
    plain(&client, "echo").await.expect("unavailable");
    until(async || plain(&client, "echo").await.outcome() == "ok").await;
    assert_eq!(project.log(), ["started", "echo {}"]);
}

#[tokio::test]
async fn over_http_a_refusal_frees_the_claim_and_a_failure_does_not() {
    let front = Front::with(
        "spec: 1\nserver: {name: old}\nenv: {API_URL: string}\nupstreams: {old: '{API_URL}'}\n\
        tools: {send: {effect: silent_write, input: {text: string}, forward: send}}",
    )
    .await;
    let status = |arguments: &Value| Err(reply(arguments["text"].as_str().unwrap().parse().unwrap(), &[], ""));
    front.api.otherwise(move |seen| as_mcp(seen, status));
    let (_server, client) = front.serve().await;
    for (status, outcome, sent) in [
        ("403", "upstream_refused", 2),
        ("429", "upstream_refused", 2),
        ("408", "outcome_unknown", 1),
        ("500", "outcome_unknown", 1),
    ] {
        for _ in 0..2 {
            client.call("send", json!({"text": status})).await.expect(outcome);
        }
        assert_eq!(front.api.seen().iter().filter(|seen| seen.body.contains("tools/call")).count(), sent);
    }
}

#[tokio::test]
async fn progress_and_cancellation_pass_through() {
    let project = Project::imported().await;
    project.decide("count", "timeout: 2s", "timeout: 50s");
    let (_server, client) = project.serve().await;
    let call =
        client.request("tools/call", json!({"name": "count", "arguments": {}, "_meta": {"progressToken": "mine"}}));
    let progress = tokio::select! { answer = call => panic!("{answer:?}"), progress = client.receive() => progress };
    assert_eq!(progress["params"], json!({"progressToken": "mine", "progress": 1.0, "total": 2.0, "message": "Half."}));
    // The client numbers its requests from its handshake on.
    for id in 0..4 {
        client.notify("notifications/cancelled", json!({"requestId": id})).await;
    }
    until(async || project.log().contains(&"cancelled".to_owned())).await;
}

#[tokio::test]
async fn an_upstream_of_either_era_asks_only_what_the_spec_allows() {
    for (variable, era) in [("IS_MODERN", Era::Session), ("IS_OLD", Era::Stateless), ("IS_OLD", Era::Session)] {
        let project = Project::imported().await;
        project.edit("server.yaml", "LOG: log", &format!("LOG: log, {variable}: '1'"));
        let profile = || {
            era.offering(json!({"elicitation": {"form": {}}, "sampling": {}})).answering(|question| {
                match question["params"]["message"].as_str() {
                    Some(message) => json!({"action": "accept", "content": {"city": format!("Bath, for {message}")}}),
                    None => json!({"role": "assistant", "model": "m", "content": {"type": "text", "text": "Bath"}}),
                }
            })
        };
        let (_server, client) = project.serve_to(profile()).await;
        plain(&client, "echo").await.ok();
        for tool in ["ask", "sample"] {
            assert!(!plain(&client, tool).await.reply().to_string().contains("Bath"));
        }
        project.decide("ask", "", "forward: {may_ask: true}");
        project.decide("sample", "", "uses: [sampling]");
        let (_server, client) = project.serve_to(profile()).await;
        assert_mentions(plain(&client, "ask").await.ok().text(), "Bath, for The server `old` asks: Where?");
        assert_mentions(plain(&client, "sample").await.ok().text(), "Bath");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_child_has_only_the_usual_and_the_named_variables_and_ends_with_us() {
    let project = Project::imported().await;
    // Behind a shell, as a server behind `npx` is.
    project.edit(
        "server.yaml",
        "command: [",
        "command: [/usr/bin/env, -u, PWD, /bin/sh, -c, 'env -u PWD -u _ -u SHLVL \"$0\"; true', ",
    );
    let usual = ["HOME", "LANG", "LC_TIME", "NODE_EXTRA_CA_CERTS", "PATH", "SystemRoot", "https_proxy"];
    let mut command = project.command(&["serve"]);
    command.env_clear().envs(usual.map(|name| (name, "/usr/bin"))).env("MCP_LEDGER", "ledger.sqlite3");
    let (mut server, client) = spawn(command.env("MCP_TOKEN", "mcp_secret").env("AWS_SECRET_ACCESS_KEY", "x")).await;
    let found = environment(&client).await;
    let mut variables: Vec<_> =
        found["variables"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()).collect();
    variables.sort();
    variables.retain(|name| !["LOG", "TOOLS"].contains(name));
    assert_eq!(variables, usual);

    // Wedged, it would not notice the end of its input.
    tokio::select! { _ = plain(&client, "wedge") => {}, () = until(async || project.log().len() == 2) => {} }
    server.kill().await.unwrap();
    until(async || {
        std::fs::read_to_string(format!("/proc/{}/cmdline", found["process"])).unwrap_or_default().is_empty()
    })
    .await;

    project.edit("server.yaml", "LOG: log", "LOG: '{MCP_TOKEN}'");
    project.edit("server.yaml", "upstreams:", "env: {MCP_TOKEN: secret}\nupstreams:");
    assert_mentions(project.run(&["serve"]).await.1, "`{MCP_TOKEN}` names nothing");
}

#[tokio::test]
async fn moving_a_tool_to_a_handler_breaks_no_client() {
    let (before, after) = (Project::imported().await, Project::imported().await);
    for tool in ["person", "send"] {
        assert_eq!(after.run(&["eject", tool]).await.0, 0);
        let path = after.path(&format!("specs/old/tools/{tool}.yaml"));
        let text = std::fs::read_to_string(&path).unwrap();
        std::fs::write(path, text.lines().filter(|line| !line.contains("forward:")).collect::<Vec<_>>().join("\n"))
            .unwrap();
    }
    let (_, said) = after.run(&["diff", before.path("specs").to_str().unwrap(), "specs", "--format", "json"]).await;
    let changes = serde_json::from_str::<Value>(&said).unwrap()["changes"].take();
    let changes = changes.as_array().unwrap();
    assert!(
        changes.iter().any(|it| it["rule"] == "binding-changed")
            && changes.iter().all(|it| it["severity"] != "breaking"),
        "{said}"
    );
    std::fs::write(after.path("app.rs"), "struct App;\n#[mcp_tool]\nimpl App {}\n").unwrap();
    assert_eq!(after.run(&["stubs", "--into", "app.rs"]).await.0, 0);
    let stubs = std::fs::read_to_string(after.path("app.rs")).unwrap();
    assert!(stubs.contains("Person") && stubs.contains("Send") && !stubs.contains("Echo"), "{stubs}");
}

#[cfg(unix)]
#[tokio::test]
async fn an_upstream_has_time_to_save_once_its_input_has_ended() {
    let project = Project::imported().await;
    let (mut server, client) = project.serve().await;
    client.call("send", json!({"text": "Save this."})).await.ok();
    drop(client);
    server.wait().await.unwrap();
    assert_eq!(project.log().last().unwrap(), "saved");
}

#[tokio::test]
async fn an_idempotent_hint_is_kept_for_when_the_tool_becomes_a_silent_write() {
    let project = Project::imported().await;
    project.change_upstream(json!({"stage": {"annotations": {"idempotentHint": true}}}));
    assert_eq!(project.import(&["--update", "--operation", "stage"]).await.0, 0);
    project.edit("tools2.yaml", "effect: notify", "effect: silent_write");
    let (_server, client) = spawn(&mut project.command(&["serve", "--allow-unreviewed"])).await;
    for _ in 0..2 {
        plain(&client, "stage").await.ok();
    }
    assert_eq!(project.log(), ["stage {}", "stage {}"]);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn import_ends_all_that_it_started() {
    let project = Project(TempDir::new().unwrap());
    let wrapper = r#"sleep 60 & echo $! > helper; "$0"; wait"#;
    assert_eq!(project.run(&["import", "--name", "old", "--", "sh", "-c", wrapper, UPSTREAM]).await.0, 0);
    let helper = std::fs::read_to_string(project.path("helper")).unwrap();
    assert_eq!(std::fs::read_to_string(format!("/proc/{}/cmdline", helper.trim())).unwrap_or_default(), "");
}
