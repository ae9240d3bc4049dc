//! The operations of an OpenAPI document, as tools.

mod binding;
mod depth;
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

use self::{depth::Views, operation::Operation, upstream::CredentialParameter};
pub use self::{prose::without_hidden, selection::Selection};
use super::{Importer, Options, Purpose, SOURCE_KEY};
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
        let mut operations = Operation::all_in(&document, &mut |path, reference| match options.selection.is_all() {
            true => Err(format!("`{path}` {}", unread.why(reference))),
            false => {
                self.decide(path, format!("left out, since it {}", unread.why(reference)));
                Ok(())
            }
        })?;
        naming::name(&mut operations);
        let mut views = Views::new(&document, &operations, options.purpose);
        let credential = CredentialParameter::find(server, &operations).filter(|_| options.purpose == Purpose::Binding);
        let operations = options.selection.pick(operations)?;
        operations.iter().try_for_each(|operation| unread.check(operation))?;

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
        let tool = |(operation, (name, rust_name)): (&Operation<'_>, &(String, Option<String>))| {
            let tool = self.operation(operation, name, rust_name.clone(), credential.as_ref(), &mut views);
            Ok((name.clone(), tool.map_err(|reason| format!("`{}` {reason}", operation.id))?))
        };
        Ok((operations.iter().zip(&heads).map(tool).collect::<Result<_, String>>()?, beside))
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
        let entry = json!({
            "name": name,
            "title": summary.as_ref().filter(|it| description.as_ref().is_some_and(|text| text != *it) && it.to_snake_case() != name),
            "description": description.as_ref().or(summary.as_ref()).or(of_path.as_ref()).map(|text| prose::sentence(text)),
            "annotations": {
                "readOnlyHint": operation.is_safe(),
                "destructiveHint": operation.method == "DELETE",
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
            if let Some(accept) = response.accept {
                http.entry("headers").or_insert(Value::Null)["accept"] = accept.into();
            }
            known["http"] = if http.len() == 1 { http["call"].clone() } else { http.into() };
        } else {
            known["x-http"] = present([("call", operation.call().into()), ("arguments", request.places.into())]);
        }
        known[SOURCE_KEY] = operation.id.as_str().into();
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
