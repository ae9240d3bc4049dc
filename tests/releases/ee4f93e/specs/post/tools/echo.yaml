# yaml-language-server: $schema=../../spec.schema.json
tools:
  echo:
    description: Does echo.
    effect: read
    task: true
    input:
      text: {type: string, optional: true}
    output:
      text: string
    blocks: [image, audio, resource]
    forward: {tool: echo, pin: e4caaac897 496428035f 64298822b9}
    x-source: echo
