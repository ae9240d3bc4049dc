use diesel::{prelude::*, sql_types::Text};
use invoicing::{tools, Books, Clerk, Line, NewInvoice};
use mcp_runtime::{
    testing::{sql, Fixture, Kit, Result},
    Handle,
};

mcp_runtime::contract_tests!(invoicing::tools::contract_tests, fixture);

#[derive(QueryableByName)]
struct Cell {
    #[diesel(sql_type = Text)]
    text: String,
}

async fn fixture(kit: &Kit) -> Result<Fixture> {
    let books = Books::open(":memory:")?;
    let for_tests = books.clone();
    let db = sql::Driver::sqlite(async move |sql: &str| {
        let is_query = sql.starts_with("SELECT");
        let sql = match is_query {
            true => format!("WITH cells (text) AS ({sql}) SELECT text FROM cells"),
            false => sql.to_owned(),
        };
        let cells = for_tests.run(|db| Ok(diesel::sql_query(sql).load::<Cell>(db)?));
        anyhow::Ok(cells.await?.into_iter().map(|cell| cell.text).collect())
    });

    let mut fixture = Fixture::new(invoicing::mcp::server(books.clone()))
        .state(sql::tables(&db))
        .sent(sql::rows(&db, "SELECT * FROM outbox ORDER BY position"))
        .edit::<tools::Invoice>(sql::run(&db, EDIT))
        .take_role(sql::run(&db, "DELETE FROM members WHERE company = $1"))
        .remove_tenant(sql::delete_tenant(&db));
    for company in ["acme", "globex"] {
        let clerk = books
            .add_member(company, "ada", &format!("key of {company}"))
            .await?;
        fixture = fill(fixture.tenant(company, "ada"), kit, &clerk).await?;
    }
    Ok(fixture)
}

const EDIT: &str = "UPDATE invoices SET revision = revision + 1 WHERE 'inv_' || id = $1";

/// Two drafts and a paid invoice.
async fn fill(mut fixture: Fixture, kit: &Kit, clerk: &Clerk) -> Result<Fixture> {
    for number in 1..=3 {
        let line = Line {
            description: "Roofing".to_owned(),
            quantity: 2,
            unit_cents: 250_000,
        };
        let new = NewInvoice {
            reference: format!("R-{number}"),
            customer: format!("Customer {number}"),
            email: kit.bait().to_owned(),
            due: None,
            lines: vec![line],
        };
        let invoice = clerk.create(new).await?;
        let handle = Handle::<tools::Invoice>::from_id(&invoice.id());
        fixture = match number {
            3 => {
                clerk.record_payment(&invoice, kit.canary()).await?;
                fixture.alias("inv_paid", handle)
            }
            _ => fixture.records::<tools::Invoice>([handle]),
        };
    }
    Ok(fixture)
}
