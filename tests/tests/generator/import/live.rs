//! `import` from a running server.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    process::{Command, Stdio},
};

use serde_json::{Value, json};

use crate::support::*;

const CODEGEN: &str = env!("CARGO_BIN_EXE_test-codegen");
const BOOKING: &str = env!("CARGO_BIN_EXE_test-booking");

#[test]
fn our_own_server_comes_back_with_nothing_doubled() {
    let project = Project::new();
    let database = format!("sqlite://{}", project.path("booking.db").display());
    let demo = Run(Command::new(BOOKING).env("DATABASE_URL", &database).arg("demo").output().unwrap()).exits(0).json();
    let variables = [format!("DATABASE_URL={database}"), format!("MCP_TOKEN={}", demo["acme"].as_str().unwrap())];
    project.run(&["import", "--name", "booking", "--", "env", &variables[0], &variables[1], BOOKING, "serve"]).exits(0);

    let (ours, imported) = (files_in(&repository().join("generated/booking/tools")), project.generate());
    assert_eq!(imported.keys().filter(|path| path.starts_with("booking/tools/")).count(), ours.len());
    assert_eq!(
        files_in(&project.path("specs/booking/imported/operations")).len(),
        ours.len() - 2,
        "less the built-in two"
    );
    for (file, contract) in &ours {
        let [before, after] = [contract, &imported[&format!("booking/tools/{file}")]].map(|contract| {
            let tool = &serde_json::from_str::<Value>(contract).unwrap()["tool"];
            // An import does not know which calls its source takes for routine.
            let description = tool["description"].as_str().unwrap().replace("a person approves it, and then ", "");
            json!([description, tool["inputSchema"]])
        });
        assert_eq!(before, after, "{file}");
    }
}

#[test]
fn every_page_is_read_over_stdio_and_http() {
    let tools: String =
        (1..=5).map(|number| format!("  tool_{number}: {{description: Reads., effect: read}}\n")).collect();
    let project = Project::with_spec(format!("spec: 1\nserver: {{name: paged, page_size: 2}}\ntools:\n{tools}"));
    assert_mentions(
        project.run(&["import", "--name", "piped", "--", CODEGEN, "mock", "paged"]).exits(0).text(),
        "5 tools",
    );

    let mut command = Command::new(CODEGEN);
    command.current_dir(project.path("")).env("MCP_TOKEN", "mcp_0123456789abcdef0123456789abcdef");
    let mut server =
        command.args(["mock", "paged", "--http", "0", "--log", "error"]).stderr(Stdio::piped()).spawn().unwrap();
    let greeting = BufReader::new(server.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let import = ["import", greeting.split(' ').nth(1).unwrap(), "--name", "served"];
    let refused = project.run(&import);
    let admitted = project
        .run(&[&import[..], &["--header", "Authorization: Bearer mcp_0123456789abcdef0123456789abcdef"]].concat());
    server.kill().and_then(|()| server.wait()).unwrap();
    assert_mentions(refused.exits(2).text(), "401 Unauthorized (pass a credential with --header");
    assert_mentions(admitted.exits(0).text(), "5 tools");
}

#[test]
fn a_server_that_misbehaves_gets_its_reason_and_leaves_nothing() {
    let reply = |id, result| format!("read -r _; echo '{}'", json!({"jsonrpc": "2.0", "id": id, "result": result}));
    let greet = reply(1, json!({})) + "; read -r _";
    let page = |id| reply(id, json!({"tools": [{"name": format!("tool{id}")}], "nextCursor": "again"}));
    for (script, reason) in [
        ("exec sleep 60".to_owned(), "did not answer within 2 s"),
        ("echo No key >&2; exit 3".to_owned(), "ended before it answered (exit status: 3); it said: No key"),
        ("echo Listening; read -r _".to_owned(), "not JSON-RPC: `Listening`"),
        ("while echo '{\"jsonrpc\": \"2.0\", \"method\": \"noise\"}'; do sleep 0.1; done".to_owned(), "did not answer"),
        (format!("{greet}; {}", page(2)), "ended before it answered"),
        (format!("{greet}; {}; {}", page(2), page(3)), "a cursor came twice"),
    ] {
        let project = Project::new();
        assert_mentions(
            project.run(&["import", "--name", "a", "--timeout", "2", "--", "sh", "-c", &script]).exits(2).text(),
            reason,
        );
        assert!(files_in(&project.path("")).is_empty());
    }
    assert_mentions(
        Project::new().run(&["import", "--name", "a", "--", "./absent"]).exits(2).text(),
        "cannot be started",
    );
}

/// A URL that answers every request with `body`.
fn site(body: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/api?key=hidden", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
            write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
                .unwrap();
            stream.read_to_end(&mut Vec::new()).ok();
        }
    });
    url
}

#[test]
fn a_url_may_hold_a_document() {
    let project = Project::new();
    let page = project.run(&["import", &site("<html>Sign in</html>"), "--name", "a"]).exits(2).text();
    assert!(page.contains("not JSON-RPC: `<html>") && !page.contains("hidden"), "{page}");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    assert_mentions(
        project.run(&["import", &url, "--name", "a", "--timeout", "1"]).exits(2).text(),
        "did not answer within 1 s",
    );
    assert!(files_in(&project.path("")).is_empty());
    project.run(&["import", &site(include_str!("../../../cases/openapi.yaml")), "--name", "a", "--all"]).exits(0);
}
