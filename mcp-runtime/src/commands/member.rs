//! `member`.

use clap::{Args, Subcommand};

use super::List;
use crate::{
    admin::operator::{NewMember, Operator},
    base::ServerError,
    engine::DEFAULT_TENANT,
    serve::Purpose,
    store::team::members,
};

#[derive(Debug, Subcommand)]
pub enum Member {
    /// Give a person roles, in place of those that they had
    Add {
        #[command(flatten)]
        who: Who,
        /// A role of the spec
        #[arg(long = "role", value_name = "ROLE", required = true, value_delimiter = ',')]
        roles: Vec<String>,
        /// Let them run the kill switch, connections and members in the console
        #[arg(long)]
        admin: bool,
    },
    /// Take a person's roles and accounts away, and end their tokens for good
    Remove(Who),
    /// Print who has which roles
    List(List),
}

#[derive(Debug, Args)]
pub struct Who {
    /// The name with which they sign in, such as their email address
    person: String,
    /// The tenant that they belong to
    #[arg(long, default_value = DEFAULT_TENANT)]
    tenant: String,
}

impl Member {
    pub(super) fn purpose(&self) -> Purpose {
        if matches!(self, Self::Add { .. }) { Purpose::Issuing } else { Purpose::Operating }
    }

    pub(super) async fn run(self, operator: Operator<'_>) -> Result<(), ServerError> {
        match self {
            Self::Add { who: Who { person, tenant }, roles, admin } => {
                operator.add_member(NewMember { tenant, person, roles, admin }).await
            }
            Self::Remove(Who { person, tenant }) => operator.remove_member(&tenant, &person).await,
            Self::List(List { only, format }) => {
                let headings = ["TENANT", "PERSON", "ROLES", "FROM GROUPS", "ADMIN"];
                let table = (headings, "There are no members. `member add` adds one.");
                format.print(&operator.members(only.tenant.as_deref()).await?, table, row)
            }
        }
    }
}

fn row(members::Member { tenant, person, roles, group_roles, admin, .. }: &members::Member) -> [String; 5] {
    let admin = if *admin { "yes" } else { "no" };
    [tenant.clone(), person.clone(), roles.join(", "), group_roles.join(", "), admin.to_owned()]
}
