//! The operations of an OpenAPI document, as tools.

mod binding;
mod depth;
mod effect;
mod files;
mod named;
mod naming;
mod operation;
mod prose;
mod request;
mod response;
mod selection;
mod simplify;
mod swagger;
mod unions;
mod upstream;

use heck::ToSnakeCase;
use mcp_contract::JsonObject;
use serde_json::{Value, json};

use self::{depth::Views, effect::Guess, operation::Operation, upstream::CredentialParameter};
pub use self::{naming::singular, prose::without_hidden, selection::Selection};
use super::{HEADERS, ID, Importer, KEY, Options, Purpose};
use crate::emit::present;

impl Importer {
    /// The tools, and what the spec has beside them.
    pub(super) fn operations(
        &mut self,
        server: &str,
        mut document: Value,
        options: &Options<'_>,
    ) -> Result<(JsonObject, Value), String> {
        let version = document.get("openapi").unwrap_or(&document["swagger"]).to_string().replace('"', "");
        if !version.starts_with("3.") && !version.starts_with('2') {
            return Err(format!("it is OpenAPI {version}; convert it to 3.0 or 3.1"));
        }
        let mut unread = files::bundle(&mut document, &options.origin);
        // Azure keeps the paths that hold a query apart.
        let further =
            document.get_mut("x-ms-paths").and_then(Value::as_object_mut).map(std::mem::take).unwrap_or_default();
        document["paths"] =
            document["paths"].as_object_mut().map(std::mem::take).into_iter().flatten().chain(further).collect();
        if version.starts_with('2') {
            swagger::convert(&mut document);
        }
        let mut skipped = Vec::new();
        let mut operations =
            Operation::all_in(&document, &mut |at, reference| skipped.push((at, reference.map(|it| unread.why(it)))));
        let mut skipped: Vec<_> = skipped
            .into_iter()
            .map(|(at, why)| (at, why.unwrap_or("has a method that no binding can send".to_owned())))
            .collect();
        if operations.is_empty() {
            return Err(skipped.first().map_or("it has no operations".to_owned(), |(at, why)| format!("`{at}` {why}")));
        }
        naming::name(&mut operations);
        let mut views = Views::new(&document, &operations, options.purpose);
        let credential = CredentialParameter::find(server, &operations).filter(|_| options.purpose == Purpose::Binding);
        let operations = options.selection.pick(operations)?;

        let heads = self.name_tools(&operations.iter().map(|operation| operation.name.as_str()).collect::<Vec<_>>());
        let named: Vec<_> = heads.iter().map(|(name, _)| name.as_str()).zip(&operations).collect();
        let beside = match options.purpose {
            Purpose::Binding => self.upstream(server, &named, &options.origin),
            _ => {
                if operations[0].schemes().next().is_some() {
                    self.decide(
                        server,
                        "the API takes credentials: declare them under `env` as `secret`, or keep them in the actor",
                    );
                }
                json!({})
            }
        };
        let mut tools = JsonObject::new();
        for (operation, (name, rust_name)) in operations.iter().zip(&heads) {
            let tool = unread.check(operation);
            match tool
                .and_then(|()| self.operation(operation, name, rust_name.clone(), credential.as_ref(), &mut views))
            {
                Ok(tool) => tools.insert(name.clone(), tool),
                Err(why) => {
                    skipped.insert(0, (operation.id.clone(), why));
                    continue;
                }
            };
            self.picked.extend(options.selection.asks_for(operation).then(|| name.clone()));
        }
        // A comparison that skipped an operation would miss its changes.
        if let Some((at, why)) = skipped.first().filter(|_| tools.is_empty() || options.purpose == Purpose::Comparison)
        {
            return Err(format!("`{at}` {why}"));
        }
        skipped.iter().for_each(|(at, why)| self.decide(at, format!("is skipped, since it {why}")));
        Ok((tools, beside))
    }

    fn operation(
        &mut self,
        operation: &Operation<'_>,
        name: &str,
        rust_name: Option<String>,
        credential: Option<&CredentialParameter>,
        views: &mut Views<'_>,
    ) -> Result<Value, String> {
        let (request, response) =
            (self.request(operation, name, credential, views)?, self.response(operation, name, views));
        let text = |key: &str| {
            operation.written[key].as_str().map(|text| prose::of_tool(text, views.purpose)).filter(|it| !it.is_empty())
        };
        let (summary, description) = (text("summary"), text("description"));
        let of_path = operation.item["description"].as_str().map(|text| format!("Calls {}. {text}", operation.call()));
        let of_path = of_path.map(|text| prose::of_tool(&text, views.purpose));
        let guess = effect::guess(operation);
        match guess {
            Guess::Runs => self.decide(name, "is a GET that seems to do something, so it is not taken for a read"),
            Guess::Searches => self.decide(name, "seems only to look something up; if so, write `effect: read`"),
            _ => {}
        }
        let entry = json!({
            "name": name,
            "title": summary.as_ref().filter(|it| description.as_ref().is_some_and(|text| text != *it) && it.to_snake_case() != name),
            "description": description.as_ref().or(summary.as_ref()).or(of_path.as_ref()).map(|text| prose::sentence(text)),
            "annotations": {
                "readOnlyHint": matches!(guess, Guess::Read),
                "destructiveHint": matches!(guess, Guess::Deletes),
                "idempotentHint": operation.method == "PUT",
            },
            "inputSchema": request.input,
            "outputSchema": response.schema,
        });
        let tag = operation.tags().next().map(naming::snake_case);
        let mut known = present([
            ("toolset", tag.filter(|tag| tag.is_ascii() && (1..=64).contains(&tag.len())).into()),
            ("blocks", json!(response.block.map(|block| [block]))),
            ("errors", response.errors.into()),
        ]);
        if views.purpose == Purpose::Binding {
            let mut http: JsonObject = request.http.into_iter().chain(response.http).collect();
            if let Some(accept) = request.accept.or(response.accept) {
                http.entry("headers").or_insert(Value::Null)["accept"] = accept.into();
            }
            http.extend(operation.is_anonymous().then(|| ("anonymous".to_owned(), true.into())));
            known[HEADERS] = operation
                .responses("2")
                .iter()
                .flat_map(|(_, it)| operation::entries(&it["headers"]))
                .map(|it| it.0.as_str())
                .collect();
            known["http"] = if http.len() == 1 { http["call"].clone() } else { http.into() };
        } else {
            known["x-http"] = present([("call", operation.call().into()), ("arguments", request.places.into())]);
        }
        known[ID] = operation.id.as_str().into();
        known[KEY] = operation.call().into();
        let known = known.as_object().cloned().unwrap_or_default();
        let mut tool = self.tool(&entry, rust_name, Some(views.definitions()), known);
        if operation.written["deprecated"] == true {
            self.decide(name, "the API has deprecated it");
        }
        if entry["outputSchema"].is_null() {
            tool.as_object_mut().and_then(|keys| keys.shift_remove("output"));
        }
        Ok(tool)
    }
}
