//! What all the pages of one console share.

use std::{sync::Arc, time::Duration};

use axum::{
    http::{StatusCode, Uri},
    response::{Html, IntoResponse, Response},
};
use minijinja::{Environment, value::Serde};
use serde_json::{Value, json};

use super::{
    Console,
    page::{self, Stop},
};
#[cfg(feature = "sign-in")]
use crate::admin::sign_in::{Issuer, SignIn};
use crate::{
    base::{
        ServerError,
        hosts::{Hosts, absolute},
    },
    engine::Engine,
    store::Ledger,
};

/// How the server that has the console is reached.
#[derive(Default)]
pub struct Reach {
    pub public: Option<Uri>,
    /// The path of its MCP endpoint, if it has one.
    pub endpoint: Option<String>,
    pub hosts: Hosts,
    pub credential_header: Option<String>,
    #[cfg(feature = "sign-in")]
    pub sign_in: Option<SignIn>,
}

pub struct Site {
    pub(super) engine: Arc<Engine>,
    pub ledger: Ledger,
    pub(super) console: Console,
    /// What the path of every page begins with.
    pub path: String,
    /// The scheme and host by which people reach it, where that is known.
    pub(super) origin: Option<String>,
    pub(super) public: Option<Uri>,
    pub(super) endpoint: Option<String>,
    pub(super) hosts: Hosts,
    pub(super) credential_header: Option<String>,
    /// How long a form may take to arrive.
    pub(super) patience: Duration,
    #[cfg(feature = "sign-in")]
    pub issuer: Option<Issuer>,
    templates: Environment<'static>,
}

impl Site {
    pub fn new(engine: Arc<Engine>, console: Console, reach: Reach, patience: Duration) -> Result<Self, ServerError> {
        let origin_of = |url: &Uri| Some(format!("{}://{}", url.scheme()?, url.authority()?));
        if let Some(origin) = reach.public.as_ref().and_then(origin_of) {
            engine.deps.console_url.get_or_init(|| format!("{origin}/console"));
        }
        let url = engine.deps.console_url.get().map(|url| absolute("the console's URL", url)).transpose()?;
        Ok(Self {
            #[cfg(feature = "sign-in")]
            issuer: reach.sign_in.map(|settings| Issuer::new(&engine, &settings, reach.public.as_ref())).transpose()?,
            ledger: engine.deps.ledger()?.clone(),
            path: url.as_ref().map_or("/console", Uri::path).to_owned(),
            origin: url.as_ref().and_then(origin_of),
            public: reach.public,
            endpoint: reach.endpoint,
            hosts: reach.hosts.and(url.as_ref()),
            credential_header: reach.credential_header,
            templates: page::templates(),
            patience,
            console,
            engine,
        })
    }

    /// Whether people sign in at a provider.
    pub(super) fn signs_in(&self) -> bool {
        #[cfg(feature = "sign-in")]
        return self.issuer.is_some();
        #[cfg(not(feature = "sign-in"))]
        false
    }

    /// What follows the console's own path, if `uri` is one of its pages.
    pub fn page_at<'a>(&self, uri: &'a Uri) -> Option<&'a str> {
        uri.path().strip_prefix(&self.path).filter(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// `user` is null for someone who is not signed in.
    pub(super) fn render(&self, status: StatusCode, template: &str, user: Value, page: Value) -> Response {
        let (manifest, mut context) = (&self.engine.deps.registry.manifest, page);
        context["server"] = manifest.title.as_ref().unwrap_or(&manifest.name).as_str().into();
        context["base"] = self.path.as_str().into();
        context["user"] = user;
        match self.templates.get_template(template).and_then(|template| template.render(Serde(context))) {
            Ok(html) => (status, Html(html)).into_response(),
            Err(error) => {
                tracing::error!(%error, "a page of the console cannot be shown");
                StatusCode::INTERNAL_SERVER_ERROR.into_response()
            }
        }
    }

    pub(super) fn show_stop(&self, Stop { status, title, message, link }: Stop, user: Value) -> Response {
        self.render(status, "stop.html", user, json!({"title": title, "message": message, "link": link}))
    }
}
