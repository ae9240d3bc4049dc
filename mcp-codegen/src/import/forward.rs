//! The upstream and the `forward` keys for a running MCP server.

use heck::{ToShoutySnakeCase, ToSnakeCase};
use mcp_contract::{JsonObject, pin};
use serde_json::{Value, json};

use super::{Importer, Origin};
use crate::{
    compile::{credentials, names},
    emit::present,
};

impl Importer {
    /// A spec's `env` and `upstreams`. `None` for a list that came from a file, since nothing says where its server is.
    pub(super) fn mcp_upstream(&mut self, server: &str, origin: &Origin<'_>) -> Option<Value> {
        let variable = |suffix: &str| format!("{}_{}", server.to_shouty_snake_case(), suffix.to_shouty_snake_case());
        let (env, upstream) = match origin {
            Origin::File { .. } => return None,
            Origin::Command(words) => {
                self.decide(
                    server,
                    "its command gets only the usual few variables; name any others under the upstream's `env`",
                );
                for word in words
                    .iter()
                    .filter(|word| std::path::Path::new(word).is_relative() && std::path::Path::new(word).exists())
                {
                    let advice = "is found only from this folder; a host may start it from another";
                    self.decide(server, format!("`{word}` in its command {advice}"));
                }
                let escaped = |text: &str| text.replace('{', "{{").replace('}', "}}");
                let (mut command, mut env) = (Vec::from_iter(words.iter().map(|it| escaped(it))), JsonObject::new());
                for (index, start, name) in credentials::in_command(&Vec::from_iter(words.iter().map(String::as_str))) {
                    let name = names::unique(&variable(&name), |name| !env.contains_key(name));
                    command[index] = format!("{}{{{name}}}", escaped(&words[index][..start]));
                    self.decide(
                        server,
                        format!("its command seems to hold a secret, which is not recorded; set {name}"),
                    );
                    env.insert(name, "secret".into());
                }
                (env.into(), json!({"command": command}))
            }
            Origin::Url { url, headers, account } => {
                // A path, a query or a user's name may hold a key.
                let default = Some(*url).filter(|url| !url.contains(['?', '@', '#']) && !credentials::holds_key(url));
                if default.is_none() {
                    let advice = format!("set {}, and put a key under `auth`", variable("url"));
                    self.decide(server, format!("its URL may hold a secret, and is not recorded; {advice}"));
                }
                let mut env = json!({variable("url"): default.map_or("secret".into(), |default| json!({"type": "string", "default": default}))});
                let personal = account.as_ref().map(|client| json!({"personal": {"oauth": client}}));
                if personal.is_some() {
                    self.decide(
                        server,
                        "each person connects their own account there, in the console; set MCP_VAULT_KEY",
                    );
                }
                let (mut auth, mut named) = (personal.unwrap_or_default(), JsonObject::new());
                for (name, value) in headers
                    .iter()
                    .filter_map(|header| header.split_once(':'))
                    .map(|(name, value)| (name.trim(), value.trim()))
                {
                    let is_authorization = name.eq_ignore_ascii_case("authorization");
                    let secret = variable(if is_authorization { "token" } else { name });
                    match (is_authorization, value.to_lowercase().starts_with("bearer ")) {
                        (true, true) => auth = json!({"bearer": secret}),
                        (true, false) => auth = json!({"key": secret, "header": "Authorization"}),
                        _ => _ = named.insert(name.to_owned(), format!("{{{secret}}}").into()),
                    }
                    env[secret] = "secret".into();
                }
                let url = format!("{{{}}}", variable("url"));
                (env, present([("url", url.into()), ("auth", auth), ("headers", named.into())]))
            }
        };
        Some(json!({"env": env, "upstreams": {server.to_snake_case(): upstream}}))
    }
}

/// Makes `tool` forward to the one that `entry` lists.
pub fn bind(tool: &mut Value, entry: &Value) {
    let has_schema = entry["outputSchema"].is_object();
    if !has_schema {
        tool["output"] = json!({"text": "string"});
    }
    // The field has had to give up that name.
    let renamed = tool["output"].as_object().into_iter().flatten().map(|(name, _)| name.clone());
    let renamed = renamed
        .filter(|name| name.starts_with("error_detail"))
        .find(|name| entry["outputSchema"]["properties"].get(name).is_none());
    if let Some(name) = renamed.filter(|_| entry["outputSchema"]["properties"].get("error").is_some()) {
        let field = &mut tool["output"][name];
        *field = if field.is_string() { json!({"type": field}) } else { field.take() };
        field["from"] = "error".into();
    }
    tool["blocks"] = json!(["image", "audio", "resource"]);
    tool["forward"] = json!({"tool": entry["name"], "pin": pin::of(entry)});
}
