//! From a binding and a call's values to one request. No argument can choose its host, its method or a header's name.

use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use mcp_contract::{
    Binding, Encoding, HEADER_PLACE, JSON_TYPE, Serialization, Shape, Style,
    template::{self, Piece},
};
use reqwest::{Method, Url};
use serde_json::{Value, json};

use super::{
    resend,
    styles::{self, encode, joined},
};
use crate::{
    JsonObject,
    api::{Error, Result},
    base::{numbers, secrets},
    upstream::values::{Reader, Values, as_text, fill_text},
};

/// What all the requests to one API have in common.
pub struct Base {
    pub url: Url,
    /// Templates, for every request.
    pub headers: JsonObject,
    /// Whether the URL holds a secret, and so stays out of previews.
    pub is_url_secret: bool,
    /// The header, parameter or cookie that will carry the credential.
    pub credential_name: Option<String>,
}

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: Vec<(String, String)>,
    pub cookies: Vec<(String, String)>,
    pub body: Body,
    pub idempotency_header: Option<String>,
    /// Whether a success is a file, which has no charset to be decoded by.
    pub wants_bytes: bool,
    /// Whether the result has the response's `Location`, so that a redirect answers a read.
    pub wants_location: bool,
    pub is_anonymous: bool,
}

#[derive(Clone)]
pub enum Body {
    None,
    /// With its media type.
    Whole(Vec<u8>, String),
    Multipart(Vec<Part>),
}

#[derive(Clone)]
pub struct Part {
    pub name: String,
    pub content: Vec<u8>,
    pub media_type: Option<String>,
    pub file_name: Option<String>,
}

/// One named value of a query, a form, the headers or the cookies.
struct Entry<'a> {
    name: &'a str,
    value: Value,
    /// The argument that it comes from, or else its own name.
    source: &'a str,
}

struct Writer<'a> {
    base: &'a Base,
    binding: &'a Binding,
    values: &'a Values<'a>,
    /// The parameters of a page.
    extra: &'a JsonObject,
    /// The target as it was loaded, for `resend`.
    loaded: Option<&'a Value>,
}

impl Base {
    fn shown_url(&self, url: &Url) -> String {
        let base = if self.is_url_secret { secrets::MARK } else { self.url.as_str().trim_end_matches('/') };
        url.as_str().replacen(self.url.as_str().trim_end_matches('/'), base, 1)
    }
}

impl Request {
    pub fn new(
        base: &Base,
        binding: &Binding,
        values: &Values<'_>,
        extra: &JsonObject,
        loaded: Option<&Value>,
    ) -> Result<Self> {
        let writer = Writer { base, binding, values, extra, loaded };
        writer.require_all_sent()?;
        let method = binding.method.parse().map_err(|_| Error::defect("the binding's method is not one"))?;
        let cookies = writer.pairs(writer.entries(&binding.cookies), encode)?;
        let idempotency_header = binding.idempotency_header.clone();
        Ok(Self {
            method,
            url: writer.url()?,
            headers: writer.headers()?,
            cookies,
            body: writer.body()?,
            idempotency_header,
            wants_bytes: binding.response_type.as_deref().map(Encoding::of) == Some(Encoding::Binary),
            wants_location: matches!(&binding.output, Some(Shape::Object(fields)) if fields.values().any(is_location)),
            is_anonymous: binding.anonymous,
        })
    }

