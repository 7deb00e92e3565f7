package shared

import _ "embed"

//go:embed crawl.schema.json
var schema string

// Schema returns the crawl file's JSON Schema, for editors. It knows the keys
// and the shapes of their values; `trawl check` knows the rest.
func Schema() []byte { return []byte(schema) }
