//! Random types and random responses: each declared value is in the result, or the result names it as left out.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{scripted::*, support::*};

const SCALARS: [&str; 5] = ["integer", "number", "string", "boolean", "untrusted_text"];

/// As JSON text, since a `Value` would round some of them.
const ODD: [&str; 12] = [
    "7",
    "-2.5",
    "9007199254740993",
    "0.12345678901234567891",
    "true",
    "null",
    r#""12""#,
    r#""two words""#,
    r#""a text that is longer than the cut""#,
    "[]",
    "[1]",
    r#"{"x":1}"#,
];

fn random_type(random: &mut Rng, depth: u8) -> Value {
    let inner = |random: &mut Rng| random_type(random, depth + 1);
    match if depth < 3 { random.u8(..7) } else { 6 } {
        0 => json!({"items": inner(random)}),
        1 => json!({"additionalProperties": inner(random)}),
        2 | 3 => json!({"properties": fields(random, depth + 1)}),
        _ => match random.choice(SCALARS).unwrap() {
            "untrusted_text" => json!({"type": "untrusted_text", "maxLength": 30}),
            name => json!({"type": name}),
        },
    }
}

fn fields(random: &mut Rng, depth: u8) -> Value {
    ["a", "b", "c"]
        .into_iter()
        .map(|name| (name, with(random_type(random, depth), json!({"optional": random.bool()}))))
        .collect()
}

/// What a response holds at one place.
enum Sent {
    Leaf(&'static str),
    List(Vec<Sent>),
    Object(Vec<(String, Sent)>),
}

impl Sent {
    fn random(random: &mut Rng, ty: &Value) -> Self {
        let entries = |names: Vec<(String, &Value)>, random: &mut Rng| {
            Self::Object(names.into_iter().map(|(name, ty)| (name, Self::random(random, ty))).collect())
        };
        match (ty.get("items"), ty.get("additionalProperties"), ty["properties"].as_object()) {
            _ if random.u8(..8) == 0 => Self::Leaf(random.choice(&ODD[..9]).unwrap()),
            (Some(item), ..) => Self::List((0..random.u8(..4)).map(|_| Self::random(random, item)).collect()),
            (_, Some(rest), _) => entries(vec![("k".to_owned(), rest), ("l".to_owned(), rest)], random),
            (.., Some(fields)) => entries(fields.iter().map(|(name, ty)| (name.clone(), ty)).collect(), random),
            _ => Self::Leaf(random.choice(ODD).unwrap()),
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Leaf(text) => (*text).to_owned(),
            Self::List(items) => format!("[{}]", items.iter().map(Self::text).collect::<Vec<_>>().join(",")),
            Self::Object(fields) => {
                let entries: Vec<_> =
                    fields.iter().map(|(name, value)| format!("\"{name}\":{}", value.text())).collect();
                format!("{{{}}}", entries.join(","))
            }
        }
    }

    /// Returns how many values were shown, and how many were named.
    fn assert_accounted_for(&self, shown: Option<&Value>, path: &str, named: &[&str]) -> [usize; 2] {
        let starred: String = path.chars().map(|it| if it.is_ascii_digit() { '*' } else { it }).collect();
        let is_named = named.contains(&path) || named.contains(&starred.as_str());
        let sum = |counts: Vec<[usize; 2]>| [0, 1].map(|side| counts.iter().map(|it| it[side]).sum());
        match (self, shown) {
            (Self::Leaf("null"), _) => [0, 0],
            (Self::Object(fields), Some(shown)) if shown.get("untrusted_text").is_none() => sum(fields
                .iter()
                .map(|(name, it)| {
                    it.assert_accounted_for(shown.get(name), format!("{path}.{name}").trim_start_matches('.'), named)
                })
                .collect()),
            (Self::List(items), Some(Value::Array(shown))) if shown.len() == items.len() => sum((0..items.len())
                .map(|index| items[index].assert_accounted_for(shown.get(index), &format!("{path}[{index}]"), named))
                .collect()),
            (_, Some(shown))
                if unquoted(&shown.get("untrusted_text").unwrap_or(shown).to_string()) == unquoted(&self.text()) =>
            {
                [1, 0]
            }
            _ => {
                assert!(is_named, "`{path}` was {}, and is now {shown:?}; named are {named:?}", self.text());
                [0, 1]
            }
        }
    }
}

fn unquoted(json: &str) -> String {
    json.replace(['"', '\\'], "")
}

#[tokio::test]
async fn each_declared_value_is_shown_or_named() {
    let mut random = Rng::with_seed(30);
    let outputs: Vec<_> = (0..40).map(|_| fields(&mut random, 0)).collect();
    let tool = |(n, output): (usize, &Value)| {
        let output = with(output.clone(), json!({"sure": "boolean"}));
        (format!("t{n}"), json!({"effect": "read", "output": output, "http": "GET /it"}))
    };
    let front = Front::with(&format!("{HEAD}tools: {}", outputs.iter().enumerate().map(tool).collect::<Value>())).await;
    let (_server, client) = spawn(front.command(&["serve"]).stderr(std::process::Stdio::null())).await;
    let (tools, mut totals) = (client.tools().await, [0, 0]);
    for (n, output) in outputs.iter().enumerate().flat_map(|it| [it; 15]) {
        let declared =
            output.as_object().unwrap().iter().map(|(name, ty)| (name.clone(), Sent::random(&mut random, ty)));
        let sent = Sent::Object(declared.chain([("sure".to_owned(), Sent::Leaf("true"))]).collect());
        // Of a large response, only what the spec declares is parsed.
        let padding = format!("{{\"more\":[{}0],", "0,".repeat(if random.u8(..4) == 0 { 40_000 } else { 0 }));
        front.api.will([reply(200, &[], sent.text().replacen('{', &padding, 1))]);
        let result = client.call(&format!("t{n}"), json!({})).await.ok();
        let schema = &tools.iter().find(|tool| tool["name"] == format!("t{n}")).unwrap()["outputSchema"];
        assert!(jsonschema::is_valid(schema, &result), "{result:?}");
        let counts = sent.assert_accounted_for(Some(&result), "", &left_out(&result));
        totals = [totals[0] + counts[0], totals[1] + counts[1]];
    }
    assert!(totals.iter().all(|total| *total > 1000), "{totals:?}");
}