    /// For a preview. The credential is added later, and so is never in it.
    pub fn shown(base: &Base, binding: &Binding, values: &Values<'_>, if_match: Option<&str>) -> Result<Value> {
        let writer = Writer { base, binding, values, extra: &JsonObject::new(), loaded: None };
        writer.require_all_sent()?;
        let mut shown = json!({"method": binding.method, "url": base.shown_url(&writer.url()?)});
        let headers = writer.headers()?.into_iter().filter(|(name, _)| name != "accept");
        let headers: JsonObject = headers
            .map(|(name, value)| (name, value.into()))
            .chain(if_match.map(|it| ("If-Match".to_owned(), it.into())))
            .collect();
        let cookies: JsonObject = writer.entries(&binding.cookies).map(|it| (it.name.to_owned(), it.value)).collect();
        for (key, fields) in [("headers", headers), ("cookies", cookies)].into_iter().filter(|(_, it)| !it.is_empty()) {
            shown[key] = fields.into();
        }
        // So that what cannot be sent is refused before anyone is asked about it.
        writer.body()?;
        if let Some(body) = writer.whole_body() {
            shown["body"] = body;
        }
        if binding.resend.is_some() {
            shown["also_in_body"] = "The record's other fields, as they are now.".into();
        }
        Ok(shown)
    }
}

impl<'a> Writer<'a> {
    fn style(&self, source: &str) -> Style {
        self.binding.styles.get(source).copied().unwrap_or_default()
    }

    /// An API takes a parameter that is not there to mean "any" or "as it is", which may be the opposite of what was asked.
    fn require_all_sent(&self) -> Result<()> {
        let Binding { query, headers, cookies, body, body_type, method, .. } = self.binding;
        query
            .values()
            .chain(headers.values())
            .chain(cookies.values())
            .chain(body)
            .try_for_each(|it| self.values.require_sent(it))?;
        let encoding = body_type.as_deref().map(Encoding::of);
        let in_form = matches!(encoding, Some(Encoding::Form | Encoding::Multipart)).then(|| self.fields());
        let outside = [query, headers, cookies].into_iter().flat_map(|templates| self.entries(templates));
        let outside = outside.chain(self.others().filter(|_| encoding.is_none())).map(|entry| (entry, None));
        for (Entry { value, source, .. }, form) in outside.chain(in_form.into_iter().flatten().map(|it| (it, encoding)))
        {
            let is_json_part =
                form == Some(Encoding::Multipart) && value.is_object() && !self.binding.styles.contains_key(source);
            // Many schemas have a null for "no filter", and a read that takes it so does no harm.
            let is_lost_null =
                value.is_null() && form != Some(Encoding::Form) && !matches!(method.as_str(), "GET" | "HEAD");
            if (is_lost_null || styles::vanishes(&value, self.style(source)) && !is_json_part)
                && self.values.is_chosen(source)
            {
                let reason =
                    "this request has no way to send a null or an empty list or object; give a value, or leave it out";
                return Err(Error::invalid_argument(source, reason));
            }
        }
        Ok(())
    }

    fn entries(&self, templates: &'a JsonObject) -> impl Iterator<Item = Entry<'a>> {
        templates.iter().filter_map(|(name, template)| {
            let source = template.as_str().and_then(|text| template::placeholders(text).next()).unwrap_or(name);
            Some(Entry { name, value: self.values.fill(template)?, source })
        })
    }

    /// The arguments that no template names, and the parameters of a page.
    fn others(&self) -> impl Iterator<Item = Entry<'a>> {
        let arguments = self.binding.others.iter().filter_map(|name| Some((name, self.values.arguments.get(name)?)));
        arguments.chain(self.extra).map(|(name, value)| Entry { name, value: value.clone(), source: name })
    }

    /// The keys of an object can become names here. None may then take the name of another parameter.
    fn pairs(
        &self,
        entries: impl Iterator<Item = Entry<'a>>,
        escape: fn(&str) -> String,
    ) -> Result<Vec<(String, String)>> {
        let (binding, mut all) = (self.binding, Vec::new());
        let of_body = binding.body.iter().filter_map(Value::as_object).flat_map(JsonObject::keys);
        let declared = binding.query.keys().chain(binding.cookies.keys()).chain(&binding.others).chain(of_body);
        let declared =
            declared.chain(self.extra.keys()).map(String::as_str).chain(self.base.credential_name.as_deref());
        for Entry { name, value, source } in entries {
            let pairs = styles::pairs(name, &value, self.style(source), escape);
            let pairs = pairs.map_err(|reason| Error::invalid_argument(source, reason))?;
            let is_taken =
                |key: &String| declared.clone().any(|other| other != name && escape(other).eq_ignore_ascii_case(key));
            if value.is_object() && pairs.iter().any(|(key, _)| is_taken(key)) {
                return Err(Error::invalid_argument(source, "one of its keys is the name of another parameter"));
            }
            all.extend(pairs);
        }
        Ok(all)
    }

