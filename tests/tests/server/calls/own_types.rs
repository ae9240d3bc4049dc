//! Handlers that take and return the product's own types, as `specs/own.yaml` names them.

use std::sync::{Arc, Mutex};

use mcp_runtime::{
    Confirmed, Counted, Error, Load, Page, Read, Result, mcp_tool,
    testing::{Client, Era},
};
use own_tools::{DropParcels, EchoValues, GetParcel, Health, ListParcels, Values, WeighParcels};
use serde_json::json;
use tempfile::TempDir;
use test_product::{Parcel, Size};
use uuid::Uuid;

use crate::support::*;

const ID: &str = "00000000-0000-0000-0000-0000000000a1";

/// The first parcel, whose depot's name has both signs that a handle must escape.
const FIRST: &str = "p_a%3Ab%25:00000000-0000-0000-0000-0000000000a1";

#[derive(Clone)]
struct Depot {
    parcels: Arc<Mutex<Vec<Parcel>>>,
    given: Arc<Mutex<Option<Values>>>,
}

impl Load<own_tools::Parcel> for Depot {
    async fn load(&self, _: Read<'_>, ids: &[(String, Uuid)]) -> Result<Vec<Parcel>> {
        let parcels = self.parcels.lock().unwrap();
        Ok(parcels.iter().filter(|it| ids.contains(&(it.depot.clone(), it.id))).cloned().collect())
    }
}

#[mcp_tool]
impl Depot {
    async fn echo(&self, input: EchoValues) -> Result<Values> {
        Ok(self.given.lock().unwrap().insert(input.values).clone())
    }

    async fn list(&self, page: Page, _: ListParcels) -> Result<Counted<Parcel>> {
        let parcels = self.parcels.lock().unwrap();
        Ok(page.slice(parcels.clone())?.total(parcels.len() as u64))
    }

    async fn get(&self, parcel: Parcel, _: GetParcel) -> Result<Parcel> {
        if parcel.grams == 0 {
            Err(eyre::Report::new(std::fmt::Error).wrap_err("the scales are broken"))?;
        }
        Ok(parcel)
    }

    async fn weigh(&self, parcels: Vec<Parcel>, _: WeighParcels) -> Result<Vec<Parcel>> {
        Ok(parcels)
    }

    async fn drop(&self, parcels: Vec<Parcel>, _: Confirmed<DropParcels>) -> Result<Vec<Result<()>>> {
        self.parcels.lock().unwrap().retain(|parcel| !parcels.contains(parcel));
        Ok(parcels.iter().map(|_| Ok(())).collect())
    }
}

async fn open() -> (Depot, Client, TempDir) {
    let parcel = |(depot, id): (&str, u128)| Parcel {
        depot: depot.to_owned(),
        id: Uuid::from_u128(id),
        size: Size::ExtraLarge,
        grams: 250,
        door_code: "4711".to_owned(),
    };
    let parcels = [("a:b%", 0xa1), ("north", 0xa1), ("north", 0xa2)].map(parcel);
    let depot = Depot { parcels: Arc::new(Mutex::new(parcels.into())), given: Arc::default() };
    let folder = TempDir::new().unwrap();
    let server = own_tools::server(depot.clone())
        .explain(|_: &std::fmt::Error| Some(Error::conflict()))
        .ledger(folder.path().join("ledger"))
        .start()
        .await
        .unwrap();
    (depot, Client::connect(&server, None, Era::Stateless).await.unwrap(), folder)
}

