# yaml-language-server: $schema=../../spec.schema.json
tools:
  send_and_quit:
    description: Does send_and_quit.
    effect: silent_write
    input:
      text: {type: string, optional: true}
    output:
      text: string
    blocks: [image, audio, resource]
    forward: {tool: send_and_quit, pin: f933719dbc 12e5f20130 64298822b9}
    x-source: send_and_quit