    fn url(&self) -> Result<Url> {
        let piece = |piece| match piece {
            Piece::Text(text) => Ok(text.to_owned()),
            Piece::Placeholder(name) => {
                let written = styles::path(name, &self.values.get(name).unwrap_or_default(), self.style(name));
                written.map_err(|reason| Error::invalid_argument(name.split('.').next().unwrap_or(name), reason))
            }
            Piece::Stray(_) => Err(Error::defect("the binding's path has a stray brace")),
        };
        let path = template::pieces(&self.binding.path).map(piece).collect::<Result<String>>()?;
        let others = self.others().filter(|_| self.binding.body_type.is_none());
        let query =
            self.pairs(self.entries(&self.binding.query).chain(others).filter(|it| !it.value.is_null()), encode)?;
        let mut url = self.base.url.clone();
        url.set_path(&format!("{}{path}", self.base.url.path().trim_end_matches('/')));
        url.set_query(Some(joined(&query, "&")).filter(|query| !query.is_empty()).as_deref());
        Ok(url)
    }

    fn headers(&self) -> Result<Vec<(String, String)>> {
        let accept = self.binding.response_type.as_deref().unwrap_or("application/json, */*;q=0.1");
        let mut headers = vec![("accept".to_owned(), accept.to_owned())];
        for Entry { name, value, source } in self.entries(&self.base.headers).chain(self.entries(&self.binding.headers))
        {
            let text =
                styles::header(&value, self.style(source)).map_err(|why| Error::invalid_argument(source, why))?;
            headers.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
            headers.extend((!value.is_null()).then(|| (name.to_owned(), text)));
        }
        Ok(headers)
    }

    /// `None` if the request has no body, as when the one argument that is its body is left out.
    fn whole_body(&self) -> Option<Value> {
        let is_json = matches!(Encoding::of(self.binding.body_type.as_ref()?), Encoding::Json);
        match &self.binding.body {
            None | Some(Value::Object(_)) => {
                // An API that requires a JSON body wants `{}` on a DELETE too, whereas an empty form says nothing.
                let is_sent_empty =
                    self.binding.body_requires.is_empty() && (is_json || self.binding.method != "DELETE");
                let fields = Some(self.fields()).filter(|it| !it.is_empty() || is_sent_empty)?;
                Some(fields.into_iter().map(|it| (it.name.to_owned(), it.value)).collect())
            }
            Some(template) => self.values.fill(template),
        }
    }

