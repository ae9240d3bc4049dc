//! The helpdesk as an MCP server: who may call it, and what its errors mean.

mod handlers;
mod loaders;

use helpdesk_domain::{self as domain, Desk, Helpdesk};
use helpdesk_tools::{Ticket, ToolError};
use mcp_runtime::{Authority, Builder, Caller, Error, Grant, Handle, Result};

type Read<'a> = mcp_runtime::Read<'a, Desk>;
type Write<'a> = mcp_runtime::Write<'a, Desk>;

pub struct App(Helpdesk);

pub fn server(helpdesk: Helpdesk) -> Builder {
    helpdesk_tools::server(App(helpdesk)).explain(explain)
}

impl Authority for App {
    type Actor = Desk;

    async fn authorize(&self, caller: &Caller) -> Result<Option<Grant<Desk>>> {
        let desk = self.0.desk(&caller.tenant, &caller.person).await?;
        Ok(desk.map(|desk| match desk.is_agent {
            true => Grant::new(desk, ["read", "write"]),
            false => Grant::new(desk, ["read"]),
        }))
    }

    async fn authenticate(&self, secret: &str, _: Option<&str>) -> Result<Option<Caller>> {
        let key = self.0.key(secret).await?;
        Ok(key.map(|key| Caller::new(key.id, key.workspace, key.person)))
    }
}

fn explain(error: &domain::Error) -> Option<Error> {
    let ticket = Handle::<Ticket>::from_id;
    Some(match error {
        domain::Error::Duplicate(number) => Error::duplicate(ticket(number)),
        domain::Error::NameTaken => Error::invalid_argument("name", error.to_string()),
        domain::Error::UnknownAgent => Error::invalid_argument("agent", error.to_string()),
        domain::Error::Resolved(number) => ToolError::AlreadyResolved { ticket: *number }.into(),
        domain::Error::Stale => Error::conflict(),
        domain::Error::NotFound(_) | domain::Error::Database(_) => return None,
    })
}
