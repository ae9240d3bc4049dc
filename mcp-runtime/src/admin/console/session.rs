//! Who is at the console: someone with a session that a console key or the provider began, or with one of the app's own.

use std::sync::Arc;

use axum::{
    http::{StatusCode, Uri, header, request::Parts},
    response::{IntoResponse, Redirect},
};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    ConsoleUser, Site, cookies,
    forms::{self, Fields},
    page::{Page, Stop},
    visit::Visit,
};
use crate::{
    api::Caller,
    base::{MINUTE, digest},
    store::{
        self,
        team::{
            members,
            tickets::{self, Purpose, Ticket},
        },
    },
};

pub const LIFETIME: i64 = 12 * 60 * MINUTE;

/// `None` if nobody is signed in.
pub async fn begin<'a>(site: &'a Arc<Site>, request: &Parts, fields: Fields) -> Result<Option<Visit<'a>>, Stop> {
    let cookie = cookies::get(site, &request.headers, &cookies::session_name(site));
    let own = match cookie {
        Some(cookie) => of_cookie(site, cookie).await?,
        None => None,
    };
    let cookie = cookie.filter(|_| own.is_some()).map(str::to_owned);
    let (user, until) = match own {
        Some((user, until)) => (Some(user), until),
        None => (of_the_app(site, request).await?, None),
    };
    let Some(ConsoleUser { tenant, person, admin }) = user else { return Ok(None) };
    // An empty tenant would name the whole server to the kill switch, and an empty person would sign nothing.
    let is_named = !tenant.is_empty() && !person.trim().is_empty();
    let access = site.engine.access_of(Caller::new("console", tenant, person), None).await?.filter(|_| is_named);
    let access = access.ok_or_else(|| Stop::forbidden("You have no access to this tenant."))?;
    let switches = store::switches::stopping(&site.ledger, &access.caller.tenant).await?;
    let host = forms::host(request).unwrap_or_default().to_owned();
    Ok(Some(Visit { site, access, is_admin: admin, cookie, until, fields, host, switches }))
}

/// For someone who has signed in at the provider, also the time until which that is believed.
async fn of_cookie(site: &Site, cookie: &str) -> Result<Option<(ConsoleUser, Option<Timestamp>)>, Stop> {
    if let Some(key) = store::console::session(&site.ledger, &digest::of(&[cookie])).await? {
        return Ok(Some((ConsoleUser { tenant: key.tenant, person: key.person, admin: key.admin }, None)));
    }
    let ticket = tickets::find(&site.ledger, Purpose::Session, cookie).await?;
    let Some(Ticket { tenant, person, content, .. }) = ticket.filter(|it| it.expires > site.engine.deps.clock.now())
    else {
        return Ok(None);
    };
    let admin = members::find(&site.ledger, &tenant, &person).await?.is_some_and(|member| member.admin);
    Ok(Some((ConsoleUser { tenant, person, admin }, serde_json::from_value(content).ok())))
}

async fn of_the_app(site: &Site, request: &Parts) -> Result<Option<ConsoleUser>, Stop> {
    let Some(hook) = &site.console.session else { return Ok(None) };
    // Taking these headers off would not do, since the app's middleware may have read them already.
    let is_bearer = |value: &[u8]| value.trim_ascii().get(..6).is_some_and(|it| it.eq_ignore_ascii_case(b"bearer"));
    if request.headers.get_all(header::AUTHORIZATION).iter().any(|value| is_bearer(value.as_bytes()))
        || site.credential_header.as_ref().is_some_and(|name| request.headers.contains_key(name))
    {
        return Ok(None);
    }
    Ok(site.engine.deps.errors.guarded("console", async { hook(request.clone()).await }).await?)
}

pub fn with_cookie(site: &Site, value: &str, lifetime: i64, page: &str) -> Page {
    let cookie = cookies::set(site, &cookies::session_name(site), value, lifetime);
    Ok((cookie, Redirect::to(&format!("{}{page}", site.path))).into_response())
}

