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
    document, outcome,
    request::Request,
};
use crate::{
    JsonObject,
    api::{Body, Error, Gap, GapKind, Loaded, Page, Result},
    base::digest,
    upstream::{
        Upstreams,
        projection::{Misfit, Projector, pruning::Want},
        values::{Values, as_text},
    },
};

/// How many of the API's pages one call reads, while they are empty.
const MAX_PAGES: usize = 4;

/// A shorter page without a link to the next is taken for the whole list.
const FULL_PAGE: usize = 10;

#[derive(Clone, Serialize, Deserialize)]
struct Position {
    /// The API's cursor, page number, offset or link. Null for its first page.
    at: Value,
    size: usize,
    shown: usize,
    /// How many records the API's earlier pages held.
    before: u64,
    /// For a page that was shown in part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    split: Option<Split>,
}

/// Hashes of the records of a page that were shown, and of the `left` that were not. While either part is as it was, the
/// list can go on without skipping a record.
#[derive(Clone, Serialize, Deserialize)]
struct Split {
    shown: String,
    rest: String,
    left: usize,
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
            page.after()?.unwrap_or(Position { at: Value::Null, size: page.limit(), shown: 0, before: 0, split: None });
        // A cursor is signed and not encrypted, and a link may repeat a secret.
        let veil = self.sender.dialogue.veil();
        position.at = position.at.as_str().map_or(position.at.clone(), |at| veil.restore(at).into());
        let mut fetched = self.fetch(paging, &position).await?;
        if let Some(split) = position.split.take() {
            let (records, start) = (&fetched.records, fetched.records.len().saturating_sub(split.left));
            if records.get(..position.shown).is_none_or(|shown| hash(shown) != split.shown) {
                position.shown =
                    Some(start).filter(|_| hash(&records[start..]) == split.rest).ok_or_else(|| page.shifted())?;
            }
        }
        for _ in 1..MAX_PAGES {
            let Some(next) = position.following(&fetched).filter(|_| fetched.records.len() <= position.shown) else {
                break;
            };
            (fetched, position) = (self.fetch(paging, &next).await?, next);
        }
        let (count, end) = (fetched.records.len(), position.shown + page.limit());
        let mut next = match fetched.records.split_at_checked(end).filter(|(_, rest)| !rest.is_empty()) {
            Some((shown, rest)) => {
                let split = Some(Split { shown: hash(shown), rest: hash(rest), left: rest.len() });
                Some(Position { shown: end, split, ..position.clone() })
            }
            None => position.following(&fetched),
        };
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
        let records = fetched.records.into_iter().skip(position.shown).take(page.limit()).collect();
        let cursor = |mut next: Position| {
            next.at = next.at.as_str().map_or(next.at.clone(), |at| veil.take_out(at).into());
            page.cursor(next)
        };
        Ok(Body::Page { records, next_cursor: next.map(cursor).transpose()?, total })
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
        let mut request = Request::new(&api.base, self.binding, self.values, &extra, None)?;
        if let Some(link) = position.at.as_str().filter(|_| paging.by == PagingBy::Link) {
            request.url = Url::parse(link)
                .ok()
                .filter(|url| url.origin() == api.base.url.origin())
                .ok_or_else(|| outcome::unusable("its next page is on another host, which is not followed"))?;
        }
        let exchange = self
            .upstreams
            .fetch(self.binding, request, self.sender, Intent::Read, vec![Want::List(self.entity)])
            .await?;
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
            response.document()?,
            Projector::new(self.upstreams, &response.headers, Some((&self.binding.path, self.values))),
        );
        let items = match document::result(self.binding, document)? {
            Value::Null if !document::tells_of_failure(document) => &[][..],
            items => items.as_array().ok_or("the API's response holds no list where the spec says")?,
        };
        let records: Vec<_> = items.iter().map(|item| projector.item(self.entity, item)).collect();
        let misfit = records
            .first()
            .and_then(|first| first.as_ref().err().copied())
            .filter(|_| records.iter().all(Result::is_err));
        let records: Vec<_> =
            records.into_iter().map(|it| it.unwrap_or_else(|misfit| Loaded::left_out(misfit.into()))).collect();
        let find = |place: &Option<String>| Some(projector.find(document, place.as_ref()?)?.into_owned());
        let (total, seen) =
            (find(&paging.total).and_then(|it| as_text(&it).parse().ok()), position.before + records.len() as u64);
        let given = find(&paging.next);
        // Where pages are counted, a link to the next one only shows that there is one.
        let sign = given.clone().filter(|_| counts_pages(paging));
        let counted = total.filter(|_| counts_pages(paging)).map(|total| seen < total);
        let more = find(&paging.more).or(sign).map(|more| says_yes(&more)).or(counted);
        let given = given.filter(|next| !next.is_null() && *next != "");
        let next = match paging.by {
            PagingBy::Nothing => {
                note_further_page(response, self.sender);
                None
            }
            PagingBy::Page | PagingBy::Offset if records.is_empty() => None,
            PagingBy::Page => Some((position.at.as_u64().unwrap_or(paging.first) + 1).into()),
            PagingBy::Offset => Some(seen.into()),
            PagingBy::Cursor => given.map(|next| cursor_within(&next, paging, response).unwrap_or(next)),
            PagingBy::Link => {
                let link = if paging.next.is_some() {
                    given.map(|link| as_text(&link))
                } else {
                    next_link(response, self.sender)
                };
                link.and_then(|link| response.url.join(&link).ok())
                    .map(|url| api.without_credential(url).as_str().into())
            }
        };
        let is_sure = more.is_some() || matches!(paging.by, PagingBy::Cursor | PagingBy::Link);
        // A page that leads to itself would never end.
        let next = next.filter(|next| more != Some(false) && *next != position.at);
        let lacks_link =
            paging.by == PagingBy::Link && paging.next.is_none() && !response.headers.contains_key(header::LINK);
        let full_page = paging.size.as_ref().map_or(FULL_PAGE, |_| position.size.max(FULL_PAGE));
        let announced = response.headers.get("x-total-count").and_then(|it| it.to_str().ok()?.parse().ok());
        let is_cut_short =
            more.or(total.or(announced).map(|total| seen < total)).unwrap_or(lacks_link && records.len() >= full_page);
        if next.is_none() && is_cut_short && !records.is_empty() {
            self.sender
                .dialogue
                .note(Gap::new(GapKind::Cut, "The API seems to have more records, but does not say where."));
        }
        match misfit.filter(|_| position.before == 0 && (records.len() > 1 || next.is_none())) {
            Some(Misfit(reason)) => Err(format!("no record in it fits the spec. {}", reason.trim_end_matches('.'))),
            None => Ok(Fetched { next, records, total, is_sure }),
        }
    }
}

