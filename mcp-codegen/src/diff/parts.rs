//! What a resource, prompt or tool takes from the rest of the protocol.

use std::collections::BTreeSet;

use super::{
    Changes,
    Severity::{Breaking, Risky, Safe},
    WORDING, surface,
};
use crate::model::{Feature, HEADER, Part, Server, Tool, Type, schema::Use};

pub fn compare([(old_server, old), (new_server, new)]: [(&Server, &Tool); 2], changes: &mut Changes<'_>) {
    addresses(&old.part, &new.part, changes);
    if old.text.as_deref() != new.text.as_deref() {
        // A model obeys a prompt.
        let (severity, rule) =
            if matches!(new.part, Part::Prompt) { (Risky, "prompt-changed") } else { (Safe, WORDING) };
        changes.add(severity, rule, "its text changed");
    }
    if old.task.is_some() != new.task.is_some() {
        let message = format!("it is {} a task", if new.task.is_some() { "now" } else { "no longer" });
        changes.add(Safe, "task-changed", message);
    }
    let mut sets = |rule, severity, says: &str, of: fn(&Tool) -> BTreeSet<String>| {
        let (was, is) = (of(old), of(new));
        is.difference(&was).for_each(|it| _ = changes.add(severity, rule, format!("it now {says} {it}")));
        was.difference(&is).for_each(|it| _ = changes.add(Safe, rule, format!("it no longer {says} {it}")));
    };
    sets("capability-changed", Breaking, "needs a client that offers", capabilities);
    sets("form-changed", Risky, "asks for", |tool| tool.asks.iter().map(|form| format!("`{form}`")).collect());
    sets("blocks-changed", Risky, "adds blocks of", |tool| tool.blocks.iter().map(ToString::to_string).collect());
    sets("header-changed", Risky, "shows proxies", headers);
    sets("completion-changed", Safe, "completes", |tool| {
        tool.complete.iter().map(|name| format!("`{name}`")).collect()
    });
    sets("logging-changed", Risky, "uses", |tool| features(tool).filter(|feature| feature == "logging").collect());

    for name in new.asks.iter().filter(|name| old.asks.iter().any(|known| **known == ***name)) {
        let [was, is] = [old_server, new_server].map(|server| {
            let form = &server.forms[name.as_str()];
            (form.message.as_str(), surface::marked(server, &Type::object(form.fields.clone(), name.span), Use::Input))
        });
        if was != is {
            changes.add(Risky, "form-changed", format!("its form `{name}` asks something else"));
        }
    }
}

fn addresses(old: &Part, new: &Part, changes: &mut Changes<'_>) {
    let (
        Part::Resource { uri: old_uri, mime_type: old_type, subscribe: could, cache: old_cache },
        Part::Resource { uri, mime_type, subscribe, cache },
    ) = (old, new)
    else {
        if old.word() != new.word() {
            changes.add(Breaking, "tool-removed", format!("it was a {}, and is now a {}", old.word(), new.word()));
        }
        return;
    };
    if **old_uri != **uri {
        changes.add(Breaking, "uri-changed", format!("it moved from `{old_uri}` to `{uri}`"));
    }
    if old_type != mime_type {
        changes.add(Breaking, "result-widened", format!("it went from `{old_type}` to `{mime_type}`"));
    }
    if could != subscribe {
        let (severity, can) = if *subscribe { (Safe, "now") } else { (Breaking, "no longer") };
        changes.add(severity, "subscription-changed", format!("clients can {can} subscribe to it"));
    }
    if old_cache != cache {
        changes.add(Safe, "cache-changed", format!("clients may now keep it for {:?}", cache.unwrap_or_default()));
    }
}

fn features(tool: &Tool) -> impl Iterator<Item = String> {
    tool.uses.iter().map(ToString::to_string)
}

fn capabilities(tool: &Tool) -> BTreeSet<String> {
    let needed = features(tool).filter(|feature| *feature != Feature::Logging.to_string());
    needed.chain(tool.asks.first().map(|_| "elicitation".to_owned())).collect()
}

fn headers(tool: &Tool) -> BTreeSet<String> {
    let fields = tool.input.fields().iter();
    fields.filter_map(|field| Some(format!("`{}` as {}", field.name, field.ty.keywords.get(HEADER)?))).collect()
}
