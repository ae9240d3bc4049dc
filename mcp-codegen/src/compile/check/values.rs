//! Defaults and examples must be values that a call could carry.

use mcp_contract::{Bytes, Code, Money, parse_time, schema::validator};
use serde_json::Value;

use crate::compile::{
    diagnostic::Diagnostics,
    model::{
        Kind, Server, Tool, Type,
        schema::{self, Use},
    },
};

pub fn check(server: &Server, diagnostics: &mut Diagnostics) {
    for field in super::all_field_lists(server).into_iter().flatten() {
        let Some(default) = field.default.as_ref().filter(|default| default.span != field.name.span) else { continue };
        for fault in faults(server, &field.ty, default, Use::Input) {
            let diagnostic =
                diagnostics.error("bad-default", default.span, format!("this default does not fit: {fault}"));
            if default.is_null() {
                diagnostic.help("write `optional: true` instead, or add `nullable: true`");
            }
        }
    }
    for tool in server.tools.values() {
        check_examples(server, tool, diagnostics);
    }
}

fn check_examples(server: &Server, tool: &Tool, diagnostics: &mut Diagnostics) {
    for example in &tool.examples {
        let codes = || server.errors_of(tool).map(|error| error.code.as_str()).chain(Code::BUILT_IN.iter().copied());
        match &example.error {
            Some(code) if **code == "invalid_arguments" => continue,
            Some(code) if !codes().any(|known| known == **code) => {
                diagnostics.unknown("error of this tool", code, codes())
            }
            _ => {}
        }
        let span = example.arguments.span;
        let mut arguments = example.arguments.value.clone();
        arguments.retain(|name, _| {
            let is_known = tool.argument(name).is_some();
            if !is_known {
                diagnostics.unknown("argument", &span.on(name.clone()), tool.argument_names());
            }
            is_known
        });
        for fault in faults(server, &tool.input, &arguments.into(), Use::Example) {
            diagnostics.error("bad-example", span, format!("this example does not fit: {fault}"));
        }
        let (Some(result), Kind::Object { fields, .. }) = (&example.result, &tool.result.kind) else { continue };
        let known = || fields.iter().map(|field| field.name.as_str());
        let given = result.as_object().into_iter().flat_map(|result| result.keys());
        for name in given.filter(|name| !known().any(|known| known == *name)) {
            diagnostics.unknown("result field", &result.span.on(name.clone()), known());
        }
    }
}

/// Why `value` is not of type `ty`.
pub fn faults(server: &Server, ty: &Type, value: &Value, usage: Use) -> Vec<String> {
    let mut faults: Vec<_> = match validator(schema::of(server, ty, usage)) {
        Ok(validator) => validator.iter_errors(value).map(|error| at(error.instance_path().as_str(), &error)).collect(),
        Err(error) => vec![error],
    };
    parse_strings(server, ty, value, "", &mut faults);
    faults
}

/// Times, amounts and bytes are plain strings to a schema.
fn parse_strings(server: &Server, ty: &Type, value: &Value, pointer: &str, faults: &mut Vec<String>) {
    match (&server.underlying(ty).kind, value) {
        (Kind::Time, Value::String(text)) => faults.extend(parse_time(text).err().map(|error| at(pointer, error))),
        (Kind::Money(amounts), Value::String(text)) => {
            let checked = text.parse::<Money>().map_err(|error| error.to_string()).and_then(|it| amounts.check(it));
            faults.extend(checked.err().map(|error| at(pointer, error)))
        }
        (Kind::Bytes { most }, Value::String(text)) => {
            faults.extend(Bytes::decode(text, *most as usize).err().map(|error| at(pointer, error)))
        }
        (Kind::Array(item), Value::Array(items)) => {
            for (index, value) in items.iter().enumerate() {
                parse_strings(server, item, value, &format!("{pointer}/{index}"), faults);
            }
        }
        (Kind::Object { fields, rest }, Value::Object(object)) => {
            for (name, value) in object {
                if let Some(ty) =
                    fields.iter().find(|field| *field.name == *name).map(|field| &field.ty).or(rest.as_deref())
                {
                    parse_strings(server, ty, value, &format!("{pointer}/{name}"), faults);
                }
            }
        }
        _ => {}
    }
}

fn at(pointer: &str, fault: impl std::fmt::Display) -> String {
    match pointer.strip_prefix('/') {
        Some(path) => format!("at `{}`, {fault}", path.replace('/', ".")),
        None => fault.to_string(),
    }
}
