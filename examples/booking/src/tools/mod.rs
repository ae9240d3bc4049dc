//! The product as an MCP server.

mod bookings;
mod people;
mod records;

use booking_tools::ToolError;
use mcp_runtime::{Authority, Builder, Caller, Error, Grant, Result, SharedStorage};
use sqlx::{Any, AnyPool};

use crate::services::{
    self, Db, ServiceError,
    access::{self, Actor, Role},
    pager::Pager,
};

type Read<'a> = mcp_runtime::Read<'a, Actor, Db>;
type Write<'a> = mcp_runtime::Write<'a, Actor, Db>;

/// The context of a write under `storage: own`, which gets no transaction.
type OwnWrite<'a> = mcp_runtime::Write<'a, Actor>;

pub struct App {
    pub pool: AnyPool,
    pager: Pager,
}

impl App {
    pub async fn open(database_url: &str) -> Result<Self, Box<dyn std::error::Error + Send + Sync>> {
        let pool = mcp_runtime::connect(database_url).await?;
        services::create_tables(&pool).await?;
        Ok(Self::on(pool))
    }

    pub fn on(pool: AnyPool) -> Self {
        Self { pager: Pager(pool.clone()), pool }
    }

    pub fn server(self) -> Builder {
        booking_tools::server(self).explain(explain)
    }
}

impl SharedStorage for App {
    type Database = Any;

    fn pool(&self) -> &AnyPool {
        &self.pool
    }
}

impl Authority for App {
    type Actor = Actor;

    async fn authorize(&self, caller: &Caller) -> Result<Option<Grant<Actor>>> {
        // Behind an older PgBouncer, even a lone query needs a transaction.
        let actor = access::actor(&mut *self.pool.begin().await?, &caller.tenant, &caller.person).await?;
        Ok(actor.map(|actor| match actor.role {
            Role::Viewer => Grant::new(actor, ["bookings.read"]),
            Role::Owner => Grant::new(
                actor,
                ["bookings.read", "bookings.write", "bookings.notify", "bookings.delete", "operations"],
            ),
        }))
    }
}

/// What each of the services' errors means to a caller. The rest are `internal`.
fn explain(error: &ServiceError) -> Option<Error> {
    Some(match error {
        ServiceError::Invalid { field, reason } => Error::invalid_argument(*field, *reason),
        ServiceError::Forbidden => Error::permission_denied(error.to_string()),
        ServiceError::Duplicate(existing) => Error::duplicate(existing),
        ServiceError::Stale => Error::conflict(),
        ServiceError::Cancelled(booking) => ToolError::AlreadyCancelled { booking: booking.into() }.into(),
        ServiceError::PagerRefused => ToolError::PagerUnavailable.into(),
        ServiceError::Missing(_) | ServiceError::Time(_) | ServiceError::Database(_) => return None,
    })
}
