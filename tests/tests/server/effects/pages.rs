//! When a server on stdio opens its approval page. `tests/clients/approvals.mjs` has the page in a browser.

use std::{os::unix::fs::PermissionsExt, time::Duration};

use futures_util::future::join_all;
use mcp_runtime::testing::{Answer, Client, Era, Profile};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Child;

use crate::{browser::Page, person::*, support::*, web};

/// The lab, with a `BROWSER` that only writes down what it is to open.
struct Desktop {
    folder: TempDir,
    lab: Client,
    _server: Child,
}

impl Desktop {
    async fn start(flags: &[&str], profile: Profile) -> Self {
        let folder = TempDir::new().unwrap();
        let browser = folder.path().join("browser");
        std::fs::write(&browser, "#!/bin/sh\necho \"$1\" | tee -a \"$0.log\"\n").unwrap();
        std::fs::set_permissions(&browser, std::fs::Permissions::from_mode(0o755)).unwrap();
        let (_server, lab) =
            spawn_as(lab_command(folder.path()).arg("serve").args(flags).env("BROWSER", browser), profile).await;
        Self { folder, lab, _server }
    }

    fn opened(&self) -> Vec<String> {
        let log = std::fs::read_to_string(self.folder.path().join("browser.log")).unwrap_or_default();
        log.lines().map(str::to_owned).collect()
    }

    /// Previews and confirms under a host's name, since the test client's own opens nothing.
    async fn carry_out(&self, tool: &str, word: usize) -> Answer {
        let preview = self.lab.call(tool, json!({"how": "succeed", "word": word.to_string()})).await.ok();
        let meta = json!({"io.modelcontextprotocol/clientInfo": {"name": "a host", "version": "1"}});
        let call = json!({"name": "confirm_action", "arguments": preview["next_step"]["arguments"], "_meta": meta});
        self.lab.request("tools/call", call).await
    }

    /// The address of the tab that the `count`th key opens.
    async fn tab(&self, count: usize) -> String {
        until(async || self.opened().len() >= count).await;
        let link = reqwest::Url::parse(&self.opened()[count - 1]).unwrap();
        let entered = Page::of(browser().get(link.clone())).await.is(303);
        Page::of(browser().get(link.clone())).await.is(403);
        link.join(entered.header("location")).unwrap().into()
    }
}

fn browser() -> reqwest::Client {
    web::client().redirect(reqwest::redirect::Policy::none()).build().unwrap()
}

async fn form(tab: &str, choice: &str) -> reqwest::RequestBuilder {
    let action = Page::of(browser().get(tab)).await.is(200).parts("name=\"action\" value=\"", "\"").remove(0);
    browser().post(tab).body(format!("action={action}&choice={choice}"))
}

#[tokio::test]
async fn the_call_goes_on_once_the_user_has_answered_the_page() {
    let desktop = Desktop::start(&[], alone(Era::Session)).await;
    let user = async {
        let tab = desktop.tab(1).await;
        Page::of(form(&tab, "approve").await.header("origin", "http://other.example")).await.is(403);
        Page::of(form(&tab, "approve").await.header("host", "other.example")).await.is(404);
        Page::of(browser().get(format!("{tab}x"))).await.is(404);
        Page::of(form(&tab, "approve").await).await.is(200);
    };
    assert_eq!(tokio::join!(desktop.carry_out("sign", 0), user).0.ok()["result"]["runs"], 1);

    let user = async { Page::of(form(&desktop.tab(2).await, "reject").await).await.is(200) };
    let refusal = tokio::join!(desktop.carry_out("sign", 1), user).0.expect("rejected");
    assert!(!refusal.text().contains("127.0.0.1"), "{refusal:?}");
}

#[tokio::test]
async fn the_page_is_offered_after_a_decline() {
    let host = Person::default();
    host.will("decline", json!({}));
    let desktop = Desktop::start(&[], host.profile(Era::Session)).await;
    let user = async { Page::of(form(&desktop.tab(1).await, "approve").await).await.is(200) };
    tokio::join!(desktop.carry_out("sign", 0), user).0.ok();
    assert_ne!(host.question(), Value::Null);
}

#[tokio::test]
async fn a_looping_agent_opens_one_tab() {
    let desktop = Desktop::start(&[], alone(Era::Session)).await;
    let user = async {
        let tab = desktop.tab(1).await;
        let waiting =
            async || desktop.lab.call("list_recent_changes", json!({})).await["actions"].as_array().unwrap().len();
        until(async || waiting().await == 8).await;
        tokio::time::sleep(Duration::from_secs(2)).await;
        assert_eq!(desktop.opened().len(), 1);
        for _ in 0..8 {
            Page::of(form(&tab, "reject").await).await.is(200);
        }
        assert_mentions(Page::of(browser().get(tab)).await.html, "Nothing else waits");
    };
    let answers = tokio::join!(join_all((0..8).map(|word| desktop.carry_out("sign", word))), user).0;
    assert!(answers.iter().all(|answer| answer.outcome() == "rejected"), "{answers:?}");
}

#[tokio::test]
async fn nothing_opens_for_a_test_an_operators_tool_or_an_unattended_server() {
    let desktop = Desktop::start(&[], alone(Era::Session)).await;
    desktop.lab.confirm(&desktop.lab.call("sign", json!({"how": "succeed"})).await).await.expect("approval_required");
    desktop.carry_out("seal", 0).await.expect("approval_required");
    let unattended = Desktop::start(&["--unattended"], alone(Era::Session)).await;
    unattended.carry_out("sign", 0).await.expect("approval_required");
    assert_eq!([desktop.opened(), unattended.opened()], [[""; 0]; 2]);
}

#[tokio::test]
async fn the_log_and_not_the_model_is_told_the_remedy() {
    let folder = TempDir::new().unwrap();
    let mut command = lab_command(folder.path());
    let (server, lab) = spawn(command.args(["serve", "--unattended"]).stderr(std::process::Stdio::piped())).await;
    let refusal = lab.confirm(&lab.call("sign", json!({"how": "succeed"})).await).await.expect("approval_required");
    assert!(!refusal.text().contains('`'), "{refusal:?}");
    drop(lab);
    let log = String::from_utf8(server.wait_with_output().await.unwrap().stderr).unwrap();
    ["`routine`", "pending approve act_"].iter().for_each(|remedy| assert_mentions(&log, remedy));
}
