//! The pages beneath `/oauth`: signing in at the provider, and consenting to a host. They also lead to the endpoints that
//! hosts call.

use std::sync::Arc;

use axum::{
    body::Body,
    http::{Method, StatusCode, Uri, request::Parts},
    response::{IntoResponse, Redirect},
};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::admin::console::{
    cookies,
    forms::{self, Fields},
    page::{self, Page, Stop},
    session,
    site::Site,
    visit::Visit,
};
use crate::{
    admin::sign_in::{
        Issuer,
        endpoints::{self, Endpoints},
        people::Person,
        provider::Attempt,
        request::{Parameters, Request},
    },
    api::Caller,
    base::{
        MINUTE,
        digest::{self, Seal},
        hosts::is_loopback,
    },
    store::team::tickets::{self, Purpose, Ticket},
};

const ATTEMPT_LIFETIME: i64 = 10 * MINUTE;

/// With it sealed, a cookie stays within what every browser keeps.
const LONGEST_PAGE: usize = 2700;

/// A visit to the provider. It is kept in a cookie, so that a stranger can store nothing, and so that only the browser
/// which began it can end it.
#[derive(Serialize, Deserialize)]
struct Departure {
    seed: String,
    /// The page to come back to.
    next: String,
    tenant: Option<String>,
    expires: i64,
}

pub async fn route(site: &Arc<Site>, page: &str, uri: &Uri, request: &Parts, body: Body) -> Page {
    let issuer = site.issuer.as_ref().ok_or_else(Stop::not_found)?;
    let endpoints =
        Endpoints { engine: &site.engine, ledger: &site.ledger, clients: &issuer.clients, resource: &issuer.resource };
    let (query, headers) = (uri.query().unwrap_or_default(), &request.headers);
    match (&request.method, page) {
        (&Method::OPTIONS, "register" | "token" | "revoke") => Ok(endpoints::respond(StatusCode::OK, Ok(json!({})))),
        (&Method::POST, "register" | "token" | "revoke") => {
            let body = forms::body(body, site.patience).await?;
            Ok(match page {
                "register" => endpoints::respond(StatusCode::CREATED, endpoints.register(&body)),
                "token" => endpoints::respond(StatusCode::OK, endpoints.token(headers, &body).await),
                _ => endpoints::respond(StatusCode::OK, endpoints.revoke(headers, &body).await),
            })
        }
        (&Method::GET, "sign-in") => {
            let fields = Fields::parse(query.as_bytes())?;
            depart(site, issuer, session::next_page(&fields), fields.get("tenant")).await
        }
        (&Method::GET, "callback") => come_back(site, issuer, &Fields::parse(query.as_bytes())?, request).await,
        (&Method::GET, "authorize") => authorize(site, issuer, query, request, None).await,
        (&Method::POST, "authorize") => {
            let answer = forms::read(request, body, site.origin.as_deref(), site.patience).await?;
            authorize(site, issuer, query, request, Some(answer)).await
        }
        _ => Err(Stop::not_found()),
    }
    .map(page::leaving)
}

/// The person is asked each time, for each client. A provider that remembers them gives only a session here, never a code.
async fn authorize(site: &Arc<Site>, issuer: &Issuer, query: &str, request: &Parts, answer: Option<Fields>) -> Page {
    let unfit = |reason: String| Stop::bad_request(&format!("This app's request is not in order: {reason}."));
    let given = Parameters::parse(query.as_bytes()).map_err(unfit)?;
    let (tenant, is_answer) = (given.tenant(&issuer.resource).map_err(unfit)?, answer.is_some());
    // A console key does not show that the provider still knows the person.
    let is_fit = |visit: &Visit<'_>| visit.until.is_some() && tenant.as_deref().is_none_or(|it| it == visit.tenant());
    let visit = session::begin(site, request, answer.unwrap_or_default()).await;
    let Some(visit) = visit.ok().flatten().filter(is_fit) else {
        return depart(site, issuer, &format!("/oauth/authorize?{query}"), tenant.as_deref()).await;
    };
    let asked =
        Request::read(&site.engine, &issuer.clients, &given).await.map_err(|reason| Stop::bad_request(&reason))?;
    let until = visit.until.unwrap_or_default();
    if !is_answer {
        return consent_page(&visit, &asked, query, until);
    }
    visit.require_token()?;
    let url = match visit.fields.get("decision") {
        Some("allow") => {
            let code = asked.allow(&site.engine, &site.ledger, &issuer.resource, &visit.access.caller, until).await?;
            asked.answer(&issuer.url, ("code", &code))
        }
        _ => asked.answer(&issuer.url, ("error", "access_denied")),
    };
    Ok(Redirect::to(url.as_str()).into_response())
}

