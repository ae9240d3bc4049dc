# yaml-language-server: $schema=../../spec.schema.json
tools:
  send_and_fail:
    description: Does send_and_fail.
    effect: notify
    input:
      text: {type: string, optional: true}
    output:
      text: string
    blocks: [image, audio, resource]
    forward: {tool: send_and_fail, pin: f31d83c892 12e5f20130 64298822b9}
    x-source: send_and_fail
