//! Signs and sends the webhook, as <https://www.standardwebhooks.com> describes.

use std::time::Duration;

use base64::{Engine as _, prelude::BASE64_STANDARD as BASE64};
use futures_util::future::join_all;
use hmac::{Hmac, KeyInit, Mac};
use reqwest::{Client, Url};
use serde_json::json;
use sha2::Sha256;

use super::WebhookFlags;
use crate::{
    admin::operator::shown,
    api::Result,
    base::{MINUTE, ServerError, web},
    engine::{Engine, link},
    store::{self, PendingAction},
};

const TIMEOUT: Duration = Duration::from_secs(10);
const AT_ONCE: i64 = 8;

/// The pause after a try doubles from the first of these up to the second. Tries end when the action does.
const FIRST_PAUSE: i64 = 5000;
const LONGEST_PAUSE: i64 = 10 * MINUTE;

/// The standard's own minimum.
const MIN_SECRET_BYTES: usize = 24;

pub struct Webhook {
    url: Url,
    key: Hmac<Sha256>,
    has_content: bool,
    client: Client,
}

impl Webhook {
    pub fn new(flags: WebhookFlags) -> Result<Option<Self>, ServerError> {
        let Some(url) = flags.webhook_url.filter(|url| !url.is_empty()) else { return Ok(None) };
        let url = url.trim().parse::<Url>().ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| ServerError("the webhook's URL must begin with https:// or http://".to_owned()))?;
        let secret = flags.webhook_secret.and_then(|it| BASE64.decode(it.trim().trim_start_matches("whsec_")).ok());
        let key =
            secret.filter(|secret| secret.len() >= MIN_SECRET_BYTES).and_then(|it| Hmac::new_from_slice(&it).ok());
        let reason = "the webhook needs MCP_WEBHOOK_SECRET; make one with: echo whsec_$(openssl rand -base64 32)";
        let key = key.ok_or_else(|| ServerError(reason.to_owned()))?;
        let client = web::client_for(&url).timeout(TIMEOUT).build();
        let client = client.map_err(|error| ServerError(format!("cannot send the webhook: {}", web::reason(error))))?;
        Ok(Some(Self { url, key, has_content: flags.webhook_content, client }))
    }

    /// Sends the messages that are due, a few side by side.
    pub async fn send_due(&self, engine: &Engine) -> Result<()> {
        let Ok(ledger) = engine.deps.ledger() else { return Ok(()) };
        let send = async |(action, tries): (PendingAction, i64)| -> Result<()> {
            let pause = (FIRST_PAUSE << tries.min(10)).min(LONGEST_PAUSE);
            if !store::webhooks::begin(ledger, &action, tries, pause).await? {
                return Ok(());
            }
            let (link, tenant) = (link(&engine.deps, &action).await?, action.tenant.clone());
            let action = shown::action(action);
            match self.post(engine, &action, link).await {
                Ok(()) => store::webhooks::end(ledger, &tenant, &action.id).await?,
                Err(reason) => {
                    tracing::warn!(action = action.id, reason, "the webhook was not taken, and will be sent again")
                }
            }
            Ok(())
        };
        loop {
            let due = store::webhooks::due(ledger, AT_ONCE).await?;
            if due.is_empty() {
                return Ok(());
            }
            join_all(due.into_iter().map(send)).await.into_iter().collect::<Result<()>>()?;
        }
    }

    /// The error says why the receiver did not take it, without its URL.
    async fn post(&self, engine: &Engine, action: &PendingAction, link: Option<String>) -> Result<(), String> {
        let PendingAction { id, tenant, person, tool, expires, created, .. } = action;
        let server = &engine.deps.registry.manifest.name;
        let mut data = json!({"server": server, "action": id, "tenant": tenant, "person": person, "tool": tool, "expires": expires, "url": link});
        if self.has_content {
            (data["summary"], data["content"]) = (action.summary.as_str().into(), action.content.clone());
        }
        let body = json!({"type": "approval.requested", "timestamp": created, "data": data}).to_string();
        let (id, now) = (format!("msg_{id}"), engine.deps.clock.now().as_second());
        let signature = self.key.clone().chain_update(format!("{id}.{now}.{body}")).finalize().into_bytes();
        let request = self.client.post(self.url.clone()).header("content-type", "application/json");
        let request = request.header("webhook-id", id).header("webhook-timestamp", now);
        let request = request.header("webhook-signature", format!("v1,{}", BASE64.encode(signature)));
        let status = request.body(body).send().await.map_err(web::reason)?.status();
        status.is_success().then_some(()).ok_or_else(|| format!("http status: {}", status.as_u16()))
    }
}
