diesel::table! {
    members (company, person) {
        company -> Text,
        person -> Text,
        api_key -> Text,
    }
}

diesel::table! {
    invoices {
        id -> BigInt,
        company -> Text,
        reference -> Text,
        customer -> Text,
        email -> Text,
        due -> Nullable<Date>,
        customer_note -> Nullable<Text>,
        is_sent -> Bool,
        is_paid -> Bool,
        revision -> BigInt,
    }
}

diesel::table! {
    lines (position) {
        position -> BigInt,
        invoice -> BigInt,
        description -> Text,
        quantity -> Integer,
        unit_cents -> BigInt,
    }
}

diesel::table! {
    refunds (idempotency_key) {
        idempotency_key -> Text,
        company -> Text,
        invoice -> BigInt,
        day -> Date,
        cents -> BigInt,
    }
}

diesel::table! {
    outbox (position) {
        position -> BigInt,
        company -> Text,
        address -> Text,
        subject -> Text,
        body -> Text,
    }
}
