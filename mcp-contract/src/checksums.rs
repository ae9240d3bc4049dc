//! A hash for each definition of a spec. The generator stores them, and a contract test works them out again.
//!
//! They are of what a definition says, so a comment, a quote or the file that it stands in changes none. And there is
//! one for each definition, so two branches that change different tools merge without a conflict.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_yaml::Value;
use sha2::{Digest, Sha256};

/// By names such as `server` and `tools/get_order`.
pub type Checksums = BTreeMap<String, String>;

/// `files` are the texts of one server's spec.
pub fn of<'a>(files: impl IntoIterator<Item = &'a str>) -> Checksums {
    let mut checksums = Checksums::new();
    for document in files.into_iter().flat_map(documents) {
        // At the top level, an `x-` key only defines anchors. Further in, it may be a header.
        for (section, content) in
            entries(&document).filter(|(section, _)| section != "spec" && !section.starts_with("x-"))
        {
            if section == "server" {
                checksums.insert(section, hash(content));
            } else {
                checksums.extend(entries(content).map(|(name, it)| (format!("{section}/{name}"), hash(it))));
            }
        }
    }
    checksums
}

/// The name of the server that a file declares, if it is the one with `server`.
pub fn server_name(file: &str) -> Option<String> {
    let server = documents(file).find_map(|document| document.get("server").cloned())?;
    Some(scalar(server.get("name").unwrap_or(&server)))
}

/// It stops at the first fault, after which serde_yaml would yield errors without end.
fn documents(file: &str) -> impl Iterator<Item = Value> {
    serde_yaml::Deserializer::from_str(file.trim_start_matches('\u{FEFF}')).map_while(|document| {
        let mut document = Value::deserialize(document).ok()?;
        document.apply_merge().ok().map(|()| document)
    })
}

fn entries(mapping: &Value) -> impl Iterator<Item = (String, &Value)> {
    mapping.as_mapping().into_iter().flatten().map(|(key, value)| (scalar(key), value))
}

fn hash(value: &Value) -> String {
    Sha256::digest(canonical(value)).iter().take(6).map(|byte| format!("{byte:02x}")).collect()
}

fn canonical(value: &Value) -> String {
    match value {
        Value::Sequence(items) => format!("[{}]", items.iter().map(canonical).collect::<Vec<_>>().join(",")),
        Value::Mapping(_) => {
            let mut fields: Vec<_> = entries(value).map(|(key, it)| format!("{key}:{}", canonical(it))).collect();
            fields.sort();
            format!("{{{}}}", fields.join(","))
        }
        Value::Tagged(tagged) => canonical(&tagged.value),
        _ => serde_json::Value::from(scalar(value)).to_string(),
    }
}

fn scalar(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim_end_matches('\n').to_owned(),
        Value::Number(number) => number.to_string(),
        Value::Bool(flag) => flag.to_string(),
        _ => String::new(),
    }
}
