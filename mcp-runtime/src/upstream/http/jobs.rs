//! Waits for the job that a write has started, where its binding says how.

use std::time::Duration;

use mcp_contract::{Binding, Code, Style, Wait};
use reqwest::{Method, StatusCode, Url, header};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::{
    client::{Api, Intent, Response, Sender, retry_after},
    outcome,
    request::{Body, Request},
    styles,
};
use crate::{
    api::{Error, Refusal, Result},
    upstream::values::{Values, at, fill_text},
};

const FIRST_PAUSE: Duration = Duration::from_millis(25);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// The end of a call's time is kept for reading the record again.
const MARGIN: Duration = Duration::from_millis(500);

pub enum Progress {
    /// With the response that says so.
    Done(Response),
    /// With the write's own response.
    Pending(Response),
}

pub struct Job<'a> {
    pub api: &'a Api,
    pub binding: &'a Binding,
    pub values: &'a Values<'a>,
    pub sender: Sender<'a>,
}

impl Job<'_> {
    /// A job that cannot be looked at, or that outlasts the call's time, stays pending.
    pub async fn follow(&self, write: Request, first: Response) -> Result<Progress> {
        let is_accepted = first.status == StatusCode::ACCEPTED;
        // An API may also name its job in a 200, which only a binding that knows where to look can tell.
        let wait = self.binding.wait.as_ref().filter(|wait| is_accepted || wait.path.is_some());
        let Some((wait, url)) = wait.and_then(|wait| Some((wait, self.address(wait, &first)?))) else {
            return Ok(if is_accepted { Progress::Pending(first) } else { Progress::Done(first) });
        };
        let headers = write.headers.into_iter().filter(|(name, _)| name != "if-match").collect();
        let request = Request { method: Method::GET, url, headers, body: Body::None, ..write };
        let (sender, mut pause) = (self.sender.until(self.sender.deadline - MARGIN), FIRST_PAUSE);
        loop {
            let exchange = self.api.exchange(request.clone(), sender, Intent::Read).await;
            let Some(response) = exchange.ok().and_then(|it| it.response.ok()).filter(|it| it.status.is_success())
            else {
                return Ok(Progress::Pending(first));
            };
            let Ok(document) = response.document(self.binding) else { return Ok(Progress::Pending(first)) };
            match wait.state.as_ref().map(|place| at(&document, place).unwrap_or(&Value::Null)) {
                Some(state) if wait.failed.contains(state) => return Err(failed(&response)),
                Some(state) if wait.done.contains(state) => return Ok(Progress::Done(response)),
                None if response.status != StatusCode::ACCEPTED => return Ok(Progress::Done(response)),
                _ => pause = retry_after(&response.headers).unwrap_or(LONGEST_PAUSE.min(pause * 2)).max(FIRST_PAUSE),
            }
            if pause >= sender.deadline.saturating_duration_since(Instant::now()) {
                return Ok(Progress::Pending(first));
            }
            sleep(pause).await;
        }
    }

    fn address(&self, wait: &Wait, first: &Response) -> Option<Url> {
        let Some(path) = &wait.path else {
            let location = first.url.join(first.headers.get(header::LOCATION)?.to_str().ok()?).ok()?;
            return Some(self.api.without_credential(location));
        };
        let document = first.document(self.binding).ok()?;
        // What the call itself gives comes first, so that a response cannot name another tenant.
        let segment = |name: &str| {
            let value = self.values.get(name).or_else(|| at(&document, name).cloned())?;
            styles::path(name, &value, Style::default()).ok().map(Value::from)
        };
        let mut url = self.api.base.url.clone();
        url.set_path(&format!("{}{}", url.path().trim_end_matches('/'), fill_text(path, segment)?));
        Some(url)
    }
}

/// A job may fail halfway, so the same call is not sent again.
fn failed(response: &Response) -> Error {
    let error =
        Refusal::new(Code::UpstreamRefused, "The API accepted this, and then its job failed.", "Tell the user.");
    Error { said: outcome::words(response), ..Error::from(error).partly_done() }
}
