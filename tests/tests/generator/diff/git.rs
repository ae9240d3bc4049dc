//! `diff` against the merge base.

use std::{path::Path, process::Command};

use crate::support::*;

const SHOP: &str = "spec: 1\nserver: {name: shop, version: 1.0.0}\ntools:\n  list_orders: {effect: read}\n";

fn git(folder: &Path, command: &[&str]) {
    let mut git = Command::new("git");
    git.env("GIT_CONFIG_GLOBAL", "/dev/null").args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
    Run(git.current_dir(folder).args(command).output().unwrap()).exits(0);
}

fn commit(project: &Project) {
    git(&project.path(""), &["add", "--all"]);
    git(&project.path(""), &["commit", "--allow-empty", "--message", "Change"]);
}

/// On the branch `work`, which has just left `trunk`.
fn branched(trunk: &str) -> Project {
    let project = Project::with_spec(SHOP);
    git(&project.path(""), &["init", "--initial-branch", trunk]);
    commit(&project);
    git(&project.path(""), &["switch", "--create", "work"]);
    project
}

#[test]
fn regenerating_and_committing_do_not_approve_a_break() {
    let project = branched("main");
    assert_mentions(project.run(&["diff"]).exits(0).text(), "0 changes since main");
    project.write("specs/spec.yaml", SHOP.replace("read}", "read, input: {state: string}}"));
    project.run(&["diff"]).exits(1);
    project.generate();
    commit(&project);
    assert_mentions(project.run(&["diff"]).exits(1).text(), "raise `server.version` to 2.0.0");
}

#[test]
fn what_the_base_gained_since_is_not_a_removal() {
    let project = branched("main");
    git(&project.path(""), &["switch", "main"]);
    project.write("specs/spec.yaml", format!("{SHOP}  list_tags: {{effect: read}}\n"));
    commit(&project);
    git(&project.path(""), &["switch", "work"]);
    assert_eq!(project.run(&["diff", "--format", "json"]).exits(0).json()["bump"], "none");
}

#[test]
fn a_new_server_is_all_additions_and_a_moved_one_no_change() {
    let project = branched("main");
    std::fs::remove_file(project.path("specs/spec.yaml")).unwrap();
    project.write("specs/shop/all é.yml", SHOP);
    project.copy(&repository().join("specs/booking"), "specs/booking");
    let changes = project.run(&["diff", "--format", "json"]).exits(0).json()["changes"].take();
    let changes = changes.as_array().unwrap();
    assert_eq!(changes.iter().filter(|change| change["rule"] == "tool-added").count(), 14);
    assert!(changes.iter().all(|change| change["server"] == "booking" && change["severity"] != "breaking"));
    assert!(changes.iter().any(|change| change["tool"] == "" && change["rule"] == "wording-changed"));
    project.write("fresh/shop.yaml", SHOP);
    assert_mentions(project.run(&["diff", "--specs", "fresh"]).exits(0).text(), "list_orders: it is new");
}

#[test]
fn without_a_base_it_says_what_to_do() {
    assert_mentions(Project::with_spec(SHOP).run(&["diff"]).exits(2).text(), "is not in a git repository");
    let project = branched("trunk");
    assert_mentions(project.run(&["diff"]).exits(2).text(), "name one with --base");
    assert_mentions(project.run(&["diff", "--base=--all"]).exits(2).text(), "there is no base");
    project.run(&["diff", "--base", "trunk"]).exits(0);
}

#[test]
fn a_shallow_clone_says_how_to_deepen_it() {
    let (origin, clone) = (branched("main"), Project::new());
    origin.write("specs/spec.yaml", SHOP.replace("list_orders", "find_tags"));
    commit(&origin);
    let address = format!("file://{}", origin.path("").display());
    for (folder, branches) in [("one", "--single-branch"), ("all", "--no-single-branch")] {
        git(&clone.path(""), &["clone", "--depth=1", branches, &address, folder]);
        assert_mentions(run_in(&clone.path(folder), &["diff"]).exits(2).text(), "fetch-depth: 0");
    }
    git(&clone.path("all"), &["fetch", "--unshallow"]);
    run_in(&clone.path("all"), &["diff", "--base", "origin/main"]).exits(1);
}

#[test]
fn a_risky_change_fails_only_where_that_is_asked_for() {
    let project = branched("main");
    project.write("specs/spec.yaml", SHOP.replace("effect: read", "effect: read, timeout: 9s"));
    assert_mentions(project.run(&["diff", "--deny-risky"]).exits(0).text(), "timeout-changed");
    project.write("specs/spec.yaml", format!("{SHOP}  drop_orders: {{effect: delete}}\n"));
    project.run(&["diff"]).exits(0);
    assert_mentions(project.run(&["diff", "--deny-risky", "--format", "github"]).exits(1).text(), "::error ");
}
