//! Stands in for a remote paging provider: it has a connection of its own, and no transaction can
//! take a page back.

use serde::Serialize;
use sqlx::AnyPool;

use super::{Actor, Result, ServiceError, outbox, technicians::Technician};

pub struct Pager(pub AnyPool);

#[derive(Serialize)]
pub struct Call {
    pub pager: String,
    pub message: String,
}

impl Call {
    pub fn to(technician: &Technician, message: &str) -> Self {
        Self { pager: technician.pager.clone(), message: message.to_owned() }
    }
}

impl Pager {
    pub async fn ring(&self, actor: &Actor, call: &Call) -> Result<()> {
        actor.require_owner()?;
        let mut provider = self.0.acquire().await?;
        let outage = sqlx::query("SELECT pager FROM pager_outages WHERE pager = $1").bind(&call.pager);
        if outage.fetch_optional(&mut *provider).await?.is_some() {
            return Err(ServiceError::PagerRefused);
        }
        outbox::add(&mut provider, actor, "page", &call.pager, None, &call.message).await
    }
}
