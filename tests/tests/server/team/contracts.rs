//! The contract tests make a fixture's people members, and connect their accounts.

use mcp_runtime::{Authority, Caller, Grant, Result, testing::Fixture};
use serde_json::json;

use crate::{scripted::*, support::*};

struct Anybody;

impl Authority for Anybody {
    type Actor = ();

    async fn authorize(&self, _: &Caller) -> Result<Option<Grant<()>>> {
        Ok(Some(Grant::new((), ["read", "write"])))
    }
}

team_tools::contract_tests!(async |kit| {
    let api = Api::start().await;
    api.otherwise(|seen| match seen.header("authorization") {
        Some("Bearer key-of-ann") => ok(json!({})),
        _ => reply(401, &[], ""),
    });
    let server = team_tools::server(Anybody).env("API_URL", &api.origin).ledger(kit.database_url().await?);
    Ok(Fixture::new(server).handlers_in("tests/server/team").tenant("acme", "ann").account("api", "key-of-ann"))
});

#[test]
fn those_of_roles_and_accounts_are_not_ignored() {
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    let printed =
        again.args(["--exact", "team::contracts::contract_tests"]).env("MCP_TEST", "clear::").output().unwrap().stdout;
    let printed = String::from_utf8(printed).unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    for test in ["removed_member_is_refused", "needs_its_account"] {
        assert_mentions(&printed, &format!("clear::{test} ... ok"));
    }
}
