include!("../prelude.rs");

fn forge(input: Remind) -> Confirmed<Remind, ()> {
    Confirmed { input, content: () } //~ private
}
