use helpdesk_domain::{Desk, Helpdesk, NewTicket, Priority, Resolution};
use helpdesk_tools::{Attachment, Customer, Ticket};
use mcp_runtime::{
    Handle,
    testing::{Fixture, Kit, Result, sql},
};

helpdesk_tools::contract_tests!(fixture);

async fn fixture(kit: &Kit) -> Result<Fixture> {
    let helpdesk = Helpdesk::open(&kit.folder().join("helpdesk.db")).await?;
    let pool = helpdesk.pool.clone();
    let db = sql::Driver::sqlite(async move |sql: &str| {
        sqlx::query_scalar(sqlx::AssertSqlSafe(sql))
            .fetch_all(&pool)
            .await
    });

    let mut fixture = Fixture::new(helpdesk::mcp::server(helpdesk.clone()))
        .state(sql::tables(&db))
        .sent(sql::rows(&db, "SELECT * FROM outbox ORDER BY position"))
        .edit::<Ticket>(sql::run(&db, EDIT_TICKET))
        .edit::<Attachment>(sql::run(&db, EDIT_ATTACHMENT))
        .take_role(sql::run(&db, "DELETE FROM members WHERE workspace = $1"))
        .remove_tenant(sql::delete_tenant(&db));

    for (workspace, tickets) in [("acme", 3), ("globex", 4)] {
        let desk = helpdesk.add_member(workspace, "ada", true).await?;
        fixture = fill(fixture.tenant(workspace, "ada"), kit, &desk, tickets).await?;
    }
    Ok(fixture)
}

const EDIT_TICKET: &str = "UPDATE tickets SET revision = revision + 1 WHERE 't_' || number = $1";
const EDIT_ATTACHMENT: &str =
    "UPDATE attachments SET content = x'00' WHERE 'file_' || ticket || ':' || name = $1";

/// Gives one tenant its records, through the product's own services.
async fn fill(mut fixture: Fixture, kit: &Kit, desk: &Desk, tickets: usize) -> Result<Fixture> {
    for index in 1..=tickets {
        let name = format!("Customer {index} of {}", desk.workspace);
        let customer = desk.add_customer(&name, kit.bait()).await?;
        let new = NewTicket {
            customer: customer.id,
            subject: format!("Printer {index} jams"),
            message: kit.canary().to_owned(),
            priority: Priority::Low,
            due: None,
        };
        let ticket = desk
            .open(new, false, "2025-01-03T09:00:00Z".parse()?)
            .await?;
        desk.add_note(ticket.number, "Called back.").await?;
        for name in ["front.png", "back.png"] {
            let file = desk
                .attach(ticket.number, name.to_owned(), vec![0; 8])
                .await?;
            fixture = fixture
                .records::<Attachment>([Handle::<Attachment>::from_id(&(file.ticket, file.name))]);
        }
        fixture = fixture.records::<Customer>([customer.id]);

        let handle = Handle::<Ticket>::from_id(&ticket.number);
        if index == 3 {
            desk.resolve(ticket, Resolution::Fixed).await?;
            fixture = fixture.alias("t_resolved", handle);
        } else {
            fixture = fixture.records::<Ticket>([handle]);
        }
    }
    Ok(fixture)
}
