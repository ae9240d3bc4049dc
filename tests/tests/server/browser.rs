//! What a browser does at the console, without the browser.

use mcp_runtime::{
    Server,
    http::{Console, Http},
    operator::NewConsoleKey,
};
use reqwest::{RequestBuilder, header::HeaderMap, redirect::Policy};

use crate::web::Site;

#[derive(Clone)]
pub struct Browser {
    /// The console's, with no slash at its end.
    pub url: String,
    pub cookie: String,
    pub web: reqwest::Client,
}

pub struct Page {
    pub status: u16,
    pub headers: HeaderMap,
    pub html: String,
}

impl Page {
    pub async fn of(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        Self {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            html: response.text().await.unwrap(),
        }
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// What stands between `before` and the next `after`, each time.
    pub fn parts(&self, before: &str, after: &str) -> Vec<String> {
        let parts = self.html.split(before).skip(1).map(|rest| rest.split(after).next().unwrap());
        parts.map(|part| part.replace("&#x2f;", "/").replace("&amp;", "&")).collect()
    }

    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.html);
        self
    }
}

impl Browser {
    pub fn at(url: &str) -> Self {
        let web = crate::web::client().redirect(Policy::none()).build().unwrap();
        Self { url: url.to_owned(), cookie: String::new(), web }
    }

    /// Serves `server` with its console, and signs nobody in.
    pub async fn serving(server: &Server) -> Self {
        let site = Site::of(server, "", |_| Http::new().console(Console::new())).await;
        let browser = Self::at(&site.url.replace("/mcp", "/console"));
        browser.get("/sign-in").await.is(200);
        browser
    }

    pub async fn signed_in(&self, server: &Server, key: NewConsoleKey) -> Self {
        self.with_key(&server.operator().create_console_key(key).await.unwrap().secret).await
    }

    pub async fn with_key(&self, key: &str) -> Self {
        let page = Page::of(self.form("/sign-in", &[("key", key)])).await.is(303);
        Self { cookie: page.header("set-cookie").split(';').next().unwrap().to_owned(), ..self.clone() }
    }

    pub fn link(&self, page: &str) -> RequestBuilder {
        self.web.get(format!("{}{page}", self.url)).header("cookie", &self.cookie)
    }

    pub async fn get(&self, page: &str) -> Page {
        Page::of(self.link(page)).await
    }

    /// With just these fields.
    pub fn form(&self, page: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        let encoded =
            reqwest::Url::parse_with_params(&self.url, fields).unwrap().query().unwrap_or_default().to_owned();
        self.web.post(format!("{}{page}", self.url)).header("cookie", &self.cookie).body(encoded)
    }

    pub async fn form_token(&self) -> String {
        let page = if self.cookie.contains("mcp_console") { "/" } else { "/switch" };
        self.get(page).await.is(200).parts("name=\"form_token\" value=\"", "\"").remove(0)
    }

    /// Sends a form as one of the console's own pages would.
    pub async fn post(&self, page: &str, fields: &[(&str, &str)]) -> Page {
        let token = self.form_token().await;
        Page::of(self.form(page, &[fields, &[("form_token", &token)]].concat())).await
    }

    /// Follows each link to a next page, and returns all the pages.
    pub async fn all_pages(&self, first: &str) -> Vec<Page> {
        let mut pages = vec![self.get(first).await.is(200)];
        while let Some(next) = pages.last().unwrap().parts("rel=\"next\" href=\"", "\"").pop() {
            pages.push(self.get(next.strip_prefix("/console").unwrap()).await.is(200));
        }
        pages
    }
}
