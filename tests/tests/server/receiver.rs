//! Takes a server's webhooks.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use serde_json::Value;

use crate::{support::until, web::listener};

pub const SECRET: &str = "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIz";

/// Answers with `status`, and keeps each message's id and body.
#[derive(Clone)]
pub struct Receiver {
    pub url: String,
    pub status: Arc<Mutex<StatusCode>>,
    pub messages: Arc<Mutex<Vec<(String, Value)>>>,
}

impl Receiver {
    pub async fn start(status: StatusCode) -> Self {
        let (listener, url) = listener().await;
        let receiver = Self { url, status: Arc::new(Mutex::new(status)), messages: Arc::default() };
        let own = receiver.clone();
        let take = move |headers: HeaderMap, body: String| async move {
            let status = *own.status.lock().unwrap();
            let id = headers["webhook-id"].to_str().unwrap().to_owned();
            own.messages.lock().unwrap().push((id, serde_json::from_str(&body).unwrap()));
            status
        };
        tokio::spawn(async { axum::serve(listener, axum::Router::new().fallback(take)).await });
        receiver
    }

    pub async fn next(&self) -> (String, Value) {
        until(async || !self.messages.lock().unwrap().is_empty()).await;
        self.messages.lock().unwrap().remove(0)
    }
}
