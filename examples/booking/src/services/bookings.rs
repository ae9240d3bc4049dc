use jiff::ZonedDateTime;
use sqlx::{Row, any::AnyRow};

use super::{
    Actor, Db, Result, ServiceError, customers,
    notices::{Mail, Refund, Scheduling},
    outbox,
    pricing::Price,
    technicians,
};

#[derive(Clone)]
pub struct Booking {
    pub id: String,
    pub customer: String,
    pub technician: Option<String>,
    pub starts: ZonedDateTime,
    pub status: Status,
    pub price: Price,
    pub note: Option<String>,
    pub revision: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Draft,
    Scheduled,
    Cancelled,
}

pub struct Draft {
    pub customer: String,
    pub starts: ZonedDateTime,
    pub price: Price,
    pub note: Option<String>,
    /// Book it even if the customer has a booking at that time.
    pub allow_second: bool,
}

/// The outer `None` leaves a field as it is.
#[derive(Default)]
pub struct Edit {
    pub note: Option<Option<String>>,
    pub technician: Option<Option<String>>,
}

#[derive(Default)]
pub struct Search {
    pub customer: Option<String>,
    pub status: Option<Status>,
    /// The [`Booking::position`] at which the previous page ended.
    pub after: Option<(i64, String)>,
    pub limit: Option<usize>,
}

impl Status {
    fn name(self) -> &'static str {
        match self {
            Self::Draft => "draft",
            Self::Scheduled => "scheduled",
            Self::Cancelled => "cancelled",
        }
    }
}

impl Booking {
    /// What searches are sorted by.
    pub fn position(&self) -> (i64, String) {
        (self.starts.timestamp().as_millisecond(), self.id.clone())
    }

    pub(super) fn require_open(&self) -> Result<()> {
        if self.status == Status::Cancelled { Err(ServiceError::Cancelled(self.id.clone())) } else { Ok(()) }
    }
}

pub async fn get(db: &mut Db, actor: &Actor, ids: &[impl AsRef<str>]) -> Result<Vec<Booking>> {
    super::by_ids(db, actor, "bookings", ids).await?.iter().map(read).collect()
}

pub async fn find(db: &mut Db, actor: &Actor, search: Search) -> Result<Vec<Booking>> {
    let (last_start, last_id) = search.after.unwrap_or((i64::MIN, String::new()));
    let sql =
        "SELECT * FROM bookings WHERE tenant = $1 AND ($2 IS NULL OR customer = $2) AND ($3 IS NULL OR status = $3)
        AND (starts_at, id) > ($4, $5) ORDER BY starts_at, id LIMIT $6";
    let query = sqlx::query(sql).bind(&actor.tenant).bind(search.customer).bind(search.status.map(Status::name));
    let query = query.bind(last_start).bind(last_id).bind(super::limit(search.limit.unwrap_or(usize::MAX)));
    query.fetch_all(db).await?.iter().map(read).collect()
}

pub async fn create(db: &mut Db, actor: &Actor, draft: Draft) -> Result<Booking> {
    actor.require_owner()?;
    let Draft { customer, starts, price, note, allow_second } = draft;
    if price.minor_units < 0 {
        return Err(ServiceError::Invalid { field: "price", reason: "a price cannot be negative" });
    }
    customers::get(db, actor, &[&customer]).await?.pop().ok_or_else(|| ServiceError::Missing(customer.clone()))?;
    let starts_at = starts.timestamp().as_millisecond();
    let sql =
        "SELECT id FROM bookings WHERE tenant = $1 AND customer = $2 AND starts_at = $3 AND status <> 'cancelled'";
    let existing =
        sqlx::query_scalar(sql).bind(&actor.tenant).bind(&customer).bind(starts_at).fetch_optional(&mut *db).await?;
    if let Some(existing) = existing.filter(|_| !allow_second) {
        return Err(ServiceError::Duplicate(existing));
    }
    let id = super::new_id("bk");
    let insert = sqlx::query("INSERT INTO bookings VALUES ($1, $2, $3, NULL, $4, $5, 'draft', $6, $7, $8, 1)");
    let insert = insert.bind(&id).bind(&actor.tenant).bind(&customer).bind(starts.to_string()).bind(starts_at);
    insert.bind(price.minor_units).bind(&price.currency).bind(&note).execute(db).await?;
    Ok(Booking { id, customer, technician: None, starts, status: Status::Draft, price, note, revision: 1 })
}

