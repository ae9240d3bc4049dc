use jiff::{Timestamp, ZonedDateTime};
use sqlx::{Row, any::AnyRow};

use super::{Actor, Db, Result, ServiceError};

#[derive(Clone)]
pub struct Technician {
    pub id: String,
    pub name: String,
    /// The number that the paging provider rings.
    pub pager: String,
    pub muted_until: Option<ZonedDateTime>,
}

pub async fn add(db: &mut Db, actor: &Actor, name: &str, pager: &str) -> Result<String> {
    actor.require_owner()?;
    let id = super::new_id("tech");
    let insert = sqlx::query("INSERT INTO technicians VALUES ($1, $2, $3, $4, NULL)").bind(&id).bind(&actor.tenant);
    insert.bind(name).bind(pager).execute(db).await?;
    Ok(id)
}

pub async fn get(db: &mut Db, actor: &Actor, ids: &[impl AsRef<str>]) -> Result<Vec<Technician>> {
    super::by_ids(db, actor, "technicians", ids).await?.iter().map(read).collect()
}

pub async fn all(db: &mut Db, actor: &Actor) -> Result<Vec<Technician>> {
    let query = sqlx::query("SELECT * FROM technicians WHERE tenant = $1 ORDER BY name, id");
    query.bind(&actor.tenant).fetch_all(db).await?.iter().map(read).collect()
}

pub async fn mute(
    db: &mut Db,
    actor: &Actor,
    technician: Technician,
    until: ZonedDateTime,
    now: Timestamp,
) -> Result<Technician> {
    actor.require_owner()?;
    check_mute(&until, now)?;
    let update = sqlx::query("UPDATE technicians SET muted_until = $3 WHERE tenant = $1 AND id = $2");
    update.bind(&actor.tenant).bind(&technician.id).bind(until.to_string()).execute(db).await?;
    Ok(Technician { muted_until: Some(until), ..technician })
}

pub fn check_mute(until: &ZonedDateTime, now: Timestamp) -> Result<()> {
    if until.timestamp() <= now {
        return Err(ServiceError::Invalid {
            field: "until",
            reason: "alerts can be muted only until a time in the future",
        });
    }
    Ok(())
}

fn read(row: &AnyRow) -> Result<Technician> {
    let muted_until: Option<String> = row.try_get("muted_until")?;
    Ok(Technician {
        id: row.try_get("id")?,
        name: row.try_get("name")?,
        pager: row.try_get("pager")?,
        muted_until: muted_until.map(|until| until.parse()).transpose()?,
    })
}
