use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
    routing::{get, post},
};
use mcp_runtime::testing::{Fixture, Kit, Result};
use parcels::{App, Courier};
use serde_json::{Value, json};

parcels_tools::contract_tests!(fixture);

/// The idempotency key of each label so far.
type Labels = Arc<Mutex<Vec<String>>>;

async fn fixture(kit: &Kit) -> Result<Fixture> {
    let labels = Labels::new(Mutex::new(vec!["earlier".to_owned()]));
    let api = Router::new().route("/parcels", post(print)).route("/parcels/{number}", get(track));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let courier = Courier::new(&format!("http://{}", listener.local_addr()?), kit.bait());
    tokio::spawn(axum::serve(listener, api.with_state(labels.clone())).into_future());
    Ok(Fixture::new(parcels_tools::server(App(courier))).state(async move || Ok(labels.lock().unwrap().clone())))
}

/// It prints the label and then loses its reply, so only a retry with the same key succeeds.
async fn print(labels: State<Labels>, headers: HeaderMap, body: Json<Value>) -> Result<Json<Value>, StatusCode> {
    let (mut labels, key) = (labels.lock().unwrap(), headers["idempotency-key"].to_str().unwrap());
    match labels.iter().position(|known| known == key) {
        _ if body["address"] == "The Moon" => Err(StatusCode::UNPROCESSABLE_ENTITY),
        Some(index) => Ok(Json(json!({"number": format!("P{}", index + 1), "delivered": false}))),
        None => {
            labels.push(key.to_owned());
            Err(StatusCode::BAD_GATEWAY)
        }
    }
}

async fn track(Path(number): Path<String>) -> Result<Json<Value>, StatusCode> {
    (number == "P1").then(|| Json(json!({"number": number, "delivered": false}))).ok_or(StatusCode::NOT_FOUND)
}
