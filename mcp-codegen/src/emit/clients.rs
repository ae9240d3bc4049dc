//! How to tell a client, or the MCP registry, of a server. No secret's value is ever written.

use std::path::PathBuf;

use clap::ValueEnum;
use mcp_contract::{
    DATA_HOME,
    hosts::{Host, Variable},
};
use serde_json::{Value, json};

use super::present;
use crate::compile::model::{Kind, Name, Server};

const REGISTRY_SCHEMA: &str = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json";
const REGISTRY_TEXT: usize = 100;
const LEDGER: &str = "MCP_LEDGER";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Client {
    /// For claude_desktop_config.json
    ClaudeDesktop,
    /// For .mcp.json
    ClaudeCode,
    /// For .vscode/mcp.json
    Vscode,
    /// For .cursor/mcp.json
    Cursor,
    /// For .codex/config.toml
    Codex,
    /// For .gemini/settings.json
    Gemini,
    /// The MCP registry's server.json
    Registry,
}

pub enum Launch<'a> {
    /// A program and its arguments.
    Command(&'a str, &'a [&'a str]),
    /// With the token in the `Authorization` header.
    Url(&'a str),
    /// With no such header, which would turn some clients' OAuth flow off; and with the id of a registered client.
    OAuth(&'a str, Option<&'a str>),
}

fn variables(server: &Server) -> Vec<Variable> {
    let declared = server.env.iter().map(|field| Variable {
        name: field.name.value.clone(),
        description: field.ty.description.as_ref().unwrap_or(&field.name).value.clone(),
        is_secret: matches!(field.ty.kind, Kind::Secret),
        is_required: field.is_required(),
    });
    let root = server.needs_root().then(|| Variable::required("MCP_ROOT", "The folder that the server may reach."));
    let vault = Variable { is_secret: true, ..Variable::required("MCP_VAULT_KEY", "The key of the stored accounts.") };
    let vault = server.has_accounts().then_some(vault);
    declared.chain((!server.permissions.is_empty()).then(Variable::token)).chain(root).chain(vault).collect()
}

/// The variables that lead a server to the ledger that an operator's command finds from this environment. A host passes on
/// few of its own, and the kill switch would otherwise be turned in a ledger that the host's server never opens.
fn ledger(server: &Server) -> (Option<(&'static str, String)>, Option<Variable>) {
    let set = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let pinned = |name, path: PathBuf| Some((name, std::path::absolute(path).ok()?.display().to_string()));
    match set(LEDGER) {
        _ if !server.needs_ledger() || server.shares_storage() => (None, None),
        Some(url) if url.to_string_lossy().contains("://") => (
            None,
            Some(Variable { is_secret: true, ..Variable::required(LEDGER, "The URL of the ledger's database.") }),
        ),
        Some(file) => (pinned(LEDGER, file), None),
        None => (set(DATA_HOME).or_else(dirs::data_local_dir).and_then(|folder| pinned(DATA_HOME, folder)), None),
    }
}

pub fn configuration(server: &Server, client: Client, launch: Launch<'_>) -> Result<Value, String> {
    let host = match client {
        Client::Registry => return registry(server, launch),
        Client::ClaudeDesktop => Host::ClaudeDesktop,
        Client::ClaudeCode => Host::ClaudeCode,
        Client::Vscode => Host::Vscode,
        Client::Cursor => Host::Cursor,
        Client::Codex => Host::Codex,
        Client::Gemini => Host::Gemini,
    };
    match launch {
        Launch::Command(command, arguments) => Ok(started(server, host, command, arguments)),
        _ if host == Host::ClaudeDesktop => {
            Err("Claude Desktop's file takes only commands; add the URL in its settings, as a connector".to_owned())
        }
        Launch::Url(url) => Ok(host.with_token(&server.name, url)),
        Launch::OAuth(url, id) => Ok(host.with_oauth(&server.name, url, id)),
    }
}

fn started(server: &Server, host: Host, command: &str, arguments: &[&str]) -> Value {
    let ((pinned, asked), command, arguments) =
        (ledger(server), ("command", command.into()), ("args", json!(arguments)));
    let mut needed: Vec<_> = variables(server).into_iter().chain(asked).collect();
    let entry = if host == Host::Codex {
        // Codex passes on only the variables that are named, and takes their values from its own environment.
        let names = needed.iter().map(|variable| variable.name.as_str()).collect();
        present([command, arguments, ("env_vars", names), ("env", pinned.into_iter().collect())])
    } else {
        needed.retain(|variable| variable.is_required || variable.is_secret);
        let reference = |it: &Variable| match host {
            // Claude Code refuses a file that names a variable which is not set.
            Host::ClaudeCode if !it.is_required => format!("${{{}:-}}", it.name),
            _ => host.reference(&server.name, &it.name),
        };
        let env = needed.iter().map(|it| (it.name.as_str(), reference(it))).chain(pinned).collect();
        present([("type", json!((host != Host::ClaudeDesktop).then_some("stdio"))), command, arguments, ("env", env)])
    };
    host.file(&server.name, entry, &needed)
}

/// A configuration as its client's file holds it.
pub fn file(client: Client, configuration: &Value) -> String {
    let Some((name, entry)) =
        configuration["mcp_servers"].as_object().and_then(|all| all.iter().next()).filter(|_| client == Client::Codex)
    else {
        return format!("{configuration:#}\n");
    };
    let line = |(key, value): (&String, &Value)| {
        let written: toml_edit::Value = match value {
            Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
            Value::Object(fields) => {
                fields.iter().filter_map(|(name, it)| Some((name.as_str(), it.as_str()?))).collect()
            }
            _ => value.as_str().unwrap_or_default().into(),
        };
        format!("{key} = {written}\n")
    };
    format!("[mcp_servers.{name}]\n{}", entry.as_object().into_iter().flatten().map(line).collect::<String>())
}

/// What the registry looks for in each package, as proof that its publisher owns it.
pub fn proofs_of_ownership(server: &Server) -> Vec<String> {
    let Some(entry) = &server.registry else { return Vec::new() };
    let in_crate = entry.package.iter().map(|package| {
        format!("Put this line in the README of the crate `{package}`, as visible text: mcp-name: {}", entry.name)
    });
    let in_image = entry.image.iter().map(|image| {
        format!(
            "Put this line in the Dockerfile of `{image}`: LABEL io.modelcontextprotocol.server.name=\"{}\"",
            entry.name
        )
    });
    in_crate.chain(in_image).collect()
}

fn registry(server: &Server, launch: Launch<'_>) -> Result<Value, String> {
    let entry = server.registry.as_ref().ok_or("under `server`, add `registry: io.github.USER/NAME`")?;
    let is_made_of = |part: &str, signs: &str| {
        !part.is_empty() && part.chars().all(|it| it.is_ascii_alphanumeric() || signs.contains(it))
    };
    if !entry.name.split_once('/').is_some_and(|(space, name)| is_made_of(space, ".-") && is_made_of(name, ".-_")) {
        return Err(format!("the registry takes a name such as `io.github.USER/NAME`, and not `{}`", entry.name));
    }
    let is_short = |text: &Name| (1..=REGISTRY_TEXT).contains(&text.chars().count());
    if !server.description.as_ref().is_some_and(is_short) || !server.title.as_ref().is_none_or(is_short) {
        return Err(format!(
            "the registry needs a `description`, and takes {REGISTRY_TEXT} characters of it and of `title`"
        ));
    }
    let input = |it: &Variable| json!({"name": it.name, "description": it.description, "isRequired": it.is_required, "isSecret": it.is_secret});
    let package = |kind: &str, identifier: &String, version: Option<&String>| {
        present([
            ("registryType", kind.into()),
            ("identifier", identifier.as_str().into()),
            ("version", json!(version)),
            ("transport", json!({"type": "stdio"})),
            ("packageArguments", json!([{"type": "positional", "value": "serve"}])),
            ("environmentVariables", variables(server).iter().map(input).collect()),
        ])
    };
    let crates = entry.package.iter().map(|name| package("cargo", name, Some(&server.version)));
    let packages: Vec<_> = crates.chain(entry.image.iter().map(|image| package("oci", image, None))).collect();
    if packages.is_empty() && server.url.is_none() {
        return Err("say how to get the server: add a `url`, or under `registry` a `crate` or an `image`".to_owned());
    }
    let header = json!({"name": "Authorization", "description": "`Bearer` and your token, unless you sign in.", "isSecret": true});
    let headers: Value = (!matches!(launch, Launch::OAuth(..))).then_some(header).into_iter().collect();
    let remote = |url: &Name| {
        present([("type", "streamable-http".into()), ("url", url.as_str().into()), ("headers", headers.clone())])
    };
    let icons = server.icons.iter().filter(|icon| icon.src.starts_with("https:"));
    Ok(present([
        ("$schema", REGISTRY_SCHEMA.into()),
        ("name", entry.name.as_str().into()),
        ("title", json!(server.title.as_deref())),
        ("description", json!(server.description.as_deref())),
        ("version", server.version.as_str().into()),
        ("icons", json!(icons.collect::<Vec<_>>())),
        ("packages", packages.into()),
        ("remotes", server.url.iter().map(remote).collect()),
    ]))
}
