//! Which part of a fixture's `state` is one tenant's.

use std::collections::HashSet;

use serde_json::Value;

use super::fixture::Tenant;

/// A number is a tenant's only in a column that is named like one, since any count could equal it.
const TENANT_WORDS: &[&str] = &["tenant", "workspace", "org", "account", "team", "company", "shop", "store", "project"];

/// A shorter text could be the same in two rows by chance.
const ID_LENGTH: usize = 16;

/// The rows that have the tenant's name in a cell, and whatever is under a key with that name. A row that names no
/// tenant counts too if it holds a long id from such a row. Null if there is nothing.
pub(super) fn of(state: &Value, tenant: &Tenant, all: &[Tenant]) -> Value {
    let named = |tenant: &Tenant| select(state, &tenant.name, &|row| row_names(row, &tenant.name));
    let others: Vec<_> = all.iter().filter(|other| other.name != tenant.name).collect();
    let mut own_ids = ids(&named(tenant));
    others.iter().flat_map(|other| ids(&named(other))).for_each(|id| _ = own_ids.remove(&id));
    let is_child = |row: &Value| {
        others.iter().all(|other| !row_names(row, &other.name))
            && cells(row).any(|(_, cell)| text(cell).is_some_and(|id| own_ids.contains(&id)))
    };
    select(state, &tenant.name, &|row| row_names(row, &tenant.name) || is_child(row))
}

/// Whether this cell is the tenant's name or id. A UUID may be stored as text, or as bytes.
pub(super) fn names(column: &str, cell: &Value, tenant: &str) -> bool {
    let is_number = tenant.bytes().all(|byte| byte.is_ascii_digit());
    let is_plausible = !is_number || TENANT_WORDS.iter().any(|word| column.to_lowercase().contains(word));
    is_plausible && text(cell).is_some_and(|text| text == plain(tenant))
}

fn row_names(row: &Value, tenant: &str) -> bool {
    cells(row).any(|(column, cell)| names(column, cell, tenant))
}

/// A row is an object, or a tuple.
fn cells(row: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let fields = row.as_object().into_iter().flatten().map(|(column, cell)| (column.as_str(), cell));
    fields.chain(row.as_array().into_iter().flatten().map(|cell| ("", cell)))
}

/// `value` without all that is not the tenant's.
fn select(value: &Value, tenant: &str, is_own: &dyn Fn(&Value) -> bool) -> Value {
    let inner = |value: &Value| if is_own(value) { value.clone() } else { select(value, tenant, is_own) };
    let kept: Value = match value {
        Value::Array(items) => items.iter().map(inner).filter(|item| !item.is_null()).collect(),
        Value::Object(fields) => {
            let is_key = |key: &str| key == tenant || key.split(['/', ':']).next() == Some(tenant);
            let fields =
                fields.iter().map(|(key, it)| (key.as_str(), if is_key(key) { it.clone() } else { inner(it) }));
            fields.filter(|(_, field)| !field.is_null()).collect()
        }
        _ => Value::Null,
    };
    if cells(&kept).next().is_some() { kept } else { Value::Null }
}

fn ids(value: &Value) -> HashSet<String> {
    match text(value) {
        Some(text) => HashSet::from_iter(Some(text).filter(|it| it.len() >= ID_LENGTH && !it.contains([' ', ':']))),
        None => cells(value).flat_map(|(_, cell)| ids(cell)).collect(),
    }
}

fn text(cell: &Value) -> Option<String> {
    match cell {
        Value::String(text) => Some(plain(text)),
        Value::Number(number) => Some(number.to_string()),
        Value::Array(bytes) if bytes.len() == 16 => {
            bytes.iter().map(|it| Some(format!("{:02x}", it.as_u64()?))).collect()
        }
        _ => None,
    }
}

fn plain(text: &str) -> String {
    text.to_lowercase().replace('-', "")
}
