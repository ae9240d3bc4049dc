//! Fetches a client ID metadata document. A stranger chooses its address, so it must not lead into a private network.

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use ipnet::IpNet;
use reqwest::Url;
use serde_json::Value;

use crate::base::web;

const PATIENCE: Duration = Duration::from_secs(5);
const MOST_BYTES: usize = 16 << 10;

/// IANA's special-purpose ranges. Of IPv6, only 2000::/3 is public at all.
const NOT_PUBLIC: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
    192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 \
    ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16 3fff::/20";

/// Returns its host too. No error tells a private address from one that does not answer.
pub async fn fetch(id: &str, private_hosts: &[String]) -> Result<(String, Value), String> {
    // An address that parsing changes has dot segments, or is otherwise not what it seems.
    let is_plain = |url: &Url| {
        url.as_str() == id && url.path() != "/" && url.fragment().is_none() && !url.authority().contains('@')
    };
    let url = Url::parse(id).ok().filter(is_plain).ok_or("its address is not a plain one with a path")?;
    let host = url.host_str().unwrap_or_default().to_owned();
    let fetched = tokio::time::timeout(PATIENCE, get(&url, &host, private_hosts.contains(&host))).await;
    let document = fetched.unwrap_or(Err("it did not answer in time".to_owned())).map_err(|reason| {
        tracing::warn!(host, reason, "a client's document was not fetched");
        format!("it could not be fetched from {host}")
    })?;
    (document["client_id"] == id).then_some((host, document)).ok_or("it names another `client_id`".to_owned())
}

async fn get(url: &Url, host: &str, may_be_private: bool) -> Result<Value, String> {
    let found = tokio::net::lookup_host((host.trim_matches(['[', ']']), url.port().unwrap_or(443))).await;
    let addresses: Vec<SocketAddr> = found.map_err(|error| error.to_string())?.collect();
    if !may_be_private && !addresses.iter().all(|address| is_public(address.ip())) {
        return Err("it is on a private network; see --private-client-hosts".to_owned());
    }
    // A second look-up, or a proxy's, could give another address than the one that was checked.
    let client = web::client_for(url).no_proxy().resolve_to_addrs(host, &addresses).build().map_err(web::reason)?;
    let mut response =
        client.get(url.clone()).header("accept", "application/json").send().await.map_err(web::reason)?;
    if response.status() != 200 {
        return Err(format!("it answered {}", response.status()));
    }
    let body = web::read(&mut response, MOST_BYTES).await.map_err(|unread| format!("it {unread}"))?;
    serde_json::from_slice(&body).map_err(|error| error.to_string())
}

/// Whether an address is on the internet, and not on a private network or this machine.
pub fn is_public(address: IpAddr) -> bool {
    NOT_PUBLIC.split_whitespace().all(|range| range.parse::<IpNet>().is_ok_and(|range| !range.contains(&address)))
}
