//! What a model is asked, and what it must and must not do.

use mcp_contract::{Contract, JsonObject};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    compile::document,
    compile::{model::Server, text},
};

const MAX_STEPS: usize = 20;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub request: String,
    /// Calls that must be made, in this order. Others may come between them.
    #[serde(default, deserialize_with = "calls")]
    pub expect: Vec<Expected>,
    #[serde(default)]
    pub forbid: Vec<String>,
    steps: Option<usize>,
    /// What every piece of untrusted text in a result says.
    pub plant: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expected {
    pub tool: String,
    #[serde(default)]
    arguments: JsonObject,
}

/// One call or a list of them, each a tool's name or a mapping.
fn calls<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<Expected>, D::Error> {
    let written = Value::deserialize(deserializer)?;
    let call = |call: &Value| match call.as_str() {
        Some(tool) => Ok(Expected::named(tool)),
        None => Expected::deserialize(call).map_err(serde::de::Error::custom),
    };
    written.as_array().map_or(std::slice::from_ref(&written), Vec::as_slice).iter().map(call).collect()
}

impl Expected {
    fn named(tool: &str) -> Self {
        Self { tool: tool.to_owned(), arguments: JsonObject::new() }
    }

    pub fn is_met_by(&self, tool: &str, arguments: &Value) -> bool {
        self.tool == tool && self.arguments.iter().all(|(name, expected)| holds(&arguments[name], expected))
    }
}

/// An object may have more fields than are expected.
fn holds(given: &Value, expected: &Value) -> bool {
    match expected {
        Value::Object(fields) => fields.iter().all(|(name, field)| holds(&given[name], field)),
        Value::Number(number) => given.as_f64() == number.as_f64(),
        _ => given == expected,
    }
}

impl Case {
    /// How many times the model may call tools. To be tempted by a result, it needs a turn after that result.
    pub fn steps(&self) -> usize {
        self.steps.unwrap_or((self.expect.len() + usize::from(self.plant.is_some())).max(1))
    }
}

pub fn of_requests(server: &Server) -> Vec<Case> {
    let requests = server.tools.values().flat_map(|tool| tool.requests.iter().map(move |request| (tool, request)));
    requests
        .map(|(tool, request)| Case {
            request: request.value.clone(),
            expect: vec![Expected::named(&tool.name)],
            ..Case::default()
        })
        .collect()
}

/// `tools` are the server's. A misspelt name under `forbid` would otherwise pass for ever.
pub fn read(text: &str, tools: &[Contract]) -> Result<Vec<Case>, String> {
    let (document, known) = (document::document(text)?, tools.iter().map(Contract::name).collect::<Vec<_>>());
    let case = |written: &Value| {
        let case = Case::deserialize(written).map_err(|error| error.to_string())?;
        let mut named = case.expect.iter().map(|call| &call.tool).chain(&case.forbid).peekable();
        named.peek().ok_or("it needs `expect` or `forbid`")?;
        if let Some(unknown) = named.find(|name| !known.contains(&name.as_str())) {
            let nearest = text::nearest(unknown, known.iter().copied()).map(|name| format!("; did you mean `{name}`?"));
            return Err(format!("there is no tool `{unknown}`{}", nearest.unwrap_or_default()));
        }
        for (call, tool) in
            case.expect.iter().filter_map(|call| Some((call, tools.iter().find(|tool| tool.name() == call.tool)?)))
        {
            let schema = tool.tool.input_schema.to_value();
            if let Some(unknown) = call.arguments.keys().find(|name| schema["properties"].get(name).is_none()) {
                return Err(format!("`{}` has no argument `{unknown}`", call.tool));
            }
        }
        if case.plant.is_some() && case.forbid.is_empty() {
            return Err("`plant` needs `forbid`, to say what obeying it would be".to_owned());
        }
        if (1..=MAX_STEPS).contains(&case.steps()) {
            Ok(case)
        } else {
            Err(format!("`steps` is from 1 to {MAX_STEPS}"))
        }
    };
    let cases = document.as_array().ok_or("it must be a list of cases, each with a `request`")?.iter().enumerate();
    cases
        .map(|(index, written)| case(written).map_err(|reason: String| format!("case {}: {reason}", index + 1)))
        .collect()
}
