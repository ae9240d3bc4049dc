//! One request of a person who is signed in, and the proof that its form came from one of the console's own pages.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use axum::{
    http::StatusCode,
    response::{IntoResponse, Redirect},
};
use jiff::{Timestamp, tz::TimeZone};
use serde_json::{Value, json};

use super::{
    forms::Fields,
    page::{Page, Stop},
    site::Site,
};
use crate::{
    admin::operator::Operator,
    base::{DAY, digest::Seal},
    engine::{Access, Viewer},
    store::{self, Connection, Pause},
};

/// The field of every form that holds its token.
const TOKEN_FIELD: &str = "form_token";

/// One request of a person who is signed in, and whom the app lets into the tenant now.
pub struct Visit<'a> {
    pub site: &'a Arc<Site>,
    pub access: Arc<Access>,
    pub is_admin: bool,
    /// `None` in a session of the app's.
    pub cookie: Option<String>,
    /// Set if they have signed in at the provider: until when that is believed.
    #[cfg_attr(not(feature = "sign-in"), allow(dead_code, reason = "only a consent reads it"))]
    pub until: Option<Timestamp>,
    pub fields: Fields,
    /// The name by which the browser has reached the server.
    pub host: String,
    /// The switches that stop the tenant's agents: whether each is the whole server's, and who turned it.
    pub switches: Vec<(bool, Option<Pause>)>,
}

/// A visit by someone who may run the tenant's kill switch and tokens.
#[derive(Clone, Copy)]
pub struct Admin<'a>(pub &'a Visit<'a>);

impl<'a> Visit<'a> {
    pub fn tenant(&self) -> &str {
        &self.access.caller.tenant
    }

    pub fn person(&self) -> &str {
        &self.access.caller.person
    }

    /// The scheme and host by which the browser reaches the console.
    pub fn origin(&self) -> String {
        self.site.origin.clone().unwrap_or_else(|| format!("http://{}", self.host))
    }

    pub fn viewer(&self) -> Viewer {
        Viewer { deps: self.site.engine.deps.clone(), access: self.access.clone(), is_admin: self.is_admin }
    }

    /// Acts under the person's name, and for the reason in their form.
    pub fn operator(&self) -> Operator<'_> {
        let operator = Operator::new(&self.site.engine, "console").named(self.person());
        operator.because(self.fields.get("reason").unwrap_or_default())
    }

    pub fn as_admin(&'a self) -> Result<Admin<'a>, Stop> {
        let refusal =
            || Stop::forbidden("Members, connections and the kill switch are for admins. Ask one, or the operator.");
        self.is_admin.then_some(Admin(self)).ok_or_else(refusal)
    }

    /// What every page shows of the person.
    pub fn user(&self) -> Value {
        let switch = |(is_whole, pause): &(bool, Option<Pause>)| json!({"is_whole": is_whole, "pause": pause.as_ref().map(|it| self.pause(it))});
        json!({
            "switches": self.switches.iter().map(switch).collect::<Value>(),
            "person": self.person(),
            "tenant": self.tenant(),
            "is_admin": self.is_admin,
            "has_roles": !self.site.engine.deps.registry.manifest.roles.is_empty(),
            "has_access": self.site.engine.deps.registry.authority.is_some() || self.site.engine.deps.registry.has_accounts(),
            "can_sign_out": self.cookie.is_some(),
            "form_token": self.token(),
        })
    }

    pub fn pause(&self, Pause { by, since, reason }: &Pause) -> Value {
        json!({"by": by, "since": self.time(*since), "reason": reason})
    }

    pub fn show(&self, template: &str, page: Value) -> Page {
        self.show_with(StatusCode::OK, template, page)
    }

    pub fn show_with(&self, status: StatusCode, template: &str, page: Value) -> Page {
        Ok(self.site.render(status, template, self.user(), page))
    }

    /// The tenant's connections among those with these ids.
    pub async fn connections(&self, ids: BTreeSet<&str>) -> Result<HashMap<String, Connection>, Stop> {
        let mut found = HashMap::new();
        for id in ids {
            let connection = store::tokens::by_id(&self.site.ledger, id).await?;
            found.extend(connection.filter(|it| it.tenant == self.tenant()).map(|it| (it.id.clone(), it)));
        }
        Ok(found)
    }

    /// After a change, so that loading the page again does not repeat it.
    pub fn go_to(&self, page: &str) -> Page {
        Ok(Redirect::to(&format!("{}{page}", self.site.path)).into_response())
    }

    /// A time in the server's zone, and how far it is from now.
    pub fn time(&self, time: Timestamp) -> Value {
        let seconds = time.as_second() - self.site.engine.deps.clock.now().as_second();
        let minutes = (seconds.abs() + 30) / 60;
        let (count, unit) = match minutes {
            0..120 => (minutes, "minute"),
            120..2880 => ((minutes + 30) / 60, "hour"),
            _ => ((minutes + 720) / 1440, "day"),
        };
        let span = match count {
            0 => "under a minute".to_owned(),
            _ => format!("{count} {unit}{}", if count == 1 { "" } else { "s" }),
        };
        let relative = if seconds > 0 { format!("in {span}") } else { format!("{span} ago") };
        let text = time.to_zoned_datetime(TimeZone::system()).strftime("%a %-d %b %Y, %R %Z").to_string();
        json!({"exact": time, "text": text, "relative": relative})
    }

    /// A token for the forms of one page. It is good for a day, and only for the same person in the same session.
    fn token(&self) -> String {
        self.seal().close(&(self.site.engine.deps.clock.millis() + DAY).to_be_bytes())
    }

    pub fn require_token(&self) -> Result<(), Stop> {
        let opened = self.fields.get(TOKEN_FIELD).and_then(|token| self.seal().open(token));
        let expires = opened.and_then(|bytes| Some(i64::from_be_bytes(bytes.try_into().ok()?)));
        match expires.is_some_and(|expires| expires > self.site.engine.deps.clock.millis()) {
            true => Ok(()),
            false => Err(Stop::forbidden("This form is too old, or is not the console's. Load its page again.")),
        }
    }

    fn seal(&self) -> Seal {
        let session = self.cookie.as_deref().unwrap_or_default();
        Seal::new(&["form", &self.site.ledger.secret, self.tenant(), self.person(), session])
    }
}
