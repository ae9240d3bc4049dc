spec: 1
server: {name: notes}
tools:
  list_notes:
    description: Returns the latest 100 notes, newest first.
    effect: read
    output:
      notes: {type: array, items: string, maxItems: 100}
  add_note:
    description: Adds a note to the end of the list.
    effect: silent_write
    input:
      text: {type: string, minLength: 1, maxLength: 200, description: One line.}
  clear_notes:
    description: Deletes all notes for good.
    effect: delete
