//! Secrets on their way through a model or a client.

use mcp_contract::template;

use super::{
    DENIED, Findings, Rule, WARNING,
    language::{self, List},
    sites::{FieldSite, Holder, Sites},
};
use crate::compile::{credentials, model::Kind};

pub const RULES: &[Rule] = &[
    Rule {
        id: "secret-argument",
        reason: "An argument passes through the model's context and the client's logs, and a pending action stores it.",
        remedy: "give the secret to the server as a setting, or keep it in the actor; if the caller must send it, make it `secret`",
        bad: "tools:\n  list_orders:\n    effect: read\n    input: {api_key: string}",
        good: "tools:\n  list_orders:\n    effect: read",
        check: secret,
        ..WARNING
    },
    Rule {
        id: "secret-in-command",
        reason: "Every user of the machine can read a program's arguments in the list of processes, and a spec is committed.",
        remedy: "pass it in the upstream's `env`, if the program can read it there",
        bad: "env: {FILES_KEY: secret}\nupstreams:\n  files: {command: [files, '--key={FILES_KEY}']}\ntools:\n  list_files: {effect: read, forward: list}",
        good: "env: {FILES_KEY: secret}\nupstreams:\n  files: {command: [files], env: {KEY: '{FILES_KEY}'}}\ntools:\n  list_files: {effect: read, forward: list}",
        check: secret_in_command,
        ..WARNING
    },
    Rule {
        id: "secret-in-form",
        reason: "A form passes through the client, and the protocol forbids asking for a credential in one.",
        remedy: "have the person enter it on your own site",
        bad: "forms:\n  Login: {message: Sign in., fields: {password: string}}",
        good: "forms:\n  Greeting: {message: Who is there?, fields: {name: string}}",
        check: secret_in_form,
        ..DENIED
    },
    Rule {
        id: "secret-in-result",
        reason: "A result stays in the model's context, the client's logs and the ledger. Planted text can have a model send it on.",
        remedy: "leave it out, or return only a part such as the last digits; make a new credential `secret`, which is shown once",
        bad: "tools:\n  get_profile:\n    effect: read\n    output: {name: string, password_hash: string}",
        good: "tools:\n  get_profile:\n    effect: read\n    output: {name: string, has_password: boolean}",
        check: secret_in_result,
        ..WARNING
    },
];

fn is_named(site: &FieldSite<'_>, list: List) -> bool {
    language::all().iter().any(|language| match language.has_spaces {
        true => site.ends_with(list(language)),
        false => !site.name().is_ascii() && list(language).iter().any(|ending| site.words.concat().ends_with(ending)),
    })
}

fn is_credential(site: &FieldSite<'_>) -> bool {
    is_named(site, |language| &language.secrets) || site.words == ["token"]
}

fn is_secret(site: &FieldSite<'_>) -> bool {
    matches!(site.ty.kind, Kind::String) && is_credential(site)
}

fn secret(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for (_, site) in sites.arguments().filter(|(_, site)| is_secret(site)) {
        findings.add(&site.scope, site.name().span, format!("`{}` looks like a secret", site.name()));
    }
}

fn secret_in_command(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    let is_secret =
        |name: &str| sites.server.env.iter().any(|it| *it.name == name && matches!(it.ty.kind, Kind::Secret));
    for command in sites.server.upstreams.values().map(|upstream| &upstream.command) {
        let written = credentials::in_command(&Vec::from_iter(command.iter().map(|word| word.as_str())));
        for (index, word) in command.iter().enumerate() {
            let is_written = written.iter().any(|(at, ..)| *at == index) && !word.contains('{');
            if is_written || template::placeholders(word).any(is_secret) {
                findings.add(&[], word.span, "this argument holds a secret");
            }
        }
    }
}

fn secret_in_form(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for site in sites.fields.iter().filter(|site| matches!(site.holder, Holder::Form(_)) && is_secret(site)) {
        findings.add(&site.scope, site.name().span, format!("`{}` asks for a secret", site.name()));
    }
}

fn secret_in_result(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for site in sites.fields.iter().filter(|site| !matches!(site.holder, Holder::Input(_) | Holder::Form(_))) {
        let holds = |is_kind: fn(&Kind) -> bool| site.types(sites.server).iter().any(|ty| is_kind(&ty.kind));
        let is_text = || holds(|kind| matches!(kind, Kind::String | Kind::Json | Kind::Untrusted { .. }));
        let is_number = || holds(|kind| matches!(kind, Kind::Integer));
        if is_credential(site) && is_text()
            || is_named(site, |language| &language.sensitive) && (is_text() || is_number())
        {
            let message = format!("`{}` looks like a secret, and is returned", site.name());
            findings.add(&site.scope, site.name().span, message);
        }
    }
}
