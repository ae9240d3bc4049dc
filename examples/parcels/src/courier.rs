//! The courier's API. It knows nothing of MCP.

use std::time::Duration;

use reqwest::{Client, RequestBuilder, Response, Result, StatusCode};
use serde::Deserialize;
use serde_json::json;

/// All attempts together end within the tools' time-out.
const ATTEMPTS: u32 = 3;
const ATTEMPT_TIME: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(100);

pub struct Courier {
    client: Client,
    url: String,
    key: String,
}

#[derive(Deserialize)]
pub struct Parcel {
    pub number: String,
    pub delivered: bool,
}

impl Courier {
    pub fn new(url: &str, key: &str) -> Self {
        Self { client: Client::new(), url: url.trim_end_matches('/').to_owned(), key: key.to_owned() }
    }

    pub async fn parcel(&self, number: &str) -> Result<Option<Parcel>> {
        let response = self.send(|| self.client.get(format!("{}/parcels/{number}", self.url))).await?;
        parcel_unless(StatusCode::NOT_FOUND, response).await
    }

    /// `None` for an address that is not served. The courier prints one label for each `operation`.
    pub async fn label(&self, address: &str, operation: &str) -> Result<Option<Parcel>> {
        let (url, body) = (format!("{}/parcels", self.url), json!({"address": address}));
        let response = self.send(|| self.client.post(&url).header("Idempotency-Key", operation).json(&body)).await?;
        parcel_unless(StatusCode::UNPROCESSABLE_ENTITY, response).await
    }

    /// Only for a request that is safe to repeat.
    async fn send(&self, request: impl Fn() -> RequestBuilder) -> Result<Response> {
        let attempt = || request().bearer_auth(&self.key).timeout(ATTEMPT_TIME).send();
        for failures in 0..ATTEMPTS - 1 {
            match attempt().await {
                Ok(response) if !response.status().is_server_error() => return Ok(response),
                _ => tokio::time::sleep(FIRST_PAUSE * 2_u32.pow(failures)).await,
            }
        }
        attempt().await
    }
}

async fn parcel_unless(refusal: StatusCode, response: Response) -> Result<Option<Parcel>> {
    if response.status() == refusal { Ok(None) } else { response.error_for_status()?.json().await.map(Some) }
}