pub async fn edit(db: &mut Db, actor: &Actor, booking: Booking, edit: Edit) -> Result<Booking> {
    booking.require_open()?;
    if let Some(Some(technician)) = &edit.technician {
        technicians::get(db, actor, &[technician])
            .await?
            .pop()
            .ok_or_else(|| ServiceError::Missing(technician.clone()))?;
    }
    let (note, technician) = (edit.note.unwrap_or(booking.note), edit.technician.unwrap_or(booking.technician));
    save(db, actor, Booking { note, technician, ..booking }).await
}

pub async fn assign(db: &mut Db, actor: &Actor, bookings: Vec<Booking>, technician: &str) -> Result<Vec<Booking>> {
    let mut assigned = Vec::new();
    for booking in bookings {
        let change = Edit { technician: Some(Some(technician.to_owned())), ..Edit::default() };
        assigned.push(edit(db, actor, booking, change).await?);
    }
    Ok(assigned)
}

pub async fn schedule(db: &mut Db, actor: &Actor, booking: Booking, scheduling: &Scheduling) -> Result<Booking> {
    booking.require_open()?;
    let booking =
        save(db, actor, Booking { starts: scheduling.starts.clone(), status: Status::Scheduled, ..booking }).await?;
    outbox::email(db, actor, &scheduling.mail).await?;
    Ok(booking)
}

pub async fn cancel(db: &mut Db, actor: &Actor, booking: Booking, mail: &Mail) -> Result<Booking> {
    booking.require_open()?;
    let booking = save(db, actor, Booking { status: Status::Cancelled, ..booking }).await?;
    outbox::email(db, actor, mail).await?;
    Ok(booking)
}

pub async fn refund(db: &mut Db, actor: &Actor, mut booking: Booking, refund: &Refund) -> Result<Booking> {
    booking.require_open()?;
    booking.price.minor_units -= refund.minor_units;
    let booking = save(db, actor, booking).await?;
    outbox::email(db, actor, &refund.mail).await?;
    Ok(booking)
}

pub async fn delete(db: &mut Db, actor: &Actor, booking: &Booking) -> Result<()> {
    actor.require_owner()?;
    sqlx::query("DELETE FROM bookings WHERE tenant = $1 AND id = $2")
        .bind(&actor.tenant)
        .bind(&booking.id)
        .execute(db)
        .await?;
    Ok(())
}

async fn save(db: &mut Db, actor: &Actor, booking: Booking) -> Result<Booking> {
    actor.require_owner()?;
    let sql = "UPDATE bookings SET technician = $4, starts = $5, starts_at = $6, status = $7, note = $8, price = $9,
        revision = $3 + 1 WHERE tenant = $1 AND id = $2 AND revision = $3";
    let update =
        sqlx::query(sql).bind(&actor.tenant).bind(&booking.id).bind(booking.revision).bind(&booking.technician);
    let update = update.bind(booking.starts.to_string()).bind(booking.position().0).bind(booking.status.name());
    match update.bind(&booking.note).bind(booking.price.minor_units).execute(db).await?.rows_affected() {
        0 => Err(ServiceError::Stale),
        _ => Ok(Booking { revision: booking.revision + 1, ..booking }),
    }
}

fn read(row: &AnyRow) -> Result<Booking> {
    let status: String = row.try_get("status")?;
    let known = [Status::Draft, Status::Scheduled, Status::Cancelled].into_iter().find(|known| known.name() == status);
    Ok(Booking {
        id: row.try_get("id")?,
        customer: row.try_get("customer")?,
        technician: row.try_get("technician")?,
        starts: row.try_get::<String, _>("starts")?.parse()?,
        status: known.ok_or_else(|| ServiceError::Missing(format!("status `{status}`")))?,
        price: Price { minor_units: row.try_get("price")?, currency: row.try_get("currency")? },
        note: row.try_get("note")?,
        revision: row.try_get("revision")?,
    })
}
