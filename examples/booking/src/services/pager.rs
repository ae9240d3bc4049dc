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
        let outage = sqlx::query("SELECT pager FROM pager_outages WHERE pager = $1").bind(&call.pager);
        if outage.fetch_optional(&mut *self.0.begin().await?).await?.is_some() {
            return Err(ServiceError::PagerRefused);
        }
        let mut provider = self.0.begin().await?;
        outbox::add(&mut provider, actor, "page", &call.pager, None, &call.message).await?;
        Ok(provider.commit().await?)
    }
}
