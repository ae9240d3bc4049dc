//! The operations of an OpenAPI document, and which of them are wanted.

use std::collections::BTreeMap;

use clap::Args;
use heck::ToSnakeCase;
use serde_json::{Value, json};

use super::{Importer, dialect, operation::Operation};
use crate::text;

const METHODS: [&str; 6] = ["get", "head", "post", "put", "patch", "delete"];
const IDS_LISTED: usize = 12;

#[derive(Args)]
#[command(next_help_heading = "OpenAPI")]
pub struct Selection {
    /// The operations with these tags
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    tag: Vec<String>,
    /// The operations with these ids
    #[arg(long, alias = "id", value_name = "IDS", value_delimiter = ',')]
    operation: Vec<String>,
    /// Every operation, though that seldom makes a good server
    #[arg(long, conflicts_with_all = ["tag", "operation"])]
    all: bool,
}

impl Selection {
    pub fn everything() -> Self {
        Self { tag: Vec::new(), operation: Vec::new(), all: true }
    }

    pub fn picks_some(&self) -> bool {
        !self.tag.is_empty() || !self.operation.is_empty()
    }

    fn pick<'a>(&self, mut operations: Vec<Operation<'a>>) -> Result<Vec<Operation<'a>>, String> {
        let mut by_tag = BTreeMap::<_, Vec<_>>::new();
        for operation in &operations {
            let tags = operation.tags().chain(operation.tags().next().is_none().then_some("(no tag)"));
            tags.for_each(|tag| by_tag.entry(tag).or_default().push(operation.id.as_str()));
        }
        if !self.all && !self.picks_some() {
            let group = |(tag, ids): (&&str, &Vec<&str>)| {
                let more = if ids.len() > IDS_LISTED { ", …" } else { "" };
                format!("{tag} ({}{more})", ids[..ids.len().min(IDS_LISTED)].join(", "))
            };
            let groups = by_tag.iter().map(group).collect::<Vec<_>>().join("; ");
            return Err(format!(
                "pick what a model needs with --tag or --operation, or take --all. Its tags and operations: {groups}"
            ));
        }
        let same = |asked: &str, known: &str| asked.trim().eq_ignore_ascii_case(known);
        let ids = operations.iter().map(|operation| operation.id.as_str()).collect();
        for (what, asked, known) in
            [("tag", &self.tag, by_tag.into_keys().collect::<Vec<_>>()), ("operation", &self.operation, ids)]
        {
            if let Some(unknown) = asked.iter().find(|asked| !known.iter().any(|known| same(asked, known))) {
                let nearest = text::nearest(unknown, known.into_iter()).map(|name| format!("; did you mean `{name}`?"));
                return Err(format!("it has no {what} `{unknown}`{}", nearest.unwrap_or_default()));
            }
        }
        operations.retain(|it| {
            let is_tagged = it.tags().any(|tag| self.tag.iter().any(|asked| same(asked, tag)));
            self.all || is_tagged || self.operation.iter().any(|asked| same(asked, &it.id))
        });
        Ok(operations)
    }
}

/// The name of an operation that has none of its own.
fn unnamed(method: &str, path: &str) -> String {
    format!("{method} {path}").to_snake_case()
}

/// What a `$ref` at the top of `value` leads to, or else `value`.
pub fn followed<'a>(value: &'a Value, document: &'a Value) -> &'a Value {
    let hops = std::iter::successors(Some(value), |value| dialect::target(value["$ref"].as_str()?, document));
    hops.take(16).last().unwrap_or(value)
}

impl Importer {
    pub(super) fn operations(
        &mut self,
        server: &str,
        document: &Value,
        selection: &Selection,
    ) -> Result<Vec<(String, Value)>, String> {
        let version = document.get("openapi").unwrap_or(&document["swagger"]).to_string().replace('"', "");
        if !version.starts_with("3.") {
            return Err(format!("it is OpenAPI {version}; convert it to 3.0 or 3.1"));
        }
        let mut operations = Vec::new();
        for (path, item) in document["paths"].as_object().into_iter().flatten() {
            let item = followed(item, document);
            if let Some(elsewhere) = item["$ref"].as_str() {
                self.note(path, format!("left out, since it is in `{elsewhere}`; bundle the document into one file"));
            }
            for (method, written) in METHODS.into_iter().filter_map(|method| Some((method, item.get(method)?))) {
                let id = written["operationId"].as_str().map_or_else(|| unnamed(method, path), str::to_owned);
                operations.push(Operation { id, method, path, item, written, document });
            }
        }
        if operations.is_empty() {
            return Err("it has no operations".to_owned());
        }
        let operations = selection.pick(operations)?;
        if document["components"]["securitySchemes"].as_object().is_some_and(|schemes| !schemes.is_empty()) {
            let remedy = "declare them under `env` as `secret`, or keep them in the actor";
            self.note(server, format!("the API takes credentials: {remedy}"));
        }
        self.note(server, "a 5xx is not declared as an error, since a declared error says that nothing happened");
        // Of an id in another script, a tool's name could keep nothing.
        let name = |it: &Operation<'_>| match it.id.contains(|character: char| character.is_ascii_alphabetic()) {
            true => it.id.to_snake_case(),
            false => unnamed(it.method, it.path),
        };
        let heads: Vec<_> = operations.iter().map(|it| self.name_tool(&json!({"name": name(it)}))).collect();
        let tool = |(operation, (name, rust_name)): (&Operation<'_>, (String, _))| {
            let tool = self.operation(operation, &name, rust_name);
            (name, tool)
        };
        Ok(operations.iter().zip(heads).map(tool).collect())
    }
}
