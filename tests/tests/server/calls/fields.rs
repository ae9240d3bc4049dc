//! The derives of generated structs, with serde's own as the measure.

use mcp_runtime::declare::{DeserializeFields, SerializeFields};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

macro_rules! row {
    ($module:ident, $($derive:path),*) => {
        mod $module {
            use super::*;

            #[derive($($derive),*)]
            pub struct Row {
                r#type: i64,
                #[serde(rename = "dry-run", skip_serializing_if = "Option::is_none")]
                dry_run: Option<bool>,
                nullable: Option<String>,
                any: serde_json::Value,
                #[serde(skip_serializing_if = "Option::is_none")]
                inner: Option<Box<Row>>,
            }
        }
    };
}
row!(ours, SerializeFields, DeserializeFields);
row!(theirs, Serialize, Deserialize);

fn round_trip<T: Serialize + DeserializeOwned>(text: &str) -> Result<String, String> {
    serde_json::from_str::<T>(text).and_then(|row| serde_json::to_string(&row)).map_err(|error| error.to_string())
}

#[test]
fn they_read_and_write_what_serde_does() {
    for (text, is_valid) in [
        (r#"{"any": null, "type": 1}"#, true),
        (r#"{"type": 1, "dry-run": true, "nullable": "a", "any": [1], "inner": {"type": 2, "any": {}}}"#, true),
        (r#"{"type": 1, "dry-run": null, "nullable": null, "any": 1, "dry_run": {"unknown": []}}"#, true),
        (r#"{"type": 1}"#, false),
        (r#"{"type": 1, "any": 1, "inner": {"any": 1}}"#, false),
        (r#"{"type": "one", "any": 1}"#, false),
        (r#"{"any": 1, "type": 1, "type": 2}"#, false),
        ("7", false),
    ] {
        let ours = round_trip::<ours::Row>(text);
        assert_eq!(ours.is_ok(), is_valid, "{text}: {ours:?}");
        assert_eq!(ours, round_trip::<theirs::Row>(text));
    }
}
