//! From a provider's claims to a person, and to the tenants that they may enter.

use std::{collections::BTreeSet, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::settings::SignIn;
use crate::{
    base::ServerError,
    engine::{DEFAULT_TENANT, Engine},
    store::{
        Ledger, StoreError,
        team::members::{self, Member},
    },
};

pub struct People {
    engine: Arc<Engine>,
    ledger: Ledger,
    settings: SignIn,
}

pub struct Person {
    pub name: String,
    /// Those in which they have a role. Without roles, the app's `authorize` decides.
    pub tenants: Vec<String>,
    /// When the provider must be asked again.
    pub until: Timestamp,
}

impl People {
    pub fn new(engine: Arc<Engine>, settings: &SignIn) -> Result<Self, ServerError> {
        let roles = &engine.deps.registry.manifest.roles;
        engine.deps.groups.get_or_init(|| settings.groups.clone());
        match settings.groups.iter().find(|[.., role]| !roles.contains_key(role)) {
            Some([group, _, role]) => {
                Err(ServerError(format!("the group `{group}` gets `{role}`, and the spec has no such role")))
            }
            None => Ok(Self { ledger: engine.deps.ledger()?.clone(), settings: settings.clone(), engine }),
        }
    }

    /// The claims that [`admit`](Self::admit) reads.
    pub fn wanted(&self) -> Vec<&str> {
        let SignIn { person_claim, groups, groups_claim, .. } = &self.settings;
        let named = person_claim.as_deref().map_or(vec!["email", "email_verified"], |claim| vec![claim]);
        named.into_iter().chain(groups.first().map(|_| groups_claim.as_str())).collect()
    }

    /// The inner error says why the provider's word names nobody here.
    pub async fn admit(&self, claims: &Value) -> Result<Result<Person, String>, StoreError> {
        let name = match self.name(claims) {
            Ok(name) => name,
            Err(reason) => return Ok(Err(reason)),
        };
        let days = SignedDuration::from_hours(24 * i64::from(self.settings.days));
        let until = self.engine.deps.clock.now().saturating_add(days).unwrap_or(Timestamp::MAX);
        let issuer = format!("{} ", self.settings.issuer.trim_end_matches('/'));
        let subject = issuer.clone() + claims["sub"].as_str().unwrap_or_default();
        let known = members::named(&self.ledger, name).await?;
        let name = known.first().map_or(name, |member| &member.person);

        // Names can change hands at the provider, so here one name and one account stay together.
        let mut holders = known.iter().filter(|it| !it.is_removed).filter_map(|it| it.subject.as_ref());
        if holders.any(|it| it.starts_with(&issuer) && *it != subject) {
            return Ok(Err(format!(
                "Another account has signed in as {name} before. An admin can remove that member, and add you."
            )));
        }
        let mut renamed = members::of_subject(&self.ledger, &subject).await?;
        renamed.retain(|member| member.person != name);
        if let Some(Member { person, .. }) = renamed.iter().find(|member| !member.is_removed) {
            return Ok(Err(format!(
                "You have signed in as {person} before. An admin can remove that member, and add {name}."
            )));
        }

        let has_roles = !self.engine.deps.registry.manifest.roles.is_empty();
        let mut given = if has_roles { self.group_roles(claims) } else { vec![(DEFAULT_TENANT, Vec::new())] };
        // No group lets a removed member back in under another name.
        given.retain(|(tenant, _)| renamed.iter().all(|member| member.tenant != *tenant));
        members::note_sign_in(&self.ledger, [name, &subject], &given, &until).await?;
        let rows = members::named(&self.ledger, name).await?.into_iter();
        let tenants = rows.filter(|it| !has_roles || it.all_roles().next().is_some()).map(|it| it.tenant).collect();
        Ok(Ok(Person { name: name.to_owned(), tenants, until }))
    }

    fn name<'a>(&self, claims: &'a Value) -> Result<&'a str, String> {
        let claim = self.settings.person_claim.as_deref().unwrap_or("email");
        let is_plain = |name: &&str| !name.is_empty() && name.trim() == *name && !name.contains(char::is_control);
        let advice =
            "The operator can choose another claim with --oidc-person-claim, such as `preferred_username` at Entra.";
        let name = claims[claim].as_str().filter(is_plain);
        let name = name.ok_or_else(|| format!("The provider did not give your `{claim}`. {advice}"))?;
        // At many providers, people can type in any address.
        // The second is Entra's word for the first.
        let is_verified = ["email_verified", "xms_edov"].iter().find_map(|word| claims[word].as_bool());
        let is_verified = is_verified.unwrap_or(self.settings.person_claim.is_some());
        match claim == "email" && !is_verified {
            true => Err(format!("The provider does not say that it has verified {name}. {advice}")),
            false => Ok(name),
        }
    }

    fn group_roles(&self, claims: &Value) -> Vec<(&str, Vec<[&str; 2]>)> {
        let claim = &claims[&self.settings.groups_claim];
        let own = claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice);
        let given = || self.settings.groups.iter().filter(|[group, ..]| own.iter().any(|it| it == group));
        let roles = |tenant| {
            BTreeSet::from_iter(given().filter(|it| it[1] == tenant).map(|[group, _, role]| [&**group, &**role]))
        };
        let tenants: BTreeSet<_> = given().map(|[_, tenant, _]| tenant.as_str()).collect();
        tenants.into_iter().map(|tenant| (tenant, roles(tenant).into_iter().collect())).collect()
    }
}
