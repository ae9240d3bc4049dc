//! Tools over another company's HTTP API.

mod courier;

pub use courier::Courier;
use mcp_runtime::{Result, Write, mcp_tool};
use parcels_tools::*;

pub struct App(pub Courier);

#[mcp_tool]
impl App {
    async fn track(&self, input: TrackParcel) -> Result<TrackParcelOutput> {
        let parcel = self.0.parcel(&input.parcel).await?.ok_or(TrackParcelError::NoSuchParcel)?;
        Ok(TrackParcelOutput { delivered: parcel.delivered })
    }

    async fn print(&self, cx: Write<'_>, input: PrintLabel) -> Result<PrintLabelOutput> {
        let parcel = self.0.label(&input.address, cx.operation()).await?.ok_or(PrintLabelError::NotServed)?;
        Ok(PrintLabelOutput { parcel: parcel.number })
    }
}
