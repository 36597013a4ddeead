# The inputs that the case files of this directory share.
version: 1

# A `TYPE` group has a case for each sample. No sample has a trait that is a feature of its own,
# such as a whole float or unsorted keys.
samples:
  undefined: {undefined: null}
  none: {none: null}
  boolean: {"true": true, "false": false}
  integer: {positive: 2, zero: 0, negative: -31}
  float: {fraction: 2.5}
  string: {text: "a", words: " Hello big\tWORLD\n", empty: ""}
  list: {strings: [b, a, c], empty: []}
  mapping: {two-keys: {a: x, b: y}, empty: {}}

chats:
  one-turn:
    messages: [{role: user, content: "What is 2 + 2?"}]
    add_generation_prompt: true
    variables: &tokens {bos_token: "<s>", eos_token: "</s>"}
  dialogue:
    messages:
      - {role: system, content: "Answer briefly.\n"}
      - {role: user, content: "  Name a colour. "}
      - {role: assistant, content: "Teal."}
      - {role: user, content: "Is \"grün\" one? 緑 🌿\n\n<b>{{ x }}</b> \\n"}
      - {role: assistant, content: "\nYes, it's German.\n"}
    variables: *tokens
  repeated-role:
    messages: [{role: user, content: "One."}, {role: user, content: "Two."}]
    variables: *tokens
  reasoning:
    messages:
      - {role: user, content: "Is 91 prime?"}
      - {role: assistant, content: "<think>\n7 * 13\n</think>\n\nNo."}
      - {role: user, content: "And 97?"}
      - {role: assistant, content: "<think>\nNo factor up to 9.\n</think>\n\nYes."}
    variables: *tokens
  thinking-off:
    messages: [{role: user, content: "Be quick."}]
    add_generation_prompt: true
    variables: {<<: *tokens, enable_thinking: false}
  parts:
    messages:
      - role: user
        content: [{type: text, text: "Compare "}, {type: image}, {type: text, text: " and "}, {type: image}]
    add_generation_prompt: true
    variables: *tokens
  edge-values:
    messages:
      - {role: system, content: "\u3000Über <rules> & 'quotes'.\xa0"}
      - {role: user, content: "Plot it."}
      - role: assistant
        content: ""
        reasoning_content: "\nUse the tool.\n"
        thinking: "\nUse the tool.\n"
        tool_calls:
          - id: call00003
            type: function
            function:
              name: draw_plot
              arguments:
                maxWidth: 48.8566123
                maxage: 1.0e-5
                owner: 9007199254740993
                title: "\e[1m\"Don't\"\n"
                axes: {"10": [true, null, 2.0], "2": "it's\né"}
                marks: []
      - {role: tool, tool_call_id: call00003, name: draw_plot, content: "Done."}
      - {role: assistant, content: "\xa0Here it is.\u3000"}
    tools:
      - type: function
        function:
          name: draw_plot
          description: "Draw a <plot>."
          parameters:
            type: object
            properties:
              maxWidth: {type: number, description: "In cm.", default: 1.0}
              axes: {type: object, description: "Ticks.", properties: {x: {type: boolean, description: "On.", default: true}}, required: [x]}
              marks: {type: array, description: "Points.", items: {type: object, properties: {items: {type: integer, enum: [1, 2]}}}}
              extras: {type: array, description: "Anything."}
              title: {description: "Text.", anyOf: [{type: string}, {type: "null"}], default: null}
            required: []
            additionalProperties: false
    variables: {<<: *tokens, enable_thinking: true}
  tool-calls:
    messages:
      - {role: user, content: "Book a table."}
      - role: assistant
        content: ""
        tool_calls:
          - id: call00001
            type: function
            function:
              name: book_table
              arguments: {venue: "L'Étoile <2>", guests: 4, deposit: 20.0, outdoors: false, notes: null, dishes: [soup, "pie"]}
          - {id: call00002, type: function, function: {name: get_time, arguments: {}}}
      - {role: tool, tool_call_id: call00001, name: book_table, content: '{"booked": true}'}
      - {role: tool, tool_call_id: call00002, name: get_time, content: "19:30"}
    tools:
      - type: function
        function:
          name: book_table
          description: "Reserve a table & confirm it."
          parameters:
            type: object
            properties:
              venue: {type: string, description: "The venue's name.", enum: [Inn, "L'Étoile <2>"]}
              guests: {type: integer, description: "How many.", default: 2}
              dishes: {type: array, description: "Orders.", items: {type: string}}
              deposit: {type: [number, "null"], description: "In €.", minimum: 0.5}
            required: [venue, guests]
      - type: function
        function: {name: get_time, description: "The time.", parameters: {type: object, properties: {}}}
    add_generation_prompt: true
    variables: *tokens