/// A header that cannot be read must not pass for the end of the list.
fn next_link(response: &Response, sender: Sender<'_>) -> Option<String> {
    let lines = response.headers.get_all(header::LINK).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    let lines: Vec<_> = lines
        .filter(|line| !line.trim().is_empty())
        .map(|line| http_link::parse_link_header(&line, &response.url))
        .collect();
    let next = lines.iter().flatten().flatten().find(|link| link.rel.trim_matches('\'') == "next");
    let is_sound = |links: &Vec<http_link::Link>| links.iter().all(|link| !link.rel.contains('<'));
    if next.is_none() && !lines.iter().all(|line| line.as_ref().is_ok_and(is_sound)) {
        sender.dialogue.note(Gap::misfit("The API's `Link` header is malformed, so more records may follow."));
    }
    // Sentry, for one, always links to a next page, and says there whether it has anything.
    let is_empty =
        |link: &&http_link::Link| link.attributes.iter().any(|it| it.name == "results" && it.value == "false");
    next.filter(|link| !is_empty(link)).map(|link| link.target.to_string())
}

/// For a response that is shown as if it were all there is.
pub fn note_further_page(response: &Response, sender: Sender<'_>) {
    if next_link(response, sender).is_some() {
        sender.dialogue.note(Gap::new(GapKind::Cut, "The API has a further page, so this is not the whole list."));
    }
}

impl Position {
    fn following(&self, fetched: &Fetched) -> Option<Self> {
        Some(Self {
            at: fetched.next.clone()?,
            size: self.size,
            shown: 0,
            split: None,
            before: self.before + fetched.records.len() as u64,
        })
    }
}

fn hash(records: &[Loaded]) -> String {
    digest::of(&records.iter().map(|record| record.handle.as_str()).collect::<Vec<_>>())[..8].to_owned()
}

/// Some APIs give the address of their next page, with the cursor in its query.
fn cursor_within(next: &Value, paging: &Paging, response: &Response) -> Option<Value> {
    let url = response.url.join(next.as_str().filter(|text| text.contains('?'))?).ok()?;
    url.query_pairs().find(|(name, _)| Some(&**name) == paging.position.as_deref()).map(|(_, cursor)| cursor.into())
}

fn counts_pages(paging: &Paging) -> bool {
    matches!(paging.by, PagingBy::Page | PagingBy::Offset)
}

/// An API may say that more pages follow with a flag, a count or a link.
fn says_yes(more: &Value) -> bool {
    !more.is_null() && !["", "0", "false"].contains(&as_text(more).to_lowercase().as_str())
}