fn consent_page(visit: &Visit<'_>, asked: &Request, query: &str, until: Timestamp) -> Page {
    let manifest = &visit.site.engine.deps.registry.manifest;
    let declared = manifest.permissions.iter();
    let permission =
        |(name, about): (&String, _)| json!({"name": name, "about": about, "is_held": visit.access.has(name)});
    let (scheme, host) = (asked.redirect.scheme(), asked.redirect.host_str().unwrap_or_default());
    let page = json!({
        "name": asked.client.name,
        "voucher": asked.client.voucher,
        "goes_to": if scheme.starts_with("http") { host.to_owned() } else { format!("{scheme}://{host}") },
        "address": asked.redirect.as_str(),
        "upstreams": manifest.upstreams.iter().filter(|(_, it)| it.is_personal()).map(|(name, _)| name).collect::<Vec<_>>(),
        "is_local": is_loopback(host),
        "permissions": declared.filter(|(name, _)| asked.permissions.contains(*name)).map(permission).collect::<Value>(),
        "until": visit.time(until),
        "query": query,
    });
    visit.show("consent.html", page)
}

async fn depart(site: &Site, issuer: &Issuer, next: &str, tenant: Option<&str>) -> Page {
    if next.len() + tenant.map_or(0, str::len) > LONGEST_PAGE {
        return Err(Stop::bad_request("This request is too long."));
    }
    let clock = &site.engine.deps.clock;
    let (seed, expires) = (clock.secret(), clock.millis() + ATTEMPT_LIFETIME);
    let departure = Departure { seed, next: next.to_owned(), tenant: tenant.map(str::to_owned), expires };
    let (attempt, sealed) = (departure.attempt(), seal(site).close(json!(departure).to_string().as_bytes()));
    let cookie = cookies::set(site, &cookie_name(&attempt.state), &sealed, ATTEMPT_LIFETIME);
    Ok((cookie, Redirect::to(&issuer.provider.address(attempt).await.map_err(failed)?)).into_response())
}

async fn come_back(site: &Site, issuer: &Issuer, fields: &Fields, request: &Parts) -> Page {
    let (clock, state) = (&site.engine.deps.clock, fields.get("state").unwrap_or_default());
    let opened = cookies::get(site, &request.headers, &cookie_name(state)).and_then(|sealed| seal(site).open(sealed));
    let departure = opened.and_then(|bytes| serde_json::from_slice::<Departure>(&bytes).ok());
    let departure = departure.filter(|it| it.expires > clock.millis() && it.attempt().state == state);
    let departure = departure.ok_or_else(|| {
        Stop::forbidden("This sign-in did not begin in this browser, or began too long ago. Begin again.")
    })?;
    let Some(code) = fields.get("code") else {
        let said = |name| {
            mcp_contract::text::visible(&fields.get(name).unwrap_or_default().chars().take(300).collect::<String>())
                .to_string()
        };
        tracing::warn!(
            error = said("error"),
            description = said("error_description"),
            "the provider refused a sign-in"
        );
        return Err(Stop::forbidden("The provider did not sign you in. The server's log says why."));
    };
    let claims = issuer.provider.claims(departure.attempt(), code, &issuer.people.wanted()).await.map_err(failed)?;
    let Person { name, tenants, until } =
        issuer.people.admit(&claims).await?.map_err(|reason| Stop::forbidden(&reason))?;
    let ended = cookies::set(site, &cookie_name(state), "", 0);
    let tenant = match (&departure.tenant, &tenants[..]) {
        (Some(tenant), _) | (None, [tenant]) => Some(tenant),
        (None, []) => None,
        (None, _) => {
            let link = |tenant: &String| json!({"name": tenant, "query": forms::query([("tenant", &**tenant), ("next", &departure.next)])});
            let page = json!({"tenants": tenants.iter().map(link).collect::<Value>()});
            return Ok((ended, site.render(StatusCode::OK, "tenants.html", Value::Null, page)).into_response());
        }
    };
    let access = match tenant.filter(|tenant| !tenant.is_empty()) {
        Some(tenant) => site.engine.access_of(Caller::new("console", tenant, &name), None).await?,
        None => None,
    };
    let refusal =
        || Stop::forbidden(&format!("You have signed in as {name}, who has no role here. Ask an admin to add you."));
    let (caller, cookie) = (&access.ok_or_else(refusal)?.caller, clock.secret());
    let expires = clock.now().saturating_add(SignedDuration::from_millis(session::LIFETIME)).unwrap_or_default();
    let ticket = Ticket::new(Purpose::Session, &cookie, [&caller.tenant, &caller.person], json!(until), expires);
    tickets::add(&site.ledger, &ticket).await?;
    Ok((ended, session::with_cookie(site, &cookie, session::LIFETIME, &departure.next)?).into_response())
}

impl Departure {
    fn attempt(&self) -> Attempt {
        let [state, nonce, verifier] = ["state", "nonce", "verifier"].map(|purpose| digest::of(&[purpose, &self.seed]));
        Attempt { state, nonce, verifier }
    }
}

/// Each of a browser's tabs has its own.
fn cookie_name(state: &str) -> String {
    format!("mcp_signing_in_{}", &digest::of(&[state])[..8])
}

fn seal(site: &Site) -> Seal {
    Seal::new(&["signing in", &site.ledger.secret, &site.engine.deps.registry.manifest.name])
}

fn failed(reason: String) -> Stop {
    tracing::error!(reason = %mcp_contract::text::visible(&reason), "signing in at the provider failed");
    Stop::new(StatusCode::BAD_GATEWAY, "Not signed in", "Signing in at the provider failed. The server's log says why.")
}
