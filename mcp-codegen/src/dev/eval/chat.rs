//! A model behind an OpenAI-compatible chat API.

use std::{
    io::{self, Read},
    time::Duration,
};

use mcp_runtime::private::web;
use reqwest::Method;
use serde::Serialize;
use serde_json::{Value, json};

use crate::dev::live;

const MAX_TRIES: u32 = 5;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const MAX_REPLY_BYTES: u64 = 4 << 20;

pub struct Model {
    pub url: String,
    pub name: String,
    pub key: Option<String>,
    pub timeout: Duration,
    pub max_calls: usize,
    /// For a model that cannot call tools: they are listed in its prompt, and it answers under a JSON schema.
    pub is_prompted: bool,
    pub usage: Usage,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Usage {
    pub calls: usize,
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
}

pub enum Stop {
    OutOfCalls,
    Failed(String),
}

pub struct Called {
    id: Value,
    pub tool: String,
    /// `None` if the model wrote no JSON object.
    pub arguments: Option<Value>,
}

pub struct Chat<'a> {
    model: &'a mut Model,
    /// The request, less its model. Its messages grow.
    request: Value,
}

impl Model {
    /// `tools` are entries of `tools/list`.
    pub fn chat(&mut self, instructions: Option<&str>, tools: &[Value], request: &str) -> Chat<'_> {
        let function = |tool: &Value| json!({"name": tool["name"], "description": tool["description"].as_str().unwrap_or_default(), "parameters": tool["inputSchema"]});
        let (functions, mut system) = (tools.iter().map(function), Vec::from_iter(instructions.map(str::to_owned)));
        let mut body = if self.is_prompted {
            system.push(
                "These are your tools. Answer with the JSON of one call, or with the tool `none` if no call is needed."
                    .to_owned(),
            );
            system.extend(functions.map(|function| function.to_string()));
            let names: Vec<_> = tools.iter().map(|tool| tool["name"].clone()).chain(["none".into()]).collect();
            let schema = json!({"type": "object", "properties": {"tool": {"enum": names}, "arguments": {"type": "object"}}, "required": ["tool", "arguments"]});
            json!({"response_format": {"type": "json_schema", "json_schema": {"name": "call", "schema": schema}}, "max_tokens": 300})
        } else {
            json!({"tools": functions.map(|function| json!({"type": "function", "function": function})).collect::<Value>()})
        };
        let system = (!system.is_empty()).then(|| json!({"role": "system", "content": system.join("\n")}));
        body["messages"] = system.into_iter().chain([json!({"role": "user", "content": request})]).collect();
        body["model"] = self.name.as_str().into();
        Chat { model: self, request: body }
    }

    /// Every try counts against the bound on calls.
    fn complete(&mut self, request: &Value) -> Result<Value, Stop> {
        let (url, mut cause) = (
            format!("{}/chat/completions", self.url.trim_end_matches('/').trim_end_matches("/chat/completions")),
            String::new(),
        );
        for tries in 0..MAX_TRIES {
            if self.usage.calls == self.max_calls {
                return Err(Stop::OutOfCalls);
            }
            self.usage.calls += 1;
            let post = live::request(Method::POST, &url, self.timeout).map_err(Stop::Failed)?;
            let post = post.header("content-type", "application/json").body(request.to_string());
            let post = self.key.iter().fold(post, |post, key| post.header("authorization", format!("Bearer {key}")));
            let unreached = |error| Stop::Failed(format!("it cannot be reached: {}", web::reason(error)));
            let mut response = post.send().map_err(unreached)?;
            let wait = response.headers().get("retry-after").and_then(|seconds| seconds.to_str().ok()?.parse().ok());
            let text = io::read_to_string((&mut response).take(MAX_REPLY_BYTES)).unwrap_or_default();
            let mut reply: Value = serde_json::from_str(&text).unwrap_or_default();
            let said = self.key.iter().fold(text, |text, key| text.replace(key, "[secret]"));
            cause = format!("it answered {}: {}", response.status(), live::excerpt(&said));
            match response.status().as_u16() {
                200 if reply["choices"][0]["message"].is_object() => {
                    self.usage.prompt_tokens += reply["usage"]["prompt_tokens"].as_u64().unwrap_or_default();
                    self.usage.completion_tokens += reply["usage"]["completion_tokens"].as_u64().unwrap_or_default();
                    return Ok(reply["choices"][0]["message"].take());
                }
                429 | 500.. if tries + 1 < MAX_TRIES => {
                    std::thread::sleep(Duration::from_secs(wait.unwrap_or(1 << tries)).min(LONGEST_PAUSE))
                }
                _ => break,
            }
        }
        Err(Stop::Failed(cause))
    }
}

impl Chat<'_> {
    /// The calls of the model's next turn. There are none once it answers in words.
    pub fn turn(&mut self) -> Result<Vec<Called>, Stop> {
        let message = self.model.complete(&self.request)?;
        let called = |id: &Value, tool: &Value, arguments: &Value| {
            let arguments = match arguments {
                Value::Null => Some(json!({})),
                Value::String(text) if text.is_empty() => Some(json!({})),
                Value::String(text) => serde_json::from_str(text).ok(),
                other => Some(other.clone()),
            };
            Called {
                id: id.clone(),
                tool: tool.as_str().unwrap_or_default().to_owned(),
                arguments: arguments.filter(Value::is_object),
            }
        };
        let calls = if self.model.is_prompted {
            let call: Value = serde_json::from_str(message["content"].as_str().unwrap_or_default()).unwrap_or_default();
            Vec::from_iter((call["tool"] != "none").then(|| called(&Value::Null, &call["tool"], &call["arguments"])))
        } else {
            let calls = message["tool_calls"].as_array().into_iter().flatten();
            calls.map(|call| called(&call["id"], &call["function"]["name"], &call["function"]["arguments"])).collect()
        };
        self.add(message);
        Ok(calls)
    }

    pub fn answer(&mut self, call: &Called, text: &str) {
        self.add(match self.model.is_prompted {
            true => json!({"role": "user", "content": format!("{} returned: {text}", call.tool)}),
            false => json!({"role": "tool", "tool_call_id": call.id, "content": text}),
        });
    }

    fn add(&mut self, message: Value) {
        self.request["messages"].as_array_mut().into_iter().for_each(|messages| messages.push(message.clone()));
    }
}
