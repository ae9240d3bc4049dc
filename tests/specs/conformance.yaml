# What the official conformance suite expects of a server. The names are the suite's.
spec: 1
server:
  name: conformance
  rate_limits: {reads: 100000}

types:
  Said: {properties: {text: string}}

forms:
  Account: {message: Who are you?, fields: {username: string, email: string}}
  UserName: {message: What is your name?, fields: {name: string}}
  Colour: {message: What is your favourite colour?, fields: {color: string}}
  Consent: {message: May it go on?, fields: {ok: boolean}}
  Background: {message: What should the prompt know?, fields: {context: string}}
  Defaults:
    message: Are these right?
    fields:
      name: {type: string, default: John Doe}
      age: {type: integer, default: 30}
      score: {type: number, default: 95.5}
      status: {enum: [active, inactive, pending], default: active}
      verified: {type: boolean, default: true}
  Choices:
    message: Choose.
    fields:
      untitledSingle: {enum: &options [option1, option2, option3]}
      titledSingle:
        schema:
          type: string
          oneOf: &titled [{const: value1, title: First}, {const: value2, title: Second}, {const: value3, title: Third}]
      legacyEnum: {schema: {type: string, enum: [opt1, opt2, opt3], enumNames: [One, Two, Three]}}
      untitledMulti: {type: array, items: {enum: *options}}
      titledMulti: {schema: {type: array, items: {anyOf: *titled}}}

errors:
  asked_to_fail: {message: This tool always fails.}

x-read: &read {effect: read, output: Said}

tools:
  test_simple_text: {<<: *read, description: Says something.}
  test_image_content: {<<: *read, description: Adds a picture., blocks: [image]}
  test_audio_content: {<<: *read, description: Adds a sound., blocks: [audio]}
  test_embedded_resource: {<<: *read, description: Adds a resource., blocks: [resource]}
  test_multiple_content_types: {<<: *read, description: Adds a picture and a resource., blocks: [image, resource]}
  test_error_handling: {<<: *read, description: Fails., errors: [asked_to_fail]}
  test_tool_with_progress: {<<: *read, description: Reports progress.}
  test_tool_with_logging: {<<: *read, description: Logs three lines., uses: [logging]}
  test_logging_tool: {<<: *read, description: Logs a line., uses: [logging]}
  test_sampling: {<<: *read, description: Asks the model., input: {prompt: string}, uses: [sampling]}
  test_missing_capability: {<<: *read, description: Needs sampling., uses: [sampling]}
  test_elicitation: {<<: *read, description: Asks the person., input: {message: string}, asks: [Account]}
  test_elicitation_sep1034_defaults: {<<: *read, description: Asks with defaults., asks: [Defaults]}
  test_elicitation_sep1330_enums: {<<: *read, description: Asks with choices., asks: [Choices]}
  test_streaming_elicitation: {<<: *read, description: Reports progress and asks., asks: [Consent]}
  test_input_required_result_elicitation: {<<: *read, description: Asks for a name., asks: [UserName]}
  test_input_required_result_sampling: {<<: *read, description: Asks the model., uses: [sampling]}
  test_input_required_result_list_roots: {<<: *read, description: Asks for roots., uses: [roots]}
  test_input_required_result_request_state: {<<: *read, description: Asks for consent., asks: [Consent]}
  test_input_required_result_tampered_state: {<<: *read, description: Asks for consent., asks: [Consent]}
  test_input_required_result_multiple_inputs:
    <<: *read
    description: Asks three things at once.
    asks: [UserName]
    uses: [sampling, roots]
  test_input_required_result_multi_round:
    <<: *read
    description: Asks one thing after another.
    asks: [UserName, Colour]
  test_input_required_result_capabilities:
    <<: *read
    description: Asks whoever can answer.
    asks: [UserName]
    uses: [sampling]
  test_routed_call:
    <<: *read
    description: Takes an argument that is repeated in a header.
    input:
      region: {type: string, x-mcp-header: Region}

resources:
  static_text: {uri: "test://static-text", description: Fixed text., text: Nothing here changes.}
  static_binary: {uri: "test://static-binary", description: A picture., mimeType: image/png}
  watched: {uri: "test://watched-resource", description: Text to subscribe to., text: Watched., subscribe: true}
  template_data:
    uri: test://template/{id}/data
    description: Data by id.
    output: {id: string}

prompts:
  test_simple_prompt: {description: Fixed text., text: Say something.}
  test_prompt_with_arguments:
    description: Text with two arguments.
    input: {arg1: string, arg2: string}
    complete: [arg1]
    text: "Prompt with arguments: arg1='{arg1}', arg2='{arg2}'"
  test_prompt_with_embedded_resource: {description: Holds a resource., input: {resourceUri: string}}
  test_prompt_with_image: {description: Holds a picture.}
  test_input_required_result_prompt: {description: Asks the person first., asks: [Background]}
