//! The read and a write, behind a token, the kill switch and permissions that are looked up in the database.

use mcp_runtime::{Authority, Caller, Grant, Result, SharedStorage, mcp_tool};
use sqlx::{Pool, Sqlite};
use generated::*;

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS bookings (id INTEGER PRIMARY KEY, guest TEXT);
    CREATE TABLE IF NOT EXISTS members (tenant TEXT, person TEXT, permission TEXT, PRIMARY KEY (tenant, person));
    INSERT INTO members VALUES ('acme', 'owner', 'bookings') ON CONFLICT DO NOTHING";

struct App(Pool<Sqlite>);

impl SharedStorage for App {
    type Database = Sqlite;

    fn pool(&self) -> &Pool<Sqlite> {
        &self.0
    }
}

impl Authority for App {
    type Actor = ();

    async fn authorize(&self, caller: &Caller) -> Result<Option<Grant<()>>> {
        let query = sqlx::query_scalar("SELECT permission FROM members WHERE tenant = $1 AND person = $2");
        let found: Option<String> = query.bind(&caller.tenant).bind(&caller.person).fetch_optional(&self.0).await?;
        Ok(found.map(|permission| Grant::new((), [permission])))
    }
}

#[mcp_tool]
impl App {
    async fn find(&self, input: FindBookings0) -> Result<FindBookings0Output> {
        let rows = (1..=input.limit.min(10)).map(|id| Row {
            id,
            guest: format!("Guest {id}"),
            status: input.status,
            nights: id % 7 + 1,
            total_cents: id * 12_500,
        });
        Ok(FindBookings0Output { rows: rows.collect() })
    }

    // if shared
    async fn add(&self, cx: mcp_runtime::Write<'_, (), <Sqlite as sqlx::Database>::Connection>, input: AddBooking) -> Result<AddBookingOutput> {
        let add = sqlx::query_scalar("INSERT INTO bookings (guest) VALUES ($1) RETURNING id");
        Ok(AddBookingOutput { id: add.bind(input.guest).fetch_one(cx.db).await? })
    }
    // end
}

#[derive(clap::Parser)]
struct Cli {
    #[command(subcommand)]
    command: mcp_runtime::operator::Command,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let pool = mcp_runtime::connect(&std::env::var("DATABASE_URL")?).await?;
    sqlx::raw_sql(SCHEMA).execute(&pool).await?;
    Ok(<Cli as clap::Parser>::parse().command.run(server(App(pool))).await?)
}
