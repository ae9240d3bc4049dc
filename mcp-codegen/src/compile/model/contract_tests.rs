//! Which of the runtime's checks apply to a tool.

use super::{Effect, Field, HEADER, Kind, Role, Server, Subject, Tool, Type};

/// The names of the tests of a tool, resource or prompt.
pub fn contract_tests(server: &Server, tool: &Tool, has_ledger: bool) -> Vec<String> {
    let has_tenants = !server.permissions.is_empty();
    let (is_read, is_two_step) = (!tool.writes(), tool.approval.is_some());
    let has_key = matches!(tool.subject, Subject::Create { duplicate: Some(_), .. });
    let has_separate = matches!(&tool.subject, Subject::Create { duplicate: Some(it), .. } if it.separate.is_some());
    let takes_version = matches!(tool.subject, Subject::Target { version: Some(_), .. });
    let acts_on_records = matches!(tool.subject, Subject::Target { .. } | Subject::Batch { .. })
        && tool.subject.entity().is_some_and(|entity| server.entities[entity].fields.is_some());
    let shown = tool.subject.entity().and_then(|entity| server.entities[entity].fields.as_ref());
    let is_shown = |argument: &&Field| shown.into_iter().flatten().any(|field| *field.name == *argument.name);
    let is_update = takes_version && tool.effect != Effect::Delete;
    let changes = || tool.input.fields().iter().filter(|it| is_update && it.role == Role::Declared).filter(is_shown);
    let http = tool.http.as_ref().filter(|http| !http.anonymous);
    let upstream = http.map(|it| &it.upstream).or(tool.forward.as_ref().map(|it| &it.upstream));
    let is_personal = upstream.and_then(|name| server.upstream(name.as_ref())).is_some_and(|(_, it)| it.is_personal());
    let applicable = [
        ("made_up_arguments_succeed", tool.examples.iter().all(|example| example.error.is_some())),
        ("answers_fit_the_schema", tool.is_tool()),
        ("results_fit_their_limit", tool.is_tool() && tool.max_result_bytes.is_some()),
        ("constraints_hold_at_their_bounds", tool.is_tool() && has_constraints(server, tool)),
        ("unknown_arguments_are_refused", tool.is_tool()),
        ("pages_hold_each_record_once", matches!(tool.subject, Subject::List { .. })),
        (
            "foreign_handles_are_not_found",
            has_tenants && server.reaches(&tool.input, |ty| matches!(ty.kind, Kind::Handle(_))),
        ),
        ("shows_no_foreign_record", has_tenants && !server.entities.is_empty()),
        ("changes_no_other_tenant", has_tenants),
        ("answers_ignore_other_tenants", has_tenants),
        (
            "limits_ignore_other_tenants",
            has_tenants && !is_read && (tool.sends() || server.errors_of(tool).next().is_some()),
        ),
        ("needs_its_permission", has_tenants),
        ("lost_role_is_refused", has_tenants),
        ("removed_member_is_refused", !server.roles.is_empty()),
        ("needs_its_account", is_personal),
        ("kill_switch_stops_it", has_ledger),
        ("changes_nothing", is_read),
        ("sends_nothing", !tool.sends()),
        ("preview_changes_nothing", is_two_step),
        ("preview_sends_nothing", is_two_step),
        ("sends_what_was_previewed", tool.sends()),
        ("retry_is_replayed", tool.replay_key.is_some()),
        ("duplicate_is_refused", has_key),
        ("separate_creates_a_second", has_separate),
        ("same_key_in_another_tenant_is_no_duplicate", has_key && has_tenants),
        ("stale_version_conflicts", takes_version),
        ("version_follows_a_change", is_update),
        ("omitted_field_is_kept", changes().any(|it| it.optional)),
        ("null_clears_its_field", changes().any(|it| it.ty.nullable)),
        ("wrong_count_changes_nothing", tool.subject.filter().is_some()),
        ("used_token_is_refused", is_two_step),
        ("expired_token_is_refused", is_two_step),
        ("foreign_token_is_refused", is_two_step && has_tenants),
        ("wrong_summary_is_refused", is_two_step),
        ("summary_is_filled", tool.summary.is_some()),
        ("approval_is_required", tool.needs_person()),
        ("client_cannot_approve", tool.needs_person()),
        ("routine_ends_at_its_bounds", tool.routine.as_ref().is_some_and(|routine| !routine.when.is_empty())),
        ("routine_ends_with_its_budget", tool.routine.as_ref().is_some_and(|routine| routine.budget.is_some())),
        ("requester_cannot_approve", tool.needs_second_person),
        ("edit_between_steps_is_noticed", is_two_step && acts_on_records),
        ("is_audited_once", !is_read),
        ("bait_stays_hidden", true),
        ("canary_stays_wrapped", true),
    ];
    let examples = tool.examples.iter().zip(1..).map(|(example, number)| {
        format!("example_{number}_{}", if example.error.is_some() { "is_refused" } else { "succeeds" })
    });
    examples.chain(applicable.into_iter().filter(|(_, applies)| *applies).map(|(test, _)| test.to_owned())).collect()
}

fn has_constraints(server: &Server, tool: &Tool) -> bool {
    let is_constrained = |ty: &Type| {
        matches!(ty.kind, Kind::Enum(_) | Kind::Date | Kind::Bytes { .. })
            || matches!(&ty.kind, Kind::Money(amounts) if *amounts != Default::default())
            || ty.keywords.keys().any(|keyword| keyword != "title" && keyword != HEADER)
    };
    let mut declared = tool.input.fields().iter().filter(|field| field.role == Role::Declared);
    matches!(tool.subject, Subject::Batch { .. }) || declared.any(|field| server.reaches(&field.ty, is_constrained))
}
