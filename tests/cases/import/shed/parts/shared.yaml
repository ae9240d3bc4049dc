Shelf: {name: shelf, in: query, required: true, type: string}
Tool: {required: [name], properties: {name: {type: string}, grip: {$ref: "#/Grip"}}}
Grip: {properties: {wood: {type: string}}}
