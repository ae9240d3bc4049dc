//! What a resource, prompt or tool takes from the rest of the protocol.

use std::collections::BTreeSet;

use super::{
    change::{Changes, risky_if},
    verdicts::{self, Purpose},
    words,
};
use crate::{
    compile::model::{
        Feature, HEADER, Part, Server,
        Severity::{Breaking, Risky, Safe},
        Tool, Type,
    },
    rules::changes::Rule,
};

pub fn compare([(old_server, old), (new_server, new)]: [(&Server, &Tool); 2], changes: &mut Changes<'_>) {
    addresses(&old.part, &new.part, changes);
    if old.pinned != new.pinned {
        let message = format!("it is {} pinned", if new.pinned { "now" } else { "no longer" });
        changes.add(Safe, Rule::SearchChanged, message);
    }
    if !old.requests.iter().map(|it| &it.value).eq(new.requests.iter().map(|it| &it.value)) {
        changes.add(Safe, Rule::SearchChanged, "its `requests` changed");
    }
    if old.task.is_some() != new.task.is_some() {
        let message = format!("it is {} a task", if new.task.is_some() { "now" } else { "no longer" });
        changes.add(Safe, Rule::TaskChanged, message);
    }
    let mut sets = |rule, severity, says: &str, of: fn(&Tool) -> BTreeSet<String>| {
        let (was, is) = (of(old), of(new));
        for it in is.difference(&was) {
            // A form has a finding of its own. Sampling and roots have only this one.
            changes.add(severity, rule, format!("it now {says} {it}")).is_risky = it != "elicitation";
        }
        let severity = risky_if(rule == Rule::FormChanged && new.writes());
        was.difference(&is).for_each(|it| _ = changes.add(severity, rule, format!("it no longer {says} {it}")));
    };
    sets(Rule::CapabilityChanged, Breaking, "needs a client that offers", capabilities);
    sets(Rule::FormChanged, Risky, "asks for", |tool| tool.asks.iter().map(|form| format!("`{form}`")).collect());
    sets(Rule::BlocksChanged, Risky, "adds blocks of", |tool| tool.blocks.iter().map(ToString::to_string).collect());
    sets(Rule::HeaderChanged, Risky, "shows proxies", headers);
    sets(Rule::CompletionChanged, Risky, "completes", |tool| {
        tool.complete.iter().map(|name| format!("`{name}`")).collect()
    });
    sets(Rule::LoggingChanged, Risky, "uses", |tool| features(tool).filter(|feature| feature == "logging").collect());

    for name in &new.asks {
        let form = &new_server.forms[name.as_str()];
        let before = old.asks.iter().find(|known| ***known == **name).map(|_| &old_server.forms[name.as_str()]);
        changes.within(Some(name), form.name.span, |changes| {
            let messages = [before.map(|before| &before.message), Some(&form.message)];
            words::compare_written(&format!("the message of the form `{name}`"), messages, changes);
            let [was, is] = [before, Some(form)]
                .map(|it| Type::object(it.map(|it| it.fields.clone()).unwrap_or_default(), name.span));
            let types = [(old_server, &was), (new_server, &is)];
            verdicts::compare_types(Purpose::Form, &format!("`{name}` field"), types, changes);
        });
    }
}

fn addresses(old: &Part, new: &Part, changes: &mut Changes<'_>) {
    let (
        Part::Resource { uri: old_uri, mime_type: old_type, subscribe: could, cache: old_cache },
        Part::Resource { uri, mime_type, subscribe, cache },
    ) = (old, new)
    else {
        if old.word() != new.word() {
            let message = format!("it was a {}, and is now a {}", old.word(), new.word());
            changes.add(Breaking, Rule::ToolRemoved, message).is_risky = true;
        }
        return;
    };
    if **old_uri != **uri {
        let reaches_further = uri.matches("{+").count() > old_uri.matches("{+").count();
        changes.add(Breaking, Rule::UriChanged, format!("it moved from `{old_uri}` to `{uri}`")).is_risky =
            reaches_further;
    }
    if old_type != mime_type {
        changes.add(Breaking, Rule::ResultWidened, format!("it went from `{old_type}` to `{mime_type}`")).is_risky =
            true;
    }
    if could != subscribe {
        let (severity, can) = if *subscribe { (Safe, "now") } else { (Breaking, "no longer") };
        changes.add(severity, Rule::SubscriptionChanged, format!("clients can {can} subscribe to it"));
    }
    if old_cache != cache {
        let [was, is] = [old_cache, cache].map(|kept| kept.unwrap_or_default());
        changes.add(Safe, Rule::CacheChanged, format!("clients may keep it for {is:?}, and could for {was:?}"));
    }
}

fn features(tool: &Tool) -> impl Iterator<Item = String> {
    tool.uses.iter().map(ToString::to_string)
}

fn capabilities(tool: &Tool) -> BTreeSet<String> {
    let needed = features(tool).filter(|feature| *feature != Feature::Logging.to_string());
    needed.chain(tool.asks.first().map(|_| "elicitation".to_owned())).collect()
}

pub fn headers(tool: &Tool) -> BTreeSet<String> {
    let fields = tool.input.fields().iter();
    fields.filter_map(|field| Some(format!("`{}` as {}", field.name, field.ty.keywords.get(HEADER)?))).collect()
}
