//! The settings that hold however a server is started. Each comes from a flag, a variable or the [`Builder`](super::Builder).

use std::{num::NonZeroU32, path::PathBuf};

use clap::{Args, Command, FromArgMatches, ValueEnum, builder::FalseyValueParser};
use mcp_contract::Bucket;

use super::{Capacity, schemas::Schemas};
use crate::{admin::webhook::WebhookFlags, base::ServerError};

#[derive(Debug, Default, Args)]
pub struct LedgerPlace {
    /// The ledger of a server without shared storage: a file or a PostgreSQL URL [default: in the user's data folder]
    #[arg(long, env = "MCP_LEDGER", value_name = "PLACE", global = true, hide_env_values = true)]
    pub ledger: Option<PathBuf>,
}

#[derive(Debug, Default, Args)]
pub struct Settings {
    #[command(flatten)]
    pub place: LedgerPlace,
    /// Servers of one name share previews and replays only if this is the same [default: with the default ledger, told by the data that it serves]
    #[arg(long, env = "MCP_INSTANCE", value_name = "NAME")]
    pub instance: Option<String>,
    /// The one tenant to serve, where an upstream cannot tell tenants apart [default: that of the oldest token]
    #[arg(long = "only-tenant", id = "only-tenant", env = "MCP_ONLY_TENANT", value_name = "NAME")]
    pub tenant: Option<String>,
    /// The folder beneath which `path` arguments must lie
    #[arg(long, env = "MCP_ROOT", value_name = "FOLDER")]
    pub root: Option<PathBuf>,
    /// Calls a minute for each connection, such as reads=600,writes=120,previews=30
    #[arg(long, env = "MCP_RATE_LIMITS", value_name = "LIMITS", value_delimiter = ',', value_parser = rate_limit)]
    pub rate_limits: Vec<(Bucket, u32)>,
    /// What the server takes at once, such as calls=256,message_bytes=4194304
    #[arg(long, env = "MCP_CAPACITY", value_name = "LIMITS")]
    pub capacity: Option<Capacity>,
    /// Ask no client to approve an action, since nobody attends this server's host
    #[arg(long, env = "MCP_UNATTENDED", value_parser = FalseyValueParser::new())]
    pub unattended: bool,
    /// The form in which input schemas are advertised; validation is the same [default: standard]
    #[arg(long, env = "MCP_SCHEMAS", value_name = "FORM", ignore_case = true)]
    pub schemas: Option<Schemas>,
    /// Send a result that has images or resources without `structuredContent` to every client, and not only to hosts that are known to need that
    #[arg(long, env = "MCP_PLAIN_BLOCKS", value_parser = FalseyValueParser::new())]
    pub plain_blocks: bool,
    /// Log the messages of unexpected errors, which can quote arguments
    #[arg(long, env = "MCP_LOG_ERROR_MESSAGES", value_parser = FalseyValueParser::new())]
    pub log_error_messages: bool,
    /// Remove audit entries after this many days [default: keep all]
    #[arg(long, env = "MCP_AUDIT_DAYS", value_name = "DAYS")]
    pub audit_days: Option<NonZeroU32>,
    /// The address at which people reach the console, for links to it [default: /console of this server]
    #[arg(long, env = "MCP_CONSOLE_URL", value_name = "URL")]
    pub console_url: Option<String>,
    #[command(flatten)]
    pub webhook: WebhookFlags,
}

impl Settings {
    /// These settings, with `others` in place of those that are not set.
    pub fn or(self, others: Self) -> Self {
        Self {
            place: LedgerPlace { ledger: self.place.ledger.or(others.place.ledger) },
            instance: self.instance.or(others.instance),
            tenant: self.tenant.or(others.tenant),
            root: self.root.or(others.root),
            rate_limits: [others.rate_limits, self.rate_limits].concat(),
            capacity: self.capacity.or(others.capacity),
            unattended: self.unattended || others.unattended,
            schemas: self.schemas.or(others.schemas),
            plain_blocks: self.plain_blocks || others.plain_blocks,
            log_error_messages: self.log_error_messages || others.log_error_messages,
            audit_days: self.audit_days.or(others.audit_days),
            console_url: self.console_url.or(others.console_url),
            webhook: WebhookFlags {
                webhook_url: self.webhook.webhook_url.or(others.webhook.webhook_url),
                webhook_secret: self.webhook.webhook_secret.or(others.webhook.webhook_secret),
                webhook_content: self.webhook.webhook_content || others.webhook.webhook_content,
            },
        }
    }

    /// The variables of the settings in which `self` overrides `others`.
    pub fn overlap(&self, others: &Self) -> impl Iterator<Item = &'static str> {
        let is_limited = |bucket| others.rate_limits.iter().any(|(other, _)| other == bucket);
        let both = [
            ("MCP_LEDGER", differ(&self.place.ledger, &others.place.ledger)),
            ("MCP_INSTANCE", differ(&self.instance, &others.instance)),
            ("MCP_ONLY_TENANT", differ(&self.tenant, &others.tenant)),
            ("MCP_ROOT", differ(&self.root, &others.root)),
            ("MCP_RATE_LIMITS", self.rate_limits.iter().any(|(bucket, _)| is_limited(bucket))),
            ("MCP_SCHEMAS", differ(&self.schemas, &others.schemas)),
            ("MCP_AUDIT_DAYS", differ(&self.audit_days, &others.audit_days)),
            ("MCP_CONSOLE_URL", differ(&self.console_url, &others.console_url)),
            ("MCP_WEBHOOK_URL", differ(&self.webhook.webhook_url, &others.webhook.webhook_url)),
            ("MCP_WEBHOOK_SECRET", differ(&self.webhook.webhook_secret, &others.webhook.webhook_secret)),
            ("MCP_CAPACITY", self.capacity.is_some() && others.capacity.is_some()),
        ];
        both.into_iter().filter(|(_, is_in_both)| *is_in_both).map(|(variable, _)| variable)
    }
}

fn differ<T: PartialEq>(one: &Option<T>, other: &Option<T>) -> bool {
    one.is_some() && other.is_some() && one != other
}

/// Reads a group of flags from their variables alone.
pub fn from_env<Flags: Args + FromArgMatches>() -> Result<Flags, ServerError> {
    let matches = Flags::augment_args(Command::new("")).try_get_matches_from([""]);
    matches.and_then(|matches| Flags::from_arg_matches(&matches)).map_err(|error| {
        let reason = error.to_string();
        let reason = reason.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        ServerError(format!("an MCP_… variable is wrong: {reason}"))
    })
}

/// The URL without its last slash. It goes into hints and headers as it is, so it must be plain.
pub fn console_url(url: &str) -> Result<String, ServerError> {
    let url = url.trim().trim_end_matches('/');
    let rest = url.strip_prefix("https://").or(url.strip_prefix("http://"));
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "-._~:/[]".contains(character);
    match rest.is_some_and(|rest| rest.contains('/') && !rest.starts_with('/') && rest.chars().all(is_plain)) {
        true => Ok(url.to_owned()),
        false => Err(ServerError(format!("the console's URL {url:?} is not one such as https://example.com/console"))),
    }
}

fn rate_limit(text: &str) -> Result<(Bucket, u32), &'static str> {
    let parsed = text
        .split_once('=')
        .and_then(|(bucket, calls)| Bucket::from_str(bucket.trim(), true).ok().zip(calls.trim().parse().ok()));
    parsed.ok_or("write reads=N, writes=N or previews=N")
}
