//! A document in several files becomes one. Only the files beneath its own folder are read.

use std::collections::{HashMap, HashSet};

use mcp_contract::schema::target;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::operation::Operation;
use crate::compile::document;
use crate::import::Origin;

/// Where the other files stand in the document.
const HOME: &str = "x-files";
const MAX_FILES: usize = 10_000;
const MAX_BYTES: usize = 64 << 20;

/// Why each `$ref` to another file could not be followed. That is a fault only if a wanted operation needs it.
#[derive(Default)]
pub struct Unread {
    reasons: HashMap<String, String>,
    checked: HashSet<String>,
}

struct Bundler<'a> {
    origin: &'a Origin<'a>,
    /// By path, the pointer that takes a file's place.
    pointers: HashMap<String, Result<String, String>>,
    pending: Vec<(String, Value)>,
    bytes: usize,
    unread: Unread,
}

pub fn bundle(document: &mut Value, origin: &Origin<'_>) -> Unread {
    let own = if let Origin::File { name, .. } = origin { name.as_str() } else { "" };
    let pointers = HashMap::from([(own.to_owned(), Ok("#".to_owned()))]);
    let mut bundler = Bundler { origin, pointers, pending: Vec::new(), bytes: 0, unread: Unread::default() };
    bundler.redirect(document, own);
    let mut files = json!({});
    while let Some((path, mut content)) = bundler.pending.pop() {
        bundler.redirect(&mut content, &path);
        if let Some(Ok(pointer)) = bundler.pointers.get(&path)
            && let [_, _, number, stem] = pointer.split('/').collect::<Vec<_>>()[..]
        {
            files[number][stem] = content;
        }
    }
    document[HOME] = files;
    bundler.unread
}

impl Bundler<'_> {
    /// Points every reference in `value`, which is a part of `file`, into the one document.
    fn redirect(&mut self, value: &mut Value, file: &str) {
        let Value::Object(fields) = value else {
            return value.as_array_mut().into_iter().flatten().for_each(|item| self.redirect(item, file));
        };
        for (key, field) in fields {
            match (key.as_str(), field) {
                ("$ref", Value::String(reference)) => self.follow(reference, file),
                ("discriminator", field) if field.get("propertyName").is_some() => {
                    for target in field
                        .get_mut("mapping")
                        .and_then(Value::as_object_mut)
                        .into_iter()
                        .flat_map(|it| it.values_mut())
                    {
                        // A bare word there is the name of a schema.
                        if let Value::String(reference) = target
                            && (reference.contains(['#', '/'])
                                || [".yaml", ".yml", ".json"].iter().any(|it| reference.ends_with(it)))
                        {
                            self.follow(reference, file);
                        }
                    }
                }
                (_, field) => self.redirect(field, file),
            }
        }
    }

    fn follow(&mut self, reference: &mut String, from: &str) {
        let (relative, within) = reference.split_once('#').unwrap_or((reference, ""));
        let path = if relative.is_empty() {
            Ok(from.to_owned())
        } else {
            joined(from, &percent_decode_str(relative).decode_utf8_lossy())
        };
        match path.and_then(|path| self.pointer(path)) {
            Ok(pointer) => *reference = format!("{pointer}{within}"),
            Err(reason) => _ = self.unread.reasons.insert(reference.clone(), reason),
        }
    }

    fn pointer(&mut self, path: String) -> Result<String, String> {
        if let Some(known) = self.pointers.get(&path) {
            return known.clone();
        }
        // A type that is a whole file is named after the last step of its pointer.
        let stem = path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default();
        let pointer =
            format!("#/{HOME}/{}/{}", self.pointers.len(), stem.replace(|it: char| !it.is_alphanumeric(), "_"));
        let pointer = self.read(&path).map(|content| self.pending.push((path.clone(), content))).map(|()| pointer);
        self.pointers.insert(path, pointer.clone());
        pointer
    }

    fn read(&mut self, path: &str) -> Result<Value, String> {
        let Origin::File { read, .. } = self.origin else {
            return Err("other files are read only beside a document on disk, so download its folder".to_owned());
        };
        if self.pointers.len() > MAX_FILES || self.bytes > MAX_BYTES {
            return Err(format!("a document has at most {MAX_FILES} files and {} MiB", MAX_BYTES >> 20));
        }
        let text = read(path)?;
        self.bytes += text.len();
        document::document(&text)
    }
}

/// The path from the document's folder.
fn joined(from: &str, relative: &str) -> Result<String, String> {
    let outside = || "only files beneath the document's own folder are read".to_owned();
    if relative.starts_with('/') || relative.contains([':', '\\']) {
        return Err(outside());
    }
    let mut steps: Vec<_> = from.split('/').collect();
    steps.pop();
    for step in relative.split('/').filter(|step| !matches!(*step, "" | ".")) {
        match step {
            ".." => _ = steps.pop().ok_or_else(outside)?,
            _ => steps.push(step),
        }
    }
    Ok(steps.join("/"))
}

impl Unread {
    pub fn why(&self, reference: &str) -> String {
        match (self.reasons.get(reference), reference.strip_prefix("#/x-files/")) {
            (Some(reason), _) => format!("needs `{reference}`: {reason}"),
            (None, Some(within)) => {
                format!("needs `{}`, which its file does not have", within.split_once('/').map_or(within, |it| it.1))
            }
            (None, None) => format!("needs `{reference}`, which the document does not have"),
        }
    }

    /// Refuses an operation of which a part is missing. A schema that its own document lacks is only reported, later.
    pub fn check(&mut self, operation: &Operation<'_>) -> Result<(), String> {
        let successes = operation.responses("2").into_iter().map(|(_, response)| response);
        let mut pending: Vec<_> =
            operation.parameters().into_iter().chain([operation.body()]).chain(successes).collect();
        let mut lost = pending.iter().chain([&operation.written]).find_map(|part| part["$ref"].as_str());
        while let Some(value) = pending.pop().filter(|_| lost.is_none()) {
            if let Some(reference) = value["$ref"].as_str().filter(|it| self.checked.insert((*it).to_owned())) {
                pending.extend(target(reference, operation.document));
                lost = self.reasons.contains_key(reference).then_some(reference);
            }
            let is_read =
                |key: &str| !["example", "examples", "links", "headers"].contains(&key) && !key.starts_with("x-");
            pending.extend(
                value.as_object().into_iter().flatten().filter(|(key, _)| is_read(key)).map(|(_, field)| field),
            );
            pending.extend(value.as_array().into_iter().flatten());
        }
        if lost.is_some() {
            // The next operation may need the same parts.
            self.checked.clear();
        }
        lost.map_or(Ok(()), |reference| Err(self.why(reference)))
    }
}
