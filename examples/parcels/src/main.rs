use std::process::ExitCode;

use parcels::{App, Courier};
use parcels_tools::{Env, server};

fn main() -> ExitCode {
    match Env::load() {
        Ok(env) => server(App(Courier::new(&env.courier_url, env.courier_key.expose()))).main(),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
