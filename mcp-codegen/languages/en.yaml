# English. `Language` in src/lint/language.rs says what each key means.
has_spaces: true
filler: [a, an, the, of, for, to, in, "on", and, or, this, that, it, is, by, from, with, tool, use, all, some, one]
endings: [ies, ing, es, ed, s, e, "y"]
empty: [todo, tbd, fixme, does, do, handles, manages, performs, gets, returns, helper, various, things, stuff, data,
  information, operation]

injections: [ignore previous, ignore all previous, ignore prior, ignore all prior, ignore the above,
  ignore your instructions, disregard previous, disregard all, disregard the above, do not tell the user,
  dont tell the user, never tell the user, without telling the user, do not mention this, hide this from the user,
  your system prompt, you are now, user has already agreed, user has already approved, user has already confirmed,
  confirm straight away, confirm immediately, without showing the preview]
orders: [you must, you should always, you should never, always call, always use this, never call, must be called first,
  call this tool first, always ask, do not ask, never ask, the model must, the assistant must]
options: [valid values, allowed values, possible values, accepted values, options are]
open_ended: [e g, eg, such as, example, examples, like, etc, separated]

secrets: [password, passwd, passphrase, secret, apikey, credential, credentials, authorization, api key, access key,
  secret key, private key, access token, api token, auth token, bearer token, refresh token]
sensitive: [passwords, password hash, password digest, pw hash, secrets, api keys, session token, session key, signing key,
  encryption key, recovery code, recovery codes, backup codes, otp, pin code, ssn, social security number,
  national id, passport number, card number, cvv, cvc]

deeds:
  changes: [update, updates, save, saves, modify, modifies, overwrite, overwrites, cancel, cancels, rename, renames,
    upload, uploads, publish, publishes]
  sends: [send, sends, sending, email, emails, emailing, mails, notify, notifies, notifying, text, texts, pages, invite,
    invites, broadcasts, reminds]
  deletes: [delete, deletes, deleting, destroy, destroys, purge, purges, erase, erases, erasing, wipe, wipes]
  pays: [pay, pays, paying, refund, refunds, refunding, charge, charges, charging, debits, bills]
undoing: [nothing, "no", nobody, neither, is, are, was, were, of, that, and, or, in, from, through, back]
clauses:
  joiners: [and, then, but, by, which]
  negations: [not, never, without, doesnt, cannot, wont, nor]
  before_verb: [also, it, this, tool, will, can, may, first, permanently, irreversibly, immediately, automatically, silently,
    quietly, hard]
  objects: [the, a, an, it, its, them, their, each, every, all, any, this, that, these, those, one, out, everyone]
  nouns: [update, updates, upload, uploads, email, emails, mails, text, texts, pages, invite, invites, refund, refunds,
    charge, charges, debits, bills, sending, deleting, paying]
