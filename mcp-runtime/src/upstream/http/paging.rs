//! An API's pages, behind our signed cursor.
//!
//! The caller's `limit` can change from page to page, and an API may send more or fewer records than it was asked for. So
//! a cursor names a page of the API's, and how many of its records were shown already.

use mcp_contract::{Binding, Paging, PagingBy};
use reqwest::{Url, header};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    client::{Api, Intent, Response, Sender},
    outcome,
    request::Request,
};
use crate::{
    JsonObject,
    api::{Body, Error, Loaded, Page, Result},
    upstream::{
        Upstreams,
        projection::Projector,
        values::{Values, as_text},
    },
};

/// How many of the API's pages one call reads, while they are empty.
const MAX_PAGES: usize = 4;

#[derive(Clone, Serialize, Deserialize)]
struct Position {
    /// The API's cursor, page number, offset or link. Null for its first page.
    at: Value,
    size: usize,
    shown: usize,
    /// How many records the API's earlier pages held.
    before: u64,
}

/// One page of the API's.
struct Fetched {
    records: Vec<Loaded>,
    total: Option<u64>,
    next: Option<Value>,
    /// Whether the API has said that there is a next page, as opposed to not having said that there is none.
    is_sure: bool,
}

pub struct Lister<'a> {
    pub upstreams: &'a Upstreams,
    pub binding: &'a Binding,
    pub values: &'a Values<'a>,
    pub entity: &'a str,
    pub sender: Sender<'a>,
    pub refused: &'a (dyn Fn(u16) -> Option<Error> + Sync),
}

