//! Keeps the secrets that a server holds out of all that it shows, stores or logs. An upstream may quote one in an error,
//! or repeat it in a link.

use std::{
    borrow::Cow,
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD as BASE64};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use super::lock;

pub const MARK: &str = "[secret]";

/// A shorter secret, such as `admin`, could be a true part of a result. It is hidden only in errors.
const SHORTEST: usize = 8;

/// What is escaped in a URL by RFC 3986, in a form, by Python and by JavaScript.
const ESCAPED: [&AsciiSet; 4] = {
    const RESERVED: AsciiSet = NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let in_script = &const { RESERVED.remove(b'!').remove(b'\'').remove(b'(').remove(b')').remove(b'*') };
    [&RESERVED, &RESERVED.add(b'~').remove(b'*'), &RESERVED.remove(b'/'), in_script]
};

/// A log line belongs to no call, so the log hides what any server holds, and so many of the secrets that calls brought.
const MOST_RECENT: usize = 256;
static HELD: Mutex<Vec<Veil>> = Mutex::new(Vec::new());
static RECENT: Mutex<VecDeque<Veil>> = Mutex::new(VecDeque::new());

/// Each way in which some secrets are likely to be spelt, longest first.
#[derive(Clone, Default, PartialEq)]
pub struct Veil(Arc<[String]>);

impl Veil {
    /// For the secrets that a server holds for as long as it runs.
    pub fn of(secrets: impl IntoIterator<Item = String>) -> Self {
        let veil = Self::sorted(secrets.into_iter().flat_map(|secret| spellings(&secret)).collect());
        let mut held = lock(&HELD);
        if !held.contains(&veil) {
            held.push(veil.clone());
        }
        veil
    }

    /// Also for a secret of one call's.
    pub fn with(&self, secret: &str) -> Self {
        if secret.is_empty() || self.0.iter().any(|known| known == secret) {
            return self.clone();
        }
        let (own, mut recent) = (Self::sorted(spellings(secret)), lock(&RECENT));
        if !recent.contains(&own) {
            recent.truncate(MOST_RECENT - 1);
            recent.push_front(own.clone());
        }
        Self::sorted([&self.0[..], &own.0].concat())
    }

    fn sorted(mut spellings: Vec<String>) -> Self {
        spellings.sort_by(|a, b| (b.len(), a).cmp(&(a.len(), b)));
        spellings.dedup();
        Self(spellings.into_iter().filter(|it| !it.is_empty()).collect())
    }

    pub fn hide<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.replace(text, SHORTEST)
    }

    pub fn hide_in_error<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.replace(text, 1)
    }

    fn replace<'a>(&self, text: &'a str, shortest: usize) -> Cow<'a, str> {
        let hide = |text: Cow<'a, str>, spelling: &String| match text.contains(spelling) {
            true => text.replace(spelling, MARK).into(),
            false => text,
        };
        self.0.iter().take_while(|spelling| spelling.len() >= shortest).fold(text.into(), hide)
    }

    /// Whether it found any, in a string, a key or a number.
    pub fn hide_in(&self, value: &mut Value) -> bool {
        let hidden = |text: &str| if let Cow::Owned(hidden) = self.hide(text) { Some(hidden) } else { None };
        let new = match value {
            _ if self.0.is_empty() => None,
            Value::String(text) => hidden(text),
            Value::Number(number) => {
                number.as_u64().filter(|it| *it > 9_999_999).and_then(|it| hidden(&it.to_string()))
            }
            Value::Array(items) => return items.iter_mut().map(|item| self.hide_in(item)).filter(|it| *it).count() > 0,
            Value::Object(fields) => {
                let is_in_key = fields.keys().any(|key| hidden(key).is_some());
                if is_in_key {
                    *fields =
                        std::mem::take(fields).into_iter().map(|(key, it)| (hidden(&key).unwrap_or(key), it)).collect();
                }
                return fields.values_mut().map(|field| self.hide_in(field)).filter(|it| *it).count() > 0 || is_in_key;
            }
            _ => None,
        };
        new.map(|hidden| *value = hidden.into()).is_some()
    }

    /// For a text that a client holds for the server, such as a link in a cursor. [`restore`](Self::restore) undoes it.
    #[cfg(feature = "upstream")]
    pub fn take_out(&self, text: &str) -> String {
        self.numbered().fold(text.to_owned(), |text, (mark, spelling)| text.replace(spelling, &mark))
    }

    #[cfg(feature = "upstream")]
    pub fn restore(&self, text: &str) -> String {
        self.numbered().fold(text.to_owned(), |text, (mark, spelling)| text.replace(&mark, spelling))
    }

    #[cfg(feature = "upstream")]
    fn numbered(&self) -> impl Iterator<Item = (String, &String)> {
        let long = self.0.iter().take_while(|spelling| spelling.len() >= SHORTEST);
        long.enumerate().map(|(index, spelling)| (format!("[secret {index}]"), spelling))
    }
}

pub fn hide_in_log(line: &str) -> String {
    let hide = |line: String, veil: &Veil| if let Cow::Owned(hidden) = veil.hide(&line) { hidden } else { line };
    let line = lock(&HELD).iter().fold(line.to_owned(), hide);
    lock(&RECENT).iter().fold(line, hide)
}

fn spellings(secret: &str) -> Vec<String> {
    let spell = |part: &str| {
        let (encoded, json) =
            (ESCAPED.map(|set| utf8_percent_encode(part, set).to_string()), Value::from(part).to_string());
        let (decoded, json) = (percent_decode_str(part).decode_utf8_lossy().into_owned(), &json[1..json.len() - 1]);
        let plain = [part.to_owned(), decoded, json.to_owned(), json.replace('/', "\\/")];
        [encoded.clone().map(|it| it.replace("%20", "+")), encoded, plain].concat()
    };
    // Within a longer text in base64, such as a file, the characters at each end depend on its neighbours.
    let within = |before: usize| {
        let encoded = BASE64.encode(" ".repeat(before) + secret);
        encoded[(before * 4).div_ceil(3)..(before + secret.len()) * 4 / 3].to_owned()
    };
    let in_base64 = (secret.len() >= SHORTEST).then(|| [BASE64.encode(secret), within(0), within(1), within(2)]);
    parts(secret).into_iter().chain([secret]).flat_map(spell).chain(in_base64.into_iter().flatten()).collect()
}

/// What may be repeated alone: a token without its scheme, and a URL's password and keys.
fn parts(secret: &str) -> Vec<&str> {
    let Some((_, rest)) = secret.split_once("://") else {
        return ["Bearer ", "Basic ", "Token ", "token "].iter().filter_map(|it| secret.strip_prefix(it)).collect();
    };
    let (authority, tail) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let password = authority.rsplit_once('@').and_then(|(user, _)| user.rsplit(':').next());
    let is_key =
        |word: &&str| word.len() >= 20 || word.len() >= SHORTEST && word.contains(|it: char| it.is_ascii_digit());
    tail.split(['/', '?', '&', '=']).filter(is_key).chain(password).collect()
}
