//! Without its feature, asking for the webhook is an error, so that no approver waits for a message in vain.

use super::WebhookFlags;
use crate::{api::Result, base::ServerError, engine::Engine};

pub enum Webhook {}

impl Webhook {
    pub fn new(flags: WebhookFlags) -> Result<Option<Self>, ServerError> {
        match flags.webhook_url.filter(|url| !url.is_empty()) {
            Some(_) => Err(ServerError("--webhook-url needs the `webhook` feature of mcp-runtime".to_owned())),
            None => Ok(None),
        }
    }

    pub async fn send_due(&self, _: &Engine) -> Result<()> {
        match *self {}
    }
}
