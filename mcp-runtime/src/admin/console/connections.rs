//! The list of the tenant's connections, and making a new one.

use axum::http::StatusCode;
use jiff::SignedDuration;
use serde_json::json;

use super::{
    connection,
    page::{self, Page, ROWS},
    visit::{Admin, Visit},
};
use crate::{admin::operator::NewToken, base::digest, engine::TOKEN_PREFIX, store};

const MAX_LABEL_LENGTH: usize = 100;

/// For how long the same form shows the same token again.
const SHOWN_AGAIN: SignedDuration = SignedDuration::from_mins(10);

pub async fn list(Admin(visit): Admin<'_>) -> Page {
    show(visit, None).await
}

/// Only for the admin's own use. With a token of someone else's, they could ask as that person and approve as themselves.
///
/// The token follows from a random field of the form, which is stored nowhere. So a double click or a reload makes no second one.
pub async fn create(Admin(visit): Admin<'_>) -> Page {
    let (fields, deps) = (&visit.fields, &visit.site.engine.deps);
    let Some(label) = fields.get("label").filter(|label| label.chars().count() <= MAX_LABEL_LENGTH) else {
        return show(visit, Some("Say in a few words what the connection is for.")).await;
    };
    let permissions: Vec<_> = fields.all("permission").collect();
    if permissions.is_empty() || !permissions.iter().all(|permission| visit.access.has(permission)) {
        return show(visit, Some("Choose at least one of your permissions.")).await;
    }
    let Ok(days) = fields.get("days").map(str::parse::<std::num::NonZeroU32>).transpose() else {
        return show(visit, Some("Give a whole number of days, or leave that field empty.")).await;
    };
    let seed = fields.get("seed").map_or_else(|| deps.clock.secret(), str::to_owned);
    let form = json!([visit.tenant(), visit.person(), seed, label, permissions, days]).to_string();
    let derived = |purpose| digest::of(&[purpose, &visit.site.ledger.secret, &form]);
    let (id, token) = (format!("con_{}", &derived("connection")[..32]), format!("{TOKEN_PREFIX}{}", derived("token")));
    let new = NewToken::new(visit.tenant(), visit.person()).label(label).permissions(permissions);
    let new = NewToken { days: days.map(Into::into), fixed: Some((id.clone(), token.clone())), ..new };
    // The second of two such requests fails here, and finds the first one's connection.
    let made = visit.operator().create_token(new).await;
    let connection = match store::tokens::by_id(&visit.site.ledger, &id).await? {
        Some(connection) => connection,
        None => made?.connection,
    };
    let is_new = !connection.revoked && deps.clock.now().duration_since(connection.created) < SHOWN_AGAIN;
    connection::page(visit, &connection, is_new.then_some(&token), None).await
}

/// After a `mistake`, the form keeps what was typed.
async fn show(visit: &Visit<'_>, mistake: Option<&str>) -> Page {
    let (fields, deps, after) = (&visit.fields, &visit.site.engine.deps, visit.fields.after()?);
    let start = after.unwrap_or((i64::MAX, ""));
    let mut connections =
        store::console::connections_page(&visit.site.ledger, visit.tenant(), start, ROWS as i64 + 1).await?;
    let next = page::cut(&mut connections, |connection| (connection.created.as_millisecond(), connection.id.clone()));
    let typed = |name| fields.get(name).filter(|_| mistake.is_some());
    let held = deps.registry.manifest.permissions.iter().filter(|(name, _)| visit.access.has(name)).map(|(name, about)| {
        json!({"name": name, "about": about, "is_chosen": mistake.is_some() && fields.all("permission").any(|it| it == name)})
    });
    let page = json!({
        "connections": connections.iter().map(|it| connection::about(visit, it)).collect::<Vec<_>>(),
        "next": next,
        "is_first": after.is_none(),
        "takes_tokens": deps.registry.authority.is_some(),
        "permissions": held.collect::<Vec<_>>(),
        "label_length": MAX_LABEL_LENGTH,
        "form": {"mistake": mistake, "label": typed("label"), "days": typed("days"), "seed": deps.clock.secret()},
    });
    visit.show_with(mistake.map_or(StatusCode::OK, |_| StatusCode::BAD_REQUEST), "connections.html", page)
}
