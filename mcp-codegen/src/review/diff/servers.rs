//! The settings of a server as a whole. A new server is compared with none.

use serde_json::{Value, json};

use super::{
    bindings,
    change::{Changes, risky_if},
    steering::{Renames, Steps},
    unknown,
    verdicts::{self, Purpose},
    words,
};
use crate::{
    compile::model::{
        Name, Server,
        Severity::{Breaking, Risky, Safe},
        Type,
    },
    compile::text::quoted,
    emit,
    rules::changes::Rule,
};

pub fn compare(old: Option<&Server>, new: &Server, renames: &Renames, changes: &mut Changes<'_>) {
    let mut text = |topic, of: fn(&Server) -> &Option<Name>| {
        words::compare_written(topic, [old.and_then(|old| of(old).as_ref()), of(new).as_ref()], changes);
    };
    text("its title", |server| &server.title);
    text("its description", |server| &server.description);
    text("the text of its instructions", |server| &server.instructions);

    let manifests = [old, Some(new)].map(|server| server.map_or(Value::Null, |server| json!(emit::manifest(server))));
    for (key, span) in [("url", new.url.as_ref().map(|url| url.span)), ("registry", None), ("icons", None)] {
        changes.within(None, span.unwrap_or(new.name.span), |changes| {
            let values = manifests.each_ref().map(|it| &it[key]);
            unknown::report(&format!("its `{key}`"), values, Rule::AddressChanged, changes);
        });
    }
    bindings::compare_servers(manifests.each_ref(), changes);
    unknown::compare(manifests.each_ref(), unknown::MANIFEST, &mut Vec::new(), changes);

    let [was, is] =
        [old, Some(new)].map(|it| Type::object(it.map(|it| it.env.clone()).unwrap_or_default(), new.name.span));
    verdicts::compare_types(Purpose::Settings, "setting", [(old.unwrap_or(new), &was), (new, &is)], changes);
    let ignored = old.map_or(&[][..], |old| &old.ignore_arguments);
    for key in ignored.iter().filter(|key| !new.ignore_arguments.contains(key)) {
        let message = format!("the argument `{key}` is no longer ignored, and so refused");
        changes.add(Breaking, Rule::ArgumentRemoved, message);
    }
    // A write that is sent an ignored `dry_run` would run.
    for key in new.ignore_arguments.iter().filter(|key| !ignored.contains(key)) {
        changes.add(
            risky_if(new.records_calls()),
            Rule::ArgumentAdded,
            format!("every tool now takes and ignores `{key}`"),
        );
    }
    if let Some(old) = old {
        limits(old, new, changes);
        permissions(old, new, changes);
        roles(old, new, changes);
        entities(old, &Steps { server: new, renames }, changes);
    }
}

fn limits(old: &Server, new: &Server, changes: &mut Changes<'_>) {
    for ((bucket, was), is) in old.rate_limits.iter().zip(new.rate_limits.values()).filter(|((_, was), is)| was != is) {
        let message = format!("the limit on {bucket} went from {was} to {is} a minute");
        changes.add(risky_if(is > was), Rule::RateLimitChanged, message);
    }
    if old.search != new.search {
        let message = format!("search is now {}", if new.search { "on" } else { "off" });
        changes.add(risky_if(new.search), Rule::SearchChanged, message);
    }
    if old.lean != new.lean {
        changes.add(Safe, Rule::LeanChanged, if new.lean { "it is now lean" } else { "it is no longer lean" });
    }
    if old.page_size != new.page_size {
        let message = format!("the pages of its lists went from {} to {} entries", old.page_size, new.page_size);
        changes.add(Safe, Rule::CacheChanged, message);
    }
    if old.cache != new.cache {
        let message = format!("clients may keep its lists for {:?}, and could for {:?}", new.cache, old.cache);
        changes.add(Safe, Rule::CacheChanged, message);
    }
}

fn permissions(old: &Server, new: &Server, changes: &mut Changes<'_>) {
    for name in old.permissions.keys().filter(|name| !new.permissions.contains_key(*name)) {
        changes.add(Safe, Rule::PermissionDeclared, format!("the permission `{name}` is removed"));
    }
    for (name, meaning) in &new.permissions {
        let Some(before) = old.permissions.get(name) else {
            let change = changes.add(Safe, Rule::PermissionDeclared, format!("the permission `{name}` is new"));
            change.at(Some(meaning.span)).after = Some(meaning.value.clone());
            continue;
        };
        let change =
            words::compare_written(&format!("the meaning of `{name}`"), [Some(before), Some(meaning)], changes);
        change.into_iter().filter(|change| change.is_risky).for_each(|change| change.rule = Rule::PermissionRedefined);
    }
}

fn roles(old: &Server, new: &Server, changes: &mut Changes<'_>) {
    if old.roles.is_empty() != new.roles.is_empty() {
        match new.roles.is_empty() {
            true => changes.add(Risky, Rule::RoleWidened, "it has no roles any more, so nobody needs to be a member"),
            false => changes.add(Breaking, Rule::RoleNarrowed, "it now has roles, so only members get in"),
        };
        return;
    }
    for name in old.roles.keys().filter(|name| !new.roles.contains_key(*name)) {
        changes.add(Breaking, Rule::RoleNarrowed, format!("the role `{name}` is removed"));
    }
    for (name, held) in &new.roles {
        let had = old.roles.get(name).map(|had| had.value.clone()).unwrap_or_default();
        let (gained, lost) = (quoted(held.difference(&had)), quoted(had.difference(held)));
        if !gained.is_empty() {
            let how = if old.roles.contains_key(name) { "gains" } else { "is new, and has" };
            changes.add(Risky, Rule::RoleWidened, format!("the role `{name}` {how} {gained}")).at(Some(held.span));
        }
        if !lost.is_empty() {
            changes.add(Breaking, Rule::RoleNarrowed, format!("the role `{name}` loses {lost}")).at(Some(held.span));
        }
    }
}

fn entities(old: &Server, steps: &Steps<'_>, changes: &mut Changes<'_>) {
    for (name, after) in &steps.server.entities {
        let Some(before) = old.entities.get(name) else { continue };
        let descriptions = [before, after].map(|entity| entity.description.as_ref());
        words::compare_written(&format!("the description of `{name}`"), descriptions, changes);
        let ids = [before, after].map(|entity| json!(emit::id_parts(entity)));
        unknown::report(&format!("what a handle of `{name}` is made of"), ids.each_ref(), Rule::HandleChanged, changes);
        steps.compare_tools(&format!("the `find` of `{name}`"), [before, after].map(|it| it.find.as_ref()), changes);
    }
}