#[tokio::test]
async fn values_arrive_as_the_products_types_and_go_back_unchanged() {
    let (depot, client, _folder) = open().await;
    let plain = json!({
        "uuid": ID, "decimal": "0.10", "byte": 255, "chrono_date": "2024-02-29", "time_date": "2024-12-31",
        "sizes": ["extra_large", "small"], "size": null, "file": "AAEC/w==", "health": {"kind": "out-of-order", "days": 2},
    });
    assert_eq!(json!(client.call("echo_values", json!({"values": plain})).await.ok()), plain);
    let given = depot.given.lock().unwrap().take().unwrap();
    assert_eq!((given.uuid, given.byte, given.size), (Some(Uuid::from_u128(0xa1)), Some(255), Some(None)));
    assert_eq!((given.decimal.unwrap().mantissa(), given.time_date.unwrap().ordinal()), (10, 366));
    assert_eq!(
        (given.sizes.unwrap(), &given.file.unwrap()[..]),
        (vec![Size::ExtraLarge, Size::Small], &[0, 1, 2, 255][..])
    );
    assert!(matches!(given.health, Some(Health::OutOfOrder { days: 2 })));

    let before_1970 = "1969-12-31T18:59:59.25-05:00";
    let times = json!({"chrono_time": before_1970, "time_time": before_1970});
    let echoed = client.call("echo_values", json!({"values": times})).await.ok();
    let given = depot.given.lock().unwrap().take().unwrap();
    assert_eq!(given.chrono_time.unwrap().timestamp_millis(), -750);
    assert_eq!(given.time_time.unwrap().unix_timestamp_nanos(), -750_000_000);
    assert_eq!(echoed["chrono_time"], echoed["time_time"]);
    assert_mentions(&echoed["time_time"], "1969-12-31T23:59:59");
}

#[tokio::test]
async fn a_value_that_the_products_type_refuses_names_its_argument() {
    let (depot, client, _folder) = open().await;
    for (field, value) in [
        ("uuid", json!("not-a-uuid")),
        ("decimal", json!("1,5")),
        ("byte", json!(256)),
        ("file", json!("AAECAwQ=")),
        ("file", json!("data:AAAA")),
        ("size", json!("huge")),
        ("health", json!({"kind": "healthy", "days": 2})),
    ] {
        let refusal = client.call("echo_values", json!({"values": {field: value}})).await.expect("invalid_arguments");
        assert!(fault_paths(&refusal)[0].starts_with(&format!("values.{field}")), "{refusal:?}");
    }
    assert!(depot.given.lock().unwrap().is_none());
}

#[tokio::test]
async fn a_generated_presenter_shows_only_declared_fields_beside_a_total() {
    let (_, client, _folder) = open().await;
    let page = client.call("list_parcels", json!({"limit": 1})).await.ok();
    let version = &page["items"][0]["version"];
    assert_eq!(page["items"], json!([{"handle": FIRST, "version": version, "size": "extra_large", "grams": 250}]));
    assert!(page["total"] == 3 && page["next_cursor"].is_string());
}

#[tokio::test]
async fn a_composite_id_is_found_in_either_letter_case_of_its_uuid() {
    let (_, client, _folder) = open().await;
    let get = async |handle: &str| client.call("get_parcel", json!({"parcel": handle})).await;
    for handle in [FIRST, &FIRST.replace("a1", "A1")] {
        assert_eq!(get(handle).await.ok()["parcel"]["handle"], FIRST);
    }
    // The loader tells `north` from `NORTH`.
    for handle in [&format!("p_NORTH:{ID}"), "p_north", "p_north:1", &format!("p_north:{ID}:x")] {
        get(handle).await.expect("not_found");
    }
}

#[tokio::test]
async fn a_batch_goes_on_without_an_unknown_handle_and_names_it() {
    let (depot, client, _folder) = open().await;
    let some = json!({"parcels": ["p_gone", FIRST]});
    let weighed = client.call("weigh_parcels", some.clone()).await.ok();
    assert_eq!((&weighed["count"], &weighed["not_found"]), (&json!(1), &json!(["p_gone"])));
    client.call("weigh_parcels", json!({"parcels": ["p_gone"]})).await.expect("not_found");

    let preview = client.call("drop_parcels", some).await;
    assert_eq!(preview["not_found"], json!(["p_gone"]));
    assert_eq!(client.confirm(&preview).await.ok()["result"]["not_found"], json!(["p_gone"]));
    assert_eq!(depot.parcels.lock().unwrap().len(), 2);
}

#[tokio::test]
async fn an_error_within_a_report_is_explained() {
    let (depot, client, _folder) = open().await;
    depot.parcels.lock().unwrap()[0].grams = 0;
    client.call("get_parcel", json!({"parcel": FIRST})).await.expect("conflict");
}
