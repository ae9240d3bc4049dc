//! Tells approvers that an action awaits them.

#[cfg_attr(not(feature = "webhook"), path = "absent.rs")]
mod sender;

use clap::{Args, builder::FalseyValueParser};
pub use sender::Webhook;

/// Neither the secret nor the URL, which may hold one too, is ever printed.
#[derive(Default, Args)]
pub struct WebhookFlags {
    /// Tell this URL of each action that awaits approval
    #[arg(long, env = "MCP_WEBHOOK_URL", value_name = "URL", hide_env_values = true)]
    pub webhook_url: Option<String>,
    /// What signs the webhook: `whsec_` and the base64 of 24 or more random bytes
    #[arg(long, env = "MCP_WEBHOOK_SECRET", value_name = "SECRET", hide_env_values = true)]
    pub webhook_secret: Option<String>,
    /// Put the action's summary and content into the webhook
    #[arg(long, env = "MCP_WEBHOOK_CONTENT", value_parser = FalseyValueParser::new())]
    pub webhook_content: bool,
}

impl std::fmt::Debug for WebhookFlags {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("WebhookFlags(..)")
    }
}
