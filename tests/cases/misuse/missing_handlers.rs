include!("../prelude.rs");

fn start() {
    let _ = server(App); //~ has no handler for the tool `AddNote` //~ does not execute the two-step tool `Remind`
}
