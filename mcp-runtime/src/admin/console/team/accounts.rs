//! Connecting one's own account at an upstream. It always becomes the account of whoever is signed in to the console.

use axum::{
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Redirect},
};
use serde_json::json;

use crate::admin::console::{
    cookies,
    page::{self, Page, Stop},
    visit::Visit,
};
use crate::{
    accounts::{Accounts, Personal, Secret, flow::Begun},
    api::Caller,
    base::MINUTE,
    engine::addressee,
};

const COOKIE: &str = "mcp_connecting";
const LIFETIME: i64 = 10 * MINUTE;
const LONGEST_KEY: usize = 4096;

pub async fn show(visit: &Visit<'_>, name: &str) -> Page {
    show_with(visit, name, None).await
}

pub async fn connect(visit: &Visit<'_>, name: &str) -> Page {
    let (accounts, upstream, holder) = find(visit, name)?;
    let (site, deps) = (visit.site, &visit.site.engine.deps);
    let Some(flow) = &upstream.flow else {
        let is_key = |key: &&str| key.len() <= LONGEST_KEY && key.bytes().all(|it| it == b' ' || it.is_ascii_graphic());
        return match visit.fields.get("key").filter(is_key) {
            Some(key) => keep(visit, name, &Secret::key(key)).await,
            None => show_with(visit, name, Some("That is no key. Paste it on one line, with nothing around it.")).await,
        };
    };
    // Each upstream has its own, so that none can pass its code off as another's.
    let redirect = format!("{}{}/accounts/{name}/callback", visit.origin(), site.path);
    let begun = flow.begin(&deps.registry.manifest.name, &redirect, &deps.clock).await;
    let (url, begun) = begun.map_err(|reason| failed(name, &reason))?;
    let sealed = accounts.vault.seal(&purpose(&holder, name), &(deps.clock.millis() + LIFETIME, begun));
    Ok(page::leaving((cookies::set(site, COOKIE, &sealed, LIFETIME), Redirect::to(url.as_str())).into_response()))
}

/// The cookie opens only for the person who began, so nobody can finish with an account that somebody else has approved.
pub async fn come_back(visit: &Visit<'_>, name: &str, headers: &HeaderMap) -> Page {
    let (accounts, upstream, holder) = find(visit, name)?;
    let (flow, clock) = (upstream.flow.as_ref().ok_or_else(Stop::not_found)?, &visit.site.engine.deps.clock);
    let opened = cookies::get(visit.site, headers, COOKIE)
        .and_then(|sealed| accounts.vault.open(&purpose(&holder, name), sealed));
    let is_own =
        |(expires, begun): &(i64, Begun)| *expires > clock.millis() && visit.fields.get("state") == Some(&begun.state);
    let Some((_, begun)) = opened.filter(is_own) else {
        let stop =
            Stop::forbidden("You did not begin to connect this account in this browser, or that was too long ago.");
        return Err(stop.with_link("Begin again", format!("{}/accounts/{name}", visit.site.path)));
    };
    let Some(code) = visit.fields.get("code") else {
        return show_with(visit, name, Some("Access was not given, so nothing has changed.")).await;
    };
    flow.check_issuer(visit.fields.get("iss")).map_err(|reason| failed(name, &reason))?;
    let tokens = flow.finish(&begun, code).await.map_err(|failure| failed(name, &failure.to_string()))?;
    let kept = keep(visit, name, &Secret::granted(tokens, begun.registered, clock.now())).await?;
    Ok((cookies::set(visit.site, COOKIE, "", 0), kept).into_response())
}

pub async fn disconnect(visit: &Visit<'_>, name: &str) -> Page {
    let (accounts, _, holder) = find(visit, name)?;
    if let Some((account, _)) = accounts.find(&holder, name).await? {
        accounts.disconnect(&account).await?;
    }
    visit.go_to(&format!("/accounts/{name}"))
}

async fn keep(visit: &Visit<'_>, name: &str, secret: &Secret) -> Page {
    let (accounts, _, holder) = find(visit, name)?;
    match accounts.connect(&holder, name, secret).await? {
        true => visit.go_to(&format!("/accounts/{name}")),
        false => Err(Stop::forbidden("You have no access to this tenant.")),
    }
}

async fn show_with(visit: &Visit<'_>, name: &str, mistake: Option<&str>) -> Page {
    let (accounts, upstream, holder) = find(visit, name)?;
    let since = accounts.find(&holder, name).await?.map(|(account, _)| visit.time(account.created));
    let page = json!({"name": name, "host": upstream.host, "takes_key": upstream.flow.is_none(), "since": since, "mistake": mistake});
    visit
        .show_with(mistake.map_or(StatusCode::OK, |_| StatusCode::BAD_REQUEST), "account.html", page)
        .map(page::leaving)
}

fn find<'a>(visit: &'a Visit<'_>, name: &str) -> Result<(&'a Accounts, &'a Personal, Caller), Stop> {
    let deps = &visit.site.engine.deps;
    let accounts = deps.accounts.as_deref().ok_or_else(Stop::not_found)?;
    let (upstream, holder) =
        (accounts.upstreams.get(name).ok_or_else(Stop::not_found)?, deps.holder(&visit.access.caller));
    // A key can be passed to somebody else in a link, who would then connect their account for the key's owner.
    if visit.site.signs_in() && visit.cookie.is_some() && visit.until.is_none() {
        return Err(Stop::forbidden("To connect an account, sign out, and sign in with your company's account."));
    }
    match visit.fields.get("for").is_none_or(|meant| meant == addressee(deps, &holder)) {
        true => Ok((accounts, upstream, holder)),
        false => Err(Stop::forbidden(
            "This link is for somebody else, or for another tenant. If your own agent gave it to you, sign out and open it again.",
        )),
    }
}

fn purpose<'a>(holder: &'a Caller, upstream: &'a str) -> [&'a str; 4] {
    ["connecting", &holder.tenant, &holder.person, upstream]
}

fn failed(name: &str, reason: &str) -> Stop {
    Stop::new(StatusCode::BAD_GATEWAY, "Not connected", &format!("Your account at {name} was not connected: {reason}."))
}
