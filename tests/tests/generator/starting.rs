//! `init`, `stubs`, `config` and `completions`. `tests/tutorial/run` builds and calls what they make.

use std::fs;

use serde_json::json;

use crate::support::*;

const SECOND_TOOL: &str = "  wave:\n    description: Waves.\n    effect: notify\n    preview: {hand: string}\n";

#[test]
fn a_new_project_passes_check_and_lint() {
    let project = Project::new();
    project.run(&["init", "my-shop"]).exits(0);
    for command in ["check", "lint"] {
        assert_eq!(
            run_in(&project.path("my-shop"), &[command, "--format", "json"]).exits(0).json()["diagnostics"],
            json!([])
        );
    }
    let files = files_in(&project.path("my-shop"));
    let workflow: serde_yaml::Value = serde_yaml::from_str(&files[".github/workflows/mcp.yml"]).unwrap();
    let script = workflow["jobs"]["check"]["steps"][1]["run"].as_str().unwrap();
    assert!(
        script.contains("mcp-codegen check") && script.contains("cargo install --locked --no-default-features --git"),
        "{script}"
    );

    let steps = workflow["jobs"]["check"]["steps"].as_sequence().unwrap();
    assert_eq!(steps.last().unwrap()["env"]["MCP_REQUIRE_TENANT_TESTS"], 1);
    assert_mentions(&files[".gitattributes"], "\ngenerated/*/src/** linguist-generated\n");

    assert_mentions(project.run(&["init", "my-shop"]).exits(2).text(), "nothing is overwritten");
    for name in ["std", "fn", "../out", "1st", ""] {
        project.run(&["init", name]).exits(2);
    }
    assert_eq!(files_in(&project.path("")).len(), files.len());
}

#[test]
fn a_workspace_only_gains() {
    let project = Project::new();
    let manifest = "# Ours\r\n[workspace]\r\nmembers = [\r\n    \"api\", # the first\r\n]\r\n";
    project.write("Cargo.toml", manifest);
    for path in ["api/src/lib.rs", ".gitignore", ".github/workflows/mcp.yml"] {
        project.write(path, "ours");
    }
    project.write(".gitattributes", "*.png binary");
    run_in(&project.path("api/src"), &["init", "shop"]).exits(0);
    let files = files_in(&project.path(""));
    assert!(files[".gitattributes"].starts_with("*.png binary\n#"));
    assert_eq!(files.values().filter(|text| *text == "ours").count(), 3);
    assert!(
        ["shop/src/lib.rs", "specs/shop.yaml", "generated/shop/Cargo.toml"]
            .iter()
            .all(|path| files.contains_key(*path))
    );
    for part in ["# Ours\r\n", "# the first", "\r\n    \"shop\"", "mcp-runtime = "] {
        assert_mentions(&files["Cargo.toml"], part);
    }
    assert_mentions(project.run(&["init", "api"]).exits(2).text(), "nothing is overwritten");
    assert!(files_in(&project.path("")) == files);
}

#[test]
fn stubs_are_added_once_and_touch_nothing_else() {
    let project = Project::new();
    project.run(&["init", "shop"]).exits(0);
    let shop = project.path("shop");
    project.write("shop/specs/shop.yaml", files_in(&shop)["specs/shop.yaml"].clone() + SECOND_TOOL);
    let mut before = files_in(&shop);
    assert_eq!(run_in(&shop, &["stubs", "--format", "json"]).exits(0).json()["stubs"], json!(["wave"]));
    assert_mentions(run_in(&shop, &["stubs"]).exits(0).text(), "nothing lacks a handler");
    let mut after = files_in(&shop);
    let [old, new] = [&mut before, &mut after].map(|files| files.remove("src/lib.rs").unwrap());
    insta::assert_snapshot!(new.strip_prefix(&old).unwrap());
    assert!(before == after);

    project.write("shop/src/lib.rs", old.replace("App", "Shop"));
    project.write("shop/specs/shop.yaml", before["specs/shop.yaml"].replace("greet:", "hail:"));
    let report = run_in(&shop, &["stubs", "--format", "json"]).exits(0).json();
    assert_eq!(report["stubs"], json!(["hail", "wave"]));
    assert_eq!(report["orphans"], json!([{"file": "src/lib.rs", "function": "greet", "input": "Greet"}]));
    assert_mentions(run_in(&shop, &["stubs"]).exits(0).text(), "`greet` in src/lib.rs takes `Greet`");
    assert!(!files_in(&shop)["src/lib.rs"].contains("impl App"));

    project.write("shop/src/lib.rs", "impl App {");
    assert_mentions(run_in(&shop, &["stubs"]).exits(2).text(), "not Rust yet");
}

