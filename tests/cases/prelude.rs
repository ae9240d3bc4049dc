// What every case in `misuse/` begins with. `//~ TEXT` there expects an error with that text on its line.

use mcp_runtime::*;
use shop_tools::*;

struct App;

impl Records<Order> for App {
    type Record = u8;

    async fn load(&self, _: Read<'_>, _: &[Handle<Order>]) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    fn present(&self, _: &u8) -> Result<Presented<Order>> {
        Err(Error::conflict())
    }
}

fn main() {}
