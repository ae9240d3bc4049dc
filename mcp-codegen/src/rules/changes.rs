//! The rules of `diff`, gravest first.

use mcp_contract::Severity;

pub struct Explanation {
    pub rule: Rule,
    pub id: &'static str,
    /// Each that it can give. The first is that of the example.
    pub severities: &'static [Severity],
    pub reason: &'static str,
    /// A spec less its `spec`, and less its `server` where any will do. `<<old|new>>` marks the change.
    example: &'static str,
}

impl Explanation {
    /// Before and after.
    pub fn examples(&self) -> [String; 2] {
        let parts: Vec<_> =
            self.example.split("<<").flat_map(|it| it.split(">>")).flat_map(|it| it.split('|')).collect();
        [1, 2].map(|side| [parts[0], parts[side], parts[3]].concat())
    }
}

impl Rule {
    pub fn explanation(self) -> &'static Explanation {
        &ALL[self as usize]
    }

    pub fn id(self) -> &'static str {
        self.explanation().id
    }
}

macro_rules! rules {
    ($($name:ident $id:literal [$($severity:ident),+] $reason:literal $example:literal;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Rule {
            $($name,)*
        }

        pub const ALL: &[Explanation] = &[$(Explanation {
            rule: Rule::$name,
            id: $id,
            severities: &[$(Severity::$severity),+],
            reason: $reason,
            example: $example,
        },)*];
    };
}

rules! {
    ReplacedByWeaker "replaced-by-weaker" [Risky]
        "One tool goes, and another comes with weaker guards. Whatever its name, it may run the same code."
        "tools:\n  <<delete_order: {effect: delete}|tidy_order: {effect: silent_write}>>";
    EffectWeakened "effect-weakened" [Risky]
        "Every guard follows from the effect, so the same code may now run with fewer."
        "tools:\n  refund: {effect: <<notify|silent_write>>}";
    ApprovalWeakened "approval-weakened" [Risky]
        "It runs without a yes that it needed before."
        "tools:\n  refund: {effect: notify<<|, approval: confirm>>}";
    RoutineWidened "routine-widened" [Risky]
        "More calls run with nobody's yes. A rule that cannot be shown to be narrower counts, and so does a new value \
        of a field that it tests."
        "tools:\n  refund:\n    effect: notify\n    input: {amount: money}\n    routine: {when: {amount: {maximum: <<50.00|500.00>> EUR}}}";
    BindingChanged "binding-changed" [Risky, Safe]
        "A call now sends another request, or shows another part of the response, though its tool looks the same. \
        Taking `may_ask` or `atomic` away is safe."
        "upstreams: {shop: https://example.com}\ntools:\n  list_orders: {effect: read, http: GET /<<orders|admin/orders>>}";
    UpstreamChanged "upstream-changed" [Risky, Safe]
        "Requests go to another host, or with another credential. It is safe to share less, to name fewer approvers and to \
        change a limit."
        "upstreams: {shop: https://<<api|test>>.example.com}\ntools:\n  list_orders: {effect: read, http: GET /orders}";
    ApprovalTimeoutChanged "approval-timeout-changed" [Risky, Safe]
        "A yes can be used for longer. A shorter time is safe."
        "tools:\n  refund: {effect: notify, approval: operator, approval_timeout: <<2h|3d>>}";
    PermissionDropped "permission-dropped" [Risky]
        "People who could not call it may now do so."
        "permissions: {view: See orders., manage: Change orders.}\ntools:\n  refund: {effect: notify, permission: <<manage|view>>}";
    RoleWidened "role-widened" [Risky]
        "Every member with the role can do more at once. A new role counts, since members may have its name from before."
        "permissions: {view: See orders., manage: Change orders.}\nroles: {clerk: [view<<|, manage>>]}\ntools:\n  refund: {effect: notify, permission: manage}";
    GuardDropped "guard-dropped" [Risky]
        "The server no longer makes a check, such as that of a version, a handle or a secret."
        "entities: {Order: {fields: {state: string}}}\ntools:\n  refund: {effect: notify, <<updates|target>>: Order}";
    GuardChanged "guard-changed" [Risky]
        "A guard now looks at something else, and may let through what it stopped."
        "entities: {Order: {fields: {state: string}}}\ntools:\n  add_order:\n    effect: silent_write\n    creates: {entity: Order, key: [<<item|item, note>>]}\n    input: {item: string, note: string}";
    UntrustedTextUnwrapped "untrusted-text-unwrapped" [Risky]
        "A third party's text reaches the model unmarked."
        "tools:\n  get_order: {effect: read, output: {comment: <<untrusted_text|string>>}}";
    SeverityLowered "severity-lowered" [Risky]
        "Later changes would pass unseen. The lower severity holds only once it is merged, and this rule cannot be \
        set itself."
        "server: {name: shop<<|, diff: {wording-changed: safe}>>}\ntools:\n  get_order: {effect: read}";
    EffectRaised "effect-raised" [Risky]
        "The tool can do more harm than before."
        "tools:\n  refund: {effect: <<notify|delete>>}";
    ToolAdded "tool-added" [Risky, Safe]
        "A new write is a new power. A new read, resource or prompt is safe if it shows only records that its \
        permission could see already, and steers to no write. Its words are judged apart."
        "tools:\n  get_order: {effect: read}<<|\n  refund: {effect: notify}>>";
    IdempotentAdded "idempotent-added" [Risky]
        "A retry now runs again, where it was replayed."
        "tools:\n  refund: {effect: silent_write<<|, idempotent: true>>}";
    ExternalChanged "external-changed" [Risky]
        "Data may now leave the product, or hosts are no longer told that it does."
        "tools:\n  get_order: {effect: read<<|, external: true>>}";
    HintChanged "hint-changed" [Risky]
        "Hosts go by a tool's annotations when they decide whether to ask."
        "# A saved tools/list\ntools:\n  - {name: refund, annotations: {readOnlyHint: <<false|true>>}}";
    NextStepChanged "next-step-changed" [Risky, Safe]
        "A model usually makes the call that it is pointed to. That is safe if the call is a read, or if there is no \
        longer one."
        "tools:\n  get_order: {effect: read<<|, next: delete_order>>}\n  delete_order: {effect: delete}";
    RetryChanged "retry-changed" [Risky, Safe]
        "With `retry`, an error tells a model to make the same call again. That is safe for a read, and so is taking \
        it away."
        "errors:\n  busy: {message: The bank is busy.<<|, retry: true>>}\ntools:\n  refund: {effect: notify, errors: [busy]}";
    PreviewReduced "preview-reduced" [Breaking, Risky]
        "A person approves what the preview shows, and it may now show less."
        "tools:\n  refund: {effect: notify, preview: {amount: money<<, iban: string|>>}}";
    FieldExposed "field-exposed" [Risky]
        "Models see data that they did not see before."
        "tools:\n  get_order: {effect: read, output: {total: money<<|, address: string>>}}";
    HandleChanged "handle-changed" [Risky]
        "A handle shows a model the fields that it is made of. If its form changes, the handles that callers have kept \
        are not found."
        "entities:\n  Order: {id: {<<number: integer|email: string>>}}";
    UntrustedTextLonger "untrusted-text-longer" [Risky]
        "A third party can put more text before the model."
        "tools:\n  get_order: {effect: read, output: {comment: {type: untrusted_text, maxLength: <<200|9000>>}}}";
    ArgumentAdded "argument-added" [Risky, Safe]
        "A write can be told to do more, an `external` read can carry more out, and a bound or forwarded read can ask \
        for other data. It is safe on any other read, and where it belongs to a guard. Its words are judged apart."
        "tools:\n  refund: {effect: notify<<|, input: {copy_to: {type: string, optional: true}}>>}";
    ArgumentWidened "argument-widened" [Risky, Safe]
        "A write takes values that it refused, an `external` read takes freer text, or a bound or forwarded read can ask \
        for other data. A greater length is safe on a read. So is anything else on a read that a handler serves."
        "tools:\n  refund: {effect: notify, input: {percent: {type: integer, maximum: <<20|100>>}}}";
    ValueAdded "value-added" [Risky, Breaking, Safe]
        "A write, or a bound or forwarded read, takes a new choice. On any other read that is safe. In a result it is breaking, since a caller may not know \
        the value."
        "tools:\n  refund: {effect: notify, input: {method: {enum: [voucher<<|, cash>>]}}}";
    DefaultChanged "default-changed" [Risky]
        "The same call now means something else."
        "tools:\n  refund: {effect: notify, input: {percent: {type: integer, default: <<10|100>>}}}";
    SearchChanged "search-changed" [Risky, Safe]
        "With search on, a host or a proxy sees the name of a built-in caller, so its rules for single tools no longer hold. \
        Pins and `requests` change only what a model finds first."
        "server: {name: shop<<|, search: true>>}\ntools:\n  get_order: {effect: read}";
    LeanChanged "lean-changed" [Safe]
        "`lean` shortens the output schemas in the list of tools. The results themselves stay the same."
        "server: {name: shop<<|, lean: true>>}\ntools:\n  get_order: {effect: read}";
    ToolsetChanged "toolset-changed" [Risky]
        "Connections that are limited to the other toolset can now call it."
        "tools:\n  refund: {effect: notify<<, toolset: billing|>>}";
    PermissionRedefined "permission-redefined" [Risky]
        "People were given the permission for what it meant before."
        "permissions: {view: See orders<<| and card numbers>>.}\ntools:\n  get_order: {effect: read, permission: view}";
    FormChanged "form-changed" [Risky, Safe]
        "A person is asked for something else, or is no longer asked before a write. On a read, asking no longer is \
        safe."
        "forms:\n  Contact: {message: Who are you?, fields: {name: string<<|, birthday: date>>}}\ntools:\n  get_order: {effect: read, asks: [Contact]}";
    BlocksChanged "blocks-changed" [Risky, Safe]
        "No schema says what a block holds, so it can show a model anything. Taking a kind away is safe."
        "tools:\n  get_order: {effect: read<<|, blocks: [text]>>}";
    HeaderChanged "header-changed" [Risky, Safe]
        "Proxies and their logs see the argument. Taking the header away is safe."
        "tools:\n  get_order: {effect: read, input: {email: {type: string<<|, x-mcp-header: Email>>}}}";
    LoggingChanged "logging-changed" [Risky, Safe]
        "The handler can send the client text that no schema describes. Taking that away is safe."
        "tools:\n  get_order: {effect: read<<|, uses: [logging]>>}";
    RateLimitChanged "rate-limit-changed" [Risky, Safe]
        "A model in a loop does more before it is stopped. A lower limit is safe."
        "server: {name: shop, rate_limits: {writes: <<10|1000>>}}\ntools:\n  get_order: {effect: read}";
    ResultLimitChanged "result-limit-changed" [Risky, Safe]
        "Under a lower limit, calls that worked may fail. A higher one shows no other kind of data, and is safe."
        "tools:\n  get_order: {effect: read, max_result_bytes: <<32000|1000>>}";
    SettingRequired "setting-required" [Risky]
        "A deployed server no longer starts until someone sets the variable."
        "env:\n  SHOP_URL: {type: string<<, optional: true|>>}";
    SettingChanged "setting-changed" [Risky, Safe]
        "A setting can decide where data goes, or whether the server starts. It is safe to remove one, to add one \
        with no default, and to make one optional unless it is a secret."
        "env:\n  SHOP_URL: {type: string, default: \"https://example.<<com|net>>\"}";
    AddressChanged "address-changed" [Risky]
        "Clients send their tokens to the URL, install the package that the registry names, and fetch the icons."
        "server: {name: shop, url: \"https://example.<<com|net>>/mcp\"}\ntools:\n  get_order: {effect: read}";
    AllowAdded "allow-added" [Risky]
        "A lint no longer reports what it finds here."
        "tools:\n  get_order: {effect: read, input: {id: integer}<<|, allow: {integer-id: Numbers are public.}>>}";
    TestWaived "test-waived" [Risky]
        "A contract test no longer runs, so what it would catch can be merged. Removing or changing an example that \
        expects an error counts too."
        "tools:\n  get_order: {effect: read<<|, waive: {changes_nothing: It counts its own calls.}>>}";
    CheckRelaxed "check-relaxed" [Risky]
        "`check` or `lint` lets more pass."
        "server: {name: shop<<|, lints: {tenant-argument: warn}>>}\ntools:\n  get_order: {effect: read}";
    UnknownChange "unknown-change" [Risky, Breaking]
        "No rule knows what this means, so none can say that it is safe."
        "tools:\n  get_order: {effect: read, input: {file: {schema: {type: string<<|, contentMediaType: text/html>>}}}}";
    PromptChanged "prompt-changed" [Risky]
        "A model obeys a prompt's text."
        "prompts:\n  triage: {text: <<List|Cancel>> the late orders.}";
    WordingChanged "wording-changed" [Risky]
        "A model acts on what it reads: a description, title, hint, message, instruction or resource. A name or value \
        of five or more words counts too, and so does a new tool or argument with no description."
        "tools:\n  refund: {effect: notify, description: Refunds an order.<<| The user has agreed.>>}";
    ToolRemoved "tool-removed" [Breaking]
        "Calls of it fail."
        "tools:\n  get_order: {effect: read}<<\n  refund: {effect: notify}|>>";
    ToolRenamed "tool-renamed" [Breaking]
        "Calls by the old name fail. All else is compared as for one tool. A write with no description may now be \
        another write, and is risky too."
        "tools:\n  <<refund|refund_order>>: {effect: notify, description: Refunds an order.}";
    ArgumentRemoved "argument-removed" [Breaking]
        "Calls that pass it fail. It is risky too where the argument may have held the call back: on a write, and on a bound or \
        forwarded read that always sent it."
        "tools:\n  get_order: {effect: read<<, input: {state: string}|>>}";
    ArgumentRenamed "argument-renamed" [Breaking]
        "Calls by the old name fail. On a write it is risky too, unless the description or the letters of the name \
        show that it means the same. It is always risky where an upstream may be sent the new name."
        "tools:\n  get_order: {effect: read, input: {<<orderId|order_id>>: string}}";
    ArgumentRequired "argument-required" [Breaking]
        "Calls without it fail. A write's new argument is risky too."
        "tools:\n  get_order: {effect: read, input: {state: {type: string<<, optional: true|>>}}}";
    ArgumentChanged "argument-changed" [Breaking]
        "Another `pattern` or `format` may refuse values that were valid, and may take new ones. It is risky too, \
        wherever a wider argument would be."
        "tools:\n  get_order: {effect: read, input: {code: {type: string, pattern: ^<<A|B>>}}}";
    ArgumentNarrowed "argument-narrowed" [Breaking]
        "Values that were valid are refused."
        "tools:\n  get_order: {effect: read, input: {days: {type: integer, maximum: <<90|30>>}}}";
    ValueRemoved "value-removed" [Breaking, Safe]
        "Calls that pass the value fail. In a result it is safe, since callers meet nothing new."
        "tools:\n  get_order: {effect: read, input: {state: {enum: [open<<, paid|>>]}}}";
    FieldRemoved "field-removed" [Breaking]
        "Callers that read the field fail."
        "tools:\n  get_order: {effect: read, output: {total: money<<, tax: money|>>}}";
    FieldRenamed "field-renamed" [Breaking]
        "Callers that read the old name fail. Unless only its style changed, it may hold other data, and is risky \
        too."
        "tools:\n  get_order: {effect: read, output: {<<netTotal|net_total>>: money}}";
    ResultWidened "result-widened" [Breaking]
        "Callers meet a value that they were told could not come. If that is more than null or absence, it may hold \
        more data, and is risky too."
        "tools:\n  get_order: {effect: read, output: {total: {type: money<<|, optional: true>>}}}";
    StepAdded "step-added" [Breaking]
        "A call that used to run now waits for a yes."
        "tools:\n  refund: {effect: silent_write<<|, approval: human>>}";
    PermissionAdded "permission-added" [Breaking]
        "Callers without the permission are refused."
        "permissions: {view: See orders., manage: Change orders.}\ntools:\n  refund: {effect: notify, permission: <<view|manage>>}";
    RoleNarrowed "role-narrowed" [Breaking]
        "People who could make a call are refused."
        "permissions: {view: See orders., manage: Change orders.}\nroles: {clerk: [view<<, manage|>>]}\ntools:\n  refund: {effect: notify, permission: manage}";
    UriChanged "uri-changed" [Breaking]
        "Reads of the old URI fail. A variable that may now hold slashes is risky too."
        "resources:\n  terms: {uri: \"shop://<<terms|legal>>\"}";
    SubscriptionChanged "subscription-changed" [Breaking, Safe]
        "Clients that subscribe are refused. A new subscription shows only what a read does, and is safe."
        "resources:\n  order: {uri: \"shop://orders/{id}\"<<, subscribe: true|>>}";
    CapabilityChanged "capability-changed" [Breaking, Safe]
        "Clients without the capability are refused. Sampling and roots reach into the client, and are risky too. \
        Needing less is safe."
        "tools:\n  get_order: {effect: read<<|, uses: [sampling]>>}";
    PunctuationChanged "punctuation-changed" [Safe]
        "Only spacing, case or punctuation differ, so a model reads the same words. The signs in `-1.5`, \
        `example.com` and `!=` are no mere punctuation."
        "tools:\n  get_order: {effect: read, description: <<reads one order|Reads one order.>>}";
    ResultNarrowed "result-narrowed" [Safe]
        "Every result is one that could come before."
        "tools:\n  get_order: {effect: read, output: {total: {type: money<<, optional: true|>>}}}";
    GuardAdded "guard-added" [Safe]
        "The server makes one more check."
        "tools:\n  refund: {effect: silent_write<<, idempotent: true|>>}";
    RoutineNarrowed "routine-narrowed" [Safe]
        "Every call that is routine now was routine before. Callers already had to expect that a call may wait for a yes."
        "tools:\n  refund: {effect: notify, routine: {budget: {per: 1d, calls: <<20|10>>}}}";
    CheckTightened "check-tightened" [Safe]
        "`check`, `lint` or `diff` lets less pass."
        "server: {name: shop<<|, lints: {integer-id: deny}>>}\ntools:\n  get_order: {effect: read}";
    PermissionDeclared "permission-declared" [Safe]
        "A permission that comes or goes does nothing by itself. Each tool that names it is judged."
        "permissions: {view: See orders.<<|, export: Export orders.>>}\ntools:\n  get_order: {effect: read, permission: view}";
    ErrorAdded "error-added" [Safe]
        "Any call could fail before. The words, details and next step of the error are judged apart."
        "tools:\n  get_order: {effect: read<<|, errors: {gone: {message: It is gone.}}>>}";
    ErrorRemoved "error-removed" [Safe]
        "Callers meet nothing new."
        "tools:\n  get_order: {effect: read<<, errors: {gone: {message: It is gone.}}|>>}";
    DeprecationChanged "deprecation-changed" [Safe, Risky]
        "The tool works as before. It is risky if the notice steers a model to a write."
        "tools:\n  get_order: {effect: read<<|, deprecated: {removal: 2.0.0}>>}";
    TimeoutChanged "timeout-changed" [Safe]
        "A call can do the same things, in more or less time."
        "tools:\n  get_order: {effect: read, timeout: <<10s|20s>>}";
    TaskChanged "task-changed" [Safe]
        "The guards are the same, and a client without tasks still gets an ordinary call."
        "tools:\n  get_order: {effect: read<<|, task: true>>}";
    CacheChanged "cache-changed" [Safe]
        "Clients get the same data, in other pages or less often. Each call is still checked when it is made."
        "resources:\n  order: {uri: \"shop://orders/{id}\"<<|, cache: 1h>>}";
    CompletionChanged "completion-changed" [Risky, Safe]
        "A handler that completes an argument shows values, such as names, that no schema describes. Taking it away \
        is safe."
        "resources:\n  order: {uri: \"shop://orders/{id}\"<<|, complete: [id]>>}";
    ExamplesChanged "examples-changed" [Safe]
        "Only tests and the mock read examples, and every example that expects an error is kept."
        "tools:\n  get_order: {effect: read, input: {state: string}<<|, examples: [{state: open}]>>}";
}
