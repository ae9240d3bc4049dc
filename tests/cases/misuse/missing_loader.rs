include!("../prelude.rs");

struct Bare;

fn start() {
    let _ = server(Bare); //~ cannot load the entity
}
