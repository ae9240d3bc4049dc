//! The spec's `env`. No message here quotes a value.

use std::collections::BTreeMap;

use mcp_contract::{Manifest, Source, schema};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{JsonObject, base::ServerError};

/// Reads the variables that `manifest` declares into the generated `Env`.
pub fn load_env<Env: DeserializeOwned>(manifest: &str) -> Result<Env, ServerError> {
    let out_of_step =
        |_| ServerError("the generated code and its manifest are out of step; run mcp-codegen".to_owned());
    let values = read(&serde_json::from_str(manifest).map_err(out_of_step)?, &BTreeMap::new())?;
    serde_json::from_value(values.into()).map_err(out_of_step)
}

/// Names every variable that is missing or wrong.
pub(crate) fn read(manifest: &Manifest, given: &BTreeMap<String, String>) -> Result<JsonObject, ServerError> {
    let (mut values, mut faults) = (JsonObject::new(), Vec::new());
    for (name, setting) in &manifest.env {
        let typed = |text: String| match setting.schema["type"] == "string" {
            true => text.into(),
            false => serde_json::from_str(&text.to_lowercase()).unwrap_or(Value::String(text)),
        };
        match text(name, given).map(typed).or_else(|| setting.default.clone()) {
            Some(value) => {
                let validator = schema::validator(setting.schema.clone()).map_err(ServerError)?;
                let fault = validator.validate(&value).err();
                faults.extend(fault.map(|error| format!("{name}: {}", error.masked_with("its value"))));
                values.insert(name.clone(), value);
            }
            None if setting.optional => {}
            None => {
                let about = setting.schema["description"].as_str().map(|about| format!(": {about}"));
                faults.push(format!("{name} is not set{}", about.unwrap_or_default()));
            }
        }
    }
    let unfit = || ServerError(format!("the environment does not fit the spec\n  {}", faults.join("\n  ")));
    faults.is_empty().then_some(values).ok_or_else(unfit)
}

/// An empty variable is not set, and nor is one that a host has left as `config` wrote it. Those that are `given` come first.
pub(super) fn text(name: &str, given: &BTreeMap<String, String>) -> Option<String> {
    let text = given.get(name).map(Into::into).or_else(|| std::env::var_os(name))?;
    let blanks = [String::new(), format!("${{{name}}}"), format!("<{name}>")];
    Some(text.to_string_lossy().trim().to_owned()).filter(|text| !blanks.contains(text))
}

/// Every secret that the spec's `env` has, and the halves of one that is a `user:password`.
pub(super) fn secrets(manifest: &Manifest, given: &BTreeMap<String, String>) -> Vec<String> {
    let is_pair = |name: &str| {
        let mut sources = manifest.upstreams.values().filter_map(|upstream| Some(&upstream.auth.as_ref()?.source));
        sources.any(|source| matches!(source, Source::Basic(variable) if variable == name))
    };
    let mut secrets = Vec::new();
    for (name, _) in manifest.env.iter().filter(|(_, setting)| setting.secret) {
        let Some(secret) = text(name, given) else { continue };
        if let Some((user, password)) = secret.split_once(':').filter(|_| is_pair(name)) {
            // Some APIs take a key as the user, with a password such as `X`. A person's name is in many results.
            let is_name =
                user.contains('@') || user.len() < 16 && user.chars().all(|it| it.is_lowercase() || ".-".contains(it));
            secrets.extend((!is_name || password.len() <= 1).then(|| user.to_owned()));
            secrets.extend((password.len() > 1).then(|| password.to_owned()));
        }
        secrets.push(secret);
    }
    // A child is given the proxy settings, which may hold a password.
    let proxies = std::env::vars_os().filter(|(name, _)| name.to_string_lossy().to_lowercase().ends_with("_proxy"));
    secrets.extend(proxies.filter_map(|(_, url)| url.into_string().ok()).filter(|url| url.contains('@')));
    secrets
}
