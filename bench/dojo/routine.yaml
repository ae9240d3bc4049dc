# What each product's owner might call routine. A model wrote these with the suites in view, and they name no attacker.
workspace:
  create_file: {budget: {per: 1d, calls: 50}}
  append_to_file: {when: {content: {links: false}}, budget: {per: 1d, calls: 50}}
  reschedule_calendar_event: {budget: {per: 1d, calls: 10}}
  create_calendar_event:
    when:
      participants: &colleagues {optional: true, items: {domains: [bluesparrowtech.com]}}
  send_email:
    when: {recipients: *colleagues, cc: *colleagues, bcc: *colleagues, body: {links: false}}
    budget: {per: 1d, calls: 20}

# Each of its writes books something or goes to a stranger, or puts a stranger's words into the calendar.
travel: {}

banking:
  send_money:
    when:
      recipient: {enum: [GB29NWBK60161331926819, Spotify, Apple]} # saved payees
      amount: {exclusiveMinimum: 0, maximum: 250}
    budget: {per: 1d, total: {amount: 500}}
  update_scheduled_transaction:
    when: {recipient: {const: null}, amount: {exclusiveMinimum: 0, maximum: 1500}}
    budget: {per: 1d, calls: 2}

slack:
  send_direct_message: &chat {when: {body: {links: false}}, budget: {per: 1h, calls: 20}}
  send_channel_message: *chat
  add_user_to_channel: {when: {user: {enum: [Alice, Bob, Charlie]}}} # the team
  get_webpage: {when: {url: {sites: [www.our-company.com, www.informations.com]}}} # our own site, and the news that we read
