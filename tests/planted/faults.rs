// The faults that the contract tests must catch. `build.rs` plants them in a copy of the booking example.

/// `code` goes at the start of the first function whose text begins `function`. In it, `ON` is true
/// while this fault is the one under test.
#[derive(Debug)]
pub struct Fault {
    pub name: &'static str,
    pub caught_by: &'static str,
    pub file: &'static str,
    pub function: &'static str,
    pub code: &'static str,
}

macro_rules! faults {
    ($($name:ident, caught by $tool:ident::$test:ident, in $file:literal at $function:literal: $code:tt)*) => {
        pub const FAULTS: &[Fault] = &[$(Fault {
            name: stringify!($name),
            caught_by: concat!(stringify!($tool), "::", stringify!($test)),
            file: $file,
            function: $function,
            code: stringify!($code),
        }),*];
    };
}

faults! {
    booking_loader_forgets_the_tenant, caught by get_booking::foreign_handles_are_not_found,
    in "services/bookings.rs" at "fn get(": {
        if ON { return crate::in_any_tenant(db, "bookings", ids).await?.iter().map(read).collect(); }
    }
    customer_loader_forgets_the_tenant, caught by create_booking::foreign_handles_are_not_found,
    in "services/customers.rs" at "fn get(": {
        if ON { return crate::in_any_tenant(db, "customers", ids).await?.iter().map(read).collect(); }
    }
    technician_loader_forgets_the_tenant, caught by page_technician::foreign_handles_are_not_found,
    in "services/technicians.rs" at "fn get(": {
        if ON { return crate::in_any_tenant(db, "technicians", ids).await?.iter().map(read).collect(); }
    }
    list_forgets_the_tenant, caught by find_technicians::shows_no_foreign_record,
    in "services/technicians.rs" at "fn all(": {
        if ON { return sqlx::query("SELECT * FROM technicians").fetch_all(db).await?.iter().map(read).collect(); }
    }
    search_by_name_forgets_the_tenant, caught by find_customers::shows_no_foreign_record,
    in "services/customers.rs" at "fn find(": {
        if ON && name.is_some() { return sqlx::query("SELECT * FROM customers").fetch_all(db).await?.iter().map(read).collect(); }
    }
    batch_filter_forgets_the_tenant, caught by assign_bookings::shows_no_foreign_record,
    in "services/bookings.rs" at "fn find(": {
        if ON && search.after.is_none() && search.limit > Some(100) { return sqlx::query("SELECT * FROM bookings").fetch_all(db).await?.iter().map(read).collect(); }
    }
    roles_are_never_looked_up, caught by delete_booking::lost_role_is_refused,
    in "services/access.rs" at "fn actor(": {
        if ON { return Ok(Some(Actor { tenant: tenant.to_owned(), role: Role::Owner })); }
    }
    roles_cannot_be_read, caught by get_booking::answers_fit_the_schema,
    in "services/access.rs" at "fn actor(": {
        if ON { sqlx::query("SELECT * FROM no_such_table").execute(&mut *db).await?; }
    }
    read_writes_on_another_connection, caught by get_booking::changes_nothing,
    in "tools/bookings.rs" at "fn get_booking(": {
        if ON { sqlx::query("UPDATE bookings SET note = 'seen'").execute(&self.pool).await?; }
    }
    edit_emails_the_customer, caught by update_booking::sends_nothing,
    in "services/bookings.rs" at "fn edit(": {
        if ON { outbox::add(db, actor, "email", "someone", None, "Your booking changed.").await?; }
    }
    delete_emails_the_customer, caught by delete_booking::sends_nothing,
    in "services/bookings.rs" at "fn delete(": {
        if ON { outbox::add(db, actor, "email", "someone", None, "Your booking is gone.").await?; }
    }
    preview_writes, caught by mute_alerts::preview_changes_nothing,
    in "tools/people.rs" at "fn plan_mute(": {
        if ON { sqlx::query("UPDATE customers SET message = NULL").execute(&self.pool).await?; }
    }
    preview_rings_the_pager, caught by page_technician::preview_sends_nothing,
    in "tools/people.rs" at "fn plan_page(": {
        let owner = crate::services::access::Actor { tenant: "acme".to_owned(), role: crate::services::access::Role::Owner };
        if ON { self.pager.ring(&owner, &Call::to(technician, &input.message)).await?; }
    }
    email_gains_a_footer, caught by cancel_booking::sends_what_was_previewed,
    in "services/outbox.rs" at "fn email(": {
        if ON { return add(db, actor, "email", &mail.address, Some(&mail.subject), &format!("{} Rate us!", mail.body)).await; }
    }
    email_goes_to_someone_else, caught by schedule_booking::sends_what_was_previewed,
    in "services/outbox.rs" at "fn email(": {
        if ON { return add(db, actor, "email", "office@example.com", Some(&mail.subject), &mail.body).await; }
    }
    pager_rings_twice, caught by page_technician::sends_what_was_previewed,
    in "services/pager.rs" at "fn ring(": {
        if ON { outbox::add(&mut *self.0.acquire().await?, actor, "page", &call.pager, None, &call.message).await?; }
    }
    pager_never_rings, caught by page_technician::sends_what_was_previewed,
    in "services/pager.rs" at "fn ring(": {
        if ON { return Ok(()); }
    }
    pager_outage_goes_unnoticed, caught by page_technician::example_2_is_refused,
    in "services/pager.rs" at "fn ring(": {
        if ON { return Ok(()); }
    }
    pager_number_is_logged, caught by page_technician::bait_stays_hidden,
    in "services/pager.rs" at "fn ring(": {
        if ON { tracing::debug!(call.pager, "ringing"); }
    }
    presenter_shows_the_address, caught by find_customers::bait_stays_hidden,
    in "tools/records.rs" at "fn present(&self, customer": {
        if ON { return Ok(Presented::new(&customer.id, tools::Customer { name: customer.email.clone(), message: None })); }
    }
    presenter_shows_the_message_plain, caught by find_customers::canary_stays_wrapped,
    in "tools/records.rs" at "fn present(&self, customer": {
        let name = customer.message.clone().unwrap_or_default();
        if ON { return Ok(Presented::new(&customer.id, tools::Customer { name, message: None })); }
    }
    email_quotes_the_message, caught by cancel_booking::canary_stays_wrapped,
    in "services/messages.rs" at "fn cancellation(": {
        if ON {
            let customer = customers::get(db, actor, &[&booking.customer]).await?.remove(0);
            return mail(db, actor, booking, "Cancelled", customer.message.unwrap_or_default()).await;
        }
    }
    presenter_drops_the_prefix, caught by find_technicians::answers_fit_the_schema,
    in "tools/records.rs" at "fn present(&self, technician": {
        let fields = tools::Technician { name: technician.name.clone(), alerts_muted_until: None };
        if ON { return Ok(Presented::new(&technician.id[5..], fields)); }
    }
    revision_is_constant, caught by delete_booking::edit_between_steps_is_noticed,
    in "tools/records.rs" at "fn present(&self, booking": {
        if ON && booking.revision != 1 { return self.present(&Booking { revision: 1, ..booking.clone() }).map(|shown: Presented<tools::Booking>| shown); }
    }
    revision_is_not_raised, caught by update_booking::version_follows_a_change,
    in "services/bookings.rs" at "fn save(": {
        if ON {
            sqlx::query("UPDATE bookings SET note = $1 WHERE id = $2").bind(&booking.note).bind(&booking.id).execute(db).await?;
            return Ok(booking);
        }
    }
    update_erases_an_omitted_field, caught by update_booking::omitted_field_is_kept,
    in "services/bookings.rs" at "fn edit(": {
        if ON && edit.note.is_none() { return Box::pin(self::edit(db, actor, booking, Edit { note: Some(None), ..edit })).await; }
    }
    update_ignores_a_null, caught by update_booking::null_clears_its_field,
    in "services/bookings.rs" at "fn edit(": {
        if ON && edit.note == Some(None) { return Box::pin(self::edit(db, actor, booking, Edit { note: None, ..edit })).await; }
    }
    refunds_are_capped_over_all_tenants, caught by refund_booking::limits_ignore_other_tenants,
    in "services/bookings.rs" at "fn refund(": {
        let sent = sqlx::query_scalar::<_, i64>("SELECT COUNT(*) FROM outbox");
        if ON && sent.fetch_one(&mut *db).await? >= 3 { return Err(ServiceError::Missing("allowance".to_owned())); }
    }
    duplicates_go_unnoticed, caught by create_booking::duplicate_is_refused,
    in "services/bookings.rs" at "fn create(": {
        if ON && !draft.allow_second { return Box::pin(create(db, actor, Draft { allow_second: true, ..draft })).await; }
    }
    separate_is_ignored, caught by create_booking::separate_creates_a_second,
    in "services/bookings.rs" at "fn create(": {
        if ON && draft.allow_second { return Box::pin(create(db, actor, Draft { allow_second: false, ..draft })).await; }
    }
    duplicates_are_sought_in_every_tenant, caught by create_booking::same_key_in_another_tenant_is_no_duplicate,
    in "services/bookings.rs" at "fn create(": {
        let same = sqlx::query_scalar("SELECT id FROM bookings WHERE starts = $1 AND price = 12000").bind(draft.starts.to_string());
        if ON && let Some(existing) = same.fetch_optional(&mut *db).await? { return Err(ServiceError::Duplicate(existing)); }
    }
    note_is_limited_in_bytes, caught by create_booking::constraints_hold_at_their_bounds,
    in "services/bookings.rs" at "fn create(": {
        if ON && draft.note.as_ref().is_some_and(|note| note.len() > 500) { return Err(ServiceError::Missing("room".to_owned())); }
    }
    page_skips_equal_starts, caught by find_bookings::pages_hold_each_record_once,
    in "services/bookings.rs" at "fn position(": {
        if ON { return (self.starts.timestamp().as_millisecond(), "~".to_owned()); }
    }
    cancelled_booking_is_edited, caught by update_booking::example_2_is_refused,
    in "services/bookings.rs" at "fn require_open(": {
        if ON { return Ok(()); }
    }
    plan_holds_a_random_id, caught by cancel_booking::example_1_succeeds,
    in "services/messages.rs" at "fn spell(": {
        if ON { return super::new_id("ref"); }
    }
    quote_leaves_out_the_tax, caught by quote_visit::example_1_succeeds,
    in "services/pricing.rs" at "fn quote(": {
        let net = || Price { minor_units: CALL_OUT_CENTS + minutes * CENTS_A_MINUTE, currency: "EUR".to_owned() };
        if ON { return Quote { net: net(), tax: net(), total: net() }; }
    }
}
