//! The audit log in plain words, for the terminal and the console.

use crate::{
    engine::{ANY_REQUEST, UNKNOWN_TOOL},
    store::{AuditEntry, Limits},
};

/// Each of the operator's actions, and what is said of whoever did it.
pub const ACTIONS: [(&str, &str); 21] = [
    ("pending.approve", "approved"),
    ("pending.reject", "rejected"),
    ("pending.accept", "accepted"),
    ("pending.decline", "declined"),
    ("pending.expire", "got no approval in time for"),
    ("token.create", "made a connection"),
    ("token.limit", "changed the limits of a connection"),
    ("token.pause", "paused a connection"),
    ("token.resume", "resumed a connection"),
    ("token.revoke", "revoked a connection"),
    ("token.sign_out", "ended a sign-in"),
    ("member.add", "gave roles to a member"),
    ("member.remove", "removed a member"),
    ("account.connect", "connected their account"),
    ("account.disconnect", "disconnected their account"),
    ("switch.off", "switched agents off"),
    ("switch.on", "switched agents on"),
    ("asking.off", "stopped a client from being asked for approvals"),
    ("asking.on", "let a client be asked for approvals again"),
    ("console_key.create", "made a console key"),
    ("console_key.revoke", "revoked a console key"),
];

/// Who acted, such as "ada's agent".
pub fn who(entry: &AuditEntry) -> String {
    match (entry.channel.as_str(), entry.person.as_deref()) {
        ("mcp" | "guard", Some(person)) => format!("{person}'s agent"),
        ("mcp" | "guard", None) => "An unknown caller".to_owned(),
        ("client", _) => "The client".to_owned(),
        ("elicitation" | "card" | "page", Some(person)) => person.to_owned(),
        _ => entry.actor.clone().unwrap_or("An operator".to_owned()),
    }
}

/// What they did, to follow [`who`].
pub fn what(entry: &AuditEntry) -> String {
    let AuditEntry { tool, outcome, .. } = entry;
    if let Some(count) = entry.refusals {
        let times = if count == 1 { "once".to_owned() } else { format!("{count} times that day") };
        return match tool.as_str() {
            UNKNOWN_TOOL => format!("called a tool that does not exist, {times}"),
            ANY_REQUEST => format!("was turned away {times}: {}", why(outcome)),
            _ => format!("was refused {tool} {times}: {}", why(outcome)),
        };
    }
    if let Some((_, deed)) = ACTIONS.iter().find(|(action, _)| action == tool && entry.channel != "mcp") {
        return match (&entry.action_tool, &entry.person) {
            (Some(tool), _) => format!("{deed} {tool}"),
            _ if tool.starts_with("pending.") => format!("{deed} an action"),
            (_, Some(owner)) if !tool.starts_with("switch.") => format!("{deed} for {owner}"),
            _ => (*deed).to_owned(),
        };
    }
    match outcome.as_str() {
        "ok" => match entry.approval.as_deref() {
            Some("routine") => format!("ran {tool}, which a rule allowed as routine"),
            Some("not_asked") => format!("ran {tool}, which nobody approved"),
            Some("client_accepted") => {
                format!("ran {tool}, which its client accepted and no person is known to have approved")
            }
            _ => format!("ran {tool}"),
        },
        "accepted" => format!("sent {tool}, which the API accepted and had not yet done"),
        "partly_done" => format!("ran {tool}, which was only partly done"),
        "outcome_unknown" => format!("began {tool}, and its outcome is not known"),
        code => format!("tried {tool}, which did nothing: {}", why(code)),
    }
}

/// What a change of limits does, such as "Effects went from all to read."
pub fn change(old: &Limits, new: &Limits) -> String {
    let parts = |limits: &Limits| {
        let effects = limits.effects.as_ref().map(|all| all.iter().map(ToString::to_string).collect());
        let [effects, toolsets] = [effects, limits.toolsets.clone()].map(|names: Option<Vec<String>>| match names {
            None => "all".to_owned(),
            Some(names) if names.is_empty() => "none".to_owned(),
            Some(names) => names.join(", "),
        });
        [effects, toolsets, if limits.search { "on" } else { "off" }.to_owned()]
    };
    let pairs = ["Effects", "Toolsets", "Search"].into_iter().zip(parts(old).into_iter().zip(parts(new)));
    let changes: Vec<_> = pairs
        .filter(|(_, (was, is))| was != is)
        .map(|(what, (was, is))| format!("{what} went from {was} to {is}."))
        .collect();
    if changes.is_empty() { "Nothing changed.".to_owned() } else { changes.join(" ") }
}

pub fn why(code: &str) -> String {
    let reason = match code {
        "invalid_arguments" => "its arguments were not valid",
        "not_found" => "it named a record that is not there",
        "permission_denied" => "it has no permission",
        "tool_disabled" => "the tool is off for its connection",
        "conflict" | "changed_since_preview" => "the record had changed",
        "duplicate" => "the record exists already",
        "count_mismatch" => "its filter matched another number of records",
        "in_progress" => "the same call was still running",
        "invalid_token" | "token_expired" | "token_used" => "its confirm token was not good",
        "summary_mismatch" => "it changed the summary",
        "approval_required" => "nobody had approved it",
        "rejected" => "the action had been rejected",
        "upstream_refused" => "the service refused it",
        "rate_limited" => "it made too many calls",
        "unavailable" => "it was paused or switched off, or something was out of reach",
        other => return other.replace('_', " "),
    };
    reason.to_owned()
}