#[test]
fn the_examples_lack_no_handler() {
    for name in ["booking", "digest", "notes"] {
        let project = Project::new();
        for folder in ["specs", "generated", "examples"] {
            project.copy(&repository().join(folder), folder);
        }
        let report = project.run(&["stubs", name, "--format", "json"]).exits(0).json();
        assert_eq!([&report["stubs"], &report["orphans"]], [&json!([]); 2]);
    }
    let project = Project::new();
    project.copy(&repository().join("examples/helpdesk"), ".");
    assert_eq!(project.run(&["stubs", "--format", "json"]).exits(0).json()["stubs"], json!([]));
}

#[test]
fn a_package_goes_where_the_workspace_keeps_its_members() {
    for (members, folder, is_listed) in [
        ("'crates/*', 'xtask', 'tools'", "crates/shop", false),
        ("'xtask', './services/api/', 'services/db'", "services/shop", true),
        ("'generated/*', 'examples/*', 'api'", "shop", true),
        ("'../other', 'libs/*/core'", "shop", true),
    ] {
        let project = Project::new();
        project.write("Cargo.toml", format!("[workspace]\nmembers = [{members}]\n"));
        project.run(&["init", "shop"]).exits(0);
        let files = files_in(&project.path(""));
        let to_root = "../".repeat(folder.split('/').count());
        assert_mentions(&files[&format!("{folder}/Cargo.toml")], &format!("\"{to_root}generated/shop\""));
        assert_eq!(files["Cargo.toml"].contains(&format!("\"{folder}\"")), is_listed, "{members}");
    }
}

#[test]
fn stubs_compile_for_every_kind_of_tool() {
    let workspace = Workspace::new("stubs", "[workspace]\nresolver = '3'\nmembers = ['crates/*']\n");
    for folder in ["specs", "tests/specs"] {
        files_in(&repository().join(folder))
            .iter()
            .for_each(|(path, text)| write(&workspace.0.join("specs").join(path), text));
    }
    for name in ["awkward", "booking", "conformance", "digest", "lab", "own", "shop"] {
        run_in(&workspace.0, &["init", name]).exits(0);
    }

    // This spec gains permissions and shared storage after its package was made.
    run_in(&workspace.0, &["init", "grown"]).exits(0);
    let spec = workspace.0.join("specs/grown.yaml");
    let grown = fs::read_to_string(&spec).unwrap().replace("effect: read", "effect: read\n    permission: all");
    let wipe = "  wipe: {description: Wipes., effect: silent_write, permission: all, storage: shared}";
    write(&spec, format!("{grown}{wipe}\npermissions: {{all: Everything.}}\n"));
    run_in(&workspace.0, &[]).exits(0);
    let added = run_in(&workspace.0, &["stubs", "grown", "--format", "json"]).exits(0).json();
    assert_eq!(added["stubs"], json!(["Authority", "SharedStorage", "wipe"]));

    let checked = workspace.cargo(&["check", "--workspace", "--all-targets", "--message-format=short"]).exits(0).text();
    assert!(!checked.contains(": warning"), "{checked}");
}

#[test]
fn each_client_gets_its_own_form_and_no_secret() {
    let project = Project::with_spec(
        "spec: 1
server:
  name: shop
  description: A shop.
  url: https://shop.example.com/mcp
  registry: {name: com.example/shop, crate: shop-mcp}
env:
  SHOP_KEY: {type: secret, description: The API key.}
  SHOP_PAGE: {type: integer, default: 20}
tools:
  ping: {description: Answers., effect: read}
",
    );
    let mut shown = String::new();
    for client in ["claude-desktop", "claude-code", "vscode", "cursor", "codex", "gemini"] {
        shown += &format!("# {client}\n{}", project.run(&["config", client, "--command", "/bin/shop"]).exits(0).text());
    }
    for client in ["claude-code", "registry"] {
        shown += &format!("# {client}, from the spec\n{}", project.run(&["config", client]).exits(0).text());
    }
    for client in ["claude-code", "codex", "registry"] {
        shown += &format!("# {client}, with OAuth\n{}", project.run(&["config", client, "--oauth"]).exits(0).text());
    }
    for client in ["claude-code", "codex", "cursor", "gemini", "vscode"] {
        let printed = project.run(&["config", client, "--oauth", "--client-id", "known"]).exits(0).text();
        shown += &format!("# {client}, as a client that is registered\n{printed}");
    }
    insta::assert_snapshot!(shown);
    assert_mentions(run_in(repository(), &["config", "codex", "notes", "--oauth"]).exits(2).text(), "pass --url");
    assert_mentions(project.run(&["config", "cursor", "shoe"]).exits(2).text(), "there is no server `shoe`");
    assert_mentions(run_in(repository(), &["config", "registry", "notes"]).exits(2).text(), "add `registry:");
}

#[test]
fn help_and_completions_are_plain_in_a_pipe() {
    let project = Project::with_spec("spec: 2");
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_mentions(project.run(&["completions", shell]).exits(0).text(), "stubs");
    }
    assert_mentions(project.run(&["import", "--help"]).exits(0).text(), "Examples:");
    for command in ["--help", "check"] {
        assert!(!project.run(&[command]).text().contains(['\u{1B}', '\r']));
    }
}
