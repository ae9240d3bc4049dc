//! Who has which of the spec's roles.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use crate::store::{
    audit::{self, AuditEntry},
    db::{Result, Row, bind, select},
    ledger::{Ledger, NO_TENANT},
};

/// One person in one tenant.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Member {
    /// The tenant that they belong to.
    pub tenant: String,
    /// Their name, as their credentials give it.
    pub person: String,
    /// The roles that an operator or an admin gave them.
    pub roles: Vec<String>,
    /// The roles that their groups gave them at their last sign-in, until that lapses.
    pub group_roles: Vec<String>,
    /// Whether they may run the tenant's kill switch, connections and members.
    pub admin: bool,
    #[serde(skip)]
    #[cfg_attr(not(feature = "sign-in"), allow(dead_code, reason = "only a sign-in has a subject"))]
    pub(crate) subject: Option<String>,
    #[serde(skip)]
    pub(crate) is_removed: bool,
    /// Each of `group_roles`, after the group that gave it.
    #[serde(skip)]
    pub(crate) by_group: Vec<[String; 2]>,
}

impl Member {
    pub(crate) fn all_roles(&self) -> impl Iterator<Item = &String> {
        self.roles.iter().chain(&self.group_roles).filter(|_| !self.is_removed)
    }
}

fn read(row: &(dyn Row + 'static)) -> Result<Member> {
    let by_group: Vec<[String; 2]> = row.json("group_roles")?;
    Ok(Member {
        tenant: row.text("tenant")?,
        person: row.text("person")?,
        roles: row.json("roles")?,
        group_roles: BTreeSet::from_iter(by_group.iter().map(|[_, role]| role.clone())).into_iter().collect(),
        by_group,
        admin: row.integer("admin")? != 0,
        subject: row.optional_text("subject")?,
        is_removed: row.integer("removed")? != 0,
    })
}

pub async fn find(ledger: &Ledger, tenant: &str, person: &str) -> Result<Option<Member>> {
    let sql = select!(members, "AND tenant = $3 AND person = $4");
    ledger.look_up_one(sql, bind![&ledger.server, ledger.clock.millis(), tenant, person], read).await
}

pub async fn all(ledger: &Ledger, tenant: Option<&str>) -> Result<Vec<Member>> {
    let sql = select!(members, "AND ($3 IS NULL OR tenant = $3) ORDER BY tenant, person");
    ledger.all(sql, bind![&ledger.server, ledger.clock.millis(), tenant], read).await
}

/// The person's rows in every tenant. An email address is the same in any case of its ASCII letters.
pub async fn named(ledger: &Ledger, person: &str) -> Result<Vec<Member>> {
    let sql = select!(members, "AND lower(person) = lower($3)");
    let mut rows = ledger.all(sql, bind![&ledger.server, ledger.clock.millis(), person], read).await?;
    rows.sort_by(|a, b| a.tenant.cmp(&b.tenant));
    rows.retain(|row| row.person == person || person.contains('@') && row.person.eq_ignore_ascii_case(person));
    Ok(rows)
}

/// The rows of one account at the provider, whatever it was called.
#[cfg(feature = "sign-in")]
pub async fn of_subject(ledger: &Ledger, subject: &str) -> Result<Vec<Member>> {
    ledger.all(select!(members, "AND subject = $3"), bind![&ledger.server, ledger.clock.millis(), subject], read).await
}

/// Without roles, a row only ties a name to an account at the provider.
pub async fn forget(ledger: &Ledger, person: &str) -> Result<()> {
    let sql = "DELETE FROM mcp_members WHERE server = $1 AND person = $2";
    ledger.write(NO_TENANT, sql, bind![&ledger.server, person]).await.map(drop)
}

/// A person who was removed may come back with another account at the provider.
pub async fn add(ledger: &Ledger, at: [&str; 2], roles: &[String], admin: &bool, entry: &AuditEntry) -> Result<()> {
    let sql = "INSERT INTO mcp_members AS old (server, tenant, person, roles, admin) VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (server, tenant, person) DO UPDATE SET roles = excluded.roles, admin = excluded.admin, removed = 0,
            subject = CASE WHEN old.removed = 0 THEN old.subject END";
    audit::write(ledger, sql, bind![&ledger.server, at[0], at[1], &json!(roles).to_string(), admin], entry).await
}

/// Everything of theirs ends with it, so that none of it works again if they are added back.
pub async fn remove(ledger: &Ledger, [tenant, person]: [&str; 2], entry: &AuditEntry) -> Result<()> {
    macro_rules! theirs {
        ($($sql:literal $(then $more:literal)?,)*) => {
            [$(concat!($sql, " WHERE server = $1 AND tenant = $2 AND person = $3", $($more)?)),*]
        };
    }
    let statements = theirs![
        "UPDATE mcp_members SET roles = '[]', group_roles = '[]', admin = 0, removed = 1",
        "DELETE FROM mcp_accounts",
        "DELETE FROM mcp_tickets",
        "UPDATE mcp_console_keys SET revoked = 1",
        "UPDATE mcp_pending SET state = 'void', ending = 'The person who asked was removed.', arguments = '{}'"
            then " AND state = 'open' AND arguments IS NOT NULL",
    ];
    let mut transaction = ledger.transaction(NO_TENANT).await?;
    for sql in statements {
        transaction.execute(sql, bind![&ledger.server, tenant, person]).await?;
    }
    let [revoke] = theirs!["UPDATE mcp_connections SET revoked = $4" then " AND revoked = 0 AND outside = 0",];
    transaction.execute(revoke, bind![&ledger.server, tenant, person, ledger.clock.millis().max(1)]).await?;
    audit::commit(ledger, transaction, &ledger.clock.operation_id(), entry).await
}

/// Records who the provider says the person is, and the roles that their groups give them in each tenant `until` then.
#[cfg_attr(not(feature = "sign-in"), allow(dead_code, reason = "only a sign-in tells of groups"))]
pub async fn note_sign_in(
    ledger: &Ledger,
    [person, subject]: [&str; 2],
    by_tenant: &[(&str, Vec<[&str; 2]>)],
    until: &Timestamp,
) -> Result<()> {
    let mut transaction = ledger.transaction(NO_TENANT).await?;
    let reset = "UPDATE mcp_members SET subject = $3, group_roles = '[]' WHERE server = $1 AND lower(person) = lower($2) AND person = $2 AND removed = 0";
    transaction.execute(reset, bind![&ledger.server, person, subject]).await?;
    let give = "INSERT INTO mcp_members AS old (server, tenant, person, subject, group_roles, groups_expire)
        VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (server, tenant, person)
        DO UPDATE SET group_roles = excluded.group_roles, groups_expire = excluded.groups_expire WHERE old.removed = 0";
    for (tenant, roles) in by_tenant {
        let roles = json!(roles).to_string();
        transaction.execute(give, bind![&ledger.server, *tenant, person, subject, &roles, until]).await?;
    }
    transaction.commit().await
}
