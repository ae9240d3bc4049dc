//! What a client can show a person, and when a handler may ask it anything.

use crate::compile::{
    diagnostic::Diagnostics,
    model::{Effect, Feature, Kind, Server, Type},
};

pub fn check(server: &Server, diagnostics: &mut Diagnostics) {
    for field in server.forms.values().flat_map(|form| &form.fields).filter(|field| !can_be_shown(server, &field.ty)) {
        let help = "a form has strings, numbers, booleans, dates, enums and arrays of an enum, with lengths, `minimum`, \
                    `maximum`, and the formats `email`, `uri`, `date` and `date-time`";
        diagnostics.error("misplaced-type", field.ty.span, format!("clients cannot show `{}`", field.name)).help(help);
    }
    for tool in server.tools.values() {
        for form in tool.asks.iter().filter(|form| !server.forms.contains_key(form.as_str())) {
            diagnostics.unknown("form", form, server.forms.keys());
        }
        let runs_once = tool.approval.is_none() && (tool.effect != Effect::Read || tool.task.is_some());
        for feature in tool.uses.iter().filter(|feature| runs_once && feature.value != Feature::Logging) {
            let message = format!("`{feature}` would run the handler of `{}` twice", tool.name);
            diagnostics.error("effect-mismatch", feature.span, message).help("use it in a read, or in a first step");
        }
    }
}

fn can_be_shown(server: &Server, written: &Type) -> bool {
    let ty = server.underlying(written);
    let keywords: &[&str] = match &ty.kind {
        Kind::String => &["minLength", "maxLength", "format"],
        Kind::Integer | Kind::Number => &["minimum", "maximum"],
        Kind::Boolean | Kind::Date | Kind::Enum(_) => &[],
        Kind::Array(item) if matches!(server.underlying(item).kind, Kind::Enum(_)) => &["minItems", "maxItems"],
        // A raw schema is the way to choices with titles.
        Kind::Json => return ty.keywords.get("type").is_some_and(|kind| kind.is_string() && kind != "object"),
        _ => return false,
    };
    let format = ty.keywords.get("format").and_then(|format| format.as_str());
    !written.nullable
        && ty.keywords.keys().all(|keyword| keyword == "title" || keywords.contains(&keyword.as_str()))
        && format.is_none_or(|format| ["email", "uri", "date", "date-time"].contains(&format))
}
