//! How each host is told of a server. No secret's value is ever written.

use serde_json::{Value, json};

pub const TOKEN: &str = "MCP_TOKEN";

#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    ClaudeDesktop,
    ClaudeCode,
    Vscode,
    Cursor,
    Codex,
    Gemini,
}

pub struct Variable {
    pub name: String,
    pub description: String,
    pub is_secret: bool,
    pub is_required: bool,
}

impl Variable {
    pub fn token() -> Self {
        Self { is_secret: true, ..Self::required(TOKEN, "Your token for this server.") }
    }

    pub fn required(name: &str, description: &str) -> Self {
        Self { name: name.to_owned(), description: description.to_owned(), is_secret: false, is_required: true }
    }
}

impl Host {
    /// What stands for a variable's value in the host's file.
    pub fn reference(self, server: &str, variable: &str) -> String {
        match self {
            Self::ClaudeCode | Self::Gemini => format!("${{{variable}}}"),
            Self::Cursor => format!("${{env:{variable}}}"),
            Self::Vscode => format!("${{input:{server}-{variable}}}"),
            Self::ClaudeDesktop | Self::Codex => format!("<{variable}>"),
        }
    }

    /// The whole file around one server's `entry`, which refers to the `needed` variables.
    pub fn file(self, server: &str, entry: Value, needed: &[Variable]) -> Value {
        let input = |it: &Variable| json!({"type": "promptString", "id": format!("{server}-{}", it.name), "description": it.description, "password": it.is_secret});
        match self {
            Self::Vscode if needed.is_empty() => json!({"servers": {server: entry}}),
            Self::Vscode => json!({"inputs": needed.iter().map(input).collect::<Value>(), "servers": {server: entry}}),
            Self::Codex => json!({"mcp_servers": {server: entry}}),
            _ => json!({"mcpServers": {server: entry}}),
        }
    }

    /// For a server at `url`, with the token in the `Authorization` header.
    pub fn with_token(self, server: &str, url: &str) -> Value {
        let headers = json!({"Authorization": format!("Bearer {}", self.reference(server, TOKEN))});
        let entry = match self {
            Self::Codex => json!({"url": url, "bearer_token_env_var": TOKEN}),
            _ => json!({"type": "http", "url": url, "headers": headers}),
        };
        self.file(server, entry, &[Variable::token()])
    }

    /// With no such header, which would turn some hosts' OAuth flow off. `client` is the id of one that is registered already.
    pub fn with_oauth(self, server: &str, url: &str, client: Option<&str>) -> Value {
        let mut entry = if self == Self::Codex { json!({"url": url}) } else { json!({"type": "http", "url": url}) };
        match (client, self) {
            (None, _) => {}
            (Some(id), Self::Codex) => entry["oauth"] = json!({"client_id": id}),
            (Some(id), Self::Cursor) => entry["auth"] = json!({"CLIENT_ID": id}),
            (Some(id), Self::Gemini) => entry["oauth"] = json!({"enabled": true, "clientId": id}),
            (Some(id), _) => entry["oauth"] = json!({"clientId": id}),
        }
        self.file(server, entry, &[])
    }
}