/// After signing in, a person is back on the page that they asked for, or that had the form or the link.
pub fn ask_to_sign_in(site: &Site, uri: &Uri, is_post: bool) -> Page {
    let page = site.page_at(uri).unwrap_or_default();
    let page = match page.rsplit_once('/') {
        Some((with_form, _)) if is_post && page != "/connections" => with_form.to_owned(),
        _ => {
            page.trim_end_matches(".csv").to_owned() + &uri.query().map(|query| format!("?{query}")).unwrap_or_default()
        }
    };
    let url = match &site.console.sign_in_url {
        Some(url) => url.replace(
            "{page}",
            &String::from_iter(form_urlencoded::byte_serialize(format!("{}{page}", site.path).as_bytes())),
        ),
        None => {
            let fields = Fields::parse(uri.query().unwrap_or_default().as_bytes())?;
            let tenant = fields.get("tenant").map(|tenant| ("tenant", tenant));
            format!("{}/sign-in?{}", site.path, forms::query([("next", page.as_str())].into_iter().chain(tenant)))
        }
    };
    match is_post {
        true => Err(Stop::forbidden("You are not signed in, so nothing was done.")
            .with_link("Sign in, and go back to the page", url)),
        false => Ok(Redirect::to(&url).into_response()),
    }
}

/// A link may fill the key in, but only the button signs in.
pub fn sign_in_form(site: &Site, fields: &Fields) -> Page {
    // Whoever sent a link with their own key would get the account that its reader goes on to connect.
    let is_shared = site.engine.deps.registry.authority.is_some();
    let is_bait = is_shared && fields.get("key").is_some() && next_page(fields).contains("accounts");
    let next = if is_bait { "" } else { next_page(fields) };
    let page = json!({"key": fields.get("key"), "next": next, "has_failed": false, "provider": provider(site, fields)});
    Ok(site.render(StatusCode::OK, "sign_in.html", Value::Null, page))
}

pub async fn sign_in(site: &Site, fields: &Fields) -> Page {
    let Some(key) = store::console::key(&site.ledger, &digest::of(&[fields.get("key").unwrap_or_default()])).await?
    else {
        let page =
            json!({"key": null, "next": next_page(fields), "has_failed": true, "provider": provider(site, fields)});
        return Ok(site.render(StatusCode::FORBIDDEN, "sign_in.html", Value::Null, page));
    };
    let cookie = site.engine.deps.clock.secret();
    store::console::begin_session(&site.ledger, &digest::of(&[&cookie]), &key, LIFETIME).await?;
    with_cookie(site, &cookie, LIFETIME, next_page(fields))
}

/// The query of the link that leads to the provider, if there is one.
fn provider(site: &Site, fields: &Fields) -> Option<String> {
    let query = [("next", next_page(fields)), ("tenant", fields.get("tenant").unwrap_or_default())];
    site.signs_in().then(|| forms::query(query))
}

pub async fn sign_out(visit: &Visit<'_>) -> Page {
    if let Some(cookie) = &visit.cookie {
        store::console::end_session(&visit.site.ledger, &digest::of(&[cookie])).await?;
        tickets::remove(&visit.site.ledger, Purpose::Session, cookie).await?;
    }
    with_cookie(visit.site, "", 0, "/sign-in")
}

/// Only ever a page of the console.
pub fn next_page(fields: &Fields) -> &str {
    let is_made_of =
        |text: &str, signs: &[u8]| text.bytes().all(|it| it.is_ascii_alphanumeric() || signs.contains(&it));
    let is_plain = |page: &&str| {
        let (path, query) = page.split_once('?').unwrap_or((page, ""));
        path.starts_with('/')
            && is_made_of(path, b"/_-@%")
            && !path.to_lowercase().contains("%2e")
            && is_made_of(query, b"_-.*~%&=+@:")
    };
    fields.get("next").filter(is_plain).unwrap_or_default()
}
