//! Whose yes an action needs, and how it gets it, as a table.

use mcp_contract::Approval::{self, Confirm, Human};
use mcp_runtime::private::{
    Decider::{Client, Operator, Person},
    approval::{Facts, Route::*, Verdict, judge},
};

fn tool(approval: Approval) -> Facts {
    Facts { contract: Some(approval), ..Facts::default() }
}

#[test]
fn each_action_needs_its_yes_and_gets_it_as_its_client_allows() {
    let (confirm, human, operator) = (tool(Confirm), tool(Human), tool(Approval::Operator));
    #[rustfmt::skip]
    let table = [
        // The action, whose yes it needs, and its route from a client that can ask, one that cannot, and one that is unattended.
        (confirm, None, [Question(Client), Unasked, Unasked]),
        (human, Some(Person), [Question(Person), Approver, Approver]),
        (operator, Some(Operator), [Approver; 3]),
        // A question that was asked is not escaped by coming back as a client that cannot ask.
        (Facts { waits_for: Some(Client), ..confirm }, Some(Client), [Question(Client), Approver, Unasked]),
        // After a no.
        (Facts { rejected_by: Some(Client), ..confirm }, Some(Client), [Question(Client), Approver, Unasked]),
        (Facts { rejected_by: Some(Person), ..confirm }, Some(Person), [Question(Person), Approver, Approver]),
        (Facts { rejected_by: Some(Operator), ..confirm }, Some(Person), [Question(Person), Approver, Approver]),
        (Facts { rejected_by: Some(Client), ..human }, Some(Person), [Question(Person), Approver, Approver]),
        (Facts { rejected_by: Some(Person), ..operator }, Some(Operator), [Approver; 3]),
        (Facts { is_declined: true, waits_for: Some(Person), ..human }, Some(Person), [Approver; 3]),
        // A rule stands in for any yes, but not once the call was refused or has had to wait.
        (Facts { is_routine: true, ..human }, None, [Routine; 3]),
        (Facts { is_routine: true, ..operator }, None, [Routine; 3]),
        (Facts { is_routine: true, rejected_by: Some(Client), ..human }, Some(Person), [Question(Person), Approver, Approver]),
        (Facts { is_routine: true, waits_for: Some(Operator), ..operator }, Some(Operator), [Approver; 3]),
        (Facts { is_routine: true, approved_by: Some(Client), ..human }, Some(Person), [Approver; 3]),
        (Facts { is_routine: true, approved_by: Some(Operator), ..human }, Some(Person), [Given(Operator); 3]),
        // A spec that was made laxer or stricter after the preview.
        (Facts { waits_for: Some(Operator), ..confirm }, Some(Operator), [Approver; 3]),
        (Facts { waits_for: Some(Client), ..human }, Some(Person), [Question(Person), Approver, Approver]),
        // A yes stands in for those of less trust, and never for those of more.
        (Facts { approved_by: Some(Client), ..confirm }, None, [Given(Client); 3]),
        (Facts { approved_by: Some(Person), ..human }, Some(Person), [Given(Person); 3]),
        (Facts { approved_by: Some(Operator), ..human }, Some(Person), [Given(Operator); 3]),
        (Facts { approved_by: Some(Operator), ..operator }, Some(Operator), [Given(Operator); 3]),
        (Facts { approved_by: Some(Client), ..human }, Some(Person), [Approver; 3]),
        (Facts { approved_by: Some(Person), ..operator }, Some(Operator), [Approver; 3]),
        (Facts { approved_by: Some(Client), waits_for: Some(Person), ..confirm }, Some(Person), [Approver; 3]),
        (Facts { approved_by: Some(Operator), is_self_approved: true, ..operator }, Some(Operator), [Approver; 3]),
    ];
    for (action, needs, [asking, mute, unattended]) in table {
        for (can_ask, is_unattended, route) in
            [(true, false, asking), (false, false, mute), (true, true, unattended), (false, true, unattended)]
        {
            let facts = Facts { can_ask, is_unattended, ..action };
            assert_eq!(judge(facts), Verdict { needs, route }, "{facts:?}");
        }
    }
}
