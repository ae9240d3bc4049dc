//! What an operation seems to do, where its words say more than its method.

use super::{naming::snake_case, operation::Operation};

/// As the last step of a path or the last word of a name, these are verbs.
const ACTS: &[&str] = &[
    "exec",
    "execute",
    "invoke",
    "trigger",
    "restart",
    "reboot",
    "shutdown",
    "kill",
    "attach",
    "portforward",
    "proxy",
    "send",
    "reset",
    "revoke",
    "cancel",
    "logout",
    "unsubscribe",
    "approve",
    "activate",
    "deactivate",
    "enable",
    "disable",
];

/// These are often nouns too, so they count only as a first word.
const MAY_ACT: &[&str] = &[
    "run", "start", "stop", "connect", "create", "add", "update", "set", "refresh", "sync", "flush", "rotate",
    "publish", "submit",
];

const DELETES: &[&str] = &["delete", "remove", "purge", "destroy", "erase", "truncate", "wipe"];
const SEARCHES: &[&str] = &["search", "query", "find", "lookup", "list", "get", "count", "fetch"];

pub enum Guess {
    Read,
    /// A GET that does something.
    Runs,
    /// A POST that may only read.
    Searches,
    Deletes,
    Writes,
}

pub fn guess(operation: &Operation<'_>) -> Guess {
    let words = |text: &str| snake_case(text).split('_').map(str::to_owned).collect::<Vec<_>>();
    let (name, summary) = (words(&operation.name), words(operation.written["summary"].as_str().unwrap_or_default()));
    // Google writes an action as `:batchDelete`.
    let step = operation.path.trim_end_matches('/').rsplit(['/', ':']).next().filter(|it| !it.contains('{'));
    let step = words(step.unwrap_or_default().trim_end_matches(".json").rsplit('.').next().unwrap_or_default());
    let is_among = |word: &String, verbs: &[&str]| verbs.contains(&word.as_str());
    let begins = |verbs: &[&str]| {
        let told = summary[0].strip_suffix('s').filter(|_| summary.len() > 2).unwrap_or(&summary[0]).to_owned();
        is_among(&name[0], verbs) || is_among(&told, verbs) && !is_among(&name[0], SEARCHES)
    };
    let only_looks = name.iter().any(|word| is_among(word, SEARCHES));
    // A name such as `get_pod_exec` may be a framework's, so a path that ends in a verb outweighs it.
    let ends = |verbs: &[&str]| {
        matches!(&step[..], [word] if is_among(word, verbs) && name[0] != "list")
            || !only_looks && name.last().is_some_and(|it| is_among(it, verbs))
    };
    let takes_command =
        operation.parameters().iter().any(|it| ["command", "cmd"].iter().any(|name| it["name"] == *name));
    let names_delete =
        !name.iter().any(|word| word == "create") && step.iter().chain(&name).any(|it| is_among(it, DELETES));
    match (operation.method, operation.is_safe()) {
        ("DELETE" | "PURGE", _) => Guess::Deletes,
        _ if begins(DELETES) || ends(DELETES) => Guess::Deletes,
        (_, true) if begins(ACTS) || begins(MAY_ACT) || ends(ACTS) || takes_command && !only_looks => Guess::Runs,
        (_, true) => Guess::Read,
        _ if names_delete => Guess::Deletes,
        ("POST" | "SEARCH" | "REPORT", _)
            if !begins(MAY_ACT) && (begins(SEARCHES) || step.iter().any(|it| is_among(it, &SEARCHES[..4]))) =>
        {
            Guess::Searches
        }
        _ => Guess::Writes,
    }
}
