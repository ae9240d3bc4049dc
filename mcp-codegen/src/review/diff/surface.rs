//! One version of a server, from a spec or from a `tools/list`, in the form that is compared.

use std::collections::BTreeMap;

use mcp_contract::{amounts, sample::number};
use serde_json::{Value, json};

use super::schemas::admitted::{CURRENCY, CUT, MARK, MAX_BYTES, MEDIA_TYPE};
use crate::{
    compile::{
        model::{
            self, Kind, Role, Server, Type, USUAL_CUT,
            schema::{Schemas, Use},
        },
        source::{Sources, Span},
    },
    emit::{self, tokens::Cost},
    review::lint,
};

pub struct Surface<'a> {
    pub server: Option<&'a Server>,
    pub tools: BTreeMap<&'a str, Tool<'a>>,
    /// The place of each `allow`, by what it stands on and its lint.
    pub allowed: BTreeMap<(String, String), Span>,
}

pub struct Tool<'a> {
    pub name: &'a str,
    /// `None` for a built-in tool, and for one from a `tools/list`.
    pub declared: Option<(&'a Server, &'a model::Tool)>,
    /// For a tool from a `tools/list`, only its `tool`.
    pub contract: Value,
}

impl<'a> Surface<'a> {
    pub fn of_spec(server: &'a Server, sources: &Sources) -> Self {
        let tool = |(name, contract)| {
            (name, Tool { name, declared: server.tools.get(name).map(|tool| (server, tool)), contract })
        };
        let tools = emit::contracts(server).into_iter().map(tool).collect();
        Self { server: Some(server), tools, allowed: lint::allowed(server, sources) }
    }

    pub fn of_list(entries: &'a [Value]) -> Result<Self, String> {
        let mut tools = BTreeMap::new();
        for entry in entries {
            let name = entry["name"].as_str().unwrap_or_default();
            if tools.insert(name, Tool { name, declared: None, contract: json!({"tool": entry}) }).is_some() {
                return Err(format!("it lists `{name}` twice"));
            }
        }
        Ok(Self { server: None, tools, allowed: BTreeMap::new() })
    }

    pub fn name(&self) -> Option<&str> {
        self.server.map(|server| server.name.as_str())
    }
}

/// Of each whole list. A tool that did not change is counted once.
pub fn costs(old: Option<&Surface<'_>>, new: Option<&Surface<'_>>) -> [Cost; 2] {
    let [old, new] = [old, new].map(|side| side.into_iter().flat_map(|side| side.tools.values()));
    let before: BTreeMap<_, _> = old.map(|tool| (tool.name, (tool.entry(), Cost::of(tool.entry())))).collect();
    let after = new.map(|tool| match before.get(tool.name) {
        Some((entry, cost)) if *entry == tool.entry() => *cost,
        _ => Cost::of(tool.entry()),
    });
    let after = after.sum();
    [before.values().map(|(_, cost)| *cost).sum(), after]
}

impl Tool<'_> {
    /// As `tools/list` has it.
    pub fn entry(&self) -> &Value {
        &self.contract["tool"]
    }

    /// Whether it comes and goes with the tools that need it.
    pub fn is_built_in(&self) -> bool {
        self.declared.is_none() && self.contract.get("effect").is_some()
    }

    pub fn is_deprecated(&self) -> bool {
        let says_so =
            || self.entry()["description"].as_str().is_some_and(|text| text.to_lowercase().contains("deprecated"));
        self.is_built_in()
            || self.declared.map_or_else(says_so, |(_, tool)| tool.deprecated.is_some() || !tool.is_tool())
    }

    pub fn span(&self) -> Option<Span> {
        self.declared.map(|(_, tool)| tool.name.span)
    }

    /// The words of implied arguments are the generator's, and are left out.
    pub fn input(&self) -> Value {
        let Some((server, tool)) = self.declared else { return self.advertised_input() };
        let mut schema = marked(server, &tool.input, Use::Input);
        for implied in tool.input.fields().iter().filter(|field| tool.implies(field)) {
            schema["properties"][implied.name.as_str()].as_object_mut().and_then(|it| it.shift_remove("description"));
        }
        schema
    }

    pub fn advertised_input(&self) -> Value {
        self.entry().get("inputSchema").or(self.entry().get("input_schema")).cloned().unwrap_or(json!({}))
    }

    pub fn advertised_result(&self) -> Value {
        let schema = self.entry().get("outputSchema").filter(|schema| !schema.is_null());
        schema.cloned().unwrap_or(json!({"type": "object"}))
    }

    /// Its names and the arguments of its next steps. They are not meant as prose, but a model reads them.
    pub fn labels(&self) -> Value {
        let errors = self.contract["errors"].as_object().into_iter().flatten();
        let errors: Vec<_> = errors.map(|(code, error)| json!([code, error["next"]["arguments"]])).collect();
        let resource = &self.contract["resource"];
        json!([
            self.name,
            resource["uri"],
            resource["uriTemplate"],
            resource["mimeType"],
            self.contract["next"]["arguments"],
            errors
        ])
    }
}

/// A tool's result without what the runtime adds, which follows from the guards.
pub fn result(server: &Server, tool: &model::Tool) -> Value {
    let mut result = tool.result.clone();
    if let Kind::Object { fields, .. } = &mut result.kind {
        fields.retain(|field| field.role != Role::Runtime);
    }
    marked(server, &result, Use::Output)
}

/// A schema that also says what the runtime makes of a string.
pub fn marked(server: &Server, ty: &Type, usage: Use) -> Value {
    let mut schemas = Schemas::as_written(server, usage);
    let root = schemas.part(ty);
    let (mut schema, marks) = schemas.finish(root);
    for (pointer, kind) in marks {
        let (keyword, value) = match kind {
            Kind::Json | Kind::Version | Kind::Opaque => continue,
            Kind::Untrusted { cut, .. } => (CUT, cut.unwrap_or(USUAL_CUT).into()),
            Kind::Handle(entity) => (MARK, format!("{entity} handle").into()),
            kind => (MARK, kind.word().into()),
        };
        if let Some(Value::Object(keywords)) = schema.pointer_mut(&pointer) {
            keywords.insert(keyword.to_owned(), value);
            // Results are not held to the bounds of an amount.
            if let (Kind::Money(amounts), Use::Input) = (kind, usage) {
                let units = |bound: &Value| {
                    bound.as_str().and_then(|it| it.parse().ok()).map(amounts::in_units).or(bound.as_f64())
                };
                let least = amounts.minimum.as_ref().and_then(units).or(Some(0.0));
                for (keyword, bound) in [("minimum", least), ("maximum", amounts.maximum.as_ref().and_then(units))] {
                    keywords.extend(bound.map(|bound| (keyword.to_owned(), number(bound))));
                }
                keywords.extend(amounts.currency.clone().map(|code| (CURRENCY.to_owned(), code.into())));
            }
            // Bytes are compared by the spec's own keys, and not by what those mean for Base64.
            if let Kind::Bytes { most } = kind {
                keywords.extend(keywords.get("contentMediaType").cloned().map(|it| (MEDIA_TYPE.to_owned(), it)));
                keywords.insert(MAX_BYTES.to_owned(), (*most).into());
                keywords
                    .retain(|keyword, _| !["contentEncoding", "contentMediaType", "maxLength"].contains(&&**keyword));
            }
        }
    }
    schema
}
