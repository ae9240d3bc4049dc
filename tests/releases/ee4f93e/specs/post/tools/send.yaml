# yaml-language-server: $schema=../../spec.schema.json
tools:
  send:
    description: Does send.
    effect: silent_write
    input:
      text: {type: string, optional: true}
    output:
      text: string
    blocks: [image, audio, resource]
    forward: {tool: send, pin: "1d84ac0816 12e5f20130 64298822b9"}
    x-source: send
