//! The `code` of an error.

use serde::{Serialize, Serializer};

macro_rules! codes {
    ($($variant:ident = $word:literal,)*) => {
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum Code {
            $($variant,)*
            /// A missing or dead credential. A caller sees `permission_denied`, and HTTP answers 401.
            Unauthenticated,
            /// An upstream is out of reach, and has done nothing. A caller sees `unavailable`.
            Unreachable,
            /// An error that the spec declares.
            Declared(String),
        }

        impl Code {
            /// The runtime's own codes, which a spec may not declare.
            pub const BUILT_IN: &[&str] = &[$($word),*];

            pub fn named(word: &str) -> Self {
                match word {
                    $($word => Self::$variant,)*
                    _ => Self::Declared(word.to_owned()),
                }
            }

            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $word,)*
                    Self::Unauthenticated => Self::PermissionDenied.as_str(),
                    Self::Unreachable => Self::Unavailable.as_str(),
                    Self::Declared(word) => word,
                }
            }
        }
    };
}

codes! {
    InvalidArguments = "invalid_arguments",
    NotFound = "not_found",
    PermissionDenied = "permission_denied",
    ToolDisabled = "tool_disabled",
    AccountNeeded = "account_needed",
    Conflict = "conflict",
    Duplicate = "duplicate",
    CountMismatch = "count_mismatch",
    IdempotencyKeyReused = "idempotency_key_reused",
    AmbiguousRepeat = "ambiguous_repeat",
    InProgress = "in_progress",
    OutcomeUnknown = "outcome_unknown",
    InvalidToken = "invalid_token",
    TokenExpired = "token_expired",
    TokenUsed = "token_used",
    Rejected = "rejected",
    SummaryMismatch = "summary_mismatch",
    ChangedSincePreview = "changed_since_preview",
    ApprovalRequired = "approval_required",
    RateLimited = "rate_limited",
    Cancelled = "cancelled",
    NotImplemented = "not_implemented",
    CapabilityMissing = "capability_missing",
    InputRequired = "input_required",
    InvalidRequestState = "invalid_request_state",
    ResultTooLarge = "result_too_large",
    UpstreamRefused = "upstream_refused",
    UpstreamFailed = "upstream_failed",
    Unavailable = "unavailable",
    Timeout = "timeout",
    Internal = "internal",
}

impl Code {
    /// Its JSON-RPC code, in a request whose result cannot tell of a failure.
    pub fn json_rpc(&self) -> i32 {
        match self {
            Self::InvalidArguments | Self::NotFound | Self::InvalidRequestState => -32602,
            Self::Internal | Self::Unavailable | Self::Unreachable | Self::Timeout => -32603,
            _ => -32600,
        }
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
