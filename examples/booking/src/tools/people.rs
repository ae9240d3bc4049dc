//! The handlers of `specs/booking/people.yaml`.

use booking_tools::{FindCustomers, FindTechnicians, MuteAlerts, PageTechnician};
use mcp_runtime::{Confirmed, Listing, Page, Plan, Result, mcp_tool};

use super::{App, OwnWrite, Read, Write};
use crate::services::{
    customers::{self, Customer},
    pager::Call,
    technicians::{self, Technician},
};

#[mcp_tool]
impl App {
    async fn find_customers(&self, cx: Read<'_>, page: Page, input: FindCustomers) -> Result<Listing<Customer>> {
        let found = customers::find(cx.db, cx.actor, input.name.as_deref(), page.after()?, page.fetch()).await?;
        page.keyed(found, |customer| (customer.name.clone(), customer.id.clone()))
    }

    async fn find_technicians(&self, cx: Read<'_>, page: Page, _: FindTechnicians) -> Result<Listing<Technician>> {
        page.slice(technicians::all(cx.db, cx.actor).await?)
    }

    async fn plan_page(&self, technician: &Technician, input: &PageTechnician) -> Result<Plan<Call>> {
        Ok(Plan::new(format!("Ring the pager of {} now", technician.name), Call::to(technician, &input.message)))
    }

    async fn page(
        &self,
        cx: OwnWrite<'_>,
        technician: Technician,
        go: Confirmed<PageTechnician, Call>,
    ) -> Result<Technician> {
        self.pager.ring(cx.actor, go.content()).await?;
        Ok(technician)
    }

    async fn plan_mute(&self, cx: Read<'_>, technician: &Technician, input: &MuteAlerts) -> Result<Plan<()>> {
        technicians::check_mute(input.until.zoned(), cx.now)?;
        Ok(Plan::new(format!("Mute the alerts of {} until {}", technician.name, input.until), ()))
    }

    async fn mute(&self, cx: Write<'_>, technician: Technician, go: Confirmed<MuteAlerts, ()>) -> Result<Technician> {
        Ok(technicians::mute(cx.db, cx.actor, technician, go.input().until.clone().into(), cx.now).await?)
    }
}
