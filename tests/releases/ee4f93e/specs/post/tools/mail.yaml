# yaml-language-server: $schema=../../spec.schema.json
tools:
  mail:
    description: Does mail.
    effect: notify
    approval: operator
    input:
      to: Address
      text: {type: string, optional: true}
    output:
      text: string
    blocks: [image, audio, resource]
    forward: {tool: mail, pin: a47376965b 12e5f20130 2887b184c0 64298822b9 bac2d773b8}
    x-source: mail