impl Lister<'_> {
    pub async fn page(&self, page: &Page) -> Result<Body> {
        let unpaged = Paging::default();
        let paging = self.binding.paging.as_ref().unwrap_or(&unpaged);
        let mut position =
            page.after()?.unwrap_or(Position { at: Value::Null, size: page.limit(), shown: 0, before: 0 });
        let mut fetched = self.fetch(paging, &position).await?;
        for _ in 1..MAX_PAGES {
            let Some(next) = position.following(&fetched).filter(|_| fetched.records.len() <= position.shown) else {
                break;
            };
            (fetched, position) = (self.fetch(paging, &next).await?, next);
        }
        let (count, end) = (fetched.records.len(), position.shown + page.limit());
        let mut next =
            if count > end { Some(Position { shown: end, ..position.clone() }) } else { position.following(&fetched) };
        // A short page is usually the last, but an API may also cap its size. One that is asked past its end may send its
        // last page again. If it fails, this page is still good, and the cursor can be tried later.
        if let Some(following) = next.clone().filter(|_| count <= end && !fetched.is_sure && count < position.size) {
            let is_new = |record: &Loaded| fetched.records.iter().all(|shown| shown.handle != record.handle);
            if self.fetch(paging, &following).await.is_ok_and(|ahead| !ahead.records.iter().any(is_new)) {
                next = None;
            }
        }
        let total =
            fetched.total.or((paging.by == PagingBy::Nothing).then_some(count as u64)).filter(|_| paging.shows_total);
        if paging.shows_total && total.is_none() {
            return Err(outcome::unusable("it does not say how many records there are"));
        }
        let records = fetched.records.into_iter().skip(position.shown).take(page.limit()).collect();
        Ok(Body::Page { records, next_cursor: next.map(|next| page.cursor(next)).transpose()?, total })
    }

    async fn fetch(&self, paging: &Paging, position: &Position) -> Result<Fetched> {
        let api = self.upstreams.api(&self.binding.upstream)?;
        let number = position.at.as_u64().unwrap_or(paging.first);
        let at = if paging.by == PagingBy::Page { number.into() } else { position.at.clone() };
        let extra = [(&paging.position, at), (&paging.size, position.size.into())];
        let extra: JsonObject = extra
            .into_iter()
            .filter_map(|(name, value)| name.clone().zip(Some(value).filter(|it| !it.is_null())))
            .collect();
        let mut request = Request::new(&api.base, self.binding, self.values, &extra)?;
        if let Some(link) = position.at.as_str().filter(|_| paging.by == PagingBy::Link) {
            request.url = Url::parse(link)
                .ok()
                .filter(|url| url.origin() == api.base.url.origin())
                .ok_or_else(|| outcome::unusable("its next page is on another host, which is not followed"))?;
        }
        let exchange = api.exchange(request, self.sender, Intent::Read).await?.judged_by(self.binding);
        // Django REST framework, for one, has no empty page after its last.
        let is_later = counts_pages(paging) && !position.at.is_null();
        if is_later && exchange.response.as_ref().is_ok_and(|it| matches!(it.status.as_u16(), 404 | 416)) {
            return Ok(Fetched { records: Vec::new(), total: Some(position.before), next: None, is_sure: true });
        }
        let response = outcome::success(exchange, Intent::Read, self.refused)?;
        self.read(api, paging, position, &response).map_err(|reason| outcome::unusable(&reason))
    }

    fn read(&self, api: &Api, paging: &Paging, position: &Position, response: &Response) -> Result<Fetched, String> {
        let (document, projector) = (
            response.document(self.binding)?,
            Projector::new(self.upstreams, &response.headers, &self.values.arguments),
        );
        let items = match outcome::result(self.binding, &document)? {
            Value::Null => &[][..],
            items => items.as_array().ok_or("the API's response holds no list where the spec says")?,
        };
        let records = items.iter().map(|item| projector.item(self.entity, item)).collect::<Result<Vec<_>, _>>()?;
        let find = |place: &Option<String>| Some(projector.find(&document, place.as_ref()?)?.into_owned());
        let (total, seen) =
            (find(&paging.total).and_then(|it| as_text(&it).parse().ok()), position.before + records.len() as u64);
        let given = find(&paging.next);
        // Where pages are counted, a link to the next one only shows that there is one.
        let sign = given.clone().filter(|_| counts_pages(paging));
        let more = find(&paging.more).or(sign).map(|more| says_yes(&more)).or(total.map(|total| seen < total));
        let given = given.filter(|next| !next.is_null() && *next != "");
        let next = match paging.by {
            PagingBy::Nothing => None,
            PagingBy::Page | PagingBy::Offset if records.is_empty() => None,
            PagingBy::Page => Some((position.at.as_u64().unwrap_or(paging.first) + 1).into()),
            PagingBy::Offset => Some(seen.into()),
            PagingBy::Cursor => given,
            PagingBy::Link => {
                let link = if paging.next.is_some() { given.map(|link| as_text(&link)) } else { next_link(response) };
                link.and_then(|link| response.url.join(&link).ok())
                    .map(|url| api.without_credential(url).as_str().into())
            }
        };
        let is_sure = more.is_some() || matches!(paging.by, PagingBy::Cursor | PagingBy::Link);
        // A page that leads to itself would never end.
        Ok(Fetched { next: next.filter(|next| more != Some(false) && *next != position.at), records, total, is_sure })
    }
}

impl Position {
    fn following(&self, fetched: &Fetched) -> Option<Self> {
        Some(Self {
            at: fetched.next.clone()?,
            size: self.size,
            shown: 0,
            before: self.before + fetched.records.len() as u64,
        })
    }
}

fn counts_pages(paging: &Paging) -> bool {
    matches!(paging.by, PagingBy::Page | PagingBy::Offset)
}

/// An API may say that more pages follow with a flag, a count or a link.
fn says_yes(more: &Value) -> bool {
    !more.is_null() && !["", "0", "false"].contains(&as_text(more).to_lowercase().as_str())
}

/// The target of `rel="next"`, as RFC 8288 writes it.
fn next_link(response: &Response) -> Option<String> {
    let lines = response.headers.get_all(header::LINK).iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split('<').filter_map(|link| link.split_once('>'))).find_map(|(target, parameters)| {
        let relations =
            parameters.split(';').find_map(|it| it.trim().strip_prefix("rel")?.trim_start().strip_prefix('='))?;
        relations.split([' ', '"', ',']).any(|it| it.eq_ignore_ascii_case("next")).then(|| target.to_owned())
    })
}
