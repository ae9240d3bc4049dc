use booking::{
    App,
    services::{
        access::{self, Actor, Role},
        bookings::{self, Draft},
        customers, messages, pricing, technicians,
    },
};
use booking_tools::{Booking, Customer, Technician};
use mcp_runtime::testing::{Fixture, Kit, Result, sql};

booking_tools::contract_tests!(fixture);

/// A preview names the customer, and so must this, to show that the right one got the email.
const SENT: &str = "SELECT recipient, name, subject, body FROM outbox
    LEFT JOIN customers ON email = recipient ORDER BY position";

async fn fixture(kit: &Kit) -> Result<Fixture> {
    let app = App::open(&kit.database_url().await?).await?;
    let pool = app.pool.clone();
    let mut fixture = Fixture::new(app.server())
        .state(sql::tables(&pool))
        .sent(sql::rows(&pool, SENT))
        .edit::<Booking>(sql::run(&pool, "UPDATE bookings SET revision = revision + 1 WHERE id = $1"))
        .edit::<Technician>(sql::run(&pool, "UPDATE technicians SET name = 'Renamed' WHERE id = $1"))
        .take_role(sql::run(&pool, "DELETE FROM members WHERE tenant = $1"))
        .remove_tenant(sql::delete_tenant(&pool))
        .forbid_in_handlers(["crate::services::outbox"]);

    let mut db = pool.begin().await?;
    for tenant in ["acme", "globex"] {
        access::add_workspace(&mut db, tenant).await?;
        access::set_role(&mut db, tenant, "owner", Some(Role::Owner)).await?;
        let actor = Actor { tenant: tenant.to_owned(), role: Role::Owner };
        fixture = fixture.tenant(tenant, "owner");

        for number in 1..=3 {
            // A model must never see an email address or a pager's number.
            let address = format!("{}-{tenant}-{number}", kit.bait());
            let customer =
                customers::add(&mut db, &actor, &format!("Customer {number}"), &address, Some(kit.canary())).await?;
            let technician = technicians::add(&mut db, &actor, &format!("Crew {number}"), &address).await?;
            let (starts, price) = ("2025-03-03T09:00[Europe/Berlin]".parse()?, pricing::quote(60, false).total);
            let draft = Draft { customer: customer.clone(), starts, price, note: None, allow_second: false };
            let booking = bookings::create(&mut db, &actor, draft).await?;
            fixture = fixture.records::<Customer>([customer]);

            if number < 3 {
                fixture = fixture.records::<Technician>([technician]).records::<Booking>([booking.id]);
            } else {
                let mail = messages::cancellation(&mut db, &actor, &booking, "Not needed.").await?;
                let cancelled = bookings::cancel(&mut db, &actor, booking, &mail).await?;
                sqlx::query("INSERT INTO pager_outages VALUES ($1)").bind(&address).execute(&mut *db).await?;
                fixture = fixture.alias("bk_cancelled", cancelled.id).alias("tech_unreachable", technician);
            }
        }
    }
    db.commit().await?;
    Ok(fixture)
}
