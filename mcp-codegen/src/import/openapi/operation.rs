//! One operation, as its document has it.

use heck::ToSnakeCase;
use mcp_contract::{METHODS, schema::target};
use serde_json::Value;

pub struct Operation<'a> {
    /// Its `operationId`, or else one made of its method and path.
    pub id: String,
    /// What its tool is to be called.
    pub name: String,
    pub method: &'static str,
    pub path: &'a str,
    pub item: &'a Value,
    pub written: &'a Value,
    pub document: &'a Value,
}

/// What a `$ref` at the top of `value` leads to, or else `value`.
pub fn followed<'a>(value: &'a Value, document: &'a Value) -> &'a Value {
    let hops = std::iter::successors(Some(value), |value| target(value["$ref"].as_str()?, document));
    hops.take(16).last().unwrap_or(value)
}

pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> + Clone {
    value.as_object().into_iter().flatten()
}

pub fn items(value: &Value) -> impl Iterator<Item = &Value> + Clone {
    value.as_array().into_iter().flatten()
}

impl<'a> Operation<'a> {
    /// `skip` is told of each path whose `$ref` leads nowhere, with that reference, and of each unknown method.
    pub fn all_in(document: &'a Value, skip: &mut dyn FnMut(String, Option<&str>)) -> Vec<Self> {
        let mut operations = Vec::new();
        for (path, item) in entries(&document["paths"]).filter(|(path, _)| !path.starts_with("x-")) {
            let item = followed(item, document);
            item["$ref"].as_str().into_iter().for_each(|reference| skip(path.clone(), Some(reference)));
            let further = &item["additionalOperations"];
            let unknown =
                entries(further).map(|(method, _)| method.as_str()).filter(|method| !METHODS.contains(method));
            unknown.chain(item.get("trace").map(|_| "TRACE")).for_each(|method| skip(format!("{method} {path}"), None));
            for method in METHODS {
                let Some(written) = item.get(method.to_lowercase()).or(further.get(method)) else { continue };
                let written = followed(written, document);
                let id = written["operationId"]
                    .as_str()
                    .map_or_else(|| format!("{method} {path}").to_snake_case(), str::to_owned);
                operations.push(Self { id, name: String::new(), method, path, item, written, document });
            }
        }
        operations
    }

    pub fn call(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    /// Whether HTTP says that it changes nothing.
    pub fn is_safe(&self) -> bool {
        matches!(self.method, "GET" | "HEAD" | "OPTIONS" | "QUERY")
    }

    pub fn tags(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        items(&self.written["tags"]).filter_map(Value::as_str)
    }

    /// Its own replace those of its path.
    pub fn parameters(&self) -> Vec<&'a Value> {
        let listed = |holder: &'a Value| items(&holder["parameters"]).map(|it| followed(it, self.document));
        let is_replaced =
            |shared: &Value| listed(self.written).any(|own| own["name"] == shared["name"] && own["in"] == shared["in"]);
        listed(self.item).filter(|shared| !is_replaced(shared)).chain(listed(self.written)).collect()
    }

    pub fn body(&self) -> &'a Value {
        followed(&self.written["requestBody"], self.document)
    }

    /// Those whose status begins with `class`.
    pub fn responses(&self, class: &str) -> Vec<(&'a str, &'a Value)> {
        let of_class = entries(&self.written["responses"]).filter(|(status, _)| status.starts_with(class));
        of_class.map(|(status, response)| (status.as_str(), followed(response, self.document))).collect()
    }

    /// The document's ways of signing in, by name.
    pub fn schemes(&self) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
        let document = self.document;
        entries(&document["components"]["securitySchemes"])
            .map(move |(name, scheme)| (name, followed(scheme, document)))
    }

    /// Any one of these will do. Each names the schemes that it needs together.
    pub fn security(&self) -> impl Iterator<Item = &'a Value> + Clone + use<'a> {
        items(self.written.get("security").unwrap_or(&self.document["security"]))
    }

    /// Whether it says outright that it takes no credential.
    pub fn is_anonymous(&self) -> bool {
        self.written["security"].as_array().is_some_and(Vec::is_empty)
    }

    /// The media types of a body or a response.
    pub fn content(&self, holder: &'a Value) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
        let document = self.document;
        entries(&holder["content"]).map(move |(media_type, media)| (media_type, followed(media, document)))
    }

    pub fn server(&self) -> &'a Value {
        [self.written, self.item, self.document]
            .into_iter()
            .find_map(|holder| holder["servers"].get(0))
            .unwrap_or(&Value::Null)
    }
}