    fn fields(&self) -> Vec<Entry<'a>> {
        let Some(Value::String(whole)) = &self.binding.body else {
            let templates = self.binding.body.iter().filter_map(Value::as_object);
            return templates.flat_map(|templates| self.entries(templates)).chain(self.others()).collect();
        };
        let source = template::sole_placeholder(whole).unwrap_or_default();
        let fields = self.values.arguments.get(source).and_then(Value::as_object).into_iter().flatten();
        fields.map(|(name, value)| Entry { name, value: value.clone(), source }).collect()
    }

    fn body(&self) -> Result<Body> {
        let Some((whole, media_type)) = self.whole_body().zip(self.binding.body_type.clone()) else {
            return Ok(Body::None);
        };
        if let Some(lacking) = self.binding.body_requires.iter().find(|name| !self.values.arguments.contains_key(*name))
        {
            return Err(Error::invalid_argument(lacking, "it is required with any other field of the request's body"));
        }
        let content = match Encoding::of(&media_type) {
            Encoding::Json => numbers::write(&resend::merged(self.binding, self.loaded, whole)).into_bytes(),
            Encoding::Form => joined(&self.pairs(self.fields().into_iter(), encode)?, "&").into_bytes(),
            Encoding::Multipart => {
                let parts =
                    self.fields().into_iter().filter(|field| !field.value.is_null()).map(|field| self.parts(field));
                let parts = parts.collect::<Result<Vec<_>>>()?.concat();
                return Ok(if parts.is_empty() { Body::None } else { Body::Multipart(parts) });
            }
            Encoding::Text | Encoding::Binary => {
                let source = self.binding.body.as_ref().and_then(Value::as_str).and_then(template::sole_placeholder);
                let is_bytes = source.and_then(|source| file_type(self.binding.input.get(source)?, "")).is_some();
                if is_bytes { self.decoded(&whole)? } else { as_text(&whole).into_bytes() }
            }
        };
        Ok(Body::Whole(content, media_type))
    }

    /// Bytes become a file, and an object becomes JSON unless it has a style.
    fn parts(&self, Entry { name, value, source }: Entry<'a>) -> Result<Vec<Part>> {
        let part = |name: &str, content| Part { name: name.to_owned(), content, media_type: None, file_name: None };
        let items = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
        let (named, bytes) =
            (self.binding.files.get(name), self.binding.input.get(source).and_then(|it| file_type(it, name)));
        if named.is_some() || bytes.is_some() {
            let source = named.and_then(|it| template::placeholders(it).next()).unwrap_or(source);
            let file = |(index, item): (usize, &Value)| {
                // A list has a name for each file.
                let get = |name: &str| {
                    self.values.get(name).and_then(|it| it.as_array().map_or(Some(&it), |all| all.get(index)).cloned())
                };
                let file_name = named.and_then(|it| fill_text(it, get)).unwrap_or(name.to_owned());
                if file_name.contains(['/', '\\', '"']) || file_name.contains(char::is_control) {
                    return Err(Error::invalid_argument(
                        source,
                        "a file's name cannot hold a slash, a quote or a line break",
                    ));
                }
                let content = if bytes.is_some() { self.decoded(item)? } else { as_text(item).into_bytes() };
                let media_type = Some(bytes.unwrap_or("text/plain").to_owned());
                Ok(Part { media_type, file_name: Some(file_name), ..part(name, content) })
            };
            return items.iter().enumerate().map(file).collect();
        }
        let json_part =
            |it: &Value| Part { media_type: Some(JSON_TYPE.to_owned()), ..part(name, numbers::write(it).into()) };
        if !self.binding.styles.contains_key(source) && items.iter().any(Value::is_object) {
            return Ok(items.iter().map(json_part).collect());
        }
        if self.style(source).style == Some(Serialization::Json) {
            return Ok(vec![json_part(&value)]);
        }
        let pairs = self.pairs([Entry { name, value, source }].into_iter(), str::to_owned)?;
        Ok(pairs.into_iter().map(|(name, value)| part(&name, value.into())).collect())
    }

    fn decoded(&self, value: &Value) -> Result<Vec<u8>> {
        match self.values.reader {
            Reader::Upstream => BASE64.decode(as_text(value)).map_err(|_| Error::defect("bytes are not base64")),
            Reader::Caller => Ok(Vec::new()),
        }
    }
}

/// The media type, if the shape is bytes, a list of them, or an object whose `field` is.
fn file_type<'a>(shape: &'a Shape, field: &str) -> Option<&'a str> {
    match shape {
        Shape::Bytes(media_type) => Some(media_type.as_deref().unwrap_or("application/octet-stream")),
        Shape::Array(inner) | Shape::Nullable(inner) | Shape::Optional(inner) => file_type(inner, field),
        Shape::Object(fields) => file_type(fields.get(field)?, ""),
        _ => None,
    }
}

fn is_location(shape: &Shape) -> bool {
    match shape {
        Shape::Optional(inner) => is_location(inner),
        Shape::From(place, _) => place.strip_prefix(HEADER_PLACE).is_some_and(|it| it.eq_ignore_ascii_case("location")),
        _ => false,
    }
}
