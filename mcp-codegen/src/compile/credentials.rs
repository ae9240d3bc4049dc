//! What looks like a credential, by its name or by its value.

use heck::ToSnakeCase;

/// The last words of a name.
const NAMES: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "secret",
    "api_key",
    "apikey",
    "private_key",
    "secret_key",
    "access_key",
    "access_token",
    "refresh_token",
    "auth_token",
    "api_token",
    "password_confirmation",
];

/// How the keys of some well-known services begin.
const PREFIXES: &[&str] =
    &["sk_", "sk-", "rk_", "ghp_", "gho_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "AKIA", "AIza", "eyJ"];

pub fn ends_with(name: &str, words: &[&str]) -> bool {
    let name = format!("_{}", name.to_snake_case());
    words.iter().any(|word| name.ends_with(&format!("_{word}")))
}

/// For an argument of a tool, where `key` and `page_token` are something else.
pub fn is_secret_name(name: &str) -> bool {
    ends_with(name, NAMES)
}

/// For a flag, a variable, a header or a parameter of a URL.
fn is_secret_setting(name: &str) -> bool {
    is_secret_name(name) || ends_with(name, &["key", "token", "authorization", "auth", "pat", "pass", "pwd", "sig"])
}

/// A long run of letters and digits is no word.
fn is_key(value: &str) -> bool {
    let is_random = |run: &str| {
        run.len() >= 20 && run.contains(|it: char| it.is_ascii_digit()) && run.contains(char::is_alphabetic)
    };
    let is_uuid = value.len() == 36 && value.chars().all(|it| it == '-' || it.is_ascii_hexdigit());
    let is_known = value.len() >= 12 && PREFIXES.iter().any(|prefix| value.starts_with(prefix));
    !value.contains(['/', '\\', ' ', '@']) && (is_known || is_uuid || value.split(['-', '_', '.']).any(is_random))
}

pub fn holds_key(url: &str) -> bool {
    let Some((_, rest)) = url.split_once("://") else { return false };
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    let mut steps = place.split('/');
    let has_password = steps.next().and_then(|host| host.rsplit_once('@')).is_some_and(|(user, _)| user != "git");
    let is_secret =
        |pair: &str| pair.split_once('=').is_some_and(|(name, value)| is_secret_setting(name) || is_key(value));
    has_password || steps.any(is_key) || query.split('&').any(is_secret)
}

/// Each word of a command that ends in a secret: its index, where the secret begins, and what it is called.
pub fn in_command(words: &[&str]) -> Vec<(usize, usize, String)> {
    let find = |(index, word): (usize, &&str)| {
        let flag =
            index.checked_sub(1).map(|before| words[before]).filter(|it| it.starts_with('-') && !it.contains('='));
        let is_name = |name: &str| name.chars().all(|it| it.is_ascii_alphanumeric() || "-_=".contains(it));
        let named = word.split_once(": ").or(word.split_once('=')).filter(|(name, _)| is_name(name));
        let (name, value) = match (named, flag) {
            (_, Some(flag)) if is_secret_setting(flag) && !word.starts_with('-') => (flag, *word),
            (Some(pair), _) => pair,
            (None, flag) => (flag.unwrap_or_default(), *word),
        };
        let is_file = ["/", "./", "../", "~"].iter().any(|start| value.starts_with(start));
        let is_named = is_secret_setting(name) && !value.starts_with('-') && !is_file;
        // As in `--env=API_KEY=…`.
        let is_setting = value.split_once('=').is_some_and(|(name, _)| is_name(name) && is_secret_setting(name));
        let name = if is_named {
            name.rsplit('=').next().unwrap_or(name)
        } else if holds_key(value) {
            "url"
        } else {
            "key"
        };
        let is_secret = !value.is_empty() && index > 0 && (is_named || is_setting || is_key(value) || holds_key(value));
        is_secret.then(|| (index, word.len() - value.len(), name.to_owned()))
    };
    words.iter().enumerate().filter_map(find).collect()
}
