//! Where an API is and how to sign in to it, as a spec's `env` and `upstreams`.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use heck::{ToShoutySnakeCase, ToSnakeCase};
use serde_json::{Value, json};

use super::{
    operation::{Operation, entries, items},
    prose,
};
use crate::{
    emit::present,
    import::{Importer, Origin, Purpose},
};

/// Names under which documents list the API's credential as an ordinary parameter.
const CREDENTIAL_NAMES: &[&str] = &["token", "access_token", "api_key", "apikey", "api_token", "auth_token"];

/// With fewer operations, a name that most of them take proves nothing.
const FEWEST_WITH_CREDENTIAL: usize = 4;

/// A parameter that stands for the API's credential, and the variable that fills it.
pub struct CredentialParameter {
    pub name: String,
    pub variable: String,
}

impl CredentialParameter {
    /// Slack lists a `token` on nearly every operation. On a few operations, a `token` is more likely an invitation's.
    pub fn find(server: &str, operations: &[Operation<'_>]) -> Option<Self> {
        let mut counts = BTreeMap::<_, usize>::new();
        for parameter in operations.iter().flat_map(Operation::parameters).filter(|it| it["in"] != "path") {
            *counts.entry(parameter["name"].as_str().unwrap_or_default()).or_default() += 1;
        }
        let (name, _) = counts.into_iter().find(|(name, count)| {
            CREDENTIAL_NAMES.contains(&name.to_snake_case().as_str())
                && *count >= FEWEST_WITH_CREDENTIAL.max(operations.len() / 2 + 1)
        })?;
        Some(Self { name: name.to_owned(), variable: variable(server, "TOKEN") })
    }
}

fn variable(server: &str, suffix: &str) -> String {
    format!("{}_{suffix}", server.to_shouty_snake_case())
}

impl Importer {
    /// `operations` are not empty, and each comes with the name of its tool.
    pub(super) fn upstream(
        &mut self,
        server: &str,
        operations: &[(&str, &Operation<'_>)],
        origin: &Origin<'_>,
    ) -> Value {
        let [url, token] = ["URL", "TOKEN"].map(|suffix| variable(server, suffix));
        let address = self.address(operations, origin);
        let (auth, variables) = self.sign_in(server, operations, &token);
        if address.get("default").is_none() {
            self.decide(server, format!("the document does not say where the API is; set {url}"));
        }
        let env: Value = [(url.clone(), address)].into_iter().chain(variables).collect();
        let mut spec =
            json!({"env": env, "upstreams": {server.to_snake_case(): {"url": format!("{{{url}}}"), "auth": auth}}});
        if let Some(proposal) = personal(server, operations) {
            self.decide(
                server,
                "for a team, each person can connect their own account; `x-for-a-team` in server.yaml has that `auth`",
            );
            spec["x-for-a-team"] = proposal;
        }
        spec
    }

    /// The variable for the document's own base URL or, if no operation has that one, for the URL that most have.
    fn address(&mut self, operations: &[(&str, &Operation<'_>)], origin: &Origin<'_>) -> Value {
        let mut tools = BTreeMap::<_, Vec<_>>::new();
        operations
            .iter()
            .for_each(|(name, operation)| tools.entry(base_url(operation.server())).or_default().push(*name));
        let own = operations[0].1.document["servers"].get(0).map(base_url);
        let usual = tools.iter().max_by_key(|(url, tools)| (Some(*url) == own.as_ref(), tools.len()));
        let usual = usual.map(|(url, _)| url.clone()).unwrap_or_default();
        for (url, tools) in tools.iter().filter(|(url, _)| **url != usual) {
            tools.iter().for_each(|tool| {
                self.decide(tool, format!("the document puts it at `{url}`; give it an `upstream` of its own"))
            });
        }
        let default = match origin {
            Origin::Url { url: source, .. }
                if usual.is_empty() || usual.starts_with('/') && !usual.starts_with("//") =>
            {
                let (scheme, rest) = source.split_once("://").unwrap_or_default();
                // What stands before an `@` is a password.
                let host = rest.split(['/', '?', '#']).next().and_then(|authority| authority.rsplit('@').next());
                format!("{}://{}{usual}", scheme.to_lowercase(), host.unwrap_or_default())
            }
            _ => usual.clone(),
        };
        let example = format!(
            "The API's base URL, such as https://api.example.com{}.",
            if usual.starts_with('/') { &usual } else { "" }
        );
        match is_absolute(&default) {
            true => json!({"type": "string", "default": default, "description": "The API's base URL."}),
            false => json!({"type": "string", "description": example}),
        }
    }

    /// The `auth` for the scheme that most operations take, and the variables that it needs.
    fn sign_in(
        &mut self,
        server: &str,
        operations: &[(&str, &Operation<'_>)],
        token: &str,
    ) -> (Value, Vec<(String, Value)>) {
        let takes = |operation: &Operation<'_>, name: &str| {
            operation.security().any(|needs| entries(needs).count() == 1 && needs.get(name).is_some())
        };
        let is_open = |operation: &Operation<'_>| {
            operation.security().next().is_none() || operation.security().any(|needs| *needs == json!({}))
        };
        let schemes = operations[0].1.schemes().filter_map(|(name, scheme)| Some((name, scheme, auth(scheme, token)?)));
        let chosen = schemes.min_by_key(|(name, _, (rank, _))| {
            (Reverse(operations.iter().filter(|(_, it)| takes(it, name)).count()), *rank)
        });
        for (tool, _) in operations
            .iter()
            .filter(|(_, it)| !is_open(it) && chosen.as_ref().is_none_or(|(name, ..)| !takes(it, name)))
        {
            self.decide(
                tool,
                format!("it takes another credential than {token}, or one more; add that to an upstream"),
            );
        }
        if let Some((name, flow)) = chosen.as_ref().and_then(|(name, scheme, _)| Some((name, client_flow(scheme)?))) {
            let needs = operations.iter().flat_map(|(_, operation)| operation.security());
            return client_credentials(
                server,
                flow,
                needs.flat_map(|it| items(&it[name])).filter_map(Value::as_str).collect(),
            );
        }
        let (said, auth) = match chosen {
            Some((_, scheme, (_, auth))) => {
                (scheme["description"].as_str().filter(|_| auth.get("prefix").is_none()), auth)
            }
            None => (None, json!({"bearer": token})),
        };
        let kinds = [
            ("bearer", "A bearer token for the API."),
            ("basic", "The user and password, as `user:password`."),
            ("key", "The API's key."),
        ];
        let kind = kinds.into_iter().find(|(key, _)| auth.get(key).is_some()).map(|(_, text)| text.to_owned());
        let description =
            kind.into_iter().chain(said.map(|text| prose::of_argument(text, Purpose::Binding))).collect::<Vec<_>>();
        let mut signed = operations.iter().filter(|(_, operation)| !operation.is_anonymous()).peekable();
        let is_optional = signed.peek().is_none() || signed.any(|(_, operation)| is_open(operation));
        let description = ("description", description.join(" ").into());
        (
            auth,
            vec![(
                token.to_owned(),
                present([("type", "secret".into()), ("optional", is_optional.into()), description]),
            )],
        )
    }
}

/// The `env` and the `auth` by which people would connect their own accounts, if the API offers that.
fn personal(server: &str, operations: &[(&str, &Operation<'_>)]) -> Option<Value> {
    let (name, flow) = operations[0].1.schemes().find_map(|(name, scheme)| {
        Some((name, scheme["flows"].get("authorizationCode").or(Some(scheme).filter(|it| it["flow"] == "accessCode"))?))
    })?;
    let [base, id, secret] = ["URL", "CLIENT_ID", "CLIENT_SECRET"].map(|suffix| variable(server, suffix));
    let literal = |text: &str| text.replace('{', "{{").replace('}', "}}");
    let url = |key: &str| {
        flow[key]
            .as_str()
            .map(|url| if url.starts_with('/') { format!("{{{base}}}{}", literal(url)) } else { literal(url) })
    };
    let needs = operations.iter().flat_map(|(_, operation)| operation.security());
    let scopes: BTreeSet<_> = needs.flat_map(|it| items(&it[name])).filter_map(Value::as_str).collect();
    let client = present([
        ("authorize_url", url("authorizationUrl")?.into()),
        ("token_url", url("tokenUrl")?.into()),
        ("client_id", format!("{{{id}}}").into()),
        ("secret", secret.as_str().into()),
        ("scope", Some(literal(&Vec::from_iter(scopes).join(" "))).filter(|scope| !scope.is_empty()).into()),
    ]);
    Some(json!({"env": {id: "string", secret: "secret"}, "auth": {"personal": {"oauth": client}}}))
}

/// OpenAPI 3 lists an OAuth scheme's flows, and Swagger 2.0 has one to a scheme.
fn client_flow(scheme: &Value) -> Option<&Value> {
    scheme["flows"].get("clientCredentials").or(Some(scheme).filter(|scheme| scheme["flow"] == "application"))
}

fn client_credentials(server: &str, flow: &Value, scopes: BTreeSet<&str>) -> (Value, Vec<(String, Value)>) {
    let [url, id, secret] = ["TOKEN_URL", "CLIENT_ID", "CLIENT_SECRET"].map(|suffix| variable(server, suffix));
    let scope = Vec::from_iter(scopes).join(" ").replace('{', "{{").replace('}', "}}");
    let client = present([
        ("token_url", format!("{{{url}}}").into()),
        ("client_id", format!("{{{id}}}").into()),
        ("secret", secret.as_str().into()),
        ("scope", Some(scope).filter(|scope| !scope.is_empty()).into()),
    ]);
    let default = ("default", flow["tokenUrl"].as_str().filter(|url| is_absolute(url)).into());
    let variables = vec![
        (
            url,
            present([("type", "string".into()), default, ("description", "Where the API's tokens come from.".into())]),
        ),
        (id, json!({"type": "string", "description": "This server's client id there."})),
        (secret, json!({"type": "secret", "description": "Its client secret."})),
    ];
    (json!({"client_credentials": client}), variables)
}

fn is_absolute(url: &str) -> bool {
    ["http://", "https://"].iter().any(|it| url.starts_with(it)) && !url.contains(['{', '?', '#', '@', ' '])
}

fn base_url(server: &Value) -> String {
    let fill = |url: String, (name, variable): (&String, &Value)| match &variable["default"] {
        Value::String(default) => url.replace(&format!("{{{name}}}"), default),
        default => url.replace(&format!("{{{name}}}"), &default.to_string()),
    };
    entries(&server["variables"])
        .fold(server["url"].as_str().unwrap_or_default().to_owned(), fill)
        .trim_end_matches('/')
        .to_owned()
}

/// With a rank: a token is easier to limit than a password, and a header ends up in fewer logs than a query.
fn auth(scheme: &Value, token: &str) -> Option<(u8, Value)> {
    let lower = |key: &str| scheme[key].as_str().unwrap_or_default().to_lowercase();
    Some(match (lower("type").as_str(), lower("scheme").as_str(), lower("in").as_str()) {
        ("oauth2", ..) if client_flow(scheme).is_some() => (1, Value::Null),
        ("http", "bearer", _) | ("oauth2" | "openidconnect", ..) => (0, json!({"bearer": token})),
        ("apikey", _, "header") if lower("name") == "authorization" => {
            // Swagger 2.0 has no bearer scheme, so its documents say in words what goes before the key.
            let prefix = [("bearer", "Bearer "), ("\"token", "token ")]
                .into_iter()
                .find(|(word, _)| lower("description").contains(word));
            let prefix = prefix.map(|(_, prefix)| prefix).into();
            (1, present([("key", token.into()), ("header", "Authorization".into()), ("prefix", prefix)]))
        }
        ("apikey", _, place @ ("header" | "cookie" | "query")) => {
            (if place == "header" { 2 } else { 4 }, json!({"key": token, place: scheme["name"].as_str()?}))
        }
        ("http", "basic", _) => (3, json!({"basic": token})),
        _ => return None,
    })
}
