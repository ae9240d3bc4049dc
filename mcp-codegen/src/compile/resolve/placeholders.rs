//! `{contact.id}`, for a handle whose id has only that part, is `{contact}`.

use mcp_contract::template;
use serde_json::Value;

use crate::compile::model::{Field, Kind, Server, Tool};

pub fn shorten(server: &Server, tool: &mut Tool) {
    let long_form = |field: &Field| {
        let Kind::Handle(entity) = &server.underlying(&field.ty).kind else { return None };
        let id = &server.entities.get(entity)?.id;
        (id.len() < 2).then(|| format!("{}.{}", field.name, id.first().map_or("id", |part| &part.name)))
    };
    let forms: Vec<_> =
        tool.input.fields().iter().filter_map(|it| Some((long_form(it)?, it.name.value.clone()))).collect();
    let shorten = |text: &mut String| {
        for (long, short) in &forms {
            if template::placeholders(text).any(|name| name == long) {
                *text = text.replace(&format!("{{{long}}}"), &format!("{{{short}}}"));
            }
        }
    };
    let mut values = Vec::new();
    if let Some(http) = &mut tool.http {
        let of_wait = http.wait.iter_mut().filter_map(|wait| wait.value.call.as_mut());
        of_wait.chain([&mut http.call]).for_each(|call| shorten(&mut call.value));
        let maps = [&mut http.query, &mut http.headers, &mut http.cookies].into_iter();
        values.extend(maps.flat_map(|map| &mut map.0).map(|(_, it)| it).chain(&mut http.body).map(|it| &mut it.value));
    }
    values.extend(tool.forward.iter_mut().flat_map(|it| &mut it.arguments.0).map(|(_, it)| &mut it.value));
    while let Some(value) = values.pop() {
        match value {
            Value::String(text) => shorten(text),
            Value::Array(items) => values.extend(items),
            Value::Object(fields) => values.extend(fields.values_mut()),
            _ => {}
        }
    }
}
